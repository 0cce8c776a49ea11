"""Undeclared constants that lie far outside a band's physical range, and so stand for no data."""

import math
import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from satquery.sources.band_set import Band, BandSet
from satquery.sources.bands import CLOUD_MASKS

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
        self._budget = _TOTAL_VALUES / len(band_set.layers) / (band_set.grid.width * band_set.grid.height)

    def watch(self, layer: Band, block: np.ndarray, gap: np.ndarray | None) -> None:
        wanted = min(_SAMPLE_VALUES, max(self._budget * block.size, 4096))
        step = math.isqrt(int(block.size / wanted)) | 1
        picked = block[::step, ::step]
        self._seen[layer].append(picked.flatten() if gap is None else picked[~gap[::step, ::step]])

    def mark_fills(self, categorical: bool) -> BandSet:
        """The set with each band's fills, or the same set if there are none."""
        band_set = self._band_set
        # Any number may name a class. But an even index with a fill looks like a class map too.
        if categorical and (band_set.header.dtype.itemsize == 1 or not self._is_index(band_set.layers[0])):
            return band_set
        levels = {
            layer: np.unique(values[np.isfinite(values)], return_counts=True)
            for layer, blocks in self._seen.items()
            if self._holds_measurements(layer) and np.isfinite(values := np.concatenate(blocks)).any()
        }
        bodies = {layer: _body(*levels[layer]) for layer in levels}
        # One band can be dark all over, so the others tell what scale it is on.
        tops = {layer: high for layer, (low, _, high) in bodies.items() if low < _THERMAL_FROM}
        scene_top = max([high for layer, high in tops.items() if layer.label] or tops.values(), default=0)
        saturated = sum(values[-1] == 65535 for values, _ in levels.values())
        # Where 65,535 is white, it is saturation. It is not in Landsat's counts, nor in one band alone.
        is_landsat = all(low > 6000 for low, _, _ in bodies.values())
        fills = {}
        for layer, (values, counts) in levels.items():
            if self._is_index(layer):
                fills[layer] = _index_fills(values, counts, bodies[layer])
            elif values.dtype.itemsize > 1:
                never_white = is_landsat or (saturated == 1 and len(levels) > 2)
                limits = _limits(values, bodies[layer], scene_top, len(levels) > 1 or bool(layer.label), never_white)
                fills[layer] = _outside(values, counts, *limits)
        if not any(fills.values()):
            return band_set
        return replace(band_set, layers=tuple(replace(layer, fills=fills.get(layer, ())) for layer in band_set.layers))

    def _holds_measurements(self, layer: Band) -> bool:
        if layer == self._band_set.cloud or layer.label in CLOUD_MASKS or layer.header.colour == "alpha":
            return False
        return layer.raster.header.dtype.itemsize > 1 or self._is_index(layer)

    def _is_index(self, layer: Band) -> bool:
        named = self._band_set.names[:1] if len(self._band_set.layers) == 1 and not layer.label else ()
        return bool(_INDEX.search(" ".join([layer.header.description[:200], *named])))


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
