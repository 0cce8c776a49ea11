"""The answers made on one page. The browser holds their keys, and the server the answers, until they expire."""

import secrets
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import gradio as gr
from cachetools import TTLCache
from pydantic import BaseModel, Field, ValidationError

from satquery.config import Config
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.schemas import Report
from satquery.ui.checks import Check, checks_in, latest, with_checks
from satquery.ui.controls import script_control
from satquery.ui.draft import same_question
from satquery.ui.state import PageState, Values
from satquery.ui.titles import titles_of

MOST_LISTED = 20
_MOST_KEPT = 2000  # for all visitors together
EXPIRED = "This answer has expired, since the server keeps results only for a while; run the plan again."


def _new_key() -> str:
    return secrets.token_urlsafe(16)


@dataclass(frozen=True)
class HistoryEntry:
    """An answer with all that it was made from, so that the page can be drawn from it alone."""

    state: PageState
    values: Values  # of the page's fields, from which that state was read
    report: Report
    earlier: Report | None  # the answer before it, whether or not it followed that up
    checks: tuple[Check, ...] = ()  # its own, and those of the answers whose place it took
    line: str = field(default_factory=_new_key)  # its place in the list, which passes to one that replaces it
    key: str = field(default_factory=_new_key)

    def is_for(self, state: PageState, pipeline: Pipeline) -> bool:
        """Whether a run from `state` would give this answer. Marks for other images and questions seldom matter."""
        own = self.state
        if replace(state, marks=own.marks) != own:
            return False
        return state.marks == own.marks or (
            state.request(pipeline).marks == own.request(pipeline).marks
            and state.decide(pipeline).plan == own.decide(pipeline).plan
        )


class HistoryKeys(BaseModel, frozen=True):
    version: Literal[1] = 1
    keys: tuple[str, ...] = Field(default=(), max_length=MOST_LISTED)
    shown: str = ""
    reopened: int = 0  # how often; the answer on show is drawn anew too, as its map may have been put to other use


class History:
    def __init__(self, config: Config) -> None:
        self._kept: TTLCache[str, HistoryEntry] = TTLCache(_MOST_KEPT, 60 * config.server.keep_minutes)
        self._lock, self._limits = threading.Lock(), config.limits
        # Two fields, so that a run which ends cannot overwrite a tick made while it ran.
        self.field = gr.Textbox("", visible="hidden", container=False, elem_id="history-keys")
        self.listing = script_control("history", "", elem_id="history")  # holds the unticked lines

    def held(self, values: Values) -> HistoryKeys:
        try:
            return HistoryKeys.model_validate_json(values[self.field] or "{}")
        except ValidationError:
            return HistoryKeys()

    def find(self, key: str) -> HistoryEntry | None:
        with self._lock:
            answered = self._kept.get(key)
        return answered if answered and all(Path(file).exists() for file in answered.report.files.values()) else None

    def require(self, key: str) -> HistoryEntry:
        if answered := self.find(key):
            return answered
        raise gr.Error(EXPIRED, title="Expired", print_exception=False)

    def entries(self, values: Values) -> list[HistoryEntry]:
        return [answered for key in self.held(values).keys if (answered := self.find(key))]

    def previous_of(self, values: Values, question: str) -> Report | None:
        """The answer that `question` may follow up. That is never its own."""
        answered = self.find(self.held(values).shown)
        if answered is None:
            return None
        return answered.earlier if same_question(question, answered.state.question) else answered.report

    def add(self, state: PageState, values: Values, report: Report) -> str:
        """The field's next value. A map that was checked for any listed answer is still checked in this one."""
        checks = [check for answered in self.entries(values) for check in answered.checks]
        report = with_checks(report, state.sources, checks)
        return self._keep(HistoryEntry(state, values, report, self.previous_of(values, state.question)), values)

    def amend(self, answered: HistoryEntry, report: Report, values: Values) -> str:
        """The field's next value, with this checked report in the answer's place."""
        checks = latest([*answered.checks, *checks_in(report, answered.state.sources, self._limits)])
        with self._lock:  # a run that is under way knows the answer by its old key
            self._kept[answered.key] = replace(answered, report=report, checks=checks)
        return self._keep(replace(answered, report=report, checks=checks, key=_new_key()), values)

    def reopened(self, answered: HistoryEntry, values: Values) -> str:
        """The field's next value, with this answer on show."""
        held = self.held(values)
        return held.model_copy(update={"shown": answered.key, "reopened": held.reopened + 1}).model_dump_json()

    def _keep(self, new: HistoryEntry, values: Values) -> str:
        """An answer takes the place of one that differs only in settings or marks."""
        listed = self.entries(values)
        if old := next((each for each in listed if _same_request(each, new)), None):
            new = replace(new, line=old.line, checks=latest([*old.checks, *new.checks]))
        with self._lock:
            self._kept[new.key] = new
        keys = {each.line: each.key for each in [*listed, new]}.values()
        return HistoryKeys(keys=tuple(keys)[-MOST_LISTED:], shown=new.key).model_dump_json()

    def show(self, values: Values) -> Any:
        answers = self.entries(values)
        titles = titles_of([(each.state, each.report) for each in answers])
        return gr.update(view=render("history", answers=answers, names=titles, shown=self.held(values).shown))


def _same_request(old: HistoryEntry, new: HistoryEntry) -> bool:
    """The answer before, and the threshold, matter only where they change the plan."""
    free = {name: getattr(new.state, name) for name in ("settings", "marks", "previous", "threshold")}
    return replace(old.state, **free) == new.state and old.report.plan == new.report.plan
