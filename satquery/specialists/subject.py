"""What a question is about, in the terms that can be measured."""

import re
from dataclasses import dataclass
from typing import Literal

from satquery.measure.indices import INDICES
from satquery.measure.spectral import Cover
from satquery.reading.lexical import cue

_COVERS: dict[Cover, re.Pattern[str]] = {
    "burn scar": cue("burn*, (?:wild|bush)?fires?, scorch*, charred, d?nbr"),
    "water": cue(
        "waters?, waterways?, waterbod(?:y|ies), flood*, inundat*, submerged, underwater, lakes?, rivers?, ponds?, "
        "reservoirs?, sea, ocean, lagoons?, canals?, estuar(?:y|ies), m?ndwi"
    ),
    "forest": cue(
        "forests?, forested, forestry, (?:de|re|af)forest*, woods?, woodlands?, wooded, trees?, canopy, "
        "rainforests?, jungle, logging, mangroves?"
    ),
    "vegetation": cue("vegetat*, greenery, greenness, green(?= (?:space|area|cover)), plants, crops?, ndvi"),
    "built-up": cue(
        "built[- ]?up, built, urban*, buildings?, houses?, housing, homes, settlements?, towns?, city, cities, "
        "villages?, impervious, construction, development, sprawl, residential, ndbi"
    ),
    "bare ground": cue("bare, barren, soil, unvegetated"),
    "snow": cue("snow*, ice, glaciers?, ndsi"),
    "cloud": cue("cloud*, overcast"),
}
# These say what a thing is even as adjectives: flooded fields are water, but a water tower is not.
_STATES = cue("flooded, inundated, submerged, burnt, burned, scorched, snow-covered, built[- ]?up, bare, deforested")
_FILLER = cue(
    "areas?, extents?, cover(?:age|ed)?, bod(?:y|ies), surfaces?, land, ground, zones?, regions?, patch(?:es)?, "
    "parts?, pixels?, loss(?:es)?, gain, growth, expansion, chang*, differences?, scars?, masks?, maps?, "
    "hectares?, acres?, percent*, share, fraction, of, the, images?, scenes?, dates?, new, spaces?, footprints?, "
    "outlines?, edges?, boundary"
)
_BESIDE = (
    r"\b(?:near|along|around|beside|by|next to|behind|(?:north|south|east|west) of|under|despite|ignor\w+) (?:the |a )?"
)
_GAIN = cue(
    "new(?:ly)?, gain*, gr[eo]w*, expan*, flood*, inundat*, added, built(?![- ]?up), construct*, increas*, widen*, "
    "spread, regr[eo]w*, advanc*, appear*, (?:re|af)forest*, sprawl, bigger, larger"
)
_LOSS = cue(
    "los[est]*, deforest*, clear(?:ed|ing|ance|-?cut)s?, shr[aiu]nk*, retreat*, reced*, dried, decreas*, declin*, "
    "remov*, demoli*, destr*, cut, felled, logg*, melt*, disappear*, gone, smaller"
)
_INDEX = cue(", ".join(INDICES))
_LIMIT = re.compile(
    r"(?:(above|over|(?:greater|higher|more) than|exceed\w*|>=?)|below|under|(?:less|lower) than|<=?)\s*(-?\d*\.?\d+)"
)

# Typical lengths in metres, to refuse what the pixels cannot show.
_SIZES = (
    (cue("people, persons?, pedestrians?, animals?, cows?, cattle, sheep"), 1),
    (cue("cars?, vehicles?, vans?, tents?, tractors?"), 4.5),
    (cue("trees?, pools?, sheds?, huts?, containers?"), 8),
    (cue("houses?, homes, buildings?, roofs?, rooftops?, trucks?, lorr(?:y|ies), bus(?:es)?, boats?, pylons?"), 12),
    (
        cue(
            "(?:air|aero)?planes?, aircraft, jets?, helicopters?, tanks?, silos?, turbines?, "
            "(?:tennis|basketball) courts?"
        ),
        25,
    ),
    (cue("ships?, vessels?, tankers?, warehouses?"), 80),
)
MIN_PIXELS_ACROSS = 4


@dataclass(frozen=True)
class Subject:
    thing: str | None = None  # in the user's words
    cover: Cover | None = None
    direction: Literal["gain", "loss"] | None = None
    index: str | None = None
    limit: tuple[int, float] | None = None  # of the index: +1 above or -1 below, and the value
    size_m: float | None = None


def subject_of(question: str, target: str | None) -> Subject:
    lowered = question.lower()
    thing = (target or "").lower()
    # A landmark says where to look, not what for.
    if thing and re.search(_BESIDE + re.escape(thing), lowered):
        thing = ""
    head = _FILLER.sub(" ", thing).split()
    if head:
        state = _STATES.search(thing)
        cover = _cover_in(state[0]) if state else _cover_in(thing) if _cover_in(head[-1]) or head == ["green"] else None
    else:
        cover = _cover_in(re.sub(_BESIDE + r"[\w-]+", " ", lowered))
    gain, loss = bool(_GAIN.search(lowered)), bool(_LOSS.search(lowered))
    index, limit = _INDEX.search(lowered), _LIMIT.search(lowered)
    return Subject(
        thing=target if head else None,
        cover=cover,
        direction="gain" if cover == "burn scar" else None if gain == loss else "gain" if gain else "loss",
        index=index[0] if index else None,
        limit=(1 if limit[1] else -1, float(limit[2])) if index and limit and abs(float(limit[2])) <= 1 else None,
        size_m=next((size for words, size in _SIZES if words.search(" ".join(head[-2:]) or lowered)), None),
    )


def _cover_in(text: str) -> Cover | None:
    """A state (flooded, burnt) outranks the thing that is in it; otherwise the first cover named."""
    state = _STATES.search(text)
    searched = state[0] if state else text
    found = [(match.start(), cover) for cover, words in _COVERS.items() if (match := words.search(searched))]
    return min(found)[1] if found else None
