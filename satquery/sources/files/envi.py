"""ENVI images: bare values in a file of any name, described by a .hdr."""

import re
from dataclasses import replace

from satquery.config import Limits
from satquery.sources.files.formats import MEGABYTE, damage_error, points_elsewhere, unreadable
from satquery.sources.files.member import Member
from satquery.sources.files.sidecars import HEADER, sidecar
from satquery.sources.files.staged import StagedRaster, header_of, without_positions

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
