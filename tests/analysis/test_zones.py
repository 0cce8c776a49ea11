import json
from pathlib import Path

import pytest
from PIL import Image

from tests.selections import FLOOD, FOREST, WATER, both, cover, no, patches, zone


@pytest.fixture
def pair(scene):
    """The top eighth is water, and then the top half."""
    return scene("forest", "water", where=slice(8)), scene("forest", "water", where=slice(32))


@pytest.fixture
def zones(pair, zones_on):
    return zones_on(pair[0], Ash=(0, 0, 10, 40), Birch=(20, 20, 64, 64), Far=(100, 0, 120, 20))


def values(found):
    return [row["value"] for row in found.table]


@pytest.mark.parametrize(
    ("query", "ash", "birch"),
    [
        ({"where": FLOOD, "unit": "px"}, 240, 528),
        ({"where": FLOOD, "measure": "share"}, 60, 100 * 12 / 44),
        ({"where": FLOOD, "measure": "share", "of": cover("forest", "earlier")}, 75, 100 * 12 / 44),
        ({"where": FOREST, "measure": "net", "unit": "px"}, -240, -528),
        ({"where": cover("water", "earlier"), "measure": "presence"}, True, False),
        # The one lake is cut at each zone's edge before it is sized.
        ({"where": patches(WATER, over_ha=4), "measure": "count"}, 0, 1),
        ({"where": patches(WATER, over_ha=1), "measure": "net", "unit": "px"}, 320, 528),
        # It is sized before the share of `of` is taken.
        (
            {"where": patches(cover("water", "later"), over_ha=3), "measure": "share", "of": cover("water", "earlier")},
            100,
            None,
        ),
    ],
)
def test_a_value_for_each_zone(ask, pair, zones, query, ash, birch):
    found = ask(*pair, zones=zones, per_zone="each", **query)
    assert values(found) == pytest.approx([ash, birch, None], abs=0.01)
    assert [row["judged_share"] for row in found.table] == [1, 1, 0]
    assert (found.status, found.value) == ("ok", None)
    assert "None of Far could be seen" in found.answer


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"where": FLOOD}, "11.5 ha of new water appeared: 7.68 ha in West and 7.68 ha in Middle."),
        ({"where": FLOOD, "measure": "share"}, "37.5% of the visible ground is new water: 37.5% in West and"),
        ({"where": FOREST, "measure": "net", "unit": "px"}, "the net change in forest is -1,152 pixels"),
    ],
)
def test_the_total_is_of_the_zones_ground_and_counts_an_overlap_once(ask, pair, zones_on, query, said):
    zones = zones_on(pair[0], West=(0, 0, 32, 64), Middle=(16, 0, 48, 64))
    found = ask(*pair, zones=zones, per_zone="each", **query)
    assert found.answer.startswith(f"Across the 2 zones, counting their overlap once, {said}")


def test_a_total_is_given_only_where_it_means_something(ask, pair, zones):
    def answer(**query):
        return ask(*pair, zones=zones, **{"per_zone": "each", "where": FLOOD, **query}).answer

    assert answer(unit="px").startswith("Across the 2 zones, 768 pixels of new water appeared: 528 pixels in Birch")
    most = ask(*pair, zones=zones, where=FLOOD, unit="px", per_zone="most")
    assert "Across the 2 zones, 768 pixels of new water appeared." in most.account
    assert answer(measure="count").startswith("The number of patches of new water is 1 in Ash and 1 in Birch.")
    assert answer(measure="presence").startswith("Whether there is any new water, by zone: yes in Ash and yes in")
    assert "Across" not in answer(where=patches(FLOOD, take=1))


def test_zones_on_an_image_with_no_scale_are_given_in_pixels(ask, tmp_path):
    picture, zones = tmp_path / "photo.png", tmp_path / "zones.geojson"
    Image.new("RGB", (64, 64), "green").save(picture)
    shape = {"type": "Polygon", "coordinates": [[(0, 0), (0, 10), (10, 10), (10, 0), (0, 0)]]}
    features = [{"type": "Feature", "properties": {"name": "Plot"}, "geometry": shape}]
    drawn = {"version": 1, "pixels": [64, 64]}
    zones.write_text(json.dumps({"type": "FeatureCollection", "satquery": drawn, "features": features}))
    assert "is 100 pixels in Plot." in ask(picture, zones=zones, per_zone="each").answer


def test_the_covers_of_each_zone(ask, pair, zones):
    table = ask(pair[1], zones=zones, per_zone="each", measure="covers").table
    pixels = {(row["zone"], row.get("cover")): row["area_px"] for row in table}
    assert (pixels["Ash", "water"], pixels["Ash", "forest"], pixels["Birch", "forest"]) == (320, 80, 44 * 32)
    assert ask(pair[1], zones=zones, per_zone="most", measure="covers").status == "cannot"


