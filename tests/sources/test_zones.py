import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import shapely
from pyproj import Transformer
from rasterio.crs import CRS
from rasterio.transform import Affine

from satquery import SatQueryError
from satquery.sources.grid import Grid
from satquery.sources.zones import open_zones
from tests.boundaries import box, collection, feature, plot, polygon, write_zones
from tests.scenes import UTM, origin

GRID = Grid(64, 64, origin(), CRS.from_string(UTM))
POINT = {"type": "Point", "coordinates": [4.3, 46.9]}


@pytest.fixture
def opened(tmp_path, config):
    def write_and_open(content, name="farms.geojson", **limits):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return open_zones(path, config.limits.model_copy(update=limits))

    return write_and_open


def named(name):
    return {"type": "name", "properties": {"name": name}}


def around(crs, lon, lat, pixel, side=100):
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    return Grid(side, side, origin(x - pixel * side / 2, y + pixel * side / 2, pixel), CRS.from_user_input(crs))


def test_zones_come_in_file_order_and_in_pixels(opened):
    features = [
        feature(plot(0, 0, 10, 20), name="West") | {"id": 9},
        feature(plot(30, 40, 60, 50), name="Ærø 东") | {"id": 2},
        feature(plot(0, 30, 10, 40), name=" West ") | {"id": 9},
    ]
    zones = opened(collection(*features))
    assert (zones.name, zones.names, zones.warnings) == ("farms.geojson", ("West", "Ærø 东"), ())
    west, east = zones.on(GRID).values()
    assert west.area == pytest.approx(300, abs=0.01)
    assert east.bounds == pytest.approx((30, 40, 60, 50), abs=0.001)
    assert zones.on(GRID.resized(32, 32))["Ærø 东"].bounds == pytest.approx((15, 20, 30, 25), abs=0.001)


@pytest.mark.parametrize(
    ("properties", "names"),
    [
        ({"kind": ["a", "b"], "NAME": ["Ash", "Elm"]}, ("Ash", "Elm")),
        ({"NAME_0": ["Peru", "Peru"], "NAME_2": ["Ica", "Nazca"], "NAME_1": ["x", "y"]}, ("Ica", "Nazca")),
        ({"ADM1_EN": ["a", "b"], "ADM2_PCODE": ["K1", "K2"], "ADM2_EN": ["Ica", "Nazca"]}, ("Ica", "Nazca")),
        ({"province": ["a", "b"], "District": ["Ica", "Nazca"]}, ("Ica", "Nazca")),
        (
            {"name": [None, ""], "crop": ["rye", "rye"], "fill": ["#f00", "#0f0"], "farm": ["Ash", "Elm"]},
            ("Ash", "Elm"),
        ),
        ({"GlobalID": ["a-1", "b-2"], "sown": ["2020-01-01", "2021-01-01"], "farm": ["Ash", "Elm"]}, ("Ash", "Elm")),
        ({"hectares": [1.5, 2], "plot_id": [17, 4]}, ("17", "4")),
        ({"name": [12, "Elm"]}, ("12", "Elm")),
        ({"OBJECTID": [17, None]}, ("17", "Zone 1")),
        ({"name": [None, "Zone 1"]}, ("Zone 2", "Zone 1")),
        ({"tags": [["a"], ["b", "c"]], "wet": [True, False], "more": [{"a": 1}, {"a": 2}]}, ("Zone 1", "Zone 2")),
    ],
)
def test_the_field_that_names_the_zones(opened, properties, names):
    features = [feature(plot(), **{key: values[at] for key, values in properties.items()}) for at in range(2)]
    assert opened(collection(*features)).names == names


