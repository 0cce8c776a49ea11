"""The formats that may be opened, known by their first bytes, and the errors for files that cannot be."""

import re
from typing import Literal

from satquery.config import Limits
from satquery.errors import SatQueryError

Format = Literal[
    "TIFF", "JPEG2000", "PNG", "JPEG", "WEBP", "BMP", "ENVI", "HFA", "NETCDF", "ESRI_GRID", "GRASS_GRID", "ZIP", "TAR"
]
HEAD_BYTES = 512
GZIP = b"\x1f\x8b\x08"
MEGABYTE = 2**20
ENVI_SUFFIXES = (".dat", ".img", ".bsq", ".bil", ".bip", ".raw", ".bin", ".envi")

_SIGNATURES: dict[Format, tuple[bytes, ...]] = {
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "JPEG2000": (b"\0\0\0\x0cjP  \r\n\x87\n", b"\xff\x4f\xff\x51"),
    "PNG": (b"\x89PNG\r\n\x1a\n",),
    "JPEG": (b"\xff\xd8\xff",),
    "BMP": (b"BM",),
    "HFA": (b"EHFA_HEADER_TAG",),
    "NETCDF": (b"CDF\x01", b"CDF\x02", b"\x89HDF\r\n\x1a\n"),
    "ZIP": (b"PK\x03\x04", b"PK\x05\x06"),
}
_TEXT_SIGNATURES: dict[Format, bytes] = {
    "ESRI_GRID": rb"(ncols|nrows|[xy]llc(orner|enter)|cellsize)\s+[-\d]",
    "GRASS_GRID": rb"(north|south|east|west|rows|cols):\s*[-\d]",
}
IMAGE_FORMATS: dict[Format, str] = {
    "TIFF": "GeoTIFF", "JPEG2000": "JPEG 2000", "ENVI": "ENVI (with its .hdr)", "HFA": "ERDAS Imagine",
    "NETCDF": "NetCDF", "ESRI_GRID": "ASCII grid", "GRASS_GRID": "ASCII grid", "PNG": "PNG", "JPEG": "JPEG",
    "WEBP": "WebP", "BMP": "BMP",
}  # fmt: skip
_POINTERS = (b"<vrtdataset", b"<gdal_wms", b"<gdaltileindexdataset", b"<mrf_meta", b"<kml")


def format_of(head: bytes) -> Format | None:
    """ENVI has no signature: it is known by its .hdr."""
    if head[257:262] == b"ustar":
        return "TAR"
    for kind, pattern in _TEXT_SIGNATURES.items():
        if re.match(pattern, head, re.IGNORECASE):
            return kind
    if head[:4] == b"RIFF" and head[8:12] == b"WEBP":
        return "WEBP"
    return next((name for name, signatures in _SIGNATURES.items() if head.startswith(signatures)), None)


def unreadable(name: str, cause: str, fix: str) -> SatQueryError:
    return SatQueryError("unreadable_image", f"{name} {cause}; {fix}.")


def damage_error(name: str) -> SatQueryError:
    return unreadable(name, "is damaged or cut short", "download or export it again")


def points_elsewhere(name: str) -> SatQueryError:
    return unreadable(name, "points at other files, which are never opened", "export it as a self-contained GeoTIFF")


def not_an_image(name: str, head: bytes) -> SatQueryError:
    """The most telling error for a file that starts with `head`."""
    if not head:
        return unreadable(name, "is empty", "download or export it again")
    if any(marker in head.lower() for marker in _POINTERS):
        return points_elsewhere(name)
    if b"<html" in head.lower() or b"<!doctype html" in head.lower():
        return unreadable(name, "is a web page, not an image", "download the image itself, signing in if need be")
    if head.startswith((GZIP, b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!")):
        return unreadable(name, "is compressed, but not as a zip or a tar.gz", "unpack it first")
    if head.startswith((b"\x0e\x03\x13\x01", b"CDF\x05")):
        return unreadable(name, "is an HDF4 or CDF-5 file, which cannot be read", "convert it to GeoTIFF or NetCDF-4")
    if name.lower().endswith(ENVI_SUFFIXES):
        return unreadable(
            name, "has no header", "if it is an ENVI image, give its .hdr with it, or their folder or zip"
        )
    *first, last = dict.fromkeys(IMAGE_FORMATS.values())
    return unreadable(name, "is not an image in a known format", f"give a {', '.join(first)} or {last}")


def too_large(name: str, fact: str, limit: str, limits: Limits, fix: str = "crop or downsample it") -> SatQueryError:
    return SatQueryError(
        "image_too_large", f"{name} {fact}, over the limit of {getattr(limits, limit):,} (limits.{limit}); {fix}."
    )


def check_size(name: str, width: int, height: int, bands: int, limits: Limits) -> None:
    if max(width, height) > limits.max_side:
        raise too_large(name, f"is {width:,} × {height:,} pixels", "max_side", limits)
    if bands > limits.max_bands:
        raise too_large(name, f"has {bands:,} bands", "max_bands", limits, "keep only the bands that you need")
    if width * height * bands > limits.max_samples:
        raise too_large(name, f"holds {width * height * bands:,} values", "max_samples", limits)


def check_block(name: str, size: int, limits: Limits) -> None:
    if size > limits.max_block_mb * MEGABYTE:
        fact = f"must be decoded {-(-size // MEGABYTE):,} MB at a time"
        raise too_large(name, fact, "max_block_mb", limits, "save it as a tiled GeoTIFF")
