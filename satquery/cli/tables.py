"""The commands that take a file of questions."""

import json
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from satquery.atomic import check_writable
from satquery.cli import options as opt
from satquery.cli.models import figure, note
from satquery.cli.output import printable, progress_bar, show
from satquery.config import load_config
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.progress import quiet
from satquery.schemas import Reading
from satquery.tables.reader import QuestionTable, Record
from satquery.tables.writer import check_output
from satquery.workbench.batch import read_all, survey
from satquery.workbench.export import write_misses, write_readings

File = Annotated[Path, Argument(help="A TXT, CSV, TSV, XLSX or JSONL file.", readable=False)]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the --out file if it exists.")]
Results = Iterable[tuple[Record, Reading]]


def batch(
    file: File,
    out: Annotated[Path | None, Option(help="Write the readings to this CSV, TSV, XLSX or JSONL file.")] = None,
    overwrite: Overwrite = False,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Read every question in a file. --json prints a list of readings."""
    settings = load_config(config, model=model)
    _check_out(out, file, overwrite)
    table = QuestionTable(file)
    found = survey(table)
    reader = Pipeline(settings).reader
    note([*reader.warnings, *table.notes])

    tally: Counter[str] = Counter()
    scrolling = sys.stdout.isatty() and (as_json or not out)  # a bar would be drawn through the rows
    with nullcontext(quiet) if scrolling else progress_bar() as progress:
        results = _tally(read_all(reader, table, found.rows, progress), tally)
        if as_json:
            results = _printed_as_json(results)
        elif not out:
            results = _echo(results, reader.warnings)
        if out:
            write_readings(out, found.columns, results, overwrite=overwrite, delimiter=table.delimiter)
        else:
            deque(results, maxlen=0)
    if not as_json:
        unsure = tally.pop("unsure", 0)
        tasks = ", ".join(f"{task} {count:,}" for task, count in tally.most_common())
        lines = [f"Read {found.rows:,}: {tasks}. Under the threshold: {unsure:,}."]
        show(None, [*lines, f"Saved in {out}"] if out else lines, as_json=False)


def evaluate(
    file: File,
    out: Annotated[Path | None, Option(help="Write the misses to this CSV, TSV, XLSX or JSONL file.")] = None,
    overwrite: Overwrite = False,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Score the reader on a file with a question column, and a task or a query column."""
    settings = load_config(config, model=model)
    _check_out(out, file, overwrite)
    reader = Pipeline(settings).reader
    if settings.reader != "lexical" or settings.model:  # the rules' scores must not pass for a model's
        reader.require_network()
    from satquery.workbench import evaluation

    with progress_bar() as progress:
        report = evaluation.evaluate(reader, file, progress)
    if out:
        write_misses(out, report, overwrite=overwrite)
    note(report["warnings"])
    misses = [f"Misses: {len(report['misses']):,}, saved in {out}"] if out else _miss_lines(report["misses"])
    queries = list(_query_lines(report["queries"], listed=not out)) if report["queries"] else []
    show(
        report,
        [*_score_lines(report), *evaluation.caveats(report), "", *_table_lines(report), "", *misses, *queries],
        as_json,
    )


def _check_out(out: Path | None, file: Path, overwrite: bool) -> None:
    if out:
        check_writable(out)
    if out and out.exists() and file.exists() and out.samefile(file):
        raise SatQueryError("invalid_option", f"--out {out} is the file being read; give another name.")
    if out:
        check_output(out, overwrite=overwrite)


def _tally(results: Results, tally: Counter[str]) -> Results:
    for record, reading in results:
        tally[reading.task] += 1
        tally["unsure"] += not reading.above_threshold
        yield record, reading


def _printed_as_json(results: Results) -> Results:
    for index, (record, reading) in enumerate(results):
        sys.stdout.write((",\n" if index else "[\n") + json.dumps(reading.model_dump(mode="json")))
        yield record, reading
    print("\n]")


def _echo(results: Results, said: list[str]) -> Results:
    print("   row  task         confidence   question")
    for record, reading in results:
        sure = "" if reading.above_threshold else "unsure"
        print(f"{record.number:6}  {reading.task:13}{reading.confidence:.2f} {sure:8}{_one_line(record.question)}")
        for warning in reading.warnings:
            if warning not in said:
                print(f"{'':8}warning: {printable(warning)}")
        yield record, reading


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _score_lines(report: dict[str, Any]) -> Iterator[str]:
    low, high = report["accuracy_interval"]
    right = report["rows"] - len(report["misses"])
    yield f"Accuracy {report['accuracy']:.3f} ({right:,} of {report['rows']:,}), 95% interval {low:.3f} to {high:.3f}"
    yield f"Macro F1 {report['macro_f1']:.3f}"
    yield (
        f"At the threshold {report['threshold']:.2f}: coverage {report['coverage']:.3f}, "
        f"accuracy when covered {figure(report['accuracy_when_sure']).strip()}"
    )


def _table_lines(report: dict[str, Any]) -> Iterator[str]:
    yield f"{'label':12} recall support  read as:" + "".join(f"  {task:>5}" for task in report["tasks"])
    for (task, each), counts in zip(report["recall"].items(), report["confusion"], strict=True):
        cells = (f"  {count:{max(5, len(name))}}" for name, count in zip(report["tasks"], counts, strict=True))
        yield f"{task:12}{figure(each['recall']):>7}{each['support']:8}{'':10}" + "".join(cells)
    yield from ("", f"Calibration: expected error {report['calibration']['expected_error']:.3f}")
    yield "confidence  accuracy     rows"
    for each in report["calibration"]["bins"]:
        yield f"{each['confidence']:10.3f}{each['accuracy']:10.3f}{each['rows']:9}"
    if report["sweep"]:
        yield from ("", "threshold  covered  coverage  accuracy")
    for p in [*report["sweep"][::5], *report["sweep"][-1:]]:
        yield f"{p['threshold']:9.2f}{p['covered']:9}{figure(p['coverage']):>10}{figure(p['accuracy']):>10}"


def _miss_lines(misses: list[dict[str, Any]]) -> Iterator[str]:
    yield f"Misses: {len(misses):,}"
    if misses:
        yield "   row  label        read as      confidence  question"
    for m in misses:
        yield f"{m['row']:6}  {m['task']:13}{m['read_as']:13}{m['confidence']:<12.2f}{_one_line(m['text'])}"


def _query_lines(scores: dict[str, Any], *, listed: bool) -> Iterator[str]:
    yield from ("", f"{'whole queries':20}{'rows':>6}{'right':>8}{'declined':>10}{'wrong':>8}")
    families = scores["families"] if len(scores["families"]) > 1 else {}
    for name, each in (families | {"all": scores}).items():
        shares = f"{each['right']:8.3f}{each['declined']:10.3f}{each['wrong']:8.3f}"
        yield f"{_one_line(name)[:19]:20}{each['rows']:6}{shares}"
    for miss in scores["misses"] if listed else ():
        yield from ("", f"{miss['row']:6}  {miss['verdict']}: {_one_line(miss['text'])}")
        yield from (f"{'':8}{name:7}{_one_line(miss[name])}" for name in ("wanted", "got"))
