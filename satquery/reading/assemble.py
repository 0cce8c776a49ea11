"""From a measure and tagged words to queries. A tag that finds no place is listed in `unread`, never dropped."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from satquery.errors import SatQueryError
from satquery.query.images import date_parts
from satquery.query.measures import MEASURES, STATISTICS
from satquery.query.model import FACTS, Change, Features, Point, Query, Thing
from satquery.query.tree import as_cover, changed, is_about_change, on_image, rewritten
from satquery.reading import comparisons, groups, quantities, reductions
from satquery.reading.mentions import SHAPES, Mentions, is_noun, is_when, of_kind
from satquery.reading.reference import as_earlier, on_reference
from satquery.reading.sides import Side, side
from satquery.reading.tags import CHANGES, Tag
from satquery.reading.vocabulary import Statistic, is_single_object

_OF_GROUND = re.compile(
    r"\b(?:patch|area|cluster|block|stand|group|clump|site|region|piece|polygon|bit|spot|place|zone)"
)
_MOST_PATCHES = re.compile(
    r"\bfewest\b(?! (?:hect|acre|sq|ha\b|km))|\bmost (?:[\w-]+ ){0,3}(?:patches|lakes|ponds|clearings|sites)\b"
)
_ON_BOTH = re.compile(r"\b(?:that|which|still|also|both|was|were|is|are|but|not)\b")
_ALL_COVERS = re.compile(r"\bland[- ]?(?:cover|use)|\blulc\b|\bclasses\b|\bcover types\b")
_WHOLE_IMAGE = re.compile(r"\b(?:image|scene|picture|tile|photo|raster|file|footprint|everything)\b")
_OF_ITS = re.compile(r"\bof (?:its|their) $")
_WHICH = re.compile(
    r"\b(?:which|who)\b(?! (?:is|was|are|were) (?!bigger|larger|smaller|greener|worse|more|less))", re.IGNORECASE
)
_COUNTS = re.compile(r"number|many|count|few|#|\bno\.")
_TWO_SIDED = ("larger", "ratio")
_NEEDS_GROUND = ("share", "count", "presence", "map", "mean_patch", "median_patch", "frequency", "onset")
_OF_FIGURES = ("dates", "starts", "ends", "trend", "breaks", "quantity")
_OTHER_END = {"max": "min", "min": "max"}


def assemble(text: str, ask: str, tags: Sequence[Tag]) -> list[Query]:
    """Usually one query; one for each date or statistic if a figure is asked for several."""
    tags = reductions.with_severity(tags, Mentions(text))
    said = Mentions(text, of_kind(tags, "unread", "ref", "drop"))
    if cannot := of_kind(tags, "cannot"):
        return [Query(measure="open", beyond=", ".join(dict.fromkeys(map(said.words, cannot))))]
    own = reductions.with_superlatives([tag for tag in tags if tag.kind not in ("unread", "ref", "drop")], said)
    named = of_kind(own, "reference")
    own = as_earlier(own, said)
    try:
        found = [q for each in reductions.statistics(ask, own, said) for q in _queries(said, each, own)]
        return [on_reference(query, said.words(named[0])) for query in found] if named else found
    except (SatQueryError, ValueError):  # more conditions than a query holds, or ones that do not go together
        return [Query(measure="map", unread=[text])]


def common_fields(said: Mentions, measure: str | None, tags: Sequence[Tag]) -> dict[str, Any]:
    """The answer's unit, its rate and its groups. `measure` is None where a follow-up keeps the last."""
    fields = groups.grouping(said, measure, tags)
    for tag in of_kind(tags, "unit"):
        unit = quantities.answer_unit(words := said.words(tag))
        if measure == "length":
            said.give_up(*([] if quantities.unit_in(words) == ("kilometer", False) else [tag]))
        elif measure in STATISTICS and measure != "ranges":
            own = [each.meant.unit for each in of_kind(tags, "quantity")]
            said.give_up(*([] if any(quantities.is_unit(words, each) for each in own) else [tag]))
        elif unit is None or fields.get("unit", unit) != unit:
            said.give_up(tag)
        elif not tag.negated and (unit != "percent" or measure != "share"):
            fields["unit"] = unit
    for tag in of_kind(tags, "rate"):
        per = quantities.period(said.words(tag))
        if per is None or (measure and "per" not in MEASURES[measure].takes):
            said.give_up(tag)
        elif fields.get("per_date") != "trend":  # which is by the year already
            fields["per"] = "month" if "month" in (per, fields.get("per")) else per
    return fields


