"""The rim of noise on Sentinel-1 scenes from before March 2018. It is dark, so it would pass for water."""

import numpy as np
from scipy import ndimage

# Like-polarised dB. Calm water stays above the first, and a rim with no blank beside it must be darker still.
_BESIDE_BLANK_DB, _BESIDE_FRAME_DB = -28.0, -32.0
_CROSS_BELOW_DB = 8.0
_LAND_DB = -9.0  # what the bright part of an uncalibrated image is taken for
_LEAST_LENGTH, _LENGTH_TO_WIDTH = 24, 3
_WIDEST_M = 10_000
_RISE_DB, _RISE_PIXELS = 0.7, 3


def border_noise(
    decibels: np.ndarray, *, like_polarised: bool, calibrated: bool, pixel_m: float | None
) -> np.ndarray | None:
    """Where one band has a long, narrow strip along the edge of its data that is darker than any water."""
    held = np.isfinite(decibels)
    if not held.any():
        return None
    if calibrated:
        decibels = decibels + (0 if like_polarised else _CROSS_BELOW_DB)
    else:
        decibels = decibels + _LAND_DB - np.percentile(decibels[held], 75)
    weight = np.maximum(ndimage.uniform_filter(held.astype("float32"), 3), 0.01)
    level = np.where(held, ndimage.uniform_filter(np.where(held, decibels, 0), 3) / weight, np.nan)
    if not (level < _BESIDE_BLANK_DB).any():
        return None
    parts = ndimage.label(np.pad(~held, 1, constant_values=True))[0]
    outside, widest = parts == parts[0, 0], _WIDEST_M / (pixel_m or 10)
    noise = np.zeros_like(held)
    if (blank := outside[1:-1, 1:-1]).any():
        noise |= _rims(level, blank, _BESIDE_BLANK_DB, widest)
    if calibrated:
        noise |= _rims(np.pad(level, 1, constant_values=np.nan), outside, _BESIDE_FRAME_DB, widest)[1:-1, 1:-1]
    # The pixels at both sides of a rim are partly noise.
    return ndimage.binary_dilation(noise, np.ones((3, 3))) if noise.any() else None


def _rims(level: np.ndarray, outside: np.ndarray, under: float, widest: float) -> np.ndarray:
    distance, nearest = ndimage.distance_transform_edt(~outside, return_indices=True)
    depth = distance.round().astype(int)
    parts, count = ndimage.label(level < under, np.ones((3, 3)))
    length, area = (np.bincount(each, minlength=count + 1) for each in (parts[depth == 1], parts.ravel()))
    width = area / np.maximum(length, 1)
    is_rim = (length >= np.maximum(_LEAST_LENGTH, _LENGTH_TO_WIDTH * width)) & (width < widest)
    noise = np.zeros(level.shape, bool)
    for number in np.flatnonzero(is_rim[1:]) + 1:
        rim, shore = parts == number, np.zeros(level.shape, bool)
        shore[tuple(nearest[:, rim])] = True
        behind = shore[tuple(nearest)] & np.isfinite(level)
        noise |= rim | (behind & (depth < _faded(level[behind], depth[behind], int(width[number]))))
    return noise


def _faded(level: np.ndarray, depth: np.ndarray, start: int) -> int:
    """Noise can fade into the ground. This is the depth at which the level stops rising, as it does on water too."""
    profile = np.bincount(depth, level) / np.maximum(np.bincount(depth), 1)
    rising = profile[start + _RISE_PIXELS :] > profile[start : max(len(profile) - _RISE_PIXELS, 0)] + _RISE_DB
    return start + int(np.append(rising, False).argmin())
