"""Which measure a request calls for, once its words are looked up, and that measure's own options."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from satquery.query.amend import OF_PATCHES
from satquery.query.model import Features, IndexOf
from satquery.query.quantities import INDICES, NAMED_RANGES
from satquery.reading import quantities
from satquery.reading.lookup import Measured
from satquery.reading.mentions import SHAPES, Mentions, is_noun, is_verb, of_kind
from satquery.reading.sides import level_of
from satquery.reading.tags import Tag
from satquery.reading.vocabulary import Statistic, layer_key

# Those that the model can ask for by itself. Any other statistic is reached by the words in its `spoken`.
OF_VALUES = ("mean", "median", "min", "max", "std", "percentile")
_SOMEWHERE = re.compile(
    r"\b(?:in|inside|within|on|along|outside|under|across|at|by|with|have|has|contain\w*) (?:\w+ )?$"
)
_LISTED = re.compile(r" ?(?:,|,? ?and(?: also)?|&|/|\+|±|\+/-|together with|as well as|plus)? ?(?:the )?")
_STEPS = re.compile(
    r"\b(?:steps?|every|intervals?|increments?|wide|bins? of|bands? of|bin size)\b|\d ?m? (?:bins|bands)"
)
_SIZE = re.compile(r"\b(?:size[sd]?|big|large|patch\w*)\b")
_SEVERITY = re.compile(r"\b(?:burn|fire)[- ]sev\w*", re.IGNORECASE)
_USUAL_BREAKS = (0.0, 0.2, 0.4, 0.6, 0.8)  # of a normalised difference, when the question gives none
_HIGHEST = {"greenest": True, "hottest": True, "warmest": True, "steepest": True, "highest": True}
_HIGHEST |= {"coldest": False, "coolest": False, "flattest": False, "lowest": False}


def with_severity(tags: Sequence[Tag], said: Mentions) -> list[Tag]:
    """ "Burn severity" is one name, whichever of its words the model took for what."""
    if not (found := _SEVERITY.search(said.text)) or not of_kind(tags, "breaks"):
        return list(tags)
    others = [tag for tag in tags if tag.end <= found.start() or found.end() <= tag.start]
    return [*others, Tag(*found.span(), "breaks")]


def with_superlatives(tags: Sequence[Tag], said: Mentions) -> list[Tag]:
    """ "Greenest" names a quantity and its high end: among the zones or dates, or else among the pixels."""
    added = []
    for tag in of_kind(tags, "quantity"):
        if (high := _HIGHEST.get(said.words(tag).lower().partition(" ")[0])) is None or of_kind(tags, "most", "least"):
            continue
        if of_kind(tags, "each", "dates"):
            added.append(Tag(tag.start, tag.end, "most" if high else "least"))
        elif not of_kind(tags, "stat"):
            added.append(Tag(tag.start, tag.end, "stat", meant=Statistic("max" if high else "min")))
    return [*tags, *added]


def statistics(ask: str, tags: Sequence[Tag], said: Mentions) -> list[Statistic]:
    """One for each that is listed. The words outrank the model's view of the whole sentence."""
    held = of_kind(tags, "stat")
    named = list(dict.fromkeys(tag.meant for tag in held))
    if len(named) == 2 and named[1].measure == "mean" and said.between(*held[:2]) == " ":
        said.give_up(*held)  # "the highest mean"
    if len(named) > 1 and not all(_LISTED.fullmatch(said.between(*two)) for two in pairwise(held)):
        said.give_up(*held)  # "the spread of the means"
        named = named[:1]
    of_values = ask in OF_VALUES or (
        any(not tag.meant.summed for tag in of_kind(tags, "quantity")) and not _levels(tags)
    )
    if ask in OF_PATCHES.values() or (held and not of_kind(tags, "quantity") and _SIZE.search(said.text.lower())):
        said.give_up(*(tag for tag in held if tag.meant.measure not in OF_PATCHES))
        found = [Statistic(OF_PATCHES[each.measure]) for each in named if each.measure in OF_PATCHES]
        return found or [Statistic(ask if ask in OF_PATCHES.values() else "mean_patch")]
    if not of_values or ask in ("ranges", "same"):
        is_a_rate = bool(of_kind(tags, "rate"))  # "on average, per year"
        said.give_up(*(tag for tag in held if not (is_a_rate and tag.meant.measure == "mean") and ask != "same"))
        return named if ask == "same" and named else [Statistic(ask)]
    if not named and ask == "percentile":
        said.give_up(Tag(0, len(said.text)))
        return [Statistic("mean")]
    return named or [Statistic(ask)]


