"""Words in the request that the model gave no part, and that are never filler there: amounts, divisors and the like."""

import re

from satquery.reading.mentions import of_kind, request_span
from satquery.reading.tags import Parse

_NUMBER = re.compile(
    r"(?<![\w.-])\d[\d.,]*(?: ?(?:%|(?:percent|pct|ha|hectares?|acres?|k?m2?|met(?:re|er)s?|miles?)\b))?"
)
_DIVISOR_OR_BOUND = re.compile(
    r"(?<!as )\bper (?!cent|the |my |your )\w+|(?<=[a-z2%])/(?:wk|week|day|person|capita|head)\b"
    r"|(?:(?<=than )|(?<=between ))(?:\d+|one|two|three|four|five|ten|half)(?= (?:but|and) )"
)
_BUT_NOT = re.compile(r"\bbut not\b[\w ]*")
_STATISTIC = re.compile(r"\b(?:range|spread|median|mode|sum|min(?:imum)?|max(?:imum)?|varia\w+)\b", re.IGNORECASE)
_NEVER = re.compile(r"\b(?:never(?! mind)|neither)\b", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"\b(?:inside|within|outside|above|below|over|under|than) (?:it|that|this)\b|\bthat (?:year|date)", re.IGNORECASE
)


def leftovers(parse: Parse) -> list[str]:
    if not parse.tags or parse.ask in ("open", "describe"):
        return []
    text, (start, end) = parse.text, request_span(parse)
    start = 0 if _POINTS_BACK.search(text, start, end) else start
    amounts = [match for match in _NUMBER.finditer(text, start, end) if _is_an_amount(match[0], text[: match.start()])]
    spans = [(match.start(), match.start() + len(match[0].rstrip(".,"))) for match in amounts]
    if not any(tag.negated or tag.scope for tag in parse.tags) and of_kind(parse.tags, "ever", "always"):
        spans += [match.span() for match in _BUT_NOT.finditer(text, start, len(text))]
    if not any(tag.negated or tag.kind in ("ever", "always", "dates") or tag.role == "kept" for tag in parse.tags):
        spans += [match.span() for match in _NEVER.finditer(text, start, end)]
    if parse.ask == "mean" and not of_kind(parse.tags, "stat", "most", "least", "dates"):  # which is the default
        spans += [match.span() for match in _STATISTIC.finditer(text, start, end)]
    spans += [match.span() for match in _DIVISOR_OR_BOUND.finditer(text, start, end)]
    return [text[low:high] for low, high in spans if not any(tag.start < high and low < tag.end for tag in parse.tags)]


def _is_an_amount(words: str, before: str) -> bool:
    is_year = re.fullmatch(r"(?:19|20)\d\d[.,]?", words)
    return before.endswith(("in ", "since ", "for ")) if is_year else not re.fullmatch(r"\d+[.,]?", words)
