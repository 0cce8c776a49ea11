"""The overlay, and the plain pictures under it."""

import io
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from satquery.analysis.cache import MapCache
from satquery.analysis.layer import Layer
from satquery.methods.alignment import View
from satquery.methods.windows import strips
from satquery.present.feature_tint import Strokes, tinted_features
from satquery.present.markup import data_uri
from satquery.present.tint import tinted
from satquery.schemas import LegendEntry
from satquery.sources.cores import on_two_cores
from satquery.sources.grid import Grid
from satquery.sources.preview import picture_of
from satquery.sources.scene import Scene

_MIN_SIDE, _MAX_SIDE, _REPORT_SIDE = 700, 2048, 1100


@dataclass(frozen=True)
class EncodedPicture:
    """Kept encoded, since encoding a backdrop again would cost more than most second questions."""

    pixels: np.ndarray
    png: bytes
    small: bytes  # a data URI, for the report


def write_pictures(
    layer: Layer, legend: list[LegendEntry], cache: MapCache, stem: Path
) -> dict[str, tuple[Path, EncodedPicture]]:
    def backdrop(view: View) -> EncodedPicture:
        key = "backdrop", view.shift, layer.grid
        return cache.get([view.scene], key, partial(_backdrop, view.scene, view.shift, layer.grid))

    backdrops = on_two_cores(backdrop, layer.views)
    names = ("before", "after") if len(backdrops) == 2 else ("image",)
    overlay = _encoded(_overlay(layer, legend, Image.fromarray(backdrops[-1].pixels)))
    pictures = zip((*names, "overlay"), (*backdrops, overlay), strict=True)
    written = {name: (Path(f"{stem}_{name}.png"), picture) for name, picture in pictures}
    for path, picture in written.values():
        path.write_bytes(picture.png)
    return written


def overlay_of(layer: Layer, legend: list[LegendEntry]) -> Image.Image:
    view = layer.views[-1]
    return _overlay(layer, legend, Image.fromarray(_backdrop(view.scene, view.shift, layer.grid).pixels))


def _encoded(picture: Image.Image) -> EncodedPicture:
    png, small = io.BytesIO(), picture.reduce(-(-max(picture.size) // _REPORT_SIDE))
    picture.save(png, "PNG", compress_level=1)
    return EncodedPicture(np.asarray(picture), png.getvalue(), data_uri(small).encode())


def _backdrop(scene: Scene, shift: tuple[float, float], ground: Grid) -> EncodedPicture:
    grid = ground.shifted(*shift).reduced(_MAX_SIDE)
    # In strips, since the stretch holds several float copies of what it is given.
    parts = (grid.window(0, rows.start, grid.width, rows.stop - rows.start) for rows in strips(grid.shape))
    picture = Image.fromarray(np.vstack([picture_of(scene, part) for part in parts]))
    zoom = -(-_MIN_SIDE // max(picture.size))
    return _encoded(picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.BICUBIC))


def _overlay(layer: Layer, legend: list[LegendEntry], backdrop: Image.Image) -> Image.Image:
    classes = np.asarray(Image.fromarray(layer.classes).resize(backdrop.size, Image.Resampling.NEAREST))
    picture = Image.alpha_composite(backdrop.convert("RGBA"), Image.fromarray(tinted(classes, legend)))
    if layer.features:
        strokes, box = Strokes.of(layer.features.features.shapes), (0, 0, layer.grid.width, layer.grid.height)
        picture.alpha_composite(Image.fromarray(tinted_features(strokes, box, classes, legend)))
    return picture.convert("RGB")
