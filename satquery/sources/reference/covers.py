"""The class that a legend's words name."""

import re

from satquery.query.covers import CLASS_NAMES, COVER_TYPES

NO_CLASS = "no data"
LEGEND_COVERS = (NO_CLASS, *(name for name in CLASS_NAMES.values() if COVER_TYPES[name].kinds))
# The first that fits decides, so "flooded vegetation" is no water and "tree crops" are no forest.
_EXCEPTIONS = (
    (NO_CLASS, r"no ?data|unclassified|unlabell?ed|unknown|ignored?|missing|fill|masked|clouds?|shadows?"),
    ("other land", r"(?:non|not|no) ?(?:forest|tree|water|crop|urban|built|flood)\w*|^land$"),
    ("bare ground", r"sparse\w* vegetat\w+|(?:non|un) ?vegetated"),
    ("other vegetation", r"urban green|green urban"),
)
_FIRST, _LAST = ("cropland", "forest", "wetland", "grass", "shrub", "snow"), ("other vegetation", "other land")
_ORDER = (*_FIRST, *(name for name in LEGEND_COVERS[1:] if name not in (*_FIRST, *_LAST)), *_LAST)
_PATTERNS = [
    (cover, re.compile(rf"\b(?:{words})\b"))
    for cover, words in (*_EXCEPTIONS, *((name, COVER_TYPES[name].kinds) for name in _ORDER))
]


def cover_named(words: str) -> str | None:
    plain = " ".join(re.findall(r"[^\W\d_]+", words[:200].lower()))
    return next((cover for cover, pattern in _PATTERNS if pattern.search(plain)), None)
