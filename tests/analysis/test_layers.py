"""The user's own layers, each against shapely or NumPy."""

import json

import numpy as np
import pytest
import shapely
from affine import Affine

from tests.scenes import BANDS, UTM, optical, origin, write_tiff
from tests.selections import FOREST, WATER, both, near, no, zone

GROUND = 1.0003  # a metre of the projection, on the ground
LAKE = shapely.box(0, 0, 64, 16) | shapely.box(20, 16, 30, 50)
TILES = {
    "Ash": (0, 0, 22.3, 30.6),
    "Birch": (22.3, 0, 64, 30.6),
    "Cedar": (0, 30.6, 41.7, 64),
    "Dale": (41.7, 30.6, 64, 64),
}
RANDOM = np.random.default_rng(0)
CORNERS = RANDOM.uniform(-5, 66, (200, 2))
SHAPES = {
    "wells": shapely.points(CORNERS),
    "houses": shapely.box(*CORNERS.T, *(CORNERS + RANDOM.uniform(0.2, 4, (200, 2))).T),
    "roads": shapely.linestrings(RANDOM.uniform(-20, 84, (12, 4, 2))),
    "track": shapely.linestrings([[[-3, -20], [-3, 90]], [[63.5, 0.5], [63.5, 0.6]]]),
    "lane": shapely.linestrings([[[1, 1], [63, 63]]]),
    "path": shapely.linestrings([[[0, 0], [32, 64]]]),
    "estate": np.array([shapely.box(14.5, 12, 40, 60)]),
}
PEOPLE = RANDOM.uniform(0, 50, (9, 9)).astype("float32")
HEIGHT = np.tile(100 + 5 * np.arange(32, dtype="float32"), (32, 1))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder, where = tmp_path_factory.mktemp("layers"), shapely.contains_xy(LAKE, *np.indices((64, 64))[::-1] + 0.5)
    layers = {name: folder / f"{name}.geojson" for name in SHAPES}
    for name, shapes in SHAPES.items():
        placed = shapely.transform(shapes, lambda points: np.column_stack(origin() @ points.T))
        features = [
            {
                "type": "Feature",
                "properties": {"kind": ("Shop", "home")[n % 2]},
                "geometry": shapely.geometry.mapping(shape),
            }
            for n, shape in enumerate(placed)
        ]
        crs = {"type": "name", "properties": {"name": UTM}}
        layers[name].write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    layers["population"] = write_tiff(
        folder / "population.tif", PEOPLE, transform=origin() @ Affine(7.5, 0, -1.3, 0, 7.5, -2.1)
    )
    layers["elevation"] = write_tiff(folder / "dem.tif", HEIGHT, transform=origin(pixel=20))
    layers["depth"] = write_tiff(folder / "depth.tif", HEIGHT[:30], transform=origin(pixel=20))
    return write_tiff(folder / "lake.tif", optical("forest", "water", where), BANDS), layers


@pytest.fixture
def run(measuring, world, zones_on):
    image, layers = world
    zones = zones_on(image, **TILES)
    return lambda **query: measuring.ask("", [image], query=query, layers=layers, zones=zones).results[0]


def test_a_line_counts_by_its_length_inside(run):
    for where, ground in ((WATER, LAKE), (None, shapely.box(0, 0, 64, 64))):
        found = run(measure="length", layer={"name": "Roads"}, where=where)
        expected = shapely.length(shapely.intersection(SHAPES["roads"], ground))
        assert (found.value, found.unit) == (pytest.approx(expected.sum() * GROUND / 100, rel=1e-3), "km")


@pytest.mark.parametrize("name", ["wells", "houses"])
def test_a_point_counts_if_it_is_inside_and_a_footprint_if_any_of_it_is(run, name):
    wet = shapely.intersects(SHAPES[name], LAKE)
    assert run(measure="features", layer={"name": name}, where=WATER).value == wet.sum()
    assert (
        run(measure="features", layer={"name": name, "field": "KIND", "equals": "shop"}, where=WATER).value
        == wet[::2].sum()
    )
    absent = run(measure="features", layer={"name": name, "field": "kind", "equals": "school"})
    assert absent.status == "cannot" and "Shop, home" in absent.answer


