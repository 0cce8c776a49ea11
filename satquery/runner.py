"""Running a plan: each step is analysed, and then put into words and files."""

import logging
from dataclasses import replace
from pathlib import Path

from satquery.analysis.cache import MapCache, release_memory
from satquery.analysis.doubts import run_if_sure
from satquery.analysis.engine import run_query
from satquery.analysis.job import Job
from satquery.analysis.layer import Layer
from satquery.analysis.series import run_series
from satquery.config import Config
from satquery.dispatch.inputs import Inputs
from satquery.dispatch.needs import reads_land_use, uses_network
from satquery.dispatch.series import is_series, pair_of
from satquery.errors import Cannot, SatQueryError
from satquery.methods.vision.models import Vision
from satquery.present.exports.folder import save_report
from satquery.present.first_look import FirstLook, first_look_of
from satquery.present.result import close_readings, declined, in_words, result_of, whole_answer
from satquery.progress import Progress, never_back, part_of, quiet
from satquery.query.model import Patches, Thing
from satquery.schemas import Decision, Report, Result
from satquery.sources.coarse import CoarseScene
from satquery.sources.marks import read_marks

LARGE_PIXELS = 2000**2  # below this, the exact answer is about as quick as a first look
_FIRST_LOOK_PIXELS = 640**2

log = logging.getLogger(__name__)


class Runner:
    """Holds the models and the maps that one question leaves for the next. Safe to share between threads."""

    def __init__(self, config: Config) -> None:
        self._config, self.vision, self.cache = config, Vision(config.vision), MapCache(config.analysis.cache_mb)

    def run(self, decision: Decision, inputs: Inputs, out: Path | None, progress: Progress) -> Report:
        jobs = self._jobs(decision, inputs, progress)
        results: list[Result] = []
        layers: list[Layer | None] = []
        for job in jobs:
            job.progress(0, "Starting")
            release_memory()
            if job.step.rewords:
                result, layer = in_words(job.step, results[-1]), None
            else:
                result, layer = _attempt(decision, job)
            results.append(result)
            layers.append(layer if out else None)  # a whole tile's is too large to hold for nothing
            del layer
        settings = inputs.settings.model_dump(exclude={"cache_mb"})
        report = Report(**dict(decision), results=results, answer=whole_answer(decision, results), settings=settings)
        if out is None:
            return report
        progress(1, "Writing the files")
        release_memory()
        return save_report(report, layers, jobs, inputs.scenes, self.cache, out)

    def first_look(self, decision: Decision, inputs: Inputs) -> FirstLook | None:
        """A coarse map of the first step. None where it would be no quicker than the exact answer, or would mislead."""
        exact = next(iter(self._jobs(decision, inputs, quiet)), None)
        if exact is None or not _survives_reduction(exact) or exact.grid.width * exact.grid.height < LARGE_PIXELS:
            return None
        settings = inputs.settings.model_copy(update={"max_pixels": _FIRST_LOOK_PIXELS, "min_region_px": 1})
        job = replace(
            exact,
            inputs=replace(inputs, scenes=[CoarseScene(scene) for scene in inputs.scenes], settings=settings),
            vision=Vision(self._config.vision.model_copy(update={"enabled": False})),
            cache=MapCache(64),
        )
        assert job.step.query
        try:
            layer = run_query(job, job.step.query).layer
        except Cannot:  # the exact run says why
            return None
        return first_look_of(layer, round(exact.grid.width / job.grid.width)) if layer else None

    def _jobs(self, decision: Decision, inputs: Inputs, progress: Progress) -> list[Job]:
        steps, jobs = decision.plan.steps, []
        for number, step in enumerate(steps):
            part = never_back(part_of(progress, number, len(steps)))
            job = Job(step, steps[0], pair_of(decision, step), inputs, self.vision, self.cache, part)
            marks = (
                ()
                if inputs.marks is None or is_series(step.asset_indices)
                else read_marks(inputs.marks, job.grid, self._config.limits)
            )
            jobs.append(replace(job, marks=marks))
        return jobs


def _attempt(decision: Decision, job: Job) -> tuple[Result, Layer | None]:
    step, query = job.step, job.step.query
    assert query
    if step.obstacle:
        return declined(step, step.obstacle, [*step.choices, *close_readings(decision, step)]), None
    try:
        if is_series(step.asset_indices):
            shown, found = run_series(job, query)
            return result_of(
                decision, replace(shown, step=shown.step.model_copy(update={"query": query})), query, found
            ), found.layer
        found = run_if_sure(job, query)
        return result_of(decision, job, query, found), found.layer
    except Cannot as missing:  # what only the pixels could show, such as cloud over all of them
        return declined(step, str(missing), job.inputs.as_given(missing.choices)), None
    except SatQueryError as error:
        return declined(step, error.message, error.choices, failed=True), None
    except Exception as error:  # one step must not lose the others
        log.debug("The %s step failed", step.capability, exc_info=True)
        reason = f"The {step.capability} step failed ({type(error).__name__}); please report it."
        return declined(step, reason, failed=True), None


def _survives_reduction(job: Job) -> bool:
    """Patches merge and vanish in a reduced image, and a picture without infrared is left to the models."""
    query = job.step.query
    return not (
        query is None
        or job.step.obstacle
        or is_series(job.assets)
        or any(scene.guesses.doubts for scene in job.inputs.scenes)
        or not query.reducer.coarse
        or (reads_land_use(query) and uses_network(job.stack.scenes, job.inputs.settings))  # which needs the texture
        or any(isinstance(each, Patches | Thing) for each in query.selections())
        or any(scene.asset.modality == "optical" and not scene.has("nir") for scene in job.inputs.scenes)
    )
