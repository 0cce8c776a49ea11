"""TIFF and JPEG 2000 files, read by window through GDAL."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError  # rasterio lets GDAL's own errors through, and has no public name for them
from rasterio.enums import ColorInterp, Interleaving, MaskFlags
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources.files.formats import (
    MEGABYTE,
    Format,
    check_block,
    check_size,
    damage_error,
    points_elsewhere,
    unreadable,
)
from satquery.sources.files.raster import BandHeader, BlockReader, Header, Raster, place

_DRIVERS = {
    "TIFF": "GTiff",
    "JPEG2000": "JP2OpenJPEG",
    "PNG": "PNG",
    "ENVI": "ENVI",
    "HFA": "HFA",
    "NETCDF": "netCDF",
    "ESRI_GRID": "AAIGrid",
    "GRASS_GRID": "GRASSASCIIGrid",
}
ENVIRONMENT = {
    # No sidecars: an .ovr, .msk or .aux.xml beside the file could name any other file.
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_GEOREF_SOURCES": "INTERNAL",
    "GDAL_NUM_THREADS": "ALL_CPUS",
    "GDAL_CACHEMAX": 32 * MEGABYTE,  # blocks are read once, so a larger cache would only hold memory
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",  # that shortcut reads a cut-short PNG without an error
}
GDAL_ERRORS = (RasterioError, CPLE_BaseError)
_LONG_STRIP_ROWS = 1024  # enough for windows to count as wasteful, and few enough to read at once
_CHECKED_BLOCKS = 2048


@contextmanager
def open_dataset(
    path: Path, name: str, kind: Format, overview: int | None = None, variable: str = ""
) -> Iterator[DatasetReader]:
    """The one place where GDAL is given a path. Naming the driver keeps it from taking the file for a VRT."""
    level = {} if overview is None else {"overview_level": overview}
    target = f'NETCDF:"{path.absolute()}":{variable}' if variable else path.absolute()
    # An ENVI image needs its header, and is only ever opened in a folder that holds nothing else.
    environment = ENVIRONMENT | ({"GDAL_DISABLE_READDIR_ON_OPEN": "FALSE"} if kind == "ENVI" else {})
    try:
        # Not rasterio.open, which reads a path that starts with a scheme as an address.
        with rasterio.Env(**environment), DatasetReader(target, driver=_DRIVERS[kind], **level) as dataset:
            yield dataset
    except SatQueryError:
        raise
    except (*GDAL_ERRORS, ValueError, KeyError) as error:  # the last two: garbled text and enums
        if not path.exists():
            raise unreadable(name, "is no longer there", "give it again") from error
        raise damage_error(name) from error


def points_at_a_file(dataset: DatasetReader) -> bool:
    """Ask before anything asks for overviews or masks, which is when GDAL would follow this tag."""
    return any(key.upper() == "OVERVIEW_FILE" for key in dataset.tags(ns="OVERVIEWS"))


class GdalRaster(Raster):
    def __init__(self, path: Path, name: str, kind: Format, limits: Limits) -> None:
        self._path, self._name, self._kind = path, name, kind
        with open_dataset(path, name, kind) as dataset:
            check_size(name, dataset.width, dataset.height, dataset.count, limits)
            _check_block(dataset, name, limits)
            if points_at_a_file(dataset):
                raise points_elsewhere(name)
            if not (_has_every_block(dataset, path) if kind == "TIFF" else _has_every_box(path)):
                raise damage_error(name)
            # An alpha band is not taken for a mask here, since it may be mislabelled infrared.
            self._masked = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]
            self.compressed = kind == "JPEG2000" or "COMPRESSION" in dataset.tags(ns="IMAGE_STRUCTURE")
            self.header = Header(
                name=name,
                placement=place(dataset),
                dtype=_dtype(dataset),
                bands=band_headers(dataset),
                block=_block(dataset),
                tags=dataset.tags(ns="IMAGERY") | dataset.tags(),
                palette=dataset.colormap(1) if dataset.colorinterp[0] == ColorInterp.palette else None,
                overviews=self._overviews(len(dataset.overviews(1)), limits),
            )

    @contextmanager
    def reader(self, overview: int | None = None) -> Iterator[BlockReader]:
        with open_dataset(self._path, self._name, self._kind, overview) as dataset:

            def read(bands: Sequence[int], rows: slice, columns: slice) -> tuple[np.ndarray, np.ndarray | None]:
                window = Window.from_slices(rows, columns)
                values = dataset.read([band + 1 for band in bands], window=window)
                mask = dataset.read_masks(1, window=window) > 0 if self._masked else None
                return abs(values) if np.iscomplexobj(values) else values, mask

            yield read

    def _overviews(self, count: int, limits: Limits) -> tuple[tuple[int, int], ...]:
        sizes = []
        for level in range(min(count, 8)):
            with open_dataset(self._path, self._name, self._kind, level) as reduced:
                _check_block(reduced, self._name, limits)
                if self._masked and reduced.mask_flag_enums[0] != [MaskFlags.per_dataset]:
                    break
                sizes.append((reduced.width, reduced.height))
        return tuple(sizes)


def _block(dataset: DatasetReader) -> tuple[int, int]:
    """GDAL shows one long compressed strip as rows, though it must decode from the top to reach any of them."""
    rows, columns = dataset.block_shapes[0]
    one_strip = dataset.driver == "GTiff" and dataset.compression and rows == 1 < dataset.height
    if one_strip and not dataset.get_tag_item("BLOCK_OFFSET_0_1", "TIFF", bidx=1):
        return min(dataset.height, _LONG_STRIP_ROWS), columns
    return rows, columns


def _dtype(dataset: DatasetReader) -> np.dtype:
    return np.dtype("complex64" if dataset.dtypes[0].startswith("complex_int") else dataset.dtypes[0])


def _check_block(dataset: DatasetReader, name: str, limits: Limits) -> None:
    rows, columns = dataset.block_shapes[0]
    together = 1 if dataset.interleaving == Interleaving.band else dataset.count
    check_block(name, rows * columns * together * _dtype(dataset).itemsize, limits)


def band_headers(dataset: DatasetReader) -> tuple[BandHeader, ...]:
    columns = (dataset.descriptions, dataset.colorinterp, dataset.nodatavals, dataset.scales, dataset.offsets)
    return tuple(
        BandHeader(
            description=description or "",
            colour=colour.name.lower(),
            nodata=nodata,
            scale=scale if scale and np.isfinite(scale) else 1.0,
            offset=offset if np.isfinite(offset) else 0.0,
            unit=unit or "",
            tags=dataset.tags(index, ns="IMAGERY") | dataset.tags(index),
        )
        for index, unit, description, colour, nodata, scale, offset in zip(
            dataset.indexes, dataset.units, *columns, strict=True
        )
    )


def _has_every_block(dataset: DatasetReader, path: Path) -> bool:
    """Whether the last blocks end within the file. Overviews come first in a COG, so half of one still previews."""
    size = path.stat().st_size
    rows, columns = dataset.block_shapes[0]
    across, down = -(-dataset.width // columns), -(-dataset.height // rows)
    for block in range(max(across * down - _CHECKED_BLOCKS, 0), across * down):
        keys = (f"BLOCK_{item}_{block % across}_{block // across}" for item in ("OFFSET", "SIZE"))
        if sum(int(dataset.get_tag_item(key, "TIFF", bidx=dataset.count) or 0) for key in keys) > size:
            return False
    return True


def _has_every_box(path: Path) -> bool:
    """Whether a JPEG 2000 codestream reaches its end marker."""
    with path.open("rb") as file:
        start, end = 0, path.stat().st_size
        while len(head := file.read(16)) == 16 and not head.startswith(b"\xff\x4f"):
            length, kind, long_length = struct.unpack(">I4sQ", head)
            length = long_length if length == 1 else length or end - start
            if length < 8 or start + length > end:
                return False
            if kind == b"jp2c":
                end = start + length
                break
            start = file.seek(start + length)
        file.seek(max(end - 16, 0))
        return b"\xff\xd9" in file.read(16)
