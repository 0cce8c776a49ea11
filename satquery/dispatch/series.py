"""Three or more dates of one place: which of them a step takes, and its step on each date."""

import datetime as dt
from collections.abc import Iterator, Sequence

from satquery.dispatch.images import DEFAULT
from satquery.errors import Cannot
from satquery.query.images import date_parts, falls_on
from satquery.query.model import Query
from satquery.query.tasks import compares_dates
from satquery.query.tree import images_named, is_about_change, needs_series, on_image, over_dates
from satquery.schemas import Asset, Decision, Pair, Step

SHORTEST = 3  # dates of a series, which come in order of time
_ENDS = {"first": 0, "earlier": 0, "second": 1, "later": -1}


def is_series(assets: Sequence[object]) -> bool:
    return len(assets) >= SHORTEST


def dates_named(query: Query, assets: Sequence[Asset]) -> dict[str, int]:
    """The image for each date and each end of the series that the query names, where exactly one fits."""
    found = {on: place % len(assets) for on, place in _ENDS.items() if on in images_named(query)}
    for on in filter(date_parts, (*images_named(query), *query.dates)):
        if len(fits := [index for index, each in enumerate(assets) if falls_on(each.date or "", on)]) == 1:
            found[on] = fits[0]
    return found


def dates_taken(query: Query, assets: Sequence[Asset]) -> list[int]:
    """For a query about one date or two. With none named, it is the last, or the first and the last."""
    named, last = dates_named(query, assets), len(assets) - 1
    exact = sorted({index for on, index in named.items() if date_parts(on)})
    if not compares_dates(query):
        return [next(iter(named.values()), last)]
    if len(exact) > 1:
        return [exact[0], exact[-1]]
    if not exact:
        return [0, 1 if "second" in named else last]
    # "Since June" has its one date at the start, unless it is the last, is `on`, or the earlier one is named too.
    is_end = exact[0] == last or (exact[0] and ("earlier" in named or query.on in named))
    return [0, exact[0]] if is_end else [exact[0], last]


def without_period(query: Query, assets: Sequence[Asset]) -> Query:
    """A question about every date may name the period that the series covers: "from March to October"."""
    if not (needs_series(query) and 0 < len(query.dates) <= 2):
        return query
    first, last = assets[0].date or "", assets[-1].date or ""
    start, end = query.dates[0], query.dates[-1]
    opens, closes = falls_on(first, start) or (start[0] != "-" and start < first), falls_on(last, end) or end > last
    return query.model_copy(update={"dates": (), "on": None}) if opens and closes else query


def dates_of(step: Step, assets: Sequence[Asset]) -> str | None:
    """Those that a step on a series runs on, in words."""
    dates = [str(assets[index].date) for index in step.asset_indices]
    return f"all {len(dates)} dates" if is_series(dates) else " and ".join(dates) if is_series(assets) else None


def pair_of(decision: Decision, step: Step) -> Pair | None:
    return between(decision.assets, step.asset_indices) if is_series(decision.assets) else decision.pair


def between(assets: Sequence[Asset], indices: Sequence[int]) -> Pair | None:
    if len(indices) != 2:
        return None
    earlier, later = (dt.date.fromisoformat(assets[index].date or "") for index in indices)
    return Pair(relation="temporal", days_apart=(later - earlier).days)


def narrowed(step: Step, query: Query, indices: Sequence[int], assets: Sequence[Asset]) -> Step:
    """The step on these one or two dates."""
    first, last = indices[0], indices[-1]
    images = {on: index for on, index in dates_named(query, assets).items() if index in indices}
    images |= {"first": first, "earlier": first, "second": last, "later": last, DEFAULT: last}
    images |= {"radar" if assets[last].modality == "sar" else "optical": last}
    return step.model_copy(update={"query": query, "asset_indices": list(indices), "images": images})


def on_each_date(step: Step, query: Query, assets: Sequence[Asset]) -> Iterator[tuple[int, Step]]:
    """What names no date is asked of each in turn. A change is since the one date that is named, or since the first."""
    named = set(dates_named(query, assets).values())
    if len(named) > 1:
        raise Cannot("A question about each date can name only one other date.", "Name the one to compare with.")
    fixed, change = next(iter(named), None), is_about_change(query)
    for index, asset in enumerate(assets):
        if change and index <= (fixed or 0):
            continue
        indices = sorted({index, (fixed or 0) if change or fixed is not None else index})
        where, of = (on_image(side, asset.date, unset_only=True) for side in (query.where, query.of))
        measured = query.index
        if measured and not (measured.layer or measured.on):
            measured = measured.model_copy(update={"on": asset.date})
        own = query.model_copy(update={"where": where, "of": of, "index": measured, "per_date": None, "pick": None})
        yield index, narrowed(step, own, indices, assets)


def single_steps(step: Step, assets: Sequence[Asset]) -> Iterator[Step]:
    """Every step on one date or two that a step on a series is made of."""
    query = step.query
    assert query
    grounds = [each.holds for each in over_dates(query)]
    if query.reducer.reads == "dates" and query.where:
        grounds.append(query.where)
    for ground in grounds:
        yield from (each for _, each in on_each_date(step, Query(where=ground), assets))
    if query.per_date:
        yield from (each for _, each in on_each_date(step, query, assets))
    elif query.reducer.reads != "dates":
        yield narrowed(step, query, dates_taken(query, assets), assets)
