"""Choosing one of a file's layers. Several are often levels of the same ground, so they are never mixed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from satquery.config import Limits
from satquery.sources.vectors.features import Fault, Features, list_names
from satquery.sources.vectors.outlines import polygons_in

_TRIED = 8  # layers that turn out to hold only points and lines


@dataclass(frozen=True)
class VectorLayer:
    name: str
    count: int  # of features
    fields: tuple[str, ...]  # as far as they can be told without reading it
    read: Callable[[], Features]


def only_layer(features: Features) -> list[VectorLayer]:
    return [VectorLayer("", len(features.shapes), tuple(features.fields), lambda: features)]


def read_chosen(
    layers: Sequence[VectorLayer], wanted: str | None, limits: Limits
) -> tuple[VectorLayer, Features, str | None]:
    """The layer and the field that `wanted` means: a field, a layer, or both as layer/field."""
    ranked = sorted(layers, key=lambda each: (each.name.lower() != "zones", each.count > limits.max_zones, -each.count))
    for layer, field in (_meanings(ranked, wanted) if wanted else [(each, None) for each in ranked])[:_TRIED]:
        features = layer.read()
        if field is not None and field not in features.fields:
            fields = list(dict.fromkeys(name for each in ranked for name in each.fields))
            fix = f"choose one of {list_names(fields, 20)}" if fields else "choose none, as it has no fields"
            if len(layers) > 1:
                fix += f", or one of the layers {list_names([each.name for each in layers], 10)}"
            raise Fault(f"has no field {field[:60]!r}; {fix}")
        if any(map(polygons_in, features.shapes)):
            return layer, features, field
    raise Fault("has no polygons; draw the zones as areas, or buffer its points and lines")


def _meanings(layers: list[VectorLayer], wanted: str) -> list[tuple[VectorLayer, str | None]]:
    named: list[tuple[str, VectorLayer, str | None]] = [
        *((field, each, field) for each in layers for field in each.fields),
        *((f"{each.name}/{field}", each, field) for each in layers for field in each.fields),
        *((each.name + end, each, None) for each in layers for end in ("", "/")),
    ]
    for key in (str, lambda text: text.strip().casefold()):
        if found := [(layer, field) for words, layer, field in named if key(words) == key(wanted)]:
            return found
    # A shapefile's field may be spelt otherwise once its encoding is known.
    within = [each for each in layers if wanted.startswith(f"{each.name}/")] or layers
    return [(each, wanted.removeprefix(f"{each.name}/")) for each in within]
