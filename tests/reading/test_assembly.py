"""From marked words to queries, with no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satquery import Query, Router
from satquery.corpus.markup import load_marked, parse_marked
from satquery.query.meaning import meaning
from satquery.reading.places import with_places
from satquery.reading.repairs import with_whole_numbers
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


def built(measure, text, last=None):
    return queries_of(parse_marked(measure, text).requests, last)


@pytest.mark.parametrize(
    ("measure", "text", "meant"),
    [
        ("area", "[acres|unit] of [woods|forest] [felled|lost]", query("area", lost("forest"), unit="acres")),
        (
            "area",
            "[crops|cropland] not [flooded|water gained not]",
            query("area", both(WAS_CROPS, no(gained("water")))),
        ),
        ("area", "[forest|forest] never [cleared|lost not]", query("area", kept("forest"))),
        ("area", "[water|water] but not [permanent|kept not] [water|water not]", query("area", gained("water"))),
        (
            "area",
            "[bare|bare to] where [forest|forest from] was",
            query("area", both(WAS_FOREST, cover("bare ground", "later"))),
        ),
        ("area", "turned into [bare|bare to]", query("area", gained("bare ground"))),
        (
            "area",
            "[forest|forest] [lost|lost], but not to [water|water to not]",
            query("area", both(lost("forest"), no(cover("water", "later")))),
        ),
        (
            "area",
            "[forest|forest] and [crops|cropland] [lost|lost]",
            query("area", either(lost("forest"), lost("cropland"))),
        ),
        ("map", "[forest|forest] [gain|gained] and [loss|lost]", query("map", change("forest"))),
        ("area", "neither [water|water not] nor [bare|bare not]", query("area", no(either(WATER, BARE)))),
        ("area", "[plants|vegetation] except [trees|forest not]", query("area", both(cover("vegetation"), no(FOREST)))),
        (
            "count",
            "[lakes|water] in the [north|part] of [1|over] to [5 ha|under]",
            query("count", patches(both(WATER, NORTH), over_ha=1, under_ha=5)),
        ),
        ("area", "[lakes|water] but the [largest|largest not]", query("area", patches(WATER, skip=1))),
        ("count", "how many [houses|built]", query("count", thing("houses"))),
        (
            "area",
            "[crops|cropland] [50|outside] to [200 m|within] from [water|water near]",
            query("area", both(CROPS, near(WATER, 200), no(near(WATER, 50)))),
        ),
        (
            "area",
            "[2020|date] [crops|cropland] within [1 km|within] of [water|water near]",
            query("area", both(cover("cropland", "2020"), near(cover("water", "2020"), 1000))),
        ),
        ("area", "[NDVI|ndvi] [fell|fell] by over [0.3|above]", query("area", index("ndvi", "difference", below=-0.3))),
        (
            "mean",
            "[NDVI|ndvi] of [forest|forest] in [2020|date]",
            query("mean", cover("forest", "2020"), index={"name": "ndvi", "on": "2020"}),
        ),
        (
            "share",
            "of [forest|forest base] [lost|lost] in [Ely|zone]",
            query("share", lost("forest"), of=both(WAS_FOREST, ELY)),
        ),
        ("share", "of [forest|forest base] is in [Ely|zone]", query("share", ELY, of=FOREST)),
        (
            "share",
            "of the [flood|water gained base] on [crops|cropland]",
            query("share", WAS_CROPS, of=gained("water")),
        ),
        (
            "larger",
            "more [water|water] in the [north|part] than the [south|part base]",
            query("larger", both(WATER, NORTH), of=both(WATER, SOUTH)),
        ),
        ("larger", "[less|least] [water|water] than [forest|forest base]", query("larger", FOREST, of=WATER)),
        ("larger", "did the [forest|forest] [shrink|lost]", query("larger", WAS_FOREST, of=cover("forest", "later"))),
        ("net", "net [forest|forest] [change|changed] in [percent|unit]", query("net", FOREST, unit="percent")),
        ("map", "map the land cover in the [north|part]", query("covers", NORTH)),
        ("area", "which [zone|zones] has [most|most] [water|water]", query("area", WATER, per_zone="most")),
        ("area", "[water|water] outside my [polygons|zones not]", query("area", both(WATER, no(zone())))),
    ],
)
def test_marked_words_make_the_query(measure, text, meant):
    (found,) = built(measure, text)
    assert (meaning(found), found.unread) == (meaning(meant), [])


@pytest.mark.parametrize(
    ("measure", "text", "unread"),
    [
        ("area", "[forest|forest] [on steep slopes|unread]", "on steep slopes"),
        ("area", "[forest|forest] in [football pitches|unit]", "football pitches"),
        ("area", "[lakes|water] over [five|over]", "five"),
        ("area", "[forest|forest] within [200 m|within]", "200 m"),
        ("area", "[forest|forest] in the [northern third|part]", "northern third"),
        ("area", "[NDVI|ndvi] over [60|above]", "60"),
        ("share", "[water|water] as a percentage of the [forest|forest base]", "forest"),
        ("area", "how much was [lost|lost]", "lost"),
        ("area", "how much is there", "how much is there"),
        ("+same", "and in [acres|unit]", "and in acres"),
    ],
)
def test_what_finds_no_place_is_unread(measure, text, unread):
    assert unread in built(measure, text)[0].unread


LAKES, FELLED = query("count", patches(WATER, over_ha=5)), query("area", both(lost("forest"), NORTH))


@pytest.mark.parametrize(
    ("last", "measure", "text", "meant"),
    [
        (FELLED, "+same", "in [acres|unit]?", query("area", FELLED.where, unit="acres")),
        (FELLED, "+same", "and the [south|part]?", query("area", both(lost("forest"), SOUTH))),
        (FELLED, "+same", "and [crops|cropland]?", query("area", both(lost("cropland"), NORTH))),
        (FELLED, "+same", "and [gained|gained]?", query("area", both(gained("forest"), NORTH))),
        (FELLED, "+area", "how much of [it|ref] is in [Ely|zone]?", query("area", both(FELLED.where, ELY))),
        (FELLED, "+area", "how much of [it|ref] became [water|water to]?", query("area", both(FELLED.where, WATER))),
        (FELLED, "+share", "as a percentage?", query("share", FELLED.where, of=both(WAS_FOREST, NORTH))),
        (FELLED, "+share", "what share of [that|ref base] is in [Ely|zone]?", query("share", ELY, of=FELLED.where)),
        (FELLED, "+same", "[per zone|each]", query("area", FELLED.where, per_zone="each")),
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
            "[forest|forest]?",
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
            "for the [forest|forest]?",
            query("mean", FOREST, index={"name": "ndvi"}),
        ),
    ],
)
def test_a_follow_up_amends_the_last_query(last, measure, text, meant):
    (found,) = built(measure, text, last)
    assert (meaning(found), found.unread) == (meaning(meant), [])


def test_a_follow_up_that_does_not_fit_says_so():
    assert built("+same", "and within [300 m|within]?", FELLED)[0].unread == ["and within 300 m?"]


def test_a_figure_for_two_dates_is_two_requests():
    found = built("area", "[water|water] in [2020|date] and in [2024|date]")
    assert found == [query("area", cover("water", year)) for year in ("2020", "2024")]


def test_an_attached_zone_is_known_by_its_name():
    (parse,) = parse_marked("area", "[forest|forest] in [Oak|cannot] Hollow").requests
    assert queries_of([with_places(parse, ["Oak Hollow", "Forest"])], None)[0] == query(
        "area", both(FOREST, zone("Oak Hollow"))
    )


def test_half_a_number_is_made_whole():
    (parse,) = parse_marked("area", "[NDVI|ndvi] under -0.[25|below]").requests
    assert queries_of([with_whole_numbers(parse)], None)[0] == query("area", index("ndvi", below=-0.25))


def test_the_corpus_can_be_assembled():
    whole = [row for row in load_marked() if not row.requests[0].follows]
    clear = [row for row in whole if all(tag.kind != "unread" for each in row.requests for tag in each.tags)]
    assert sum(any(each.unread for each in queries_of(row.requests, None)) for row in clear) < 0.01 * len(clear)


@given(
    st.sampled_from(ASKS),
    st.lists(
        st.tuples(
            st.sampled_from(["5 ha", "0.3", "2 km", "north", "2020", "x"]),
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
    for found in queries_of([Parse(text, ask, last is not None, tuple(tags))], last):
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
