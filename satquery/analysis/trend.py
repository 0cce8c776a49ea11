"""The trend of a series by year: the seasonal Sen slope, with its interval (Hirsch, Slack and Smith, 1982)."""

import datetime as dt
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

_YEAR, _SEASON_DAYS, _Z = 365.25, 31, 1.96


class Trend(NamedTuple):
    slope: float
    low: float | None  # of the 95% interval; None where there are too few years to bound it
    high: float | None


def trend_of(values: Mapping[str, float]) -> Trend | None:
    """Only dates at the same time of different years are compared, so a season is never a trend.

    None unless some time of year was seen in three years.
    """
    days = np.array([dt.date.fromisoformat(date).toordinal() for date in values], float)
    figures, slopes, variance, most = np.array(list(values.values()), float), [np.empty(0)], 0.0, 0
    for season in _seasons(days):
        years = np.rint((days[season] - days[season[0]]) / _YEAR)
        yearly = np.array(
            [
                (days[own].mean() / _YEAR, np.median(figures[own]))
                for own in (season[years == year] for year in np.unique(years))
            ]
        )
        count, (earlier, later) = len(yearly), np.triu_indices(len(yearly), 1)
        apart, moved = (yearly[later] - yearly[earlier]).T
        slopes.append(moved / apart)
        variance, most = variance + count * (count - 1) * (2 * count + 5) / 18, max(most, count)
    if most < 3:
        return None
    ranked = np.sort(np.concatenate(slopes))
    outer = int((len(ranked) - _Z * variance**0.5) / 2 + 0.5) - 1
    bounds = (None, None) if outer < 0 else (float(ranked[outer]), float(ranked[-1 - outer]))
    return Trend(float(np.median(ranked)), *bounds)


def _seasons(days: np.ndarray) -> list[np.ndarray]:
    """Groups of dates within a month of each other in the year, starting after the longest stretch that has none."""
    if not len(days):
        return []
    order = np.argsort(days % _YEAR)
    times = (days % _YEAR)[order]
    start = (int(np.diff(times, append=times[0] + _YEAR).argmax()) + 1) % len(times)
    order, times = np.roll(order, -start), (np.roll(times, -start) - times[start]) % _YEAR
    seasons, first = [], 0
    while first < len(times):
        last = int(np.searchsorted(times, times[first] + _SEASON_DAYS - 3))  # so that two months in a row stay apart
        seasons.append(order[first:last])
        first = last
    return seasons
