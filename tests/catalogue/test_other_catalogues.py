"""Replies that real catalogues give and stac-fastapi does not. The files still come from tests/stac.py's server."""

import copy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
import rasterio
import shapely
from pyproj import Transformer

from satquery import Router, SatQueryError, Source
from tests.scenes import COVERS, SPECTRUM, UTM, origin
from tests.stac import BORDER, NORTH, OLD, VALLEY, WEST, item, moved, write_cog

NUMBERS = dict(zip((*SPECTRUM, "scl"), ("B02", "B03", "B04", "B08", "B11", "B12", "SCL"), strict=True))
FOREST = COVERS["forest"][0]


@pytest.fixture(scope="module")
def listing():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(dict(parse_qsl(urlsplit(self.path).query)))

        def do_POST(self):
            self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))) | {"posted": True})

        def answer(self, asked):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.page(asked).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def find(listing, catalogue, cache):
    """Searches these items, or the pages that a function makes of what was asked."""

    def search(items, area=VALLEY, start="2024", end="2024", **settings):
        page = items if callable(items) else lambda _: {"features": items}
        listing.page = lambda asked: json.dumps(page(asked)).replace("FILES", catalogue.url)
        config = catalogue.config(**settings, url=f"http://127.0.0.1:{listing.server_port}/v1")
        return Router(config).find(area, start, end)

    return search


@pytest.fixture
def world(catalogue):
    return {each["id"]: each for each in json.loads((catalogue.folder / "items.json").read_text())}


def corner(found):
    """The reflectance of the forest in the north-west, × 10,000, and any doubt about it."""
    with rasterio.open(found.download()) as file:
        return np.median(file.read()[:-1, 10:60, 10:60], axis=(1, 2)), file.tags().get("SATQUERY_DOUBTS", "")


def as_earth_search(assets):
    others = ["aot", "cloud", "coastal", "nir08", "nir09", "rededge1", "snow", "thumbnail", "visual", "wvp"]
    originals = {f"{key}-jp2": {"href": "s3://bucket/a.jp2", "type": "image/jp2"} for key in assets}
    wrong = {key: {"href": "FILES/absent.tif", "eo:bands": [{"common_name": "nir"}]} for key in others}
    return assets | originals | wrong


