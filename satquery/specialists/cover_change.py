"""Gain and loss of one cover between two dates."""

import numpy as np

from satquery.imagery.grid import Grid
from satquery.measure.alignment import Aligned
from satquery.measure.irmad import irmad_evidence
from satquery.measure.scores import Evidence
from satquery.measure.spectral import Cover, burn_evidence, cover_score, is_multispectral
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
    spectral = not (before.opinion or after.opinion) and all(is_multispectral(view.scene) for view in views)
    calibrated = all(view.scene.overview.units == "reflectance" for view in views)
    if spectral and cover == "built-up":
        return _construction(job, pair)
    if spectral and not calibrated:
        # Counts drift with the light and the haze, so a pixel must also have changed by a test that ignores both.
        return compare(job, pair, cover, before, after, gate=irmad_evidence(pair))
    return compare(job, pair, cover, before, after)


def compare(
    job: Job, pair: Aligned, cover: Cover, before: Evidence, after: Evidence, gate: Evidence | None = None
) -> Finding:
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
        if gate:
            clear &= gate.scores(window).value > job.threshold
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


def _construction(job: Job, pair: Aligned) -> Finding:
    """Built-up land is too uncertain on each date to subtract, so construction is sought among the changed pixels."""
    change, views = irmad_evidence(pair), (pair.before, pair.after)
    bands = [band for band in ("green", "red", "nir", "swir16") if all(view.scene.has(band) for view in views)]
    usual = [np.nanmedian(view.scene.overview.band("green")) for view in views]
    gained, lost = (CONTEXT, 2) if job.subject.direction == "loss" else (1, CONTEXT)

    def classify(window: Grid) -> np.ndarray:
        scores, dates = change.scores(window), [view.read(window, bands) for view in views]
        was, now = (cover_score(pixels, "built-up") > 0 for pixels in dates)
        open_land = now | (cover_score(dates[1], "bare ground") > 0)
        brighter = dates[1].band("green") / usual[1] > dates[0].band("green") / usual[0]
        # New roofs, roads and sites are bright; where building is under way they are not yet textured.
        built = open_land & (brighter | (now & ~was))
        return judged((scores.value > job.threshold) * np.select([built, was & ~now], [gained, lost], 0), scores)

    legend = {gained: ("new built-up or cleared land", "#ffe600"), lost: ("built-up lost", "#00e5ff")}
    layer = Layer(paint(pair.grid, classify, job.progress), job.grid, legend, views, job.settings.min_region_px)
    figures = {"gained_ha": layer.entry(gained).area_ha, "lost_ha": layer.entry(lost).area_ha}
    warning = "A building site looks like any freshly bared ground, so harvested or ploughed fields can count."
    answer = phrases.extent(legend[min(legend)][0], layer)
    return Finding(
        f"{change.method}, where bright unvegetated land appears",
        answer,
        layer,
        dict(figures),
        [warning, *change.warnings],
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
