"""The warnings of a result that come from its images, dates and zones, and not from its method."""

import datetime as dt
from collections.abc import Iterator

from satquery.analysis.codes import CLOUD, NO_DATA
from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.analysis.layer import Layer
from satquery.dispatch.images import stand_ins
from satquery.present.amounts import listed, percent
from satquery.present.assumptions import assumption_warnings
from satquery.present.names import date_name
from satquery.present.reference import reference_warnings
from satquery.query.images import date_parts
from satquery.query.model import Query
from satquery.query.tasks import compares_dates
from satquery.query.tree import images_named, uses_zones
from satquery.sources.orbits import orbit_warnings
from satquery.sources.origin import outside_share

_SEASON_DAYS = 60
_RIM = 0.001  # of a cut-out; two of one area can differ by a pixel around its edge


def cautions(job: Job, query: Query, found: Finding) -> Iterator[str]:
    yield from assumption_warnings(job, query, found)
    assets = [job.assets[index] for index in job.step.asset_indices]
    named = [*query.dates, *(on for on in images_named(query) if date_parts(on))]
    if named and not all(asset.date for asset in assets):
        yield f"A date is missing, so the imagery is taken to be from {listed([date_name(on) for on in named])}."
    if missed := stand_ins(query, job.assets):
        days, near = listed([date_name(on) for on in missed]), [str(job.assets[n].date) for n in missed.values()]
        yield f"No image is from {days} exactly, so the imagery of {listed(near)} is used instead."
    if len(job.assets) == 1 and "earlier" in images_named(query):
        yield "The question asks about an earlier image, and the one that is attached is taken to be it."
    if (layer := found.layer) is None:
        return
    yield from reference_warnings(job, found)
    if job.paired and not query.per_date:
        yield from job.stack.pair.notes
        yield from orbit_warnings(*(job.inputs.scenes[index] for index in job.step.asset_indices))
        yield from _about_dates(job) if compares_dates(query) and not job.against_reference else _about_blending(job)
    if job.inputs.zones and uses_zones(query):
        yield from job.inputs.zones.warnings
    if layer.radar_only_share:
        hidden = percent(layer.radar_only_share).capitalize()
        yield f"{hidden} of the optical image is under cloud or has no data, so only radar could see that ground."
    if not query.per_date:  # its table gives each date's
        yield from _left_out(layer, outside_share(job.inputs.scenes[job.step.asset_indices[0]].tags))
    if not layer.grid.georeferenced:
        yield "The image has no scale, so there are no hectares."
    if layer.grid.shape != (job.frame or job.inputs.scenes[job.step.asset_indices[0]].grid).shape:
        yield f"Analysed reduced, at {layer.grid.width} × {layer.grid.height} pixels."


def _left_out(layer: Layer, outside: float) -> Iterator[str]:
    """A cut-out's `outside` share is no part of what was asked about."""
    cloud, empty = (layer.tally.of([value]).pixels / layer.classes.size for value in (CLOUD, NO_DATA))
    outside = min(outside, empty)
    for share, why in ((cloud, "is under cloud or its shadow"), (empty - outside, "has no data to judge")):
        if share > (_RIM if outside else 0):
            whole = "area" if outside else "image"
            yield f"{percent(share / (1 - outside)).capitalize()} of the {whole} {why} and was left out."


def _about_dates(job: Job) -> Iterator[str]:
    first, second = (view.scene.asset.date for view in job.stack.views)
    if job.fusing:
        yield "Each date rests on a different sensor, so part of the difference is the sensors'."
    if not (first and second):
        yield f"A date is missing, so the {'optical' if job.fusing else 'first'} image is taken as the earlier one."
        return
    apart = (dt.date.fromisoformat(second) - dt.date.fromisoformat(first)).days % 365.25
    if min(apart, 365.25 - apart) > _SEASON_DAYS:
        yield f"The dates ({first} and {second}) fall in different seasons, so some change may be seasonal."


def _about_blending(job: Job) -> list[str]:
    pair = job.pair
    return list(pair.warnings) if job.fusing and pair else []
