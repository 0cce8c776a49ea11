"""From a measure and tagged words to queries. A tag that finds no place is listed in `unread`, never dropped."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

from satquery.errors import SatQueryError
from satquery.query.meaning import never_overlap
from satquery.query.measures import BY_ZONE, STATISTICS
from satquery.query.model import FACTS, Change, Cover, MeasureName, Query, Selection, Thing
from satquery.query.tree import as_cover, changed, is_about_change, on_image, rewritten
from satquery.reading import quantities
from satquery.reading.mentions import Mentions, is_noun, is_verb, is_when, of_kind
from satquery.reading.sides import Side, side
from satquery.reading.tags import CHANGES, INDEX_NAMES, MOVES, Tag

# Patches of a cover are no count of these.
_SINGLE_THINGS = re.compile(r"(?:\w+ )?(?:buildings|houses|homes|roofs|rooftops|trees|structures|dwellings)")
_OF_GROUND = re.compile(
    r"\b(?:patch|area|cluster|block|stand|group|clump|site|region|piece|polygon|bit|spot|place|zone)"
)
_MOST_PATCHES = re.compile(r"\bfewest\b|\bmost (?:[\w-]+ ){0,3}(?:patches|lakes|ponds|clearings|sites)\b")
_ON_BOTH = re.compile(r"\b(?:that|which|still|also|both|was|were|is|are|but|not)\b")
_ALL_COVERS = re.compile(r"\bland[- ]?(?:cover|use)|\blulc\b|\bclasses\b|\bcover types\b")
_WHOLE_IMAGE = re.compile(r"\b(?:image|scene|picture|tile|photo|raster|file|footprint|everything)\b")
_CATEGORIES: tuple[Callable[[Tag], bool], ...] = (
    lambda tag: is_noun(tag) or tag.kind in (*INDEX_NAMES, "above", "below") or tag.role in MOVES,
    is_verb,
    is_when,
    lambda tag: tag.kind in ("part", "zone", "zones"),
    lambda tag: tag.kind in ("over", "under", "largest", "smallest", "within", "outside"),
)


def assemble(text: str, ask: str, tags: Sequence[Tag]) -> list[Query]:
    """Usually one query; one for each date if a figure is asked for two."""
    said = Mentions(text, of_kind(tags, "unread", "ref"))
    if cannot := of_kind(tags, "cannot"):
        return [Query(measure="open", beyond=", ".join(dict.fromkeys(map(said.words, cannot))))]
    try:
        return _queries(said, ask, [tag for tag in tags if tag.kind not in ("unread", "ref")])
    except (SatQueryError, ValueError):  # more conditions than a query holds
        return [Query(measure="map", unread=[text])]


def common_fields(said: Mentions, measure: str | None, tags: Sequence[Tag]) -> dict[str, Any]:
    """The answer's unit, and whether it is by zone. `measure` is None where a follow-up keeps the last."""
    fields: dict[str, Any] = {}
    for tag in of_kind(tags, "unit"):
        unit = quantities.answer_unit(said.words(tag))
        if unit is None or fields.get("unit", unit) != unit:
            said.give_up(tag)
        elif not tag.negated and (unit != "percent" or measure != "share"):
            fields["unit"] = unit
    if by_zone := of_kind(tags, "most", "least") or of_kind(tags, "each"):
        if measure is None or (measure in BY_ZONE and (measure != "covers" or by_zone[0].kind == "each")):
            fields["per_zone"] = by_zone[0].kind
        elif by_zone[0].kind == "each":
            said.give_up(*by_zone)
    return fields


