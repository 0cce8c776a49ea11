"""Reading a raster onto any grid, a bounded block at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Literal

import numpy as np
from affine import Affine
from rasterio.enums import Resampling as GdalResampling
from rasterio.warp import reproject
from scipy import sparse

from satquery.sources.cores import one_blas_thread
from satquery.sources.files.decode_cache import open_reader
from satquery.sources.files.raster import Header, Raster
from satquery.sources.grid import Grid

# "average" takes the mean of the covered pixels when reducing, and is bilinear when enlarging.
Resampling = Literal["average", "bilinear", "nearest"]
# Given stored values (bands, rows, columns), says for each band where it has no data: a mask, or None for nowhere.
GapFinder = Callable[[np.ndarray], list[np.ndarray | None]]

_Parts = list[tuple[slice, slice, np.ndarray]]

_BLOCK_VALUES = 12_000_000
_ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 8, 32
_MIN_COVER = 0.499  # of an output pixel that must hold data


def read_onto(raster: Raster, bands: Sequence[int], grid: Grid, resampling: Resampling, gaps: GapFinder) -> np.ndarray:
    """Stored values as float32 (bands, rows, columns) on `grid`, with NaN where there is no data."""
    step = grid.affine_to(raster.header.grid)
    if step is None or abs(step.b) * grid.height + abs(step.d) * grid.width > 1e-3:
        return _warp(raster, bands, grid, resampling, gaps)
    whole_pixels = Affine.translation(round(step.c), round(step.f))
    if all(math.dist(step @ corner, whole_pixels @ corner) < 1e-3 for corner in ((0, 0), grid.shape[::-1])):
        return _copy(raster, bands, grid, round(step.c), round(step.f), gaps)
    return _rescale(raster, bands, grid, resampling, gaps)


def _copy(raster: Raster, bands: Sequence[int], grid: Grid, left: int, top: int, gaps: GapFinder) -> np.ndarray:
    own = raster.header.grid
    all_rows = slice(max(top, 0), min(top + grid.height, own.height))
    all_columns = slice(max(left, 0), min(left + grid.width, own.width))
    out = np.empty((len(bands), *grid.shape), "float32")
    if (all_rows.stop - all_rows.start, all_columns.stop - all_columns.start) != grid.shape:
        out.fill(np.nan)
    with open_reader(raster) as read, np.errstate(over="ignore", invalid="ignore"):
        for rows, columns in _blocks(raster.header, len(bands), all_rows, all_columns):
            values, mask = read(bands, rows, columns)
            part = out[:, rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
            part[:] = values
            for band, gap in zip(part, _with_mask(gaps(values), mask), strict=True):
                if gap is not None:
                    band[gap] = np.nan
    return out


@one_blas_thread()
def _rescale(raster: Raster, bands: Sequence[int], grid: Grid, resampling: Resampling, gaps: GapFinder) -> np.ndarray:
    """Resample along rows and columns separately, in half the CPU time that rasterio's WarpedVRT takes."""
    level, own = _coarsest_sufficient(raster.header, grid)
    step = grid.affine_to(own)
    assert step is not None
    down = _weights(step.f, step.e, grid.height, own.height, resampling)
    across = _weights(step.c, step.a, grid.width, own.width, resampling)
    total = np.zeros((len(bands), *grid.shape), "float32")
    cover = np.zeros_like(total)

    @np.errstate(over="ignore", invalid="ignore")
    def add(rows: slice, columns: slice, values: np.ndarray, mask: np.ndarray | None) -> None:
        out_rows, out_columns = _nonzero_span(down[:, rows], axis=1), _nonzero_span(across[:, columns], axis=1)
        vertical, horizontal = down[out_rows, rows], across[out_columns, columns]
        whole = np.outer(vertical.sum(axis=1), horizontal.sum(axis=1))
        parts = _dense_parts(vertical, _ROWS_AT_ONCE), _dense_parts(horizontal, _COLUMNS_AT_ONCE)
        for index, gap in enumerate(_with_mask(gaps(values), mask)):
            total[index, out_rows, out_columns] += _resampled(*parts, values[index], gap)
            cover[index, out_rows, out_columns] += whole if gap is None else whole - _resampled(*parts, gap)

    # Each block is reduced while the next is read, and no more than those two are held.
    with open_reader(raster, level) as read, ThreadPoolExecutor(1) as beside:
        adding: Future[None] | None = None
        for rows, columns in _blocks(
            raster.header, len(bands), _nonzero_span(down, axis=0), _nonzero_span(across, axis=0)
        ):
            block = read(bands, rows, columns)
            if adding:
                adding.result()
            adding = beside.submit(add, rows, columns, *block)
        if adding:
            adding.result()
    cover[cover < _MIN_COVER] = np.nan
    return np.divide(total, cover, out=total)


def _dense_parts(weights: sparse.csr_array, at_once: int) -> _Parts:
    """A few output rows or columns at a time, with the stored ones that they draw on, and their weights."""
    parts = []
    for top in range(0, weights.shape[0], at_once):
        ends = weights.indptr[top : top + at_once + 1]
        taps = weights.indices[ends[0] : ends[-1]]
        stored = slice(int(taps.min()), int(taps.max()) + 1) if taps.size else slice(0, 0)
        dense = np.zeros((len(ends) - 1, stored.stop - stored.start), "float32")
        dense[np.arange(len(dense)).repeat(np.diff(ends)), taps - stored.start] = weights.data[ends[0] : ends[-1]]
        parts.append((slice(top, top + len(dense)), stored, dense))
    return parts


