"""The one table of land covers. Adding a row makes a cover known to queries, marks, legends, maps and the app."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from satquery.query.names import joined, words_in

# A class is what one pixel can be, and a group is its children together. A remainder is a class that cannot be asked
# for, since it only says what a method could not tell. A mask lies over the classes, and has a method of its own.
Role = Literal["class", "group", "remainder", "mask"]


@dataclass(frozen=True)
class CoverType:
    name: str
    parent: str | None
    colour: str
    role: Role = "class"
    title: str = ""  # in a sentence, if not its name
    words: tuple[str, ...] = ()  # that mean the whole cover: an orchard or a pond is less than one
    kinds: str = ""  # a pattern for what a legend may call any part of it
    codes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # in each known legend


# A class's place in the table is its value in every map.
TABLE = (
    CoverType(
        "water", None, "#1e90ff",
        words=("water body", "open water"),
        kinds=r"water(?: ?(?:bod(?:y|ies)|courses?|ways?))?|lakes?|rivers?|ponds?|reservoirs?|seas?|oceans?|lagoons?"
        r"|estuar(?:y|ies)|canals?",
        codes={"worldcover": (80,), "dynamic-world": (0,)},
    ),
    CoverType("vegetation", "land", "#65d645", "group"),
    CoverType(
        "forest", "vegetation", "#00a05a",
        words=("tree", "tree cover", "wood", "woodland"),
        kinds=r"forest\w*|trees?|wood(?:s|ed|lands?)?|mangroves?|conifer\w*|broad ?lea[fv]\w*|deciduous",
        codes={"worldcover": (10, 95), "dynamic-world": (1,)},
    ),
    CoverType(
        "cropland", "vegetation", "#b5e550",
        words=("crop", "crop land", "farmland", "agriculture"),
        kinds=r"crop\w*|farm\w*|agricultur\w+|arable|cultivat\w+|padd(?:y|ies)|rice|orchards?|vineyards?|^fields?$",
        codes={"worldcover": (40,), "dynamic-world": (4,)},
    ),
    CoverType(
        "built-up", "land", "#ff3d71", title="built-up land",
        words=("built", "builtup", "built-up land", "built-up area", "building", "urban", "town"),
        kinds=r"built|builtup|buildings?|urban|towns?|city|settlements?|developed|artificial|impervious|residential"
        r"|industrial|commercial|roads?|houses?|villages?|airports?",
        codes={"worldcover": (50,), "dynamic-world": (6,)},
    ),
    CoverType(
        "bare ground", "land", "#f2b84b",
        words=("bare", "bare soil", "bare land", "soil"),
        kinds=r"bare\w*|barren|soil|sand|rocks?|desert|dunes?|beach(?:es)?",
        codes={"worldcover": (60,), "dynamic-world": (7,)},
    ),
    CoverType(
        "snow", "land", "#7df9ff",
        words=("ice",), kinds=r"snow|ice|glaciers?", codes={"worldcover": (70,), "dynamic-world": (8,)},
    ),
    CoverType("other land", "land", "#a8a29e", "remainder", kinds=r"others?|background|dry"),
    CoverType("dry land seen by radar", "land", "#78716c", "remainder"),
    CoverType(
        "other vegetation", "vegetation", "#8a9a3b", "remainder",
        kinds=r"vegetation|vegetated|moss|lichens?|tundra|savann\w+|rangelands?", codes={"worldcover": (100,)},
    ),
    CoverType(
        "grass", "vegetation", "#e3e27a",
        words=("grassland", "grass land"), kinds=r"grass\w*|pastures?|meadows?|herbaceous",
        codes={"worldcover": (30,), "dynamic-world": (2,)},
    ),
    CoverType(
        "shrub", "vegetation", "#b08a3e", title="shrubland",
        words=("shrubland", "scrub", "scrubland"), kinds=r"shrub\w*|scrub\w*|bush\w*|heath\w*|moors?",
        codes={"worldcover": (20,), "dynamic-world": (5,)},
    ),
    CoverType(
        "wetland", "vegetation", "#2bb5a8",
        words=("flooded vegetation",),
        kinds=r"wetlands?|\w*marsh(?:es)?|swamps?|bogs?|peat\w*|flooded (?:veg|grass)\w*",
        codes={"worldcover": (90,), "dynamic-world": (3,)},
    ),
    CoverType("cloud", None, "#c4b5fd", "mask"),
    CoverType("land", None, "#ffe600", "group", title="dry land"),
    CoverType("burn scar", None, "#ff6a00", "mask", title="burnt ground"),
)  # fmt: skip

COVER_TYPES = {cover.name: cover for cover in TABLE}
COVERS = tuple(cover.name for cover in TABLE if cover.role != "remainder")  # that a query can name
MASKS = tuple(cover.name for cover in TABLE if cover.role == "mask")
CLASS_NAMES = dict(enumerate((cover.name for cover in TABLE if cover.role in ("class", "remainder")), 1))
CLASS_OF = {name: value for value, name in CLASS_NAMES.items()}


def lineage(name: str) -> tuple[str, ...]:
    """The groups that hold a cover, widest first, and then itself."""
    parent = COVER_TYPES[name].parent
    return (*lineage(parent), name) if parent else (name,)


CLASSES_OF = {
    name: tuple(value for value, each in CLASS_NAMES.items() if name in lineage(each))
    for name in COVERS
    if name not in MASKS
}

_PLURALS = ((r"(?<=..)(?:ies|ie|y)$", "i"), (r"(?<=[^s])s$", ""), (r"(?<=[sxzh])e$", ""), (r"(?<=[^s])s$", ""))


def stem(name: str) -> str:
    """The same for a name's singular and plural, in any case, and with or without spaces and hyphens."""
    words = list(words_in(name))
    for ending, short in _PLURALS:
        words = [re.sub(ending, short, word) for word in words]
    return joined(words)


_BY_WORD = {stem(word): name for name in COVERS for word in (name, *COVER_TYPES[name].words)}


def cover_meant(label: str) -> str | None:
    """The cover that these words name, whole."""
    return _BY_WORD.get(stem(label))


def cover_title(name: str) -> str:
    return (COVER_TYPES[name].title if name in COVER_TYPES else "") or name
