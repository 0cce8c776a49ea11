"""Parts of the image, and the user's zones, as masks."""

import threading
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from cachetools import LRUCache, cached
from pyproj import Geod
from rasterio.env import Env
from rasterio.features import rasterize
from rasterio.transform import Affine
from shapely.geometry.base import BaseGeometry

from satquery.errors import Cannot
from satquery.query.model import PartName
from satquery.query.names import find_zone
from satquery.sources.grid import Grid
from satquery.sources.vectors.outlines import polygons_in
from satquery.sources.zones import Zones

COMPASS, SIDES = ("north", "east", "south", "west"), ("top", "right", "bottom", "left")
_STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))
_STENCIL_BYTES = 96 * 2**20  # zones that fill a whole tile take about 25 MB, and their vertices up to 48 MB
Window = tuple[slice, slice]


def bearing(grid: Grid, right: float, down: float) -> float:
    """The compass bearing of a step from the middle of the image. Up is not always north, nor right east."""
    if not grid.georeferenced:
        return float(np.degrees(np.arctan2(right, -down)))
    lon, lat = grid.lonlat(grid.width / 2 + np.array([0, right]), grid.height / 2 + np.array([0, down]))
    return float(Geod(ellps="WGS84").inv(lon[0], lat[0], lon[1], lat[1])[0])


def part_mask(name: PartName, grid: Grid) -> np.ndarray:
    """A compass half is that of the side which faces most nearly that way."""
    mask, middle_row, middle_column = np.ones(grid.shape, bool), grid.height // 2, grid.width // 2
    for word in name.split("-"):
        if word in COMPASS:
            facing = [np.cos(np.radians(bearing(grid, *step) - 90 * COMPASS.index(word))) for step in _STEPS]
            word = SIDES[int(np.argmax(facing))]
        other_half: dict[str, slice | Window] = {
            "top": np.s_[middle_row:],
            "bottom": np.s_[:middle_row],
            "left": np.s_[:, middle_column:],
            "right": np.s_[:, :middle_column],
        }
        mask[other_half[word]] = False
    return mask


class ZoneMasks:
    """The zones on one grid. Each is drawn within its own box, so they may overlap and many cost little."""

    def __init__(self, zones: Zones | None, grid: Grid) -> None:
        self._zones, self._grid = zones, grid
        self._unions: dict[tuple[str, ...], np.ndarray] = {}  # as bits

    def names(self) -> tuple[str, ...]:
        return self._attached().names

    def find(self, name: str) -> str:
        return find_zone(name, self.names())

    def cut(self, name: str) -> tuple[Window, np.ndarray] | None:
        """The zone's box on the grid and its mask within it; None if it lies outside."""
        box, bits, _ = _stencil(self._shapes[name], self._grid.shape)
        if box is None:
            return None
        return box, np.unpackbits(bits, axis=1, count=box[1].stop - box[1].start).view(bool)

    def whole_pixels(self, name: str) -> float:
        """Its size in pixels, with any part that lies outside the image."""
        return float(self._shapes[name].area)

    def overhangs(self, name: str) -> bool:
        left, top, right, bottom = self._shapes[name].bounds
        return bool(min(left, top) < -1 or right > self._grid.width + 1 or bottom > self._grid.height + 1)

    def mask(self, names: Iterable[str]) -> np.ndarray:
        if (bits := self._unions.get(names := tuple(names))) is not None:
            return np.unpackbits(bits, axis=1, count=self._grid.width).view(bool)
        mask = np.zeros(self._grid.shape, bool)
        with Env():  # or each drawing would set GDAL up anew
            for name in names:
                if cut := self.cut(name):
                    mask[cut[0]] |= cut[1]
        if len(names) > 1:
            self._unions[names] = np.packbits(mask, axis=1)
        return mask

    @cached_property
    def _shapes(self) -> dict[str, BaseGeometry]:
        return self._attached().on(self._grid)

    def _attached(self) -> Zones:
        if self._zones is None:
            raise Cannot("No zones are attached.")
        return self._zones


class _Stencil(NamedTuple):
    box: Window | None  # None if the shape holds no pixel of the grid
    bits: np.ndarray
    weight: int  # in bytes, with the shape that is its key


@cached(LRUCache(_STENCIL_BYTES, lambda stencil: stencil.weight), lock=threading.Lock())
def _stencil(shape: BaseGeometry, size: tuple[int, int]) -> _Stencil:
    """Kept as bits: one question needs each zone several times, and drawing it costs more than measuring it."""
    weight = 1000 + 24 * int(shapely.get_num_coordinates(shape))
    outside = _Stencil(None, np.empty(0, np.uint8), weight)
    if shape.is_empty:
        return outside
    low, high = np.floor(shape.bounds[:2]), np.ceil(shape.bounds[2:])
    (left, top), (right, bottom) = np.clip([low, high], 0, size[::-1]).astype(int).tolist()
    if right <= left or bottom <= top:
        return outside
    # Many times faster than the shape's own mapping, which goes point by point.
    rings = [
        [shapely.get_coordinates(ring).tolist() for ring in shapely.get_rings(each)] for each in polygons_in(shape)
    ]
    outline = {"type": "MultiPolygon", "coordinates": rings}
    drawn = rasterize([outline], (bottom - top, right - left), transform=Affine.translation(left, top), dtype="uint8")
    bits = np.packbits(drawn, axis=1)
    return _Stencil(np.s_[top:bottom, left:right], bits, weight + bits.nbytes) if bits.any() else outside
