"""The conditions that carry a number or a name: index levels, places, distances, sizes and ranks."""

from collections.abc import Sequence
from typing import Any, cast

from satquery.query.model import INDEX_NAMES, Index, IndexName, IndexOf, Not, Part, Selection, Zone
from satquery.query.tree import any_of
from satquery.reading import names, quantities
from satquery.reading.mentions import Mentions, nearest, of_kind
from satquery.reading.tags import MOVES, Tag

NOTABLE_MOVE = 0.2  # of an index, when the question gives no amount
_AS_MOVE = {"lost": "fell", "gained": "rose", "changed": "moved"}


def places(tags: Sequence[Tag], said: Mentions) -> list[Selection]:
    found: dict[tuple[bool, str], list[Selection]] = {}
    named = of_kind(tags, "zone")
    for tag in of_kind(tags, "part", "zone", "zones"):
        if tag.kind == "zones" and any(zone.negated == tag.negated for zone in named):
            continue  # "the Ely polygon"
        if tag.kind == "part" and (name := names.part(said.words(tag))) is None:
            said.give_up(tag)
            continue
        place = (
            Part(name=name)
            if tag.kind == "part" and name
            else Zone(name=said.words(tag) if tag.kind == "zone" else None)
        )
        found.setdefault((tag.negated, place.kind), []).append(place)
    joined = ((negated, any_of(each)) for (negated, _), each in found.items())
    return [Not(of=each) if negated else each for negated, each in joined if each]


def patch_limits(tags: Sequence[Tag], said: Mentions, *, may_repeat: bool = False) -> dict[str, Any]:
    """Fields of `Patches`. If it `may_repeat` an earlier size, one with no number is None."""
    fields: dict[str, Any] = {}
    sizes = of_kind(tags, "over", "under")
    lender = next((said.words(tag) for tag in sizes if quantities.unit_in(said.words(tag))), "")
    for tag in sizes:
        size = quantities.hectares(said.words(tag), lender)
        field = "over_ha" if (tag.kind == "over") != tag.negated else "under_ha"
        repeats = may_repeat and quantities.number(said.words(tag)) is None
        if (size is None and not repeats) or fields.get(field, size) != size:
            said.give_up(tag)
        else:
            fields[field] = size
    if None not in (low := fields.get("over_ha"), high := fields.get("under_ha")) and low >= high:  # type: ignore[operator]
        said.give_up(*sizes)
        fields = {}
    if ranks := of_kind(tags, "largest", "smallest"):
        words = " ".join(map(said.words, ranks))
        found = quantities.rank(words) if quantities.has_words(words) else None
        if found is None or len({(tag.kind, tag.negated) for tag in ranks}) > 1 or (ranks[0].negated and found[0]):
            said.give_up(*ranks)
        else:
            skip, take = (found[1], None) if ranks[0].negated else found
            fields |= {"order": ranks[0].kind, "skip": skip, "take": take}
    return fields


def distances(tags: Sequence[Tag], said: Mentions) -> list[tuple[Tag, float | None, bool]]:
    """Each distance, in metres, and whether the ground is within it."""
    found = of_kind(tags, "within", "outside")
    lender = next((said.words(tag) for tag in found if quantities.unit_in(said.words(tag))), "")
    return [(tag, quantities.metres(said.words(tag), lender), (tag.kind == "within") != tag.negated) for tag in found]


def index_moves(tags: Sequence[Tag], free_verbs: Sequence[Tag]) -> list[Tag]:
    """A verb of change with no cover to go with is the index's."""
    verbs = [Tag(v.start, v.end, role=_AS_MOVE[v.role]) for v in free_verbs if v.role in _AS_MOVE]
    return [*(tag for tag in tags if tag.role in MOVES), *verbs]


def index_conditions(
    tags: Sequence[Tag], moves: Sequence[Tag], said: Mentions, on: str | None, *, statistic: bool
) -> tuple[list[Selection], IndexOf | None]:
    """The ground that the levels select, and the index that is named for its own sake."""
    indices, levels = of_kind(tags, *INDEX_NAMES), of_kind(tags, "above", "below")
    if not indices:
        said.give_up(*levels, *moves)
        return [], None

    def owner(tag: Tag) -> Tag:
        before = [index for index in indices if index.start <= tag.start]
        closest = nearest(tag, indices)
        return closest if not before or 0 <= closest.start - tag.end <= 1 else before[-1]

    selections: list[Selection] = []
    measured = None
    for index in indices:
        name = cast(IndexName, index.kind)
        own_levels, own_moves = ([tag for tag in each if owner(tag) is index] for each in (levels, moves))
        move = own_moves[0].role if own_moves else None
        if not own_levels and ((statistic and not (measured and move)) or not move or move == "difference"):
            if measured and measured.name != name:
                said.give_up(index)
            measured = measured or IndexOf(name=name, on="difference" if move else on)
        elif selection := _index_range(name, on, move, own_levels, said):
            selections.append(Not(of=selection) if index.negated or any(m.negated for m in own_moves) else selection)
    if statistic and measured is None:
        measured = IndexOf(name=cast(IndexName, indices[0].kind), on="difference" if moves else on)
    return selections, measured


def bounds(levels: Sequence[Tag], said: Mentions) -> dict[str, float]:
    found: dict[str, float] = {}
    for tag in levels:
        side, value = "above" if (tag.kind == "above") != tag.negated else "below", quantities.level(said.words(tag))
        if value is None or abs(value) > 2 or found.get(side, value) != value:
            said.give_up(tag)
        else:
            found[side] = value
    return found


def _index_range(
    name: IndexName, on: str | None, move: str | None, levels: list[Tag], said: Mentions
) -> Selection | None:
    limits = bounds(levels, said)
    if levels and not limits:
        return None
    above, below = limits.get("above"), limits.get("below")
    if move in (None, "difference") or (move == "moved" and min(limits.values(), default=0) < 0):
        spans, on = [(above, below)], "difference" if move else on
        if above is not None and below is not None and above >= below:
            spans = [(above, None), (None, below)]  # "under 0.2 or over 0.8"
    else:
        least = abs(above) if above is not None else 0.0 if levels else NOTABLE_MOVE
        most = None if below is None else abs(below)
        if most is not None and most <= least:
            said.give_up(*levels)
            return None
        rise, fall, on = (least, most), (None if most is None else -most, -least + 0.0), "difference"
        spans = [rise] if move == "rose" else [fall] if move == "fell" else [rise, fall]
        if move == "moved" and most and not least:
            spans = [(-most, most)]
    return any_of(Index(name=name, on=on, above=low, below=high) for low, high in spans)
