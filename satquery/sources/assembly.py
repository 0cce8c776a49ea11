"""Choosing the band files among a product's files, and checking that they make one image."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
from defusedxml import ElementTree

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources import products
from satquery.sources.band_set import Band, BandSet, choose_mask
from satquery.sources.bands import BAND_NAMES, NUMBERING, POLARISATIONS, is_number, label_in, name_at
from satquery.sources.evidence import date_in_name
from satquery.sources.files.bundle import Files, Member, Scratch, members_of
from satquery.sources.files.formats import MEGABYTE, check_block, check_size, unreadable
from satquery.sources.files.images import images_among, open_image
from satquery.sources.files.raster import Header, Raster, north_up
from satquery.sources.products import MASKS, PROVIDERS, is_extra, is_preferred, sensor_in
from satquery.sources.products.landsat import THERMAL_FILES
from satquery.sources.products.provider import Metadata, Provider

# Finding and reading a product's own metadata file. Paths named in it are ignored.

_MAX_BYTES = 4 * MEGABYTE


def read_metadata(members: Iterable[Member]) -> Metadata:
    # Sentinel-2 has a manifest too, which says less than its own metadata.
    for member in sorted(members, key=lambda member: member.name.suffix.lower() == ".safe"):
        for provider in PROVIDERS:
            if provider.metadata_file and re.fullmatch(provider.metadata_file, member.name.name, re.IGNORECASE):
                return _read(member, provider)
    return Metadata()


def _read(member: Member, provider: Provider) -> Metadata:
    name = member.name.name
    if member.size <= _MAX_BYTES:
        content = member.fetch().read_bytes()
        try:
            if found := provider.metadata(content):
                return replace(found, file=name)
        except (ElementTree.ParseError, ValueError, LookupError, ZeroDivisionError):  # defusedxml raises ValueErrors
            pass
    return Metadata(warnings=(f"{name} could not be understood and was ignored.",))


_PICTURES = (".png", ".jpg", ".jpeg")
_ORDER = (*NUMBERING["msi"], *BAND_NAMES)
_ONE_IMAGE = "give the band files of one image, and a second image separately"


def assemble(files: Files, title: str, limits: Limits) -> BandSet:
    scratch = Scratch()
    try:
        with members_of(files, scratch, limits) as members:
            return band_set_from(
                images_among(members, title, label_of), members, title, limits, next(iter(files)), scratch
            )
    except BaseException:
        scratch.remove()
        raise


def band_set_from(
    images: Sequence[Member], members: Sequence[Member], title: str, limits: Limits, path: Path, scratch: Scratch
) -> BandSet:
    """Of one image's files. Its metadata is among `members`."""
    bands, masks, warnings = _choose(images, title, limits)
    rasters = list(dict.fromkeys(band.raster for band in bands))
    # Landsat's finer panchromatic band would quadruple the size of every other band.
    main = [band.raster for band in bands if band.label != "pan" and not _is_landsat_pan(band)] or rasters
    header = max(main, key=lambda raster: raster.header.grid.width).header
    check_size(title, header.grid.width, header.grid.height, len(bands), limits)
    _check_one_image(rasters, title)
    band_set = _band_set(bands, header, read_metadata(members), warnings, path, scratch)
    return replace(band_set, cloud=choose_mask(band_set, masks), thermal=_thermal_file(images, bands, title, limits))


def band_set_of_raster(raster: Raster, stack: BandSet) -> BandSet:
    """Of one date's bands in a stack."""
    bands = _bands_of(raster, products.label_in(PurePosixPath(raster.header.name).stem))
    own = replace(stack, bands=tuple(bands), header=raster.header, cloud=None, metadata=Metadata())
    return replace(own, cloud=choose_mask(own, [band for band in bands if band.label in MASKS and len(bands) > 1]))


def main_images(images: Sequence[Member]) -> list[Member]:
    return _without_extras([image for image in images if label_of(image) not in MASKS])


