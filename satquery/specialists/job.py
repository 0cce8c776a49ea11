"""What a specialist is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from satquery.config import AnalysisSettings
from satquery.imagery.grid import Grid
from satquery.imagery.scene import Scene
from satquery.progress import Progress
from satquery.schemas import Decision, Figure
from satquery.specialists.layer import Layer
from satquery.specialists.subject import Subject
from satquery.vision.models import Vision


@dataclass(frozen=True)
class Job:
    decision: Decision
    question: str
    subject: Subject
    scenes: list[Scene]  # those of this step
    settings: AnalysisSettings
    vision: Vision
    progress: Progress
    shared: dict[str, Any]  # work that a later step of the same plan reuses

    @property
    def grid(self) -> Grid:
        """The first scene's grid, reduced if it is past the limit."""
        grid = self.scenes[0].grid
        factor = (self.settings.max_pixels / (grid.width * grid.height)) ** 0.5
        return grid.reduced(int(max(grid.shape) * factor))

    @property
    def threshold(self) -> float:
        """The score from which a pixel is marked."""
        return 1 - 2 * self.settings.sensitivity


@dataclass(frozen=True)
class Finding:
    method: str
    answer: str
    layer: Layer | None = None
    figures: dict[str, Figure] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    status: Literal["ok", "cannot", "failed"] = "ok"
    detail: str = ""  # a further sentence of figures, for when words were asked for
