"""What a world file, a .prj and an .aux.xml add to an image's header.

They are parsed here because GDAL would follow the paths in an .aux.xml, and takes a CRS for a file name or an address.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar
from xml.etree.ElementTree import Element

import rasterio
from affine import Affine
from defusedxml import ElementTree
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.io import MemoryFile

from satquery.decoding import decode_text
from satquery.sources.files.formats import MEGABYTE
from satquery.sources.files.member import Member
from satquery.sources.files.raster import NAMES_A_FILE, Georeferencing, Header, place_by, with_code
from satquery.sources.files.sidecars import AUXILIARY, PROJECTION, WORLD, sidecar

Parsed = TypeVar("Parsed")
_MAX_BYTES = 8 * MEGABYTE  # histograms make some .aux.xml files large
_ONE_CELL = b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"


@dataclass(frozen=True)
class _Auxiliary:
    stated: Georeferencing = field(default_factory=Georeferencing)
    tags: dict[str, str] = field(default_factory=dict)
    bands: dict[int, dict[str, Any]] = field(default_factory=dict)  # band index → fields of its header


def annotate(header: Header, image: Member) -> Header:
    """In GDAL's order: an .aux.xml outranks the image's own header, which outranks a world file and a .prj."""
    warnings = list(header.warnings)

    def read(suffixes: str | tuple[str, ...], parse: Callable[[bytes], Parsed]) -> tuple[Parsed | None, str]:
        if (file := sidecar(image, suffixes)) is None:
            return None, ""
        try:
            if file.size <= _MAX_BYTES:
                return parse(file.fetch().read_bytes()), file.name.name
        except (ElementTree.ParseError, ValueError, LookupError):
            pass
        warnings.append(f"{file.name.name} could not be understood and was ignored.")
        return None, ""

    auxiliary, name = read(AUXILIARY, _auxiliary)
    auxiliary = auxiliary or _Auxiliary()
    own, added = header.placement.stated, auxiliary.stated
    used = [name] if added != Georeferencing() else []
    stated = Georeferencing(
        own.transform if added.transform is None else added.transform,
        added.crs or own.crs,
        added.points or own.points,
        added.points_crs or own.points_crs,
    )
    if stated.transform is None:
        transform, name = read(WORLD, _world)
        stated, used = replace(stated, transform=transform), [*used, name]
    if not stated.crs:
        crs, name = read(PROJECTION, lambda content: _crs(_text(content)))
        stated, used = replace(stated, crs=crs), [*used, name]
    placement = header.placement
    if origin := " and ".join(filter(None, used)):
        placement = place_by(header.grid.width, header.grid.height, stated, f"Read from {origin}.")
    bands = list(header.bands)
    for index, fields in auxiliary.bands.items():
        if 0 <= index < len(bands):
            fields["tags"] = {**bands[index].tags, **fields["tags"]}
            bands[index] = replace(bands[index], **fields)
    tags = {**header.tags, **auxiliary.tags}
    return replace(header, placement=placement, bands=tuple(bands), tags=tags, warnings=tuple(warnings))


def is_positional(names: list[str]) -> bool:
    """Whether these are the names that software makes up, which must not pass for a sensor's band numbers."""
    return all(
        re.search(rf"(^|\(|GDAL )(band|layer)[ _]?(number )?{number}($|:)", name.strip(), re.IGNORECASE)
        for number, name in enumerate(names, 1)
    )


def _text(content: bytes) -> str:
    return str(decode_text(content) or "").strip()


def _world(content: bytes) -> Affine:
    a, d, b, e, x, y = map(_finite, _text(content).replace(",", ".").split()[:6])  # some locales write a comma
    return Affine(a, b, x, d, e, y) @ Affine.translation(-0.5, -0.5)  # it gives the first pixel's centre


def _crs(text: str) -> CRS:
    if NAMES_A_FILE.search(text):
        raise ValueError("the CRS names a file")
    with rasterio.Env():
        if code := re.fullmatch(r"EPSG:(\d{4,6})", text, re.IGNORECASE):
            return CRS.from_epsg(int(code[1]))
        if text.startswith("+proj="):
            return with_code(CRS.from_proj4(text))
        return with_code(_keyword_crs(text) if text.lower().startswith("projection") else CRS.from_wkt(text))


def _keyword_crs(text: str) -> CRS:
    """ArcInfo's older .prj, which GDAL parses only beside a grid."""
    with MemoryFile(_ONE_CELL, filename="grid.asc") as grid:
        folder = grid.name.split("/")[2]
        with MemoryFile(text.encode(), dirname=folder, filename="grid.prj"), grid.open(driver="AAIGrid") as dataset:
            if not dataset.crs:
                raise ValueError("no CRS")
            return dataset.crs


def _auxiliary(content: bytes) -> _Auxiliary:
    root = ElementTree.fromstring(content)
    if root.tag != "PAMDataset":
        raise ValueError("not an .aux.xml")
    wkt = (root.findtext("SRS") or root.findtext("Metadata/GeodataXform/SpatialReference/WKT") or "").strip()
    crs, transform = _crs(wkt) if wkt else None, None
    if numbers := root.findtext("GeoTransform"):
        x, a, b, y, d, e = map(_finite, numbers.split(","))
        transform = Affine(a, b, x, d, e, y)
    points = tuple(
        GroundControlPoint(*(_finite(point.attrib[key]) for key in ("Line", "Pixel", "X", "Y")))
        for point in root.iterfind("GCPList/GCP")
    )
    points_wkt = root.find("GCPList").get("Projection") if points else None
    bands = {int(band.attrib["band"]) - 1: _band(band) for band in root.iterfind("PAMRasterBand")}
    if is_positional([bands[index].get("description", "") for index in sorted(bands)]):
        bands = {index: {key: band[key] for key in band.keys() - {"description"}} for index, band in bands.items()}
    return _Auxiliary(
        Georeferencing(transform, crs, points, _crs(points_wkt) if points_wkt else None), _tags(root), bands
    )


def _band(element: Element) -> dict[str, Any]:
    parsers: dict[str, tuple[str, Callable[[str], object]]] = {
        "description": ("Description", str),
        "unit": ("UnitType", str),
        "nodata": ("NoDataValue", float),
        "scale": ("Scale", lambda text: _finite(text) or 1.0),
        "offset": ("Offset", _finite),
    }
    fields = {key: parse(text) for key, (tag, parse) in parsers.items() if (text := element.findtext(tag))}
    return fields | {"tags": _tags(element)}


def _tags(element: Element) -> dict[str, str]:
    groups = (group for group in element.iterfind("Metadata") if group.get("domain", "") in ("", "IMAGERY"))
    return {item.get("key", ""): item.text or "" for group in groups for item in group.iterfind("MDI")}


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not finite")
    return number