def _levels(tags: Sequence[Tag]) -> list[Tag]:
    return of_kind(tags, "above", "below")


def measured_layer(measure: str, tags: Sequence[Tag], said: Mentions) -> Tag | None:
    """The vector layer whose features are asked about, as against one that only says where."""
    nouns = [tag for tag in tags if is_noun(tag) and not (tag.scope or tag.negated)]
    layers = [tag for tag in nouns if tag.kind in SHAPES]
    if measure == "length":
        return next(iter(of_kind(layers, "lines") or layers), None)
    grounds = (
        [tag for tag in nouns if tag.kind not in SHAPES and not tag.role and tag.start < layers[0].start]
        if layers
        else []
    )
    return next((tag for tag in layers if not (grounds and _SOMEWHERE.search(said.before(tag)))), None)


def is_ground(layer: Tag) -> bool:
    return layer.kind == "polygons" and layer_key(layer.meant.name) != "buildings"


def is_a_start(date: Tag, said: Mentions) -> bool:
    """Whether a change is since that date, and not up to it."""
    return date.scope == "base" or not re.search(
        r"\b(?:by|as of|until|till|up to|in|on|during|at) (?:the )?$", said.before(date)
    )


def of_layer(measure: str, layer: Tag, tags: Sequence[Tag], said: Mentions) -> tuple[str, Features | None]:
    """Lines are measured, and points and footprints counted. Other polygons are ground like any other."""
    features = Features(name=layer.meant.name, field=layer.meant.field, equals=layer.meant.equals)
    in_area = any(quantities.is_area_unit(said.words(tag)) for tag in of_kind(tags, "unit"))
    if measure in ("count", "length"):
        return "features" if measure == "count" else "length", features
    if measure in ("area", "map") and layer.kind != "polygons":
        said.give_up(*([layer] if in_area else []))
        return "length" if layer.kind == "lines" else "features", features
    if measure == "map" and not (is_ground(layer) or in_area):
        return "features", features
    if measure in ("net", *OF_PATCHES.values()) and not is_ground(layer):
        said.give_up(layer)  # it would be of the pixels that they touch, and not of the features
    return measure, None


def breaks(tags: Sequence[Tag], said: Mentions, quantity: Measured | None) -> dict[str, Any]:
    """`breaks`, with the `index` that named ranges divide."""
    held = of_kind(tags, "breaks")
    words = " , ".join(map(said.words, held))
    if "sev" in said.text.lower() and not quantities.numbers(words) and (not quantity or quantity.name == "nbr"):
        name = "burn severity"
        return {"breaks": name, "index": IndexOf(name=NAMED_RANGES[name].quantity, on="difference")}
    unit, normalised = re.sub(r"^.*\d", "", words), bool(quantity and quantity.name in INDICES)
    found = [level_of(number + unit, quantity) for number in quantities.numbers(words)]
    values = sorted({value for value in found if value is not None})
    if len(values) == 1 and (_STEPS.search(said.text.lower()) or re.search(r"class|bin|equal|group", words)):
        steps = int(1 / values[0]) if normalised and 0.07 < values[0] < 1 else 0
        values = [round(values[0] * step, 6) for step in range(-steps, steps + 1) if abs(values[0] * step) < 1] * bool(
            steps
        )
    elif not held and normalised:
        values = list(_USUAL_BREAKS)
    if None in found or not 0 < len(values) <= 30:
        said.give_up(*(held or [Tag(0, len(said.text))]))
        return {}
    return {"breaks": tuple(values)}


def factor(tags: Sequence[Tag], said: Mentions, *, less: bool) -> float | None:
    """How many times the second side the first is said to be. With `less`, it is said to be under that."""
    if not (held := of_kind(tags, "factor")):
        return None
    tag, words = held[0], " ".join(map(said.words, held))
    value = quantities.times(words)
    if value is None or value <= 0:
        said.give_up(*held)
        return None
    of_a_verb = any(is_verb(each) or each.role for each in tags)
    relative = re.search(r"\bby (?:\w+ ){0,3}$", said.before(tag)) or not re.match(
        r" (?:of|the|as)\b", said.text[tag.end :]
    )
    if quantities.is_percent(words):
        value /= 100
    if (quantities.is_percent(words) or (value < 1 and of_a_verb and "halv" not in words.lower())) and relative:
        value = 1 - value if less else 1 + value
    elif less and value > 1 and (of_a_verb or any(each.start > tag.start for each in of_kind(tags, "least"))):
        value = 1 / value  # "three times smaller"
    if value <= 0:
        said.give_up(*held)
    return value if value > 0 else None
