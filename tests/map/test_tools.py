"""What the tools above the map ask of the server."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import ImageColor

import satquery
from satquery.assessment.reports import assess_and_save
from satquery.pipeline import Pipeline
from satquery.ui.map.description import describe
from satquery.ui.map.service import MapService
from satquery.ui.map.sheet import Sheets, answer_sheet
from tests.boundaries import write_zones
from tests.scenes import optical_tiff, write_tiff
from tests.selections import FLOOD, FOREST, WATER, both, change, part, query


@pytest.fixture
def mapped(config, tmp_path, monkeypatch):
    """An answer about a lake, or a later state of its report, with a way to ask the server about its map."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    sources, sheets = [satquery.Source(optical_tiff(tmp_path / "lake.tif", "forest", "water"))], Sheets(1)
    service = MapService(Pipeline(config), sheets)

    def answer(where=WATER, unit="ha", report=None, **more):
        report = report or satquery.ask("", sources, query=query("area", where, unit=unit), out=tmp_path, **more)
        sheet = answer_sheet(SimpleNamespace(report=report, state=SimpleNamespace(sources=sources), key="k"), 0)
        token = sheets.add(sheet)

        def ask(wanted, **given):
            return service.reply({"for": wanted, "token": token, **given})["reply"]

        return SimpleNamespace(report=report, shown=describe(sheet, None), ask=ask)

    return answer


def test_a_check_belongs_to_the_map_and_not_to_the_run(mapped):
    first, again, forest = mapped(), mapped(unit="acres"), mapped(FOREST)
    assert first.ask("check") == again.ask("check") != forest.ask("check")
    points = first.ask("sample", count=30, kept=[])
    verdicts = [None, *(each["row"] < 16 for each in points[1:])]
    judged = [each | {"label": label} for each, label in zip(points, verdicts, strict=True)]
    checked = mapped(report=assess_and_save(again.report, 0, judged))
    assert checked.ask("check") == first.ask("check") | {"points": points, "verdicts": verdicts}
    assert checked.shown["checking"] == {"subject": "water", "points": 29}
    assert checked.ask("sample", count=80, kept=points)[:30] == points


def test_a_check_is_offered_for_what_a_close_up_can_show(mapped, tmp_path):
    usual = write_tiff(tmp_path / "ESA_WorldCover_10m_2021.tif", np.full((64, 64), 40, "uint8"))
    assert mapped(FLOOD, reference=usual).shown["checking"]["subject"] == "water"
    assert mapped(change("water"), reference=usual).shown["checking"] is None


def test_saved_marks_load_only_for_what_they_were_said_of(mapped, tmp_path):
    water, forest = mapped(), mapped(FOREST)
    given = [{"column": 3, "row": 4, "label": label, "on": None} for label in (True, "water")]
    saved = json.loads(water.ask("marks_file", marks=given))
    (path := tmp_path / "marks.geojson").write_text(json.dumps(saved))
    assert water.ask("marks_in", path=str(path)) == {"marks": given, "left_out": ""}
    loaded = forest.ask("marks_in", path=str(path))
    assert loaded["marks"] == given[1:] and "1 of yes or no to a question about water" in loaded["left_out"]

    saved["satquery"] = {"version": 1}
    del saved["features"][0]["properties"]["said_of"]
    path.write_text(json.dumps(saved))
    assert forest.ask("marks_in", path=str(path))["marks"] == given


def test_drawn_zones_are_read_back_from_their_file(mapped, tmp_path):
    path, lake = write_zones(tmp_path / "drawn.geojson", Ross=(0, 8, 16, 40), Ely=(16, 8, 48, 40)), mapped()
    ross, ely = lake.ask("drawn", path=str(path))
    assert (ross["name"], ely["name"], ely["geometry"]["type"]) == ("Ross", "Ely", "Polygon")
    assert np.ptp(ely["rings"][0], axis=0) == pytest.approx([32, 32], abs=0.05)
    far = write_zones(tmp_path / "far.geojson", Far=(900, 900, 950, 950))
    assert [(zone["name"], zone["rings"]) for zone in lake.ask("drawn", path=str(far))] == [("Far", [])]


def test_the_swatch_of_ground_that_is_not_counted_stands_out_from_a_white_page(tmp_path):
    dates = {"2020-06-01": None, "2021-06-01": "water"}
    pair = [optical_tiff(tmp_path / f"{date}.tif", "forest", patch, date=date) for date, patch in dates.items()]
    counted, other = satquery.ask("", pair, query=query("area", both(FLOOD, part("west")))).results[0].legend
    linear = ((np.array(ImageColor.getrgb(other.colour)) / 255 + 0.055) / 1.055) ** 2.4
    assert "other new water" in other.label and other.colour != counted.colour
    assert 1.05 / (linear @ (0.2126, 0.7152, 0.0722) + 0.05) >= 3  # WCAG's least contrast for a graphic
