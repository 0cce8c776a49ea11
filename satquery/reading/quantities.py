"""Sizes, distances, levels and ranks, from the words that the reader has marked as such. None is "not understood"."""

import math
import re
from difflib import get_close_matches
from functools import cache
from typing import Any, Literal

from text_to_num import alpha2digit

from satquery.query.amount import PER_HECTARE, Unit

_SPELLINGS = {
    "hectare": "ha has hect hec hectare hectares hectar hectars hektar hectarea hectareas ettari",
    "acre": "ac acre acres acreage acer acers",
    "meter": "m masl mt mts mtr mtrs metre metres meter meters metro metros",
    "kilometer": "k km kms kilometre kilometres kilometer kilometers klick klicks",
    "mile": "mi mile miles mileage",
    "foot": "ft foot feet footage",
    "yard": "yd yds yard yards",
    "pixel": "px pixel pixels cell cells",
    "percent": "% pct percent percentage cent proportion",
}
_UNIT_OF = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_UNIT_OF["hectarage"] = "hectare"
_ANSWER_UNITS: dict[str, Unit] = {
    "hectare": "ha",
    "acre": "acres",
    "kilometer": "km2",
    "meter": "m2",
    "mile": "mi2",
    "pixel": "px",
    "percent": "percent",
}
_SQUARED = re.compile(r"\bsq(?:u\w*|r|a\w+)?\.?|\bsuq\w*|(?<=[a-z]) ?\^? ?2\b|\bcarr[eé]s?\b")
_DIGITS = r"\d{1,3}(?:[, ]\d{3})+(?:\.\d+)?(?!\d)|\d+,\d+|\d*\.\d+|\d+"
_NUMBER = re.compile(rf"(?P<top>\d+)[/⁄](?P<bottom>[1-9]\d*)|(?P<plain>{_DIGITS})(?:e(?P<power>\d)\b)?")
_FRACTIONS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4, "fifth": 1 / 5, "eighth": 1 / 8, "tenth": 1 / 10}
_FRACTION = re.compile(rf"(?P<added>\band (?:an?|one) )?\b(?P<name>{'|'.join(_FRACTIONS)})s?\b")
_LOOSE = {"couple": "two", "dozen": "12", "nought": "zero", "minus": "-", "negative": "-", "−": "-", "–": "-"}
_FILLER = frozenset("a an the of and one single about around roughly some or so in per full whole plus".split())  # noqa: SIM905
_LENGTHS = {"m": "meter", "ft": "foot"}
_LENGTH_WORD = re.compile(r"\d ?(?:k?m|met(?:er|re)s?|ft|feet|ha|hectares?|acres?)\b")
_TIMES = {"d[ou]+b+e?l": 2, "twice": 2, "tr[ie][pb]+l": 3, "thrice": 3, "quadrupl": 4, "quintupl": 5, "halv": 0.5}
_LEVELS = {
    "all": 0.0,
    "any": 0.0,
    "positive": 0.0,
    "negative": 0.0,
    "low": 0.2,
    "high": 0.6,
    "depressed": 0.2,
    "elevated": 0.6,
}


def number(words: str, *, thousands: bool = False) -> float | None:
    """`thousands` reads 2.500 as much of the world writes it, for units in which nobody means three decimals."""
    text = re.sub("|".join(_LOOSE), lambda match: _LOOSE[match[0]], words.lower())
    text = re.sub(
        r"(?<=[a-z])-(?=[a-z])", " ", re.sub(r"(?<=[a-z]) ?\^?2\b(?![.,]?\d)", "", text) if _has_unit(text) else text
    )
    fraction = _FRACTION.search(text)
    text = alpha2digit(_FRACTION.sub(" ", text), "en", 0)
    text = re.sub(r"(?<=\d)(?=\d⁄)", " ", re.sub(r"(?:\b0 )?\bpoint (?=\d)", "0.", text))  # NFKC writes 1½ as 11⁄2
    found = list(_NUMBER.finditer(text))
    if len(found) > 2 or (len(found) == 2 and not found[1]["top"]):
        return None
    value = sum(_value(match, thousands) for match in found) if found else None
    if fraction:
        part = _FRACTIONS[fraction["name"]]
        value = (value or 1) + part if fraction["added"] else (value or 1) * part
    if value is not None and (scale := re.search(r"\d ?(million|thousand|k(?= \w))\b", text)):
        value *= 1e6 if scale[1] == "million" else 1e3
    return -value if value and re.search(r"(?<![\w.])- ?[\d.]", text) else value


