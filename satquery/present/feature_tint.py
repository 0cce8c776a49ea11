"""The features that an answer counts, as colours to lay over a picture."""

from dataclasses import dataclass

import numpy as np
import shapely
from PIL import ImageColor
from scipy.ndimage import maximum_filter

from satquery.analysis.layer import CONTEXT, is_answer
from satquery.present.feature_key import FEATURE_COLOUR
from satquery.schemas import LegendEntry

RIM = 4  # pixels: how far a feature's colour reaches beyond it
_BATCH = 50_000  # strokes
Box = tuple[float, float, float, float]  # left, top, right and bottom, in the grid's pixels


@dataclass(frozen=True)
class Strokes:
    start: np.ndarray
    stop: np.ndarray  # a point's is its start
    dimension: int  # 0 for points, 1 for lines and 2 for outlines

    @classmethod
    def of(cls, shapes: np.ndarray) -> "Strokes":
        dimension, parts = (
            int(shapely.get_dimensions(shapes).max(initial=0)),
            shapely.get_parts(shapely.get_parts(shapes)),
        )
        points, owner = shapely.get_coordinates(
            shapely.get_rings(parts) if dimension == 2 else parts, return_index=True
        )
        if not dimension:
            return cls(points, points, 0)
        joined = np.flatnonzero(owner[1:] == owner[:-1])
        return cls(points[joined], points[joined + 1], dimension)


def tinted_features(strokes: Strokes, box: Box, classes: np.ndarray, legend: list[LegendEntry]) -> np.ndarray:
    """RGBA, of the shape of `classes`, which cover the box. A line is white where it runs on outside the ground."""
    held = _touched(strokes, box, classes.shape)
    counted = held
    if strokes.dimension == 1:
        masked = any((entry.value or 0) < CONTEXT for entry in legend)
        ground = is_answer(classes) if masked else classes == CONTEXT
        counted = held & np.pad(ground, RIM, "edge")
    side, tint = (5, 3, 2)[strokes.dimension], np.zeros((*held.shape, 4), np.uint8)
    tint[maximum_filter(held, 2)] = 255, 255, 255, 200
    tint[maximum_filter(counted, side + 2)] = 255, 255, 255, 150
    tint[maximum_filter(counted, side)] = (*ImageColor.getrgb(FEATURE_COLOUR), 255)
    return tint[RIM:-RIM, RIM:-RIM]


def _touched(strokes: Strokes, box: Box, shape: tuple[int, ...]) -> np.ndarray:
    """With a rim, so that what lies just outside one square of a map is not cut off at its edge."""
    corner, size = np.array(box[:2]), np.array(shape[::-1]) + 2 * RIM
    scale, held = np.array(shape[::-1]) / (box[2:] - corner), np.zeros(size[::-1], bool)
    for first in range(0, len(strokes.start), _BATCH):
        start, stop = ((ends[first : first + _BATCH] - corner) * scale + RIM for ends in (strokes.start, strokes.stop))
        near = ((np.maximum(start, stop) >= 0) & (np.minimum(start, stop) < size)).all(axis=1)
        start, step = start[near], (stop - start)[near]
        # Only the stretch that is in the picture is walked, however long the stroke.
        edges = (np.array([[0, 0], size])[:, None] - start) / np.where(step == 0, 1e-12, step)
        enters, leaves = edges.min(axis=0).max(axis=1).clip(0, 1), edges.max(axis=0).min(axis=1).clip(0, 1)
        start, step = start + step * enters[:, None], step * (leaves - enters).clip(0)[:, None]
        counts = np.ceil(abs(step).max(axis=1)).astype(np.intp) + 1
        owner = np.repeat(np.arange(len(counts)), counts)
        along = (np.arange(len(owner)) - (counts.cumsum() - counts)[owner]) / np.maximum(counts - 1, 1)[owner]
        points = np.floor(start[owner] + step[owner] * along[:, None]).astype(np.intp)
        points = points[((points >= 0) & (points < size)).all(axis=1)]
        held[points[:, 1], points[:, 0]] = True
    return held
