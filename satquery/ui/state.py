"""The Ask tab's one state. Dispatch and Run work from it, and an answer is current only if it was made from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Literal

from satquery.errors import SatQueryError
from satquery.labels import Capability
from satquery.pipeline import Pipeline
from satquery.query.model import Query
from satquery.request import Request
from satquery.schemas import Decision, Plan, Report
from satquery.sources.given_layers import GivenLayer
from satquery.sources.reference.given import GivenReference
from satquery.sources.source import Source
from satquery.ui.marks import PageMark, cover_labels, digest, marks_for
from satquery.ui.uploads import expired_in, expiry_message

Values = Mapping[Any, Any]  # component → its value


@dataclass(frozen=True)
class PageState:
    """Each attribute is read from the page by the `FormField` of its name, in ask_tab.py."""

    question: str
    threshold: float
    task: Capability | None
    pick: Capability | None  # among the question's likely tasks
    queries: tuple[Query, ...]  # overrule the question's words
    nearest: bool  # they answer another question than the one that is typed
    previous: Report | None
    first: Source | None
    second: Source | None
    zones: str | PathLike[str] | None
    reference: GivenReference | None
    layers: tuple[GivenLayer, ...]
    marks: tuple[PageMark, ...]  # those for other images and questions too
    settings: dict[str, float | None]

    @property
    def asks(self) -> bool:
        return bool(self.question or self.queries)

    @property
    def sources(self) -> list[Source]:
        return [source for source in (self.first, self.second) if source]

    @property
    def fingerprint(self) -> str:
        """Lets the browser tell whether something that was made from a state is of the page as it stands."""
        return digest(replace(self, previous=None))

    def split_marks(
        self, pipeline: Pipeline, plan: Plan, marks: Sequence[PageMark]
    ) -> tuple[list[PageMark], list[PageMark]]:
        """Those that bear on this state's plan, and those for other images and questions."""
        if not (marks and plan.steps):
            return [], list(marks)
        step, sources = plan.steps[0], self.sources
        grid = pipeline.open_images(sources)[step.asset_indices[0]].grid.within(pipeline.config.analysis.max_pixels)
        own: list[PageMark] = []
        others: list[PageMark] = []
        for mark in marks:
            (own if marks_for([mark], grid, sources, step.query) else others).append(mark)
        return own, others

    def request(self, pipeline: Pipeline) -> Request:
        """With the marks that bear on it: those on its images, and each yes or no only for what it was said of."""
        request = Request(
            "" if self.nearest else self.question,
            tuple(self.sources),
            queries=self.queries,
            force_task=self.task,
            pick=self.pick,
            threshold=self.threshold,
            previous=self.previous,
            zones=self.zones,
            reference=self.reference,
            layers=self.layers,
            labels=tuple(cover_labels(self.marks)),
            sensitivity=self.settings.get("sensitivity"),
            min_region_px=self.settings.get("min_region_px"),
        )
        if not self.marks:
            return request
        grids = [scene.grid.within(pipeline.config.analysis.max_pixels) for scene in pipeline.open_images(self.sources)]
        # Marks of covers can change the plan, and the plan's query says which of the others count.
        covers = next(filter(None, (marks_for(self.marks, grid, self.sources, None) for grid in grids)), None)
        request = replace(request, marks=covers)
        if not (steps := pipeline.decide(request).plan.steps):
            return request
        marks = marks_for(self.marks, grids[steps[0].asset_indices[0]], self.sources, steps[0].query)
        return replace(request, marks=marks or None)

    def decide(self, pipeline: Pipeline) -> Decision:
        """For showing. The settings bear on no plan, and a fault in one is said beside the map."""
        return pipeline.decide(replace(self, settings={}).request(pipeline))


@dataclass(frozen=True)
class FormField:
    fields: Sequence[Any]  # the components that hold it in the browser
    read: Callable[[Values], Any]
    stage: Literal["reading", "dispatch", "answer"]  # the first that it bears on
    unexpired: Callable[[Values], dict[Any, Any]] | None = None  # for fields that hold several uploads


class Form:
    """Whatever is listed here dims an answer when it changes, outlasts a reload, and comes back with an answer."""

    def __init__(self, **inputs: FormField) -> None:
        self._inputs = inputs
        self.fields = self.of("reading", "dispatch", "answer")

    def of(self, *stages: str) -> list[Any]:
        chosen = [each for each in self._inputs.values() if each.stage in stages]
        return list(dict.fromkeys(field for each in chosen for field in each.fields))

    def state(self, values: Values) -> PageState:
        state = PageState(**{name: each.read(values) for name, each in self._inputs.items()})
        if gone := expired_in([values[field] for field in self.fields]):
            raise SatQueryError("unreadable_image", expiry_message(gone))
        return state

    def put_back(self, values: Values) -> tuple[dict[Any, Any], list[str]]:
        """Earlier values, and the names of their expired uploads. What was set for such a file leaves with it."""
        kept: dict[Any, Any] = {}
        gone = []
        for each in self._inputs.values():
            lost = expired_in([values[field] for field in each.fields])
            kept |= {field: field.value if lost else values[field] for field in each.fields}
            kept |= each.unexpired(values) if lost and each.unexpired else {}
            gone += lost
        return kept, list(dict.fromkeys(gone))
