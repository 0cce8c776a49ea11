"""An image that is read from its overview, which is in memory, and never from its files."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from satquery.sources.files.resample import Resampling
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels, Scene


class CoarseScene(Scene):
    def __init__(self, scene: Scene) -> None:
        vars(self).update(vars(scene))
        self._whole = scene.overview

    def _overview(self) -> Pixels:
        return self._whole

    def read(
        self, grid: Grid | None = None, bands: Sequence[str] | None = None, resampling: Resampling = "average"
    ) -> Pixels:
        """Each pixel takes the nearest of the overview's, which are averages already."""
        grid, held, names = grid or self.grid, self.overview, tuple(bands or self.bands)
        places, inside = grid.nearest_in(held.grid)
        data = np.stack([held.band(name).take(places) for name in names])
        data[:, ~inside] = np.nan
        cloud, shadow = (None if mask is None else mask.take(places) & inside for mask in (held.cloud, held.shadow))
        valid = np.isfinite(data).all(axis=0)
        return replace(held, data=data, bands=names, valid=np.asarray(valid), cloud=cloud, shadow=shadow, grid=grid)
