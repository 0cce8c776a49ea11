"""Which of a boundary file's fields holds the names that people use."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

FOLDER = "Folder"  # the field that a KML placemark's folder is given in
_MAX_LENGTH = 200
_LEVELS = r"name(\d)|adm(?:in)?(\d)(?:en|name|nameen|fr|es|pt)"
# Best first, in lower case without separators. Where a pattern has a level, the highest is the smallest unit.
_NAME_FIELDS = (
    r"name",
    r"nameen|shapename|zonename|nom|nombre|nome|naam|namn|navn",
    _LEVELS,
    *(f"{unit}(?:name)?" for unit in ("zone", "field", "parcel", "plot", "site", "village", "ward", "parish")),
    *(f"{unit}(?:name)?" for unit in ("commune", "municipality", "district", "county", "province", "region")),
    r"label|title",
)
_ID_FIELD = re.compile(r"(^|[^a-z])(o|f|g|object|geo|uu|gu|global)?id$|^(code|no|number)$", re.IGNORECASE)


def text_fields(fields: Mapping[str, Sequence[Any]]) -> dict[str, list[str]]:
    """The fields that could name zones, with their values as text."""
    return {field: names for field, values in fields.items() if any(names := [_as_text(each) for each in values])}


def zone_names(texts: Mapping[str, list[str]], field: str | None, length: int) -> list[str]:
    """A name for each of `length` features."""
    names = [""] * length if field is None else _disambiguate(texts, field)
    taken = {name.casefold() for name in names}
    spare = (name for number in count(1) if (name := f"Zone {number}").casefold() not in taken)
    return [name or next(spare) for name in names]


def _disambiguate(texts: Mapping[str, list[str]], field: str) -> list[str]:
    """Two districts of one name in different provinces, or two fields in different folders, are not one zone."""
    names = texts[field]
    level = re.fullmatch(_LEVELS, _key(field)) and re.search(r"\d", field)
    higher = [field.replace(level[0], str(each)) for each in reversed(range(int(level[0])))] if level else []
    for above in (each for each in (*higher, FOLDER) if each in texts):
        pairs = list(zip(names, texts[above], strict=True))
        homes = Counter(name for name, home in set(pairs) if home)
        names = [f"{name} ({home})" if name and home and homes[name] > 1 else name for name, home in pairs]
    return names


def name_field(texts: Mapping[str, list[str]]) -> str | None:
    for pattern in _NAME_FIELDS:
        found = {field: re.fullmatch(pattern, _key(field)) for field in texts}
        if levels := {field: "".join(match.groups("")) for field, match in found.items() if match}:
            return max(levels, key=lambda field: (levels[field], _key(field).endswith("en")))

    distinct = [field for field, names in texts.items() if len(set(names) - {""}) == sum(map(bool, names))]
    ids = [field for field in distinct if _ID_FIELD.search(field)]
    worded = [field for field in distinct if field not in ids and _is_wording(texts[field])]
    worded.sort(key=lambda field: "name" not in field.lower())
    return next(iter((*worded, *ids)), None)


def _key(field: str) -> str:
    return re.sub(r"[\W_]", "", field.lower())


def _is_wording(values: Sequence[str]) -> bool:
    """Not a number, a date, a yes or no, a colour, an address, markup or nested JSON."""
    return any(
        re.match(r"(?![#{\[<]|(?:True|False)$|[-\d.]+e[-+]\d+$|\w+://|\d{4}-\d\d-).*[^\W\d]", each) for each in values
    )


def _as_text(value: Any) -> str:
    if isinstance(value, float):  # whole numbers with gaps come as floats, and the gaps as NaN
        value = None if value != value else int(value) if value.is_integer() else value
    return " ".join(str(value).split())[:_MAX_LENGTH] if isinstance(value, str | int | float) else ""
