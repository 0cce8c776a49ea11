"""A layer of points, lines or polygons, and its features under any grid."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import shapely
from affine import Affine
from cachetools import LRUCache, cached
from rasterio.crs import CRS

from satquery.config import Limits
from satquery.query.names import name_key
from satquery.sources.given_layers import GivenLayer
from satquery.sources.grid import WGS84, Grid
from satquery.sources.layer_extent import PlacedLayer
from satquery.sources.vectors.features import Box, Fault, Features, list_names
from satquery.sources.vectors.formats import layers_in
from satquery.sources.vectors.layers import FileLayer
from satquery.sources.vectors.outlines import check_crossings

Kind = Literal["points", "lines", "polygons"]
_KINDS: tuple[Kind, ...] = ("points", "lines", "polygons")  # by their dimensions
_SAMPLE = 1000  # features that are read to learn a layer's kind and fields
_OFFERED = 20
_SAMPLED, _SUGGESTED = 1000, 40  # features whose values are counted, and how many are kept of each field
_STEP_M = 500  # a straight edge of this length bends by about a centimetre in another projection
_MAX_ADDED_VERTICES = 1_000_000
_CACHED_VERTICES = 8_000_000
_VERTICES_A_FEATURE = 15  # what a shape weighs besides its coordinates
_DEGREE_M = 111_000


@dataclass(frozen=True, eq=False)
class LayerFeatures:
    shapes: np.ndarray  # of shapely geometries, in a grid's columns and rows; polygons are valid, and none is clipped
    attributes: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class VectorLayer(PlacedLayer):
    kind: Kind
    fields: tuple[str, ...]
    stored: FileLayer = field(repr=False)
    limits: Limits = field(repr=False)
    folder: TemporaryDirectory[str] = field(repr=False)  # held so that the checked copy lasts as long as the layer

    @cached_property
    def common_values(self) -> dict[str, list[str]]:
        """Of each field, among the file's first features."""
        common = {}
        for name, values in self.stored.read(max_features=_SAMPLED).fields.items():
            held = Counter(str(each) for each in values[:_SAMPLED] if each is not None and each == each and each != "")
            common[name] = [value for value, _ in held.most_common(_SUGGESTED)]
        return common

    def on(self, grid: Grid) -> LayerFeatures:
        """The features that meet the grid, which may be none."""
        try:
            return _on(self, grid)
        except Fault as fault:
            raise self.given.refusal(str(fault)) from None


def open_vector_layer(given: GivenLayer, paths: Sequence[Path], limits: Limits) -> VectorLayer:
    folder = TemporaryDirectory(prefix="satquery-")
    try:
        with layers_in(paths, limits, sought="any", folder=Path(folder.name)) as layers:
            stored = _chosen(given, layers)
            sample, bounds = stored.read(max_features=_SAMPLE), stored.bounds()
        if sample.pixels:
            raise Fault("was drawn on a picture without georeferencing; use it as zones")
        if bounds is None:
            raise Fault("has no features with a place; export it again with its points, lines or polygons")
        if not len(shapes := sample.shapes[_present(sample.shapes)]):
            shapes = stored.read(max_features=limits.max_layer_features).shapes
        kind, extent = _kind(shapes[_present(shapes)]), _extent(bounds, sample)
    except BaseException:
        folder.cleanup()
        raise
    warnings = tuple(f"{given.file}: {note}." for note in sample.notes)
    return VectorLayer(given, extent, warnings, kind, tuple(sample.fields), stored, limits, folder)