def _queries(said: Mentions, ask: str, tags: list[Tag]) -> list[Query]:
    whens = [on for tag in tags if is_when(tag) and (on := said.image(tag))]
    one_image = whens[0] if len(set(whens)) == 1 else None
    if ask in FACTS:
        return [Query.model_validate({"measure": "fact", "fact": ask, "on": one_image})]
    things = [Thing(words=said.words(tag)[:200]) for tag in of_kind(tags, "thing") if not tag.negated]
    if ask in ("open", "describe") and not any(tag.role for tag in tags):
        prompt = said.text if ask == "open" else None
        if ask == "open" or things:
            return [Query(measure=cast(MeasureName, ask), where=next(iter(things), None), prompt=prompt, on=one_image)]
    measure, tags = _measure(ask, tags, said), _without_echo(tags, said) if ask != "larger" else tags
    if measure == "count" and not _OF_GROUND.search(said.text.lower()):
        tags = [_as_thing(tag, said) for tag in tags]

    fields = common_fields(said, measure, tags)
    if fields.get("unit") == "percent" and measure != "net":
        measure = "share" if measure in ("area", "map") else measure
        del fields["unit"]
    if measure == "area" and "per_zone" in fields and "unit" not in fields and _MOST_PATCHES.search(said.text.lower()):
        measure = "count"
    main, anchors, base = ([tag for tag in tags if tag.scope == scope] for scope in ("", "near", "base"))
    if "per_zone" in fields:
        main, base = ([tag for tag in each if tag.kind != "zones"] for each in (main, base))
    if measure == "share":
        first, fields["of"] = _share(said, main, anchors, base)
    elif measure == "larger":
        first, fields["of"] = _comparison(said, main, anchors, base)
        measure = measure if fields["of"] else "area"
    else:
        both = sorted([*main, *base], key=lambda tag: tag.start)
        first = side(
            both,
            said,
            anchors,
            statistic=measure in STATISTICS,
            table=measure == "transitions",
            any_way=measure == "describe",
        )
    where = first.selection()
    if measure == "larger" and of_kind(tags, "least"):
        where, fields["of"] = fields["of"], where

    if first.index and measure not in STATISTICS and measure != "larger":
        measure, fields["of"] = "mean", None  # an index with no level selects nothing, so its values are meant
        if fields.get("unit") or ask in ("count", "share"):
            said.give_up(*of_kind(tags, *INDEX_NAMES))
    if measure in STATISTICS and first.index:
        fields["index"] = first.index
        if any(tag.role == "fell" for tag in tags):  # the sharpest drop is the lowest difference
            measure = {"max": "min", "min": "max"}.get(measure, measure)
    elif measure in STATISTICS:
        measure = "area"
        said.give_up(Tag(0, len(said.text)))
    if measure == "net":
        where = on_image(rewritten(where, as_cover), None)
        if where is None or isinstance(where, Change):
            measure, where, fields = "transitions", None, {}
        said.dates += [on for on in whens if on[-1].isdigit()]
        first.images = []
    needs_ground = measure in ("share", "count", "presence", "map") or (
        measure == "area" and not (fields.get("per_zone") or _WHOLE_IMAGE.search(said.text.lower()))
    )
    if where is None and needs_ground:
        said.give_up(*([] if said.lost else [Tag(0, len(said.text))]))
        measure, fields = "map", {}  # which has no value: the whole image's area would pass for one

    dates = tuple(dict.fromkeys(said.dates))[:8]
    query = Query.model_validate(
        {"measure": measure, "where": where, "dates": dates, "unread": said.unread(), **fields}
    )
    if is_about_change(query) or not first.images:
        return [query]
    return [_on(query, on) for on in first.images]


def _measure(ask: str, tags: Sequence[Tag], said: Mentions) -> str:
    moving = any(tag.role in (*CHANGES, "from", "to") for tag in tags)
    if ask == "larger" and moving and of_kind(tags, "thing"):
        return "presence"
    has_ground = any(is_noun(tag) or tag.kind in INDEX_NAMES for tag in tags)
    if ask in ("map", "area") and not (has_ground or moving) and _ALL_COVERS.search(said.text.lower()):
        return "covers"
    if ask == "same":
        return "area"
    if ask == "open" or (ask == "covers" and moving and not any(map(is_noun, tags))):
        return "describe" if ask == "open" else "transitions"
    one_sided = ask in ("describe", "net") or (ask == "larger" and not any(tag.scope == "base" for tag in tags))
    if one_sided and of_kind(tags, *INDEX_NAMES) and not of_kind(tags, "above", "below"):
        return "mean"
    return ask


def _without_echo(tags: list[Tag], said: Mentions) -> list[Tag]:
    """ "The water in 2020 and the water in 2024" is one cover for each date, not the ground that is water in both."""
    nouns = [tag for tag in tags if is_noun(tag)]
    if len(nouns) != 2 or sum(map(is_when, tags)) != 2 or any(tag.role or tag.scope or tag.negated for tag in tags):
        return tags
    echoed = nouns[0].kind == nouns[1].kind and not _ON_BOTH.search(said.between(*nouns))
    return [tag for tag in tags if tag is not nouns[1]] if echoed else tags


def _as_thing(tag: Tag, said: Mentions) -> Tag:
    single = tag.kind in ("built", "forest") and _SINGLE_THINGS.fullmatch(said.words(tag).lower())
    return replace(tag, kind="thing") if single else tag


def _on(query: Query, on: str) -> Query:
    where = on_image(query.where, on, unset_only=True)
    index = query.index and query.index.model_copy(update={"on": query.index.on or on})
    of = on_image(query.of, on, unset_only=True)
    dated = index or any(getattr(each, "on", None) for each in changed(query, where=where, of=of).selections())
    return changed(query, where=where, of=of, index=index, on=None if dated else on)


