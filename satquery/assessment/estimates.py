"""Areas and accuracies from a stratified sample, after Olofsson et al. (2014), with intervals for rare errors."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

_TAIL = 0.025


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def proportion(hits: float, count: float, sampled: float = 0.0) -> Estimate:
    """With Jeffreys' interval, which has a width even with no hits. `sampled` is the stratum's judged part."""
    value = hits / count
    low = betaincinv(hits + 0.5, count - hits + 0.5, _TAIL) if value > 0 else 0.0
    high = betaincinv(hits + 0.5, count - hits + 0.5, 1 - _TAIL) if value < 1 else 1.0
    unseen = np.sqrt(1 - sampled)
    return Estimate(value, float(value - unseen * max(value - low, 0)), float(value + unseen * max(high - value, 0)))


def total(parts: list[Estimate], weights: np.ndarray) -> Estimate:
    """The weighted sum. The distances to each limit add in quadrature (MOVER)."""
    value, low, high = np.array(parts).reshape(-1, 3).T * weights
    whole = float(value.sum())
    below, above = float(np.linalg.norm(value - low)), float(np.linalg.norm(high - value))
    return Estimate(whole, max(whole - below, 0.0), min(whole + above, 1.0))


def producers_accuracy(found: Estimate, missed: Estimate) -> Estimate | None:
    """found / (found + missed): the producer's accuracy. None if there is neither."""
    if not found.value + missed.value:
        return None
    value = found.value / (found.value + missed.value)
    return Estimate(value, 1 / (1 + _highest_ratio(missed, found)), 1 - 1 / (1 + _highest_ratio(found, missed)))


def _highest_ratio(top: Estimate, bottom: Estimate) -> float:
    """As `total`, on logarithms."""
    if not bottom.low:
        return np.inf
    if not top.value:
        return top.high / bottom.value
    reach = np.hypot(np.log(top.high / top.value), np.log(bottom.value / bottom.low))
    return float(top.value / bottom.value * np.exp(reach))
