"""The sentences of an answer about a series."""

from collections.abc import Iterator

from satquery.analysis.finding import Finding
from satquery.analysis.zonal import picked_groups
from satquery.present.amounts import as_number, counted, figure, quantity, some
from satquery.present.names import capital, date_name
from satquery.present.words import ground, measure_phrase, pick_words
from satquery.query.measures import Row
from satquery.query.model import Pick, Query
from satquery.query.tree import is_about_change
from satquery.remarks import Aside


def date_sentences(query: Query, found: Finding, shown: str) -> Iterator[str]:
    """`shown` is the date that the map is of."""
    what, rows = measure_phrase(query), [row for row in found.table if row["value"] is not None]
    if not rows:
        yield f"No date has a value for {what}."
    elif query.per_zone:
        dates, zones = ({row[key] for row in found.table} for key in ("date", "zone"))
        yield f"The table gives {what}, in {counted(len(zones), 'zone')} on each of {len(dates)} dates."
    else:
        yield f"{capital(_lead(query, found, what, rows))}."
    if is_about_change(query):
        yield "Each date is compared with the first, or with the one that was named."
    after = [
        row for row in found.table if not is_about_change(query) or (rows and str(row["date"]) >= str(rows[0]["date"]))
    ]
    if gaps := dict.fromkeys(date_name(str(row["date"])) for row in after if row["value"] is None):
        where = f"{some(list(gaps))}{' in some zones' * bool(query.per_zone)}"
        yield f"There is no figure for {where}, where too little could be seen."
    yield Aside(f"The map is of {date_name(shown)}.")


def onset_sentences(query: Query, found: Finding) -> Iterator[str]:
    cells = [f"{quantity(as_number(row['value']), found.unit)} on {_day(row)}" for row in found.table if row["value"]]
    whole = f"{quantity(as_number(found.value), found.unit)} turned into {ground(query.where)}"
    yield f"{whole}: {some(cells)}." if cells else f"{whole} during the series."
    yield Aside("A change counts once the next clear date shows it too.")
    if unconfirmed := found.statistics["unconfirmed"]:
        yield Aside(
            f"{quantity(unconfirmed, found.unit)} more changed on the last date that saw it, and does not count."
        )


def _lead(query: Query, found: Finding, what: str, rows: list[Row]) -> str:
    def said(row: Row) -> str:
        value = row["value"]
        return (
            ("yes" if value else "no") if isinstance(value, bool) else figure(query, as_number(value), found.table_unit)
        )

    by_date = {row["date"]: row for row in rows}
    if query.per_date == "trend":
        slope, low, high = as_number(found.value), *(found.statistics.get(f"trend_{end}") for end in ("low", "high"))
        trend = f"{'+' * (slope > 0)}{figure(query, slope, found.unit)} is the trend in {what}"
        if low is None or high is None:
            return f"{trend}. There are too few years to give it an interval, so it may be chance"
        interval = f"{trend} (95% interval {figure(query, low, None)} to {figure(query, high, None)})"
        return f"{interval}, which could be no trend at all" if low <= 0 <= high else interval
    if query.per_date in ("first", "last"):
        test = (
            f"{what} is {pick_words(query, '').removeprefix(' where it is ')}"
            if query.pick
            else f"there is any {ground(query.where)}"
        )
        if not query.reducer.is_figure:
            test = what.removeprefix("whether ")
        if (row := by_date.get(str(found.value))) is None:
            return f"on no date of the series is it so that {test}"
        return f"{_day(row)} is the {query.per_date} date on which {test}" + f" ({said(row)})" * query.reducer.is_figure
    if isinstance(found.value, list):
        cells = [f"{_day(by_date[date])} ({said(by_date[date])})" for date in found.value]
        picked = pick_words(query, "dates")
        return f"{some(cells)}: by {what}, the {picked}" if cells else f"by {what}, there are no {picked}"
    if not query.reducer.is_figure:
        return f"{what}: yes on {sum(bool(row['value']) for row in rows)} of {counted(len(rows), 'date')}"
    ends = {
        order: [by_date[date] for date in picked_groups(rows, "date", Pick(take=1), order)]
        for order in ("most", "least")
    }
    highest, lowest = (f"{said(best[0])}, on {some([_day(row) for row in best])}" for best in ends.values())
    if query.per_date in ends:
        return f"{what} is {'highest at ' + highest if query.per_date == 'most' else 'lowest at ' + lowest}"
    course = f"{what} goes from {said(rows[0])} on {_day(rows[0])} to {said(rows[-1])} on {_day(rows[-1])}"
    return f"{course}; its highest is {highest}, and its lowest {lowest}" if len(ends["most"]) < len(rows) else course


def _day(row: Row) -> str:
    return date_name(str(row["date"]))
