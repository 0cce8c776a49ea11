"""Small painted scenes whose right answers are known."""

from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine

BANDS = ("blue", "green", "red", "nir")
UTM = "EPSG:32631"

# Reflectance × 10,000 in the order of SPECTRUM, then VV and VH backscatter in dB.
SPECTRUM = ("blue", "green", "red", "nir", "swir16", "swir22")
COVERS = {
    "forest": ((260, 520, 310, 3400, 1500, 650), (-8, -14)),
    "water": ((520, 640, 380, 170, 80, 60), (-21, -28)),
    "soil": ((1250, 1650, 2150, 2800, 3500, 2900), (-12, -20)),
    "town": ((1400, 1500, 1650, 2000, 2500, 2300), (-2, -10)),
    "cloud": ((7400, 7300, 7400, 7600, 5600, 4300), (-8, -14)),
}
TOP_QUARTER = np.s_[:16]  # of the default size


def origin(east=600_000.0, north=5_200_000.0, pixel=10.0):
    """A north-up transform with its top left corner at `east`, `north`."""
    return Affine(pixel, 0, east, 0, -pixel, north)


def optical(ground="forest", patch=None, where=TOP_QUARTER, *, bands=BANDS, size=64, seed=0):
    """Noisy uint16 reflectance × 10,000 of `ground`, with the cover `patch` at `where`."""
    chosen = [SPECTRUM.index(band) for band in bands]
    values = _cover(COVERS[ground][0], patch and COVERS[patch][0], where, size)[chosen]
    return (values * np.random.default_rng(seed).normal(1, 0.03, values.shape)).astype("uint16")


def radar(ground="forest", patch=None, where=TOP_QUARTER, *, decibels=True, size=64, seed=0):
    """Speckled float32 VV and VH backscatter, in dB or as linear power."""
    power = 10 ** (_cover(COVERS[ground][1], patch and COVERS[patch][1], where, size) / 10)
    power *= np.random.default_rng(seed).gamma(5, 1 / 5, power.shape)
    return (10 * np.log10(power) if decibels else power).astype("float32")


def landscape(size=128, seed=0):
    """A uint8 RGB picture, (3, size, size), of random plots: each seed is another place."""
    random = np.random.default_rng(seed)
    values = np.full((3, size, size), 110.0)
    for _ in range(60):
        (top, left), (height, width) = random.integers(0, size, 2), random.integers(size // 16, size // 4, 2)
        values[:, top : top + height, left : left + width] = random.uniform(50, 190) + random.normal(0, 12, (3, 1, 1))
    return (values + random.normal(0, 4, values.shape)).clip(1, 254).astype("uint8")


def write_tiff(path, data, bands=None, *, date=None, tags=None, scale=None, offset=None, **profile):
    """Write (bands, rows, columns) at 10 m in UTM; `profile` overrides any rasterio creation option."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    data = data[None] if data.ndim == 2 else data
    count, height, width = data.shape
    profile = {"driver": "GTiff", "crs": UTM, "transform": origin(), **profile}
    with rasterio.open(path, "w", width=width, height=height, count=count, dtype=data.dtype, **profile) as file:
        file.write(data)
        file.update_tags(**(tags or {}), **({"ACQUISITION_DATE": date} if date else {}))
        if bands:
            file.descriptions = tuple(bands)
        if scale is not None:
            file.scales, file.offsets = [scale] * count, [offset or 0] * count
    return path


def optical_tiff(path, ground="forest", patch=None, *, seed=0, **options):
    """A named four-band optical GeoTIFF; `options` go to `write_tiff`."""
    return write_tiff(path, optical(ground, patch, seed=seed), BANDS, **options)


def radar_tiff(path, ground="forest", patch=None, *, seed=0, **options):
    """A VV and VH GeoTIFF in dB, on the same grid as `optical_tiff`."""
    return write_tiff(path, radar(ground, patch, seed=seed), ("VV", "VH"), **options)


def _cover(ground, patch, where, size):
    values = np.empty((size, size, len(ground)))
    values[:] = ground
    if patch:
        values[where] = patch
    return np.moveaxis(values, -1, 0)
