"""Reading a GeoPackage, from a copy that is cut down to its plain tables."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from satquery.config import Limits
from satquery.sources.vectors.features import (
    Fault,
    Features,
    Sought,
    VectorFile,
    bounds_of_copy,
    check_size,
    check_table,
    crs_by_code,
    crs_in_wkt,
    read_copy,
)
from satquery.sources.vectors.layers import FileLayer

# A view, a trigger or a virtual table is a program, which could open a file or never end.
_ONLY_TABLES = """
    PRAGMA writable_schema = ON;
    DELETE FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE %' AND sql NOT LIKE 'CREATE INDEX %';
"""
# GDAL would follow a CRS's definition to the files that it names.
_NO_SYSTEMS = """
    DELETE FROM gpkg_spatial_ref_sys;
    UPDATE gpkg_geometry_columns SET srs_id = -1;
    UPDATE gpkg_contents SET srs_id = -1;
"""
_LAYERS = """
    SELECT table_name, column_name, geometry_type_name, srs_id FROM gpkg_geometry_columns
    WHERE lower(table_name) IN (SELECT lower(name) FROM sqlite_master)
    GROUP BY lower(table_name) ORDER BY rowid
"""
_OTHER_KINDS = {"polygons": ("POINT", "STRING", "CURVE"), "points": ("POLYGON", "STRING", "CURVE"), "any": ()}
_COMPUTED = """
    SELECT 1 FROM sqlite_master AS own, pragma_table_xinfo(own.name) WHERE own.type = 'table' AND hidden = 2
"""


def geopackage_layers(parts: list[VectorFile], folder: Path, limits: Limits, *, sought: Sought) -> list[FileLayer]:
    """`parts` is the file, and its write-ahead log if it has one."""
    check_size(sum(part.size for part in parts), limits, sought=sought)
    copy = folder / "zones.gpkg"
    for part, ending in zip(parts, ("", "-wal"), strict=False):
        part.copy_to(Path(f"{copy}{ending}"))
    try:
        with closing(sqlite3.connect(copy, isolation_level=None)) as base:
            base.executescript(_ONLY_TABLES)
        with closing(sqlite3.connect(copy, isolation_level=None)) as base:
            if base.execute(_COMPUTED).fetchone():
                raise Fault("has computed columns; export the boundaries to a new GeoPackage")
            base.row_factory = sqlite3.Row
            systems = {row["srs_id"]: dict(row) for row in base.execute("SELECT * FROM gpkg_spatial_ref_sys")}
            layers = []
            for name, shape, kind, system in base.execute(_LAYERS).fetchall():
                if str(kind).upper().endswith(_OTHER_KINDS[sought]):
                    continue
                table = '"{}"'.format(str(name).replace('"', '""'))
                (count,) = base.execute(f"SELECT count(*) FROM {table}").fetchone()
                columns = base.execute("SELECT name FROM pragma_table_info(?) WHERE NOT pk", [name])
                fields = tuple(column for (column,) in columns if column != shape)
                if count:
                    read = partial(_read, copy, name, count, len(fields), systems.get(system, {}), limits, sought)
                    bounds = partial(bounds_of_copy, str(copy), layer=name)
                    layers.append(
                        FileLayer(str(name), count, fields, read, bounds, str(kind).upper().startswith("GEOM"))
                    )
            base.executescript(_NO_SYSTEMS)
            return layers
    except (sqlite3.Error, IndexError):
        raise Fault("is not a GeoPackage of boundaries, or is damaged; export them again") from None


def _read(
    copy: Path,
    name: str,
    count: int,
    fields: int,
    system: dict[str, object],
    limits: Limits,
    sought: Sought,
    **options: Any,
) -> Features:
    check_table(0 if sought == "any" else count, fields, limits, sought)  # of a layer, only a part is read
    features = read_copy(str(copy), "as a GeoPackage", layer=name, **options)
    crs = crs_by_code(str(system.get("organization")), str(system.get("organization_coordsys_id")))
    definitions = [str(system.get(column) or "").strip() for column in ("definition_12_063", "definition")]
    # GDAL writes a layer that has no CRS with a local one named "Undefined".
    stated = [each for each in definitions if each and "undefined" not in each[:24].lower()]
    if crs or stated:
        return replace(features, crs=crs or crs_in_wkt(stated[0]))
    return replace(features, notes=("it states no crs, so its coordinates were taken as longitude and latitude",))
