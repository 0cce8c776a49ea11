"""What every method gives: a score for each pixel of any window."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy import ndimage

from satquery.sources.grid import Grid

_BLUR_LINES = 16


@dataclass(frozen=True)
class Scores:
    """Above 0 is yes. One unit is a clear step, and is also the full reach of the sensitivity setting."""

    value: np.ndarray
    valid: np.ndarray
    cloud: np.ndarray | None = None
    kind: np.ndarray | None = None  # for change, an index into the evidence's `kinds`
    faint: np.ndarray | None = None  # worth drawing even where it is too slight to count


@dataclass(frozen=True)
class Evidence:
    scores: Callable[[Grid], Scores]
    method: str
    warnings: list[str] = field(default_factory=list)
    opinion: bool = False  # a model's, not a measurement
    kinds: tuple[str, ...] = ()


def smooth(values: np.ndarray, valid: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of the last two axes that takes nothing from invalid pixels."""
    if valid.all():
        return blur(values, sigma)
    return blur(np.where(valid, values, 0), sigma) / np.maximum(blur(valid.astype("float32"), sigma), 1e-6)


def blur(values: np.ndarray, sigma: float) -> np.ndarray:
    """SciPy's filter as products with small matrices, which is several times faster. It needs finite values."""
    reach, (height, width) = int(3 * sigma + 0.5), values.shape[-2:]
    dtype = np.result_type(values, np.float32)
    across, blurred = np.empty((height, width), dtype), np.empty(values.shape, dtype)

    def parts(length: int) -> list[tuple[slice, slice, np.ndarray]]:
        found = []
        for start in range(0, length, _BLUR_LINES):
            stop = min(start + _BLUR_LINES, length)
            low, high = max(start - reach, 0), min(stop + reach, length)
            found.append((slice(start, stop), slice(low, high), _weights(high - low, sigma)[start - low : stop - low]))
        return found

    rows, columns = parts(height), [(to, of, weights.T.copy()) for to, of, weights in parts(width)]
    for plane in np.ndindex(values.shape[:-2]):
        for to, of, weights in columns:
            np.matmul(values[plane][:, of], weights, out=across[:, to])
        for to, of, weights in rows:
            np.matmul(weights, across[of], out=blurred[plane][to])
    return blurred


@lru_cache(maxsize=256)
def _weights(length: int, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(np.eye(length, dtype="float32"), sigma, axis=0, truncate=3)


def grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    return ndimage.maximum_filter(mask, 2 * pixels + 1) if mask.any() else mask


def near_a_core(value: np.ndarray, core: np.ndarray, reach: int) -> np.ndarray:
    """Scores that stay positive only within `reach` pixels of a positive `core`. Noise has no such cores."""
    return np.minimum(value, ndimage.maximum_filter(core, 2 * reach + 1))