def _chosen(given: GivenLayer, layers: Sequence[FileLayer]) -> FileLayer:
    """The one that is asked for, or has the user's name for it, or is alone."""
    if not (held := [each for each in layers if each.count]):
        raise Fault("has no features; export it again with its points, lines or polygons")
    named = [each for each in held if each.name == given.part]
    named = named or [each for each in held if name_key(each.name) == name_key(given.part or given.name)]
    if len(found := named or ([] if given.part else held)) == 1:
        return found[0]
    names = [each.name for each in held if each.name][:_OFFERED]
    cause = f"has no layer {given.part[:60]!r}" if given.part else "holds several layers"
    fix = f"choose one of {list_names(names, _OFFERED)}" if names else "name none"
    raise given.refusal(f"{cause}; {fix}", names)


def _present(shapes: np.ndarray) -> np.ndarray:
    return np.asarray(shapely.get_num_coordinates(shapes) > 0)


def _kind(shapes: np.ndarray, known: Kind | None = None) -> Kind:
    parts = shapes
    while (nested := shapely.get_type_id(parts) == shapely.GeometryType.GEOMETRYCOLLECTION).any():
        parts = np.concatenate([parts[~nested], shapely.get_parts(parts[nested])])
    dimensions = set(np.unique(shapely.get_dimensions(parts)).tolist())
    kinds = [kind for number, kind in enumerate(_KINDS) if number in dimensions or kind == known]
    if not kinds:
        raise Fault("has no features with a place; export it again with its points, lines or polygons")
    if len(kinds) > 1:
        raise Fault(f"mixes {' and '.join(kinds)}; save each kind as a file of its own")
    return kinds[0]


def _extent(bounds: Box, sample: Features) -> Grid:
    crs = CRS.from_wkt(sample.crs.to_wkt()) if sample.crs else WGS84
    x, y = abs(np.reshape(bounds, (2, 2))).max(axis=0)
    if not (x < 1e9 and y < 1e9):
        raise Fault("has coordinates that are no place on Earth; export it again in WGS 84")
    if crs.is_geographic and (x > 361 or y > 90.001):
        if x <= 90 and y <= 180:
            raise Fault("has latitudes past 90°; write each point as longitude, then latitude")
        cause = "that do not fit its crs" if sample.crs else "that are not degrees, and no crs"
        raise Fault(f"has coordinates {cause}; export it in WGS 84 (EPSG:4326), or with its crs, a shapefile's .prj")
    west, south, east, north = np.add(bounds, np.array([-1, -1, 1, 1]) * 0.01 / _unit_m(crs))  # one point has a size
    return Grid(1, 1, Affine(east - west, 0, west, 0, south - north, north), crs)


def _unit_m(crs: CRS) -> float:
    return _DEGREE_M if crs.is_geographic else float(crs.linear_units_factor[1])


