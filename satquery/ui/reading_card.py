"""The first card: what the words ask for, and the query that they were understood as, which can be edited."""

from pathlib import Path
from typing import Any

import gradio as gr

from satquery.corpus.rows import Row
from satquery.dispatch.choice import wanted_by
from satquery.dispatch.picks import picked
from satquery.errors import SatQueryError
from satquery.labels import Capability
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.present.words import phrase
from satquery.query.tasks import wanted_for
from satquery.reading.attached import Attached
from satquery.reading.understanding import Understanding, given
from satquery.saved import load_query
from satquery.schemas import Decision, Reading
from satquery.ui import chips
from satquery.ui.controls import LIVE, is_open, script_control
from satquery.ui.draft import Draft
from satquery.ui.neighbours import Neighbours
from satquery.ui.uploads import uploaded, without_folder

_KEEP_IF_SAME_QUESTION = r"""(question, held) => {
  const words = (text) => text.replace(/[?.!\s]+$/, "").trim().split(/\s+/).join(" ");
  return held && words(JSON.parse(held).question) === words(question) ? held : "";
}"""
_DROP_THE_PICK = "(task, held) => (task && held ? JSON.stringify({ ...JSON.parse(held), task: null }) : held)"


class ReadingCard:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        network = pipeline.reader.network
        self.neighbours = Neighbours(network) if network else None
        self.draft = script_control("reading_card", self._view(Draft(), None, None, [], {}, []), elem_id="reading")
        self.explained = is_open(self.draft)  # "How the words were read"

    def listen(self, question: gr.Textbox, task: gr.Dropdown) -> None:
        fields = [question, self.draft]
        # Or an edit would come back to life when its question is typed again.
        question.change(None, fields, self.draft, js=_KEEP_IF_SAME_QUESTION, api_visibility="private")
        self.draft.upload(_load, fields, fields, **LIVE)
        # A pick and a forced task answer the same question, so the later one takes the other back.
        task.change(None, [task, self.draft], self.draft, js=_DROP_THE_PICK, api_visibility="private")
        self.draft.select(None, None, task, js="() => ''", api_visibility="private")

    def show(
        self,
        question: str,
        held: str,
        threshold: float,
        attached: Attached,
        previous: Decision | None,
        layers: chips.Layers,
        *,
        explained: bool,
    ) -> tuple[Any, Reading | None]:
        """The card's update, and the reading of the words, to be plotted."""
        draft, words, error = Draft(question=question), None, None
        try:
            draft = Draft.of(question, held)
            if question.strip():
                previous = None if draft.alone else previous
                asked = " ".join(question.split())  # as Dispatch has it, so that they share one reading
                words = self.pipeline.understand(asked, threshold, attached=attached, previous=previous)
        except SatQueryError as problem:
            error = problem.message
        near = self.neighbours.nearest(draft.question) if explained and words and self.neighbours else []
        view = self._view(draft, words, error, list(attached.zones), layers, near)
        return gr.update(view=view), _reading_to_plot(words) if words else None

    def _view(
        self,
        draft: Draft,
        words: Understanding | None,
        error: str | None,
        places: list[str],
        layers: chips.Layers,
        near: list[tuple[Row, float]],
    ) -> str:
        replay = draft.replay()
        chosen = words and draft.task and self.pipeline.apply_pick(words, draft.task, draft.question)
        meant = chosen or words
        as_read = meant.queries if meant else ()
        runs = given(replay.queries, 1) if replay.queries else meant
        return render(
            "reading",
            error=error,
            banner=self.pipeline.reader.warnings,
            reading=words.reading if words else None,
            wanted=wanted_by(runs.queries[0], runs.reading, 2) if runs and runs.queries else "unsupported",
            also=[wanted_by(query, runs.reading, 2, first=False) for query in runs.queries[1:]] if runs else [],
            named=lambda task: wanted_for(task, words.reading.query if words else None),
            pick=draft.task if chosen and not replay.queries else None,
            near=near,
            draft=draft,
            replay=replay,
            overruled=bool(replay.queries),
            queries=replay.queries or as_read,
            as_read={"question": draft.question, "queries": [query.model_dump(mode="json") for query in as_read]},
            amends=words.amends if words else None,
            readings=[words.queries[0], *words.alternatives] if words and words.alternatives else [],
            tasks=[] if replay.queries or not words or words.amends is not None else _tasks(words, draft),
            places=places,
            layers=layers,
            chips=chips,
            phrase=phrase,
        )


def _reading_to_plot(words: Understanding) -> Reading:
    """A follow-up takes its task from the question before, so the scores of its own few words decide nothing."""
    return words.reading if words.amends is None else words.reading.model_copy(update={"task_probs": {}})


def _tasks(words: Understanding, draft: Draft) -> list[Capability]:
    """The likely tasks, if there are several. A pick stays on offer, so that it can be taken back."""
    reading = words.reading
    likely = [wanted_for(task, reading.query) for task in reading.candidates] if len(reading.candidates) > 1 else []
    offered = dict.fromkeys([*likely, draft.task])
    return [task for task in offered if task and task != "unsupported" and picked(words.queries, task, draft.question)]


def _load(question: str, held: str, event: gr.EventData) -> tuple[Any, str]:
    path, draft = uploaded(str(event.path)), Draft.of(question, held)
    try:
        loaded = Draft(base=(load_query(path),), origin="file", file=Path(path).name, revision=draft.revision + 1)
    except SatQueryError as error:
        return gr.skip(), draft.model_copy(update={"load_error": without_folder(error, path)}).model_dump_json()
    return "", loaded.model_dump_json()
