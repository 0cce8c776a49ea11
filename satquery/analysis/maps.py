"""The maps other than classes that selections are made from. Each is worked out once, and serves every question."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from satquery.analysis.codes import FAINT, mark_unjudged
from satquery.analysis.job import Job
from satquery.analysis.patches import PatchIndex
from satquery.analysis.stack import Stack
from satquery.dispatch import needs
from satquery.methods import choice
from satquery.methods.alignment import View
from satquery.methods.scores import Evidence, Scores
from satquery.methods.windows import by_strip, filled
from satquery.sources.grid import Grid


@dataclass(frozen=True)
class Map:
    values: np.ndarray
    method: str
    warnings: list[str] = field(default_factory=list)
    opinion: bool = False  # a model's, not a measurement
    kinds: tuple[str, ...] = ()  # of a map of change: what its values from 1 mean
    scores: Callable[[Grid], np.ndarray] | None = None  # that it was marked by


def any_change(job: Job, dates: Stack) -> Map:
    # The network does not run, but the change that its covers name must be the change that is mapped.
    by_plot = needs.uses_network(dates.scenes, job.inputs.settings)

    def evidence() -> Evidence:
        return choice.change_for(dates.pair, job.vision, job.progress, by_plot=by_plot)

    return _detect(job, dates, dates.views, ("change", by_plot), evidence)


def new_burn(job: Job) -> Map:
    stack = job.stack
    return _detect(job, stack, stack.views, "burn", lambda: choice.new_burn_for(stack.pair, job.vision, job.progress))


def mask_map(job: Job, what: str, on: str | None, *, thing: bool = False) -> Map:
    """Cloud, a burn scar or a thing: what is marked on one image without being one of its classes."""
    view = job.view(on)

    def evidence() -> Evidence:
        if thing:
            found = choice.thing_for(view.scene, what, job.vision, job.progress)
        else:
            method = choice.cloud_for if what == "cloud" else choice.burn_scar_for
            found = method(view.scene, job.vision, job.progress)
        return replace(found, scores=lambda window: found.scores(view.own(window)))

    return _detect(job, job.stack, [view], ("mask", what, thing), evidence)


def data_map(job: Job, on: str | None) -> Map:
    """For a query that needs no pixel's value: only where the image holds any."""
    stack, view = job.stack, job.view(on)

    def held(window: Grid) -> np.ndarray:
        valid = view.scene.read(view.own(window), view.scene.bands[:1]).valid
        return mark_unjudged(np.zeros(window.shape, np.uint8), Scores(valid, valid))

    return stack.kept([view], "data", lambda: Map(stack.paint(held), "the ground that the image holds data for"))


def _detect(job: Job, stack: Stack, views: list[View], key: Hashable, find: Callable[[], Evidence]) -> Map:
    threshold, least = job.threshold, job.min_region_px
    if all(view.scene.asset.units == "classes" for view in views):  # a finished map is taken as it is
        least = 1

    def make() -> Map:
        evidence = find()

        def mark(window: Grid) -> np.ndarray:
            scores = evidence.scores(window)
            marked = (scores.value > threshold).view(np.uint8)
            if scores.kind is not None:
                marked = marked * (scores.kind + 1).astype(np.uint8)
            if scores.faint is not None:
                marked[scores.faint & (marked == 0)] = FAINT
            return mark_unjudged(marked, scores)

        def drop_specks(below: int) -> None:
            found = PatchIndex(
                filled(values.shape, np.bool_, lambda rows: values[rows] - np.uint8(1) < below), stack.ground
            )
            if (small := found.pixels < least).any():
                values[found.painted(small)] = 0

        values = stack.paint(mark)
        drop_specks(FAINT - 1)  # as one, so that a region's size does not depend on how many kinds it holds
        if any(by_strip(values.shape, lambda rows: (values[rows] == FAINT).any())):
            drop_specks(FAINT)
        found = Map(values, evidence.method, evidence.warnings, evidence.opinion, evidence.kinds)
        return replace(found, scores=lambda window: evidence.scores(window).value - threshold)

    return stack.kept(views, (key, threshold, least), make)
