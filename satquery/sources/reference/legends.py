"""The legends that are known, and what in a file proves that it has one of them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from satquery.errors import Choice
from satquery.query.covers import TABLE
from satquery.query.names import words_in
from satquery.sources.reference.covers import NO_CLASS
from satquery.sources.reference.makers_names import MAKERS_NAMES

FILLS = frozenset({0, 255})  # what a clipped map has outside its outline
Palette = Mapping[int, tuple[int, ...]]


@dataclass(frozen=True)
class Codes:
    """A legend, once it is understood."""

    name: str
    covers: tuple[tuple[int, str], ...]
    key: str = ""  # of a known legend
    unread: tuple[tuple[int, str], ...] = ()  # codes whose names were not understood
    names: tuple[tuple[int, str], ...] = ()  # what codes are called, where that is not just a cover

    def unnamed(self, values: Collection[int]) -> list[int]:
        return sorted({*values} - dict(self.covers).keys())

    @property
    def text(self) -> str:
        return self.key or spelled(dict(self.covers), self.names)

    def choice(self, label: str, changed: Mapping[int, str] | None = None) -> Choice:
        """This legend, with some codes given other covers."""
        text = spelled(dict(self.covers) | dict(changed), self.names) if changed else self.text
        return Choice(label=label, arguments={"reference_legend": text})


def spelled(covers: Mapping[int, str], names: Sequence[tuple[int, str]] = ()) -> str:
    """As a user would type it."""
    own = {code: " ".join(words_in(name)) for code, name in names if covers.get(code, NO_CLASS) != NO_CLASS}
    said = {code: f"{own[code]} [{cover}]" if code in own else cover for code, cover in covers.items()}
    runs = groupby(enumerate(sorted(said.items())), lambda each: (each[1][0] - each[0], each[1][1]))
    spans = (([code for _, (code, _) in run], cover) for (_, cover), run in runs)
    return ", ".join(f"{codes[0]}{f'-{codes[-1]}' * (len(codes) > 1)}={cover}" for codes, cover in spans)


@dataclass(frozen=True)
class _Known:
    key: str
    name: str
    called: str  # a pattern for its name in a file's
    blank: tuple[int, ...] = ()
    colours: tuple[str, ...] = ()  # some codes' colours in each palette that its makers publish
    # Codes prove it if there are `least` of them, with one from each of these sets.
    telling: tuple[Collection[int], ...] = ()
    least: int = 2
    codes: Codes = field(init=False)

    def __post_init__(self) -> None:
        covers = {code: cover.name for cover in TABLE for code in cover.codes.get(self.key, ())}
        names = [(code, name) for name, codes in MAKERS_NAMES.get(self.key, {}).items() for code in codes]
        if self.key == "corine":  # its rasters number the 44 classes in order
            places = {code: place for place, code in enumerate(sorted(covers), 1)}
            covers |= {place: covers[code] for code, place in places.items()}
            names += [(places[code], name) for code, name in names]
        covers |= dict.fromkeys(self.blank, NO_CLASS)
        object.__setattr__(self, "codes", Codes(self.name, tuple(sorted(covers.items())), self.key, names=tuple(names)))


_JRC = r"(?=.*\b(?:jrc|gsw\w*|surface water)\b|.* \d+[ew] \d+[ns])"  # its name, or its tiles' corners
_KNOWN = (
    _Known(
        "worldcover", "ESA WorldCover", r"world ?cover", (0,),
        ("10 006400 20 ffbb22 30 ffff4c 40 f096ff 50 fa0000 60 b4b4b4 70 f0f0f0 80 0064c8 90 0096a0 95 00cf75",),
        ({95}, range(10, 90, 10)),  # GlobeLand30 and others count in tens too
    ),
    _Known(
        "dynamic-world", "Dynamic World", r"dynamic ?world|(?<![a-z])dw(?![a-z])", (),
        ("0 419bdf 1 397d49 2 88b053 3 7a87c6 4 e49635 5 dfc35a 6 c4281b 7 a59b8f 8 b39fe1",),
    ),
    _Known(
        "esri", "Esri land cover", r"(?<![a-z])esri|\bio lulc|impact ?observatory|^\d\d[c-x] \d{4}0101 \d{8}", (0, 10),
        ("1 419bdf 2 397d49 4 7a87c6 5 e49635 7 c4281b 8 a59b8f 9 a8ebff 11 e3e2c3", "1 1a5bab 5 ffdb5c 7 ed022a"),
    ),
    _Known(
        "corine", "CORINE Land Cover", r"^(?!.*(?:plus|backbone)).*(?:corine|(?<![a-z])clc(?![a-z]))",
        (-128, 0, 48, 128, 999),
        ("1 e6004d 2 ff0000 12 ffffa8 18 e6e64d 23 80ff00 24 00a600 25 4dff00 40 00ccf2 41 80f2e6 44 e6f2ff",),
        (range(211, 524), range(111, 524)), 3,
    ),
    _Known(
        "nlcd", "NLCD", r"nlcd", (0, 250),
        ("11 466b9f 21 dec5c5 22 d99282 41 68ab5f 42 1c5f2c 52 ccb879 71 dfdfc2 81 dcd939 82 ab6c28 90 b8d9eb",),
        ({81, 82, 90, 95}, {21, 22, 23, 24}, {41, 42, 43, 52, 71}), 4,
    ),
    _Known(
        "mapbiomas", "MapBiomas", r"map ?biomas|bra[sz]il coverage", (0, 27),
        ("3 1f8d49 4 7dc975 11 519799 12 d6bc74 15 edde8e 21 ffefc3 24 d4271e 33 2532e4 39 f5b3c8",),
    ),
    _Known("jrc-seasonality", "JRC water seasonality, water in all 12 months", rf"^{_JRC}.*seasonality", (255,)),
    _Known(
        "jrc-transitions", "JRC water transitions, permanent water at the end", rf"^{_JRC}.*transition", (255,),
        ("1 0000ff 2 22b14c 3 d1102d 4 99d9ea 5 b5e61d 6 e6a1aa 7 ff7f27 8 ffc90e",),
    ),
    _Known("jrc-yearly", "JRC yearly water, permanent water", rf"^{_JRC}.*yearly|yearly ?classification", (0,)),
    _Known("jrc-monthly", "JRC monthly water", rf"^{_JRC}.*monthly(?! ?recurrence)", (0,)),
    _Known("jrc-extent", "JRC water extent, water ever seen", rf"^{_JRC}.*extent", (255,)),
    _Known("jrc-occurrence", "JRC water occurrence, water 90% of the time", rf"^{_JRC}.*occurrence", (255,)),
)  # fmt: skip
KNOWN = {each.key: each.codes for each in _KNOWN}
# A map that was made from a known one keeps its name, and counts its own classes from 0 or 1.
_DERIVED = r"reclass|remap|recod|mask\b|binary|simplif|merged|group|level|change|loss|gain|fire|fogo|burn"
_ONE_COVER = r"water|agua|flood|forest|tree|cropland|urban|built"
_CORINE_LEVELS = ({*range(1, 6)}, {11, 12, 13, 14, 21, 22, 23, 24, 31, 32, 33, 41, 42, 51, 52})


def known_as(name: str) -> Codes | None:
    """By its key or its name, as the user types it."""
    said = _spaced(name).replace(" ", "")
    names = {name: codes for codes in KNOWN.values() for name in (codes.key, codes.name, codes.name.split(",")[0])}
    names |= {"dw": KNOWN["dynamic-world"], "clc": KNOWN["corine"]}
    return next((codes for name, codes in names.items() if _spaced(name).replace(" ", "") == said), None)


def fitting(values: Collection[int]) -> list[Codes]:
    """The known legends that have all these codes."""
    return [codes for codes in KNOWN.values() if {*codes.unnamed(values)} <= FILLS and tells_a_cover(codes, values)]


def tells_a_cover(codes: Codes, values: Collection[int]) -> bool:
    return any(code in values and cover != NO_CLASS for code, cover in codes.covers)


def proven(labels: Sequence[str], palette: Palette | None, values: Collection[int]) -> Codes | None:
    """`labels` are the file's names and tags, the most telling first."""
    held, fit = {*values}, fitting(values)
    coloured = [each for each in _KNOWN if palette and any(_has(palette, own, held) for own in each.colours)]
    named = ([each for each in _KNOWN if _is_named(each, _spaced(label), held)] for label in labels)
    told = [
        each
        for each in _KNOWN
        if each.telling and len(held - FILLS) >= each.least and all(held.intersection(own) for own in each.telling)
    ]
    for found in ([each for each in coloured if each.codes in fit], *named, [e for e in told if e.codes in fit]):
        if found:
            return found[0].codes if len(found) == 1 else None
    return None


