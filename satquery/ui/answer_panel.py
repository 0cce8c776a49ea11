"""The third panel. One listener draws the answer and says whether it is current, so the two cannot disagree."""

from typing import Any

import gradio as gr

from satquery.dispatch.capabilities import TITLES
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.present.words import understood
from satquery.schemas import Report
from satquery.ui.analyses import Analyses
from satquery.ui.controls import IN_BROWSER, LIVE, script_control
from satquery.ui.curve import CurveView
from satquery.ui.downloads import Downloads
from satquery.ui.first_look import FirstLookView
from satquery.ui.history import History, HistoryEntry
from satquery.ui.internals import put_first
from satquery.ui.map.view import MapView
from satquery.ui.offers import step_offers
from satquery.ui.runs import RunControl
from satquery.ui.settings import Settings
from satquery.ui.state import Form, Values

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
        def show(values: Values, event: gr.EventData) -> dict[Any, Any]:
            key = self.history.held(values).shown
            answered = self.history.find(key)
            standing = _standing(answered, inputs, values) if answered else "expired" if key else None
            mark = {self.mark: gr.update(view=render("standing", revision=event.revision, standing=standing))}
            return mark | (
                self._draw(answered, values) if answered else {self.history.field: self.history.show(values)}
            )

        watched = [*inputs.fields, self.step]
        put_first(page, gr.on([field.change for field in watched], None, js=_EDITED, **IN_BROWSER))
        drawn = [self.summary, self.step, self.map.field, self.details, self.downloads.field, self.history.field]
        drawn += [self.curve.plot, self.curve.field]
        self.mark.input(show, {*watched, self.drawn}, [self.mark, self.drawn, *drawn], **LIVE)
        self.runs.listen(page, inputs, self.history)
        self.first_look.listen(inputs)
        self.history.listen(inputs)
        self.downloads.listen(self.history, self.analyses)
        self.map.listen(inputs, self.history)
        self.curve.listen(self.pipeline, self.analyses, self.history, self.map)

    def _draw(self, answered: HistoryEntry, values: Values) -> dict[Any, Any]:
        report = answered.report
        parts = _parts(report)
        step = parts.get(values[self.step], next(iter(parts.values()), 0))
        if values[self.drawn] == (drawn := f"{answered.key} {step}"):
            return {}
        return {
            self.drawn: drawn,
            self.summary: render("answer", report=report, offers=step_offers(report, answered.state.question)),
            self.step: gr.update(view=render("parts", parts=parts, step=step)),
            self.map.field: self.map.show(answered, step),
            **self.curve.show(answered, step),
            self.details: render("answer_details", result=report.results[step], assets=report.assets)
            if report.results
            else "",
            self.downloads.field: self.downloads.show(answered, step),
            self.history.field: self.history.show(values),
        }


def _standing(answered: HistoryEntry, inputs: Form, values: Values) -> str:
    try:
        return "current" if answered.state == inputs.state(values) else "stale"
    except SatQueryError:
        return "stale"


def _parts(report: Report) -> dict[str, int]:
    """The results that have a map or a table, each named by what it is about. Steps that share a query show it once."""
    first: dict[str, int] = {}
    for index in report.plan.shown:
        result = report.results[index]
        if "overlay" in result.files or result.table:
            first.setdefault(understood(result.query) if result.query else TITLES[result.task], index)
    return first
