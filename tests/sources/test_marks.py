"""Marks as users give them, and as they are saved."""

import json

import numpy as np
import pytest
import shapely
from affine import Affine
from pyogrio import raw
from rasterio.crs import CRS
from rasterio.warp import transform

from satquery import Mark, SatQueryError
from satquery.config import load_config
from satquery.sources.grid import Grid
from satquery.sources.marks import read_marks, write_marks
from tests.boundaries import collection, feature, plot, zipped
from tests.scenes import UTM, origin

GRID, PICTURE = Grid(64, 48, origin(), CRS.from_user_input(UTM)), Grid(64, 48)
PACIFIC = Grid(64, 48, Affine(0.01, 0, 179.8, 0, -0.01, -16), CRS.from_epsg(4326))
MARKS = (
    Mark(column=0, row=0, label=True),
    Mark(column=63, row=47, label=False, said_of='{"is":"thing","words":"Greenhouses"}'),
    Mark(column=5, row=40),
    Mark(column=7, row=9, label="serre à tomates", on="2024"),
    Mark(column=-3, row=200, label=True),
)


def read(given, grid=GRID):
    return read_marks(given, grid, load_config().limits)


def write_points(path, labels, crs="EPSG:4326", field="Label"):
    """Along the diagonal, from the corner."""
    centres = np.arange(len(labels)) + 0.5
    points = shapely.points(*transform(UTM, crs, *(origin() @ (centres, centres))))
    driver = {".kml": "KML"}.get(path.suffix)
    raw.write(str(path), shapely.to_wkb(points), [labels], [field], geometry_type="Point", crs=crs, driver=driver)
    if path.suffix != ".shp":
        return path
    return zipped(path.with_suffix(".zip"), {part.name: part for part in path.parent.glob(f"{path.stem}.*")})


@pytest.mark.parametrize("grid", [GRID, PICTURE, PACIFIC])
@pytest.mark.parametrize("marks", [MARKS, MARKS[2:3], ()])
def test_saved_marks_come_back(tmp_path, grid, marks):
    path = write_marks(marks, grid, tmp_path / "marks.geojson")
    assert read(path, grid) == marks
    assert json.loads(path.read_text())["satquery"]["version"] == 2


@pytest.mark.parametrize(("grid", "pixels"), [(GRID, {}), (PICTURE, {"pixels": [64, 48]})])
def test_files_of_version_1_open_and_a_later_version_is_refused(tmp_path, grid, pixels):
    at = [float(each[0]) for each in grid.lonlat(np.array([7.5]), np.array([9.5]))] if grid is GRID else [7.5, 9.5]
    point = {"type": "Feature", "geometry": {"type": "Point", "coordinates": at}, "properties": {"label": "yes"}}

    def saved(version):
        file = {"type": "FeatureCollection", "satquery": {"version": version, **pixels}, "features": [point]}
        (path := tmp_path / f"{version}.geojson").write_text(json.dumps(file))
        return path

    assert read(saved(1), grid) == (Mark(column=7, row=9, label=True),)
    with pytest.raises(SatQueryError, match="this version cannot read"):
        read(saved(3), grid)


@pytest.mark.parametrize(
    ("name", "crs", "field"),
    [
        ("a.geojson", "EPSG:4326", "label"),
        ("a.gpkg", "EPSG:3857", "LABEL"),
        ("a.shp", UTM, "Label"),
        ("a.kml", "EPSG:4326", "label"),
        ("a.kml", "EPSG:4326", "Name"),
    ],
)
def test_labels_are_read_as_people_type_them(tmp_path, name, crs, field):
    typed = {"Yes": True, " no": False, "TRUE": True, "1": True, "0": False, "Right": True, "": None, "Water": "water"}
    marks = read(write_points(tmp_path / name, np.array(list(typed), object), crs, field))
    assert marks == tuple(Mark(column=at, row=at, label=label) for at, label in enumerate(typed.values()))


def test_a_column_of_numbers_with_a_gap(tmp_path):
    marks = read(write_points(tmp_path / "a.gpkg", np.array([1, np.nan, 0])))
    assert [mark.label for mark in marks] == [True, None, False]


def test_a_list_is_read_like_a_file():
    given = [{"column": 1, "row": 2, "label": "WRONG"}, Mark(column=3, row=4, label=" Bare  Ground", on="Later")]
    assert read(given) == (Mark(column=1, row=2, label=False), Mark(column=3, row=4, label="bare ground", on="later"))


def test_faults_are_named(tmp_path):
    areas = tmp_path / "areas.geojson"
    areas.write_text(json.dumps(collection(feature(plot(), label="yes"))))
    faults = [
        (tmp_path / "gone.gpkg", GRID, "does not exist"),
        (areas, GRID, "give each mark as a point"),
        (write_points(tmp_path / "a.gpkg", np.array([1]), field="kind"), GRID, "no field named label, only kind"),
        (write_points(tmp_path / "b.gpkg", np.array([1, 7])), GRID, "mark 2: its label is '7'"),
        (write_marks(MARKS, GRID, tmp_path / "c.geojson"), PICTURE, "an image without georeferencing"),
        (write_marks(MARKS, PICTURE, tmp_path / "d.geojson"), GRID, "a picture without georeferencing"),
        ([{"column": 1.5, "row": 2}], GRID, "mark 1: column"),
        ([{"column": 1, "row": 2, "label": "water", "on": "spring"}], GRID, "'spring' names no image"),
        ([{"column": 1, "row": 2, "said_of": '{"is":"cov'}], GRID, "mark 1: its said_of .* is cut short"),
        (MARKS[0], GRID, "give a list of Marks"),
    ]
    for given, grid, cause in faults:
        with pytest.raises(SatQueryError, match=cause):
            read(given, grid)
