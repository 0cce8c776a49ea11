"""The HTTP API, which is also the set of MCP tools. The docstrings are its documentation."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gradio as gr
from gradio import FileData

from satquery.config import Limits
from satquery.errors import SatQueryError, one_of
from satquery.pipeline import Pipeline
from satquery.progress import quiet
from satquery.request import Request
from satquery.saved import MAX_QUERY_MB, MAX_REPORT_MB
from satquery.sources.given_layers import GivenLayer
from satquery.sources.reference.given import GivenReference, given_reference
from satquery.sources.source import Source, as_image, with_legend_read
from satquery.sources.vectors.upload import ZonesUpload
from satquery.ui.analyses import Analyses
from satquery.ui.internals import expire_with_uploads, prepare_arguments
from satquery.ui.uploads import at_address, from_data_uri, uploaded

_NO_FILE: Any = None  # Gradio's MCP server does not recognise `FileData | None` as a file
_JSON_ARGUMENTS = ("corrections", "query", "previous", "marks", "layers", "layer_parts")
_CORRECTIONS = ("modality", "bands", "date", "units", "scale", "offset", "variable", "legend")


def add_endpoints(page: gr.Blocks, pipeline: Pipeline, analyses: Analyses) -> list[Callable[..., Any]]:
    def interpret(question: str) -> dict:
        """Read a question about satellite imagery from its text alone.

        Args:
            question: The question, in English.

        Returns:
            A Reading: the task that it asks for, the confidence and the typed query.
        """
        with _plain_errors():
            return pipeline.reader.read([question])[0].model_dump(mode="json")

    def route(
        question: str = "",
        image_1: FileData = _NO_FILE,
        image_2: FileData = _NO_FILE,
        force_task: str | None = None,
        corrections: list[dict] | None = None,
        query: dict | str | None = None,
        zones: FileData = _NO_FILE,
        previous: dict | str | None = None,
        zone_field: str | None = None,
        reference: FileData = _NO_FILE,
        reference_legend: str | None = None,
        layers: dict | str | None = None,
        layer_parts: dict | str | None = None,
    ) -> dict:
        """Say what would run for a question on one or two satellite images, or a series, and why. Runs nothing.

        Args:
            question: The question, in English. With a query it is only a title, and may be left out.
            image_1: An image file, or a zip of band files. Or a series: a zip of dated images, a cube or a stack.
            image_2: A second image: another date, or the other sensor.
            force_task: vqa, caption, grounding, change, change_vqa or optical_sar, to overrule the reading.
            corrections: For each image, any of modality, bands, date, units, scale, offset, variable and legend.
            query: A typed query to run in place of the question, such as the `query` of an earlier reply.
            zones: Named boundaries: GeoJSON, a GeoPackage, a zipped shapefile, KML or KMZ.
            previous: The whole of an earlier reply, which a follow-up such as "and in acres?" amends.
            zone_field: The field that names the zones, a layer, or both as layer/field. Left out, it is found.
            reference: A class map of how the ground usually is, such as ESA WorldCover or Dynamic World.
            reference_legend: Its codes, as "1=water, 2=forest", unless it is one of those two.
            layers: Your vector files and rasters, by name: each an upload, its address here, or a data URI.
            layer_parts: By the same names, which layer or band is meant in a file that holds several.

        Returns:
            A Decision: the reading, the images' facts, the query, the dispatch and the plan.
            A step with an `obstacle` will not run.
        """
        with _plain_errors():
            request = _request(
                question,
                [image_1, image_2],
                force_task=force_task,
                corrections=corrections,
                query=query,
                zones=zones,
                zone_field=zone_field,
                previous=previous,
                reference=reference,
                reference_legend=reference_legend,
                layers=_layers(page, layers, layer_parts, pipeline.config.limits),
            )
            return pipeline.decide(request).model_dump(mode="json")

    def ask(
        question: str = "",
        image_1: FileData = _NO_FILE,
        image_2: FileData = _NO_FILE,
        force_task: str | None = None,
        corrections: list[dict] | None = None,
        sensitivity: float | None = None,
        min_region_px: int | None = None,
        query: dict | str | None = None,
        zones: FileData = _NO_FILE,
        previous: dict | str | None = None,
        zone_field: str | None = None,
        reference: FileData = _NO_FILE,
        reference_legend: str | None = None,
        marks: list[dict] | str | None = None,
        layers: dict | str | None = None,
        layer_parts: dict | str | None = None,
    ) -> dict:
        """Answer a question about one or two satellite images, or a series of dates, with areas, regions and maps.

        Args:
            question: The question, in English. With a query it is only a title, and may be left out.
            image_1: An image file, or a zip of band files. Or a series: a zip of dated images, a cube or a stack.
            image_2: A second image: another date, or the other sensor.
            force_task: vqa, caption, grounding, change, change_vqa or optical_sar, to overrule the reading.
            corrections: For each image, any of modality, bands, date, units, scale, offset, variable and legend.
            sensitivity: From 0 (mark less) to 1 (mark more).
            min_region_px: Smaller regions are dropped.
            query: A typed query to run in place of the question, such as the `query` of an earlier reply.
            zones: Named boundaries: GeoJSON, a GeoPackage, a zipped shapefile, KML or KMZ.
            previous: The whole of an earlier reply, which a follow-up such as "and in acres?" amends.
            zone_field: The field that names the zones, a layer, or both as layer/field. Left out, it is found.
            reference: A class map of how the ground usually is, such as ESA WorldCover or Dynamic World.
            reference_legend: Its codes, as "1=water, 2=forest", unless it is one of those two.
            marks: Pixels that teach the map, each with column, row and label: true, false or a cover's name.
            layers: Your vector files and rasters, by name: each an upload, its address here, or a data URI.
            layer_parts: By the same names, which layer or band is meant in a file that holds several.

        Returns:
            A Report: a Decision with the answer, each step's value and table, and the files to download.
            If words were not understood there is no value, and the result's `nearest` is the query that could run
            without them. It answers another question; to run it, send it as `query`.
            If it names candidates, its `choices` list them: ask again with one's `arguments`, and with its
            `corrections` for its `image`, counted from 0. An error's text may end in such a list, after "choices: ".
        """
        with _plain_errors():
            request = _request(
                question,
                [image_1, image_2],
                force_task=force_task,
                corrections=corrections,
                query=query,
                zones=zones,
                zone_field=zone_field,
                previous=previous,
                reference=reference,
                reference_legend=reference_legend,
                layers=_layers(page, layers, layer_parts, pipeline.config.limits),
                marks=marks,
                sensitivity=sensitivity,
                min_region_px=min_region_px,
            )
            report = analyses.run(pipeline, request, quiet)
        data = report.model_dump(mode="json")
        for holder in (data, *data["results"]):
            holder["files"] = {kind: _download(path) for kind, path in holder["files"].items()}
        return data

    gr.api(interpret, api_name="interpret", concurrency_limit=4)
    gr.api(route, api_name="route", concurrency_limit=8)
    gr.api(ask, api_name="ask", **analyses.limits)
    prepare_arguments(page, (route, ask), _JSON_ARGUMENTS)
    return [interpret, route, ask]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except SatQueryError as error:
        choices = [choice.model_dump(mode="json", exclude_defaults=True) for choice in error.choices]
        # A page may show the text as HTML, and JSON can spell its brackets otherwise.
        listed = "\nchoices: " + json.dumps(choices).replace("<", "\\u003c") if choices else ""
        raise gr.Error(f"{error.code}: {error.message}{listed}", print_exception=False) from None


def _request(question: str | None, images: list[Any], **given: Any) -> Request:
    """Gradio passes arguments on as sent, whatever their types. No visitor's text may be taken for a path here."""
    sources = _sources(images, given.pop("corrections"))
    parsed = {
        "force_task": given["force_task"] or None,
        "query": _json("query", given["query"], MAX_QUERY_MB),
        "previous": _json("previous", given["previous"], MAX_REPORT_MB),
        "zones": _zones(given["zones"], given.pop("zone_field")),
        "reference": _reference(given["reference"], given.pop("reference_legend")),
        "marks": _marks(given.get("marks")) or None,
    }
    return Request.of("" if question is None else question, sources, **given | parsed)


