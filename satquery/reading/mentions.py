"""The tagged words of one request, and which of them could not be used."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from satquery.query.covers import COVERS
from satquery.reading import names
from satquery.reading.tags import CHANGES, IMAGES, Parse, Tag

SHAPES = ("points", "lines", "polygons")  # once looked up, a vector layer's tag has one of these kinds

_SENTENCE_END = re.compile(r"[.?!] ")
_NOUNS = frozenset({"ground", "thing", *COVERS, *SHAPES})
_OPPOSITE = {"first": "second", "earlier": "later", "optical": "radar"}
_OPPOSITE |= {other: one for one, other in _OPPOSITE.items()}


@dataclass
class Mentions:
    text: str
    lost: list[Tag] = field(default_factory=list)  # in the question, and not in the query
    dates: list[str] = field(default_factory=list)  # that bound a change

    def words(self, tag: Tag) -> str:
        return self.text[tag.start : tag.end]

    def name(self, thing: Tag) -> str:
        return thing.meant if isinstance(thing.meant, str) else self.words(thing)[:200]

    def between(self, one: Tag, other: Tag) -> str:
        return self.text[min(one.end, other.end) : max(one.start, other.start)].lower()

    def before(self, tag: Tag) -> str:
        return self.text[: tag.start].lower()

    def give_up(self, *tags: Tag) -> None:
        self.lost += tags

    def image(self, tag: Tag) -> str | None:
        """The `on` that the tag names."""
        if tag.kind != "date":
            return _OPPOSITE.get(tag.kind) if tag.negated else tag.kind
        on = None if tag.negated else names.date(self.words(tag))
        if on is None:
            self.give_up(tag)
        return on

    def unread(self) -> list[str]:
        return list(dict.fromkeys(self.words(tag) for tag in sorted(self.lost, key=lambda tag: tag.start)))


def request_span(parse: Parse) -> tuple[int, int]:
    """The sentences that hold its tags. Any others are background."""
    if not parse.tags:
        return 0, len(parse.text)
    opening = max((match.end() for match in _SENTENCE_END.finditer(parse.text, 0, parse.tags[0].start)), default=0)
    closing = _SENTENCE_END.search(parse.text, parse.tags[-1].end)
    return opening, closing.start() if closing else len(parse.text)


def of_kind(tags: Iterable[Tag], *kinds: str) -> list[Tag]:
    return [tag for tag in tags if tag.kind in kinds]


def nearest(to: Tag, tags: Sequence[Tag]) -> Tag:
    return min(tags, key=lambda tag: gap(to, tag))


def gap(one: Tag, other: Tag) -> int:
    return max(one.start - other.end, other.start - one.end, 0)


def is_noun(tag: Tag) -> bool:
    """It names ground, perhaps with its change, as "flooded" does."""
    return tag.kind in _NOUNS


def is_verb(tag: Tag) -> bool:
    """It names a change, and leaves it to another word to say of what."""
    return not tag.kind and tag.role in CHANGES


def is_when(tag: Tag) -> bool:
    return tag.kind in IMAGES
