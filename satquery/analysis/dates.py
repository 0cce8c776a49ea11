"""The figures that let a reader follow a change from the earlier date to the later."""

import numpy as np

from satquery.analysis.coverage import Coverage
from satquery.analysis.finding import Balance
from satquery.analysis.quantities import Distribution, quantity_map
from satquery.analysis.selection import Selector
from satquery.query.covers import CLASSES_OF
from satquery.query.model import Change, Cover, Index, Patches, Quantity, Query, Selection
from satquery.query.quantities import OWN_VALUES
from satquery.query.tree import conditions, places_of, plain_cover


def balance_of(selector: Selector, query: Query, scope: Coverage) -> Balance | None:
    """Of the cover whose gains and losses explain the value. `scope` is the judged ground of the query's places."""
    job = selector.job
    if selector.taught or not (job.paired or job.against_reference):  # the class maps know nothing of yes and no marks
        return None
    covers = [each.cover for each in _parts(query) if isinstance(each, Change)]
    if query.reducer.two_dates or (not covers and _compares_one_cover(selector, query)):
        covers = [plain_cover(query.where)]
    if (cover := next((cover for cover in covers if cover in CLASSES_OF), None)) is None:
        return None
    states = selector.states(cover)
    tally = scope.tally(job.stack.ground, lambda at: states(at) + np.uint8(1))
    never, gained, lost, kept = range(1, 5)
    parts = (lost, kept), (gained,), (lost,), (gained, kept), (never, gained, lost, kept)
    return Balance(cover, *map(tally.of, parts))


def index_means(selector: Selector, query: Query, scope: Coverage) -> dict[str, float]:
    """Of an index whose change is asked about: over a statistic's own ground, or else over all of the scope."""
    job, parts = selector.job, _parts(query)
    indices = [query.index] if query.index else [each for each in parts if isinstance(each, Index)]
    name = next((each.name for each in indices if each.on == "difference"), None)
    stored = Change() in parts and all(scene.asset.units == "index" for scene in job.stack.scenes)
    if not (job.paired and (name or stored)):
        return {}
    mask = selector.coverage(query.where) & scope if query.index and query.where else scope
    dates = {"before_mean": "earlier", "after_mean": "later"}
    found = {key: Distribution(quantity_map(job, Quantity(name or OWN_VALUES, on)), mask) for key, on in dates.items()}
    return {key: each.mean for key, each in found.items() if each}


def _parts(query: Query) -> list[Selection]:
    return conditions(query.where.of if isinstance(query.where, Patches) else query.where)


def _compares_one_cover(selector: Selector, query: Query) -> bool:
    """Such as whether there is more forest on the later date than on the earlier."""
    if query.measure != "larger" or selector.job.fusing or places_of(query.where) != places_of(query.of):
        return False
    covers = [each for each in (*_parts(query), *conditions(query.of)) if isinstance(each, Cover)]
    views = {selector.job.view(each.on) for each in covers if each.on != "reference"}
    return plain_cover(query.where) == plain_cover(query.of) and len(views) == 2
