"""A legend that the user gives: a known one's name, text, a mapping, or a CSV, text or JSON file."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from satquery.decoding import decode_text
from satquery.errors import SatQueryError
from satquery.sources.reference.covers import LEGEND_COVERS, cover_named
from satquery.sources.reference.given import LEGEND_FORMS, Legend
from satquery.sources.reference.legends import Codes, known_as

Entry = tuple[object, object]  # a code and its cover's name, as written

_MAX_BYTES = 2**20
_CODE = re.compile(r"-?\d{1,7}(?:\.0*)?")
_CODE_HEADS = re.compile(r"(?:pixel|raster|class|grid|map)?[ _]?(?:value|code)|dn")
_ENTRY_START = re.compile(r"(?<![\w.-])(-?\d+(?:\s*[,;/&]\s*\d+)*)\s*(?:=>?|->|:)")
_COLOUR = re.compile(r"#?[0-9a-fA-F]{6}")


def read_legend(given: Legend) -> Codes:
    """A str is never taken for a path, since a server's visitors can type one."""
    if isinstance(given, Mapping):
        return _understood(given.items(), "The legend")
    if not isinstance(given, str | os.PathLike):
        raise _refusal("The legend", f"is a {type(given).__name__}; give {LEGEND_FORMS}")
    if isinstance(given, str) and (known := known_as(given)):
        return known
    if isinstance(given, os.PathLike):
        title = f"The legend {Path(given).name}"
        return _understood(_entries(_text_of(Path(given), title), title), title)
    if entries := list(_entries(given, "The legend")):
        return _understood(entries, "The legend")
    raise _refusal(f"The legend “{given[:80]}”", f"is not known, and lists no codes; give {LEGEND_FORMS}")


def _text_of(path: Path, title: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise _refusal(title, f"cannot be read ({error.strerror}); check its name and permissions") from error
    if len(data) > _MAX_BYTES or data.startswith(b"PK") or (text := decode_text(data)) is None:
        raise _refusal(title, "is not a small text file; save its codes and covers as CSV or JSON")
    return str(text)


def _entries(text: str, title: str) -> Iterable[Entry]:
    if text.lstrip().startswith(("{", "[")):
        try:
            return list(_from_json(json.loads(text)))
        except (ValueError, RecursionError):
            raise _refusal(title, 'is not valid JSON; write it as {"1": "water", "2": "forest"}') from None
    lines = text.splitlines()
    listed = [entry for line in lines for entry in _from_list(line)]
    tabled = list(_from_rows(filter(None, map(_cells, lines))))
    return listed if len(listed) >= len(tabled) else tabled


def _from_json(held: Any) -> Iterator[Entry]:
    """Codes to names, names to codes, or a list of records, at any depth."""
    if isinstance(held, list):
        records = [each for each in held if isinstance(each, dict)]
        rows = [row for each in records for row in (each, each.values())]
        yield from _from_rows([str(cell) for cell in row] for row in (rows or held) if not isinstance(row, str | int))
    elif isinstance(held, dict):
        for key, value in held.items():
            if _CODE.fullmatch(key.strip()):
                yield key, " ".join(map(str, value.values())) if isinstance(value, dict) else value
            elif isinstance(value, int) and cover_named(key):
                yield value, key
            elif isinstance(value, dict | list):
                yield from _from_json(value)


def _from_list(line: str) -> Iterator[Entry]:
    """Such as "1=water, 2,3=forest", or "water=1, forest=2"."""
    if re.match(r"\s*[^\W\d][^=:]*[=:]\s*\d+\s*(?:[,;]|$)", line):
        yield from ((code, name) for name, code in re.findall(r"([^\W\d][^=:,;]*)[=:]\s*(\d+)", line))
        return
    _, *parts = _ENTRY_START.split(line)
    for codes, name in zip(parts[::2], parts[1::2], strict=True):
        yield from ((code, name.strip(" \t,;")) for code in re.findall(r"-?\d+", codes))


def _cells(line: str) -> list[str]:
    delimiter = next((each for each in "\t;|," if each in line), None)
    cells = next(csv.reader([line[:4000]], delimiter=delimiter)) if delimiter else line.split(maxsplit=1)
    return [cell.strip() for cell in cells]


def _from_rows(rows: Iterable[list[str]]) -> Iterator[Entry]:
    """A row's code is in the column so headed, or else is its first number. A row with none is a title or a header."""
    column = None
    for cells in rows:
        numbers = [place for place, cell in enumerate(cells) if _CODE.fullmatch(cell)]
        if not numbers:
            column = next((place for place, cell in enumerate(cells) if _CODE_HEADS.fullmatch(cell.lower())), column)
        elif names := [cell for cell in cells if re.search(r"[^\W\d]", cell) and not _COLOUR.fullmatch(cell)]:
            yield cells[column if column in numbers else numbers[0]], next(filter(cover_named, names), names[0])


def _understood(entries: Iterable[Entry], title: str) -> Codes:
    covers: dict[int, str] = {}
    unknown: dict[str, None] = {}
    for written, name in entries:
        if _CODE.fullmatch(str(name)) and not _CODE.fullmatch(str(written).strip()):
            written, name = name, written
        if not _CODE.fullmatch(str(written).strip()):
            raise _refusal(title, f"has the code “{str(written)[:40]}”; give each code as a whole number")
        code = int(float(str(written)))
        if (cover := cover_named(str(name))) is None:
            unknown[f"“{str(name)[:40]}”"] = None
        elif covers.setdefault(code, cover) != cover:
            raise _refusal(title, f"gives the code {code} as both {covers[code]} and {cover}; keep one of them")
    if unknown:
        names = ", ".join(list(unknown)[:8])
        raise _refusal(title, f"names covers that SatQuery does not know ({names}); use {', '.join(LEGEND_COVERS)}")
    if not set(covers.values()) - {"no data"}:
        raise _refusal(title, "names no cover; give each code beside its cover, as in “1=water, 2=forest”")
    return Codes("your legend", tuple(sorted(covers.items())))


def _refusal(title: str, cause: str) -> SatQueryError:
    return SatQueryError("invalid_option", f"{title} {cause}.")
