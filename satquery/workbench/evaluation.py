"""Scoring a reader on a labelled file."""

import json
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from satquery.config import load_config
from satquery.corpus.metrics import task_scores
from satquery.corpus.rows import load_corpus, make_row
from satquery.corpus.splits import make_splits
from satquery.corpus.sweep import sweep_points
from satquery.labels import TASKS
from satquery.progress import Progress, quiet
from satquery.reading.reader import Reader
from satquery.tables.faults import unreadable
from satquery.tables.reader import QuestionTable
from satquery.tables.tasks import with_tasks
from satquery.workbench.batch import read_all
from satquery.workbench.queries import score_queries

FORMAT_VERSION = 1
CHUNK = 256  # scoring can be stopped only between chunks


def evaluate(reader: Reader, path: Path, progress: Progress = quiet, max_rows: int | None = None) -> dict[str, Any]:
    """The report, as JSON values. `max_rows` is the app's bound."""
    table = QuestionTable(path, labelled=True)
    records = list(islice(table, None if max_rows is None else max_rows + 1))
    if max_rows is not None and len(records) > max_rows:
        raise unreadable(path, f"the app takes at most {max_rows:,} rows; run `satquery evaluate`, which has no limit")
    rows = [make_row({"text": record.question, "task": task}, path.name) for record, task in with_tasks(records, path)]
    readings = [reading for _, reading in read_all(reader, records, len(records), progress, CHUNK)]

    scores = task_scores(rows, readings)
    missed = (record for record, row, got in zip(records, rows, readings, strict=True) if row.task != got.task)
    scores["misses"] = [
        {"row": record.number, **miss, "text": record.question, "columns": _as_json(record.others)}
        for record, miss in zip(missed, scores["misses"], strict=True)
    ]
    if queries := score_queries(reader, records, path, progress):
        by_number = {record.number: record for record in records}
        for miss in queries["misses"]:
            miss["columns"] = _as_json(by_number[miss["row"]].others)
    ids, trained = [row.id for row in rows], _shipped_training_ids()
    return {
        "format_version": FORMAT_VERSION,
        "file": path.name,
        "delimiter": table.delimiter,
        "reader": reader.network.artifact.spec.reader if reader.network else "lexical",
        "threshold": readings[0].threshold,
        "tasks": list(TASKS),
        "rows_in_shipped_training": sum(each in trained for each in ids),
        "repeated_rows": len(ids) - len(set(ids)),
        **scores,
        "sweep": sweep_points(rows, readings) if reader.network else [],
        "queries": queries,
        "tasks_from_queries": sum(not record.label for record in records),
        "warnings": [*reader.warnings, *table.notes],
    }


def caveats(report: dict[str, Any]) -> list[str]:
    """What a reader of the figures should know about the file."""
    seen, repeated = report["rows_in_shipped_training"], report["repeated_rows"]
    effect = ", which flatters the scores" if seen else ""
    lines = [f"Also in the shipped training rows: {seen:,} of {report['rows']:,}{effect}."]
    if derived := report["tasks_from_queries"]:
        lines.append(f"Rows with no task, scored against the one that their query calls for: {derived:,}.")
    if repeated:
        lines.append(f"Repeats of an earlier question: {repeated:,}; each counts, which narrows the interval.")
    return lines


def _as_json(cells: dict[str, Any]) -> Any:
    return json.loads(json.dumps(cells, default=str))  # a workbook's cells may be dates


@cache
def _shipped_training_ids() -> frozenset[str]:
    return frozenset(row.id for row in make_splits(load_corpus(), load_config().corpus)["train"])
