"""The connected parts of a mask, or of each class of a map.

Pixels that touch at a corner are one part, and so are those that face each other across a thin gap of unjudged ground.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from satquery.analysis.ground import Ground
from satquery.analysis.runs import groups, spans
from satquery.methods.windows import by_strip, filled, strips

_THIN = 15  # pixels: Landsat 7's scan-line gaps are up to 14 wide


class _Strip(NamedTuple):
    pixels: np.ndarray
    hectares: np.ndarray
    boxes: np.ndarray
    values: np.ndarray
    edges: np.ndarray  # the labels of its first and last rows
    runs: np.ndarray  # the start, length and label of each stretch along a row


class PatchIndex:
    """Labelled strip by strip and joined at the seams, since one labelling of a whole tile takes 500 MB.

    Patches are numbered from 0, the largest first. `mask` may hold classes, with 0 for none.
    """

    def __init__(self, mask: np.ndarray, ground: Ground) -> None:
        self.shape = mask.shape
        parts = by_strip(mask.shape, lambda rows: _label(mask, rows, ground))
        offsets = np.cumsum([0, *(len(part.pixels) for part in parts)])
        self._runs = {
            rows.start: (part.runs, int(offset))
            for rows, part, offset in zip(strips(mask.shape), parts, offsets, strict=False)
        }
        crossings = np.hstack(by_strip(mask.shape, lambda rows: _crossings(mask, rows, ground)))
        bridges = np.array([self._label_at(*end) for end in (crossings[:2], crossings[2:])])
        self.count, joined = _join(parts, offsets, bridges)
        pixels, hectares, boxes, values = (np.concatenate([part[field] for part in parts]) for field in range(4))
        del parts
        pixels, hectares = (np.bincount(joined, each, self.count) for each in (pixels, hectares))
        boxes = _enclosing(joined, boxes.T, self.count)
        # Ties go by place, so that the order does not depend on the strips.
        order = np.lexsort((boxes[:, 0], boxes[:, 1], -hectares.round(9)))
        self._number = np.argsort(order)[joined]
        self.pixels: np.ndarray = pixels[order].astype(np.int64)
        self.hectares: np.ndarray | None = hectares[order] if ground.scaled else None
        self.boxes: np.ndarray = boxes[order]  # left, top, right, bottom
        self.values: np.ndarray = np.empty(self.count, mask.dtype)
        self.values[self._number] = values

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The patch that each of these pixels belongs to, or -1."""
        found = self._label_at(rows, columns)
        found[found >= 0] = self._number[found[found >= 0]]
        return found

    def _label_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        found, order = np.full(len(rows), -1, np.intp), np.argsort(rows, kind="stable")
        ordered = rows[order]
        for strip in strips(self.shape):
            (start, length, label), offset = self._runs[strip.start]
            here = order[slice(*np.searchsorted(ordered, [strip.start, strip.stop]))]
            if len(start) and len(here):
                flat = (rows[here] - strip.start) * self.shape[1] + columns[here]
                run = np.searchsorted(start, flat, side="right") - 1
                held = (run >= 0) & (flat < start[run] + length[run])
                found[here[held]] = offset + label[run[held]]
        return found

    def runs(self, most: int) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
        """Strip by strip, the stretches of the `most` largest: each one's start in the strip, length and patch."""
        for rows in strips(self.shape):
            (start, length, label), offset = self._runs[rows.start]
            patch = self._number[offset + label]
            if (kept := patch < most).any():
                yield rows, start[kept], length[kept], patch[kept]

    def holding(self, flags: Callable[[slice], np.ndarray], most: int) -> np.ndarray:
        """For each of the `most` largest, all the bits that `flags` sets on any of its pixels."""
        held = np.zeros(min(most, self.count), np.uint64)
        for rows, start, length, patch in self.runs(most):
            bits, ends = flags(rows).ravel(), np.column_stack([start, start + length]).ravel()
            np.bitwise_or.at(held, patch, np.bitwise_or.reduceat(bits, ends[ends < bits.size])[::2])
        return held

    def painted(self, values: np.ndarray) -> np.ndarray:
        """A map with each patch's entry of `values`, and zero elsewhere."""

        def paint(rows: slice) -> np.ndarray:
            (start, length, label), offset = self._runs[rows.start]
            ends = np.column_stack([start, start + length]).ravel()
            lengths = np.diff(ends, prepend=0, append=(rows.stop - rows.start) * self.shape[1])
            colours = np.zeros(len(lengths), values.dtype)  # a gap, a run, a gap, and so on
            colours[1::2] = values[self._number[offset + label]]
            return colours.repeat(lengths).reshape(-1, self.shape[1])

        return filled(self.shape, values.dtype.type, paint)


