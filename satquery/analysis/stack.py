"""Dated observations of one place, on one grid. One image is a stack of one."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from satquery.analysis.cache import Kept, MapCache
from satquery.analysis.ground import Ground
from satquery.methods.alignment import Aligned, View, align
from satquery.methods.windows import paint
from satquery.progress import Progress
from satquery.sources.grid import Grid
from satquery.sources.scene import Scene


@dataclass(frozen=True)
class Stack:
    scenes: Sequence[Scene]  # in order of time
    base: int  # the one that the other is lined up with
    grid: Grid
    cache: MapCache
    progress: Progress

    def __len__(self) -> int:
        return len(self.scenes)

    @cached_property
    def ground(self) -> Ground:
        return Ground(self.grid)

    @cached_property
    def pair(self) -> Aligned:
        """Of a stack of two."""
        first, second = self.scenes[:: -1 if self.base else 1]
        key = "pair", self.base, self.grid
        return self.cache.get([first, second], key, lambda: align(first, second, self.base, self.grid))

    @property
    def views(self) -> list[View]:
        """Each scene, as it is read to match the others."""
        return [self.pair.before, self.pair.after] if len(self) == 2 else [View(self.scenes[0])]

    @property
    def working_grid(self) -> Grid:
        """Maps are worked out at the coarsest image's resolution, and then given on `grid`."""
        return self.pair.grid if len(self) == 2 else self.grid

    def kept(self, views: Sequence[View], key: Hashable, make: Callable[[], Kept]) -> Kept:
        """A map of these views, from the cache. An image that was not moved shares maps with itself alone."""
        place = *(view.shift for view in views), self.working_grid, self.grid
        return self.cache.get([view.scene for view in views], (key, place), make)

    def paint(self, classify: Callable[[Grid], np.ndarray], dtype: type = np.uint8) -> np.ndarray:
        return self.planes(lambda window: [classify(window)], 1, dtype)[0]

    def planes(
        self, classify: Callable[[Grid], Sequence[np.ndarray]], count: int, dtype: type = np.uint8
    ) -> list[np.ndarray]:
        """Several maps from one pass over the windows."""
        worked, given = self.working_grid, self.grid
        planes = paint(worked, classify, count, dtype, self.progress)
        if worked.shape == given.shape:
            return planes
        rows, columns = (
            ((np.arange(wanted) + 0.5) * (held / wanted)).astype(np.intp)
            for held, wanted in zip(worked.shape, given.shape, strict=True)
        )
        return [plane.take(rows, axis=0).take(columns, axis=1) for plane in planes]
