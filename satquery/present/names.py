"""The names of covers, dates, indices and sizes, as an answer writes them."""

import calendar
from collections.abc import Mapping
from typing import Any

from satquery.query.images import date_parts
from satquery.query.model import Features, Index, IndexOf, Query
from satquery.query.quantities import BANDS, INDICES, NAMED_RANGES, OWN_VALUES, RADAR_BANDS, catalogue

_BAND_TITLES = {
    "nir": "near-infrared", "nir08": "narrow near-infrared", "nir09": "water vapour", "swir16": "SWIR1",
    "swir22": "SWIR2", "rededge071": "red edge 1", "rededge075": "red edge 2", "rededge078": "red edge 3",
    "pan": "panchromatic",
}  # fmt: skip
FACT_NAMES = {"resolution": "pixel size", "crs": "projection", "dimensions": "size in pixels"}


def date_name(on: str) -> str:
    year, month, day = date_parts(on) or (None, None, None)
    return " ".join(str(part) for part in (day, month and calendar.month_name[month], year) if part)


def on_words(on: str | None) -> str:
    """With its leading space, so that it can follow anything."""
    if on is None:
        return ""
    if parts := date_parts(on):
        return f" {'on' if parts[2] else 'in'} {date_name(on)}"
    return " on the reference map" if on == "reference" else f" in the {on} image"


def image_name(on: str | None) -> str:
    if on is None:
        return "the image"
    return f"the image from {date_name(on)}" if date_parts(on) else on_words(on).split(" ", 2)[2]


def quantity_title(index: IndexOf) -> str:
    name = index.name
    if index.layer:
        return "slope" if name == "slope" else index.layer
    if name in BANDS:
        return (
            name
            if name == "temperature"
            else f"{name.upper()} backscatter"
            if name in RADAR_BANDS
            else f"{_BAND_TITLES.get(name, name)} reflectance"
        )
    return name if name == OWN_VALUES else name.upper() if name in INDICES else catalogue()[name].title


def index_words(index: IndexOf) -> str:
    name = quantity_title(index)
    return f"change in {name}" if index.on == "difference" else name + on_words(index.on)


def range_words(low: float | None, high: float | None) -> str:
    if low is None:
        return "of any value" if high is None else f"under {plain(high)}"
    return f"{plain(low)} and over" if high is None else f"{plain(low)} to {plain(high)}"


def range_label(query: Query, row: Mapping[str, Any]) -> str:
    """Of a row of a table by range."""
    if isinstance(query.breaks, str):
        return NAMED_RANGES[query.breaks].names[0 if row["low"] is None else query.limits.index(row["low"]) + 1]
    return range_words(row["low"], row["high"])


def features_words(features: Features) -> str:
    """Such as "roads whose class is primary or trunk"."""
    return (
        f"{features.name} whose {features.field} is {' or '.join(features.equals)}"
        if features.equals
        else features.name
    )


def ordinal(rank: float) -> str:
    ending = "th" if rank % 1 or 10 < rank < 14 else {1: "st", 2: "nd", 3: "rd"}.get(int(rank) % 10, "th")
    return f"{rank:g}{ending}"


def level_words(index: Index) -> str:
    """Such as "NDVI fell by over 0.2"."""
    above, below, name = index.above, index.below, quantity_title(index)
    if index.on == "difference" and below is None and above is not None and above >= 0:
        return f"{name} rose" + f" by over {plain(above)}" * (above > 0)
    if index.on == "difference" and above is None and below is not None and below <= 0:
        return f"{name} fell" + f" by over {plain(-below)}" * (below < 0)
    limits = [f"{word} {plain(level)}" for word, level in (("above", above), ("below", below)) if level is not None]
    return f"{'the ' * (index.on == 'difference')}{index_words(index)} is {' and '.join(limits)}"


def part_name(name: str) -> str:
    if "-" in name:
        return f"the {name} quarter"
    return f"the {name}ern half" if name in ("north", "south", "east", "west") else f"the {name} half"


def length(metres: float) -> str:
    return f"{plain(metres / 1000)} km" if metres >= 1000 else f"{plain(metres)} m"


def plain(value: float) -> str:
    """A number that the user gave, without trailing zeros."""
    return (
        f"{value:,.0f}"
        if abs(value) >= 1000 and value % 1 == 0
        else f"{value:,.6g}"
        if abs(value) >= 1000
        else f"{value:.4g}"
    )


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
