"""Normalised-difference indices."""

import numpy as np

from satquery.query.quantities import INDICES
from satquery.sources.scene import Pixels

INDEX_STEP = 0.15  # of an index, for one unit of score


def index(pixels: Pixels, name: str) -> np.ndarray:
    known = {} if pixels.known is None else pixels.known
    if name not in known:
        # Atmospheric correction leaves dark water slightly negative, which would throw the ratio outside ±1.
        for band in set(INDICES[name]) - set(known):
            known[band] = np.maximum(pixels.band(band), 1e-4)
        high, low = (known[band] for band in INDICES[name])
        known[name] = high - low
        known[name] /= high + low
    return known[name]
