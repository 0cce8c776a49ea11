"""The Ask tab without a browser: its real listeners are called, and only what its scripts do is done here."""

import json
import shutil
from collections import defaultdict
from dataclasses import replace
from html import unescape

import gradio as gr
from gradio.helpers import special_args

from satquery.pipeline import Pipeline
from satquery.schemas import Report
from satquery.ui.analyses import Analyses
from satquery.ui.ask_tab import AskTab
from satquery.ui.draft import Draft, same_question
from satquery.ui.examples import Example
from satquery.ui.marks import PageMark, held_marks, marks_value


class InProcess(Analyses):
    """No workers. Each request is worked out once, and then copied, since a check writes into its answer's folder."""

    def __init__(self, config, pipeline):
        super().__init__(config)
        self._pipeline, self._made = pipeline, {}

    def submit(self, job, progress):
        asked = repr((replace(job.request, previous=None), job.decision.plan, job.decision.amends))
        if asked not in self._made:
            first = replace(job, out=self.new_folder())
            self._made[asked] = first.out, first.run(self._pipeline, progress).model_dump_json()
        folder, report = self._made[asked]
        shutil.copytree(folder, job.out)
        return Report.model_validate_json(report.replace(folder.name, job.out.name))


def build(config):
    pipeline = Pipeline(config)
    with gr.Blocks() as page:
        tab = AskTab(pipeline, InProcess(config, pipeline), page)
    return page, tab


class Visitor:
    def __init__(self, page, tab):
        self.page, self.tab, self.panel = page, tab, tab.answer
        self._blank()

    def _blank(self):
        self.values = {block: getattr(block, "value", None) for block in self.page.blocks.values()}
        self.props, self.runs = defaultdict(dict), 0

    def fire(self, control, event, **data):
        """Call the control's listeners, and then judge the answer as answer_panel.js has it done after any edit."""
        listeners = [each for each in self.page.fns.values() if each.fn and (control._id, event) in each.targets]
        assert listeners, event
        for listener in listeners:
            self._call(listener, data)
        if control is not self.panel.mark:
            self.set({})

    def _call(self, listener, data):
        given = [self.values[field] for field in listener.inputs]
        given = [dict(zip(listener.inputs, given, strict=True))] if listener.inputs_as_dict else given
        arguments, *_ = special_args(listener.fn, given, gr.Request(session_hash="visitor"), gr.EventData(None, data))
        made = listener.fn(*arguments)
        if not isinstance(made, dict) or "__type__" in made:
            made = dict(zip(listener.outputs, made if isinstance(made, tuple) else [made], strict=False))
        assert set(made) <= set(listener.outputs)
        self._hold(made)

    def _hold(self, changes):
        for field, value in changes.items():
            update = value if isinstance(value, dict) and "__type__" in value else {"value": value}
            self.props[field] |= update
            self.values[field] = update.get("value", self.values[field])

    def set(self, changes):
        self._hold(changes)
        self.fire(self.panel.mark, "input", revision=0)

    # What a visitor does.

    def type(self, question):
        draft = self.tab.reading.draft
        held = self.values[draft]
        kept = held if held and same_question(json.loads(held)["question"], question) else ""
        self.set({self.tab.question: question, draft: kept})

    def edit(self, path, value):
        """A chip of the first request, as the card that the server draws now has it."""
        card = self.tab._read(self.values)[0]["view"]
        words = json.loads(unescape(card.partition("data-words='")[2].partition("'")[0]))
        draft = Draft.of(words["question"], self.values[self.tab.reading.draft]).model_dump(mode="json")
        draft["base"] = draft["base"] or words["queries"]
        draft["edits"].append({"action": "set", "path": [0, *path], "value": value})
        self.set({self.tab.reading.draft: json.dumps(draft)})

    def attach(self, *images):
        filled = self.tab.fill(Example("", "", images))
        self.set({field: filled[field] for slot in self.tab.slots for field in slot.fields})

    def smallest(self, pixels):
        self.set({self.panel.settings.smallest: pixels})

    def run(self):
        self.runs += 1
        self.fire(self.panel.runs.field, "submit", number=self.runs)
        assert 'role="alert"' not in self.props[self.panel.runs.field]["view"]

    def draw(self):
        self.fire(self.panel.map.field, "draw", token=self.described.get("token", ""))

    def mark(self, *marks):
        """Each is a column, a row and a yes or no, for the map on show."""
        scope = {name: self.described["marking"][name] for name in ("ground", "about")}
        new = [PageMark(column=column, row=row, label=label, **scope) for column, row, label in marks]
        self.hold_marks([*self.marks, *new])

    def hold_marks(self, marks):
        self.set({self.panel.map.field: marks_value(marks)})

    def check(self, points):
        self.fire(self.panel.map.field, "assess", token=self.described["token"], marks=[p.model_dump() for p in points])

    def reopen(self, answered):
        self.fire(self.panel.history.listing, "select", key=answered.key)

    def untick(self, answered):
        self.set({self.panel.history.listing: " ".join([*self.unticked, answered.line])})

    def reload(self):
        """As scripts/memory.js keeps the fields."""
        fields = [*self.tab.inputs.fields, self.panel.step, self.panel.history.listing]
        held = {
            f"{place} {field.elem_id or field.label}": [{"path": path} for path in self.values[field] or ()]
            if isinstance(field, gr.File)
            else self.values[field]
            for place, field in enumerate(fields)
        }
        question = self.values[self.tab.question]
        self._blank()
        (carrier,) = next(each for each in self.page.fns.values() if each.name == "restore").inputs
        self._hold({self.tab.question: question, carrier: json.dumps({"version": 1, "fields": held})})
        self.fire(carrier, "change")

    # What a visitor sees.

    @property
    def state(self):
        return self.tab.inputs.state(self.values)

    @property
    def marks(self):
        return held_marks(self.values[self.panel.map.field])

    @property
    def listed(self):
        return self.panel.history.entries(self.values)

    @property
    def unticked(self):
        return (self.values[self.panel.history.listing] or "").split()

    @property
    def titles(self):
        view = self.props[self.panel.history.listing].get("view", "")
        return [unescape(part.partition("</b>")[0]) for part in view.split("<b>")[1:]]

    @property
    def shown(self):
        return self.panel.history.find(self.panel.history.held(self.values).shown)

    @property
    def current(self):
        return self.shown is not None and "stale-note" not in self.props[self.panel.mark]["view"]

    @property
    def summary(self):
        return unescape(self.values[self.panel.summary])

    @property
    def described(self):
        return json.loads(self.props[self.panel.map.field].get("sheet") or "{}")

    @property
    def sheet(self):
        return self.panel.map._sheets.get(self.described["token"])