def _resampled(down: _Parts, across: _Parts, band: np.ndarray, gap: np.ndarray | None = None) -> np.ndarray:
    """A few rows at a time are made float32, so that they never leave the processor's cache."""
    height, width = (sum(len(weights) for *_, weights in parts) for parts in (down, across))
    low, out = np.empty((height, band.shape[1]), "float32"), np.empty((height, width), "float32")
    for to, rows, weights in down:
        values = band[rows].astype("float32")
        if gap is not None:
            values[gap[rows]] = 0
        np.matmul(weights, values, out=low[to])
    for to, columns, weights in across:
        np.matmul(low[:, columns], weights.T, out=out[:, to])
    return out


def _warp(raster: Raster, bands: Sequence[int], grid: Grid, resampling: Resampling, gaps: GapFinder) -> np.ndarray:
    """Read the part that `grid` covers at about its resolution, then reproject that in memory."""
    own = raster.header.grid
    out = np.full((len(bands), *grid.shape), np.nan, "float32")
    columns, rows = grid.locate_in(own, *grid.mesh(33))
    if np.isnan(columns).all():
        return out
    margin = 2 + math.ceil(0.01 * max(np.nanmax(columns) - np.nanmin(columns), np.nanmax(rows) - np.nanmin(rows)))
    left, right = np.clip([np.nanmin(columns) - margin, np.nanmax(columns) + margin], 0, own.width).astype(int)
    top, bottom = np.clip([np.nanmin(rows) - margin, np.nanmax(rows) + margin], 0, own.height).astype(int)
    if right <= left or bottom <= top:
        return out
    part = own.window(int(left), int(top), int(right - left), int(bottom - top))
    spanned = (np.nanmax(columns) - np.nanmin(columns)) * (np.nanmax(rows) - np.nanmin(rows))
    if (factor := math.sqrt(spanned / (grid.width * grid.height)) / 1.5) > 1.3:
        part = part.reduced(max(round(max(part.shape) / factor), 1))
    for band, target in zip(read_onto(raster, bands, part, resampling, gaps), out, strict=True):
        reproject(
            band, target, src_transform=part.transform, src_crs=part.crs, src_nodata=np.nan,
            dst_transform=grid.transform, dst_crs=grid.crs, dst_nodata=np.nan,
            resampling=GdalResampling.nearest if resampling == "nearest" else GdalResampling.bilinear,
        )  # fmt: skip
    return out


def _coarsest_sufficient(header: Header, grid: Grid) -> tuple[int | None, Grid]:
    """The smallest stored overview that is at least as fine as `grid`, else the full resolution."""
    for level, size in reversed(list(enumerate(header.overviews))):
        reduced = header.grid.resized(*size)
        step = grid.affine_to(reduced)
        if step is not None and min(abs(step.a), abs(step.e)) > 0.99:
            return level, reduced
    return None, header.grid


def _weights(start: float, step: float, count: int, size: int, resampling: Resampling) -> sparse.csr_array:
    """How much each of `size` stored pixels gives to each of `count` output pixels along one axis."""
    centres = start + step * (np.arange(count)[:, None] + 0.5)
    if resampling == "nearest":
        taps, weights = np.floor(centres), np.ones_like(centres)
    else:
        # A box one stored pixel wide is bilinear interpolation, and a wider one is the area mean.
        width = max(abs(step), 1)
        low, high = centres - width / 2, centres + width / 2
        taps = np.floor(np.maximum(low, 0)) + np.arange(min(math.ceil(width) + 1, size))
        weights = (np.minimum(taps + 1, high) - np.maximum(taps, low)) / width
    kept = (taps >= 0) & (taps < size) & (weights > 1e-4 / max(abs(step), 1))
    entries = (weights[kept].astype("float32"), (np.nonzero(kept)[0], taps[kept].astype(int)))
    return sparse.csr_array(entries, shape=(count, size))


def _nonzero_span(weights: sparse.csr_array, axis: int) -> slice:
    used = np.flatnonzero(weights.sum(axis=axis))
    return slice(int(used[0]), int(used[-1]) + 1) if used.size else slice(0, 0)


def _blocks(header: Header, count: int, rows: slice, columns: slice) -> Iterator[tuple[slice, slice]]:
    """Pieces of a window that follow the file's own blocks, so that none is decoded twice."""
    if rows.stop <= rows.start or columns.stop <= columns.start:
        return
    block_rows, block_columns = header.block
    pixels = _BLOCK_VALUES * 2 // max(header.dtype.itemsize, 2) // max(count, 4)
    # Wider than it is tall, since only whole rows are kept once they are decoded.
    width = max(2 * pixels * max(count, 4) // count // block_rows // block_columns, 1) * block_columns
    height = max(pixels // min(width, columns.stop - columns.start) // block_rows, 1) * block_rows
    for top in range(rows.start - rows.start % block_rows, rows.stop, height):
        for left in range(columns.start - columns.start % block_columns, columns.stop, width):
            yield (
                slice(max(top, rows.start), min(top + height, rows.stop)),
                slice(max(left, columns.start), min(left + width, columns.stop)),
            )


def _with_mask(gaps: list[np.ndarray | None], mask: np.ndarray | None) -> list[np.ndarray | None]:
    if mask is None or mask.all():
        return gaps
    return [~mask if gap is None else gap | ~mask for gap in gaps]
