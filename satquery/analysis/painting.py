"""Dividing a query's ground into the classes of its map, and adding what helps to read it."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from satquery.analysis import codes
from satquery.analysis.coverage import Coverage
from satquery.analysis.layer import CONTEXT, Layer, Meaning
from satquery.analysis.maps import any_change, new_burn
from satquery.analysis.quantities import Distribution, quantity_map
from satquery.analysis.sample import PAIRS, tally_transitions, transition_codes
from satquery.analysis.selection import STATES, Selector
from satquery.analysis.sensors import seen_with
from satquery.methods.choice import INDEX_CHANGE
from satquery.methods.fusion import SEEN_BY
from satquery.methods.windows import by_strip, filled, looked_up
from satquery.query.covers import CLASS_NAMES, CLASSES_OF
from satquery.query.model import AnyOf, Change, Cover, How, Index, Patches, Query, Selection
from satquery.query.quantities import INDICES, NAMED_RANGES
from satquery.query.tasks import compares_dates
from satquery.query.tree import (
    all_of,
    as_cover,
    changed,
    conditions,
    on_image,
    places_of,
    plain_cover,
    reads_classes,
    rewritten,
    subject_of,
)

_EDGES = {False: (-1, 0, 0.2, 0.4, 0.6, 1), True: (-2, -0.4, -0.2, 0.2, 0.4, 2)}  # of an index, and of its change
_LEVELS, _MOST_PARTS, _MOST_TRANSITIONS = 5, 12, 90
Painted = tuple[Callable[[slice], np.ndarray | int], list[Meaning]]  # for some rows, each pixel's place in the list


def shown_for(query: Query) -> Query:
    """The query whose ground is mapped: itself, unless its value is a difference between two dates."""
    if query.reducer.two_dates and (cover := plain_cover(query.where)):
        return changed(query, where=all_of([Change(cover=cover), places_of(query.where)]))
    if query.reducer.two_dates:
        return changed(query, where=on_image(rewritten(query.where, as_cover), "later"))
    if (
        query.index
        and query.index.on == "difference"
        and query.index.name in INDICES
        and not (query.where or query.breaks)
    ):
        rose = Index(name=query.index.name, on="difference", above=INDEX_CHANGE)
        fell = Index(name=query.index.name, on="difference", below=-INDEX_CHANGE)
        return Query(measure="map", where=AnyOf(of=(rose, fell)))
    return query


def paint_layer(selector: Selector, query: Query, mask: np.ndarray, whole: np.ndarray | None) -> Layer:
    job, subject = selector.job, subject_of(query.where)
    # With no `where`, a table or a statistic has no ground of its own to export as a mask.
    everywhere = query.where is None and query.reducer.reads != "ground"
    first = CONTEXT if everywhere else 1
    places, listed = _classes(selector, query, subject, mask)
    meanings = dict(enumerate(listed, first))

    classes = np.zeros(mask.shape, np.uint8)
    if isinstance(subject, Change) and subject.cover in CLASSES_OF and not (everywhere or selector.taught):
        classes = _around_a_change(selector, subject, meanings)
    if isinstance(subject, Change) and listed[0].role == "severity" and plain_cover(query.where) and not everywhere:
        faint = looked_up(np.arange(256) == codes.FAINT, new_burn(job).values)
        np.copyto(classes, CONTEXT, where=faint & selector.mask(places_of(query.where)))
        meanings[CONTEXT] = listed[0]
    if whole is not None:
        np.copyto(classes, CONTEXT + 9, where=whole)
        meanings[CONTEXT + 9] = Meaning("whole", query.of)

    def finish(rows: slice) -> None:
        np.copyto(classes[rows], first + places(rows), where=mask[rows])
        np.maximum(classes[rows], selector.left_out[rows], out=classes[rows])

    by_strip(mask.shape, finish)
    blended = job.fusing and (job.against_reference or not compares_dates(query))
    views = sorted(job.stack.views, key=lambda view: view.scene is not job.radar) if blended else job.stack.views
    whole_patches = query.reducer.of_patches or query.reducer.reads == "index" or _picks_patches(query.where)
    return Layer(classes, meanings, job.stack.ground, views, blended, seen_with(selector, query), whole_patches)


def _picks_patches(where: Selection | None) -> bool:
    return any(isinstance(each, Patches) for each in conditions(where))


def _classes(selector: Selector, query: Query, subject: Selection | None, mask: np.ndarray) -> Painted:
    job, maps = selector.job, selector.class_maps
    if query.index and query.measure != "sum":
        return _levels(selector, query, mask)
    if query.reducer.reads == "transitions":
        return _transitions(selector, mask)
    if reads_classes(query):
        found_classes = maps.on(query.on)
        return _from_one(found_classes.every), [Meaning("class", names=(n,)) for n in found_classes.names.values()]
    match None if selector.taught else subject:  # the methods' kinds do not reach the ground that marks added
        case Change(cover=None, how="any") if (found := any_change(job, job.stack)).kinds:
            return _from_one(found.values), [Meaning("kind", names=(kind,)) for kind in found.kinds]
        case Change(cover="burn scar", how="gained" | "any") if (found := new_burn(job)).kinds:
            return _from_one(found.values), [Meaning("severity", subject, (kind,)) for kind in found.kinds]
        case Change(cover=cover, how="any") if cover in CLASSES_OF:
            states = selector.states(cover)
            return lambda rows: states(rows) >> 1, [
                Meaning("selected", Change(cover=cover, how=how)) for how in ("gained", "lost")
            ]
        case Cover(name="water" | "built-up", on=None) if selector.job.fusing:
            seen_by = maps.on(None).seen_by
            assert seen_by is not None
            return seen_by.__getitem__, [Meaning("sensor", subject, (sensor,)) for sensor in SEEN_BY]
        case AnyOf(of=parts) if len(parts) <= _MOST_PARTS:
            # Where two overlap, the narrower has the pixel.
            parts = tuple(
                sorted(parts, key=lambda part: isinstance(part, Cover) and part.name in ("vegetation", "land"))
            )
            places = np.zeros(selector.left_out.shape, np.uint8)
            for place, part in reversed(list(enumerate(parts))):
                np.copyto(places, place, where=selector.mask(part))
            return places.__getitem__, [Meaning("selected", part) for part in parts]
    return lambda rows: 0, [Meaning("selected", query.where)]


def _from_one(values: np.ndarray) -> Callable[[slice], np.ndarray]:
    return lambda rows: values[rows] - np.uint8(1)


def _levels(selector: Selector, query: Query, mask: np.ndarray) -> Painted:
    """By the query's own breaks, or by fixed ones for a normalised difference, or else by round numbers."""
    index = query.index
    assert index
    found = quantity_map(selector.job, index.quantity)
    edges: tuple[float | None, ...] = None, *query.limits, None
    if not query.breaks and index.name in INDICES:
        edges = _EDGES[index.on == "difference"]
    elif not query.breaks:
        spread = Distribution(found, Coverage(mask))
        edges = None, *(spread.breaks(_LEVELS) if spread else ()), None
    range_of, spans = found.ranges(tuple(edge for edge in edges[1:-1] if edge is not None)), list(pairwise(edges))
    names = NAMED_RANGES[query.breaks].names if isinstance(query.breaks, str) else ()
    return lambda rows: range_of(found.values[rows]), [
        Meaning("level", names=names[n : n + 1], span=span, index=index, step=n / max(len(spans) - 1, 1))
        for n, span in enumerate(spans)
    ]


