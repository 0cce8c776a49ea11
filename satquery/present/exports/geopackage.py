"""Layers in the image's own CRS. Without one, x is the column and y is minus the row."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyogrio.raw
import shapely
from affine import Affine
from pyogrio.errors import DataLayerError, DataSourceError

from satquery.present.table import figure_rows, on_map_date
from satquery.query.measures import Row
from satquery.schemas import Result
from satquery.sources.grid import Grid
from satquery.sources.zones import Zones


def add_features(
    path: Path, name: str, grid: Grid, shapes: np.ndarray, rows: Sequence[Row], fields: Mapping[str, type], first: bool
) -> None:
    """Polygons, in pixels. The `first` features of a layer create it."""
    write_layer(path, name, _columns(rows, fields), (grid, shapes, "MultiPolygon"), first=first)


def write_layer(
    path: Path,
    name: str,
    columns: Mapping[str, np.ma.MaskedArray],
    geometry: tuple[Grid, np.ndarray, str] | None = None,
    *,
    first: bool = True,
    options: dict[str, str] | None = None,
) -> None:
    """`geometry` is a grid, shapes in its pixels and their type. Without it, the layer is a plain table."""
    stored = kind = crs = None
    if geometry:
        grid, shapes, kind = geometry
        placed = shapely.transform(shapes, lambda points: np.column_stack(_to_map(grid) @ tuple(points.T)))
        stored, crs = shapely.to_wkb(placed), grid.crs.to_wkt() if grid.crs else None
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            pyogrio.raw.write(
                str(path),
                stored,
                [each.data for each in columns.values()],
                list(columns),
                field_mask=[np.ma.getmaskarray(each) for each in columns.values()],
                layer=name,
                driver="GPKG",
                geometry_type=kind,
                promote_to_multi=True,
                crs=crs,
                append=not first,
                # Older GDALs warn about later versions.
                dataset_options=None if path.exists() else {"VERSION": "1.2"},
                layer_options=options,
                layer_metadata={"SATQUERY_FORMAT_VERSION": "1"} if first else None,
            )
    except (DataLayerError, DataSourceError) as error:
        raise OSError(str(error)) from error


def write_table(result: Result, path: Path) -> None:
    """The rows of the CSV file."""
    rows = figure_rows(result)
    fullest: Row = max(rows, key=len)
    write_layer(path, "figures", _columns(rows, dict.fromkeys(fullest, float) | _fields(rows)))


def write_zones(zones: Zones, result: Result, grid: Grid, path: Path) -> None:
    """One feature for each zone, with its figures if the answer is by zone. Of a series, those of the map's date."""
    shapes = zones.on(grid)
    rows: dict[str, Row] = {name: {"zone": name} for name in shapes}
    for row in figure_rows(on_map_date(result)):
        if "zone" in row:
            rows[str(row["zone"])] |= _as_columns(row)
    fields = _fields(list(rows.values()))
    # A class that a judged zone lacks has no area there, which is not the same as an unknown area.
    zeros = {field: kind() for field, kind in fields.items() if kind in (int, float)}
    table = [zeros | row if row.get("judged_share") else row for row in rows.values()]
    drawn = np.array([None if shape.is_empty else shape for shape in shapes.values()])
    add_features(path, "zones", grid, drawn, table, fields, True)


def read_zones(path: Path, grid: Grid) -> tuple[list[str], np.ndarray]:
    """The names and the shapes, in pixels, that `write_zones` wrote. Raises OSError if they cannot be read."""
    shapes, (names,) = read_shapes(path, "zones", grid, ["zone"])
    return names.tolist(), shapes


def read_shapes(path: Path, layer: str, grid: Grid, fields: list[str]) -> tuple[np.ndarray, list[np.ndarray]]:
    with path.open("rb") as file:
        if file.read(15) != b"SQLite format 3":  # GDAL would open any other format, whatever its name
            raise OSError(f"{path.name} is no GeoPackage")
    try:
        _, _, stored, columns = pyogrio.raw.read(path, layer=layer, columns=fields)
    except (DataLayerError, DataSourceError, ValueError) as error:
        raise OSError(str(error)) from error
    if len(columns) != len(fields):
        raise OSError(f"{path.name} has lost a field")
    to_pixels = ~_to_map(grid)
    # Rounded, so that an edge through pixels' centres does not move across them on the way back.
    shapes = shapely.transform(shapely.from_wkb(stored), lambda xy: np.column_stack(to_pixels @ tuple(xy.T)).round(6))
    return shapes, columns


def _to_map(grid: Grid) -> Affine:
    return grid.transform if grid.georeferenced else Affine.scale(1, -1)


def _fields(rows: Sequence[Row]) -> dict[str, type]:
    """One whole number among fractions must not round them."""
    fields: dict[str, type] = {}
    for row in rows:
        fields |= {
            name: type(value) for name, value in row.items() if value is not None and fields.get(name) is not float
        }
    return fields


def _columns(rows: Sequence[Row], fields: Mapping[str, type]) -> dict[str, np.ma.MaskedArray]:
    return {
        field: np.ma.array(
            [kind() if row.get(field) is None else row[field] for row in rows],
            object if kind is str else kind,
            mask=[row.get(field) is None for row in rows],
        )
        for field, kind in fields.items()
    }


def _as_columns(row: Row) -> Row:
    """A table of covers, moves or ranges has several rows for a zone, which become fields such as `water_ha`."""
    name = row.get("cover") or ("from" in row and f"{row['from']} to {row['to']}")
    if "range" in row:
        name = "range " + re.sub(r"-(?=\d)", "minus ", str(row["range"]).replace(",", ""))
    if not name:
        return row
    stem = re.sub(r"\W+", "_", str(name))
    size = {f"{stem}_px": row["area_px"]} if row["area_ha"] is None else {f"{stem}_ha": row["area_ha"]}
    return {"judged_share": row["judged_share"], **size, f"{stem}_share": row["share"]}
