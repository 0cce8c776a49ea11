"""Where a mark on one date speaks for the other too."""

import numpy as np

from satquery.analysis.job import Job
from satquery.analysis.maps import any_change
from satquery.analysis.stack import Stack
from satquery.dispatch import needs
from satquery.sources.grid import Grid

_ALIKE = 0.15  # the two spectra's difference, over their sum


def unchanged(job: Job, dates: Stack) -> np.ndarray:
    """The test for change fits one date to the other, and can fit a change away. So reflectances must be alike too."""
    still = any_change(job, dates).values == 0
    first, second = dates.scenes
    bands = [band for band in ("green", "red", "nir", "swir16") if first.has(band) and second.has(band)]
    if not (bands and all(map(needs.is_reflectance, dates.scenes))):
        return still

    def alike(window: Grid) -> np.ndarray:
        was, now = (view.read(window, bands).data for view in dates.views)
        return abs(now - was).sum(axis=0) < _ALIKE * (abs(now) + abs(was)).sum(axis=0)

    return still & dates.paint(alike, np.bool_)