LAYOUTS = {
    "Earth Search": as_earth_search,
    "numbers": lambda assets: {NUMBERS[key]: each for key, each in assets.items()} | {"B8A": assets["red"]},
    "resolutions": lambda assets: {"B02_60m": assets["nir"]} | {f"{NUMBERS[k]}_20m": v for k, v in assets.items()},
    "common names": lambda assets: {
        f"data-{chr(97 + n)}": each | {"eo:bands": [{"name": "SCL"} if key == "scl" else {"common_name": key}]}
        for n, (key, each) in enumerate(assets.items())
    },
    "STAC 1.1": lambda assets: {
        f"data-{chr(97 + n)}": {
            "href": each["href"],
            "raster:scale": 1e-4,
            "bands": [{"name": NUMBERS[key], "raster:offset": -0.1}],
        }
        for n, (key, each) in enumerate(assets.items())
    },
    "no scale": lambda assets: {key: {"href": each["href"]} for key, each in assets.items()},
    "relative": lambda assets: {k: v | {"href": v["href"].replace("FILES", "..")} for k, v in assets.items()},
    "no SWIR": lambda assets: {key: each for key, each in assets.items() if "swir" not in key},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layouts_of_assets_give_the_same_pixels(find, world, layout):
    other = world["dry"] | {
        "collection": "s2",
        "assets": LAYOUTS[layout](world["dry"]["assets"]),
        "properties": {"datetime": "2024-05-05T10:40:00.024000Z"},
        "links": [{"rel": "self", "href": "FILES/items/dry"}],
    }
    values, doubt = corner(*find([other]))
    assert (values, doubt) == (pytest.approx(FOREST[: 4 if layout == "no SWIR" else 6], rel=0.01), "")


@pytest.mark.parametrize(
    ("facts", "stored", "declared"),
    [
        ({"earthsearch:boa_offset_applied": True}, 0, True),
        ({"s2:processing_baseline": "02.14"}, 0, False),
        ({"s2:processing_baseline": "05.10"}, 1000, False),
    ],
)
def test_over_bright_ground_the_items_facts_settle_the_offset(find, world, catalogue, facts, stored, declared):
    """Its values alone cannot: a hazy shore without the offset looks like a clear one with it."""
    shore = [1150, 1200, 1250, 1280, 1290, 1200] if not stored else [1500, 2100, 2900, 3500, 4500, 4000]
    for band, level in zip(SPECTRUM, shore, strict=True):
        values = np.random.default_rng(level).integers(-40, 40, (160, 160)) + level + stored
        write_cog(catalogue.folder / f"{stored}{band}.tif", values.astype("uint16"), UTM, origin(WEST, NORTH, 20))
    bright = moved(world["dry"], "bright", "2024-05-05", **{band: f"FILES/{stored}{band}.tif" for band in SPECTRUM})
    bright["properties"] |= facts
    if not declared:
        bright["assets"] = LAYOUTS["no scale"](bright["assets"])
    assert corner(*find([bright])) == (pytest.approx(shore, rel=0.01), "")


def test_cloud_does_not_hide_an_offset_that_is_untrue(find, catalogue):
    cloud = (WEST + 700, 0, 10**7, 10**7)
    veiled = item(catalogue.folder, "veiled", "2024-05-05", west=WEST, north=NORTH, size=900, cloud=cloud, raised=False)
    area = rasterio.warp.transform_bounds(UTM, "EPSG:4326", WEST, NORTH - 900, WEST + 9000, NORTH)
    values, doubt = corner(*find([veiled], area))
    assert (values, doubt) == (pytest.approx(FOREST, rel=0.01), "")


@pytest.mark.parametrize(
    ("cover", "applied", "asks"),
    [
        ("forest", True, False),
        ("water", True, False),
        ("water", False, False),
        ("soil", True, True),
        ("soil", False, True),
    ],
)
def test_an_offset_flag_that_is_false_of_the_pixels(find, world, catalogue, cover, applied, asks):
    name, levels = f"{cover}{applied}", COVERS[cover][0]
    for band, level in zip(SPECTRUM, levels, strict=True):
        values = np.random.default_rng(level).uniform(0.95, 1.05, (160, 160)) * level + 1000 * applied
        write_cog(catalogue.folder / f"{name}{band}.tif", values.round().astype("uint16"), UTM, origin(WEST, NORTH, 20))
    untrue = moved(world["dry"], name, "2024-05-05", **{band: f"FILES/{name}{band}.tif" for band in SPECTRUM})
    untrue["properties"]["earthsearch:boa_offset_applied"] = applied
    (found,) = find([untrue])
    assert corner(found)[0] == pytest.approx(levels, rel=0.02)
    router, ndvi = Router({"vision": {"enabled": False}}), {"measure": "mean", "index": {"name": "ndvi"}}
    (result,) = router.ask("", found, query=ndvi).results
    assert (result.value is None) == asks
    if asks:
        (result,) = router.ask("", Source(found.download(), **result.choices[0].corrections), query=ndvi).results
    assert result.value == pytest.approx((levels[3] - levels[2]) / (levels[3] + levels[2]), abs=0.01)


@pytest.mark.parametrize("fault", ["absent", "short", "text"])
def test_a_pass_with_a_bad_band_gives_way_to_a_whole_one(find, world, catalogue, fault):
    whole = (catalogue.folder / "dry_red.tif").read_bytes()
    (catalogue.folder / "short.tif").write_bytes(whole[: len(whole) // 2])
    (catalogue.folder / "text.tif").write_text("<html>Moved</html>")
    broken = moved(world["dry"], "broken", "2024-05-06", red=f"FILES/{fault}.tif")
    (found,) = find([broken, world["dry"]])
    assert found.id == "dry" and "The red asset of broken" in found.warnings[0]
    twin = moved(world["dry"], "twin", "2024-05-06") | {"collection": OLD}
    assert [each.items for each in find([broken, twin])] == [["twin"]]


def test_an_empty_list_of_fields_in_the_next_link_is_dropped(find, world):
    def page(asked):
        items = [world[name] for name in ("dry", "flooded")[int(asked.get("page", 0)) :][:1]]
        onward = {"rel": "next", "href": f"search?fields=%7B%7D&page={int(asked.get('page', 0)) + 1}"}
        return {"features": [{"id": each["id"]} for each in items] if "fields" in asked else items, "links": [onward]}

    assert [each.id for each in find(page)] == ["flooded", "dry"]


@pytest.mark.parametrize("link", ["relative", "posted", "merged"])
def test_pages_of_one_item_are_followed_by_any_link(find, world, listing, link):
    def page(asked):
        number, address = int(asked.get("page", 0)), f"http://127.0.0.1:{listing.server_port}/v1/search"
        assert not number or (asked.get("posted", False), "bbox" in asked) == (link != "relative", link == "merged")
        post = {"href": address, "method": "POST", "body": {"page": number + 1}, "merge": link == "merged"}
        onward = {"rel": "next"} | ({"href": f"search?page={number + 1}"} if link == "relative" else post)
        return {"features": [world[name] for name in ("dry", "flooded", "cloudy")[number:][:1]], "links": [onward]}

    assert [each.id for each in find(page)] == ["flooded", "dry", "cloudy"]


def test_a_page_that_repeats_is_named(find, world):
    with pytest.raises(SatQueryError, match="same page twice"):
        find(lambda _: {"features": [world["dry"]], "links": [{"rel": "next", "href": "search"}]})


def test_a_pass_is_listed_once_from_its_best_collection_and_latest_run(find, world):
    runs = [moved(world["dry"], f"S2A_31TEM_20240505_{run}_L2A", "2024-05-05") | {"collection": OLD} for run in "01"]
    runs[0]["properties"]["datetime"] = "2024-05-05T10:47:12Z"
    assert [each.items for each in find(runs)] == [["S2A_31TEM_20240505_1_L2A"]]
    assert [each.items for each in find([*runs, world["dry"]])] == [["dry"]]


def test_a_pass_that_straddles_midnight_is_whole(find, world):
    world["zone-31"]["properties"]["datetime"] = "2024-05-05T23:59:57Z"
    world["zone-32"]["properties"]["datetime"] = "2024-05-06T00:00:02Z"

    def page(asked):
        start, end = asked["datetime"].split("/")
        tiles = world["zone-31"], world["zone-32"]
        return {"features": [each for each in tiles if start <= each["properties"]["datetime"] <= end]}

    (found,) = find(page, BORDER, "2024-05-05", "2024-05-05")
    assert (found.date, found.missing_share) == ("2024-05-05", 0)
    with pytest.raises(SatQueryError, match="no imagery"):  # or one pass could be both dates of a pair
        find(page, BORDER, "2024-05-06", "2024-05-06")


@pytest.mark.parametrize("split", [True, False])
def test_a_southern_tile_across_the_antimeridian(find, world, catalogue, split):
    x, y = np.round(Transformer.from_crs("EPSG:4326", "EPSG:32760", always_xy=True).transform(180, -16.8), -2)
    fiji = copy.deepcopy(world["dry"]) | {"id": "fiji"}
    for band, asset in fiji["assets"].items():
        with rasterio.open(catalogue.folder / f"dry_{band}.tif") as file:
            values, place = file.read(1), origin(x - 2500, y + 2500, file.res[0])
        write_cog(catalogue.folder / f"fiji_{band}.tif", values, "EPSG:32760", place)
        asset["href"] = f"FILES/fiji_{band}.tif"
    halves = [shapely.box(179.97, -16.83, 180, -16.77), shapely.box(-180, -16.83, -179.97, -16.77)]
    outline = shapely.MultiPolygon(halves) if split else shapely.box(179.97, -16.83, -179.97, -16.77)
    fiji["geometry"] = shapely.geometry.mapping(outline)
    for area in ((179.99, -16.81, -179.99, -16.79), (-179.999, -16.81, -179.99, -16.79)):
        (found,) = find([fiji], area)
        assert (found.missing_share, corner(found)[0]) == (0, pytest.approx(FOREST, rel=0.01))
    # Catalogues take an unsplit footprint to go round the Earth, and so list it for every place at its latitude.
    assert [each.id for each in find([fiji, world["flooded"]])] == ["flooded"]


def test_a_footprint_that_promises_too_much_is_filled_from_another_tile(find, world):
    sliver = moved(world["sliver"], "z-sliver", "2024-05-05") | {"geometry": world["dry"]["geometry"]}
    empty = moved(world["zone-32"], "z-empty", "2024-05-05") | {"geometry": None, "collection": sliver["collection"]}
    assert find([sliver, empty])[0].missing_share == pytest.approx(2 / 3, abs=0.01)
    (found,) = find([sliver, empty, world["dry"]])
    assert (found.items, found.missing_share) == (["z-sliver", "dry"], 0)


def test_of_too_many_passes_a_clear_sliver_is_not_preferred(find, world):
    world["sliver"]["properties"]["eo:cloud_cover"] = 0
    assert [each.id for each in find([world["sliver"], world["flooded"]], max_passes=1)] == ["flooded"]


def test_cloud_is_not_measured_on_overviews_that_average_the_classes(find, world, catalogue):
    classes = np.random.default_rng(0).choice(np.uint8([4, 9]), (1200, 1200))
    layout = {"blocksize": 256, "overview_resampling": "average"}
    place = UTM, origin(WEST, NORTH, 20)
    with rasterio.open(catalogue.folder / "mean.tif", "w", "COG", 1200, 1200, 1, *place, "uint8", **layout) as file:
        file.write(classes, 1)
    speckled = moved(world["dry"], "speckled", "2024-05-05", scl="FILES/mean.tif") | {"geometry": None}
    area = rasterio.warp.transform_bounds(UTM, "EPSG:4326", WEST + 500, NORTH - 23_000, WEST + 23_000, NORTH - 500)
    assert find([speckled], area)[0].cloud_share == pytest.approx(0.5, abs=0.02)


def test_a_band_without_data_gives_no_figure(find, world):
    (found,) = find([moved(world["dry"], "hollow", "2024-05-05", nir="FILES/zone-31_nir.tif")])
    (result,) = Router({"vision": {"enabled": False}}).ask("How much water is there?", found).results
    assert result.value is None and "All of the ground is without data" in result.answer
