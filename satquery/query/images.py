"""How a query names an image: by its place, its order in time, its sensor or its date."""

import datetime as dt
import re

NAMES = ("first", "second", "earlier", "later", "optical", "radar", "reference")
NEAR_DAYS = 15  # from a day, within which imagery is found for it; Sentinel-2 passes six or more times in the two spans
ONE_OBSERVATION_DAYS = 3  # within which an optical and a radar image show one state of the ground
# As in ISO 8601, "--06" is June of any year.
_DATE = re.compile(r"(?P<year>\d{4}|-(?=-))(?:-(?P<month>\d\d)(?:-(?P<day>\d\d))?)?", re.ASCII)


def date_parts(on: str) -> tuple[int | None, int | None, int | None] | None:
    """Year, month and day, each None where it is left open; None if `on` is no date."""
    if not (match := _DATE.fullmatch(on)):
        return None
    year, month, day = (int(part) if part and part != "-" else None for part in match.groups())
    try:
        dt.date(2000 if year is None else year, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        return None
    return year, month, day


def falls_on(date: str, on: str) -> bool:
    """Whether an image's ISO date is within the year, month or day that `on` names."""
    wanted, given = date_parts(on), date_parts(date)
    return bool(wanted and given and all(part in (None, own) for part, own in zip(wanted, given, strict=True)))


def days_from(date: str, on: str) -> int | None:
    """How many days an image's ISO date is after the day that `on` names; None if it names no single day."""
    year, month, day = date_parts(on) or (None, None, None)
    if not (month and day):
        return None
    taken = dt.date.fromisoformat(date)
    return (taken - dt.date(year or taken.year, month, 1)).days - day + 1


def check_date(on: str) -> str:
    if date_parts(on) is None:
        raise ValueError(f"{on[:40]!r} is no date; write it as 2024, 2024-06 or 2024-06-30")
    return on


def check_image(on: str) -> str:
    if on not in NAMES and date_parts(on) is None:
        raise ValueError(f"{on[:40]!r} names no image; use {', '.join(NAMES)}, or a date such as 2024-06-30 or 2024")
    return on
