"""Telling a cell of several lines from rows that two stray quotation marks have joined into one."""

from collections.abc import Sequence

from satquery.tables.header import LABEL, find_titles
from satquery.tables.tasks import task_named


def lines_as_rows(cells: Sequence[str], delimiter: str) -> list[list[str]]:
    """The rows that there would be without the quotation marks. Empty if the row is on one line."""
    joined = delimiter.join(cells)
    if "\n" not in joined and "\r" not in joined:
        return []
    rows = [line.split(delimiter) for line in joined.splitlines() if line.strip(f" {delimiter}")]
    return rows if len(rows) > 1 else []


def are_labelled(rows: Sequence[Sequence[str]], titles: Sequence[str]) -> bool:
    """Whether several have a task where the header has its label, as the lines of one real row cannot."""

    def has_task(row: Sequence[str], place: int) -> bool:
        # Counted from either end, since a question may hold the delimiter.
        return len(row) > max(place, 1) and any(
            task_named(row[at]) for at in (place, place + max(len(row) - len(titles), 0))
        )

    places = [titles.index(name) for name in find_titles(titles, LABEL)]
    return any(sum(has_task(row, place) for row in rows) > 1 for place in places)
