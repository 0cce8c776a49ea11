"""The main tab: a question and two slots, then Reading, Dispatch and Answer."""

from functools import partial
from itertools import zip_longest
from operator import itemgetter
from typing import Any

import gradio as gr

from satquery.dispatch.capabilities import TITLES
from satquery.dispatch.decide import by_image_count, lacks_optical_image
from satquery.errors import SatQueryError
from satquery.labels import CAPABILITIES
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.reading.artifact import SWEEP, read_report
from satquery.reading.attached import names_of
from satquery.request import nearest_queries
from satquery.schemas import Report
from satquery.sources.pairs import relate
from satquery.ui import plots
from satquery.ui.analyses import Analyses
from satquery.ui.answer_panel import AnswerPanel
from satquery.ui.choices import Choices
from satquery.ui.controls import DIRECT, LIVE, is_open, slider
from satquery.ui.draft import Draft
from satquery.ui.examples import EXAMPLES, Example, RealExamples
from satquery.ui.finder import Finder
from satquery.ui.internals import plot_of
from satquery.ui.layers_box import LayersBox
from satquery.ui.marks import cover_labels
from satquery.ui.memory import remember
from satquery.ui.offers import error_offers, step_offers
from satquery.ui.reading_card import ReadingCard
from satquery.ui.slot import Slot
from satquery.ui.state import Form, FormField, Values
from satquery.ui.sweep import SweepPlot
from satquery.ui.uploads import without_folder

_RUN = "Run the plan"


