"""One pass over an image's pixels: a reduced copy, and the measurements that say what it is."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from satquery.sources.band_set import BandSet
from satquery.sources.files.picture import MAX_CLASSES
from satquery.sources.files.resample import Resampling
from satquery.sources.fill import FillFinder
from satquery.sources.grid import Grid

OVERVIEW_SIDE = 1024
_OVERVIEW_VALUES = 16 * OVERVIEW_SIDE**2  # an image of more bands gets a smaller overview
_PATCH_SIDE = 192
_SAMPLE_SIDE = 256


@dataclass(frozen=True)
class PixelSurvey:
    """Holds stored values only, so that it stays true under any correction."""

    band_set: BandSet
    grid: Grid
    values: np.ndarray  # float32 (layers, rows, columns), NaN where there is no data
    fill: float | None  # an undeclared value that stands for no data
    categorical: bool

    @cached_property
    def samples(self) -> list[np.ndarray]:
        """For each layer, an even sample of the values that it holds."""
        held = [layer[~np.isnan(layer)] for layer in self.values]
        return [values[:: values.size // _SAMPLE_SIDE**2 | 1].copy() for values in held]

    def percentile(self, percent: float) -> np.ndarray:
        """For each layer; NaN for one that is empty."""
        return np.array([np.percentile(sample, percent) if sample.size else np.nan for sample in self.samples])

    @cached_property
    def patch(self) -> np.ndarray:
        """A piece of the first layer at full resolution, for texture, which reduction smooths away."""
        return _patch(self.band_set, self.grid, self.values, self.fill)

    @cached_property
    def is_grey(self) -> bool:
        """Whether the first three layers are copies of each other, give or take lossy compression."""
        if len(self.values) not in (3, 4):
            return False
        spread = np.ptp(self.values[:3], axis=0)
        tolerance = 2 if self.band_set.header.dtype == np.uint8 else 0
        return bool((spread > tolerance).sum() < 0.001 * np.isfinite(spread).sum())


def survey(band_set: BandSet) -> PixelSurvey:
    grid = band_set.grid.reduced(min(OVERVIEW_SIDE, math.isqrt(_OVERVIEW_VALUES // len(band_set.layers))))
    palette = band_set.header.palette
    categorical = palette is not None and not _is_grey_ramp(list(palette.values()))
    resampling: Resampling = "nearest" if categorical else "average"
    finder = FillFinder(band_set)
    values = band_set.read(band_set.layers, grid, resampling, watch=finder.watch)
    reduced = grid.shape != band_set.grid.shape
    if not categorical and len(values) == 1 and _is_patchwork(_patch(band_set, grid, values, None), least=1):
        picked = band_set.read(band_set.layers, grid, "nearest") if reduced else values
        if categorical := _is_patchwork(picked[0], least=2):
            values = picked
    if (marked := finder.mark_fills(categorical)) is not band_set:
        band_set, values = marked, marked.read(marked.layers, grid, "nearest" if categorical else resampling)
        categorical = categorical and _is_patchwork(values[0], least=2)
    fill = None if categorical else _undeclared_fill(band_set, values)
    if fill is not None:
        _blank(band_set, values, fill, reduced)
    values.flags.writeable = False
    return PixelSurvey(band_set, grid, values, fill, categorical)


def _patch(band_set: BandSet, grid: Grid, values: np.ndarray, fill: float | None) -> np.ndarray:
    if grid.shape == band_set.grid.shape:
        return values[0]
    rows, columns = np.nonzero(abs(values[0]) > 0)
    if not rows.size:
        return values[0]
    central = np.argmin(np.hypot(rows - rows.mean(), columns - columns.mean()))
    column, row = grid.locate_in(band_set.grid, columns[central], rows[central])
    window = band_set.grid.window(int(column) - _PATCH_SIDE // 2, int(row) - _PATCH_SIDE // 2, _PATCH_SIDE, _PATCH_SIDE)
    return band_set.read(band_set.layers[:1], window, "nearest", fill)[0]


def _is_grey_ramp(colours: list[tuple[int, ...]]) -> bool:
    return len(colours) > MAX_CLASSES and all(colour[:3] == (index,) * 3 for index, colour in enumerate(colours))


def _is_patchwork(layer: np.ndarray, least: int) -> bool:
    """Whether a few whole numbers lie in patches, as in a class map."""
    levels = np.unique(layer[~np.isnan(layer)])
    if not least <= len(levels) <= MAX_CLASSES or (levels % 1).any():
        return False
    steps = np.diff(layer, axis=1)
    return bool((steps == 0).sum() > 0.6 * np.isfinite(steps).sum())


def _undeclared_fill(band_set: BandSet, values: np.ndarray) -> float | None:
    bands: np.ndarray = values[[layer.header.colour != "alpha" or len(values) == 1 for layer in band_set.layers]]
    if band_set.header.dtype != np.uint8:
        # A sensor with this many levels all but never reads exactly zero in every band.
        if ((bands == 0) | np.isnan(bands)).all(axis=0)[(bands == 0).any(axis=0)].sum() > 0.001 * bands[0].size:
            return 0
        return 65535 if _is_border((abs(bands - 65535) < 0.5).all(axis=0), corners=2) else None
    if any(layer.header.nodata is not None for layer in band_set.layers):
        return None
    # Shadow and cloud reach black and white too, so in 8 bits the shape must be that of a border.
    if _is_border((bands == 0).all(axis=0), corners=1):
        return 0
    return 255 if _is_border(bands.min(axis=0) > 254.99, corners=4) else None


def _is_border(blank: np.ndarray, corners: int) -> bool:
    """Whether the blank pixels reach in from the frame's edge as solid runs, and hardly occur elsewhere."""
    rim = np.concatenate([blank[0], blank[-1], blank[:, 0], blank[:, -1]])
    if blank[[0, 0, -1, -1], [0, -1, 0, -1]].sum() < corners or rim.mean() < 0.1 or blank.all():
        return False
    reached = np.zeros_like(blank)
    for turns in range(4):
        reached |= np.rot90(np.logical_and.accumulate(np.rot90(blank, turns), axis=0), -turns)
    return bool(reached.sum() > 0.95 * blank.sum())


def _blank(band_set: BandSet, values: np.ndarray, fill: float, reduced: bool) -> None:
    """Apply the fill as BandSet.read would have, which spares a second pass over the file."""
    gaps = abs(values - fill) <= fill * 1e-5
    if band_set.header.dtype == np.uint8 and len(band_set.rasters) == 1:
        gaps[:] = gaps[[layer.header.colour != "alpha" for layer in band_set.layers]].all(axis=0)
    if reduced:  # the pixels beside a gap were averaged with its fill
        gaps[:, 1:] |= gaps[:, :-1].copy()
        gaps[:, :-1] |= gaps[:, 1:].copy()
        gaps[:, :, 1:] |= gaps[:, :, :-1].copy()
        gaps[:, :, :-1] |= gaps[:, :, 1:].copy()
    values[gaps] = np.nan
