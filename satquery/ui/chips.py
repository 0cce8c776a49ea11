"""The choices on a query's chips: each value, and the words that it is offered in."""

import datetime as dt
from collections.abc import Sequence
from urllib.parse import quote

from satquery.present.words import phrase
from satquery.query import measures
from satquery.query.covers import COVERS
from satquery.query.images import NAMES
from satquery.query.model import PARTS, Part, Query
from satquery.query.quantities import INDICES as INDEX_NAMES

Options = dict[str, str]

MEASURES: Options = {name: measure.title for name, measure in measures.MEASURES.items()}
FACTS = {
    "date": "its date",
    "resolution": "its resolution",
    "sensor": "its sensor",
    "bands": "its bands",
    "crs": "its coordinate system",
    "dimensions": "its size",
}
COVER_NAMES: Options = {name: name for name in COVERS}
CHANGED_COVERS = {"": "anything"} | COVER_NAMES
INDICES: Options = {name: name.upper() for name in INDEX_NAMES}
PART_NAMES: Options = {name: phrase(Part(name=name)) for name in PARTS}
RANKS = {"": "all of them", "largest": "the largest", "smallest": "the smallest"}
PER_ZONE = {"": "in total", "each": "for each zone", "most": "which zone has most", "least": "which zone has least"}
CONDITIONS = {
    "cover": "Cover",
    "change": "Change",
    "part": "Part of the image",
    "zone": "Zone",
    "near": "Near…",
    "index": "Index range",
    "thing": "Something else",
    "not": "But not…",
}
OF_ALL_OF_IT = {"any": "Or…", "patches": "Patch size or rank"}
_AREA_UNITS = {"ha": "hectares", "km2": "km²", "acres": "acres", "m2": "m²", "mi2": "square miles", "px": "pixels"}


def units(query: Query) -> Options:
    """Empty if the measure has no unit to choose."""
    if not query.reducer.in_area:
        return {}
    offered = _AREA_UNITS | ({"percent": "percent"} if query.reducer.in_percent else {})
    return {unit: f"in {name}" for unit, name in offered.items()}


def directions(cover: str | None) -> Options:
    return ({"lost": "lost", "gained": "gained"} if cover else {}) | {"kept": "kept", "any": "changed"}


def is_date(on: str | None) -> bool:
    return bool(on) and on not in (*NAMES, "difference")


def images(on: str | None, difference: bool) -> Options:
    """The last is a date, which is then typed in a field beside it."""
    named = {"": "on the usual image"} | {name: f"on the {name} image" for name in NAMES}
    named["reference"] = "on the reference map"
    if difference:
        named["difference"] = "later minus earlier"
    return named | {on if on and is_date(on) else str(dt.date.today().year): "on the date"}


def zones(name: str | None, places: Sequence[str]) -> Options:
    offered = {"": "in any zone"} | {place: f"in {place}" for place in places}
    return offered | ({name: f"in {name}"} if name else {})


def goes_by_zone(query: Query, places: Sequence[str]) -> bool:
    return bool(query.per_zone or (places and query.reducer.by_zone))


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"


def file_address(query: Query) -> str:
    return "data:application/json," + quote(query.model_dump_json(indent=2, exclude_none=True) + "\n")
