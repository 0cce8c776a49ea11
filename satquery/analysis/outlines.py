"""Patches as polygons, in pixels. A whole tile's have millions of corners, so they are made a batch at a time."""

from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from satquery.analysis.ground import Ground
from satquery.analysis.patches import PatchIndex
from satquery.analysis.runs import groups, spans
from satquery.query.amount import Amount

_BATCH_STRETCHES = 50_000
# One polygon is held several times over while it is checked and written, so a very ragged one is cut into squares.
RAGGED_STRETCHES, PIECE_SIDE = 100_000, 512


def stretches(patches: PatchIndex, count: int) -> np.ndarray:
    """How many stretches along a row each of the `count` largest has. Its outline has at most four corners for each."""
    found = np.zeros(count, np.int64)
    for patch, *_ in _stretches(patches, count):
        found += np.bincount(patch, minlength=count)
    return found


def pieces(patches: PatchIndex, number: int, ground: Ground) -> Iterator[tuple[shapely.Geometry, Amount]]:
    """One patch, as a multipolygon for each square of the grid that it reaches."""
    mask = patches.painted(np.arange(patches.count) == number)
    for top, left in product(*(range(0, side, PIECE_SIDE) for side in mask.shape)):
        if (square := mask[top : top + PIECE_SIDE, left : left + PIECE_SIDE]).any():
            rows, ends = np.nonzero(np.diff(square, prepend=False, append=False))
            (shape,) = _traced(np.zeros_like(rows[::2]), rows[::2] + top, ends[::2] + left, ends[1::2] + left)
            yield shape, ground.at(top, left).amount(square)


def outlines(patches: PatchIndex, numbers: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of these patches' numbers, which must be in order, each with their multipolygons."""
    if not len(numbers):
        return
    found = np.hstack([each[:, np.isin(each[0], numbers)] for each in _stretches(patches, numbers[-1] + 1)])
    found = found[:, np.argsort(found[0], kind="stable")]
    ends = np.append(np.searchsorted(found[0], numbers), found.shape[1])
    for first, last in pairwise([0, *np.flatnonzero(np.diff(ends[1:] // _BATCH_STRETCHES)) + 1, len(numbers)]):
        patch, *place = found[:, ends[first] : ends[last]].astype(np.int64)
        yield numbers[first:last], _traced(np.searchsorted(numbers[first:last], patch), *place)


def _stretches(patches: PatchIndex, count: int) -> Iterator[np.ndarray]:
    """Strip by strip, each whole stretch's patch, row, first column and end."""
    for rows, start, length, patch in patches.runs(count):
        row, left = np.divmod(start, patches.shape[1])
        begins = np.append(True, (start[1:] != start[:-1] + length[:-1]) | (patch[1:] != patch[:-1])) | (left == 0)
        right = (left + length)[np.roll(begins, -1)]
        yield np.array([patch[begins], row[begins] + rows.start, left[begins], right], np.int32)


def _traced(owner: np.ndarray, row: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A multipolygon for each owner of these stretches, which are in order. GDAL's tracer would visit every pixel.

    An outline runs up each stretch's left end and down its right. Between two rows, the n-th of a part's ends that
    arrives there leads to the n-th that leaves.
    """
    height, width, count = int(row.max()) + 2, int(right.max()) + 1, len(row)
    # Parts that touch only at a corner are traced apart, since one ring through that corner would be invalid.
    start, stop = ((owner * height + row) * width + column for column in (left, right))
    first = np.searchsorted(stop, start - width, "right")
    above = np.searchsorted(start, stop - width) - first
    parts, part = groups(count, np.arange(count).repeat(above), spans(first, above))

    x, down = np.column_stack([left, right]).ravel(), np.tile([0, 1], count)
    line = (part.astype(np.int64) * height + row).repeat(2)
    # Where a part meets itself at a corner, taking the left end first keeps each ring from touching itself.
    arriving, leaving = (np.argsort(((line + step) * width + x) * 2 + down) for step in (down, 1 - down))
    following = np.empty_like(leaving)
    following[arriving] = leaving
    ends, ring, ring_part = _round_the_rings(following, part.repeat(2))

    turns = x[ends] != x[following[ends]]
    ends, ring = ends[turns], ring[turns]
    y = row[ends // 2] + down[ends]
    corners = np.column_stack([x[ends], y, x[following[ends]], y]).reshape(-1, 2).astype(float)
    part_owner = np.empty(parts, np.intp)
    part_owner[part] = owner
    polygons = shapely.polygons(shapely.linearrings(corners, indices=ring.repeat(2)), indices=ring_part)
    return np.asarray(shapely.multipolygons(polygons, indices=part_owner))


def _round_the_rings(following: np.ndarray, part: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ends in order, part by part with the outer ring first; each one's ring; and each ring's part."""
    count = len(following)
    rings, ring = groups(count, np.arange(count), following)
    firsts = np.full(rings, count)
    np.minimum.at(firsts, ring, np.arange(count))
    order = np.argsort(part[firsts], kind="stable")
    place = np.argsort(order)[ring]
    # Each ring's last end is led on to the next ring, so that one walk takes in all.
    onward = np.where(following == firsts[ring], np.roll(firsts[order], -1)[place], following)
    walk = sparse.csr_array((np.ones(count), onward, np.arange(count + 1)), shape=(count, count))
    ends = breadth_first_order(walk, 0, return_predecessors=False)
    return ends, place[ends], part[firsts[order]]
