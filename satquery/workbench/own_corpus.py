"""A team's own rows, joined to the shipped corpus."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from satquery.corpus.rows import HARD_NEGATIVE, MAX_TASK_SHARE, Row, load_corpus, numbered_rows
from satquery.errors import SatQueryError
from satquery.tables.faults import unreadable
from satquery.tables.reader import QuestionTable

PREFIX = "own:"  # keeps a team's batches and groups apart from shipped ones of the same name, which may be held out


def corpus_with(paths: Sequence[Path]) -> tuple[list[Row], list[str]]:
    """The rows to train on, and notes on the files. Faults are found here, where a row still has its number."""
    shipped = load_corpus()
    known = {row.id: (row.task, "the shipped corpus") for row in shipped}
    own: dict[str, Row] = {}
    groups: dict[str, Row] = {}
    notes = []
    for path in paths:
        table, before, count = QuestionTable(path, labelled=True), len(own), 0
        for number, row in numbered_rows(table, PREFIX + path.name):
            task, place = known.setdefault(row.id, (row.task, f"{path.name}, row {number}"))
            if task != row.task:
                cause = f"it is {row.task}, but the same text is {task} in {place}; relabel, reword or delete the row"
                raise unreadable(path, cause, number)
            if groups.setdefault(row.group, row).task != row.task and not row.hard_negative:
                cause = f"its group has another task too; start the group's name with {HARD_NEGATIVE}, or split it"
                raise unreadable(path, cause, number)
            own.setdefault(row.id, replace(row, group=f"{row.group} {PREFIX}"))
            count += 1
        taken = len(own) - before
        repeats = f", leaving out {count - taken:,} that repeat an earlier one" if count > taken else ""
        notes += [*table.notes, f"{path.name}: took {taken:,} of {count:,} rows{repeats}."]
    _check_balance([*own.values(), *(row for row in shipped if row.id not in own)], paths)
    return load_corpus(list(own.values())), notes


def _check_balance(rows: Sequence[Row], paths: Sequence[Path]) -> None:
    task, count = Counter(row.task for row in rows).most_common(1)[0]
    if (excess := count - MAX_TASK_SHARE * len(rows)) > 0:
        raise SatQueryError(
            "unreadable_table",
            f"With {' and '.join(path.name for path in paths)}, {task} has {count:,} of {len(rows):,} rows, over the "
            f"{MAX_TASK_SHARE:.0%} that one task may have; remove {math.ceil(excess / (1 - MAX_TASK_SHARE)):,} {task} "
            f"rows, or add {math.ceil(excess / MAX_TASK_SHARE):,} of other tasks.",
        )
