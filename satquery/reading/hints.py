"""What the spelling of a word says for certain, added to the model's own view of it."""

import re
from collections.abc import Sequence

import numpy as np

from satquery.reading.plain import PLAIN_WORDS
from satquery.reading.tags import COVER_OF, INDEX_NAMES, KINDS, OUTPUTS, ROLES, Parse

_WEIGHT = 2.0  # logits: enough to settle a doubt, and not to overrule the sentence
_AREA_UNIT = (
    r"(?:hectares?|acreage|acres?|ha|(?:square|sq\.?) ?(?:kilomet(?:re|er)s?|met(?:re|er)s?|miles?|km|mi|m)"
    r"|km2|mi2|m2)"
)
_AMOUNT = r"(?:\d[\d.,]*[ -]?|(?:an?|one|two|three|four|five|six|ten|(?:twen|thir|for|fif|six)ty|hundred|half)[ -])"
_SIZE = re.compile(rf"\b{_AMOUNT}{_AREA_UNIT}\b", re.IGNORECASE)
_DISTANCE = re.compile(
    rf"\b{_AMOUNT}(?:k?m|(?:kilo)?met(?:re|er)s?|miles?|feet|ft|yards?)\b(?! squared)", re.IGNORECASE
)
_UNIT = re.compile(rf"\b{_AREA_UNIT}\b", re.IGNORECASE)
_RANKS = {
    "largest": re.compile(r"\b(?:largest|biggest)\b", re.IGNORECASE),
    "smallest": re.compile(r"\bsmallest\b", re.IGNORECASE),
}
_INDEX = re.compile(rf"\b(?:{'|'.join(INDEX_NAMES)})\b", re.IGNORECASE)
_LONG_INDEX = re.compile(r"\b(?P<modified>modified )?normali[sz]ed[ -]difference (?P<of>[\w-]+) index", re.IGNORECASE)
_INDEX_OF = {"vegetation": "ndvi", "water": "ndwi", "moisture": "ndmi", "snow": "ndsi", "built-up": "ndbi"}
_PART = re.compile(
    r"\b(?:(?:north|south)[- ]?(?:east|west)|north|south|east|west)(?:ern)?\b(?! of)"
    r"|\b(?:top|bottom|left|right)(?= of the (?:image|scene|picture|tile|photo))",
    re.IGNORECASE,
)
_GRAMMAR = re.compile(r"\b(?:the|is|are|how|much|many|what|please)\b", re.IGNORECASE)
_NAMES_GROUND = np.array([kind in (*COVER_OF, *INDEX_NAMES, "thing", "cannot") for kind in KINDS])
_YEAR = re.compile(r"(?<=\bin )(?:19|20)\d\d\b")
_BOUND = re.compile(
    r"(?:(?<=than )|(?<=between ))(?:\d[\d.,]*|one|two|three|four|five|ten|half)"
    r"(?= (?:but|and) (?:less|under|smaller|\d))"
)
_SENTENCE_END = re.compile(r"[.?!] ")
_POINTS_BACK = re.compile(
    r"\b(?:inside|within|outside|above|below|over|under|than) (?:it|that|this)\b|\bthat (?:year|date)", re.IGNORECASE
)
_WAY_OF = dict.fromkeys(("gain", "gains", "gained"), "gained") | dict.fromkeys(("loss", "losses", "lost"), "lost")
_BOTH_WAYS = re.compile(r"\b(?:gain|los)\w+ (?:and|or) (?:gain|los)|\bgain (?:and|or) los", re.IGNORECASE)
_ABOUT_ZONES = re.compile(r"\b(?:which|where|whose)\b", re.IGNORECASE)


def untagged_amounts(parse: Parse) -> list[str]:
    """Amounts that have no tag, though they stand in the request itself or it points back at them."""
    if not parse.tags:
        return []
    first = parse.tags[0].start
    opening = max((match.end() for match in _SENTENCE_END.finditer(parse.text, 0, first)), default=0)
    closing = _SENTENCE_END.search(parse.text, parse.tags[-1].end)
    end = closing.start() if closing else len(parse.text)
    start = 0 if _POINTS_BACK.search(parse.text, opening, end) else opening
    found = (
        match for pattern in (_SIZE, _DISTANCE, _YEAR, _BOUND) for match in pattern.finditer(parse.text, start, end)
    )
    return [
        match[0]
        for match in found
        if not any(tag.start < match.end() and match.start() < tag.end for tag in parse.tags)
    ]


def add_hints(text: str, spans: Sequence[tuple[int, int]], logits: np.ndarray) -> None:
    """`logits` has a row for each of `spans`, and is changed in place."""
    kinds = logits[:, OUTPUTS["kind"]]

    def favour(match: re.Match[str], *names: str, times: int = 1) -> None:
        words = [at for at, (start, end) in enumerate(spans) if start < match.end() and match.start() < end]
        if not words:  # past the tokens that were read
            return
        columns = [KINDS.index(name) for name in names]
        # The words of one amount share one label.
        shared = kinds[words].mean(axis=0)
        shared[columns] += times * _WEIGHT
        kinds[words] = shared

    if not _NAMES_GROUND[kinds.argmax(axis=1)].any() and text.isascii():
        # With no subject of its own, a request is likely about the one cover that its background names.
        covers = {
            kind: match
            for (kind, role), pattern in PLAIN_WORDS.items()
            if kind in COVER_OF and not role and (match := pattern.search(text.lower()))
        }
        for kind, match in covers.items() if len(covers) == 1 else ():
            favour(match, kind, times=2)
    sizes = list(_SIZE.finditer(text))
    for match in sizes:
        favour(match, "over", "under")
    for match in _DISTANCE.finditer(text):
        favour(match, "within", "outside")
    units = [match for match in _UNIT.finditer(text) if not any(size.end() == match.end() for size in sizes)]
    if len(units) == 1:  # of two, one is likely the unit that is not wanted
        favour(units[0], "unit")
    for match in _INDEX.finditer(text):
        favour(match, match[0].lower())
    for match in _LONG_INDEX.finditer(text):
        name = _INDEX_OF.get(match["of"].lower())
        favour(
            match, *([f"m{name}" if match["modified"] and name == "ndwi" else name] if name else INDEX_NAMES), times=2
        )
    for match in _PART.finditer(text):
        favour(match, "part", "zone")
    if _BOTH_WAYS.search(text):
        for at, (start, end) in enumerate(spans):
            if role := _WAY_OF.get(text[start:end].lower()):
                logits[at, OUTPUTS["role"].start + ROLES.index(role)] += _WEIGHT
    for match in _GRAMMAR.finditer(text):
        favour(match, "")
    for name, pattern in _RANKS.items():
        for match in pattern.finditer(text) if not _ABOUT_ZONES.search(text) else ():
            favour(match, name)
