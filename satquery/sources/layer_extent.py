"""What every layer of the user's has: a name, and an extent that an image may or may not lie in."""

from dataclasses import dataclass, field

import numpy as np
import shapely
from pyproj.exceptions import ProjError

from satquery.sources.given_layers import GivenLayer
from satquery.sources.grid import Grid

_NODES = 33  # per side of an image's outline


@dataclass(frozen=True, eq=False)
class PlacedLayer:
    given: GivenLayer = field(repr=False)
    extent: Grid = field(repr=False)  # a raster's own cells, or one cell around all the features
    warnings: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.given.name

    @property
    def file(self) -> str:
        return self.given.file

    def covered(self, grid: Grid) -> float:
        """The share of the image that is within the layer's extent."""
        outline, frames = self._overlay(grid)
        return min(round(outline.intersection(frames).area / outline.area, 6), 1.0) if outline.area else 0.0

    def require_on(self, grid: Grid) -> None:
        """Give a whole image's grid: one that the layer misses is refused."""
        if not grid.georeferenced:
            raise self.given.refusal("cannot be placed on an image without georeferencing; use a GeoTIFF")
        outline, frames = self._overlay(grid)
        if not outline.intersects(frames) or outline.touches(frames):
            spans = f"it covers {_span(self.extent)}, and the image {_span(grid)}"
            raise self.given.refusal(f"misses the image: {spans}; give a layer of this place")

    def locate(self, grid: Grid, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Places of the grid in the extent's columns and rows, which run on past 180° where the grid does."""
        try:
            x, y = grid.locate_in(self.extent, columns, rows)
        except ProjError:
            raise self.given.refusal("has a crs that cannot be turned into the image's; export it in WGS 84") from None
        if (turn := self.turns[-1]) and np.isfinite(middle := x.flat[x.size // 2]):
            x = x - turn * np.round((x - middle) / turn)
        return x, y

    @property
    def turns(self) -> tuple[float, ...]:
        """The columns that can be added to a place and leave it the same place."""
        if self.extent.crs is None or not self.extent.crs.is_geographic or self.extent.transform.b:
            return (0.0,)
        turn = 360 / abs(self.extent.transform.a)
        return -turn, 0.0, turn

    def _overlay(self, grid: Grid) -> tuple[shapely.Geometry, shapely.Geometry]:
        """The image and the extent, in the extent's columns and rows."""
        points = np.stack(self.locate(grid, *grid.mesh(_NODES)), axis=-1)
        edge = np.concatenate([points[0], points[:, -1], points[-1, ::-1], points[::-1, 0]])
        if not np.isfinite(edge).all() or not (outline := shapely.Polygon(edge)).is_valid:
            outline = shapely.MultiPoint(points[np.isfinite(points).all(axis=-1)]).convex_hull
        frames = [shapely.box(turn, 0, turn + self.extent.width, self.extent.height) for turn in self.turns]
        return outline, shapely.union_all(frames)


def _span(grid: Grid) -> str:
    return "longitude {0:.2f} to {2:.2f} and latitude {1:.2f} to {3:.2f}".format(*grid.footprint() or ())
