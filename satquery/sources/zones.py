"""The user's boundaries: named polygons, from a vector file to the pixels of any grid."""

import os
import threading
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import shapely
from cachetools import LRUCache, cached
from pyproj.exceptions import ProjError
from shapely.affinity import scale
from shapely.geometry.base import BaseGeometry

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources.files.version import version_of
from satquery.sources.grid import Grid
from satquery.sources.vectors.features import Fault, Features, beside, check_size, check_vertices, list_names, refusal
from satquery.sources.vectors.formats import GIVE, layers_in
from satquery.sources.vectors.layers import read_chosen
from satquery.sources.vectors.outlines import (
    check_crossings,
    in_lonlat,
    in_pixels,
    polygons_in,
    repair,
    unbroken,
    united,
)
from satquery.sources.vectors.upload import ZonesUpload
from satquery.sources.vectors.zone_fields import name_field, text_fields
from satquery.sources.vectors.zone_names import zone_names

_CACHED_VERTICES = 4_000_000  # about 100 MB in each of the two caches


@dataclass(frozen=True, eq=False)
class Zones:
    name: str  # the file's
    names: tuple[str, ...]
    warnings: tuple[str, ...]
    shapes: tuple[BaseGeometry, ...] = field(repr=False)  # one for each name: in WGS 84, or in `pixels`
    pixels: tuple[int, int] | None = None  # the width and height of the picture that they were drawn on
    named_by: str | None = None  # one of `fields`, or None if the zones are numbered
    fields: tuple[str, ...] = ()
    layer: str | None = None  # one of `layers`, if the file has several
    layers: tuple[str, ...] = ()

    def on(self, grid: Grid) -> dict[str, BaseGeometry]:
        """Each zone in the grid's columns and rows, or an empty shape if it is beyond the projection's reach.

        Give a whole image's grid: one that no zone meets is refused.
        """
        return dict(zip(self.names, _project(self, grid), strict=True))

    def meets(self, name: str, grid: Grid) -> bool:
        return shapely.clip_by_rect(self.on(grid)[name], 0, 0, grid.width, grid.height).area > 0


def open_zones(given: str | os.PathLike[str], limits: Limits, wanted: str | None = None) -> Zones:
    """The same object for as long as the file stays the same, so that it can be part of a cache's key.

    `wanted` is the field that names the zones, a layer, or both as layer/field.
    """
    if not isinstance(given, str | os.PathLike):
        raise SatQueryError("invalid_option", f"zones is a {type(given).__name__}; give the path of a vector file.")
    if not isinstance(wanted, str | None):
        raise SatQueryError("invalid_option", f"zone_field is a {type(wanted).__name__}; give a field's name as text.")
    path = Path(given).absolute()
    try:
        if not path.is_file():
            if isinstance(given, ZonesUpload):
                raise Fault("is no longer on the server; attach or draw it again")
            raise refusal(os.fspath(given), f"{'is no file' if path.exists() else 'does not exist'}; {GIVE}")
        check_size(path.stat().st_size, limits)
        paths = (path,) if isinstance(given, ZonesUpload) else (path, *beside(path))
        return _open(paths, version_of(paths), wanted or None, limits)
    except Fault as fault:
        raise refusal(path.name, str(fault), fault.choices) from None
    except OSError as error:
        raise refusal(path.name, f"cannot be read ({error.strerror}); give a file that can") from None