def test_most_and_least_name_a_zone_unless_they_tie(ask, pair, zones):
    most, least = (ask(*pair, where=FLOOD, zones=zones, per_zone=end) for end in ("most", "least"))
    assert (most.value, least.value, most.unit) == ("Birch", "Ash", None)
    assert most.answer.startswith("Birch ranks highest")
    tied = ask(pair[1], where=WATER, measure="count", zones=zones, per_zone="most")
    assert (tied.status, tied.value) == ("ok", None) and tied.answer.startswith("Ash and Birch tie")
    assert ask(pair[1], where=cover("cropland"), zones=zones, per_zone="most").answer.startswith("No zone has any")


@pytest.mark.parametrize(
    ("typed", "choices"),
    [
        *((name, {"Marrow": 0.8}) for name in ("West Marrow", "upper marrow", "Marrow II", "Marrow B")),
        ("San Telmo", {"San Telmo (a)": 1.6, "San Telmo (b)": 2.4, "All of these together": 4}),
    ],
)
def test_a_doubtful_name_is_declined_with_choices_that_run(measuring, pair, zones_on, typed, choices):
    boxes = {"Marrow": (0, 0, 10, 9), "San Telmo (a)": (10, 0, 30, 9), "San Telmo (b)": (30, 0, 60, 9)}
    given = {"images": pair[:1], "zones": zones_on(pair[0], **boxes)}
    (found,) = measuring.ask(f"How much water is in {typed}?", **given).results
    assert (found.status, found.value) == ("cannot", None)
    figures = {each.label: measuring.ask("", **given, **each.arguments).results[0].value for each in found.choices}
    assert figures == pytest.approx(choices, rel=0.01)


@pytest.mark.parametrize(("typed", "name"), [("west marrow", "WestMarrow"), ("12-03-04", "12-03-04")])
def test_a_typed_name_finds_its_zone(measuring, pair, zones_on, typed, name):
    zones = zones_on(pair[0], **{name: (0, 0, 10, 9), "Marrow": (10, 0, 30, 9)})
    (found,) = measuring.ask(f"How much water is in {typed}?", pair[:1], zones=zones).results
    assert found.value == pytest.approx(0.8, rel=0.01)


def test_a_zone_is_named_as_its_file_names_it_or_refused_with_the_others(ask, pair, zones):
    found = ask(*pair, where=both(FLOOD, zone("birch district")), zones=zones, unit="px")
    assert found.answer.startswith("528 pixels of new water appeared in Birch,")
    assert ask(*pair, where=both(FLOOD, no(zone())), zones=zones, unit="px").value == 24 * 64 - 240 - 528
    refusals = {
        "The zones are Ash, Birch, Far": ask(*pair, where=zone("Oak"), zones=zones),
        "“Far” lies outside": ask(*pair, where=zone("Far"), zones=zones),
        "Attach a zones file": ask(*pair, where=zone("Ash")),
    }
    assert [found.status for words, found in refusals.items() if words in found.answer] == ["cannot"] * 3


def test_a_zone_that_is_barely_seen_is_said_to_be(ask, scene, zones_on, tmp_path):
    cloudy = scene("forest", "cloud", where=slice(28))
    zones = zones_on(cloudy, Dim=(0, 0, 64, 32), Clear=(0, 32, 64, 64))
    report = Path(ask(cloudy, where=FOREST, zones=zones, per_zone="each", out=tmp_path).files["mask"]).with_name(
        "report.html"
    )
    assert "Under a tenth of Dim could be seen" in report.read_text() and "<td>Clear</td>" in report.read_text()


def test_only_the_zones_that_are_named_take_part(ask, pair, zones):
    found = ask(*pair, where=both(FLOOD, zone("Birch")), zones=zones, per_zone="least")
    assert (found.value, len(found.table)) == ("Birch", 1)


@pytest.mark.parametrize("where", [FLOOD, patches(FLOOD, over_ha=0.11)])
def test_many_zones_keep_their_order_and_add_up_to_the_whole(ask, pair, zones_on, where):
    strips = {f"{63 - at}": (at, 0, at + 2, 10 + at // 2) for at in range(0, 40, 2)}
    found = ask(*pair, zones=zones_on(pair[0], **strips), where=where, per_zone="each", unit="px")
    flooded = {name: 2 * (bottom - 8) for name, (*_, bottom) in strips.items()}
    wanted = {name: 0 if where is not FLOOD and pixels <= 10 else pixels for name, pixels in flooded.items()}
    assert [(row["zone"], row["value"]) for row in found.table] == list(wanted.items())
    assert found.figures["area_ha"] == pytest.approx(sum(wanted.values()) / 100, abs=0.01)
