"""Reading the features of a GeoJSON file.

Not with GDAL, which retypes text that looks like a date, drops what it cannot read, and fetches a linked `crs`.
"""

import json
import math
import re
from array import array
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely
from pyproj import CRS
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
        case {"version": 2, "holds": "marks", **rest}:  # which are placed as in version 1
            return _picture_size(rest | {"version": 1})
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
    members["type"] = str(members.get("type") or "").strip().lower()
    return members


class _Shapes:
    """The coordinates of all shapes of one kind, in flat arrays, from which shapely makes them at once."""

    def __init__(self, kind: str) -> None:
        self._kind, self._values = kind, array("d")
        self._multi, self._single = kind.startswith("multi"), kind.removeprefix("multi")
        # Where each ring or line, each polygon and each whole shape ends.
        self._ends = [array("q", [0]) for _ in range(3)]
        self.count = 0

    def add(self, coordinates: Any) -> int:
        """Returns the number of vertices. Nothing is added if the coordinates are not those of such a shape."""
        parts = coordinates if self._multi else [coordinates]
        if self._single == "polygon":
            pieces = [[_closed(ring) for ring in map(_flat, part) if ring] for part in parts]
            pieces = [rings for rings in pieces if rings]
        elif self._single == "linestring":
            pieces = [[line] for line in map(_flat, parts) if len(line) > 2]
        else:
            pieces = [[_flat([part])] for part in parts if part != []]
        before, (run_ends, piece_ends, shape_ends) = len(self._values), self._ends
        for runs in pieces:
            for run in runs:
                self._values.extend(run)
                run_ends.append(len(self._values) // 2)
            piece_ends.append(len(run_ends) - 1)
        shape_ends.append(len(piece_ends) - 1)
        self.count += 1
        return (len(self._values) - before) // 2

    @cached_property
    def made(self) -> np.ndarray:
        points, (runs, pieces, wholes) = np.array(self._values).reshape(-1, 2), map(np.array, self._ends)
        if self._single == "point":
            parts = np.asarray(shapely.points(points))
        elif self._single == "linestring":
            parts = np.asarray(shapely.linestrings(points, indices=_owners(runs))) if len(points) else np.empty(0)
        else:
            parts = shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, (runs, pieces))
        shapes = np.full(self.count, None, object)
        if not self._multi:
            shapes[_owners(wholes)] = parts
        elif len(parts):
            getattr(shapely, f"{self._kind}s")(parts, indices=_owners(wholes), out=shapes)
        return shapes


class _Added(NamedTuple):
    among: _Shapes
    place: int


def _flat(points: Any) -> "array[float]":
    return array(
        "d", [float(value) for x, y, *_ in map(list.copy, points) for value in (x, y)]
    )  # only a list is a point


def _closed(ring: "array[float]") -> "array[float]":
    if not math.isfinite(ring[0] + ring[1]):
        raise ValueError("A ring cannot close on what is no number.")
    while len(ring) < 8 or ring[:2] != ring[-2:]:
        ring.extend(ring[:2])
    return ring


def _owners(ends: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(ends) - 1), np.diff(ends))


class _Reader:
    def __init__(self, limits: Limits, sought: Sought) -> None:
        self._limits, self._sought, self._vertices = limits, sought, 0
        self._crs: CRS | None = None
        self._shapes = {kind: _Shapes(kind) for kind in _SHAPES}

    def with_shape(self, given: dict[str, Any]) -> dict[str, Any]:
        """Coordinates are put away as soon as they are parsed, since as lists they take many times the memory."""
        if "coordinates" not in map(str.lower, given):
            return given
        members = _members(given)
        if members["type"] not in _SHAPES or not (coordinates := members["coordinates"]):
            return given
        shapes = self._shapes[members["type"]]
        try:
            self._vertices += shapes.add(coordinates)
        except (TypeError, ValueError, OverflowError):
            return given
        check_vertices(self._vertices, self._limits, self._sought)
        return {key: _Added(shapes, shapes.count - 1) if v is coordinates else v for key, v in given.items()}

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
        with np.errstate(invalid="ignore"):  # a coordinate that is no number is refused later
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
        if members["type"] in _SHAPES and (isinstance(shape, _Added) or shape == []):
            return shape.among.made[shape.place] if shape else None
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
