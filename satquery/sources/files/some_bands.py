"""The bands of one date in a stack of many, as a file of their own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from satquery.sources.files.decode_cache import Planes
from satquery.sources.files.raster import BlockReader, Raster


class _SomeBands(Raster):
    def __init__(self, stack: Planes, indices: Sequence[int], date: str) -> None:
        self._stack, self._indices, header = stack, indices, stack.raster.header
        bands = tuple(header.bands[index] for index in indices)
        self.header = replace(header, bands=bands, tags={**header.tags, "acquisition_date": date}, overviews=())

    @contextmanager
    def reader(self, overview: int | None = None) -> Iterator[BlockReader]:
        with self._stack.reader() as read:
            yield lambda bands, rows, columns: read([self._indices[band] for band in bands], rows, columns)


def split_bands(raster: Raster, dates: Iterable[str]) -> dict[str, Raster]:
    """`dates` has one for each band."""
    indices, stack = defaultdict(list), Planes(raster)
    for index, date in enumerate(dates):
        indices[date].append(index)
    return {date: _SomeBands(stack, own, date) for date, own in indices.items()}
