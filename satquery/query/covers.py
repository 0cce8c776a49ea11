"""The one table of land covers. Adding a row makes a cover known to queries, marks, legends, maps and the app."""

import re
from collections.abc import Mapping, Sequence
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
    spoken: str = ""  # what a question may also call it, with commas between: people ask about "the lake"
    events: Mapping[str, str] = field(default_factory=dict)  # words that name both it and its gain or loss
    # A pattern for what a legend or a mark may call any part of it, in up to three words. Without one, no legend that
    # a user writes can name it.
    kinds: str = ""
    codes: Mapping[str, Sequence[int]] = field(default_factory=dict)  # in each known legend


# A class's place in the table is its value in every map, so a new one goes after the last. Where two rows claim a
# legend's word or code, the later one has it.
TABLE = (
    CoverType(
        "water", None, "#1e90ff",
        words=("water body", "open water"),
        spoken="lake, pond, pool, reservoir, lagoon, river, stream, creek, brook, sea, ocean, loch, lochan, tarn, "
        "mere, dam, bay, waterhole, watercourse, waterway, waterbody, standing water, inland water, watery, "
        "impoundment, shore, shoreline, coast, coastline, waterline, underwater, h2o",
        events={
            "gained": "flood, flooded, flooding, floodwater, inundated, inundation, submerged, submergence, drowned, "
            "swamped, deluge, deluged, awash, go under, went under, gone under, goes under, overflow, engulfed",
            "lost": "dried, dries, drying, ran dry, run dry, dry out, dry up, drained, drawdown, dewatered",
        },
        kinds=r"(?:fresh|salt|sea|flood)?waters?(?: ?(?:bod(?:y|ies)|courses?|ways?))?|lakes?|rivers?|(?:fish ?)?ponds?"
        r"|reservoirs?|seas?|oceans?|lagoons?|estuar(?:y|ies)|canals?|streams?|creeks?|lochs?|bays?|aquaculture",
        codes={
            "worldcover": (80,), "dynamic-world": (0,), "esri": (1,), "corine": (511, 512, 521, 522, 523),
            "nlcd": (11,), "mapbiomas": (26, 31, 33), "jrc-seasonality": (12,), "jrc-transitions": (1, 2, 7),
            "jrc-yearly": (3,), "jrc-monthly": (2,), "jrc-extent": (1,), "jrc-occurrence": range(90, 101),
        },
    ),
    CoverType(
        "vegetation", "land", "#65d645", "group",
        spoken="veg, vegetated, green, greenery, green space, plant, plant life, plant growth, foliage, verdant",
        events={
            "gained": "regrowth, regrown, greened, greening, green up, revegetated, revegetation",
            "lost": "denuded, devegetated, devegetation",
        },
    ),
    CoverType(
        "forest", "vegetation", "#00a05a",
        words=("tree", "tree cover", "wood", "woodland"),
        spoken="forested, forestland, forestry, forrest, wooded, treed, canopy, timber, timberland, standing timber, "
        "standing trees, standing forest, jungle, rainforest, woodlot, copse, grove, spinney, stand",
        events={
            "lost": "deforested, deforestation, defor, clearing, cleared, clearance, clear cut, "
            "clear felled, clear felling, "
            "felled, felling, logged, logging, cutblock, cut down",
            "gained": "afforested, afforestation, reforested, reforestation",
        },
        kinds=r"(?:rain ?|cloud )?forest(?:s|ed|ry|land)?|trees?|wood(?:s|ed|lands?)?|mangroves?|conifer(?:s|ous)?"
        r"|(?:broad|needle) ?lea(?:f|ved)|deciduous|evergreen|jungle|(?:hard|soft)woods?|pines?|spruces?|firs?|larch"
        r"|oaks?|beech|birch|poplars?|eucalyptus|teak",
        codes={
            "worldcover": (10, 95), "dynamic-world": (1,), "esri": (2,), "corine": (311, 312, 313),
            "nlcd": (41, 42, 43), "mapbiomas": (1, 3, 4, 5, 6, 9, 49),
        },
    ),
    CoverType(
        "cropland", "vegetation", "#b5e550",
        words=("crop", "crop land", "farmland", "agriculture"),
        spoken="field, farm, farmed, farming, arable, agricultural, agri, ag, cultivated, cultivation, cropped, "
        "cropping, tillage, tilled, agricultural parcel, crop plot",
        kinds=r"crop(?:s|lands?)?|farm(?:s|ing|lands?)?|agricultur(?:e|al)|arable|cultivat(?:ed|ion)|padd(?:y|ies)|rice"
        r"|orchards?|vineyards?|fields?|irrigated land|fruit trees?|olive groves?|agro ?forestry|fallow|cereals?|wheat"
        r"|maize|corn|barley|oats|rye|sorghum|millet|soy(?:a|beans?)?|cotton|sugar ?(?:cane|beet)|potato(?:es)?"
        r"|rapeseed|canola|sunflowers?|cassava|vegetables?|coffee|tea|citrus",
        codes={
            "worldcover": (40,), "dynamic-world": (4,), "esri": (5,), "nlcd": (82,),
            "corine": (211, 212, 213, 221, 222, 223, 241, 242, 243, 244),
            "mapbiomas": (18, 19, 20, 35, 36, 39, 40, 41, 46, 47, 48, 62),
        },
    ),
    CoverType(
        "built-up", "land", "#ff3d71", title="built-up land",
        words=("built", "builtup", "built-up land", "built-up area", "building", "urban", "town"),
        spoken="city, village, hamlet, settlement, housing, house, home, development, developed, construction, "
        "urbanised, urbanized, urban fabric, built environment, impervious, sealed, artificial, habitation",
        events={
            "gained": "sprawl, urbanisation, urbanization, paved over, concreted, constructed",
            "lost": "demolished",
        },
        kinds=r"built(?: ?up)?|buildings?|urban|towns?|cit(?:y|ies)|settlements?|developed|artificial|impervious|sealed"
        r"|residential|industrial|commercial|roads?|streets?|highways?|rail(?:ways?)?|houses?|housing|roofs?|villages?"
        r"|suburbs?|(?:air)?ports?|factor(?:y|ies)|construction sites?|(?:treatment|power) (?:plants?|works)",
        codes={
            "worldcover": (50,), "dynamic-world": (6,), "esri": (7,), "corine": (111, 112, 121, 122, 123, 124, 133),
            "nlcd": (21, 22, 23, 24), "mapbiomas": (24, 75),
        },
    ),
    CoverType(
        "bare ground", "land", "#f2b84b",
        words=("bare", "bare soil", "bare land", "soil"),
        spoken="barren, dirt, earth, bald, exposed soil, exposed earth, exposed ground, exposed land, naked soil, "
        "naked earth, naked ground, open soil, laid bare",
        kinds=r"bare(?:land|ground|soil)?|barren|soils?|sands?|clay|gravel|rock[sy]?|deserts?|dunes?|beach(?:es)?"
        r"|quarr(?:y|ies)|mining|mineral extraction|dump sites?|sparse(?:ly)? vegetat(?:ed|ion)|(?:non|un) ?vegetated",
        codes={
            "worldcover": (60,), "dynamic-world": (7,), "esri": (8,), "corine": (131, 132, 331, 332, 333),
            "nlcd": (31,), "mapbiomas": (23, 25, 29, 30),
        },
    ),
    CoverType(
        "snow", "land", "#7df9ff",
        words=("ice",), spoken="snowy, snowpack, snowfield", events={"lost": "snowmelt"}, kinds=r"snow|ice|glaciers?",
        codes={
            "worldcover": (70,), "dynamic-world": (8,), "esri": (9,), "corine": (335,), "nlcd": (12,),
            "mapbiomas": (34,),
        },
    ),
    CoverType(
        "other land", "land", "#a8a29e", "remainder", kinds=r"others?|background|dry|(?:dry|up)?lands?",
        codes={
            "corine": (334,), "mapbiomas": (22,), "jrc-seasonality": range(12), "jrc-yearly": (1, 2),
            "jrc-transitions": (0, 3, 4, 5, 6, 8, 9, 10), "jrc-monthly": (1,), "jrc-extent": (0,),
            "jrc-occurrence": range(11),
        },
    ),
    CoverType("dry land seen by radar", "land", "#78716c", "remainder"),
    CoverType(
        "other vegetation", "vegetation", "#8a9a3b", "remainder",
        kinds=r"vegetation|vegetated|moss(?:es)?|lichens?|tundra|savann?ah?s?|rangelands?|urban green|green urban",
        codes={"worldcover": (100,), "esri": (11,), "corine": (141, 142), "nlcd": (73, 74),
               "mapbiomas": (10, 13, 14, 21)},
    ),
    CoverType(
        "grass", "vegetation", "#e3e27a",
        words=("grassland", "grass land"), spoken="grassy",
        kinds=r"grass(?:es|y|lands?)?|pastures?|meadows?|herbaceous|hay|sedges?|lawns?|prairies?|steppes?",
        codes={
            "worldcover": (30,), "dynamic-world": (2,), "esri": (3,), "corine": (231, 321), "nlcd": (71, 72, 81),
            "mapbiomas": (12, 15, 50),
        },
    ),
    CoverType(
        "shrub", "vegetation", "#b08a3e", title="shrubland",
        words=("shrubland", "scrub", "scrubland"),
        kinds=r"(?:shrub|scrub|bush|heath|moor)(?:e?s|lands?)?|sclerophyllous",
        codes={"worldcover": (20,), "dynamic-world": (5,), "esri": (6,), "corine": (322, 323, 324), "nlcd": (51, 52)},
    ),
    CoverType(
        "wetland", "vegetation", "#2bb5a8",
        words=("flooded vegetation",), spoken="wet land",
        kinds=r"wetlands?|(?:salt)?marsh(?:es|lands?)?|swamps?|bogs?|fens?|reeds?|peat(?:lands?|bogs?)?|salines"
        r"|(?:inter)?tidal flats?|flooded (?:veg(?:etation)?|grass(?:lands?)?)",
        codes={
            "worldcover": (90,), "dynamic-world": (3,), "esri": (4,), "corine": (411, 412, 421, 422, 423),
            "nlcd": (90, 95), "mapbiomas": (11, 32),
        },
    ),
    CoverType("cloud", None, "#c4b5fd", "mask", spoken="cloudy, clouded, cloudiness"),
    CoverType("land", None, "#ffe600", "group", title="dry land", spoken="dry, ground, terra firma, terrestrial"),
    CoverType(
        "burn scar", None, "#ff6a00", "mask", title="burnt ground",
        spoken="burn, burnt, burned, burning, fire, wildfire, bushfire, fire scar, fire damage, "
        "scorched, charred, blackened",
        events={"gained": "incinerated, torched, destroyed by fire, blaze, went up in smoke, went up in flames"},
    ),
)  # fmt: skip

