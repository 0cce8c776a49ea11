import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from pyproj import Geod, Transformer
from rasterio.features import bounds, rasterize
from rasterio.warp import transform_geom
from scipy import ndimage

import satquery
from satquery.analysis import outlines
from satquery.methods import windows
from satquery.present.exports import folder
from tests.scenes import BANDS, UTM, optical, origin, write_tiff
from tests.selections import cover

WATER = {"measure": "map", "where": cover("water")}


@pytest.fixture
def lake(tmp_path):
    """A lake with an island, beside a column without data."""
    values = optical("forest", "water")
    values[:, 4:8, 20:30] = optical()[:, :4, :10]
    values[:, :, -4:] = 0
    return write_tiff(tmp_path / "<b>lake.tif", values, BANDS, nodata=0)


def test_every_export_agrees_with_the_answer(lake, tmp_path):
    found = satquery.ask("", [lake], query=WATER, out=tmp_path / "out").results[0]
    with rasterio.open(found.files["mask"]) as file:
        mask = file.read(1)
        assert (file.crs, file.transform, file.nodata) == (UTM, origin(), 255)
    assert (mask == 1).sum() == 16 * 60 - 40
    assert (mask == 1).sum() / (mask != 255).sum() == found.figures["share"]

    (feature,) = json.loads(Path(found.files["geojson"]).read_text())["features"]
    drawn = rasterize([transform_geom("EPSG:4326", UTM, feature["geometry"])], mask.shape, transform=origin())
    np.testing.assert_array_equal(drawn == 1, mask == 1)
    signed = [
        Geod(ellps="WGS84").polygon_area_perimeter(*np.transpose(r))[0] for r in feature["geometry"]["coordinates"][0]
    ]
    assert signed[0] > 0 > signed[1]
    assert sum(signed) / 1e4 == pytest.approx(found.figures["area_ha"], rel=1e-3)

    (row,) = csv.DictReader(Path(found.files["table"]).read_text().splitlines())
    assert float(row["area_ha"]) == found.figures["area_ha"]
    assert [float(row[side]) for side in ("west", "south", "east", "north")] == pytest.approx(bounds(feature), abs=1e-5)


@pytest.mark.parametrize("most", [20_000, 5])
def test_each_feature_is_its_own_region_however_they_nest_and_touch(tmp_path, monkeypatch, most):
    monkeypatch.setattr(folder, "MAX_EXPORTED", most)
    monkeypatch.setattr(windows, "WINDOW", 20)
    monkeypatch.setattr(outlines, "_BATCH_STRETCHES", 25)
    wet = np.random.default_rng(0).random((64, 64)) < 0.4
    path = write_tiff(tmp_path / "marsh.tif", optical("forest", "water", wet), BANDS)
    found = satquery.ask("", [path], query=WATER, out=tmp_path, min_region_px=1).results[0]
    labels, count = ndimage.label(wet, np.ones((3, 3)))
    features = json.loads(Path(found.files["geojson"]).read_text())["features"]
    assert len(features) == min(count, most)
    assert any("largest regions" in warning for warning in found.warnings) == (count > most)
    for feature, region in zip(features, found.regions, strict=False):
        drawn = rasterize([transform_geom("EPSG:4326", UTM, feature["geometry"])], wet.shape, transform=origin()) == 1
        assert feature["geometry"]["type"] == "MultiPolygon"
        np.testing.assert_array_equal(drawn, labels == labels[drawn][0])
        assert drawn.sum() == feature["properties"]["area_px"] == region.area_px


def test_a_grid_that_runs_past_180_east_is_written_as_west(tmp_path):
    place = {"crs": "EPSG:4326", "transform": origin(200, 21, 0.0001)}
    path = write_tiff(tmp_path / "hawaii.tif", optical("forest", "water"), BANDS, **place)
    found = satquery.ask("", [path], query=WATER, out=tmp_path).results[0]
    (feature,) = json.loads(Path(found.files["geojson"]).read_text())["features"]
    assert bounds(feature)[0] == pytest.approx(-160)


def test_geojson_is_cut_at_the_antimeridian(tmp_path):
    east, north = Transformer.from_crs(4326, 32760, always_xy=True).transform(180, -17)
    path = write_tiff(
        tmp_path / "fiji.tif", optical("forest", "water"), BANDS, crs="EPSG:32760", transform=origin(east - 320, north)
    )
    found = satquery.ask("", [path], query=WATER, out=tmp_path).results[0]
    (feature,) = json.loads(Path(found.files["geojson"]).read_text())["features"]
    assert [np.ptp(np.array(polygon[0])[:, 0]) < 0.01 for polygon in feature["geometry"]["coordinates"]] == [True, True]
    assert found.regions[0].bounds[0] > 179 and found.regions[0].bounds[2] < -179


def test_the_report_stands_alone_and_keeps_text_as_text(lake, tmp_path):
    report = satquery.ask("<script>alert(1)</script>", [lake], query=WATER, out=tmp_path)
    page = Path(report.files["report"]).read_text("utf-8")
    assert "<script>" not in page and "<b>lake" not in page and "&lt;b&gt;lake.tif" in page
    assert page.count("src=") == page.count('src="data:') == 2
    for fact in (hashlib.sha256(lake.read_bytes()).hexdigest(), "NDWI", "sensitivity", "6.2% no data"):
        assert fact in page
    saved = satquery.Report.model_validate_json(Path(report.files["json"]).read_bytes())
    assert (saved.answer, saved.results[0].files["mask"]) == (report.answer, "1_water_mask.tif")


def test_files_need_out_and_never_replace_earlier_ones(lake, tmp_path):
    assert satquery.ask("", [lake], query=WATER).results[0].files == {}
    first, second = (satquery.ask("", [lake], query=WATER, out=tmp_path / "out").files["report"] for _ in range(2))
    assert [Path(path).parent.name for path in (first, second)] == ["answer-001", "answer-002"]


def test_a_failed_write_leaves_nothing(lake, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(folder, "write_html", full)
    with pytest.raises(satquery.SatQueryError, match="No space left"):
        satquery.ask("", [lake], query=WATER, out=tmp_path / "out")
    assert list((tmp_path / "out").iterdir()) == []
