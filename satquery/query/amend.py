"""A follow-up, applied to the query before it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from satquery.errors import SatQueryError
from satquery.query.amount import PER_HECTARE
from satquery.query.drop import without
from satquery.query.images import date_parts
from satquery.query.meaning import never_overlap
from satquery.query.measures import BY_ZONE, MEASURES, STATISTICS
from satquery.query.model import (
    Change,
    Cover,
    How,
    Index,
    IndexOf,
    Near,
    Not,
    OverDates,
    Patches,
    Query,
    Selection,
    Thing,
    Zone,
    walk,
)
from satquery.query.tree import (
    all_of,
    any_of,
    as_cover,
    conditions,
    images_named,
    is_about_change,
    is_seen,
    needs_series,
    on_image,
    over_dates,
    places_of,
    rewritten,
    subject_of,
)

Sides = tuple[Selection | None, Selection | None]
OF_PATCHES = {"mean": "mean_patch", "median": "median_patch"}


@dataclass(frozen=True)
class Amendment:
    """What a follow-up says. All that it leaves out stays as it was."""

    words: str  # all of it, for when it does not fit the query before
    fields: dict[str, Any] = field(default_factory=dict)  # of the query: measure, unit, per_zone, dates, beyond…
    narrows: bool = False  # "of those, …" adds a condition, where "and for …?" replaces one
    of_last: bool = False  # the last ground is the whole of a share
    ground: tuple[Selection, ...] = ()
    how: How | None = None  # of the last cover
    places: tuple[Selection, ...] = ()
    near: tuple[Selection, ...] = ()
    distance: tuple[float | None, bool] | None = None  # from the last anchor: metres, and whether within them
    limits: dict[str, Any] = field(default_factory=dict)  # of patches; a size of None is the last one
    index: IndexOf | None = None
    span: tuple[str, bool] | None = None  # of the last ground: ever or always, and whether that is negated
    growth: tuple[float, bool] | None = None  # the factor between the dates, and whether it is of shrinking
    than_on: str | None = None  # the image on which the last ground is the other side of a comparison
    drops: tuple[tuple[str, ...], ...] = ()  # for each condition to take off, what it may be; see `query.drop`
    levels: dict[str, float | None] = field(default_factory=dict)  # of the last index; None is the last level
    on: str | None = None
    of: Selection | None = None
    unread: tuple[str, ...] = ()


class _Misfit(Exception):
    """The follow-up speaks of something that the last query does not have."""


def amend(last: Query, change: Amendment) -> Query:
    try:
        return _amended(last, change)
    except (_Misfit, SatQueryError, ValueError):
        return last.with_unread([change.words])


def _amended(last: Query, change: Amendment) -> Query:
    if "beyond" in change.fields:
        return Query.model_validate(change.fields)
    if last.beyond and not change.ground:
        return last
    if change == Amendment(change.words):
        raise _Misfit  # it said something, and none of it was understood
    last, change = _dropped(last, change)
    where, of, index, on = last.where, last.of, last.index, last.on
    if change.of_last:
        of = where
    for step in (_ground, _how, _index, _near):
        where, of = step(where, of, change, last)
    where, of = _places(where, of, change)
    where = _span(_limits(where, change), change)
    if change.index and (index or change.fields.get("measure") in STATISTICS or not any(_of_type(where, Index))):
        seen_on = None if change.index.layer else index.on if index and not index.layer else _image_of(where)
        index = change.index.model_copy(update={"on": seen_on})
    if change.on:
        if over_dates(last) or last.reducer.reads == "dates":
            raise _Misfit
        if any(_of_type(where, Change)) and not (change.ground or index):
            where, of = rewritten(where, as_cover), None
        where, of = (on_image(each, change.on) if not any(_of_type(each, Change)) else each for each in (where, of))
        index = IndexOf(name=index.name, on=change.on) if index and not index.layer else index
        dated = (index and index.on) or any(map(is_seen, _of_type(where, Cover | Index | Thing)))
        on = None if dated else change.on

    measure = _measure(last, change, index)
    if measure in STATISTICS and index is None and (named := next(iter(_of_type(where, Index)), None)):
        index = IndexOf(name=named.name, on=named.on, layer=named.layer)
    where, of = _sides_for(measure, where, of, change, last)
    unit = change.fields.get("unit", last.unit)
    if last.per_date and not last.per_zone and change.fields.get("per_zone") in ("most", "least"):
        change.fields["per_date"] = change.fields.pop("per_zone")  # "and the lowest?" is of the dates
    if change.fields.get("per_date") and not is_about_change(last):
        where, of, on = on_image(where, None), on_image(of, None), None
        index = index and index.model_copy(update={"on": None})
    per_zone = change.fields.get("per_zone", None if any(_of_type(all_of(change.places), Zone)) else last.per_zone)
    if change.fields.get("per_zone"):
        where, of = (rewritten(each, lambda part: None if part.kind == "zone" else part) for each in (where, of))
    fields = {
        **dict(last),
        **_options(last, change, measure, per_zone),
        "beyond": None,
        "prompt": None,
        **change.fields,
        **({"layer": last.layer} if MEASURES[measure].reads == "features" and "layer" not in change.fields else {}),
        "measure": measure,
        "where": where,
        "of": of if MEASURES[measure].of != "forbidden" else None,
        "index": change.fields.get("index", index) if measure in STATISTICS else None,
        "unit": "ha" if unit == "percent" and measure != "net" else unit,
        "per_zone": per_zone if measure in BY_ZONE else None,
        "on": None if (change.how or change.growth or change.span or change.than_on) and not change.on else on,
        "unread": [*last.unread, *change.unread],
    }
    amended = Query.model_validate(fields)
    if measure == "share" and where and of and never_overlap(where, of):
        raise _Misfit
    return amended if is_about_change(amended) or needs_series(amended) else amended.model_copy(update={"dates": ()})


def _dropped(last: Query, change: Amendment) -> tuple[Query, Amendment]:
    if any(without(last, meanings) is None for meanings in change.drops):
        raise _Misfit
    had = set(last.selections())
    for meanings in change.drops:
        last = without(last, meanings) or last  # two may name one condition
    # In "forget the distance to water", the water is what goes, and no new ground.
    gone = {on_image(each, None) for each in had - set(last.selections())}
    ground, places = (tuple(each for each in said if each not in gone) for said in (change.ground, change.places))
    return last, replace(change, ground=ground, places=places)


def _sides_for(measure: str, where: Selection | None, of: Selection | None, change: Amendment, last: Query) -> Sides:
    """As that measure takes them."""
    of = change.of or of
    if last.measure == "share" and measure not in ("share", "net") and not change.of_last:
        where = _with(where, last.of if of == change.of else of)  # only what lay in the whole was counted
    if MEASURES[measure].reads == "dates" or change.fields.get("per_date"):
        where = rewritten(where, lambda each: each.holds if isinstance(each, OverDates) else each)
    if change.than_on:
        if is_about_change(last) or last.reducer.reads != "ground":
            raise _Misfit
        where, of = on_image(where, "later", unset_only=True), on_image(where, change.than_on)
    if change.growth:
        where, of = _grown(where, change, last)
    if measure == "share" and last.measure != "share" and not (change.of or change.of_last):
        of = _usual_whole(where)
    if measure in ("larger", "ratio") and change.of is not None and subject_of(change.of) is None:
        of = _places(where, None, Amendment(change.words, places=(change.of,)))[0]
    if measure == "net":
        where = on_image(rewritten(where, as_cover), None)
    return where, of


def _options(last: Query, change: Amendment, measure: str, per_zone: str | None) -> dict[str, Any]:
    """Those that the follow-up itself takes back. Any other that does not suit its measure makes it a misfit."""
    own = {} if measure == last.measure else dict.fromkeys(("rank", "breaks", "factor", "layer"))
    per_date = None if change.on or change.span else last.per_date
    if change.fields.get("per_date") not in (None, last.per_date) and not change.fields.keys() & {"pick"}:
        return own | {"pick": last.pick if change.fields["per_date"] in ("first", "last") else None}
    if "pick" in change.fields:
        return own | {"per_date": per_date}
    regrouped = change.fields.get("per_zone") == "each" == per_zone and not per_date
    # A limit is in the last figure's terms.
    rescaled = measure != last.measure or change.fields.get("unit", last.unit) != last.unit or change.index
    pick = last.pick if (per_zone or per_date) and not regrouped else None
    if pick and rescaled and (pick.above, pick.below) != (None, None):
        if not (
            measure == last.measure
            and last.reducer.in_area
            and {last.unit, change.fields.get("unit")} <= {*PER_HECTARE}
        ):
            raise _Misfit
        factor = PER_HECTARE[change.fields["unit"]] / PER_HECTARE[last.unit]
        pick = pick.model_copy(
            update={end: limit * factor for end in ("above", "below") if (limit := getattr(pick, end))}
        )
    return own | {"per_date": per_date, "pick": pick}


def _measure(last: Query, change: Amendment, index: IndexOf | None) -> str:
    asked, unit = change.fields.get("measure"), change.fields.get("unit")
    if last.measure == "net" and (unit == "percent" or asked == "share") and not change.of:
        change.fields["unit"] = "percent"
        return "net"
    if last.measure in OF_PATCHES.values() and asked in OF_PATCHES and not change.index:
        return OF_PATCHES[asked]
    if asked == "map" and last.reducer.reads == "features" and not change.ground:
        return last.measure  # whose map shows them
    if asked == "count" and last.measure in ("features", "sum", "length") and not change.ground:
        return "features" if last.layer else "sum"
    if (asked == "share" or unit) and (last.layer or last.measure == "sum") and not change.ground:
        raise _Misfit  # it would be of the ground, and not of what was counted
    if asked:
        return "area" if asked == "map" and last.measure == "area" and unit else str(asked)
    if unit == "percent":
        return "share"
    if last.measure in ("presence", "map") and change.fields.keys() & {"pick", "per"}:
        return "area"
    if unit and not last.reducer.in_area:
        return "area"
    if change.limits.get("take") and last.measure in ("count", "presence"):
        return "area"
    if change.index and index and not change.levels and last.measure not in STATISTICS:
        return "mean"
    return "area" if last.measure in ("open", "fact") and change.ground else last.measure


def _level_like(new: Index, where: Selection | None) -> Index | None:
    """The condition on the same quantity: after "forest above 100 m", "and above 50 m?" takes its place."""
    for each in conditions(_inner(where)):
        if not isinstance(each, Index) or (each.name, each.layer) != (new.name, new.layer):
            continue
        if each.on == new.on or (new.on is None and each.on != "difference"):
            return each
    return None


def _ground(where: Selection | None, of: Selection | None, change: Amendment, last: Query) -> Sides:
    if not change.ground:
        return where, of
    new, old = change.ground, subject_of(where)
    if isinstance(old, OverDates) and not change.narrows:
        holds, _ = _ground(old.holds, None, change, last)
        return _swapped(where, old, old.model_copy(update={"holds": holds})), of
    if len(new) == 1 and isinstance(new[0], Index) and not change.narrows and (level := _level_like(new[0], where)):
        return _swapped(where, level, new[0].model_copy(update={"on": level.on})), of
    plain = all(isinstance(each, Cover) and each.on is None for each in walk(new[0]) if each.kind != "any")
    narrows = change.narrows or old is None or all(isinstance(each, Not) for each in new)
    narrows = narrows or ((isinstance(old, Index) != isinstance(new[0], Index)) and not isinstance(new[0], Change))
    dated = [each for each in conditions(_inner(where)) if isinstance(each, Cover) and each.on]
    if len(new) == 1 and isinstance(new[0], Cover) and len(dated) == 2 and not narrows:
        for each in dated:  # "and to water?", after one cover that became another
            if each.on == new[0].on:
                return _swapped(where, each, new[0]), of
    if isinstance(new[0], Cover) and new[0].on and isinstance(old, Change) and not change.on:
        narrows = True  # "and what was cropland before?"
    if narrows:
        if isinstance(old, Cover) and isinstance(new[0], Change) and old.name == new[0].cover:
            return _swapped(where, old, all_of(new)), of
        on = _image_of(where)
        if isinstance(old, Change):
            on = "later" if old.how == "lost" and old.cover != "vegetation" else "earlier"
        elif any(isinstance(each, Change) for added in new for each in walk(added)):
            where = on_image(where, "earlier", unset_only=True)
        return _with(where, *(on_image(each, on, unset_only=True) for each in new)), of
    if len(new) == 1 and plain and (covers := [each.name for each in walk(new[0]) if isinstance(each, Cover)]):
        subjects = [*(each for each in conditions(_inner(where)) if isinstance(each, Cover)), old]
        # In "flooded cropland" and "forest that became water", another cover stands for the one that was there.
        was = subjects[0]
        name = getattr(was, "name", None) if isinstance(was, Cover) else getattr(was, "cover", None)

        def renamed(each: Selection) -> Selection | None:
            if isinstance(each, Cover) and each.name == name:
                return any_of(Cover(name=cover, on=each.on) for cover in covers)
            if isinstance(each, Change) and each.cover == name:
                return any_of(Change(cover=cover, how=each.how) for cover in covers)
            return new[0] if each == was else each

        return _outside_near(where, renamed), _outside_near(of, renamed)
    kept = [each for each in conditions(_inner(where)) if _is_distance(each) or _needs_no_image(each)]
    fresh = [on_image(each, _image_of(where), unset_only=True) for each in new]
    replaced = _wrapped(where, all_of([*fresh, *kept]))
    return replaced, _usual_whole(replaced) if subject_of(of) and last.measure == "share" else of


def _how(where: Selection | None, of: Selection | None, change: Amendment, last: Query) -> Sides:
    if not change.how:
        return where, of
    old = subject_of(where)
    if isinstance(old, Index) and old.on == "difference" and change.how in ("lost", "gained"):
        size = abs(old.above if old.above is not None else old.below or 0)
        bound = {"above": size} if change.how == "gained" else {"below": -size}
        return _swapped(where, old, Index.model_validate({"name": old.name, "on": "difference", **bound})), of
    if isinstance(old, Cover):
        where = _swapped(where, old, Change(cover=old.name, how=change.how))
        return where, on_image(of, "later" if change.how == "gained" else "earlier") if subject_of(of) else of
    if not isinstance(old, Change):
        raise _Misfit
    where = _swapped(where, old, Change(cover=old.cover, how=change.how))
    return where, _usual_whole(where) if subject_of(of) and last.measure == "share" and not change.of_last else of


def _index(where: Selection | None, of: Selection | None, change: Amendment, last: Query) -> Sides:
    old = next((each for each in _of_type(where, Index) if not (change.index and each.layer)), None)
    if not change.levels and not (change.index and old and not last.index and "measure" not in change.fields):
        return where, of
    source = old or last.index
    if (named := change.index or source) is None or (old is None and None in change.levels.values()):
        raise _Misfit
    quantity = {"name": named.name, "on": None if named.layer else source and source.on, "layer": named.layer}
    if old is None:
        return _with(where, Index.model_validate(quantity | change.levels)), of
    before = old.above if old.above is not None else old.below
    levels = {side: before if level is None else level for side, level in change.levels.items()}
    if old.on == "difference" and old.above is None and (old.below or 0) <= 0 and (levels.get("above") or 0) > 0:
        levels = {"below": -(levels["above"] or 0)}  # "and by more than 0.3?", after a fall
    kept = {"above": old.above, "below": old.below} if change.narrows or not levels else {}
    return _swapped(where, old, Index.model_validate(quantity | kept | levels)), of


def _near(where: Selection | None, of: Selection | None, change: Amendment, last: Query) -> Sides:
    old = next((each for each in conditions(_inner(where)) if _is_distance(each)), None)
    if change.near:
        on = "earlier" if is_about_change(last) else _image_of(where)
        new = all_of(on_image(each, on, unset_only=True) for each in change.near)
        return _swapped(where, old, new) if old and not change.narrows else _with(where, new), of
    if change.distance is None:
        return where, of
    near = next(iter(_of_type(old, Near)), None)
    if old is None or near is None:
        raise _Misfit
    metres, inside = change.distance
    moved = Near(to=near.to, metres=near.metres if metres is None else metres)
    return _swapped(where, old, moved if inside else Not(of=moved)), of


def _places(where: Selection | None, of: Selection | None, change: Amendment) -> Sides:
    if not change.places:
        return where, of
    adds = change.narrows or all(isinstance(each, Not) for each in change.places)
    kinds = {each.kind for place in change.places for each in walk(place)} & {"part", "zone"}
    held = [each for side in (where, of) for each in conditions(places_of(side))]
    old = [each for each in held if any(part.kind in kinds for part in walk(each))] or held

    def placed(side: Selection | None) -> Selection | None:
        kept = [
            each for each in conditions(_inner(side)) if (adds or each not in old) and Not(of=each) not in change.places
        ]
        return _wrapped(side, all_of([*kept, *change.places]))

    # A share that was taken within a place is taken within the new one.
    in_whole = not change.of_last and (
        places_of(of) or (change.fields.get("measure") is None and subject_of(where) and of)
    )
    return placed(where), placed(of) if in_whole else of


def _limits(where: Selection | None, change: Amendment) -> Selection | None:
    if not change.limits:
        return where
    old: dict[str, Any] = dict(where) if isinstance(where, Patches) else {"of": where}
    new = dict(change.limits)
    for name in ("over_ha", "under_ha"):
        if name in new and new[name] is None:
            new[name] = old.get("over_ha") or old.get("under_ha")
            if new[name] is None:
                raise _Misfit
    if new.keys() & {"over_ha", "under_ha"} and (
        not change.narrows or (None in change.limits.values() and "take" not in new)
    ):
        new = {"over_ha": None, "under_ha": None} | new
    if new.get("skip") and new.get("take") == 1 and "next" in change.words.lower():
        new["skip"] = old.get("skip", 0) + (old.get("take") or 1)
    return Patches.model_validate(old | new)


def _span(where: Selection | None, change: Amendment) -> Selection | None:
    if not change.span:
        return where
    kind, negated = change.span
    spans = (each for each in conditions(_inner(where)) if _of_type(each, OverDates))
    if (old := next(spans, subject_of(where))) is None:
        raise _Misfit
    holds = next((each.holds for each in _of_type(old, OverDates)), None) or on_image(old, None)
    new = OverDates.model_validate({"is": kind, "holds": holds})
    return _swapped(where, old, Not(of=new) if negated else new)


def _grown(where: Selection | None, change: Amendment, last: Query) -> Sides:
    """ "Did it double?" compares the last ground with itself on the other date."""
    assert change.growth
    times, shrinks = change.growth
    if last.reducer.reads != "ground" or not _of_type(where, Cover | Change | Index):
        raise _Misfit
    if last.measure in ("larger", "ratio") and on_image(where, None) != on_image(last.of, None):
        change.fields["factor"] = times  # of two different grounds
        return where, last.of
    change.fields["factor"] = None if times == 1 else round(1 / times if shrinks else times, 6)
    if change.on:
        raise _Misfit
    dates = sorted(change.fields.pop("dates", None) or {*last.dates, *filter(date_parts, images_named(last))})
    earlier, later = (
        on_image(rewritten(where, as_cover), on) for on in (dates if len(dates) == 2 else ("earlier", "later"))
    )
    return (earlier, later) if shrinks else (later, earlier)


def _usual_whole(where: Selection | None) -> Selection | None:
    """What was lost or kept is a share of what there was. Anything else is a share of the ground in its place."""
    subject = subject_of(where)
    covers = [each for each in conditions(_inner(where)) if isinstance(each, Cover) and each.on == "earlier"]
    if isinstance(subject, Change) and subject.cover and subject.how in ("lost", "kept"):
        return all_of([Cover(name=subject.cover, on="earlier"), places_of(where)])
    changing = isinstance(subject, Change) or any(each.on == "later" for each in _of_type(where, Cover))
    return all_of([covers[0] if covers and changing else None, places_of(where)])


def _of_type(selection: Selection | None, kind: Any) -> list[Any]:
    return [each for each in walk(selection) if isinstance(each, kind)]


def _image_of(selection: Selection | None) -> str | None:
    named = {each.on for each in _of_type(selection, Cover | Index | Thing) if is_seen(each)} - {"difference"}
    return named.pop() if len(named) == 1 else None


def _needs_no_image(selection: Selection) -> bool:
    return not any(is_seen(each) or isinstance(each, OverDates) for each in walk(selection))


def _is_distance(selection: Selection) -> bool:
    return isinstance(selection.of if isinstance(selection, Not) else selection, Near)


def _inner(where: Selection | None) -> Selection | None:
    return where.of if isinstance(where, Patches) else where


def _wrapped(where: Selection | None, inner: Selection | None) -> Selection | None:
    """`inner` in the patches that `where` has, if any."""
    return where.model_copy(update={"of": inner}) if isinstance(where, Patches) and inner else inner


def _with(where: Selection | None, *more: Selection | None) -> Selection | None:
    return _wrapped(where, all_of([_inner(where), *more]))


def _swapped(where: Selection | None, old: Selection | None, new: Selection | None) -> Selection | None:
    if old in conditions(_inner(where)):
        return _wrapped(where, all_of(new if each == old else each for each in conditions(_inner(where))))
    return rewritten(where, lambda each: new if each == old else each)


def _outside_near(where: Selection | None, rule: Callable[[Selection], Selection | None]) -> Selection | None:
    parts = (each if _is_distance(each) else rewritten(each, rule) for each in conditions(_inner(where)))
    return _wrapped(where, all_of(parts))
