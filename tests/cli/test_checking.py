"""`satquery sample` and `satquery assess`."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

import satquery
from satquery.present.exports.bundle import write_bundle
from satquery.present.markup import render
from satquery.saved import load_report
from tests.boundaries import write_zones
from tests.scenes import optical_tiff
from tests.selections import WATER, both, query, zone


@pytest.fixture
def folder(tmp_path):
    """An answer about a zone with markup for a name, moved away from where it was made."""
    zones = write_zones(tmp_path / "zones.geojson", **{"<i>Ely": (0, 0, 32, 64)})
    image, asked = optical_tiff(tmp_path / "lake.tif", "forest", "water"), query("area", both(WATER, zone("<i>Ely")))
    satquery.ask("", [image], query=asked, zones=zones, out=tmp_path)
    return shutil.move(tmp_path / "answer-001", tmp_path / 'moved: "here"')


def label(path, most):
    """The water is the top quarter, and so the points' latitudes tell it."""
    points = json.loads(path.read_text())
    latitudes = [each["geometry"]["coordinates"][1] for each in points["features"]]
    shore = max(latitudes) - (max(latitudes) - min(latitudes)) / 4
    for each, latitude in zip(points["features"][:most], latitudes, strict=False):
        each["properties"]["label"] = "Yes" if latitude > shore else "no"
    path.write_text(json.dumps(points))


def test_points_go_to_a_gis_and_come_back_into_the_report(run, folder):
    code, printed, _ = run("sample", folder, "-n", 150)
    (points,) = folder.glob("*_sample.geojson")
    assert (code, "yes if it is water in" in printed) == (0, True)
    assert {each["properties"]["label"] for each in json.loads(points.read_text())["features"]} == {None}
    write_bundle(load_report(folder))

    label(points, 100)
    code, printed, _ = run("assess", folder, points)
    assert (code, "Map says yes" in printed, "50 points without a label" in printed) == (0, True, True)
    label(points, 150)
    check = satquery.Assessment.model_validate_json(run("assess", folder / "report.json", points, "--json")[1])
    assert (check.points, check.warnings, check.area_ha) == (150, [], pytest.approx(5.12, abs=0.3))

    report = load_report(folder)
    (result,) = report.results
    assert (result.assessment, report.answer.count("Checked at")) == (check, 1)
    assert satquery.assess(result, result.files["checked"]) == check
    assert str(folder.parent) not in (folder / "report.json").read_text()
    with zipfile.ZipFile(write_bundle(report)) as bundle:
        assert Path(result.files["checked"]).name in bundle.namelist()
        page = bundle.read("report.html").decode()
    for shown in (page, render("answer_details", result=result)):
        assert f"({check.counts[1][1]})</td>" in shown
        assert f"{check.area_interval[0]:.2f} ha to {check.area_interval[1]:.2f} ha" in shown
        assert "<i>Ely" not in shown
    assert "SHA-256" in page


def test_a_refusal_loses_nothing(run, folder):
    run("sample", folder)
    (points,) = folder.glob("*_sample.geojson")
    label(points, 5)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    refusals = {
        "add --overwrite": ("sample", folder),
        "no GeoJSON file": ("sample", folder, "--out", folder / "points.shp"),
        "from 1 to 1": ("sample", folder, "--step", 2),
        "this has 5": ("assess", folder, points),
        "does not exist": ("assess", folder, folder / "none.geojson"),
        "no saved answer": ("assess", folder.parent, points),
    }
    for words, command in refusals.items():
        code, _, error = run(*command)
        assert (code, words in error) == (2, True), error
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_sample_is_extended_into_a_new_file(run, folder):
    run("sample", folder, "-n", 50)
    (points,) = folder.glob("*_sample.geojson")
    label(points, 50)
    assert run("sample", folder, "-n", 80, "--extend", points)[0] == 0
    (more,) = folder.glob("*_sample-80.geojson")
    old, new = (json.loads(each.read_text())["features"] for each in (points, more))
    assert [each["geometry"] for each in new[:50]] == [each["geometry"] for each in old]
    labels = [each["properties"]["label"] for each in new]
    assert labels == [each["properties"]["label"].lower() for each in old] + [None] * 30
