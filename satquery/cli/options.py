"""Options that several commands share."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from satquery.errors import SatQueryError
from satquery.sources.files.sidecars import with_sidecars
from satquery.sources.given_layers import GivenLayer, name_after, split_part
from satquery.sources.source import Source, as_image, from_typed

ConfigFile = Annotated[Path | None, Option("--config", help="A YAML file of settings to change.")]
Model = Annotated[Path | None, Option("--model", help="A model folder made by `satquery train`.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON and nothing else.")]
ForcedTask = Annotated[str | None, Option("--task", help="Run this task, whatever the question reads as.")]
Nearest = Annotated[
    bool, Option("--nearest", help="If words are not understood, take the nearest question that does without them.")
]
QueryFile = Annotated[
    str | None,
    Option("--query", help="A query's file or JSON. The question is then a title, and may be left out."),
]
ZonesFile = Annotated[
    Path | None, Option("--zones", help="Named boundaries: GeoJSON, a GeoPackage, a shapefile or its zip, KML or KMZ.")
]
ZoneField = Annotated[
    str | None, Option("--zone-field", help="The field that names the zones, a layer, or both as layer/field.")
]
ReferenceFile = Annotated[Path | None, Option("--reference", help="A class map of how the ground usually is.")]
ReferenceLegend = Annotated[
    str | None,
    Option("--reference-legend", help="What its codes mean: a name such as esri, '1=water, 2-4=forest', or a file."),
]
Layers = Annotated[
    list[str] | None,
    Option("--layer", metavar="[NAME=]FILE", help="Your own points, lines, polygons or raster. Once for each."),
]
Previous = Annotated[
    Path | None, Option("--previous", help="The answer that a follow-up amends: its folder, or its JSON file.")
]

_EACH = " Once for all images, or once for each in order."
Modalities = Annotated[list[str] | None, Option("--modality", help="optical, sar, other or unknown." + _EACH)]
Bands = Annotated[list[str] | None, Option("--bands", help="Band names, such as blue,green,red,nir." + _EACH)]
Dates = Annotated[
    list[str] | None, Option("--date", help="The acquisition date, such as 2024-05-21 or '21 May 2024'." + _EACH)
]
Units = Annotated[
    list[str] | None,
    Option("--units", help="reflectance, db, linear, amplitude, kelvin, celsius, raw or picture." + _EACH),
]
Scales = Annotated[list[str] | None, Option("--scale", help="value = stored × scale + offset." + _EACH)]
Offsets = Annotated[list[str] | None, Option("--offset", help="See --scale." + _EACH)]
Variables = Annotated[list[str] | None, Option("--variable", help="NetCDF variables, such as red,nir." + _EACH)]
Legends = Annotated[
    list[str] | None, Option("--legend", help="What a class map's codes mean, as for --reference-legend." + _EACH)
]

_LIKE_A_PATH = re.compile(r".*\.[A-Za-z][A-Za-z0-9]{1,4}|\S*[/\\_\d][^\s?]*")


def question_and_images(first: str | None, rest: list[Path] | None, query: str | None) -> tuple[str, list[Path]]:
    """With a query the question may be left out, and then the first argument is an image."""
    images = rest or []
    if not first or query is None:
        return first or "", images
    # A mistyped path must be an error, not a title above the answer for one image fewer.
    if os.path.lexists(first) or (len(images) < 2 and _LIKE_A_PATH.fullmatch(first)):
        return "", [Path(first), *images]
    return first, images


def file_or_json(given: str | None, option: str) -> Any:
    if given is None or os.path.lexists(given) or not re.match(r'\s*(\[\s*)?\{\s*["}]', given):
        return None if given is None else Path(given)
    try:
        return json.loads(given)
    except (ValueError, RecursionError):
        raise SatQueryError("invalid_option", f"{option} is neither a file nor whole JSON; correct it.") from None


def layers(given: list[str] | None) -> tuple[GivenLayer, ...]:
    return tuple(map(_layer, given or ()))


def _layer(text: str) -> GivenLayer:
    """A file's own name may hold a =."""
    name, equals, file = text.partition("=")
    if not equals or os.path.lexists(split_part(text)[0]):
        name, file = "", text
    path, part = split_part(os.path.expanduser(file))  # noqa: PTH111 - a shell may leave a ~ after the =
    return GivenLayer(name.strip() or part or name_after(path), path, part)


def sources(paths: list[Path] | None, **corrections: list[Any] | None) -> list[Source]:
    images = with_sidecars(paths or [])
    given = {name: values for name, values in corrections.items() if values}
    for name, values in given.items():
        if len(values) not in (1, len(images)):
            raise SatQueryError(
                "invalid_option",
                f"--{name} is given {len(values)} times for {len(images)} image(s); give it once, or once for each.",
            )
    # An empty value leaves that image as it is: --date "" --date 2024-05-01.
    picks = [{name: values[index % len(values)] for name, values in given.items()} for index in range(len(images))]
    made = []
    for number, (path, pick) in enumerate(zip(images, picks, strict=True), 1):
        with as_image(number if len(images) > 1 else None):
            legend = pick.pop("legend", None)  # here it may name a file
            made.append(Source(path, legend=legend, **from_typed(pick)))
    return made
