"""ASCII grids, ENVI and Imagine images, and the private folder in which GDAL opens such files."""

import re
import shutil
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader
from rasterio.windows import Window

from satquery.config import Limits
from satquery.sources.files.annotations import is_positional
from satquery.sources.files.formats import (
    MEGABYTE,
    Format,
    check_block,
    check_size,
    damage_error,
    points_elsewhere,
    unreadable,
)
from satquery.sources.files.gdal_raster import band_headers, open_dataset
from satquery.sources.files.member import Member, Scratch
from satquery.sources.files.raster import (
    BandHeader,
    BlockReader,
    Header,
    Raster,
    place_by,
    read_georeferencing,
    with_code,
)
from satquery.sources.files.sidecars import HEADER, SPILL, sidecar

# Formats whose drivers look for other files. GDAL sees them in a private folder that holds only what was given.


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


# Esri and GRASS ASCII grids. Text cannot be read by window, so it is parsed once and kept.


class AsciiGrid(StagedRaster):
    def __init__(self, image: Member, kind: Format, limits: Limits) -> None:
        super().__init__(image, kind, ".asc")
        with self.open() as dataset:
            self.header = header_of(dataset, self.name, limits)
            check_block(self.name, dataset.width * dataset.height * self.header.dtype.itemsize, limits)
            self._values = dataset.read()

    @contextmanager
    def reader(self, overview: int | None = None) -> Iterator[BlockReader]:
        def read(bands: Sequence[int], rows: slice, columns: slice) -> tuple[np.ndarray, None]:
            return self._values[list(bands), rows, columns], None

        yield read

    @property
    def memory(self) -> int:
        return self._values.nbytes


# ENVI images: bare values in a file of any name, described by a .hdr.

_MAX_HEADER_BYTES = 4 * MEGABYTE
_NEEDED = ("samples", "lines", "bands")
_TAGS = ("acquisition_time", "sensor_type")


class EnviRaster(StagedRaster):
    def __init__(self, image: Member, limits: Limits) -> None:
        description = sidecar(image, HEADER)
        assert description is not None
        if not description.head.lstrip().upper().startswith(b"ENVI") or description.size > _MAX_HEADER_BYTES:
            raise unreadable(str(description.name), "is not an ENVI header", "export the image as a GeoTIFF")
        super().__init__(image, "ENVI", ".dat", {HEADER: description})
        text = self.path.with_suffix(HEADER).read_text("latin-1").lower()
        if re.search(r"file type[ \t]*=[ \t]*envi (meta|virtual)", text):
            raise points_elsewhere(self.name)
        if missing := [key for key in _NEEDED if not re.search(rf"{key}[ \t]*=[ \t]*[1-9]", text)]:
            raise unreadable(str(description.name), f"gives no number of {missing[0]}", "export the image again")
        with self.open() as dataset:
            header = header_of(dataset, self.name, limits)
            fields = {key.lower(): value.strip() for key, value in dataset.tags(ns="ENVI").items()}
            size = dataset.width * dataset.height * dataset.count * header.dtype.itemsize
            # GDAL pads a short file with zeros.
            if fields.get("file_compression", "0") == "0" and image.size < size + int(fields.get("header_offset") or 0):
                raise damage_error(self.name)
            factor = float(fields.get("reflectance_scale_factor") or 1)
        # GDAL's descriptions have the wavelength appended.
        names = [name.strip() for name in fields.get("band_names", "").strip("{}").split(",")]
        bands = [
            replace(
                band,
                description=names[index] if len(names) == len(header.bands) else "",
                # "default bands" says how to display a stack, which is often in false colour.
                colour=band.colour if len(header.bands) <= 3 else "undefined",
                scale=1 / factor if band.scale == 1 and 1 < factor < 1e9 else band.scale,
            )
            for index, band in enumerate(header.bands)
        ]
        tags = {key: fields[key] for key in _TAGS if key in fields}
        self.header = replace(header, bands=without_positions(bands), tags=tags)


# ERDAS Imagine images, with the spill file (.ige) that holds the pixels of a large one.

_SPILL_NODE = b"externalrasterdms"
_NAMING_NODES = (_SPILL_NODE, b"rrdnameslist", b"dependentfile")
_MAX_NODES = 100_000


class Imagine(StagedRaster):
    def __init__(self, image: Member, limits: Limits) -> None:
        spill = sidecar(image, SPILL)
        super().__init__(image, "HFA", ".img", {SPILL: spill} if spill else None)
        try:
            references = list(_references(self.path))
        except struct.error as error:
            raise damage_error(self.name) from error
        # GDAL joins these names to the image's own folder, so only a parent step leads out of it.
        if any(b"../" in content or b"..\\" in content for _, content in references):
            raise points_elsewhere(self.name)
        if spill is None and any(node.startswith(_SPILL_NODE) for node, _ in references):
            cause = f"keeps its pixels in {image.name.stem}.ige, which was not given"
            raise unreadable(self.name, cause, "give both files, or their folder or zip")
        with self.open() as dataset:
            self.header = header_of(dataset, self.name, limits)


def _references(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """The name and content of each node that names another file. GDAL cannot list them without opening them."""
    with path.open("rb") as file:

        def unpack(position: int, layout: str) -> tuple:
            file.seek(position)
            return struct.unpack(layout, file.read(struct.calcsize(layout)))

        waiting, seen = list(unpack(unpack(16, "<I")[0] + 8, "<I")), {0}
        while waiting:
            if (position := waiting.pop()) in seen:
                continue
            seen.add(position)
            following, _, _, child, start, size, name = unpack(position, "<6I64s")
            waiting += [following, child]
            is_reference = name.lower().startswith(_NAMING_NODES)
            if len(seen) > _MAX_NODES or (is_reference and size > MEGABYTE // 64):
                raise struct.error("implausible tree")
            if is_reference:
                yield name.lower(), unpack(start, f"{size}s")[0]
