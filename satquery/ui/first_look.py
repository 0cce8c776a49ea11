"""The coarse map that stands in for a large image's answer while it is worked out."""

import threading
from contextlib import suppress
from typing import Any

import gradio as gr

import satquery.runner  # noqa: F401  (now, so that the first visitor does not wait for it)
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.ui import settings
from satquery.ui.controls import LIVE, script_control
from satquery.ui.state import Form, Values


class FirstLookView:
    """Made in the server, which holds the images' overviews; a worker would first have to read the files."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self._turn = threading.Lock()
        self.field = script_control("first_look", render("first_look", number=0, look=None), elem_id="first-look")

    def listen(self, inputs: Form) -> None:
        def show(values: Values, event: gr.EventData) -> Any:
            shown: dict[str, Any] = {"look": None}
            if self._turn.acquire(blocking=False):  # one at a time, since routing shares this process
                try:
                    with suppress(SatQueryError):  # the run itself reports it
                        shown = self._look(inputs, values)
                finally:
                    self._turn.release()
            return gr.update(view=render("first_look", number=int(event.number), **shown))

        self.field.submit(show, set(inputs.fields), self.field, **LIVE)

    def _look(self, inputs: Form, values: Values) -> dict[str, Any]:
        pipeline, state = self.pipeline, inputs.state(values)
        settings.check(state.settings)
        request = state.request(pipeline)
        return {"look": pipeline.first_look(request), "question": request.question, "made_from": state.fingerprint}
