"""Ground whose edge pixels count by their covered share, so that a ditch or a garden gets its true area."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import shapely

from satquery.analysis.ground import Ground, Tally
from satquery.query.amount import Amount

Window = tuple[slice, slice]
At = slice | tuple[np.ndarray, np.ndarray]  # some rows, or some pixels
_DIGITS = 4  # of a share: an outline that follows the pixels comes back from longitudes a little off


@dataclass(frozen=True)
class Coverage:
    """`mask` is what is drawn. Only the pixels that an outline crosses have a share of their own."""

    mask: np.ndarray
    edges: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # places in the flat mask, in order
    shares: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __and__(self, other: "Coverage") -> "Coverage":
        return self._join(other, np.minimum)

    def __or__(self, other: "Coverage") -> "Coverage":
        return self._join(other, np.maximum)

    def __invert__(self) -> "Coverage":
        return Coverage(~self.mask, self.edges, 1 - self.shares)

    def shares_at(self, places: np.ndarray) -> np.ndarray:
        found = self.mask[self._pixels(places)].astype(float)
        if len(self.edges):
            at = np.searchsorted(self.edges, places).clip(max=len(self.edges) - 1)
            found = np.where(self.edges[at] == places, self.shares[at], found)
        return found

    def judged(self, left_out: np.ndarray) -> "Coverage":
        """Without the ground that is left out. It takes this one's memory."""
        seen = left_out[self._pixels(self.edges)] == 0
        return Coverage(np.greater(self.mask, left_out, out=self.mask), self.edges[seen], self.shares[seen])

    def crop(self, box: Window) -> "Coverage":
        mask, width = self.mask[box], self.mask.shape[1]
        near = slice(*np.searchsorted(self.edges, [box[0].start * width, box[0].stop * width]))
        rows, columns = self._pixels(self.edges[near])
        kept = (columns >= box[1].start) & (columns < box[1].stop)
        places = (rows[kept] - box[0].start) * mask.shape[1] + columns[kept] - box[1].start
        return Coverage(mask, places, self.shares[near][kept])

    @property
    def corrections(self) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
        """The edge pixels that hold any of the ground or are drawn, and what each adds to a sum over `mask`."""
        extra = self.shares - self.mask[self._pixels(self.edges)]
        return self._pixels(self.edges[extra != 0]), extra[extra != 0]

    @property
    def pixels(self) -> float:
        return np.count_nonzero(self.mask) + float(self.corrections[1].sum())

    def tally(self, ground: Ground, values: Callable[[At], np.ndarray], size: int = 256) -> Tally:
        """Of values from 1 up to `size`. Ground outside this counts as 0."""
        whole = ground.tally_of(self.mask.shape, lambda rows: values(rows) * self.mask[rows], size)
        at, extra = self.corrections
        held, hectares = values(at), ground.hectares_at(at[0] + ground.top, at[1] + ground.left)
        pixels = whole.pixels + np.bincount(held, extra, size)
        return Tally(
            pixels, None if whole.hectares is None else whole.hectares + np.bincount(held, extra * hectares, size)
        )

    def amount(self, ground: Ground) -> Amount:
        return self.tally(ground, lambda at: np.broadcast_to(np.uint8(1), self.mask[at].shape)).of([1])

    def _pixels(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(places, self.mask.shape[1])

    def _join(self, other: "Coverage", join: np.ufunc) -> "Coverage":
        edges = np.union1d(self.edges, other.edges) if len(self.edges) else other.edges
        return Coverage(join(self.mask, other.mask), edges, join(self.shares_at(edges), other.shares_at(edges)))


def cover(shape: shapely.Geometry, size: tuple[int, int]) -> tuple[Window, Coverage] | None:
    """A polygon's box on a grid of this size, and its exact share of each pixel there. None if it has none.

    exactextract lists every pixel inside as well, at 12 bytes each; here only the outline costs memory.
    """
    parts = shapely.get_parts(shapely.clip_by_rect(shape, 0, 0, size[1], size[0]))
    rings = shapely.get_rings(shapely.orient_polygons(parts[shapely.area(parts) > 0]))
    if not len(rings):
        return None
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    (left, top), (right, bottom) = np.floor(corners.min(axis=0)).astype(int), np.ceil(corners.max(axis=0)).astype(int)
    height, width = int(bottom - top), int(right - left)
    places, shares, filled_after = outline_cells(corners - (left, top), ring, (height, width), np.zeros_like(ring))
    if not (shares.any() or filled_after.any()):
        return None
    lengths = np.diff(places, prepend=0, append=height * width)
    mask = np.append(False, filled_after).repeat(lengths)
    mask[places] = shares >= 0.5
    if not mask.any():
        mask[places] = shares > 0
    partial = (shares > 0) & (shares < 1)
    box = slice(int(top), int(bottom)), slice(int(left), int(right))
    return box, Coverage(mask.reshape(height, width), places[partial], shares[partial])


def summed(cuts: Iterable[tuple[Window, Coverage]], size: tuple[int, int]) -> tuple[Coverage, bool]:
    """Boxes of a grid as one coverage of it, with whether no pixel was counted more than once."""
    mask, places, shares, pixels = np.zeros(size, bool), [np.empty(0, np.int64)], [np.empty(0)], 0.0
    for box, own in cuts:
        mask[box] |= own.mask
        rows, columns = np.divmod(own.edges, own.mask.shape[1])
        places.append((rows + box[0].start) * size[1] + columns + box[1].start)
        shares.append(own.shares)
        pixels += own.pixels
    edges, owner = np.unique(np.concatenate(places), return_inverse=True)
    total = np.bincount(owner, np.concatenate(shares)).astype(float)
    mask.reshape(-1)[edges[total >= 0.5]] = True
    found = Coverage(mask, edges, total.round(3).clip(max=1))
    return found, bool(pixels - found.pixels < 1e-3 * (1 + len(edges)))


def outline_cells(
    corners: np.ndarray, ring: np.ndarray, size: tuple[int, int], owner: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pixels that oriented rings cross, in order; the covered share of each; and whether those after it are inside.

    Each corner has a `ring` and an `owner`, and each owner has a flat grid of its own, one after another.
    """
    middle, rise, start = split_at_pixels(corners, ring)
    column, row = np.floor(middle).astype(np.int64).clip(0, (size[1] - 1, size[0] - 1)).T
    # Each piece of outline adds its rise to every pixel on its right, and a part of that to its own.
    places, cell = np.unique((owner[start] * size[0] + row) * size[1] + column, return_inverse=True)
    after = np.bincount(cell, rise[:, 1]).cumsum()
    shares = np.abs(after - np.bincount(cell, rise[:, 1] * (middle[:, 0] - column))).round(_DIGITS).clip(0, 1)
    return places, shares, np.abs(after) > 0.5


def split_at_pixels(points: np.ndarray, line: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lines cut at pixels' sides: each piece's middle, its step, and the point before it. `line` is each point's."""
    starts = np.flatnonzero(line[1:] == line[:-1])
    start, step = points[starts], points[starts + 1] - points[starts]
    segments, cuts = [np.arange(len(starts))] * 2, [np.zeros(len(starts)), np.ones(len(starts))]
    for begin, along in zip(start.T, step.T, strict=True):
        low, high = np.floor(np.minimum(begin, begin + along)), np.ceil(np.maximum(begin, begin + along))
        count = (high - low - 1).clip(0).astype(np.intp)
        segment = np.arange(len(starts)).repeat(count)
        crossed = low[segment] + 1 + np.arange(len(segment)) - (count.cumsum() - count)[segment]
        segments.append(segment)
        cuts.append((crossed - begin[segment]) / along[segment])
    segment, cut = np.concatenate(segments), np.concatenate(cuts)
    order = np.lexsort((cut, segment))
    segment, cut = segment[order], cut[order]
    piece = np.flatnonzero(segment[1:] == segment[:-1])
    segment, first, last = segment[piece], cut[piece, None], cut[piece + 1, None]
    return start[segment] + step[segment] * (first + last) / 2, step[segment] * (last - first), starts[segment]
