"""The commands on saved answers. They load GDAL when they run, which `--help` must not wait for."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from satquery import assessment
from satquery.atomic import check_new, check_writable
from satquery.cli.options import AsJson
from satquery.cli.output import printable, show
from satquery.errors import SatQueryError
from satquery.present.checking import checked_area, checked_ground
from satquery.saved import load_report
from satquery.schemas import Assessment, Report, Result


def report(
    answers: Annotated[list[Path], Argument(help="Answer folders made by `satquery ask --out`, in the order wanted.")],
    out: Annotated[Path, Option(help="The HTML file to write.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file if it exists.")] = False,
) -> None:
    """Put saved answers together in one HTML report."""
    check_writable(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise SatQueryError(
            "invalid_option", f"{out} is no HTML file; give one ending in .html, and print that to PDF."
        )
    check_new(out, overwrite)
    reports = [load_report(answer) for answer in answers]

    from satquery.present.exports.html_report import write_combined  # loads GDAL, which `--help` must not wait for

    print(printable(str(write_combined(reports, out))))


Answer = Annotated[Path, Argument(help="An answer's folder made by `satquery ask --out`, or its report.json.")]
StepNumber = Annotated[int | None, Option("--step", help="Which step's map, from 1, if the answer has several.")]


def sample(
    answer: Answer,
    points: Annotated[int, Option("--points", "-n", help="How many the sample has.")] = 200,
    seed: Annotated[int, Option(help="Another seed draws other points.")] = 0,
    extend: Annotated[Path | None, Option(help="An earlier sample, whose points and labels come first.")] = None,
    step: StepNumber = None,
    out: Annotated[Path | None, Option(help="The GeoJSON file to write. [default: beside the map]")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file, and any labels in it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Draw random points on a saved answer's map, to be judged in a GIS."""
    from satquery.assessment.strata import asked_of_points, grid_of
    from satquery.sources.marks import write_marks

    report = load_report(answer)
    result = report.results[_step_index(report, step)]
    grid, mask = grid_of(result), Path(result.files["mask"])
    out = out or mask.with_name(f"{mask.stem.removesuffix('_mask')}_sample{f'-{points}' if extend else ''}.geojson")
    check_writable(out)
    if out.suffix.lower() != ".geojson":
        raise SatQueryError("invalid_option", f"{out} is no GeoJSON file; give one ending in .geojson.")
    check_new(out, overwrite)
    marks = assessment.sample(result, points, seed=seed, extend=extend or ())
    write_marks(marks, grid, out)
    lines = [
        f"{len(marks):,} points are in {out}",
        f"With the map hidden, set each point's label to yes if it is {asked_of_points(result)}, and to no if not.",
        "Go in order, and leave a label empty where you cannot tell. Then give the file to `satquery assess`.",
    ]
    show([mark.model_dump(mode="json") for mark in marks], lines, as_json)


def assess(
    answer: Answer,
    points: Annotated[Path, Argument(help="The file of `satquery sample`, with each `label` set to yes or no.")],
    step: StepNumber = None,
    as_json: AsJson = False,
) -> None:
    """Give a map's accuracy and its corrected area from judged points, and add them to its report."""
    from satquery.assessment.reports import assess_and_save

    report = load_report(answer)
    chosen = _step_index(report, step)
    report = assess_and_save(report, chosen, points)
    result = report.results[chosen]
    check = result.assessment
    assert check
    lines = [*_figures(result, check), f"File      {report.files['report']}", "", check.summary]
    show(check.model_dump(mode="json"), lines, as_json)


def _step_index(report: Report, number: int | None) -> int:
    """The step that was named, or else the only one with a map."""
    from satquery.assessment.strata import why_not

    results = report.results
    if not results:
        raise SatQueryError("invalid_option", "This question was refused, so there is no map to check.")
    if number is not None and not 1 <= number <= len(results):
        raise SatQueryError("invalid_option", f"--step is {number}; give a number from 1 to {len(results)}.")
    if number is not None:
        return number - 1
    masks = [None if why_not(each) else each.files["mask"] for each in results]
    steps = [masks.index(mask) for mask in dict.fromkeys(masks) if mask]
    if len(steps) > 1:
        choices = ", or ".join(f"--step {step + 1} for {checked_ground(results[step])}" for step in steps)
        raise SatQueryError("invalid_option", f"This answer has several maps; add {choices}.")
    return steps[0] if steps else 0


def _figures(result: Result, check: Assessment) -> Iterator[str]:
    yield f"{'':14}{'Judged yes':>28}{'Judged no':>28}"
    for verdict, shares, counts in zip(("yes", "no"), check.matrix, check.counts, strict=True):
        cells = [f"{checked_area(result, check, part)} ({count:,})" for part, count in zip(shares, counts, strict=True)]
        yield f"{'Map says ' + verdict:14}{cells[0]:>28}{cells[1]:>28}"
    yield ""
    for name, value, interval in (
        ("User's", check.users_accuracy, check.users_interval),
        ("Producer's", check.producers_accuracy, check.producers_interval),
    ):
        if interval:
            yield f"Accuracy  {name} {value:.0%} (95% interval {interval[0]:.0%} to {interval[1]:.0%})"
    yield from (f"Warning   {warning}" for warning in check.warnings)
