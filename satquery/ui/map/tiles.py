"""The squares of a map, read on demand. At zoom 0 a pixel of the screen is one of the file; each step doubles it."""

import math
import threading
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image
from rasterio.windows import Window

from satquery.present.exports.affected import read_affected
from satquery.present.feature_tint import Strokes, tinted_features
from satquery.present.tint import tinted
from satquery.schemas import LegendEntry
from satquery.sources.grid import Grid
from satquery.sources.preview import picture_of
from satquery.sources.scene import Scene

_READING = threading.Lock()
SIDE = 512
MOST_ZOOM = 5
WHOLE_SIDE = 2048  # of the one picture that serves until the view is closer than it
_VEIL, _UNSURE, _SURE = (74, 0, 140), 35, 75  # no cover has this colour; and two confidences, in percent


def first_zoom(grid: Grid, whole_side: int) -> int:
    """From which a square shows more than the whole picture does."""
    return min(0, math.floor(math.log2(whole_side / max(grid.shape))) + 1)


def image_tile(scene: Scene, grid: Grid, shift: tuple[float, float], zoom: int, x: int, y: int) -> Image.Image:
    step = 2**-zoom
    window = grid.window(x * SIDE * step, y * SIDE * step, SIDE * step, SIDE * step)
    reduced = window.resized(-(-window.width // step), -(-window.height // step))
    tile = Image.new("RGBA", (SIDE, SIDE))
    tile.paste(render_tile(scene, reduced.shifted(*shift)))
    return tile


def render_tile(scene: Scene, window: Grid) -> Image.Image:
    return Image.fromarray(picture_of(scene, window))


def class_tile(path: str, legend: list[LegendEntry], hidden: Collection[int], zoom: int, x: int, y: int) -> Image.Image:
    """Drawn at every zoom, so that outlines stay thin, and with a rim, so that they do not follow the square's edge."""
    classes, beyond = _with_rim(path, zoom, x, y)
    tint = tinted(classes, legend)
    tint[beyond | np.isin(classes, list(hidden))] = 0
    return Image.fromarray(tint[1:-1, 1:-1])


def feature_tile(
    geopackage: str, path: str, grid: Grid, legend: list[LegendEntry], zoom: int, x: int, y: int
) -> Image.Image:
    """`path` is the class raster's."""
    (classes, beyond), side = _with_rim(path, zoom, x, y), SIDE * 2.0**-zoom
    box = x * side, y * side, (x + 1) * side, (y + 1) * side
    with _READING:  # the squares of one view wait for one reading
        strokes = _strokes(geopackage, grid)
    tint = tinted_features(strokes, box, classes[1:-1, 1:-1], legend)
    tint[beyond[1:-1, 1:-1]] = 0
    return Image.fromarray(tint)


@lru_cache(maxsize=4)
def _strokes(geopackage: str, grid: Grid) -> Strokes:
    return Strokes.of(read_affected(Path(geopackage), grid))


def confidence_tile(path: str, zoom: int, x: int, y: int) -> Image.Image:
    """Clear where the map is sure, and darker as it is less so."""
    percent, beyond = _with_rim(path, zoom, x, y)
    veil = np.empty((*percent.shape, 4), np.uint8)
    veil[..., :3], veil[..., 3] = _VEIL, np.interp(percent, (_UNSURE, _SURE), (170, 0)) * ~beyond
    return Image.fromarray(veil[1:-1, 1:-1])


def _with_rim(path: str, zoom: int, x: int, y: int) -> tuple[np.ndarray, np.ndarray]:
    """A square's values, and where it lies past the file's edge."""
    with rasterio.open(path) as file:
        rows, columns = (((np.arange(-1, SIDE + 1) + 0.5 + place * SIDE) * 2.0**-zoom).astype(int) for place in (y, x))
        beyond = (rows >= file.height)[:, None] | (columns >= file.width)
        rows, columns = rows.clip(0, file.height - 1), columns.clip(0, file.width - 1)
        window = Window.from_slices((rows[0], rows[-1] + 1), (columns[0], columns[-1] + 1))
        if zoom < 0:
            rows, columns = (np.unique(each, return_inverse=True)[1] for each in (rows, columns))
        else:
            rows, columns = rows - rows[0], columns - columns[0]
        return file.read(1, window=window, out_shape=(rows[-1] + 1, columns[-1] + 1))[np.ix_(rows, columns)], beyond