def _share(said: Mentions, main: list[Tag], anchors: list[Tag], base: list[Tag]) -> tuple[Side, Selection | None]:
    nouns = [[tag for tag in each if is_noun(tag)] for each in (main, base)]
    base_near = bool(of_kind(base, "within", "outside"))
    # A size or a distance with no noun of its own is said of the whole's: "what share of the forest is in big patches".
    sized = of_kind(main, "over", "under", "largest", "smallest") and not nouns[0] and not any(map(is_verb, main))
    own = [*main, *(tag for tag in base if sized and not of_kind([tag], "over", "under", "largest", "smallest"))]
    whole_on = next((on for tag in base if is_when(tag) and (on := said.image(tag))), None)
    table = bool(nouns[1]) and not any(map(is_verb, main))
    part = side(own, said, () if base_near else anchors, lent=nouns[1], table=table)

    # What was lost or kept is a share of what there was; what is new, of what there is.
    changes = part.found.changes
    if any(tag.role == "gained" for tag in base) and not part.found.over_time:
        part = side(own, said, () if base_near else anchors, default_on="earlier")  # what the flood fell on
    fresh = (
        changes
        and all(c.how == "gained" for c in changes)
        and {t.kind for t in nouns[1]} <= {t.kind for t in nouns[0] or nouns[1]}
    )
    dated = [on for each in part.found.conditions if (on := getattr(each, "on", None))]
    on = ("later" if fresh else "earlier") if part.found.over_time or part.found.free_verbs else None
    if on and dated == ["earlier"] and not changes:
        on = "later"  # "what share of the fields used to be forest"
    on = on or next(iter([*dated, *part.images]), None)
    whole = side(base, said, anchors if base_near else (), lent=nouns[0], default_on=on, table=bool(on))
    if whole_on and not whole.ground and not part.found.over_time:
        part.images = part.images or [whole_on]
    if part.ground and part.places and not whole.places and not sized:
        whole.places, part.places = part.places, part.places if part.limits else []
    where, of = part.selection(), whole.selection()
    if where and of and never_overlap(where, of):
        said.give_up(*base)  # a ratio of two grounds, which is no share
    return part, of


def _differ(pair: list[Tag], said: Mentions) -> bool:
    """Whether the two could be the sides of a comparison: "new … appeared" says one thing twice."""
    one, other = pair
    named = one.kind in ("part", "zone", "date") and said.words(one) != said.words(other)
    return not of_kind(pair, "above", "below") and (named or (one.kind, one.role) != (other.kind, other.role))


def _comparison(said: Mentions, main: list[Tag], anchors: list[Tag], base: list[Tag]) -> tuple[Side, Selection | None]:
    if not base:
        for belongs in _CATEGORIES[:4]:
            if len(found := [tag for tag in main if belongs(tag)]) == 2 and _differ(found, said):
                main, base = [tag for tag in main if tag is not found[1]], [found[1]]
                break
    if not base:
        first = side(main, said, anchors)
        if len(first.found.changes) == 1 and (change := first.found.changes[0]).cover and change.how != "kept":
            order = ("earlier", "later") if change.how == "lost" else ("later", "earlier")
            one, other = (
                replace(
                    first, ground=[Cover(name=change.cover, on=on) if each == change else each for each in first.ground]
                )
                for on in order
            )
            return one, other.selection()
        said.give_up(Tag(0, len(said.text)))
        return first, None

    # Each side takes from the other whatever it does not say itself.
    whole_sides = all(any(map(_CATEGORIES[0], each)) for each in (main, base))
    shared = [belongs for belongs in _CATEGORIES if not (whole_sides and belongs is _CATEGORIES[-1])]
    only_base_dated = any(map(is_when, base)) and not any(map(is_when, main)) and not whole_sides
    sides = []
    for own, rest in ((main, base), (base, main)):
        has_change = any(tag.role in CHANGES for tag in own)
        lacking = [
            b
            for b in shared
            if not any(map(b, own)) and not (b is is_when and only_base_dated) and not (b is is_verb and has_change)
        ]
        tags = sorted([*own, *(tag for tag in rest if any(b(tag) for b in lacking))], key=lambda tag: tag.start)
        if not any(map(is_noun, own)) and any(map(is_verb, own)):
            tags = [replace(tag, role="") if is_noun(tag) else tag for tag in tags]  # "more flooded than dried up"
        on = ("earlier" if of_kind(base, "later") else "later") if only_base_dated else None
        sides.append(side(tags, said, anchors if of_kind(tags, "within", "outside") else (), default_on=on))
    if sides[0].selection() in (None, sides[1].selection()):
        said.give_up(*base)
    if any(each.index for each in sides):  # two means, where only areas can be compared
        said.give_up(*of_kind([*main, *base], *INDEX_NAMES))
    return sides[0], sides[1].selection()
