"""Fresh wordings of the marked questions: other covers, numbers and names, more conditions, background and slips.

A few thousand sentences become as many as training asks for, and the model cannot learn a row by its nouns.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from satquery.corpus.markup import MarkedQuestion, load_words
from satquery.query.model import FACTS
from satquery.query.quantities import catalogue
from satquery.reading import quantities
from satquery.reading.mentions import is_noun, is_when
from satquery.reading.reductions import OF_VALUES
from satquery.reading.tags import CHANGES, IMAGES, Parse, Tag, parse_marks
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


_RIVALS |= {"each": (*_RIVALS["zone"], "dates", "more", "fewer"), "date": IMAGES}
_OF_TIME = ("dates", "starts", "ends", "trend", "ever", "always", "rate", "factor")
_MEASURED = ("area", "count", "presence", "map", "length", "mean_patch", "median_patch", *OF_VALUES)
_LISTS = {"thing": ("lines", "objects"), "quantity": ("indices", "surfaces", "counts")}


class Rewording:
    def __init__(self, rows: Sequence[MarkedQuestion], rng: random.Random) -> None:
        self.rows, self._deck, self._rng = list(rows), list(rows), rng
        self._words = load_words()
        self._forms = {word: form for forms in self._words["covers"].values() for form in forms for word in forms[form]}
        self._lists = {
            (kind, word.lower()): name for kind, names in _LISTS.items() for name in names for word in self._words[name]
        }
        self._catalogue = [name for each in catalogue().values() for name in (each.title, each.title, each.long_name)]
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
        styles = self._chance(0.2), 0.12 * self._chance(0.2), self._chance(0.08)
        reworded = []
        for place, request in enumerate(requests):
            request = self._with_other_statistic(request)
            pieces = self._qualify(request, self._swap(self._extend(request)))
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
        plain = request.ask in _MEASURED and not request.follows and len(request.text) < 75
        if not (
            plain and any(is_noun(tag) or tag.kind == "quantity" for tag in tags) and self._chance(0.2)
        ) or re.search(r"[.?!:;,] | - ", request.text):
            return pieces
        name = self._rng.choice(list(self._words["endings"]))
        barred = (*_RIVALS[name], "cannot", *["thing"] * (request.ask == "map"), *_OF_TIME * (name == "date"))
        if any(tag.kind in barred or tag.scope or (tag.role and name == "date") for tag in tags):
            return pieces
        if name == "over" and (request.ask in OF_VALUES or any(tag.kind in ("thing", "quantity") for tag in tags)):
            return pieces
        return _ending_with(pieces, self._rng.choice(self._words["endings"][name]))

    def _qualify(self, request: Parse, pieces: list[Piece]) -> list[Piece]:
        """Minimal pairs: one more word or phrase, which either changes the request or does not."""
        if request.ask in ("open", "describe", *FACTS):
            return pieces
        pick, words, draw = self._rng.choice, self._words, self._rng.random()
        nouns = [
            at
            for at, (text, tag) in enumerate(pieces)
            if tag and (tag.kind == "ground" or (request.ask != "map" and ("thing", text.lower()) in self._lists))
            if not pieces[at - 1][0][-1:].strip()
        ]
        if nouns and draw < 0.13:
            word = pick(words["harmless"]) if draw < 0.04 else self._invented() if draw < 0.055 else ""
            tag, at = None if draw < 0.04 else Tag(0, 0, "unread"), pick(nouns)
            return [*pieces[:at], (word or pick(words["qualifiers"]), tag), (" ", None), *pieces[at:]]
        if draw < 0.91 or re.search(r"[.?!:;] ", request.text):
            return pieces
        comma = ", " * self._chance(0.3)
        return _ending_with(
            pieces, comma + (f"[{pick(words['afterwords'])}|unread]" if draw > 0.955 else pick(words["asides"]))
        )

    def _invented(self) -> str:
        return "".join(self._rng.sample(self._words["syllables"], 2)) + self._rng.choice(
            self._words["adjective_endings"]
        )

    def _with_other_statistic(self, request: Parse) -> Parse:
        pieces, table = _pieces(request), self._words["statistics"]
        held = [at for at, (_, tag) in enumerate(pieces) if tag and tag.kind == "stat"]
        if len(held) != 1 or pieces[held[0]][0].lower() not in table.get(request.ask, ()) or self._chance(0.6):
            return request
        ask = self._rng.choice([*table, ""])
        pieces[held[0]] = self._rng.choice(table.get(ask) or self._words["other_statistics"]), pieces[held[0]][1]
        return _as_parse(replace(request, ask=ask or "mean"), pieces)

    def _among_background(self, pieces: list[Piece]) -> list[Piece]:
        sentence = self._rng.choice(self._background)
        if self._chance(0.6):
            return [(f"{sentence} ", None), *pieces]
        closed = "".join(text for text, _ in pieces).rstrip().endswith((".", "?", "!"))
        return [*pieces, (f"{'' if closed else '.'} {sentence}", None)]

    def _swap(self, pieces: list[Piece]) -> list[Piece]:
        tags = [tag for _, tag in pieces if tag]
        one_change = sum(tag.role in (*CHANGES, "from", "to") for tag in tags) == 1
        one_date = sum(map(is_when, tags)) == 1
        names = {(tag.kind, text.lower()) for text, tag in pieces if tag and tag.role not in CHANGES}
        others = {each: self._other_name(*each) for each in sorted(names)}  # a name that is said twice stays one
        return [
            (other, tag)
            if tag and tag.role not in CHANGES and (other := others[tag.kind, text.lower()])
            else self._stand_in(text, tag, one_change, one_date)
            if tag
            else (text, None)
            for text, tag in pieces
        ]

    def _other_name(self, kind: str, name: str) -> str | None:
        pick, words = self._rng.choice, self._words
        if kind == "ground" and name in self._forms and self._chance(0.7):
            if self._chance(0.15):
                return pick(words["other_ground"]["plural" if self._forms[name] == "plural" else "mass"])
            (cover,) = self._rng.choices(list(words["weights"]), list(words["weights"].values()))
            options = words["covers"][cover].get(self._forms[name], words["covers"][cover]["mass"])
            return pick(options[:2] if self._chance(0.35) else options)
        if (listed := self._lists.get((kind, name))) and self._chance(0.5):
            return pick(self._catalogue if listed == "indices" and self._chance(0.15) else words[listed])
        return None

    def _stand_in(self, text: str, tag: Tag, one_change: bool, one_date: bool) -> Piece:
        pick, words, lowered = self._rng.choice, self._words, text.lower()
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
        if tag.kind == "date" and one_date and text in _MONTHS:
            return pick(_MONTHS), tag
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


def _ending_with(pieces: list[Piece], marked: str) -> list[Piece]:
    text, marks = parse_marks(marked)
    body, last = pieces[-1][0].rstrip(".?! "), pieces[-1][0]
    space = "" if text.startswith(",") else " "
    ending = _pieces(Parse(text, "", False, tuple(marks)))
    return [*pieces[:-1], (body + space, None), *ending, (last[len(body) :], None)]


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