@pytest.mark.parametrize(
    ("properties", "field", "names"),
    [
        ({"shapeName": "AAB", "shapeID": "xyz"}, None, "A (x), A (y), B"),
        ({"shapeName": "AAB", "shapeID": "xyz"}, "shapeName", "A (x), A (y), B"),
        ({"shapeName": "AAB", "shapeID": "xxz", "OBJECTID": [1, 2, 3]}, None, "A, B"),
        ({"name": "AAB", "fid": [1, 2, 3], "code": "xxz"}, None, "A, B"),
        ({"name": "AAB"}, None, "A (1), A (2), B"),
        ({"name": ["A", "A", "A (1)"]}, None, "A (2), A (3), A (1)"),
        ({"name": "AAA", "Id": [0, 0, 0], "state_code": "xxx"}, None, "A (1), A (2), A (3)"),
        ({"name": "AAB", "id": [1, 2, 3], "province": "PQQ"}, None, "A (P), A (Q), B"),
        ({"DIST_NAME": "AAB", "DIST_CODE": [7, 8, 9]}, None, "A (7), A (8), B"),
        ({"NAME_1": "PPP", "NAME_2": "AAB", "GID_2": "xyz"}, None, "A (x), A (y), B"),
        ({"ADM1_EN": "PPP", "ADM2_EN": "AAB", "ADM2_PCODE": "xyz"}, None, "A (x), A (y), B"),
        ({"ADM1_EN": "PPQ", "ADM2_EN": "ABC", "ADM2_PCODE": "xyz"}, "adm1 en", "P, Q"),
        ({"name": "ABC", "id": [1, 2, 3], "crop": "rrw", "farm": "PQQ"}, "crop", "r, w"),
        ({"name": ["12-03-04", "12-03-05", "2020/01/02"]}, None, "12-03-04, 12-03-05, 2020/01/02"),
        ({"name": ["10:30", "10:30:00", "11:00"]}, None, "10:30, 10:30:00, 11:00"),
        ({"name": ["007", "1.10", 1.1]}, None, "007, 1.10, 1.1"),
        ({"name": [2**60 + 1, None, 2.0]}, None, f"{2**60 + 1}, Zone 1, 2"),
    ],
)
def test_namesakes_are_one_zone_only_where_the_file_shows_it(tmp_path, config, properties, field, names):
    features = [feature(plot(), **{key: values[at] for key, values in properties.items()}) for at in range(3)]
    (path := tmp_path / "z.json").write_text(json.dumps(collection(*features)))
    assert ", ".join(open_zones(path, config.limits, field).names) == names


def test_no_feature_is_dropped_for_the_way_it_is_typed(opened):
    zones = opened(
        collection(
            feature(plot(), name="A") | {"type": "feature"},
            {"Properties": {"name": "B"}, "Geometry": plot() | {"type": "POLYGON"}},
            collection(feature(plot(), name="C", type="Feature", crs="none")),
            plot(),
        )
        | {"type": "featurecollection"}
    )
    assert (zones.names, zones.warnings) == (("A", "B", "C", "Zone 1"), ())
    for broken in ({"type": "Polygone", "coordinates": plot()["coordinates"]}, plot() | {"type": "MultiPolygon"}):
        with pytest.raises(SatQueryError, match="cannot be read, in feature 2"):
            opened(collection(feature(plot()), feature(broken)), name=f"{broken['type']}.json")


def test_many_crossings_are_repaired_but_corners_in_no_order_are_refused(opened):
    side = np.column_stack([np.arange(500), (-1) ** np.arange(500)])
    braid = np.concatenate([side, side[::-1] * [1, -1]]) / 1000 + [4, 47]
    assert opened(polygon(*braid.tolist())).shapes[0].area == pytest.approx(499e-6)
    with pytest.raises(SatQueryError, match="of Zone 1, that crosses itself over 11,001 times"):
        opened(polygon(*np.random.default_rng(0).random((1000, 2)).tolist()), name="scribble.json")


@pytest.mark.parametrize("ids", [(7, 3), ("a", "b")])
def test_a_features_own_id_is_the_last_resort(opened, ids):
    assert opened(collection(*(feature(plot()) | {"id": each} for each in ids))).names == tuple(map(str, ids))


@pytest.mark.parametrize(
    "content",
    [
        plot(),
        feature(plot()),
        feature({"type": "GeometryCollection", "geometries": [POINT, plot()]}),
        {"type": "Polygon", "coordinates": [[(*point, 120) for point in plot()["coordinates"][0][:-1]]]},
        json.dumps(plot()).encode("utf-8-sig"),
        json.dumps(plot()).encode("utf-16"),
        collection(feature(plot()), crs=None),
        collection(feature(plot()), crs=named("urn:ogc:def:crs:OGC:1.3:CRS84")),
        collection(feature(plot()), crs=named("urn:ogc:def:crs:EPSG::4326")),
        collection(feature(plot(crs=UTM)), crs=named("urn:ogc:def:crs:EPSG::32631")),
        collection(feature(plot(crs="EPSG:3035")), crs=named("http://www.opengis.net/def/crs/EPSG/0/3035")),
        feature(plot(crs="EPSG:3857")) | {"crs": {"type": "EPSG", "properties": {"code": 3857}}},
        plot(crs="EPSG:27572") | {"crs": named("EPSG:27572")},
        {"features": [feature(plot(), note="x" * 20_000)], "type": "FeatureCollection"},
    ],
    ids=lambda _: "",
)
def test_every_way_of_writing_one_square(opened, content):
    (shape,) = opened(content, name="a!b.zip").on(GRID).values()
    assert shape.symmetric_difference(shapely.box(0, 0, 32, 32)).area < 0.5