def test_a_vector_layer_is_said_to_fall_short_only_if_its_extent_misses_a_real_part(run):
    assert "of the image" not in run(measure="length", layer={"name": "lane"}).answer
    half = run(measure="length", layer={"name": "path"}).answer
    assert "The extent of the layer path takes in only 50.0% of the image." in half
    assert "The layer depth covers only 93.8% of the image." in run(measure="mean", index={"layer": "depth"}).answer


def test_a_zone_holds_a_point_by_its_outline(run):
    inside = shapely.intersects(SHAPES["wells"], LAKE & shapely.box(*TILES["Ash"]))
    assert run(measure="features", layer={"name": "wells"}, where=both(WATER, zone("Ash"))).value == inside.sum()
    outside = shapely.intersects(SHAPES["wells"], LAKE) & ~inside
    assert run(measure="features", layer={"name": "wells"}, where=both(WATER, no(zone("Ash")))).value == outside.sum()


def test_ground_near_a_layer_even_outside_the_image(run):
    assert (
        run(where=near({"is": "layer", "name": "track"}, 100), unit="px").value == 8 * 64 + 90
    )  # and the quarter circle around the stub in the corner
    assert run(where=both(FOREST, {"is": "layer", "name": "estate"}), unit="px").value == pytest.approx(
        (SHAPES["estate"][0] - LAKE).area, abs=0.6
    )


def test_people_are_summed_by_the_selected_share_of_each_cell(run):
    rows, columns = np.indices(PEOPLE.shape) * 7.5
    cells = shapely.box(columns - 1.3, rows - 2.1, columns + 6.2, rows + 5.4)
    expected = (PEOPLE * shapely.area(shapely.intersection(cells, LAKE)) / 7.5**2).sum()
    assert run(measure="sum", index={"layer": "population"}, where=WATER).value == pytest.approx(expected, rel=2e-3)


def test_a_surface_gives_statistics_limits_and_slopes_but_no_total(run):
    height = {"layer": "elevation"}
    assert run(measure="mean", index=height).value == pytest.approx(HEIGHT.mean(), abs=0.02)
    assert run(where={"is": "index", **height, "below": 150}, unit="px").value == 20 * 64
    assert run(measure="median", index=height | {"name": "slope"}).value == pytest.approx(
        np.degrees(np.arctan(0.25)), abs=0.05
    )
    declined = run(measure="sum", index=height)
    assert declined.status == "cannot" and run(**declined.choices[0].arguments["query"]).value == pytest.approx(
        HEIGHT.sum(), rel=2e-3
    )


@pytest.mark.parametrize("where", [None, WATER, near(WATER, 35)])
@pytest.mark.parametrize(
    "query",
    [
        {"measure": "area"},
        {"measure": "length", "layer": {"name": "roads"}},
        {"measure": "features", "layer": {"name": "wells"}},
        {"measure": "features", "layer": {"name": "houses"}},
        {"measure": "sum", "index": {"layer": "population"}},
    ],
)
def test_zones_that_tile_the_image_add_up_to_the_whole(run, query, where):
    parts = [row["value"] for row in run(**query, where=where, per_zone="each").table]
    assert min(parts[:3]) > 0 and sum(parts) == pytest.approx(run(**query, where=where).value, rel=1e-4)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"measure": "length", "layer": {"name": "wells"}}, "have no length"),
        ({"measure": "features", "layer": {"name": "population"}}, "is a raster"),
        ({"measure": "mean", "index": {"layer": "roads"}}, "not a raster"),
        ({"measure": "length", "layer": {"name": "rails"}}, "No layer is named"),
        ({"measure": "features", "layer": {"name": "wells", "field": "depth", "equals": 3}}, "No field of wells"),
    ],
)
def test_dispatch_says_what_a_layer_lacks(measuring, world, query, said):
    dispatch = measuring.route("", world[:1], query=query, layers=world[1]).dispatch
    assert dispatch.rule == "unmet_need" and said in dispatch.reason
