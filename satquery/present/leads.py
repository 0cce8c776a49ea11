"""The first sentence of an answer: the value in its unit, with every condition. None ends in a full stop."""

from collections.abc import Callable

from satquery.analysis.finding import Finding
from satquery.present.amounts import area, as_number, counted, figure, listed, percent, quantity, row_area, some
from satquery.present.names import FACT_NAMES, index_words, on_words, plain, range_label
from satquery.present.summary import describe_asset
from satquery.present.words import (
    features_on,
    ground,
    measure_phrase,
    noun,
    patch_words,
    patches_of,
    said_of,
    statement,
    whole,
    within,
)
from satquery.query.amount import Amount
from satquery.query.covers import cover_title
from satquery.query.measures import Row
from satquery.query.model import Change, Patches, Query
from satquery.query.tree import is_place, subject_of
from satquery.schemas import Asset

_LISTED_MOVES = 3


def lead(query: Query, found: Finding) -> str:
    """Of a query that was measured."""
    return _LEADS["value" if query.per else query.reducer.sentence](query, found)


def fact(query: Query, found: Finding, asset: Asset) -> str:
    name = FACT_NAMES.get(query.fact or "", query.fact)
    facts = f"{describe_asset(asset)}; bands {', '.join(asset.bands)}; {asset.crs or 'no projection'}"
    if query.fact is None:
        return facts
    if found.value is None:
        return f"the file {asset.name} does not give its {name}. What it does give: {facts}"
    return f"the {name} of {asset.name} {'are' if query.fact == 'bands' else 'is'} {fact_value(query, found)}"


def fact_value(query: Query, found: Finding) -> str:
    return f"{plain(as_number(found.value))} m" if query.fact == "resolution" else str(found.value)


def changed_area(table: list[Row]) -> Amount:
    """Of a from-to table."""
    moves = [row for row in table if row["from"] != row["to"]]
    return Amount(
        sum(int(as_number(row["area_px"])) for row in moves),
        None if table[0]["area_ha"] is None else sum(as_number(row["area_ha"]) for row in moves),
    )


def extent(query: Query, amount: Amount, count: int = 0) -> str:
    """Such as "59.3 acres of forest were lost in the northern half, in 3 patches over 1 ha"."""
    where = query.where
    inner = where.of if isinstance(where, Patches) else where
    said = f"{area(amount, query.unit)} {statement(inner)}{on_words(query.on)}"
    if isinstance(where, Patches):
        return f"{said}, in {patch_words(where, count or None)}"
    return f"{said}, in {counted(count, 'patch', 'patches')}" if count and where and not is_place(where) else said


def _value(query: Query, found: Finding) -> str:
    """For a measure that has no sentence of its own."""
    if found.value is None:
        return f"there is no {ground(query.where)}{on_words(query.on)} to measure"
    return f"{figure(query, as_number(found.value), found.unit)} is {measure_phrase(query)}"


def _extent(query: Query, found: Finding) -> str:
    assert found.amount and found.layer
    return extent(query, found.amount, found.layer.patches.count)


def _presence(query: Query, found: Finding) -> str:
    assert found.amount
    if asked := features_on(query.where):
        said = "of the {} {}".format(*asked) + on_words(query.on)
        return f"yes, some {said} ({area(found.amount, query.unit)} in all)" if found.value else f"no, none {said}"
    return f"{'yes' if found.value else 'no'}, {_extent(query, found)}"


def _count(query: Query, found: Finding) -> str:
    assert found.amount
    count = int(as_number(found.value))
    said = f"{patches_of(query.where, count)} {'was' if count == 1 else 'were'} found{on_words(query.on)}"
    return f"{said}, covering {area(found.amount, query.unit)}" if count else said


def _share(query: Query, found: Finding) -> str:
    assert found.amount and found.layer
    on = on_words(query.on)
    if found.value is None:
        return f"there is no {ground(query.of)}{on} to take a share of"
    parts = f"{area(found.amount, query.unit)} of {area(found.other or found.layer.judged, query.unit)}"
    share = percent(as_number(found.value) / 100)
    return f"{share} of {whole(query)} {said_of(query.of, query.where, many=False)}{on} ({parts})"


