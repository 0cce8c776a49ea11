"""The map as a control of the page."""

import json
from contextlib import suppress
from dataclasses import replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import anyio
import gradio as gr

from satquery.assessment.reports import assess_and_save
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.schemas import Report
from satquery.ui.controls import LIVE
from satquery.ui.history import History, HistoryEntry
from satquery.ui.map.description import describe
from satquery.ui.map.service import MapService
from satquery.ui.map.sheet import Sheet, Sheets, answer_sheet, plain_sheet
from satquery.ui.marks import MOST_MARKS, PageMark, held_marks
from satquery.ui.state import Form, Values

_BROWSER = Path(__file__).with_name("browser")
_SCRIPTS = ("link", "frame", "pictures", "earth", "classes", "confidence", "features", "regions", "zones")
_TOOLS = ("drawing", "teaching", "checking", "panels")
_AT_ONCE = 3  # squares being read; more would only slow each other, and the page's other listeners


class MapView:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._sheets = pipeline, Sheets(pipeline.config.server.keep_minutes)
        service, limiter = MapService(pipeline, self._sheets), anyio.CapacityLimiter(_AT_ONCE)

        async def fetch(request: dict[str, Any]) -> dict[str, Any]:
            return await anyio.to_thread.run_sync(service.reply, request, limiter=limiter)

        self.field = gr.HTML(
            "", html_template="", js_on_load=_script(), server_functions=[fetch], sheet="", elem_id="map"
        )

    def marks(self, values: Values) -> tuple[PageMark, ...]:
        return held_marks(values[self.field])

    def show(self, answered: HistoryEntry, step: int) -> Any:
        """The update that shows this step's map, or none if it has none."""
        sheet = (answer_sheet(answered, step) or self._to_mark(answered, step)) if answered.report.results else None
        return self._shown(sheet, answered.state.zones) if sheet else gr.update(sheet="")

    def show_date(self, answered: HistoryEntry, index: int, dated: Report | None) -> Any:
        """One image of a series, under its own map if `dated` has one. It is no answer, to teach or to check."""
        sheet = answer_sheet(replace(answered, report=dated), 0) if dated and dated.results else None
        if sheet is None:
            sources = answered.state.sources
            sheet = plain_sheet(self._pipeline.open_images(sources), sources, index)
        return self._shown(replace(sheet, answer="", about=""), answered.state.zones)

    def _to_mark(self, answered: HistoryEntry, step: int) -> Sheet | None:
        """Marks may let a question be answered that could not be."""
        sources, index = answered.state.sources, answered.report.plan.steps[step].asset_indices[0]
        if answered.report.results[step].status == "cannot":
            with suppress(SatQueryError):
                return plain_sheet(self._pipeline.open_images(sources), sources, index, answered.key)
        return None

    def listen(self, inputs: Form, history: History) -> None:
        def assess(values: Values, event: gr.EventData) -> str:
            try:
                sheet = self._sheets.get(str(event.token))
                answered = history.require(sheet.answer)
                report = assess_and_save(answered.report, sheet.step, list(event.marks)[:MOST_MARKS])
            except SatQueryError as error:
                raise gr.Error(escape(error.message), title="Check", print_exception=False) from None
            return history.amend(answered, report, values)

        def draw(values: Values, event: gr.EventData) -> Any:
            try:
                state = inputs.state(values)
                if not (scenes := self._pipeline.open_images(state.sources)):
                    raise SatQueryError("invalid_option", "There is no image to draw on; attach one first.")
            except SatQueryError as error:
                gr.Warning(escape(error.message), title="Zones")
                return gr.skip()
            sheet = plain_sheet(scenes, state.sources)
            with suppress(SatQueryError):
                shown = self._sheets.get(str(event.token))
                sheet = shown if shown.sources == sheet.sources else sheet
            answered = history.find(sheet.answer)  # a map has its own answer's zones, and the page's are drawn over it
            return self._shown(sheet, answered.state.zones if answered else None, drawing=True)

        self.field.draw(draw, set(inputs.fields), self.field, **LIVE)
        self.field.assess(assess, {history.field}, history.field, **LIVE)

    def _shown(self, sheet: Sheet, zones: str | PathLike | None, **more: Any) -> Any:
        try:
            described = describe(sheet, self._pipeline.open_zones(zones))
        except SatQueryError:  # the zones' own line says what is wrong with them
            described = describe(sheet, None)
        server = self._pipeline.config.server
        base = {"credit": server.base_map_credit} if server.base_map and sheet.grid.georeferenced else None
        return gr.update(sheet=json.dumps(described | more | {"token": self._sheets.add(sheet), "base": base}))


def _script() -> str:
    parts = {kind: (_BROWSER / f"map.{kind}").read_text("utf-8") for kind in ("html", "css")}
    scripts = ((_BROWSER / f"{name}.js").read_text("utf-8") for name in (*_SCRIPTS, *_TOOLS, "start"))
    return "\n".join([f"const PARTS = {json.dumps(parts)};", *scripts])
