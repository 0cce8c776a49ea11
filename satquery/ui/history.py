"""The answers made on one page. The browser holds their keys, and the server the answers, until they expire."""

import secrets
import threading
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any, Literal

import gradio as gr
from cachetools import TTLCache
from pydantic import BaseModel, Field, ValidationError

from satquery.config import Config
from satquery.present.markup import render
from satquery.schemas import Report
from satquery.ui.controls import LIVE, script_control
from satquery.ui.state import Form, PageState, Values
from satquery.ui.uploads import expiry_message

MOST_LISTED = 20
_MOST_KEPT = 2000  # for all visitors together
EXPIRED = "This answer has expired, since the server keeps results only for a while; run the plan again."


@dataclass(frozen=True)
class HistoryEntry:
    state: PageState
    values: Values  # of the page's fields, from which that state was read
    report: Report
    earlier: Report | None  # the answer before it, whether or not it followed that up
    key: str = field(default_factory=lambda: secrets.token_urlsafe(16))


class HistoryKeys(BaseModel, frozen=True):
    version: Literal[1] = 1
    keys: tuple[str, ...] = Field(default=(), max_length=MOST_LISTED)
    shown: str = ""


class History:
    def __init__(self, config: Config) -> None:
        self._kept: TTLCache[str, HistoryEntry] = TTLCache(_MOST_KEPT, 60 * config.server.keep_minutes)
        self._lock = threading.Lock()
        self.field = script_control("history", "", elem_id="history")

    def listen(self, inputs: Form) -> None:
        def reopen(held: str, event: gr.EventData) -> dict[Any, Any]:
            answered = self.require(str(event.key))
            values, gone = inputs.put_back(answered.values)
            if gone:
                gr.Warning(escape(expiry_message(gone)), title="Expired")
            return values | {self.field: HistoryKeys(keys=_held(held).keys, shown=answered.key).model_dump_json()}

        self.field.select(reopen, self.field, inputs.fields, **LIVE)

    def held(self, values: Values) -> HistoryKeys:
        return _held(values[self.field])

    def find(self, key: str) -> HistoryEntry | None:
        with self._lock:
            answered = self._kept.get(key)
        return answered if answered and all(Path(file).exists() for file in answered.report.files.values()) else None

    def require(self, key: str) -> HistoryEntry:
        if answered := self.find(key):
            return answered
        raise gr.Error(EXPIRED, title="Expired", print_exception=False)

    def previous_of(self, values: Values, question: str) -> Report | None:
        """The answer that `question` may follow up. That is never its own."""
        answered = self.find(self.held(values).shown)
        if answered is None:
            return None
        return answered.earlier if question.split() == answered.state.question.split() else answered.report

    def add(self, state: PageState, values: Values, report: Report) -> str:
        """The field's next value. An answer takes the place of one that differs only in settings or marks."""
        return self._keep(HistoryEntry(state, values, report, self.previous_of(values, state.question)), values)

    def amend(self, answered: HistoryEntry, report: Report, values: Values) -> str:
        """The field's next value, with this report in the answer's place."""
        return self._keep(HistoryEntry(answered.state, answered.values, report, answered.earlier), values)

    def _keep(self, new: HistoryEntry, values: Values) -> str:
        with self._lock:
            self._kept[new.key] = new
        listed = self._entries(values)
        keys = [new.key if _same_request(old, new) else old.key for old in listed]
        return HistoryKeys(keys=tuple(dict.fromkeys([*keys, new.key]))[-MOST_LISTED:], shown=new.key).model_dump_json()

    def show(self, values: Values) -> Any:
        return gr.update(view=render("history", answers=self._entries(values), shown=self.held(values).shown))

    def _entries(self, values: Values) -> list[HistoryEntry]:
        return [answered for key in self.held(values).keys if (answered := self.find(key))]


def _held(value: str | None) -> HistoryKeys:
    try:
        return HistoryKeys.model_validate_json(value or "{}")
    except ValidationError:
        return HistoryKeys()


def _same_request(old: HistoryEntry, new: HistoryEntry) -> bool:
    """What came before an answer matters only if it was followed up, which its plan then shows."""
    state = replace(old.state, settings=new.state.settings, marks=new.state.marks, previous=new.state.previous)
    return state == new.state and old.report.plan == new.report.plan