def _band_set(
    bands: list[Band], header: Header, metadata: Metadata, warnings: list[str], path: Path, scratch: Scratch
) -> BandSet:
    rasters = list(dict.fromkeys(band.raster for band in bands))
    # The folder around loose files counts only if it is named as a product is: "exports_2024-01-31" is not.
    around = [folder.name for folder in path.parents[:5] if _is_product_name(folder.name)]
    return BandSet(
        bands=tuple(bands),
        grid=header.grid if header.placement.from_control_points else north_up(header.grid),
        header=header,
        cloud=None,
        metadata=metadata,
        names=(*reversed(PurePosixPath(header.name).parts), *around),
        labelled_by="the band descriptions" if _is_described(rasters[0]) and len(rasters) == 1 else "the file names",
        warnings=(*header.placement.warnings, *metadata.warnings, *warnings),
        scratch=scratch,
    )


def _choose(images: Sequence[Member], title: str, limits: Limits) -> tuple[list[Band], list[Band], list[str]]:
    """The image's bands, its cloud masks, and warnings."""
    masks = [image for image in images if label_of(image) in MASKS]
    main = main_images(images)
    if not main:
        main, masks = masks, []
    labelled = [image for image in main if label_of(image)]
    warnings = []
    if len(main) == 1:
        bands = _bands_of(open_image(main[0], limits), label_of(main[0]))
    elif labelled:
        bands = _band_files(labelled, title, limits)
        if left_out := [image.name.name for image in main if image.chosen and image not in labelled]:
            warnings.append(f"Left out, as their names give no band: {', '.join(left_out)}.")
    elif all(image.chosen for image in main):
        bands = _one_band_each(main, title, limits)
    else:
        raise unreadable(title, f"holds {len(main)} images whose names give no band, such as B04 or VV", _ONE_IMAGE)
    clouds = [band for band in bands if band.label in MASKS and len(bands) > 1]
    for mask in masks:
        clouds.append(Band(open_image(mask, limits), 0, label_of(mask)))
        _check_one_image([bands[0].raster, clouds[-1].raster], title)
    return bands, clouds, warnings


def _thermal_file(images: Sequence[Member], bands: list[Band], title: str, limits: Limits) -> Band | None:
    taken = {band.raster.header.name for band in bands}
    for image in images:
        if products.find_word(THERMAL_FILES, image.name.stem) and str(image.name) not in taken:
            with suppress(SatQueryError):  # a damaged one must not cost the other bands
                raster = open_image(image, limits)
                _check_one_image([bands[0].raster, raster], title)
                return Band(raster, 0, None)
    return None


def _without_extras(images: list[Member]) -> list[Member]:
    """Each step passes files over only if others remain."""
    images = [image for image in images if not is_extra(image.name.stem)] or images
    images = [image for image in images if not _is_browse_picture(image)] or images
    preferred = [image for image in images if is_preferred(image.name.stem)]
    one_scene = len({image.name.stem[:15] for image in images}) == 1  # the names start with the date and time
    return preferred if preferred and one_scene else images


def _is_browse_picture(image: Member) -> bool:
    is_picture = image.name.suffix.lower() in _PICTURES and sensor_in(image.name.stem) is not None
    return is_picture and not (image.chosen and label_of(image))


def _band_files(images: Sequence[Member], title: str, limits: Limits) -> list[Band]:
    by_label: dict[str, list[Band]] = defaultdict(list)
    for band in _one_band_each(images, title, limits):
        by_label[str(band.label)].append(band)
    if 0 < len(by_label.keys() & set(POLARISATIONS)) < len(by_label):
        raise unreadable(title, "holds both radar and optical bands", _ONE_IMAGE)
    bands = []
    for label in sorted(by_label, key=lambda label: _ORDER.index(label) if label in _ORDER else len(_ORDER)):
        # Sentinel-2 Level-2A repeats bands at 10, 20 and 60 m.
        widths = [band.raster.header.grid.width for band in by_label[label]]
        if len(set(widths)) < len(widths):
            raise unreadable(title, f"holds the band {label.upper()} more than once", _ONE_IMAGE)
        _check_one_image([band.raster for band in by_label[label]], title)
        bands.append(by_label[label][widths.index(max(widths))])
    return bands