def _sources(images: list[Any], corrections: Any) -> list[Source]:
    paths = [_upload("An image", image) for image in images if image]
    corrections = _json("corrections", corrections, MAX_QUERY_MB) or []
    if (
        not isinstance(corrections, list)
        or len(corrections) > len(paths)
        or not all(isinstance(c, dict) for c in corrections)
    ):
        raise SatQueryError("invalid_option", "corrections is not a list of one object for each image; make it one.")
    fixes = [{one_of(key, _CORRECTIONS, "correction"): value for key, value in each.items()} for each in corrections]
    sources = []
    for number, (path, fix) in enumerate(zip(paths, [*fixes, {}, {}], strict=False), 1):
        with as_image(number if len(paths) > 1 else None):
            sources.append(Source(path, **with_legend_read(fix)))
    return sources


def _zones(given: Any, field: Any) -> ZonesUpload | None:
    if field and not given:
        raise SatQueryError("invalid_option", "zone_field was given without zones; give the zones file too.")
    return ZonesUpload(_upload("zones", given), field) if given else None


def _reference(given: Any, legend: Any) -> GivenReference | None:
    return given_reference(_upload("reference", given) if given else None, legend)


def _layers(page: gr.Blocks, given: Any, parts: Any, limits: Limits) -> tuple[GivenLayer, ...]:
    files, parts = _json("layers", given, limits.max_upload_mb) or {}, _json("layer_parts", parts, MAX_QUERY_MB) or {}
    if not isinstance(files, dict) or len(files) > limits.max_layers:
        cause = f"layers is not an object of at most {limits.max_layers} names and their files"
        raise SatQueryError("invalid_option", f"{cause}; make it one.")
    if not isinstance(parts, dict) or not all(name in files and isinstance(part, str) for name, part in parts.items()):
        raise SatQueryError("invalid_option", "layer_parts is not an object from names in layers to text; make it one.")
    return tuple(
        GivenLayer(name.strip(), _layer_file(page, file), parts.get(name), True) for name, file in files.items()
    )


