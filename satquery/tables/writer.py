"""Writing rows as CSV, TSV, XLSX or JSONL, so that no cell can run as a spreadsheet formula."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from satquery.atomic import atomic_path, check_new
from satquery.errors import SatQueryError

Rows = Iterable[Mapping[str, Any]]
XLSX_ROWS, XLSX_CHARACTERS = 1_048_576, 32_767
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def check_output(path: Path, *, overwrite: bool) -> None:
    """Call before the work, so that a bad name does not cost a long run."""
    if path.suffix.lower() not in _WRITERS or path.is_dir():
        raise SatQueryError("invalid_option", f"{path} is no table file; give one ending in {', '.join(_WRITERS)}.")
    check_new(path, overwrite)


def write_table(
    path: Path, columns: Sequence[str], rows: Rows, *, overwrite: bool = False, delimiter: str | None = None
) -> None:
    """Streams `rows` in the format of the extension. The file appears whole or not at all.

    `delimiter` is that of the file that the rows came from. A CSV keeps it, to open in the same spreadsheet.
    """
    check_output(path, overwrite=overwrite)
    write = _WRITERS[path.suffix.lower()]
    if path.suffix.lower() == ".csv" and delimiter and delimiter != "\t":
        write = partial(_write_delimited, delimiter)
    with atomic_path(path) as scratch:
        write(scratch, columns, rows)
        check_output(path, overwrite=overwrite)  # one may have appeared during a long run


def _flat(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "; ".join(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def defuse(value: Any) -> Any:
    runs = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if runs else value


def _write_delimited(delimiter: str, path: Path, columns: Sequence[str], rows: Rows) -> None:
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        table = csv.writer(file, delimiter=delimiter)
        table.writerow(map(defuse, columns))
        table.writerows([defuse(_flat(row.get(name))) for name in columns] for row in rows)


def _write_json_lines(path: Path, columns: Sequence[str], rows: Rows) -> None:
    def format_date(value: date | time | timedelta) -> str:
        return str(value) if isinstance(value, timedelta) else value.isoformat()

    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(
            json.dumps({name: row.get(name) for name in columns}, default=format_date) + "\n" for row in rows
        )


def _write_workbook(path: Path, columns: Sequence[str], rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("SatQuery")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        made = WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", value))
        made.data_type = "s"  # openpyxl takes a leading = for a formula
        if _FORMULA.match(value):
            made.quotePrefix = True  # stays text when the cell is edited
        return made

    try:
        sheet.append([cell(name) for name in columns])
        for number, row in enumerate(rows, 2):
            values = [_flat(row.get(name)) for name in columns]
            if number > XLSX_ROWS or any(isinstance(each, str) and len(each) > XLSX_CHARACTERS for each in values):
                raise SatQueryError(
                    "unwritable_output",
                    f"Row {number:,} of the output does not fit XLSX ({XLSX_ROWS:,} rows, {XLSX_CHARACTERS:,} "
                    "characters a cell); write CSV or JSONL.",
                )
            sheet.append([cell(value) for value in values])
    finally:
        sheet.close()  # left open, its stream prints a traceback when it is collected
    book.save(packed := io.BytesIO())  # and so does an archive that openpyxl could not finish on a full disk
    path.write_bytes(packed.getbuffer())


_WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
}
