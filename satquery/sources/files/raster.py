"""One image file, whatever its format: what its header says, and its stored values by window."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

import numpy as np
from affine import Affine
from pyproj import Transformer
from pyproj.exceptions import ProjError
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.io import DatasetReader

from satquery.sources.doubt import Doubt
from satquery.sources.grid import WGS84, Grid

# Called with band indices, rows and columns. Returns the stored values and the file's own mask (True for data), if any.
BlockReader = Callable[[Sequence[int], slice, slice], tuple[np.ndarray, np.ndarray | None]]


@dataclass(frozen=True)
class BandHeader:
    description: str = ""
    colour: str = "undefined"  # GDAL's colour interpretation
    nodata: float | None = None
    scale: float = 1.0
    offset: float = 0.0
    unit: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Georeferencing:
    """What a file states, which may be too little to place it."""

    transform: Affine | None = None
    crs: CRS | None = None
    points: tuple[GroundControlPoint, ...] = ()
    points_crs: CRS | None = None


@dataclass(frozen=True)
class Placement:
    """A file's grid, as stored, and how that is known."""

    grid: Grid
    evidence: str
    from_control_points: bool = False
    warnings: tuple[str, ...] = ()
    stated: Georeferencing = Georeferencing()


@dataclass(frozen=True)
class Header:
    name: str  # the path within the folder or zip
    placement: Placement
    dtype: np.dtype
    bands: tuple[BandHeader, ...]
    block: tuple[int, int]  # the rows and columns that are decoded together
    tags: Mapping[str, str] = field(default_factory=dict)
    palette: Mapping[int, tuple[int, ...]] | None = None
    overviews: tuple[tuple[int, int], ...] = ()  # width and height of each stored reduction, finest first
    is_picture: bool = False  # in a format for viewing: PNG, JPEG, WebP or BMP
    variables: tuple[str, ...] = ()  # those taken, in a format that has them
    dates: tuple[str, ...] = ()  # all that the file holds, in a format with a time axis
    unchosen: tuple[Doubt, ...] = ()  # where it holds several images, and the first was taken
    warnings: tuple[str, ...] = ()

    @property
    def grid(self) -> Grid:
        return self.placement.grid


class Raster(ABC):
    header: Header
    compressed = False  # so that decoding a block again costs more than keeping it

    @abstractmethod
    def reader(self, overview: int | None = None) -> AbstractContextManager[BlockReader]:
        """Open the image, or one of its stored reductions, for one thread."""

    @property
    def memory(self) -> int:
        """The bytes of pixels held between reads."""
        return 0


# From a file's georeferencing, sound or not, to a grid.

NAMES_A_FILE = re.compile(r"\+(nadgrids=(?!@null\b)|geoidgrids=|init=|file=|grids=)|PARAMETERFILE|PROJ4_GRIDS", re.I)


def pixel_placement(width: int, height: int, problem: str | None = None) -> Placement:
    evidence = f"Unknown: {problem or 'the file is not georeferenced'}."
    warnings = (f"There is no position or ground area: {problem}.",) if problem else ()
    return Placement(Grid(width, height), evidence, warnings=warnings)


def place(dataset: DatasetReader) -> Placement:
    return place_by(dataset.width, dataset.height, read_georeferencing(dataset))


def read_georeferencing(dataset: DatasetReader) -> Georeferencing:
    points, points_crs = dataset.gcps
    transform = None if dataset.transform.is_identity else dataset.transform
    return Georeferencing(transform, dataset.crs or None, tuple(points), points_crs)


def place_by(
    width: int, height: int, stated: Georeferencing, evidence: str = "Read from the file's georeferencing."
) -> Placement:
    return replace(_place(width, height, stated, evidence), stated=stated)


def with_code(crs: CRS) -> CRS:
    """The same CRS under its EPSG code, which Esri's way of writing one leaves out."""
    code = None if NAMES_A_FILE.search(crs.to_wkt()) else crs.to_epsg()
    return CRS.from_epsg(code) if code else crs


def _place(width: int, height: int, stated: Georeferencing, evidence: str) -> Placement:
    transform, crs, points, points_crs = stated.transform, stated.crs, stated.points, stated.points_crs
    try:
        if crs and transform is not None:
            grid = Grid(width, height, transform, crs)
            if _is_usable(crs) and _is_on_earth(grid):
                return Placement(grid, evidence)
        elif len(points) >= 3 and points_crs:
            if _is_usable(points_crs) and (fitted := _fit(width, height, points, points_crs)):
                return fitted
        elif crs:
            return pixel_placement(width, height, "the file has a CRS but no coordinates")
        elif transform is not None:
            return pixel_placement(width, height, "the file has coordinates but no CRS; give its .prj with it")
        else:
            return pixel_placement(width, height)
    except ProjError:
        pass
    return pixel_placement(width, height, "the file's georeferencing does not lead to a place on Earth")


def north_up(grid: Grid) -> Grid:
    """The same ground with north at the top and west at the left, if mirroring can do that."""
    transform = grid.transform
    if grid.crs is None or transform.b or transform.d:
        return grid
    if transform.e > 0:
        transform = transform @ Affine(1, 0, 0, 0, -1, grid.height)
    if transform.a < 0:
        transform = transform @ Affine(-1, 0, grid.width, 0, 1, 0)
    return Grid(grid.width, grid.height, transform, grid.crs)


def _is_usable(crs: CRS) -> bool:
    return (crs.is_geographic or crs.is_projected) and not NAMES_A_FILE.search(crs.to_wkt())


def _is_on_earth(grid: Grid) -> bool:
    if not np.isfinite(grid.transform[:6]).all() or not 1e-24 < abs(grid.transform.determinant) < 1e14:
        return False
    lon, lat = grid.lonlat(*grid.mesh(3))
    # Global grids overshoot the poles by half a pixel, but metres labelled as degrees overshoot by far more.
    return not ((abs(lat) > 95) | (abs(lon) > 540)).any() and bool(grid.pixel_size_m())


def _fit(width: int, height: int, points: Sequence[GroundControlPoint], crs: CRS) -> Placement | None:
    """The affine grid that best fits the control points, in their UTM zone, which has no seam at 180°."""
    pixels = np.array([(point.col, point.row, 1) for point in points], float)
    x, y = np.array([(point.x, point.y) for point in points], float).T
    lon, lat = Transformer.from_crs(crs, WGS84, always_xy=True).transform(x, y)
    if not np.isfinite([*lon, *lat, *pixels.ravel()]).all() or np.linalg.matrix_rank(pixels) < 3:
        return None
    middle = np.argmin(np.hypot(pixels[:, 0] - width / 2, pixels[:, 1] - height / 2))
    utm = CRS.from_epsg((32601 if lat[middle] >= 0 else 32701) + math.floor((lon[middle] + 180) / 6) % 60)
    ground = np.transpose(Transformer.from_crs(WGS84, utm, always_xy=True).transform(lon, lat))
    if not np.isfinite(ground).all():
        return None
    solution = np.linalg.lstsq(pixels, ground)[0]
    grid = Grid(width, height, Affine(*solution.T.ravel()), utm)
    if not _is_on_earth(grid):
        return None
    error = np.hypot(*(pixels @ solution - ground).T).max()
    return Placement(
        grid,
        f"The file has no CRS, only {len(points)} control points; it is placed by a plane fitted to them in {utm}.",
        from_control_points=True,
        warnings=(
            f"The image is placed by control points only (the fit misses them by up to {error:,.0f} m) and may be "
            "turned or mirrored; terrain-correct it before comparing it with another image.",
        ),
    )
