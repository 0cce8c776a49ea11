"""Of an answer that rests on a reference map: what a close-up can show, and what the reference map has already said."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from satquery.analysis.job import Job
from satquery.analysis.selection import Selector
from satquery.query.covers import CLASSES_OF
from satquery.query.model import Change, Cover, Not, Query, Selection, walk
from satquery.query.tree import all_of, any_of, conditions, counted_ground, images_named, is_place, is_seen, rewritten


class ByEye(NamedTuple):
    """The answer is the allowed ground that shows `seen`."""

    seen: Selection | None  # None if it cannot be put that way
    allowed: Callable[[], np.ndarray]


def by_eye(selector: Selector, query: Query) -> ByEye | None:
    """None if no cover was read from a reference map, or if the query itself says why there is nothing to judge."""
    job = selector.job
    if not selector.basis.reference.roles & {"read", "for radar"}:
        return None
    parts = conditions(rewritten(counted_ground(query), lambda each: _spelt_out(selector, each)))
    given, seen, mixed = [], [], False
    for part in parts:
        if isinstance(part, Not) and (rest := all_of(each for each in conditions(part.of) if each not in parts)):
            part = Not(of=rest)  # water that is not water on both is water that the reference map lacks
        read = {getattr(each, "on", None) == "reference" for each in walk(part) if is_seen(each)}
        mixed |= len(read) > 1
        if True in read:
            given.append(part)
        elif not is_place(part):
            seen.append(part)
    if (mixed or not seen) and "reference" in images_named(query):
        return None
    return ByEye(None if mixed else all_of(seen), lambda: _mask(job, query, None if mixed else all_of(given)))


def _spelt_out(selector: Selector, leaf: Selection) -> Selection | None:
    """With the reference map's part in it named."""
    if isinstance(leaf, Change) and leaf.cover and selector.job.against_reference:
        was, now = Cover(name=leaf.cover, on="reference"), Cover(name=leaf.cover)
        gained, lost = all_of([Not(of=was), now]), all_of([was, Not(of=now)])
        return {"gained": gained, "lost": lost, "kept": all_of([was, now]), "any": any_of([gained, lost])}[leaf.how]
    if isinstance(leaf, Cover) and leaf.name in CLASSES_OF and selector.is_left_to_reference(leaf):
        return all_of([Cover(name=leaf.name, on="reference"), Cover(name="land", on=leaf.on)])
    return leaf


def _mask(job: Job, query: Query, given: Selection | None) -> np.ndarray:
    selector = Selector(job, query)
    selector.prepare([given])
    return selector.mask(given)