def _transitions(selector: Selector, mask: np.ndarray) -> Painted:
    """Only those that there are, largest first, since a map has room for fewer than all the pairs of classes."""
    was, now = (each.values for each in selector.dates())
    pixels = tally_transitions(was, now, Coverage(mask), selector.job.stack.ground).pixels
    found = [divmod(int(code), PAIRS) for code in np.argsort(-pixels, kind="stable") if pixels[code]]
    found = [(one, other) for one, other in found if one != other]
    places = np.zeros(PAIRS**2, np.uint8)
    for place, (one, other) in enumerate(found, 1):
        places[one * PAIRS + other] = min(place, _MOST_TRANSITIONS + 1)
    meanings = [Meaning("transition", names=(CLASS_NAMES[a], CLASS_NAMES[b])) for a, b in found[:_MOST_TRANSITIONS]]
    meanings += [Meaning("kind", names=("other change",))] * (len(found) > _MOST_TRANSITIONS)

    def place_of(rows: slice) -> np.ndarray:
        return places.take(transition_codes(was[rows], now[rows]) * mask[rows])

    return place_of, [Meaning("kind", names=("unchanged",)), *meanings]


def _around_a_change(selector: Selector, change: Change, meanings: dict[int, Meaning]) -> np.ndarray:
    """What stayed, and what went the other way."""
    assert change.cover
    table, states = np.zeros(4, np.uint8), selector.states(change.cover)
    hows: tuple[How, ...] = ("kept", "gained", "lost")
    for value, how in enumerate(hows, CONTEXT):
        table[STATES[how]] = value
        asked = STATES[how][0] in STATES[change.how]
        meanings[value] = Meaning("elsewhere" if asked else "selected", Change(cover=change.cover, how=how))
    return filled(selector.job.grid.shape, np.uint8, lambda rows: table.take(states(rows)))
