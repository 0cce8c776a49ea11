"""The parts of results.json."""

import os
import platform
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from satquery.corpus.rows import Row, by_group, corpus_hash
from satquery.devices import has_fast_bfloat16
from satquery.training.study import measures
from satquery.training.study.pool import family_of, is_action
from satquery.training.study.protocol import FALSE_ACTION_GOAL
from satquery.training.study.runs import Outcome, Trial
from satquery.training.study.store import library_versions
from satquery.training.study.views import VIEWS

Runs = Sequence[tuple[Trial, Outcome]]


def describe_rows(rows: Sequence[Row]) -> dict[str, Any]:
    return {
        "rows": len(rows),
        "groups": len(by_group(rows)),
        "actions": sum(map(is_action, rows)),
        "capability_questions": sum(row.capability_question for row in rows),
        "pairs": sum(bool(row.sibling) for row in rows),
        "families": dict(sorted(Counter(map(family_of, rows)).items())),
        "hash": corpus_hash(rows),
    }


def describe_machine() -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return {
        "processor": named[1] if named else platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "bfloat16": has_fast_bfloat16(torch.device("cpu")),
        "python": platform.python_version(),
        "libraries": library_versions(),
    }


def fold_report(runs: Runs) -> dict[str, Any]:
    """Everything that is measured out of fold."""
    rows = [row for trial, _ in runs for row in trial.test]
    pooled = {view: {row: s for _, outcome in runs for row, s in outcome.scores[view].items()} for view in VIEWS}
    by_fold = [measures.rates(trial.test, outcome.scores["stripped"]) for trial, outcome in runs]
    return {
        "cross_validation": {key: measures.spread([fold[key] for fold in by_fold]) for key in by_fold[0]},
        "at_precision_goal": measures.recall_at_precision(rows, pooled["stripped"]),
        "pair_ordering": measures.pair_ordering(rows, pooled["stripped"]),
        "punctuation": {
            view: {
                "false_actions": measures.rates(rows, scores)["false_actions"],
                "capability_false_actions": measures.capability_false_actions(rows, scores),
            }
            | measures.pair_ordering(rows, scores)
            for view, scores in pooled.items()
        },
    }


def capability_report(runs: Runs) -> dict[str, Any]:
    found = {
        str(trial.seed): measures.rates(trial.test, outcome.scores["stripped"])["false_actions"]
        for trial, outcome in runs
    }
    met = all(rate is not None and rate <= FALSE_ACTION_GOAL for rate in found.values())
    return {"false_actions": found, "meets_goal": met}


def family_report(trial: Trial, outcome: Outcome) -> dict[str, Any]:
    found, actions = measures.rates(trial.test, outcome.scores["stripped"]), sum(map(is_action, trial.test))
    counts = {"actions": actions, "non_actions": len(trial.test) - actions}
    return counts | {key: found[key] for key in ("recall", "false_actions")}


def holdout_report(trial: Trial, outcome: Outcome) -> dict[str, Any]:
    scores = outcome.scores["stripped"]
    return measures.rates(trial.test, scores) | {
        "capability_false_actions": measures.capability_false_actions(trial.test, scores),
        "pair_ordering": measures.pair_ordering(trial.test, scores),
    }


def round_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: round_floats(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [round_floats(inner) for inner in value]
    return round(value, 5) if isinstance(value, float) else value
