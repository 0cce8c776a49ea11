"""Layers of polygons in the image's own CRS. Without one, x is the column and y is minus the row."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyogrio.raw
import shapely
from affine import Affine
from pyogrio.errors import DataLayerError, DataSourceError

from satquery.present.exports.csv_tables import figure_rows
from satquery.query.measures import Row
from satquery.schemas import Result
from satquery.sources.grid import Grid
from satquery.sources.zones import Zones


def add_features(
    path: Path, name: str, grid: Grid, shapes: np.ndarray, rows: Sequence[Row], fields: Mapping[str, type], first: bool
) -> None:
    """`shapes` are in pixels. The `first` features of a layer create it."""
    to_map = grid.transform if grid.georeferenced else Affine.scale(1, -1)
    placed = shapely.transform(shapes, lambda points: np.column_stack(to_map @ tuple(points.T)))
    missing = [np.array([row.get(field) is None for row in rows], bool) for field in fields]
    columns: list[np.ndarray] = [
        np.array([kind() if row.get(field) is None else row[field] for row in rows], object if kind is str else kind)
        for field, kind in fields.items()
    ]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            pyogrio.raw.write(
                str(path),
                shapely.to_wkb(placed),
                columns,
                list(fields),
                field_mask=missing,
                layer=name,
                driver="GPKG",
                geometry_type="MultiPolygon",
                promote_to_multi=True,
                crs=grid.crs.to_wkt() if grid.crs else None,
                append=not first,
                # Older GDALs warn about later versions.
                dataset_options=None if path.exists() else {"VERSION": "1.2"},
                layer_metadata={"SATQUERY_FORMAT_VERSION": "1"} if first else None,
            )
    except (DataLayerError, DataSourceError) as error:
        raise OSError(str(error)) from error


def write_zones(zones: Zones, result: Result, grid: Grid, path: Path) -> None:
    """One feature for each zone, with its figures if the answer is by zone."""
    shapes = zones.on(grid)
    rows: dict[str, Row] = {name: {"zone": name} for name in shapes}
    for row in figure_rows(result):
        if "zone" in row:
            rows[str(row["zone"])] |= _as_columns(row)
    fields = {field: type(value) for row in rows.values() for field, value in row.items() if value is not None}
    # A class that a judged zone lacks has no area there, which is not the same as an unknown area.
    zeros = {field: kind() for field, kind in fields.items() if kind in (int, float)}
    table = [zeros | row if row.get("judged_share") else row for row in rows.values()]
    drawn = np.array([None if shape.is_empty else shape for shape in shapes.values()])
    add_features(path, "zones", grid, drawn, table, fields, True)


def read_zones(path: Path, grid: Grid) -> tuple[list[str], np.ndarray]:
    """The names and the shapes, in pixels, that `write_zones` wrote. Raises OSError if they cannot be read."""
    with path.open("rb") as file:
        if file.read(15) != b"SQLite format 3":  # GDAL would open any other format, whatever its name
            raise OSError(f"{path.name} is no GeoPackage")
    try:
        _, _, stored, (names,) = pyogrio.raw.read(path, layer="zones", columns=["zone"])
    except (DataLayerError, DataSourceError, ValueError) as error:
        raise OSError(str(error)) from error
    to_pixels = ~grid.transform if grid.georeferenced else Affine.scale(1, -1)
    # Rounded, so that an edge through pixels' centres does not move across them on the way back.
    shapes = shapely.transform(shapely.from_wkb(stored), lambda xy: np.column_stack(to_pixels @ tuple(xy.T)).round(6))
    return names.tolist(), shapes


def _as_columns(row: Row) -> Row:
    """A table of covers or moves has several rows for a zone, which become fields such as `water_ha`."""
    name = row.get("cover") or ("from" in row and f"{row['from']} to {row['to']}")
    if not name:
        return row
    stem = re.sub(r"\W+", "_", str(name))
    size = {f"{stem}_px": row["area_px"]} if row["area_ha"] is None else {f"{stem}_ha": row["area_ha"]}
    return {"judged_share": row["judged_share"], **size, f"{stem}_share": row["share"]}
