from types import SimpleNamespace

import numpy as np
import pytest
from affine import Affine
from pyproj import Transformer
from rasterio.crs import CRS

import satquery
from satquery.locations import ASSETS
from satquery.pipeline import Pipeline
from satquery.sources.grid import Grid
from satquery.ui.map import places, tiles
from satquery.ui.map.description import describe
from satquery.ui.map.service import MapService
from satquery.ui.map.sheet import EXPIRED, Sheets, answer_sheet
from tests.scenes import BANDS, UTM, optical, origin, write_tiff

POND = np.s_[600:640, 1040:1060]


@pytest.fixture(scope="module")
def answer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    source = satquery.Source(write_tiff(folder / "a.tif", optical("forest", "water", POND, size=1100), BANDS))
    return satquery.ask("Where is the water?", [source], out=folder), [source]


@pytest.fixture
def served(answer, config):
    sheets = Sheets(1)
    answered = SimpleNamespace(report=answer[0], state=SimpleNamespace(sources=answer[1]), key="")
    token, service = sheets.add(answer_sheet(answered, 0)), MapService(Pipeline(config), sheets)
    return lambda wanted, **more: service.reply({"for": wanted, "token": token, **more})


@pytest.mark.parametrize(("zoom", "x", "y"), [(-2, 0, 0), (-1, 1, 0), (0, 2, 1), (2, 8, 4)])
def test_the_result_lies_on_its_pixels_at_every_zoom(answer, zoom, x, y):
    result = answer[0].results[0]
    box = tiles.class_tile(result.files["classes"], result.legend, [], zoom, x, y).getbbox()
    wanted = np.array([1040, 600, 1060, 640]) * 2.0**zoom - np.array([x, y, x, y]) * tiles.SIDE
    assert np.allclose(box, wanted.clip(0, tiles.SIDE), atol=1 if zoom < 0 else 0)
    hidden = [entry.value for entry in result.legend]
    assert tiles.class_tile(result.files["classes"], result.legend, hidden, zoom, x, y).getbbox() is None


def test_a_square_of_the_image_shows_the_files_own_pixels_and_nothing_past_its_edge(answer, config):
    scene = Pipeline(config).open_images(answer[1])[0]
    tile = tiles.image_tile(scene, scene.grid, (0, 0), 0, 2, 1)
    assert tile.getbbox() == (0, 0, 1100 - 1024, 512)
    blue = np.asarray(tile)[..., 2]
    rows, columns = np.nonzero(blue > (int(blue[0, 0]) + int(blue[100, 20])) / 2)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (88, 127, 16, 35)


def test_a_click_finds_the_region_that_the_exports_number(served):
    region = served("pick", column=1045, row=610)["reply"]["region"]
    assert (region["id"], region["label"], region["area"]) == (1, "water", "8.00 ha")
    assert {tuple(corner) for corner in region["rings"][0]} == {(600, 1040), (600, 1060), (640, 1060), (640, 1040)}
    assert served("pick", column=1039, row=610)["reply"] == {"region": None, "label": None}


def test_a_lost_map_or_a_bad_request_gets_a_message(served):
    assert served("whole", picture=0, token="gone") == {"error": EXPIRED}
    for wanted, more in (("image", {"picture": 0, "zoom": 0, "x": 9, "y": 0}), ("region", {"number": "one"}), ("", {})):
        assert "not on it" in served(wanted, **more)["error"]


def test_the_read_out_runs_on_across_180_degrees():
    lon = np.array(places.mesh(Grid(100, 100, origin(820_000, 100_000, 300), CRS.from_epsg(32660)))["lon"])
    assert 0 < np.diff(lon).min() <= np.diff(lon).max() < 0.01


def test_a_base_maps_square_is_placed_where_it_lies():
    grid = Grid(500, 500, origin() @ Affine.rotation(20), CRS.from_string(UTM))
    found = places.base_tiles(grid, "{z} {x} {y}", (0, 0, 500, 500), 0)
    assert 4 <= len(found) <= 25
    for tile in found:
        z, x, y = map(int, tile["url"].split())
        lon, lat = x / 2**z * 360 - 180, np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * y / 2**z))))
        column, row = ~grid.transform @ Transformer.from_crs(4326, UTM, always_xy=True).transform(lon, lat)
        assert tile["corners"][0] == pytest.approx([row, column], abs=0.01)


def test_the_veil_is_darkest_where_the_map_is_least_sure(tmp_path):
    path = write_tiff(tmp_path / "sure.tif", np.array([[20, 60, 95, 255, 20]], "uint8"), nodata=255)
    unsure, middling, sure, unjudged, _, beyond = np.asarray(tiles.confidence_tile(path, 0, 0, 0))[0, :6, 3]
    assert unsure > middling > sure == unjudged == beyond == 0


def test_a_learned_map_offers_its_confidence(config, tmp_path):
    sources, sheets = [satquery.Source(ASSETS / "flood_before.tif")], Sheets(1)
    router = satquery.Router({"analysis": {"classifier": "auto"}})
    report = router.ask("", sources, query={"measure": "covers"}, out=tmp_path)
    sheet = answer_sheet(SimpleNamespace(report=report, state=SimpleNamespace(sources=sources), key=""), 0)
    assert describe(sheet, None)["confidence"]
    request = {"for": "confidence", "token": sheets.add(sheet), "zoom": 0, "x": 0, "y": 0}
    assert MapService(Pipeline(config), sheets).reply(request)["reply"].startswith("data:image/")


def test_the_rules_have_no_confidence_to_show(answer, served):
    assert "confidence" not in answer[0].results[0].files
    assert "not on it" in served("confidence", zoom=0, x=0, y=0)["error"]
