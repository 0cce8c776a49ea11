"""A table by date as a curve, for the app and the report alike."""

import datetime as dt
import math
from dataclasses import dataclass
from itertools import groupby

from satquery.present.table import picked_names, table_cell, value_title
from satquery.schemas import Result

MOST_LINES = 100
_COLOURS = ("#1f9689", "#d9772f", "#8b5cf6", "#3b82f6", "#e11d74", "#84a514", "#a16207", "#06b6d4", "#64748b")
_TICKS = 5


@dataclass(frozen=True)
class Course:
    """One line. Where too little was seen its value is None, and the line is broken."""

    name: str
    colour: str
    values: list[float | None]
    texts: list[str]


@dataclass(frozen=True)
class Curve:
    title: str
    dates: list[str]
    lines: list[Course]
    picked: list[str]  # the dates that are the answer
    left_out: int  # zones, past MOST_LINES
    yes_or_no: bool

    @property
    def has_key(self) -> bool:
        return bool(self.lines[0].name) and len(self.lines) <= len(_COLOURS)

    @property
    def gaps(self) -> list[str]:
        """The dates on which no line has a value."""
        return [date for n, date in enumerate(self.dates) if all(line.values[n] is None for line in self.lines)]

    @property
    def levels(self) -> list[tuple[float, str]]:
        """Round numbers that span the values."""
        if self.yes_or_no:
            return [(0, "no"), (1, "yes")]
        held = [value for line in self.lines for value in line.values if value is not None] or [0]
        low, high = min(held), max(held)
        rough = (high - low or abs(high) or 1) / _TICKS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(lead * power for lead in (1, 2, 5, 10) if lead * power >= rough * (1 - 1e-9))
        first = math.floor(low / step)
        return [(n * step, f"{n * step:,.10g}") for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


@dataclass(frozen=True)
class Drawing:
    """A curve without a script. Places are in percent of the plot, from its top left."""

    levels: list[tuple[float, str]]
    across: dict[str, float]  # by date
    labelled: list[str]  # the dates that have room under the axis
    strokes: list[list[list[tuple[float, float, str]]]]  # for each line, its unbroken runs of points and their dates


def curve_of(result: Result) -> Curve | None:
    if not (result.query and result.query.per_date and result.table):
        return None
    dates = list(dict.fromkeys(str(row["date"]) for row in result.table))
    zones = list(dict.fromkeys(str(row.get("zone", "")) for row in result.table))
    figures = {(row.get("zone", ""), row["date"]): row["value"] for row in result.table}
    lines = []
    for number, zone in enumerate(zones[:MOST_LINES]):
        own = [figures.get((zone, date)) for date in dates]
        values = [None if each is None else float(each) for each in own]
        texts = [table_cell(result, "value", each) for each in own]
        lines.append(Course(zone, _COLOURS[number % len(_COLOURS)], values, texts))
    left_out, yes_or_no = len(zones) - len(lines), not result.query.reducer.is_figure
    return Curve(value_title(result), dates, lines, picked_names(result), left_out, yes_or_no)


def drawing_of(curve: Curve) -> Drawing:
    levels, days = curve.levels, [dt.date.fromisoformat(date).toordinal() for date in curve.dates]
    across = {
        date: round(100 * (day - days[0]) / (days[-1] - days[0] or 1), 2)
        for date, day in zip(curve.dates, days, strict=True)
    }

    def down(value: float) -> float:
        return round(100 * (levels[-1][0] - value) / (levels[-1][0] - levels[0][0]), 2)

    def runs(line: Course) -> list[list[tuple[float, float, str]]]:
        parts = groupby(zip(curve.dates, line.values, strict=True), lambda point: point[1] is not None)
        return [[(across[date], down(value or 0), date) for date, value in run] for seen, run in parts if seen]

    labelled = curve.dates[:1]
    for date in curve.dates:
        labelled += [date] * (across[date] - across[labelled[-1]] > 15)
    return Drawing([(down(level), text) for level, text in levels], across, labelled, list(map(runs, curve.lines)))
