"""How often the 95% interval of a check holds the truth, over simulated maps; and what a whole tile's check costs."""

import argparse
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from measure import machine, measure

from satquery.assessment.estimates import producers_accuracy, proportion, total
from satquery.assessment.strata import allocation

SHARES, USERS, PRODUCERS = (0.005, 0.02, 0.1, 0.4), (0.5, 0.8, 0.97), (0.5, 0.8, 0.97)
SIZES, SAMPLES = (50, 200, 1000), 1000
MARKED = np.array([True, False, False])
rate = cache(proportion)

_CHECK = """
import sys, pathlib, satquery
from satquery.saved import load_report
result = load_report(pathlib.Path(sys.argv[1])).results[0]
satquery.assess(result, [each.model_copy(update={"label": True}) for each in satquery.sample(result)])
"""


def held(share: float, users: float, producers: float, n: int, random: np.random.Generator) -> np.ndarray:
    """For the area, the area by the normal formula, and the producer's accuracy.

    The ground beside the map is half as large as the map, and has a third of its misses.
    """
    shares, missed = np.array([share, share / 2, 1 - 1.5 * share]), share * users * (1 / producers - 1)
    truth = np.array([share * users, missed / 3, missed * 2 / 3]) / shares
    counts, whole, outcomes = allocation(n, shares, shares * 10**8), shares @ truth, []
    for hits in random.binomial(counts, truth, (SAMPLES, 3)):
        rates, seen = list(map(rate, hits.tolist(), counts.tolist())), hits / counts
        area, found = (
            total(rates, shares),
            producers_accuracy(total(rates, shares * MARKED), total(rates, shares * ~MARKED)),
        )
        normal = 1.96 * np.sqrt(shares**2 @ (seen * (1 - seen) / (counts - 1)))
        finds = found is None or found.low <= producers <= found.high
        outcomes.append((area.low <= whole <= area.high, abs(area.value - whole) <= normal, finds))
    return np.mean(outcomes, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answer", type=Path, nargs="?", help="a saved answer's folder, to measure instead")
    if answer := parser.parse_args().answer:
        cost = measure(_CHECK, answer.absolute())
        print(f"{machine()}\nsample and assess: {cost.seconds:.1f} s, {cost.peak_mb:.0f} MB")
        return
    random = np.random.default_rng(0)
    for n in SIZES:
        maps = np.array([held(*each, n, random) for each in product(SHARES, USERS, PRODUCERS)])
        for name, each in zip(("area", "area, normal formula", "producer's accuracy"), maps.T, strict=True):
            print(f"{n:5} points, {name:21} mean {each.mean():.1%}, from {each.min():.1%} to {each.max():.1%}")


if __name__ == "__main__":
    main()
