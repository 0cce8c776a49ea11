"""Reading KML. GDAL gets only the placemarks' outlines, so it sees no link, and one layer for all the folders."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, ParseError, SubElement

import numpy as np
import shapely
from charset_normalizer.utils import any_specified_encoding
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from satquery.config import Limits
from satquery.decoding import decode_text
from satquery.query.names import name_key
from satquery.sources.vectors.features import (
    Fault,
    Features,
    Sought,
    VectorFile,
    check_table,
    check_text_size,
    check_vertices,
    read_copy,
)
from satquery.sources.vectors.zone_fields import FOLDER

# Google Earth calls every new shape "Untitled Polygon", in the user's language. In a language that is missing here,
# such shapes are still separate zones, as any namesakes are.
_UNTITLED = (
    "untitled", "unnamed polygon", "sin título", "sans titre", "sem título", "senza titolo", "senza nome", "unbenannt",
    "ohne Titel", "naamloos", "naamloze", "zonder titel", "namnlös", "uten navn", "uden navn", "unavngivet", "nimetön",
    "bez tytułu", "bez nazwy", "bez názvu", "névtelen", "fără titlu", "sense títol", "başlıksız", "adsız",
    "tanpa judul", "tanpa tajuk", "không có tiêu đề", "без названия", "без назви", "χωρίς τίτλο", "بلا عنوان",
    "بدون عنوان", "ללא שם", "शीर्षक रहित", "ไม่มีชื่อ", "無題", "未命名", "无标题", "제목 없",
)  # fmt: skip
_IS_UNTITLED = re.compile("|".join(map(name_key, _UNTITLED)))


def read_kml(parts: list[VectorFile], folder: Path, limits: Limits, *, sought: Sought) -> Features:
    check_text_size(sum(part.size for part in parts), limits, sought)
    texts = [part.read() for part in parts]
    if sum(text.count(b"<") for text in texts) > max(2 * limits.max_zone_vertices, 10_000):
        raise Fault("has too many elements (limits.max_zone_vertices); keep only the zones")
    roots = [_parse(text) for text in texts]
    marks = [each for root in roots for each in _placemarks(root)]
    if not marks and any(root.find(".//NetworkLink") is not None for root in roots):
        raise Fault("only links to its boundaries, and links are never followed; save the places themselves as KML")
    rows = [_properties(mark, within) for mark, within in marks]
    names = dict.fromkeys(name for row in rows for name in row)
    check_table(len(rows), len(names), limits, sought)
    fields = {name: np.array([row.get(name) for row in rows], object) for name in names}
    if sought == "points":
        if "Name" in fields and "label" not in map(str.lower, fields):
            fields["label"] = fields["Name"]  # all that Google Earth lets one type
        return Features(np.array([_points(mark) for mark, _ in marks], object), fields)

    plain = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document, drawn, vertices = SubElement(plain, "Document"), [], 0
    for number, (mark, _) in enumerate(marks):
        if polygons := list(mark.iter("Polygon")):
            drawn.append(number)
            outline = SubElement(SubElement(document, "Placemark"), "MultiGeometry")
            vertices += sum(_copy_polygon(polygon, outline) for polygon in polygons)
            check_vertices(vertices, limits, sought)
    shapes = np.full(len(marks), None, object)
    if drawn:
        ElementTree(plain).write(copy := folder / "zones.kml", encoding="utf-8", xml_declaration=True)
        if len(read := read_copy(str(copy), "KML").shapes) != len(drawn):
            raise Fault("is not valid KML; export the boundaries again")
        shapes[drawn] = read
    if sought == "any":  # a point beside a line or an outline is only where its label goes
        for number in np.flatnonzero(shapely.is_missing(shapes)).tolist():
            shapes[number] = _lines(marks[number][0]) or _points(marks[number][0])
    return Features(shapes, fields)


def _parse(data: bytes) -> Element:
    """With no namespaces, of which KML has had four."""
    text = str(decode_text(data, any_specified_encoding(data)) or "").lstrip()
    # Some programs write xsi:schemaLocation and never declare its prefix.
    text = re.sub(r'\sxsi:schemaLocation="[^"<]*"', "", text)
    try:
        root: Element = fromstring(text)
    except ParseError as error:
        raise Fault(f"is not valid KML (its XML breaks at line {error.position[0]}); export it again") from None
    except (DefusedXmlException, ValueError):
        raise Fault("declares XML entities, which are never read; export it again as plain KML") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _placemarks(root: Element) -> Iterator[tuple[Element, str | None]]:
    """Each with its folder's name, in the file's order."""
    waiting: list[tuple[Element, str | None]] = [(root, None)]
    while waiting:
        element, within = waiting.pop()
        if element.tag == "Placemark":
            yield element, within
        elif element.tag in ("kml", "Document", "Folder"):
            within = element.findtext("name") if element.tag == "Folder" else within
            waiting += [(child, within) for child in reversed(element)]


def _properties(mark: Element, within: str | None) -> dict[str, str | None]:
    name = (mark.findtext("name") or "").strip()
    found = {each.get("name", ""): each.text for each in mark.iterfind("ExtendedData/SchemaData/SimpleData")}
    found |= {each.get("name", ""): each.findtext("value") for each in mark.iterfind("ExtendedData/Data")}
    own = {"Name": name} if name and not _is_untitled(name) else {}
    return {**own, **found, **own, **({FOLDER: within} if within else {})}


def _is_untitled(name: str) -> bool:
    """A number makes it a name: the user can tell "Untitled 2" from the others."""
    return bool(_IS_UNTITLED.search(name_key(name))) and len(name.split()) < 7 and not any(map(str.isdigit, name))


def _points(mark: Element) -> shapely.MultiPoint:
    try:
        places = [(each.text or "").split(",") for each in mark.iterfind(".//Point/coordinates")]
        return shapely.MultiPoint([(float(lon), float(lat)) for lon, lat, *_ in places])
    except ValueError:
        raise Fault("has coordinates that are not numbers; export it again") from None


def _lines(mark: Element) -> shapely.MultiLineString:
    texts = [re.sub(r"\s*,\s*", ",", each.text or "") for each in mark.iterfind(".//LineString/coordinates")]
    try:
        lines = [[(float(x), float(y)) for x, y, *_ in (at.split(",") for at in text.split())] for text in texts]
    except ValueError:
        raise Fault("has coordinates that are not numbers; export it again") from None
    return shapely.MultiLineString([line for line in lines if len(line) > 1])


def _copy_polygon(polygon: Element, into: Element) -> int:
    """Returns the number of vertices. The spaces that people type after commas are dropped."""
    copy, vertices = SubElement(into, "Polygon"), 0
    for side in ("outerBoundaryIs", "innerBoundaryIs"):
        for ring in polygon.iterfind(f"{side}/LinearRing/coordinates"):
            points = ",".join(piece.strip() for piece in (ring.text or "").split(",")).split()
            if not re.fullmatch(r"[-+.,\deE ]*", text := " ".join(points)):
                raise Fault("has coordinates that are not numbers; export it again")
            SubElement(SubElement(SubElement(copy, side), "LinearRing"), "coordinates").text = text
            vertices += len(points)
    return vertices
