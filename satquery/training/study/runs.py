"""One run: fit a model on some rows, score others, and save the scores."""

import hashlib
import pickle
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from satquery.atomic import atomic_path
from satquery.config import Config
from satquery.corpus.rows import Row, corpus_hash
from satquery.progress import Progress
from satquery.training.study.catalogue import Entry
from satquery.training.study.scorer import TrainingSet
from satquery.training.study.store import code_digest, load_or_compute, path_for
from satquery.training.study.views import VIEWS, require_distinct_views

_COMMON = "study.runs", "study.scorer", "study.views", "study.pool"
Scores = dict[str, float]  # by row id


@dataclass(frozen=True)
class Trial:
    title: str
    train: Sequence[Row]
    test: Sequence[Row]
    seed: int
    views: tuple[str, ...] = ("stripped",)
    keep_model: bool = False


@dataclass(frozen=True)
class Outcome:
    scores: dict[str, Scores]  # by view
    cpu_seconds: float
    model: Path | None


def recipe_of(entry: Entry, config: Config) -> list[Any]:
    settings = {name: getattr(config, name).model_dump(exclude={"seeds"}) for name in entry.settings}
    return [entry.name, entry.shape, settings, [code_digest(module) for module in (*_COMMON, *entry.modules)]]


def run_trial(entry: Entry, trial: Trial, config: Config, epochs: int | None, progress: Progress) -> Outcome:
    rows = corpus_hash(trial.train), corpus_hash(trial.test)
    path = path_for(entry.name, recipe_of(entry, config), epochs, rows, trial.seed, trial.views)
    model = path.with_suffix(".pickle") if trial.keep_model else None

    def compute() -> dict[str, Any]:
        started = time.process_time()
        scorer = entry.fit(TrainingSet(trial.train, trial.seed, config, epochs, progress))
        if len(trial.views) > 1:
            require_distinct_views(scorer.tokenize, [row.text for row in trial.test])
        shown = {view: {row.id: VIEWS[view](row.text) for row in trial.test} for view in trial.views}
        texts = sorted({text for by_id in shown.values() for text in by_id.values()})  # the views often agree
        found = dict(zip(texts, scorer.score(texts).tolist(), strict=True))
        if model:
            with atomic_path(model) as scratch:
                scratch.write_bytes(pickle.dumps(scorer))
        return {
            "scores": {view: {row: found[text] for row, text in by_id.items()} for view, by_id in shown.items()},
            "cpu_seconds": time.process_time() - started,
            "model_hash": _file_hash(model),
        }

    def usable(record: dict[str, Any]) -> bool:
        whole = record.keys() == {"scores", "cpu_seconds", "model_hash"}
        return whole and (model is None or (model.is_file() and record["model_hash"] == _file_hash(model)))

    record = load_or_compute(path, compute, usable)
    return Outcome(record["scores"], record["cpu_seconds"], model)


def _file_hash(path: Path | None) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path else None
