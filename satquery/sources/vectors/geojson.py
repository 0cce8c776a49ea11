"""Reading the features of a GeoJSON file, such that the file cannot make GDAL open anything else."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pyproj import CRS

from satquery.config import Limits
from satquery.decoding import decode_text
from satquery.sources.vectors.features import Fault, Features, check_table, check_vertices, crs_by_code, read_copy

_TYPES = (
    "FeatureCollection", "Feature", "GeometryCollection",
    "Polygon", "MultiPolygon", "LineString", "MultiLineString", "Point", "MultiPoint",
)  # fmt: skip
_CRS_NAME = re.compile(
    r"(?:urn:(?:x-)?ogc:def:crs:|https?://www\.opengis\.net/def/crs/)?([a-z]+)[:/](?:[\d.]*[:/])?(\w+)", re.IGNORECASE
)
_EXPORT = "export the boundaries as GeoJSON in WGS 84"


def read_geojson(data: bytes, folder: Path, limits: Limits) -> Features:
    text = _text(data)
    outline = _Outline(text, limits)
    (copy := folder / "zones.geojson").write_text(text, encoding="utf-8")
    features = read_copy(f"GeoJSON:{copy}", "GeoJSON")  # the prefix forces the driver
    if len(outline.ids) == len(features.shapes) and any(each is not None for each in outline.ids):
        features.fields.setdefault("id", np.array(outline.ids))  # GDAL does not count a numeric id among the fields
    return replace(features, crs=outline.crs, pixels=outline.pixels)


def _text(data: bytes) -> str:
    if (match := decode_text(data)) is None:
        raise Fault(f"is not text; {_EXPORT}")
    if not (text := str(match).strip()):
        raise Fault(f"is empty; {_EXPORT}")
    return text


def _picture_size(member: Any) -> tuple[int, int] | None:
    """From the member that the map adds to zones drawn on a picture with no georeferencing."""
    match member:
        case None:
            return None
        case {"version": 1, "pixels": [int(width), int(height)]} if 0 < width < 2**31 and 0 < height < 2**31:
            return width, height
        case {"version": 1} if "pixels" not in member:
            return None
    raise Fault("has a satquery member that this version cannot read; draw the zones again")


def _vertices(coordinates: Any) -> int:
    if not isinstance(coordinates, list) or not coordinates:
        return 0
    if not isinstance(first := coordinates[0], list):
        return 1
    return len(coordinates) if first and not isinstance(first[0], list) else sum(map(_vertices, coordinates))


class _Outline:
    """A first pass over the JSON, which keeps no coordinates and refuses what GDAL must not see.

    GDAL fetches the address in a `crs` of type link, on a geometry as well as on the whole file.
    """

    def __init__(self, text: str, limits: Limits) -> None:
        self._limits, self._vertices = limits, 0
        self._fields: set[str] = set()
        self.ids: list[int | None] = []
        self.crs: CRS | None = None
        try:
            top = json.loads(text, object_pairs_hook=self._visit, strict=False)
        except json.JSONDecodeError as error:
            raise Fault(f"is not GeoJSON (its JSON breaks at line {error.lineno}); {_EXPORT}") from None
        except (RecursionError, ValueError):
            top = None
        if not isinstance(top, dict) or top.get("type") not in _TYPES:
            raise Fault(f"is not GeoJSON; {_EXPORT}")
        self.pixels = _picture_size(top.get("satquery"))

    def _visit(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        # As GDAL reads a key: in any case, and up to a NUL.
        read = [(key.partition("\0")[0].lower(), value) for key, value in pairs]
        for key, value in read:
            if key == "crs" and isinstance(value, dict):
                self._state_crs(value)
            elif key == "coordinates":
                self._vertices += _vertices(value)
                check_vertices(self._vertices, self._limits)
        members = {key: None if key in ("coordinates", "features") else value for key, value in read}
        if len(members) < len(read):
            members["repeats"] = True  # GDAL might take the other of the two
        if members.get("type") == "Feature":
            self._count(members)
        return members

    def _count(self, feature: dict[str, Any]) -> None:
        self.ids.append(feature["id"] if isinstance(feature.get("id"), int) else None)
        if isinstance(feature.get("properties"), dict):
            self._fields.update(feature["properties"])
        check_table(len(self.ids), len(self._fields), self._limits)

    def _state_crs(self, member: dict[str, Any]) -> None:
        kind, properties = str(member.get("type")).lower(), member.get("properties")
        properties = properties if isinstance(properties, dict) else {}
        if kind not in ("name", "epsg") or "repeats" in member or "repeats" in properties:
            raise Fault(f"has a crs that is not a name, and links are never followed; {_EXPORT}")
        name = str(properties.get("name")) if kind == "name" else f"EPSG:{properties.get('code')}"
        found = _CRS_NAME.fullmatch("OGC:CRS84" if name.upper() in ("CRS84", "WGS84") else name)
        if (crs := crs_by_code(found[1], found[2]) if found else None) is None:
            raise Fault(f"has the unknown crs {name[:60]!r}; name an EPSG code, or {_EXPORT}")
        if self.crs is not None and crs != self.crs:
            raise Fault(f"states more than one crs; {_EXPORT}")
        self.crs = crs
