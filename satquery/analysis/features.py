"""The user's points, lines and footprints on the grid: which of them a ground holds, and how much of each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import shapely
from pyproj import Geod

from satquery.analysis.coverage import Coverage, cover, outline_cells, split_at_pixels, summed
from satquery.errors import Cannot
from satquery.query.model import Features
from satquery.query.names import find_name, name_key
from satquery.sources.grid import Grid
from satquery.sources.user_layers import LayerFeatures, VectorLayer

_NUDGE = 1e-6  # pixels: a point on the line between two zones is then in just one
_BATCH = 50_000  # features


@dataclass(frozen=True)
class Pieces:
    """Features cut up by pixels: points, lines' parts in one pixel, or footprints' stretches along a row."""

    feature: np.ndarray
    start: np.ndarray  # in the flat grid
    stop: np.ndarray
    x: np.ndarray  # what decides its zone: its own place, or for a footprint one point inside it
    y: np.ndarray
    metres: np.ndarray

    def __getitem__(self, chosen: np.ndarray | slice) -> "Pieces":
        return Pieces(*(each[chosen] for each in vars(self).values()))

    @property
    def count(self) -> int:
        return len(np.unique(self.feature))

    def on(self, mask: np.ndarray) -> np.ndarray:
        """Whether each has any pixel in the mask."""
        flat = mask.reshape(-1)
        found, long = flat[self.start], np.flatnonzero(self.stop - self.start > 1)
        if len(long := long[np.argsort(self.start[long], kind="stable")]):
            last = self.stop[long] - 1  # reduceat cannot end past the array, so the last pixel is looked at apart
            found[long] = (
                np.logical_or.reduceat(flat, np.column_stack([self.start[long], last]).ravel())[::2] | flat[last]
            )
        return found

    def inside(self, shape: shapely.Geometry) -> np.ndarray:
        """The places of those that lie in a zone. They are in order of `y`."""
        if shape.is_empty:
            return np.empty(0, np.intp)
        left, top, right, bottom = shape.bounds
        first, last = np.searchsorted(self.y, [top - 1, bottom + 1])
        near = first + np.flatnonzero((self.x[first:last] > left - 1) & (self.x[first:last] < right + 1))
        own = shapely.from_wkb(shape.wkb)  # to prepare a shared one is not safe between threads
        return near[shapely.contains_xy(own, self.x[near] + _NUDGE, self.y[near] + _NUDGE * 0.7)]

    def painted(self, shape: tuple[int, int]) -> np.ndarray:
        """Every pixel that holds any of them."""
        mask, length = np.zeros(shape[0] * shape[1], bool), self.stop - self.start
        mask[self.start] = True
        for start, stop in zip(self.start[length > 1].tolist(), self.stop[length > 1].tolist(), strict=True):
            mask[start:stop] = True
        return mask.reshape(shape)


@dataclass(frozen=True)
class Affected:
    """The features that an answer counts, for its map and its exports."""

    layer: VectorLayer
    features: LayerFeatures  # whole, in the grid's pixels
    metres: np.ndarray  # of each line, what lies in the ground

    @classmethod
    def of(cls, layer: VectorLayer, grid: Grid, held: Pieces) -> "Affected":
        numbers, owner = np.unique(held.feature, return_inverse=True)
        every = layer.on(grid)
        attributes = {name: values[numbers] for name, values in every.attributes.items()}
        return cls(
            layer, replace(every, shapes=every.shapes[numbers], attributes=attributes), np.bincount(owner, held.metres)
        )


def chosen_features(layer: VectorLayer, wanted: Features, grid: Grid) -> np.ndarray:
    """Their places in `layer.on(grid)`."""
    features = layer.on(grid)
    if wanted.field is None or wanted.equals is None:
        return np.arange(len(features.shapes))
    held, owner = np.unique(
        features.attributes[find_name(wanted.field, layer.fields, "field")].astype(str), return_inverse=True
    )
    fits = np.isin([_plain(each) for each in held], [_plain(each) for each in wanted.equals])
    if len(held) and (absent := [each for each in wanted.equals if _plain(each) not in map(_plain, held)]):
        raise Cannot(
            f"No feature of {layer.name} on this image has the {wanted.field} “{absent[0]}”.",
            f"It has {', '.join(held[:12])}{' and more' * (len(held) > 12)}.",
        )
    return np.flatnonzero(fits[owner])


def _plain(value: str) -> str:
    try:
        return repr(float(value))
    except ValueError:
        return name_key(value)


def pieces_of(layer: VectorLayer, wanted: Features, grid: Grid) -> Pieces:
    numbers, shapes = chosen_features(layer, wanted, grid), layer.on(grid).shapes
    cut: Callable[[np.ndarray, Grid], Pieces] = {"points": _points, "lines": _lines, "polygons": _footprints}[
        layer.kind
    ]
    parts = []
    for start in range(0, max(len(numbers), 1), _BATCH):
        own = numbers[start : start + _BATCH]
        found = cut(shapes[own], grid)
        parts.append(replace(found, feature=own[found.feature].astype(np.int32)))
    every = Pieces(*(np.concatenate(each) for each in zip(*(vars(part).values() for part in parts), strict=True)))
    return every[np.argsort(every.y, kind="stable")]


def polygon_coverage(layer: VectorLayer, wanted: Features, grid: Grid) -> Coverage:
    """Their ground. Where they overlap it counts once, but for the pixels on a shared edge."""
    shapes = shapely.get_parts(layer.on(grid).shapes[chosen_features(layer, wanted, grid)])
    found = cover(shapely.multipolygons(shapes[shapely.area(shapes) > 0]), grid.shape)
    return summed([found] if found else [], grid.shape)[0]


def _in_one_pixel(feature: np.ndarray, places: np.ndarray, metres: np.ndarray, grid: Grid) -> Pieces:
    column, row = np.floor(places).astype(np.int64).T
    start = row * grid.width + column
    every = Pieces(feature, start, start + 1, places[:, 0], places[:, 1], metres)
    return every[(column >= 0) & (column < grid.width) & (row >= 0) & (row < grid.height)]


def _points(shapes: np.ndarray, grid: Grid) -> Pieces:
    places, feature = shapely.get_coordinates(shapes, return_index=True)
    return _in_one_pixel(feature, places, np.zeros(len(places)), grid)


def _lines(shapes: np.ndarray, grid: Grid) -> Pieces:
    parts, feature = shapely.get_parts(
        shapely.clip_by_rect(shapes, -1, -1, grid.width + 1, grid.height + 1), return_index=True
    )
    points, line = shapely.get_coordinates(parts, return_index=True)
    middle, step, start = split_at_pixels(points, line)
    lon, lat = grid.lonlat(*points.T)
    true = Geod(ellps="WGS84").inv(lon[:-1], lat[:-1], lon[1:], lat[1:])[2]
    per_pixel = true / np.maximum(np.hypot(*np.diff(points, axis=0).T), 1e-12)
    return _in_one_pixel(feature[line[start]], middle, np.hypot(*step.T) * per_pixel[start], grid)


def _footprints(shapes: np.ndarray, grid: Grid) -> Pieces:
    clipped = shapes.copy()
    crossing = ~shapely.contains_properly(shapely.box(0, 0, grid.width, grid.height), shapely.envelope(shapes))
    clipped[crossing] = shapely.intersection(shapes[crossing], shapely.box(0, 0, grid.width, grid.height))
    parts, feature = shapely.get_parts(clipped, return_index=True)
    parts, feature = parts[solid := shapely.area(parts) > 0], feature[solid]
    rings, part = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    keys, shares, filled_after = outline_cells(corners, ring, grid.shape, feature[part][ring])
    owner, place = np.divmod(keys, grid.width * grid.height)
    inner = np.flatnonzero(filled_after[:-1] & (np.diff(keys) > 1))  # the stretch up to the outline's next pixel
    owner = np.concatenate([owner[shares > 0], owner[inner]])
    start = np.concatenate([place[shares > 0], place[inner] + 1])
    stop = np.concatenate([place[shares > 0] + 1, place[inner] + np.diff(keys)[inner]])
    anchors = np.full((len(shapes), 2), np.nan)
    found, at = shapely.get_coordinates(shapely.point_on_surface(clipped), return_index=True)
    anchors[at] = found
    return Pieces(owner, start, stop, anchors[owner, 0], anchors[owner, 1], np.zeros(len(owner)))
