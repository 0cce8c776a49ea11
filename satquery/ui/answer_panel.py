"""The third panel. One listener draws the answer and says whether it is current, so the two cannot disagree."""

from contextlib import suppress
from functools import partial
from html import escape
from typing import Any

import gradio as gr

from satquery.dispatch.capabilities import TITLES
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.present.words import understood
from satquery.schemas import Report
from satquery.ui.analyses import Analyses
from satquery.ui.controls import DIRECT, IN_BROWSER, LIVE, script_control
from satquery.ui.curve import CurveView
from satquery.ui.downloads import Downloads
from satquery.ui.first_look import FirstLookView
from satquery.ui.history import History, HistoryEntry
from satquery.ui.internals import put_first
from satquery.ui.map.view import MapView
from satquery.ui.marks import MOST_MARKS, marks_value
from satquery.ui.offers import step_offers
from satquery.ui.runs import RunControl
from satquery.ui.settings import Settings
from satquery.ui.state import Form, PageState, Values
from satquery.ui.uploads import expiry_message

_EDITED = "() => { dispatchEvent(new Event('satquery:edited')); }"


class AnswerPanel:
    def __init__(self, pipeline: Pipeline, analyses: Analyses) -> None:
        self.pipeline, self.analyses = pipeline, analyses
        with gr.Column(elem_classes="card", elem_id="answer"):
            self.mark = script_control("answer_panel", "", elem_id="stale")
            self.summary = gr.HTML(render("answer", report=None), elem_id="summary")
            self.runs = RunControl(pipeline, analyses)
            self.first_look = FirstLookView(pipeline)
            self.step = script_control("parts", "", elem_id="step")
            with gr.Row(elem_id="answer-body"):
                with gr.Column(scale=3, min_width=300):
                    self.curve = CurveView()
                    self.map = MapView(pipeline)
                with gr.Column(scale=2, min_width=300, elem_id="beside"):
                    self.details = gr.HTML(elem_id="details")
                    self.settings = Settings(pipeline.config)
                    self.downloads = Downloads()
            self.history = History(pipeline.config)
        self.drawn = gr.Textbox(visible=False)  # which answer and part the browser has, so that typing redraws nothing

    def listen(self, page: gr.Blocks, inputs: Form) -> None:
        watched = [*inputs.fields, self.step]
        put_first(page, gr.on([field.change for field in watched], None, js=_EDITED, **IN_BROWSER))
        drawn = [self.summary, self.step, self.map.field, self.details, self.downloads.field, self.history.listing]
        drawn += [self.curve.plot, self.curve.field]

        def show(values: Values, event: gr.EventData) -> dict[Any, Any]:
            return self._show(inputs, values, event.revision)

        def reopen(values: Values, event: gr.EventData) -> dict[Any, Any]:
            return self._reopen(inputs, values, self.history.require(str(event.key)))

        self.mark.input(show, {*watched, self.drawn}, [self.mark, self.drawn, *drawn], **DIRECT)
        self.history.listing.select(reopen, {self.history.field, self.map.field}, inputs.fields, **LIVE)
        self.runs.listen(page, inputs, self.history)
        self.first_look.listen(inputs)
        self.downloads.listen(self.history, self.analyses)
        self.map.listen(inputs, self.history)
        self.curve.listen(self.pipeline, self.analyses, self.history, self.map)

    def _show(self, inputs: Form, values: Values, revision: int) -> dict[Any, Any]:
        key = self.history.held(values).shown
        answered, state, current = self.history.find(key), None, False
        with suppress(SatQueryError):  # Dispatch says what is wrong
            state = inputs.state(values)
            current = answered is not None and answered.is_for(state, self.pipeline)
        standing = "current" if current else "stale" if answered else "expired" if key else None
        mark = render("standing", revision=revision, standing=standing, fingerprint=state.fingerprint if state else "")
        shown = self._draw(answered, state, values) if answered else {self.history.listing: self.history.show(values)}
        return shown | {self.mark: gr.update(view=mark)}

    def _draw(self, answered: HistoryEntry, state: PageState | None, values: Values) -> dict[Any, Any]:
        report = answered.report
        parts = _parts(report)
        step = parts.get(values[self.step], next(iter(parts.values()), 0))
        drawn = f"{answered.key} {step} {self.history.held(values).reopened}"
        # While the page holds other images, Draw may put them on the map. So it is drawn anew when they have left.
        away = f"{drawn} away"
        now = drawn if state and state.sources == answered.state.sources else away
        if values[self.drawn] in (drawn, now):
            return {self.drawn: now}
        return {
            self.drawn: now,
            self.summary: render("answer", report=report, offers=step_offers(report, answered.state.question)),
            self.step: gr.update(view=render("parts", parts=parts, step=step)),
            self.map.field: self.map.show(answered, step),
            **self.curve.show(answered, step),
            self.details: render("answer_details", result=report.results[step], assets=report.assets)
            if report.results
            else "",
            self.downloads.field: self.downloads.show(answered, step),
            self.history.listing: self.history.show(values),
        }

    def _reopen(self, inputs: Form, values: Values, answered: HistoryEntry) -> dict[Any, Any]:
        """The page as the answer was made from it, but marks that were since made for other answers stay."""
        put_back, gone = inputs.put_back(answered.values)
        if gone:
            gr.Warning(escape(expiry_message(gone)), title="Expired")
        marks = list(self.map.marks(values))
        with suppress(SatQueryError):  # its images have expired
            split = partial(answered.state.split_marks, self.pipeline, answered.report.plan)
            marks = [*split(marks)[1], *split(answered.state.marks)[0]]
        return put_back | {
            self.map.field: marks_value(marks[-MOST_MARKS:]),
            self.history.field: self.history.reopened(answered, values),
        }


def _parts(report: Report) -> dict[str, int]:
    """The results that have a map or a table, each named by what it is about. Steps that share a query show it once."""
    first: dict[str, int] = {}
    for index in report.plan.shown:
        result = report.results[index]
        if "overlay" in result.files or result.table:
            first.setdefault(understood(result.query) if result.query else TITLES[result.task], index)
    return first
