"""What DINOv2 sees in each patch of a colour picture, and how alike it finds any two places."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from satquery.dispatch.needs import is_multispectral
from satquery.errors import Cannot
from satquery.methods.alignment import View
from satquery.methods.vision.models import Vision
from satquery.methods.vision.opinions import picture_of
from satquery.progress import Progress
from satquery.sources.grid import Grid


@dataclass(frozen=True)
class Seen:
    vectors: np.ndarray  # (rows, columns, width), each of length 1
    model: str
    ground: Grid

    def weights(self, grid: Grid, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For rows and for columns of the grid, the matrices that interpolate between the patches."""
        height, width = self.vectors.shape[:2]
        step = grid.affine_to(self.ground.resized(width, height))
        assert step is not None
        return _tent(step.e * (rows + 0.5) + step.f, height), _tent(step.a * (columns + 0.5) + step.c, width)

    def like(self, grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """For each of these pixels, its likeness from 0 to 1 to every patch: (pixels, rows, columns)."""
        down, across = self.weights(grid, rows, columns)
        flat = self.vectors.reshape(-1, self.vectors.shape[2])
        own = (down[:, :, None] * across[:, None, :]).reshape(len(rows), -1) @ flat
        return np.exp(_unit(own) @ flat.T - 1).reshape(len(rows), *self.vectors.shape[:2])


def are_colour_pictures(views: Sequence[View]) -> bool:
    return all(view.scene.has("red", "green", "blue") and not is_multispectral(view.scene) for view in views)


def seen_in(views: Sequence[View], ground: Grid, vision: Vision, progress: Progress) -> Seen | None:
    """None if the model cannot be had."""
    try:
        model = vision.features(progress)
    except Cannot:
        return None
    dates = [model.patches(picture_of(view, ground)) for view in views]
    # What all the patches of a picture share says nothing of any one.
    vectors = np.concatenate([_unit(each - each.mean(axis=(0, 1))) for each in dates], axis=-1)
    return Seen(_unit(vectors), model.name, ground)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def _tent(positions: np.ndarray, count: int) -> np.ndarray:
    return (1 - np.abs((positions - 0.5).clip(0, count - 1)[:, None] - np.arange(count))).clip(0).astype("float32")
