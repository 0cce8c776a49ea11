"""Making confidence mean something, on validation rows only."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from scipy.stats import binomtest

from satquery.config import CalibrationSettings
from satquery.corpus.rows import Row
from satquery.corpus.styles import Case, query_sweep, understand, verdict
from satquery.corpus.sweep import THRESHOLDS, select_threshold, sweep_points
from satquery.labels import TASKS
from satquery.reading.artifact import ConfidenceCalibration, QuerySpec
from satquery.reading.reader import Reader
from satquery.schemas import LexicalRule

_QUERY_TEMPERATURES, _LEAST_QUERY_THRESHOLD = (0.7, 1.0, 1.4, 2.0), 0.75


def fit_temperature(logits: np.ndarray, truth: np.ndarray) -> float:
    def loss(temperature: float) -> float:
        return -log_softmax(logits / temperature, axis=1)[np.arange(len(truth)), truth].mean()

    return float(minimize_scalar(loss, bounds=(0.25, 8), method="bounded").x)


def conformal_floor(true_probs: np.ndarray, coverage: float) -> float:
    """The probability that the right task reaches with the given coverage (split conformal prediction)."""
    rank = math.floor((len(true_probs) + 1) * (1 - coverage) + 1e-9)
    return float(np.sort(true_probs)[rank - 1]) if rank else 0.0


def fallback_effect(reader: Reader, rows: Sequence[Row]) -> dict[LexicalRule, dict[str, int]]:
    """For each rule, how many of the model's readings it fixes and breaks when it may overrule them."""
    effect: dict[LexicalRule, dict[str, int]] = {}
    for row, reading in zip(rows, reader.read([row.text for row in rows]), strict=True):
        if reading.fallback_rule:
            model_right = max(reading.task_probs, key=reading.task_probs.__getitem__) == row.task
            counts = effect.setdefault(reading.fallback_rule, {"won": 0, "fixed": 0, "broke": 0})
            counts["won"] += 1
            counts["fixed"] += reading.task == row.task and not model_right
            counts["broke"] += reading.task != row.task and model_right
    return effect


def helps(counts: dict[str, int]) -> bool:
    """A sign test: one lucky fix is no evidence."""
    changed = counts["fixed"] + counts["broke"]
    return changed > 0 and binomtest(counts["fixed"], changed, alternative="greater").pvalue < 0.1


def calibrate(reader: Reader, rows: Sequence[Row], settings: CalibrationSettings) -> dict[str, Any]:
    """Set `reader.calibration`, and return what the rules did below the threshold."""
    network, texts = reader.require_network(), [row.text for row in rows]
    logits = np.array([output.logits["task"] for output in network.run(texts)])
    truth = np.array([TASKS.index(row.task) for row in rows])
    reference = network.artifact.spec.reader == "frozen"  # it keeps its fixed threshold and every rule
    temperature = 1.0 if reference else fit_temperature(logits, truth)
    true_probs = softmax(logits / temperature, axis=1)[np.arange(len(rows)), truth]
    reader.calibration = ConfidenceCalibration(
        threshold=settings.reference_threshold,
        temperature=temperature,
        candidate_floor=conformal_floor(true_probs, settings.candidate_coverage),
    )
    if not reference:
        threshold = select_threshold(sweep_points(rows, reader.read(texts)), settings.target_accuracy)
        reader.calibration = reader.calibration.model_copy(update={"threshold": threshold})
    effect = fallback_effect(reader, rows)
    if not reference:
        helpful = tuple(rule for rule, counts in effect.items() if helps(counts))
        reader.calibration = reader.calibration.model_copy(update={"fallback_rules": helpful})
    return dict(effect.items())


def calibrate_queries(reader: Reader, cases: Sequence[Case], settings: CalibrationSettings) -> QuerySpec:
    """Set the temperature that best foretells a wrong query, then the lowest threshold that keeps them rare."""
    queries = reader.queries
    assert queries

    def surprise(temperature: float) -> float:
        queries.spec = queries.spec.model_copy(update={"temperature": temperature, "threshold": 0})
        judged = [
            (verdict(case, got), got.confidence or 1)
            for case, got in zip(cases, understand(reader, cases), strict=True)
        ]
        chances = [sure if found == "right" else 1 - sure for found, sure in judged if found != "declined"]
        return -float(np.log(np.clip(chances, 0.003, 1)).sum())  # some errors show no doubt at all

    queries.spec = queries.spec.model_copy(update={"temperature": min(_QUERY_TEMPERATURES, key=surprise)})
    points = query_sweep(cases, understand(reader, cases), THRESHOLDS)
    goal = max(settings.silent_errors, min(point["wrong"] for point in points))
    threshold = next(point["threshold"] for point in points if point["wrong"] <= goal)
    # The reader was developed against these questions, so they flatter it, and the threshold has a floor.
    queries.spec = queries.spec.model_copy(update={"threshold": max(threshold, _LEAST_QUERY_THRESHOLD)})
    return queries.spec
