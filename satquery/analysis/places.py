"""Parts of the image, and the user's zones, as masks."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from cachetools import LRUCache, cached
from pyproj import Geod
from shapely.geometry.base import BaseGeometry

from satquery.analysis.coverage import Coverage, Window, cover, summed
from satquery.errors import Cannot
from satquery.query.model import PartName
from satquery.query.names import find_zone
from satquery.sources.grid import Grid
from satquery.sources.zones import Zones

COMPASS, SIDES = ("north", "east", "south", "west"), ("top", "right", "bottom", "left")
_STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))
_STENCIL_BYTES = 96 * 2**20  # zones that fill a whole tile take about 25 MB, and their vertices up to 48 MB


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
        self._unions: dict[tuple[str, ...], Coverage] = {}  # with their masks as bits

    def names(self) -> tuple[str, ...]:
        return self._attached().names

    def find(self, name: str) -> str:
        return find_zone(name, self.names())

    def cut(self, name: str) -> tuple[Window, Coverage] | None:
        """The zone's box on the grid and its coverage within it; None if it lies outside."""
        box, bits, edges, shares, _ = _stencil(self._shapes[name], self._grid.shape)
        if box is None:
            return None
        return box, Coverage(np.unpackbits(bits, axis=1, count=box[1].stop - box[1].start).view(bool), edges, shares)

    def shape(self, name: str) -> BaseGeometry:
        return self._shapes[name]

    def whole_pixels(self, name: str) -> float:
        """Its size in pixels, with any part that lies outside the image."""
        return float(self._shapes[name].area)

    def coverage(self, names: Iterable[str]) -> Coverage:
        """Of all these zones, with any overlap counted once."""
        if (names := tuple(names)) not in self._unions:
            union = self._union(names)
            self._unions[names] = replace(union, mask=np.packbits(union.mask, axis=1))
        kept = self._unions[names]
        return replace(kept, mask=np.unpackbits(kept.mask, axis=1, count=self._grid.width).view(bool))

    def _union(self, names: tuple[str, ...]) -> Coverage:
        """Neighbours' shares of a pixel add up. Only zones that overlap need their outlines joined, which is slow."""
        found, apart = summed(filter(None, map(self.cut, names)), self._grid.shape)
        if apart or len(names) < 2:
            return found
        joined = cover(shapely.union_all([self._shapes[name] for name in names]), self._grid.shape)
        return summed(filter(None, [joined]), self._grid.shape)[0]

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
    edges: np.ndarray
    shares: np.ndarray
    weight: int  # in bytes, with the shape that is its key


@cached(LRUCache(_STENCIL_BYTES, lambda stencil: stencil.weight), lock=threading.Lock())
def _stencil(shape: BaseGeometry, size: tuple[int, int]) -> _Stencil:
    """Kept as bits: one question needs each zone several times, and drawing it costs more than measuring it."""
    weight, nothing = 1000 + 24 * int(shapely.get_num_coordinates(shape)), np.empty(0)
    if (found := cover(shape, size)) is None:
        return _Stencil(None, nothing, nothing, nothing, weight)
    box, own = found
    bits = np.packbits(own.mask, axis=1)
    return _Stencil(box, bits, own.edges, own.shares, weight + bits.nbytes + 2 * own.edges.nbytes)
