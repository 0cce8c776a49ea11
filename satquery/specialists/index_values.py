"""Questions about an index itself."""

import numpy as np

from satquery.imagery.grid import Grid
from satquery.imagery.scene import Scene
from satquery.measure.alignment import View
from satquery.measure.clouds import find_cloud, with_cloud_bands
from satquery.measure.indices import INDICES, index, require_bands
from satquery.measure.scores import Evidence, Scores
from satquery.measure.spectral import UNCALIBRATED
from satquery.measure.windows import own_part, paint
from satquery.specialists.job import Finding, Job
from satquery.specialists.layer import CLOUD, CONTEXT, Layer, judged

_EDGES = (-1, 0, 0.2, 0.4, 0.6, 1)
_RAMP = ("#3b4cc0", "#d9b382", "#f0e442", "#7fc94a", "#0b7a35")


def index_evidence(scene: Scene, name: str, sign: int = 1, limit: float = 0) -> Evidence:
    ready_made = scene.asset.units == "index"
    if not ready_made:
        require_bands(scene, INDICES[name], name.upper())

    def scores(window: Grid) -> Scores:
        pixels = scene.read(window, None if ready_made else with_cloud_bands(scene, INDICES[name]))
        values = pixels.data[0] if ready_made else index(pixels, name)
        return Scores(sign * (values - limit), pixels.valid, find_cloud(pixels))

    if ready_made:
        return Evidence(
            scores, "the file's own values", [f"The file is an index already, and is taken to be {name.upper()}."]
        )
    formula = "({0} − {1}) / ({0} + {1})".format(*INDICES[name])
    return Evidence(scores, f"{name.upper()} = {formula}", [UNCALIBRATED] * (scene.overview.units != "reflectance"))


def mean_index(job: Job, name: str) -> Finding:
    evidence, grid, sums = index_evidence(job.scenes[0], name), job.grid, []

    def classify(window: Grid) -> np.ndarray:
        scores = evidence.scores(window)
        classes = judged(CONTEXT + np.digitize(scores.value, _EDGES[1:-1]), scores)
        own = own_part(window, grid)
        sums.append((scores.value[own][classes[own] < CLOUD].sum(dtype=float), (classes[own] < CLOUD).sum()))
        return classes

    legend = {CONTEXT + i: (f"{name.upper()} {_EDGES[i]:g} to {_EDGES[i + 1]:g}", c) for i, c in enumerate(_RAMP)}
    layer = Layer(paint(grid, classify, job.progress), grid, legend, [View(job.scenes[0])], 1)
    total, count = np.sum(sorted(sums), axis=0)
    mean = round(float(total / count), 4)
    answer = f"The mean {name.upper()} of the judged ground is {mean:.3f}."
    return Finding(evidence.method, answer, layer, {"mean": mean}, evidence.warnings)
