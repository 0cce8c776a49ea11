"""Telling a vector file's format from its content, and listing its layers."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from satquery.config import Limits
from satquery.sources.vectors.features import (
    SHAPEFILE_SUFFIXES,
    Fault,
    Sought,
    VectorFile,
    check_size,
    check_text_size,
    in_zip,
    list_names,
    on_disk,
)
from satquery.sources.vectors.geojson import read_geojson
from satquery.sources.vectors.geopackage import geopackage_layers
from satquery.sources.vectors.kml import read_kml
from satquery.sources.vectors.layers import FileLayer, only_layer
from satquery.sources.vectors.points_csv import CSV_SUFFIXES, read_points_csv
from satquery.sources.vectors.shapefile import SHAPEFILE, shapefile_layers

VECTOR_FORMATS = ("GeoJSON", "a GeoPackage", "a zipped shapefile", "KML", "KMZ")
GIVE = f"give {', '.join(VECTOR_FORMATS[:-1])} or {VECTOR_FORMATS[-1]}"
_HEAD = 4096


@contextmanager
def layers_in(
    paths: Sequence[Path], limits: Limits, *, sought: Sought = "polygons", folder: Path | None = None
) -> Iterator[list[FileLayer]]:
    """Those that can hold what is sought, in a file and any beside it. They can be read within the block.

    One that has been read can be read again for as long as `folder` lasts.
    """
    parts = [on_disk(path) for path in paths]
    if sought == "any":
        check_size(sum(part.size for part in parts), limits, sought=sought)
    with nullcontext(folder) if folder else TemporaryDirectory() as copies:
        if not parts[0].read(2).startswith(b"PK"):
            yield _layers(parts, Path(copies), limits, sought)
            return
        try:
            with zipfile.ZipFile(paths[0]) as archive:
                yield _zipped_layers(in_zip(archive, limits), Path(copies), limits, sought)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError):
            raise Fault("is a damaged zip; download it or zip it again") from None


def is_vector(path: Path) -> bool:
    """As against a raster."""
    head = on_disk(path).read(_HEAD)
    if head.startswith(b"PK"):
        with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError), zipfile.ZipFile(path) as archive:
            return any(name.lower().endswith((".shp", ".gpkg", ".geojson", ".kml")) for name in archive.namelist())
        return True  # and is refused as a damaged zip
    signed = head.startswith((b"SQLite format 3\0", SHAPEFILE)) or _start(head).startswith((b"{", b"<"))
    return signed or path.suffix.lower() in (
        *SHAPEFILE_SUFFIXES,
        *CSV_SUFFIXES,
        ".gpkg",
        ".geojson",
        ".json",
        ".kml",
        ".kmz",
    )


def _start(head: bytes) -> bytes:
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # in UTF-8 or UTF-16


def _layers(parts: list[VectorFile], folder: Path, limits: Limits, sought: Sought) -> list[FileLayer]:
    head = parts[0].read(_HEAD)
    start = _start(head)
    if head.startswith(b"SQLite format 3\0"):
        return geopackage_layers(parts, folder, limits, sought=sought)
    if start.startswith(b"<") and re.search(rb"<(\w+:)?(kml|Document|Folder|Placemark)\b", start):
        return only_layer(read_kml(parts[:1], folder, limits, sought=sought))
    if start.startswith(b"{") or not start:
        check_text_size(parts[0].size, limits, sought)
        return only_layer(read_geojson(parts[0].read(), limits, sought))
    if sought == "any" and parts[0].suffix in CSV_SUFFIXES:
        check_text_size(parts[0].size, limits, sought)
        return only_layer(read_points_csv(parts[0].read(), limits))
    if head.startswith(SHAPEFILE) or parts[0].suffix in SHAPEFILE_SUFFIXES:
        if len(parts) == 1 or not any(part.suffix == ".shp" for part in parts):
            raise Fault("is only one part of a shapefile; zip the .shp with its .shx, .dbf and .prj, and give the zip")
        return shapefile_layers(parts, folder, limits, sought=sought)
    raise Fault(f"is not a file of boundaries; {GIVE}")


def _several(parts: list[VectorFile]) -> Fault:
    return Fault(f"holds {list_names([part.name.name for part in parts])}; unzip it, and give one of them")


def _zipped_layers(parts: list[VectorFile], folder: Path, limits: Limits, sought: Sought) -> list[FileLayer]:
    sets = [part for part in parts if part.suffix in (".shp", ".gpkg", ".geojson", ".kml")]
    suffixes, stems = {part.suffix for part in sets}, {part.name.stem.lower() for part in sets}
    if len(sets) < len(suffixes) * len(stems):  # else they are the same boundaries in each format
        raise _several(sets)
    if any(part.suffix == ".shp" for part in parts):
        return shapefile_layers(parts, folder, limits, sought=sought)
    for suffix in (".gpkg", ".geojson", ".kml", ".json"):
        if found := [part for part in parts if part.suffix == suffix]:
            check_size(sum(part.size for part in found), limits, "unpacks to", sought)
            if suffix == ".kml":  # a KMZ may keep each folder in a file of its own
                return only_layer(read_kml(found, folder, limits, sought=sought))
            if len(found) > 1:
                raise _several(found)
            return _layers(found, folder, limits, sought)
    raise Fault(f"holds no boundaries; {GIVE}")
