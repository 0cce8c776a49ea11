"""Cloud and cloud shadow, from the masks that products come with."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from satquery.sources.band_set import Band, BandSet
from satquery.sources.bands import CLOUD_MASKS
from satquery.sources.grid import Grid
from satquery.sources.products import MASKS

_GLANCE, _LOOK = 64, 512  # pixels a side


def choose_mask(band_set: BandSet, candidates: Iterable[Band]) -> Band | None:
    """The best mask that says anything. An empty one would pass every cloud for clear sky."""
    ranked = sorted(
        candidates, key=lambda layer: (CLOUD_MASKS.index(str(layer.label)), -layer.raster.header.grid.width)
    )
    return next((layer for layer in ranked if _is_usable(band_set, layer)), None)


def read_clouds(band_set: BandSet, grid: Grid) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Cloud together with its shadow, and the shadow alone; None for what the product does not mark."""
    if band_set.cloud is None:
        return None, None
    mask = MASKS[str(band_set.cloud.label)]
    codes, known = _codes(band_set, band_set.cloud, grid)
    cloud = mask.cloud(codes) & known
    if mask.shadow is None:
        return cloud, None
    shadow = mask.shadow(codes) & known & ~cloud
    return cloud | shadow, shadow


def _is_usable(band_set: BandSet, layer: Band) -> bool:
    if layer.index + MASKS[str(layer.label)].bands > len(layer.raster.header.bands):
        return False
    grid = band_set.grid
    # The middle nearly always settles it, which spares a pass over the file.
    middle = grid.window(grid.width // 2, grid.height // 2, _GLANCE, _GLANCE)
    return any(_codes(band_set, layer, part)[1].any() for part in (middle, grid.reduced(_LOOK)))


def _codes(band_set: BandSet, first: Band, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The mask's bands as whole numbers, and where they say something."""
    mask = MASKS[str(first.label)]
    layers = [replace(first, index=first.index + band) for band in range(mask.bands)]
    values = band_set.read(layers, grid, "nearest")
    codes = np.nan_to_num(values, nan=mask.blank[0], copy=False).clip(0, 65535).astype("uint16")
    return codes, np.asarray(np.isin(codes, mask.blank, invert=True).any(axis=0))
