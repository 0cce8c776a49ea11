"""Taking selections apart, and putting them together."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic import TypeAdapter

from satquery.query.measures import MEASURES, OPTIONS
from satquery.query.model import (
    AllOf,
    AnyOf,
    Change,
    Cover,
    Index,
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
    walk,
)

Dated = Cover | Index | Thing  # the selections that are seen on one image
_SELECTION: TypeAdapter[Selection] = TypeAdapter(Selection)


def selection_text(selection: Selection) -> str:
    """As JSON, for a field of a file."""
    return _SELECTION.dump_json(selection, by_alias=True, exclude_none=True).decode()


def selection_in(text: str) -> Selection:
    return _SELECTION.validate_json(text)


def all_of(selections: Iterable[Selection | None]) -> Selection | None:
    """None, which is everywhere, if there is no condition."""
    flat = list(dict.fromkeys(each for selection in selections for each in conditions(selection)))
    return AllOf(of=tuple(flat)) if len(flat) > 1 else flat[0] if flat else None


def any_of(selections: Iterable[Selection | None]) -> Selection | None:
    given = (each.of if isinstance(each, AnyOf) else (each,) for each in selections if each is not None)
    flat = list(dict.fromkeys(inner for each in given for inner in each))
    return AnyOf(of=tuple(flat)) if len(flat) > 1 else flat[0] if flat else None


def conditions(selection: Selection | None) -> list[Selection]:
    """What must all hold."""
    if isinstance(selection, AllOf):
        return [each for inner in selection.of for each in conditions(inner)]
    return [] if selection is None else [selection]


def rewritten(selection: Selection | None, rule: Callable[[Selection], Selection | None]) -> Selection | None:
    """The tree with `rule` applied to each selection, innermost first. None drops one, and what it leaves empty."""
    if isinstance(selection, AllOf | AnyOf):
        join = all_of if isinstance(selection, AllOf) else any_of
        return join([rewritten(inner, rule) for inner in selection.of])
    if isinstance(selection, Near | Patches | Not):
        field = "to" if isinstance(selection, Near) else "of"
        inner = rewritten(getattr(selection, field), rule)
        selection = inner and selection.model_copy(update={field: inner})
    return selection and rule(selection)


def changed(query: Query, **fields: Any) -> Query:
    """A copy with other fields, and without the options that its new measure has no use for, checked again."""
    measure = MEASURES.get(fields.get("measure", query.measure), query.reducer)
    dropped = [name for name in OPTIONS if name not in (*measure.needs, *measure.takes)]
    grouped = fields.get("per_zone", query.per_zone) or fields.get("per_date", query.per_date)
    dropped += ["pick"] * (not (grouped and measure.is_figure))
    return Query.model_validate(dict(query) | dict.fromkeys(dropped) | fields)


def images_named(query: Query) -> list[str]:
    """Every different `on`, in order."""
    holders = (*query.selections(), query.index, query)
    return list(dict.fromkeys(on for each in holders if (on := getattr(each, "on", None))))


def is_about_change(query: Query) -> bool:
    """Whether it compares two dates, whatever the images are."""
    return (
        query.reducer.two_dates
        or query.reducer.reads == "transitions"
        or any(isinstance(each, Change) for each in query.selections())
        or "difference" in images_named(query)
    )


def over_dates(query: Query) -> list[OverDates]:
    return list(dict.fromkeys(each for each in query.selections() if isinstance(each, OverDates)))


def needs_series(query: Query) -> bool:
    return bool(query.per_date or query.reducer.reads == "dates" or over_dates(query))


def is_place(selection: Selection) -> bool:
    """Whether it is made of parts and zones alone, and so needs no pixel's value."""
    return all(isinstance(each, Part | Zone | Point | AllOf | AnyOf | Not) for each in walk(selection))


def is_seen(selection: Selection) -> bool:
    """Whether it is itself read from the imagery."""
    return isinstance(selection, Cover | Change | Thing) or (isinstance(selection, Index) and not selection.layer)


def places_of(selection: Selection | None) -> Selection | None:
    """The parts and zones that a selection is confined to."""
    found = (places_of(each.of) if isinstance(each, Patches) else each for each in conditions(selection))
    return all_of(each for each in found if each and is_place(each))


def counted_ground(query: Query) -> Selection | None:
    """`where`, and for a share its whole too, since only what lies in both is counted."""
    return all_of([query.where, query.of if query.measure == "share" else None])


def confined_to(query: Query) -> Selection | None:
    """The parts and zones outside which the query counts nothing."""
    return all_of([places_of(counted_ground(query)), Zone() if query.per_zone else None])


