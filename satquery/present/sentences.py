"""An answer's sentences, built from its query: the lead, what weakens it, and as asides the figures behind it."""

from collections.abc import Iterator

from satquery.analysis.finding import Balance, Finding
from satquery.analysis.layer import CONTEXT, Layer
from satquery.methods.choice import INDEX_CHANGE
from satquery.present.amounts import LITTLE_SEEN, area, area_in, figure, listed, percent
from satquery.present.date_sentences import date_sentences, onset_sentences
from satquery.present.leads import fact, lead
from satquery.present.legend import legend_of
from satquery.present.names import capital, quantity_title
from satquery.present.summary import describe_asset
from satquery.present.words import phrase
from satquery.present.zone_sentences import zone_doubts, zone_lead, zone_total
from satquery.query.covers import cover_title
from satquery.query.model import Change, Query, Thing
from satquery.query.tree import is_place, places_of, plain_cover, subject_of, with_image
from satquery.remarks import Aside
from satquery.schemas import Asset, LegendEntry

_WHOLLY = 0.99
_MOSTLY = 0.9  # even a complete layer's features stop short of the image's edges
_RULES = {
    "points": "A point counts if it is inside that ground.",
    "lines": "A line counts by its part inside that ground.",
    "polygons": "A footprint counts if any of it is on that ground.",
}
_SPREAD = {"mean": "mean", "median": "median", "min": "lowest", "max": "highest"}


def has_no_value(query: Query, found: Finding) -> bool:
    """Whether the query asks for a value that it could not be given. A tie between zones is an answer."""
    if query.per_zone or query.per_date:
        return not any(row.get("value") is not None or "cover" in row or "low" in row for row in found.table)
    return query.reducer.has_value and found.value is None and not (query.measure == "fact" and query.fact is None)


def sentences(query: Query, found: Finding, asset: Asset) -> Iterator[str]:
    """`asset` is the image that a description or a fact is of."""
    subject = subject_of(query.where)
    if query.per_date:
        yield from date_sentences(query, found, str(asset.date))
    elif query.measure == "onset":
        yield from onset_sentences(query, found)
    elif query.measure == "fact":
        yield f"{capital(fact(query, found, asset))}."
    elif query.measure == "count" and isinstance(subject, Thing) and not found.layer:
        yield f"SatQuery cannot count “{subject.words}”: it has no detector of single objects."
    elif query.measure == "describe" and not isinstance(subject, Change) and found.layer:
        around = query.model_copy(update={"where": places_of(query.where), "on": with_image(query).on})
        yield from _measured(around, found, found.layer)
        yield Aside(f"The image: {describe_asset(asset)}.")
    elif found.layer:
        yield from _measured(query, found, found.layer)
    for name, (share, is_vector) in found.layers.items():
        if is_vector and share < _MOSTLY:
            yield f"The extent of the layer {name} takes in only {percent(share)} of the image."
        elif not is_vector and share < _WHOLLY:
            yield f"The layer {name} covers only {percent(share)} of the image."
    if found.reply:
        about = " of the whole image" if places_of(query.where) else ""
        yield f"A small model's opinion{about}, which may be wrong: “{found.reply}”"
    if found.no_reply:
        yield f"{'There is no caption. ' if query.measure == 'describe' else ''}{found.no_reply}"


def _measured(query: Query, found: Finding, layer: Layer) -> Iterator[str]:
    first = zone_lead(query, found) if query.per_zone else lead(query, found) + _what_and_where(query, found, layer)
    yield capital(first) + (", in a model's opinion." if found.opinion else ".")
    if query.per_zone:
        yield from zone_doubts(found)
    elif found.seen_share < LITTLE_SEEN:
        seen = percent(found.seen_share)
        yield f"Under a tenth of the ground could be seen ({seen}), so this says little about the rest."
    if found.opinion and isinstance(subject_of(query.where), Change) and not found.teaching.used:
        yield "This is a weak guide: on colour pictures about half of it is typically wrong."
    if query.per_zone:
        yield from map(Aside, zone_total(query, found))
    elif not has_no_value(query, found):
        yield from map(Aside, _account(query, found, layer))


def _what_and_where(query: Query, found: Finding, layer: Layer) -> str:
    """One who asks for a map asks where, and of any change, what it was."""
    if query.measure != "map" or query.per or not _is_found(query, found):
        return ""
    kinds = [each for each in legend_of(layer, query.unit) if _is_counted(each) and _role(layer, each) == "kind"]
    if not kinds:
        return "" if places_of(query.where) else f", {_lies(layer)}"
    main = max(kinds, key=lambda each: each.pixels)
    size = area_in(query, main.area_ha, main.pixels)
    return f"; the main kind is “{main.label}” ({size})" if len(kinds) > 1 else f", all of the kind “{main.label}”"


