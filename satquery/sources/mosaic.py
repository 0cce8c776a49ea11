"""Tiles of one pass, as one image."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from affine import Affine

from satquery.sources.files.resample import Resampling
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels, Scene
from satquery.sources.survey import OVERVIEW_SIDE

_PROBE_SIDE = 96
_APART, _MOST_APART = 0.15, 0.02  # tiles are corrected one by one, so they differ a little where they overlap


class Mosaic(Scene):
    """Each pixel is from the first tile that has it."""

    def __init__(self, tiles: Sequence[Scene]) -> None:
        first, self._tiles = tiles[0], tiles
        vars(self).update({name: value for name, value in vars(first).items() if name != "class_map"})
        self.grid, self.files = _around(tiles), tuple(dict.fromkeys(path for each in tiles for path in each.files))
        self.overview_grid = self.grid.reduced(OVERVIEW_SIDE)
        self.has_cloud_mask = all(each.has_cloud_mask for each in tiles)
        self.brightest = {band: max(each.brightest[band] for each in tiles) for band in first.bands}
        doubts = {doubt.about: doubt for each in tiles for doubt in each.guesses.doubts}
        self.guesses = replace(first.guesses, doubts=tuple(doubts.values()))
        held = self.read(self.grid.reduced(_PROBE_SIDE), self.bands[:1]).valid
        facts = {"name": " + ".join(each.asset.name for each in tiles), "valid_share": round(float(held.mean()), 4)}
        size = {"width": self.grid.width, "height": self.grid.height, "footprint": self.grid.footprint()}
        self.asset = first.asset.model_copy(update=facts | size)

    def corrected(self, corrections: Mapping[str, Any]) -> "Mosaic":
        return Mosaic([each.corrected(corrections) for each in self._tiles])

    def _overview(self) -> Pixels:
        return self.read(self.overview_grid)

    def read(
        self, grid: Grid | None = None, bands: Sequence[str] | None = None, resampling: Resampling = "average"
    ) -> Pixels:
        joined, *others = (each.read(grid or self.grid, bands or self.bands, resampling) for each in self._tiles)
        for other in others:
            new = other.valid & ~joined.valid
            for mine, theirs in ((joined.data, other.data), (joined.cloud, other.cloud), (joined.shadow, other.shadow)):
                if mine is not None and theirs is not None:
                    np.copyto(mine, theirs, where=new)
            joined.valid[new] = True
        return joined


def are_tiles(one: Scene, other: Scene) -> bool:
    """Whether they are of one kind, and show the same wherever both have data."""
    kinds = {(each.bands, each.units, each.has_cloud_mask, each.grid.georeferenced) for each in (one, other)}
    # A class map's codes are read from one file, so its tiles are not joined.
    if len(kinds) > 1 or not one.grid.georeferenced or one.units == "classes":
        return False
    if (one.files, one.asset.name) == (other.files, other.asset.name):
        return False
    (left, right), (top, bottom) = _span(other.grid, one.grid)
    if min(right, one.grid.width) <= max(left, 0) or min(bottom, one.grid.height) <= max(top, 0):
        return True
    shared = one.grid.window(left, top, right - left, bottom - top).reduced(_PROBE_SIDE)
    mine, theirs = (each.read(shared) for each in (one, other))
    first, second = (each.data[:, mine.valid & theirs.valid] for each in (mine, theirs))
    if not first.size:
        return True
    return bool(np.mean(abs(first - second).mean(axis=0) > _APART * abs(first).mean()) < _MOST_APART)


def _span(grid: Grid, on: Grid) -> list[tuple[int, int]]:
    """Its first and last columns, and rows, in the other's pixels."""
    places = grid.locate_in(on, *grid.mesh(9))
    return [(math.floor(np.nanmin(each) + 1e-3), math.ceil(np.nanmax(each) - 1e-3)) for each in places]


def _around(tiles: Sequence[Scene]) -> Grid:
    first = tiles[0].grid
    spans = np.array([_span(each.grid, first) for each in tiles])
    (left, top), (right, bottom) = spans[..., 0].min(axis=0).tolist(), spans[..., 1].max(axis=0).tolist()
    return Grid(right - left, bottom - top, first.transform @ Affine.translation(left, top), first.crs)
