"""All that is made of a question's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from satquery.labels import TASKS
from satquery.query.amend import amend
from satquery.query.model import Query
from satquery.query.tasks import task_of
from satquery.reading.assemble import assemble
from satquery.reading.follow_up import amendment
from satquery.reading.mentions import is_noun
from satquery.reading.tags import Parse
from satquery.schemas import Reading


@dataclass(frozen=True)
class Understanding:
    reading: Reading
    queries: tuple[Query, ...]  # one for each request, with any follow-up applied
    alternatives: tuple[Query, ...] = ()  # to the first, and about as likely
    amends: str | None = None  # the question that this one follows up
    confidence: float | None = None  # that the queries are right; None where no model read them


class Previous(NamedTuple):
    """What a follow-up amends."""

    query: Query
    question: str = ""
    fused: bool = False  # it used an optical and a radar image together


def queries_of(parses: Sequence[Parse], last: Query | None) -> list[Query]:
    """A request that follows up amends the one before it, which for the first is `last`."""
    queries: list[Query] = []
    for parse in parses:
        before = queries[-1] if queries else last
        if parse.follows and before:
            queries.append(amend(before, amendment(parse.text, parse.ask, parse.tags, before)))
            continue
        found = assemble(parse.text, parse.ask, parse.tags)
        if parse.follows and not any(map(is_noun, parse.tags)):  # it has nothing to follow, and no subject of its own
            found = [query.model_copy(update={"unread": query.unread or [parse.text]}) for query in found]
        queries += found
    return queries


def given(queries: Sequence[Query], threshold: float) -> Understanding:
    """For queries that are given as data, and so need no reading."""
    tasks = [task_of(query) for query in queries]
    reading = Reading(
        task=tasks[0],
        modality="optical_sar" if tasks[0] == "optical_sar" else "unknown",
        temporal=tasks[0] == "change",
        spatial_output=queries[0].measure == "map",
        language_output=queries[0].measure != "map",
        confidence=1.0,
        source="query",
        above_threshold=True,
        threshold=threshold,
        candidates=tasks[:1],
        also=[task for task in TASKS if task in tasks[1:] and task != tasks[0]],
        query=queries[0],
    )
    return Understanding(reading, tuple(queries))
