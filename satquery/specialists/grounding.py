"""Where is it?"""

from dataclasses import replace

import numpy as np

from satquery.imagery.grid import Grid
from satquery.measure.alignment import View
from satquery.measure.scores import Cannot, Evidence
from satquery.measure.windows import paint
from satquery.specialists import phrases
from satquery.specialists.evidence import COLOURS, cover_evidence, require_detail, require_optical
from satquery.specialists.index_values import index_evidence
from satquery.specialists.job import Finding, Job
from satquery.specialists.layer import Layer, judged
from satquery.vision.opinions import thing_opinion

HIGHLIGHT = "#ffe600"


def run(job: Job) -> Finding:
    scene, subject = job.scenes[0], job.subject
    if subject.index and subject.limit:
        sign, limit = subject.limit
        name = f"{subject.index.upper()} {'above' if sign > 0 else 'below'} {limit:g}"
        exact = replace(job, settings=job.settings.model_copy(update={"sensitivity": 0.5}))  # the user named the cut
        return outline(exact, name, index_evidence(scene, subject.index, sign, limit), HIGHLIGHT)
    if subject.cover:
        finding = outline(job, subject.cover, cover_evidence(scene, subject.cover, job), COLOURS[subject.cover])
        if subject.thing and subject.thing.lower() != subject.cover:
            finding.warnings.append(f"This is all the {subject.cover} in the image, not only “{subject.thing}”.")
        return finding
    if not subject.thing:
        raise Cannot("The question names nothing to look for. Name it, as in “Where is the water?”.")
    require_optical(scene)
    require_detail(job)
    return outline(job, f"“{subject.thing}”", thing_opinion(scene, subject.thing, job.vision, job.progress), HIGHLIGHT)


def outline(job: Job, name: str, evidence: Evidence, colour: str) -> Finding:
    def classify(window: Grid) -> np.ndarray:
        scores = evidence.scores(window)
        return judged(scores.value > job.threshold, scores)

    if (key := f"{name} in {id(job.scenes[0])}") not in job.shared:
        classes = paint(job.grid, classify, job.progress)
        job.shared[key] = Layer(
            classes, job.grid, {1: (name, colour)}, [View(job.scenes[0])], job.settings.min_region_px
        )
    layer = job.shared[key]
    answer = phrases.extent(name, layer, opinion=evidence.opinion)
    return Finding(evidence.method, answer, layer, warnings=list(evidence.warnings))
