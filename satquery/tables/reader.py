"""A file of questions as a stream of records, whatever its format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from satquery.decoding import decode_text, is_unicode
from satquery.errors import SatQueryError
from satquery.reading.question import MAX_CHARACTERS, clean_question
from satquery.tables import header as head
from satquery.tables.faults import name_columns, name_rows, quote, unreadable
from satquery.tables.formats import (
    find_layout,
    find_sheet,
    is_json_lines,
    is_workbook,
    json_rows,
    sheet_rows,
    split_rows,
)
from satquery.tables.header import LABEL, QUESTION, Line, as_text, find_titles
from satquery.tables.tasks import task_named

# Telling a cell of several lines from rows that two stray quotation marks have joined into one.


def lines_as_rows(cells: Sequence[str], delimiter: str) -> list[list[str]]:
    """The rows that there would be without the quotation marks. Empty if the row is on one line."""
    joined = delimiter.join(cells)
    if "\n" not in joined and "\r" not in joined:
        return []
    rows = [line.split(delimiter) for line in joined.splitlines() if line.strip(f" {delimiter}")]
    return rows if len(rows) > 1 else []


def are_labelled(rows: Sequence[Sequence[str]], titles: Sequence[str]) -> bool:
    """Whether several have a task where the header has its label, as the lines of one real row cannot."""

    def has_task(row: Sequence[str], place: int) -> bool:
        # Counted from either end, since a question may hold the delimiter.
        return len(row) > max(place, 1) and any(
            task_named(row[at]) for at in (place, place + max(len(row) - len(titles), 0))
        )

    places = [titles.index(name) for name in find_titles(titles, LABEL)]
    return any(sum(has_task(row, place) for row in rows) > 1 for place in places)


_FORMULA_ERROR = re.compile(r"#(NAME\?|N/A|REF!|VALUE!|DIV/0!|NUM!|NULL!|ERROR!)")
_NO_QUESTION = "no column is named question, query or text; give the column of questions one of those names"
_NO_LABEL = "no column is named task, label or intent; give the column of tasks one of those names, or add it"
_NO_HEADER = "no header names a question column; name the columns question and task"


@dataclass(frozen=True)
class Record:
    number: int  # the row as a spreadsheet shows it
    question: str
    others: dict[str, Any]  # the remaining cells, by column
    label: str = ""  # the task as written, when the table is labelled
    query: Any = None  # what the question means, if the table says: an object, or its JSON
    label_column: str = ""


class QuestionTable:
    """Can be read more than once. Only empty rows are passed over in silence: `notes` names any other."""

    def __init__(self, path: Path, *, labelled: bool = False) -> None:
        self.path, self.labelled = path, labelled
        self.notes: list[str] = []
        self.delimiter: str | None = None  # known once reading has begun

    def __iter__(self) -> Iterator[Record]:
        self.notes = []
        if not self.path.is_file():
            cause = "is not a file" if self.path.exists() else "does not exist"
            raise SatQueryError("unreadable_table", f"{self.path} {cause}; give a TXT, CSV, TSV, XLSX or JSONL file.")
        found = False
        try:
            for record in self._records():
                found = True
                yield record
        except OSError as error:
            raise unreadable(self.path, f"it cannot be read ({error.strerror}); check its permissions") from error
        if not found:
            raise unreadable(self.path, "it has no questions; add one in each row")

    def _note(self, text: str) -> None:
        if (note := f"{self.path.name}: {text}.") not in self.notes:  # each line of JSON has its own columns
            self.notes.append(note)

    def _records(self) -> Iterator[Record]:
        if is_workbook(self.path):
            sheet, header, others = find_sheet(self.path)
            if others:
                self._note(f"the sheet {sheet!r} was read, and not {', '.join(map(repr, others))}")
            return self._from_grid(sheet_rows(self.path, sheet), header, None)
        text = self._text()
        if is_json_lines(self.path, text):
            return self._from_objects(json_rows(self.path, text))
        delimiter, header = find_layout(self.path, text)
        self.delimiter = delimiter
        if header is None and delimiter:
            self._note("it has no header, so every row was read as a question")
        return self._from_grid(split_rows(self.path, text, delimiter), header, delimiter)

    def _text(self) -> str:
        match = decode_text(self.path.read_bytes())
        text = str(match or "").rstrip("\0")
        if match is None or text.count("\0") > 1 + len(text) / 100:  # a stray one does no harm
            raise unreadable(self.path, "it is cut short, or is not text in a usual encoding; save it as UTF-8")
        if not is_unicode(match):
            self._note(f"it is not UTF-8, so it was read as {match.encoding}; if letters look wrong, save it as UTF-8")
        return text

    def _from_objects(self, objects: Iterator[tuple[int, dict[str, Any]]]) -> Iterator[Record]:
        for number, cells in objects:
            if any(map(as_text, cells.values())):
                yield self._record(number, cells, *self._columns(list(cells), number))

    def _from_grid(self, lines: Iterator[Line], header: Line | None, delimiter: str | None) -> Iterator[Record]:
        if header is None and self.labelled:
            if first := head.top(lines):
                number, cells = max(first, key=lambda line: min(head.width(line[1]), 2))  # below any title
                raise unreadable(self.path, f"{_NO_HEADER}. {_list_columns(cells)}", number)
            return
        start, titles = header or (0, ["question"])
        names, folded = head.column_names(titles), _fold_cells(titles)
        self._columns([as_text(title) for title in titles], start)  # before repeated names are told apart
        columns = self._columns(names, start)
        place = names.index(columns[0])
        above, repeats, long = [], [], []
        for number, cells in lines:
            size = head.width(cells)
            if not size or number == start:
                continue
            if number < start:
                above.append(number)
            elif header and head.find_titles(cells[place : place + 1], QUESTION) and _fold_cells(cells) == folded:
                repeats.append(number)
            else:
                if delimiter and self._may_be_several(number, cells, titles, place, delimiter):
                    long.append(number)
                row = names if size <= len(names) else head.column_names([*names, *[""] * (size - len(names))])
                if size > len(names):
                    self._allow_extra_cells(number, cells, header, delimiter)
                    if delimiter:
                        cells, row = [f"{delimiter} ".join(cells[:size])], names
                # An unnamed column exists only where it holds something.
                kept = (i for i in range(len(row)) if i < len(cells) and (i in folded or as_text(cells[i])))
                yield self._record(number, {row[i]: cells[i] for i in kept}, *columns)
        if above:
            self._note(f"the header is in row {start}, so {name_rows(above)} above it held no question")
        if repeats:
            self._note(f"the header is repeated in {name_rows(repeats)}")
        if long:
            self._note(
                f"quotation marks join several lines into {name_rows(long)}; "
                "if those lines are separate questions, remove the marks"
            )

    def _may_be_several(self, number: int, cells: list[str], titles: list[str], place: int, delimiter: str) -> bool:
        """Whether stray quotation marks may have joined rows into this one. Raises if they surely have."""
        if not (rows := lines_as_rows(cells, delimiter)):
            return False
        if are_labelled(rows, titles):
            cause = f"a stray quotation mark joins {len(rows):,} rows into one; remove it, and the one that closes it"
            raise unreadable(self.path, cause, number)
        return bool(lines_as_rows(cells[place : place + 1], delimiter)) or min(map(len, rows)) >= len(titles)

    def _allow_extra_cells(self, number: int, cells: list[Any], header: Line | None, delimiter: str | None) -> None:
        """A workbook's cells cannot slip, and under a lone header a comma can only be part of the question."""
        if header is None:
            raise unreadable(self.path, f"it has several cells, and {_NO_QUESTION}. {_list_columns(cells)}", number)
        if delimiter and len(header[1]) > 1:
            cause = f"it has more cells than the header; put quotation marks around text that holds {delimiter!r}"
            raise unreadable(self.path, cause, number)

    def _columns(self, names: list[str], row: int) -> tuple[str, str | None, str | None]:
        query = head.query_column(names)
        question = head.pick([name for name in names if name != query], QUESTION, self.path, row)
        label = head.pick(names, LABEL, self.path, row) if self.labelled else None
        if question is None or (self.labelled and label is None and query is None):
            raise unreadable(self.path, f"{_NO_LABEL if question else _NO_QUESTION}. {_list_columns(names)}", row)
        for name, kind in ((question, QUESTION), (label, LABEL)):
            if name and head.is_guess(name, [each for each in names if each != query], kind):
                role = kind[0][0]
                self._note(f"the column {quote(name)} was taken for the {role}; to use another, name that one {role}")
        return question, label, query

    def _record(
        self, number: int, cells: dict[str, Any], question: str, label: str | None, query: str | None
    ) -> Record:
        meant = cells.get(query) if query and as_text(cells.get(query)) else None
        if query and meant is not None and not isinstance(meant, dict) and not as_text(meant).startswith("{"):
            raise head.ambiguous([question, query], QUESTION, self.path, number)
        value = cells.pop(question, None)
        text = as_text(value)
        if isinstance(value, dict | list) or _FORMULA_ERROR.fullmatch(text):
            raise unreadable(self.path, "the question is a list, an object or a formula error; give it as text", number)
        try:
            clean_question(text)
        except SatQueryError as error:
            too_long = f"the question has {len(text):,} characters; shorten it to {MAX_CHARACTERS:,} or fewer"
            blank = "the question is blank; fill it in or delete the row"
            raise unreadable(self.path, blank if error.code == "empty_question" else too_long, number) from None
        return Record(number, text, cells, as_text(cells.get(label)) if label else "", meant, label or query or "")


def _list_columns(cells: list[Any]) -> str:
    return f"Found: {name_columns([text for text in map(as_text, cells) if text])}"


def _fold_cells(cells: list[Any]) -> dict[int, str]:
    return {index: head.fold(text) for index, text in enumerate(map(as_text, cells)) if text}
