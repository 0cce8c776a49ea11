"""A second test of a change in reflectance: the ground around it must look different too.

IR-MAD weighs every band by its noise, so in a town it marks each roof that glints and each shadow that moved. Those
are scattered, whereas building and clearing change the colour of a whole plot.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from satquery.methods.burns import FROM_DNBR
from satquery.methods.indices import index
from satquery.methods.scores import smooth
from satquery.sources.scene import Pixels

_VISIBLE = ("blue", "green", "red")  # a season moves infrared far more than these
_PLOT_M, _PLOT_PX = 60, (2.5, 8)  # the blur that stands for a plot, and its limits
_EVERY = 2  # pixels: a blur so wide needs no more of them
_LEAST_USUAL = 0.002  # of reflectance
_LEAST_PX, _MANY_PX = 100, 2**18
_MOST_GAIN = 1.5
# In units of the usual difference: what a plot must reach, the most that one pixel adds, and what needs no plot.
_CHANGED, _CAP, _STARK = 2.3, 5.0, 10.0
_NDVI_FALL, _NBR_FALL = 0.3, FROM_DNBR[2]

Dates = tuple[Pixels, Pixels]


@dataclass(frozen=True)
class ColourChange:
    """How the light differs between two dates, and how much unchanged ground still differs after that."""

    lights: dict[str, tuple[float, float]]  # for each band, the gain and offset from the earlier date to the later
    usual: float
    sigma: float

    def scores(self, dates: Dates, usable: np.ndarray, places: np.ndarray) -> np.ndarray:
        """At some places of a window: above 0 where the change is borne out."""
        few = np.s_[::_EVERY, ::_EVERY]
        moved = np.minimum(self._difference(dates, few), _CAP)
        rows, columns = np.divmod(places, usable.shape[1])
        scores = smooth(moved, usable[few], self.sigma / _EVERY)[rows // _EVERY, columns // _EVERY] - _CHANGED
        alone = np.flatnonzero(scores < 1)
        before, after = (date.piece(places[alone]) for date in dates)
        # Plants that were cleared or burnt can leave ground as dark as they were.
        stark = self._difference((before, after), np.s_[:, :]) > _STARK
        stark |= index(before, "ndvi") - index(after, "ndvi") > _NDVI_FALL
        if before.has("swir22"):
            stark |= index(before, "nbr") - index(after, "nbr") > _NBR_FALL
        scores[alone[stark[0]]] = 1
        return np.where(scores < 1, scores, np.inf)

    def _difference(self, dates: Dates, at: tuple[slice, slice]) -> np.ndarray:
        before, after = dates
        squares = np.zeros(before.valid[at].shape, np.float32)
        for band, (gain, offset) in self.lights.items():
            squares += np.square(after.band(band)[at] - before.band(band)[at] * gain - offset)
        return np.sqrt(squares / len(self.lights)) / self.usual


def fit_colour_change(windows: Sequence[Dates], unchanged: Sequence[np.ndarray], pixel_m: float) -> ColourChange | None:
    """From windows of both dates, each with the mask of its unchanged ground. None if there is too little of that."""
    every = _EVERY * (2 if sum(mask.size for mask in unchanged) > _MANY_PX else 1)
    few = np.s_[::every, ::every]
    calm = [(dates, mask[few]) for dates, mask in zip(windows, unchanged, strict=True)]
    if sum(mask.sum() for _, mask in calm) < _LEAST_PX:
        return None
    lights = {}
    for band in filter(windows[0][0].has, _VISIBLE):
        was, now = (np.concatenate([dates[n].band(band)[few][mask] for dates, mask in calm]) for n in (0, 1))
        gain = np.clip((now.std() + _LEAST_USUAL) / (was.std() + _LEAST_USUAL), 1 / _MOST_GAIN, _MOST_GAIN)
        lights[band] = float(gain), float(now.mean() - gain * was.mean())
    raw = ColourChange(lights, 1, float(np.clip(_PLOT_M / pixel_m, *_PLOT_PX)))
    plots = [smooth(raw._difference(dates, few), mask, raw.sigma / every)[mask] for dates, mask in calm]
    return ColourChange(lights, max(float(np.median(np.concatenate(plots))), _LEAST_USUAL), raw.sigma)
