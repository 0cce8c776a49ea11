"""A saved map, divided into the kinds of ground that are sampled."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from scipy.ndimage import maximum_filter

from satquery.analysis.codes import NO_DATA
from satquery.analysis.ground import Ground
from satquery.analysis.painting import shown_for
from satquery.assessment.scope import Scope
from satquery.errors import SatQueryError
from satquery.methods.windows import filled
from satquery.query.model import Change
from satquery.query.tree import confined_to, is_place, subject_of
from satquery.schemas import Result
from satquery.sources.grid import Grid

# Misses gather beside what the map marks, so that ground has a stratum of its own.
STRATA = MARKED, BESIDE, AWAY = 0, 1, 2
TAUGHT, ELSEWHERE, UNJUDGED = 253, 254, NO_DATA  # never sampled
REACH = 3  # of BESIDE, in pixels


@dataclass(frozen=True, eq=False)
class Strata:
    result: Result
    ground: Ground
    values: np.ndarray  # each pixel's stratum
    pixels: np.ndarray  # of each stratum, that can be sampled
    shares: np.ndarray  # of each stratum, by true area where it is known
    total_px: int
    total_ha: float | None

    @property
    def grid(self) -> Grid:
        return self.ground.grid

    def fingerprint(self) -> str:
        """Another map has other strata, in which this one's sample is not a random one."""
        return f"map-{zlib.crc32(self.values.data):08x}"


def why_not(result: Result) -> str | None:
    """Why this result cannot be checked; None if it can."""
    if result.status != "ok" or result.query is None:
        return "This question was not answered, so there is no map to check; ask for an area, such as that of water."
    where = shown_for(result.query).where
    in_words = result.query.measure == "describe" and not isinstance(subject_of(where), Change)
    if where is None or is_place(where) or in_words or "share" not in result.figures:
        return "This answer has no map of one kind of ground to check; ask for an area, such as that of water."
    if "mask" not in result.files:
        return "This answer has no files to check; ask again with a folder as out."
    return None


def strata_of(result: Result) -> Strata:
    grid = grid_of(result)
    with _mask_of(result) as file:
        values = split_mask(file.read(1))
    assert result.query
    if places := confined_to(result.query):
        values[~Scope(grid, result.files.get("geopackage")).mask(places)] = ELSEWHERE
    ground = Ground(grid)
    tally = ground.tally(values)
    whole, pixels = tally.of(STRATA), tally.pixels[: len(STRATA)].copy()
    if not whole.pixels:
        raise SatQueryError("invalid_option", "This answer's map has no judged ground; ask the question again.")
    for mark in result.marks:
        if 0 <= mark.row < grid.height and 0 <= mark.column < grid.width and values[mark.row, mark.column] in STRATA:
            pixels[values[mark.row, mark.column]] -= 1
            values[mark.row, mark.column] = TAUGHT
    shares = np.array([tally.of([stratum]).size / whole.size for stratum in STRATA])
    return Strata(result, ground, values, pixels, shares, whole.pixels, whole.hectares)


def grid_of(result: Result) -> Grid:
    with _mask_of(result) as file:
        return Grid(file.width, file.height, file.transform, file.crs)


@contextmanager
def _mask_of(result: Result) -> Iterator[DatasetReader]:
    if not isinstance(result, Result):
        raise SatQueryError(
            "invalid_option", f"result is a {type(result).__name__}; give one of a report's results, as results[0]."
        )
    if reason := why_not(result):
        raise SatQueryError("invalid_option", reason)
    try:
        with rasterio.open(result.files["mask"], driver="GTiff") as file:
            if file.dtypes != ("uint8",):
                raise RasterioError("not a mask")
            yield file
    except RasterioError as error:
        raise SatQueryError(
            "invalid_option", "This answer's map has expired, or was moved or damaged; ask the question again."
        ) from error


def split_mask(mask: np.ndarray) -> np.ndarray:
    """From a mask of 1, 0 and 255."""

    def strip(rows: slice) -> np.ndarray:
        top, own = max(rows.start - REACH, 0), mask[rows]
        marked = mask[top : rows.stop + REACH] == 1
        near = maximum_filter(marked, 2 * REACH + 1) if marked.any() else marked
        values = np.uint8(AWAY) - near[rows.start - top : rows.stop - top] - (own == 1)
        values[own > 1] = UNJUDGED
        return values

    return filled(mask.shape, np.uint8, strip)
