"""One answer, one new folder. It appears whole or not at all, and never replaces an earlier one."""

import itertools
import shutil
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from satquery.analysis.cache import MapCache
from satquery.analysis.job import Job
from satquery.analysis.layer import Layer
from satquery.analysis.outlines import stretches
from satquery.analysis.teaching.marks import ground_of, said_of
from satquery.atomic import unwritable
from satquery.present.exports.affected import write_affected
from satquery.present.exports.csv_tables import write_figures, write_histogram, write_regions
from satquery.present.exports.file_names import index_name, subject_name
from satquery.present.exports.geopackage import write_table, write_zones
from satquery.present.exports.html_report import write_html
from satquery.present.exports.pictures import write_pictures
from satquery.present.exports.raster import write_allowed, write_classes, write_confidence, write_index, write_mask
from satquery.present.exports.vector import write_polygons
from satquery.schemas import Report, Result
from satquery.sources.marks import write_marks
from satquery.sources.scene import Scene

MAX_EXPORTED = 20_000
_MAX_STRETCHES = 1_000_000  # for a map of all the ground: a whole tile's polygons would take minutes and gigabytes


def save_report(
    report: Report,
    layers: Sequence[Layer | None],
    jobs: Sequence[Job],
    scenes: Sequence[Scene],
    cache: MapCache,
    out: Path,
) -> Report:
    """The report, with the paths of its files. A refusal has no steps, and gets its page and its JSON."""
    scratch = out / f".{uuid.uuid4().hex[:12]}"
    try:
        scratch.mkdir(parents=True)
        results, pictures = _write_steps(report, layers, jobs[0], scratch) if jobs else ([], {})
        files = {"report": "report.html", "json": "report.json"}
        report = report.model_copy(update={"results": results, "files": files})
        # The saved paths are relative, so that the folder can be moved.
        (scratch / "report.json").write_text(report.model_dump_json(indent=1), "utf-8")
        write_html(report, scenes, pictures, cache, scratch)
        return _located(report, _publish(scratch).absolute())
    except OSError as error:
        raise unwritable(out, error) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _write_steps(
    report: Report, layers: Sequence[Layer | None], job: Job, folder: Path
) -> tuple[list[Result], dict[str, str]]:
    """`job` is that of the first step."""
    results: list[Result] = []
    pictures: dict[str, str] = {}  # by file name, as data URIs
    for number, (step, result, layer) in enumerate(zip(report.plan.steps, report.results, layers, strict=True), 1):
        files, warnings = {}, result.warnings
        if step.rewords:  # the same map, in words
            files, warnings = results[-1].files, results[-1].warnings
        elif layer:
            stem = folder / f"{number}_{subject_name(result.query)}"
            with ThreadPoolExecutor(1) as beside:
                drawn = beside.submit(write_pictures, layer, result.legend, job.cache, stem)
                written, notes = _write_data(result, layer, job, stem)
            for kind, (path, picture) in drawn.result().items():
                files[kind], pictures[path.name] = path.name, picture.small.decode()
            files |= {kind: path.name for kind, path in written.items()}
            warnings = [*warnings, *notes]
        if job.marks and (number == 1 or result.marks):  # all that were given, so that none is lost
            marks = said_of(job.marks, ground_of(job.step.query))
            files = files | {"marks": write_marks(marks, job.grid, folder / "marks.geojson").name}
        results.append(result.model_copy(update={"files": files, "warnings": warnings}))
    return results, pictures


def _write_data(result: Result, layer: Layer, job: Job, stem: Path) -> tuple[dict[str, Path], list[str]]:
    """The files for a GIS or a spreadsheet, and what a reader should know of them."""
    notes = []
    files = {"classes": write_classes(layer, result.legend, job.inputs.scenes, Path(f"{stem}_classes.tif"))}
    if layer.has_mask:
        files["mask"] = write_mask(layer, Path(f"{stem}_mask.tif"))
    if layer.has_mask and layer.by_eye:
        files["allowed"] = write_allowed(layer, Path(f"{stem}_allowed.tif"))
    if layer.index:
        name = index_name(layer.index.name, layer.index.on)
        path = Path(f"{stem}_values.tif" if name in stem.name else f"{stem}_{name}-values.tif")
        files["index"] = write_index(layer.index, layer.grid, path)
    if layer.confidence:
        files["confidence"] = write_confidence(layer, Path(f"{stem}_confidence.tif"))
    if result.table:
        files["figures"] = write_figures(result, Path(f"{stem}_figures.csv"))
    if result.histogram:
        files["histogram"] = write_histogram(result, Path(f"{stem}_histogram.csv"))
    geopackage = Path(f"{stem}_layers.gpkg")
    if layer.has_regions:
        regions = layer.regions(MAX_EXPORTED, result.legend)
        files["table"] = write_regions(regions, Path(f"{stem}_regions.csv"))
        if layer.parts.count > MAX_EXPORTED:
            notes.append(f"The table and any polygons hold the {MAX_EXPORTED:,} largest regions; the rasters hold all.")
        if layer.has_mask or stretches(layer.parts, len(regions)).sum() <= _MAX_STRETCHES:
            if layer.grid.georeferenced:
                files["geojson"] = Path(f"{stem}_regions.geojson")
            notes += write_polygons(layer, regions, geopackage, files.get("geojson"))
        else:
            notes.append("This map is too detailed for polygons. Use the class raster, or ask for one cover or zone.")
    tabled = any("date" in row or "range" in row for row in result.table)
    if (job.inputs.zones or layer.features or tabled) and not geopackage.exists():
        write_polygons(layer, [], geopackage, None)  # readers may count on the layer `regions`
    if job.inputs.zones:
        write_zones(job.inputs.zones, result, layer.grid, geopackage)
    if layer.features:
        write_affected(layer.features, layer.grid, geopackage)
    if tabled:
        write_table(result, geopackage)
    if geopackage.exists():
        files["geopackage"] = geopackage
    return files, notes


def _publish(scratch: Path) -> Path:
    for number in itertools.count(1):
        folder = scratch.with_name(f"answer-{number:03d}")
        try:
            if not folder.exists():
                return scratch.rename(folder)
        except OSError:
            if not folder.exists():  # else another run took the name first
                raise
    raise AssertionError("unreachable")


def _located(report: Report, folder: Path) -> Report:
    def within(files: dict[str, str]) -> dict[str, dict[str, str]]:
        return {"files": {kind: str(folder / name) for kind, name in files.items()}}

    results = [result.model_copy(update=within(result.files)) for result in report.results]
    return report.model_copy(update={**within(report.files), "results": results})
