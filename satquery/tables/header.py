"""Finding the header, and the columns that matter in it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from satquery.errors import SatQueryError
from satquery.tables.faults import unreadable

Line = tuple[int, list[Any]]  # the row's number as a spreadsheet shows it, and its cells
Names = tuple[tuple[str, ...], ...]  # in ranks: a later rank counts only when no column has an earlier one

QUESTION: Names = (
    ("question", "query", "text"),
    ("questions", "queries", "questiontext", "querytext", "userquestion", "userquery", "prompt", "utterance"),
)
LABEL: Names = (
    ("task", "label", "intent"),
    ("expectedtask", "truetask", "tasklabel", "truelabel", "expected", "gold", "tasks", "labels", "intents"),
    ("class", "category", "type", "kind", "tasktype", "questiontype"),
)
SEARCHED_ROWS = 20
_PADDING = " \t\r\n\xa0\ufeff\u200b\x1a\x00"


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """The same for names that differ only in case, accents, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", name).casefold())


def as_text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip(_PADDING)


def width(cells: Sequence[Any]) -> int:
    """Up to the last cell that holds something."""
    return next((index for index in range(len(cells), 0, -1) if as_text(cells[index - 1])), 0)


def find_titles(cells: Iterable[Any], names: Names) -> list[str]:
    texts = [cell for cell in cells if isinstance(cell, str) and len(cell) < 60 and "?" not in cell]
    return next((found for rank in names if (found := [text for text in texts if fold(text) in rank])), [])


def pick(cells: Iterable[Any], names: Names, path: Path, row: int) -> str | None:
    found = find_titles(cells, names)
    if len(found) > 1:
        raise ambiguous(found, names, path, row)
    return found[0] if found else None


def is_guess(name: str, cells: Iterable[Any], names: Names) -> bool:
    """Whether the user should be told that this column was taken: its name is a loose fit, or another fits too."""
    fitting = find_titles(cells, (sum(names, ()),))
    return fold(name) != names[0][0] and (fold(name) not in names[0] or len(fitting) > 1)


def ambiguous(columns: Sequence[str], names: Names, path: Path, row: int) -> SatQueryError:
    listed = " and ".join(map(repr, columns))
    return unreadable(path, f"the columns {listed} could each be the {names[0][0]}; rename all but the right one", row)


def query_column(cells: Iterable[Any]) -> str | None:
    """Beside another column of questions, `query` holds what each one means."""
    found = find_titles(cells, QUESTION)
    return next((name for name in found if fold(name) == "query"), None) if len(found) == 2 else None


def top(lines: Iterable[Line]) -> list[Line]:
    return list(islice((line for line in lines if width(line[1])), SEARCHED_ROWS))


def find_header(lines: Sequence[Line]) -> Line | None:
    named = (line for line in lines if find_titles(line[1], QUESTION))
    return max(named, key=lambda line: likeness(line, lines), default=None)


def likeness(line: Line, lines: Sequence[Line]) -> tuple[bool, bool, bool]:
    """How much a row looks like the header, since a title may be "Questions" and a question may start "Text,"."""
    number, cells = line
    below = [width(other) for at, other in lines if at > number]
    heads_columns = sum(size > 1 for size in below) > len(below) / 2 and width(cells) > 1 and max(below) <= len(cells)
    return bool(find_titles(cells, LABEL)), heads_columns, bool(find_titles(cells, QUESTION[:1]))


def column_names(cells: Sequence[Any]) -> list[str]:
    """A distinct name for every column."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = as_text(cell) or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)