def _larger(query: Query, found: Finding) -> str:
    assert found.amount and found.other
    one = f"{area(found.amount, query.unit)} of {ground(query.where)}"
    other = f"{area(found.other, query.unit)} of {ground(query.of)}"
    if query.factor:
        times = f"{'' if found.value else 'not '}over {plain(query.factor)} times"
        return f"{'yes' if found.value else 'no'}, the {one} are {times} the {other}{on_words(query.on)}"
    relation = (
        "more than" if found.value else "the same as" if found.amount.pixels == found.other.pixels else "less than"
    )
    return f"{'yes' if found.value else 'no'}, the {one} are {relation} the {other}{on_words(query.on)}"


def _ratio(query: Query, found: Finding) -> str:
    assert found.amount and found.other
    if found.value is None:
        return f"there is no {ground(query.of)}{on_words(query.on)} to compare with"
    return f"{_value(query, found)} ({area(found.amount, query.unit)} to {area(found.other, query.unit)})"


def _ranges(query: Query, found: Finding) -> str:
    cells = []
    for row in found.table:
        between = not isinstance(query.breaks, str) and None not in (row["low"], row["high"])
        cells.append(f"{row_area(row, query.unit)} {'from ' * between}{range_label(query, row)}")
    assert query.index
    by = query.breaks if isinstance(query.breaks, str) else index_words(query.index)
    return f"by {by}{within(query.where)}{on_words(query.on)}, there are {listed(cells)}"


def _net(query: Query, found: Finding) -> str:
    assert found.amount and found.other
    what, (earlier, later) = noun(query.where), (area(each, query.unit) for each in (found.other, found.amount))
    if found.value is None:
        return f"no percentage can be given, since the area of {what} went from {earlier} to {later}"
    if not (size := as_number(found.value)):
        return f"{quantity(0, found.unit)} is the net change in {what}, with {later} on both dates"
    way = "gain" if size > 0 else "loss"
    return f"{quantity(abs(size), found.unit)} is the net {way} in {what}, from {earlier} to {later}"


def _statistic(query: Query, found: Finding) -> str:
    assert query.index
    if found.value is None:
        name = f"{query.reducer.title.lower()} {index_words(query.index)}"
        return f"there is no {ground(query.where)}{on_words(query.on)} to take the {name} of"
    return _value(query, found)


def _covers(query: Query, found: Finding) -> str:
    if not found.table:
        return _extent(query, found)
    cells = [
        f"{row_area(row, query.unit)} of {cover_title(str(row['cover']))} ({percent(as_number(row['share']))})"
        for row in found.table
    ]
    where = within(query.where)
    return f"the land cover{on_words(query.on)}{where}{',' * bool(where)} is {some(cells)}"


def _transitions(query: Query, found: Finding) -> str:
    moves: list[Row] = [row for row in found.table if row["from"] != row["to"]]
    if not moves:
        return f"no cover changed into another{within(query.where)}"
    changed = changed_area(found.table)
    cells = [f"{row_area(row, query.unit)} from {row['from']} to {row['to']}" for row in moves[:_LISTED_MOVES]]
    if more := len(moves[_LISTED_MOVES:]):
        cells.append(f"{counted(more, 'smaller change')} in the table")
    return f"{area(changed, query.unit)} changed from one cover to another{within(query.where)}: {listed(cells)}"


def _description(query: Query, found: Finding) -> str:
    return (_extent if isinstance(subject_of(query.where), Change) else _covers)(query, found)


_LEADS: dict[str, Callable[[Query, Finding], str]] = {
    "value": _value,
    "extent": _extent,
    "statistic": _statistic,
    "features": _value,
    "ratio": _ratio,
    "ranges": _ranges,
    "presence": _presence,
    "count": _count,
    "share": _share,
    "larger": _larger,
    "net": _net,
    "covers": _covers,
    "transitions": _transitions,
    "describe": _description,
}
