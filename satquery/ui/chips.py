"""The choices on a query's chips: each value, and the words that it is offered in."""

import csv
import datetime as dt
import io
import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote

from satquery.present.names import quantity_title
from satquery.present.words import phrase
from satquery.query import measures
from satquery.query.covers import COVERS
from satquery.query.edit import date_groupings
from satquery.query.images import NAMES
from satquery.query.model import PARTS, Features, IndexOf, Part, Query, Selection
from satquery.query.quantities import BANDS, INDICES, NAMED_RANGES, OWN_VALUES, catalogue
from satquery.query.tree import over_dates

if TYPE_CHECKING:
    from satquery.sources.user_layers import RasterLayer, VectorLayer

Options = dict[str, str]
Layers = Mapping[str, "VectorLayer | RasterLayer"]

_VECTORS = ("points", "lines", "polygons")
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
PART_NAMES: Options = {name: phrase(Part(name=name)) for name in PARTS}
RANKS = {"": "all of them", "largest": "the largest", "smallest": "the smallest"}
PER_ZONE = {"": "in total", "each": "for each zone", "most": "which zone has most", "least": "which zone has least"}
RATES = {"": "in all", "year": "a year", "month": "a month"}
SPANS = {"ever": "on any date", "always": "on every date"}
_PER_DATE = {
    "each": "on each date",
    "first": "the first date with any",
    "last": "the last date with any",
    "most": "which date has most",
    "least": "which date has least",
    "trend": "its trend by year",
}
_CONDITIONS = {
    "cover": "Cover",
    "change": "Change",
    "part": "Part of the image",
    "zone": "Zone",
    "near": "Near…",
    "index": "Index range",
    "thing": "Something else",
    "not": "But not…",
    "point": "At a point",
}
_AREA_UNITS = {"ha": "hectares", "km2": "km²", "acres": "acres", "m2": "m²", "mi2": "square miles", "px": "pixels"}


def measure_of(query: Query) -> str:
    layer = query.layer.name if query.layer else query.index and query.measure == "sum" and query.index.layer
    return f"{query.measure}:{layer}" if layer else query.measure


def measure_options(query: Query, layers: Layers) -> Options:
    """Those of a layer are offered once for each attached layer that suits them."""
    words = {"length": "Length of", "features": "Number of", "sum": "Total"}
    offered = {name: measure.title for name, measure in measures.MEASURES.items() if name not in words}
    for name, layer in layers.items():
        measure = {"lines": "length", "points": "features", "polygons": "features"}.get(layer.kind, "sum")
        for each in (measure, "features") if measure == "length" else (measure,):
            offered[f"{each}:{name}"] = f"{words[each]} {name}"
    own, _, name = measure_of(query).partition(":")
    return offered | ({f"{own}:{name}": f"{words[own]} {name}"} if name else {})


def conditions(query: Query, ground: Selection | None, layers: Layers, outermost: bool) -> Options:
    """What can be added to this ground."""
    offered = dict(_CONDITIONS)
    for name, layer in layers.items():
        offered |= {f"layer:{name}": f"In {name}"} if layer.kind == "polygons" else {}
        offered |= {f"near:{name}": f"Near {name}"} if layer.kind in _VECTORS else {f"index:{name}": f"Range of {name}"}
    if ground:
        offered |= {"any": "Or…", "patches": "Patch size or rank"}
    if ground and outermost and not over_dates(query) and query.reducer.reads != "dates":
        offered |= {"ever": "Ever", "always": "Always"}
    return offered


def extras(query: Query) -> list[tuple[str, list[str], str]]:
    """The fields that have no chip until they are asked for: each one's words, its path and its first value."""
    measure, groups = query.reducer, [each for each in (query.per_zone, query.per_date) if each]
    picks = measure.is_figure and len(groups) == 1 and groups != ["trend"] and not query.pick
    offers = [
        (date_groupings(measure) and not query.per_date, "By date", ["per_date"], "each"),
        (picks, "Only those over a figure", ["pick", "above"], "0"),
        (picks, "Only the top few", ["pick", "take"], "3"),
        ("per" in measure.takes and not query.per and query.per_date != "trend", "As a rate", ["per"], "year"),
    ]
    return [(words, path, value) for suits, words, path, value in offers if suits]


def per_date(query: Query) -> Options:
    offered = {name: _PER_DATE[name] for name in date_groupings(query.reducer)}
    limited = {end: f"the {end} date" for end in ("first", "last") if query.pick}
    return {"": "not by date"} | offered | limited


def quantity_of(index: IndexOf) -> str:
    return f"{index.name}:{index.layer}" if index.layer else index.name


def is_typed(index: IndexOf) -> bool:
    """Whether its name has a field of its own, since the catalogue is too long for a list."""
    return not index.layer and index.name not in (*INDICES, OWN_VALUES)


def quantities(index: IndexOf, layers: Layers, summed: bool) -> Options:
    if summed:
        cells = {OWN_VALUES: "as its name suggests", "count": "a count in each cell", "density": "a density per km²"}
        offered = {f"{name}:{index.layer}": words for name, words in cells.items()}
        return offered | ({quantity_of(index): "its slope"} if index.name == "slope" else {})
    offered = {name: name.upper() for name in INDICES} | {OWN_VALUES: "the image’s own values"}
    offered[index.name if is_typed(index) else "evi"] = "another band or index"
    rasters = {name: layer.kind for name, layer in layers.items() if layer.kind not in _VECTORS}
    for name, kind in (({index.layer: "surface"} if index.layer else {}) | rasters).items():
        offered[f"{OWN_VALUES}:{name}"] = name
        if kind == "surface" or quantity_of(index) == f"slope:{name}":
            offered[f"slope:{name}"] = f"slope of {name}"
    return offered


def quantity_names() -> Options:
    return {name: quantity_title(IndexOf(name=name)) for name in (*BANDS, *catalogue())}


def divisions(query: Query) -> Options:
    return {breaks(query): "divided at"} | {name: f"by {name}" for name in NAMED_RANGES}


def breaks(query: Query) -> str:
    return ", ".join(map(exact, query.limits))


def vector_layers(features: Features, layers: Layers) -> Options:
    return {name: name for name in (*(name for name in layers if layers[name].kind in _VECTORS), features.name)}


def field_of(features: Features) -> str:
    return json.dumps([features.field, *features.equals]) if features.equals else ""


def fields(features: Features, layers: Layers) -> Options:
    """A field comes with its commonest value, so that the query is whole."""
    others = {field: held for field, held in _values_in(features, layers).items() if held and field != features.field}
    offered = {json.dumps([field, held[0]]): f"whose {field} is" for field, held in others.items()}
    return (
        {"": "all of them"} | ({field_of(features): f"whose {features.field} is"} if features.field else {}) | offered
    )


def hints(features: Features, layers: Layers) -> Options:
    return {listed([value]): "" for value in _values_in(features, layers).get(features.field or "", [])}


def _values_in(features: Features, layers: Layers) -> dict[str, list[str]]:
    layer = layers.get(features.name)
    return getattr(layer, "common_values", {})


def listed(values: Sequence[str]) -> str:
    """With commas between them, and in quotes if they hold one."""

    def quoted(value: str) -> str:
        csv.writer(line := io.StringIO(), lineterminator="").writerow([value])
        return line.getvalue()

    return ", ".join(map(quoted, values))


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


def exact(value: float) -> str:
    return f"{value:.10g}"


def file_address(query: Query) -> str:
    return "data:application/json," + quote(query.model_dump_json(indent=2, exclude_none=True) + "\n")
