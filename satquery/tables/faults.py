"""How a file's faults are worded. They name rows and never quote them, since a cell may hold a question."""

from collections.abc import Sequence
from pathlib import Path

from satquery.errors import SatQueryError

LISTED = 8


def unreadable(path: Path, cause: str, row: int | None = None) -> SatQueryError:
    place = path.name if row is None else f"{path.name}, row {row}"
    return SatQueryError("unreadable_table", f"{place}: {cause.rstrip('.')}.")


def name_rows(numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - LISTED:,} more" if len(numbers) > LISTED else ""
    return f"{'row' if len(numbers) == 1 else 'rows'} {', '.join(map(str, numbers[:LISTED]))}{more}"
