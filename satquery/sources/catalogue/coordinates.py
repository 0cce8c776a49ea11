"""Coordinates as people paste them: in decimals or in degrees, minutes and seconds, or inside a map's link."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from satquery.errors import SatQueryError

_LONGEST = 2000
_SIZE = r"(?:\d{1,9}(?:\.\d*)?|\.\d+)(?!\d)"
_LAT, _LON = (rf"(?P<{axis}>[-+]?{_SIZE})" for axis in ("lat", "lon"))
# Where a link has both, its pin comes before the centre of its view.
_POINTS = [
    re.compile(pattern)
    for pattern in (
        rf"!3d{_LAT}!4d{_LON}",
        rf"[?&]m?lat={_LAT}&m?(?:lon|lng)={_LON}",
        rf"[?&](?:q|query|ll)={_LAT},[ +]?{_LON}",
        rf"(?:/@|^geo:){_LAT},{_LON}",
        rf"#map=[\d.]+/{_LAT}/{_LON}",
        rf"^point ?\( ?{_LON} {_LAT} ?\)",
    )
]
_MARKS = str.maketrans(
    dict.fromkeys("º˚", "°") | dict.fromkeys("′’‘´`", "'") | dict.fromkeys("″”“", '"') | dict.fromkeys("−–", "-")
)
_SPELLINGS = (
    (r"''", '"'),
    (r"(?<=\d) ?d ?([\d.]+) ?m(?: ?([\d.]+)s(?= ?[nsew]))?", lambda found: f"°{found[1]}'{found[2] or ''}"),
    (r" ?deg(?:rees?)?", "°"),
    (r"\b(north|south|east|west)\b[\"']? ?[:=]?", lambda found: found[1][0]),
    (r"(?<![\d])\"(?=[a-z])|[(){}\[\]]", " "),
)
_LABEL = re.compile(r"\b(?:(lat)(?:itude)?|lon(?:g|gitude)?|lng)\b[\".]? ?[:=]?")
_RADIUS = re.compile(rf"(?:^|[ ,;])([-+]?{_SIZE}) ?(km|m)\W*$")
# Beside a letter, spaces are enough to part degrees from minutes. Without one, the marks must be there.
_LETTERED = re.compile(rf"([-+]?) ?({_SIZE})(?:[ °:-]+({_SIZE})(?:[ ':-]+({_SIZE}) ?\"?| ?')?| ?°)?")
_MARKED = re.compile(
    rf"([-+]?)({_SIZE})(?: ?° ?(?:({_SIZE}) ?'(?: ?({_SIZE}) ?\")?)?|:({_SIZE})(?::({_SIZE}))?)?"
    r" ?([nsew]?)(?=[ ,;/+-]|$)"
)
_BETWEEN = " ,;/"


class _Angle(NamedTuple):
    degrees: float
    axis: str  # x, y, or nothing if it is not said


def is_coordinates(text: str) -> bool:
    """As against the name of a place, or of a file that is not there."""
    text = _plain(text[:_LONGEST])
    starts = re.match(
        r"[\[({\" ]*(?:(?:[nsew]|north|south|east|west|lat\w*|lon\w*|lng)[\":= ]*)?[-+]?\.?\d+(?![a-z_]\w)", text
    )
    return bool(starts or re.match(r"\d+d ?\d", text) or any(each.search(unquote(text)) for each in _POINTS))


def parse_place(text: str, km: str | None = None) -> tuple[float, ...]:
    """A box, or a longitude, a latitude and a radius. With `km` the text is a point as maps show it, latitude first."""
    radius = None if km is None else _radius(km)
    plain = _plain(text) if len(text) <= _LONGEST else ""
    # A comma may be a decimal one. Only one of the two readings gives the right count of numbers.
    readings = [plain] if re.search(r"\.\d", plain) else [plain, re.sub(r"(?<=\d),(?=\d)", ".", plain)]
    places = {place for reading in readings if (place := _place(reading, radius))}
    if len(places) == 1:
        return places.pop()
    forms = (
        "west,south,east,north, or a longitude, a latitude and a radius as in -0.38,39.42,5km"
        if km is None
        else "a latitude and a longitude as in 39.42, -0.38 or 39°25'12\"N 0°22'48\"W, or a map's link that holds them"
    )
    raise SatQueryError("invalid_option", f"The area {text[:80]!r} is not understood; give {forms}.")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text.translate(_MARKS)).lower().split())


def _radius(typed: str) -> float:
    text = re.sub(r",(?!\d{3})", ".", _plain(typed))  # 1,000 could be one or a thousand
    if not (found := re.fullmatch(rf"([-+]?{_SIZE}) ?(km|m|)", text)):
        raise SatQueryError("invalid_option", f"The radius {typed[:20]!r} is not understood; give one such as 2.5.")
    return float(found[1]) / (1000 if found[2] == "m" else 1)


def _place(text: str, radius: float | None) -> tuple[float, ...] | None:
    lat_first = radius is not None
    point = next(filter(None, (each.search(unquote(text)) for each in _POINTS)), None)
    for spelling, usual in () if point else _SPELLINGS:
        text = re.sub(spelling, usual, text)
    # The metres at the end of a link are the height of its view.
    if (
        radius is None
        and (found := _RADIUS.search(text))
        and not (point and found[0].startswith(",") and found[2] == "m")
    ):
        text, radius = text[: found.start()], _radius(found[1] + found[2])
    if point:
        return None if radius is None else (float(point["lon"]), float(point["lat"]), radius)
    for angles in _readings(" ".join(text.split()).strip(_BETWEEN)):
        if len(angles) == (4 if radius is None else 2) and (numbers := _in_order(angles, lat_first)):
            return numbers if radius is None else (*numbers, radius)
    return None


def _readings(text: str) -> Iterator[list[_Angle]]:
    unlabelled = _LABEL.sub(" ", text)
    text = unlabelled if re.search("[nsew]", unlabelled) else _LABEL.sub(lambda label: "y" if label[1] else "x", text)
    parts = [part.strip(f"{_BETWEEN}:=") for part in re.split("([nsewxy])", text)]
    letters, leading = parts[1::2], not parts[0]
    found = [_LETTERED.fullmatch(part) for part in (parts[2::2] if leading else parts[:-1:2])]
    if letters and all(found) and (leading or not parts[-1]):
        numbers = [each.groups() for each in found if each]
        if leading and sorted(letters) == sorted("nsew"):  # they name a box's edges, and no hemispheres
            numbers, letters = [numbers[letters.index(edge)] for edge in "wsen"], list("xyxy")
        yield _angles([(*each, letter) for each, letter in zip(numbers, letters, strict=True)])
    if not _MARKED.sub("", text).strip(_BETWEEN):
        yield _angles([(sign, d, m or m2, s or s2, letter) for sign, d, m, s, m2, s2, letter in _MARKED.findall(text)])


def _angles(terms: list[tuple[str, ...]]) -> list[_Angle]:
    """From the sign, degrees, minutes, seconds and letter of each. None at all if one cannot be an angle."""
    angles = []
    for sign, *typed, letter in terms:
        parts = [float(part) for part in typed if part]
        if any(part >= 60 for part in parts[1:]) or not all(part.is_integer() for part in parts[:-1]):
            return []
        size = sum(part / 60**place for place, part in enumerate(parts))
        axis = "y" if letter in ("n", "s", "y") else "x" if letter else ""
        angles.append(_Angle(-size if sign == "-" or letter in ("s", "w") else size, axis))
    return angles


def _in_order(angles: list[_Angle], lat_first: bool) -> tuple[float, ...] | None:
    """Longitude first. Letters outrank the usual order."""
    for order in ("yx", "xy") if lat_first else ("xy", "yx"):
        if all(angle.axis in ("", order[place % 2]) for place, angle in enumerate(angles)):
            return tuple(angles[place ^ (order == "yx")].degrees for place in range(len(angles)))
    return None
