"""The days that imagery is sought for."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace

from satquery.errors import SatQueryError
from satquery.query.images import NEAR_DAYS, ONE_OBSERVATION_DAYS, date_parts
from satquery.schemas import Asset
from satquery.sources.catalogue.typed_periods import parse_period

AROUND = dt.timedelta(NEAR_DAYS)
_COST_OF_A_DAY = 0.01  # as a share of the area under cloud


@dataclass(frozen=True)
class Period:
    start: dt.date
    end: dt.date
    day: dt.date | None = None  # the one that was named, which the period surrounds

    def __str__(self) -> str:
        return f"{self.start} to {self.end}"

    def holds(self, date: dt.date) -> bool:
        return self.start <= date <= self.end

    def beside(self, other: dt.date) -> "Period":
        """As one of two dates. An image from between the two could lie on the wrong side of the event."""
        if not self.day or self.day == other:
            return self
        return replace(self, end=self.day) if self.day < other else replace(self, start=self.day)

    def cost(self, date: dt.date) -> float:
        """Of an image of another day than was named."""
        return abs((date - (self.day or date)).days) * _COST_OF_A_DAY


def between(start: object, end: object) -> Period:
    """Each is a day, a month or a year, and both are included."""
    today = dt.datetime.now(dt.UTC).date()
    period = Period(parse_period(start, today).first, parse_period(end, today).last)
    if period.start > period.end:
        raise SatQueryError("invalid_option", f"The dates {period} end before they start; give the earlier first.")
    if period.start > today:
        raise SatQueryError("invalid_option", f"The dates {period} are in the future; give earlier ones.")
    return period


def period_of(text: str) -> Period:
    """A range, a month or a year; or a day, which stands for the days around it."""
    first, last, lone = parse_period(text, dt.datetime.now(dt.UTC).date())
    period = between(first, last)
    return Period(first - AROUND, first + AROUND, first) if lone else period


def periods_of(texts: Sequence[str], attached: Sequence[Asset] = ()) -> list[Period]:
    """In the order given. Of two dates, the earlier reaches only back, and the later only forward."""
    periods = [period_of(text) for text in texts]
    if len(periods) < 2:
        return [_beside(period, attached[0]) if attached else period for period in periods]
    flipped = (periods[0].day or periods[0].start) > (periods[1].day or periods[1].start)
    early, late = periods[::-1] if flipped else periods
    last, first = early.day or early.end, late.day or late.start
    if last >= first:
        raise SatQueryError("invalid_option", f"The dates {' and '.join(texts)} overlap; give two that lie apart.")
    early, late = early.beside(first), late.beside(last)
    return [late, early] if flipped else [early, late]


def _beside(period: Period, attached: Asset) -> Period:
    if not (period.day and attached.date):
        return period
    other = dt.date.fromisoformat(attached.date)
    together = attached.modality == "sar" and abs((period.day - other).days) <= ONE_OBSERVATION_DAYS
    return period if together else period.beside(other)


def days_held(attached: Sequence[Asset]) -> list[str]:
    """The days whose pass would be compared with itself. Beside radar, the same day is what is wanted."""
    return [asset.date for asset in attached if asset.date and asset.modality != "sar"]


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
