"""Printing to a terminal: lines, tables and progress."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.cells import cell_len

from satquery.progress import Progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """File names and tags could carry terminal escapes."""
    return _CONTROL.sub("\ufffd", text)


def show(data: Any, lines: Iterable[str], as_json: bool) -> None:
    print(json.dumps(data, indent=2) if as_json else "\n".join(map(printable, lines)))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal's stderr; in a log, a line at each tenth."""
    from rich import progress as bars
    from rich.console import Console

    console, logged = Console(stderr=True), set()
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TimeRemainingColumn()
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Starting", total=1)

        def report(share: float, message: str) -> None:
            bar.update(task, completed=share, description=message)
            # A short job logs nothing, so that an error stays the only line.
            if not console.is_terminal and (bar.tasks[0].elapsed or 0) > 3 and int(share * 10) not in logged:
                logged.add(int(share * 10))
                console.print(f"{share:4.0%} {message}", markup=False, highlight=False)

        yield report


def table_lines(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """A line of the rows' keys, then a line for each row."""
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = [_column(key, [row.get(key) for row in rows]) for key in keys]
    return ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))


def _column(key: str, values: list[Any]) -> list[str]:
    numbers = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
    # Enough decimals for the smallest figure to show, and the same for all, so that the points line up.
    smallest = min((abs(number) for number in numbers if number), default=1)
    places = 0 if all(isinstance(n, int) for n in numbers) else 2 if smallest >= 1 else 3 if smallest >= 0.01 else 5
    cells = [printable(text) for text in (key, *(_cell(value, places) for value in values))]
    width = max(map(cell_len, cells))  # a Chinese character takes two columns
    gaps = [" " * (width - cell_len(cell)) for cell in cells]
    return [gap + cell if numbers else cell + gap for cell, gap in zip(cells, gaps, strict=True)]


def _cell(value: Any, places: int) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.{places}f}"
    return "-" if value is None else str(value)
