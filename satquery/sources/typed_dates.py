"""Dates as people type them."""

import datetime as dt
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

from dateutil import parser

from satquery.errors import SatQueryError

Span = tuple[dt.date, dt.date]  # the first day and the last
# A weekday, a time of day, and the "st of" in "21st of May".
_BESIDE_THE_DATE = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(the|of)\b"
    r"|( at | |t)\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|gmt|(?<=:\d\d:\d\d)[+-]\d\d:\d\d)?$"
)
_FIRST, _LAST = 1850, 2100  # a date also chooses a NetCDF time step, and climate models span these years
_YEAR_ENDS = dt.datetime(2000, 1, 1), dt.datetime(2000, 12, 31)  # dateutil fills in from them what is not said


def parse_date(given: object) -> str:
    """Any spelling that can mean only one day, in ISO form."""
    text = plain(given)
    try:
        days = [dt.datetime.fromisoformat(text.upper()).date()]
    except ValueError:
        spans = (span_of(words_of(text), day_first=order) for order in (True, False))
        days = sorted({span[0] for span in spans if span and span[0] == span[1]})
    if not days:
        raise SatQueryError("invalid_option", f"{given!r} is not a date; write it as 2020-06-04 or 4 June 2020.")
    return only_span(given, [(day, day) for day in days])[0].isoformat()


def plain(given: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(given)).lower().split())


def words_of(text: str) -> list[str]:
    """The numbers and the names in plain text."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", _BESIDE_THE_DATE.sub(" ", text.strip()).strip())
    return re.findall(r"[0-9]+|[^\W0-9_]+", text)


def is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal()


def span_of(words: Sequence[str], *, day_first: bool) -> Span | None:
    """A year, a month or a day. dateutil guesses where it can, so its reading counts only if it has used each word."""
    years = [word for word in words if is_year(word)]
    if len(words) > 3 or len(years) != 1 or years[0] not in (words[0], words[-1]):
        return None
    in_doubt = len(words) == 3 and is_year(words[2]) and "".join(words).isdecimal()
    with suppress(ValueError, OverflowError):
        first, last = (
            parser.parse(" ".join(words), default=end, dayfirst=day_first and in_doubt) for end in _YEAR_ENDS
        )
        said = 1 + (first.month == last.month) * (1 + (first.day == last.day))
        in_order = not in_doubt or int(words[0]) == (first.day if day_first else first.month)
        if said == len(words) and first.year == int(years[0]) and in_order:
            return first.date(), last.date()
    return None


def only_span(given: object, spans: Sequence[Span]) -> Span:
    """The one reading of what was typed."""
    if len(spans) > 1:
        either = " or ".join(
            " to ".join(f"{day.day} {day:%B} {day.year}" for day in dict.fromkeys(span)) for span in spans
        )
        raise SatQueryError("invalid_option", f"{given!r} could be {either}; write it as one of those.")
    if year := next((day.year for day in spans[0] if not _FIRST <= day.year <= _LAST), None):
        raise SatQueryError("invalid_option", f"{given!r} is in the year {year}; give a date from {_FIRST} to {_LAST}.")
    return spans[0]
