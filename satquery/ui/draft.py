"""What a visitor has made of one question: edits, a pick, or a loaded query.

The browser holds it and the server replays it, so Run can never overtake an edit that is still on its way.
"""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from satquery.errors import SatQueryError
from satquery.labels import Capability
from satquery.query.edit import Edit, edited
from satquery.query.model import Query
from satquery.request import without_unread


def same_question(one: str, other: str) -> bool:
    """Spaces, and the mark that closes it, do not make another question. reading_card.py has the browser's copy."""
    return one.rstrip("?.! \t\n").split() == other.rstrip("?.! \t\n").split()


@dataclass(frozen=True)
class Replay:
    queries: tuple[Query, ...]  # empty where the words decide
    last_applied: int | None  # the place of the edit that Undo takes back
    refusal: str | None  # why the latest edit changed nothing


class Draft(BaseModel, frozen=True):
    question: str = ""
    revision: int = 0  # tells the browser when the card has caught up with it
    alone: bool = False  # not to be read as a follow-up
    task: Capability | None = None
    base: tuple[Query, ...] = Field(default=(), max_length=8)
    edits: tuple[Edit, ...] = Field(default=(), max_length=1000)
    origin: Literal["words", "pick", "file", "nearest"] = "words"  # of `base`
    file: str | None = None
    load_error: str | None = None

    @classmethod
    def of(cls, question: str, held: str | None) -> "Draft":
        """The draft that the browser holds, if it was made for this question."""
        try:
            draft = cls.model_validate_json(held or "{}")
        except ValidationError:
            raise SatQueryError(
                "invalid_option", "The edits cannot be read; change the question to drop them."
            ) from None
        return draft if same_question(draft.question, question) else cls(question=question)

    def replay(self) -> Replay:
        queries, last_applied, refusal = self.base, None, None
        for place, edit in enumerate(self.edits):
            try:
                queries, last_applied, refusal = edited(queries, edit, self.question), place, None
            except SatQueryError as error:
                refusal = error.message
        untouched = self.origin == "words" and queries == self.base
        return Replay(() if untouched else tuple(map(without_unread, queries)), last_applied, refusal)
