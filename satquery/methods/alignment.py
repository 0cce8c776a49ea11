"""Laying two images over each other."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from skimage.registration import phase_cross_correlation

from satquery.errors import Cannot
from satquery.methods.scores import smooth
from satquery.methods.windows import samples
from satquery.sources.cores import on_two_cores, one_blas_thread
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels, Scene

_PATCH = 512
_MAX_SHIFT = 0.12  # of the patch
_BLURS = (0.7, 1.0, 1.5, 2.2)


@dataclass(frozen=True)
class View:
    """A scene, read so that it matches the other of its pair."""

    scene: Scene
    shift: tuple[float, float] = (0, 0)
    blur: float = 0

    def read(self, window: Grid, bands: list[str] | None) -> Pixels:
        pixels = self.scene.read(self.own(window), bands)
        return replace(pixels, data=smooth(pixels.data, pixels.valid, self.blur)) if self.blur else pixels

    def own(self, window: Grid) -> Grid:
        """Where the window lies in the scene itself."""
        return window.shifted(*self.shift)


@dataclass(frozen=True)
class Aligned:
    before: View
    after: View
    grid: Grid  # the first image's ground, at the coarser image's resolution
    shared: Grid  # the part of it that both cover
    notes: list[str]


@one_blas_thread()
def align(first: Scene, second: Scene, before: int, grid: Grid) -> Aligned:
    """`grid` is the first image's, or a reduction of it; the first image never moves."""
    notes = []
    coarser = _pixel_ratio(grid, second.grid)
    if coarser > 1.3:
        grid = grid.resized(max(1, round(grid.width / coarser)), max(1, round(grid.height / coarser)))
        notes.append(f"Compared at the second image's coarser resolution, {grid.width} × {grid.height} pixels.")
    shared = _shared_ground(second, grid)
    views = [View(first), View(second)]
    kinds = {first.asset.modality, second.asset.modality}
    if kinds != {"optical", "sar"} and "other" not in kinds and min(shared.shape) >= 48:
        views = _register(first, second, shared, match_blur="sar" not in kinds)
        if any(views[1].shift):
            notes.append("The second image was moved by {:.1f} and {:.1f} pixels to line up.".format(*views[1].shift))
    return Aligned(views[before], views[1 - before], grid, shared, notes)


def _pixel_ratio(grid: Grid, other: Grid) -> float:
    mine, theirs = grid.pixel_size_m(), other.pixel_size_m()
    return theirs / mine if mine and theirs else (grid.width * grid.height / (other.width * other.height)) ** 0.5


def _shared_ground(second: Scene, grid: Grid) -> Grid:
    columns, rows = second.grid.locate_in(grid, *second.grid.mesh(9))
    if np.isfinite(columns).all():
        left, top = int(max(columns.min(), 0)), int(max(rows.min(), 0))
        right, bottom = int(min(np.ceil(columns.max()), grid.width)), int(min(np.ceil(rows.max()), grid.height))
        if right <= left or bottom <= top:
            raise Cannot("The two images share no ground. Supply two of the same place.")
        return grid.window(left, top, right - left, bottom - top)
    return grid


def _register(first: Scene, second: Scene, shared: Grid, *, match_blur: bool) -> list[View]:
    centre = shared.window((shared.width - _PATCH) // 2, (shared.height - _PATCH) // 2, _PATCH, _PATCH)
    bands = [band for band in ("red", "nir", "vv") if first.has(band) and second.has(band)] or None
    for patch in (centre, *samples(shared)):
        fixed, moving = _brightness(first, patch, bands), _brightness(second, patch, bands)
        if fixed is not None and moving is not None:
            break
    else:
        return [View(first), View(second)]

    taper = np.outer(*map(np.hanning, fixed.shape))
    edges = on_two_cores(_edges, (fixed, moving))
    rows, columns = phase_cross_correlation(edges[0] * taper, edges[1] * taper, upsample_factor=10)[0]
    shift = (0.0, 0.0)
    if 0.4 <= np.hypot(rows, columns) <= _MAX_SHIFT * min(fixed.shape):
        moved = ndimage.shift(moving, (rows, columns), order=3, mode="nearest")
        # Phase correlation always finds a peak, so the move must really line the edges up better.
        if _agreement(edges[0], _edges(moved)) > max(0.2, _agreement(*edges) + 0.02):
            shift = (round(-float(columns), 1) + 0.0, round(-float(rows), 1) + 0.0)
            moving = ndimage.shift(moving, (rows, columns), order=1, mode="nearest")
    both_ways = (fixed, moving), (moving, fixed)
    blurs = on_two_cores(lambda pair: _blur_to_match(*pair), both_ways) if match_blur else [0, 0]
    return [View(first, blur=blurs[0]), View(second, shift, blurs[1])]


def _blur_to_match(sharp: np.ndarray, soft: np.ndarray) -> float:
    """The blur under which `sharp` becomes a near copy of `soft`, as when one image was resized; else 0."""
    fine = ndimage.laplace(soft)
    fits = {sigma: _agreement(ndimage.laplace(ndimage.gaussian_filter(sharp, sigma)), fine) for sigma in (0, *_BLURS)}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > max(0.75, fits[0] + 0.05) else 0


def _brightness(scene: Scene, patch: Grid, bands: list[str] | None) -> np.ndarray | None:
    pixels = scene.read(patch, bands)
    if pixels.valid.mean() < 0.5:
        return None
    values = pixels.data.mean(axis=0)
    low, middle, high = np.percentile(values[pixels.valid], [1, 50, 99])
    return np.where(pixels.valid, values, middle).clip(low, high) if high > low else None


def _edges(values: np.ndarray) -> np.ndarray:
    return ndimage.gaussian_gradient_magnitude(values, 1)


def _agreement(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float((one * other).sum() / max(np.sqrt((one * one).sum()) * np.sqrt((other * other).sum()), 1e-20))
