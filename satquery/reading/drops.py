"""Which condition a follow-up takes off."""

import re

from satquery.reading import names, quantities
from satquery.reading.vocabulary import SLOPE, cover_called, layer_key, quantity_called

_LIMIT = r"(?:limit|filter|condition|restriction|cut-?off|threshold|requirement|criteri(?:on|a)|rule)s?"
_AROUND = re.compile(rf"^(?:(?:the|that|any|all|how) )+|(?: {_LIMIT})+$")
_KINDS = {
    "size": r"sizes?|small\w*|tiny|big(?:ger|gest)?|large\w*|min(?:imum)?|mapping unit|mmu|patch\w*"
    r"|hectares?|ha|acres?",
    "distance": r"distances?|buffer\w*|proximity|near\w*|far|close\w*|radius|setback",
    "place": r"whole|entire|full (?:image|scene|extent|area|tile|picture)|(?:every|any)where|overall|location|place"
    r"|all over|spatial|all (?:of )?the (?:image|scene)|aoi|im(?:a?ge?|g)|scene|picture",
    "zone": r"zones?|districts?|boundar(?:y|ies)|parish(?:es)?|wards?|polygons?",
    "part": r"half|halves|quadrants?|quarters?|parts?|sides?",
    "level": r"threshold|cut-?off|level|index",
    "rate": r"rate|per[- ](?:year|month|annum)|annual\w*|yearly|monthly|yr",
    "by date": r"series|over time|(?:by|per)[- ]date|date-?wise|curve|timeline",
    "date": r"dates?|years?|months?|time",
    "pick": r"top|all of them|full list|all the",
    "groups": r"break-?down|per|by|split|total|all ?together|altogether|combined|rank\w*|table|one (?:figure|number)"
    r"|ungrouped",
}


def meanings_of(words: str) -> tuple[str, ...]:
    """For `query.drop.without`. Words that name one place or date mean that one, and no other of its kind."""
    text = words.lower()
    core = _AROUND.sub("", text).removesuffix(" from").removesuffix(" to")
    if re.fullmatch(_LIMIT, core):
        return "any", "level"
    if quantities.unit_in(core) and (quantities.hectares(core) or quantities.metres(core)):
        return ("size",) if quantities.hectares(core) else ("distance", "=elevation")
    if exact := names.part(core) or names.date(core):
        return f"={core}", f"={exact}"
    cover = cover_called(core)
    named = [core, cover and cover.name, quantity_called(core), layer_key(core), "slope" * (core in SLOPE)]
    kinds = [kind for kind, pattern in _KINDS.items() if re.search(rf"\b(?:{pattern})\b", text)]
    is_numbered = re.search(r"\d", core) and "pick" not in kinds  # as Ward 9 is
    return *(f"={name}" for name in named if name), *([] if is_numbered else kinds)
