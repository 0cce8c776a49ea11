"""The page's marks. Each is tied to its images, and a yes or no to what was asked, so that it teaches nothing else."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from satquery.analysis.teaching.marks import ground_of
from satquery.query.model import Query
from satquery.schemas import Mark
from satquery.sources.grid import Grid
from satquery.sources.source import Source

MOST_MARKS = 2000  # as in map/browser/teaching.js


class PageMark(Mark):
    ground: str
    about: str = ""


class _PageMarks(BaseModel):
    version: Literal[1] = 1
    marks: tuple[PageMark, ...] = Field(default=(), max_length=MOST_MARKS)


def held_marks(value: str | None) -> tuple[PageMark, ...]:
    try:
        return _PageMarks.model_validate_json(value or "{}").marks
    except ValidationError:
        return ()


def marks_value(marks: Sequence[PageMark]) -> str:
    return _PageMarks(marks=tuple(marks)).model_dump_json()


def cover_labels(marks: Sequence[Mark]) -> list[str]:
    return list(dict.fromkeys(mark.label for mark in marks if isinstance(mark.label, str)))


def marks_for(held: Sequence[PageMark], grid: Grid, sources: Sequence[Source], query: Query | None) -> tuple[Mark, ...]:
    ground, about = ground_key(grid, sources), about_key(query)
    own = (mark for mark in held if mark.ground == ground and (isinstance(mark.label, str) or mark.about == about))
    return tuple(Mark(**mark.model_dump(exclude={"ground", "about"})) for mark in own)


def ground_key(grid: Grid, sources: Sequence[Source]) -> str:
    return digest((grid.shape, tuple(map(float, grid.transform)), sorted(source.paths for source in sources)))


def about_key(query: Query | None) -> str:
    """Empty if the query has no ground to say yes or no of."""
    return digest(taught) if (taught := ground_of(query)) else ""


def digest(facts: object) -> str:
    return hashlib.sha256(repr(facts).encode("utf-8", "replace")).hexdigest()[:16]
