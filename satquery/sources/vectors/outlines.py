"""Carrying polygons between CRSs, with their edges kept in place, also across 180° and around a pole."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from satquery.sources.grid import Grid
from satquery.sources.vectors.features import Fault

_LONLAT = CRS("OGC:CRS84")
_STEP_DEGREES = 0.005  # a straight edge of this length bends by about a centimetre in another projection
_MAX_ADDED_VERTICES = 1_000_000
_SPARE_CROSSINGS = 10_000  # that an outline may have, beyond one for each corner
_MARGINS = (25, 1, 0)  # degrees around an image. Further off, a projection tears or folds.


def polygons_in(shape: BaseGeometry | None) -> list[shapely.Polygon]:
    if isinstance(shape, shapely.Polygon):
        return [] if shape.is_empty else [shape]
    return [polygon for part in getattr(shape, "geoms", ()) for polygon in polygons_in(part)]


def repair(shape: BaseGeometry) -> BaseGeometry:
    return shape if shape.is_valid else shapely.make_valid(shape, method="structure", keep_collapsed=False)


def check_crossings(shape: BaseGeometry, name: str) -> None:
    """Corners in no order cross about as often as the square of their number, and each crossing is work to repair."""
    points, rings = shapely.get_coordinates(shapely.get_rings(polygons_in(shape)), return_index=True)
    most = _SPARE_CROSSINGS + len(points)
    if len(points) ** 2 <= 2 * most:
        return
    edges = shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1)[rings[:-1] == rings[1:]])
    tree, met, tried = shapely.STRtree(edges), 0, 0
    # In batches that double and are spread along the outline, so that the count stops soon after the limit.
    for batch in np.split(np.random.default_rng(0).permutation(edges), 2 ** np.arange(len(edges).bit_length())):
        ours, theirs = tree.query(batch)
        if (tried := tried + len(ours)) > 20 * most:
            return  # long spikes, whose boxes overlap though they seldom cross
        met += int(shapely.crosses(batch[ours], edges[theirs]).sum())
        if met > 2 * most:
            fix = "put its corners in order along the boundary, or draw it again"
            raise Fault(f"has an outline, of {name}, that crosses itself over {most:,} times; {fix}")


def united(shapes: Sequence[BaseGeometry]) -> BaseGeometry:
    """The union of valid shapes. `union_all` would take each apart, and join a repair's many pieces again."""
    left = np.array([shape for shape in shapes if not shape.is_empty] or [shapely.Polygon()])
    while len(left) > 1:
        left = np.append(shapely.union(left[:-1:2], left[1::2]), left[len(left) // 2 * 2 :])
    return left[0]


def in_lonlat(polygons: np.ndarray, crs: CRS) -> np.ndarray:
    """The polygons in WGS 84. Coordinates that are no place in `crs` come out infinite.

    In a projected CRS they must be valid: GEOS silently drops a part of one that crosses itself when it adds vertices.
    """
    if crs.equals(_LONLAT, ignore_axis_order=True):
        return polygons
    unit = crs.axis_info[0].unit_conversion_factor * (1 if crs.is_geographic else 1 / 6_371_000)  # in radians
    if crs.is_projected:
        polygons = shapely.segmentize(polygons, _step(polygons, np.radians(_STEP_DEGREES) / unit))
    move = Transformer.from_crs(crs, _LONLAT, always_xy=True).transform
    points = shapely.get_coordinates(polygons)
    moved = np.column_stack(move(points[:, 0], points[:, 1]))
    return shapely.set_coordinates(polygons.copy(), moved)


def unbroken(polygon: BaseGeometry) -> BaseGeometry:
    """A polygon in degrees whose edges take the short way, so that one across 180° runs on past it."""
    west, _, east, _ = polygon.bounds
    if east - west <= 180:
        return polygon
    if not isinstance(polygon, shapely.Polygon):
        return united([repair(unbroken(part)) for part in polygons_in(polygon)])
    shell = _enclose(polygon.exterior)
    holes = [translate(_enclose(ring), turn) for ring in polygon.interiors for turn in (-360, 0, 360)]
    return repair(shell).difference(shapely.union_all([repair(hole) for hole in holes])) if holes else shell


def _enclose(ring: shapely.LinearRing) -> shapely.Polygon:
    lon, lat = shapely.get_coordinates(ring).T
    onward = lon - 360 * np.concatenate([[0], np.cumsum(np.round(np.diff(lon) / 360))])
    closes = abs(onward[-1] - onward[0]) < 180
    if closes and (short := shapely.Polygon(np.column_stack([onward, lat]))).area > 0:
        return short
    if closes or (abs(np.diff(lon)) > 360 - 1e-6).any():  # an edge that is meant to span the world
        return shapely.Polygon(ring)
    pole = 90 if lat.mean() > 0 else -90
    return shapely.Polygon([*zip(onward, lat, strict=True), (onward[-1], pole), (onward[0], pole)])


def in_pixels(shapes: list[BaseGeometry], grid: Grid) -> list[BaseGeometry]:
    """Shapes in degrees, as columns and rows. What lies far outside the grid is cut off, and may leave nothing."""
    projection = _Projection(grid)
    reaches = [projection.reach(margin) for margin in _MARGINS]
    nearby = [_within(shape, reaches[0]) for shape in shapes]
    step = _step(np.array(nearby), _STEP_DEGREES)

    def placed(shape: BaseGeometry) -> BaseGeometry:
        for reach in reaches:
            dense = shapely.segmentize(_within(shape, reach), step)
            points = projection.pixels(shapely.get_coordinates(dense))
            if np.isfinite(points).all():
                return repair(shapely.set_coordinates(dense, points))
        return shapely.Polygon()

    return [shape if shape.is_empty else placed(shape) for shape in nearby]


class _Projection:
    """From degrees to a grid's pixels, with longitudes that run on past 180° where the grid does."""

    def __init__(self, grid: Grid) -> None:
        crs = CRS.from_user_input(grid.crs)
        self._grid = grid
        # In two steps, since a change of datum wraps longitudes whatever it is told.
        self._datum = Transformer.from_crs(_LONLAT, crs.geodetic_crs, always_xy=True)
        self._plane = Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True, force_over=True)
        nodes: Any = grid.mesh(21)  # Affine takes arrays, though its annotations do not say so
        x, y = grid.transform @ nodes
        x, y = self._plane.transform(x, y, direction="INVERSE")
        lon, lat = self._shift(x, y, "INVERSE")
        on_earth = np.isfinite(lon) & np.isfinite(lat)
        centre = lon[10, 10] if on_earth[10, 10] else 0.0
        lon, lat = lon[on_earth], lat[on_earth]
        if lon.size and np.ptp(lon) > 180:
            lon = lon - 360 * np.round((lon - centre) / 360)
        self._centre = centre
        self._bounds = (lon.min(), lat.min(), lon.max(), lat.max()) if lon.size else (0, 0, 0, 0)

    def reach(self, margin: float) -> shapely.Polygon:
        west, south, east, north = self._bounds
        if east - west > 180:  # the whole world, or around a pole
            west, east = self._centre - 180, self._centre + 180
        return shapely.box(
            max(west - margin, self._centre - 180),
            max(south - margin, -90),
            min(east + margin, self._centre + 180),
            min(north + margin, 90),
        )

    def pixels(self, points: np.ndarray) -> np.ndarray:
        x, y = self._plane.transform(*self._shift(points[:, 0], points[:, 1], "FORWARD"))
        with np.errstate(invalid="ignore"):
            return np.column_stack(~self._grid.transform @ (x, y))

    def _shift(self, lon: np.ndarray, lat: np.ndarray, direction: str) -> tuple[np.ndarray, np.ndarray]:
        x, y = self._datum.transform(lon, lat, direction=direction)
        with np.errstate(invalid="ignore"):
            return x - 360 * np.round((x - lon) / 360), y


def _within(shape: BaseGeometry, box: shapely.Polygon) -> BaseGeometry:
    """The part inside the box, in the box's longitudes."""
    if shape.is_empty or box.contains(shape):
        return shape
    (west, _, east, _), (left, _, right, _) = shape.bounds, box.bounds
    turns = range(int(np.ceil((left - east) / 360)), int(np.floor((right - west) / 360)) + 1)
    return united([shapely.MultiPolygon(polygons_in(repair(translate(shape, 360 * turn)) & box)) for turn in turns])


def _step(shapes: np.ndarray, finest: float) -> float:
    return max(finest, shapely.length(shapes).sum() / _MAX_ADDED_VERTICES)
