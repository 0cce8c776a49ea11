"""A measure for each of the user's zones."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from satquery.analysis.codes import NO_DATA
from satquery.analysis.finding import Finding
from satquery.analysis.places import Window, ZoneMasks
from satquery.analysis.sample import GroundSample
from satquery.analysis.selection import chosen_patches
from satquery.query.measures import Row
from satquery.query.model import AnyOf, Patches, Query, Zone
from satquery.query.tree import conditions, places_of

_FEW = 16  # so few zones may each be large, and those are rows_of in strips on both cores anyway


def by_zone(
    query: Query, sample: GroundSample, zones: ZoneMasks, wanted: Patches | None
) -> tuple[Finding, GroundSample]:
    """The rows, and all the ground that they count, to which `sample` may be cut down in place.

    Each zone picks its own `wanted` patches.
    """
    names, lock = _asked_about(query, zones), threading.Lock()
    picked = [np.zeros(each.shape, bool) for each in _sides(sample)] if wanted else []

    def rows_of(name: str) -> list[Row]:
        if (cut := zones.cut(name)) is None:
            return [{"zone": name, "value": None, "area_ha": None, "area_px": 0, "judged_share": 0.0}]
        box, inside = cut
        own = _within(query, sample, box, inside, wanted)
        with lock:
            for ground, part in zip(picked, _sides(own), strict=False):
                ground[box] |= part
        whole = zones.whole_pixels(name) if zones.overhangs(name) else int(np.count_nonzero(inside))
        judged = own.left_out.size - int(np.count_nonzero(own.left_out))
        seen: Row = {"judged_share": round(min(judged / whole, 1.0), 4)}
        return [{"zone": name, **cells, **seen} for cells in _cells(query, own, judged > 0)]

    with ThreadPoolExecutor(2 if len(names) > _FEW else 1) as pool:
        rows = [each for own in pool.map(rows_of, names) for each in own]

    if wanted:
        sample = replace(sample, where=picked[0], of=None if sample.of is None else picked[1])
    else:
        asked = zones.mask(names)
        for side in _sides(sample):
            side &= asked
        if sample.of is not None and query.measure == "share":
            np.logical_and(sample.where, sample.of, out=sample.where)
    if query.measure == "share" and sample.of is None:  # of the zones' judged ground, not the image's
        sample = replace(sample, left_out=sample.left_out | ~zones.mask(names) * np.uint8(NO_DATA))
    together = sample.measure(query)
    found = replace(together, table=rows, value=None, total=None if query.reducer.of_patches else together.value)
    if query.per_zone != "each":
        best = leaders(rows, query)
        found.value, found.unit = best[0] if len(best) == 1 else None, None
    return found, sample


def _sides(sample: GroundSample) -> list[np.ndarray]:
    return [sample.where] if sample.of is None else [sample.where, sample.of]


def _asked_about(query: Query, zones: ZoneMasks) -> list[str]:
    """ "Which has the least, Ely or Ross?" is not won by a third zone that it never counted."""
    for place in conditions(places_of(query.where)):
        listed = place.of if isinstance(place, AnyOf) else (place,)
        if len(names := [each.name for each in listed if isinstance(each, Zone) and each.name]) == len(listed):
            return list(dict.fromkeys(map(zones.find, names)))
    return list(zones.names())


def leaders(rows: list[Row], query: Query) -> list[str]:
    """The zones with the most or the least: several if they tie."""
    values = {str(each["zone"]): float(value) for each in rows if isinstance(value := each.get("value"), int | float)}
    best = (max if query.per_zone == "most" else min)(values.values(), default=None)
    return [name for name, value in values.items() if value == best]


def _within(
    query: Query, sample: GroundSample, box: Window, inside: np.ndarray, wanted: Patches | None
) -> GroundSample:
    own = sample.within(box, inside)
    where, of = chosen_patches(own.where, wanted, own.ground) if wanted else own.where, own.of
    if of is not None and query.measure == "share":
        where &= of
    elif of is not None and wanted:
        of = chosen_patches(of, wanted, own.ground)
    return replace(own, where=where, of=of)


def _cells(query: Query, own: GroundSample, judged: bool) -> list[Row]:
    found = own.measure(query)
    return found.table or [{"value": found.value if judged else None, **own.amount.cells}]
