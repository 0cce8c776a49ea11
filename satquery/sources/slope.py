"""The slope of a surface, by Horn's method, over true distances on the ground."""

import numpy as np
from pyproj import Geod
from scipy import ndimage

from satquery.sources.grid import Grid

_ELLIPSOID = Geod(ellps="WGS84")
_NODES = 9  # per side; a cell's size varies slowly enough to interpolate between them
_STEP = 0.05  # of a cell


def slope_degrees(heights_m: np.ndarray, grid: Grid) -> np.ndarray:
    """At an edge, or beside a gap, it uses the neighbours that there are."""
    along_m, down_m, cosine = _cell_shapes(grid)
    along, down = _rise(heights_m) / along_m, _rise(heights_m.T).T / down_m
    squared = (along**2 + down**2 - 2 * along * down * cosine) / (1 - cosine**2)  # the axes need not be square
    return np.asarray(np.where(np.isnan(heights_m), np.nan, np.degrees(np.arctan(np.sqrt(squared)))), "float32")


def _rise(heights: np.ndarray) -> np.ndarray:
    """From one column to the next: the mean of the six steps around a cell, with its own row's counted twice."""
    steps = np.diff(heights, axis=1, prepend=np.nan, append=np.nan)

    def around(values: np.ndarray) -> np.ndarray:
        return np.asarray(ndimage.correlate1d(values[:, :-1] + values[:, 1:], [1, 2, 1], axis=0, mode="constant"))

    with np.errstate(invalid="ignore"):
        return np.asarray(around(np.nan_to_num(steps)) / around(np.isfinite(steps).astype("float32")))


def _cell_shapes(grid: Grid) -> list[np.ndarray]:
    """Each cell's length along a row and down a column, and the cosine of the angle between those."""
    columns, rows = np.meshgrid(*(np.linspace(0.5, side - 0.5, _NODES) for side in (grid.width, grid.height)))
    start = grid.lonlat(columns, rows)
    along_azimuth, _, along = _ELLIPSOID.inv(*start, *grid.lonlat(columns + _STEP, rows))
    down_azimuth, _, down = _ELLIPSOID.inv(*start, *grid.lonlat(columns, rows + _STEP))
    nodes = along / _STEP, down / _STEP, np.cos(np.radians(along_azimuth - down_azimuth))
    zoom = grid.height / _NODES, grid.width / _NODES
    return [ndimage.zoom(each, zoom, order=1, mode="nearest") for each in nodes]
