"""One selection from its tags: `where`, `of`, or what a distance is measured from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from satquery.query.images import date_parts
from satquery.query.model import Change, Cover, Index, IndexOf, Near, Not, Part, Patches, Point, Selection, Zone, walk
from satquery.query.quantities import INDICES
from satquery.query.tree import all_of, any_of, is_seen, on_image
from satquery.reading import names, quantities
from satquery.reading.grounds import Grounds, grounds
from satquery.reading.lookup import Measured
from satquery.reading.mentions import SHAPES, Mentions, gap, is_noun, is_verb, is_when, nearest, of_kind
from satquery.reading.spans import is_pair, over_dates
from satquery.reading.tags import CHANGES, MOVES, Tag

# The conditions that carry a number or a name: index levels, places, distances, sizes and ranks.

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
            else Zone(name=tag.meant or said.words(tag) if tag.kind == "zone" else None)
        )
        found.setdefault((tag.negated, place.kind), []).append(place)
    for tag in of_kind(tags, "point"):
        if at := quantities.point(said.words(tag)):
            found.setdefault((tag.negated, "point"), []).append(Point(longitude=at[0], latitude=at[1]))
        else:
            said.give_up(tag)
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
    """The ground that the levels select, and the quantity that is named for its own sake."""
    indices, levels = of_kind(tags, "quantity"), of_kind(tags, "above", "below")
    seen = [index for index in indices if not index.meant.layer]
    if not seen:
        said.give_up(*moves)
    if not indices:
        said.give_up(*levels)
        return [], None

    def owner(tag: Tag, among: list[Tag]) -> Tag:
        heights = [each for each in among if each.meant.unit in ("m", "ft") and quantities.is_a_height(said.words(tag))]
        among = heights or [each for each in among if not each.meant.summed] or among
        before = [index for index in among if index.start <= tag.start]
        closest = nearest(tag, among)
        return closest if not before or 0 <= closest.start - tag.end <= 1 else before[-1]

    selections: list[Selection] = []
    measured = None
    for index in indices:
        own_levels = [tag for tag in levels if owner(tag, indices) is index]
        own_moves = [tag for tag in moves if seen and owner(tag, seen) is index]
        move = own_moves[0].role if own_moves else None
        if not own_levels and ((statistic and not (measured and move)) or not move or move == "difference"):
            found = _quantity(index, "difference" if move else on)
            if measured and (measured.name, measured.layer) != (found.name, found.layer):
                said.give_up(index)
            measured = measured or found
        elif selection := _index_range(index, on, move, own_levels, said):
            selections.append(Not(of=selection) if index.negated or any(m.negated for m in own_moves) else selection)
    if statistic and measured is None:
        measured = _quantity(indices[0], "difference" if moves else on)
    return selections, measured


def _quantity(tag: Tag, on: str | None) -> IndexOf:
    return IndexOf(name=tag.meant.name, layer=tag.meant.layer, on=None if tag.meant.layer else on)


def level_of(words: str, quantity: Measured | None, *, change: bool = False) -> float | None:
    """A normalised difference has a range, and only it has levels that "high" and "low" can stand for."""
    value = quantities.level(words, quantity and quantity.unit, change=change)
    if value is None or quantity is None:
        return value
    if quantity.name in INDICES:
        return value if abs(value) <= 2 else None
    return value if value == 0 or quantities.number(words) is not None else None


def bounds(levels: Sequence[Tag], said: Mentions, quantity: Measured | None, *, change: bool) -> dict[str, float]:
    found: dict[str, float] = {}
    last_unit = re.sub(r"^.*\d", "", said.words(levels[-1])) if levels else ""  # "between 100 and 200 feet"
    for tag in levels:
        words = said.words(tag) + last_unit * said.words(tag)[-1:].isdigit()
        side, value = (
            "above" if (tag.kind == "above") != tag.negated else "below",
            level_of(words, quantity, change=change),
        )
        if value is None or found.get(side, value) != value:
            said.give_up(tag)
        else:
            found[side] = value
    return found


def _index_range(index: Tag, on: str | None, move: str | None, levels: list[Tag], said: Mentions) -> Selection | None:
    limits = bounds(levels, said, index.meant, change=bool(move))
    if index.meant.reversed and min(limits.values(), default=0) < 0:
        said.give_up(*levels)
    if index.meant.summed or not (levels or index.meant.name in INDICES):
        said.give_up(index)  # a count depends on its cell's size, and only an index has a usual notable move
        return None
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
    return any_of(Index(**dict(_quantity(index, on)), above=low, below=high) for low, high in spans)


@dataclass
class Side:
    found: Grounds
    ground: list[Selection]  # covers, changes, things and index levels
    near: list[Selection]
    places: list[Selection]
    limits: dict[str, Any]
    index: IndexOf | None
    images: list[str]  # named, and given to no selection

    def selection(self) -> Selection | None:
        inner = all_of([*self.ground, *self.near, *self.places])
        return Patches(of=inner, **self.limits) if inner and self.limits else inner


def side(
    tags: Sequence[Tag],
    said: Mentions,
    anchors: Sequence[Tag] = (),
    *,
    lent: Sequence[Tag] = (),
    default_on: str | None = None,
    statistic: bool = False,
    table: bool = False,
    any_way: bool = False,
) -> Side:
    """With `any_way`, "what is new?" and "what has gone?" may be answered with change of every kind."""
    spans = of_kind(tags, "ever", "always")
    whens = [tag for tag in tags if is_when(tag)]
    if (
        len(whens) == 2
        and whens[1].negated
        and not whens[0].negated
        and re.search(r"\bbut\b|\band\b", said.between(*whens))
    ):
        return _then_not(whens, tags, said, anchors)
    each_of_two = statistic and is_pair(spans, said) and not re.search(r"\b(?:that|which|where)\b", said.text.lower())
    if spans and not each_of_two:
        return _over_dates(spans, tags, said, anchors, lent, statistic=statistic)
    if any(tag.role in MOVES for tag in tags):
        default_on = "earlier"  # the forest where NDVI fell is the forest that there was
    found = grounds(tags, said, lent, default_on, table=table)
    images = found.free_images or ["earlier", "later"] * bool(spans)
    dated = [each.on for each in found.conditions if getattr(each, "on", None)]  # type: ignore[union-attr]
    has_index = any(not tag.meant.layer for tag in of_kind(tags, "quantity"))
    moves = index_moves(tags, found.free_verbs if has_index else ())
    on = images[0] if len(images) == 1 else dated[0] if len(set(dated)) == 1 and not found.over_time else default_on
    levels, index = index_conditions(tags, moves, said, on, statistic=statistic)
    ground = [*found.conditions, *levels]
    for verb in () if has_index or table else found.free_verbs:
        if verb.role in ("lost", "gained") and not any_way:
            said.give_up(verb)  # it does not say what was
        ground.append(Change(how="kept" if (verb.role == "kept") != verb.negated else "any"))
    if found.over_time or moves or found.free_verbs:
        said.dates += [each for each in images if date_parts(each)]
        images, on = [], "earlier"
    limits = patch_limits(tags, said)
    if limits and not ground:
        said.give_up(*of_kind(tags, "over", "under", "largest", "smallest"))
    near = _near(tags, anchors, said, on)
    return Side(found, ground, near, places(tags, said), limits if ground else {}, index, images)


def _then_not(whens: list[Tag], tags: Sequence[Tag], said: Mentions, anchors: Sequence[Tag]) -> Side:
    """ "Water in 2019 but not in 2023"."""
    whole = side([tag for tag in tags if tag not in whens], said, anchors)
    one, other = (said.image(replace(tag, negated=False)) for tag in whens)
    holds = all_of(whole.ground)
    if whole.found.over_time or not (one and other and holds):
        said.give_up(*whens)
    elif (then := on_image(holds, one)) and (not_then := on_image(holds, other)):
        whole.ground = [then, Not(of=not_then)]
    return whole


def _over_dates(
    spans: list[Tag],
    tags: Sequence[Tag],
    said: Mentions,
    anchors: Sequence[Tag],
    lent: Sequence[Tag],
    *,
    statistic: bool,
) -> Side:
    """Ground that is ever, always or never something. The other conditions only narrow it."""
    whens = [tag for tag in tags if is_when(tag)]
    rest = [tag for tag in tags if tag not in (*spans, *whens)]
    held = [tag for tag in rest if is_noun(tag) or is_verb(tag) or tag.kind in ("above", "below")]
    held = [tag for tag in held if tag.kind not in SHAPES]
    if not held:
        said.give_up(*spans)
        return side(rest, said, anchors, lent=lent, statistic=statistic)
    # "Cropland that was ever flooded" is about the flood, and "forest always above 0.6" about the level.
    subject = min(held, key=lambda tag: (not (tag.role or not is_noun(tag)), gap(tag, spans[0])))
    whole = side(rest, said, anchors, lent=lent, statistic=statistic)
    kind = Index if not (is_noun(subject) or is_verb(subject)) else Change if subject.role in CHANGES else Cover
    own = [each for each in whole.ground if any(isinstance(part, kind) and is_seen(part) for part in walk(each))]
    own = own or [each for each in whole.ground if any(map(is_seen, walk(each)))]
    if not (holds := all_of(own)):
        said.give_up(*spans)
        return whole
    whole.ground = [*(each for each in whole.ground if each not in own), over_dates(holds, spans, whens, said)]
    return whole


def _near(tags: Sequence[Tag], anchors: Sequence[Tag], said: Mentions, on: str | None) -> list[Selection]:
    spans = distances(tags, said)
    if not spans:
        said.give_up(*anchors)
        return []

    def owner(anchor: Tag) -> Tag:
        before = [tag for tag, _, _ in spans if tag.start < anchor.start]
        return before[-1] if before else spans[0][0]

    lent = [tag for tag in tags if is_noun(tag)]
    selections: list[Selection] = []
    for tag, metres, inside in spans:
        # "Between 100 and 200 m from water" names the water once.
        closest = min(anchors, key=lambda anchor: gap(tag, anchor), default=None)
        own = [a for a in anchors if owner(a) is tag] or [a for a in anchors if closest and owner(a) is owner(closest)]
        outside = bool(own) and all(anchor.negated for anchor in own) and (tag.negated or not inside)
        own = [replace(anchor, negated=False) for anchor in own] if outside else own
        to = side(own, said, lent=lent, default_on=on).selection()
        if metres is None or to is None or metres > 20_000_000:
            said.give_up(tag, *own)
        else:
            selections.append(Near(to=to, metres=metres) if inside else Not(of=Near(to=to, metres=metres)))
    return selections
