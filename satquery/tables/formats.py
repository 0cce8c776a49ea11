"""The rows of each format of table: delimited text, JSONL and XLSX."""

import csv
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, time
from itertools import count
from pathlib import Path
from typing import Any

from satquery.errors import SatQueryError
from satquery.tables.faults import unreadable
from satquery.tables.header import LABEL, SEARCHED_ROWS, Line, as_text, find_header, find_titles, likeness, top, width

# The rows of CSV, TSV and plain text.

DELIMITERS = ",\t;|"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # StringIO would copy the text, at four bytes a letter
_FENCE = re.compile(r"```\w*\s*")  # around a table that was copied from a chat or a wiki


def text_lines(text: str) -> Iterator[str]:
    fenced = False
    for index, found in enumerate(_LINE.finditer(text)):
        line = found[0]
        if (fenced or index == 0) and _FENCE.fullmatch(line):
            fenced, line = True, "\n"
        yield line


def split_rows(path: Path, text: str, delimiter: str | None) -> Iterator[Line]:
    """With no delimiter, each line is one cell, quotes and all."""
    if delimiter is None:
        yield from ((number, [line]) for number, line in enumerate(text_lines(text), 1))
        return
    taken: list[str] = []

    def record_lines() -> Iterator[str]:
        for line in text_lines(text):
            taken.append(line)
            yield line

    # Strict, or a quote that is never closed would swallow the rows below it.
    rows = csv.reader(record_lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    for number in count(1):
        taken.clear()
        try:
            cells = next(rows, None)
        except csv.Error:
            cells = _loosely(taken, delimiter, path, number)
        if cells is None:
            return
        yield number, cells


def _loosely(lines: list[str], delimiter: str, path: Path, number: int) -> list[str]:
    """Text after a closing quote is harmless when it stays on one line."""
    if len(lines) > 1:
        raise unreadable(path, "a quotation mark opens a cell and is not closed; close it or remove it", number)
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        raise unreadable(path, f"a cell has over {csv.field_size_limit():,} characters; shorten it", number) from None


def find_layout(path: Path, text: str) -> tuple[str | None, Line | None]:
    """The delimiter and the header. The header decides the delimiter, since questions are full of commas."""
    plain = path.suffix.lower() not in (".csv", ".tsv", ".tab")
    order = DELIMITERS if path.suffix.lower() == ".csv" else "\t" + DELIMITERS.replace("\t", "")
    tops = {delimiter: _top(path, text, delimiter) for delimiter in order}
    found = [(delimiter, header) for delimiter in order if (header := find_header(tops[delimiter]))]
    if plain:
        found = [(delimiter, header) for delimiter, header in found if _is_table(header, tops[delimiter], delimiter)]
    if found:
        return max(found, key=lambda each: (likeness(each[1], tops[each[0]]), len(each[1][1])))
    if plain:
        first = top(split_rows(path, text, None))[:1]
        return None, find_header(first)
    # No header: a delimiter in every row means columns, which must not be read as one question.
    return next((each for each in order if all(len(cells) > 1 for _, cells in tops[each][-3:])), order[0]), None


def _top(path: Path, text: str, delimiter: str) -> list[Line]:
    lines: list[Line] = []
    with suppress(SatQueryError):  # a wrong delimiter breaks quoting; a real fault is met again when reading
        for line in split_rows(path, text, delimiter):
            lines += top([line])
            if len(lines) == SEARCHED_ROWS:
                break
    return lines


def _is_table(header: Line, lines: list[Line], delimiter: str) -> bool:
    """In a plain list, a line such as "Text, if any, on the roof" is no header."""
    number, cells = header
    below = [len(found) == len(cells) for at, found in lines if at > number]
    return width(cells) > 1 and (delimiter == "\t" or bool(find_titles(cells, LABEL)) or (bool(below) and all(below)))


# The rows of a JSONL file.


def is_json_lines(path: Path, text: str) -> bool:
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return True
    return next(filter(None, map(as_text, text_lines(text))), "").startswith('{"')


def json_rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(map(as_text, text_lines(text)), 1):
        if not line:
            continue
        try:
            value = json.loads(line, strict=False, parse_constant=lambda _: None)  # pandas writes a gap as NaN
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict | str):
            cause = 'it is not one whole JSON object; write one on each line, such as {"question": "..."}'
            raise unreadable(path, cause, number)
        if "\\ud" in line.lower():  # JSON can escape half of an emoji, which is no character and cannot be shown
            value = json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
        yield number, {"question": value} if isinstance(value, str) else value


# The rows of an XLSX workbook.

_DAMAGED = "it is damaged, or is not an XLSX workbook; save it again as XLSX or CSV"


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(4)
    if head == b"\xd0\xcf\x11\xe0":
        raise unreadable(path, "it is an old or password-protected workbook; save it as XLSX or CSV with no password")
    return head == b"PK\x03\x04"


def unpacked_size(path: Path) -> int:
    if not is_workbook(path):
        return path.stat().st_size
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:
        raise unreadable(path, _DAMAGED) from None


def find_sheet(path: Path) -> tuple[str, Line | None, list[str]]:
    """The sheet of questions, its header, and the other sheets that hold anything."""
    with _open(path) as book:
        tops = {sheet.title: top(_rows(sheet)) for sheet in book.worksheets}
        hidden = {sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"}
    filled = [name for name, lines in tops.items() if lines]
    if not filled:
        raise unreadable(path, "it has no questions; add one in each row")
    headers = {name: header for name in filled if name not in hidden and (header := find_header(tops[name]))}
    # A cover sheet may have the word "Questions" for a title.
    names = [name for name, (_, cells) in headers.items() if width(cells) > 1] or list(headers)
    if len(names) > 1:
        listed = " and ".join(map(repr, names))
        raise unreadable(path, f"the sheets {listed} each have questions; put them on one sheet, or hide the others")
    chosen = (names or [name for name in filled if name not in hidden] or filled)[0]
    return chosen, headers.get(chosen), [name for name in filled if name != chosen]


def sheet_rows(path: Path, name: str) -> Iterator[Line]:
    with _open(path) as book:
        yield from _rows(book[name])


def _rows(sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    return enumerate((list(map(_value, cells)) for cells in sheet.iter_rows(values_only=True)), 1)


def _value(cell: Any) -> Any:
    """A workbook stores a date as its midnight."""
    return cell.date() if isinstance(cell, datetime) and cell.time() == time.min else cell


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module=r"openpyxl\.")  # about styles and features that reading does not need
    try:
        with path.open("rb") as file:  # given a path, openpyxl would judge it by its extension
            yield load_workbook(file, read_only=True, data_only=True, keep_links=False)
    except SatQueryError:
        raise
    except Exception as error:  # zip, XML and openpyxl errors share no base class
        raise unreadable(path, _DAMAGED) from error
