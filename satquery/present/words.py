"""A query in plain words."""

import re
from collections.abc import Callable

from satquery.dispatch.legend_classes import is_legend_class
from satquery.present.amounts import UNIT_NAMES, listed, unit_name
from satquery.present.names import (
    FACT_NAMES,
    capital,
    date_name,
    features_words,
    image_name,
    index_words,
    length,
    level_words,
    on_words,
    ordinal,
    part_name,
    plain,
)
from satquery.present.sizes import in_own_unit, size_words
from satquery.query.covers import cover_title
from satquery.query.model import (
    AllOf,
    AnyOf,
    Change,
    Cover,
    Index,
    InLayer,
    Near,
    Not,
    OverDates,
    Part,
    Patches,
    Point,
    Query,
    Selection,
    Thing,
    Zone,
)
from satquery.query.quantities import unit_of
from satquery.query.tree import all_of, conditions, is_place, subject_of

_BEFORE = ("earlier", "reference")
_FLOOD = Change(cover="water", how="gained")
_ORDINALS = {2: "second", 3: "third", 4: "fourth", 5: "fifth"}
_CHANGE_NOUNS = {"lost": "lost {}", "gained": "new {}", "kept": "{} on both dates", "any": "{} gained or lost"}
_STEMS = {"became": "become", "stayed": "stay", "changed": "change", "remained": "remain"}
_PER_ZONE = {
    None: "",
    "each": ", for each zone",
    "most": ": the zone with the most",
    "least": ": the zone with the least",
}
_PER_DATE = {
    None: "",
    "each": ", on each date",
    "most": ": the date with the most",
    "least": ": the date with the least",
    "first": ": the first date with any",
    "last": ": the last date with any",
    "trend": ": its trend by year",
}


def understood(query: Query) -> str:
    """The whole query, as one line."""
    if query.beyond:
        return f"A question about “{query.beyond}”, which images cannot tell"
    dates = f" ({listed([date_name(date) for date in query.dates])})" if query.dates else ""
    groups = _PER_ZONE[query.per_zone] + _PER_DATE[query.per_date]
    if query.pick and query.per_date in ("first", "last"):
        groups = f": the {pick_words(query, f'{query.per_date} date')}"
    elif query.pick:
        groups = f": the {pick_words(query, 'dates' if query.per_date else 'zones')}"
    unsaid = query.reducer.in_area and query.unit != "ha" and "{unit}" not in query.reducer.phrase
    return f"{capital(measure_phrase(in_own_unit(query), unit=True))}{f', in {_unit(query)}' * unsaid}{dates}{groups}"


def pick_words(query: Query, groups: str) -> str:
    """Such as "3 zones with the most" or "zones where it is over 50 ha"."""
    pick = query.pick
    assert pick
    ends = (("over", pick.above), ("under", pick.below))
    limits = " and ".join(f"{word} {_limit(query, limit)}" for word, limit in ends if limit is not None)
    order = query.per_zone or query.per_date
    if not pick.take:
        return f"{groups} where it is {limits}" + f", {order} first" * (order in ("most", "least"))
    few = groups.removesuffix("s") if pick.take == 1 else f"{pick.take} {groups}"
    return f"{few} with the {order}" + f", of those where it is {limits}" * bool(limits)


def _limit(query: Query, limit: float) -> str:
    """A limit on the query's value, in the value's unit. That of a layer's values is known only from its file."""
    own = unit_of(query.index.name) if query.index else query.reducer.unit(query)
    unit = unit_name(f"{own or ''}/{query.per or ''}")
    return f"{plain(limit)}{' ' * (not unit.startswith('%') and unit != '°')}{unit}".strip()


def _unit(query: Query) -> str:
    return {"ha": "hectares", "percent": "percent"}.get(query.unit) or UNIT_NAMES[query.unit]


def _range(query: Query) -> str:
    assert query.index
    if isinstance(query.breaks, str):
        return f"class of {query.breaks}"
    return f"range of {index_words(query.index)} (split at {listed(list(map(plain, query.limits)))})"


