"""A legend that the user gives: a known one's name, text, a mapping, or a CSV, text or JSON file."""

import csv
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from satquery.decoding import decode_text
from satquery.errors import Choice, SatQueryError
from satquery.query.covers import cover_meant, stem
from satquery.sources.reference.covers import LEGEND_COVERS, NO_CLASS, OTHER_LAND, cover_named, covers_mentioned
from satquery.sources.reference.given import LEGEND_FORMS, Legend
from satquery.sources.reference.legends import Codes, known_as

Entry = tuple[object, object]  # some codes and their cover's name, as written
Readings = dict[str, list[Entry]]  # by the column that the codes are taken from

_MAX_BYTES, _MOST_CODES, _MOST_COLUMNS = 2**20, 2**17, 64
_NUMBER = r"-?\d{1,7}(?:[.,]0+(?!\d)|\.(?!\.))?"
_TO = r"\s{0,3}(?:[-–—]|\.{2,3}|to)\s{0,3}"
_SPAN = rf"(-?\d{{1,7}})(?:\.0+)?(?:{_TO}(-?\d{{1,7}}))?"
_CODES = rf"{_SPAN}(?:\s{{0,3}}(?:[,;/&]|and)\s{{0,3}}{_SPAN}){{0,255}}".replace("(-?", "(?:-?")
_ENTRY_START = re.compile(rf"(?<![\w.-])({_CODES})\s{{0,9}}(?:=>?|->|:)")
_NAME_FIRST = re.compile(rf"\s*([^\W\d][^=:,;]{{0,200}})[=:]\s*({_CODES})\s*(?:[,;]|$)")
_OPEN_RANGE = re.compile(r"[<>≤≥]=?\s?\d{1,7}\s?[=:]|\d\+\s?[=:]")
_COLOUR = re.compile(r"#?[0-9a-fA-F]{6}")
_CODE_HEADS = re.compile(r"(?:pixel|raster|class|grid|map)? ?(?:value|code)s?|dn")
_NAME_HEADS = re.compile(r"(?:class ?)?(?:name|label)|class")
_OTHER_HEADS = re.compile(
    r"[fo]id|ogc fid|object ?id|row(?: ?id| number)?|unnamed.*|[rgba]|red|green|blue|alpha|opacity|colou?r"
    r"|.*\b(?:count|area|pixels|ha|percent|year)\b.*|"
)
_LONGEST_NAME = 200  # that a query can hold
_WITH_COVER = re.compile(rf"(.{{1,{_LONGEST_NAME}}})\[({'|'.join(LEGEND_COVERS)})\]", re.I)  # "greenhouses [built-up]"
_RANGE_HEADS = ({"from", "to"}, {"min", "max"}, {"low", "high"}, {"start", "end"})


def read_legend(given: Legend) -> tuple[Codes, ...]:
    """One legend for each column that may hold the codes. A str is never a path, since a server's visitors type it."""
    title = f"The legend {Path(given).name}" if isinstance(given, os.PathLike) else "The legend"
    if isinstance(given, Mapping):
        readings: Readings = {"": list(given.items())}
    elif isinstance(given, os.PathLike):
        readings = _readings(_text_of(Path(given), title), title)
    elif not isinstance(given, str):
        raise _refusal(title, f"is a {type(given).__name__}; give {LEGEND_FORMS}")
    elif known := known_as(given):
        return (known,)
    elif not any((readings := _readings(given, title)).values()):
        raise _refusal(f"The legend “{given[:80]}”", f"is not known, and lists no codes; give {LEGEND_FORMS}")
    found, faults = [], []
    for column, entries in readings.items():
        try:
            found.append(
                _understood(entries, title, f"your legend, by {column}" if len(readings) > 1 else "your legend")
            )
        except SatQueryError as fault:
            faults.append(fault)
    if not found:
        raise faults[0]
    return tuple(found)


