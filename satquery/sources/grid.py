"""Where pixels lie: on the ground, or failing that, within their image's frame."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from affine import Affine
from pyproj import Geod, Transformer
from rasterio.crs import CRS

WGS84 = CRS.from_epsg(4326)
_ELLIPSOID = Geod(ellps="WGS84")
_AREA_NODES = 33  # per side; ground area varies slowly enough to interpolate between them

Points = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Grid:
    width: int
    height: int
    transform: Affine = field(default_factory=Affine.identity)
    crs: CRS | None = None
    # From pixels to fractions of the whole image; None when this grid is the whole image.
    frame: Affine | None = field(default=None, compare=False, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def georeferenced(self) -> bool:
        return self.crs is not None

    def window(self, column: int, row: int, width: int, height: int) -> "Grid":
        """A part of this grid, in the argument order of rasterio's Window, cut off at the edges."""
        left, top = max(column, 0), max(row, 0)
        right, bottom = min(column + width, self.width), min(row + height, self.height)
        if right <= left or bottom <= top:
            raise ValueError(f"The window at column {column}, row {row} holds no pixel of the grid.")
        return self._derive(right - left, bottom - top, Affine.translation(left, top))

    def padded(self, pixels: int) -> "Grid":
        return self._derive(self.width + 2 * pixels, self.height + 2 * pixels, Affine.translation(-pixels, -pixels))

    def pixel_at(self, longitude: float, latitude: float) -> tuple[int, int] | None:
        """The row and column that hold a place, if any do."""
        globe = Grid(360, 180, Affine(1, 0, -180, 0, -1, 90), CRS.from_epsg(4326))
        (column,), (row,) = globe.locate_in(self, np.array([longitude + 180]), np.array([90 - latitude]))
        return (int(row), int(column)) if 0 <= row < self.height and 0 <= column < self.width else None

    def shifted(self, columns: float, rows: float) -> "Grid":
        return self._derive(self.width, self.height, Affine.translation(columns, rows))

    def resized(self, width: int, height: int) -> "Grid":
        """The same ground in another number of pixels."""
        return self._derive(width, height, Affine.scale(self.width / width, self.height / height))

    def reduced(self, max_side: int) -> "Grid":
        """The same ground in at most `max_side` pixels a side."""
        factor = max(self.shape) / max_side
        if factor <= 1:
            return self
        return self.resized(max(round(self.width / factor), 1), max(round(self.height / factor), 1))

    def within(self, pixels: int) -> "Grid":
        """The same ground in at most this many pixels."""
        return self.reduced(int(max(self.shape) * (pixels / (self.width * self.height)) ** 0.5))

    def affine_to(self, other: "Grid") -> Affine | None:
        """From this grid's pixels to the other's, or None if that takes a reprojection."""
        if self.crs is None or other.crs is None:
            return ~other._to_frame() @ self._to_frame()
        if self.crs != other.crs:
            return None
        # 190° east and 170° west are one place.
        turns = round((other._centre_x() - self._centre_x()) / 360) if self.crs.is_geographic else 0
        return ~other.transform @ Affine.translation(360 * turns, 0) @ self.transform

    def locate_in(self, other: "Grid", columns: np.ndarray, rows: np.ndarray) -> Points:
        """The other grid's columns and rows at these pixel positions; NaN where its projection does not reach."""
        if (direct := self.affine_to(other)) is not None:
            return _apply_affine(direct, columns, rows)
        assert other.crs is not None
        x, y = self._project(other.crs, columns, rows)
        return _apply_affine(~other.transform, _near(x, other._centre_x()) if other.crs.is_geographic else x, y)

    def nearest_in(self, other: "Grid") -> tuple[np.ndarray, np.ndarray]:
        """For each pixel, the place in the flattened `other` that holds its centre, and whether any does."""
        centres = np.arange(self.width)[None] + 0.5, np.arange(self.height)[:, None] + 0.5
        columns, rows = self.locate_in(other, *np.broadcast_arrays(*centres))
        inside = (columns >= 0) & (columns < other.width) & (rows >= 0) & (rows < other.height)
        return np.where(inside, np.floor(rows) * other.width + np.floor(columns), 0).astype(np.intp), inside

    def lonlat(self, columns: np.ndarray, rows: np.ndarray) -> Points:
        return self._project(WGS84, columns, rows)

    def mesh(self, nodes: int) -> Points:
        """Columns and rows of `nodes` × `nodes` points from corner to corner."""
        columns, rows = np.meshgrid(np.linspace(0, self.width, nodes), np.linspace(0, self.height, nodes))
        return columns, rows

    def footprint(self) -> tuple[float, float, float, float] | None:
        """West, south, east and north in degrees. West exceeds east across the antimeridian."""
        if self.crs is None:
            return None
        lon, lat = self.lonlat(*self.mesh(21))
        lon = _near(lon, lon[10, 10])
        west, east = np.nanmin(lon), np.nanmax(lon)
        west, east = (-180, 180) if east - west > 340 else (_near(west + 1e-9, 0), _near(east - 1e-9, 0))
        return (
            round(float(west), 6),
            round(float(np.nanmin(lat)), 6),
            round(float(east), 6),
            round(float(np.nanmax(lat)), 6),
        )

    def pixel_size_m(self) -> float | None:
        """The side of a square with the true ground area of the centre pixel."""
        if self.crs is None:
            return None
        return math.sqrt(self._area_at(np.array([self.width / 2]), np.array([self.height / 2]))[0])

    def pixel_area_m2(self) -> np.ndarray | None:
        """The true ground area of each pixel, as float32 (height, width); None without a scale."""
        if self.crs is None:
            return None
        columns = np.linspace(0, self.width - 1, min(self.width, _AREA_NODES))
        rows = np.linspace(0, self.height - 1, min(self.height, _AREA_NODES))
        nodes = self._area_at(*np.meshgrid(columns + 0.5, rows + 0.5)).astype("float32")
        return _interpolation(rows, self.height) @ nodes @ _interpolation(columns, self.width).T

    def _area_at(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Pixel area on the ellipsoid, from short geodesics along a row and down a column. Zero off the Earth."""
        step = 0.05
        start = self.lonlat(columns, rows)
        along_azimuth, _, along = _ELLIPSOID.inv(*start, *self.lonlat(columns + step, rows))
        down_azimuth, _, down = _ELLIPSOID.inv(*start, *self.lonlat(columns, rows + step))
        return np.nan_to_num(along * down * abs(np.sin(np.radians(along_azimuth - down_azimuth))) / step**2)

    def _project(self, crs: CRS, columns: np.ndarray, rows: np.ndarray) -> Points:
        if self.crs is None:
            raise ValueError("The grid is not georeferenced.")
        x, y = _transformer(self.crs.to_wkt(), crs.to_wkt()).transform(*_apply_affine(self.transform, columns, rows))
        reached = np.isfinite(x) & np.isfinite(y)
        return np.where(reached, x, np.nan), np.where(reached, y, np.nan)

    def _centre_x(self) -> float:
        return (self.transform @ (self.width / 2, self.height / 2))[0]

    def _to_frame(self) -> Affine:
        return Affine.scale(1 / self.width, 1 / self.height) if self.frame is None else self.frame

    def _derive(self, width: int, height: int, step: Affine) -> "Grid":
        return Grid(width, height, self.transform @ step, self.crs, self._to_frame() @ step)


@lru_cache(maxsize=32)
def _transformer(source_wkt: str, target_wkt: str) -> Transformer:
    return Transformer.from_crs(source_wkt, target_wkt, always_xy=True)


def _apply_affine(step: Affine, x: np.ndarray, y: np.ndarray) -> Points:
    return step.a * x + step.b * y + step.c, step.d * x + step.e * y + step.f


def _near(longitudes: np.ndarray, centre: float) -> np.ndarray:
    """The same longitudes, written within 180° of `centre`."""
    return longitudes - 360 * np.round((longitudes - centre) / 360)


def _interpolation(nodes: np.ndarray, count: int) -> np.ndarray:
    """The (count, nodes) matrix that interpolates linearly from `nodes` to 0 … count - 1."""
    return np.stack([np.interp(np.arange(count), nodes, unit) for unit in np.eye(len(nodes))], axis=1).astype("float32")
