"""A result's table as a bar chart or as a from-to matrix, for the app and the report alike."""

from collections import defaultdict
from dataclasses import dataclass

from satquery.present.amounts import UNIT_NAMES, number
from satquery.present.table import Row, area_of, area_unit, picked_names, range_title, table_cell, table_columns
from satquery.query.measures import Value
from satquery.schemas import Result

_MOST_DATED_ROWS = 2000  # zones by dates can be a million


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None  # to sort by


@dataclass(frozen=True)
class Bar:
    start: float  # as shares of the chart's width
    width: float
    colour: str | None = None
    negative: bool = False


@dataclass(frozen=True)
class Line:
    name: str
    bars: list[Bar]
    cells: list[Cell]
    picked: bool = False


@dataclass(frozen=True)
class BarChart:
    """A table whose rows each carry their bar, so that sorting one sorts the other."""

    titles: list[str]  # of the names, then of the cells
    lines: list[Line]
    of_zones: bool
    zero: float = 0
    order: str | None = "descending"  # of the first cells
    unit: str | None = None  # if the titles do not give it
    key: dict[str, str | None] | None = None  # the colour of each title, if the bars are stacked
    parts: str | None = None  # the quantity, if its ranges are stacked
    left_out: int = 0  # rows


@dataclass(frozen=True)
class Move:
    area: float
    doubtful: float
    shade: float  # from 0 to 1, the largest move


@dataclass(frozen=True)
class Matrix:
    unit: str
    moves: dict[tuple[str, str], Move]
    earlier: dict[str, float]  # each cover's total; the two have the same covers, in one order
    later: dict[str, float]


def bar_chart(result: Result) -> BarChart:
    """Of a table by zone, cover, range or date, or by zone and one of the others. Ranges and dates keep their order."""
    query = result.query
    assert query
    if query.per_zone and query.measure in ("covers", "ranges"):
        return _stacked_by_zone(result, "range" if query.breaks else "cover")
    columns, least, picked = table_columns(result), query.per_zone == "least", set(picked_names(result))
    keys = (
        ["date", "zone"] if query.per_date and query.per_zone else ["zone" if query.per_zone else next(iter(columns))]
    )
    name, name_title = keys[0], "Date and zone" if len(keys) > 1 else columns[keys[0]]
    columns = {column: title for column, title in columns.items() if column not in (*keys, "date")}
    drawn, rows = next(iter(columns)), result.table[: _MOST_DATED_ROWS if len(keys) > 1 else None]
    values = [_numeric(row.get(drawn)) or 0 for row in rows]
    low, high = min(0, *values), max(0, *values)
    span = high - low or 1
    lines = [
        Line(
            ", ".join(str(row[key]) for key in keys),
            [
                Bar(
                    (min(value, 0) - low) / span,
                    abs(value) / span,
                    None if query.per_zone else _colour(result, row[name]),
                    value < 0,
                )
            ]
            if value
            else [],
            [_cell(result, row, column) for column in columns],
            row[name] in picked,
        )
        for row, value in zip(rows, values, strict=True)
    ]
    order = None if name in ("date", "range") else "ascending" if least else "descending"
    if order:
        lines.sort(key=lambda line: (line.cells[0].value is None, (line.cells[0].value or 0) * (1 if least else -1)))
    titles = [name_title, *columns.values()]
    return BarChart(titles, lines, name == "zone", -low / span, order, left_out=len(result.table) - len(rows))


def _stacked_by_zone(result: Result, column: str) -> BarChart:
    """One line a zone, with each cover's or range's part of the zone's judged ground as a stacked bar."""
    unit = area_unit(result)
    areas: dict[str, dict[str, float]] = {str(row["zone"]): {} for row in result.table}
    totals: dict[str, float] = defaultdict(float)
    for row in result.table:
        if cover := row.get(column):
            areas[str(row["zone"])][str(cover)] = area_of(row, unit)
            totals[str(cover)] += area_of(row, unit)
    order = totals if column == "range" else sorted(totals, key=lambda cover: -totals[cover])
    key = {cover: _colour(result, cover) for cover in order}
    judged = {row["zone"]: _cell(result, row, "judged_share") for row in result.table}
    lines = []
    for zone, own in areas.items():
        bars, start, whole = [], 0.0, sum(own.values())
        for cover in filter(own.get, key):
            bars.append(Bar(start, own[cover] / whole, key[cover]))
            start += own[cover] / whole
        sizes = [own.get(cover, 0) if judged[zone].value else None for cover in key]
        cells = [Cell("–" if size is None else number(size), size) for size in sizes]
        lines.append(Line(zone, bars, [*cells, judged[zone]]))
    parts = range_title(result) if column == "range" else None
    return BarChart(["Zone", *key, "Visible"], lines, True, order=None, unit=UNIT_NAMES[unit], key=key, parts=parts)


def matrix(result: Result) -> Matrix:
    """Ground that stayed as it was is not shaded, since it would outweigh every change."""
    unit = area_unit(result)
    rows = {(str(row["from"]), str(row["to"])): row for row in result.table}
    areas = {pair: area_of(row, unit) for pair, row in rows.items()}
    largest = max((area for (was, now), area in areas.items() if was != now), default=0) or 1

    def total(cover: str, date: int) -> float:
        return sum(area for pair, area in areas.items() if pair[date] == cover)

    def move(pair: tuple[str, str]) -> Move:
        doubtful, whole = _numeric(rows[pair].get("doubtful_ha")), _numeric(rows[pair]["area_ha"])
        part = areas[pair] * doubtful / whole if doubtful and whole else 0
        return Move(areas[pair], part, 0 if pair[0] == pair[1] else areas[pair] / largest)

    covers = sorted({cover for pair in rows for cover in pair}, key=lambda cover: (-total(cover, 0), cover))
    earlier, later = ({cover: total(cover, date) for cover in covers} for date in (0, 1))
    return Matrix(UNIT_NAMES[unit], {pair: move(pair) for pair in rows}, earlier, later)


def _cell(result: Result, row: Row, column: str) -> Cell:
    # Nothing was seen there, which is not an area of 0.
    value = None if row.get("judged_share") == 0 and column != "judged_share" else row.get(column)
    return Cell(table_cell(result, column, value), _numeric(value))


def _colour(result: Result, name: Value) -> str | None:
    """The one that a cover, a range or a date has on the map, where a range follows its quantity's name."""
    of_ranges = bool(result.query and isinstance(result.query.breaks, tuple))
    fits = (each for each in result.legend if (each.label.endswith(f" {name}") if of_ranges else each.label == name))
    return next((entry.colour for entry in fits), None)


def _numeric(value: Value) -> float | None:
    return float(value) if isinstance(value, int | float) else None