# Words that leave a cover what it is. Any other word may not, as "former" and "solar" do not.
QUALIFIERS = (
    r"areas?|covers?|covered|class|zones?|surfaces?|ground|use|units?|fabric|networks?|formations?|fields?|spaces?"
    r"|patterns?|plantations?|outcrops?|associated land|mostly|mainly|permanent(?:ly)?|perennial|perpetual|annual"
    r"|open|closed|closed to open|dense|sparse|mixed|complex|transitional|(?:dis)?continuous|low|medium|high|tall|short"
    r"|dwarf|intensity|density|large|small|deep|shallow|clear|turbid|muddy|fresh|salt|brackish|inland|coastal|marine"
    r"|natural|semi natural|native|planted|managed|improved|primary|secondary|mature|young|old growth|woody|emergent"
    r"|(?:sub)?tropical|temperate|boreal|alpine|montane|lowland|riparian|rural|moist|humid|green|exposed|paved"
    r"|(?:non |not |un)?irrigated|rain ?fed|winter|spring|summer|row|berry"
)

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

_PLURALS = ((r"(?<=.[^aeiou])(?:ies|ie|y)$", "i"), (r"(?<=[^s])s$", ""), (r"(?<=[sxzh])e$", ""), (r"(?<=[^s])s$", ""))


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
