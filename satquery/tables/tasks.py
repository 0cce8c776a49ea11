"""Task labels as people write them."""

from pathlib import Path

from satquery.dispatch.capabilities import TITLES
from satquery.labels import TASKS, Task
from satquery.tables.faults import unreadable
from satquery.tables.header import fold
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


def task_of(record: Record, path: Path) -> Task:
    if task := _SPELLINGS.get(fold(record.label)):
        return task
    cause = "the label is not a known task" if record.label else "the label is blank"
    raise unreadable(path, f"{cause}; use one of {', '.join(TASKS)}", record.number)