def _weight(shapes: tuple[BaseGeometry, ...]) -> int:
    """At least a sixteenth of a cache, and at most all of it."""
    return int(np.clip(shapely.get_num_coordinates(shapes).sum(), _CACHED_VERTICES // 16, _CACHED_VERTICES))


@cached(LRUCache(_CACHED_VERTICES, lambda zones: _weight(zones.shapes)), lock=threading.Lock())
def _open(paths: tuple[Path, ...], version: Hashable, wanted: str | None, limits: Limits) -> Zones:
    with layers_in(paths, limits) as layers:
        layer, features, chosen = read_chosen(layers, wanted)
    zones = _gather(features, paths[0].name, chosen, limits)
    if len(layers) == 1:
        return zones
    return replace(zones, layer=layer.name, layers=tuple(each.name for each in layers))


def _gather(features: Features, file: str, chosen: str | None, limits: Limits) -> Zones:
    check_vertices(int(shapely.get_num_coordinates(features.shapes).sum()), limits)
    parts = [polygons_in(shape) for shape in features.shapes]
    kept = [index for index, polygons in enumerate(parts) if polygons]
    texts = text_fields({key: values[kept] for key, values in features.fields.items()})
    if chosen is not None and chosen not in texts:
        raise Fault(f"has no names in its field {chosen!r}; choose another")
    chosen = name_field(texts) if chosen is None else chosen
    names = zone_names(texts, chosen, len(kept))
    if (count := len(set(names))) > limits.max_zones:
        raise Fault(f"has {count:,} zones, over {limits.max_zones:,} (limits.max_zones); keep only those needed")

    owners = [name for name, index in zip(names, kept, strict=True) for _ in parts[index]]
    polygons: list[BaseGeometry] = [polygon for index in kept for polygon in parts[index]]
    if not (abs(shapely.get_coordinates(polygons)) < 1e9).all():
        raise Fault("has coordinates that are no place on Earth; export it again in WGS 84")
    mended: list[str] = []
    # In degrees, an outline across 180° only seems invalid, so there the repair waits.
    if features.pixels or (features.crs and features.crs.is_projected):
        owners, polygons = _valid(owners, polygons, mended)
    if polygons and not features.pixels:
        owners, polygons = _valid(owners, map(unbroken, _on_earth(np.array(polygons), features)), mended)
    grouped: dict[str, list[BaseGeometry]] = {name: [] for name in names}
    for name, polygon in zip(owners, polygons, strict=True):
        grouped[name].append(polygon)
    shapes = {name: united(pieces) for name, pieces in grouped.items() if pieces}
    if not shapes:
        raise Fault("has no polygons that enclose any ground; draw the zones again")

    warnings = [f"{file}: {note}." for note in features.notes]
    if skipped := len(parts) - len(kept):
        others = [index for index, polygons in enumerate(parts) if not polygons]
        called = text_fields({chosen: features.fields[chosen][others]}).get(chosen, []) if chosen else []
        which = f" ({list_names(list(filter(None, called)))})" if called else ""
        warnings.append(f"{file}: {skipped:,} of {len(parts):,} features are not polygons, and were skipped{which}.")
    if flat := [name for name in grouped if name not in shapes]:
        warnings.append(f"{file}: no ground is enclosed by {list_names(flat)}, so that was skipped.")
    if mended := [name for name in dict.fromkeys(mended) if name in shapes]:
        warnings.append(f"{file}: an invalid outline was repaired in {list_names(mended)}.")
    return Zones(file, tuple(shapes), tuple(warnings), tuple(shapes.values()), features.pixels, chosen, tuple(texts))


def _valid(
    owners: list[str], shapes: Iterable[BaseGeometry], mended: list[str]
) -> tuple[list[str], list[BaseGeometry]]:
    """Valid shapes that enclose ground, and the zone of each. A zone that needed repair is added to `mended`."""
    names, kept = [], []
    for name, shape in zip(owners, shapes, strict=True):
        if not shape.is_valid:
            check_crossings(shape, name)
            shape = repair(shape)
            mended.append(name)
        if not shape.is_empty:
            names.append(name)
            kept.append(shape)
    return names, kept


def _on_earth(polygons: np.ndarray, features: Features) -> np.ndarray:
    if features.crs is not None:
        try:
            polygons = in_lonlat(polygons, features.crs)
        except ProjError:
            raise Fault("has a crs that cannot be turned into WGS 84; export it in WGS 84") from None
    lon, lat = abs(shapely.get_coordinates(polygons)).max(axis=0)
    if lon <= 361 and lat <= 90.001:
        return polygons
    if lon <= 90 and lat <= 180:
        raise Fault("has latitudes past 90°; write each point as longitude, then latitude")
    cause = "that do not fit its crs" if features.crs else "that are not degrees, and no crs"
    raise Fault(f"has coordinates {cause}; export it in WGS 84 (EPSG:4326), or with its crs, a shapefile's .prj")


@cached(LRUCache(_CACHED_VERTICES, _weight), lock=threading.Lock())
def _project(zones: Zones, grid: Grid) -> tuple[BaseGeometry, ...]:
    if zones.pixels:
        return _on_picture(zones, zones.pixels, grid)
    if (footprint := grid.footprint()) is None:
        raise refusal(
            zones.name, "cannot be placed on an image without georeferencing; use a GeoTIFF, or draw the zones"
        )
    shapes = in_pixels(list(zones.shapes), grid)
    if not _meet(shapes, grid):
        theirs, ours = _span(*shapely.total_bounds(zones.shapes)), _span(*footprint)
        raise refusal(
            zones.name,
            f"misses the image: it covers {theirs}, and the image {ours}; give zones of this place, longitude first",
        )
    return tuple(shapes)


def _on_picture(zones: Zones, size: tuple[int, int], grid: Grid) -> tuple[BaseGeometry, ...]:
    if grid.georeferenced:
        cause = "was drawn on a picture without georeferencing, and cannot be placed on this image"
        raise refusal(zones.name, f"{cause}; remove the zones, or draw them again")
    shapes = [scale(shape, grid.width / size[0], grid.height / size[1], origin=(0, 0)) for shape in zones.shapes]
    if not _meet(shapes, grid):
        raise refusal(zones.name, "misses the image; draw the zones on the picture")
    return tuple(shapes)


def _meet(shapes: list[BaseGeometry], grid: Grid) -> bool:
    frame = shapely.box(0, 0, grid.width, grid.height)
    return any(frame.intersects(shape) and not frame.touches(shape) for shape in shapes)


def _span(west: float, south: float, east: float, north: float) -> str:
    return f"longitude {west:.2f} to {east:.2f} and latitude {south:.2f} to {north:.2f}"