def features_on(selection: Selection | None) -> tuple[str, str] | None:
    """Of ground within a layer's features, their name and what is asked of them: "clinics" and "were flooded"."""
    parts = conditions(selection)
    layer = next((each for each in parts if isinstance(each, InLayer)), None)
    rest = all_of(each for each in parts if each is not layer)
    if layer is None or rest is None:
        return None
    if [each for each in conditions(rest) if not _is_adverb(each)] == [_FLOOD]:
        return features_words(layer), _joined(["were flooded"], _adverbs(conditions(rest)))
    return features_words(layer), f"lie on {noun(rest)}" if _is_noun(rest) else f"lie {phrase(rest)}"


def _any(selection: Selection | None) -> str:
    asked = features_on(selection)
    return "any of the {} {}".format(*asked) if asked else f"there is any {ground(selection)}"


def measure_phrase(query: Query, *, unit: bool = False) -> str:
    """What the value is, such as "the area of lost forest". Beside a figure, it need not name the unit."""
    where, of, rate = query.where, query.of, f", per {query.per}" if query.per else ""
    fields: dict[str, Callable[[], str]] = {
        "unit": lambda: _unit(query),
        "any": lambda: _any(where),
        "range": lambda: _range(query),
        "on": lambda: on_words(query.on),
        "noun": lambda: noun(where),
        "ground": lambda: ground(where),
        "over": lambda: over(where),
        "within": lambda: within(where),
        "patches": lambda: patches_of(where),
        "whole": lambda: whole(query),
        "predicate": lambda: said_of(of, where, many=False),
        "comparison": lambda: _comparison(where, of, query.factor),
        "index": lambda: index_words(query.index) if query.index else "",
        "across": lambda: "" if where is None else f" over {noun(where)}" if _is_noun(where) else over(where),
        "rank": lambda: ordinal(query.rank or 0),
        "features": lambda: features_words(query.layer) if query.layer else "",
        "over_layer": lambda: "" if where is None else f" on {noun(where)}" if _is_noun(where) else over(where),
        "image": lambda: image_name(query.on),
        "subject": lambda: noun(where) + on_words(query.on) if where else image_name(query.on),
        "fact": lambda: FACT_NAMES.get(query.fact or "", query.fact or "facts"),
    }
    template = query.reducer.phrase if unit else query.reducer.phrase.replace(", in {unit},", "")
    return re.sub(r"\{(\w+)\}", lambda field: fields[field[1]](), template) + rate


def _comparison(where: Selection | None, of: Selection | None, factor: float | None) -> str:
    if factor:
        return f"there is over {plain(factor)} times as much {ground(where)} as {ground(of)}"
    if isinstance(where, Patches) or isinstance(of, Patches):
        return f"{_bracketed(where)} cover{'s' * _is_one(where)} more ground than {_bracketed(of)}"
    return f"there is more {ground(where)} than {ground(of)}"


def phrase(selection: Selection | None) -> str:
    """Such as "lost forest in the northern half, in patches over 1 ha"."""
    match selection:
        case None:
            return "all the ground"
        case Cover(name=name, on=on):
            return cover_title(name) + on_words(on)
        case Change(cover=None, how=how):
            return "unchanged ground" if how == "kept" else "changed ground"
        case Change(cover="burn scar", how="gained"):
            return "newly burnt ground"
        case Change(cover=str(cover), how=how):
            return _CHANGE_NOUNS[how].format(cover_title(cover))
        case Index():
            return f"ground where {level_words(selection)}"
        case Thing(words=words, on=on):
            return f"“{words}”{on_words(on)}"
        case Part() | Zone():
            return f"{'inside' if selection == Zone() else 'in'} {_bracketed(selection)}"
        case OverDates(holds=Change()):
            return f"ground that {_over_dates(selection, many=False)}"
        case OverDates(kind=kind, holds=inner):
            return f"{ground(inner)} {'on any date' if kind == 'ever' else 'on every date'}"
        case Point():
            return f"at {_bracketed(selection)}"
        case InLayer():
            return f"in {_bracketed(selection)}"
        case Near(to=inner, metres=metres):
            return f"within {length(metres)} of {_bracketed(inner)}"
        case Patches(of=inner):
            return f"{ground(inner)}, in {patch_words(selection)}"
        case Not(of=inner):
            return _negated(inner)
        case AnyOf(of=inner):
            return listed([_bracketed(each) if _is_noun(selection) else phrase(each) for each in inner], "or")
    assert isinstance(selection, AllOf)
    return _together(conditions(selection))


