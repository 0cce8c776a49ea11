"""The mask, the classes, an index and the confidence, as GeoTIFFs on the answer's grid."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
from PIL import ImageColor
from rasterio.enums import Resampling
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from satquery.analysis.codes import CLOUD, NO_DATA
from satquery.analysis.layer import IndexMap, Layer, is_answer
from satquery.decoding import plain_text
from satquery.query.tree import selection_text
from satquery.schemas import LegendEntry
from satquery.sources.grid import Grid
from satquery.sources.scene import Scene

_TILE = 512


def write_mask(layer: Layer, path: Path) -> Path:
    """1 yes, 0 no, 255 not judged."""

    def values(rows: slice) -> np.ndarray:
        return is_answer(layer.classes[rows]) + (layer.classes[rows] >= CLOUD) * np.uint8(NO_DATA)

    with _created(path, layer.grid, dtype="uint8", nodata=NO_DATA) as file:
        _fill(file, values)
    return path


def write_allowed(layer: Layer, path: Path) -> Path:
    """1 where the reference map lets the answer lie. A tag holds what the imagery must show there, for a check."""
    assert layer.by_eye
    seen, allowed = layer.by_eye.seen, layer.by_eye.allowed().view(np.uint8)
    with _created(path, layer.grid, dtype="uint8") as file:
        file.update_tags(**({"SATQUERY_SEEN": selection_text(seen)} if seen else {}))
        _fill(file, allowed.__getitem__)
    return path


def write_classes(layer: Layer, legend: list[LegendEntry], scenes: Sequence[Scene], path: Path) -> Path:
    """The legend's values in its colours. `scenes` are the report's assets."""
    names = {0: "other ground"} | {entry.value or 0: plain_text(entry.label) for entry in legend}
    colours = {0: (255, 255, 255)} | {entry.value: ImageColor.getrgb(entry.colour) for entry in legend}
    views = [{"image": scenes.index(view.scene), "shift": list(map(float, view.shift))} for view in layer.views]
    with _created(path, layer.grid, dtype="uint8", nodata=NO_DATA, photometric="palette") as file:
        file.write_colormap(1, colours)
        file.set_band_description(1, "class")
        file.update_tags(SATQUERY_VIEWS=json.dumps(views))
        file.update_tags(1, **{f"CLASS_{value}": name for value, name in names.items()})
        _fill(file, layer.classes.__getitem__)
        _add_overviews(file)
    _write_names(names, names_beside(path))
    return path


def names_beside(path: Path) -> Path:
    """A TIFF has no field for the names of its classes, so GDAL and QGIS look for them here."""
    return path.with_name(f"{path.name}.aux.xml")


def write_index(index: IndexMap, grid: Grid, path: Path) -> Path:
    """NaN where the ground is not judged."""
    stored = index.values()

    def values(rows: slice) -> np.ndarray:
        return stored.scale.decode(stored.values[rows])

    with _created(path, grid, dtype="float32", nodata=np.nan) as file:
        file.set_band_description(1, index.name.upper() + ", later minus earlier" * (index.on == "difference"))
        _fill(file, values)
    return path


def write_confidence(layer: Layer, path: Path) -> Path:
    """In percent, and 255 where the ground is not judged or its cover is not the network's."""
    assert layer.confidence
    percent = layer.confidence()
    with _created(path, layer.grid, dtype="uint8", nodata=NO_DATA) as file:
        file.set_band_description(1, "confidence")
        file.set_band_unit(1, "percent")
        _fill(file, lambda rows: np.where(layer.classes[rows] < CLOUD, percent[rows], np.uint8(NO_DATA)))
        _add_overviews(file)
    return path


def _add_overviews(file: DatasetWriter) -> None:
    if factors := [2**n for n in range(1, 12) if max(file.shape) > _TILE * 2**n]:
        file.build_overviews(factors, Resampling.nearest)


@contextmanager
def _created(path: Path, grid: Grid, **profile: Any) -> Iterator[DatasetWriter]:
    profile |= {"compress": "deflate", "zlevel": 1, "tiled": True, "blockxsize": _TILE, "blockysize": _TILE}
    if grid.georeferenced:
        profile |= {"crs": grid.crs, "transform": grid.transform}
    with (
        rasterio.Env(ZLEVEL_OVERVIEW=1),
        rasterio.open(path, "w", "GTiff", grid.width, grid.height, 1, **profile) as file,
    ):
        file.update_tags(SATQUERY_FORMAT_VERSION="1")
        yield file


def _fill(file: DatasetWriter, values: Callable[[slice], np.ndarray]) -> None:
    for top in range(0, file.height, _TILE):
        rows = slice(top, min(top + _TILE, file.height))
        file.write(values(rows), 1, window=Window.from_slices(rows, (0, file.width)))


def _write_names(names: dict[int, str], path: Path) -> None:
    root = ElementTree.Element("PAMDataset")
    listed = ElementTree.SubElement(ElementTree.SubElement(root, "PAMRasterBand", band="1"), "CategoryNames")
    for value in range(max(names) + 1):
        ElementTree.SubElement(listed, "Category").text = names.get(value, "")
    ElementTree.ElementTree(root).write(path, "utf-8")
