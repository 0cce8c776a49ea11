"""How a file's faults are worded. They name rows and quote no question."""

from collections.abc import Sequence
from pathlib import Path

from satquery.errors import SatQueryError

LISTED = 10
QUOTED_CHARACTERS = 30


def unreadable(path: Path, cause: str, row: int | None = None) -> SatQueryError:
    place = path.name if row is None else f"{path.name}, row {row}"
    return SatQueryError("unreadable_table", f"{place}: {cause.rstrip('.')}.")


def quote(cell: str) -> str:
    """A label or a column's name. Only its start, since a slipped cell may hold anything."""
    return repr(cell if len(cell) <= QUOTED_CHARACTERS else f"{cell[:QUOTED_CHARACTERS]}…")


def name_columns(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return ", ".join(map(quote, names[:LISTED])) + more


def name_rows(numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - LISTED:,} more" if len(numbers) > LISTED else ""
    return f"{'row' if len(numbers) == 1 else 'rows'} {', '.join(map(str, numbers[:LISTED]))}{more}"
