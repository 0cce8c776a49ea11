"""An answer's regions as the map needs them, read from its GeoPackage, so that the numbers are those of the exports."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyogrio
import shapely
from affine import Affine

from satquery.present.amounts import area_in
from satquery.ui.map.sheet import Sheet

Box = tuple[float, float, float, float]
_FIELDS = ["region", "class", "area_ha", "area_px", "inside_column", "inside_row"]
_MOST_CORNERS = 30_000  # of one outline in the browser


def largest(sheet: Sheet, box: Box, most: int) -> list[dict[str, Any]]:
    """Those whose number stands within the box."""
    if not (path := sheet.file("geopackage")):
        return []
    table, (left, top, right, bottom) = _table(path), box
    column, row = table["inside_column"], table["inside_row"]
    within = np.flatnonzero((column >= left) & (column < right) & (row >= top) & (row < bottom))
    return [_describe(sheet, table, index) for index in within[:most]]


def count(sheet: Sheet) -> int:
    return len(_table(path)["region"]) if (path := sheet.file("geopackage")) else 0


def by_number(sheet: Sheet, number: int) -> dict[str, Any] | None:
    """With its outline."""
    if not (path := sheet.file("geopackage")) or not 0 < number <= count(sheet):
        return None
    _, _, shapes, _ = pyogrio.raw.read(path, layer="regions", where=f"region = {int(number)}")
    back, shape = ~_placing(sheet), shapely.GeometryCollection(list(shapely.from_wkb(shapes)))
    shape = shapely.transform(shape, lambda points: np.column_stack(back @ tuple(points.T)))
    return _describe(sheet, _table(path), number - 1) | {"rings": rings(shape, _MOST_CORNERS)}


def at(sheet: Sheet, column: int, row: int) -> dict[str, Any] | None:
    if not (path := sheet.file("geopackage")):
        return None
    point = shapely.Point(_placing(sheet) @ (column + 0.5, row + 0.5))
    *_, (numbers,) = pyogrio.raw.read(path, layer="regions", columns=["region"], mask=point)
    return by_number(sheet, int(numbers[0])) if len(numbers) else None


def rings(shape: shapely.Geometry, most: int) -> list[list[list[float]]]:
    """Each as Leaflet's rows and columns; simplified, and without the shortest rings, if there are too many corners."""
    found = shapely.get_rings(shapely.get_parts(shapely.get_parts(shape)))
    found, tolerance = found[np.argsort(-shapely.length(found))[: most // 8]], 0.25
    while shapely.get_num_coordinates(found).sum() > most:
        found = shapely.simplify(found, tolerance := tolerance * 2, preserve_topology=False)
    return [shapely.get_coordinates(ring)[:, ::-1].round(2).tolist() for ring in found if not ring.is_empty]


def _placing(sheet: Sheet) -> Affine:
    """From pixels to the GeoPackage's coordinates."""
    return sheet.grid.transform if sheet.grid.georeferenced else Affine.scale(1, -1)


@lru_cache(maxsize=16)
def _table(path: str) -> dict[str, np.ndarray]:
    """A row for each region, in order. A very ragged one is stored in pieces."""
    meta, _, _, columns = pyogrio.raw.read(path, layer="regions", columns=_FIELDS, read_geometry=False)
    pieces = dict(zip(meta["fields"], columns, strict=True))
    _, first, owner = np.unique(pieces["region"], return_index=True, return_inverse=True)
    areas = {name: np.bincount(owner, pieces[name]) for name in ("area_ha", "area_px")}
    return {name: values[first] for name, values in pieces.items()} | areas


def _describe(sheet: Sheet, table: dict[str, np.ndarray], index: int) -> dict[str, Any]:
    assert sheet.result
    hectares = float(table["area_ha"][index]) if sheet.grid.georeferenced else None
    return {
        "id": int(table["region"][index]),
        "label": str(table["class"][index]),
        "area": area_in(sheet.result.query, hectares, int(table["area_px"][index])),
        "at": [float(table["inside_row"][index]) + 0.5, float(table["inside_column"][index]) + 0.5],
    }
