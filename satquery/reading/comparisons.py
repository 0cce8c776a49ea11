"""The two sides of a share, a comparison or a ratio."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from satquery.query.images import date_parts
from satquery.query.meaning import never_overlap
from satquery.query.model import Selection
from satquery.query.tree import on_image
from satquery.reading import reductions
from satquery.reading.mentions import SHAPES, Mentions, is_noun, is_verb, is_when, of_kind
from satquery.reading.sides import Side, side
from satquery.reading.tags import CHANGES, MOVES, Tag

_CATEGORIES: tuple[Callable[[Tag], bool], ...] = (
    lambda tag: is_noun(tag) or tag.kind in ("quantity", "above", "below") or tag.role in MOVES,
    is_verb,
    is_when,
    lambda tag: tag.kind in ("part", "zone", "zones"),
    lambda tag: tag.kind in ("over", "under", "largest", "smallest", "within", "outside"),
)
_WAYS = ("lost", "gained")
_GROWS = re.compile(r"d[ou]+b+e?l|tr[ie][pb]+l|quadrupl|halv")


def compared(
    said: Mentions, measure: str, main: list[Tag], anchors: list[Tag], base: list[Tag]
) -> tuple[Side, Selection | None, dict[str, Any]]:
    """The first side, `where`, and the other fields of `larger` or `ratio`."""
    tags = sorted([*main, *base], key=lambda tag: tag.start)
    _require_ground(tags, said)
    less, verbs = of_kind(tags, "least"), {tag.role for tag in tags if is_verb(tag)}
    factors = of_kind(tags, "factor")
    says_growth = verbs in ({"lost"}, {"gained"}) or any(_GROWS.search(said.words(tag).lower()) for tag in factors)
    dates_alone = all(map(is_when, base)) and not any(is_noun(tag) and tag.role for tag in tags)
    two_grounds = any(_is_two(main, belongs, said) for belongs in (_CATEGORIES[0], _CATEGORIES[3]))
    if dates_alone and (says_growth or not (base or _is_two(main, is_when, said))) and not (two_grounds and not verbs):
        return _growth(said, measure, tags, anchors, shrinks=verbs == {"lost"})
    times = reductions.factor(tags, said, less=bool(less)) if measure == "larger" else None
    first, other = _comparison(said, main, anchors, base)
    where, of = (other, first.selection()) if less else (first.selection(), other)
    factor = {"factor": round(1 / times if less else times, 6)} if times and times != 1 and where and of else {}
    return first, where, {"of": of, **factor}


def _growth(
    said: Mentions, measure: str, tags: list[Tag], anchors: list[Tag], *, shrinks: bool
) -> tuple[Side, Selection | None, dict[str, Any]]:
    """One ground on two dates, whichever way round they are named."""
    times = reductions.factor(tags, said, less=shrinks) if measure == "larger" else None
    verbs, less = [tag for tag in tags if is_verb(tag)], of_kind(tags, "least")
    said.give_up(*(less if verbs or times else []), *(tag for tag in verbs if tag.negated or tag.role not in _WAYS))
    if not (verbs or times or less or of_kind(tags, "earlier", "later", "date") or measure == "ratio"):
        said.give_up(Tag(0, len(said.text)))
    whens = [tag for tag in tags if is_when(tag)]
    ons = list(dict.fromkeys(on for tag in whens if (on := said.image(tag))))
    dates = sorted(filter(date_parts, ons), key=lambda on: ons.index(on) if on[0] == "-" else on)[:2]
    if len(dates) == 1 and not reductions.is_a_start(next(tag for tag in whens if tag.kind == "date"), said):
        dates.insert(0, "earlier")
    earlier, later = [*dates, "later"][:2] if dates else ("earlier", "later")
    said.give_up(*of_kind(whens, "optical", "radar"))
    if not verbs and not times and ons and ons[0] in ("earlier", "first"):
        shrinks = True  # "was there more before?"
    first = side([replace(tag, scope="") for tag in tags if tag not in (*verbs, *whens)], said, anchors)
    said.give_up(*(of_kind(tags, "quantity") if first.index else []))
    shrinks = (shrinks or bool(times and times < 1)) != bool(less)
    where, of = (on_image(first.selection(), on) for on in ((earlier, later) if shrinks else (later, earlier)))
    factor = {"factor": round(1 / times if shrinks else times, 6)} if times and times != 1 and of else {}
    return first, where, {"of": of, **factor}


def _is_two(tags: list[Tag], belongs: Callable[[Tag], bool], said: Mentions) -> bool:
    pair = [tag for tag in tags if belongs(tag)]
    return len(pair) == 2 and _differ(pair, said)


def _require_ground(tags: list[Tag], said: Mentions) -> None:
    """Only areas are divided. The pixels that roads touch are no share of the roads, nor is ground one of people."""
    counts = (tag for tag in of_kind(tags, "quantity") if tag.meant.summed)
    said.give_up(*counts, *(tag for tag in of_kind(tags, *SHAPES) if not reductions.is_ground(tag)))


def share(said: Mentions, main: list[Tag], anchors: list[Tag], base: list[Tag]) -> tuple[Side, Selection | None]:
    _require_ground([*main, *base], said)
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
    said.give_up(*(of_kind(base, "quantity") if whole.index else []))
    if where and of and never_overlap(where, of):
        said.give_up(*base)  # a ratio of two grounds, which is no share
    return part, of


def _differ(pair: list[Tag], said: Mentions) -> bool:
    """Whether the two could be the sides of a comparison: "new … appeared" says one thing twice."""
    one, other = pair
    named = one.kind in ("part", "zone", "date", "thing") and said.words(one) != said.words(other)
    return not of_kind(pair, "above", "below") and (named or (one.kind, one.role) != (other.kind, other.role))


def _comparison(said: Mentions, main: list[Tag], anchors: list[Tag], base: list[Tag]) -> tuple[Side, Selection | None]:
    if not base:
        for belongs in _CATEGORIES[:4]:
            if _is_two(main, belongs, said):
                base = [tag for tag in main if belongs(tag)][1:]
                main = [tag for tag in main if tag not in base]
                break
    if not base:
        said.give_up(Tag(0, len(said.text)))
        return side(main, said, anchors), None

    # Each side takes from the other whatever it does not say itself.
    whole_sides = all(any(map(_CATEGORIES[0], each)) for each in (main, base))
    limits = [tag for tag in main if _CATEGORIES[-1](tag)]
    of_both = limits and limits[0].start > base[0].start  # "more forest than grass within 200 m of water"
    shared = [belongs for belongs in _CATEGORIES if of_both or not (whole_sides and belongs is _CATEGORIES[-1])]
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
        said.give_up(*of_kind([*main, *base], "quantity"))
    return sides[0], sides[1].selection()
