"""Patches as polygons, in pixels. A whole tile's have millions of corners, so they are made a batch at a time."""

from array import array
from collections.abc import Iterator
from itertools import chain, pairwise, product

import numpy as np
import shapely
from rasterio.features import shapes

from satquery.analysis.ground import Ground
from satquery.analysis.patches import PatchIndex
from satquery.query.amount import Amount

_MULTIPOLYGON = shapely.GeometryType.MULTIPOLYGON
_BATCH_CORNERS = 100_000
# One polygon is held several times over while it is checked and written, so a very ragged one is cut into squares.
RAGGED_STRETCHES, PIECE_SIDE = 100_000, 512


def stretches(patches: PatchIndex, count: int) -> np.ndarray:
    """How many stretches along a row each of the `count` largest has. Its outline has at most four corners for each."""
    found = np.zeros(count, np.int64)
    for _, start, length, patch in patches.runs(count):
        begins = np.append(True, (start[1:] != start[:-1] + length[:-1]) | (patch[1:] != patch[:-1]))
        found += np.bincount(patch[begins], minlength=count)
    return found


def pieces(patches: PatchIndex, number: int, ground: Ground) -> Iterator[tuple[shapely.Geometry, Amount]]:
    """One patch, as a multipolygon for each square of the grid that it reaches."""
    mask = patches.painted(np.arange(patches.count) == number)
    for top, left in product(*(range(0, side, PIECE_SIDE) for side in mask.shape)):
        if (square := mask[top : top + PIECE_SIDE, left : left + PIECE_SIDE]).any():
            corners, ring_ends, part_ends = _traced(np.ascontiguousarray(square))
            ends = ring_ends, part_ends, np.array([0, len(part_ends) - 1])
            (shape,) = shapely.from_ragged_array(_MULTIPOLYGON, corners + np.array([left, top], float), ends)
            yield shape, ground.at(top, left).amount(square)


def outlines(patches: PatchIndex, numbers: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of these patches' numbers, which must be in order, each with their multipolygons."""
    if not (count := len(numbers)):
        return
    values = np.zeros_like(patches.values)
    values[numbers] = patches.values[numbers]
    corners, ring_ends, part_ends = _traced(patches.painted(values))
    part_corners = ring_ends[part_ends]
    # Of a part's top corners, the leftmost is also that of one of its own pixels.
    width = int(corners[:, 0].max()) + 1
    firsts = np.minimum.reduceat(
        corners[:, 1].astype(np.int64) * width + corners[:, 0].astype(np.int32), part_corners[:-1]
    )
    owners = np.searchsorted(numbers, patches.at(*np.divmod(firsts, width)))
    parts = np.argsort(owners, kind="stable")
    patch_ends = np.searchsorted(owners[parts], np.arange(count + 1))
    batch = np.bincount(owners, np.diff(part_corners)).cumsum() // _BATCH_CORNERS
    for first, last in pairwise([0, *np.flatnonzero(np.diff(batch)) + 1, count]):
        rings, own_part_ends = _gathered(part_ends, parts[patch_ends[first] : patch_ends[last]])
        points, own_ring_ends = _gathered(ring_ends, rings)
        ends = own_ring_ends, own_part_ends, patch_ends[first : last + 1] - patch_ends[first]
        yield numbers[first:last], shapely.from_ragged_array(_MULTIPOLYGON, corners[points].astype(float), ends)


def _traced(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every corner; where each ring ends among them; and where each part ends among the rings."""
    corners, ring_ends, part_ends = array("f"), [0], [0]
    # Parts that touch only at a corner are traced apart, since one ring through that corner would be invalid.
    for shape, _ in shapes(mask.view(np.uint8), mask.astype(bool, copy=False)):
        for ring in shape["coordinates"]:
            corners.extend(chain.from_iterable(ring))
            ring_ends.append(len(corners) // 2)
        part_ends.append(len(ring_ends) - 1)
    return np.frombuffer(corners, np.float32).reshape(-1, 2), np.array(ring_ends), np.array(part_ends)


def _gathered(ends: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a list of lists that is stored flat: the chosen lists' members, and where each now ends."""
    lengths = ends[chosen + 1] - ends[chosen]
    own_ends = np.concatenate([[0], lengths.cumsum()])
    return np.repeat(ends[chosen] - own_ends[:-1], lengths) + np.arange(own_ends[-1]), own_ends
