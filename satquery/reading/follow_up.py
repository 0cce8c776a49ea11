"""From a follow-up's tagged words to what it changes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from satquery.query.amend import Amendment
from satquery.query.images import date_parts
from satquery.query.measures import STATISTICS
from satquery.query.model import FACTS, How, IndexName
from satquery.reading import quantities
from satquery.reading.assemble import common_fields
from satquery.reading.mentions import Mentions, is_noun, is_verb, is_when, of_kind
from satquery.reading.sides import bounds, distances, patch_limits, places, side
from satquery.reading.tags import INDEX_NAMES, MOVES, Tag

_HOW: dict[str, How] = {
    "lost": "lost",
    "gained": "gained",
    "kept": "kept",
    "changed": "any",
    "fell": "lost",
    "rose": "gained",
}
_NOT_HOW: dict[str, How] = {"lost": "kept", "gained": "kept", "kept": "lost", "changed": "kept"}


def amendment(text: str, ask: str, tags: Sequence[Tag]) -> Amendment:
    said = Mentions(text, of_kind(tags, "unread"))
    if cannot := of_kind(tags, "cannot"):
        return Amendment(text, {"measure": "open", "beyond": ", ".join(map(said.words, cannot))})
    fields: dict[str, Any] = (
        {} if ask == "same" else {"measure": "fact", "fact": ask} if ask in FACTS else {"measure": ask}
    )
    fields |= common_fields(said, fields.get("measure"), tags) | ({"prompt": text} if ask == "open" else {})
    main, anchors, base = ([tag for tag in tags if tag.scope == scope] for scope in ("", "near", "base"))
    if "per_zone" in fields:
        main = [tag for tag in main if tag.kind != "zones"]
    refs, indices, levels = of_kind(tags, "ref"), of_kind(main, *INDEX_NAMES), of_kind(main, "above", "below")

    has_noun = any(map(is_noun, main))
    own_levels = bool(indices and (levels or (any(tag.role in MOVES for tag in main) and ask not in STATISTICS)))
    spoken = [
        tag
        for tag in main
        if is_noun(tag)
        or (has_noun and is_verb(tag))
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
    said_levels = {} if own_levels else bounds([tag for tag in levels if tag.kind not in repeated], said)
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
        index=cast(IndexName, indices[0].kind) if indices and not own_levels else None,
        levels={**repeated, **said_levels},
        on=ons[0] if ons and not changing else None,
        of=whole.selection(),
        unread=tuple(said.unread()),
    )
