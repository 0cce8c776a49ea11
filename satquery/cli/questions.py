"""The commands that take a question or images."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from satquery.atomic import check_writable
from satquery.cli import finding
from satquery.cli import options as opt
from satquery.cli.choices import choice_lines, offering_choices
from satquery.cli.lines import answer_lines, asset_lines, decision_lines, nearest_lines
from satquery.cli.output import progress_bar, show
from satquery.config import load_config
from satquery.pipeline import Pipeline
from satquery.request import Request

Question = Annotated[str | None, Argument(help="What you want to know, in English. Not needed with --query.")]
Images = Annotated[
    list[Path] | None,
    Argument(help="An image is a file, or a folder, zip or tar of band files. Three or more dates are a series."),
]


def route(
    question: Question = None,
    images: Images = None,
    query: opt.QueryFile = None,
    zones: opt.ZonesFile = None,
    zone_field: opt.ZoneField = None,
    previous: opt.Previous = None,
    reference: opt.ReferenceFile = None,
    reference_legend: opt.ReferenceLegend = None,
    layer: opt.Layers = None,
    task: opt.ForcedTask = None,
    nearest: opt.Nearest = False,
    modality: opt.Modalities = None,
    bands: opt.Bands = None,
    date: opt.Dates = None,
    units: opt.Units = None,
    scale: opt.Scales = None,
    offset: opt.Offsets = None,
    variable: opt.Variables = None,
    legend: opt.Legends = None,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Read a question and say what would run on the images."""
    question, images = opt.question_and_images(question, images, query)
    sources = opt.sources(
        images,
        modality=modality,
        bands=bands,
        date=date,
        units=units,
        scale=scale,
        offset=offset,
        variable=variable,
        legend=legend,
    )
    request = Request.of(
        question,
        sources,
        force_task=task,
        query=opt.file_or_json(query, "--query"),
        zones=zones,
        zone_field=zone_field,
        previous=previous,
        reference=reference,
        reference_legend=reference_legend,
        layers=opt.layers(layer),
    )
    pipeline = Pipeline(load_config(config, model=model))
    with offering_choices(sources):
        decision = pipeline.decide(request)
        if nearest:
            decision = pipeline.decide(request.nearest(decision))
    choices = choice_lines((each for step in decision.plan.steps for each in step.choices), sources)
    show(decision.model_dump(mode="json"), [*decision_lines(decision), *nearest_lines(decision), *choices], as_json)


def ask(
    question: Question = None,
    images: Images = None,
    query: opt.QueryFile = None,
    zones: opt.ZonesFile = None,
    zone_field: opt.ZoneField = None,
    previous: opt.Previous = None,
    reference: opt.ReferenceFile = None,
    reference_legend: opt.ReferenceLegend = None,
    layer: opt.Layers = None,
    area: finding.Area = None,
    dates: finding.Dates = None,
    monthly: finding.Monthly = False,
    marks: Annotated[str | None, Option(help="Labelled places that teach the map: a vector file, or JSON.")] = None,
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
    legend: opt.Legends = None,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Answer a question about the images, or about imagery that is found for --area and --dates."""
    question, images = opt.question_and_images(question, images, query)
    sources = opt.sources(
        images,
        modality=modality,
        bands=bands,
        date=date,
        units=units,
        scale=scale,
        offset=offset,
        variable=variable,
        legend=legend,
    )
    if out:
        check_writable(out, folder=True)
    request = Request.of(
        question,
        sources,
        force_task=task,
        query=opt.file_or_json(query, "--query"),
        zones=zones,
        zone_field=zone_field,
        previous=previous,
        reference=reference,
        reference_legend=reference_legend,
        layers=opt.layers(layer),
        marks=opt.file_or_json(marks, "--marks"),
        sensitivity=sensitivity,
        min_region_px=min_region_px,
    )
    pipeline = Pipeline(load_config(config, model=model))
    with offering_choices(sources), progress_bar() as progress:
        if area or dates or monthly:
            pipeline.decide(request)  # so that a mistake in the rest costs no download
            sources += finding.found_images(area, dates or (), sources, zones, pipeline, progress, monthly=monthly)
            request = replace(request, images=tuple(sources))
        if nearest:
            request = request.nearest(pipeline.decide(request))
        report = pipeline.answer(request, out, progress)
    offered = [each for result in report.results for each in result.choices]
    choices = list(choice_lines(offered, sources))
    if dates and any(each.corrections for each in offered):
        choices.append("To correct a found image, give the files named above as the images, without --dates.")
    show(
        report.model_dump(mode="json"),
        [*answer_lines(report), *nearest_lines(report), *choices],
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
    legend: opt.Legends = None,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """Say what each image is, with the evidence. --json prints a list."""
    pipeline = Pipeline(load_config(config, model=model))
    sources = opt.sources(
        images,
        modality=modality,
        bands=bands,
        date=date,
        units=units,
        scale=scale,
        offset=offset,
        variable=variable,
        legend=legend,
    )
    with offering_choices(sources):
        assets = [scene.asset for scene in pipeline.open_images(sources)]
    show([a.model_dump(mode="json") for a in assets], (line for a in assets for line in asset_lines(a)), as_json)
