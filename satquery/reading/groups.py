"""By zone or by date, and which of them are the answer."""

import re
from collections.abc import Sequence
from typing import Any

from satquery.query.amount import PER_HECTARE
from satquery.query.measures import MEASURES
from satquery.reading import quantities
from satquery.reading.lookup import Measured
from satquery.reading.mentions import Mentions, of_kind
from satquery.reading.sides import level_of
from satquery.reading.tags import Tag

_NEXT_TO_NOTHING = 0.0001  # a pick's limits are strict
_INCLUSIVE = re.compile(
    r"at (?:least|most)|or (?:more|fewer|less|over|above|under)|no (?:more|fewer|less)|[≥≤]|[<>]="
    r"|\d\+|reach|up to|minimum"
)
_ALL_OF = re.compile(r"\bwh(?:ich|at) of (?:the|my|our|these) $")
_OVER_TIME = {"starts": "first", "ends": "last", "trend": "trend"}


def grouping(said: Mentions, measure: str | None, tags: Sequence[Tag]) -> dict[str, Any]:
    """`per_zone`, `per_date` and how many to take. `measure` is None where a follow-up keeps the last."""
    zones, dates = of_kind(tags, "each"), of_kind(tags, "dates", *_OVER_TIME)
    ranks = (
        of_kind(tags, "most", "least") if measure not in ("larger", "ratio") or of_kind(tags, "each", "dates") else []
    )
    timed, fields = of_kind(dates, *_OVER_TIME), dict[str, Any]()
    said.give_up(*(tag for held in (ranks, timed) for tag in held if tag.kind != held[0].kind))
    if dates:
        said.give_up(*(ranks if timed or zones else []))
        fields["per_date"] = _OVER_TIME[timed[0].kind] if timed else ranks[0].kind if ranks and not zones else "each"
        if zones and fields["per_date"] != "each":
            said.give_up(*zones)
        elif zones:
            fields["per_zone"] = "each"
    elif ranks or zones:
        fields["per_zone"] = ranks[0].kind if ranks else "each"
    if measure is not None:
        reducer = MEASURES[measure]
        if "per_zone" in fields and not reducer.by_zone:
            said.give_up(*zones, *ranks)
            del fields["per_zone"]
        if "per_date" in fields and (not reducer.has_value or reducer.reads in ("file", "dates")):
            said.give_up(*(dates if reducer.reads != "dates" else ranks))
            del fields["per_date"]
    if ranks and {"most", "least"} & {*fields.values()}:
        # "Which of the three farms" says how many there are, and not how many to take.
        counted = [tag for tag in (*ranks, *zones, *of_kind(dates, "dates")) if not _ALL_OF.search(said.before(tag))]
        words = " ".join(map(said.words, counted))
        found = quantities.rank(re.sub(r"\b(?:of (?:the|my|our|these)|all|across) \w+", "", words.lower()))
        if not any(quantities.has_words(said.words(tag)) for tag in ranks):
            found = None  # a number alone ranks nothing
        if found is None or found[0]:
            said.give_up(*ranks)
        elif found[1] > 1:
            fields["pick"] = {"take": found[1]}
    return fields


def limits(said: Mentions, tags: Sequence[Tag], measure: str, unit: str, quantity: Measured | None) -> dict[str, float]:
    """What a group's figure must be over or under, in that figure's own unit."""
    held, found = of_kind(tags, "more", "fewer"), dict[str, float]()
    lender = next((said.words(tag) for tag in held if quantities.unit_in(said.words(tag))), "")
    for tag in held:
        value = figure(said.words(tag), lender, measure, unit, quantity)
        end = "above" if (tag.kind == "more") != tag.negated else "below"
        around = said.text[max(tag.start - 16, 0) : tag.end + 24].lower()
        if value is not None and measure in ("count", "features") and value % 1 == 0:
            value += (1 if end == "below" else -1) * bool(_INCLUSIVE.search(around) or (end, value) == ("below", 0))
        elif (end, value) == ("below", 0) and not MEASURES[measure].two_dates and MEASURES[measure].reads != "index":
            value = _NEXT_TO_NOTHING
        if value is None or found.get(end, value) != value:
            said.give_up(tag)
        else:
            found[end] = value
    return found


def turn_over(fields: dict[str, Any]) -> None:
    """The same pick, of a figure that is negative where the question's is positive."""
    for name in ("per_zone", "per_date"):
        fields |= {name: {"most": "least", "least": "most"}.get(fields[name], fields[name])} if name in fields else {}
    if pick := fields.get("pick"):
        above, below = (-abs(pick[end]) if end in pick else None for end in ("below", "above"))
        fields["pick"] = pick | {"above": above, "below": below}


def is_a_share(words: str) -> bool:
    return not quantities.hectares(words) and (
        quantities.is_percent(words) or bool(re.search("half|third|quarter|fifth|tenth|most|major", words.lower()))
    )


def figure(words: str, lender: str, measure: str, unit: str, quantity: Measured | None) -> float | None:
    reducer, number = MEASURES[measure], quantities.number(words)
    if re.fullmatch("any|none|no|zero|some", words.lower()):
        return 0.0
    if measure == "share" or unit == "percent":
        if re.search("most|major", words.lower()):
            return 50.0
        if number is None or quantities.hectares(words):
            return None
        return round(number if quantities.is_percent(words + lender) or abs(number) > 1 else 100 * number, 6)
    if reducer.in_area:
        size = quantities.hectares(words, lender)
        return None if size is None or unit not in PER_HECTARE else round(size * PER_HECTARE[unit], 6)
    if measure == "length":
        metres = quantities.metres(words, lender)
        return None if metres is None else metres / 1000
    if reducer.reads == "index" and measure != "sum":
        return level_of(words, quantity)
    if number and re.search(r"\dk$", words.lower()):
        return 1000 * number
    return None if quantities.unit_in(words) else number
