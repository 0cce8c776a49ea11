"""The names that a request brings with it, which its question may use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class LayerFacts:
    kind: str  # points, lines, polygons, count, density or surface
    unit: str | None = None
    values: Mapping[str, list[str]] = field(default_factory=dict)  # the commonest in each field


@dataclass(frozen=True)
class Attached:
    zones: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()  # that marks teach
    legend: tuple[str, ...] = ()  # the reference map's own names for its classes
    layers: Mapping[str, LayerFacts] = field(default_factory=dict)


NOTHING = Attached()


def names_of(
    zones: Sequence[str], labels: Sequence[str], layers: Mapping[str, Any], legend: Sequence[str] = ()
) -> Attached:
    """`layers` are the opened ones, of which only a raster has a unit and only a vector layer has values."""
    facts = {
        name: LayerFacts(layer.kind, getattr(layer, "unit", None), getattr(layer, "common_values", {}))
        for name, layer in layers.items()
    }
    return Attached(tuple(zones), tuple(labels), tuple(legend), facts)
