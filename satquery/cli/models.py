"""The commands that rebuild the artifacts."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from satquery.atomic import check_writable, write_json
from satquery.cli import options as opt
from satquery.cli.extra import require_extra
from satquery.cli.output import printable, progress_bar, show
from satquery.config import load_config
from satquery.errors import SatQueryError
from satquery.locations import ARTIFACTS, rebuildable


def train(
    out: Annotated[Path | None, Option(help="The model folder to write. [default: the checkout's artifacts]")] = None,
    corpus: Annotated[
        list[Path] | None, Option(help="A file of your own labelled questions to add. Repeatable; needs --out.")
    ] = None,
    reader: Annotated[str | None, Option(help="finetuned or frozen. [default: the config's]")] = None,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Train a reader, calibrate it and report its scores. --model is another name for --out."""
    require_extra("Training a reader", "peft")
    settings, folder = load_config(config, reader=reader), out or model
    if corpus and (folder is None or folder.resolve().is_relative_to(ARTIFACTS.resolve())):
        raise SatQueryError(
            "invalid_option", "A model trained with --corpus must not replace the shipped one; give --out a new folder."
        )
    folder = folder or rebuildable(settings.reader)
    check_writable(folder, folder=True)
    from satquery.corpus.rows import load_corpus
    from satquery.workbench.own_corpus import corpus_with

    rows, notes = corpus_with(corpus) if corpus else (load_corpus(), [])
    note(notes)
    from satquery.training.train import train as run

    with progress_bar() as progress:
        metadata = run(rows, settings, folder, progress)
    show(metadata, [*_training_lines(metadata), f"Saved in {folder}"], as_json)


def sweep(
    out: Annotated[Path | None, Option(help="The JSON file to write. [default: sweep.json beside the model]")] = None,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Score every threshold from 0.50 to 0.99 on the validation rows."""
    from satquery.corpus.rows import load_corpus
    from satquery.corpus.sweep import sweep_report
    from satquery.reading.artifact import SWEEP
    from satquery.reading.reader import Reader

    settings = load_config(config, model=model)
    reader = Reader(settings)
    own_folder = reader.require_network().artifact.folder if settings.model else None
    path = out or (own_folder or rebuildable(settings.reader)) / SWEEP
    check_writable(path)
    report = sweep_report(reader, load_corpus(), settings)
    write_json(path, report)
    show(report, _sweep_lines(report), as_json)


def note(lines: Iterable[str]) -> None:
    """On stderr, so that stdout holds only the result."""
    for line in lines:
        print(f"satquery: note: {printable(line)}", file=sys.stderr)


def figure(value: float | None) -> str:
    return "    –" if value is None else f"{value:.3f}"


def _training_lines(metadata: dict[str, Any]) -> Iterator[str]:
    splits = metadata["metrics"]
    yield f"{'':24}" + "".join(f"{name:>14}" for name in splits)
    table = {f"{head} accuracy": [s["heads"][head] for s in splits.values()] for head in splits["test"]["heads"]}
    for key in ("combined_accuracy", "macro_f1", "hard_negative_accuracy", "capability_questions_run"):
        table[key.replace("_", " ")] = [scores[key] for scores in splits.values()]
    for name, values in table.items():
        yield f"{name:24}" + "".join(f"{figure(value):>14}" for value in values)
    for task in splits["test"]["recall"]:
        cells = (scores["recall"][task] for scores in splits.values())
        yield f"{task + ' recall':24}" + "".join(f"{figure(c['recall'])} of {c['support']}".rjust(14) for c in cells)
    for each in metadata["seeds"]:
        kept = ", kept" if each["seed"] == metadata["seed"] else ""
        yield f"Seed {each['seed']}: validation {each['validation']:.3f}, test {each['test']:.3f}{kept}"
    for name, scores in metadata.get("queries", {}).items():
        yield f"Whole queries, {name}: " + ", ".join(
            f"{scores[key]:.3f} {key}" for key in ("right", "declined", "wrong")
        )
    gate = metadata["gate"]
    yield f"Gate {gate['verdict']}: test accuracy {gate['test_accuracy']:.3f}, goal {gate['goal']}"


def _sweep_lines(report: dict[str, Any]) -> Iterator[str]:
    queries = {p["threshold"]: p for p in report.get("queries", {}).get("points", [])}
    yield "threshold  covered  coverage  accuracy  fallback" + "  queries: coverage  accuracy" * bool(queries)
    for p in report["points"]:
        shares = "".join(f"{figure(p[key]):>10}" for key in ("coverage", "accuracy", "fallback_rate"))
        if whole := queries.get(p["threshold"]):
            shares += f"{figure(whole['coverage']):>19}{figure(whole['accuracy']):>10}"
        yield f"{p['threshold']:9.2f}{p['covered']:9}{shares}"
    tested = f"{count:,} of the model's test rows" if (count := report["test_rows_scored"]) else "no test row"
    yield f"Shipped {report['shipped_threshold']:.2f}, selected {report['selected_threshold']:.2f}; {tested} scored."
    if count:
        yield "That would flatter its test score; sweep with the corpus settings that it was trained with."
    if report["corpus_limited"]:
        yield "corpus_limited: too few validation rows or hard negatives to call this a calibration."
