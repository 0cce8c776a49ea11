"""The command that compares encoders."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from satquery.atomic import check_writable, write_json
from satquery.cli import options as opt
from satquery.cli.extra import require_extra
from satquery.cli.models import figure
from satquery.cli.output import progress_bar, show
from satquery.config import load_config
from satquery.corpus.study_format import BATCHES, FOLDER, RESULTS
from satquery.locations import cache_folder, rebuildable
from satquery.training.study.protocol import FULL, QUICK


def study(
    quick: Annotated[
        bool, Option("--quick", help="Check every step on a tiny sample; its figures mean nothing.")
    ] = False,
    out: Annotated[Path | None, Option(help="The JSON file to write. [default: the checkout's artifacts]")] = None,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Compare twelve encoders; a stopped run resumes. With --model, the results go in that folder as study.json."""
    require_extra("The study", "peft", "psutil")
    settings = load_config(config)
    path = out or _usual_path(quick, model)
    check_writable(path)

    from satquery.corpus.rows import load_corpus
    from satquery.training.study.conduct import Study

    with progress_bar() as progress:
        results = Study(load_corpus(batches=BATCHES), settings, QUICK if quick else FULL, progress).run()
    write_json(path, results)
    show(results, [*_lines(results), f"Saved in {path}"], as_json)


def _usual_path(quick: bool, model: Path | None) -> Path:
    if quick:  # never in the place of a full study's results
        return cache_folder(FOLDER) / "quick.json"
    return model / "study.json" if model else rebuildable(FOLDER) / RESULTS


def _lines(results: dict[str, Any]) -> Iterator[str]:
    seeds = (f"FA, seed {seed}" for seed in results["protocol"]["capability_seeds"])
    yield f"{'':18}" + "".join(f"{name:>12}" for name in ("PR-AUC", "pair order", *seeds, "p50 ms"))
    for each in results["models"].values():
        left_out = each["capability_left_out"]["false_actions"].values()
        values = each["cross_validation"]["pr_auc"]["mean"], each["pair_ordering"]["ordered"], *left_out
        yield f"{each['title']:18}" + "".join(f"{figure(value):>12}" for value in (*values, each["cost"]["p50_ms"]))
    met = [each["title"] for each in results["models"].values() if each["capability_left_out"]["meets_goal"]]
    yield "FA: the share of capability questions run by a model that was trained without any."
    goal = f"The goal is an FA of at most {results['protocol']['false_action_goal']:.0%} with each seed."
    yield f"{goal} It was met by {' and '.join(met)}." if met else f"{goal} No model met it."
    holdout = results["holdout"]
    yield (
        f"Holdout, {results['models'][holdout['model']]['title']}: PR-AUC {figure(holdout['scores']['pr_auc'])}, "
        f"false actions {figure(holdout['scores']['false_actions'])}, {holdout['rows']} rows."
    )
    if results["quick"]:
        yield "A quick run only checks the code; its figures mean nothing."
