"""The ground that imagery is sought for."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import Geod, Transformer
from rasterio.crs import CRS
from rasterio.features import geometry_mask
from shapely.geometry.base import BaseGeometry

from satquery.config import Config
from satquery.errors import SatQueryError
from satquery.sources.catalogue.coordinates import is_coordinates, parse_place
from satquery.sources.grid import Grid
from satquery.sources.opener import open_scene
from satquery.sources.source import Source
from satquery.sources.vectors.upload import ZonesUpload
from satquery.sources.zones import open_zones

PIXEL_M = 10
_SNAP_M = 20  # Sentinel-2's tiles start on multiples of it, so no pixel is resampled within one UTM zone
_LEAST_M = 100
_VECTORS = (".geojson", ".json", ".gpkg", ".shp", ".kml", ".kmz")
_FORMS = (
    "give west,south,east,north in degrees, a longitude, latitude and radius such as -0.38,39.42,5km, "
    "a file of boundaries, or a georeferenced image"
)

AreaInput = Sequence[float] | str | os.PathLike[str] | Source


@dataclass(frozen=True)
class Area:
    box: tuple[float, float, float, float]  # west, south, east, north; all that a catalogue is told
    grid: Grid  # in the UTM zone of its centre
    outline: BaseGeometry  # in the grid's CRS

    def inside(self, grid: Grid) -> np.ndarray:
        """On its own grid, or a reduction of it."""
        reduced = grid.shape != self.grid.shape
        return geometry_mask([self.outline], grid.shape, grid.transform, all_touched=reduced, invert=True)

    def under(self, footprint: BaseGeometry) -> BaseGeometry:
        """The part of the outline that a tile covers. A footprint across 180° may be split there, or not."""
        west, south, east, north = self.box
        near = shapely.box(west, south, east + 360 * (east < west), north).buffer(0.05, join_style="mitre")
        pieces = []
        for part in shapely.get_parts(footprint):
            if part.geom_type == "Polygon" and not part.is_empty:
                lon, lat = shapely.get_coordinates(part.exterior).T
                lon = np.unwrap(lon, period=360)
                ring = np.column_stack([lon - 360 * round((lon.mean() - west) / 360), lat])
                pieces.append(shapely.make_valid(shapely.Polygon(ring)).intersection(near))
        # Far from the area, its UTM zone has no coordinates.
        return _project(shapely.union_all(pieces), self.grid.crs).intersection(self.outline)


def area_of(given: AreaInput, config: Config) -> Area:
    outline = _outline(given, config)
    lon, lat = shapely.get_coordinates(outline).T
    centre = np.degrees(np.angle(np.exp(1j * np.radians(lon)).mean()))  # also right across 180°
    lon = (lon - centre + 180) % 360 - 180 + centre
    too_large = f"over {config.catalogue.max_km2:,g} km² (catalogue.max_km2); choose a smaller one"
    if np.ptp(lat) > 10 or np.ptp(lon) > 20:  # past this, one UTM zone cannot even measure it
        raise _refusal(f"spans {np.ptp(lon):.0f}° by {np.ptp(lat):.0f}°, which is {too_large}")
    zone = int((lon.min() + lon.max()) / 2 + 180) % 360 // 6 + 1
    crs = CRS.from_epsg((32600 if lat.min() + lat.max() >= 0 else 32700) + zone)
    outline = _project(outline, crs)
    left, bottom, right, top = outline.bounds
    if (km2 := (right - left) * (top - bottom) / 1e6) > config.catalogue.max_km2:
        raise _refusal(f"lies in a box of {km2:,.0f} km², {too_large}")
    if min(right - left, top - bottom) < _LEAST_M:
        raise _refusal(f"is under {_LEAST_M} m across, and a pixel is {PIXEL_M} m; choose a larger one")
    # Rounded first, so that an image's own footprint gives its own grid again.
    left, bottom = (math.floor(round(edge) / _SNAP_M) * _SNAP_M for edge in (left, bottom))
    right, top = (math.ceil(round(edge) / _SNAP_M) * _SNAP_M for edge in (right, top))
    grid = Grid((right - left) // PIXEL_M, (top - bottom) // PIXEL_M, Affine(PIXEL_M, 0, left, 0, -PIXEL_M, top), crs)
    west, east = (round(float((edge + 180) % 360 - 180), 6) for edge in (lon.min() + 1e-9, lon.max() - 1e-9))
    return Area((west, round(float(lat.min()), 6), east, round(float(lat.max()), 6)), grid, outline)


def _outline(given: Any, config: Config) -> BaseGeometry:
    if isinstance(given, Source):
        return _footprint(given, config)
    if isinstance(given, str) and not os.path.lexists(given) and is_coordinates(given):
        return _outline(parse_place(given), config)
    if isinstance(given, ZonesUpload):
        return _zones(given, config)
    if isinstance(given, str | os.PathLike):
        if not os.path.lexists(given):
            raise _refusal(f"{os.fspath(given)[:80]!r} is no file, and names of places are not looked up; {_FORMS}")
        if Path(given).suffix.lower() in _VECTORS:
            return _zones(given, config)
        try:
            return _footprint(Source(Path(given)), config)
        except SatQueryError as error:
            if error.code != "unreadable_image" or Path(given).suffix.lower() != ".zip":
                raise
            return _zones(given, config)
    try:
        numbers = [float(each) for each in given]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) not in (3, 4):
        raise _refusal(f"{given!r:.80} is not a place; {_FORMS}")
    return _box(*numbers) if len(numbers) == 4 else _circle(*numbers)


def _box(west: float, south: float, east: float, north: float) -> BaseGeometry:
    _require_on_earth(west, south)
    _require_on_earth(east, north)
    if south >= north or 0 <= west - east < 180:
        raise _refusal(f"{west:g},{south:g},{east:g},{north:g} is not in the order west,south,east,north; reorder it")
    return shapely.box(west, south, east + 360 * (east < west), north)


def _circle(lon: float, lat: float, km: float) -> BaseGeometry:
    _require_on_earth(lon, lat)
    if not 0 < km < math.inf:
        raise _refusal(f"has a radius of {km:g} km; give one above 0")
    bearings = np.arange(0, 360, 2.0)
    each = np.ones_like(bearings)
    lons, lats, _ = Geod(ellps="WGS84").fwd(lon * each, lat * each, bearings, min(km, 2000) * 1000 * each)
    return shapely.Polygon(np.column_stack([(lons - lon + 180) % 360 - 180 + lon, lats]))


def _footprint(source: Source, config: Config) -> BaseGeometry:
    grid = open_scene(source, config.limits).grid
    if not grid.georeferenced:
        raise _refusal(f"cannot be taken from {source.title}, which is not georeferenced; give coordinates instead")
    lon, lat = grid.lonlat(
        *shapely.get_coordinates(shapely.box(0, 0, 1, 1).segmentize(0.05)).T * [[grid.width], [grid.height]]
    )
    if not np.isfinite(lon).all():
        raise _refusal(f"cannot be taken from {source.title}, which reaches off the Earth; give coordinates instead")
    return shapely.Polygon(np.column_stack([np.unwrap(lon, period=360), lat]))


def _zones(path: str | os.PathLike[str], config: Config) -> BaseGeometry:
    zones = open_zones(path, config.limits, path.field if isinstance(path, ZonesUpload) else None)
    if zones.pixels:
        raise _refusal(f"cannot be taken from {zones.name}, which was drawn on a plain picture; give coordinates")
    return shapely.union_all(zones.shapes)


def _require_on_earth(lon: float, lat: float) -> None:
    if not (abs(lon) <= 180 and abs(lat) <= 90):
        raise _refusal(
            f"has longitude {lon:g} and latitude {lat:g}, which is no place; give degrees, and check their order"
        )


def _project(lonlat: BaseGeometry, crs: CRS | None) -> BaseGeometry:
    assert crs
    step = Transformer.from_crs("EPSG:4326", crs.to_wkt(), always_xy=True)
    return shapely.make_valid(shapely.transform(lonlat.segmentize(0.02), step.transform, interleaved=False))


def _refusal(fault: str) -> SatQueryError:
    return SatQueryError("invalid_option", f"The area {fault}.")
