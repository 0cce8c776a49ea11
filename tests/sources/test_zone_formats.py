"""Zones in the formats that GIS programs save, as they save them."""

import json
import pickle
import shutil
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest
import shapely
from pyogrio import raw
from rasterio.crs import CRS

from satquery import SatQueryError
from satquery.pipeline import Pipeline
from satquery.sources.grid import Grid
from satquery.sources.vectors.upload import ZonesUpload
from satquery.sources.zones import open_zones
from tests.boundaries import box, collection, feature, plot, write_layer, zipped
from tests.scenes import UTM, origin

GRID = Grid(64, 64, origin(), CRS.from_string(UTM))
AREAS = pytest.approx({"Ash": 512, "Elm": 512}, rel=1e-3)
PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
LOCAL = "+proj=laea +lat_0=47 +lon_0=4 +ellps=GRS80 +units=us-ft"


@pytest.fixture
def opened(config):
    return lambda path, field=None, **limits: open_zones(path, config.limits.model_copy(update=limits), field)


def areas(zones):
    return {name: shape.area for name, shape in zones.on(GRID).items()}


def placemark(name, *edges, more=""):
    ring = "\n ".join(f"{x}, {y},120" for x, y in plot(*edges)["coordinates"][0])
    outline = f"<outerBoundaryIs><LinearRing><coordinates>{ring}</coordinates></LinearRing></outerBoundaryIs>"
    return f"<Placemark><name>{name}</name>{more}<Polygon><extrude>1</extrude>{outline}</Polygon></Placemark>"


def kml(*inside, encoding="UTF-8"):
    start = f'<?xml version="1.0" encoding="{encoding}"?>\n<kml xmlns="http://earth.google.com/kml/2.1">'
    return f"{start}<Document>{''.join(inside)}</Document></kml>".encode(encoding)


def written(path, content):
    path.write_bytes(content)
    return path


def edit(path, script):
    with closing(sqlite3.connect(path)) as base:
        base.executescript(script)


@pytest.mark.parametrize(
    ("name", "crs"),
    [
        *(("z.gpkg", crs) for crs in ("EPSG:4326", "EPSG:3857", "EPSG:3035", "EPSG:5698", LOCAL)),
        *(("z.shp", crs) for crs in ("EPSG:4326", "EPSG:3857", "EPSG:27572", "EPSG:3035", UTM, LOCAL)),
        ("z.kml", "EPSG:4326"),
    ],
)
def test_every_format_and_crs_gives_the_same_pixels_whatever_the_file_is_called(opened, tmp_path, name, crs):
    field = "Name" if name == "z.kml" else "ADM2_EN"
    path = write_layer(tmp_path / name, crs, **{field: ["Ash", "Elm"]})
    given = [path, zipped(tmp_path / "upload.bin", {each.name: each for each in tmp_path.iterdir()})]
    for each in given if name == "z.shp" else [*given, shutil.copy(path, tmp_path / "upload.geojson")]:
        zones = opened(each)
        assert (zones.names, zones.named_by, zones.warnings) == (("Ash", "Elm"), field, ())
        assert zones.on(GRID)["Elm"].bounds == pytest.approx((16, 0, 32, 32), abs=0.01)


def test_a_shapefile_as_a_mac_zips_it_beside_layers_of_points(opened, tmp_path):
    path = write_layer(tmp_path / "z.shp", NAME_2=["Ash", "Elm"])
    wells = shapely.to_wkb(shapely.points([[4, 47]] * 3))
    raw.write(str(tmp_path / "wells.shp"), wells, [], [], geometry_type="Point", crs="EPSG:4326")
    members = {f"My data/v1.2/Z{suffix.upper()}": path.with_suffix(suffix) for suffix in PARTS}
    members |= {f"__MACOSX/My data/v1.2/._Z{suffix}": b"\0\5\26\7" for suffix in PARTS}
    members |= {each.name: each for each in tmp_path.glob("wells.*")} | {"Z.shp.xml": b"<a/>", "about.json": b"{}"}
    zones = opened(zipped(tmp_path / "z.zip", members))
    assert (areas(zones), zones.warnings) == (AREAS, ())


