"""A series from the catalogue: the clearest pass of each month."""

import datetime as dt
from collections.abc import Iterator

from satquery.config import Config
from satquery.errors import SatQueryError
from satquery.progress import Progress, part_of
from satquery.sources.catalogue.area import Area
from satquery.sources.catalogue.found import Found
from satquery.sources.catalogue.passes import BANDS
from satquery.sources.catalogue.periods import Period
from satquery.sources.catalogue.search import search


def clearest_by_month(area: Area, period: Period, config: Config, progress: Progress) -> list[Found]:
    """In order of time. The first one's warnings name the months that have no pass."""
    months, settings = list(_months(period)), config.catalogue
    if len(months) > settings.max_months:
        raise SatQueryError(
            "invalid_option",
            f"{period} has {len(months)} months, and catalogue.max_months is {settings.max_months}; give fewer.",
        )
    # The first cut-out must still be in the cache when the last arrives.
    megabytes = len(months) * area.grid.width * area.grid.height * 2 * (len(BANDS) + 1) / 2**20
    if megabytes > settings.cache_mb:
        raise SatQueryError(
            "image_too_large",
            f"{len(months)} months of that area could take {megabytes:,.0f} MB, and catalogue.cache_mb is "
            f"{settings.cache_mb:,}; give a smaller area or fewer months.",
        )
    found, empty = [], []
    for number, month in enumerate(months):
        try:
            found.append(search(area, month, config, part_of(progress, number, len(months)))[0])
        except SatQueryError as error:
            if error.code != "no_imagery":
                raise
            empty.append(f"{month.start:%Y-%m}")
    if not found:
        raise SatQueryError(
            "no_imagery", f"{settings.host} has no pass there from {period}; check the place and dates."
        )
    if empty:
        found[0].warnings.append(f"There is no pass in {', '.join(empty)}.")
    return found


def _months(period: Period) -> Iterator[Period]:
    start, last = period.start, min(period.end, dt.datetime.now(dt.UTC).date())
    while start <= last:
        following = (start.replace(day=1) + dt.timedelta(31)).replace(day=1)
        yield Period(start, min(following - dt.timedelta(1), last))
        start = following
