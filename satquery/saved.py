"""Loading what a user kept: a query or an answer, of this release or an earlier one."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from satquery.dispatch.decide import asked_in
from satquery.errors import SatQueryError
from satquery.query.model import Query
from satquery.schemas import Decision, Report

QueryInput = Query | Mapping[str, Any] | str | Path
PreviousInput = Decision | Mapping[str, Any] | str | Path

MAX_QUERY_MB, MAX_REPORT_MB = 1, 32
_QUERY_FIX = 'give one JSON object, such as {"measure": "area", "where": {"is": "cover", "name": "water"}}'
_PREVIOUS_FIX = "give a report.json, or the whole JSON of an earlier route or ask"
_REPORT_FIX = "give a folder that `satquery ask --out` made, such as out/answer-001"


def load_query(given: QueryInput) -> Query:
    """A str or Path is a JSON file."""
    if isinstance(given, Query):
        return given
    if not isinstance(given, str | Path):
        return _query(given, "The query")
    subject = f"The query file {_shorten(given)}"
    data = _read(Path(given), subject, MAX_QUERY_MB, _QUERY_FIX)
    if isinstance(data, dict) and not _is_decision(data):
        try:
            return _query(data, "The query")
        except SatQueryError as error:
            raise SatQueryError(error.code, f"{_shorten(given)}: {error.message}") from None
    return _query(data, subject)


def load_previous(given: PreviousInput) -> Decision:
    """A str or Path is the JSON file of a Decision or a Report, or an answer's folder."""
    if isinstance(given, Decision):
        return given
    data: Any = given
    subject = "previous"
    if isinstance(given, str | Path):
        path = Path(given, "report.json") if _is_folder(Path(given)) else Path(given)
        subject = f"The previous report {_shorten(path)}"
        data = _read(path, subject, MAX_REPORT_MB, _PREVIOUS_FIX)
    if not isinstance(data, Mapping) or not _is_decision(data):
        raise _refusal(subject, "is not a Decision or a Report", _PREVIOUS_FIX)
    try:
        # A report's own fields are left unread, so its `files` may be paths or the objects of an HTTP reply.
        return Decision.model_validate(dict(data))
    except ValidationError as error:
        first = error.errors()[0]
        field, cause = ".".join(map(str, first["loc"]))[:120], first["msg"].removeprefix("Value error, ")[:200]
        fault = f"lacks the field {field}" if first["type"] == "missing" else f"has an invalid field {field} ({cause})"
        raise _refusal(subject, fault, f"{_PREVIOUS_FIX}, unchanged") from None


def load_report(given: Path) -> Report:
    """An answer's folder, or the report.json in it."""
    try:
        path = given / "report.json" if given.is_dir() else given
        with path.open("rb") as file:
            saved = Report.model_validate_json(file.read(MAX_REPORT_MB * 2**20).removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        raise SatQueryError(
            "invalid_option", f"{given} holds no saved answer ({error.strerror}); {_REPORT_FIX}."
        ) from None
    except ValidationError:
        raise SatQueryError("invalid_option", f"{path} is not a saved answer, or was changed; {_REPORT_FIX}.") from None

    def beside(files: dict[str, str]) -> dict[str, dict[str, str]]:
        # Names only: a folder from someone else must not draw other files of this machine into the report.
        return {"files": {kind: str(path.parent.absolute() / Path(name).name) for kind, name in files.items()}}

    results = [result.model_copy(update=beside(result.files)) for result in saved.results]
    return saved.model_copy(update={**beside(saved.files), "results": results})


def query_of(previous: Decision, read: Callable[[str], Query | None]) -> Query | None:
    """What it asked first. The first release saved no query, so there `read` gets it from the question."""
    return asked_in(previous) or (read(previous.question) if previous.question else None)


def _query(data: Any, subject: str) -> Query:
    if not isinstance(data, Mapping):
        raise _refusal(subject, "is not a JSON object", _QUERY_FIX)
    if _is_decision(data):
        raise _refusal(subject, "is a whole report", "give only its `query` field, or give it as previous")
    return Query.model_validate(dict(data))


def _is_decision(data: Mapping[str, Any]) -> bool:
    return "reading" in data or "dispatch" in data


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # reading it says why
        return False


def _read(path: Path, subject: str, limit_mb: int, fix: str) -> Any:
    if str(path).lstrip().startswith("{") and '"' in str(path):
        raise _refusal(subject, "is JSON text, not the path of a file", "save it in a file, and give that")
    try:
        with path.open("rb") as file:  # a pipe has no size to ask for
            data = file.read(limit_mb * 2**20 + 1)
    except (OSError, ValueError) as error:
        raise _refusal(subject, f"cannot be read ({getattr(error, 'strerror', error)})", "check its path") from None
    if len(data) > limit_mb * 2**20:
        raise _refusal(subject, f"is over {limit_mb} MB", fix)
    if not data.strip():
        raise _refusal(subject, "is empty", fix)
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise _refusal(subject, f"is not valid JSON (line {error.lineno}, column {error.colno})", fix) from None
    except (ValueError, RecursionError):
        raise _refusal(subject, "is not JSON that can be read", fix) from None


def _shorten(path: str | Path) -> str:
    return text if len(text := str(path)) <= 200 else f"{text[:60]}…{text[-100:]}"


def _refusal(subject: str, cause: str, fix: str) -> SatQueryError:
    return SatQueryError("invalid_option", f"{subject} {cause}; {fix}.")