def unit_in(words: str) -> tuple[str, bool] | None:
    """A unit's name, and whether it is squared."""
    text = words.lower()
    squared = bool(_SQUARED.search(text))
    tokens = re.findall(r"[a-z]+|%", _SQUARED.sub(" ", re.sub(r"\bsq(?=km|m|ft)", "sq ", text)))
    names = [_UNIT_OF[token] for token in tokens if token in _UNIT_OF]
    for token in () if names else tokens:
        if len(token) > 3 and not _is_numeral(token) and (close := get_close_matches(token, _UNIT_OF, 1, 0.74)):
            names.append(_UNIT_OF[close[0]])
    return (names[-1], squared) if names else None


def answer_unit(words: str) -> Unit | None:
    unit = unit_in(words)
    return _ANSWER_UNITS.get(unit[0]) if unit else None


def is_area_unit(words: str) -> bool:
    unit = unit_in(words)
    return bool(unit and (unit[1] or unit[0] in ("hectare", "acre")))


def is_unit(words: str, unit: str | None) -> bool:
    """Whether they name a quantity's own unit."""
    if unit in _LENGTHS:
        return unit_in(words) == (_LENGTHS[unit], False)
    names = {"dB": r"db|decibels?", "°": r"°|deg(?:rees?)?", "°C": r"(?:°|deg(?:rees?)?)? ?(?:c|celsius|centigrade)?"}
    return bool(unit and re.fullmatch(names.get(unit, re.escape(unit.lower())), words.lower()))


def is_a_height(words: str) -> bool:
    return bool(re.search(r"(?:\d|\b)(?:m|masl|met(?:er|re)s?|ft|feet)\b", words.lower()))


def hectares(words: str, shared_unit: str = "") -> float | None:
    """`shared_unit` are the words that lend theirs, as in "between 1 and 5 ha"."""
    unit = unit_in(words) or (unit_in(shared_unit) if _is_bare(words) else None)
    if unit is None or (not unit[1] and unit[0] not in ("hectare", "acre")):
        return None
    return _convert(words, unit[0] if unit[0] in ("hectare", "acre") else f"{unit[0]}**2", "hectare")


def metres(words: str, shared_unit: str = "") -> float | None:
    unit = unit_in(words) or (unit_in(shared_unit) if _is_bare(words) else None)
    return None if unit is None or unit[1] else _convert(words, unit[0], "meter")


def level(words: str, unit: str | None = None, *, change: bool = False) -> float | None:
    """In `unit`, the quantity's own. A percentage of an index could be relative or in points, so has none."""
    text, value = words.lower(), number(words)
    if is_percent(text):
        return math.degrees(math.atan(value / 100)) if value and unit == "°" else None
    if value is not None and unit in _LENGTHS and (given := unit_in(text)):
        factor = None if given[1] else _factor(given[0], _LENGTHS[unit])
        return factor and round(factor * (number(words, thousands=True) or 0), 6)
    if value is not None and unit == "°C" and re.search(r"(?:\b|\d)f\b|fahr", text):
        return round((value - 32 * (not change)) / 1.8, 6)
    if value is not None and unit == "°C" and re.search(r"(?:\b|\d)k\b|kelvin", text):
        return round(value - 273.15 * (not change), 6)
    if value is not None:
        return None if unit is None and _LENGTH_WORD.search(text) else value
    if unit:
        return 0.0 if re.search("zero|freezing|sea level", text) else None
    close = (get_close_matches(word, _LEVELS, 1, 0.8) for word in re.findall("[a-z]+", words.lower()))
    return next((_LEVELS[names[0]] for names in close if names), None)


def in_digits(words: str) -> str:
    return alpha2digit(words.replace("-", " "), "en", 0)


def is_percent(words: str) -> bool:
    return bool(re.search(r"%|per ?cent|\bpct\b", words.lower()))


def numbers(words: str) -> list[str]:
    """Each number of a list, as in "0.2, 0.4-0.6 and -0.1"."""
    text = alpha2digit(words.lower().replace("−", "-").replace("minus ", "-"), "en", 0)
    text = re.sub(r"(?:±|\+/-) ?([\d.]+)", r"-\1, \1", re.sub(r"(?<![\d.])0,(?=\d+(?![\d.]))", "0.", text))
    return re.findall(
        r"(?:(?<![\d.a-z°%])-)?(?:\d{1,2},\d00(?!\d)|\d*\.\d+|\d+)", re.sub(r"(?<=\d) - (?=\d)", " ", text)
    )


