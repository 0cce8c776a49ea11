"""What a boundary file's fields hold: the names that people use, ids, and the larger units that a zone lies in."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from satquery.query.names import name_key, spaced, words_in

Texts = Mapping[str, list[str]]  # each field's value for each feature

FOLDER = "Folder"  # the field that a KML placemark's folder is given in
_MAX_LENGTH = 200
_OWN_NAMES = (r"name", r"nameen|shapename|zonename|nom|nombre|nome|naam|namn|navn")
_LEVELS = r"name(\d)|adm(?:in)?(\d)(?:en|name|nameen|fr|es|pt)"
_UNITS = (
    "zone", "field", "parcel", "plot", "site", "village", "ward", "parish",
    "commune", "municipality", "district", "county", "province", "region",
)  # fmt: skip
# Best first, as `name_key` gives them. Where a pattern has a level, the highest is the smallest unit.
_NAME_FIELDS = (*_OWN_NAMES, _LEVELS, *(f"{unit}(?:name)?" for unit in _UNITS), r"label|title")
_LARGER_UNITS = ("farm", "municipality", "district", "county", "province", "state", "region", "country")
_ID = r"(?:o|f|g|object|geo|uu|gu|global)?id|p?code|no|number"


def text_fields(fields: Mapping[str, np.ndarray]) -> dict[str, list[str]]:
    """The fields that could name zones, with their values as text."""
    return {field: names for field, values in fields.items() if any(names := [_as_text(each) for each in values])}


def name_field(texts: Texts) -> str | None:
    for pattern in _NAME_FIELDS:
        found = {field: re.fullmatch(pattern, name_key(field)) for field in texts}
        if levels := {field: "".join(match.groups("")) for field, match in found.items() if match}:
            return max(levels, key=lambda field: (levels[field], name_key(field).endswith("en")))

    distinct = [field for field, names in texts.items() if len(set(names) - {""}) == sum(map(bool, names))]
    worded = [field for field in texts if not _is_id(field) and _is_wording(texts[field])]
    called_names = [field for field in worded if "name" in name_key(field) and not _mostly_repeats(texts[field])]
    called_names.sort(key=lambda field: -len(set(texts[field])))
    return next(iter((*called_names, *(each for each in worded if each in distinct), *filter(_is_id, distinct))), None)


def is_finest_level(field: str, fields: Iterable[str]) -> bool:
    return (level := _level(field)) is not None and all((_level(each) or 0) <= level for each in fields)


def is_grouping(texts: Texts, field: str) -> bool:
    """Whether it says what each feature belongs to, as its province or crop does, and not what it is called."""
    if (own := name_field(texts)) != field:
        level, finest = _level(field), _level(own or "")
        if level is not None and finest is not None:
            return level < finest
        return own is None or len(set(texts[own])) > len(set(texts[field]))
    return bool(re.fullmatch(f"(?:{'|'.join(_UNITS)})(?:name)?", name_key(field))) and _mostly_repeats(texts[field])


def larger_units(texts: Texts, field: str) -> list[str]:
    """The fields that say where a zone lies, smallest unit first."""
    level = _level(field)
    higher = [each for each in texts if (own := _level(each)) is not None and level is not None and own < level]
    units = _LARGER_UNITS
    if (subject := _subject(field)) in units:
        units = units[units.index(subject) + 1 :]  # type: ignore[assignment]
    named = [each for unit in units for each in texts if name_key(each) in (unit, f"{unit}name")]
    is_place = level is not None or subject in _LARGER_UNITS or not is_grouping(texts, field)
    found = [*sorted(higher, key=lambda each: -(_level(each) or 0)), *(named if is_place else ()), FOLDER]
    return [each for each in found if each in texts and each != field]


def has_parent_level(texts: Texts, field: str) -> bool:
    return (level := _level(field)) is not None and (level == 0 or level - 1 in map(_level, texts))


def id_field(texts: Texts, field: str) -> str | None:
    """The id of what `field` names: shapeID for shapeName, GID_2 for NAME_2, or one such as `id` or `code`."""
    if _is_id(field):
        return field
    names, subject = texts[field], _subject(field)
    ids = [each for each in texts if _is_id(each) and _has_one_name_each(texts[each], names)]
    if subject and (own := [each for each in ids if _subject(each) == subject]):
        return max(own, key=lambda each: len(set(texts[each])))
    if is_grouping(texts, field):
        return None
    # A row's number differs between the parts of one place, so the id with the fewest values is the place's.
    general = [
        each for each in ids if _subject(each) in ("", "shape", "osm", "zone", "field", "parcel", "plot", "site")
    ]
    return min(general, key=lambda each: len(set(texts[each]) - {""}) + texts[each].count(""), default=None)


def _has_one_name_each(ids: Sequence[str], names: Sequence[str]) -> bool:
    pairs = {(own, name) for own, name in zip(ids, names, strict=True) if own}
    return len(pairs) == len({own for own, _ in pairs}) and set(ids) - {""} != {"0"}  # ArcGIS fills a new Id with 0


def _level(field: str) -> int | None:
    found = re.fullmatch(_LEVELS, name_key(field))
    return int("".join(found.groups(""))) if found else None


def _is_id(field: str) -> bool:
    words = [word for word in words_in(spaced(field)) if not word.isdigit()]
    return bool(words and re.fullmatch(f"(?:{_ID})\\d*|adm(?:in)?\\dpcode", words[-1]))


def _subject(field: str) -> str:
    """What it is the name or the id of: "district" for district_code, and "2" for NAME_2 and ADM2_PCODE."""
    words = re.findall(r"\d+|\D+?(?=\d| |$)", " ".join(words_in(spaced(field))))
    general = f"{_ID}|name|nom|nombre|nome|adm|admin|en|fr|es|pt"
    return "".join(word.strip() for word in words if not re.fullmatch(general, word.strip()))


def _mostly_repeats(values: Sequence[str]) -> bool:
    return len(values) > 2 and 2 * len(set(values)) <= len(values)


def _is_wording(values: Sequence[str]) -> bool:
    """Not a number, a date, a yes or no, a colour, an address, markup or nested JSON."""
    return any(
        re.match(r"(?![#{\[<]|(?:True|False)$|[-\d.]+e[-+]\d+$|\w+://|\d{4}-\d\d-).*[^\W\d]", each) for each in values
    )


def _as_text(value: Any) -> str:
    if isinstance(value, float | np.floating):  # whole numbers with gaps come as floats, and the gaps as NaN
        value = None if value != value else np.format_float_positional(value, trim="-")
    if not isinstance(value, str | int | np.integer | np.bool_):
        return ""
    text = str(value).encode(errors="replace").decode()  # JSON can hold half of a surrogate pair
    return " ".join(unicodedata.normalize("NFC", re.sub(r"[\x00-\x1f]", " ", text)).split())[:_MAX_LENGTH]