class AskTab:
    def __init__(self, pipeline: Pipeline, analyses: Analyses, page: gr.Blocks) -> None:
        self.pipeline = pipeline
        network = pipeline.reader.network
        self.sweep = read_report(network.artifact.folder / SWEEP) if network and network.artifact.folder else {}

        with gr.Row(elem_id="stages"):
            with gr.Column(scale=10, min_width=320, elem_id="inputs"):
                self._lay_out_inputs()
            with gr.Column(scale=7, min_width=290, elem_classes="card"):
                self.reading = ReadingCard(pipeline)
                self.probabilities = gr.Plot(show_label=False, container=False, elem_id="probabilities")
            with gr.Column(scale=7, min_width=290, elem_classes="card"):
                self.dispatch = gr.HTML(render("dispatch", decision=None, error=None), elem_id="dispatch")
                self.run = gr.Button(_RUN, variant="primary", interactive=False, elem_id="run")
        self.finder = Finder(pipeline, analyses, self.slots) if pipeline.config.catalogue.enabled else None
        self.answer = AnswerPanel(pipeline, analyses)
        self._lay_out_details()
        self.choices = Choices(pipeline)
        self.inputs = self._inputs()
        self._listen(page)

    def _lay_out_inputs(self) -> None:
        self.question = gr.Textbox(
            label="Your question",
            placeholder="What changed between these two dates?",
            lines=2,
            max_lines=4,
            autofocus=True,
            elem_id="question",
        )
        with gr.Row(elem_id="examples"):
            gr.HTML("Try, on synthetic scenes:", elem_classes="hint")
            self.examples = [(gr.Button(e.label, size="sm", scale=0, min_width=0), e) for e in EXAMPLES]
            self.real_examples = RealExamples()
        with gr.Row(elem_id="slots"):
            self.slots = Slot(self.pipeline, 1), Slot(self.pipeline, 2)
        with gr.Row(elem_id="between"):
            self.relation = gr.HTML(elem_id="relation")
            self.swap = gr.Button("⇄ Swap", size="sm", scale=0, min_width=80, elem_classes="with-images")
            tasks = [("Task: automatic", ""), *((TITLES[name], name) for name in CAPABILITIES)]
            self.override = gr.Dropdown(
                tasks,
                value="",
                label="Task override",
                container=False,
                filterable=False,
                scale=0,
                min_width=180,
                elem_classes="with-question",
            )
        self.layers = LayersBox(self.pipeline)

    def _lay_out_details(self) -> None:
        threshold = self.pipeline.config.threshold
        threshold = self.pipeline.reader.calibration.threshold if threshold is None else threshold
        with gr.Column(elem_classes="card"):
            gr.HTML(render("threshold", sweep=self.sweep))
            self.threshold = slider(
                min(0.5, threshold), max(0.99, threshold), threshold, step=0.01, label="Threshold", elem_id="threshold"
            )
            self.sweep_plot = SweepPlot(self.sweep)
        with gr.Accordion("JSON trace", open=False, elem_classes="with-question") as folded:
            self.trace = gr.JSON(show_label=False, elem_id="trace")
        self.traced = is_open(folded)

    def _inputs(self) -> Form:
        (first, second), box = self.slots, self.layers
        return Form(
            question=FormField(
                [self.question], lambda values: " ".join((values[self.question] or "").split()), "reading"
            ),
            threshold=FormField([self.threshold], itemgetter(self.threshold), "reading"),
            queries=FormField([self.reading.draft], lambda values: self._draft(values).replay().queries, "reading"),
            nearest=FormField([self.reading.draft], lambda values: self._draft(values).origin == "nearest", "reading"),
            pick=FormField([self.reading.draft], lambda values: self._draft(values).task, "reading"),
            zones=FormField([box.field], box.zones, "reading", box.unexpired),
            layers=FormField([box.field], box.layers, "reading", box.unexpired),
            previous=FormField([self.answer.history.field], self._previous, "reading"),
            task=FormField([self.override], lambda values: values[self.override] or None, "dispatch"),
            first=FormField(first.fields, first.source, "dispatch"),
            second=FormField(second.fields, second.source, "dispatch"),
            reference=FormField([box.field], box.reference, "reading", box.unexpired),
            marks=FormField([self.answer.map.field], self.answer.map.marks, "reading"),
            settings=FormField(self.answer.settings.fields, self.answer.settings.read, "answer"),
        )

    def _listen(self, page: gr.Blocks) -> None:
        slot_fields = [field for slot in self.slots for field in slot.fields]
        # Reading does not listen to the images, so it never waits for one and never moves with them.
        worded = [*self.inputs.of("reading"), self.reading.explained]
        planned = [*self.inputs.of("reading", "dispatch"), self.traced]
        # An event's listeners run one after another, in this order, so the quickest come first.
        self.reading.listen(self.question, self.override)
        gr.on(
            [*(field.change for field in worded), page.load],
            self._read,
            set(worded),
            [self.reading.draft, self.probabilities, self.sweep_plot.field],
            **DIRECT,
        )
        shown = [self.dispatch, self.relation, self.trace, self.run]
        gr.on([field.change for field in planned], self._dispatch, {*self.inputs.fields, self.traced}, shown, **DIRECT)
        self.answer.listen(page, self.inputs)
        if self.finder:
            self.finder.listen(page, self.inputs)
        self.choices.listen(
            self.inputs, self.question, self.reading.draft, self.slots, self.layers, self.answer.map.field
        )
        remember(page, self.inputs, self.question, self.answer.step, self.answer.history.listing)
        self.swap.click(self._swap, set(slot_fields), slot_fields, **LIVE)
        filled = [self.question, self.override, self.reading.draft, *slot_fields]
        self.real_examples.listen(page, self.fill, filled)
        for button, example in self.examples:
            button.click(partial(self.fill, example), None, filled, **LIVE)

    def fill(self, example: Example) -> dict[Any, Any]:
        values = {self.question: example.question, self.override: "", self.reading.draft: ""}
        for slot, files in zip_longest(self.slots, example.slots):
            values |= slot.holding(files)
        return values

    def _draft(self, values: Values) -> Draft:
        return Draft.of(values[self.question] or "", values[self.reading.draft])

    def _previous(self, values: Values) -> Report | None:
        draft = self._draft(values)
        return (
            None if draft.alone or draft.replay().queries else self.answer.history.previous_of(values, draft.question)
        )

    def _swap(self, values: Values) -> dict[Any, Any]:
        first, second = (slot.fields for slot in self.slots)
        return {mine: values[theirs] for mine, theirs in zip(first + second, second + first, strict=True)}

    def _read(self, values: Values) -> tuple[Any, ...]:
        question = values[self.question] or ""
        previous = self.answer.history.previous_of(values, question)
        box, labels = self.layers, cover_labels(self.answer.map.marks(values))
        layers = box.opened(values)
        attached = names_of(box.zone_names(values), labels, layers, box.class_names(values))
        held, threshold, explained = values[self.reading.draft], values[self.threshold], values[self.reading.explained]
        card, reading = self.reading.show(question, held, threshold, attached, previous, layers, explained=explained)
        return card, plot_of(plots.probabilities(reading)), self.sweep_plot.marks(reading)

    def _dispatch(self, values: Values) -> tuple[Any, ...]:
        relation, decision, strip, error, offers, asked = "", None, [], None, [], ""
        try:
            state, asked = self.inputs.state(values), self._draft(values).question
            scenes = self.pipeline.open_images(state.sources)
            if len(scenes) == 2:
                relation = render("relation", pair=relate(*scenes), assets=[scene.asset for scene in scenes])
            if state.asks:
                decision = state.decide(self.pipeline)
                strip = by_image_count(decision, self.pipeline.config.dispatch, state.task)
                offers = step_offers(decision, state.question)
        except SatQueryError as problem:
            error = without_folder(problem, self.layers.zones(values))
            offers = error_offers(problem.choices)
        finds = bool(self.finder and decision and lacks_optical_image(decision))
        steps, nearest = (decision.plan.steps, nearest_queries(decision)) if decision else ([], ())
        card = render(
            "dispatch",
            holds={
                "question": values[self.question] or values[self.reading.draft],
                "images": any(values[slot.files] for slot in self.slots),
            },
            decision=decision,
            strip=strip,
            error=error,
            offers=offers,
            finds=finds,
            nearest=nearest,
            offer={"question": asked, "queries": [query.model_dump(mode="json") for query in nearest]},
        )
        # A plan that cannot run still puts the image on the map, where marks may supply what it lacks.
        blocked = bool(steps) and all(step.obstacle for step in steps)
        label, variant = ("Show the image, to mark it", "secondary") if blocked else (_RUN, "primary")
        runnable = gr.update(value=label, variant=variant, interactive=bool(steps))
        trace = decision.model_dump(mode="json") if decision and values[self.traced] else None
        return card, relation, trace, runnable
