"""Dates as people type them."""

import datetime as dt
import re
import unicodedata

from satquery.errors import SatQueryError

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
# A weekday, a time of day, and the "st of" in "21st of May".
_BESIDE_THE_DATE = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(the|of)\b"
    r"|( at | |t)\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|gmt)?$"
)
_FIRST, _LAST = 1850, 2100  # a date also chooses a NetCDF time step, and climate models span these years


def parse_date(given: object) -> str:
    """Any spelling that can mean only one day, in ISO form."""
    text = " ".join(unicodedata.normalize("NFKC", str(given)).split())
    try:
        days = [dt.datetime.fromisoformat(text).date()]
    except ValueError:
        days = _days_meant(text.lower())
    if not days:
        raise SatQueryError("invalid_option", f"{given!r} is not a date; write it as 2020-06-04 or 4 June 2020.")
    if len(days) > 1:
        either = " or ".join(f"{day.day} {_MONTHS[day.month - 1].title()} {day.year}" for day in days)
        raise SatQueryError("invalid_option", f"{given!r} could be {either}; write it as one of those.")
    if not _FIRST <= days[0].year <= _LAST:
        raise SatQueryError(
            "invalid_option", f"{given!r} is in the year {days[0].year}; give a date from {_FIRST} to {_LAST}."
        )
    return days[0].isoformat()


def _days_meant(text: str) -> list[dt.date]:
    parts = re.findall(r"[0-9]+|[^\W0-9_]+", _BESIDE_THE_DATE.sub(" ", text))
    if len(parts) != 3:
        return []
    first, second, third = parts
    days = {_day(first, second, third), _day(third, second, first), _day(third, first, second)}
    return sorted(day for day in days if day)


def _day(year: str, month: str, day: str) -> dt.date | None:
    named = (str(at) for at, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month))
    try:
        return dt.datetime.strptime(f"{year} {next(named, month)} {day}", "%Y %m %d").date()
    except ValueError:
        return None
