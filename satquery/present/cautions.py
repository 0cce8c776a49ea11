"""A result's warnings, with those that bear most on its figure first."""

import datetime as dt
from collections.abc import Iterator

from satquery.analysis.codes import CLOUD, NO_DATA
from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.analysis.layer import Layer
from satquery.dispatch.images import stand_ins
from satquery.present.amounts import LITTLE_SEEN, listed, percent
from satquery.present.assumptions import assumption_warnings, needs_order, order_guessed_from
from satquery.present.names import date_name
from satquery.present.reference import reference_warnings
from satquery.query.images import date_parts
from satquery.query.model import Change, Query
from satquery.query.tasks import compares_dates
from satquery.query.tree import confined_to, images_named, uses_zones, with_image
from satquery.remarks import Aside, Proviso
from satquery.sources.orbits import orbit_warnings
from satquery.sources.origin import outside_share

_SEASON_DAYS = 60
_NOTABLE, _MUCH = 0.02, 0.25  # of the ground that was asked about, and could not be seen
_RIM = 0.001  # of a cut-out; two of one area can differ by a pixel around its edge


def warnings_of(job: Job, query: Query, found: Finding) -> Iterator[str]:
    yield from map(Proviso, _about_named_dates(job, query))
    if (layer := found.layer) is None:
        yield from (*found.warnings, *assumption_warnings(job, query, found))
        return
    scene, paired = job.inputs.scenes[job.step.asset_indices[0]], job.paired and not query.per_date
    if paired:
        yield from orbit_warnings(*(job.inputs.scenes[index] for index in job.step.asset_indices))
        yield from job.pair.warnings if job.pair else ()
    if not query.per_date:  # its table gives each date's
        yield from _left_out(query, found, layer, outside_share(scene.tags))
    yield from assumption_warnings(job, query, found)
    if job.inputs.zones and uses_zones(query):
        yield from job.inputs.zones.warnings
    yield from found.warnings
    if paired and compares_dates(query) and not job.against_reference:
        yield from _about_dates(job, query, layer)
    yield from reference_warnings(job, found)
    if hidden := layer.radar_only_share:
        yield (str if hidden >= _NOTABLE else Aside)(
            f"{percent(hidden).capitalize()} of the optical image is under cloud or has no data, "
            "so only radar could see that ground."
        )
    if not layer.grid.georeferenced:
        asked = query.reducer.in_area and query.unit not in ("px", "percent")
        yield (str if asked else Aside)("The image has no scale, so areas are in pixels.")
    if layer.grid.shape != (job.frame or scene.grid).shape:
        reduced = f"Analysed reduced, at {layer.grid.width} × {layer.grid.height} pixels."
        yield Aside(reduced) if query.reducer.coarse else reduced
    yield from map(Aside, job.stack.pair.notes if paired else ())


def provisos(job: Job, query: Query, found: Finding, warnings: list[str]) -> Iterator[str]:
    """What the answer itself must say of them."""
    yield from (each for each in warnings if isinstance(each, Proviso))
    if order_guessed_from(job, query, found):
        yield "The dates are taken from the file names."


def caution_among(warnings: list[str]) -> str | None:
    return next((each for each in warnings if not isinstance(each, Aside | Proviso)), None)


def _about_named_dates(job: Job, query: Query) -> Iterator[str]:
    assets = [job.assets[index] for index in job.step.asset_indices]
    named = [*query.dates, *(on for on in images_named(query) if date_parts(on))]
    if named and not all(asset.date for asset in assets):
        yield f"A date is missing, so the imagery is taken to be from {listed([date_name(on) for on in named])}."
    if missed := stand_ins(query, job.assets):
        days, near = listed([date_name(on) for on in missed]), [str(job.assets[n].date) for n in missed.values()]
        yield f"No image is from {days} exactly, so the imagery of {listed(near)} is used instead."
    if len(job.assets) == 1 and "earlier" in images_named(query):
        yield "The question asks about an earlier image, and the one that is attached is taken to be it."


def _left_out(query: Query, found: Finding, layer: Layer, outside: float) -> Iterator[str]:
    """A cut-out's `outside` share is no part of what was asked about, and nor is cloud over another zone."""
    cloud, empty = (layer.tally.of([value]).pixels / layer.classes.size for value in (CLOUD, NO_DATA))
    outside, whole = min(outside, empty), "area" if min(outside, empty) else "image"
    unseen = {
        why: share / (1 - outside)
        for why, share in (("is under cloud or its shadow", cloud), ("has no data", empty - outside))
        if share > (_RIM if outside else 0)
    }
    confined = confined_to(query) is not None
    said = found.seen_share < LITTLE_SEEN and not query.per_zone  # by the answer's own sentence
    if unseen and confined and not said and (missed := 1 - found.seen_share) >= _NOTABLE:
        yield _by_size(missed)(f"{percent(missed).capitalize()} of that ground could not be seen and was left out.")
    for why, share in unseen.items():
        kind = Aside if confined or said else _by_size(share)
        yield kind(f"{percent(share).capitalize()} of the {whole} {why} and was left out.")


def _by_size(unseen: float) -> type[str]:
    return Proviso if unseen >= _MUCH else str if unseen >= _NOTABLE else Aside


def _about_dates(job: Job, query: Query, layer: Layer) -> Iterator[str]:
    first, second = (view.scene.asset.date for view in job.stack.views)
    if job.fusing:
        yield "Each date rests on a different sensor, so part of the difference is the sensors'."
    if not (first and second):
        matters = needs_order(job, with_image(query)) or any(each.role == "kind" for each in layer.meanings.values())
        yield (Proviso if matters else Aside)(
            f"A date is missing, so the {'optical' if job.fusing else 'first'} image is taken as the earlier one."
        )
        return
    apart = (dt.date.fromisoformat(second) - dt.date.fromisoformat(first)).days % 365.25
    if min(apart, 365.25 - apart) > _SEASON_DAYS:
        # A flood is a flood in any season, and buildings have none.
        changed = {each.cover for each in query.selections() if isinstance(each, Change)}
        yield (Aside if changed and changed <= {"water", "built-up"} else str)(
            f"The dates ({first} and {second}) fall in different seasons, so some change may be seasonal."
        )