def _label(mask: np.ndarray, rows: slice, ground: Ground) -> _Strip:
    runs = ground.runs(mask[rows], rows)
    held = np.flatnonzero(runs.value)
    start, length, row, column, value, hectares = (field[held] for field in runs)
    count, label = _touching(row * (mask.shape[1] + 1) + column, length, value, mask.shape[1] + 1)
    boxes = _enclosing(label, (column, row, column + length, row + 1), count)
    pixels, hectares = (np.bincount(label, weights, count) for weights in (length, hectares))
    values = np.zeros(count, mask.dtype)
    values[label] = value
    edges = np.zeros((2, mask.shape[1]), np.int32)
    for edge, at in zip(edges, (rows.start, rows.stop - 1), strict=True):
        edge[mask[at] != 0] = (label[here := row - ground.top == at] + 1).repeat(length[here])
    return _Strip(pixels, hectares, boxes, values, edges, np.array([start, length, label], np.int32))


def _crossings(mask: np.ndarray, rows: slice, ground: Ground) -> np.ndarray:
    """The row and column of one end, then of the other, of each short way over a gap between pixels that are alike."""
    reach = slice(rows.start, min(rows.stop + _THIN + 1, len(mask)))
    if (gaps := ground.gaps(reach, mask.shape[1])) is None:
        return np.empty((4, 0), np.intp)
    row, left, right = _spanned(mask[rows], gaps[: rows.stop - rows.start])
    column, top, bottom = _spanned(mask[reach].T, gaps.T)
    return np.hstack([[row, left, row, right], [top, column, bottom, column]]) + np.array([[rows.start], [0]] * 2)


def _spanned(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """For each thin gap along a row with one value on both sides: the row, and the columns before and after it."""
    row, before = np.nonzero(gaps[:, 1:] & ~gaps[:, :-1] & (values[:, :-1] != 0))
    found = [np.empty((3, 0), np.intp)]
    for step in range(2, _THIN + 2):
        row, before = (each[before + step < gaps.shape[1]] for each in (row, before))
        over = ~gaps[row, before + step]
        alike = over & (values[row, before + step] == values[row, before])
        found.append(np.array([row[alike], before[alike], before[alike] + step]))
        row, before = row[~over], before[~over]
    return np.hstack(found)


def _touching(start: np.ndarray, length: np.ndarray, value: np.ndarray, row: int) -> tuple[int, np.ndarray]:
    """How many groups the stretches that touch and are alike make, and each one's group.

    `start` counts along rows of `row` pixels, of which the last is blank, so that no two rows' ends touch.
    """
    stop, own = start + length, np.arange(len(start))
    first = np.searchsorted(stop, start - row)
    above = np.searchsorted(start, stop - row, side="right") - first
    beside = np.flatnonzero(start[1:] == stop[:-1])
    one = np.concatenate([own.repeat(above), beside + 1])
    other = np.concatenate([spans(first, above), beside])
    alike = value[one] == value[other]
    return groups(len(own), one[alike], other[alike])


def _enclosing(owner: np.ndarray, sides: Sequence[np.ndarray] | np.ndarray, count: int) -> np.ndarray:
    """For each owner, the box around its boxes."""
    boxes = np.zeros((4, count), np.int32)
    boxes[:2] = np.iinfo(np.int32).max
    for side, values, extreme in zip(boxes, sides, (np.minimum, np.minimum, np.maximum, np.maximum), strict=True):
        extreme.at(side, owner, values.astype(np.int32))
    return boxes.T


def _join(parts: list[_Strip], offsets: np.ndarray, bridges: np.ndarray) -> tuple[int, np.ndarray]:
    links = [bridges]
    for index in range(1, len(parts)):
        above, below = parts[index - 1].edges[1], parts[index].edges[0]
        for upper, lower in ((above, below), (above[1:], below[:-1]), (above[:-1], below[1:])):
            both = (upper > 0) & (lower > 0)
            one, other = upper[both] - 1, lower[both] - 1
            alike = parts[index - 1].values[one] == parts[index].values[other]
            links.append(np.array([one[alike] + offsets[index - 1], other[alike] + offsets[index]]))
    return groups(int(offsets[-1]), *np.concatenate(links, axis=1))