def _is_found(query: Query, found: Finding) -> bool:
    return bool(found.amount and found.amount.pixels and query.where and not is_place(query.where))


def _is_counted(entry: LegendEntry) -> bool:
    return 0 < (entry.value or 0) < CONTEXT


def _role(layer: Layer, entry: LegendEntry) -> str:
    return layer.meanings[entry.value or 0].role


def _lies(layer: Layer) -> str:
    return "spread throughout" if layer.location == "throughout" else f"mostly in the {layer.location}"


def _account(query: Query, found: Finding, layer: Layer) -> Iterator[str]:
    says_patches = query.reducer.sentence in ("extent", "presence", "describe") and not found.table
    if layer.features:
        yield _RULES[layer.features.layer.kind]
    elif query.reducer.sentence == "statistic":
        yield from _spread(query, found, layer)
    elif says_patches:
        yield from _whereabouts(query, found, layer)
    elif query.measure == "count" and found.value:
        yield "Ground that touches counts as one patch."
    if says_patches and layer.has_mask and layer.parts.count != layer.patches.count:
        yield f"The map numbers each class in a patch apart, which makes {layer.parts.count:,} regions."
    if query.measure not in ("net", "larger"):
        yield from _severities(query, layer)
    if found.balance and query.reducer.sentence in ("extent", "presence", "describe", "net", "larger"):
        yield from _balance(query, found.balance)


def _whereabouts(query: Query, found: Finding, layer: Layer) -> Iterator[str]:
    assert found.amount and found.judged
    if not _is_found(query, found):
        return
    share = percent(found.amount.share_of(found.judged))
    that = f"The total between the two dates is {area(found.amount, query.unit)}, which" if query.per else "That"
    yield f"{that} is {share} of the visible ground{' there' if places_of(query.where) else f', {_lies(layer)}'}."
    entries = sorted(legend_of(layer, query.unit), key=lambda entry: -entry.pixels)
    labels = {entry.value: entry.label for entry in entries if entry.value and entry.value < CONTEXT}
    areas = {value: area(layer.tally.of([value]), query.unit) for value in labels}
    roles = {layer.meanings[value].role for value in labels}
    if "sensor" in roles:
        yield f"Of that, {listed([f'{areas[value]} were {layer.meanings[value].names[0]}' for value in labels])}."
    elif "kind" in roles or (len(labels) > 1 and "severity" not in roles):
        yield f"By kind: {listed([f'{label} ({areas[value]})' for value, label in labels.items()])}."


def _severities(query: Query, layer: Layer) -> Iterator[str]:
    held = {
        value: (meaning.names[0], area(amount, query.unit))
        for value, meaning in layer.meanings.items()
        if meaning.role == "severity" and (amount := layer.tally.of([value])).pixels
    }
    if counted := [f"{name} ({size})" for value, (name, size) in reversed(held.items()) if value < CONTEXT]:
        yield f"By severity: {listed(counted)}."
    if CONTEXT in held:
        yield f"The low severity range, which dry weather can reach too, holds {held[CONTEXT][1]} that are not counted."


def _spread(query: Query, found: Finding, layer: Layer) -> Iterator[str]:
    assert query.index
    unit = (found.unit or "").partition("/")[0]
    stats, name = found.statistics, quantity_title(query.index)
    if "before_mean" not in stats:
        others = [
            f"the {word} is {figure(query, stats[key], unit)}" for key, word in _SPREAD.items() if key != query.measure
        ]
        yield f"{capital(listed(others))}."
        return
    before, after = (figure(query, stats[key], unit) for key in ("before_mean", "after_mean"))
    yield f"The mean {name} went from {before} to {after}."
    if query.where is None and layer.has_mask:
        yield f"It moved by over {INDEX_CHANGE} on {area(layer.answer, query.unit)}."


def _balance(query: Query, balance: Balance) -> Iterator[str]:
    """Lets a reader follow before + gained − lost = after."""
    unit, places = query.unit, places_of(query.where)
    moved = f"{area(balance.gained, unit)} were gained and {area(balance.lost, unit)} lost"
    if query.measure in ("net", "larger") and not isinstance(subject_of(query.of), Change) and plain_cover(query.where):
        yield f"{moved}."
    else:
        went = f"{cover_title(balance.cover)} went from {area(balance.before, unit)} to {area(balance.after, unit)}"
        yield f"{capital(phrase(places)) if places else 'In the whole image'}, {went}: {moved}."
