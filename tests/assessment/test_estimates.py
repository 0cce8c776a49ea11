"""The estimator, on the example of Olofsson et al. (2014) and on simulated samples."""

import numpy as np
import pytest

from satquery.assessment.estimates import producers_accuracy, proportion, total
from satquery.assessment.strata import allocation

COUNTS = np.array([(66, 0, 5, 4), (0, 55, 8, 12), (1, 0, 153, 11), (2, 1, 9, 313)])
HECTARES = np.array([200_000, 150_000, 3_200_000, 6_450_000]) * 0.09


@pytest.mark.parametrize(
    ("own", "area", "users", "producers"),
    [(0, 21_158, 0.88, 0.75), (1, 11_686, 0.73, 0.85), (2, 285_770, 0.93, 0.93), (3, 581_386, 0.96, 0.96)],
)
def test_the_papers_example(own, area, users, producers):
    rates, weights = [proportion(row[own], row.sum()) for row in COUNTS], HECTARES / HECTARES.sum()
    marked = np.arange(4) == own
    found = producers_accuracy(total(rates, weights * marked), total(rates, weights * ~marked))
    assert round(total(rates, weights).value * HECTARES.sum()) == area
    assert (round(rates[own].value, 2), round(found.value, 2)) == (users, producers)


def test_with_common_errors_the_interval_is_as_wide_as_the_papers():
    """Its stable forest is ± 15,510 ha."""
    share = total([proportion(row[2], row.sum()) for row in COUNTS], HECTARES / HECTARES.sum())
    assert (share.high - share.low) / 2 * HECTARES.sum() == pytest.approx(15_510, rel=0.03)


@pytest.mark.parametrize(
    ("shares", "truth", "n"),
    [
        ((0.05, 0.03, 0.92), (0.9, 0.2, 0.005), 200),
        ((0.01, 0.01, 0.98), (0.8, 0.1, 0.01), 200),
        ((0.3, 0.1, 0.6), (0.6, 0.3, 0.1), 100),
        ((0.2, 0.05, 0.75), (0.98, 0.3, 0.002), 1000),
    ],
)
def test_the_interval_holds_about_95_times_in_100_when_misses_are_rare(shares, truth, n):
    shares, random = np.array(shares), np.random.default_rng(0)
    counts = allocation(n, shares, shares * 10**6)
    drawn = [total(list(map(proportion, hits, counts)), shares) for hits in random.binomial(counts, truth, (1500, 3))]
    assert 0.93 < np.mean([each.low <= shares @ truth <= each.high for each in drawn]) < 0.985


def test_a_small_stratum_gives_its_spare_points_to_the_others():
    counts = allocation(200, np.array([0.0003, 0, 0.9997]), np.array([3, 0, 9997]))
    assert counts.tolist() == [3, 0, 197]
