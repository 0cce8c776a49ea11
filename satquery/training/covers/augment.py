"""Showing a chip as other sensors, processing levels and skies would give it. Its label stays the same."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from torch.nn import functional

from satquery.dispatch.needs import NETWORK_BANDS, NETWORK_PIXELS_M
from satquery.methods.cover_inputs import BANDS, FINEST_PIXEL, NATIVE_PIXEL
from satquery.training.covers.imagery import HAZE, TRANSMITTANCE

NINE_BANDS = tuple(range(len(BANDS)))
FOUR_BANDS = tuple(BANDS.index(band) for band in NETWORK_BANDS)
SIX_BANDS = (*FOUR_BANDS, BANDS.index("swir16"), BANDS.index("swir22"))
_NIR, _RED_EDGE = BANDS.index("nir"), BANDS.index("rededge078")
_AEROSOL = np.array([1, 0.85, 0.7, 0.63, 0.58, 0.53, 0.48, 0.2, 0.12], np.float32)[:, None, None]


def surface(reflectance: np.ndarray) -> np.ndarray:
    return ((reflectance - HAZE) / TRANSMITTANCE).clip(0.001)


def random_light(reflectance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Either level, under another haze, with errors of gain."""
    if rng.random() < 0.5:
        values = (reflectance - HAZE * rng.uniform(0.85, 1.15)) / TRANSMITTANCE
    else:
        values = reflectance + HAZE * rng.uniform(-0.25, 0.2)
    haze = rng.exponential(0.02) if rng.random() < 0.2 else rng.normal(0, 0.003)
    gain = np.exp(rng.normal(0, 0.07) + rng.normal(0, 0.02, HAZE.shape) + rng.normal(0, 0.04) * (_AEROSOL - 0.5))
    values = values * (gain * (1 - 2 * haze * _AEROSOL)) + haze * _AEROSOL
    return values.clip(0.0005).astype(np.float32)


def random_bands(rng: np.random.Generator, pixel_size: float) -> tuple[int, ...]:
    """Coarse pixels are mostly Landsat's, and fine ones have mostly four bands."""
    odds = (0.2, 0.6, 0.15, 0.05) if pixel_size > 22 else (0.45, 0.22, 0.27, 0.06)
    some = tuple(index for index in NINE_BANDS if index in FOUR_BANDS or rng.random() < 0.5)
    return (NINE_BANDS, SIX_BANDS, FOUR_BANDS, some)[rng.choice(4, p=odds)]


def random_pixel_size(rng: np.random.Generator) -> float:
    anywhere = np.exp(rng.uniform(np.log(FINEST_PIXEL), np.log(NETWORK_PIXELS_M[1])))
    return float(rng.choice([NATIVE_PIXEL, NETWORK_PIXELS_M[1], anywhere], p=(0.55, 0.2, 0.25)))


def resize(planes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    if planes.shape[1:] == shape:
        return planes
    tensor = torch.from_numpy(np.ascontiguousarray(planes))[None]
    if planes.shape[1] >= 1.8 * shape[0]:
        return functional.adaptive_avg_pool2d(tensor, shape)[0].numpy()
    return functional.interpolate(tensor, shape, mode="bilinear")[0].numpy()


def random_sensor(reflectance: np.ndarray, present: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """The bands that are present, with a sensor's blur and noise."""
    reflectance = reflectance.copy()
    if _RED_EDGE not in present and rng.random() < 0.5:  # a narrow infrared band misses the water vapour
        reflectance[_NIR] *= rng.uniform(1, 1.12)
    values = reflectance[list(present)]
    if (draw := rng.random()) < 0.3:
        blurred = gaussian_filter(values, rng.uniform(0.4, 0.8), axes=(1, 2), radius=1)
        values = blurred if draw < 0.22 else 1.6 * values - 0.6 * blurred
    if rng.random() < 0.2:
        values += rng.standard_normal(values.shape, np.float32) * rng.uniform(0, 0.003)
    return values


def random_gap(side: int, rng: np.random.Generator) -> np.ndarray:
    """The edge of a swath or the hole of a cloud mask."""
    rows, columns = np.ogrid[:side, :side]
    row, column = rng.uniform(0, side, 2)
    radius = rng.uniform(1, side / 3)
    if rng.random() < 0.5:
        return np.hypot(rows - row, columns - column) < radius
    angle = rng.uniform(0, 2 * np.pi)
    return (rows - side / 2) * np.sin(angle) + (columns - side / 2) * np.cos(angle) > radius
