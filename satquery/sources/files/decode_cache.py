"""Decoding a large file once, however often it is read.

Rows that are decoded from edge to edge are kept in a temporary file, and read from there afterwards. Windows are
widened to whole rows once they have wasted a part of a pass over the file, so a few scattered ones stay cheap.
"""

import mmap
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from typing import IO

import numpy as np

from satquery.sources.files.raster import BlockReader, Header, Raster

_SMALL_PIXELS = 4_000_000  # nothing is gained on an image of a few windows
_ONE_WINDOW = 1024**2
_ASIDE_BYTES, _MOST_ASIDE = 2**30, 128  # on disk, and in open files
_MOST_WASTE = 0.25  # of the image's pixels
_MOST_OF_DISK = 0.25  # of the free space
_PASS_BYTES = 32 * 2**20
Block = tuple[np.ndarray, np.ndarray | None]


class _Copy:
    """The bands one after another, and then the file's mask."""

    def __init__(self, header: Header) -> None:
        self.lock, self.wasted, self.given_up = threading.Lock(), 0, False
        self._shape = len(header.bands), *header.grid.shape
        self._held = np.zeros(self._shape[:2], bool)
        self._file: IO[bytes] | None = None
        self._dtype, self._masked = header.dtype, False

    def holds(self, bands: Sequence[int], rows: slice) -> bool:
        return bool(self._held[list(bands), rows].all())

    def keep(self, bands: Sequence[int], rows: slice, block: Block) -> None:
        """Call with the lock. Without room nothing more is kept, since slower is still right."""
        values, mask = block
        self._dtype, self._masked = values.dtype, mask is not None
        count, height, width = self._shape
        planes = [*zip(bands, values, strict=True), *([] if mask is None else [(count, mask)])]
        try:
            if self._file is None:
                if count * self._band_bytes > _MOST_OF_DISK * shutil.disk_usage(tempfile.gettempdir()).free:
                    self.given_up = True
                    return
                self._file = tempfile.TemporaryFile(prefix="satquery-")  # noqa: SIM115 (kept with the raster)
                weakref.finalize(self, _close, self._file)
                self._file.truncate(count * self._band_bytes + height * width)
            for band, plane in planes:
                self._file.seek(band * self._band_bytes + rows.start * width * plane.itemsize)
                self._file.write(np.ascontiguousarray(plane).data)
            self._file.flush()
            self._held[list(bands), rows] = True
        except OSError:
            self.given_up = True

    def read(self, bands: Sequence[int], rows: slice, columns: slice) -> Block:
        """Mapped anew for each window, so that the pages do not add up in this process's memory."""
        assert self._file
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        stored = np.ndarray(self._shape, self._dtype, mapped)
        mask = np.ndarray(self._shape[1:], bool, mapped, stored.nbytes) if self._masked else None
        in_order = list(bands) == list(range(bands[0], bands[-1] + 1))  # which needs no copy
        values = stored[slice(bands[0], bands[-1] + 1) if in_order else list(bands), rows, columns]
        return values, None if mask is None else np.array(mask[rows, columns])

    @property
    def bytes(self) -> int:
        return self._shape[0] * self._band_bytes

    @property
    def _band_bytes(self) -> int:
        return self._shape[1] * self._shape[2] * self._dtype.itemsize


_copies: weakref.WeakKeyDictionary[Raster, _Copy] = weakref.WeakKeyDictionary()
_expected: weakref.WeakSet[Raster] = weakref.WeakSet()
_aside: weakref.WeakKeyDictionary[Raster, int] = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def expect_again(raster: Raster) -> None:
    """For a date of a series, which is read whole when it is opened and again for each question."""
    with _lock:
        _expected.add(raster)


def set_aside(raster: Raster) -> None:
    """The copies of a series' first dates stay, up to a limit: dropping the oldest would help no later pass."""
    with _lock:
        if (copy := _copies.get(raster)) and raster not in _aside:
            if len(_aside) < _MOST_ASIDE and sum(_aside.values()) + copy.bytes <= _ASIDE_BYTES:
                _aside[raster] = copy.bytes
            else:
                del _copies[raster]


class Planes:
    """A stack of many dates. Its bands are usually interleaved, so that reading one decodes them all."""

    def __init__(self, raster: Raster) -> None:
        self.raster, self._copy = raster, _Copy(raster.header)

    @contextmanager
    def reader(self) -> Iterator[BlockReader]:
        header, copy = self.raster.header, self._copy
        bands, (height, width) = range(len(header.bands)), header.grid.shape
        step = max(_PASS_BYTES // (len(bands) * width * header.dtype.itemsize * header.block[0]), 1) * header.block[0]
        with copy.lock:
            if not (copy.given_up or copy.holds(bands[-1:], slice(height - 1, height))):
                with self.raster.reader() as read:
                    for rows in (slice(top, min(top + step, height)) for top in range(0, height, step)):
                        if not copy.given_up:
                            copy.keep(bands, rows, read(bands, rows, slice(0, width)))
        with self.raster.reader() if copy.given_up else nullcontext(copy.read) as read:
            yield read


@contextmanager
def open_reader(raster: Raster, overview: int | None = None) -> Iterator[BlockReader]:
    """As `raster.reader`."""
    header, grid = raster.header, raster.header.grid
    striped = header.block[1] >= grid.width
    small = grid.width * grid.height <= (_ONE_WINDOW if raster in _expected else _SMALL_PIXELS)
    if overview is not None or raster.memory or small or not (striped or raster.compressed):
        with raster.reader(overview) as whole:
            yield whole
        return
    with _lock:
        copy = _copies.setdefault(raster, _Copy(header))
    with ExitStack() as opened:
        direct = cache(lambda: opened.enter_context(raster.reader()))

        def read(bands: Sequence[int], rows: slice, columns: slice) -> Block:
            across = columns.stop - columns.start == grid.width
            with copy.lock:
                if not (across or copy.holds(bands, rows)):
                    copy.wasted += _waste(header, rows, columns)
                    if copy.wasted > _MOST_WASTE * grid.width * grid.height:
                        _decode(header, direct(), copy, bands, rows)
            if copy.holds(bands, rows):
                return copy.read(bands, rows, columns)
            block = direct()(bands, rows, columns)
            if across and raster.compressed and not copy.given_up:
                with copy.lock:
                    copy.keep(bands, rows, block)
            return block

        yield read


def _waste(header: Header, rows: slice, columns: slice) -> int:
    """The pixels that are decoded for a window and lie outside it."""
    height, width = (
        min(-(-span.stop // step) * step, side) - span.start // step * step
        for span, step, side in zip((rows, columns), header.block, header.grid.shape, strict=True)
    )
    return height * width - (rows.stop - rows.start) * (columns.stop - columns.start)


def _decode(header: Header, read: BlockReader, copy: _Copy, bands: Sequence[int], rows: slice) -> None:
    """Keeps these rows, in whole blocks."""
    grid, step = header.grid, header.block[0]
    step *= max(_PASS_BYTES // (grid.width * len(header.bands) * header.dtype.itemsize) // step, 1)
    for top in range(rows.start // step * step, rows.stop, step):
        part = slice(top, min(top + step, grid.height))
        if not (copy.given_up or copy.holds(bands, part)):
            copy.keep(bands, part, read(bands, part, slice(0, grid.width)))


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing writes what is buffered, which on a full disk fails again
        file.close()
