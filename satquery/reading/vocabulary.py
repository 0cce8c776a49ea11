"""What a run of words names: a cover, a quantity, a statistic or a layer. A near thing is never given."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from satquery.query.covers import COVER_TYPES, COVERS, stem
from satquery.query.measures import MEASURES
from satquery.query.names import spaced, words_in
from satquery.query.quantities import BANDS, INDICES, SPOKEN, catalogue
from satquery.reading import quantities


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


# Words that leave a name what it is.
_ANY_GROUND = _stems(
    "area cover covered coverage land ground patch surface zone bit stuff spot body clump block piece terrain extent "
    "footprint use class pixel region polygon the of and with under by in on up over out newly freshly hit affected "
    "stricken total all everything go goes went gone away place network grnd"
)
_ANY_VALUE = _stems(
    "band channel value reflectance refl reflectivity backscatter backscattering signal surface level polarisation "
    "polarization pol db polarised polarized coefficient σ0 intensity brightness return sigma0 radar "
    "the of in reading score"
)
_ANY_FEATURE = _stems("layer network feature point line polygon location data file map raster grid model osm my the")
GRAMMAR = frozenset("a an the as of in on at to for and with is are was were it that this name".split())  # noqa: SIM905
_NEGATION = re.compile(r"^(?:non|not|neither|no)\b[- ]?|^(?:non|un)(?=[a-z]{4})(?!der)|(?:[- ]free|less)$|'s\b")
_QUARTILES = {
    r"(?:lower|first|1st|bottom) quartile|q1": 25,
    r"(?:upper|third|3rd|top) quartile|q3": 75,
    r"(?:second|2nd) quartile|q2": 50,
    r"(?:lower|lowest|1st|bottom) decile": 10,
    r"(?:upper|9th|top) decile": 90,
}
_PERCENTILE = re.compile(r"\b(?:(?:per)?centile|pctl?|pctile|perc|quantile)s?\b|%ile|^p ?(?=\d)")
# Each row's words are one thing. A house is only one kind of building, and a highway of road.
_SAME_LAYER = {
    "roads": "road, rd, street, roadway",
    "railways": "railway, railroad, rail, train track",
    "buildings": "building, structure, building footprint, footprint, bldg",
    "wells": "well, borehole",
    "fences": "fence, fencing",
    "powerlines": "power line, transmission line",
    "pipelines": "pipeline, pipe",
    "population": "population, pop, popn, people, ppl, person, resident, inhabitant, habitant, "
    "folk, headcount, worldpop, landscan",
    "elevation": "elevation, elev, alt, height, altitude, dem, dtm, srtm, terrain, terrain height, ground height, "
    "ground elevation, terrain elevation, sea level, high, higher, highest, low, lower, lowest, asl",
    "rainfall": "rainfall, rain, precipitation, precip",
}
SLOPE = _stems("slope gradient steep steeper steepest steepness inclination incline sloping flatter flattest")


class _Names:
    """Phrases and what each names, whatever their case, number, spacing and hyphens."""

    def __init__(self, named: Iterable[tuple[str, str]], neutral: Collection[str] = ()) -> None:
        self._neutral, self._whole = neutral, dict[str, str]()
        for phrase, name in named:
            self._whole.setdefault(stem(phrase), name)

    def find(self, text: str) -> set[str]:
        """What the phrase names, or else each of its telling words. Empty if any of those is unknown."""
        words = words_in(text)
        telling = [word for word in words if stem(word) not in self._neutral]
        for phrase in (words, telling):
            if name := self._whole.get(stem(" ".join(phrase))):
                return {name}
        found = {self._whole.get(stem(word), "") for word in telling}
        return set() if "" in found else found


def _listed(table: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(phrase, name) for name, phrases in table.items() for phrase in phrases.split(", ") if phrase]


class CoverMeant(NamedTuple):
    name: str
    how: str = ""  # the change that the words name with it


@cache
def _covers() -> _Names:
    types = [COVER_TYPES[name] for name in COVERS]
    plain = {each.name: ", ".join([each.name, *each.words, each.spoken]) for each in types}
    events = {f"{each.name}:{how}": words for each in types for how, words in each.events.items()}
    return _Names(_listed(plain | events), _ANY_GROUND)


@lru_cache(4096)
def cover_called(words: str) -> CoverMeant | None:
    for text in dict.fromkeys([words.lower(), _NEGATION.sub("", words.lower())]):
        found = {CoverMeant(*each.split(":")) for each in _covers().find(text)}
        if len({each.name for each in found}) == 1:
            return max(found)
    return None


def is_negative(words: str) -> bool:
    """ "Treeless" and "non-forest" hold their own negation."""
    return bool(_NEGATION.search(words.lower().replace("'s", "")))


def is_single_object(words: str) -> bool:
    """Patches of a cover are no count of these."""
    return bool(re.fullmatch(r"(?:\w+ )?(?:building|house|home|roof|rooftop|tree|structure|dwelling)s?", words.lower()))


def is_any_value(words: str) -> bool:
    return all(stem(word) in _ANY_VALUE for word in words_in(words))


def is_any_ground(words: str) -> bool:
    return all(stem(word) in _ANY_GROUND for word in words_in(words))


@lru_cache(4096)
def cover_around(words: str) -> str | None:
    """The cover that they name only a part or a kind of, as "peat" and "oak woods" do."""
    for word in reversed([word for word in words_in(words) if stem(word) not in _ANY_GROUND]):
        kinds = (name for name in COVERS if re.fullmatch(COVER_TYPES[name].kinds or name, word))
        found = cover_called(word)
        if name := (found.name if found else next(kinds, None)):
            return name
    return None


@cache
def _quantities(*, whole_catalogue: bool) -> _Names:
    named = [*((name, name) for name in (*INDICES, *BANDS)), *_listed(SPOKEN)]
    for name, each in catalogue().items() if whole_catalogue else ():
        named += [(name, name), (each.long_name, name), (each.long_name.lower().removesuffix(" index"), name)]
    return _Names(named, _ANY_VALUE)


@lru_cache(4096)
def quantity_called(words: str) -> str | None:
    if words in catalogue() and not words.islower():  # BaI, which is not BAI
        return words
    text = re.sub(r"normalised", "normalized", words.lower())
    for names in (_quantities(whole_catalogue=False), _quantities(whole_catalogue=True)):
        for spelling in (text, text.removesuffix(" index").removeprefix("index ")):
            if len(found := names.find(spelling)) == 1:
                return found.pop()
    return None


class Statistic(NamedTuple):
    measure: str
    rank: float | None = None


@cache
def _statistics() -> _Names:
    return _Names(
        _listed({name: each.spoken for name, each in MEASURES.items()}),
        _stems("value the on of its spatial sample overall"),
    )


@lru_cache(4096)
def statistic_called(words: str) -> Statistic | None:
    text = words.lower()
    text = quantities.in_digits(text) if re.search("tile|cile", text) else text
    rank: float | None = next((rank for names, rank in _QUARTILES.items() if re.fullmatch(names, text)), None)
    if rank is None and (_PERCENTILE.search(text) or re.fullmatch(r"\d+(?:st|nd|rd|th)", text)):
        rank = quantities.number(re.sub(r"^p(?= ?\d)", "", text))
        rank = rank * 100 if rank and rank < 1 and "quantile" in text else rank
        if rank is None or not 0 <= rank <= 100 or re.search(r"\btop\b", text):
            return None
    if rank is not None:
        return Statistic("median") if rank == 50 else Statistic("percentile", rank)
    found = _statistics().find(text)
    return Statistic(found.pop()) if len(found) == 1 else None


def share_as_rank(words: str, text: str) -> Statistic | None:
    """ "Below which value do 10% of the pixels fall?" asks for a percentile."""
    share, lowered = quantities.number(words), text.lower()
    if share is None or not (quantities.is_percent(words) or share < 1):
        return None
    rank = share if quantities.is_percent(words) else 100 * share
    above = re.search(r"\b(?:top|above|over|highest|greenest|higher)\b|(?<!not )exceed", lowered)
    below = re.search(r"\b(?:bottom|below|under|lowest|lower)\b|not exceed", lowered)
    return (
        Statistic("percentile", round(100 - rank if above else rank, 4))
        if bool(above) != bool(below) and rank < 100
        else None
    )


@cache
def _layer_kinds() -> _Names:
    return _Names(_listed(_SAME_LAYER), _ANY_FEATURE | _stems("above of total count number band"))


@lru_cache(4096)
def layer_key(words: str) -> str:
    """The same for two names of one layer, such as `osm_roads` and "streets"."""
    plain = [word for word in words_in(spaced(words).replace("'s", "")) if not re.fullmatch(r"(?:19|20)\d\d", word)]
    if len(found := _layer_kinds().find(" ".join(plain))) == 1:
        return found.pop()
    return stem(" ".join([word for word in plain if stem(word) not in _ANY_FEATURE] or plain))
