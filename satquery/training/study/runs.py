"""One run: fit a model on some rows, score others, and save the scores."""

import ast
import hashlib
import inspect
import json
import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from satquery.atomic import atomic_path, write_json
from satquery.config import Config
from satquery.corpus.rows import Row, corpus_hash
from satquery.locations import cache_folder
from satquery.progress import Progress
from satquery.reading.artifact import read_report
from satquery.training.study.catalogue import Entry
from satquery.training.study.scorer import TrainingSet
from satquery.training.study.views import VIEWS, require_distinct_views

# Saved runs in the user's cache, each named for everything that it depends on.


@cache
def library_versions() -> dict[str, str]:
    names = "torch", "transformers", "sentence-transformers", "peft", "tokenizers", "scikit-learn"
    return {name: version(name) for name in names}


@cache
def code_digest(module: str) -> str:
    """Of the syntax tree, so that a new comment or layout does not throw runs away."""
    tree = ast.parse(inspect.getsource(import_module(f"satquery.training.{module}")))
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()


def path_for(label: str, *inputs: Any) -> Path:
    key = json.dumps([library_versions(), *inputs], sort_keys=True)
    return cache_folder("study") / f"{label}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"


def load_or_compute(path: Path, compute: Callable[[], dict[str, Any]], usable: Callable[[dict[str, Any]], bool]) -> Any:
    """The record at `path`; one that is absent or damaged is computed and saved."""
    record = read_report(path)
    if not usable(record):
        record = compute()
        write_json(path, record)
    return record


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
