"""Outlines in longitude and latitude, as RFC 7946 asks: valid, cut at 180°, and with outer rings anticlockwise."""

import antimeridian
import numpy as np
import shapely

from satquery.sources.grid import Grid

_MAX_EDGE = 64  # pixels; a longer straight edge would bend in another projection
_DECIMALS = 8
_NEAR_A_POLE = 80  # degrees of latitude, from which every pixel's edge bends


def in_lonlat(shapes: np.ndarray, grid: Grid) -> np.ndarray:
    """A multipolygon for each of the outlines, which are in pixels."""
    _, latitudes = grid.lonlat(*grid.mesh(9))
    longest = 1 if np.nanmax(np.abs(latitudes)) > _NEAR_A_POLE else _MAX_EDGE
    kind, corners, (ring_ends, *ends) = shapely.to_ragged_array(shapes)
    points, ring_ends = _in_short_steps(corners, ring_ends, longest)
    lonlat = np.column_stack(grid.lonlat(*points.T)).round(_DECIMALS)
    placed = shapely.from_ragged_array(kind, lonlat, (ring_ends, *ends))
    west, _, east, _ = shapely.bounds(placed).T
    for index in np.flatnonzero((east - west > 180) | (east > 180) | (west < -180)):
        placed[index] = _cut(placed[index])
    # Edges that are straight in one projection can cross a neighbour's corner in another.
    invalid = ~shapely.is_valid(placed)
    placed[invalid] = _valid(placed[invalid])
    parts, owners = shapely.get_parts(shapely.orient_polygons(placed), return_index=True)
    return shapely.multipolygons(parts, indices=owners, out=np.full(len(placed), shapely.MultiPolygon()))


def _in_short_steps(corners: np.ndarray, ring_ends: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """As shapely.segmentize, without its check of each polygon, which costs more than all the rest."""
    edges = np.diff(corners, axis=0, append=corners[-1:])
    edges[ring_ends[1:] - 1] = 0
    steps = np.ceil(np.hypot(*edges.T) / longest).astype(np.intp).clip(1)
    ends = np.append(0, steps.cumsum())
    along = (np.arange(ends[-1]) - ends[:-1].repeat(steps)) / steps.repeat(steps)
    return corners.repeat(steps, axis=0) + edges.repeat(steps, axis=0) * along[:, None], ends[ring_ends]


def _cut(outline: shapely.Geometry) -> shapely.Geometry:
    """Ring by ring, since a hole may cross 180° too, or go round a pole."""
    pieces = []
    for polygon in shapely.get_parts(outline):
        shell, *holes = (_inside(ring) for ring in shapely.get_rings(polygon))
        pieces.append(shapely.difference(shell, shapely.union_all(holes)) if holes else shell)
    parts = shapely.get_parts(shapely.get_parts(shapely.union_all(pieces)))
    return shapely.multipolygons(parts[shapely.get_type_id(parts) == shapely.GeometryType.POLYGON])


def _inside(ring: shapely.LinearRing) -> shapely.Geometry:
    lon, lat = shapely.get_coordinates(ring).T
    onward = np.unwrap(lon, period=360)
    turns = round((onward[-1] - onward[0]) / 360)
    if not turns:
        return _in_range(shapely.Polygon(np.column_stack([onward, lat])))
    # It goes round a pole. The library takes the inside to be on the left.
    way = 1 if (turns > 0) == (lat.mean() > 0) else -1
    round_the_pole = shapely.Polygon(np.column_stack([(lon + 180) % 360 - 180, lat])[::way])
    return _valid(antimeridian.fix_polygon(round_the_pole, fix_winding=False, great_circle=False))


def _in_range(polygon: shapely.Polygon) -> shapely.Geometry:
    """Each turn of the globe is clipped out, and moved to between -180° and 180°."""
    west, _, east, _ = polygon.bounds
    pieces = []
    for turn in range(int((west + 180) // 360), int(np.ceil((east + 180) / 360))):
        clipped = shapely.intersection(_valid(polygon), shapely.box(360 * turn - 180, -90, 360 * turn + 180, 90))
        pieces.append(shapely.transform(clipped, lambda xy, turn=turn: (xy - (360 * turn, 0)).round(_DECIMALS)))
    return shapely.union_all(_valid(np.array(pieces)))


def _valid(shapes: shapely.Geometry | np.ndarray) -> shapely.Geometry | np.ndarray:
    return shapely.make_valid(shapes, method="structure", keep_collapsed=False)
