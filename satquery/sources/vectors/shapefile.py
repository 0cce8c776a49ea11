"""Reading shapefiles, each from a copy of its parts."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from satquery.config import Limits
from satquery.decoding import decode_text, is_unicode
from satquery.sources.vectors.features import (
    SHAPEFILE_SUFFIXES,
    Box,
    Fault,
    Features,
    Sought,
    VectorFile,
    bounds_of_copy,
    check_size,
    check_table,
    crs_in_wkt,
    read_copy,
)
from satquery.sources.vectors.layers import FileLayer

SHAPEFILE = b"\x00\x00\x27\x0a"
_HEADER = 100  # bytes, of a .shp and of a .shx
_POLYGON_TYPES = (5, 15, 25)  # plain, with heights and with measures
_POINT_TYPES = (1, 11, 21, 8, 18, 28)  # the same, of single points and of several
_LINE_TYPES = (3, 13, 23)
_TYPES = {"polygons": _POLYGON_TYPES, "points": _POINT_TYPES, "any": _POLYGON_TYPES + _POINT_TYPES + _LINE_TYPES}
_DAMAGED = "is a damaged shapefile; export the boundaries again"


def shapefile_layers(parts: list[VectorFile], folder: Path, limits: Limits, *, sought: Sought) -> list[FileLayer]:
    sets: dict[str, dict[str, VectorFile]] = {}
    for part in parts:
        if part.suffix in SHAPEFILE_SUFFIXES:
            sets.setdefault(str(part.name.with_suffix("")).lower(), {})[part.suffix] = part
    whole = [own for own in sets.values() if ".shp" in own]
    stems = Counter(own[".shp"].name.stem for own in whole)
    layers: list[FileLayer] = []
    for own in whole:
        head, name = own[".shp"].read(_HEADER), own[".shp"].name
        if len(head) < _HEADER or not head.startswith(SHAPEFILE):
            raise Fault(_DAMAGED)
        if head[32] in _TYPES[sought]:
            count = (own[".shx"].size - _HEADER) // 8 if ".shx" in own else 0
            label = name.stem if stems[name.stem] == 1 else str(name.with_suffix(""))
            copy = _Copy(own, folder / f"{len(layers)}.shp", limits, sought)
            layers.append(FileLayer(label, count, _field_names(own), copy.read, copy.bounds))
    return layers


def _field_names(own: dict[str, VectorFile]) -> tuple[str, ...]:
    """From the table's header alone, so that choosing a layer unpacks none."""
    head = own[".dbf"].read(2**16) if ".dbf" in own else b""
    names = [head[at : at + 11].partition(b"\0")[0] for at in range(32, int.from_bytes(head[8:10], "little") - 32, 32)]
    return tuple(name.decode(_stated_encoding(own) or "utf-8", "replace") for name in names)


class _Copy:
    """One shapefile. Its parts are checked and copied when it is first read."""

    def __init__(self, own: dict[str, VectorFile], path: Path, limits: Limits, sought: Sought) -> None:
        self._own, self._path, self._limits, self._sought = own, path, limits, sought

    def read(self, **options: Any) -> Features:
        encoding, table, stated = self._made
        features = _decode(str(self._path), encoding, table, options)
        return replace(features, crs=stated.crs, notes=features.notes + stated.notes)

    def bounds(self) -> Box | None:
        return bounds_of_copy(str(self._path), encoding="ISO-8859-1")

    @cached_property
    def _made(self) -> tuple[str | None, bytes, Features]:
        """The stated encoding, the head of the table, and the crs and notes."""
        own, limits, sought = self._own, self._limits, self._sought
        if ".shx" not in own:
            raise Fault("lacks the shapefile's .shx; keep the .shp with its .shx, .dbf and .prj")
        check_size(sum(part.size for part in own.values()), limits, "has parts that come to", sought)
        index, table = own[".shx"].read()[_HEADER:], own[".dbf"].read(32) if ".dbf" in own else b""
        if len(index) % 8:
            raise Fault(_DAMAGED)
        starts, lengths = np.frombuffer(index, ">u4").astype(np.int64).reshape(-1, 2).T * 2
        rows, head, row = (int.from_bytes(table[at:end], "little") for at, end in ((4, 8), (8, 10), (10, 12)))
        if ".dbf" in own and (rows != len(starts) or own[".dbf"].size < head + rows * row):
            raise Fault("has a .dbf that is damaged, or belongs to other shapes; export the boundaries again")
        check_table(0 if sought == "any" else len(starts), len(_field_names(own)), limits, sought)
        # GDAL takes records past the end of a cut file for empty ones, and reads a record as often as it is listed.
        if max((starts + 8 + lengths).max(initial=0), lengths.sum()) > own[".shp"].size:
            raise Fault(_DAMAGED)
        for suffix in own.keys() & {".shp", ".shx", ".dbf"}:
            own[suffix].copy_to(self._path.with_suffix(suffix))

        notes = []
        if ".dbf" not in own and sought != "any":
            notes.append("the shapefile has no .dbf, which holds the names, so the zones are numbered")
        wkt = str(decode_text(own[".prj"].read()) or "").strip() if ".prj" in own else ""
        if not wkt:
            notes.append("the shapefile has no .prj, so its coordinates were taken as longitude and latitude in WGS 84")
        stated = Features(np.empty(0, object), {}, crs_in_wkt(wkt) if wkt else None, notes=tuple(notes))
        return _stated_encoding(own), table, stated


def _stated_encoding(own: dict[str, VectorFile]) -> str | None:
    """A .cpg says UTF-8, 1251, ANSI 1251, 88591 or the like."""
    text = own[".cpg"].read(64).decode("utf-8-sig", "ignore").strip() if ".cpg" in own else ""
    name = re.sub(r"^(?:ANSI|OEM)?\s*(?=\d+$)", "cp", re.sub(r"^8859[-_]?", "iso8859-", text))
    with suppress(LookupError, ValueError):
        if b"Az".decode(name, "replace") == "Az":
            return name
    return None


def _decode(address: str, encoding: str | None, table: bytes, options: dict[str, Any]) -> Features:
    # Latin-1 keeps every byte as it is. GDAL would take UTF-8 with no .cpg for Latin-1, and fail on a cut letter.
    features = read_copy(address, "as a shapefile", encoding="ISO-8859-1", **options)
    words = {each for values in features.fields.values() if values.dtype == object for each in values}
    sample = "\n".join(
        sorted(each for each in {*words, *features.fields} if isinstance(each, str) and not each.isascii())
    )
    notes: tuple[str, ...] = ()
    if encoding is None:
        found = decode_text(sample.encode("latin-1"))
        unicode = found is not None and is_unicode(found)
        if not unicode and table[29:30] not in (
            b"\x00",
            b"\x57",
        ):  # the table's header names a code page that GDAL knows
            return read_copy(address, "as a shapefile", **options)
        if found is None:
            raise Fault("has no .cpg, and its names are in an unknown encoding; export it again as UTF-8")
        encoding = found.encoding
        if not unicode:
            notes = (f"the shapefile has no .cpg to state its encoding, so its names were read as {encoding}",)

    def text(value: object) -> object:
        return value.encode("latin-1").decode(encoding, "ignore") if isinstance(value, str) else value

    fields = {
        str(text(name)): np.frompyfunc(text, 1, 1)(values) if values.dtype == object else values
        for name, values in features.fields.items()
    }
    return Features(features.shapes, fields, notes=notes)
