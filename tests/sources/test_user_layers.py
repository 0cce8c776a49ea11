"""The user's own layers, against what was written to their files."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from pyogrio import raw
from pyproj import Transformer
from rasterio.crs import CRS

import satquery
from satquery.cli import options
from satquery.config import load_config
from satquery.errors import SatQueryError
from satquery.sources.given_layers import local_layers
from satquery.sources.grid import Grid
from satquery.sources.user_layers import open_layers
from tests.boundaries import collection, feature, plot, write_zones, zipped
from tests.scenes import UTM, optical_tiff, origin, write_tiff

GRID = Grid(64, 64, origin(), CRS.from_user_input(UTM))
WATER = {"where": {"is": "cover", "name": "water"}}
SHAPES = {  # in GRID's pixels: inside it, across its edge or near that, and far outside
    "points": [shapely.Point(3.5, 4.5), shapely.Point(63.5, 1), shapely.Point(900, 900)],
    "lines": list(shapely.linestrings([[(1, 1), (4, 5)], [(60, 9), (70, 9)], [(900, 0), (900, 9)]])),
    "polygons": [shapely.box(1, 1, 3, 4), shapely.box(60, 60, 70, 70), shapely.box(900, 900, 909, 909)],
}


def opened(path, name="mine", **limits):
    return open_layers(local_layers({name: path}), load_config(None, limits=limits).limits)[name]


def write(path, shapes, crs="EPSG:4326", grid=GRID, **options):
    move = Transformer.from_crs(grid.crs, crs, always_xy=True).transform
    placed = shapely.transform(shapes, lambda x, y: move(*grid.transform @ (x, y)), interleaved=False)
    numbers = np.arange(len(shapes))
    columns = [np.array([f"00{at}" for at in numbers], object), numbers]
    options = {"driver": {".kml": "KML"}.get(path.suffix), "field_mask": [None, numbers == 1], **options}
    kind = placed[0].geom_type if path.suffix == ".shp" else "Unknown"
    raw.write(str(path), shapely.to_wkb(placed), columns, ["code", "floors"], geometry_type=kind, crs=crs, **options)
    return path


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize(
    ("suffix", "crs"), [(".geojson", 4326), (".gpkg", 3857), (".shp", UTM), (".zip", 3035), (".kml", 4326)]
)
def test_the_features_under_a_grid_are_whole_and_keep_their_values(tmp_path, kind, suffix, crs):
    path = write(tmp_path / f"a{suffix.replace('zip', 'shp')}", SHAPES[kind], CRS.from_user_input(crs).to_string())
    if suffix == ".zip":
        path = zipped(tmp_path / "b.zip", {part.name: part for part in tmp_path.glob("a.*")})
    layer = opened(path)
    layer.require_on(GRID)
    found = layer.on(GRID)
    assert (layer.kind, layer.file) == (kind, path.name)
    assert layer is opened(path) and found is layer.on(GRID)
    assert shapely.hausdorff_distance(found.shapes, SHAPES[kind][:2]) == pytest.approx([0, 0], abs=0.01)
    assert found.attributes["code"].tolist() == ["000", "001"]
    if suffix != ".kml":  # whose values are all text
        assert repr(found.attributes["floors"].tolist()) == "[0, None]"
    nothing = layer.on(GRID.shifted(-5000, 0))
    assert (len(nothing.shapes), len(nothing.attributes["code"])) == (0, 0)


def test_a_table_of_points_as_a_european_spreadsheet_saves_it(tmp_path):
    lon, lat = GRID.lonlat(np.array(3.5), np.array(4.5))
    (path := tmp_path / "wells.csv").write_text(
        f"Nom;Latitude;Longitude\nÉté 007;{lat};{lon}\n".replace(".", ","), "cp1252"
    )
    found = opened(path).on(GRID)
    assert found.shapes[0].distance(shapely.Point(3.5, 4.5)) < 1e-6
    assert found.attributes["Nom"].tolist() == ["Été 007"]


def test_a_crossed_outline_is_mended_and_a_long_edge_bends_with_the_projection(tmp_path):
    bow = shapely.Polygon([(0, 0), (60, 60), (60, 0), (0, 60)])
    (mended,) = opened(write(tmp_path / "bow.gpkg", [bow])).on(GRID).shapes
    assert mended.is_valid and mended.area == pytest.approx(1800, rel=1e-3)
    lon, lat = map(float, GRID.lonlat(np.array(32), np.array(32)))
    parallel = {"type": "LineString", "coordinates": [[lon - 2, lat], [lon + 2, lat]]}
    (path := tmp_path / "long.geojson").write_text(json.dumps(parallel))
    assert opened(path).on(GRID).shapes[0].distance(shapely.Point(32, 32)) < 0.01


def test_layers_reach_across_180_degrees(tmp_path):
    east, north = Transformer.from_crs(4326, 32760, always_xy=True).transform(180, -17)
    grid = Grid(64, 64, origin(east - 320, north), CRS.from_epsg(32760))
    shapes = [shapely.Point(2, 2), shapely.Point(60, 2), shapely.LineString([(2, 9), (60, 9)])]
    found = opened(write(tmp_path / "wells.gpkg", shapes[:2], grid=grid)).on(grid)
    assert sorted(shapely.get_x(found.shapes)) == pytest.approx([2, 60])
    (road,) = opened(write(tmp_path / "road.gpkg", shapes[2:], grid=grid)).on(grid).shapes
    assert road.length == pytest.approx(58, abs=0.01)
    world = write_tiff(tmp_path / "w.tif", np.full((180, 360), 7, "float32"), crs=4326, transform=origin(-180, 90, 1))
    assert opened(world).covered(grid) == 1
    assert opened(world).read(grid, "value") == pytest.approx(np.full(grid.shape, 7))


def cells(path, values, crs, size, **options):
    """Centred on GRID."""
    x, y = Transformer.from_crs(UTM, crs, always_xy=True).transform(*GRID.transform @ (32, 32))
    corner = origin(x - size * values.shape[1] / 2, y + size * values.shape[0] / 2, size)
    return write_tiff(path, values.astype("float32"), crs=crs, transform=corner, **options)


@pytest.mark.parametrize(
    ("crs", "size", "side"),
    [
        (UTM, 97, 4),
        (UTM, 3, 100),
        (UTM, 7, 50),
        (4326, 1 / 1200, 4),
        (4326, 3e-5, 99),
        ("ESRI:54009", 100, 3),
        (3413, 13, 20),
    ],
)
def test_resampling_neither_makes_nor_loses_anybody(tmp_path, crs, size, side):
    people = np.random.default_rng(0).exponential(1, (side, side)) ** 3
    people[0, 0] = -1
    layer = opened(cells(tmp_path / "population.tif", people, crs, size, nodata=-1))
    whole = layer.read(GRID, "count")
    assert (layer.kind, whole.dtype) == ("count", np.float32)
    assert np.nansum(whole) == pytest.approx(people.sum() + 1, rel=2e-3)
    assert np.isnan(whole[0, 0]) and np.isfinite(whole[32, 32])
    parts = [layer.read(GRID.window(left, 0, width, 64), "count") for left, width in ((0, 29), (29, 35))]
    assert np.nan_to_num(np.hstack(parts)) == pytest.approx(np.nan_to_num(whole), abs=float(np.nanmax(whole)) / 500)


def test_values_and_densities_are_averaged_by_area(tmp_path):
    values = np.random.default_rng(0).uniform(1, 9, (40, 20))
    layer = opened(write_tiff(tmp_path / "people_per_ha.tif", values, transform=origin(pixel=16)))
    exact = np.kron(values, np.ones((8, 8))).reshape(64, 5, 32, 5).mean(axis=(1, 3))
    assert layer.covered(GRID) == 0.5
    assert layer.read(GRID, "value")[:, :32] == pytest.approx(exact, rel=1e-5)
    assert layer.read(GRID, "density")[:, :32] == pytest.approx(exact / 100, rel=1e-3)
    assert np.isnan(layer.read(GRID, "value")[:, 32:]).all() and np.isnan(layer.read(GRID, "density")[:, 32:]).all()


@pytest.mark.parametrize(("crs", "size"), [(UTM, 30), (4326, 1 / 3600), (3857, 44), ("ESRI:54009", 30)])
def test_a_plane_has_its_slope_in_any_projection_and_beside_a_gap(tmp_path, crs, size):
    with rasterio.open(cells(tmp_path / "blank.tif", np.zeros((60, 60)), crs, size)) as file:
        own = Grid(60, 60, file.transform, file.crs)
    x, y = own.locate_in(GRID, *np.meshgrid(np.arange(60) + 0.5, np.arange(60) + 0.5))
    heights = 3 * x + 4 * y
    heights[30, 30] = np.nan
    slope = opened(cells(tmp_path / "dem.tif", heights, crs, size)).read(GRID, "slope")
    assert 0 < np.isnan(slope).sum() < 16
    assert slope[np.isfinite(slope)] == pytest.approx(np.degrees(np.arctan(0.5)), abs=0.03)


@pytest.mark.parametrize(
    ("file", "unit", "meant"),
    [
        ("ken_ppp_2020_UNadj", "", ("count", None)),
        ("GHS_POP_E2020_GLOBE_R2023A", "", ("count", None)),
        ("ken_pd_2020_1km", "", ("density", "per km²")),
        ("population", "people/km²", ("density", "people/km²")),
        ("popocatepetl_dem", "", ("surface", "m")),
        ("elevation", "feet", ("surface", "ft")),
        ("population_share", "", ("surface", None)),
        ("rain", "mm", ("surface", "mm")),
    ],
)
def test_a_rasters_name_and_units_say_what_it_holds(tmp_path, file, unit, meant):
    layer = opened(write_tiff(tmp_path / f"{file}.tif", np.ones((4, 4), "float32"), tags={"units": unit}))
    assert (layer.kind, layer.unit) == meant


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


def text(path, content):
    path.write_text(content)
    return path


MANY = list(shapely.points(np.random.default_rng(0).uniform(0, 64, (2000, 2))))
FAULTS = {
    "does not exist": lambda at: at / "no.gpkg",
    "is empty": lambda at: text(at / "a.tif", ""),
    "has no features": lambda at: text(at / "a.geojson", json.dumps(collection())),
    "no features with a place": lambda at: text(at / "a.geojson", json.dumps(collection(feature(None)))),
    "JSON breaks": lambda at: cut(write(at / "a.geojson", MANY[:9])),
    "is damaged": lambda at: cut(write(at / "a.gpkg", MANY)),
    "damaged shapefile": lambda at: cut(write(at / "a.shp", MANY[:9])),
    ".dbf that is damaged": lambda at: cut(write(at / "a.shp", MANY[:9]).with_suffix(".dbf")),
    "cut short|damaged": lambda at: cut(write_tiff(at / "a.tif", np.ones((64, 64), "float32"))),
    "mixes points and lines": lambda at: write(at / "a.gpkg", [*MANY[:1200], SHAPES["lines"][0]]),
    "max_layer_features": lambda at: write(at / "a.gpkg", MANY),
    "max_layer_side": lambda at: write_tiff(at / "a.tif", np.ones((1, 101), "uint8")),
    "misses the image": lambda at: write(at / "a.gpkg", SHAPES["points"][2:]),
    "misses the image: it covers": lambda at: write_tiff(at / "a.tif", np.ones((4, 4)), transform=origin(600_640)),
    "not georeferenced": lambda at: write_tiff(at / "a.tif", np.ones((4, 4)), crs=None, transform=Affine.identity()),
    "not degrees, and no crs": lambda at: text(at / "a.json", json.dumps(plot(crs=UTM))),
    "in line 3": lambda at: text(at / "a.csv", "lon,lat\n1,2\n3,north\n"),
    "coordinates that are not degrees": lambda at: text(at / "a.csv", "name,lon,lat\nA,20,46\nB,21,47\nTotal,41,93\n"),
    "does not say where": lambda at: text(at / "a.csv", "name,depth\nA,2\n"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_layer_is_refused_by_name_and_cause(tmp_path, cause):
    path = FAULTS[cause](tmp_path)
    with pytest.raises(SatQueryError, match=cause) as refused:
        layer = opened(path, max_layer_features=1500, max_layer_side=100)
        layer.require_on(GRID)
        layer.read(GRID, "value") if path.suffix == ".tif" else layer.on(GRID)
    assert path.name in str(refused.value)


def test_one_of_several_layers_or_bands_is_chosen_and_the_report_names_the_files(tmp_path):
    for kind in ("points", "lines"):
        several = write(tmp_path / "osm.gpkg", SHAPES[kind], layer=kind)
    bands = write_tiff(tmp_path / "ages#2.tif", np.arange(2.0)[:, None, None] * np.ones((64, 64)), ["young", "old"])
    assert opened(several, "Lines").kind == "lines"
    image, layers = optical_tiff(tmp_path / "lake.tif", patch="water"), {"roads": several, "people": bands}
    for labels in (["points", "lines"], ["young", "old"]):
        with pytest.raises(SatQueryError) as refused:
            satquery.route("", image, query=WATER, layers=layers)
        assert [choice.label for choice in refused.value.choices] == labels
        layers = refused.value.choices[1].arguments["layers"]
    assert opened(layers["people"]).read(GRID, "value").mean() == 1
    zones = write_zones(tmp_path / "farms.geojson", Ash=(0, 0, 16, 64))
    report = satquery.ask("", image, query=WATER, layers=layers, zones=zones, out=tmp_path)
    assert (report.layers, report.zones) == ({"roads": "osm.gpkg", "people": "ages#2.tif"}, "farms.geojson")
    page = next(tmp_path.glob("answer-*/*.html")).read_text("utf-8")
    assert "Zones: farms.geojson." in page and "roads (osm.gpkg), people (ages#2.tif)." in page


def test_the_option_takes_a_name_or_names_a_layer_after_its_file(tmp_path):
    odd = text(tmp_path / "year=2020.csv", "")
    given = options.layers(["main roads=a=b.gpkg", "data/wells.shp.zip", str(odd)])
    assert [(each.name, Path(each.path).name) for each in given] == [
        ("main roads", "a=b.gpkg"),
        ("wells", "wells.shp.zip"),
        ("year=2020", odd.name),
    ]
