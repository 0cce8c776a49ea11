"""Periods as people type them. The ends of a range may share their words, as in "1-20 May 2024"."""

import datetime as dt
import re
from collections.abc import Iterator
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from satquery.errors import SatQueryError
from satquery.sources.typed_dates import Span, is_year, only_span, plain, span_of, words_of

_LONGEST = 100
_TO = re.compile(r" (?:to|until|till|through|thru) |\.{2,}|→")
_DASH = re.compile(r" - |[–—−]")
_JOINT = re.compile(r"[-–—−/]")  # which may as well join the parts of one date
_LATELY = re.compile(r"(?:the )?(?:last|past) ([1-9]\d{0,2}) (day|week|month|year)s?")
_QUARTER = re.compile(r"q([1-4])[ /-]*(\d{4})|(\d{4})[ /-]*q([1-4])")


class Days(NamedTuple):
    first: dt.date
    last: dt.date
    lone: bool  # one day was named, and no range


def parse_period(given: object, today: dt.date) -> Days:
    """A day, a month, a quarter, a year, or a range of them."""
    text = re.sub(r"\b(?:today|now)$", today.isoformat(), plain(given))
    text = re.sub(r"^since (.*)", rf"\1 to {today}", re.sub(r"^between (.*?) and ", r"\1 to ", text))
    text = re.sub(r"^(?:from|in|during|on) ", "", text)
    if lately := _LATELY.fullmatch(text):
        return Days(today - relativedelta(**{f"{lately[2]}s": int(lately[1])}), today, False)  # type: ignore[arg-type]
    for spans, is_range in _readings(text) if len(text) <= _LONGEST else ():
        if spans:
            # A reading that ends before it starts is kept only to be named in the refusal.
            first, last = only_span(given, sorted({span for span in spans if span[0] <= span[1]}) or [min(spans)])
            return Days(first, last, first == last and not is_range)
    raise SatQueryError(
        "invalid_option",
        f"{given!r:.80} is not a date or a period; write it with its year, as in 20 May 2024, May 2024 or "
        "1-20 May 2024.",
    )


def _readings(text: str) -> Iterator[tuple[set[Span], bool]]:
    """The likeliest first."""
    if _TO.search(text):
        yield _ranges(text, _TO), True
        return
    if len(_DASH.findall(text)) == 1:
        yield _ranges(text, _DASH), True
    yield {span for order in (True, False) if (span := _single(text, order))}, False
    yield _ranges(text, _JOINT), True


def _single(text: str, day_first: bool) -> Span | None:
    if quarter := _QUARTER.fullmatch(text.strip()):
        year, month = quarter[2] or quarter[3], 3 * int(quarter[1] or quarter[4])
        span = span_of([year, str(month)], day_first=day_first)
        return span and (span[0].replace(month=month - 2), span[1])
    return span_of(words_of(text), day_first=day_first)


def _ranges(text: str, separator: re.Pattern[str]) -> set[Span]:
    """Both ends put the day and the month in the same order, so one end can settle the other."""
    halves = [(text[: at.start()], text[at.end() :]) for at in separator.finditer(text)]
    return {span for start, end in halves for order in (True, False) if (span := _range(start, end, order))}


def _range(start: str, end: str, day_first: bool) -> Span | None:
    if (first := _single(start, day_first)) and (last := _single(end, day_first)):
        return first[0], last[1]
    early, late = words_of(start), words_of(end)
    if not (early and late):
        return None
    dated = any(map(is_year, early)), any(map(is_year, late))
    if is_year(early[-1]) and len(late) == len(early) - 1 and not dated[1]:  # 1 May 2024 to 20 May
        late = [*late, early[-1]]
    elif len(early) == len(late) == 2 and early[0].isalpha() and late[0].isdecimal():  # May 1-20, 2024
        late = [early[0], *late]
    early, late = [*early, *late[len(early) :]], [*early[: max(0, len(early) - len(late))], *late]
    first, last = span_of(early, day_first=day_first), span_of(late, day_first=day_first)
    if not (first and last) or _shape(early) != _shape(late):
        return None
    if first[0].month > last[1].month and not all(dated):  # over New Year
        early, late = (early, _moved(late, 1)) if dated[0] else (_moved(early, -1), late)
        first, last = span_of(early, day_first=day_first), span_of(late, day_first=day_first)
    return (first[0], last[1]) if first and last else None


def _moved(words: list[str], years: int) -> list[str]:
    return [str(int(word) + years) if is_year(word) else word for word in words]


def _shape(words: list[str]) -> list[tuple[bool, bool]]:
    return [(word.isalpha(), is_year(word)) for word in words]
