"""From the query layer's logits to tags, and to the next likeliest ways of tagging the same words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from satquery.reading.network import Output
from satquery.reading.tags import ASKS, KINDS, OUTPUTS, ROLES, SCOPES, Parse, Tag
from satquery.reading.vocabulary import GRAMMAR

_MOST_DOUBTS = 5
# The tokenizer cuts these up, and they have one part between them.
_ONE_WORD = re.compile(
    r"(?:(?<![\w.)%])-)?(?<![\w.])(?!(?:19|20)\d\d\b(?![.,]\d))(?:\d{1,3}(?:,\d{3})+|\d*\.\d+|\d+)"
    r"(?: ?(?:%|° ?[cf]?|(?:k?m|ha|db|deg(?:rees)?|met(?:re|er)s|hectares|acres|percent)\b))?|\bbuilt[- ]up\b",
    re.IGNORECASE,
)
_AMOUNTS = ("over", "under", "within", "outside", "above", "below", "date", "more", "fewer", "breaks", "point")
_GLUE = frozenset("-.,/'")  # inside "0.3" or "north-east", these go with the words around them


@dataclass(frozen=True)
class Doubt:
    """Another way to read one request."""

    margin: float  # how far behind it is, in logits
    words: str  # those that it reads differently
    parse: Parse


class Tagging:
    def __init__(self, text: str, output: Output) -> None:
        assert output.query is not None
        self.text, self._opening = text, output.query[0]
        encoding = output.encoding
        word_ids, offsets = encoding.word_ids, encoding.offsets
        inside = {at for match in _ONE_WORD.finditer(text) for at in range(match.start() + 1, match.end())}
        firsts = [
            at
            for at in range(1, len(word_ids) - 1)
            if word_ids[at] != word_ids[at - 1] and offsets[at][0] not in inside
        ]
        ends = [*firsts[1:], len(word_ids) - 1][: len(firsts)]
        self._spans = [(offsets[first][0], offsets[end - 1][1]) for first, end in zip(firsts, ends, strict=True)]
        # A word that is spelt in several pieces is judged by all of them.
        pieces = np.subtract(ends, firsts, dtype=np.float32)[:, None]
        self._logits = np.add.reduceat(output.query[:-1], firsts) / pieces if firsts else output.query[:0]
        self._opens = output.query[firsts, OUTPUTS["next"].start]
        self._kinds, self._roles = (self._logits[:, OUTPUTS[name]].argmax(1).tolist() for name in ("kind", "role"))
        self._own_runs = self._runs()
        self.parse = Parse(
            text,
            ASKS[self._opening[OUTPUTS["ask"]].argmax()],
            bool(self._opening[OUTPUTS["follows"]][0] > 0),
            self._tags(),
        )

    def request_texts(self) -> list[str]:
        """The text, cut where a further request begins."""
        cuts = [0]
        for place in np.flatnonzero(self._opens > 0).tolist():
            if place > cuts[-1] + 1 or (place == 1 and not cuts[-1]):
                cuts.append(place)
        starts = [0, *(self._spans[place][0] for place in cuts[1:] if place < len(self._spans) - 1)]
        return [self.text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]

    def doubts(self, within: float) -> list[Doubt]:
        """The likeliest readings that differ from `parse` in one choice, and are no more than `within` behind it."""
        found = [*self._of_sentence(within), *self._of_words(within), *self._of_spans(within)]
        found = [
            doubt for doubt in found if doubt.words.lower() not in GRAMMAR and re.search(r"[\w%]{2}|\d|%", doubt.words)
        ]
        found.sort(key=lambda doubt: doubt.margin)
        return found[:_MOST_DOUBTS]

    def _of_sentence(self, within: float) -> Iterator[Doubt]:
        for margin, ask in _rivals(self._opening[OUTPUTS["ask"]], 2, within):
            yield Doubt(margin, self.text, replace(self.parse, ask=ASKS[ask]))
        if (margin := abs(float(self._opening[OUTPUTS["follows"]][0]))) < within:
            yield Doubt(margin, self.text, replace(self.parse, follows=not self.parse.follows))

    def _of_words(self, within: float) -> Iterator[Doubt]:
        """Each word's other labels, and those of each run of words that share one."""
        for name, chosen in (("kind", self._kinds), ("role", self._roles)):
            logits = self._logits[:, OUTPUTS[name]]
            if not len(logits):
                return
            top = np.partition(logits, -2, axis=1)
            unsure = np.flatnonzero(top[:, -1] - top[:, -2] < within).tolist()
            if not unsure:
                continue
            # An amount is relabelled whole, or not at all.
            amounts = {place for run in self._own_runs if KINDS[self._kinds[run[0]]] in _AMOUNTS for place in run}
            runs: set[tuple[int, ...]] = {(place,) for place in unsure if place not in amounts}
            runs |= {run for run in self._own_runs if set(run) & set(unsure)}
            for run in sorted(runs):
                for margin, label in _rivals(logits[list(run)].mean(axis=0), 2 if len(unsure) < 4 else 1, within):
                    labels = [label if place in run else old for place, old in enumerate(chosen)]
                    tags = self._tags(**{f"{name}s": labels})
                    if tags != self.parse.tags:
                        yield Doubt(margin, self._words(run), replace(self.parse, tags=tags))

    def _of_spans(self, within: float) -> Iterator[Doubt]:
        tags = self.parse.tags
        for place, run in enumerate(self._own_runs):
            logits, tag = self._logits[list(run)].mean(axis=0), tags[place]
            scopes = _rivals(logits[OUTPUTS["scope"]], 1, within)
            others = [(margin, replace(tag, scope=SCOPES[scope])) for margin, scope in scopes]
            if (margin := abs(float(logits[OUTPUTS["not"]][0]))) < within:
                others.append((margin, replace(tag, negated=not tag.negated)))
            for margin, other in others:
                yield Doubt(
                    margin, self._words(run), replace(self.parse, tags=(*tags[:place], other, *tags[place + 1 :]))
                )

    def _words(self, run: Sequence[int]) -> str:
        return self.text[self._spans[run[0]][0] : self._spans[run[-1]][1]]

    def _runs(self, kinds: Sequence[int] | None = None, roles: Sequence[int] | None = None) -> list[tuple[int, ...]]:
        kinds, roles = list(kinds or self._kinds), roles or self._roles
        for place in range(1, len(kinds) - 1):
            (_, before), (start, end), (after, _) = self._spans[place - 1 : place + 2]
            inside = before == start and end == after and self.text[start:end] in _GLUE
            if (
                inside
                and not kinds[place]
                and kinds[place - 1] == kinds[place + 1]
                and KINDS[kinds[place - 1]] != "ground"
            ):
                kinds[place] = kinds[place - 1]

        for place, (start, end) in enumerate(self._spans):
            if self.text[start : end + 1] in (", ", "; ") and KINDS[kinds[place]] not in ("date", "breaks", "point"):
                kinds[place] = 0  # "0.4, in acres" is two things

        def label(place: int) -> tuple[int, int]:
            own_role = not kinds[place] or KINDS[kinds[place]] == "ground"
            return kinds[place], roles[place] if own_role else 0

        runs = (tuple(run) for found, run in groupby(range(len(kinds)), label) if any(found))
        return [run for run in runs if any(c.isalnum() or c in "%+" for c in self._words(run))]

    def _tags(self, kinds: Sequence[int] | None = None, roles: Sequence[int] | None = None) -> tuple[Tag, ...]:
        tags = []
        for run in self._runs(kinds, roles) if kinds or roles else self._own_runs:
            logits = self._logits[run[0] : run[-1] + 1].sum(axis=0)
            start, end = self._spans[run[0]][0], self._spans[run[-1]][1]
            kind, role = KINDS[(kinds or self._kinds)[run[0]]], ROLES[(roles or self._roles)[run[-1]]]
            scope, negated = SCOPES[logits[OUTPUTS["scope"]].argmax()], bool(logits[OUTPUTS["not"]][0] > 0)
            tags.append(Tag(start, end, kind, role, scope, negated))
        return tuple(tags)


def _rivals(logits: np.ndarray, most: int, within: float) -> list[tuple[float, int]]:
    """The labels after the best, with how far behind it they are."""
    best, *others = np.argsort(-logits)[: most + 1].tolist()
    return [(margin, label) for label in others if (margin := float(logits[best] - logits[label])) < within]