def _queries(said: Mentions, wanted: Statistic, tags: list[Tag]) -> list[Query]:
    ask = wanted.measure
    whens = [
        on for tag in tags if is_when(tag) and not (tag.negated and tag.kind == "date") and (on := said.image(tag))
    ]
    one_image = whens[0] if len(set(whens)) == 1 else None
    if ask in FACTS and not of_kind(tags, "most", "least", "starts", "ends"):
        return [Query.model_validate({"measure": "fact", "fact": ask, "on": one_image})]
    things = [Thing(words=said.name(tag)) for tag in of_kind(tags, "thing") if not tag.negated]
    if ask in ("open", "describe") and not any(tag.role or tag.kind in _OF_FIGURES for tag in tags):
        prompt = said.text if ask == "open" else None
        if ask == "open" or things:
            return [
                Query(measure=ask, where=next(iter(things), None), prompt=prompt, on=one_image, unread=said.unread())
            ]
    if ask == "larger" and len(of_kind(tags, "zone")) > 1 and _WHICH.search(said.text) and not of_kind(tags, "factor"):
        rank = [] if of_kind(tags, "least") else [Tag(0, 0, "most")]  # the answer is a name, and no yes or no
        ask = "mean" if of_kind(tags, "quantity") and not of_kind(tags, "above", "below") else "area"
        tags = [*(replace(tag, scope="") if tag.scope == "base" else tag for tag in tags), *rank]
    measure, tags = _measure(ask, tags, said), _without_echo(tags, said) if ask not in _TWO_SIDED else tags
    options: dict[str, Any] = {} if wanted.rank is None else {"rank": wanted.rank}
    if layer := reductions.measured_layer(measure, tags, said):
        measure, options["layer"] = reductions.of_layer(measure, layer, tags, said)
        tags = [tag for tag in tags if tag is not layer or not options["layer"]]
        said.give_up(
            *(tag for tag in tags if options["layer"] and tag.kind in SHAPES and _are_listed(tag, layer, said))
        )
    elif measure == "length":
        # Dispatch then says which layer is lacking.
        if not (lacking := next(iter(of_kind(tags, "thing")), None)):
            return [Query(measure="map", unread=said.unread() or [said.text])]
        options["layer"], tags = Features(name=said.name(lacking)), [tag for tag in tags if tag is not lacking]
    mass = any(isinstance(tag.meant, str) or said.words(tag).lower() == "trees" for tag in tags if is_noun(tag))
    if measure == "count" and mass and of_kind(tags, "most", "least") and not _COUNTS.search(said.text.lower()):
        measure = "area"  # "the most trees" is the most ground under them
    if measure == "count" and not _OF_GROUND.search(said.text.lower()):
        tags = [_as_thing(tag, said) for tag in tags]
    if measure == "area" and not options.get("layer") and any(groups.is_a_share(said.words(t)) for t in _picks(tags)):
        measure = "share"
    if measure == "share" and not any(tag.scope == "base" for tag in tags):
        tags = [
            replace(tag, scope="base") if is_noun(tag) and _OF_ITS.search(said.before(tag)) else tag for tag in tags
        ]

    fields = options | common_fields(said, measure, tags)
    if fields.get("unit") == "percent" and measure != "net":
        measure = "share" if measure in ("area", "map", "ratio") else measure
        said.give_up(*([] if measure in ("share", "frequency") else of_kind(tags, "unit")))
        del fields["unit"]
    if measure == "area" and "per_zone" in fields and "unit" not in fields and _MOST_PATCHES.search(said.text.lower()):
        measure = "count"
    main, anchors, base = ([tag for tag in tags if tag.scope == scope] for scope in ("", "near", "base"))
    if "per_zone" in fields:
        main, base = ([tag for tag in each if tag.kind != "zones"] for each in (main, base))
    if measure == "share":
        first, fields["of"] = comparisons.share(said, main, anchors, base)
        where = first.selection()
    elif measure in _TWO_SIDED:
        first, where, more = comparisons.compared(said, measure, main, anchors, base)
        fields |= more
        measure = measure if fields["of"] else "area"
    else:
        both = sorted([*main, *base], key=lambda tag: tag.start)
        statistic, table = measure in STATISTICS, measure == "transitions"
        before = "earlier" if measure == "ranges" and "sever" in said.text.lower() else None  # what the fire fell on
        first = side(
            both, said, anchors, default_on=before, statistic=statistic, table=table, any_way=measure == "describe"
        )
        where = first.selection()
    said.give_up(*(of_kind(tags, "factor") if measure != "larger" else []))

    measure = _of_quantity(measure, first, fields, tags, said)
    if measure == "transitions":
        said.dates += filter(date_parts, whens)
    if measure == "net":
        if any(groups.is_a_share(said.words(tag)) for tag in _picks(tags)):
            fields["unit"] = "percent"
        where = on_image(rewritten(where, as_cover), None)
        if where is None or isinstance(where, Change):
            measure, where, fields = "transitions", None, {}
        said.dates += filter(date_parts, whens)
        first.images = []
    measure = _with_pick(measure, fields, tags, said)
    if measure == "mean" and isinstance(where, Point) and "per_zone" not in fields:
        measure = "value"
    needs_ground = measure in _NEEDS_GROUND or (
        measure == "area" and not (fields.get("per_zone") or _WHOLE_IMAGE.search(said.text.lower()))
    )
    if where is None and needs_ground:
        said.give_up(*([] if said.lost else [Tag(0, len(said.text))]))
        measure, fields = "map", {}  # which has no value: the whole image's area would pass for one

    if (fields.get("per_date") or MEASURES[measure].reads == "dates") and (named := list(filter(date_parts, whens))):
        said.dates, first.images, where = [*said.dates, *named], [], on_image(where, None)  # they bound the series
        if (index := fields.get("index")) and index.on != "difference":
            fields["index"] = index.model_copy(update={"on": None})
        fields["of"] = on_image(fields.get("of"), None)
    dates = tuple(dict.fromkeys(said.dates))[:8]
    ends = [tag for tag in of_kind(tags, "date") if not reductions.is_a_start(tag, said)]
    if len(dates) == len(ends) == 1 and measure != "transitions" and not fields.get("per_date"):
        fields["on"] = dates[0]  # "flooded in May" ends in May, where "since May" begins there
    query = Query.model_validate(
        {"measure": measure, "where": where, "dates": dates, "unread": said.unread(), **fields}
    )
    if is_about_change(query) or not first.images:
        return [query if is_about_change(query) else query.model_copy(update={"on": None})]
    return [_on(query, on) for on in first.images]


