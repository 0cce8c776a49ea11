"""What the reader says of each word, and the `[words|labels]` notation in which the corpus says it."""

import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from satquery.query.model import FACTS

IMAGES = ("first", "second", "earlier", "later", "optical", "radar", "reference", "date")
CHANGES, MOVES = ("lost", "gained", "kept", "changed"), ("rose", "fell", "moved", "difference")

# The model gives each word its part in the request. Which cover, index or statistic it names is looked up afterwards.
# The order of each tuple is that of the model's outputs. "" is none.
KINDS = (
    *("", "ground", "thing", "quantity", "stat", *IMAGES),
    *("above", "below", "over", "under", "within", "outside", "largest", "smallest"),
    *("part", "zone", "zones", "point", "each", "dates", "most", "least", "more", "fewer"),
    *("starts", "ends", "trend", "ever", "always", "breaks", "factor", "rate"),
    *("unit", "ref", "drop", "cannot", "unread"),
)
ROLES = ("", *CHANGES, "from", "to", *MOVES)
SCOPES = ("", "near", "base")
ASKS = (
    *("area", "map", "share", "count", "presence", "larger", "ratio", "net", "length", "mean_patch", "median_patch"),
    *("mean", "median", "min", "max", "std", "percentile", "ranges", "frequency", "onset"),
    *("covers", "transitions", "describe", "open", *FACTS, "same"),
)

# The query layer's outputs for each token. `ask` and `follows` are read at the opening token alone.
_SIZES = {
    "kind": len(KINDS),
    "role": len(ROLES),
    "scope": len(SCOPES),
    "not": 1,
    "next": 1,
    "ask": len(ASKS),
    "follows": 1,
}
OUTPUTS = {
    name: slice(end - size, end) for (name, size), end in zip(_SIZES.items(), accumulate(_SIZES.values()), strict=True)
}
LABELS = (*KINDS, *ROLES, *SCOPES, "not", "next", *ASKS, "follows")

_MARK = re.compile(r"\[([^\[\]|]+)\|([^\[\]|]+)\]")


@dataclass(frozen=True)
class Tag:
    """A run of words, and what it means for the query."""

    start: int
    end: int
    kind: str = ""
    role: str = ""
    scope: str = ""
    negated: bool = False
    meant: Any = None  # what the look-up found


def parse_marks(marked: str) -> tuple[str, list[Tag]]:
    """The plain text and its tags. A ValueError says what is wrong with the notation."""
    text, tags, done = "", [], 0
    for match in _MARK.finditer(marked):
        text += marked[done : match.start()]
        tags.append(_tag(len(text), len(text) + len(match[1]), match[2].split()))
        text, done = text + match[1], match.end()
    text += marked[done:]
    if "[" in text or "]" in text:
        raise ValueError("a bracket is not part of a [words|labels] mark")
    return text, tags


def _tag(start: int, end: int, labels: list[str]) -> Tag:
    kinds, roles, scopes = ([label for label in labels if label in group] for group in (KINDS, ROLES, SCOPES))
    if unknown := set(labels) - {*kinds, *roles, *scopes, "not"}:
        raise ValueError(f"{unknown.pop()!r} is no label")
    if max(len(kinds), len(roles), len(scopes)) > 1 or not (kinds or roles):
        raise ValueError(f"{' '.join(labels)!r} must be one meaning")
    return Tag(start, end, "".join(kinds), "".join(roles), "".join(scopes), "not" in labels)


@dataclass(frozen=True)
class Parse:
    """One request, as a reader sees it."""

    text: str
    ask: str  # one of ASKS
    follows: bool  # it amends the request before
    tags: tuple[Tag, ...]
