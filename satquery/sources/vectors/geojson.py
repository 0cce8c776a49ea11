"""Reading the features of a GeoJSON file.

Not with GDAL, which retypes text that looks like a date, drops what it cannot read, and fetches a linked `crs`.
"""

import json
import re
from typing import Any

import numpy as np
import shapely
from pyproj import CRS
from shapely.errors import ShapelyError
from shapely.geometry.base import BaseGeometry

from satquery.config import Limits
from satquery.decoding import decode_text
from satquery.sources.vectors.features import Fault, Features, Sought, check_table, check_vertices, crs_by_code

_SHAPES = ("polygon", "multipolygon", "linestring", "multilinestring", "point", "multipoint")
_GEOMETRIES = (*_SHAPES, "geometrycollection")
_CRS_NAME = re.compile(
    r"(?:urn:(?:x-)?ogc:def:crs:|https?://www\.opengis\.net/def/crs/)?([a-z]+)[:/](?:[\d.]*[:/])?(\w+)", re.IGNORECASE
)
_EXPORT = "export the boundaries as GeoJSON in WGS 84"


def read_geojson(data: bytes, limits: Limits, sought: Sought = "polygons") -> Features:
    reader = _Reader(limits, sought)
    try:
        return reader.read(json.loads(_text(data), object_hook=reader.with_shape, strict=False))
    except json.JSONDecodeError as error:
        raise Fault(f"is not GeoJSON (its JSON breaks at line {error.lineno}); {_EXPORT}") from None
    except (RecursionError, ValueError):
        raise Fault(f"is not GeoJSON; {_EXPORT}") from None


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


def _members(given: Any) -> dict[str, Any]:
    """Of an object, with its keys and its type in lower case."""
    members = {key.lower(): value for key, value in given.items()} if isinstance(given, dict) else {}
    return members | {"type": str(members.get("type") or "").strip().lower()}


def _vertices(coordinates: Any) -> int:
    if not isinstance(coordinates, list) or not coordinates:
        return 0
    if not isinstance(first := coordinates[0], list):
        return 1
    return len(coordinates) if first and not isinstance(first[0], list) else sum(map(_vertices, coordinates))


def _flat(points: Any) -> np.ndarray:
    return np.array([(x, y) for x, y, *_ in map(list.copy, points)], float).reshape(-1, 2)  # only a list is a point


def _polygon(rings: Any) -> shapely.Polygon:
    closed = [np.pad(ring, ((0, max(4 - len(ring), 0)), (0, 0)), "edge") for ring in map(_flat, rings) if len(ring)]
    return shapely.Polygon(closed[0], closed[1:]) if closed else shapely.Polygon()


def _shape(kind: str, coordinates: Any) -> BaseGeometry | None:
    """None if the coordinates are not those of such a shape."""
    parts = coordinates if kind.startswith("multi") else [coordinates]
    try:
        with np.errstate(invalid="ignore"):  # a coordinate that is no number is refused later
            if kind.endswith("polygon"):
                return shapely.MultiPolygon([_polygon(part) for part in parts])
            if kind.endswith("point"):
                return shapely.MultiPoint(_flat(part for part in parts if part != []))
            return shapely.MultiLineString([line for line in map(_flat, parts) if len(line) > 1])
    except (TypeError, ValueError, OverflowError, ShapelyError):
        return None


class _Reader:
    def __init__(self, limits: Limits, sought: Sought) -> None:
        self._limits, self._sought, self._vertices = limits, sought, 0
        self._crs: CRS | None = None

    def with_shape(self, given: dict[str, Any]) -> dict[str, Any]:
        """Coordinates become a shape as soon as they are parsed, since as lists they take many times the memory."""
        members = _members(given)
        if members["type"] not in _SHAPES or not (coordinates := members.get("coordinates")):
            return given
        self._vertices += _vertices(coordinates)
        check_vertices(self._vertices, self._limits, self._sought)
        shape = _shape(members["type"], coordinates)
        return given if shape is None else {key: shape if v is coordinates else v for key, v in given.items()}

    def read(self, given: Any) -> Features:
        top = _members(given)
        if top["type"] not in ("featurecollection", "feature", *_GEOMETRIES):
            raise Fault(f"is not GeoJSON; {_EXPORT}")
        features = self._features(given)
        rows = [row if isinstance(row := each.get("properties"), dict) else {} for each in features]
        names = dict.fromkeys(name for row in rows for name in row)
        check_table(len(rows), len(names), self._limits, self._sought)
        fields = {name: np.fromiter((row.get(name) for row in rows), object) for name in names}
        if any(each.get("id") is not None for each in features):
            fields.setdefault("id", np.fromiter((each.get("id") for each in features), object))
        shapes = np.fromiter((self._outline(each, number) for number, each in enumerate(features, 1)), object)
        return Features(shapes, fields, self._crs, _picture_size(top.get("satquery")))

    def _features(self, given: Any) -> list[dict[str, Any]]:
        """A collection pasted into another is read too."""
        members = _members(given)
        self._state_crs(members)
        if members["type"] != "featurecollection":
            return [members]
        if not isinstance(inside := members.get("features"), list):
            raise Fault(f"has no list of features; {_EXPORT}")
        check_table(len(inside), 0, self._limits, self._sought)
        return [feature for each in inside if each is not None for feature in self._features(each)]

    def _outline(self, members: dict[str, Any], number: int) -> BaseGeometry | None:
        """Of a feature or a geometry. What cannot be read is refused, as the figures would lack its ground."""
        self._state_crs(members)
        if "geometry" in members or members["type"] == "feature":
            return self._outline(_members(members["geometry"]), number) if members.get("geometry") else None
        if members["type"] == "geometrycollection" and isinstance(inside := members.get("geometries"), list):
            return shapely.GeometryCollection([self._outline(_members(each), number) for each in inside])
        shape = members.get("coordinates")
        if members["type"] in _SHAPES and (isinstance(shape, BaseGeometry) or shape == []):
            return shape or None
        raise Fault(f"has a geometry that cannot be read, in feature {number:,}; mend or remove that feature")

    def _state_crs(self, holder: dict[str, Any]) -> None:
        if (stated := holder.get("crs")) is None:
            return
        member = _members({"type": "name", "properties": {"name": stated}} if isinstance(stated, str) else stated)
        kind, properties = member["type"], _members(member.get("properties"))
        if kind not in ("name", "epsg"):
            raise Fault(f"has a crs that is not a name, and links are never followed; {_EXPORT}")
        name = str(properties.get("name")).strip() if kind == "name" else f"EPSG:{properties.get('code')}"
        found = _CRS_NAME.fullmatch("OGC:CRS84" if name.upper() in ("CRS84", "WGS84") else name)
        if (crs := crs_by_code(found[1], found[2]) if found else None) is None:
            raise Fault(f"has the unknown crs {name[:60]!r}; name an EPSG code, or {_EXPORT}")
        if self._crs is not None and crs != self._crs:
            raise Fault(f"states more than one crs; {_EXPORT}")
        self._crs = crs
