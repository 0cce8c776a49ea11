"""Finding the layer that is meant. Several are often levels of the same ground, so they are never mixed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from satquery.errors import Choice
from satquery.query.names import name_key
from satquery.sources.vectors.features import Box, Fault, Features, list_names
from satquery.sources.vectors.outlines import polygons_in
from satquery.sources.vectors.zone_fields import is_finest_level

_TRIED = 8  # layers that are read to see whether they hold polygons
_OFFERED = 20


@dataclass(frozen=True)
class FileLayer:
    name: str
    count: int  # of features
    fields: tuple[str, ...]  # as far as they can be told without reading it
    read: Callable[..., Features]  # takes pyogrio's `bbox`, in the layer's own coordinates, and `max_features`
    bounds: Callable[[], Box | None]
    mixed: bool = False  # the file does not say what kind of shapes it holds


Meaning = tuple[FileLayer, str | None]  # with the field that names its zones


def only_layer(features: Features) -> list[FileLayer]:
    """Of a format that is read whole."""

    def read(bbox: Box | None = None, max_features: int | None = None) -> Features:
        if bbox is None:
            return features
        west, south, east, north = shapely.bounds(features.shapes).T
        met = (west <= bbox[2]) & (south <= bbox[3]) & (east >= bbox[0]) & (north >= bbox[1])
        kept = np.flatnonzero(met)[:max_features]
        fields = {name: values[kept] for name, values in features.fields.items()}
        return replace(features, shapes=features.shapes[kept], fields=fields)

    def bounds() -> Box | None:
        points = shapely.get_coordinates(features.shapes)
        return (*points.min(axis=0), *points.max(axis=0)) if len(points) else None

    return [FileLayer("", len(features.shapes), tuple(features.fields), read, bounds)]


def read_chosen(layers: Sequence[FileLayer], wanted: str | None) -> tuple[FileLayer, Features, str | None]:
    """The layer and the field that `wanted` means: a field, a layer, or both as layer/field."""
    if wanted:
        meanings = _meanings(layers, wanted)
    else:
        called_zones = [each for each in layers if name_key(each.name) == "zones"]
        meanings = [(each, None) for each in called_zones or layers if each.count or len(layers) == 1]
    if len(meanings) > 1:
        tried = [each for each, _ in meanings if each.mixed][:_TRIED]
        meanings = [(each, field) for each, field in meanings if each not in tried or _has_polygons(each.read())]
    if len(meanings) > 1:
        raise _undecided(meanings, layers)
    for layer, field in meanings:
        features = layer.read()
        if field is not None and field not in features.fields:
            raise _no_field(field, layers)
        if _has_polygons(features):
            return layer, features, field
    raise Fault("has no polygons; draw the zones as areas, or buffer its points and lines")


def _has_polygons(features: Features) -> bool:
    return any(map(polygons_in, features.shapes))


def _meanings(layers: Sequence[FileLayer], wanted: str) -> list[Meaning]:
    named: list[tuple[str, FileLayer, str | None]] = [
        *((each.name + end, each, None) for each in layers for end in ("", "/")),
        *((field, each, field) for each in layers for field in each.fields),
        *((f"{each.name}/{field}", each, field) for each in layers for field in each.fields),
    ]
    for key in (str, lambda text: [name_key(part) for part in text.split("/")]):
        sought = key(wanted)
        if found := [(layer, field) for words, layer, field in named if key(words) == sought]:
            found = [(each, field) for each, field in found if field or not any(f and o is each for o, f in found)]
            # The layers of districts and of wards repeat NAME_1, which is the provinces' own.
            return [(each, field) for each, field in found if field and is_finest_level(field, each.fields)] or found
    # A shapefile's field may be spelt otherwise once its encoding is known.
    within = [each for each in layers if wanted.startswith(f"{each.name}/")] or layers
    if len(within) > 1:
        raise _no_field(wanted, layers)
    return [(each, wanted.removeprefix(f"{each.name}/")) for each in within]


def _choice(layer: FileLayer, field: str | None, layers: Sequence[FileLayer]) -> Choice:
    label = f"{layer.name}/{field}" if field and len(layers) > 1 else field or layer.name
    is_also_a_field = not field and any(label in each.fields for each in layers)
    return Choice(label=label, arguments={"zone_field": label + "/" * is_also_a_field})


def _undecided(meanings: list[Meaning], layers: Sequence[FileLayer]) -> Fault:
    choices = [_choice(layer, field, layers) for layer, field in meanings]
    listed = list_names([each.arguments["zone_field"] for each in choices], _OFFERED)
    fix = "choose one as the zone field, or save it as a file of its own"
    return Fault(f"has several sets of boundaries ({listed}); {fix}", choices[:_OFFERED])


def _no_field(field: str, layers: Sequence[FileLayer]) -> Fault:
    fields = list(dict.fromkeys(name for each in layers for name in each.fields))
    fix = f"choose one of {list_names(fields, _OFFERED)}" if fields else "choose none, as it has no fields"
    choices = [_choice(each, name, layers) for each in layers[:1] for name in each.fields[:_OFFERED]]
    if len(layers) > 1:
        fix += f", or one of the layers {list_names([each.name for each in layers], 10)}"
        choices = [_choice(each, None, layers) for each in layers[:_OFFERED]]
    return Fault(f"has no field {field[:60]!r}; {fix}", choices)
