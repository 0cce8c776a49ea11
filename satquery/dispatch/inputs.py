"""A request's files, opened."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from satquery.config import AnalysisSettings
from satquery.errors import Cannot, Choice
from satquery.query.names import find_name
from satquery.sources.doubt import Doubt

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
    given: Sequence[tuple[int, ...]] = ()  # for each scene, the places among the request's images that it came from

    def as_given(self, choices: Sequence[Choice]) -> list[Choice]:
        """With their scenes' numbers turned into the images'. A doubt that dates share is settled for all at once."""
        return [each.on_images(self._places(each, each.image)) if each.image is not None else each for each in choices]

    def _places(self, choice: Choice, scene: int) -> Iterator[int]:
        for number, other in enumerate(self.scenes):
            if number == scene or (len(self.scenes) > 2 and _is_asked(other, self.scenes[scene], choice)):
                yield from self.given[number] if self.given else [number]

    def layer(self, name: str) -> "VectorLayer | RasterLayer":
        if not self.layers:
            raise Cannot(f"This asks about the layer “{name}”, and none is attached.", "Add it as a layer.")
        return self.layers[find_name(name, list(self.layers), "layer")]


def _is_asked(scene: "Scene", first: "Scene", choice: Choice) -> bool:
    """Whether the same would be asked of it."""
    if "legend" in choice.corrections:
        return isinstance(scene.class_map, Doubt)
    doubts = (*scene.guesses.doubts, *scene.guesses.unchosen)
    if any(option.corrections == choice.corrections for doubt in doubts for option in doubt.options):
        return True
    in_degrees = choice.corrections.get("units") in ("kelvin", "celsius")
    return scene.is_stored_like(first) and ("bands" in choice.corrections or (in_degrees and not scene.thermal))
