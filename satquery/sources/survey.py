"""One pass over an image's pixels: a reduced copy, and the measurements that say what it is."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from satquery.sources.band_set import Band, BandSet
from satquery.sources.bands import CLOUD_MASKS
from satquery.sources.files.picture import MAX_CLASSES
from satquery.sources.files.resample import Resampling
from satquery.sources.grid import Grid

# Undeclared constants that lie far outside a band's physical range, and so stand for no data.

_SAMPLE_VALUES = 250_000  # from one block of one band
_TOTAL_VALUES = 8_000_000
_ENDS = 3  # how many of the lowest and of the highest values are tried
_FEW_LEVELS = 32
_THERMAL_FROM = 30_000  # a band that stays above it tells nothing of the others' scale
_MODIS_INDEX_FILL = -3000  # within an index's range, but under the least value that the product holds
_TYPE_LIMITS = (32767, -32767, 65535, 2**31 - 1, -(2**31), 1 - 2**31, 2**32 - 1)
_INDEX = re.compile(r"(?<![a-z])([gm]?nd[a-z]{2}|evi2?|[mo]?savi|d?nbr2?|index)(?![a-z])", re.IGNORECASE)


class FillFinder:
    """Samples stored values as they are read, since an average would blur a constant."""

    def __init__(self, band_set: BandSet) -> None:
        self._band_set = band_set
        self._seen: dict[Band, list[np.ndarray]] = defaultdict(list)
        self._budget = _TOTAL_VALUES / len(band_set.bands) / (band_set.grid.width * band_set.grid.height)

    def watch(self, band: Band, block: np.ndarray, gap: np.ndarray | None) -> None:
        wanted = min(_SAMPLE_VALUES, max(self._budget * block.size, 4096))
        step = math.isqrt(int(block.size / wanted)) | 1
        picked = block[::step, ::step]
        self._seen[band].append(picked.flatten() if gap is None else picked[~gap[::step, ::step]])

    def mark_fills(self, categorical: bool) -> BandSet:
        """The set with each band's fills, or the same set if there are none."""
        band_set = self._band_set
        # Any number may name a class. But an even index with a fill looks like a class map too.
        if categorical and (band_set.header.dtype.itemsize == 1 or not self._is_index(band_set.bands[0])):
            return band_set
        levels = {
            band: _levels(values)
            for band, blocks in self._seen.items()
            if self._holds_measurements(band) and np.isfinite(values := np.concatenate(blocks)).any()
        }
        bodies = {band: _body(*levels[band]) for band in levels}
        # One band can be dark all over, so the others tell what scale it is on.
        tops = {band: high for band, (low, _, high) in bodies.items() if low < _THERMAL_FROM}
        scene_top = max([high for band, high in tops.items() if band.label] or tops.values(), default=0)
        saturated = sum(values[-1] == 65535 for values, _ in levels.values())
        # Where 65,535 is white, it is saturation. It is not in Landsat's counts, nor in one band alone.
        is_landsat = all(low > 6000 for low, _, _ in bodies.values())
        fills = {}
        for band, (values, counts) in levels.items():
            if self._is_index(band):
                fills[band] = _index_fills(values, counts, bodies[band])
            elif values.dtype.itemsize > 1:
                never_white = is_landsat or (saturated == 1 and len(levels) > 2)
                limits = _limits(values, bodies[band], scene_top, len(levels) > 1 or bool(band.label), never_white)
                fills[band] = _outside(values, counts, *limits)
        if not any(fills.values()):
            return band_set
        return replace(band_set, bands=tuple(replace(band, fills=fills.get(band, ())) for band in band_set.bands))

    def _holds_measurements(self, band: Band) -> bool:
        if band == self._band_set.cloud or band.label in CLOUD_MASKS or band.header.colour == "alpha":
            return False
        return band.raster.header.dtype.itemsize > 1 or self._is_index(band)

    def _is_index(self, band: Band) -> bool:
        named = self._band_set.names[:1] if len(self._band_set.bands) == 1 and not band.label else ()
        return bool(_INDEX.search(" ".join([band.header.description[:200], *named])))


