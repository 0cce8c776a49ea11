"""One step of a plan, with all that it runs on."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from satquery.analysis.cache import MapCache
from satquery.analysis.places import ZoneMasks
from satquery.analysis.stack import Stack
from satquery.dispatch.images import DEFAULT
from satquery.dispatch.inputs import Inputs
from satquery.dispatch.reference import runs_against_reference
from satquery.errors import Cannot
from satquery.methods.alignment import View
from satquery.methods.vision.models import Vision
from satquery.progress import Progress
from satquery.schemas import Asset, Mark, Pair, Step
from satquery.sources.grid import Grid
from satquery.sources.scene import Scene

_THUMBNAIL_PX = 64  # an image of a few pixels is still answered with the usual setting


@dataclass(frozen=True)
class Job:
    step: Step
    first_step: Step  # whose answer the marks speak of
    pair: Pair | None  # how the attached images relate
    inputs: Inputs
    vision: Vision
    cache: MapCache
    progress: Progress
    marks: tuple[Mark, ...] = ()  # on the grid
    frame: Grid | None = None  # of a series: the grid that all its dates are laid on
    computed: Mapping[Hashable, Any] = field(default_factory=dict)  # maps that were made from all its dates

    @cached_property
    def stack(self) -> Stack:
        indices, images = self.step.asset_indices, self.step.images
        return self._stack([images["earlier"], images["later"]] if self.paired else indices)

    @cached_property
    def dates(self) -> Stack | None:
        """The two dates whose covers are settled together. A step on the earlier one alone has the same account."""
        if self.paired:
            return None if self.fusing else self.stack
        earlier, later = self.step.images["earlier"], self.step.images["later"]
        if not (self.pair and self.pair.relation == "temporal" and self.step.asset_indices == [earlier]):
            return None
        both = self._stack([earlier, later])
        return both if both.working_grid == both.grid else None  # a coarser later image must not blur this one

    @property
    def grid(self) -> Grid:
        return self.stack.grid

    @property
    def frame_grid(self) -> Grid:
        assert self.frame
        return self.frame.within(self.inputs.settings.max_pixels)

    @property
    def assets(self) -> list[Asset]:
        """All that are attached."""
        return [scene.asset for scene in self.inputs.scenes]

    @cached_property
    def zones(self) -> ZoneMasks:
        return ZoneMasks(self.inputs.zones, self.grid)

    @property
    def threshold(self) -> float:
        """The score from which a pixel is marked."""
        return 1 - 2 * self.inputs.settings.sensitivity

    @property
    def min_region_px(self) -> int:
        least, pixels = self.inputs.settings.min_region_px, self.grid.width * self.grid.height
        if least > max(pixels, _THUMBNAIL_PX):
            raise Cannot(
                f"No region can have {least:,} pixels, since the image has {pixels:,}.",
                "Lower the setting for the smallest region.",
            )
        return least

    @property
    def paired(self) -> bool:
        return len(self.step.asset_indices) == 2

    @property
    def fusing(self) -> bool:
        return self.step.capability == "optical_sar"

    @property
    def radar(self) -> Scene | None:
        """The image that fusion takes as the radar one."""
        return self.inputs.scenes[self.step.images["radar"]] if self.fusing else None

    @cached_property
    def against_reference(self) -> bool:
        return self.inputs.reference is not None and runs_against_reference(self.step, self.pair)

    def means_reference(self, on: str | None) -> bool:
        return on == "reference" or (on == "earlier" and self.against_reference)

    def view(self, on: str | None) -> View:
        """The image that dispatch bound `on` to. A reference map is drawn over the default one."""
        index = self.step.images[DEFAULT if on is None or self.means_reference(on) else on]
        return self.stack.views[self.paired and index == self.step.images["later"]]

    def _stack(self, indices: list[int]) -> Stack:
        scenes, base = [self.inputs.scenes[index] for index in indices], indices.index(self.step.asset_indices[0])
        grid = (self.frame or scenes[base].grid).within(self.inputs.settings.max_pixels)
        return Stack(scenes, base, grid, self.cache, self.progress)
