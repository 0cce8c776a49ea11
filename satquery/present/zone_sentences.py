"""The sentences of an answer that has a figure for each zone."""

from collections.abc import Iterator

from satquery.analysis.finding import Finding
from satquery.analysis.zonal import leaders
from satquery.present.amounts import LITTLE_SEEN, as_number, figure, row_area, some
from satquery.present.leads import extent
from satquery.present.names import capital, on_words
from satquery.present.words import ground, measure_phrase, pick_words, said_of, whole
from satquery.query.covers import cover_title
from satquery.query.measures import Row
from satquery.query.model import Patches, Query


def zone_lead(query: Query, found: Finding) -> str:
    if query.measure == "covers":
        return _main_covers(query, found.table)
    if not query.reducer.has_value:
        return f"the table gives {measure_phrase(query)}, for each zone"
    what = measure_phrase(query.model_copy(update={"measure": "area"}) if query.measure == "map" else query)
    rows = [row for row in found.table if row["value"] is not None]
    if not rows:
        return f"no zone has a value for {what}"
    rows.sort(key=lambda row: as_number(row["value"]), reverse=query.per_zone != "least")
    if isinstance(found.value, list):
        picked = [
            f"{row['zone']} ({_figure(query, found, row['value'])})" for row in rows if row["zone"] in found.value
        ]
        none = f"by {what}, there are no {pick_words(query, 'zones')}"
        return f"{some(picked)}: by {what}, the {pick_words(query, 'zones')}" if picked else none
    cells = some([f"{_figure(query, found, row['value'])} in {row['zone']}" for row in rows])
    total = _total(query, found)
    if query.per_zone == "each":
        if total:
            return f"{total}: {cells}"
        return f"{what}, by zone: {cells}" if query.measure == "presence" else f"{what} is {cells}"
    if query.measure in ("area", "map", "count", "presence") and not any(row["area_px"] for row in rows):
        return f"no zone has any {ground(query.where)}"
    best, end = leaders(rows, query), "highest" if query.per_zone == "most" else "lowest"
    return f"{some(best)} {'ranks' if len(best) == 1 else 'tie as the'} {end} by {what}: {cells}"


def zone_total(query: Query, found: Finding) -> Iterator[str]:
    """Where the answer is some of the zones, and so does not give it."""
    if (query.per_zone != "each" or query.pick) and (total := _total(query, found)):
        yield f"{capital(total)}."


def zone_doubts(found: Finding) -> Iterator[str]:
    shares = {str(row["zone"]): as_number(row["judged_share"]) for row in found.table}
    if unseen := [zone for zone, share in shares.items() if not share]:
        yield f"None of {some(unseen)} could be seen."
    if glimpsed := [zone for zone, share in shares.items() if 0 < share < LITTLE_SEEN]:
        yield f"Under a tenth of {some(glimpsed)} could be seen."


def has_total(query: Query, found: Finding) -> bool:
    """Not for a count or for ranked patches, since each zone cuts and ranks its own."""
    ranked = isinstance(query.where, Patches) and (query.where.take or query.where.skip)
    return found.total is not None and query.measure != "presence" and not ranked


def _total(query: Query, found: Finding) -> str | None:
    if not has_total(query, found) or (zones := sum(row["value"] is not None for row in found.table)) < 2:
        return None
    assert found.amount
    shared = sum(as_number(row["area_px"]) for row in found.table) > found.amount.pixels + zones  # each row is rounded
    across = f"across the {zones:,} zones{', counting their overlap once' * shared}"
    if query.reducer.sentence == "extent" and not query.per:
        return f"{across}, {extent(query, found.amount)}"
    total = _figure(query, found, found.total)
    if query.measure == "share":
        return f"{across}, {total} of {whole(query)} {said_of(query.of, query.where, many=False)}{on_words(query.on)}"
    return f"{across}, {measure_phrase(query)} is {total}"


def _main_covers(query: Query, table: list[Row]) -> str:
    main = {row["zone"]: row for row in reversed(table) if "cover" in row}  # each zone's largest row is its first
    if not main:
        return f"there is no {ground(query.where)}{on_words(query.on)} in any zone"
    cells = [f"{row_area(r, query.unit)} of {cover_title(str(r['cover']))} in {zone}" for zone, r in main.items()]
    return f"the table gives {measure_phrase(query)}, for each zone; the main ones are {some(cells[::-1])}"


def _figure(query: Query, found: Finding, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "+" * (query.reducer.two_dates and as_number(value) > 0) + figure(query, as_number(value), found.table_unit)
