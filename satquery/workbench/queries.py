"""Scoring whole queries, for the rows of a file that give one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from satquery.corpus.styles import Case, attached_in, query_scores, query_sweep, understand
from satquery.corpus.sweep import THRESHOLDS
from satquery.errors import SatQueryError
from satquery.progress import Progress
from satquery.query.model import Query
from satquery.reading.attached import Attached
from satquery.reading.reader import Reader
from satquery.tables.faults import unreadable
from satquery.tables.header import as_text, fold
from satquery.tables.reader import Record
from satquery.tables.tasks import query_in

_REPORT_EVERY = 100  # each report is also a chance to stop


def score_queries(reader: Reader, records: Sequence[Record], path: Path, progress: Progress) -> dict[str, Any] | None:
    given = [(record, query) for record in records if (query := query_in(record.query, record, path))]
    if not given:
        return None
    cases, found = [], []
    for done, (record, query) in enumerate(given):
        if done % _REPORT_EVERY == 0:
            progress(done / len(given), f"Scored {done:,} of {len(given):,} queries")
        family = as_text(_cell(record, "family")) or "all"
        cases.append(
            Case(record.question, query, _previous(reader, record, path), family, _attached(record, query, path))
        )
        found += understand(reader, cases[-1:])
    scores = query_scores(cases, found)
    for miss in scores["misses"]:
        miss["row"] = given[miss.pop("index")][0].number
    return scores | {"sweep": query_sweep(cases, found, THRESHOLDS) if reader.queries else []}


def _attached(record: Record, query: Query, path: Path) -> Attached:
    given = {name: cell for name in ("zones", "classes", "layers") if (cell := _cell(record, name))}
    if any(not isinstance(cell, dict if name == "layers" else list) for name, cell in given.items()):
        cause = "its `zones` and `classes` must be lists of names, and its `layers` names with their kinds; use JSON"
        raise unreadable(path, cause, record.number)
    return attached_in(given | {"query": query.model_dump(mode="json")})


def _cell(record: Record, column: str) -> Any:
    return next((value for name, value in record.others.items() if fold(name) == column), None)


def _previous(reader: Reader, record: Record, path: Path) -> Query | None:
    """The query that a follow-up amends, given as itself or as its question."""
    cell = _cell(record, "previous")
    if isinstance(cell, dict) or not as_text(cell) or as_text(cell).startswith("{"):
        return query_in(cell, record, path)
    try:
        return reader.read([as_text(cell)])[0].query
    except SatQueryError as error:
        raise unreadable(path, f"its previous question cannot be read: {error.message}", record.number) from None
