"""Formats whose drivers look for other files. GDAL sees them in a private folder that holds only what was given."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader
from rasterio.windows import Window

from satquery.config import Limits
from satquery.sources.files.annotations import is_positional
from satquery.sources.files.formats import Format, check_block, check_size
from satquery.sources.files.gdal_raster import band_headers, open_dataset
from satquery.sources.files.member import Member, Scratch
from satquery.sources.files.placement import place_by, read_georeferencing, with_code
from satquery.sources.files.raster import BandHeader, BlockReader, Header, Raster


class StagedRaster(Raster):
    def __init__(self, image: Member, kind: Format, suffix: str, beside: Mapping[str, Member] | None = None) -> None:
        self.name, self._kind = str(image.name), kind
        self._scratch = Scratch()  # the folder lasts as long as the raster
        folder = self._scratch.new_path()
        folder.mkdir()
        self.path = folder / f"image{suffix}"
        for ending, member in {suffix: image, **(beside or {})}.items():
            stored = member.fetch()
            try:
                self.path.with_suffix(ending).symlink_to(stored)
            except OSError:  # Windows allows links only to some users
                shutil.copyfile(stored, self.path.with_suffix(ending))

    def open(self, variable: str = "") -> AbstractContextManager[DatasetReader]:
        return open_dataset(self.path, self.name, self._kind, variable=variable)

    def locate(self, band: int) -> tuple[str, int]:
        """The variable that holds a band, and GDAL's number for the band there."""
        return "", band + 1

    @contextmanager
    def reader(self, overview: int | None = None) -> Iterator[BlockReader]:
        with ExitStack() as opened:
            places = [self.locate(band) for band in range(len(self.header.bands))]
            datasets = {name: opened.enter_context(self.open(name)) for name in dict(places)}

            def read(bands: Sequence[int], rows: slice, columns: slice) -> tuple[np.ndarray, None]:
                window = Window.from_slices(rows, columns)
                wanted = (places[band] for band in bands)
                values = np.stack([datasets[name].read(number, window=window) for name, number in wanted])
                return abs(values) if np.iscomplexobj(values) else values.astype(self.header.dtype, copy=False), None

            yield read


def header_of(dataset: DatasetReader, name: str, limits: Limits, bands: Sequence[BandHeader] | None = None) -> Header:
    """It never asks for overviews or masks, which is when GDAL would look for the files that a header names."""
    check_size(name, dataset.width, dataset.height, dataset.count if bands is None else len(bands), limits)
    dtype, block = np.dtype(dataset.dtypes[0]), dataset.block_shapes[0]
    check_block(name, max(rows * columns for rows, columns in dataset.block_shapes) * dtype.itemsize, limits)
    stated = read_georeferencing(dataset)
    if stated.crs:
        stated = replace(stated, crs=with_code(stated.crs))
    return Header(
        name=name,
        placement=place_by(dataset.width, dataset.height, stated),
        dtype=dtype,
        bands=without_positions(band_headers(dataset) if bands is None else bands),
        block=block,
        tags=dataset.tags(),
        palette=dataset.colormap(1) if dataset.colorinterp[0] == ColorInterp.palette else None,
    )


def without_positions(bands: Sequence[BandHeader]) -> tuple[BandHeader, ...]:
    made_up = is_positional([band.description for band in bands])
    return tuple(replace(band, description="") if made_up else band for band in bands)
