"""Task labels as people write them, and whole queries in cells."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satquery.dispatch.capabilities import TITLES
from satquery.errors import SatQueryError
from satquery.labels import TASKS, Task
from satquery.query import tasks
from satquery.query.model import Query
from satquery.tables.faults import LISTED, name_rows, quote, unreadable
from satquery.tables.header import as_text, fold

if TYPE_CHECKING:
    from satquery.tables.reader import Record

_OTHER_NAMES: dict[Task, tuple[str, ...]] = {
    "vqa": ("visual question answering",),
    "caption": ("captioning",),
    "grounding": ("visual grounding",),
    # change_vqa is chosen at dispatch; as a reading it is change.
    "change": ("change_vqa", "change detection", TITLES["change_vqa"]),
    "optical_sar": ("sar_optical", "optical and sar", "optical sar fusion"),
    "unsupported": ("out of scope", "off topic"),
}
_SPELLINGS = {fold(name): task for task in TASKS for name in (task, TITLES[task], *_OTHER_NAMES[task])}


def task_named(label: str) -> Task | None:
    return _SPELLINGS.get(fold(label))


def with_tasks(records: Iterable["Record"], path: Path) -> Iterator[tuple["Record", Task]]:
    """Each record and its task. Bad labels are refused together at the end, so that one edit can fix them all."""
    bad: list[Record] = []
    for record in records:
        if task := task_named(record.label):
            yield record, task
        elif not record.label and (query := query_in(record.query, record, path)):
            yield record, tasks.task_of(query)
        else:
            bad.append(record)
    if bad:
        raise unreadable(path, f"{_bad_labels(bad)}. Use one of {', '.join(TASKS)}")


def _bad_labels(bad: list["Record"]) -> str:
    rows: dict[str, list[int]] = {}
    for record in bad[:LISTED]:
        rows.setdefault(quote(record.label) if record.label else "a blank", []).append(record.number)
    listed = "; ".join(f"{label} in {name_rows(numbers)}" for label, numbers in rows.items())
    more = f"; and {len(bad) - LISTED:,} more" if len(bad) > LISTED else ""
    columns = " or ".join(map(quote, dict.fromkeys(record.label_column for record in bad)))
    count = "1 row has" if len(bad) == 1 else f"{len(bad):,} rows have"
    return f"{count} no known task in the column {columns}: {listed}{more}"


def query_in(cell: Any, record: "Record", path: Path) -> Query | None:
    if not as_text(cell):
        return None
    try:
        return Query.model_validate(cell) if isinstance(cell, dict) else Query.model_validate_json(as_text(cell))
    except SatQueryError as error:
        raise unreadable(path, error.message[0].lower() + error.message[1:].rstrip("."), record.number) from None
