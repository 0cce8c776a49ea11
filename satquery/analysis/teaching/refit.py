"""Fitting marks on a job, and giving the corrected scores of any window."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from satquery.analysis.job import Job
from satquery.dispatch.needs import network_lacks
from satquery.methods.alignment import View
from satquery.methods.classifier import Score
from satquery.methods.cover_network import alignment
from satquery.methods.learned_covers import LearnedCovers
from satquery.methods.teaching.appearance import Appearance
from satquery.methods.teaching.fitting import Trust, fit
from satquery.methods.teaching.likeness import Likeness, Places
from satquery.methods.teaching.patches import are_colour_pictures, seen_in
from satquery.methods.windows import HALO, WINDOW, samples
from satquery.schemas import Mark
from satquery.sources.grid import Grid

Box = tuple[slice, slice]
_ANCHORS = 2000
_MOST_CENTRES = 128  # the time to draw the map grows with them
_KEPT_PIXELS = 4 * WINDOW**2  # a larger grid's features would push the maps out of the cache
_SURE, _UNSURE = 2, 0.05


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The products are small and the windows already take both cores, so more threads would only wait on each other."""
    with threadpool_limits(1, "blas"):
        yield


@dataclass(frozen=True)
class Start:
    """The untaught answers to one or more yes-or-no questions."""

    key: Hashable  # of `scores`
    scores: Callable[[Grid], Sequence[Score]]
    answers: Callable[[Box], Sequence[np.ndarray]]  # they overrule the scores, which know nothing of later sieving
    judged: Callable[[Box], np.ndarray]
    trusts: Sequence[Trust]
    learned: bool = False  # the scores are the cover network's, so its features count too


class Refit:
    """`labels` has a row for each of the start's questions, with 1, -1 or 0 for each mark."""

    def __init__(self, job: Job, views: list[View], start: Start, marks: Sequence[Mark], labels: np.ndarray) -> None:
        self._job, self._views, self._start = job, views, start
        job.progress(0.05, "Learning from the marks")
        grid, ground = job.grid, job.stack.pair.shared if job.paired else job.grid
        pixel_m = grid.pixel_size_m()
        fit_for = [view for view in views if start.learned and not network_lacks(view.scene)]
        networks = {view: LearnedCovers(view.scene, pixel_m) for view in fit_for if pixel_m}
        self._key = *views, ground, bool(networks)
        self._alignment = alignment(pixel_m) if pixel_m and networks else 1
        self._appearance = job.stack.kept(views, ("appearance", self._key), lambda: Appearance(views, ground, networks))
        colour = are_colour_pictures(views)
        seen = (
            job.stack.kept(views, ("patches", self._key), lambda: seen_in(views, ground, job.vision, job.progress))
            if colour
            else None
        )
        self.model, self.lacks_model = seen.model if seen else "land cover" if networks else None, colour and not seen

        found = [*self._at_marks(marks), *self._at_anchors()]
        rows, columns, features, own = (np.concatenate(part, axis=-1) for part in zip(*found, strict=True))
        centres = _centres((own[:, : len(marks)] * labels < 0).any(axis=0))
        self._likeness = Likeness(Places(rows[centres], columns[centres], features[:, centres]), grid, seen)
        alike = self._likeness.to(Places(rows, columns, features))
        self._fits = [fit(alike, centres, *each) for each in zip(own.astype(float), labels, start.trusts, strict=True)]

    def scores(self, window: Grid) -> np.ndarray:
        """(questions, rows, columns), where above 0 is yes."""
        rows, columns = self.box(window)
        weights = np.array([each.weights for each in self._fits])
        sums = self._likeness.summed(weights, self._features(window), rows.start, columns.start)
        return np.stack([each.scores(*parts) for each, *parts in zip(self._fits, self._own(window), sums, strict=True)])

    def box(self, window: Grid) -> Box:
        step = window.affine_to(self._job.grid)
        assert step is not None
        top, left = round(step.f), round(step.c)
        return slice(top, top + window.height), slice(left, left + window.width)

    def _kept(self, key: Hashable, window: Grid, make: Callable[[], np.ndarray]) -> np.ndarray:
        job = self._job
        return (
            job.stack.kept(self._views, (key, self._key, window), make)
            if np.prod(job.grid.shape) <= _KEPT_PIXELS
            else make()
        )

    def _features(self, window: Grid) -> np.ndarray:
        return self._kept("features", window, lambda: self._appearance.on(window))

    def _own(self, window: Grid) -> np.ndarray:
        def make() -> np.ndarray:
            scores = [np.broadcast_to(each, window.shape) for each in self._start.scores(window)]
            return np.nan_to_num(scores).clip(-_SURE, _SURE).astype(np.float16)

        scores = self._kept(("scores", self._start.key), window, make).astype("float32")
        return np.where(self._start.answers(self.box(window)), scores.clip(_UNSURE, None), scores.clip(None, -_UNSURE))

    def _at(self, window: Grid, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, ...]:
        """The rows and columns are the grid's."""
        box = self.box(window)
        at = np.s_[:, rows - box[0].start, columns - box[1].start]
        return rows, columns, self._features(window)[at], self._own(window)[at]

    def _at_marks(self, marks: Sequence[Mark]) -> list[tuple[np.ndarray, ...]]:
        grid, places = self._job.grid, np.array([(mark.row, mark.column) for mark in marks])
        if max(grid.shape) <= WINDOW:
            return [self._at(grid.window(0, 0, WINDOW, WINDOW), *places.T)]
        found = []
        for done, (row, column) in enumerate(places.tolist()):
            self._job.progress(0.05 + 0.1 * done / len(places), "Learning from the marks")
            step = self._alignment  # the network must see a mark just as it does when the map is drawn
            window = grid.window(column // step * step - HALO, row // step * step - HALO, *[2 * HALO + step] * 2)
            found.append(self._at(window, np.array([row]), np.array([column])))
        return found

    def _at_anchors(self) -> list[tuple[np.ndarray, ...]]:
        job, random, found = self._job, np.random.default_rng(0), []
        windows = samples(job.stack.pair.shared if job.stack.working_grid == job.grid and job.paired else job.grid)
        for window in windows:
            box = self.box(window)
            judged = np.flatnonzero(self._start.judged(box))
            rows, columns = np.divmod(random.permutation(judged)[: _ANCHORS // len(windows)], window.width)
            found.append(self._at(window, rows + box[0].start, columns + box[1].start))
        return found


def _centres(wrong: np.ndarray) -> np.ndarray:
    """Of many marks, mostly those that the method got wrong."""
    order = np.random.default_rng(0).random(len(wrong)) / np.where(wrong, 4, 1)
    return np.sort(np.argsort(order)[:_MOST_CENTRES])


def honour(
    values: np.ndarray, marks: Sequence[Mark], wanted: Sequence[int], judged: Callable[[Box], np.ndarray]
) -> bool:
    """Where the fit still disagrees with a mark, the mark has its pixel and those that touch it. True if any did."""
    missed = [
        (mark, value) for mark, value in zip(marks, wanted, strict=True) if values[mark.row, mark.column] != value
    ]
    for mark, value in missed:
        box = slice(max(mark.row - 1, 0), mark.row + 2), slice(max(mark.column - 1, 0), mark.column + 2)
        values[box][judged(box)] = value
    for mark, value in zip(marks, wanted, strict=True):
        values[mark.row, mark.column] = value
    return bool(missed)
