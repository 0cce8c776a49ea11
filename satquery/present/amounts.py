"""Numbers in words."""

import math
from typing import TYPE_CHECKING

from satquery.query.amount import PER_HECTARE, Unit
from satquery.query.model import Query

if TYPE_CHECKING:  # a reading is worded without loading the engine
    from satquery.query.amount import Amount
    from satquery.query.measures import Row

LITTLE_SEEN = 0.1  # of the ground; an answer that judged less says so
_LISTED = 5
UNIT_NAMES: dict[str, str] = {"ha": "ha", "km2": "km²", "acres": "acres", "m2": "m²", "mi2": "mi²", "px": "pixels"}


def number(value: float) -> str:
    """About three figures, and never 0 for what is not."""
    size = abs(value)
    if size >= 1000 or not size or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:.{1 if size >= 10 else max(2, 1 - math.floor(math.log10(size)))}f}"


def percent(share: float) -> str:
    if share in (0, 1):
        return f"{share:.0%}"
    return "under 0.1%" if 0 < share < 0.001 else "over 99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def unit_name(unit: str | None) -> str:
    """Such as "km² a year"."""
    own, _, period = (unit or "").partition("/")
    return f"{'%' if own == 'percent' else UNIT_NAMES.get(own, own)}{f' a {period}' * bool(period)}".strip()


def quantity(value: float, unit: str | None, *, digits: int | None = None) -> str:
    name = unit_name(unit)
    figure = number(value) if digits is None or abs(value) >= 10 else f"{value:.{digits}f}"
    return f"{figure}{' ' * (not name.startswith(('%', '°')) or name.startswith('°C'))}{name}".strip()


def figure(query: Query, value: float, unit: str | None) -> str:
    """A measure's value. People are counted whole, and an index needs three decimals."""
    if query.measure == "sum":
        return quantity(round(value) if abs(value) >= 10 else value, unit)
    return quantity(value, unit, digits=3 if query.index else None)


def area(amount: "Amount", unit: Unit = "ha") -> str:
    return _area(amount.pixels, amount.hectares, unit)


def row_area(row: "Row", unit: Unit) -> str:
    return _area(as_number(row["area_px"]), None if row["area_ha"] is None else as_number(row["area_ha"]), unit)


def area_in(query: Query | None, hectares: float | None, pixels: int) -> str:
    """In the unit that the question asked for."""
    return _area(pixels, hectares, query.unit if query else "ha")


def as_number(value: object) -> float:
    assert isinstance(value, int | float)
    return value


def _area(pixels: float, hectares: float | None, unit: Unit) -> str:
    if hectares is None or unit == "px":
        return quantity(pixels, "px")
    unit = "ha" if unit == "percent" else unit
    return quantity(hectares * PER_HECTARE[unit], unit)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: list[str], joint: str = "and") -> str:
    *first, last = items or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def some(items: list[str]) -> str:
    """The first few of a table's."""
    more = len(items) - _LISTED
    return listed([*items[:_LISTED], f"{more:,} more in the table"] if more > 0 else items)
