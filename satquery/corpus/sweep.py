"""The trade between how many questions the model is sure of and how often it is then right."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from satquery.config import Config
from satquery.corpus.metrics import share
from satquery.corpus.rows import Row
from satquery.corpus.splits import divide, make_splits
from satquery.corpus.styles import VALIDATION_STYLES, load_styles, query_sweep, understand
from satquery.reading.reader import Reader
from satquery.schemas import Reading

THRESHOLDS = [step / 100 for step in range(50, 100)]
MIN_ROWS, MIN_HARD_NEGATIVES = 500, 100


def sweep_points(rows: Sequence[Row], readings: Sequence[Reading]) -> list[dict[str, Any]]:
    """Scores the model's own probabilities, whichever reader won."""
    best = [max((p, task) for task, p in reading.task_probs.items()) for reading in readings]
    confidence = np.array([p for p, _ in best])
    right = np.array([task == row.task for (_, task), row in zip(best, rows, strict=True)])
    return [
        {
            "threshold": threshold,
            "covered": int(covered.sum()),
            "coverage": share(covered),
            "accuracy": share(right[covered]),
            "fallback_rate": share(~covered),
        }
        for threshold, covered in ((each, confidence >= each) for each in THRESHOLDS)
    ]


def select_threshold(points: Sequence[dict[str, Any]], target: float | None) -> float:
    """The lowest threshold that reaches `target`, or failing that the lowest with the best accuracy."""
    accuracies = [point["accuracy"] or 0.0 for point in points]
    goal = min(max(accuracies), 1.0 if target is None else target)
    return next(point["threshold"] for point, found in zip(points, accuracies, strict=True) if found >= goal)


def sweep_report(reader: Reader, corpus: Sequence[Row], config: Config) -> dict[str, Any]:
    artifact = reader.require_network().artifact
    spec, validation = artifact.spec, make_splits(corpus, config.corpus)["validation"]
    # The config may divide the corpus otherwise than the model's training did, and so sweep over its test rows.
    as_trained = config.corpus.model_copy(update=artifact.metadata.get("settings", {}).get("corpus"))
    test_ids = {row.id for row in divide(corpus, as_trained)["test"]}
    points = sweep_points(validation, reader.read([row.text for row in validation]))
    hard_negatives = sum(row.hard_negative for row in validation)
    limited = len(validation) < MIN_ROWS or hard_negatives < MIN_HARD_NEGATIVES
    target = config.calibration.target_accuracy if spec.reader == "finetuned" else None
    shipped, selected = spec.calibration.threshold, select_threshold(points, target)
    return {
        "format_version": 1,
        "split": "validation",
        "rows": len(validation),
        "hard_negatives": hard_negatives,
        "test_rows_scored": sum(row.id in test_ids for row in validation),
        "corpus_limited": limited,
        "calibrated": target is not None and not limited,
        "target_accuracy": target,
        "shipped_threshold": shipped,
        "selected_threshold": selected,
        "difference": round(selected - shipped, 2),
        "points": points,
        **_queries(reader),
    }


def _queries(reader: Reader) -> dict[str, Any]:
    if reader.queries is None:
        return {}
    cases = load_styles(VALIDATION_STYLES)
    points = query_sweep(cases, understand(reader, cases), THRESHOLDS)
    return {"queries": {"rows": len(cases), "shipped_threshold": reader.queries.spec.threshold, "points": points}}
