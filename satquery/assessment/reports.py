"""Putting an assessment into a report, and into its saved files."""

from collections.abc import Callable
from pathlib import Path

from satquery.assessment import assess
from satquery.assessment.strata import grid_of
from satquery.atomic import atomic_path
from satquery.config import load_config
from satquery.errors import SatQueryError
from satquery.present.checking import with_assessment
from satquery.present.exports.bundle import bundle_path
from satquery.present.exports.html_report import write_combined
from satquery.present.result import whole_answer
from satquery.schemas import Report, Result
from satquery.sources.marks import GivenMarks, read_marks, write_marks


def assess_report(report: Report, step: int, marks: GivenMarks) -> Report:
    """The report with `results[step]` assessed, in place of any earlier assessment. It writes nothing."""
    checked = _step(report, step)
    assessment = assess(checked, marks)
    # A step that only words another's map has the same files.
    results = [with_assessment(each, assessment) if each.files == checked.files else each for each in report.results]
    return report.model_copy(update={"results": results, "answer": whole_answer(report, results)})


def assess_and_save(report: Report, step: int, marks: GivenMarks) -> Report:
    """`assess_report`, with the answer's folder brought up to date. It keeps the points too, as the evidence."""
    checked = _step(report, step)
    grid = grid_of(checked)
    points = read_marks(marks, grid, load_config().limits)
    report = assess_report(report, step, points)
    mask = Path(checked.files["mask"])
    files = checked.files | {"checked": str(mask.with_name(f"{mask.stem.removesuffix('_mask')}_checked.geojson"))}
    report = _with_files(report, lambda own: files if own == checked.files else own)
    if not {"report", "json"} <= report.files.keys():
        raise SatQueryError("invalid_option", "This answer has no saved report; ask again with a folder as out.")
    write_combined([report], Path(report.files["report"]))  # first, since it refuses a folder that lost its pictures
    write_marks(points, grid, Path(files["checked"]))
    relative = _with_files(report, lambda own: {kind: Path(path).name for kind, path in own.items()})
    with atomic_path(Path(report.files["json"])) as draft:
        draft.write_text(relative.model_dump_json(indent=1), "utf-8")
    bundle_path(report).unlink(missing_ok=True)  # the next download packs it anew
    return report


def _step(report: Report, step: int) -> Result:
    if not 0 <= step < len(report.results):
        raise SatQueryError("invalid_option", f"This answer has no step {step + 1}; it has {len(report.results)}.")
    return report.results[step]


def _with_files(report: Report, rule: Callable[[dict[str, str]], dict[str, str]]) -> Report:
    results = [each.model_copy(update={"files": rule(each.files)}) for each in report.results]
    return report.model_copy(update={"results": results, "files": rule(report.files)})
