"""The rows of an XLSX workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

from satquery.errors import SatQueryError
from satquery.tables.faults import unreadable
from satquery.tables.header import Line, find_header, top, width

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
