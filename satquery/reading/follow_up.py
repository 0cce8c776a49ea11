"""From a follow-up's tagged words to what it changes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from satquery.query.amend import Amendment
from satquery.query.images import date_parts
from satquery.query.measures import STATISTICS
from satquery.query.model import FACTS, Features, How, Index, IndexOf, Patches, Query
from satquery.query.quantities import unit_of
from satquery.query.tree import is_about_change
from satquery.reading import groups, quantities, reductions
from satquery.reading.assemble import common_fields
from satquery.reading.drops import meanings_of
from satquery.reading.lookup import Measured
from satquery.reading.mentions import Mentions, is_noun, is_verb, is_when, of_kind
from satquery.reading.sides import bounds, distances, patch_limits, places, side
from satquery.reading.tags import MOVES, Tag

_HOW: dict[str, How] = {
    "lost": "lost",
    "gained": "gained",
    "kept": "kept",
    "changed": "any",
    "fell": "lost",
    "rose": "gained",
}
_NOT_HOW: dict[str, How] = {"lost": "kept", "gained": "kept", "kept": "lost", "changed": "kept"}
_LOCATES = re.compile(r"\b(?:in|inside|within|on|along|outside|at) (?:\w+ )?$")


def amendment(text: str, ask: str, tags: Sequence[Tag], last: Query) -> Amendment:
    said = Mentions(text, of_kind(tags, "unread"))
    if cannot := of_kind(tags, "cannot"):
        return Amendment(text, {"measure": "open", "beyond": ", ".join(map(said.words, cannot))})
    tags = reductions.with_superlatives(_in_context(tags, last), said)
    fields, tags = _measure(ask, tags, said, last)
    fields |= common_fields(said, fields.get("measure"), tags) | ({"prompt": text} if ask == "open" else {})
    main, anchors, base = ([tag for tag in tags if tag.scope == scope] for scope in ("", "near", "base"))
    if "per_zone" in fields:
        main = [tag for tag in main if tag.kind != "zones"]
    refs, indices, levels = of_kind(tags, "ref"), of_kind(main, "quantity"), of_kind(main, "above", "below")

    has_noun = any(map(is_noun, main))
    own_levels = bool(indices and (levels or (any(tag.role in MOVES for tag in main) and ask not in STATISTICS)))
    spoken = [
        tag
        for tag in main
        if is_noun(tag)
        or (has_noun and (is_verb(tag) or tag.kind in ("ever", "always")))
        or (own_levels and (tag in (*indices, *levels) or tag.role in MOVES))
        or (anchors and tag.kind in ("within", "outside"))
        or (has_noun and bool(refs) and is_when(tag))
    ]
    new = side(spoken, said, anchors if of_kind(main, "within", "outside") else (), table=True)
    ons = [on for tag in main if is_when(tag) and tag not in spoken and (on := said.image(tag))]
    changing = new.found.changes or len(ons) > 1
    if changing:
        fields["dates"] = tuple(on for on in ons if date_parts(on))
    verb = next((tag for tag in main if tag not in spoken and not tag.kind and tag.role in _HOW), None)
    if indices and not own_levels and any(tag.role in MOVES for tag in main):
        verb, ons = None, ["difference"]
    distance = None
    for tag, metres, inside in () if anchors else distances(main, said):
        distance = metres, inside
        if metres is None and quantities.number(said.words(tag)) is not None:
            said.give_up(tag)
    if anchors and not new.near:  # "and from the forest?" keeps the distance, which it does not say
        said.give_up(*anchors)
    repeated = {tag.kind: None for tag in levels if quantities.level(said.words(tag)) is None and not own_levels}
    known = _known(indices, last)
    said_levels = {} if own_levels else bounds([t for t in levels if t.kind not in repeated], said, known, change=False)
    measure, unit = fields.get("measure", last.measure), fields.get("unit", last.unit)
    if any(groups.is_a_share(said.words(tag)) for tag in of_kind(tags, "more", "fewer")) and measure == "area":
        measure = fields["measure"] = "share"
    if pick := groups.limits(said, tags, measure, unit, known):
        fields["pick"] = fields.get("pick", {}) | pick
    if measure == "ranges" and (ask == "ranges" or of_kind(tags, "breaks")):
        fields |= reductions.breaks(tags, said, known)
    less = bool(of_kind(tags, "least") or (verb and verb.role == "lost"))
    times = reductions.factor(tags, said, less=less)
    if measure in ("larger", "ratio") and (times or (verb and last.measure != measure)) and not base:
        if verb and verb.role not in ("lost", "gained"):
            said.give_up(verb)
        verb, growth = None, (times or 1, less or (times or 1) < 1)
    else:
        growth = None
        fields |= {"factor": times} if times and not less else {}
        said.give_up(*(of_kind(tags, "factor", "least") if less and measure == "larger" else []))
    said.give_up(*(of_kind(tags, "reference") if is_about_change(last) or changing else []))
    if fields.get("per_date") and ons:
        fields["dates"], ons = tuple(filter(date_parts, ons)), []
    than_on = said.image(base[0]) if len(base) == 1 and is_when(base[0]) and measure in ("larger", "ratio") else None
    whole = side([replace(tag, scope="") for tag in base if tag.kind != "ref"], said, table=True)
    return Amendment(
        text,
        fields,
        narrows=bool(refs),
        of_last=any(tag.scope == "base" for tag in refs) and ask == "share",
        ground=tuple(new.ground),
        how=(_NOT_HOW if verb.negated else _HOW).get(verb.role) if verb else None,
        places=tuple(places(main, said)),
        near=tuple(new.near),
        distance=distance,
        limits=patch_limits(main, said, may_repeat=True),
        index=IndexOf(name=known.name, layer=known.layer) if known and indices and not own_levels else None,
        span=_span(main, said) if not has_noun else None,
        growth=growth,
        than_on=than_on,
        drops=tuple(meanings_of(said.words(tag)) for tag in of_kind(tags, "drop")),
        levels={**repeated, **said_levels},
        on=ons[0] if ons and not changing else None,
        of=whole.selection(),
        unread=tuple(said.unread()),
    )


def _in_context(tags: Sequence[Tag], last: Query) -> list[Tag]:
    """The model does not see the query before. After "which zones have over 30 ha?", "and over 80?" is of zones too."""
    kinds: dict[str, str] = {}
    if not any(isinstance(each, Patches) for each in last.selections()) and not any(map(is_noun, tags)):
        if last.pick and (last.pick.above, last.pick.below) != (None, None):
            kinds |= {"over": "more", "under": "fewer"}
            kinds |= (
                {}
                if any(isinstance(each, Index) for each in last.selections())
                else {"above": "more", "below": "fewer"}
            )
        if last.per_zone or last.per_date:
            kinds |= {"largest": "most", "smallest": "least"}
    if last.per_date or last.per_zone in ("most", "least"):  # "and the lowest?"
        ends = {"max": "most", "min": "least"}
        tags = [
            Tag(t.start, t.end, ends[t.meant.measure])
            if t.kind == "stat" and t.meant.measure in ends and len(tags) == 1 and last.per_date != "each"
            else t
            for t in tags
        ]
    if not (last.per_zone or last.per_date or of_kind(tags, "each", "dates")):
        kinds |= {"more": "over", "fewer": "under"} if last.reducer.reads == "ground" else {}
        ranked = any(isinstance(each, Patches) and each.take for each in last.selections())
        kinds |= {"most": "largest", "least": "smallest"} if ranked else {}
    # In "the whole image, not just the north", the north is what is taken off.
    redundant = [tag for tag in of_kind(tags, "part", "zone") if tag.negated and of_kind(tags, "drop")]
    return [replace(tag, kind=kinds.get(tag.kind, tag.kind)) for tag in tags if tag not in redundant]


def _measure(ask: str, tags: list[Tag], said: Mentions, last: Query) -> tuple[dict[str, Any], list[Tag]]:
    """The fields of a new measure, if it names one, and the tags that are left."""
    if ask in FACTS:
        return {"measure": "fact", "fact": ask}, tags
    wanted, *more = reductions.statistics(ask, tags, said)
    said.give_up(*(of_kind(tags, "stat") if more else []))
    measure = "ranges" if of_kind(tags, "breaks") else "larger" if of_kind(tags, "factor") else wanted.measure
    if any(tag.meant.summed for tag in of_kind(tags, "quantity")):
        measure = "sum"
    fields: dict[str, Any] = {} if wanted.rank is None else {"rank": wanted.rank}
    if layer := reductions.measured_layer(measure, tags, said):
        found: Features | None = None
        if measure != "same" or not _LOCATES.search(said.before(layer)):
            like_last = "count" if last.layer and layer.kind != "lines" else "map"
            measure, found = reductions.of_layer(like_last if measure == "same" else measure, layer, tags, said)
        if found:
            fields["layer"], tags = found, [tag for tag in tags if tag is not layer]
    return fields | ({} if measure == "same" else {"measure": measure}), tags


def _known(indices: list[Tag], last: Query) -> Measured | None:
    """The quantity that its levels are of."""
    if indices:
        return indices[0].meant
    held = last.quantities()
    return (
        Measured(held[-1].name, held[-1].layer, unit_of(held[-1].name) or "m" * bool(held[-1].layer) or None)
        if held
        else None
    )


def _span(tags: Sequence[Tag], said: Mentions) -> tuple[str, bool] | None:
    spans = of_kind(tags, "ever", "always")
    said.give_up(*(spans if spans and any(map(is_when, tags)) else []))
    return (spans[0].kind, spans[0].negated) if spans else None
