"""The days that imagery is sought for."""

import calendar
import datetime as dt
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from satquery.errors import SatQueryError
from satquery.query.images import NEAR_DAYS, date_parts
from satquery.sources.typed_dates import parse_date

AROUND = dt.timedelta(NEAR_DAYS)
_RANGE = re.compile(r"\s+(?:to|until|[-–])\s+|\.\.|(?<=\d)/(?=\d{4}-)", re.IGNORECASE)
_LAYOUTS = {"%Y": 12, "%Y-%m": 0, "%Y/%m": 0, "%m/%Y": 0, "%B %Y": 0, "%b %Y": 0}  # and the last month, if fixed
_COST_OF_A_DAY = 0.01  # as a share of the area under cloud


@dataclass(frozen=True)
class Period:
    start: dt.date
    end: dt.date
    day: dt.date | None = None  # the one that was named, which the period surrounds
    outward: int = 0  # -1 for the earlier day of two, and 1 for the later

    def __str__(self) -> str:
        return f"{self.start} to {self.end}"

    def holds(self, date: dt.date) -> bool:
        return self.start <= date <= self.end

    def beside(self, other: dt.date) -> "Period":
        """As one of two dates, of which an attached image is the other."""
        if not self.day or self.day == other:
            return self
        if self.day < other:
            return replace(self, end=min(self.end, other - dt.timedelta(1)), outward=-1)
        return replace(self, start=max(self.start, other + dt.timedelta(1)), outward=1)

    def inward(self, date: dt.date) -> bool:
        """Whether it lies between the two days that were named, where an image may miss the event."""
        return bool(self.day and (date - self.day).days * self.outward < 0)

    def cost(self, date: dt.date) -> float:
        """Of an image of another day than was named."""
        return abs((date - (self.day or date)).days) * _COST_OF_A_DAY * (3 if self.inward(date) else 1)


def between(start: object, end: object) -> Period:
    """Each is a day, a month or a year, and both are included."""
    period = Period(_span(start)[0], _span(end)[1])
    if period.start > period.end:
        raise SatQueryError("invalid_option", f"The dates {period} end before they start; give the earlier first.")
    if period.start > dt.datetime.now(dt.UTC).date():
        raise SatQueryError("invalid_option", f"The dates {period} are in the future; give earlier ones.")
    return period


def period_of(text: str) -> Period:
    """A range, a month or a year; or a day, which stands for the days around it."""
    first, *rest = _RANGE.split(text.strip(), maxsplit=1)
    period = between(first, rest[0] if rest else first)
    if rest or period.start != period.end:
        return period
    return Period(period.start - AROUND, period.end + AROUND, period.start)


def periods_of(texts: Sequence[str]) -> list[Period]:
    """In the order given. The days around two close dates stop halfway, so that no pass can serve for both."""
    periods = [period_of(text) for text in texts]
    if len(periods) < 2:
        return periods
    flipped = (periods[0].day or periods[0].start) > (periods[1].day or periods[1].start)
    early, late = periods[::-1] if flipped else periods
    last, first = early.day or early.end, late.day or late.start
    if last >= first:
        raise SatQueryError("invalid_option", f"The dates {' and '.join(texts)} overlap; give two that lie apart.")
    halfway = last + (first - last - dt.timedelta(1)) // 2
    early = replace(early, end=min(early.end, halfway), outward=-1)
    late = replace(late, start=max(late.start, halfway + dt.timedelta(1)), outward=1)
    return [late, early] if flipped else [early, late]


def propose_periods(named: Sequence[str], attached: str | None, wanted: int, today: dt.date) -> list[str]:
    """Texts for the `wanted` missing images, earliest first, from a query's dates and an attached image's."""
    parts = [each for name in named if (each := date_parts(name))]
    years = [year for year, _, _ in parts if year]
    texts = []
    for year, month, day in parts:
        year = year or (years[0] if years else today.year - ((month or 1, day or 1) > (today.month, today.day)))
        texts.append("-".join([str(year), *(f"{each:02}" for each in (month, day) if each)]))
    texts = sorted({text for text in texts if not (attached and attached.startswith(text))})
    if attached and not texts:
        texts = [str(dt.date.fromisoformat(attached) - dt.timedelta(365))]
    if len(texts) < wanted and (texts or wanted == 1):  # "since June" runs to now
        texts.append(f"{today - 2 * AROUND} to {today}")
    return [*texts[:1], *texts[1:][-1:], "", ""][:wanted]


def _span(given: object) -> tuple[dt.date, dt.date]:
    for layout, last_month in _LAYOUTS.items():
        with suppress(ValueError):
            first = dt.datetime.strptime(str(given).strip(), layout).date()
            month = last_month or first.month
            return first, first.replace(month=month, day=calendar.monthrange(first.year, month)[1])
    day = dt.date.fromisoformat(parse_date(given))
    return day, day