def _text_of(path: Path, title: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise _refusal(title, f"cannot be read ({error.strerror}); check its name and permissions") from error
    if len(data) > _MAX_BYTES or data.startswith(b"PK") or (text := decode_text(data)) is None:
        raise _refusal(title, "is not a small text file; save its codes and covers as CSV or JSON")
    return str(text)


def _readings(text: str, title: str) -> Readings:
    if text.lstrip().startswith(("{", "[")):
        try:
            return _from_json(json.loads(text), title)
        except (json.JSONDecodeError, RecursionError):
            raise _refusal(title, 'is not valid JSON; write it as {"1": "water", "2": "forest"}') from None
    if _OPEN_RANGE.search(text):
        raise _refusal(title, "has a range with one end; give both, as in “0-49=land, 50-100=water”")
    lines = text.splitlines()
    listed = [entry for line in lines for entry in _from_list(line)]
    numbered = [line for line in lines if re.search(r"\d", line)]
    delimiter = next((each for each in "\t;|," if 2 * sum(each in line for line in numbered) > len(numbered)), None)
    rows = [cells for line in lines if any(cells := _cells(line, delimiter))]
    return {"": listed} if len(listed) >= sum(map(_is_entry, rows)) else _from_rows(rows, title)


def _from_json(held: Any, title: str) -> Readings:
    """Codes to names, names to codes, or a list of records, at any depth."""
    if isinstance(held, list):
        heads = list(dict.fromkeys(key for each in held if isinstance(each, dict) for key in each))[:_MOST_COLUMNS]
        rows = [[each.get(key, "") for key in heads] if isinstance(each, dict) else each for each in held]
        return _from_rows([[str(cell) for cell in row] for row in (heads, *rows) if isinstance(row, list)], title)
    entries: list[Entry] = []
    for key, value in held.items():
        if _is_codes(key):
            names = [each for each in value.values() if _is_name(str(each))] if isinstance(value, dict) else [value]
            entries.append((key, next((each for each in names if cover_named(str(each))), (names or [""])[0])))
        elif _is_codes(value) and key.lower() not in ("version", "year"):
            entries.append((value, key))
        elif isinstance(value, dict | list) and any((inner := _from_json(value, title)).values()):
            return inner
    return {"": entries}


def _from_list(line: str) -> Iterator[Entry]:
    """Such as "1=water, 2,3=forest, 4-9=crops", or "water=1, forest=2"."""
    if _NAME_FIRST.match(line):
        yield from ((codes, name) for name, codes in _NAME_FIRST.findall(line))
        return
    _, *parts = _ENTRY_START.split(line)
    yield from ((codes, name.strip(" \t,;")) for codes, name in zip(parts[::2], parts[1::2], strict=True))


def _cells(line: str, delimiter: str | None) -> list[str]:
    cells = next(csv.reader([line[:4000]], delimiter=delimiter)) if delimiter else line.split(maxsplit=1)
    return [cell.strip() for cell in cells[:_MOST_COLUMNS]]


def _is_codes(written: object) -> bool:
    if isinstance(written, range | tuple | list):
        return bool(written) and all(re.fullmatch(_NUMBER, str(each)) for each in written[:_MOST_CODES])
    return bool(re.fullmatch(f"{_NUMBER}|{_CODES}", str(written).strip()))


def _is_name(cell: str) -> bool:
    return bool(re.search(r"[^\W\d]", cell)) and not _COLOUR.fullmatch(cell) and not _is_codes(cell)


def _is_entry(cells: list[str]) -> bool:
    return any(map(_is_codes, cells)) and any(map(_is_name, cells))


def _from_rows(rows: list[list[str]], title: str) -> Readings:
    """A row with no number is a title, a note or the header."""
    if not (body := list(filter(_is_entry, rows))):
        return {"": []}
    above = [row for row in rows[: rows.index(body[0])] if sum(map(bool, row)) > 1]
    columns = list(zip_longest(*body, fillvalue=""))
    # Not a title above it, or a row of units under it.
    header = max(reversed(above), key=lambda row: sum(len(cell) > 1 and _is_name(cell) for cell in row), default=[])
    heads = [" ".join(re.findall(r"[^\W_]+|#", cell.lower())) for cell in header]
    heads += [f"column {place + 1}" for place in range(len(heads), len(columns))]
    table = list(zip(heads, columns, strict=False))
    texts = [(head, cells) for head, cells in table if any(map(_is_name, cells))]
    head, names = max(texts, key=lambda column: _aptness(*column))
    if head == "cover" and (own := [cells for head, cells in texts if _NAME_HEADS.fullmatch(head)]):
        names = tuple(map(_with_cover, own[0], names))
    numbers = [(head, cells) for head, cells in table if 2 * sum(map(_is_codes, cells)) > len(cells)]
    for ends in _RANGE_HEADS:
        if len(pair := [cells for head, cells in numbers if head in ends]) == 2:
            numbers = [("codes", tuple(f"{low}-{high or low}" for low, high in zip(*pair, strict=True)))]
    if not above and len(numbers) in (4, 5):  # a colour map: the code, then red, green, blue and perhaps alpha
        numbers = numbers[:1]
    numbers = [(head, cells) for head, cells in numbers if not _OTHER_HEADS.fullmatch(head)]
    if any(_CODE_HEADS.fullmatch(head) for head, _ in numbers):
        numbers = [(head, cells) for head, cells in numbers if re.search(r"value|code|^dn$", head)]
    if not numbers:
        raise _refusal(title, "has no column of codes; head the one that holds the map's values “code”")
    return {head: list(zip(cells, names, strict=True)) for head, cells in numbers}


def _with_cover(name: str, words: str) -> str:
    cover = cover_named(words)
    return f"{name[: _LONGEST_NAME - 1]} [{cover}]" if cover and _is_name(name) else words


def _name_and_cover(words: str) -> tuple[str, str | None]:
    """The name is empty if it says no more than a cover's does."""
    both = _WITH_COVER.fullmatch(words.strip())
    name, cover = (both[1], both[2].lower()) if both else (words, cover_named(words))
    name = " ".join(name.split())[:_LONGEST_NAME]
    plain = cover == NO_CLASS or not stem(name) or cover_meant(name) or stem(name) in map(stem, LEGEND_COVERS)
    return "" if plain else name, cover


def _aptness(head: str, cells: Sequence[str]) -> tuple[bool, bool, int, int]:
    """Of a column as the names. Among those that are understood, the finest is the class and the others its groups."""
    known = sum(cover_named(cell) is not None for cell in cells)
    return head == "cover", 2 * known >= len(cells), len({*cells}), known


def _codes(written: object, title: str) -> Iterator[int]:
    if not _is_codes(written):
        raise _refusal(title, f"has the code “{str(written)[:40]}”; give each code as a whole number, or a range")
    for each in written if isinstance(written, range | tuple | list) else [written]:
        text = str(each).strip()
        for low, high in re.findall(_SPAN, re.split("[.,]", text)[0] if re.fullmatch(_NUMBER, text) else text):
            if int(high or low) < int(low):
                raise _refusal(title, f"has the range “{low}-{high}”; give its lower end first")
            yield from range(int(low), int(high or low) + 1)


def _understood(entries: Iterable[Entry], title: str, name: str) -> Codes:
    covers: dict[int, str] = {}
    unknown: dict[int, str] = {}
    names: dict[tuple[int, str], None] = {}
    count = 0
    for written, words in entries:
        if _is_codes(words) and not _is_codes(written):
            written, words = words, written
        own, cover = _name_and_cover(str(words))
        for code in _codes(written, title):
            if (count := count + 1) > _MOST_CODES:
                raise _refusal(title, f"has over {_MOST_CODES:,} codes; list only those that the map has")
            if own:
                names[code, own] = None
            if cover is None:
                unknown[code] = str(words)
            elif covers.setdefault(code, cover) != cover:
                raise _refusal(title, f"gives the code {code} as both {covers[code]} and {cover}; keep one of them")
    if not unknown and not set(covers.values()) - {NO_CLASS}:
        raise _refusal(title, "names no cover; give each code beside its cover, as in “1=water, 2=forest”")
    return Codes(name, tuple(sorted(covers.items())), unread=tuple(unknown.items()), names=tuple(names))


def require_read(codes: Codes, values: Collection[int]) -> None:
    """A name that is not understood matters only if the map has its code."""
    if not (unread := {code: words for code, words in codes.unread if code in values}):
        return
    names = list(dict.fromkeys(unread.values()))
    said = ", ".join(f"“{name[:40]}”" for name in names[:8]) + (f" and {len(names) - 8} more" * (len(names) > 8))
    covers = dict.fromkeys([*(covers_mentioned(names[0]) if len(names) == 1 else ()), OTHER_LAND, NO_CLASS])
    subject = f"{said} is" if len(names) == 1 else "They are all"
    choices = [codes.choice(f"{subject} {cover}", dict.fromkeys(unread, cover)) for cover in covers]
    cause = f"names covers that SatQuery does not know ({said}); use {', '.join(LEGEND_COVERS)}"
    raise _refusal("The legend", cause, choices)


def _refusal(title: str, cause: str, choices: Sequence[Choice] = ()) -> SatQueryError:
    return SatQueryError("invalid_option", f"{title} {cause}.", choices)
