"""Running one query of one job."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from satquery.analysis.by_eye import by_eye
from satquery.analysis.dates import balance_of, index_means
from satquery.analysis.features import Affected
from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.analysis.layer import IndexMap
from satquery.analysis.looking import fact, look
from satquery.analysis.painting import paint_layer, shown_for
from satquery.analysis.quantities import quantity_map
from satquery.analysis.sample import GroundSample
from satquery.analysis.selection import Selector
from satquery.analysis.sensors import hidden_from_optical
from satquery.analysis.teaching.marks import TrainingMarks
from satquery.analysis.teaching.verdicts import teach_ground
from satquery.analysis.zonal import by_zone
from satquery.dispatch.legend_classes import is_legend_class
from satquery.errors import Cannot
from satquery.query.covers import CLASSES_OF
from satquery.query.model import IndexOf, Patches, Query, Thing, Zone
from satquery.query.quantities import OWN_VALUES
from satquery.query.tree import all_of, changed, confined_to, places_of, reads_classes, sides_of, subject_of, with_image
from satquery.sources.user_layers import VectorLayer


def run_query(job: Job, query: Query, *, draw: bool = True) -> Finding:
    """Dispatch has checked its needs. It still raises Cannot for what only the pixels show."""
    query = _with_cells(job, with_image(query))
    marks, subject, reads = TrainingMarks(job), subject_of(query.where), query.reducer.reads
    if reads == "file":
        return replace(fact(job, query), teaching=marks.teaching)
    unmapped = isinstance(subject, Thing) and not (is_legend_class(subject) or marks.own_class(subject))
    if reads == "picture" or (query.measure == "count" and unmapped):
        return replace(look(job, query, None), teaching=marks.teaching)
    if query.measure == "describe" and not job.paired:
        # A thing steers the caption; the covers are those of the ground around it.
        return look(job, query, _measure(job, changed(query, where=places_of(query.where))))
    return _measure(job, query, draw=draw)


def _with_cells(job: Job, query: Query) -> Query:
    """A layer that is summed is a count or a density: as the query says, or else as the layer's name and units do."""
    if query.measure != "sum" or not (query.index and query.index.layer) or query.index.name != OWN_VALUES:
        return query
    return changed(query, index=IndexOf(layer=query.index.layer, name=job.inputs.layer(query.index.layer).kind))


def _measure(job: Job, query: Query, *, draw: bool = True) -> Finding:
    selector, shown, zones = Selector(job, query), shown_for(query), Zone() if query.per_zone else None
    selector.prepare([zones, *sides_of(query), shown.where])
    values = _values(selector, query)
    selector.finish(query.on, counts_cloud=not values)
    teach_ground(selector, query)
    about = _survey(selector, query)
    found, sample = _reduce(selector, query, values)
    if not draw:
        return replace(found, seen_share=about.seen_share, warnings=selector.warnings())
    if shown is query:
        layer = paint_layer(selector, query, sample.where.mask, sample.of.mask if sample.of else None)
        found.mapped = found.amount
        if "patches" in vars(sample):
            layer.patches = sample.patches
    else:
        layer = paint_layer(selector, shown, selector.mask(all_of([shown.where, zones])), None)
    if query.layer and sample.pieces and isinstance(own := job.inputs.layer(query.layer.name), VectorLayer):
        layer.features = Affected.of(own, job.grid, sample.pieces)
    if query.reducer.sentence == "statistic":
        found.statistics, found.histogram = sample.spread.summary, sample.spread.histogram
    del sample  # a whole tile's masks are 120 MB each, and the layer makes its own
    if index := next(iter(query.quantities()), None):
        layer.index = IndexMap(index.layer or index.name, index.on, lambda: quantity_map(job, index.quantity))
    if learned_on := selector.basis.learned_on:  # of two dates, the less sure; only an export works it out
        maps = selector.class_maps
        layer.confidence = lambda: reduce(np.minimum, map(maps.confidence, learned_on))
    layer.by_eye = by_eye(selector, shown)
    if callable(layer.seen):  # the two sensors were blended
        layer.radar_only_share = hidden_from_optical(selector.class_maps.on(None))
    if reads_classes(query):
        lacks = selector.class_maps.on(query.on).classifier.card.lacks
        found.told = tuple(cover for cover in CLASSES_OF if cover not in (*lacks, "land"))
        found.statistics |= _green_share(selector, query)
    return replace(
        found,
        layer=layer,
        judged=about.judged,
        seen_share=about.seen_share,
        balance=about.balance,
        teaching=selector.class_maps.marks.outcome(query),
        statistics=found.statistics | about.statistics,
        methods=list(selector.basis.methods),
        warnings=selector.warnings(),
        layers=selector.basis.layers,
        opinion=selector.basis.opinion,
        learned=selector.class_maps.learned,
        reference=selector.basis.reference,
    )


