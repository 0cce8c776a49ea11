"""Reading only the area's part of a remote COG."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np
import rasterio
from affine import Affine
from rasterio.enums import Resampling
from rasterio.io import DatasetReader
from rasterio.warp import reproject
from rasterio.windows import Window

from satquery.sources.catalogue.network import BadAsset, Connection, RemoteFile
from satquery.sources.catalogue.passes import Tile
from satquery.sources.files.gdal_raster import ENVIRONMENT, GDAL_ERRORS, points_at_a_file
from satquery.sources.grid import Grid

_NAME = "asset.tif"
_MAX_BLOCK = 4096**2
_AHEAD_BYTES, _RANGE_BYTES = 32 * 2**20, 4 * 2**20
_MARGIN = 4  # a COG repeats a block's size before it, and its last bytes after it


class _Guarded:
    """An exception cannot pass through GDAL, so it is kept, and GDAL sees a file that ends early."""

    def __init__(self, file: RemoteFile, failures: list[BaseException]) -> None:
        self._file, self._failures, self._position = file, failures, 0

    def read(self, size: int = -1) -> bytes:
        try:
            data = b"" if self._failures else self._file.read(self._position, self._file.size if size < 0 else size)
        except BaseException as failure:
            self._failures.append(failure)
            return b""
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def close(self, *_: object) -> None:
        """There is nothing to release."""

    def __enter__(self) -> "_Guarded":
        return self

    __exit__ = close


class RemoteWindow:
    """What one band of a tile holds of a grid."""

    def __init__(self, connection: Connection, tile: Tile, band: str, grid: Grid) -> None:
        self._title, self._grid, self._classes = f"The {band} asset of {tile.id}", grid, band == "scl"
        self._file = RemoteFile(connection, tile.bands[band].address, self._title)
        self._connection = connection
        self._fault: BadAsset | None = None  # met while fetching ahead, and raised by `read`

    def read(self) -> np.ndarray:
        """The stored values on the grid, as float32 with NaN where there are none."""
        if not self._file.size:
            self._connection.together([self._keep])
        if self._fault:
            raise self._fault
        out = np.full(self._grid.shape, np.nan, "float32")
        with self._open() as (dataset, window, step):
            if not (window.width and window.height):
                return out
            stored = dataset.read(1, window=window)[::step, ::step]
            place, crs, nodata = dataset.transform, dataset.crs, dataset.nodata or 0
        self._file.forget()
        values = stored.astype("float32")
        values[stored == nodata] = np.nan
        del stored
        centring = (1 - step) / 2
        place @= Affine.translation(window.col_off + centring, window.row_off + centring) @ Affine.scale(step)
        # From another UTM zone, blending pixels of the same size would blur small patches away.
        sizes = Grid(values.shape[1], values.shape[0], place, crs).pixel_size_m(), self._grid.pixel_size_m()
        alike = math.isclose(*(size or 0 for size in sizes), rel_tol=0.1)
        reproject(
            values, out, src_transform=place, src_crs=crs, src_nodata=np.nan,
            dst_transform=self._grid.transform, dst_crs=self._grid.crs, dst_nodata=np.nan,
            resampling=Resampling.nearest if self._classes or alike else Resampling.bilinear,
        )  # fmt: skip
        return out

    def check(self) -> None:
        """Raises what would stop `read`, as far as the file's header shows it."""
        if not self._file.size and not self._fault:
            self._connection.together([self._keep])
        if self._fault:
            raise self._fault
        if any(stop - _MARGIN > self._file.size for _, stop in self._blocks()):
            raise BadAsset(f"{self._title} is cut short on its server; choose another date.")

    def _keep(self, *span: int) -> None:
        try:
            self._file.keep(*span)
        except BadAsset as fault:
            self._fault = fault

    def _blocks(self) -> list[tuple[int, int]]:
        """The bytes of each block that `read` will need."""
        blocks = []
        with self._open() as (dataset, window, _):
            rows, columns = (
                range(start // side, -(-stop // side) if stop > start else 0)
                for (start, stop), side in zip(window.toranges(), dataset.block_shapes[0], strict=True)
            )
            for row, column in itertools.product(rows, columns):
                start, size = (
                    int(dataset.get_tag_item(f"BLOCK_{fact}_{column}_{row}", "TIFF", 1) or 0)
                    for fact in ("OFFSET", "SIZE")
                )
                if size and start >= _MARGIN:
                    blocks.append((start - _MARGIN, start + size + _MARGIN))
        return blocks

    def _spans(self) -> list[tuple[int, int]]:
        """Those blocks that are not yet at hand, with neighbours joined."""
        blocks = []
        if not self._fault:
            with suppress(BadAsset):
                blocks = [block for block in self._blocks() if block[0] + _MARGIN < self._file.size]
        spans: list[tuple[int, int]] = []
        for start, stop in sorted(blocks):
            if spans and start <= spans[-1][1] and stop - spans[-1][0] <= _RANGE_BYTES:
                start = spans.pop()[0]
            spans.append((start, stop))
        return [span for span in spans if not self._file.holds(*span)]

    @contextmanager
    def _open(self) -> Iterator[tuple[DatasetReader, Window, int]]:
        """The coarsest overview that is fine enough, its window, and how many of its pixels make one of the grid's."""
        failures: list[BaseException] = []

        def only_this(path: str, mode: str = "rb") -> _Guarded:
            if path != _NAME:
                raise FileNotFoundError(path)
            return _Guarded(self._file, failures)

        level = partial(rasterio.open, _NAME, driver="GTiff", opener=only_this)
        try:
            with rasterio.Env(**ENVIRONMENT | {"GDAL_NUM_THREADS": "1"}):
                with level() as whole:
                    window, step = self._window(whole)
                    # An overview of classes may be their average, in which forest beside cloud is water.
                    coarser = 0 if self._classes or step == 1 else sum(each <= step for each in whole.overviews(1))
                    if not coarser:
                        yield whole, window, step
                        return
                with level(overview_level=coarser - 1) as overview:
                    yield overview, self._window(overview)[0], 1
        except GDAL_ERRORS as error:
            raise BadAsset(f"{self._title} is damaged or is no GeoTIFF; choose another date.") from error
        finally:
            if failures:
                raise failures[0]

    def _window(self, dataset: DatasetReader) -> tuple[Window, int]:
        if points_at_a_file(dataset) or not dataset.crs or math.prod(dataset.block_shapes[0]) > _MAX_BLOCK:
            raise BadAsset(f"{self._title} is no cloud-optimised GeoTIFF; choose another date or catalogue.")
        own = Grid(dataset.width, dataset.height, dataset.transform, dataset.crs)
        columns, rows = map(np.nan_to_num, self._grid.locate_in(own, *self._grid.mesh(9)))
        left, right = map(int, np.clip([columns.min() - 2, columns.max() + 3], 0, own.width))
        top, bottom = map(int, np.clip([rows.min() - 2, rows.max() + 3], 0, own.height))
        step = min(np.ptp(columns) / self._grid.width, np.ptp(rows) / self._grid.height)
        return Window(left, top, right - left, bottom - top), max(1, int(step))


def fetch_headers(connection: Connection, parts: Sequence[RemoteWindow]) -> None:
    connection.together([part._keep for part in parts])


def prefetch(connection: Connection, parts: Sequence[RemoteWindow]) -> Iterator[RemoteWindow]:
    """The same parts, each with its bytes at hand. Left to itself, GDAL would wait for one block after another."""
    fetch_headers(connection, parts)
    ready, calls, size = [], [], 0
    for part in parts:
        ready.append(part)
        for start, stop in part._spans():
            calls.append(partial(part._keep, start, stop))
            size += stop - start
        if size > _AHEAD_BYTES or part is parts[-1]:
            connection.together(calls)
            yield from ready
            ready, calls, size = [], [], 0
