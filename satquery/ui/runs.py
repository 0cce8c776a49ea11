"""Running the plan."""

from typing import Any

import gradio as gr

from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.progress import Cancelled, Progress
from satquery.schemas import Report
from satquery.ui import settings
from satquery.ui.analyses import Analyses
from satquery.ui.controls import IN_BROWSER, script_control
from satquery.ui.history import History
from satquery.ui.offers import error_offers
from satquery.ui.state import Form, PageState, Values
from satquery.ui.stops import Stops
from satquery.ui.uploads import without_folder


class RunControl:
    def __init__(self, pipeline: Pipeline, analyses: Analyses) -> None:
        self.pipeline, self.analyses = pipeline, analyses
        self.field = script_control("runs", render("run", number=0, error=None), elem_id="runs")
        self.progress = gr.HTML(elem_id="progress")

    def listen(self, page: gr.Blocks, inputs: Form, history: History) -> None:
        stops = Stops(page, self.field)

        def run(
            values: Values,
            event: gr.EventData,
            request: gr.Request,
            shown: gr.Progress = gr.Progress(),  # noqa: B008
        ) -> dict[Any, Any]:
            number, state, made, error = int(event.number), None, {}, None
            offers = []
            try:
                with stops.job(request, number, shown) as progress:
                    state = inputs.state(values)
                    made = {history.field: history.add(state, values, self._report(state, progress))}
            except SatQueryError as problem:
                error = without_folder(problem, state.zones if state else None)
                offers = error_offers(problem.choices)
            except Cancelled:
                error = "Cancelled."
            return made | {self.field: gr.update(view=render("run", number=number, error=error, offers=offers))}

        running = self.field.submit(
            run,
            set(inputs.fields),
            [self.field, history.field],
            show_progress_on=self.progress,
            trigger_mode="always_last",
            api_visibility="private",
            **self.analyses.limits,
        )
        running.failure(None, js="() => { dispatchEvent(new Event('satquery:failed')); }", **IN_BROWSER)

    def _report(self, state: PageState, progress: Progress) -> Report:
        settings.check(state.settings)
        return self.analyses.run(self.pipeline, state.request(self.pipeline), progress)
