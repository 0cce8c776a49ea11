"""Whether a tile's pixels hold Sentinel-2's offset. Earth Search's items misstate it in both directions."""

from collections.abc import Sequence

import numpy as np

from satquery.sources.scaling import reflectance_likelihood

SCALE, OFFSET = 1e-4, -0.1
_PIXELS = 1500
# Of a pixel's mean log odds that it is raised. Bright ground is a little likelier darker, so even is above zero.
_EVEN, _LEANS, _PROVES = 1.2, 0.4, 3.0


def true_offset(pixels: np.ndarray, bands: Sequence[str], declared: float) -> tuple[float, bool]:
    """For stored (bands, pixels): the offset, and whether they only lean to it against the one declared."""
    values = pixels[:, :: -(-pixels.shape[1] // _PIXELS)].T * SCALE
    odds = np.mean(reflectance_likelihood(values + OFFSET, bands) - reflectance_likelihood(values, bands)) - _EVEN
    against, other = (-odds, 0.0) if declared else (odds, OFFSET)
    return (other, bool(against < _PROVES)) if against > _LEANS else (declared, False)
