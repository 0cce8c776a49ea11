"""`satquery train`: fit each seed, keep the best on validation, calibrate it and report."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from satquery.atomic import write_json
from satquery.config import Config
from satquery.corpus.markup import filler_words, hash_marked, word_counts
from satquery.corpus.metrics import corpus_scores, gate
from satquery.corpus.rows import Row, corpus_hash
from satquery.corpus.splits import Splits, make_splits, split_report
from satquery.corpus.styles import TEST_STYLES, VALIDATION_STYLES, load_styles, query_scores, understand
from satquery.corpus.sweep import sweep_report
from satquery.errors import SatQueryError
from satquery.progress import Progress, quiet
from satquery.reading.artifact import SWEEP, Artifact, ConfidenceCalibration, QuerySpec, Spec, save_artifact
from satquery.reading.reader import Reader
from satquery.training.calibration import calibrate, calibrate_queries


def training_settings(config: Config) -> dict[str, Any]:
    """The settings that shape the trained model, and no others."""
    settings = config.model_dump(mode="json", include={"reader", "encoder", "corpus", "calibration", config.reader})
    del settings["encoder"]["device"]
    return settings


def config_hash(config: Config) -> str:
    return hashlib.sha256(json.dumps(training_settings(config), sort_keys=True).encode()).hexdigest()


def train(rows: Sequence[Row], config: Config, out: Path, progress: Progress = quiet) -> dict[str, Any]:
    """Write a model folder, and return its metadata."""
    if config.reader == "lexical":
        raise SatQueryError("invalid_option", "The lexical reader has nothing to train; choose finetuned or frozen.")
    from satquery.training.adapter import class_weights, fit_frozen
    from satquery.training.checkpoint import remove_checkpoints
    from satquery.training.finetune import fit_finetuned
    from satquery.training.seeds import Fit, fit_seeds

    started = time.monotonic()
    config = config.model_copy(update={"threshold": None, "model": None})
    splits = make_splits(rows, config.corpus)
    frozen = config.reader == "frozen"
    seeds = config.frozen.seeds if frozen else config.finetuned.seeds
    fit: Fit = fit_frozen if frozen else partial(fit_finetuned, out)
    fits = fit_seeds(fit, splits, config, seeds, progress)
    chosen = max(range(len(fits)), key=lambda i: fits[i].best)

    progress(1, "Calibrating and scoring")
    # Scores come from the reader that is served, so they include quantisation and arbitration.
    readers, effects = zip(*(_calibrate(each.tensors, splits, config) for each in fits), strict=True)
    held_out = [{name: _scores(reader, splits[name]) for name in ("validation", "test")} for reader in readers]
    reader, metrics = readers[chosen], {"train": _scores(readers[chosen], splits["train"])} | held_out[chosen]
    metadata = {
        "format_version": 1,
        "settings": training_settings(config),
        "config_hash": config_hash(config),
        "corpus_hash": corpus_hash(rows),
        "seed": fits[chosen].seed,
        "epoch": fits[chosen].epoch,
        "seeds": [
            {"seed": each.seed} | {name: found["accuracy"] for name, found in scores.items()}
            for each, scores in zip(fits, held_out, strict=True)
        ],
        "class_weights": class_weights(splits["train"]),
        "splits": split_report(splits),
        "calibration": reader.calibration.model_dump(mode="json"),
        "fallback_effect": effects[chosen],
        "gate": gate(metrics["test"], config.calibration.gate),
        "metrics": metrics,
        "history": fits[chosen].history,
        "seconds": round(fits[chosen].seconds or time.monotonic() - started),
    }
    if reader.require_network().artifact.spec.query:
        styles = {"validation": load_styles(VALIDATION_STYLES), "test": load_styles(TEST_STYLES)}
        scores = {name: query_scores(cases, understand(reader, cases)) for name, cases in styles.items()}
        metadata |= {"query_corpus_hash": hash_marked(), "queries": scores}
    save_artifact(replace(reader.require_network().artifact, metadata=metadata), out)
    write_json(out / SWEEP, sweep_report(reader, rows, config))
    remove_checkpoints(out)
    return metadata


def _calibrate(tensors: dict[str, Any], splits: Splits, config: Config) -> tuple[Reader, dict[str, Any]]:
    encoder = config.encoder
    spec = Spec(
        reader="frozen" if config.reader == "frozen" else "finetuned",
        encoder=encoder.name,
        revision=encoder.revision,
        width=encoder.width,
        max_length=encoder.max_length,
        calibration=ConfidenceCalibration(threshold=config.calibration.reference_threshold),
        format_version=3 if "query.weight" in tensors else 1,
        query=QuerySpec(filler=filler_words(), words=word_counts()) if "query.weight" in tensors else None,
    )
    reader = Reader(config, Artifact(spec, tensors))
    effect = calibrate(reader, splits["validation"], config.calibration)
    query = calibrate_queries(reader, load_styles(VALIDATION_STYLES), config.calibration) if spec.query else None
    spec = spec.model_copy(update={"calibration": reader.calibration, "query": query})
    reader.require_network().artifact = Artifact(spec, tensors)
    return reader, effect


def _scores(reader: Reader, rows: Sequence[Row]) -> dict[str, Any]:
    return corpus_scores(rows, reader.read([row.text for row in rows]))