def uses_zones(query: Query) -> bool:
    return bool(query.per_zone) or any(isinstance(each, Zone) for each in query.selections())


def subject_of(selection: Selection | None) -> Selection | None:
    """The condition that says what the ground is, as against where or how large. A change outranks a cover."""
    inner = (subject_of(each.of) if isinstance(each, Patches) else each for each in conditions(selection))
    grounds = [
        each for each in inner if each and (is_seen(each) or isinstance(each, AnyOf | OverDates)) and not is_place(each)
    ]
    return min(grounds, key=lambda each: (not isinstance(each, Thing), not isinstance(each, Change)), default=None)


def on_image(selection: Selection | None, on: str | None, *, unset_only: bool = False) -> Selection | None:
    def moved(each: Selection) -> Selection:
        free = (
            isinstance(each, Dated)
            and is_seen(each)
            and (each.on is None or (not unset_only and each.on != "difference"))
        )
        return each.model_copy(update={"on": on}) if free else each

    return rewritten(selection, moved)


def on_two_dates(span: OverDates, one: str = "earlier", other: str = "later") -> Selection:
    """What `ever` or `always` means where there are only two."""
    holds = span.holds
    if any(isinstance(each, Change) or getattr(each, "on", None) == "difference" for each in walk(holds)):
        return holds
    if span.kind == "always" and isinstance(holds, Cover) and (one, other, holds.on) == ("earlier", "later", None):
        return Change(cover=holds.name, how="kept")
    join = all_of if span.kind == "always" else any_of
    return join(on_image(holds, on, unset_only=True) for on in (one, other)) or holds


def for_a_pair(query: Query) -> Query:
    """Without what only tells the dates of a series apart."""
    if query.on in query.dates and is_about_change(query):
        query = query.model_copy(update={"on": None})
    if not over_dates(query):
        return query
    where, of = (
        rewritten(side, lambda each: on_two_dates(each) if isinstance(each, OverDates) else each)
        for side in (query.where, query.of)
    )
    return changed(query, where=where, of=of)


def redated(query: Query, moves: dict[str, str]) -> Query:
    """With other dates in place of these, wherever they are named."""

    def moved(each: Any) -> Any:
        return each.model_copy(update={"on": moves[each.on]}) if getattr(each, "on", None) in moves else each

    where, of = (rewritten(each, moved) for each in (query.where, query.of))
    dates = tuple(moves.get(on, on) for on in query.dates)
    return changed(moved(query), where=where, of=of, index=moved(query.index), dates=dates)


def with_image(query: Query) -> Query:
    """With `on`, or else the one image that it names, given to every selection that names none.

    A reference map is no image: what is asked beside it is asked of the imagery.
    """
    named = [on for on in images_named(query) if on != "reference"]
    on = query.on or (named[0] if len(named) == 1 and not is_about_change(query) else None)
    if on is None:
        return query
    index = query.index
    if index and not index.layer:
        index = index.model_copy(update={"on": index.on or on})
    where, of = (on_image(each, on, unset_only=True) for each in (query.where, query.of))
    return query.model_copy(update={"on": on, "where": where, "of": of, "index": index})


def sides_of(query: Query) -> tuple[Selection | None, Selection | None]:
    """`where` and `of`; for a measure of two dates, `where` on the later one and on the earlier."""
    if not query.reducer.two_dates:
        return query.where, query.of

    def on(date: str) -> Selection | None:
        """The reference map has one date, so what it selects is the same ground on both."""
        return rewritten(
            query.where,
            lambda each: (
                on_image(as_cover(each), date) if is_seen(each) and getattr(each, "on", "") != "reference" else each
            ),
        )

    return on("later"), on("earlier")


def reads_classes(query: Query) -> bool:
    """Whether its table is of one date's classes. A description of a change is not."""
    of_change = query.measure == "describe" and isinstance(subject_of(query.where), Change)
    return query.reducer.reads == "classes" and not of_change


def plain_cover(selection: Selection | None) -> str | None:
    """The cover, if the selection is one cover and at most a place."""
    cover = as_cover(subject) if (subject := subject_of(selection)) else None
    grounds = [each for each in conditions(selection) if not is_place(each)]
    return cover.name if isinstance(cover, Cover) and grounds == [subject] else None


def cover_in(selection: Selection) -> str | None:
    """The cover that it is, or that it is a change of."""
    return (
        selection.name if isinstance(selection, Cover) else selection.cover if isinstance(selection, Change) else None
    )


def as_cover(selection: Selection) -> Selection:
    """A rule for `rewritten`: the cover itself in place of its change."""
    return Cover(name=selection.cover) if isinstance(selection, Change) and selection.cover else selection