@pytest.mark.parametrize(
    ("names", "encoding", "cpg", "page", "guessed"),
    [
        (["Évora", "东湖"], "UTF-8", "UTF-8\r\n", 0, False),
        (["Évora", "东湖"], "UTF-8", "65001", 0, False),
        (["Évora", "东湖"], "UTF-8", None, 0x57, False),
        (["Évora", "Cœur"], "CP1252", "ANSI 1252", 0, False),
        (["Łódź", "Kraków"], "ISO-8859-2", "88592", 0, False),
        (["泰州", "东湖"], "GBK", "936", 0, False),
        (["Тверь", "Псков"], "CP1251", None, 0xC9, False),
        (["Évora", "Cœur"], "CP1252", None, 0, True),
        (["Évora", "Cœur"], "CP1252", "System", 0, True),
    ],
)
def test_a_shapefiles_encoding(opened, tmp_path, names, encoding, cpg, page, guessed):
    path = write_layer(tmp_path / "z.shp", options={"encoding": encoding}, name=names, **{names[0][:3]: ["a", "b"]})
    table = path.with_suffix(".dbf").read_bytes()
    path.with_suffix(".dbf").write_bytes(table[:29] + bytes([page]) + table[30:])
    path.with_suffix(".cpg").write_text(cpg) if cpg else path.with_suffix(".cpg").unlink()
    zones = opened(path)
    assert (list(zones.names), any("no .cpg" in each for each in zones.warnings)) == (names, guessed)
    assert opened(path, names[0][:3]).names == ("a", "b")


def test_a_shapefile_that_lacks_a_part(opened, tmp_path):
    path, metres = (
        write_layer(tmp_path / f"{n}.shp", crs, name=["Ash", "Elm"]) for n, crs in enumerate(("EPSG:4326", UTM))
    )
    with pytest.raises(SatQueryError, match="only one part of a shapefile; zip"):
        opened(ZonesUpload(str(path)))  # though the other parts lie beside it
    for each in (path, metres):
        assert opened(each).warnings == ()
        each.with_suffix(".prj").unlink()
    assert areas(opened(path)) == AREAS
    assert "no .prj" in opened(path).warnings[0]
    with pytest.raises(SatQueryError, match=r"not degrees, and no crs; .*\.prj"):
        opened(metres)
    path.with_suffix(".dbf").unlink()
    assert (opened(path).names, "no .dbf" in opened(path).warnings[0]) == (("Zone 1", "Zone 2"), True)
    path.with_suffix(".shx").unlink()
    with pytest.raises(SatQueryError, match=r"lacks the shapefile's \.shx"):
        opened(path)


