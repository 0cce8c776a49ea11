"""Telling a zones file's format from its content, and listing its layers."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from satquery.config import Limits
from satquery.sources.vectors.features import (
    SHAPEFILE_SUFFIXES,
    Fault,
    VectorFile,
    check_size,
    in_zip,
    list_names,
    on_disk,
)
from satquery.sources.vectors.geojson import read_geojson
from satquery.sources.vectors.geopackage import geopackage_layers
from satquery.sources.vectors.kml import read_kml
from satquery.sources.vectors.layers import VectorLayer, only_layer
from satquery.sources.vectors.shapefile import SHAPEFILE, shapefile_layers

GIVE = "give GeoJSON, a GeoPackage, a zipped shapefile, KML or KMZ"
_HEAD = 4096


@contextmanager
def layers_in(paths: Sequence[Path], limits: Limits, *, points: bool = False) -> Iterator[list[VectorLayer]]:
    """Those that can hold polygons, or else points, in a file and any beside it. They can be read within the block."""
    parts = [on_disk(path) for path in paths]
    with TemporaryDirectory() as folder:
        if not parts[0].read(2).startswith(b"PK"):
            yield _layers(parts, Path(folder), limits, points)
            return
        try:
            with zipfile.ZipFile(paths[0]) as archive:
                yield _zipped_layers(in_zip(archive, limits), Path(folder), limits, points)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError):
            raise Fault("is a damaged zip; download it or zip it again") from None


def _layers(parts: list[VectorFile], folder: Path, limits: Limits, points: bool) -> list[VectorLayer]:
    head = parts[0].read(_HEAD)
    start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # in UTF-8 or UTF-16
    if head.startswith(b"SQLite format 3\0"):
        return geopackage_layers(parts, folder, limits, points=points)
    if start.startswith(b"<") and re.search(rb"<(\w+:)?(kml|Document|Folder|Placemark)\b", start):
        return only_layer(read_kml(parts[:1], folder, limits, points=points))
    if start.startswith(b"{") or not start:
        return only_layer(read_geojson(parts[0].read(), limits))
    if head.startswith(SHAPEFILE) or parts[0].suffix in SHAPEFILE_SUFFIXES:
        if len(parts) == 1 or not any(part.suffix == ".shp" for part in parts):
            raise Fault("is only one part of a shapefile; zip the .shp with its .shx, .dbf and .prj, and give the zip")
        return shapefile_layers(parts, folder, limits, points=points)
    raise Fault(f"is not a file of boundaries; {GIVE}")


def _several(parts: list[VectorFile]) -> Fault:
    return Fault(f"holds {list_names([part.name.name for part in parts])}; unzip it, and give one of them")


def _zipped_layers(parts: list[VectorFile], folder: Path, limits: Limits, points: bool) -> list[VectorLayer]:
    sets = [part for part in parts if part.suffix in (".shp", ".gpkg", ".geojson", ".kml")]
    suffixes, stems = {part.suffix for part in sets}, {part.name.stem.lower() for part in sets}
    if len(sets) < len(suffixes) * len(stems):  # else they are the same boundaries in each format
        raise _several(sets)
    if any(part.suffix == ".shp" for part in parts):
        return shapefile_layers(parts, folder, limits, points=points)
    for suffix in (".gpkg", ".geojson", ".kml", ".json"):
        if found := [part for part in parts if part.suffix == suffix]:
            check_size(sum(part.size for part in found), limits, "unpacks to")
            if suffix == ".kml":  # a KMZ may keep each folder in a file of its own
                return only_layer(read_kml(found, folder, limits, points=points))
            if len(found) > 1:
                raise _several(found)
            return _layers(found, folder, limits, points)
    raise Fault(f"holds no boundaries; {GIVE}")
