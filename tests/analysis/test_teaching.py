"""Marks on painted scenes. `GLASS` is a cover that no method knows, and `MURKY` is water that passes for a crop."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
from PIL import Image

from satquery import Mark
from satquery.methods import windows
from satquery.query.covers import stem
from satquery.reading.attached import Attached
from tests.scenes import BANDS, optical, write_tiff
from tests.selections import both, cover

GLASS, MURKY = (1100, 1900, 1500, 3900), (500, 900, 600, 1500)
WATER = {"is": "cover", "name": "water"}
NEW_WATER = {"is": "change", "cover": "water", "how": "gained"}
SOIL = {"is": "cover", "name": "bare ground"}
GREENHOUSES = {"is": "thing", "words": "Greenhouses"}
POND = 2.56  # hectares, in each square of 16 pixels


def marks(label, *places, on=None):
    return [Mark(column=column, row=row, label=label, on=on) for column, row in places]


# The top quarter is clear water. Of the two squares, only the western is ever marked.
IN_SQUARE, IN_WATER, ON_LAND = ((10, 38), (15, 42), (19, 46)), ((5, 5), (50, 8)), ((30, 25), (4, 60), (60, 28))
VERDICTS = [*marks(True, *IN_SQUARE, *IN_WATER), *marks(False, *ON_LAND)]


@pytest.fixture
def painted(tmp_path):
    def write(spectrum, patch="water", **options):
        seed = len(list(tmp_path.iterdir()))
        data = optical("forest", patch, seed=seed)
        for left in (8, 40) if spectrum else ():
            noise = np.random.default_rng(left).normal(1, 0.03, (4, 16, 16))
            data[:, 34:50, left : left + 16] = np.array(spectrum)[:, None, None] * noise
        return write_tiff(tmp_path / f"{seed}.tif", data, BANDS, **options)

    return write


def test_marks_find_what_looks_like_them_and_the_answer_says_so(ask, painted):
    image = painted(MURKY)
    assert ask(image, where=WATER).value == pytest.approx(10.24, rel=0.01)
    result = ask(image, where=WATER, marks=VERDICTS)
    assert result.value == pytest.approx(10.24 + 2 * POND, rel=0.02)
    assert result.marks == VERDICTS
    assert result.answer.endswith("The map was taught by 8 marks (5 yes and 3 no).")
    assert "taught by 8 marks" in result.method
    untaught = ask(image, where=WATER)
    assert (untaught.value, untaught.marks) == (pytest.approx(10.24, rel=0.01), [])


def test_marks_that_agree_change_nothing(ask, painted):
    image = painted(None)
    agreeing = [*marks(True, *IN_WATER), *marks(False, *ON_LAND)]
    assert ask(image, where=WATER, marks=agreeing).value == ask(image, where=WATER).value


def test_the_ground_is_taught_before_places_and_sizes_apply(ask, painted):
    image, east = painted(MURKY), {"is": "all", "of": [WATER, {"is": "part", "name": "south-east"}]}
    assert ask(image, where=east, marks=VERDICTS).value == pytest.approx(POND, rel=0.03)
    small = {"is": "patches", "of": WATER, "under_ha": 5}
    assert ask(image, where=small, measure="count", marks=VERDICTS).value == 2


def test_a_taught_change_quotes_no_untaught_figure(ask, painted):
    pair = painted(None, None, date="2023-06-01"), painted(MURKY, date="2024-06-01")
    result = ask(*pair, where=NEW_WATER, marks=VERDICTS)
    assert result.value == pytest.approx(10.24 + 2 * POND, rel=0.02)
    assert [entry.area_ha for entry in result.legend] == [pytest.approx(result.value, abs=1e-3)]
    assert "gained_ha" not in result.figures


def test_cover_marks_make_every_answer_agree(ask, painted):
    before, after = painted(None, date="2023-06-01"), painted(MURKY, date="2024-06-01")
    named = [*marks("Water", *IN_SQUARE), *marks("trees", *ON_LAND)]
    water = ask(after, where=WATER, marks=named).value
    assert water == pytest.approx(10.24 + 2 * POND, rel=0.02)
    table = {row["cover"]: row["area_ha"] for row in ask(after, measure="covers", marks=named).table}
    assert table["water"] == pytest.approx(water, abs=1e-3)
    gained = ask(before, after, where=NEW_WATER, marks=named)
    assert gained.value == pytest.approx(2 * POND, rel=0.05)
    assert gained.figures["after_ha"] == pytest.approx(water, abs=1e-3)
    assert any("one date only" in warning for warning in gained.warnings)


def test_one_marked_date_is_warned_of_only_if_the_other_is_read_for_what_it_corrects(ask, painted):
    pair = painted(GLASS, None, date="2023-06-01"), painted(GLASS, date="2024-06-01")
    named = [*marks("cropland", *IN_SQUARE, on="earlier"), *marks("forest", *ON_LAND, on="earlier")]

    def warned(where, **query):
        result = ask(*pair, where=where, marks=named, **query)
        assert result.marks == named
        return any("one date only" in warning for warning in result.warnings)

    crops = cover("cropland", "earlier")
    assert not warned(both(crops, NEW_WATER))
    assert warned({"is": "change", "cover": "cropland", "how": "lost"})
    assert warned(both(crops, cover("forest", "later")))
    assert warned(cover("cropland"), measure="net")
    assert warned(None, measure="transitions")


@pytest.mark.parametrize(("label", "warned"), [("cropland", False), (True, False), ("water", True)])
def test_a_taught_cover_loses_the_warning_of_what_its_method_takes_for_it(ask, painted, label, warned):
    result = ask(painted(GLASS), where=cover("cropland"), marks=marks(label, *IN_SQUARE))
    assert result.marks and any("fallow fields do not" in warning for warning in result.warnings) == warned


def test_a_cover_mark_teaches_only_its_own_date(ask, painted):
    pair = painted(MURKY, date="2023-06-01"), painted(MURKY, date="2024-06-01")
    named = marks("water", *IN_SQUARE, on="2023")
    earlier, later = (ask(*pair, where=WATER | {"on": on}, marks=named) for on in ("earlier", "later"))
    assert earlier.value - later.value == pytest.approx(2 * POND, rel=0.05)
    assert (len(earlier.marks), len(later.marks)) == (3, 0)


@pytest.mark.parametrize("others", [(), ON_LAND])
def test_a_name_of_ones_own_becomes_a_class(ask, painted, tmp_path, others):
    image, named = painted(GLASS), [*marks("greenhouse", *IN_SQUARE), *marks("forest", *others)]
    assert ask(image, where=GREENHOUSES, marks=named).value == pytest.approx(2 * POND, rel=0.02)
    count = ask(image, where=GREENHOUSES, measure="count", marks=named)
    assert count.value == 2 and "cannot count" not in count.answer
    covers = ask(image, measure="covers", marks=named, out=tmp_path / "out")
    table = {row["cover"]: row["area_ha"] for row in covers.table}
    assert table == pytest.approx({"forest": 25.6, "water": 10.24, "greenhouse": 2 * POND}, rel=0.02)
    (entry,) = (entry for entry in covers.legend if entry.label == "greenhouse")
    with rasterio.open(covers.files["classes"]) as classes:
        assert classes.read(1)[42, 48] == entry.value
    assert "greenhouse" in Path(covers.files["geojson"]).read_text()


def test_yes_marks_find_a_thing_that_no_model_can(ask, painted):
    image, verdicts = painted(GLASS), [*marks(True, *IN_SQUARE), *marks(False, *ON_LAND)]
    assert ask(image, where=GREENHOUSES).status == "cannot"
    assert ask(image, where=GREENHOUSES, marks=verdicts).value == pytest.approx(2 * POND, rel=0.02)


def test_plurals():
    for one, many in ("glasshouse", "Glass-Houses"), ("quarry", "quarries"), ("bush", "bushes"), ("bus", "buses"):
        assert stem(one) == stem(many)
    assert len({stem(name) for name in ("grass", "glass", "pond", "fish pond", "café", "cafe")}) == 6


def test_saved_marks_give_the_same_map_in_any_windows(ask, painted, tmp_path, monkeypatch):
    image = painted(MURKY)
    first = ask(image, where=WATER, marks=[*VERDICTS, *marks(True, (-5, 3))], out=tmp_path / "out")
    assert len(json.loads(Path(first.files["marks"]).read_text())["features"]) == 9
    for module in ("satquery.analysis.teaching.refit.WINDOW", f"{windows.__name__}.WINDOW"):
        monkeypatch.setattr(module, 24)
    copy = tmp_path / "copy.tif"
    copy.write_bytes(image.read_bytes())
    again = ask(copy, where=WATER, marks=first.files["marks"], out=tmp_path / "out")
    assert [mark.model_copy(update={"said_of": None}) for mark in again.marks] == first.marks == VERDICTS
    with rasterio.open(first.files["mask"]) as one, rasterio.open(again.files["mask"]) as other:
        assert (one.read() == other.read()).all()


@pytest.mark.parametrize(("label", "places", "area"), [(True, IN_SQUARE, 10.24 + 2 * POND), (False, ON_LAND, 10.24)])
def test_marks_of_one_kind_teach_with_a_warning(ask, painted, label, places, area):
    result = ask(painted(MURKY), where=WATER, marks=marks(label, *places))
    assert result.value == pytest.approx(area, rel=0.03)
    assert result.warnings[0].startswith(f"The marks say only {'yes' if label else 'no'}")


def test_a_mark_has_its_way_among_lookalikes(ask, painted, tmp_path):
    result = ask(
        painted(None), where=WATER, marks=[*marks(True, (32, 42)), *marks(False, *ON_LAND)], out=tmp_path / "o"
    )
    with rasterio.open(result.files["mask"]) as mask:
        assert mask.read(1)[42, 32] == 1
    assert result.value < 11.5


@pytest.mark.parametrize(
    ("given", "query", "cause"),
    [
        (marks(True, (64, 3), (3, -1)), {"where": WATER}, "2 marks off the image"),
        (marks(True, (5, 5)) + marks("water", (6, 6)), {"where": WATER}, "2 marks under cloud"),
        (marks(True, (15, 42)) + marks(False, (15, 42)), {"where": WATER}, "2 marks giving one pixel different"),
        (marks(None, (15, 42)), {"where": WATER}, "1 mark without a label"),
        (marks("water", (15, 42), on="radar"), {"where": WATER}, "an image that is not attached"),
        (marks("clouds", (15, 42)), {"where": WATER}, "Ask about that, and mark it yes or no"),
        (marks(True, (15, 42)), {"measure": "covers"}, "no estimated ground"),
        (marks(False, (15, 42)), {"where": {"is": "index", "name": "ndvi", "above": 0.3}}, "no estimated ground"),
        (marks("water", (15, 42)), {"measure": "mean", "index": {"name": "ndvi"}}, "does not rest on"),
        (marks(True, (15, 42)), {"measure": "fact"}, "no estimated ground"),
        (marks(True, (15, 42)), {"measure": "describe", "where": WATER}, "no estimated ground"),
        (
            marks(True, (60, 60)),
            {"measure": "share", "where": WATER, "of": SOIL},
            "rule out",
        ),
    ],
)
def test_marks_that_cannot_teach_leave_the_answer_as_it_was(ask, painted, given, query, cause):
    image = painted(MURKY, "cloud")
    plain, result = ask(image, **query), ask(image, **query, marks=given)
    assert (result.status, result.value, result.table, result.marks) == (plain.status, plain.value, plain.table, [])
    assert cause in result.warnings[0]
    assert result.answer == f"{plain.answer} No mark could be used, so this answer is untaught."


@pytest.mark.parametrize(
    ("label", "question"),
    [
        ("greenhouse", "How many hectares of greenhouses?"),
        ("Wetlands", "How much wetland is there?"),  # without marks this reads as water
        ("rice", "How much rice is there in the south?"),
        ("fish pond", "What is the area of the fish ponds?"),
    ],
)
def test_a_question_can_name_ones_own_class(measuring, painted, label, question):
    result = measuring.ask(question, [painted(GLASS)], marks=iter(marks(label, *IN_SQUARE))).results[0]
    assert result.value == pytest.approx(2 * POND, rel=0.02)
    assert stem(label) in stem(result.answer.split(" taught ")[0]) and not result.query.unread


@pytest.mark.parametrize("label", ["lake", "Rivers", "fish pond", "Wasser", "boat\x01\x00s"])
def test_no_label_takes_ground_out_of_its_cover(ask, painted, label, tmp_path):
    image, given = painted(None), [*marks(label, *IN_WATER), *marks("pine", *ON_LAND)]
    result = ask(image, where=WATER, marks=given)
    assert result.value == pytest.approx(10.24, rel=0.01)
    assert ask(image, where=cover("forest"), marks=given).value == pytest.approx(30.72, rel=0.01)
    is_known = label in ("lake", "Rivers", "fish pond")
    assert any("No cover is known as" in each for each in result.warnings) != is_known
    table = ask(image, measure="covers", marks=given, out=tmp_path / "out")
    name = "water" if is_known else result.marks[0].label
    assert [row["cover"] for row in table.table][:2] == ["forest", name]
    assert name in [each.text for each in ElementTree.parse(f"{table.files['classes']}.aux.xml").iter("Category")]


def test_a_kind_teaches_its_cover_and_can_be_asked_for(ask, painted):
    image, given = painted(MURKY), [*marks("pond", *IN_SQUARE), *marks("lake", *IN_WATER), *marks("forest", *ON_LAND)]
    assert ask(image, where=WATER, marks=given).value == pytest.approx(10.24 + 2 * POND, rel=0.02)
    assert ask(image, where={"is": "thing", "words": "ponds"}, marks=given).value == pytest.approx(2 * POND, rel=0.02)
    covers = [row["cover"] for row in ask(image, measure="covers", marks=given).table]
    assert covers[:3] == ["forest", "lake", "pond"] and "water" not in covers


def test_a_correction_on_one_date_is_no_change(ask, painted):
    given = [*marks("water", *IN_SQUARE), *marks("forest", *ON_LAND)]
    for earlier, gained in (MURKY, 0), (GLASS, 2 * POND):
        result = ask(painted(earlier), painted(MURKY), where=NEW_WATER, marks=given)
        assert result.value == pytest.approx(gained, abs=0.2)


def test_a_things_words_cannot_break_the_names_file(ask, painted, tmp_path):
    where = {"is": "thing", "words": "glass\x07houses"}
    result = ask(painted(GLASS), where=where, marks=marks("glass houses", *IN_SQUARE), out=tmp_path / "out")
    assert "“glass houses”" in [each.text for each in ElementTree.parse(f"{result.files['classes']}.aux.xml").iter()]


def test_a_zones_name_is_no_class(reader):
    attached = Attached(zones=("Rice Valley",), classes=("rice", "water"))
    (meant,) = reader.understand(["How much rice is in Rice Valley?"], attached=attached)
    assert [each.kind for each in meant.queries[0].where.of] == ["thing", "zone"]


def test_a_colour_picture_is_taught_without_any_model(ask, tmp_path):
    colours = np.random.default_rng(0).normal((70, 110, 60), 4, (64, 64, 3))
    colours[34:50, 8:24] += (-40, -40, 90)
    colours[34:50, 40:56] += (-40, -40, 90)
    Image.fromarray(colours.astype("uint8")).save(picture := tmp_path / "ponds.png")
    assert ask(picture, where=WATER).status == "cannot"
    result = ask(picture, where=WATER, marks=[*marks("water", *IN_SQUARE), *marks("forest", *ON_LAND)])
    assert result.value == pytest.approx(2 * 16**2, rel=0.1)
    assert any("taught by colour and texture" in warning for warning in result.warnings)


def test_yes_marks_leave_a_reference_maps_conditions_alone(ask, painted, tmp_path):
    usual = np.full((1, 64, 64), 10, "uint8")
    usual[:, :16] = 80
    reference, image = write_tiff(tmp_path / "WorldCover.tif", usual), painted(MURKY)
    flood = {"is": "all", "of": [WATER, {"is": "not", "of": WATER | {"on": "reference"}}]}
    for where in flood, NEW_WATER:
        given = [*marks(True, *IN_SQUARE), *marks(False, *ON_LAND, *IN_WATER)]
        assert ask(image, where=where, marks=given, reference=reference).value == pytest.approx(2 * POND, rel=0.1)


def test_saved_yes_and_no_marks_teach_only_what_they_were_said_of(ask, painted, tmp_path):
    image, out = painted(MURKY), tmp_path / "out"
    saved = ask(image, where=WATER, marks=VERDICTS, out=out).files["marks"]
    south = ask(image, where=both(WATER, {"is": "part", "name": "south"}), unit="px", marks=saved)
    assert south.value == pytest.approx(2 * 16**2, rel=0.03)
    forest = ask(image, where=cover("forest"), marks=saved, out=out)
    assert (forest.value, forest.marks) == (ask(image, where=cover("forest")).value, [])
    assert "8 marks saying yes or no of something other" in forest.warnings[0]
    assert Path(forest.files["marks"]).read_text() == Path(saved).read_text()


def test_saved_marks_of_a_thing_hold_for_its_singular(ask, painted, tmp_path):
    image, verdicts = painted(GLASS), [*marks(True, *IN_SQUARE), *marks(False, *ON_LAND)]
    saved = ask(image, where=GREENHOUSES, marks=verdicts, out=tmp_path / "out").files["marks"]
    assert len(ask(image, where=GREENHOUSES | {"words": "greenhouse"}, marks=saved).marks) == 6


@pytest.mark.parametrize("label", ["cropland", "wheat", "forest"])
def test_naming_the_cover_under_a_flood_does_not_drain_it(ask, painted, tmp_path, label):
    image, reference = painted(MURKY), write_tiff(tmp_path / "WorldCover.tif", np.full((64, 64), 40, "uint8"))
    asked = {
        "where": both(cover("cropland", "reference"), NEW_WATER),
        "reference": reference,
        "reference_legend": "worldcover",
    }
    result = ask(image, marks=marks(label, *IN_WATER), **asked)
    assert (result.value, result.marks) == (pytest.approx(10.24, rel=0.01), [])
    assert "2 marks naming a dry cover where the image shows water" in result.warnings[0]
    more = ask(
        image, marks=[*marks(label, *IN_WATER), *marks("water", *IN_SQUARE), *marks("forest", *ON_LAND)], **asked
    )
    assert more.value == pytest.approx(10.24 + 2 * POND, rel=0.02)


@pytest.mark.parametrize(("yes", "no"), [(True, False), ("water", "forest")])
@pytest.mark.parametrize(("place", "least"), [((32, 42), 30), ((0, 63), 8)])
def test_a_mark_leaves_no_region_under_the_smallest_size(ask, painted, yes, no, place, least):
    """It lies amid its opposites, so it has only its own pixels: nine, or four in a corner."""
    around = [(column, row) for column in range(0, 64, 4) for row in range(23, 64, 4) if (column, row) != place]
    given = [*marks(yes, place, *IN_WATER), *marks(no, *around)]
    result = ask(painted(None), where=WATER, marks=given, min_region_px=least)
    assert [region.area_px for region in result.regions] == [16 * 64]
    assert any("overrules 1 mark in patches under the smallest" in each for each in result.warnings)


def test_a_taught_cover_leaves_no_speck_of_change(ask, tmp_path):
    """The pond is water on both dates, but on the later one it is murky and four pixels larger."""
    before, after = optical("forest", "water", np.s_[34:50, 8:24]), optical("forest", "water", seed=1)
    after[:, 34:50, 8:24] = after[:, 40:42, 24:26] = np.array(MURKY)[:, None, None]
    dates = {"2023-06-01": before, "2024-06-01": after}
    pair = [write_tiff(tmp_path / f"{date}.tif", data, BANDS, date=date) for date, data in dates.items()]
    result = ask(*pair, where=NEW_WATER, marks=[*marks("water", *IN_SQUARE, (24, 40)), *marks("forest", *ON_LAND)])
    assert [region.area_px for region in result.regions] == [16 * 64]