def ground(selection: Selection | None) -> str:
    """`phrase`, but always a noun that can follow "more" or "any"."""
    return phrase(selection) if selection is None or _is_noun(selection) else f"ground {phrase(selection)}"


def noun(selection: Selection | None) -> str:
    """`ground`, or the place or the patch itself: "the northern half", "the largest patch of water"."""
    named = isinstance(selection, Part | Zone) or (isinstance(selection, Patches) and selection.take)
    return _bracketed(selection) if named else ground(selection)


def whole(query: Query) -> str:
    """What a share is of."""
    return noun(query.of) if query.of else "the visible ground"


def over(selection: Selection | None) -> str:
    """The ground of a statistic, with its leading space."""
    return "" if selection is None else f" of {noun(selection)}" if _is_noun(selection) else f" {phrase(selection)}"


def within(selection: Selection | None) -> str:
    """The ground of a table, with its leading comma."""
    if selection is None:
        return ""
    return f", within {noun(selection)}" if _is_noun(selection) else f", {phrase(selection)}"


def patch_words(patches: Patches, count: int | None = None) -> str:
    """Such as "patches over 1 ha" or "the 3 largest patches"; with a count, "3 patches over 1 ha"."""
    low, high, skip, take = patches.over_ha, patches.under_ha, patches.skip, patches.take
    limits = [
        f"{word} {size_words(patches, size)}" for word, size in (("over", low), ("under", high)) if size is not None
    ]
    sized = f" {' and '.join(limits)}" if limits else ""
    if take == 1:
        rank = f"{_ORDINALS.get(skip + 1, f'number {skip + 1}')} " if skip else ""
        return f"the {rank}{patches.order} patch{sized}"
    skipped = f"the {patches.order}" if skip == 1 else f"the {skip} {patches.order}"
    if take:
        found = f" (there {'is' if count == 1 else 'are'} only {count})" if count and count < take else ""
        return f"the {take} {patches.order} patches{sized}{f' after {skipped}' if skip else ''}{found}"
    return f"{_patches(count)}{sized}{f' other than {skipped}' if skip else ''}"


def patches_of(selection: Selection | None, count: int | None = None) -> str:
    """What a count counts: "patches over 5 ha of new water", or with the count, "2 patches over 5 ha of new water"."""
    if isinstance(subject := subject_of(selection), Thing) and not is_legend_class(subject):
        return ground(selection)
    if not isinstance(selection, Patches):
        return f"{_patches(count)} of {ground(selection)}"
    if selection.take:
        return f"{_patches(count)} among {_bracketed(selection)}"
    return f"{patch_words(selection, count)} of {ground(selection.of)}"


def statement(selection: Selection | None) -> str:
    """What follows an area to make a sentence of it: "of forest were lost in the northern half"."""
    parts = conditions(selection)
    covers = sorted(_mapped(parts), key=lambda each: each.on not in _BEFORE)
    changes = [each for each in parts if isinstance(each, Change) and each.cover and each.cover != "burn scar"]
    if covers:
        subject, rest = covers[0], [each for each in parts if each != covers[0]]
        verbs, places = _verbs(subject, rest, many=True), _adverbs(rest)
        if not verbs:
            found = _joined(["were found"], [*places, on_words(subject.on).strip()])
            return f"of {phrase(subject.model_copy(update={'on': None}))} {found}"
        return f"of {_as_subject(subject, rest)} {_joined(verbs, places)}"
    if changes and changes[0].cover and changes[0].how == "gained":
        rest = [each for each in parts if each != changes[0]]
        return f"of {phrase(changes[0])} {_joined(['appeared', *_verbs(None, rest, many=True)], _adverbs(rest))}"
    if changes and changes[0].cover:
        rest = [changes[0], *(each for each in parts if each != changes[0])]
        return f"of {cover_title(changes[0].cover)} {said_of(Cover(name=changes[0].cover), all_of(rest), many=True)}"
    return said_of(None, selection, many=True)


