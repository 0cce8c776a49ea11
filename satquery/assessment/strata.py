"""A saved map, divided into the kinds of ground that are sampled."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, reduce
from numbers import Integral
from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from scipy.ndimage import maximum_filter

from satquery.analysis.codes import NO_DATA
from satquery.analysis.ground import Ground
from satquery.analysis.painting import shown_for
from satquery.analysis.places import ZoneMasks, part_mask
from satquery.analysis.teaching.marks import ground_of, speaks_of
from satquery.errors import Cannot, SatQueryError
from satquery.methods.windows import filled, strips
from satquery.present.checking import checked_ground
from satquery.present.exports.geopackage import read_zones
from satquery.present.words import ground
from satquery.query.model import AllOf, AnyOf, Change, InLayer, Not, Part, Point, Selection, Zone
from satquery.query.tree import (
    confined_to,
    images_named,
    is_about_change,
    is_place,
    needs_series,
    selection_in,
    selection_text,
    subject_of,
)
from satquery.schemas import Mark, Result
from satquery.sources.grid import Grid
from satquery.sources.zones import Zones

# The parts and zones that a question is confined to. A close-up cannot show that a point lies outside them.


class Scope:
    """The zones come from the answer's own GeoPackage, since the user's file may be gone."""

    def __init__(self, grid: Grid, geopackage: str | None) -> None:
        self._grid, self._geopackage = grid, geopackage

    def mask(self, places: Selection) -> np.ndarray:
        try:
            return self._select(places)
        except (Cannot, OSError) as error:
            raise SatQueryError(
                "invalid_option", "This answer's zones have expired, or were moved or changed; ask the question again."
            ) from error

    def _select(self, places: Selection) -> np.ndarray:
        if isinstance(places, Part):
            return part_mask(places.name, self._grid)
        if isinstance(places, Zone):
            return self._zones.coverage([self._zones.find(places.name)] if places.name else self._zones.names()).mask
        if isinstance(places, Not):
            return ~self._select(places.of)
        assert isinstance(places, AllOf | AnyOf)
        return reduce(np.logical_and if isinstance(places, AllOf) else np.logical_or, map(self._select, places.of))

    @cached_property
    def _zones(self) -> ZoneMasks:
        grid, size = self._grid, (self._grid.width, self._grid.height)
        if self._geopackage is None:
            return ZoneMasks(None, grid)
        names, shapes = read_zones(Path(self._geopackage), grid)
        kept = tuple(shapely.MultiPolygon() if shape is None else shape for shape in shapes)
        return ZoneMasks(Zones("zones", tuple(names), (), kept, size), Grid(*size))


# Misses gather beside what the map marks, so that ground has a stratum of its own.
STRATA = MARKED, BESIDE, AWAY = 0, 1, 2
TAUGHT, ELSEWHERE, UNJUDGED = 253, 254, NO_DATA  # never sampled
REACH = 3  # of BESIDE, in pixels
_UNSEEN = (
    "A close-up cannot show this answer's reference map; ask for ground that the image alone can confirm, "
    "such as a flood, and check that."
)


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

    @property
    def subject(self) -> Selection | None:
        """What its points are said of, should they be used to teach."""
        assert self.result.query
        return ground_of(self.result.query) or shown_for(self.result.query).where

    def require_own(self, marks: Sequence[Mark]) -> None:
        own, subject = self.fingerprint(), self.subject
        if any(mark.drawn_for not in (None, own) for mark in marks):
            raise SatQueryError(
                "invalid_option",
                "These points were drawn for another map, or before this one was changed, so they are no random sample "
                "of it; draw a new sample.",
            )
        if not all(speaks_of(mark, subject) for mark in marks):
            raise SatQueryError(
                "invalid_option", "These points were judged for a question about something else; draw a new sample."
            )


def why_not(result: Result) -> str | None:
    """Why this result cannot be checked; None if it can."""
    if result.status == "ok" and result.query is None:
        return "This answer was saved without its query, as early releases did; ask the question again, and check that."
    if result.status != "ok" or result.query is None:
        return "This question was not answered, so there is no map to check; ask for an area, such as that of water."
    if needs_series(result.query):
        return "This answer is about many dates, and a check is of one map; ask about one date or two, and check that."
    if any(isinstance(each, InLayer | Point) or getattr(each, "layer", None) for each in result.query.selections()):
        return "A close-up cannot show a layer or a point; ask for the ground without it, and check that."
    where = shown_for(result.query).where
    in_words = result.query.measure == "describe" and not isinstance(subject_of(where), Change)
    if where is None or is_place(where) or in_words or "share" not in result.figures:
        return "This answer has no map of one kind of ground to check; ask for an area, such as that of water."
    if "mask" not in result.files:
        return "This answer has no files to check; ask again with a folder as out."
    since_a_map = is_about_change(result.query) and "image" in result.files
    if "allowed" not in result.files and (since_a_map or "reference" in images_named(result.query)):
        return _UNSEEN
    return None


def asked_of_points(result: Result) -> str:
    """What a point must show for a yes. A reference map's conditions are left out, since every point meets them."""
    if "allowed" not in result.files:
        return checked_ground(result)
    with _raster_of(result, "allowed") as file:
        if not (seen := file.tags().get("SATQUERY_SEEN")):
            raise SatQueryError("invalid_option", _UNSEEN)
    return ground(selection_in(seen))


