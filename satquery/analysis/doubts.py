"""Asking first, where a guess about an image turns out to decide the figure."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from satquery.analysis.cache import MapCache
from satquery.analysis.engine import run_query
from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.errors import Cannot, Choice, SatQueryError
from satquery.methods.vision.models import Vision
from satquery.methods.water import possible_mud
from satquery.query.measures import Row
from satquery.query.model import Change, Cover, Query
from satquery.query.tasks import compares_dates
from satquery.query.tree import with_image
from satquery.sources.doubt import Doubt
from satquery.sources.orbits import opposite_orbits
from satquery.sources.scene import Scene

# Two figures are the same within this part of the larger, this share of the ground, or this much of an index.
_PART, _SHARE, _INDEX = 0.05, 0.002, 0.02
_MUD_SHARE, _MUD_TO_WATER = 0.01, 0.1
_WATER = ("water", "land")


def run_if_sure(job: Job, query: Query) -> Finding:
    _require_one_orbit(job, query)
    found = run_query(job, query)
    if found.layer is not None:
        _require_same_figure(job, query, found)
        _require_clear_water(job, query)
    return found


class Unsure(Cannot):
    """One date of a series is in doubt. That is no gap: its figure could be the very one that is sought."""


def require_sure(job: Job, query: Query) -> None:
    """As `run_if_sure`, for one date of a series. It runs the query only if an image leaves something open."""
    found = run_query(job, query) if any(scene.guesses.doubts for scene in job.stack.scenes) else None
    try:
        _require_one_orbit(job, query)
        if found and found.layer is not None:
            _require_same_figure(job, query, found)
        _require_clear_water(job, query)
    except Cannot as doubt:
        # Marks and other queries are for one date or two.
        choices = [each for each in doubt.choices if each.corrections]
        remedy = doubt.remedy if choices else "Leave that date out, or ask about it alone."
        raise Unsure(doubt.reason, remedy, choices) from None


def _require_one_orbit(job: Job, query: Query) -> None:
    """Water is dark from either side, so it alone can be compared."""
    if not (job.paired and compares_dates(query) and (opposite := opposite_orbits(*job.stack.scenes))):
        return
    if query.reducer.reads == "ground" and set(_covers(query)) <= set(_WATER):
        return
    gained, lost = (Query(measure="area", where=Change(cover="water", how=how)) for how in ("gained", "lost"))
    raise Cannot(
        f"{opposite} Slopes and buildings look different from the other side, which would pass for change.",
        "Use two images from the same orbit, or ask about water.",
        [
            Choice(label=label, arguments={"query": each.model_dump(mode="json", exclude_none=True)})
            for label, each in (("Measure the new water", gained), ("Measure the water that was lost", lost))
        ],
    )


def _covers(query: Query) -> list[str | None]:
    """None stands for change of any kind."""
    named = [each for each in query.selections() if isinstance(each, Cover | Change)]
    return [each.name if isinstance(each, Cover) else each.cover for each in named]


def _require_same_figure(job: Job, query: Query, found: Finding) -> None:
    """The query is run under each other reading of the image that fits as well."""
    if found.opinion:
        return
    for image in job.step.asset_indices:
        scene = job.inputs.scenes[image]
        for doubt in scene.guesses.doubts:
            for scenes in _readings(job, scene, doubt):
                if not _gives(job, scenes, query, found):
                    raise doubt._replace(reason=f"{doubt.reason}, and the figure depends on which").refusal(
                        scene.asset.name, image
                    )


def _readings(job: Job, scene: Scene, doubt: Doubt) -> Iterator[list[Scene]]:
    """Two images that are stored alike were most likely made alike, so what one shows holds for both."""
    scenes = job.inputs.scenes
    twins = [each for each in scenes if each is scene or doubt.about != "bands" or each.is_stored_like(scene)]
    if doubt.about == "bands" and not all(doubt.about in (own.about for own in each.guesses.doubts) for each in twins):
        return
    used = (job.dates or job.stack).scenes
    twins = [each for each in twins if doubt in each.guesses.doubts and (each in used or len(scenes) == 2)]
    for option in doubt.options[1:]:
        yield [each.corrected(option.corrections) if each in twins else each for each in scenes]


def _gives(job: Job, scenes: list[Scene], query: Query, found: Finding) -> bool:
    trial = replace(
        job,
        inputs=replace(job.inputs, scenes=scenes),
        vision=Vision(job.vision.settings.model_copy(update={"enabled": False})),
        cache=MapCache(job.inputs.settings.cache_mb),
        progress=lambda *_: job.progress(1, "Trying another reading of the image"),
    )
    try:
        return _agree(found, run_query(trial, query), of_index=query.index is not None)
    except (Cannot, SatQueryError):  # read so, it lacks a band that the query needs
        return False


def _agree(one: Finding, other: Finding, *, of_index: bool) -> bool:
    assert one.layer and other.layer
    least = _SHARE * one.layer.judged.pixels

    def near(first: float, second: float, floor: float) -> bool:
        return abs(first - second) <= max(_PART * max(first, second), floor)

    def same(first: object, second: object) -> bool:
        if isinstance(first, float) and isinstance(second, float):  # an area or a share goes by its pixels
            return not of_index or abs(first - second) <= _INDEX * max(abs(first), 1)
        return near(first, second, 0) if isinstance(first, int) and isinstance(second, int) else first == second

    def amounts(found: Finding) -> list[int]:
        held = [found.amount, found.other, found.judged, found.layer.answer if found.layer else None]
        if balance := found.balance:
            held += [balance.gained, balance.lost]
        return [amount.pixels if amount else 0 for amount in held]

    tables = [{_key(row): row for row in found.table} for found in (one, other)]
    rows = [[table.get(key, {}) for table in tables] for key in tables[0] | tables[1]]
    sizes = [*zip(amounts(one), amounts(other), strict=False), *([_pixels(row) for row in pair] for pair in rows)]
    values = [(one.value, other.value), *([row.get("value") for row in pair] for pair in rows)]
    return all(near(first, second, least) for first, second in sizes) and all(same(*pair) for pair in values)


def _key(row: Row) -> tuple[str, ...]:
    return tuple(cell for cell in row.values() if isinstance(cell, str))


def _pixels(row: Row) -> int:
    return int(row.get("area_px") or 0)


def _require_clear_water(job: Job, query: Query) -> None:
    """Ground that is as brown on both dates is no part of a change."""
    if job.fusing or job.marks or not set(_covers(query)) & set(_WATER):
        return
    compared = job.paired and compares_dates(query)
    named = {each.on for each in with_image(query).selections() if isinstance(each, Cover)}
    views = job.stack.views if compared else [job.view(on) for on in named or [None] if not job.means_reference(on)]
    seen = [(view.scene, mud) for view in views if (mud := possible_mud(view.scene))]
    if not seen:
        return
    scene, mud = max(seen, key=lambda each: each[1].share)
    share = mud.share - (min(each.share for _, each in seen) if compared and len(seen) > 1 else 0)
    if share < max(_MUD_SHARE, _MUD_TO_WATER * mud.water_share):
        return
    spots = np.column_stack(scene.overview_grid.locate_in(job.grid, *mud.spots + 0.5)).astype(int).tolist()
    scenes = job.inputs.scenes
    on = scene.asset.date if len(scenes) > 2 else ("first", "second")[scenes.index(scene)] if scenes[1:] else None
    marks = [{"column": column, "row": row, "on": on} for column, row in spots]
    raise Cannot(
        f"About {share:.0%} of {scene.asset.name} is brown ground that could be muddy water or bare soil, and its "
        "bands cannot tell which.",
        "Mark some of it as one or the other, or add a short-wave infrared band or a radar image.",
        [
            Choice(label=label, arguments={"marks": [mark | {"label": cover} for mark in marks]})
            for label, cover in (("It is muddy water", "water"), ("It is bare soil", "bare ground"))
        ],
    )
