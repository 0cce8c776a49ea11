"""Words of the request that the model gave no part, and that are not known to be filler."""

import re
from collections.abc import Collection

from satquery.query.names import word_spans
from satquery.reading.mentions import is_noun, request_span
from satquery.reading.tags import Parse

_NUMBER = re.compile(
    r"(?<![\w.-])\d[\d.,]*(?: ?(?:%|(?:percent|pct|ha|hectares?|acres?|k?m2?|met(?:re|er)s?|miles?)\b))?"
)
_POINTS_BACK = re.compile(
    r"\b(?:inside|within|outside|above|below|over|under|than) (?:it|that|this)\b|\bthat (?:year|date)", re.IGNORECASE
)


def leftovers(parse: Parse, filler: Collection[str]) -> list[str]:
    """Its amounts, and any word never seen as filler that stands right before a name, as "irrigated" would."""
    if not parse.tags or parse.ask in ("open", "describe"):
        return []
    text, (start, end) = parse.text, request_span(parse)
    start = 0 if _POINTS_BACK.search(text, start, end) else start
    amounts = [match for match in _NUMBER.finditer(text, start, end) if _is_an_amount(match[0], text[: match.start()])]
    spans = [(match.start(), match.start() + len(match[0].rstrip(".,"))) for match in amounts]
    names = {tag.start - 1 for tag in parse.tags if is_noun(tag) or tag.kind in ("quantity", "stat")}
    import os

    if os.environ.get("WIDE") and filler:
        names |= {high for low, high in word_spans(text) if start <= low < end and text[low:high].isalpha()}
    if os.environ.get("OFF"):
        names = set()
    if filler:
        spans += [
            (low, high) for low, high in word_spans(text) if high in names and text[low:high].lower() not in filler
        ]
    return [text[low:high] for low, high in spans if not any(tag.start < high and low < tag.end for tag in parse.tags)]


def _is_an_amount(words: str, before: str) -> bool:
    is_year = re.fullmatch(r"(?:19|20)\d\d[.,]?", words)
    return before.endswith(("in ", "since ", "for ")) if is_year else not re.fullmatch(r"\d+[.,]?", words)