def _weight(features: LayerFeatures) -> int:
    """At least a thirty-second of the cache, and at most all of it."""
    vertices = shapely.get_num_coordinates(features.shapes).sum() + _VERTICES_A_FEATURE * len(features.shapes)
    return int(np.clip(vertices, _CACHED_VERTICES // 32, _CACHED_VERTICES))


@cached(LRUCache(_CACHED_VERTICES, _weight), lock=threading.Lock())
def _on(layer: VectorLayer, grid: Grid) -> LayerFeatures:
    if not grid.georeferenced:
        layer.require_on(grid)
    if (boxes := _boxes(layer, grid)) is None:
        return LayerFeatures(np.empty(0, object), {name: np.empty(0, object) for name in layer.fields})
    (around, sought), most = boxes, layer.limits.max_layer_features
    features = layer.stored.read(bbox=sought, max_features=most + 1)
    if len(features.shapes) > most:
        fix = "keep only those needed, or use a smaller image"
        raise Fault(f"has over {most:,} features under the image (limits.max_layer_features); {fix}")
    present = _present(features.shapes)
    _kind(features.shapes[present], layer.kind)
    placed = _in_pixels(features.shapes[present], layer, grid, around)
    kept = _meeting(placed, grid)
    return LayerFeatures(placed[kept], {name: values[present][kept] for name, values in features.fields.items()})


def _boxes(layer: VectorLayer, grid: Grid) -> tuple[Box, Box] | None:
    """In the layer's own coordinates, one around the grid, and one to read: every longitude, if it is across 180°."""
    x, y = layer.locate(grid, *grid.mesh(33))
    if not (reached := np.isfinite(x)).any():
        return None
    x, y = x[reached], y[reached]
    left, right = x.min() - np.ptp(x) / 100, x.max() + np.ptp(x) / 100
    top, bottom = y.min() - np.ptp(y) / 100, y.max() + np.ptp(y) / 100
    turns = [turn for turn in layer.turns if left + turn <= 1 and right + turn >= 0]
    if not turns or top > 1 or bottom < 0:
        return None

    def box(first: float, last: float) -> Box:
        return (*(layer.extent.transform @ (left + first, bottom)), *(layer.extent.transform @ (right + last, top)))

    return box(turns[0], turns[0]), box(turns[0], turns[-1])


def _unbroken(shapes: np.ndarray, centre: float) -> np.ndarray:
    """Shapes in degrees, each on the turn of the globe that is nearest `centre`, and running on past 180°."""
    west, _, east, _ = shapely.bounds(shapes).T
    for at in np.flatnonzero(east - west > 180):
        points = shapely.get_coordinates(shapes[at])
        onward = np.unwrap(points[:, 0], period=360)
        if np.ptp(onward) <= 180:  # else it does go round the world
            shapes[at] = shapely.set_coordinates(shapes[at], np.column_stack([onward, points[:, 1]]))
            west[at], east[at] = onward.min(), onward.max()
    turns = 360 * np.round((centre - (west + east) / 2) / 360)
    points, owners = shapely.get_coordinates(shapes[turns != 0], return_index=True)
    points[:, 0] += turns[turns != 0][owners]
    shapes[turns != 0] = shapely.set_coordinates(shapes[turns != 0], points)
    return shapes


def _in_pixels(shapes: np.ndarray, layer: VectorLayer, grid: Grid, box: Box) -> np.ndarray:
    crs = layer.extent.crs
    assert crs is not None
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    own = Grid(2, 2, Affine.translation(x - 1, y - 1), crs)  # centred here, so that longitudes take the right turn
    shapes = _unbroken(shapes, x) if crs.is_geographic else shapes

    def moved(points: np.ndarray) -> np.ndarray:
        return np.column_stack(own.locate_in(grid, points[:, 0] - (x - 1), points[:, 1] - (y - 1)))

    if layer.kind != "points" and crs != grid.crs:
        lengths = shapely.length(shapes)
        step = max(_STEP_M / _unit_m(crs), lengths.sum() / _MAX_ADDED_VERTICES)
        long = lengths > step
        # GEOS drops a part of an outline that crosses itself when it adds vertices.
        shapes[long] = shapely.segmentize(_valid(shapes[long], layer.kind), step)
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    points = moved(points)
    torn = np.unique(owners[~np.isfinite(points).all(axis=1)])  # they run on beyond the projection's reach
    placed = shapely.set_coordinates(shapes.copy(), np.nan_to_num(points))
    placed[torn] = shapely.transform(shapely.clip_by_rect(shapes[torn], *box), moved)
    return _valid(placed, layer.kind)


def _valid(shapes: np.ndarray, kind: Kind) -> np.ndarray:
    if kind == "polygons" and (broken := ~shapely.is_valid(shapes)).any():
        for shape in shapes[broken & (shapely.get_num_coordinates(shapes) > 100)]:
            check_crossings(shape, "one feature")
        shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    return shapes


def _meeting(shapes: np.ndarray, grid: Grid) -> np.ndarray:
    left, top, right, bottom = shapely.bounds(shapes).T
    meets = (left >= 0) & (top >= 0) & (right <= grid.width) & (bottom <= grid.height)
    meets[~meets] = shapely.intersects(shapes[~meets], shapely.box(0, 0, grid.width, grid.height))
    return np.asarray(meets)
