"""The rows of CSV, TSV and plain text."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from satquery.errors import SatQueryError
from satquery.tables.faults import unreadable
from satquery.tables.header import LABEL, SEARCHED_ROWS, Line, find_header, find_titles, likeness, top, width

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
