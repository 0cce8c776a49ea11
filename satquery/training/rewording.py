"""Fresh wordings of the marked questions: other covers, numbers and names, more conditions, background and slips.

A few thousand sentences become as many as training asks for, and the model cannot learn a row by its nouns.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import yaml

from satquery.corpus.markup import MarkedQuestion
from satquery.locations import QUERY_CORPUS
from satquery.reading import quantities
from satquery.reading.mentions import is_noun, is_when
from satquery.reading.tags import CHANGES, INDEX_NAMES, Parse, Tag, parse_marks
from satquery.training.augment import JOINS, slip

Piece = tuple[str, Tag | None]  # a run of text, with its tag if it has one
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_ASKS_SOMETHING = re.compile(
    r"\?|\b(?:how|what|which|where|give|tell|show|count|map|need|want|like|please|report|total|number|percent\w*|share"
    r"|only|ignore|area|same|now|that|those|it|them|mean|average|yes)\b",
    re.IGNORECASE,
)
_RIVALS = {"part": ("part",), "zone": ("zone", "zones", "each", "most", "least"), "within": ("within", "outside")}
_RIVALS |= {"over": ("over", "under", "largest", "smallest"), "unread": ("unread",)}


class Rewording:
    def __init__(self, rows: Sequence[MarkedQuestion], rng: random.Random) -> None:
        self.rows, self._deck, self._rng = list(rows), list(rows), rng
        self._words = yaml.safe_load((QUERY_CORPUS / "words.yaml").read_bytes())
        self._forms = {
            (cover, word): form
            for cover, forms in self._words["covers"].items()
            for form, words in forms.items()
            for word in words
        }
        requests = [row.requests[0] for row in rows if len(row.requests) == 1]
        self._short = [each for each in requests if len(each.text) < 70 and not re.search(r"[.?!:;] ", each.text)]
        self._places = sorted({each.text[t.start : t.end] for each in requests for t in each.tags if t.kind == "zone"})
        self._background = sorted(set(_background(requests))) or ["Hello."]

    def favour(self, difficulty: Sequence[float]) -> None:
        """From now on, draw a row up to five times as often if it is hard."""
        self._deck = [row for row, hard in zip(self.rows, difficulty, strict=True) for _ in range(1 + round(4 * hard))]

    def draw(self, count: int) -> list[MarkedQuestion]:
        drawn: list[MarkedQuestion] = []
        while len(drawn) < count:
            drawn += self._rng.sample(self._deck, min(len(self._deck), count - len(drawn)))
        return [self._reword(row) for row in drawn]

    def _chance(self, share: float) -> bool:
        return self._rng.random() < share

    def _reword(self, row: MarkedQuestion) -> MarkedQuestion:
        requests = list(row.requests)
        if len(requests) == 1 and self._short and not requests[0].follows and self._chance(0.07):
            requests = self._join(self._rng.choice(self._short), requests[0])
        styles = self._chance(0.15), 0.12 * self._chance(0.2), self._chance(0.06)
        reworded = []
        for place, request in enumerate(requests):
            pieces = self._swap(self._extend(request))
            if len(requests) == 1 and len(request.text) < 80 and self._chance(0.08):
                pieces = self._among_background(pieces)
            reworded.append(_as_parse(request, [(self._spoilt(text, tag, *styles), tag) for text, tag in pieces]))
            if not reworded[-1].text.strip():
                reworded[-1] = requests[place]
        return MarkedQuestion(tuple(reworded))

    def _join(self, first: Parse, second: Parse) -> list[Parse]:
        if first.follows or len(second.text) > 70 or re.search(r"[.?!:;] ", second.text):
            return [second]
        join = self._rng.choice((*JOINS, ", and ", ", and ", "? ", "? And "))
        end, _, start = join.partition(" ")
        pieces = _pieces(first)
        if pieces[-1][1] is None:
            pieces[-1] = pieces[-1][0].rstrip(".?! "), None
        return [_as_parse(first, [*pieces, (end, None)]), _as_parse(second, [(start, None), *_pieces(second)])]

    def _extend(self, request: Parse) -> list[Piece]:
        pieces, tags = _pieces(request), request.tags
        plain = request.ask in ("area", "count", "presence", "map") and not request.follows and len(request.text) < 75
        if not (plain and any(map(is_noun, tags)) and self._chance(0.2)) or re.search(r"[.?!:;,] | - ", request.text):
            return pieces
        name = self._rng.choice(list(self._words["endings"]))
        if any(tag.kind in (*_RIVALS[name], "thing", "cannot") or tag.scope for tag in tags):
            return pieces
        text, marks = parse_marks(self._rng.choice(self._words["endings"][name]))
        last = ""
        if pieces[-1][1] is None:
            body = pieces[-1][0].rstrip(".?! ")
            pieces[-1], last = (body, None), pieces[-1][0][len(body) :]
        space = "" if text.startswith(",") else " "
        return [*pieces, (space, None), *_pieces(Parse(text, "", False, tuple(marks))), (last, None)]

    def _among_background(self, pieces: list[Piece]) -> list[Piece]:
        sentence = self._rng.choice(self._background)
        if self._chance(0.6):
            return [(f"{sentence} ", None), *pieces]
        closed = "".join(text for text, _ in pieces).rstrip().endswith((".", "?", "!"))
        return [*pieces, (f"{'' if closed else '.'} {sentence}", None)]

    def _swap(self, pieces: list[Piece]) -> list[Piece]:
        tags = [tag for _, tag in pieces if tag]
        covers, indices = self._other_covers(pieces), list(INDEX_NAMES)
        one_index = len({tag.kind for tag in tags if tag.kind in indices}) == 1
        index: str = self._rng.choices(indices, [len(self._words["indices"][name]) ** 2 for name in indices])[0]
        index = index if one_index and self._chance(0.5) else ""
        one_change = sum(tag.role in (*CHANGES, "from", "to") for tag in tags) == 1
        one_date = sum(map(is_when, tags)) == 1
        return [
            self._stand_in(text, tag, covers, index, one_change, one_date) if tag else (text, None)
            for text, tag in pieces
        ]

    def _other_covers(self, pieces: list[Piece]) -> dict[str, str]:
        """Two different covers stay different, and one that a word such as "flooded" also names stays as it is."""
        nouns = [(text.lower(), tag) for text, tag in pieces if tag and is_noun(tag)]
        fixed = {tag.kind for text, tag in nouns if (tag.kind, text) not in self._forms or tag.role in CHANGES}
        if self._chance(0.4):
            return {tag.kind: tag.kind for _, tag in nouns if tag.kind not in fixed and self._chance(0.5)}
        weights, chosen = {name: w for name, w in self._words["weights"].items() if name not in fixed}, {}
        for kind in dict.fromkeys(tag.kind for _, tag in nouns if tag.kind not in fixed):
            (chosen[kind],) = self._rng.choices(list(weights), list(weights.values()))
            del weights[chosen[kind]]
        return chosen

    def _stand_in(
        self, text: str, tag: Tag, covers: dict[str, str], index: str, one_change: bool, one_date: bool
    ) -> Piece:
        pick, words, lowered = self._rng.choice, self._words, text.lower()
        if tag.kind in covers:
            forms = words["covers"][covers[tag.kind]]
            options = forms.get(self._forms[tag.kind, lowered], forms["mass"])
            return pick(options[:2] if self._chance(0.35) else options), replace(tag, kind=covers[tag.kind])
        if index and tag.kind in INDEX_NAMES and not tag.role:
            return pick(words["indices"][index]), replace(tag, kind=index)
        if self._chance(0.4):
            return text, tag
        if not tag.kind and (form := next((f for f in words["changes"] if lowered in f.get(tag.role, ())), None)):
            role = pick(list(form)) if one_change and self._chance(0.5) else tag.role
            return pick(form[role]), replace(tag, role=role)
        if tag.kind in ("over", "under") and quantities.hectares(text) is not None and text[0].isdigit():
            return self._amount(words["size_units"]), tag
        if tag.kind in ("within", "outside") and quantities.metres(text) is not None and text[0].isdigit():
            return self._amount(words["distance_units"]), tag
        if tag.kind in ("above", "below") and re.fullmatch(r"-?[\d.]+", text):
            return f"{'-' * self._chance(0.2)}{pick((0, *(step / 20 for step in range(1, 19)))):g}", tag
        if tag.kind == "unit" and lowered in words["answer_units"]:
            return pick(words["answer_units"]), tag
        if tag.kind == "part" and (
            like := next((each for each in words["parts"] if text in each or lowered in each), None)
        ):
            return pick(like), tag
        if tag.kind == "zone":
            made = pick(words["place_starts"]) + pick(words["place_ends"])
            return pick(self._places) if self._places and self._chance(0.4) else made, tag
        if tag.kind == "date" and one_date and re.search(r"\d{4}", text):
            return self._date(year_only=text.isdigit() and self._chance(0.85)), tag
        return text, tag

    def _amount(self, units: list[str]) -> str:
        pick = self._rng.choice
        if self._chance(0.2):
            return f"{pick(self._words['spelled_numbers'])} {pick([unit for unit in units if len(unit) > 3])}"
        number = pick((1, 2, 3, 5, 10, 20, 25, 50, 100, 150, 200, 250, 500, 0.5, 0.25, 1.5, 2.5, 0.1, 1000, 2000, 5000))
        return f"{number:{',' * self._chance(0.5)}}{' ' * self._chance(0.85)}{pick(units)}"

    def _date(self, *, year_only: bool) -> str:
        year, month, day = self._rng.randint(2000, 2026), self._rng.randint(1, 12), self._rng.randint(1, 28)
        name = _MONTHS[month - 1]
        spellings = (
            f"{year}-{month:02}-{day:02}",
            f"{day} {name} {year}",
            f"{name} {year}",
            f"{name[:3]} {day}, {year}",
        )
        return str(year) if year_only else self._rng.choice((*spellings, f"{day}/{month:02}/{year}"))

    def _spoilt(self, text: str, tag: Tag | None, dictated: bool, slips: float, terse: bool) -> str:
        if tag is None and dictated:
            text = re.sub(r"[.,?!;:](?= |$)|'", "", text)
        if tag is None and terse:
            text = re.sub(r"(?i)\b(?:the|an?|is|are|there|do|does) ", "", text)
        return re.sub(r"[A-Za-z]{5,}", lambda word: slip(word[0], self._rng) if self._chance(slips) else word[0], text)


def _background(requests: Sequence[Parse]) -> Iterator[str]:
    """Opening sentences that have no marked word, and ask for nothing."""
    for request in requests:
        opening = re.match(r".{8,90}?[.!](?= )", request.text)
        unmarked = opening and request.tags and request.tags[0].start > opening.end() and not request.follows
        if opening and unmarked and not _ASKS_SOMETHING.search(opening[0]):
            yield opening[0]


def _pieces(request: Parse) -> list[Piece]:
    pieces: list[Piece] = []
    done = 0
    for tag in request.tags:
        pieces += [(request.text[done : tag.start], None), (request.text[tag.start : tag.end], tag)]
        done = tag.end
    return [*pieces, (request.text[done:], None)]


def _as_parse(like: Parse, pieces: Sequence[Piece]) -> Parse:
    text, tags = "", []
    for words, tag in pieces:
        if tag:
            tags.append(replace(tag, start=len(text), end=len(text) + len(words)))
        text += words
    return replace(like, text=text, tags=tuple(tags))
