"""Adding up true ground area over a grid."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from affine import Affine

from satquery.methods.windows import by_strip
from satquery.query.amount import Amount
from satquery.sources.grid import Grid

_BLOCKS = 128  # to a row; within one, pixels have the same area


@dataclass(frozen=True)
class Tally:
    """The amount of each value of a map."""

    pixels: np.ndarray
    hectares: np.ndarray | None

    def of(self, values: Iterable[int] | np.ndarray) -> Amount:
        chosen = np.fromiter(values, np.intp)
        pixels = round(float(self.pixels[chosen].sum()), 6)  # parts of pixels can leave a rounding error
        hectares = None if self.hectares is None else float(self.hectares[chosen].sum()) if pixels else 0.0
        return Amount(max(round(pixels), int(pixels > 0)), hectares)


class RowRuns(NamedTuple):
    """Stretches of one value along a row. Maps have far fewer of them than pixels, so sums go by them."""

    start: np.ndarray  # in the flattened strip
    length: np.ndarray
    row: np.ndarray  # in the whole grid, as is the column
    column: np.ndarray
    value: np.ndarray
    hectares: np.ndarray


@lru_cache(1)  # every date of a series asks for the same
def _block_hectares(grid: Grid, block: int) -> np.ndarray | None:
    coarse = Grid(-(-grid.width // block), grid.height, grid.transform @ Affine.scale(block, 1), grid.crs)
    return None if (areas := coarse.pixel_area_m2()) is None else areas.astype(float) / (block * 10_000)


class Ground:
    """A grid, or a box of it, with the area of its pixels."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.top, self.left = grid, 0, 0
        self._unjudged: tuple[np.ndarray, int] | None = None
        self._block = -(-grid.width // _BLOCKS)
        self._hectares = _block_hectares(grid, self._block)

    @property
    def scaled(self) -> bool:
        return self._hectares is not None

    def at(self, top: int, left: int) -> "Ground":
        """The same, for arrays that start at this pixel."""
        moved = copy(self)
        moved.top, moved.left = top, left
        return moved

    def with_gaps(self, values: np.ndarray, least: int = 1) -> "Ground":
        """The same, knowing that it is not judged where this map of the whole grid is `least` or more."""
        known = copy(self)
        known._unjudged = values, least
        return known

    def gaps(self, rows: slice, width: int) -> np.ndarray | None:
        """Which pixels of these rows are not judged, or None if all are."""
        if self._unjudged is None:
            return None
        values, least = self._unjudged
        gaps = values[self.top + rows.start : self.top + rows.stop, self.left : self.left + width] >= least
        return gaps if gaps.any() else None

    def hectares_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Of these pixels of the whole grid; 1 each without a scale."""
        return np.ones(len(rows)) if self._hectares is None else self._hectares[rows, columns // self._block]

    def runs(self, strip: np.ndarray, rows: slice) -> RowRuns:
        starts = np.ones(strip.shape, bool)
        np.not_equal(strip[:, 1:], strip[:, :-1], out=starts[:, 1:])
        starts[:, -self.left % self._block :: self._block] = True
        start = np.flatnonzero(starts)
        length = np.diff(start, append=strip.size)
        row, column = np.divmod(start, strip.shape[1])
        value = strip[row, column]
        row, column = row + (rows.start + self.top), column + self.left
        return RowRuns(start, length, row, column, value, length * self.hectares_at(row, column))

    def tally(self, values: np.ndarray) -> Tally:
        return self.tally_of(values.shape, values.__getitem__)

    def tally_of(self, shape: tuple[int, ...], strip: Callable[[slice], np.ndarray], size: int = 256) -> Tally:
        """Of a map with values under `size`, which is made a strip at a time."""

        def count(rows: slice) -> np.ndarray:
            values = strip(rows)
            if self._hectares is not None and values.shape[1] == self.grid.width and values.min() == values.max():
                widths = np.diff(np.arange(0, self.grid.width, self._block), append=self.grid.width)
                hectares = (self._hectares[self.top :][rows] * widths).sum()
                return np.outer([values.size, hectares], np.arange(size) == values.flat[0])
            runs = self.runs(values, rows)
            return np.array([np.bincount(runs.value, weights, size) for weights in (runs.length, runs.hectares)])

        pixels, hectares = sum(by_strip(shape, count), np.zeros((2, size)))
        return Tally(pixels.astype(np.int64), hectares if self.scaled else None)

    def amount(self, mask: np.ndarray) -> Amount:
        return self.tally(mask.view(np.uint8)).of([1])