def _is_named(known: _Known, label: str, held: set[int]) -> bool:
    """A name counts only if most of the values agree, and it is not that of a map made from the known one."""
    if not re.search(known.called, label):
        return False
    if known.key == "jrc-occurrence":
        return held - FILLS <= {*range(101)}
    if max(held - FILLS, default=0) <= 12:
        if re.search(_DERIVED if known.key.startswith("jrc") else f"{_DERIVED}|{_ONE_COVER}", label):
            return False
        if known.key == "mapbiomas" and held - FILLS <= {1, 2}:
            return False
    if known.key == "corine" and any(held - FILLS <= level for level in _CORINE_LEVELS):
        return False
    return 2 * len({*known.codes.unnamed(held)} - FILLS) < max(len(held - FILLS), 1)


def _has(palette: Palette, colours: str, held: set[int]) -> bool:
    """At least two of these colours, and no other colour for a code of theirs that is in use."""
    words = colours.split()
    wanted = {int(code): bytes.fromhex(colour) for code, colour in zip(words[::2], words[1::2], strict=True)}
    same = {
        code
        for code, colour in wanted.items()
        if code in palette and all(abs(one - other) <= 3 for one, other in zip(palette[code], colour, strict=False))
    }
    return len(same) >= 2 and held & wanted.keys() <= same


def _spaced(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text[:300].casefold()))
