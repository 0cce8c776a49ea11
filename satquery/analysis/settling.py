"""One account of a change: where the pixels did not change, the cover did not.

Two class maps that are made apart disagree wherever either is unsure. So one of them gives way to the other wherever
their difference is doubtful, and every figure is then a set operation on the same two maps.
"""

from collections.abc import Callable

import numpy as np

from satquery.analysis.codes import CLOUD
from satquery.analysis.job import Job
from satquery.analysis.maps import any_change
from satquery.analysis.sieve import sieve_classes
from satquery.analysis.stack import Stack
from satquery.methods.classifier import BUILT, FOREST, WATER
from satquery.methods.irmad import KINDS
from satquery.methods.windows import filled
from satquery.query.covers import CLASS_OF

_YEARS_TO_GROW, _SEASON_DAYS = 2, 300  # trees that appear sooner have come into leaf, or lie in another shadow
_OPEN_LAND = [CLASS_OF[name] for name in ("cropland", "grass", "shrub", "wetland", "bare ground")]
_WENT_GREEN = KINDS.index("vegetation gained") + 1

# For some rows of the map that holds and the one that gives way: above 0 where their difference is one that counts.
Compared = Callable[[np.ndarray, np.ndarray], np.ndarray]


def any_class(held: np.ndarray, own: np.ndarray) -> np.ndarray:
    return held * (held != own)


def water_alone(held: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Between two sensors, whose other classes are not the same things."""
    return ((held == WATER) != (own == WATER)) * np.where(own == WATER, np.uint8(1), np.uint8(2))


def since_reference(held: np.ndarray, own: np.ndarray) -> np.ndarray:
    """A map and an image disagree on the other classes all over."""
    return np.maximum(water_alone(held, own), ((held == FOREST) & (own != FOREST) & (own != WATER)) * np.uint8(3))


def land_use_changed(job: Job, dates: Stack, was: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Covers name a change that the pixels show, and never make one. Nor does a season or a harvest."""
    days = job.pair.days_apart if job.pair else None
    possible = np.ones((256, 256), bool)
    if days is not None and days < _YEARS_TO_GROW * 365:
        possible[:, FOREST] = False
    if days is not None and days < _SEASON_DAYS:
        possible[np.ix_(_OPEN_LAND, _OPEN_LAND)] = False
    moved = any_change(job, dates).values

    def changed(rows: slice) -> np.ndarray:
        # Ground that went green was not built on, though the town around it may have grown.
        greened = (moved[rows] == _WENT_GREEN) & (now[rows] == BUILT)
        return possible[was[rows], now[rows]] & (moved[rows] > 0) & ~greened

    return filled(was.shape, np.uint8, changed)


def settle(
    own: np.ndarray, held: np.ndarray, compared: Compared, min_pixels: int, clear: np.ndarray | None = None
) -> np.ndarray:
    """`own`, with the class of `held` wherever their difference is a speck, or is not `clear`."""

    def kinds(rows: slice) -> np.ndarray:
        return compared(held[rows], own[rows]) * (np.maximum(held[rows], own[rows]) < CLOUD)

    real = filled(own.shape, np.uint8, kinds if clear is None else lambda rows: kinds(rows) * (clear[rows] > 0))
    real = sieve_classes(real, min_pixels)

    def settled(rows: slice) -> np.ndarray:
        return own[rows] + (held[rows] - own[rows]) * ((kinds(rows) > 0) & (real[rows] == 0))  # np.where is slower

    return filled(own.shape, np.uint8, settled)
