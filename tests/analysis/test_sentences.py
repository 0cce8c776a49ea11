"""What an answer says, and in which order."""

from pathlib import Path

import pytest
import rasterio

from satquery import Query
from satquery.analysis import engine
from satquery.config import load_config
from satquery.pipeline import Pipeline
from satquery.present.words import understood
from satquery.request import Request, list_images
from tests.scenes import BANDS, optical, write_tiff
from tests.selections import FELLED, FLOOD, FOREST, WATER, both, change, cover, near, no, part, patches, thing

WAS_FOREST = cover("forest", "earlier")


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Forest, of which the top quarter is then flooded and a hectare in the south cleared."""
    folder, after = tmp_path_factory.mktemp("pair"), optical("forest", "water", seed=1)
    after[:, 40:50, :10] = optical("soil")[:, :10, :10]
    dates = {"2023-06-01": optical(), "2024-06-01": after}
    return [write_tiff(folder / f"{date}.tif", values, BANDS, date=date) for date, values in dates.items()]


@pytest.mark.parametrize(
    ("query", "reads", "leads"),
    [
        (
            {"where": patches(both(FELLED, part("north")), over_ha=1), "unit": "acres"},
            "The area, in acres, of lost forest in the northern half, in patches over 2.471 acres",
            "25.3 acres of forest were lost in the northern half, in 1 patch over 2.471 acres.",
        ),
        (
            {"where": both(WAS_FOREST, no(FLOOD))},
            "The area, in hectares, of forest that was not flooded",
            "30.7 ha of forest were not flooded, in 1 patch.",
        ),
        (
            {"where": both(WAS_FOREST, cover("water", "later"))},
            "The area, in hectares, of forest that became water",
            "10.2 ha of forest became water, in 1 patch.",
        ),
        (
            {"where": both(FOREST, FLOOD)},
            "The area, in hectares, of new water that is forest",
            "0 ha of forest in the later image were flooded.",
        ),
        (
            {"measure": "share", "where": FELLED, "of": both(WAS_FOREST, part("north"))},
            "The percentage of forest in the earlier image in the northern half that was lost",
            "50.0% of forest in the earlier image in the northern half was lost (10.2 ha of 20.5 ha).",
        ),
        (
            {"measure": "count", "where": patches(FELLED, under_ha=5)},
            "The number of patches under 5 ha of lost forest",
            "1 patch under 5 ha of lost forest was found, covering 1.00 ha.",
        ),
        (
            {"measure": "presence", "where": both(cover("bare ground"), near(WATER, 100))},
            "Whether there is any bare ground within 100 m of water",
            "No, 0 ha of bare ground were found within 100 m of water in the later image.",
        ),
        (
            {"measure": "larger", "where": WATER, "of": FOREST, "on": "2024"},
            "Whether there is more water than forest in 2024",
            "No, the 10.2 ha of water are less than the 29.7 ha of forest in 2024.",
        ),
        (
            {"measure": "net", "where": FOREST},
            "The net change, in hectares, in forest",
            "11.2 ha is the net loss in forest, from 41.0 ha to 29.7 ha.",
        ),
    ],
)
def test_the_first_sentence_leads_with_the_value_and_has_every_condition(measuring, pair, query, reads, leads):
    assert understood(Query.model_validate(query)) == reads
    assert measuring.ask("", pair, query=query).answer[: len(leads)] == leads


def test_what_cannot_be_told_comes_first(measuring, ask, pair):
    counted = ask(*pair, where=thing("ships"), measure="count")
    assert counted.answer.startswith("SatQuery cannot count “ships”") and counted.status == "cannot"
    deep = measuring.ask("", pair, query={"where": WATER, "beyond": "how deep"}).results[0]
    assert deep.answer.startswith("SatQuery cannot tell “how deep”") and (deep.status, deep.value) == ("cannot", None)


def test_a_substitution_is_said_first_and_its_figure_is_not_the_value(ask, pair):
    found = ask(pair[1], where=FLOOD)
    assert found.answer.startswith("There is one image") and "10.2 ha of water" in found.answer
    assert found.value is None
    assert "includes the permanent water" in ask(pair[1], where=FLOOD, measure="map").answer
    assert ask(*pair, where=FLOOD, force_task="caption").answer.startswith("The chosen task cannot answer")


def test_under_a_tenth_judged_is_said_of_the_ground_that_was_asked_about(ask, scene):
    cloudy, said = scene("forest", "cloud", where=slice(28)), "Under a tenth of the ground could be seen"
    assert said not in ask(cloudy, where=FOREST).answer
    assert said in ask(cloudy, where=both(FOREST, part("north"))).answer
    assert said in ask(cloudy, where=FOREST, of=part("north"), measure="share").answer
    assert (
        said in ask(cloudy, where=both(FOREST, part("south")), of=both(FOREST, part("north")), measure="larger").answer
    )


def test_ground_that_wavers_about_a_threshold_has_not_changed(ask, tmp_path):
    dates = []
    for nir in (1820, 1900):  # NDVI 0.29 and 0.31, either side of the threshold
        values = optical("soil")
        values[2:, :16] = [[[1000]], [[nir]]]
        dates.append(write_tiff(tmp_path / f"{nir}.tif", values, BANDS))
    found = ask(*dates, where=cover("vegetation"), measure="net", unit="px")
    assert (found.value, found.figures["gained_ha"], found.figures["before_share"]) == (0, 0, 0.25)
    stayed = {row["to"]: row["doubtful_ha"] for row in ask(*dates, measure="transitions").table}
    assert stayed == {"cropland": pytest.approx(10.24, rel=0.01), "bare ground": 0}


def test_what_changed_is_said_once(measuring, pair):
    report = measuring.ask("", pair, query={"measure": "describe", "where": change()})
    assert [result.task for result in report.results] == ["change", "change_vqa"]
    assert (
        report.answer.count("changed, in 2 patches")
        == report.answer.count("the main kind is “new water” (10.2 ha)")
        == 1
    )


def answer(pair, *queries, out=None):
    pipeline = Pipeline(load_config({"vision": {"enabled": False}}))
    return pipeline.answer(Request("", list_images(pair), tuple(map(Query.model_validate, queries))), out)


def test_two_requests_have_their_own_values_and_files(pair, tmp_path):
    results = answer(pair, {"where": FLOOD, "unit": "px"}, {"where": FELLED, "unit": "px"}, out=tmp_path).results
    assert [result.value for result in results] == [1024, 1124]
    for result in results:
        with rasterio.open(result.files["mask"]) as file:
            assert (file.read(1) == 1).sum() == result.value
    assert len({Path(result.files["overlay"]).read_bytes() for result in results}) == 2


def test_a_failed_step_comes_first_and_does_not_lose_the_others(pair, monkeypatch):
    monkeypatch.setattr(engine, "look", lambda *_: 1 / 0)
    report = answer(pair, {"where": WATER}, {"measure": "describe"})
    assert [result.status for result in report.results] == ["ok", "failed"]
    assert report.answer.startswith("The caption step failed") and "10.2 ha of water" in report.answer
