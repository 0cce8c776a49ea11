"""A measure for each of the user's zones."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from satquery.analysis.coverage import Coverage
from satquery.analysis.finding import Finding
from satquery.analysis.places import ZoneMasks
from satquery.analysis.sample import GroundSample
from satquery.analysis.selection import chosen_patches
from satquery.query.measures import Row
from satquery.query.model import AnyOf, Patches, Pick, Query, Zone
from satquery.query.tree import conditions, places_of

_FEW = 16  # so few zones may each be large, and those are measured in strips on both cores anyway


def by_zone(
    query: Query, sample: GroundSample, zones: ZoneMasks, left_out: np.ndarray, wanted: Patches | None
) -> tuple[Finding, GroundSample]:
    """The rows, and all the ground that they count. Each zone picks its own `wanted` patches."""
    names, lock = _asked_about(query, zones), threading.Lock()
    picked = [np.zeros(left_out.shape, bool) for _ in _sides(sample)] if wanted else []

    zoned = [np.empty(0, np.intp)]

    def rows_of(name: str) -> list[Row]:
        if (cut := zones.cut(name)) is None:
            return [{"zone": name, "value": None, "area_ha": None, "area_px": 0, "judged_share": 0.0}]
        held = sample.pieces.inside(zones.shape(name)) if sample.pieces else None
        own = _narrowed(query, sample.within(*cut, left_out, held), wanted)
        with lock:
            zoned.append(np.empty(0, np.intp) if held is None else held)
            for ground, part in zip(picked, _sides(own), strict=False):
                ground[cut[0]] |= part.mask
        share = round(min(own.whole().pixels / zones.whole_pixels(name), 1.0), 4)
        found = own.measure(query)
        assert not isinstance(found.value, list)  # only a pick of groups gives names
        cells = found.table or [{"value": found.value if own.whole().pixels else None, **own.amount.cells}]
        return [{"zone": name, **each, "judged_share": share} for each in cells]

    with ThreadPoolExecutor(2 if len(names) > _FEW else 1) as pool:
        rows = [each for own in pool.map(rows_of, names) for each in own]

    if wanted:
        sample = replace(sample, where=Coverage(picked[0]), of=sample.of and Coverage(picked[1]))
    grid = slice(0, left_out.shape[0]), slice(0, left_out.shape[1])
    sample = _narrowed(
        query, sample.within(grid, zones.coverage(names), left_out, np.unique(np.concatenate(zoned))), None
    )
    together = sample.measure(query)
    found = replace(together, table=rows, value=None, total=None if query.reducer.of_patches else together.value)
    found.table_unit = together.unit
    if query.pick:
        found.value, found.unit = picked_groups(rows, "zone", query.pick, query.per_zone), None
    elif query.per_zone != "each":
        best = leaders(rows, query)
        found.value, found.unit = best[0] if len(best) == 1 else None, None
    return found, sample


def _sides(sample: GroundSample) -> list[Coverage]:
    return [sample.where] if sample.of is None else [sample.where, sample.of]


def _asked_about(query: Query, zones: ZoneMasks) -> list[str]:
    """ "Which has the least, Ely or Ross?" is not won by a third zone that it never counted."""
    for place in conditions(places_of(query.where)):
        listed = place.of if isinstance(place, AnyOf) else (place,)
        if len(names := [each.name for each in listed if isinstance(each, Zone) and each.name]) == len(listed):
            return list(dict.fromkeys(map(zones.find, names)))
    return list(zones.names())


def picked_groups(rows: list[Row], key: str, pick: Pick, order: str | None) -> list[str]:
    """Those whose figure is within the limits, in order. Any that tie with the last one that is taken are taken too."""
    low, high = -np.inf if pick.above is None else pick.above, np.inf if pick.below is None else pick.below
    values = {str(row[key]): v for row in rows if isinstance(v := row.get("value"), int | float) and low < v < high}
    ranked = sorted(values, key=values.__getitem__, reverse=order != "least")
    taken = ranked[: pick.take]
    return [name for name in ranked if name in taken or values[name] == values[taken[-1]]]


def leaders(rows: list[Row], query: Query) -> list[str]:
    """The zones with the most or the least: several if they tie."""
    values = {str(each["zone"]): float(value) for each in rows if isinstance(value := each.get("value"), int | float)}
    best = (max if query.per_zone == "most" else min)(values.values(), default=None)
    return [name for name, value in values.items() if value == best]


def _narrowed(query: Query, sample: GroundSample, wanted: Patches | None) -> GroundSample:
    """To its own patches, and for a share to what lies in its whole."""

    def own_patches(ground: Coverage) -> Coverage:
        return ground & Coverage(chosen_patches(ground.mask, wanted, sample.ground)) if wanted else ground

    where, of = own_patches(sample.where), sample.of
    if of and query.measure == "share":
        return replace(sample, where=where & of)
    return replace(sample, where=where, of=of and own_patches(of))
