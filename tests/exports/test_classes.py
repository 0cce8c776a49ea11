import csv
import json
import zipfile
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
from PIL import Image
from rasterio.features import rasterize
from rasterio.warp import transform_geom
from skimage.measure import label

import satquery
from satquery.analysis import outlines
from satquery.methods import windows
from satquery.present.exports import folder, vector
from satquery.present.exports.bundle import write_bundle
from tests.scenes import BANDS, UTM, optical, origin, write_tiff
from tests.selections import cover

BOTH = {"is": "any", "of": [cover("water"), cover("forest")]}
WET = np.random.default_rng(0).random((64, 64)) < 0.5


@pytest.fixture
def shore(tmp_path):
    return write_tiff(tmp_path / "shore.tif", optical("forest", "water"), BANDS)


@pytest.fixture
def marsh(tmp_path):
    return write_tiff(tmp_path / "marsh.tif", optical("forest", "water", WET), BANDS)


def ask(path, zones=None, **query):
    return satquery.ask("", [path], query=query, zones=zones, out=path.parent / "out", min_region_px=1).results[0]


def features(result, layer="regions"):
    meta, _, shapes, columns = pyogrio.raw.read(result.files["geopackage"], layer=layer)
    return shapely.from_wkb(shapes), dict(zip(meta["fields"], columns, strict=True))


def test_touching_classes_stay_apart_and_each_holds_its_point(marsh, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW", 20)
    found, labels = ask(marsh, measure="covers"), label(WET + 1, connectivity=2)
    shapes, fields = features(found)
    assert found.figures["region_count"] == len(shapes) == labels.max()
    with rasterio.open(found.files["classes"]) as file:
        classes, colours = file.read(1), file.colormap(1)
        assert json.loads(file.tags()["SATQUERY_VIEWS"]) == [{"image": 0, "shift": [0, 0]}]
    legend = {entry.label: entry for entry in found.legend}
    for shape, region, name in zip(shapes, found.regions, fields["class"], strict=True):
        column, row = region.inside_pixel
        np.testing.assert_array_equal(rasterize([shape], WET.shape, transform=origin()), labels == labels[row, column])
        assert name == region.label == ("water" if WET[row, column] else "forest")
        assert classes[row, column] == legend[name].value
        assert bytes(colours[legend[name].value][:3]).hex() == legend[name].colour[1:]
        point = transform_geom("EPSG:4326", UTM, {"type": "Point", "coordinates": region.inside})
        assert shape.contains(shapely.Point(point["coordinates"]))


def test_the_numbers_on_the_map_agree_with_the_sentence(shore):
    mapped, counted = ask(shore, measure="map", where=BOTH), ask(shore, measure="count", where=BOTH)
    assert [(each.id, each.label, each.sensor) for each in mapped.regions] == [
        (1, "forest", "optical"),
        (2, "water", "optical"),
    ]
    assert "in 1 patch" in mapped.answer and "2 regions" in " ".join(mapped.account)
    assert (counted.value, [each.label for each in counted.regions]) == (1, ["water; forest"])
    assert [row["class"] for row in csv.DictReader(Path(mapped.files["table"]).read_text().splitlines())] == [
        "forest",
        "water",
    ]


def test_a_ragged_region_is_cut_into_pieces_that_add_up(marsh, monkeypatch):
    monkeypatch.setattr(vector, "RAGGED_STRETCHES", 100)
    monkeypatch.setattr(outlines, "PIECE_SIDE", 40)
    found = ask(marsh, where=cover("water"))
    shapes, fields = features(found)
    own = fields["region"] == 1
    assert own.sum() == 4 and fields["area_px"][own].sum() == found.regions[0].area_px
    assert fields["area_ha"].sum() == pytest.approx(found.value, abs=0.01)
    assert shapely.is_valid(shapes).all() and any("pieces" in warning for warning in found.warnings)
    np.testing.assert_array_equal(rasterize(shapes, WET.shape, transform=origin()), WET)


def test_land_cover_too_detailed_for_polygons_says_so(marsh, monkeypatch):
    monkeypatch.setattr(folder, "_MAX_STRETCHES", 100)
    found = ask(marsh, measure="covers")
    assert {"classes", "table"} <= set(found.files) and not {"geojson", "geopackage"} & set(found.files)
    assert any("too detailed" in warning for warning in found.warnings)


def test_zones_keep_their_figures_and_their_names_stay_text(shore, tmp_path):
    boxes = {"=1+1": (0, 0, 64, 32), "Away": (100, 0, 120, 20)}
    listed = []
    for name, box in boxes.items():
        shape = shapely.box(*origin() @ box[:2], *origin() @ box[2:])
        geometry = transform_geom(UTM, "EPSG:4326", shape)
        listed.append({"type": "Feature", "properties": {"name": name}, "geometry": geometry})
    (zones := tmp_path / "zones.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
    found = ask(shore, zones, where=cover("water"), per_zone="each", unit="acres")
    rows = list(csv.DictReader(Path(found.files["figures"]).read_text("utf-8-sig").splitlines()))
    assert [(row["zone"], row["area_px"], row["unit"]) for row in rows] == [
        ("'=1+1", "1024", "acres"),
        ("Away", "0", "acres"),
    ]
    assert not len(features(ask(shore, zones, measure="mean", index={"name": "ndvi"}))[0])
    _, fields = features(ask(shore, zones, measure="covers", per_zone="each"), "zones")
    assert fields["zone"].tolist() == list(boxes)
    np.testing.assert_array_equal(fields["water_share"], [0.5, np.nan])


def test_an_index_is_exported_as_its_values(shore):
    found = ask(shore, measure="mean", index={"name": "ndvi"})
    with rasterio.open(found.files["index"]) as file:
        assert file.dtypes == ("float32",) and file.read(1).mean() == pytest.approx(found.value, abs=1e-3)


def test_polygons_of_a_plain_picture_lie_over_its_raster(tmp_path):
    pixels = np.full((64, 64, 3), (40, 110, 40), np.uint8)
    pixels[:16] = (20, 50, 140)
    Image.fromarray(pixels).save(path := tmp_path / "plain.png")
    found = ask(path, where={"is": "part", "name": "top"})
    assert features(found)[0][0].bounds == (0, -32, 64, 0) and "classes" in found.files


def test_the_bundle_holds_every_file(shore, tmp_path):
    report = satquery.ask("", [shore], query={"where": cover("water")}, out=tmp_path / "out")
    beside = {path.name for path in Path(report.files["json"]).parent.iterdir()}
    assert "1_water_classes.tif" in beside
    with zipfile.ZipFile(write_bundle(report)) as archive:
        assert set(archive.namelist()) == beside


def test_ground_that_radar_filled_in_is_said_to_be_under_cloud():
    pair = [Path(__file__).parents[2] / "assets" / name for name in ("cloudy_optical.tif", "radar.tif")]
    found = satquery.ask("", pair, query={"where": cover("water")}, force_task="optical_sar").results[0]
    assert "filled in by radar under cloud" in " ".join(found.account)
    assert found.figures["radar_only_share"] > found.figures["radar_filled_share"] > 0
    assert any("of the optical image is under cloud" in warning for warning in found.warnings)
    assert {each.sensor for each in found.regions if "filled in" in each.label} == {"radar"}
    assert {each.sensor for each in found.regions if "both" in each.label} == {"both"}
