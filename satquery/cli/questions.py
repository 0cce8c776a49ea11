"""The commands that take a question or images."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from satquery.atomic import check_writable
from satquery.cli import finding
from satquery.cli import options as opt
from satquery.cli.lines import answer_lines, asset_lines, decision_lines, nearest_lines
from satquery.cli.output import progress_bar, show
from satquery.config import load_config
from satquery.pipeline import Pipeline
from satquery.request import Request
from satquery.router import Router

Question = Annotated[str | None, Argument(help="What you want to know, in English. Not needed with --query.")]
Images = Annotated[list[Path] | None, Argument(help="An image is a file, or a folder, zip or tar of band files.")]


def route(
    question: Question = None,
    images: Images = None,
    query: opt.QueryFile = None,
    zones: opt.ZonesFile = None,
    zone_field: opt.ZoneField = None,
    previous: opt.Previous = None,
    reference: opt.ReferenceFile = None,
    reference_legend: opt.ReferenceLegend = None,
    task: opt.ForcedTask = None,
    nearest: opt.Nearest = False,
    modality: opt.Modalities = None,
    bands: opt.Bands = None,
    date: opt.Dates = None,
    units: opt.Units = None,
    scale: opt.Scales = None,
    offset: opt.Offsets = None,
    variable: opt.Variables = None,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Read a question and say what would run on the images."""
    question, images = opt.question_and_images(question, images, query)
    sources = opt.sources(
        images, modality=modality, bands=bands, date=date, units=units, scale=scale, offset=offset, variable=variable
    )
    request = Request.of(
        question,
        sources,
        force_task=task,
        query=query,
        zones=zones,
        zone_field=zone_field,
        previous=previous,
        reference=reference,
        reference_legend=reference_legend,
    )
    pipeline = Pipeline(load_config(config, model=model))
    decision = pipeline.decide(request)
    if nearest:
        decision = pipeline.decide(request.nearest(decision))
    show(decision.model_dump(mode="json"), [*decision_lines(decision), *nearest_lines(decision)], as_json)


def ask(
    question: Question = None,
    images: Images = None,
    query: opt.QueryFile = None,
    zones: opt.ZonesFile = None,
    zone_field: opt.ZoneField = None,
    previous: opt.Previous = None,
    reference: opt.ReferenceFile = None,
    reference_legend: opt.ReferenceLegend = None,
    area: finding.Area = None,
    dates: finding.Dates = None,
    marks: Annotated[Path | None, Option(help="A vector file of places with a `label`, to teach the map.")] = None,
    out: Annotated[Path | None, Option(help="Write the maps and the report in a new folder under this one.")] = None,
    sensitivity: Annotated[float | None, Option(help="From 0 (mark less) to 1 (mark more). [default: 0.5]")] = None,
    min_region_px: Annotated[int | None, Option(help="Drop smaller regions. [default: 8]")] = None,
    task: opt.ForcedTask = None,
    nearest: opt.Nearest = False,
    modality: opt.Modalities = None,
    bands: opt.Bands = None,
    date: opt.Dates = None,
    units: opt.Units = None,
    scale: opt.Scales = None,
    offset: opt.Offsets = None,
    variable: opt.Variables = None,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Answer a question about the images, or about imagery that is found for --area and --dates."""
    question, images = opt.question_and_images(question, images, query)
    sources = opt.sources(
        images, modality=modality, bands=bands, date=date, units=units, scale=scale, offset=offset, variable=variable
    )
    if out:
        check_writable(out, folder=True)
    request = Request.of(
        question,
        sources,
        force_task=task,
        query=query,
        zones=zones,
        zone_field=zone_field,
        previous=previous,
        reference=reference,
        reference_legend=reference_legend,
        marks=marks,
        sensitivity=sensitivity,
        min_region_px=min_region_px,
    )
    pipeline = Pipeline(load_config(config, model=model))
    with progress_bar() as progress:
        if area or dates:
            pipeline.decide(request)  # so that a mistake in the rest costs no download
            found = finding.found_images(area, dates or (), sources, zones, pipeline, progress)
            request = replace(request, images=(*sources, *found))
        if nearest:
            request = request.nearest(pipeline.decide(request))
        report = pipeline.answer(request, out, progress)
    show(
        report.model_dump(mode="json"),
        [*decision_lines(report), *answer_lines(report), *nearest_lines(report)],
        as_json,
    )


def inspect(
    images: Annotated[list[Path], Argument(help="Files, or folders, zips or tars of band files.")],
    modality: opt.Modalities = None,
    bands: opt.Bands = None,
    date: opt.Dates = None,
    units: opt.Units = None,
    scale: opt.Scales = None,
    offset: opt.Offsets = None,
    variable: opt.Variables = None,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Say what each image is, with the evidence. --json prints a list."""
    router = Router(config, model)
    sources = opt.sources(
        images, modality=modality, bands=bands, date=date, units=units, scale=scale, offset=offset, variable=variable
    )
    assets = [router.inspect(source) for source in sources]
    show([a.model_dump(mode="json") for a in assets], (line for a in assets for line in asset_lines(a)), as_json)