def _levels(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value that occurs, and how often. Counting 16 bits is several times faster than sorting them."""
    if values.dtype.kind == "f" or values.itemsize > 2:
        return np.unique(values[np.isfinite(values)], return_counts=True)
    least = np.iinfo(values.dtype).min
    counts = np.bincount(np.subtract(values, least, dtype=np.intp))
    held = np.flatnonzero(counts)
    return (held + least).astype(values.dtype), counts[held]


def _ends(values: np.ndarray, counts: np.ndarray) -> list[int]:
    """The positions of the outermost values that are constants, and not the tail of the measurements."""
    found = []
    inner = slice(_ENDS, -_ENDS)
    for position in sorted({*range(len(values))[:_ENDS], *range(len(values))[-_ENDS:]}):
        value = float(values[position])
        if len(values) <= _FEW_LEVELS and values.dtype.kind != "f" and value >= 0 and not _is_customary(value):
            continue  # flags and classes are all constants
        near = counts[inner][abs(values[inner] - np.float64(value)) <= 0.1 * abs(value)].sum()
        # Enlarging an image repeats every value, so a constant must be commoner than those of the tail beside it.
        tail = counts[inner][:9] if position < _ENDS else counts[inner][-9:]
        typical = np.median(tail) if len(values) > _FEW_LEVELS else 1
        if (counts[position] >= 3 * typical or _is_customary(value)) and counts[position] > 10 * near:
            found.append(position)
    return found


def _is_customary(value: float) -> bool:
    return value in (*_TYPE_LIMITS, _MODIS_INDEX_FILL) or bool(re.fullmatch(r"-?9{3,}|-99|255", f"{value:.0f}"))


def _body(values: np.ndarray, counts: np.ndarray) -> tuple[float, float, float]:
    """The low, middle and high of a band, leaving out the constants at its ends."""
    kept = np.ones(len(values), bool)
    kept[_ends(values, counts)] = False
    if not kept.any():  # a band of constants alone: the smallest is the likeliest to be a measurement
        size = np.where(values == 0, np.inf, abs(values.astype(float)))
        value = float(values[size.argmin()])
        return (0, 0, 0) if _is_customary(value) else (value, value, value)
    total = np.cumsum(counts[kept])
    low, middle, high = values[kept][np.searchsorted(total, total[-1] * np.array([0.01, 0.5, 0.99]))].tolist()
    return low, middle, high


def _limits(
    values: np.ndarray, body: tuple[float, float, float], scene_top: float, is_band: bool, never_white: bool
) -> tuple[float, float]:
    """The range that a band could hold, going by the kind of quantity that its other values suggest."""
    low, middle, high = body
    size = max(abs(low), abs(high))
    fractional = values.dtype.kind == "f" and bool((values % 1).any())
    if fractional and size <= 2:  # reflectance, radar power or an index
        return -0.5 if is_band and low > -0.1 else min(-1.01, 1.5 * low), max(2, 3 * high)
    if middle < -2 and low > -70:  # dB
        return -70, max(60, 3 * high)
    if fractional and size <= 400:  # radiance, temperature, slope, low ground
        return min(-90, 3 * low), max(250, 3 * high)
    least = 0.5 if low > 5000 else min(-98 if low >= 0 else -500, 3 * low)
    top = max(high, scene_top)
    if top <= 16_000:  # reflectance × 10,000, height or counts of up to 14 bits
        return least, 9998 if not is_band and high < 3000 and values[-1] == 9999 else 20_000
    return least, 65_534 if never_white and high < 40_000 else max(65_535, 3 * top)


def _index_fills(values: np.ndarray, counts: np.ndarray, body: tuple[float, float, float]) -> tuple[float, ...]:
    size = max(abs(body[0]), abs(body[2]))
    if values.dtype == np.uint8:  # stretched over the byte, where 255 is data if the values run up to it
        return (255,) if values[-1] == 255 and counts[-1] > 10 * counts[values > 250][:-1].sum() else ()
    full = next((full for full in (1, 100, 10_000) if size <= 1.3 * full), size)
    found = _outside(values, counts, min(-1.05 * full, 1.5 * body[0]), max(1.05 * full, 1.2 * body[2]))
    if full == 10_000:
        constants = values[_ends(values, counts)].tolist()
        found += tuple(value for value in constants if value == _MODIS_INDEX_FILL)
    return found


def _outside(values: np.ndarray, counts: np.ndarray, least: float, most: float) -> tuple[float, ...]:
    return tuple(value for value in values[_ends(values, counts)].tolist() if not least <= value <= most)


OVERVIEW_SIDE = 1024
_OVERVIEW_VALUES = 16 * OVERVIEW_SIDE**2  # an image of more bands gets a smaller overview
_PATCH_SIDE = 192
_SAMPLE_SIDE = 256


@dataclass(frozen=True)
class PixelSurvey:
    """Holds stored values only, so that it stays true under any correction."""

    band_set: BandSet
    grid: Grid
    values: np.ndarray  # float32 (bands, rows, columns), NaN where there is no data
    fill: float | None  # an undeclared value that stands for no data
    categorical: bool

    @cached_property
    def samples(self) -> list[np.ndarray]:
        """For each band, an even sample of the values that it holds."""
        held = [band[~np.isnan(band)] for band in self.values]
        return [values[:: values.size // _SAMPLE_SIDE**2 | 1].copy() for values in held]

    def percentile(self, percent: float) -> np.ndarray:
        """For each band; NaN for one that is empty."""
        return np.array([np.percentile(sample, percent) if sample.size else np.nan for sample in self.samples])

    @cached_property
    def patch(self) -> np.ndarray:
        """A piece of the first band at full resolution, for texture, which reduction smooths away."""
        return _patch(self.band_set, self.grid, self.values, self.fill)

    @cached_property
    def is_grey(self) -> bool:
        """Whether the first three bands are copies of each other, give or take lossy compression."""
        if len(self.values) not in (3, 4):
            return False
        spread = np.ptp(self.values[:3], axis=0)
        tolerance = 2 if self.band_set.header.dtype == np.uint8 else 0
        return bool((spread > tolerance).sum() < 0.001 * np.isfinite(spread).sum())


def survey(band_set: BandSet) -> PixelSurvey:
    grid = band_set.grid.reduced(min(OVERVIEW_SIDE, math.isqrt(_OVERVIEW_VALUES // len(band_set.bands))))
    palette = band_set.header.palette
    categorical = palette is not None and not _is_grey_ramp(list(palette.values()))
    resampling: Resampling = "nearest" if categorical else "average"
    finder = FillFinder(band_set)
    values = band_set.read(band_set.bands, grid, resampling, watch=finder.watch)
    reduced = grid.shape != band_set.grid.shape
    if not categorical and len(values) == 1 and _is_patchwork(_patch(band_set, grid, values, None), least=1):
        picked = band_set.read(band_set.bands, grid, "nearest") if reduced else values
        if categorical := _is_patchwork(picked[0], least=2):
            values = picked
    if (marked := finder.mark_fills(categorical)) is not band_set:
        band_set, values = marked, marked.read(marked.bands, grid, "nearest" if categorical else resampling)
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
    return band_set.read(band_set.bands[:1], window, "nearest", fill)[0]


def _is_grey_ramp(colours: list[tuple[int, ...]]) -> bool:
    return len(colours) > MAX_CLASSES and all(colour[:3] == (index,) * 3 for index, colour in enumerate(colours))


def _is_patchwork(band: np.ndarray, least: int) -> bool:
    """Whether a few whole numbers lie in patches, as in a class map."""
    levels = np.unique(band[~np.isnan(band)])
    if not least <= len(levels) <= MAX_CLASSES or (levels % 1).any():
        return False
    steps = np.diff(band, axis=1)
    return bool((steps == 0).sum() > 0.6 * np.isfinite(steps).sum())


def _undeclared_fill(band_set: BandSet, values: np.ndarray) -> float | None:
    bands: np.ndarray = values[[band.header.colour != "alpha" or len(values) == 1 for band in band_set.bands]]
    if band_set.header.dtype != np.uint8:
        # A sensor with this many levels all but never reads exactly zero in every band.
        if ((bands == 0) | np.isnan(bands)).all(axis=0)[(bands == 0).any(axis=0)].sum() > 0.001 * bands[0].size:
            return 0
        return 65535 if _is_border((abs(bands - 65535) < 0.5).all(axis=0), corners=2) else None
    if any(band.header.nodata is not None for band in band_set.bands):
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
        gaps[:] = gaps[[band.header.colour != "alpha" for band in band_set.bands]].all(axis=0)
    if reduced:  # the pixels beside a gap were averaged with its fill
        gaps[:, 1:] |= gaps[:, :-1].copy()
        gaps[:, :-1] |= gaps[:, 1:].copy()
        gaps[:, :, 1:] |= gaps[:, :, :-1].copy()
        gaps[:, :, :-1] |= gaps[:, :, 1:].copy()
    values[gaps] = np.nan
