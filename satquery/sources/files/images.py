"""Which of the given files are images, and opening one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from satquery.config import Limits
from satquery.sources.files.annotations import annotate
from satquery.sources.files.formats import ENVI_SUFFIXES, Format, format_of, not_an_image, unreadable
from satquery.sources.files.gdal_raster import GdalRaster
from satquery.sources.files.member import Member
from satquery.sources.files.netcdf import NetCdf
from satquery.sources.files.picture import DECODERS, PictureRaster
from satquery.sources.files.raster import Raster
from satquery.sources.files.sidecars import AUXILIARY, HEADER, WORLD, is_sidecar, sidecar, sidecars_of
from satquery.sources.files.staging import AsciiGrid, EnviRaster, Imagine

_IMAGE_SUFFIXES = (".tif", ".tiff", ".jp2", ".png", ".jpg", ".jpeg", ".webp", ".bmp", ".vrt", ".nc", ".nc4", ".asc")
_TEXT_SUFFIXES = (".xml", ".txt", ".json", ".safe")
_GRIDS = ("ESRI_GRID", "GRASS_GRID")


def images_among(members: Sequence[Member], title: str, is_band: Callable[[Member], object]) -> list[Member]:
    """The images, each with its sidecars."""
    sidecars = [member for member in members if is_sidecar(member.name.name)]
    candidates = [
        replace(member, sidecars=sidecars_of(member, sidecars))
        for member in members
        if not is_sidecar(member.name.name) and not (len(members) > 1 and _is_text(member))
    ]
    images = []
    for member in candidates:
        if _format_of(member) == "ENVI" and not _is_the_data(member, candidates):
            continue
        if _format_of(member) not in (None, "ZIP", "TAR"):
            images.append(member)
        elif member.chosen or (
            member.name.suffix.lower() in (*_IMAGE_SUFFIXES, *ENVI_SUFFIXES) and (is_band(member) or len(members) == 1)
        ):
            raise not_an_image(str(member.name), member.head)
    if not images and sidecars and not candidates:
        raise unreadable(str(sidecars[0].name), "only describes an image", "give it together with that image's file")
    if not images:
        raise unreadable(title, "holds no image", "give an image file, or a folder, zip or tar of band files")
    return images


def open_image(member: Member, limits: Limits) -> Raster:
    raster = _open(member, limits)
    if member.sidecars:
        raster.header = annotate(raster.header, member)
    return raster


def _open(member: Member, limits: Limits) -> Raster:
    kind, name = _format_of(member), str(member.name)
    assert kind is not None
    if kind == "ENVI":
        return EnviRaster(member, limits)
    if kind == "HFA":
        return Imagine(member, limits)
    if kind == "NETCDF":
        return NetCdf(member, limits)
    if kind in _GRIDS:
        return AsciiGrid(member, kind, limits)
    if kind in DECODERS:
        # Georeferencing refers to the pixels as they are stored, whichever way the camera was held.
        return PictureRaster(member.fetch(), name, kind, limits, upright=not sidecar(member, (*WORLD, AUXILIARY)))
    return GdalRaster(member.fetch(), name, kind, limits)


def _format_of(member: Member) -> Format | None:
    kind = format_of(member.head)
    # Bare values can start with anything, such as the two bytes that mark a BMP.
    if kind in (None, "BMP", "JPEG") and member.name.suffix.lower() not in _IMAGE_SUFFIXES and sidecar(member, HEADER):
        return "ENVI"
    return kind


def _is_text(member: Member) -> bool:
    return member.name.suffix.lower() in _TEXT_SUFFIXES and format_of(member.head) not in _GRIDS


def _is_the_data(member: Member, candidates: Sequence[Member]) -> bool:
    """Of the files that share a header's name, such as a.dat and a.roi, the header describes the largest."""
    header = sidecar(member, HEADER)
    sharing = [other for other in candidates if _format_of(other) == "ENVI" and sidecar(other, HEADER) is header]
    return member is max(sharing, key=lambda other: other.size)