def said_of(subject: Selection | None, selection: Selection | None, *, many: bool) -> str:
    """The selection as a verb phrase about the subject: "was flooded in the northern half"."""
    inner, patches = (
        (selection.of, [f"in {patch_words(selection)}"]) if isinstance(selection, Patches) else (selection, [])
    )
    parts = [each for each in conditions(inner) if each not in conditions(subject)] or conditions(
        None if patches else inner
    )
    cover = next(iter(_mapped(conditions(subject))), None)
    verbs, places = _verbs(cover, parts, many=many), [*_adverbs(parts), *patches]
    return _joined(verbs or [("lie" if many else "lies") if places else f"{'were' if many else 'was'} seen"], places)


def _mapped(parts: list[Selection]) -> list[Cover | Thing]:
    """The covers, and the legend's own classes, which are spoken of as covers are."""
    return [each for each in parts if isinstance(each, Cover) or (isinstance(each, Thing) and is_legend_class(each))]


def _patches(count: int | None) -> str:
    return "patches" if count is None else f"{count:,} patch{'es' * (count != 1)}"


def _is_one(selection: Selection | None) -> bool:
    return not isinstance(selection, Patches) or selection.take == 1


def _joined(verbs: list[str], places: list[str]) -> str:
    return f"{' and '.join(verbs)} {', '.join(filter(None, places))}".strip()


def _as_subject(cover: Cover | Thing, rest: list[Selection]) -> str:
    """Forest that became water is plainly that of the earlier image."""
    plain_ones = [each.of if isinstance(each, Not) else each for each in rest]
    moved = any(isinstance(each, Change) or (isinstance(each, Cover) and each.on == "later") for each in plain_ones)
    return cover_title(cover.name) if isinstance(cover, Cover) and cover.on == "earlier" and moved else phrase(cover)


def _together(parts: list[Selection]) -> str:
    def rank(each: Selection) -> tuple[bool, ...]:
        before = is_legend_class(each) or (isinstance(each, Cover) and each.on in _BEFORE)
        return not _is_noun(each), isinstance(each, Not | Index | Patches), not before, not isinstance(each, Change)

    first = min(parts, key=rank)
    rest = [each for each in parts if each is not first]
    cover = next(iter(_mapped([first])), None)
    words = _as_subject(cover, rest) if cover else _bracketed(first) if _is_noun(first) else phrase(first)
    verbs, places = _verbs(cover, rest, many=False), _adverbs(rest)
    if not _is_noun(first):
        return ", ".join([words, *places])
    return f"{words} {'that ' * bool(verbs)}{_joined(verbs, places)}".strip()


def _is_adverb(selection: Selection) -> bool:
    return isinstance(selection, Index | Patches) or not _is_noun(selection)


def _adverbs(parts: list[Selection]) -> list[str]:
    def adverb(each: Selection) -> str:
        if isinstance(each, Index):
            return f"where {level_words(each)}"
        return f"in {_bracketed(each)}" if isinstance(each, Patches) else phrase(each)

    return [adverb(each) for each in parts if _is_adverb(each)]


def _verbs(subject: Cover | Thing | None, parts: list[Selection], *, many: bool) -> list[str]:
    agreeing = {"is": "are" if many else "is", "was": "were" if many else "was"}
    verbs = []
    for each in parts:
        if not _is_adverb(each):
            inner, no = (each.of, True) if isinstance(each, Not) else (each, False)
            if isinstance(inner, OverDates) and (inner.kind == "ever" or not no):
                verbs.append(_over_dates(inner, many=many, never=no))
                continue
            verb, rest = _verb(subject, inner)
            if no and inner == Change(cover="water", how="kept"):
                verb, rest = "is", "permanent water"
            if verb in agreeing:
                verbs.append(f"{agreeing[verb]} {'not ' * no}{rest}")
            else:
                verbs.append((f"did not {_STEMS[verb]} {rest}" if no else f"{verb} {rest}").strip())
    return verbs


