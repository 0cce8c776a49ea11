"""Gain and loss of one cover between two dates."""

import numpy as np

from satquery.imagery.grid import Grid
from satquery.measure.alignment import Aligned
from satquery.measure.scores import Evidence
from satquery.measure.spectral import Cover, burn_evidence, is_multispectral
from satquery.measure.windows import paint
from satquery.specialists import phrases
from satquery.specialists.evidence import COLOURS, cover_evidence
from satquery.specialists.job import Finding, Job
from satquery.specialists.layer import CONTEXT, Layer, judged

_CLEAR_STEP = 1.0  # a pixel that only wavers about the threshold has not changed
_BURNT_STEP = 0.27  # of dNBR: moderate severity and above


def cover_change(job: Job, pair: Aligned, cover: Cover) -> Finding:
    views = pair.before, pair.after
    if cover == "burn scar" and all(is_multispectral(view.scene) for view in views):
        return _burn_scar(job, pair)
    before, after = (view.aligned(cover_evidence(view.scene, cover, job)) for view in views)
    return compare(job, pair, cover, before, after)


def compare(job: Job, pair: Aligned, cover: Cover, before: Evidence, after: Evidence) -> Finding:
    """The direction that was asked about is the answer; the other, and what stayed, are drawn beside it."""
    direction = job.subject.direction
    gained, lost, kept = (
        (CONTEXT + 1 if direction == "loss" else 1),
        (CONTEXT + 2 if direction == "gain" else 2),
        CONTEXT,
    )
    # Two sensors' scores share no scale, so only their verdicts are compared.
    step = _CLEAR_STEP + job.threshold / 2 if before.method == after.method else 0

    def classify(window: Grid) -> np.ndarray:
        first, second = before.scores(window), after.scores(window)
        was, now = first.value > 0, second.value > 0
        clear = np.abs(second.value - first.value) > step
        return judged(
            np.select([now & ~was & clear, was & ~now & clear, was & now], [gained, lost, kept], 0), first, second
        )

    names = {gained: f"new {cover}", lost: f"{cover} lost", kept: f"{cover} on both dates"}
    colours = {gained: "#00e5ff" if cover == "water" else "#ffe600", lost: "#ff3d00", kept: COLOURS[cover]}
    legend = {value: (name, colours[value]) for value, name in names.items()}
    classes = paint(pair.grid, classify, job.progress)
    layer = Layer(classes, job.grid, legend, [pair.before, pair.after], job.settings.min_region_px)

    gain, loss = layer.entry(gained), layer.entry(lost)
    earlier, later = layer.entry(kept, lost), layer.entry(kept, gained)
    trend = (
        "grew" if gain.pixels > 1.05 * loss.pixels else "shrank" if loss.pixels > 1.05 * gain.pixels else "held steady"
    )
    detail = (
        f"On balance, {cover} {trend}, from {phrases.amount(earlier)} to {phrases.amount(later)}: "
        f"{phrases.area(gain)} gained, {phrases.area(loss)} lost "
        f"and {phrases.area(layer.entry(kept))} there on both dates."
    )
    parts = {"gained": gain, "lost": loss, "before": earlier, "after": later}
    name = {"gain": names[gained], "loss": names[lost], None: f"change in {cover}"}[direction]
    return Finding(
        f"{cover} on each date, by {' and '.join(dict.fromkeys((before.method, after.method)))}",
        phrases.extent(name, layer, opinion=before.opinion or after.opinion),
        layer,
        {f"{key}_share": e.share for key, e in parts.items()} | {f"{key}_ha": e.area_ha for key, e in parts.items()},
        list(dict.fromkeys([*before.warnings, *after.warnings])),
        detail=detail,
    )


def _burn_scar(job: Job, pair: Aligned) -> Finding:
    before, after = (view.aligned(burn_evidence(view.scene)) for view in (pair.before, pair.after))

    def classify(window: Grid) -> np.ndarray:
        first, second = before.scores(window), after.scores(window)
        return judged(first.value - second.value > _BURNT_STEP + 0.15 * job.threshold, first, second)

    classes, legend = paint(pair.grid, classify, job.progress), {1: ("burn scar", COLOURS["burn scar"])}
    layer = Layer(classes, job.grid, legend, [pair.before, pair.after], job.settings.min_region_px)
    warning = "Harvest and clearing lower the burn ratio too, and can look burnt."
    return Finding("fall in the burn ratio (dNBR)", phrases.extent("burn scar", layer), layer, warnings=[warning])