def _values(selector: Selector, query: Query) -> dict[str, Any]:
    """The sample's fields that a statistic or a table is taken from."""
    if query.index:
        return {"quantity": selector.quantity(query.index.quantity)}
    if query.reducer.reads == "transitions":
        was, now = selector.dates()
        bits = now.doubtful if was.doubtful is None else was.doubtful
        doubtful = None if bits is None else np.unpackbits(bits, axis=1, count=selector.job.grid.width).view(bool)
        return {"earlier": was.values, "values": now.values, "doubtful": doubtful}
    if reads_classes(query):
        found = selector.classes(query.on)
        return {"values": found.every, "names": found.names}
    return {}


def _green_share(selector: Selector, query: Query) -> dict[str, float]:
    if query.per_zone or not selector.class_maps.learned or selector.job.means_reference(query.on):
        return {}
    classes, where = selector.map_of(query.on, "vegetation").values, selector.coverage(query.where)
    tally = where.tally(selector.job.stack.ground, classes.__getitem__)
    return {"vegetation_share": tally.of(CLASSES_OF["vegetation"]).share_of(tally.of(range(1, 256)))}


def _survey(selector: Selector, query: Query) -> Finding:
    """Within the query's parts and zones: the judged ground, its share of them, and how the two dates compare."""
    places = confined_to(query)
    scope = selector.extent(places)
    if (extent := scope.pixels) < 1e-3:
        raise Cannot("The parts and zones that are named share no ground in the image.", "Leave one of them out.")
    scope = scope.judged(selector.left_out)
    if not (judged := scope.amount(selector.job.stack.ground)).pixels:
        raise Cannot("None of that ground could be seen: it is under cloud or has no data.", "Supply a clearer image.")
    seen_share = scope.pixels / extent
    if query.reducer.of == "required" and (other := places_of(query.of)):
        seen_share = min(seen_share, selector.coverage(other).pixels / max(selector.extent(other).pixels, 1e-3))
    balance, means = balance_of(selector, query, scope), index_means(selector, query, scope)
    return Finding(judged=judged, seen_share=seen_share, balance=balance, statistics=means)


def _reduce(selector: Selector, query: Query, values: dict[str, Any]) -> tuple[Finding, GroundSample]:
    """The measure, and the ground that it was taken on."""
    job, (where, of) = selector.job, sides_of(query)
    # A patch is cut at a zone's edge before it is sized or ranked, so that is left to each zone.
    patches = where if query.per_zone and isinstance(where, Patches) else None
    if patches:
        where, of = patches.of, of.of if query.reducer.two_dates and isinstance(of, Patches) else of
    whole = None if of is None else selector.coverage(of)
    sample = GroundSample(
        job.stack.ground.with_gaps(selector.left_out),
        selector.coverage(where),
        whole,
        lambda: selector.coverage(None),
        days=(job.pair and job.pair.days_apart) or 0,
        **values,
    )
    if query.layer:
        sample = replace(
            sample,
            pieces=selector.pieces(
                query.layer, query.where, selector.coverage(query.where) if patches else sample.where
            ),
        )
    if query.per_zone:
        return by_zone(query, sample, job.zones, selector.left_out, patches)
    if query.measure == "share" and whole is not None:
        sample = replace(sample, where=sample.where & whole)
    return sample.measure(query), sample