@pytest.mark.parametrize("crs", ["EPSG:4326", UTM])
def test_faults_beside_good_polygons_are_warnings(opened, crs):
    a, b, c, d, _ = plot(crs=crs)["coordinates"][0]
    zones = opened(
        collection(
            feature(POINT, name="Well"),
            feature(None, name="Nowhere"),
            feature(polygon(a, c, b, d), name="Bow tie"),
            feature(polygon(a, b, a), name="Flat"),
            feature(polygon(a, a, a), name="Flat"),
            feature(plot(crs=crs), name="Square"),
            crs=named(crs),
        )
    )
    assert zones.names == ("Bow tie", "Square")
    assert zones.on(GRID)["Bow tie"].area == pytest.approx(512, abs=0.1)
    skipped, flat, repaired = zones.warnings
    assert ("2 of 6" in skipped, "Flat" in flat, "Bow tie" in repaired) == (True, True, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n", "is empty"),
        (b"name,x,y", "is not a file of boundaries"),
        (b"PK\x03\x04\xff\xfe", "is a damaged zip"),
        (json.dumps(plot()).encode()[:-9], "breaks at line 1"),
        (b'{"a":' + b"[" * 100_000, "is not GeoJSON"),
        ({"type": "Topology", "objects": {}}, "is not GeoJSON"),
        ({"type": ["Polygon"]}, "is not GeoJSON"),
        (collection(), "has no polygons"),
        (collection(feature(POINT)), "has no polygons"),
        (collection(feature({"type": "Polygon", "coordinates": "here"})), "cannot be read, in feature 1"),
        (polygon((0, 0), (1, 1), (2, 2)), "has no polygons"),
        (box(0, 0, float("nan"), 1), "no place on Earth"),
        (plot(crs=UTM), "not degrees, and no crs"),
        (plot(crs=UTM) | {"crs": named("EPSG:4326")}, "do not fit its crs"),
        (box(30, 120, 31, 121), "latitudes past 90"),
        (plot() | {"crs": named("EPSG:999999")}, "unknown crs"),
        (plot() | {"crs": named("ESRI:104905")}, "cannot be turned into WGS 84"),
        (plot() | {"crs": named("other.prj")}, "unknown crs"),
        (collection(feature(plot() | {"crs": named(UTM)}), crs=named("EPSG:4326")), "more than one crs"),
        (feature(plot(), **dict.fromkeys(map(str, range(1001)))), "too many properties"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(opened, content, cause):
    with pytest.raises(SatQueryError, match=rf"farms\.geojson .*{cause}.*; ") as refused:
        opened(content)
    assert refused.value.code == "invalid_option"


def test_a_path_that_is_no_file(tmp_path, config):
    for path, cause in (
        (tmp_path / "absent.json", "does not exist"),
        (tmp_path, "is no file"),
        ("x" * 999, "cannot be read"),
        (plot(), "zones is a dict"),
    ):
        with pytest.raises(SatQueryError, match=cause):
            open_zones(path, config.limits)


@pytest.mark.parametrize(("key", "enough"), [("max_zones", 3), ("max_zone_vertices", 15), ("max_zones_mb", 2)])
def test_limits(opened, key, enough):
    content = collection(*(feature(plot(), note="x" * 400_000) for _ in range(3)))
    assert len(opened(content, **{key: enough}).names) == 3
    with pytest.raises(SatQueryError, match=rf"limits\.{key}\)"):
        opened(content, **{key: enough - 1})


def test_a_linked_crs_is_never_fetched(opened):
    fetched = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/crs"
        link = {"type": "link", "properties": {"href": address, "type": "proj4"}}
        for content in (
            collection(feature(plot()), crs=link),
            collection(feature(plot()), CRS={"type": "URL", "properties": {"url": address}}),
            collection(feature(plot()), crs=named("EPSG:4326") | {"Type": "link"}),
            collection(feature(plot() | {"crs": link})),
            collection(feature(plot()), crs=named(address)),
        ):
            with pytest.raises(SatQueryError, match="crs"):
                opened(content)
        server.shutdown()
    assert fetched == []


def test_a_file_cannot_point_at_another(opened, tmp_path):
    other = write_zones(tmp_path / "other.geojson", Other=(0, 0, 8, 8))
    pointer = f"<OGRVRTDataSource><OGRVRTLayer name='other'><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>"
    pointer += "</OGRVRTDataSource>"
    with pytest.raises(SatQueryError, match="is not a file of boundaries"):
        opened(pointer.encode())
    assert opened(collection(feature(plot(), name="Own"), title=pointer)).names == ("Own",)


def test_zones_need_an_image_that_they_meet(opened):
    zones = opened(plot())
    with pytest.raises(SatQueryError, match=r"farms\.geojson .* without georeferencing"):
        zones.on(Grid(64, 64))
    with pytest.raises(SatQueryError, match=r"farms\.geojson misses the image: it covers longitude 4\.31"):
        zones.on(GRID.shifted(100, 0))


def test_a_zone_keeps_its_part_outside_the_image_unless_that_is_out_of_reach(opened):
    shapes = {"half": plot(32, 0, 96, 64), "far": box(90, -5, 100, 5), "world": box(-180, -90, 180, 90)}
    placed = opened(collection(*(feature(shape, name=name) for name, shape in shapes.items()))).on(GRID)
    assert placed["half"].area == pytest.approx(64 * 64, abs=0.1)
    assert placed["far"].is_empty
    assert placed["world"].contains(shapely.box(0, 0, 64, 64))


def test_a_long_flat_outline_in_metres_encloses_nothing(opened):
    a, b, *_ = plot(0, 0, 6400, 6400, UTM)["coordinates"][0]
    with pytest.raises(SatQueryError, match="no polygons that enclose any ground"):
        opened(polygon(a, b, a) | {"crs": named(UTM)})


def test_a_long_edge_follows_its_parallel(opened):
    (shape,) = opened(box(0, 50, 6, 60)).on(around(UTM, 3.1234, 60, 10)).values()
    assert (shape & shapely.box(0, 0, 100, 100)).centroid.y == pytest.approx(75, abs=0.05)


ACROSS = [
    box(179.9, -17.1, -179.9, -16.9),
    box(179.9, -17.1, 180.1, -16.9),
    box(-180.1, -17.1, -179.9, -16.9),
    {
        "type": "MultiPolygon",
        "coordinates": [box(179.9, -17.1, 180, -16.9)["coordinates"], box(-180, -17.1, -179.9, -16.9)["coordinates"]],
    },
    box(809_000, 8_107_000, 830_000, 8_129_000) | {"crs": named("EPSG:32760")},
]


@pytest.mark.parametrize("zone", ACROSS, ids=["jump", "past 180", "past -180", "cut", "projected"])
@pytest.mark.parametrize(
    "grid",
    [
        *(around(crs, 179.99, -17, 500) for crs in ("EPSG:32760", "EPSG:32701", "EPSG:3857", "EPSG:3832", "EPSG:3460")),
        *(around("EPSG:4326", lon, -17, 0.005) for lon in (179.99, -179.99)),
    ],
    ids=lambda grid: str(grid.crs),
)
def test_across_180_degrees(opened, zone, grid):
    (shape,) = opened(zone).on(grid).values()
    assert shape.geom_type == "Polygon"
    assert shape.area * grid.pixel_size_m() ** 2 == pytest.approx(467e6, rel=0.02)
    assert shape.centroid.distance(shapely.Point(50, 50)) < 4


def test_a_hole_across_180_degrees(opened):
    rings = [*box(179, -18, -179, -16)["coordinates"], *box(-179.5, -17.5, 179.5, -16.5)["coordinates"]]
    (shape,) = opened({"type": "Polygon", "coordinates": rings}).on(around("EPSG:4326", 180, -17, 0.1)).values()
    assert shape.area == pytest.approx(300)


@pytest.mark.parametrize("west", [-180, 0])
def test_a_map_of_the_world_has_a_zone_at_both_edges(opened, west):
    grid = Grid(360, 180, Affine(1, 0, west, 0, -1, 90), CRS.from_epsg(4326))
    (shape,) = opened(box(west - 5, 0, west + 5, 10)).on(grid).values()
    assert sorted(part.bounds for part in shape.geoms) == [(0, 80, 5, 90), (355, 80, 360, 90)]


@pytest.mark.parametrize(
    ("zone", "area"),
    [
        (box(-180, -90, 180, -89.8), np.pi * 21.73**2),
        (polygon(*((lon, -89.8) for lon in (-135, -45, 45, 135))), np.pi * 21.73**2),
        (box(-20_000, -20_000, 20_000, 20_000) | {"crs": named("EPSG:3031")}, 1600),
    ],
)
def test_around_a_pole(opened, zone, area):
    (shape,) = opened(zone).on(around("EPSG:3031", 0, -90, 1000)).values()
    assert (shape & shapely.box(0, 0, 100, 100)).area == pytest.approx(area, rel=0.002)


def test_a_file_is_read_again_only_when_it_changes(tmp_path, config):
    path = write_zones(tmp_path / "zones.geojson", Ash=(0, 0, 8, 8))
    first = open_zones(path, config.limits)
    assert open_zones(str(path), config.limits) is first
    assert first.on(GRID).pop("Ash") is first.on(GRID)["Ash"]
    write_zones(path, Elm=(0, 0, 8, 8))
    os.utime(path, (1, 1))
    assert open_zones(path, config.limits).names == ("Elm",)
