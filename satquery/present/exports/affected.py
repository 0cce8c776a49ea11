"""The features that an answer counts, with their own attributes, as a layer of its GeoPackage."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from satquery.analysis.features import Affected
from satquery.present.exports.geopackage import read_shapes, write_layer
from satquery.sources.grid import Grid

_LAYER = "features"
_KINDS = {"points": (0, "MultiPoint"), "lines": (1, "MultiLineString"), "polygons": (2, "MultiPolygon")}
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


def write_affected(affected: Affected, grid: Grid, path: Path) -> None:
    """Each is whole. Our own fields give way to the user's, where they have the same name."""
    dimension, kind = _KINDS[affected.layer.kind]
    columns: dict[str, np.ma.MaskedArray] = {}
    for name, values in affected.features.attributes.items():
        columns[_free(_text(name) or "field", columns)] = _column(values)
    if affected.layer.kind == "lines":
        columns[_free("affected_km", columns)] = np.ma.array(affected.metres / 1000)
    shapes = affected.features.shapes.copy()
    for at in np.flatnonzero(shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION):
        parts = shapely.get_parts(shapes[at])
        shapes[at] = shapely.union_all(parts[shapely.get_dimensions(parts) == dimension])
    options = {"FID": _free("fid", columns), "GEOMETRY_NAME": _free("geom", columns)}
    write_layer(path, _LAYER, columns, (grid, shapes, kind), options=options)


def read_affected(path: Path, grid: Grid) -> np.ndarray:
    """Their shapes, in pixels. Raises OSError if they cannot be read."""
    return read_shapes(path, _LAYER, grid, [])[0]


def _free(name: str, taken: Iterable[str]) -> str:
    """SQLite does not tell names apart by their case."""
    used = {each.lower() for each in taken}
    while name.lower() in used:
        name += "_"
    return name


def _column(values: np.ndarray) -> np.ma.MaskedArray:
    """JSON gives each value its own type. A field is numeric if all of them are, and otherwise text."""
    if values.dtype != object:
        return np.ma.array(values)
    missing = np.array([each is None for each in values], bool)
    kinds = {type(each) for each in values[~missing]}
    if kinds in ({bool}, {int}, {float}, {int, float}) and all(
        abs(each) < 2**63 for each in values[~missing] if isinstance(each, int)
    ):
        return np.ma.array(np.where(missing, 0, values).astype(float if float in kinds else kinds.pop()), mask=missing)
    return np.ma.array(np.array([_text(each) for each in values], object), mask=missing)


def _text(value: Any) -> str:
    value = value.tolist() if isinstance(value, np.ndarray) else value.hex() if isinstance(value, bytes) else value
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    return _NOT_TEXT.sub("\ufffd", text)