def _layer_file(page: gr.Blocks, given: Any) -> str:
    if isinstance(given, str):
        return expire_with_uploads(page, from_data_uri(given)) if given.startswith("data:") else at_address(given)
    return _upload("A layer", given)


def _marks(given: Any) -> tuple[Any, ...]:
    listed = _json("marks", given, MAX_QUERY_MB) or []
    if not isinstance(listed, list):
        raise SatQueryError("invalid_option", "marks is not a list; give one object for each mark.")
    return tuple(listed)


def _download(path: str) -> dict[str, Any]:
    return FileData(path=path, url=f"/gradio_api/file={quote(path)}", orig_name=Path(path).name).model_dump()


def _json(name: str, given: Any, limit_mb: int) -> Any:
    """An argument that is JSON, or None if it was left out. Text is parsed, and is never a path."""
    if given is None or given == "":
        return None
    if not isinstance(given, str):
        return given
    if len(given) > limit_mb * 2**20:
        raise SatQueryError("invalid_option", f"{name} is over {limit_mb} MB; send a smaller one.")
    with suppress(ValueError, RecursionError):
        if not isinstance(parsed := json.loads(given), str):
            return parsed
    raise SatQueryError("invalid_option", f"{name} is not JSON; send the JSON itself, not the name of a file.")


def _upload(subject: str, given: Any) -> str:
    if not isinstance(given, dict) or not isinstance(given.get("path"), str):
        raise SatQueryError("invalid_option", f"{subject} is not a file; upload it first, or use handle_file.")
    return uploaded(given["path"])
