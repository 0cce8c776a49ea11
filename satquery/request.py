"""All that one call asks for. Every surface builds a Request, and the pipeline opens it into Inputs."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satquery.errors import SatQueryError, one_of
from satquery.labels import CAPABILITIES, Capability
from satquery.query.model import Query
from satquery.saved import PreviousInput, QueryInput, load_previous, load_query
from satquery.schemas import Decision, Step
from satquery.sources.catalogue.found import Found
from satquery.sources.files.sidecars import is_sidecar, with_sidecars
from satquery.sources.given_layers import GivenLayer, LayersInput, check_names, local_layers
from satquery.sources.reference.given import GivenReference, Legend, local_reference
from satquery.sources.source import ImageInput, Source, as_source

if TYPE_CHECKING:
    from satquery.sources.marks import GivenMarks

Images = Iterable[ImageInput | Found] | ImageInput | Found | None


@dataclass(frozen=True)
class Request:
    """It names files and holds no pixels, so it can be compared, and sent to a worker."""

    question: str = ""  # with `queries`, only a title
    images: tuple[Source | Found, ...] = ()
    queries: tuple[Query, ...] = ()  # run in place of the question
    force_task: Capability | None = None
    pick: Capability | None = None  # among the question's likely tasks
    threshold: float | None = None
    previous: Decision | None = None
    zones: str | os.PathLike[str] | None = None
    zone_field: str | None = None
    reference: GivenReference | None = None
    marks: "GivenMarks | None" = None
    labels: tuple[str, ...] = ()  # the user's own classes, besides those that `marks` name
    sensitivity: float | None = None
    min_region_px: float | None = None
    layers: tuple[GivenLayer, ...] = ()

    def __post_init__(self) -> None:
        if self.force_task is not None:
            one_of(self.force_task, CAPABILITIES, "task")
        if self.zone_field and self.zones is None:
            raise SatQueryError("invalid_option", "A zone field was given without zones; give the zones file too.")
        check_names(self.layers)
        queries = tuple(map(without_unread, self.queries))
        marks = tuple(self.marks) if isinstance(self.marks, Iterator | list) else self.marks
        vars(self).update(queries=queries, marks=marks)

    @classmethod
    def of(
        cls,
        question: str,
        images: Images = (),
        *,
        query: QueryInput | None = None,
        previous: PreviousInput | None = None,
        reference: ImageInput | GivenReference | None = None,
        reference_legend: Legend | None = None,
        layers: LayersInput | None = None,
        **fields: Any,
    ) -> "Request":
        """From arguments in the manual's forms. Text may be the path of a file, so a server parses it first."""
        if not isinstance(reference, GivenReference):
            reference = local_reference(reference, reference_legend)
        return cls(
            question,
            list_images(images),
            queries=() if query is None else (load_query(query),),
            previous=None if previous is None else load_previous(previous),
            reference=reference,
            layers=local_layers(layers),
            **fields,
        )

    def nearest(self, decision: Decision) -> "Request":
        """Without the words that `decision` was declined for. It has no title, since it answers another question."""
        queries = nearest_queries(decision)
        return replace(self, question="", queries=queries, pick=None, previous=None) if queries else self


def without_unread(query: Query) -> Query:
    """A query that is given as data, or edited, is the user's own word."""
    return query.model_copy(update={"unread": [], "unsure": []})


def nearest_queries(decision: Decision) -> tuple[Query, ...]:
    """One for each request that could run without its unread words, beside those that have none. Else empty."""
    if not any(step.nearest for step in decision.plan.steps):
        return ()
    queries = (step.nearest if step.obstacle else step.asked or step.query for step in request_steps(decision))
    return tuple(query for query in queries if query)


def request_steps(decision: Decision) -> list[Step]:
    """One for each thing that was asked. "What changed?" is one request in two steps, and the second has its query."""
    steps = decision.plan.steps
    first = next((step for step in steps if step.reason == "task:change+language_output:answer"), steps[0])
    return [first, *(step for step in steps if step.reason == "aspect:also")]


def list_images(images: Images) -> tuple[Source | Found, ...]:
    """A sidecar among plain paths joins its image."""
    listed = [images] if isinstance(images, str | Path | Source | Found) else list(images or ())
    paths = [Path(image) for image in listed if isinstance(image, str | Path) and image]
    if len(paths) == len(listed) and any(is_sidecar(path.name) for path in paths):
        return tuple(Source(files) for files in with_sidecars(paths))
    return tuple(image if isinstance(image, Found) else as_source(image) for image in listed)