def times(words: str) -> float | None:
    """Of "doubled", "three times" or "half"."""
    text = words.lower()
    named = next((value for start, value in _TIMES.items() if re.search(rf"\b{start}", text)), None)
    return named or number(re.sub(r"-?fold\b|(?<=\d) ?[x×]", " ", text))


def period(words: str) -> Literal["year", "month"] | None:
    """Of a rate. One that names none is by the year."""
    text = words.lower()
    if re.search(r"(?<!-)\d|da(?:y|ily)|week|decade|hour|season|quarter|centur|\b(?:two|five|ten)\b", text):
        return None
    if re.search(r"\bmo(?:s?\b|n|tn)|mth", text):
        return "month"
    return "year" if re.search(r"\by|an+u|\bp\.?a\b|rate|fast|quick|pace|speed|rapid|slow|/ ?a\b", text) else None


def point(words: str) -> tuple[float, float] | None:
    """Longitude and latitude. Where nothing says which is which, latitude comes first, as on a web map."""
    text = words.lower().replace("−", "-")
    found = re.findall(
        r"(?:\b(lat|lon|lng|x|y)\w*\W*?)?(-?\d+(?:\.\d+)?) ?°? ?(?:([nsew])(?:orth|outh|ast|est)?\b)?", text
    )
    if len(found) != 2:
        return None
    first, second = (float(value) * (-1 if side in ("s", "w") else 1) for _, value, side in found)
    across = found[0][0] in ("lon", "lng", "x") or found[0][2] in ("e", "w") or bool(re.search(r"lon\w*\W+lat", text))
    longitude, latitude = (first, second) if across else (second, first)
    return (longitude, latitude) if abs(longitude) <= 180 and abs(latitude) <= 90 else None


def rank(words: str) -> tuple[int, int] | None:
    """How many to skip, and how many to take."""
    text = alpha2digit(
        re.sub(r"runner.up|next", "2nd", words.lower().replace("couple", "two").replace("-", " ")), "en", 0
    )
    places = [int(place) for place in re.findall(r"(\d+)(?:st|nd|rd|th)\b", text)]
    counts = [int(count) for count in re.findall(r"\d+\b", text)]
    if re.search(r"%|percent|\bfew\b|several|\bhalf\b", text) or 0 in (*places, *counts):
        return None
    if places:
        return (0, counts[0]) if counts and places == [1] else (min(places) - 1, max(places) - min(places) + 1)
    return 0, max(counts, default=1)


def has_words(words: str) -> bool:
    """Whether there is more than a number: "three" alone is no rank."""
    return not _is_bare(words)


def _value(match: re.Match[str], thousands: bool) -> float:
    if match["top"]:
        return int(match["top"]) / int(match["bottom"])
    digits = match["plain"]
    if re.fullmatch(r"[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?", digits):
        digits = re.sub("[, ]", "", digits)
    elif thousands and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits):
        digits = digits.replace(".", "")
    return float(digits.replace(",", ".").replace(" ", "")) * 10 ** int(match["power"] or 0)


def _has_unit(text: str) -> bool:
    return bool(re.search(r"(?:\b|\d)(?:k?m|mi|ft|yd) ?\^?2\b", text))


def _is_numeral(word: str) -> bool:
    return word in _FILLER or word.removesuffix("s") in _FRACTIONS or alpha2digit(word, "en", 0) != word


def _is_bare(words: str) -> bool:
    """A number with no unit of its own, known or not."""
    return all(map(_is_numeral, re.findall("[a-z]+", words.lower())))


def _convert(words: str, unit: str, wanted: str) -> float | None:
    value = number(words, thousands=unit.startswith(("meter", "foot")))
    if value is None and all(
        _is_numeral(word) or unit_in(word) or _SQUARED.match(word) for word in re.findall("[a-z]+", words.lower())
    ):
        value = 1  # "a hectare"
    if value is None or value < 0 or unit.startswith(("pixel", "percent")):
        return None
    factor = _factor(unit, wanted)
    return None if factor is None else round(value * factor, 8)


@cache
def _factor(unit: str, wanted: str) -> float | None:
    if unit == wanted:
        return 1.0
    if (unit, wanted) == ("acre", "hectare"):  # pint's is the US survey acre
        return 1 / PER_HECTARE["acres"]
    one = _registry().Quantity(1.0, unit)
    return float(one.to(wanted).magnitude) if one.is_compatible_with(wanted) else None


@cache
def _registry() -> Any:
    import pint  # half a second, which most questions never need

    return pint.UnitRegistry()
