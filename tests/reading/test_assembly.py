"""From marked words to queries, with no model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satquery import Query, Router
from satquery.corpus.markup import load_marked, parse_marked
from satquery.query.amend import Amendment, amend
from satquery.query.meaning import meaning
from satquery.reading.attached import Attached, LayerFacts
from satquery.reading.lookup import look_up
from satquery.reading.tags import ASKS, KINDS, ROLES, SCOPES, Parse, Tag
from satquery.reading.understanding import queries_of
from tests.selections import (
    BARE,
    CROPS,
    ELY,
    FOREST,
    NORTH,
    SOUTH,
    WATER,
    both,
    change,
    cover,
    either,
    gained,
    index,
    kept,
    lost,
    near,
    no,
    patches,
    query,
    thing,
    zone,
)

WAS_CROPS, WAS_FOREST = cover("cropland", "earlier"), cover("forest", "earlier")


ATTACHED = Attached(
    zones=("Oak Hollow", "Forest", "Alder"),
    classes=("rice", "solar farm"),
    legend=("orchards",),
    layers={
        "osm_roads": LayerFacts("lines", values={"class": ["primary"]}),
        "buildings": LayerFacts("polygons", values={"use": ["school", "barn"]}),
        "worldpop_2020": LayerFacts("count"),
        "dem": LayerFacts("surface", "m"),
    },
)
FLOOD, ROADS, NDVI = gained("water"), {"name": "osm_roads"}, {"name": "ndvi"}
WATER_THEN, WATER_NOW = cover("water", "earlier"), cover("water", "later")


def built(measure, text, last=None, attached=Attached()):  # noqa: B008
    return queries_of([look_up(each, attached) for each in parse_marked(measure, text).requests], last)


def ever(holds, kind="ever"):
    return {"is": kind, "holds": holds}


@pytest.mark.parametrize(
    ("measure", "text", "meant"),
    [
        ("area", "[acres|unit] of [woods|ground] [felled|lost]", query("area", lost("forest"), unit="acres")),
        (
            "area",
            "[crops|ground] not [flooded|ground gained not]",
            query("area", both(WAS_CROPS, no(gained("water")))),
        ),
        ("area", "[forest|ground] never [cleared|lost not]", query("area", kept("forest"))),
        ("area", "[water|ground] but not [permanent|kept not] [water|ground not]", query("area", gained("water"))),
        (
            "area",
            "[bare|ground to] where [forest|ground from] was",
            query("area", both(WAS_FOREST, cover("bare ground", "later"))),
        ),
        ("area", "turned into [bare|ground to]", query("area", gained("bare ground"))),
        (
            "area",
            "[forest|ground] [lost|lost], but not to [water|ground to not]",
            query("area", both(lost("forest"), no(cover("water", "later")))),
        ),
        (
            "area",
            "[forest|ground] and [crops|ground] [lost|lost]",
            query("area", either(lost("forest"), lost("cropland"))),
        ),
        ("map", "[forest|ground] [gain|gained] and [loss|lost]", query("map", change("forest"))),
        ("area", "neither [water|ground not] nor [bare|ground not]", query("area", no(either(WATER, BARE)))),
        ("area", "[plants|ground] except [trees|ground not]", query("area", both(cover("vegetation"), no(FOREST)))),
        (
            "count",
            "[lakes|ground] in the [north|part] of [1|over] to [5 ha|under]",
            query("count", patches(both(WATER, NORTH), over_ha=1, under_ha=5)),
        ),
        ("area", "[lakes|ground] but the [largest|largest not]", query("area", patches(WATER, skip=1))),
        ("count", "how many [houses|ground]", query("count", thing("houses"))),
        (
            "area",
            "[crops|ground] [50|outside] to [200 m|within] from [water|ground near]",
            query("area", both(CROPS, near(WATER, 200), no(near(WATER, 50)))),
        ),
        (
            "area",
            "[2020|date] [crops|ground] within [1 km|within] of [water|ground near]",
            query("area", both(cover("cropland", "2020"), near(cover("water", "2020"), 1000))),
        ),
        (
            "area",
            "[NDVI|quantity] [fell|fell] by over [0.3|above]",
            query("area", index("ndvi", "difference", below=-0.3)),
        ),
        (
            "mean",
            "[NDVI|quantity] of [forest|ground] in [2020|date]",
            query("mean", cover("forest", "2020"), index={"name": "ndvi", "on": "2020"}),
        ),
        (
            "share",
            "of [forest|ground base] [lost|lost] in [Ely|zone]",
            query("share", lost("forest"), of=both(WAS_FOREST, ELY)),
        ),
        ("share", "of [forest|ground base] is in [Ely|zone]", query("share", ELY, of=FOREST)),
        (
            "share",
            "of the [flood|ground gained base] on [crops|ground]",
            query("share", WAS_CROPS, of=gained("water")),
        ),
        (
            "larger",
            "more [water|ground] in the [north|part] than the [south|part base]",
            query("larger", both(WATER, NORTH), of=both(WATER, SOUTH)),
        ),
        ("larger", "[less|least] [water|ground] than [forest|ground base]", query("larger", FOREST, of=WATER)),
        ("larger", "did the [forest|ground] [shrink|lost]", query("larger", WAS_FOREST, of=cover("forest", "later"))),
        ("net", "net [forest|ground] [change|changed] in [percent|unit]", query("net", FOREST, unit="percent")),
        ("map", "map the land cover in the [north|part]", query("covers", NORTH)),
        ("area", "which [zone|zones] has [most|most] [water|ground]", query("area", WATER, per_zone="most")),
        ("std", "[spread|stat] of [EVI|quantity]", query("std", index={"name": "evi"})),
        ("mean", "[upper quartile|stat] of [NDVI|quantity]", query("percentile", index=NDVI, rank=75)),
        ("percentile", "[tenth percentile|stat] of [NDVI|quantity]", query("percentile", index=NDVI, rank=10)),
        ("percentile", "[NDVI|quantity] of the top [10%|stat]", query("percentile", index=NDVI, rank=90)),
        ("mean", "[near-infrared reflectance|quantity]", query("mean", index={"name": "nir"})),
        ("mean", "[moisture stress index|quantity]", query("mean", index={"name": "msi"})),
        ("area", "[temperature|quantity] over [86 F|above]", query("area", index("temperature", above=30))),
        ("area", "[dNBR|quantity difference] > [0.27|above]", query("area", index("nbr", "difference", below=-0.27))),
        (
            "mean",
            "[NDVI|quantity] at [46.7 N, 20.4 W|point]",
            query("value", {"is": "point", "longitude": -20.4, "latitude": 46.7}, index=NDVI),
        ),
        (
            "ranges",
            "[NDVI|quantity] in [0,2-0,4|breaks] and [-0.1|breaks]",
            query("ranges", index=NDVI, breaks=[-0.1, 0.2, 0.4]),
        ),
        ("mean_patch", "[median|stat] size of a [pond|ground]", query("median_patch", WATER)),
        ("area", "[forest|ground] [lost|lost] [per year|rate]", query("area", lost("forest"), per="year")),
        ("ratio", "[forest|ground] to [water|ground base]", query("ratio", FOREST, of=WATER)),
        ("larger", "has the [water|ground] [doubled|factor]", query("larger", WATER_NOW, of=WATER_THEN, factor=2)),
        (
            "larger",
            "[water|ground] [shrank|lost] by [20%|factor]",
            query("larger", WATER_THEN, of=WATER_NOW, factor=1.25),
        ),
        (
            "larger",
            "did [water|ground] [triple|factor] from [2000|date] to [2020|date]",
            query("larger", cover("water", "2020"), of=cover("water", "2000"), factor=3),
        ),
        (
            "larger",
            "[less|least] than [half|factor] as much [water|ground] as [forest|ground base]",
            query("larger", FOREST, of=WATER, factor=2),
        ),
        (
            "area",
            "[top three|most] [wards|each] by [water|ground]",
            query("area", WATER, per_zone="most", pick={"take": 3}),
        ),
        (
            "area",
            "[which zones|each] are over [half|more] [forest|ground]",
            query("share", FOREST, per_zone="each", pick={"above": 50}),
        ),
        (
            "count",
            "[farms|each] with at least [3|more] [ponds|ground]",
            query("count", WATER, per_zone="each", pick={"above": 2}),
        ),
        (
            "net",
            "[which ward|each] had the [biggest|most] net [forest|ground] [loss|lost]",
            query("net", FOREST, per_zone="least"),
        ),
        ("mean", "[which month|dates] was [greenest|quantity]", query("mean", index=NDVI, per_date="most")),
        (
            "presence",
            "[when|dates] was there [first|starts] [snow|ground]",
            query("area", cover("snow"), per_date="first"),
        ),
        ("area", "[water|ground] [at any time|ever]", query("area", ever(WATER))),
        ("area", "[water|ground] on [one or more dates|ever]", query("area", ever(WATER))),
        ("area", "[forest|ground] [never|ever not] [cleared|lost]", query("area", ever(FOREST, "always"))),
        (
            "area",
            "[crops|ground] [never|ever not] [flooded|ground gained]",
            query("area", both(WAS_CROPS, no(ever(FLOOD)))),
        ),
        ("area", "[water|ground] on [both dates|always]", query("area", kept("water"))),
        (
            "area",
            "[water|ground] [neither|ever not] in [2023|date] nor [2024|date]",
            query("area", no(either(cover("water", "2023"), cover("water", "2024")))),
        ),
        (
            "area",
            "[water|ground] in [2023|date] but not in [2024|date not]",
            query("area", both(cover("water", "2023"), no(cover("water", "2024")))),
        ),
        ("area", "[grassland|ground] and [scrub|ground]", query("area", either(cover("grass"), cover("shrub")))),
        ("area", "[forest|ground] on [WorldCover|reference]", query("area", cover("forest", "reference"))),
        ("area", "[water|ground] outside my [polygons|zones not]", query("area", both(WATER, no(zone())))),
    ],
)
def test_marked_words_make_the_query(measure, text, meant):
    (found,) = built(measure, text)
    assert (meaning(found), found.unread) == (meaning(meant), [])


@pytest.mark.parametrize(
    ("measure", "text", "unread"),
    [
        ("area", "[forest|ground] [on steep slopes|unread]", "on steep slopes"),
        ("area", "[forest|ground] in [football pitches|unit]", "football pitches"),
        ("area", "[lakes|ground] over [five|over]", "five"),
        ("area", "[forest|ground] within [200 m|within]", "200 m"),
        ("area", "[forest|ground] in the [northern third|part]", "northern third"),
        ("area", "[NDVI|quantity] over [60|above]", "60"),
        ("share", "[water|ground] as a percentage of the [forest|ground base]", "forest"),
        ("area", "how much was [lost|lost]", "lost"),
        ("area", "how much [peatland|ground]", "peatland"),
        ("area", "how much [pasture|ground]", "pasture"),
        ("area", "how much [sand|ground]", "sand"),
        ("area", "how many [parks|ground]", "parks"),
        ("area", "how much [pine forest|ground]", "pine forest"),
        ("mean", "[variance|stat] of [NDVI|quantity]", "variance"),
        ("mean", "[temperature|quantity] in [Fahrenheit|unit]", "Fahrenheit"),
        ("mean", "[dNBR|quantity difference] of the [forest|ground]", "dNBR"),
        ("mean", "mean [backscatter|quantity]", "backscatter"),
        ("area", "[forest|ground] [lost|lost] [per decade|rate]", "per decade"),
        ("presence", "is there over [10 ha|more] of [water|ground]", "10 ha"),
        ("area", "how much is there", "how much is there"),
        ("+same", "and in [acres|unit]", "and in acres"),
    ],
)
def test_what_finds_no_place_is_unread(measure, text, unread):
    assert unread in built(measure, text)[0].unread


@pytest.mark.parametrize(
    ("measure", "text", "meant"),
    [
        ("area", "how much [street|thing] [flooded|ground gained]", query("length", FLOOD, layer=ROADS)),
        (
            "length",
            "[km|unit] of [primary roads|thing]",
            query("length", layer=ROADS | {"field": "class", "equals": "primary"}),
        ),
        ("count", "[flooded|ground gained] [buildings|ground]", query("features", FLOOD, layer={"name": "buildings"})),
        (
            "count",
            "[schools|thing]",
            query("features", layer={"name": "buildings", "field": "use", "equals": "school"}),
        ),
        (
            "area",
            "[forest|ground] within [50 m|within] of a [road|thing near]",
            query("area", both(FOREST, near({"is": "layer", **ROADS}, 50))),
        ),
        ("count", "[people|quantity] in [Alder|ground]", query("sum", zone("Alder"), index={"layer": "worldpop_2020"})),
        (
            "area",
            "[forest|ground] above [1,000 ft|above]",
            query("area", both(FOREST, {"is": "index", "layer": "dem", "above": 304.8})),
        ),
        ("max", "[steepest|quantity] ground", query("max", index={"layer": "dem", "name": "slope"})),
        ("area", "[rice|cannot] [fields|ground]", query("area", thing("rice"))),
        ("area", "the [solar|unread] [farms|ground]", query("area", thing("solar farms"))),
        ("area", "[orchard|ground]", query("area", {"is": "thing", "words": "orchards", "on": "reference"})),
        ("mean", "[avg|stat] [ndvi|quantity] alder", query("mean", zone("Alder"), index=NDVI)),
        ("mean", "[avg|stat] [ndvi alder|quantity]", query("mean", zone("Alder"), index=NDVI)),
        ("area", "[forest|ground] in [Oak|cannot] Hollow", query("area", both(FOREST, zone("Oak Hollow")))),
    ],
)
def test_an_attached_name_is_looked_up(measure, text, meant):
    (found,) = built(measure, text, attached=ATTACHED)
    assert (meaning(found), found.unread) == (meaning(meant), [])


@pytest.mark.parametrize(
    ("measure", "text", "unread"),
    [
        ("count", "[homes|thing] [flooded|ground gained]", "homes"),
        ("share", "share of [roads|thing base] [flooded|ground gained]", "roads"),
        ("share", "share of [people|quantity base] [flooded|ground gained]", "people"),
        ("area", "[forest|ground] per [person|unread]", "person"),
        ("length", "[miles|unit] of [road|thing]", "miles"),
        ("area", "[forest|ground] by the buildings", "buildings"),
    ],
)
def test_a_layer_gives_no_figure_for_a_near_thing(measure, text, unread):
    assert unread in built(measure, text, attached=ATTACHED)[0].unread


LAKES, FELLED = query("count", patches(WATER, over_ha=5)), query("area", both(lost("forest"), NORTH))


@pytest.mark.parametrize(
    ("last", "measure", "text", "meant"),
    [
        (FELLED, "+same", "in [acres|unit]?", query("area", FELLED.where, unit="acres")),
        (FELLED, "+same", "and the [south|part]?", query("area", both(lost("forest"), SOUTH))),
        (FELLED, "+same", "and [crops|ground]?", query("area", both(lost("cropland"), NORTH))),
        (FELLED, "+same", "and [gained|gained]?", query("area", both(gained("forest"), NORTH))),
        (FELLED, "+area", "how much of [it|ref] is in [Ely|zone]?", query("area", both(FELLED.where, ELY))),
        (FELLED, "+area", "how much of [it|ref] became [water|ground to]?", query("area", both(FELLED.where, WATER))),
        (FELLED, "+share", "as a percentage?", query("share", FELLED.where, of=both(WAS_FOREST, NORTH))),
        (FELLED, "+share", "what share of [that|ref base] is in [Ely|zone]?", query("share", ELY, of=FELLED.where)),
        (FELLED, "+same", "[per zone|each]", query("area", FELLED.where, per_zone="each")),
        (FELLED, "+same", "now the [whole image|drop]", query("area", lost("forest"))),
        (FELLED, "+same", "forget the [north|drop]", query("area", lost("forest"))),
        (FELLED, "+same", "[per year|rate]", query("area", FELLED.where, per="year")),
        (LAKES, "+same", "forget the [size limit|drop]", query("count", WATER)),
        (LAKES, "+same", "and [over time|dates]", query("count", LAKES.where, per_date="each")),
        (
            query("area", WATER),
            "+larger",
            "did it [double|factor]?",
            query("larger", WATER_NOW, of=WATER_THEN, factor=2),
        ),
        (
            query("area", WATER),
            "+larger",
            "more than in [2015|date base]?",
            query("larger", WATER_NOW, of=cover("water", "2015")),
        ),
        (query("area", WATER, per_date="most"), "+same", "and [lowest|least]?", query("area", WATER, per_date="least")),
        (query("area", ever(WATER)), "+same", "and [always|always]?", query("area", ever(WATER, "always"))),
        (query("mean", index=NDVI), "+same", "the [p90|stat]?", query("percentile", index=NDVI, rank=90)),
        (query("mean_patch", WATER), "+median", "the [median|stat]?", query("median_patch", WATER)),
        (query("share", FLOOD, of=WAS_CROPS), "+same", "in [ha|unit]?", query("area", both(FLOOD, WAS_CROPS))),
        (LAKES, "+same", "and [smaller|under]?", query("count", patches(WATER, under_ha=5))),
        (LAKES, "+same", "and in [2020|date]?", query("count", patches(cover("water", "2020"), over_ha=5))),
        (LAKES, "+same", "only in the [north|part]", query("count", patches(both(WATER, NORTH), over_ha=5))),
        (
            query("area", both(CROPS, near(WATER, 100))),
            "+same",
            "[300 m|within]?",
            query("area", both(CROPS, near(WATER, 300))),
        ),
        (
            query("area", both(CROPS, near(WATER, 100))),
            "+same",
            "[forest|ground]?",
            query("area", both(FOREST, near(WATER, 100))),
        ),
        (
            query("area", index("ndvi", above=0.5)),
            "+same",
            "and [below that|below]?",
            query("area", index("ndvi", below=0.5)),
        ),
        (
            query("mean", index={"name": "ndvi"}),
            "+same",
            "for the [forest|ground]?",
            query("mean", FOREST, index={"name": "ndvi"}),
        ),
    ],
)
def test_a_follow_up_amends_the_last_query(last, measure, text, meant):
    (found,) = built(measure, text, last)
    assert (meaning(found), found.unread) == (meaning(meant), [])


def test_a_follow_up_that_does_not_fit_says_so():
    assert built("+same", "and within [300 m|within]?", FELLED)[0].unread == ["and within 300 m?"]
    assert built("+same", "forget the [south|drop]", FELLED)[0].unread == ["forget the south"]
    assert built("+same", "forget [Bigbury|drop]", LAKES)[0].unread == ["forget Bigbury"]


def test_listed_statistics_are_a_request_each():
    found = built("mean", "[mean|stat] and [sd|stat] of [NDVI|quantity]")
    assert found == [query(measure, index=NDVI) for measure in ("mean", "std")]


def test_a_figure_for_two_dates_is_two_requests():
    found = built("area", "[water|ground] in [2020|date] and in [2024|date]")
    assert found == [query("area", cover("water", year)) for year in ("2020", "2024")]


def test_the_corpus_can_be_assembled():
    """Of the rows whose every name is known."""
    rows = [[look_up(each, ATTACHED) for each in row.requests] for row in load_marked()[::5]]
    clear = [
        row for row in rows if not row[0].follows and all(tag.kind != "unread" for each in row for tag in each.tags)
    ]
    assert sum(any(each.unread for each in queries_of(row, None)) for row in clear) < 0.04 * len(clear)


@settings(max_examples=400)
@given(
    st.sampled_from(ASKS),
    st.lists(
        st.tuples(
            st.sampled_from(
                ["5 ha", "0.3", "2 km", "north", "2020", "x", "water", "NDVI", "roads", "people", "mean", "both"]
            ),
            *map(st.sampled_from, (KINDS, ROLES, SCOPES)),
            st.booleans(),
        ),
        max_size=6,
    ),
    st.sampled_from([None, LAKES, FELLED, query("mean", index={"name": "ndvi"}), query("describe")]),
)
def test_any_tags_give_a_valid_query(ask, words, last):
    text, tags = "so", []
    for word, *labels in words:
        tags.append(Tag(len(text) + 1, len(text) + 1 + len(word), *labels))
        text += f" {word}"
    for found in queries_of([look_up(Parse(text, ask, last is not None, tuple(tags)), ATTACHED)], last):
        assert Query.model_validate_json(found.model_dump_json()) == found


def test_two_arrangements_of_one_meaning_are_equal_and_others_are_not():
    same = [kept("forest"), both(cover("forest", "later"), WAS_FOREST), both(WAS_FOREST, no(lost("forest")))]
    other = [kept("water"), lost("forest"), both(kept("forest"), NORTH), patches(kept("forest"), over_ha=1)]
    assert len({meaning(query("area", each)) for each in same}) == 1
    assert len({meaning(query("area", each)) for each in [same[0], *other]}) == 5


@pytest.mark.parametrize(
    ("question", "where", "unread"),
    [
        ("How many acres of forest were lost in the north?", both(lost("forest"), NORTH), []),
        ("How much cropland was not flooded?", both(WAS_CROPS, gained("water")), ["not"]),
        ("How many lakes are larger than 5 ha?", WATER, ["larger than 5 ha"]),
    ],
)
def test_without_a_model_every_other_word_is_unread(question, where, unread):
    found = Router({"reader": "lexical"}).interpret(question).query
    assert (meaning(query("area", found.where)), found.unread) == (meaning(query("area", where)), unread)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("above [100 m|above]", "above [50 m|above]"),
        ("above [100 m|above]", "below [50 m|below]"),
        ("with [NDVI|quantity] over [0.6|above]", "with [NDVI|quantity] over [0.4|above]"),
    ],
)
def test_a_follow_up_level_takes_the_place_of_the_last_on_that_quantity(first, second):
    (last,), (meant,) = (built("area", f"[forest|ground] {each}", attached=ATTACHED) for each in (first, second))
    level = meant.where.of[-1]
    assert amend(last, Amendment(second, ground=(level,))) == meant
    assert amend(last, Amendment(second, ground=(level,), narrows=True)).where.of == (*last.where.of, level)
