"""The names of covers, dates, indices and sizes, as an answer writes them."""

import calendar

from satquery.query.images import date_parts
from satquery.query.model import Index, IndexOf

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


def index_words(index: Index | IndexOf) -> str:
    name = index.name.upper()
    return f"change in {name}" if index.on == "difference" else name + on_words(index.on)


def level_words(index: Index) -> str:
    """Such as "NDVI fell by over 0.2"."""
    above, below, name = index.above, index.below, index.name.upper()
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
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
