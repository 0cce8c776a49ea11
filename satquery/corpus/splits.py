"""Train, validation and test splits that keep groups whole, and the audit that proves it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from satquery.config import CorpusSettings
from satquery.corpus.rows import HARD_NEGATIVE, Row, by_group
from satquery.errors import SatQueryError

Splits = dict[str, list[Row]]
VALIDATION_SHARE, TEST_SHARE = 0.15, 0.10


def make_splits(rows: Sequence[Row], settings: CorpusSettings) -> Splits:
    """Hold out the configured batches, or else split by group."""
    if unknown := {*settings.validation_batches, *settings.test_batches} - {row.source for row in rows}:
        raise SatQueryError("invalid_option", f"The corpus has no batch {min(unknown)}; correct the corpus settings.")
    splits = divide(rows, settings)
    audit(splits)
    return splits


def divide(rows: Sequence[Row], settings: CorpusSettings) -> Splits:
    """The split that each row falls in, with no check that the splits are fit to train on."""
    held = dict.fromkeys(settings.validation_batches, "validation") | dict.fromkeys(settings.test_batches, "test")
    drawn = {} if held else _draw_groups(rows, settings.seed)
    splits: Splits = {"train": [], "validation": [], "test": []}
    for row in sorted(rows, key=lambda row: row.id):
        splits[held.get(row.source) or drawn.get(row.group, "train")].append(row)
    return splits


def shuffle(names: Sequence[str], seed: int) -> list[str]:
    """A seeded order that does not depend on the order given."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())


def _draw_groups(rows: Sequence[Row], seed: int) -> dict[str, str]:
    strata = defaultdict(list)
    for name, members in by_group(rows).items():
        main_task = Counter(sorted(row.task for row in members)).most_common(1)[0][0]
        # Hard negatives are a stratum of their own, so that every split gets some.
        strata[main_task, name.startswith(HARD_NEGATIVE)].append(name)
    drawn: dict[str, str] = {}
    for names in strata.values():
        order = shuffle(names, seed)
        test = max(1, round(len(order) * TEST_SHARE)) if len(order) > 1 else 0
        validation = max(1, round(len(order) * VALIDATION_SHARE)) if len(order) > 2 else 0
        drawn |= dict.fromkeys(order[:test], "test") | dict.fromkeys(order[test : test + validation], "validation")
    return drawn


def audit(splits: Splits) -> None:
    """Refuse an empty split, and any group or text that is in two."""
    for name, rows in splits.items():
        if not rows:
            raise SatQueryError("unreadable_table", f"The {name} split is empty; add rows or hold out another batch.")
    for (one, first), (other, second) in combinations(splits.items(), 2):
        for key in ("group", "id"):
            if shared := {getattr(row, key) for row in first} & {getattr(row, key) for row in second}:
                raise SatQueryError(
                    "unreadable_table",
                    f"The {key} {min(shared)} leaks between {one} and {other}; keep its rows in one batch.",
                )


def split_report(splits: Splits) -> dict[str, Any]:
    return {
        name: {
            "rows": len(rows),
            "groups": len(by_group(rows)),
            "hard_negatives": sum(row.hard_negative for row in rows),
            "batches": sorted({row.source for row in rows}),
            "tasks": dict(Counter(row.task for row in rows)),
        }
        for name, rows in splits.items()
    }