def strata_of(result: Result) -> Strata:
    grid = grid_of(result)
    with _raster_of(result, "mask") as file:
        values = split_mask(file.read(1))
    assert result.query
    if places := confined_to(result.query):
        values[~Scope(grid, result.files.get("geopackage")).mask(places)] = ELSEWHERE
    areas = Ground(grid)
    tally = areas.tally(values)
    if not (whole := tally.of(STRATA)).pixels:
        raise SatQueryError(
            "invalid_option", "This answer's map has no ground that could be seen; ask the question again."
        )
    if "allowed" in result.files:  # the rest is known to be no, so it stays in the whole and needs no points
        asked_of_points(result)
        with _raster_of(result, "allowed") as file:
            allowed = file.read(1)
        for rows in strips(values.shape):
            values[rows][(allowed[rows] == 0) & np.isin(values[rows], (BESIDE, AWAY))] = ELSEWHERE
        if not (tally := areas.tally(values)).of(STRATA).pixels:
            raise SatQueryError(
                "invalid_option", "The reference map rules out all the ground; no point is left to judge."
            )
    pixels = tally.pixels[: len(STRATA)].copy()
    for mark in result.marks:
        if 0 <= mark.row < grid.height and 0 <= mark.column < grid.width and values[mark.row, mark.column] in STRATA:
            pixels[values[mark.row, mark.column]] -= 1
            values[mark.row, mark.column] = TAUGHT
    shares = np.array([tally.of([stratum]).size / whole.size for stratum in STRATA])
    return Strata(result, areas, values, pixels, shares, whole.pixels, whole.hectares)


def grid_of(result: Result) -> Grid:
    with _raster_of(result, "mask") as file:
        return Grid(file.width, file.height, file.transform, file.crs)


@contextmanager
def _raster_of(result: Result, kind: str) -> Iterator[DatasetReader]:
    if not isinstance(result, Result):
        raise SatQueryError(
            "invalid_option", f"result is a {type(result).__name__}; give one of a report's results, as results[0]."
        )
    if reason := why_not(result):
        raise SatQueryError("invalid_option", reason)
    try:
        with rasterio.open(result.files[kind], driver="GTiff") as file:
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


# Drawing a stratified random sample.

FEWEST, MOST = 20, 10_000  # points in a sample
_SPREAD = np.array([0.4, 0.4, 0.2])  # the standard deviation that is expected of a verdict in each stratum
_FLOOR = np.array([0.2, 0.08, 0.1])  # each stratum's least part of the sample; the first gives the user's accuracy


def draw(strata: Strata, n: int, seed: int, kept: Sequence[Mark] = ()) -> list[Mark]:
    """`kept`, and then new points. No label has a say in them, so each stratum's points stay a simple random sample."""
    if not isinstance(n, Integral) or not FEWEST <= n <= MOST:
        raise SatQueryError("invalid_option", f"n is {n!r}; give a whole number of points from {FEWEST} to {MOST:,}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise SatQueryError("invalid_option", f"seed is {seed!r}; give a whole number from 0.")
    values, had = _without(strata, kept, n)
    # The earlier draw's numbers would put each new point just beside an old one.
    random = np.random.default_rng([seed, len(kept)] if kept else seed)
    wanted, free = allocation(n, strata.shares, strata.pixels, had) - had, strata.pixels - had
    # Each point is its rank among its stratum's pixels, counted down as the strips go by.
    ranks = [random.choice(held, count, replace=False) for held, count in zip(free, wanted, strict=True)]
    places = []
    for rows in strips(values.shape):
        for stratum, left in zip(STRATA, ranks, strict=True):
            own = values[rows] == stratum
            held = np.count_nonzero(own)
            if len(here := left[(left >= 0) & (left < held)]):
                places.append(np.flatnonzero(own)[here] + rows.start * values.shape[1])
            left -= held
    shuffled = random.permutation(np.concatenate(places)).tolist() if places else []
    width, fingerprint, subject = strata.grid.width, strata.fingerprint(), strata.subject
    said = subject and selection_text(subject)
    return [*kept, *(Mark(column=at % width, row=at // width, drawn_for=fingerprint, said_of=said) for at in shuffled)]


def _without(strata: Strata, kept: Sequence[Mark], n: int) -> tuple[np.ndarray, np.ndarray]:
    """The strata with these points taken out, and how many of them each had."""
    values, had = strata.values.copy() if kept else strata.values, np.zeros(len(STRATA), int)
    if not kept:
        return values, had
    strata.require_own(kept)
    if n <= len(kept):
        raise SatQueryError("invalid_option", f"The sample already has {len(kept):,} points; ask for more than that.")
    for number, mark in enumerate(kept, 1):
        inside = 0 <= mark.row < strata.grid.height and 0 <= mark.column < strata.grid.width
        if not (mark.drawn_for and inside and values[mark.row, mark.column] in STRATA):
            raise SatQueryError(
                "invalid_option", f"Point {number:,} was added to the sample, moved or repeated; remove it."
            )
        had[values[mark.row, mark.column]] += 1
        values[mark.row, mark.column] = ELSEWHERE
    return values, had


def allocation(n: int, shares: np.ndarray, pixels: np.ndarray, had: np.ndarray | int = 0) -> np.ndarray:
    """Neyman's, above a floor: no fewer points than a stratum had, and no more than it has pixels."""
    neyman = shares * _SPREAD / (shares @ _SPREAD)
    parts, counts = np.maximum(neyman, _FLOOR), np.zeros(len(STRATA), int) + had
    for _ in range(min(n, pixels.sum()) - counts.sum()):
        counts[np.argmax(np.where(counts < pixels, parts / (counts + 0.5), -1))] += 1
    return counts
