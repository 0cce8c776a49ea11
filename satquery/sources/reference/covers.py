"""The cover that a legend's or a mark's words name. Every word must be known, since any one may undo the rest."""

import re
from functools import lru_cache

from satquery.query.covers import CLASS_NAMES, CLASSES_OF, COVER_TYPES, QUALIFIERS, cover_meant, lineage

NO_CLASS, OTHER_LAND, _OTHER_GREEN = "no data", "other land", "other vegetation"
LEGEND_COVERS = (NO_CLASS, *(name for name in CLASS_NAMES.values() if COVER_TYPES[name].kinds))
_BLANK = (
    r"no ?data|not (?:observed|classified|mapped)|no observations?|unclassified|unlabell?ed|unknown|ignored?|missing"
    r"|fill|masked|clouds?|shadows?"
)
_TERMS = {
    "qualifier": QUALIFIERS,
    NO_CLASS: _BLANK,
    **{name: COVER_TYPES[name].kinds for name in reversed(LEGEND_COVERS[1:])},  # so a new row wins its own words
    "and": "and|or",
    "with": "with",
    "without": "without|no|not|never|except|excluding|other than|free of",
    "non": "non",
    "free": "free|absent",
    "flood": "flood(?:ed)?",
}
_PATTERNS = {term: re.compile(words) for term, words in _TERMS.items()}
_LONGEST_TERM, _LONGEST_NAME = 3, 200  # in words, and in characters
_LITTLE_OF = re.compile(r"[<≤≠!]|(?<![\d.])0\s*%")  # as in "tree cover < 10%"


@lru_cache(4096)
def cover_named(words: str) -> str | None:
    """None unless the words are sure to mean one cover."""
    if len(words) > _LONGEST_NAME or _LITTLE_OF.search(words):
        return None
    plain = _plain(words)
    if whole := next((name for name in LEGEND_COVERS[::-1] if _PATTERNS[name].fullmatch(" ".join(plain))), None):
        return whole
    if (terms := _affirmed(_terms(plain))) is None or not {*terms} <= {*LEGEND_COVERS, "qualifier", "and"}:
        return None
    covers = {_head(part.split("|")) for part in "|".join(terms).split("|and|")} - {""}
    if "water" in covers and {"dry", "non"} & {*plain}:
        return None
    if len(covers) > 1 and covers <= {"grass", "shrub", _OTHER_GREEN}:
        return _OTHER_GREEN
    return covers.pop() if len(covers) == 1 else None


def covers_mentioned(words: str) -> list[str]:
    return [term for term in dict.fromkeys(_terms(_plain(words[:_LONGEST_NAME]))) if term in LEGEND_COVERS]


def cover_holding(label: str) -> str | None:
    """The cover that a mark's label names, or names a kind of."""
    if whole := cover_meant(label):
        return whole
    cover = cover_named(label)
    if cover == OTHER_LAND:  # "not water" is land, but "not forest" need not be
        return "land" if re.search("land|dry|water", label.casefold()) else None
    return "vegetation" if cover == _OTHER_GREEN else cover if cover in CLASSES_OF else None


def _plain(words: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words).casefold()
    spaced = re.sub(r"\bnon(?=\w{4})", "non ", re.sub(r"[,;/&+(]|\s-\s", " and ", spaced))
    return re.findall(r"[^\W\d_]+", spaced)


def _terms(words: list[str]) -> list[str]:
    """What each word or phrase is, taking the longest first. An unknown word is "?"."""
    terms, at = [], 0
    while at < len(words):
        phrases = ((end, " ".join(words[at:end])) for end in range(min(at + _LONGEST_TERM, len(words)), at, -1))
        known = ((end, term) for end, text in phrases for term, each in _PATTERNS.items() if each.fullmatch(text))
        at, term = next(known, (at + 1, "?"))
        terms.append(term)
    return terms


def _affirmed(terms: list[str]) -> list[str] | None:
    """Without what is denied, or only said to be there too. What is left of "not water" is other land."""
    kept: list[str] = []
    denied: list[str] = []
    rest = iter(terms)
    for term in rest:
        if term == "with" and {*kept} & {*LEGEND_COVERS} - {OTHER_LAND} and NO_CLASS not in terms:
            break
        if term not in ("without", "non", "free"):
            kept.append(term)
            continue
        lacking = list(rest) if term == "without" else [next(rest, "?") if term == "non" else (kept or ["?"]).pop()]
        if "?" in lacking or not {*lacking} & {*LEGEND_COVERS[1:], "flood"} or OTHER_LAND in lacking:
            return None
        denied += lacking
    if {*denied} & {*kept}:
        return None
    return [OTHER_LAND] if denied and {*kept} <= {"qualifier", "and"} else kept


def _head(terms: list[str]) -> str | None:
    """The last cover of a compound, as in "tree crops". Empty if it has none."""
    covers = [term for term in terms if term in LEGEND_COVERS]
    if NO_CLASS in covers:
        return NO_CLASS if {*covers} == {NO_CLASS} else None
    *others, last = [each for each in covers if each != OTHER_LAND] or covers or [""]
    # "Herbaceous vegetation" is grass.
    return others[-1] if last == _OTHER_GREEN and others and "vegetation" in lineage(others[-1]) else last
