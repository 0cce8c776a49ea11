"""Covers, changes and things: which word goes with which, and on which date."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from satquery.query.covers import COVERS, lineage
from satquery.query.model import Change, Cover, How, InLayer, Not, Selection, Thing
from satquery.query.tree import all_of, any_of
from satquery.reading.mentions import SHAPES, Mentions, gap, is_noun, is_verb, is_when
from satquery.reading.tags import CHANGES, Tag

_HOW: dict[str, How] = {"lost": "lost", "gained": "gained", "kept": "kept", "changed": "any"}
_LISTED = re.compile(
    r"(?: ?\w+)?? ?(?:,? ?(?:and|or|nor|plus|as well as|and/or)|[,/&+]) ?"
    r"(?:(?:the|of|any|all|open|to|into|in|by|from) )*"
)
_EITHER = re.compile(r"\b(?:or|plus)\b|[/+]")
_LEFT_BEHIND = re.compile(
    r"\bfrom\b|\bex\b|former|used to|no longer|longer|conver|replac|way|else|other|chang|bec[ao]me|turn"
)
_STAYED = re.compile(r"surviv|remain|stay|last|stand|left")


@dataclass
class _Group:
    """Nouns in one list, such as "forest and fields", with the change that befell them."""

    nouns: list[Tag]
    verbs: list[Tag] = field(default_factory=list)
    on: str | None = None

    @property
    def first(self) -> Tag:
        return self.nouns[0]

    @property
    def roles(self) -> set[str]:
        return {tag.role for tag in (*self.nouns, *self.verbs)} & set(CHANGES)

    def gap(self, tag: Tag) -> int:
        return min(gap(tag, noun) for noun in self.nouns)


@dataclass
class Grounds:
    conditions: list[Selection]
    changes: list[Change]  # among them, and not negated
    over_time: bool
    free_verbs: list[Tag]  # that found no cover
    free_images: list[str]  # that went to no cover


def grounds(
    tags: Sequence[Tag], said: Mentions, lent: Sequence[Tag] = (), default_on: str | None = None, *, table: bool = False
) -> Grounds:
    """`lent` are nouns from elsewhere in the question, for a verb that has none of its own.

    For a `table` of moves, a lone `from` or `to` is that date's cover, where otherwise it is a loss or a gain.
    """
    groups = _groups([tag for tag in tags if is_noun(tag)], said)
    layers = [group for group in groups if all(noun.kind in SHAPES for noun in group.nouns)]  # which have no date
    groups, lent = [group for group in groups if group not in layers], [tag for tag in lent if tag.kind not in SHAPES]
    free = [verb for verb in tags if is_verb(verb) and not _bind(verb, groups, lent)]
    groups = _without_repeats(groups)
    ends = [group for group in groups if group.first.role in ("from", "to") and not group.verbs]
    moving = [group for group in groups if group.roles]
    if len(groups) == len(ends) == 1 and not (
        free or table or default_on or ends[0].first.negated or _was_only(ends[0], said)
    ):
        ends[0].verbs.append(Tag(0, 0, role="lost" if ends[0].first.role == "from" else "gained"))
        moving, ends = ends, []
    for group in ends:
        group.on = "earlier" if group.first.role == "from" else "later"
    plain = [group for group in groups if not group.roles and group.on is None]
    spare = _give_images(plain, ends, [tag for tag in tags if is_when(tag)], said)
    for group in plain:
        usual = _usual_date(group, moving, ends, bool(free)) or default_on
        group.on = group.on or ("later" if usual and group.first.kind == "burn scar" else usual)

    selections = [(group, _selection(group, said)) for group in groups]
    conditions = [*_combine(selections, said), *(_selection(group, said) for group in layers)]
    changes = [each for group, each in selections if group.roles and isinstance(each, Change)]
    return Grounds(conditions, changes, bool(moving or ends), free, spare)


def _was_only(end: _Group, said: Mentions) -> bool:
    """ "What was forest?" asks about the earlier date, where "what was converted from forest?" asks about a loss."""
    return end.first.role == "from" and not _LEFT_BEHIND.search(said.text.lower())


def _groups(nouns: list[Tag], said: Mentions) -> list[_Group]:
    groups: list[_Group] = []
    for noun in nouns:
        last = groups[-1].nouns[-1] if groups else None
        if (
            last
            and (last.role, last.negated) == (noun.role, noun.negated)
            and _LISTED.fullmatch(said.between(last, noun))
        ):
            groups[-1].nouns.append(noun)
        else:
            groups.append(_Group([noun]))
    return groups


def _bind(verb: Tag, groups: list[_Group], lent: Sequence[Tag]) -> bool:
    plain = [group for group in groups if not group.first.role]
    same = [group for group in groups if group.first.role == verb.role and group.first.negated == verb.negated]
    if same and min(g.gap(verb) for g in same) <= min((g.gap(verb) for g in plain), default=10**6):
        return True  # "newly flooded" says it twice
    if plain:
        # "Land" is what is left when no other cover is named, and a noun with a verb already needs no second.
        def cost(group: _Group) -> tuple[bool, bool, int]:
            other_sign = group.first.negated and not verb.negated
            return other_sign, group.first.kind == "land", group.gap(verb) + 8 * bool(group.verbs)

        min(plain, key=cost).verbs.append(verb)
        return True
    ends = {group.first.role: group for group in groups if group.first.role in ("from", "to")}
    if ends:
        end = ends.get({"lost": "from", "gained": "to"}.get(verb.role, ""))
        if end and not end.first.negated and any(group.first.negated for group in ends.values()):
            end.verbs.append(verb)
        if verb.role == "kept":
            groups.append(_lend_verb(verb, groups[0].first))
        return True
    if verb.role == "gained" and any(group.first.start == verb.end + 1 for group in groups):
        return True  # "new clearings" are no gain
    if nouns := [*(group.first for group in groups), *lent]:
        if verb.role != "changed" or not groups:
            groups.append(_lend_verb(verb, min(nouns, key=lambda noun: gap(verb, noun))))
        return True
    return False


def _lend_verb(verb: Tag, noun: Tag) -> _Group:
    return _Group([Tag(noun.start, noun.end, noun.kind, meant=noun.meant)], [verb])


def _without_repeats(groups: list[_Group]) -> list[_Group]:
    """In "flood water" and "forest clearance", the plain noun only repeats the cover of the change."""
    changing = {noun.kind for group in groups for noun in group.nouns if group.roles and not _is_negated(group)}
    ending = {noun.kind for group in groups for noun in group.nouns if noun.role in ("from", "to") and not noun.negated}

    def repeats(group: _Group) -> bool:
        first = group.first
        return not (group.roles or first.role or first.negated) and all(
            n.kind in changing | ending for n in group.nouns
        )

    return [group for group in groups if not repeats(group)]


def _is_negated(group: _Group) -> bool:
    return any(tag.negated for tag in (*group.nouns, *group.verbs))


def _give_images(plain: list[_Group], ends: list[_Group], whens: list[Tag], said: Mentions) -> list[str]:
    named = [(tag, on) for tag in whens if (on := said.image(tag))]
    ons = list(dict.fromkeys(on for _, on in named))
    if {"optical", "radar"} <= set(ons) and len(plain) < 2:
        ons = [on for on in ons if on not in ("optical", "radar")]
    if len(ons) == 1 and plain and not ends:
        for group in plain:
            group.on = ons[0]
        return []
    if len(ons) > 1 and len(plain) > 1:
        for place, group in enumerate(plain):
            group.on = named[place][1] if len(named) == len(plain) else min(named, key=lambda n: group.gap(n[0]))[1]
        return [on for on in ons if all(group.on != on for group in plain)]
    return ons


def _usual_date(group: _Group, moving: list[_Group], ends: list[_Group], any_change: bool) -> str | None:
    """Flooded fields were fields before; the fields where forest was lost are fields after."""
    if roles := {each.first.role for each in ends}:
        return "later" if roles == {"from"} else "earlier"
    own = {noun.kind for noun in group.nouns}
    for other in moving:
        same_cover = bool(own & {noun.kind for noun in other.nouns})
        if other.roles == {"kept"} and same_cover:
            return "later"  # "water, less the permanent water"
        if other.roles == {"gained"}:
            return "later" if same_cover else "earlier"
        if other.roles == {"lost"}:
            return (
                "earlier"
                if same_cover or ("vegetation" in {*own, other.first.kind} and not group.first.negated)
                else "later"
            )
    return "earlier" if moving or any_change else None


def _selection(group: _Group, said: Mentions) -> Selection:
    chosen = any_of(_one(noun, group, said) for noun in group.nouns)
    assert chosen
    turned = bool(group.verbs) and _inverse(group, said) is not None
    return Not(of=chosen) if _is_negated(group) and not turned else chosen


def _one(noun: Tag, group: _Group, said: Mentions) -> Selection | None:
    roles = group.roles
    how = _inverse(group, said) or (_HOW[next(iter(roles))] if len(roles) == 1 else "any")
    if isinstance(noun.meant, InLayer | Thing):  # a layer or a legend's class has one date, so none is new or lost
        said.give_up(*([noun, *group.verbs] if roles else []))
        return noun.meant
    if noun.kind == "thing":
        words = said.name(noun)
        if not roles:
            return Thing(words=words, on=group.on)
        thing = Thing(words=words, on="earlier" if how in ("lost", "kept") else "later")
        return all_of([thing, Change(how="kept" if how == "kept" else "any")])
    cover = noun.kind
    if roles == {"kept", "lost"} or roles == {"kept", "gained"}:
        said.give_up(*group.verbs)
    return Change(cover=cover, how=how) if roles else Cover(name=cover, on=group.on)


def _inverse(group: _Group, said: Mentions) -> How | None:
    """Forest that was not lost is forest kept, not everything else."""
    noun, negated = group.first, [verb for verb in group.verbs if verb.negated]
    if noun.negated or not negated or len(negated) < len(group.verbs):
        return None
    verb = negated[0]
    if verb.role == "kept":
        return "gained" if noun.kind == "water" and not _STAYED.search(said.words(verb).lower()) else "lost"
    return None if verb.role == "gained" and verb.start < noun.start else "kept"


def _combine(selections: list[tuple[_Group, Selection]], said: Mentions) -> list[Selection]:
    """What cannot hold at once is meant as either: two covers on one date, or two covers both lost."""
    slots: dict[object, list[Selection]] = {}
    last: tuple[_Group, object] | None = None
    for group, selection in selections:
        key: object = (group.on, frozenset(group.roles))
        if isinstance(selection, Not) or (not group.roles and _narrows(group, [g for g, _ in selections])):
            key = id(group)
        elif last and group.roles and last[0].roles and not _is_negated(last[0]):
            words = said.between(last[0].nouns[-1], group.first)
            same_cover = last[0].first.kind == group.first.kind
            key = last[1] if same_cover or _EITHER.search(words) else key
        slots.setdefault(key, []).append(selection)
        last = group, key
    return [joined for each in slots.values() if (joined := any_of(each))]


def _narrows(group: _Group, groups: list[_Group]) -> bool:
    green = {name for name in COVERS if "vegetation" in lineage(name)[:-1]}
    inside = {"land": set(COVERS) - {"water"}, "vegetation": green}.get(group.first.kind, set())
    others = [other for other in groups if other is not group]
    return group.first.kind in ("thing", "burn scar", "cloud") or any(other.first.kind in inside for other in others)
