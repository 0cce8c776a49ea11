"""Questions that name a class of the user's own.

The model would read "wetland" as water and "rice" as nothing that an image shows. So it reads a thing that it knows
in the class's place, and the name is put back afterwards.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from satquery.query.covers import cover_meant, stem
from satquery.query.model import Query, Selection, Thing
from satquery.query.names import word_spans
from satquery.query.tree import rewritten
from satquery.reading.places import places_in
from satquery.reading.understanding import Understanding

_STAND_INS = ("greenhouses", "warehouses", "runways", "stadiums")
_LONGEST = 4  # words


@dataclass(frozen=True)
class Disguised:
    text: str  # for the model to read
    names: dict[str, str]  # the question's own words, by their stand-ins

    def restored(self, meant: Understanding) -> Understanding:
        if not self.names:
            return meant
        reading = meant.reading
        told = {
            "query": reading.query and self._query(reading.query),
            "alternatives": [self._query(each) for each in reading.alternatives],
            "target": reading.target and self._words(reading.target),
        }
        queries, others = (tuple(map(self._query, each)) for each in (meant.queries, meant.alternatives))
        return replace(meant, reading=reading.model_copy(update=told), queries=queries, alternatives=others)

    def _words(self, text: str) -> str:
        return re.sub("|".join(self.names), lambda found: self.names[found[0]], text)

    def _query(self, query: Query) -> Query:
        def named(each: Selection) -> Selection:
            return Thing(words=self._words(each.words)[:200], on=each.on) if isinstance(each, Thing) else each

        things = {each.words for each in query.selections() if isinstance(each, Thing)}
        doubts = [self._words(each) for each in query.unsure if each not in things & self.names.keys()]
        unread = [self._words(each) for each in query.unread if each not in query.unsure or self._words(each) in doubts]
        said = {field: self._words(text) for field in ("prompt", "beyond") if (text := getattr(query, field))}
        sides = {"where": rewritten(query.where, named), "of": rewritten(query.of, named)}
        return query.model_copy(update={**sides, **said, "unread": unread, "unsure": doubts})


def disguise(question: str, labels: Sequence[str], places: Sequence[str]) -> Disguised:
    """`labels` are the marks', and `places` the zones' names, which stay as they are."""
    own = {stem(label) for label in labels if not cover_meant(label)}
    if not own:
        return Disguised(question, {})
    free = [each for each in _STAND_INS if stem(each) not in stem(question)]
    taken = [(start, end) for start, end, name in places_in(question, places) if stem(name) not in own]
    words, swaps, given = word_spans(question), [], dict[str, str]()
    names: dict[str, str] = {}
    for length in range(_LONGEST, 0, -1):
        for (start, _), (_, end) in zip(words, words[length - 1 :], strict=False):
            name = stem(question[start:end])
            if name in own and (free or name in given) and not any(start < high and low < end for low, high in taken):
                if name not in given:
                    given[name] = free.pop(0)
                    names[given[name]] = question[start:end]
                taken.append((start, end))
                swaps.append((start, end, given[name]))
    for start, end, stand_in in sorted(swaps, reverse=True):
        question = question[:start] + stand_in + question[end:]
    return Disguised(question, names)
