"""The regions as polygons. They are traced once, and each batch goes to the GeoPackage and the GeoJSON."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import shapely

from satquery.analysis.layer import Layer
from satquery.analysis.outlines import RAGGED_STRETCHES, outlines, pieces, stretches
from satquery.present.amounts import counted
from satquery.present.exports.csv_tables import region_row
from satquery.present.exports.geopackage import add_features
from satquery.present.exports.lonlat import in_lonlat
from satquery.query.measures import Row
from satquery.schemas import Region
from satquery.sources.grid import Grid

_FIELDS: dict[str, type] = {
    "region": int,
    "area_ha": float,
    "area_px": int,
    "class": str,
    "sensor": str,
    "inside_longitude": float,
    "inside_latitude": float,
    "inside_column": int,
    "inside_row": int,
}


def write_polygons(layer: Layer, regions: list[Region], geopackage: Path, geojson: Path | None) -> list[str]:
    """Gives what a reader should know of them."""
    grid = layer.grid
    ragged = stretches(layer.parts, len(regions)) > RAGGED_STRETCHES if regions else np.zeros(0, bool)
    with _geojson(geojson, grid) as add_geojson:
        if not regions:
            add_features(geopackage, "regions", grid, np.empty(0, object), [], _FIELDS, True)
        for batch, (shapes, rows) in enumerate(_batches(layer, regions, ragged)):
            add_features(geopackage, "regions", grid, shapes, rows, _FIELDS, not batch)
            add_geojson(shapes, rows)
    if not ragged.any():
        return []
    cut = counted(int(ragged.sum()), "very ragged region", "very ragged regions")
    return [f"The polygons hold {cut} in square pieces, each with its own area and the number of its region."]


def _batches(layer: Layer, regions: list[Region], ragged: np.ndarray) -> Iterator[tuple[np.ndarray, list[Row]]]:
    if not regions:
        return
    for number in np.flatnonzero(ragged).tolist():
        for shape, amount in pieces(layer.parts, number, layer.ground):
            yield np.array([shape]), [region_row(regions[number]) | amount.cells]
    for numbers, shapes in outlines(layer.parts, np.flatnonzero(~ragged)):
        yield shapes, [region_row(regions[number]) for number in numbers]


@contextmanager
def _geojson(path: Path | None, grid: Grid) -> Iterator[Callable[[np.ndarray, list[Row]], None]]:
    """As RFC 7946 asks: WGS 84, outer rings anticlockwise, and cut at the antimeridian."""
    if path is None:
        yield lambda shapes, rows: None
        return
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "format_version": 1, "features": [')
        comma = ""

        def add(shapes: np.ndarray, rows: list[Row]) -> None:
            nonlocal comma
            for row, geometry in zip(rows, shapely.to_geojson(in_lonlat(shapes, grid)), strict=True):
                properties = json.dumps({field: row[field] for field in _FIELDS})
                file.write(f'{comma}{{"type": "Feature", "properties": {properties}, "geometry": {geometry}}}')
                comma = ","

        yield add
        file.write("]}\n")
