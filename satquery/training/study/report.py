"""The parts of results.json."""

import os
import platform
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

from satquery.corpus.metrics import share
from satquery.corpus.rows import Row, by_group, corpus_hash
from satquery.devices import has_fast_bfloat16
from satquery.training.study.pool import family_of, is_action
from satquery.training.study.protocol import FALSE_ACTION_GOAL, PRECISION_GOAL, THRESHOLD
from satquery.training.study.runs import Outcome, Trial, library_versions
from satquery.training.study.views import VIEWS

# The study's figures, from rows and their scores. A figure with nothing to measure is None.


def _arrays(rows: Sequence[Row], scores: Mapping[str, float]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([is_action(row) for row in rows], bool), np.array([scores[row.id] for row in rows])


def rates(rows: Sequence[Row], scores: Mapping[str, float]) -> dict[str, float | None]:
    action, score = _arrays(rows, scores)
    run, both = score >= THRESHOLD, 0 < action.sum() < len(action)
    return {
        "pr_auc": float(average_precision_score(action, score)) if both else None,
        "roc_auc": float(roc_auc_score(action, score)) if both else None,
        "accuracy": share(run == action),
        "precision": share(action[run]),
        "recall": share(run[action]),
        "false_actions": share(run[~action]),
    }


def capability_false_actions(rows: Sequence[Row], scores: Mapping[str, float]) -> float | None:
    return share([scores[row.id] >= THRESHOLD for row in rows if row.capability_question])


def spread(values: Sequence[float | None]) -> dict[str, Any]:
    known = [value for value in values if value is not None]
    return {
        "mean": float(np.mean(known)) if known else None,
        "sd": float(np.std(known, ddof=1)) if len(known) > 1 else None,
        "folds": list(values),
    }


def recall_at_precision(rows: Sequence[Row], scores: Mapping[str, float]) -> dict[str, float] | None:
    """The threshold with the best recall among those that reach the precision goal, if there is one."""
    precision, recall, thresholds = precision_recall_curve(*_arrays(rows, scores))
    # The curve's last point, precision 1 at recall 0, belongs to no threshold.
    points = [point for point in zip(recall, precision, thresholds, strict=False) if point[1] >= PRECISION_GOAL]
    return dict(zip(("recall", "precision", "threshold"), map(float, max(points)), strict=True)) if points else None


def pair_ordering(rows: Sequence[Row], scores: Mapping[str, float]) -> dict[str, Any]:
    """How often a request outscores its capability question. A tie is not a win."""
    margins = np.array([scores[row.sibling] - scores[row.id] for row in rows if row.sibling in scores])
    return {
        "pairs": len(margins),
        "ordered": share(margins > 0),
        "median_margin": float(np.median(margins)) if len(margins) else None,
    }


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
    by_fold = [rates(trial.test, outcome.scores["stripped"]) for trial, outcome in runs]
    return {
        "cross_validation": {key: spread([fold[key] for fold in by_fold]) for key in by_fold[0]},
        "at_precision_goal": recall_at_precision(rows, pooled["stripped"]),
        "pair_ordering": pair_ordering(rows, pooled["stripped"]),
        "punctuation": {
            view: {
                "false_actions": rates(rows, scores)["false_actions"],
                "capability_false_actions": capability_false_actions(rows, scores),
            }
            | pair_ordering(rows, scores)
            for view, scores in pooled.items()
        },
    }


def capability_report(runs: Runs) -> dict[str, Any]:
    found = {str(trial.seed): rates(trial.test, outcome.scores["stripped"])["false_actions"] for trial, outcome in runs}
    met = all(rate is not None and rate <= FALSE_ACTION_GOAL for rate in found.values())
    return {"false_actions": found, "meets_goal": met}


def family_report(trial: Trial, outcome: Outcome) -> dict[str, Any]:
    found, actions = rates(trial.test, outcome.scores["stripped"]), sum(map(is_action, trial.test))
    counts = {"actions": actions, "non_actions": len(trial.test) - actions}
    return counts | {key: found[key] for key in ("recall", "false_actions")}


def holdout_report(trial: Trial, outcome: Outcome) -> dict[str, Any]:
    scores = outcome.scores["stripped"]
    return rates(trial.test, scores) | {
        "capability_false_actions": capability_false_actions(trial.test, scores),
        "pair_ordering": pair_ordering(trial.test, scores),
    }


def round_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: round_floats(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [round_floats(inner) for inner in value]
    return round(value, 5) if isinstance(value, float) else value
