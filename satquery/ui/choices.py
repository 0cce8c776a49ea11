"""The buttons under a refusal. A click writes the choice into the page's own controls, as if it had been typed."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import gradio as gr

from satquery.errors import Choice, SatQueryError
from satquery.pipeline import Pipeline
from satquery.ui.controls import IN_BROWSER, LIVE, script_control
from satquery.ui.draft import Draft, same_question
from satquery.ui.layers_box import LayersBox
from satquery.ui.marks import PageMark, ground_key, marks_value
from satquery.ui.slot import Slot
from satquery.ui.state import Form, PageState, Values

_RUN_IF_ASKED = "() => { dispatchEvent(new Event('satquery:chosen')); }"


class Choices:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.field = script_control("choices", "", elem_id="choices")

    def listen(
        self,
        inputs: Form,
        question: gr.Textbox,
        draft: gr.HTML,
        slots: Sequence[Slot],
        layers: LayersBox,
        marked: gr.HTML,
    ) -> None:
        def apply(values: Values, event: gr.EventData) -> dict[Any, Any]:
            offer, changes = event.offer, {}
            choice = Choice.model_validate(offer)
            if offer.get("queries") and same_question(offer["question"], words := values[question] or ""):
                revision = Draft.of(words, values[draft]).revision + 1
                chosen = Draft(question=words, revision=revision, base=offer["queries"], origin="nearest")
                changes[draft] = chosen.model_dump_json()
            changes |= layers.with_choice(values, choice)
            if marks := choice.arguments.get("marks"):
                with suppress(SatQueryError):  # an upload has expired, which Dispatch says
                    changes[marked] = self._with_marks(inputs.state(values), marks)
            # A slot's own refusal names the slot. Elsewhere images are counted as they are attached.
            held = [slot for slot in slots if values[slot.files]]
            for place, slot in enumerate(held):
                if slot.number == offer["slot"] if "slot" in offer else choice.corrects(place):
                    changes |= {slot.corrections[name]: text for name, text in choice.typed_corrections().items()}
            return changes or gr.skip()

        changed = [draft, layers.field, marked, *(field for slot in slots for field in slot.corrections.values())]
        self.field.select(apply, set(inputs.fields), changed, **LIVE).success(None, js=_RUN_IF_ASKED, **IN_BROWSER)

    def _with_marks(self, state: PageState, marks: list[dict[str, Any]]) -> str:
        scene = self.pipeline.open_images(state.sources)[state.decide(self.pipeline).plan.steps[0].asset_indices[0]]
        ground = ground_key(scene.grid.within(self.pipeline.config.analysis.max_pixels), state.sources)
        return marks_value([*state.marks, *(PageMark(**mark, ground=ground) for mark in marks)])
