"""Reading whole queries with the model, and knowing how sure that is."""

import math
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from satquery.labels import Task
from satquery.query.meaning import meaning
from satquery.query.model import Query, Thing
from satquery.reading.artifact import QuerySpec
from satquery.reading.attached import Attached
from satquery.reading.leftovers import leftovers
from satquery.reading.lookup import look_up
from satquery.reading.network import Network, Output
from satquery.reading.repairs import tidied, with_task
from satquery.reading.spelling import mended
from satquery.reading.tagging import Doubt, Tagging
from satquery.reading.tags import IMAGES, Parse
from satquery.reading.understanding import queries_of

_MOST_REQUESTS = 4
_NEGLIGIBLE, _OFFERED_FROM = 0.06, 0.15  # of the best reading's odds
_INCOHERENT = 0.1  # the odds of a tagging that leaves words with no place
_PICKS_A_ZONE = re.compile(r"which|what|who|with|zone|district|ward|parish|rank|top|name", re.IGNORECASE)


@dataclass(frozen=True)
class Meant:
    queries: tuple[Query, ...]
    follows: bool
    confidence: float | None = None
    alternatives: tuple[Query, ...] = ()


class QueryReader:
    def __init__(self, network: Network) -> None:
        assert network.artifact.spec.query
        self.network = network
        self.spec: QuerySpec = network.artifact.spec.query
        self._filler = frozenset(self.spec.filler)

    def _is_common(self, word: str) -> bool:
        return self.network.tokenizer.token_to_id(word) is not None

    def is_a_follow_up(self, text: str, output: Output) -> bool:
        """Whatever its task: a few words such as "make it acres" read much like chat."""
        parse = Tagging(text, output).parse
        return parse.follows and bool(parse.tags)

    def read(self, text: str, output: Output, task: Task, attached: Attached, last: Query | None) -> Meant:
        if (spelt := mended(text, self.spec.words, self._is_common, attached)) != text:
            text, output = spelt, self.network.run([spelt])[0]
        taggings = [Tagging(text, output)]
        if len(texts := taggings[0].request_texts()[:_MOST_REQUESTS]) > 1:
            # Each is read again on its own, so that one's words cannot leak into the other.
            parts = [Tagging(*each) for each in zip(texts, self.network.run(texts), strict=True)]
            taggings = parts if all(_is_a_request(each.parse) for each in parts) else taggings

        queries: list[Query] = []
        confidence, alternatives = 1.0, list[Query]()
        for tagging in taggings:
            before, label = queries[-1] if queries else last, task if len(taggings) == 1 else "unsupported"

            def build(parse: Parse, before: Query | None = before, label: Task = label) -> list[Query]:
                named = with_task(look_up(tidied(parse), attached, self._filler), label)
                left = leftovers(named)
                return [query.with_unread(left) for query in queries_of([named], before)]

            found, sure, rivals = self._weigh(tagging, build)
            alternatives += [] if queries else rivals
            queries += [query for query in found if query not in queries]
            confidence *= sure
        return Meant(tuple(queries), taggings[0].parse.follows, confidence, tuple(alternatives))

    def _weigh(self, tagging: Tagging, build: Callable[[Parse], list[Query]]) -> tuple[list[Query], float, list[Query]]:
        """The likeliest meaning, its chance, and those that are about as likely. Many taggings can share a meaning."""
        first = build(tagging.parse)
        least_odds = _NEGLIGIBLE * _plausibility(tagging.parse, first)
        doubts = tagging.doubts(-math.log(least_odds) * self.spec.temperature)
        if not doubts:
            return first, 1.0, []
        meanings: dict[Hashable, _Meaning] = {}
        for doubt in (Doubt(0, "", tagging.parse), *doubts):
            queries = build(doubt.parse) if doubt.words else first
            odds = math.exp(-doubt.margin / self.spec.temperature) * _plausibility(doubt.parse, queries)
            held = meanings.setdefault(_key(queries), _Meaning(odds, doubt.words, queries))
            held.odds = max(held.odds, odds)
        best, *rivals = sorted(meanings.values(), key=lambda each: -each.odds)
        confidence = best.odds / sum(each.odds for each in meanings.values())
        if confidence >= self.spec.threshold or best.queries[0].beyond or not rivals:
            return best.queries, confidence, []
        words = [rivals[0].words or best.words]
        if all(q.measure == "map" and isinstance(q.where, Thing) and [q.where.words] == words for q in best.queries):
            return best.queries, confidence, []  # to look for the user's own words is no other question
        marked = [query.with_unread(words).model_copy(update={"unsure": words}) for query in best.queries]
        offered = [each.queries[0] for each in rivals if each.odds >= _OFFERED_FROM * best.odds]
        others = [q for q in offered if not (q.unread or q.beyond) and meaning(q) != meaning(best.queries[0])]
        return marked, confidence, others[:2]


@dataclass
class _Meaning:
    odds: float
    words: str  # those that it reads otherwise than the likeliest tagging does
    queries: list[Query]


def _is_a_request(parse: Parse) -> bool:
    """ "I represent Ely" and "and make it acres" are parts of the request beside them."""
    kinds = {tag.kind or "change" for tag in parse.tags}
    if parse.follows:
        only_narrows = all(tag.kind == "unit" or tag.negated for tag in parse.tags)
        return not only_narrows or parse.ask not in ("same", "area")
    return bool(kinds - {"zone", "zones", "part", "unit", *IMAGES}) or parse.ask not in (
        "area",
        "map",
        "count",
        "presence",
    )


def _plausibility(parse: Parse, queries: list[Query]) -> float:
    """The model labels each word on its own, and does not know that people's questions mostly make sense as a whole."""
    unread = {words for query in queries for words in query.unread}
    named = sum(tag.kind == "zone" for tag in parse.tags) > 1 or any(tag.kind == "zones" for tag in parse.tags)
    if queries[0].per_zone in ("most", "least") and not (named or parse.follows or _PICKS_A_ZONE.search(parse.text)):
        return _INCOHERENT
    if any(tag.kind == "unit" for tag in parse.tags) and parse.ask in ("count", "presence", "open"):
        return _INCOHERENT
    if unread - {parse.text[tag.start : tag.end] for tag in parse.tags if tag.kind == "unread"}:
        return _INCOHERENT
    return 1.0


def _key(queries: list[Query]) -> Hashable:
    return tuple((meaning(query), bool(query.unread)) for query in queries)