@pytest.mark.parametrize(("name", "cut"), [("z.gpkg", ".gpkg"), ("z.kml", ".kml"), *(("z.shp", s) for s in PARTS[:4])])
def test_a_file_that_was_cut_short_is_refused(opened, tmp_path, name, cut):
    path = write_layer(tmp_path / name, name=["Ash", "Elm"])
    whole = path.with_suffix(cut).read_bytes()
    path.with_suffix(cut).write_bytes(whole[: len(whole) // 2 if cut == ".gpkg" else -40 if cut != ".shx" else -8])
    with pytest.raises(SatQueryError, match=rf"{name} .*(damaged|not valid|unknown crs)"):
        opened(path)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_of_several_layers_the_user_chooses_one(opened, tmp_path, suffix):
    layers = {
        "adm1": {"NAME_1": ["North"], "capital": ["Oak"]},
        "adm2": {"NAME_1": ["East", "East"], "NAME_2": ["Ash", "Elm"]},
    }
    for name, fields in layers.items():
        path = write_layer(tmp_path / f"{name if suffix == '.shp' else 'z'}{suffix}", options={"layer": name}, **fields)
    if suffix == ".shp":
        path = zipped(tmp_path / "z.zip", {each.name: each for each in tmp_path.iterdir()})
    with pytest.raises(SatQueryError, match=r"several sets of boundaries \(adm1, adm2\)") as refused:
        opened(path)
    provinces, zones = (opened(path, each.arguments["zone_field"]) for each in refused.value.choices)
    assert (zones.names, zones.layer, zones.layers, zones.warnings) == (("Ash", "Elm"), "adm2", ("adm1", "adm2"), ())
    assert provinces.names == ("North",)
    chosen = {"name_1": "North", "adm1/": "North", "capital": "Oak", "adm2/NAME_1": "East", "name 1": "North"}
    assert {field: opened(path, field).names for field in chosen} == {field: (n,) for field, n in chosen.items()}
    with pytest.raises(SatQueryError, match=r"no field 'ward'; choose one of NAME_1, capital, NAME_2, .* adm1, adm2"):
        opened(path, "ward")


def test_a_field_that_two_layers_have_does_not_choose_between_them(opened, tmp_path):
    for layer, names in (("farms", ["Ash", "Elm"]), ("wards", ["Oak"])):
        path = write_layer(tmp_path / "z.gpkg", options={"layer": layer}, name=names)
    with pytest.raises(SatQueryError, match="farms/name, wards/name"):
        opened(path, "name")


@pytest.mark.parametrize(
    ("title", "names"),
    [
        *((each, ("Zone 1", "Zone 2")) for each in ("Polígono sin título", "Unbenanntes Polygon", "無題のポリゴン")),
        ("Poligoni bila jina", ("Poligoni bila jina (1)", "Poligoni bila jina (2)")),
    ],
)
def test_untitled_placemarks_are_separate_zones_in_any_language(opened, tmp_path, title, names):
    assert opened(written(tmp_path / "z.kml", kml(placemark(title), placemark(title, 32, 0, 40, 8)))).names == names


def test_a_larger_layer_that_turns_out_to_be_points_is_passed_over(opened, tmp_path):
    path, wells = write_layer(tmp_path / "z.gpkg", name=["Ash", "Elm"]), shapely.points([[4, 47]] * 3)
    raw.write(str(path), shapely.to_wkb(wells), [], [], layer="wells", geometry_type="Unknown", crs="EPSG:4326")
    assert areas(opened(path)) == AREAS


def test_a_name_that_two_provinces_share_is_two_zones(opened, tmp_path):
    fields = {"NAME_0": ["India"] * 3, "NAME_1": ["Bihar", "Goa", "Goa"], "NAME_2": ["Ash", "Ash", "Elm"]}
    assert opened(write_layer(tmp_path / "z.gpkg", **fields)).names == ("Ash (Bihar)", "Ash (Goa)", "Elm")


def test_a_geopackage_that_is_open_in_a_gis_or_has_no_crs(opened, tmp_path):
    with pytest.warns(UserWarning, match="crs"):
        path = write_layer(tmp_path / "z.gpkg", options={"crs": None, "SPATIAL_INDEX": "NO"}, name=["Oak", "Elm"])
    with closing(sqlite3.connect(path)) as gis:
        gis.executescript("PRAGMA journal_mode = WAL; UPDATE z SET name = 'Ash' WHERE name = 'Oak'")
        zones = opened(path)
    assert (areas(zones), "states no crs" in zones.warnings[0]) == (AREAS, True)


def test_a_geopackages_views_and_virtual_tables_are_never_run(opened, tmp_path):
    other = write_layer(tmp_path / "other.shp", name=["Far", "Away", "Off"]).with_suffix("")
    path = write_layer(tmp_path / "z.gpkg", name=["Ash", "Elm"])
    script = f"""
        CREATE VIEW twice AS SELECT * FROM z UNION ALL SELECT * FROM z;
        PRAGMA writable_schema = ON;
        INSERT INTO sqlite_master VALUES
            ('table', 'zones', 'zones', 0, 'CREATE VIRTUAL TABLE zones USING VirtualShape("{other}", "UTF-8", 4326)');
    """
    for name in ("twice", "zones"):
        script += f"""
            INSERT INTO gpkg_contents (table_name, data_type, srs_id) VALUES ('{name}', 'features', 4326);
            INSERT INTO gpkg_geometry_columns VALUES ('{name}', 'geom', 'POLYGON', 4326, 0, 0);
        """
    edit(path, script)
    assert (areas(opened(path)), opened(path).layers) == (AREAS, ())


def test_a_crs_cannot_name_a_file(opened, tmp_path):
    wkt = CRS.from_epsg(4326).to_wkt()[:-1] + f',EXTENSION["PROJ4","+proj=longlat +nadgrids={tmp_path}/shift.gsb"]]'
    shapefile, geopackage = (write_layer(tmp_path / name, name=["Ash"]) for name in ("z.shp", "z.gpkg"))
    shapefile.with_suffix(".prj").write_text(wkt)
    edit(geopackage, f"UPDATE gpkg_spatial_ref_sys SET organization = 'NONE', definition = '{wkt}'")
    for path in (shapefile, geopackage):
        with pytest.raises(SatQueryError, match="depends on another file"):
            opened(path)


def test_kml_as_google_earth_saves_it(opened, tmp_path):
    crop = '<ExtendedData><Data name="crop"><value>rye</value></Data></ExtendedData>'
    content = kml(
        f"<Folder><name>Côte</name>{placemark('Top', 0, 0, 8, 8, more=crop)}",
        f"<Folder><name>Hill</name>{placemark('Top', 8, 0, 24, 8)}</Folder></Folder>",
        "<Placemark><name>Well</name><Point><coordinates>4,47</coordinates></Point></Placemark>",
        placemark("<![CDATA[<b>A & B</b>]]>", 0, 8, 8, 32),
        placemark("Untitled Polygon", 0, 32, 8, 64),
        placemark("Untitled Polygon", 8, 32, 9, 64),
        encoding="ISO-8859-1",
    )
    wanted = {"Top (Côte)": 64, "Top (Hill)": 128, "<b>A & B</b>": 192, "Zone 1": 256, "Zone 2": 32}
    for path in (
        written(tmp_path / "z.kml", content),
        written(tmp_path / "wide.kml", content.decode("latin-1").replace("ISO-8859-1", "UTF-16").encode("utf-16")),
        zipped(tmp_path / "z.kmz", {"doc.kml": kml(), "layers/a.kml": content, "files/pin.png": b"\x89PNG"}),
    ):
        zones = opened(path)
        assert areas(zones) == pytest.approx(wanted, rel=1e-3)
        assert (zones.fields, "1 of 6" in zones.warnings[0]) == (("Name", "crop", "Folder"), True)
        assert opened(path, "folder").names[:2] == ("Côte", "Hill")


def test_a_kml_polygon_keeps_its_hole(opened, tmp_path):
    ring = shapely.geometry.shape(plot()) - shapely.geometry.shape(plot(8, 8, 16, 16))
    names, path = [np.array(["Ring"], object)], tmp_path / "z.kml"
    raw.write(
        str(path), shapely.to_wkb([ring]), names, ["Name"], driver="KML", geometry_type="Polygon", crs="EPSG:4326"
    )
    assert areas(opened(path)) == pytest.approx({"Ring": 960}, rel=1e-3)


def test_kml_cannot_point_at_another_file(opened, tmp_path):
    other = written(tmp_path / "other.kml", kml(placemark("Other")))
    link = f"<NetworkLink><Link><href>{other}</href></Link></NetworkLink>"
    assert opened(written(tmp_path / "own.kml", kml(link, placemark("Own")))).names == ("Own",)
    with pytest.raises(SatQueryError, match="links are never followed"):
        opened(written(tmp_path / "link.kml", kml(link)))
    entity = kml(placemark("&x;")).replace(b"<kml", f'<!DOCTYPE kml [<!ENTITY x SYSTEM "{other}">]><kml'.encode())
    with pytest.raises(SatQueryError, match="entities"):
        opened(written(tmp_path / "entity.kml", entity))


@pytest.mark.parametrize("name", ["z.gpkg", "z.shp", "z.kml"])
def test_limits_hold_for_every_format_and_for_what_a_zip_unpacks_to(opened, tmp_path, name):
    path = write_layer(tmp_path / name, name=["Ash", "Elm"])
    assert areas(opened(path, max_zone_vertices=10, max_zones=2)) == AREAS
    for key, limit in (("max_zone_vertices", 9), ("max_zones", 1)):
        with pytest.raises(SatQueryError, match=rf"limits\.{key}\)"):
            opened(path, **{key: limit})
    members = {each.name: each for each in tmp_path.iterdir()} | {name: path.read_bytes() + b" " * 2**20}
    with pytest.raises(SatQueryError, match=r"limits\.max_zones_mb\)"):
        opened(zipped(tmp_path / "z.zip", members), max_zones_mb=1)


def test_a_zip_with_no_boundaries_or_with_several_files_of_them(opened, tmp_path):
    with pytest.raises(SatQueryError, match="holds no boundaries"):
        opened(zipped(tmp_path / "a.zip", {"notes.txt": b"hello"}))
    with pytest.raises(SatQueryError, match=r"holds a\.geojson, b\.geojson; unzip it"):
        opened(zipped(tmp_path / "b.zip", {"a.geojson": b"{}", "b.geojson": b"{}"}))
    with pytest.raises(SatQueryError, match=r"holds farms\.kml, wards\.gpkg; unzip it"):
        opened(zipped(tmp_path / "d.zip", {"farms.kml": kml(), "wards.gpkg": b""}))
    with zipfile.ZipFile(tmp_path / "c.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("doc.kml", kml())
    with pytest.raises(SatQueryError, match="unusual compression"):
        opened(tmp_path / "c.zip")


def test_zones_drawn_on_a_picture_go_only_on_a_picture(opened, tmp_path):
    def drawn(**member):
        content = collection(feature(box(100, 50, 900, 250), name="Yard"), satquery=member)
        return opened(written(tmp_path / f"{len(str(member))}.geojson", json.dumps(content).encode()))

    zones = drawn(version=1, pixels=[1000, 500])
    assert zones.on(Grid(1000, 500))["Yard"].bounds == (100, 50, 900, 250)
    assert zones.on(Grid(1000, 500).reduced(100))["Yard"].bounds == pytest.approx((10, 5, 90, 25))
    with pytest.raises(SatQueryError, match="drawn on a picture without georeferencing"):
        zones.on(GRID)
    with pytest.raises(SatQueryError, match="misses the image"):
        drawn(version=1, pixels=[10, 10]).on(Grid(64, 64))
    for member in ({"version": 2, "pixels": [9, 9]}, {"version": 1, "pixels": [0, "9"]}):
        with pytest.raises(SatQueryError, match="satquery member"):
            drawn(**member)


def test_an_upload_carries_its_field_to_another_process(tmp_path, config):
    path = write_layer(tmp_path / "z.gpkg", name=["Ash", "Elm"], code=["007", "=1+1"])
    upload = pickle.loads(pickle.dumps(ZonesUpload(str(path), "code")))
    assert upload == ZonesUpload(str(path), "code") != ZonesUpload(str(path))
    assert Pipeline(config).open_zones(upload).names == ("007", "=1+1")
