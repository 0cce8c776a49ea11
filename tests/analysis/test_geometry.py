"""Distances, patches and zones equal a plain reference, whatever the windows and the projection."""

import numpy as np
import pytest
from affine import Affine
from pyproj import Geod
from rasterio.crs import CRS
from scipy import ndimage

from satquery import Router
from satquery.analysis.distance import within
from satquery.analysis.ground import Ground
from satquery.analysis.patches import PatchIndex
from satquery.methods import windows
from satquery.sources.grid import Grid
from tests.scenes import BANDS, UTM, optical, origin, write_tiff
from tests.selections import FOREST, WATER, both, near, patches, zone

SINUSOIDAL = "+proj=sinu +R=6371007.181 +units=m"
GRIDS = {  # each with a distance of several pixels
    "UTM": (UTM, origin(), 95),
    "Web Mercator at 60° north": ("EPSG:3857", origin(0, 8_400_000), 62),
    "degrees at 75° north": ("EPSG:4326", origin(20, 75, 0.0005), 170),
    "degrees from 70° to 55° north": ("EPSG:4326", origin(20, 70, 0.1), 40_000),
    "rotated, with oblong pixels": (UTM, origin() @ Affine.rotation(33) @ Affine.scale(1, 2), 130),
    "sinusoidal, far from its meridian": (SINUSOIDAL, origin(6e6, 5.5e6, 463), 4000),
}
EVERY_WINDOW = pytest.mark.parametrize("window", [7, 30, 1024])


@EVERY_WINDOW
@pytest.mark.parametrize("name", GRIDS)
def test_near_is_in_true_metres(monkeypatch, name, window):
    monkeypatch.setattr(windows, "WINDOW", window)
    crs, transform, metres = GRIDS[name]
    grid, mask = Grid(80, 150, transform, CRS.from_user_input(crs)), np.random.default_rng(1).random((150, 80)) < 0.001
    lon, lat = grid.lonlat(*np.meshgrid(np.arange(80) + 0.5, np.arange(150) + 0.5))
    to_each = [
        Geod(ellps="WGS84").inv(lon, lat, lon * 0 + x, lat * 0 + y)[2]
        for x, y in zip(lon[mask], lat[mask], strict=True)
    ]
    distance, found = np.min(to_each, axis=0), within(mask, metres, grid)
    # A sheared grid is straightened by whole pixels, and the scale of a box of 64 pixels is that of its middle.
    slack = {"sinusoidal, far from its meridian": 463, "degrees from 70° to 55° north": 0.08 * metres}.get(
        name, 0.005 * metres
    )
    assert found[distance < metres - slack].all() and not found[distance > metres + slack].any()
    assert 0.03 < found.mean() < 0.9


@EVERY_WINDOW
@pytest.mark.parametrize("density", [0, 0.1, 0.4, 0.6, 1])
def test_patches_are_joined_across_strips(monkeypatch, density, window):
    monkeypatch.setattr(windows, "WINDOW", window)
    grid, mask = (
        Grid(61, 47, origin(20, 70, 0.1), CRS.from_epsg(4326)),
        np.random.default_rng(2).random((47, 61)) < density,
    )
    found, (labels, count) = PatchIndex(mask, Ground(grid)), ndimage.label(mask, np.ones((3, 3)))
    hectares = ndimage.sum(grid.pixel_area_m2(), labels, np.arange(1, count + 1)) / 1e4
    assert found.hectares == pytest.approx(np.sort(hectares)[::-1], rel=1e-5)
    numbers = found.painted(np.arange(1, count + 1))
    assert len(set(zip(numbers.ravel(), labels.ravel(), strict=True))) == len(np.unique(labels))
    boxes = [[columns.start, rows.start, columns.stop, rows.stop] for rows, columns in ndimage.find_objects(numbers)]
    assert found.boxes.tolist() == boxes
    np.testing.assert_array_equal(found.at(*np.nonzero(mask)) + 1, numbers[mask])


@EVERY_WINDOW
def test_a_query_with_all_three_equals_plain_scipy(monkeypatch, tmp_path, zones_on, window):
    monkeypatch.setattr(windows, "WINDOW", window * 2)
    wet = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=(96, 96)), 2) > 0.12
    image = write_tiff(tmp_path / "ponds.tif", optical("forest", "water", wet, size=96), BANDS)
    boxes = {"Ash": (5, 3, 60, 70), "Birch": (41, 50, 96, 96)}  # they overlap
    shore, router = ~wet & (ndimage.distance_transform_edt(~wet) <= 2.5), Router()

    def run(**query):
        options = {"zones": zones_on(image, **boxes), "min_region_px": 1}
        return router.ask("", [image], query={"unit": "px", **query}, **options).results[0]

    expected = []
    for left, top, right, bottom in boxes.values():
        sizes = np.bincount(ndimage.label(shore[top:bottom, left:right], np.ones((3, 3)))[0].ravel())[1:]
        assert sizes.min() < 50 < sizes.max()
        expected.append(sizes[sizes > 50].sum())
    where = both(FOREST, near(WATER, 25))
    assert [row["value"] for row in run(where=patches(where, over_ha=0.505), per_zone="each").table] == expected
    assert [run(where=patches(both(where, zone(name)), over_ha=0.505)).value for name in boxes] == expected
