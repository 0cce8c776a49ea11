"""Matching a name that the user gave to one that a file holds."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from satquery.errors import Cannot

_GENERIC = re.compile(r"\b(?:the|zone|district|ward|county|region|area|reserve|parish|province|municipality)\b")
_LISTED = 12


def find_zone(name: str, names: Sequence[str]) -> str:
    """The attached zone that the name means, allowing for case, a word such as "district", or a slip."""
    for key in (str, _plain, _bare):
        if len(same := [each for each in names if key(each) == key(name)]) == 1:
            return same[0]
    alike = {_bare(each): each for each in names if re.findall(r"\d+", each) == re.findall(r"\d+", name)}
    if len(close := get_close_matches(_bare(name), alike, cutoff=0.88)) == 1:
        return alike[close[0]]
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    raise Cannot(f"No attached zone is named “{name}”.", f"The zones are {', '.join(names[:_LISTED])}{more}.")


def _plain(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters)))


def _bare(name: str) -> str:
    return "".join(_GENERIC.sub("", _plain(name)).split()) or _plain(name)
