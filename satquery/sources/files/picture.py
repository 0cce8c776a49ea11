"""PNG, JPEG, WebP and BMP files. They cannot be read by window, so they are decoded once and kept."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import BmpImagePlugin, ExifTags, Image, ImageFile, ImageOps, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources.files.formats import Format, check_block, check_size, damage_error
from satquery.sources.files.gdal_raster import open_dataset
from satquery.sources.files.raster import BandHeader, BlockReader, Header, Raster, pixel_placement

# Used directly, because Image.open applies Pillow's own process-wide pixel limit instead of the configured one.
DECODERS: dict[Format, type[ImageFile.ImageFile]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,
    "WEBP": WebPImagePlugin.WebPImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
}
MAX_CLASSES = 32
_COLOURS = {1: ("gray",), 2: ("gray", "alpha"), 3: ("red", "green", "blue"), 4: ("red", "green", "blue", "alpha")}
_DECODING_ERRORS = (OSError, SyntaxError, ValueError, EOFError, IndexError, KeyError, TypeError, struct.error)


class PictureRaster(Raster):
    def __init__(self, path: Path, name: str, kind: Format, limits: Limits, upright: bool = True) -> None:
        try:
            with path.open("rb") as file, DECODERS[kind](file) as image:
                deep = kind == "PNG" and ";16" in str(image.tile[0].args)
                count = len(image.getbands())
                check_size(name, image.width, image.height, count, limits)
                check_block(name, image.width * image.height * (1 if count == 1 else 4) * (2 if deep else 1), limits)
                tags = {str(key): value for key, value in image.info.items() if isinstance(value, str)}
                palette = None
                if deep:  # Pillow would cut 16-bit colour down to 8 bits
                    with open_dataset(path, name, kind) as dataset:
                        self._values = dataset.read()
                else:
                    image.load()
                    tags |= _upright(image, upright)
                    self._values, palette = _decode(image)
        except SatQueryError:
            raise
        except (*_DECODING_ERRORS, Image.DecompressionBombError) as error:
            raise damage_error(name) from error
        count, height, width = self._values.shape
        self.header = Header(
            name=name,
            placement=pixel_placement(width, height),
            dtype=self._values.dtype,
            bands=tuple(BandHeader(colour=colour) for colour in _COLOURS[count]),
            block=(1, width),
            tags=tags,
            palette=palette,
            is_picture=True,
        )

    @contextmanager
    def reader(self, overview: int | None = None) -> Iterator[BlockReader]:
        def read(bands: Sequence[int], rows: slice, columns: slice) -> tuple[np.ndarray, None]:
            return np.stack([self._values[band, rows, columns] for band in bands]), None

        yield read

    @property
    def memory(self) -> int:
        return self._values.nbytes


def _upright(image: Image.Image, turn: bool) -> dict[str, str]:
    """Turn the image as its EXIF says, and return the camera's time as a tag."""
    try:
        taken = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
        if turn:
            ImageOps.exif_transpose(image, in_place=True)
    except _DECODING_ERRORS:  # broken EXIF is no reason to refuse sound pixels
        return {}
    return {"DateTimeOriginal": taken} if isinstance(taken, str) else {}


def _decode(image: Image.Image) -> tuple[np.ndarray, dict[int, tuple[int, ...]] | None]:
    """Values as (bands, rows, columns), and the colour table if they are classes."""
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    elif image.mode == "P" and image.getcolors(MAX_CLASSES):  # with more colours it is a quantised photograph
        table = np.reshape(image.getpalette() or [], (-1, 3)).tolist()
        return np.asarray(image)[None], dict(enumerate(map(tuple, table)))
    values = np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
    return np.moveaxis(values, -1, 0), None
