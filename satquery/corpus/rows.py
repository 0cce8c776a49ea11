"""The labelled questions: loading, de-duplication and validation."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path

from satquery.errors import SatQueryError, one_of
from satquery.labels import FLAGS, MODALITIES, TASKS, Modality, Task
from satquery.locations import CORPUS
from satquery.reading.question import clean_question
from satquery.tables.faults import unreadable
from satquery.tables.header import as_text
from satquery.tables.reader import QuestionTable
from satquery.tables.tasks import with_tasks

FORMAT_VERSION = "1"
MAX_TASK_SHARE = 0.35
HARD_NEGATIVE = "hn_"
_USUAL_FLAGS: dict[Task, str] = {
    "vqa": "language_output",
    "caption": "language_output",
    "grounding": "spatial_output",
    "change": "temporal language_output",
    "optical_sar": "language_output",
    "unsupported": "",
}


@dataclass(frozen=True)
class Row:
    text: str
    task: Task
    modality: Modality
    temporal: bool
    spatial_output: bool
    language_output: bool
    capability_question: bool
    group: str
    family: str
    source: str  # the batch: its file's name
    target: str = ""
    also: tuple[Task, ...] = ()
    alternative: Task | None = None  # an equally good reading, which only the images can settle
    sibling: str = ""  # for a capability question, the id of the runnable request in its group

    @cached_property
    def id(self) -> str:
        return text_id(self.text)

    @property
    def hard_negative(self) -> bool:
        return self.group.startswith(HARD_NEGATIVE)


def text_id(text: str) -> str:
    """The same for texts that differ only in case, spacing or punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return hashlib.sha256(" ".join(re.findall(r"\w+", folded) or folded.split()).encode()).hexdigest()[:12]


def make_row(cells: Mapping[str, str], source: str) -> Row:
    """A row from its cells. Only text and task are required; the rest follows from the task."""
    one_of(cells.get("format_version") or FORMAT_VERSION, [FORMAT_VERSION], "corpus format version")
    text, task = clean_question(cells["text"]), one_of(cells["task"], TASKS, "task")
    flags = (cells.get("flags") or _USUAL_FLAGS[task]).lower().replace(",", " ").split()
    for flag in flags:
        one_of(flag, (*FLAGS, "capability_question"), "flag")
    modality = cells.get("modality", "").lower() or ("optical_sar" if task == "optical_sar" else "unknown")
    row = Row(
        text=text,
        task=task,
        modality=one_of(modality, MODALITIES, "modality"),
        temporal="temporal" in flags,
        spatial_output="spatial_output" in flags,
        language_output="language_output" in flags,
        capability_question="capability_question" in flags,
        group=cells.get("group") or f"row_{text_id(text)}",
        family=cells.get("family") or "plain",
        source=source,
        target=cells.get("target", ""),
        also=tuple(one_of(name, TASKS[:-1], "task") for name in cells.get("also", "").lower().split()),
        alternative=one_of(cells["alternative"].lower(), TASKS, "task") if cells.get("alternative") else None,
    )
    if fault := _fault(row):
        raise SatQueryError("unreadable_table", f"{fault}.")
    return row


def _fault(row: Row) -> str | None:
    faults = {
        "An unsupported row has no flag set": row.task == "unsupported" and any(getattr(row, f) for f in FLAGS),
        "A change row needs the flag temporal": row.task == "change" and not row.temporal,
        "A grounding row needs the flag spatial_output": row.task == "grounding" and not row.spatial_output,
        "An optical_sar row needs that modality": row.task == "optical_sar" and row.modality != "optical_sar",
        "A capability question has the task unsupported": row.capability_question and row.task != "unsupported",
        "The target must be words of the text": row.target.lower() not in row.text.lower(),
    }
    return next((message for message, found in faults.items() if found), None)


def numbered_rows(table: QuestionTable, source: str) -> Iterator[tuple[int, Row]]:
    for record, task in with_tasks(table, table.path):
        cells = {name.strip().lower(): as_text(value) for name, value in record.others.items()}
        cells |= {"text": record.question, "task": task}
        try:
            row = make_row(cells, source)
        except SatQueryError as error:
            raise unreadable(table.path, error.message, record.number) from None
        yield record.number, row


def read_batch(path: Path) -> list[Row]:
    return [row for _, row in numbered_rows(QuestionTable(path, labelled=True), path.stem)]


def load_corpus(extra: Sequence[Row] = (), batches: Sequence[str] | None = None) -> list[Row]:
    """The shipped batches, or those named, after `extra` so that a team's own row is the one kept."""
    paths = [path for path in sorted(CORPUS.glob("*.tsv")) if batches is None or path.stem in batches]
    shipped = [row for path in paths for row in read_batch(path)]
    rows = _link_siblings(drop_duplicates([*extra, *shipped]))
    validate(rows)
    return rows


def drop_duplicates(rows: Iterable[Row]) -> list[Row]:
    kept: dict[str, Row] = {}
    for row in rows:
        first = kept.setdefault(row.id, row)
        if first.task != row.task:
            raise SatQueryError(
                "unreadable_table",
                f"Text {row.id} ({len(row.text)} characters) is {first.task} in {first.source} and {row.task} in "
                f"{row.source}; give it one task.",
            )
    return list(kept.values())


def by_group(rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.group].append(row)
    return groups


def validate(rows: Sequence[Row]) -> None:
    counts = Counter(row.task for row in rows)
    for task in TASKS:
        if not 0 < counts[task] <= MAX_TASK_SHARE * len(rows):
            raise SatQueryError(
                "unreadable_table",
                f"The corpus has {counts[task]} of {len(rows)} rows for {task}; "
                f"every task needs some, and none more than {MAX_TASK_SHARE:.0%}.",
            )
    for name, members in by_group(rows).items():
        if len({row.task for row in members}) > 1 and not name.startswith(HARD_NEGATIVE):
            raise SatQueryError(
                "unreadable_table", f"The group {name} spans tasks; split it, or name it {HARD_NEGATIVE}{name}."
            )


def corpus_hash(rows: Iterable[Row]) -> str:
    return hashlib.sha256("\n".join(sorted(repr(astuple(row)) for row in rows)).encode()).hexdigest()


def _link_siblings(rows: list[Row]) -> list[Row]:
    requests = {row.group: row.id for row in reversed(rows) if row.hard_negative and row.task != "unsupported"}
    return [replace(row, sibling=requests.get(row.group, "")) if row.capability_question else row for row in rows]
