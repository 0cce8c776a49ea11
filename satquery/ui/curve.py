"""The curve of an answer by date. Choosing a date puts it on the map, and leaves the answer as it is."""

from dataclasses import replace
from html import escape
from typing import Any

import gradio as gr
import plotly.graph_objects as go

from satquery.dispatch.series import on_each_date
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.curves import Curve, curve_of
from satquery.present.markup import render
from satquery.progress import quiet
from satquery.query.model import Query
from satquery.query.tree import changed
from satquery.schemas import Report
from satquery.ui import plots
from satquery.ui.analyses import Analyses
from satquery.ui.controls import LIVE, script_control
from satquery.ui.history import History, HistoryEntry
from satquery.ui.map.view import MapView


class CurveView:
    def __init__(self) -> None:
        self.plot = gr.Plot(show_label=False, container=False, visible=False, elem_id="curve")
        self.field = script_control("curve", "", elem_id="curve-date")

    def show(self, answered: HistoryEntry, step: int) -> dict[Any, Any]:
        result = answered.report.results[step] if answered.report.results else None
        if not (result and (curve := curve_of(result))):
            return {self.plot: gr.update(value=None, visible=False), self.field: gr.update(view="")}
        return {
            self.plot: gr.update(value=curve_figure(curve), visible=True),
            self.field: _dates(answered, step, str(result.figures["map_date"])),
        }

    def listen(self, pipeline: Pipeline, analyses: Analyses, history: History, map_view: MapView) -> None:
        def show_date(event: gr.EventData) -> tuple[Any, Any]:
            answered, step, date = history.require(str(event.key)), int(event.step), str(event.date)
            report = answered.report
            index, dated = [asset.date for asset in report.assets].index(date), None
            try:
                if query := query_on(report, step, index):
                    request = replace(answered.state, marks=(), previous=None, pick=None).request(pipeline)
                    dated = analyses.run(pipeline, replace(request, question="", queries=(query,)), quiet)
                return map_view.show_date(answered, index, dated), _dates(answered, step, date)
            except SatQueryError as error:
                gr.Warning(escape(error.message), title="Map")
                return map_view.show(answered, step), self.show(answered, step)[self.field]

        options = LIVE | analyses.limits | {"show_progress": "minimal", "show_progress_on": self.field}
        self.field.select(show_date, None, [map_view.field, self.field], **options)


def query_on(report: Report, step: int, index: int) -> Query | None:
    """What the step asked of this image. A change has none for the date that it is measured from."""
    planned = report.plan.steps[step]
    assert planned.query
    own = dict(on_each_date(planned, planned.query, report.assets)).get(index)
    return (
        changed(own.query, dates=[report.assets[each].date for each in own.asset_indices])
        if own and own.query
        else None
    )


def curve_figure(curve: Curve) -> go.Figure:
    """Plotly reads tags in its texts, so users' names are escaped."""
    traces = []
    for line in curve.lines:
        name = escape(line.name, quote=False)
        texts = [f"{name} {date}: {text}".strip() for date, text in zip(curve.dates, line.texts, strict=True)]
        rings = [14 if date in curve.picked else 7 for date in curve.dates]
        marker = {"size": rings, "symbol": ["circle-open-dot" if each > 7 else "circle" for each in rings]}
        marker |= {"opacity": 1, "line": {"width": 2, "color": line.colour}}
        style: dict[str, Any] = {
            "mode": "lines+markers",
            "marker": marker,
            "hoverinfo": "text",
            "text": texts,
            "connectgaps": False,
        }
        traces.append(plots.line(name, curve.dates, line.values, line.colour, **style))
    gap = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": plots.GREY, "dash": "dot", "width": 1}}
    levels = {"tickvals": [0, 1], "ticktext": ["no", "yes"]} if curve.yes_or_no else {}
    return plots.figure(
        traces,
        270 if curve.has_key else 240,
        xaxis={"type": "date"},
        yaxis={"title": {"text": escape(curve.title, quote=False)}} | levels,
        shapes=[gap | {"x0": date, "x1": date} for date in curve.gaps],
        showlegend=curve.has_key,
        hovermode="closest",
    )


def _dates(answered: HistoryEntry, step: int, shown: str) -> Any:
    curve = curve_of(answered.report.results[step])
    return gr.update(view=render("curve_date", key=answered.key, step=step, curve=curve, shown=shown))
