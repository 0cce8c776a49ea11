"""The figure alone, as it is shown large above the answer's sentence."""

from satquery.analysis.finding import Finding
from satquery.present.amounts import area, as_number, counted, figure, listed, percent
from satquery.present.leads import changed_area, fact_value
from satquery.present.names import capital, date_name
from satquery.present.zone_sentences import has_total
from satquery.query.covers import cover_title
from satquery.query.model import Query

_MOST_NAMES = 3


def headline(query: Query, found: Finding) -> str | None:
    """None where no one figure is the answer, as for a table of ranges."""
    value = found.value
    if query.measure == "fact":
        return None if value is None else fact_value(query, found)
    if isinstance(value, str | list):
        return _picked(query, [value] if isinstance(value, str) else value)
    if value is not None:
        return _value(query, value, found.unit)
    if query.per_date:
        return None if query.per_zone or query.per_date != "each" else _span(query, found)
    if query.per_zone:
        whole = query.per_zone == "each" and has_total(query, found)
        return _value(query, as_number(found.total), found.table_unit) if whole else None
    if query.measure == "transitions":
        return area(changed_area(found.table), query.unit) if found.table else None
    if found.table and "cover" in (main := found.table[0]):
        return f"{percent(as_number(main['share']))} {cover_title(str(main['cover']))}"
    return None


def _value(query: Query, value: float, unit: str | None) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if query.measure == "share" and unit == "percent":
        return percent(value / 100)
    if query.measure == "count" and not unit:
        return counted(int(value), "patch", "patches")
    counts = query.layer.name if query.layer and not query.layer.field else query.index and query.index.layer
    if query.measure in ("features", "sum") and counts and not unit:
        return f"{counts}: {figure(query, value, unit)}"
    signed = query.reducer.two_dates or query.per_date == "trend"
    return "+" * (signed and value > 0) + figure(query, value, unit)


def _picked(query: Query, names: list[str]) -> str:
    if not 0 < len(names) <= _MOST_NAMES:
        return capital(counted(len(names), "date" if query.per_date else "zone"))
    return listed(list(map(date_name, names)) if query.per_date else names)


def _span(query: Query, found: Finding) -> str | None:
    values = [row["value"] for row in found.table if row["value"] is not None]
    if not (values and query.reducer.is_figure):
        return None
    low, high = (end(map(as_number, values)) for end in (min, max))
    last = figure(query, high, found.table_unit)
    return last if low == high else f"{figure(query, low, None)} to {last}"