def _picks(tags: Sequence[Tag]) -> list[Tag]:
    return of_kind(tags, "more", "fewer")


def _are_listed(one: Tag, other: Tag, said: Mentions) -> bool:
    return bool(re.fullmatch(r" ?(?:,|and|or|&|/|\+) ?", said.between(one, other)))


def _measure(ask: str, tags: Sequence[Tag], said: Mentions) -> str:
    moving = any(tag.role in (*CHANGES, "from", "to") for tag in tags)
    measured = [tag for tag in of_kind(tags, "quantity") if not tag.scope]
    if any(tag.meant.summed for tag in measured) and ask in ("count", "area", "map", "mean", "same", "presence"):
        said.give_up(*of_kind(tags, "stat"))
        return "sum"
    if of_kind(tags, "breaks"):
        return "ranges"
    if of_kind(tags, "factor") and ask in ("presence", "same", "net", "area"):
        return "larger"
    if ask == "larger" and moving and of_kind(tags, "thing"):
        return "presence"
    has_ground = any(is_noun(tag) or tag.kind == "quantity" for tag in tags)
    if ask in ("map", "area") and not (has_ground or moving) and _ALL_COVERS.search(said.text.lower()):
        return "covers"
    over_time = of_kind(tags, "dates", "starts", "ends", "trend")
    if ask == "same" or ask in FACTS or (over_time and ask in ("open", "describe", "map")):
        return "area"
    if ask == "open" or (ask == "covers" and moving and not any(map(is_noun, tags))):
        return "describe" if ask == "open" else "transitions"
    one_sided = ask in ("describe", "net") or (ask == "larger" and not any(tag.scope == "base" for tag in tags))
    if one_sided and measured and not of_kind(tags, "above", "below"):
        return "mean"
    return ask


