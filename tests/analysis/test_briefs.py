"""What stands beside the figure, what goes behind it, and in which words and unit."""

import html
import re
from pathlib import Path

import pytest

from satquery import Query
from satquery.cli.lines import answer_lines
from satquery.present.markup import render
from satquery.present.words import understood
from satquery.schemas import Result
from tests.scenes import BANDS, optical, radar_tiff, write_tiff
from tests.selections import FELLED, FLOOD, FOREST, WATER, both, change, near, no, part, patches

CLINICS, NDVI = {"is": "layer", "name": "clinics"}, {"name": "ndvi"}


@pytest.fixture
def pair(scene):
    return scene("forest", date="2023-06-01"), scene("forest", "water", date="2024-06-01")


def text_of(markup):
    return html.unescape(re.sub(r"<(style|code)>.*?</\1>|<[^>]+>", " ", markup, flags=re.DOTALL))


@pytest.mark.parametrize(
    ("query", "headline"),
    [
        ({"where": FLOOD, "unit": "acres"}, "25.3 acres"),
        ({"where": FLOOD, "measure": "share"}, "25.0%"),
        ({"where": FLOOD, "measure": "count"}, "1 patch"),
        ({"where": FELLED, "measure": "presence"}, "Yes"),
        ({"where": WATER, "measure": "net"}, "+10.2 ha"),
        ({"where": FOREST, "measure": "net", "unit": "percent"}, "-25.0%"),
        ({"measure": "transitions"}, "10.2 ha"),
        ({"measure": "covers"}, "75.0% forest"),
        ({"measure": "fact", "fact": "resolution"}, "10 m"),
        ({"measure": "ranges", "index": NDVI, "breaks": [0.2]}, None),
        ({"where": FLOOD, "per_zone": "each"}, "10.2 ha"),
        ({"where": FLOOD, "per_zone": "most"}, "Birch"),
        ({"where": FLOOD, "per_zone": "each", "pick": {"above": 50}}, "0 zones"),
    ],
)
def test_an_answer_is_a_figure_and_one_sentence(measuring, pair, zones_on, query, headline):
    zones = zones_on(pair[0], Ash=(0, 0, 16, 64), Birch=(16, 0, 64, 64))
    (result,) = measuring.ask("", pair, query=query, zones=zones).results
    assert (result.headline, result.caution, ". " in result.answer) == (headline, None, False)


def test_the_account_of_a_change_is_behind_the_figure_everywhere(measuring, pair, tmp_path):
    report = measuring.ask("", pair, query={"where": FLOOD}, out=tmp_path)
    (result,) = report.results
    page = render("answer", report=report, offers=[]) + render("answer_details", result=result)
    for shown in (text_of(page), text_of(Path(report.files["report"]).read_text()), "\n".join(answer_lines(report))):
        front, behind = shown.split("How this was measured")
        assert re.search(r"10\.2 ha\s+10\.2 ha of new water appeared, in 1 patch\.", front)
        for words in ("water went from 0 ha to 10.2 ha", result.method):
            assert words in behind and words not in front
        assert not re.search(r"judged|min_region_px|max_pixels", shown)


def test_a_stock_warning_is_no_caution(ask, tmp_path):
    result = ask(radar_tiff(tmp_path / "radar.tif", patch="water"), where=WATER)
    assert result.caution is None and any("Dry sand" in each for each in result.warnings)


def test_cloud_matters_by_how_much_it_hides_of_what_was_asked_about(ask, scene):
    cloudy = scene("forest", "cloud", where=slice(10))
    whole, north, south = (ask(cloudy, where=both(FOREST, *at)) for at in ([], [part("north")], [part("south")]))
    assert "under cloud" in whole.caution and "left out" not in whole.answer
    assert "of that ground could not be seen" in north.answer and north.caution is None
    assert south.caution is None and "left out" not in south.answer and "under cloud" in " ".join(south.warnings)


def test_an_assumed_date_is_said_in_the_answer_if_the_figure_rests_on_it(ask, scene, tmp_path):
    undated = scene("forest"), scene("forest", "water")
    assert "the first image is taken as the earlier" in ask(*undated, where=FLOOD).answer
    assert "taken to be from 2020" in ask(undated[1], where=WATER, on="2020").answer
    named = [
        write_tiff(tmp_path / f"site_{date}.tif", optical("forest", patch), BANDS)
        for date, patch in (("2023-06-01", None), ("2024-06-01", "water"))
    ]
    assert "taken from the file names" in ask(*named, where=FLOOD).answer
    assert "file names" not in ask(*named, where=WATER, on="first").answer


