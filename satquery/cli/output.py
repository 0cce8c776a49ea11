"""Printing to a terminal."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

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
