"""A request's files, opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from satquery.config import AnalysisSettings
from satquery.errors import Cannot
from satquery.query.names import find_name

if TYPE_CHECKING:
    from satquery.sources.marks import GivenMarks
    from satquery.sources.reference.opening import Reference
    from satquery.sources.scene import Scene
    from satquery.sources.user_layers import RasterLayer, VectorLayer
    from satquery.sources.zones import Zones


@dataclass(frozen=True)
class Inputs:
    scenes: Sequence["Scene"]
    zones: "Zones | None"
    reference: "Reference | None"
    marks: "GivenMarks | None"  # as given, since their pixels depend on the grid of the step that they teach
    labels: tuple[str, ...]  # the covers, and the user's own classes, that marks name
    marked_yes: bool
    settings: AnalysisSettings
    layers: Mapping[str, "VectorLayer | RasterLayer"] = field(default_factory=dict)  # by the user's names

    def layer(self, name: str) -> "VectorLayer | RasterLayer":
        if not self.layers:
            raise Cannot(f"This asks about the layer “{name}”, and none is attached.", "Add it as a layer.")
        return self.layers[find_name(name, list(self.layers), "layer")]
