"""Painted ground for the cover network: nine bands of top-of-atmosphere reflectance, and a stand-in teacher."""

import numpy as np
import rasterio
from affine import Affine

from satquery.methods.cover_inputs import BANDS, COVERS

SPECTRA = {
    "water": (0.095, 0.07, 0.04, 0.035, 0.03, 0.028, 0.022, 0.006, 0.004),
    "forest": (0.082, 0.066, 0.04, 0.07, 0.19, 0.24, 0.235, 0.11, 0.045),
    "snow": (0.8, 0.77, 0.8, 0.8, 0.78, 0.75, 0.71, 0.06, 0.06),
}


def paint(covers, seed=0):
    """Reflectance for a map of indices into SPECTRA. Only the forest is rough."""
    noise = np.random.default_rng(seed).normal(size=covers.shape) * np.where(covers == 1, 0.08, 0.005)
    return (np.array(list(SPECTRA.values())).T[:, covers] * (1 + noise)).astype(np.float32)


def patchwork(shape, side=16, seed=0):
    blocks = np.random.default_rng(seed).integers(len(SPECTRA), size=[-(-length // side) for length in shape])
    return blocks.repeat(side, 0).repeat(side, 1)[: shape[0], : shape[1]]


def nearest_spectrum(reflectance):
    distances = [np.abs(reflectance.T - spectrum).sum(-1).T for spectrum in SPECTRA.values()]
    covers = np.array([COVERS.index(name) for name in SPECTRA])[np.argmin(distances, 0)]
    return (covers == np.arange(len(COVERS))[:, None, None]).astype(np.float32)


def write_date(path, reflectance, level="toa", names=BANDS, pixel_size=10):
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = reflectance.shape
    grid = {"crs": "EPSG:32631", "transform": Affine(pixel_size, 0, 5e5, 0, -pixel_size, 5e6)}
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype="uint16", nodata=0, **grid) as file:
        file.write((np.nan_to_num(reflectance) * 1e4).round().astype("uint16"))
        file.descriptions = names
        file.update_tags(LEVEL=level)
