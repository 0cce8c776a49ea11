"""Whether two queries ask the same thing, however their trees are arranged.

Each selection is tried on the same made-up pixels, which have a random cover on each image, a random place and random
index values. Two that select the same ones mean the same: "forest kept" is "forest earlier and forest later".
"""

import zlib
from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from satquery.query.amount import PER_HECTARE
from satquery.query.covers import CLASS_NAMES, CLASSES_OF, COVERS, MASKS, stem
from satquery.query.images import date_parts
from satquery.query.measures import MEASURES, OPTIONS
from satquery.query.model import (
    AllOf,
    AnyOf,
    Change,
    Cover,
    Index,
    InLayer,
    Near,
    Not,
    OverDates,
    Part,
    Patches,
    Point,
    Query,
    Selection,
    Thing,
    Zone,
)
from satquery.query.quantities import unit_of
from satquery.query.tree import images_named, is_about_change, with_image

_PIXELS = 8192
_CLASSES = [value for value, name in CLASS_NAMES.items() if name in COVERS]
_SIDES = {"north": "top", "south": "bottom", "west": "left", "east": "right"}


def meaning(query: Query) -> Hashable:
    """Equal for two queries that always give the same value. Unread words are no part of it."""
    if query.beyond:
        return "beyond"
    query, names = with_image(query), _image_names(query)
    mapped = query.measure == "map" or (query.measure == "describe" and is_about_change(query))
    measure = "area" if mapped else query.measure
    if query.per_date in ("first", "last") and not query.pick and measure in ("presence", "count", "share"):
        measure = "area"  # each is over 0 on the same dates
    where, of = _selected(query.where, names), _selected(query.of, names)
    if measure == "share":
        where = where & of
    names_groups = query.pick or {query.per_zone, query.per_date} & {"most", "least", "first", "last"}
    unit = query.unit if MEASURES[measure].in_area and MEASURES[measure].has_value and not names_groups else None
    unit = query.unit if query.unit == "percent" and measure == "net" else unit
    scale = PER_HECTARE.get(query.unit, 1) if MEASURES[measure].in_area else 1
    pick = query.pick and (
        query.pick.take,
        *(end and f"{end / scale:.4g}" for end in (query.pick.above, query.pick.below)),
    )
    index = query.index and (query.index.name, query.index.layer, names.get(query.index.on, query.index.on))
    on = names.get(query.on, query.on) if measure in ("covers", "describe", "open", "fact") else None
    return (
        measure,
        where.tobytes(),
        of.tobytes(),
        unit,
        index,
        query.per_zone,
        query.fact,
        on,
        pick,
        query.per_date,
        *(getattr(query, name) for name in OPTIONS),
    )


def never_overlap(one: Selection, other: Selection) -> bool:
    names: dict[str | None, str] = {None: "later"}
    return not (_selected(one, names) & _selected(other, names)).any()


def _image_names(query: Query) -> dict[str | None, str]:
    """In a comparison, first and second, or two dates, are the earlier and the later."""
    names: dict[str | None, str] = {None: "later", "first": "earlier", "second": "later"}
    named = images_named(query)
    dates = sorted({on for on in (*named, *query.dates) if date_parts(on)})
    if len(dates) == 2:
        names |= dict(zip(dates, ("earlier", "later"), strict=True))
    elif dates and (len(named) > 1 or is_about_change(query)):
        names[dates[0]] = "later" if "earlier" in named else "earlier"
    return names


@lru_cache(maxsize=256)
def _random(*key: object) -> np.ndarray:
    return np.random.default_rng(zlib.crc32(repr(key).encode())).random(_PIXELS, np.float32)


def _cover(name: str, on: str) -> np.ndarray:
    if name in MASKS:
        return _random(name, on) < 0.5
    classes = (_random("class", on) * len(_CLASSES)).astype(int)
    return np.isin(_CLASSES, CLASSES_OF[name])[classes]


def _selected(selection: Selection | None, names: dict[str | None, str]) -> np.ndarray:
    on = names.get(getattr(selection, "on", None)) or str(getattr(selection, "on", ""))
    match selection:
        case Cover(name=name):
            return _cover(name, on)
        case Change(cover=None, how=how):
            return (_random("change") < 0.5) != (how == "kept")
        case Change(cover=str(name), how=how):
            was, now = _cover(name, "earlier"), _cover(name, "later")
            return {"lost": was & ~now, "gained": now & ~was, "kept": was & now, "any": was != now}[how]
        case OverDates(kind=kind, holds=holds):
            return _random(kind, zlib.crc32(_selected(holds, names).tobytes())) < 0.5
        case Index(layer=str(layer), name=name, above=above, below=below):
            return _random(layer, name, *(end and f"{end:.4g}" for end in (above, below))) < 0.5
        case Point() | InLayer():
            return _random(selection) < 0.5
        case Index(name=name, above=above, below=below):
            values = (np.round(4 * _random(name, on) - 2, 2) + 0.003) * (30 if unit_of(name) else 1)
            return (values > (-99 if above is None else above)) & (values < (99 if below is None else below))
        case Thing(words=words):
            return _random("thing", stem(words), on) < 0.5
        case Part(name=name):
            sides = [_SIDES.get(word, word) for word in name.split("-")]
            halves = [(_random("half", side in ("top", "bottom")) < 0.5) == (side in ("top", "left")) for side in sides]
            return np.logical_and.reduce(halves)
        case Zone(name=name):
            inside = _random("zones") < 0.8
            return inside if name is None else inside & (_random("zone", name.casefold()) < 0.5)
        case Near(to=inner, metres=metres):
            to = _selected(inner, names)
            return to | (_random("near", zlib.crc32(to.tobytes()), f"{metres:.3g}") < 0.5)
        case Patches(of=inner, over_ha=low, under_ha=high, order=order, skip=skip, take=take):
            of, sizes = _selected(inner, names), [f"{size:.3g}" if size else None for size in (low, high)]
            rank = (order, skip, take) if skip or take else None
            return of & (_random("patches", zlib.crc32(of.tobytes()), *sizes, rank) < 0.8) if rank or any(sizes) else of
        case Not(of=inner):
            return ~_selected(inner, names)
        case AllOf(of=parts) | AnyOf(of=parts):
            join = np.logical_and if isinstance(selection, AllOf) else np.logical_or
            return join.reduce([_selected(each, names) for each in parts])
    return np.ones(_PIXELS, bool)
