"""Taking the specks out of a map of classes.

The rule is that of GDAL's sieve, which visits every pixel three times on one core. This goes by the stretches along
each row, which are far fewer.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from satquery.analysis.codes import CLOUD
from satquery.analysis.runs import groups, spans
from satquery.methods.windows import by_strip

_DOUBLINGS = 6  # a speck is followed through up to 64 others


class _Strip(NamedTuple):
    """Its regions. It starts with the last row of the strip above, whose pixels it does not count."""

    pixels: np.ndarray
    values: np.ndarray
    top: np.ndarray  # the region of each stretch of its first row
    bottom: np.ndarray
    borders: np.ndarray  # pairs: a region that may be small, and one that it touches
    small: np.ndarray  # of such regions, each stretch's start in the whole map, length and region


def sieve_classes(values: np.ndarray, min_pixels: int) -> np.ndarray:
    """Each region that is too small joins its largest neighbour, so that the classes still add up."""
    if (least := min(min_pixels, values.size - 1)) < 2:
        return values
    parts = by_strip(values.shape, lambda rows: _regions(values, rows, least))
    offsets = np.cumsum([0, *(len(part.pixels) for part in parts)])
    placed = list(zip(parts, offsets, strict=False))
    seams = [[above.bottom + one, below.top + other] for (above, one), (below, other) in pairwise(placed)]
    count, region = groups(int(offsets[-1]), *np.hstack([np.empty((2, 0), np.intp), *seams]))
    pixels = np.bincount(region, np.concatenate([part.pixels for part in parts])).astype(np.int64)
    own = np.empty(count, values.dtype)
    own[region] = np.concatenate([part.values for part in parts])

    largest = np.arange(count)  # one number ranks by size, and carries the region
    for part, offset in placed:
        speck, neighbour = region[part.borders + offset]
        np.maximum.at(largest, speck, (pixels[neighbour] << 32 | neighbour) * (pixels[speck] < least))
    joins = largest % 2**32
    for _ in range(_DOUBLINGS):
        joins = joins[joins]
    final, sieved = np.where(pixels[joins] >= least, own[joins], own), values.copy()
    for part, offset in placed:
        start, length, label = part.small
        sieved.reshape(-1)[spans(start, length)] = final[region[label + offset]].repeat(length)
    return sieved


def _regions(values: np.ndarray, rows: slice, least: int) -> _Strip:
    top, width = max(rows.start - 1, 0), values.shape[1]
    flat = values[top : rows.stop].ravel()
    begins = np.empty(flat.size, bool)
    np.not_equal(flat[1:], flat[:-1], out=begins[1:])
    begins[::width] = True
    start = np.flatnonzero(begins)
    stop, value, number = np.append(start[1:], flat.size), flat[start], np.arange(len(start))
    second, last = np.searchsorted(start, [width, flat.size - width])

    # Each stretch touches the one before it, and those above it from corner to corner.
    inner = start % width > 0
    first = np.searchsorted(stop, (start - width - inner)[second:], "right")
    above = np.searchsorted(start, (stop - width + np.append(inner[1:], False))[second:]) - first
    one = np.concatenate([number[second:].repeat(above), number[inner]])
    other = np.concatenate([spans(first, above), number[inner] - 1])
    alike = value[one] == value[other]
    count, label = groups(len(start), one[alike], other[alike])

    length = (stop - start) * (start >= (rows.start - top) * width)
    pixels, held = np.bincount(label, length), np.empty(count, values.dtype)
    held[label] = value
    small = ((pixels < least) & (held < CLOUD))[label]
    borders = []
    for speck, neighbour in ((one, other), (other, one)):
        at = np.flatnonzero(small[speck] & ~alike)
        at = at[value[neighbour[at]] < CLOUD]
        borders.append([label[speck[at]], label[neighbour[at]]])
    runs = np.array([start[small] + top * width, length[small], label[small]])
    return _Strip(pixels, held, label[:second].copy(), label[last:].copy(), np.hstack(borders), runs)