def _one_band_each(images: Sequence[Member], title: str, limits: Limits) -> list[Band]:
    bands, held = [], 0
    for image in images:
        raster = open_image(image, limits)
        held += raster.memory
        check_block(title, held, limits)
        data_mask = _data_mask(raster)
        if len(raster.header.bands) > (2 if data_mask else 1) and not (raster.header.is_picture and label_of(image)):
            raise unreadable(title, f"holds several images, and {image.name.name} is not a single band", _ONE_IMAGE)
        bands.append(Band(raster, 0, label_of(image) or _description_label(raster, 0), data_mask=data_mask))
    return bands


def _bands_of(raster: Raster, file_label: str | None) -> list[Band]:
    data_mask = _data_mask(raster)
    indices = [index for index in range(len(raster.header.bands)) if index != data_mask]
    labels = [_description_label(raster, index) for index in indices]
    if len(indices) == 1 and file_label and (labels[0] is None or is_number(labels[0])):
        labels = [file_label]
    return [
        # One name for several bands is junk.
        Band(raster, index, label if labels.count(label) == 1 else None, data_mask=data_mask)
        for index, label in zip(indices, labels, strict=True)
    ]


def _data_mask(raster: Raster) -> int | None:
    descriptions = [band.description.lower() for band in raster.header.bands]
    if "datamask" in descriptions[1:]:
        return descriptions.index("datamask", 1)
    return products.ask_providers(
        lambda provider: provider.data_mask(PurePosixPath(raster.header.name).stem, len(descriptions))
    )


def _description_label(raster: Raster, index: int) -> str | None:
    band = raster.header.bands[index]
    tags = {key.lower(): value for key, value in band.tags.items()}
    texts = (band.description, *(tags.get(key, "") for key in ("common_name", "bandname", "polarization", "name")))
    label = next(filter(None, (label_in(text[:200]) for text in texts)), None)
    if label not in MASKS and is_extra(band.description[:200]):  # SR_QA_AEROSOL is not the aerosol band
        return None
    wavelength = re.match(r"\d+\.?\d*", tags.get("central_wavelength_um") or tags.get("wavelength", ""))
    return (name_at(float(wavelength[0])) if wavelength and label is None else None) or label


def _is_described(raster: Raster) -> bool:
    return any(_description_label(raster, index) for index in range(len(raster.header.bands)))


def _check_one_image(rasters: Sequence[Raster], title: str) -> None:
    first = rasters[0].header
    if len({date_in_name(PurePosixPath(raster.header.name).name) for raster in rasters} - {None}) > 1:
        raise unreadable(title, "holds files of different dates", _ONE_IMAGE)
    for other in (raster.header for raster in rasters[1:]):
        columns, rows = other.grid.locate_in(first.grid, *other.grid.mesh(2))
        width, height = first.grid.width, first.grid.height
        misfit = np.array([columns.min(), columns.max() - width, rows.min(), rows.max() - height])
        stretch = abs(other.grid.width * height / (other.grid.height * width) - 1)
        if not abs(misfit).max() < 0.25 * max(width, height) or (not other.grid.georeferenced and stretch > 0.1):
            names = " and ".join(PurePosixPath(header.name).name for header in (first, other))
            raise unreadable(title, f"holds {names}, which cover different ground", _ONE_IMAGE)


def label_of(member: Member) -> str | None:
    stem = member.name.stem
    return products.label_in(stem) if len(stem) > 1 else None  # b.tif is more often the second image than the blue band


def _is_landsat_pan(band: Band) -> bool:
    sensor = sensor_in(band.raster.header.name)
    return band.label == "b8" and sensor is not None and sensor.numbering in ("oli", "tm")


def _is_product_name(name: str) -> bool:
    return bool(sensor_in(name) and re.search(r"\d{8}T\d{6}|_\d{6}_\d{8}_|_\d{8}_\d_L|\.\d{7}T\d{6}", name))