def _of_quantity(measure: str, first: Side, fields: dict[str, Any], tags: list[Tag], said: Mentions) -> str:
    """The measure, once `fields` hold the quantity that is named for its own sake."""
    named = of_kind(tags, "quantity")
    if first.index and measure not in STATISTICS and measure not in _TWO_SIDED:
        summed = any(tag.meant.summed for tag in named)
        if fields.get("unit") or summed or measure not in ("area", "map", "describe", "presence"):
            said.give_up(*named)
        measure, fields["of"] = "mean", None  # with no level it selects nothing, so its values are meant
        fields.pop("layer", None)
    if measure not in STATISTICS:
        return measure
    fields["index"] = first.index
    if measure != "sum":
        said.give_up(*(tag for tag in named if tag.meant.summed))
    if measure == "ranges":
        fields |= reductions.breaks(tags, said, _meant(fields, tags))
        measure = measure if "breaks" in fields else "mean"
    if fields.get("breaks") != "burn severity" and first.index:
        said.give_up(*(tag for tag in named if tag.meant.reversed and tag.meant.name == first.index.name))
    if fields["index"] is None:
        said.give_up(*([] if said.lost else [Tag(0, len(said.text))]))
        for name in ("rank", "breaks"):
            fields.pop(name, None)
        return "area"
    if any(tag.role == "fell" for tag in tags):  # the sharpest drop is the lowest difference
        said.give_up(*(of_kind(tags, "stat") if measure == "percentile" else []))
        return _OTHER_END.get(measure, measure)
    return measure


def _meant(fields: dict[str, Any], tags: Sequence[Tag]) -> Any:
    index, held = fields.get("index"), (tag.meant for tag in of_kind(tags, "quantity"))
    return next((each for each in held if index and (each.name, each.layer) == (index.name, index.layer)), None)


def _with_pick(measure: str, fields: dict[str, Any], tags: list[Tag], said: Mentions) -> str:
    ranked = {fields.get("per_zone"), fields.get("per_date")} & {"most", "least", "trend", "first", "last"}
    grouped = fields.get("per_zone") or fields.get("per_date")
    if measure in ("presence", "map") and (ranked or (grouped and _picks(tags))):
        measure = "share" if any(groups.is_a_share(said.words(tag)) for tag in _picks(tags)) else "area"
    if not (grouped and MEASURES[measure].is_figure) or fields.get("per_date") == "trend":
        said.give_up(*_picks(tags))
    elif found := groups.limits(said, tags, measure, fields.get("unit", "ha"), _meant(fields, tags)):
        fields["pick"] = fields.get("pick", {}) | found
    signed = measure == "net" or (measure in STATISTICS and fields["index"].on == "difference")
    if signed and any(tag.role == ("lost" if measure == "net" else "fell") for tag in tags):
        groups.turn_over(fields)  # the greatest loss is the lowest figure
    return measure


def _without_echo(tags: list[Tag], said: Mentions) -> list[Tag]:
    """ "The water in 2020 and the water in 2024" is one cover for each date, not the ground that is water in both."""
    nouns = [tag for tag in tags if is_noun(tag)]
    if len(nouns) != 2 or sum(map(is_when, tags)) != 2 or any(tag.role or tag.scope or tag.negated for tag in tags):
        return tags
    echoed = nouns[0].kind == nouns[1].kind and not _ON_BOTH.search(said.between(*nouns))
    return [tag for tag in tags if tag is not nouns[1]] if echoed else tags


def _as_thing(tag: Tag, said: Mentions) -> Tag:
    single = tag.kind in ("built-up", "forest") and is_single_object(said.words(tag))
    return replace(tag, kind="thing") if single else tag


def _on(query: Query, on: str) -> Query:
    where = on_image(query.where, on, unset_only=True)
    seen = query.index and not query.index.layer
    index = query.index.model_copy(update={"on": query.index.on or on}) if query.index and seen else query.index
    of = on_image(query.of, on, unset_only=True)
    dated = seen or any(getattr(each, "on", None) for each in changed(query, where=where, of=of).selections())
    return changed(query, where=where, of=of, index=index, on=None if dated else on)