def _verb(subject: Cover | Thing | None, selection: Selection) -> tuple[str, str]:
    """A singular verb, and what follows it."""
    match selection:
        case Cover(name=name, on="later") if isinstance(subject, Cover) and subject.on == "earlier":
            return "stayed" if name == subject.name else "became", cover_title(name)
        case Cover(name="cloud", on=on) if subject:
            return "is", f"under cloud{on_words(on)}"
        case Cover(on="earlier"):
            return "was", phrase(selection)
        case Change(cover=None, how=how):
            return ("stayed", "unchanged") if how == "kept" else ("changed", "")
        case Change(cover="burn scar", how="gained"):
            return "was", "newly burnt"
        case Change(cover=cover, how=how) if isinstance(subject, Cover) and cover == subject.name:
            own = {"lost": ("was", "lost"), "gained": ("is", "new"), "kept": ("remained", "")}
            return own.get(how, ("was", "gained or lost"))
        case Change(cover=str(cover), how="gained") if subject:
            return ("was", "flooded") if cover == "water" else ("became", cover_title(cover))
        case Thing() if not is_legend_class(selection):
            return "is", f"taken for {phrase(selection)}"
        case AnyOf():
            return "is", f"either {phrase(selection)}"
    return "is", _bracketed(selection)


def _over_dates(selection: OverDates, *, many: bool, never: bool = False) -> str:
    """Such as "was never flooded", or "lost its forest on any date"."""
    was, its = ("were", "their") if many else ("was", "its")
    match selection.holds:
        case Change(cover="water" | "burn scar" as cover, how="gained"):
            verb, rest = was, "flooded" if cover == "water" else "burnt"
        case Change(cover=str(cover), how="gained"):
            verb, rest = "", f"became {cover_title(cover)}"
        case Change(cover=str(cover), how="lost"):
            verb, rest = "", f"lost {its} {cover_title(cover)}"
        case Change(cover=None, how="any"):
            verb, rest = "", "changed"
        case inner:
            verb, rest = was, ground(inner)
    when = "" if never else "on any date" if selection.kind == "ever" else "on every date"
    return " ".join(filter(None, [verb, "never" * never, rest, when]))


def _negated(inner: Selection) -> str:
    if isinstance(inner, OverDates) and inner.kind == "ever":
        return f"ground that {_over_dates(inner, many=False, never=True)}"
    if isinstance(inner, Near):
        return f"more than {length(inner.metres)} from {_bracketed(inner.to)}"
    if isinstance(inner, Part | Zone | InLayer):
        return f"outside {_bracketed(inner)}"
    return f"ground other than {_bracketed(inner)}" if _is_noun(inner) else f"not ({phrase(inner)})"


def _is_noun(selection: Selection) -> bool:
    if isinstance(selection, Not):
        return _is_noun(selection.of)
    if isinstance(selection, AllOf | AnyOf):
        return any(map(_is_noun, selection.of))
    return not (is_place(selection) or isinstance(selection, Near | InLayer))


def _bracketed(selection: Selection | None) -> str:
    """A noun that can stand inside another phrase."""
    match selection:
        case Patches(of=inner):
            return f"{patch_words(selection)} of {ground(inner)}"
        case Part(name=name):
            return part_name(name)
        case Point(longitude=east, latitude=north):
            return f"{abs(north):g}° {'NS'[north < 0]}, {abs(east):g}° {'EW'[east < 0]}"
        case InLayer():
            return features_words(selection)
        case Zone(name=name):
            return name or "the zones"
    return f"({ground(selection)})" if isinstance(selection, AllOf | AnyOf) else ground(selection)
