"""Choosing among the known scalings by which makes the pixels most plausible."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from satquery.sources import likelihood
from satquery.sources.survey import PixelSurvey

_PIXELS = 1500
_WITNESSES = 2.5  # the pixels of one scene are alike, so together they count as a few
CLOSE = 2.0  # a rival that scores within this of the best is plausible too


@dataclass(frozen=True)
class Scaling:
    name: str
    scale: float | None  # None for radiance and counts, which no single factor makes reflectance
    offset: float = 0.0
    prior: float = 0.0  # the log of how common it is, against × 10,000

    @property
    def correction(self) -> str:
        if self.scale is None:
            return "units=raw"
        scale = np.format_float_positional(self.scale, precision=5, fractional=False, trim="-")
        return f"scale={scale}, offset={self.offset:g}"


TEN_THOUSAND = Scaling("reflectance × 10,000", 1e-4)
RAISED = Scaling("reflectance × 10,000 plus Sentinel-2's offset of 1,000", 1e-4, -0.1, -1)
FIFTEEN_BITS = Scaling("reflectance × 32,768", 1 / 32768, prior=-4)
SIXTEEN_BITS = Scaling("reflectance × 65,535", 1 / 65535, prior=-3)
LANDSAT_2 = Scaling("Landsat Collection 2 surface reflectance", 2.75e-5, -0.2, -5.5)
LANDSAT_1 = Scaling("Landsat Level-1 reflectance, without the sun's angle", 2e-5, -0.1, -9)
COUNTS = Scaling("radiance or raw counts", None, prior=-5)
_RADIANCE_GAINS = (20_000, 32_000, 50_000)  # hundredths of W/m²/sr/µm in blue for a white surface, by the sun's height


class Spectra:
    """A sample of an optical image's pixels, to try scalings on."""

    def __init__(self, survey: PixelSurvey, bands: Sequence[str], used: Sequence[int]) -> None:
        known = {bands[layer]: layer for layer in used if bands[layer] in likelihood.KNOWN_BANDS}
        # Bands that lie close together would count the same evidence twice.
        apart = [name for name in known if not name.startswith("rededge") and not (name == "nir08" and "nir" in known)]
        self._layers = [known[name] for name in apart or known] or list(used[:4])
        self._bands = [bands[layer] for layer in self._layers]
        self._values = _sample(survey, self._layers)

    def fit(self, scale: float | np.ndarray, offset: float | np.ndarray) -> float:
        """How plausible the stored values are under a scale and offset, each one number or one for each layer."""
        scales, offsets = (np.take(factor, self._layers, mode="clip") for factor in (scale, offset))
        return self._fit(scales, offsets)

    def scores(self, sensor: str = "") -> dict[Scaling, float]:
        """The score of each known scaling, best first."""
        known = [TEN_THOUSAND, FIFTEEN_BITS, SIXTEEN_BITS]
        if not sensor or sensor == "Sentinel-2":
            known.append(RAISED)
        if not sensor or sensor.startswith("Landsat"):
            known += [LANDSAT_2, LANDSAT_1]
        scores = {each: each.prior + self.fit(each.scale or 1, each.offset) for each in known}
        if sensor.startswith("Landsat"):
            scores[LANDSAT_2] += 6
            scores[LANDSAT_1] += 7
        # Dim counts cannot be told from reflectance, and do little harm; bright ones would pass for cloud.
        if np.median(self._values, axis=0).min() > 2500 or np.percentile(self._values, 90) > 12_000:
            scores[COUNTS] = COUNTS.prior + self._fit_as_counts()
        return dict(sorted(scores.items(), key=lambda item: -item[1]))

    def _fit(self, scales: np.ndarray, offsets: np.ndarray) -> float:
        density = likelihood.of_reflectance(self._values * scales + offsets, self._bands)
        # The scales turn a density of reflectance into one of stored values, which all scalings share.
        return _WITNESSES * float(density.mean() + np.log(abs(scales)).sum())

    def _fit_as_counts(self) -> float:
        fits = [_WITNESSES * float(likelihood.of_counts(self._values).mean())]
        if len(self._bands) > 2 and set(self._bands) <= set(likelihood.KNOWN_BANDS):
            sunlight = likelihood.sunlight(self._bands)
            fits += [self._fit(1 / (gain * sunlight), np.zeros(1)) - 1 for gain in _RADIANCE_GAINS]
        return max(fits)


def rival_of(chosen: Scaling, scores: dict[Scaling, float]) -> Scaling | None:
    """The best other scaling, if it is plausible too."""
    margin = CLOSE if chosen in (TEN_THOUSAND, RAISED) else 2 * CLOSE  # a rare scaling needs more to be sure
    close = (other for other, score in scores.items() if other != chosen and score > scores[chosen] - margin)
    return next(close, None)


def amplitude_odds(survey: PixelSurvey, bands: Sequence[str], scale: np.ndarray, offset: np.ndarray) -> float:
    """The log odds that positive radar values are amplitude, and not power."""
    held = [layer for layer, sample in enumerate(survey.samples) if sample.size and bands[layer] != "alpha"]
    like, cross = ([layer for layer in held if bands[layer] in names][:1] for names in (("vv", "hh"), ("vh", "hv")))
    layers = like + cross or held[:1]
    if not layers:
        return -np.inf
    values = np.maximum(_sample(survey, layers, smooth=True) * scale[layers] + offset[layers], 1e-5)

    def fit(factor: int) -> float:
        first, last = (factor * np.log10(values[:, column]) for column in (0, -1))
        if like or cross:
            density = likelihood.of_backscatter(first if like else None, last if cross else None).mean()
        else:
            density = max(likelihood.of_backscatter(*given).mean() for given in ((first, None), (None, first)))
        return _WITNESSES * float(density + len(layers) * np.log(factor))

    patch = survey.patch * scale[0] + offset[0]
    steps = abs(np.diff(20 * np.log10(np.where(patch > 0, patch, np.nan)), axis=1))
    # Multi-looked speckle steps by about 2 dB between neighbours, and a single look by under 5.
    too_rough = max(float(np.nanmedian(steps)) - 2.6, 0) if np.isfinite(steps).any() else 0
    # One band alone says little, and power is the more usual.
    return fit(20) - fit(10) + (1 if len(layers) > 1 else -2) - 3 * too_rough


def is_temperature(survey: PixelSurvey, used: Sequence[int]) -> bool:
    """Whether the values are all kelvins on Earth: as they are, × 50, × 100 or in Landsat's counts."""
    low, high = survey.percentile(1)[list(used)].min(), survey.percentile(99)[list(used)].max()
    scalings = ((1, 0), (0.02, 0), (0.01, 0), (0.00341802, 149))
    return any(low * scale + offset > 230 and high * scale + offset < 345 for scale, offset in scalings)


def _sample(survey: PixelSurvey, layers: Sequence[int], smooth: bool = False) -> np.ndarray:
    """(pixels, layers), from where every layer holds data."""
    values = survey.values[list(layers)]
    if smooth and min(values.shape[1:]) > 8:  # means of four pixels, to calm speckle
        values = (values[:, 1:, 1:] + values[:, :-1, 1:] + values[:, 1:, :-1] + values[:, :-1, :-1]) / 4
    values = values.reshape(len(layers), -1)
    whole = np.flatnonzero(np.isfinite(values).all(axis=0))
    if not whole.size:
        return survey.percentile(50)[None, list(layers)]
    return values[:, np.random.default_rng(0).choice(whole, _PIXELS)].T.astype(float)