def test_a_zone_that_is_partly_off_the_image_is_said_in_the_answer(ask, pair, zones_on):
    zones = zones_on(pair[0], Ash=(32, 0, 96, 64))
    found = ask(*pair, where=both(FLOOD, {"is": "zone", "name": "Ash"}), zones=zones)
    assert "Only 50% of the zone “Ash” lies within the image." in found.answer


def test_the_weightiest_warning_is_the_one_caution(ask, scene):
    image = scene("forest", "cloud", where=slice(6))
    found = ask(image, image, where=change())
    assert "identical" in found.caution and len(found.warnings) > 1


def test_the_figure_of_another_question_is_no_headline(ask, pair):
    assert ask(pair[1], where=FLOOD).headline is None


@pytest.mark.parametrize(
    "query",
    [
        {"where": patches(FLOOD, over_ha=2.0234)},
        {"measure": "describe", "where": change()},
        {"measure": "covers"},
        {"measure": "transitions"},
        {"measure": "ranges", "index": NDVI, "breaks": [0.2]},
        {"measure": "net", "where": FOREST, "per_zone": "each"},
        {"measure": "count", "where": FLOOD, "per_zone": "each"},
    ],
)
def test_one_answer_has_one_unit(measuring, pair, zones_on, tmp_path, query):
    zones = zones_on(pair[0], Ash=(0, 0, 64, 64))
    report = measuring.ask("", pair, query=query | {"unit": "acres"}, zones=zones, out=tmp_path / "out")
    result = report.results[0]
    page = render("answer", report=report, offers=[]) + render("answer_details", result=result)
    for shown in (text_of(page), text_of(Path(report.files["report"]).read_text()), "\n".join(answer_lines(report))):
        assert re.search(r"25\.3|25\.30", shown) and not re.search(r"(\b|_)ha\b|10\.2", shown)
    assert any(entry.area_ha == pytest.approx(10.24, rel=0.01) for entry in result.legend)


def test_a_result_that_was_saved_without_the_new_fields_is_shown_whole(measuring, pair):
    report = measuring.ask("", pair, query={"where": FLOOD})
    stored = report.results[0].model_dump(exclude={"headline", "caution", "account"}) | {"warnings": ["Mind this."]}
    old = Result.model_validate(stored)
    assert old.answer in render("answer", report=report.model_copy(update={"results": [old]}), offers=[])
    assert "Mind this." in render("answer_details", result=old)


@pytest.mark.parametrize(
    ("query", "reads"),
    [
        (
            {"measure": "ranges", "index": NDVI, "breaks": [0.2, 0.5], "unit": "km2"},
            "The area in each range of NDVI (split at 0.2 and 0.5), in km²",
        ),
        (
            {"measure": "ranges", "index": {"name": "nbr", "on": "difference"}, "breaks": "burn severity"},
            "The area in each class of burn severity",
        ),
        (
            {"where": WATER, "per_zone": "least", "pick": {"above": 40.4686}},
            "The area, in hectares, of water: the zones where it is over 40.47 ha, least first",
        ),
        (
            {"measure": "share", "where": WATER, "per_zone": "most", "pick": {"take": 2, "below": 30}},
            "The percentage of the visible ground that is water: "
            "the 2 zones with the most, of those where it is under 30%",
        ),
        (
            {"measure": "mean_patch", "where": patches(WATER, over_ha=2.023428), "unit": "acres"},
            "The mean size, in acres, of a patch of water, in patches over 5 acres",
        ),
        ({"measure": "presence", "where": both(FLOOD, CLINICS)}, "Whether any of the clinics were flooded"),
        (
            {"measure": "presence", "where": both(CLINICS, near(WATER, 100))},
            "Whether any of the clinics lie within 100 m of water",
        ),
        ({"where": no({"is": "ever", "holds": FLOOD})}, "The area, in hectares, of ground that was never flooded"),
        (
            {"where": both(FOREST, no({"is": "ever", "holds": FLOOD}))},
            "The area, in hectares, of forest that was never flooded",
        ),
    ],
)
def test_the_reading_holds_every_limit_with_its_unit(query, reads):
    assert understood(Query.model_validate(query)) == reads
