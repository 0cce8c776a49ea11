"""Choosing among the known scalings by which makes the pixels most plausible."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from satquery.sources.doubt import Option
from satquery.sources.survey import PixelSurvey

# How usual a pixel's reflectance or backscatter is on Earth, as a log density.

# The weight of each cover, how much its brightness and its single bands vary (in logs), and its reflectance.
_NANOMETRES = (490, 560, 665, 705, 740, 840, 1610, 2200)
_GROUND = {
    "forest": (3, 0.25, 0.13, (0.03, 0.055, 0.035, 0.09, 0.25, 0.33, 0.15, 0.065)),
    "conifers": (0.7, 0.25, 0.13, (0.02, 0.035, 0.025, 0.06, 0.15, 0.2, 0.1, 0.05)),
    "crops": (2, 0.2, 0.13, (0.045, 0.08, 0.06, 0.13, 0.3, 0.38, 0.21, 0.11)),
    "meadow": (1, 0.15, 0.13, (0.03, 0.065, 0.033, 0.12, 0.38, 0.48, 0.2, 0.09)),
    "grass": (2, 0.25, 0.11, (0.065, 0.095, 0.1, 0.15, 0.22, 0.27, 0.26, 0.17)),
    "soil": (2, 0.3, 0.09, (0.11, 0.15, 0.2, 0.22, 0.24, 0.27, 0.34, 0.28)),
    "red soil": (0.5, 0.3, 0.11, (0.07, 0.11, 0.18, 0.21, 0.23, 0.27, 0.37, 0.3)),
    "sand": (0.6, 0.2, 0.09, (0.19, 0.28, 0.4, 0.43, 0.45, 0.48, 0.6, 0.53)),
    "town": (1, 0.3, 0.09, (0.12, 0.135, 0.15, 0.16, 0.18, 0.2, 0.23, 0.2)),
    "char": (0.2, 0.3, 0.11, (0.04, 0.05, 0.06, 0.07, 0.08, 0.1, 0.18, 0.18)),
    "deep water": (0.7, 0.35, 0.16, (0.025, 0.02, 0.01, 0.008, 0.006, 0.005, 0.003, 0.002)),
    "lake": (1.3, 0.3, 0.16, (0.045, 0.055, 0.035, 0.03, 0.018, 0.015, 0.008, 0.005)),
    "muddy water": (0.5, 0.35, 0.16, (0.075, 0.11, 0.11, 0.1, 0.06, 0.05, 0.012, 0.008)),
}
_WHITE = {
    "cloud": (1.5, 0.25, 0.035, (0.72, 0.71, 0.72, 0.73, 0.74, 0.75, 0.52, 0.38)),
    "thin cloud": (0.6, 0.3, 0.04, (0.4, 0.38, 0.38, 0.39, 0.4, 0.41, 0.34, 0.28)),
    "snow": (1.5, 0.25, 0.04, (0.86, 0.84, 0.84, 0.83, 0.81, 0.76, 0.09, 0.08)),
    "patchy snow": (0.7, 0.4, 0.06, (0.6, 0.53, 0.53, 0.54, 0.55, 0.56, 0.09, 0.085)),
    "salt": (0.1, 0.25, 0.06, (0.5, 0.56, 0.62, 0.63, 0.64, 0.65, 0.45, 0.3)),
}
_HAZE = (0.06, 0.038, 0.022, 0.018, 0.015, 0.01, 0.002, 0.001)  # what the air adds, seen from above it
_SUNLIGHT = (1, 0.93, 0.78, 0.73, 0.66, 0.53, 0.125, 0.043)
_CENTRES = {
    "blue": 490, "green": 560, "red": 665, "rededge071": 705, "rededge075": 740, "nir": 840, "nir08": 865,
    "swir16": 1610, "swir22": 2200,
}  # fmt: skip
KNOWN_BANDS = tuple(_CENTRES)
_LIFT = 0.03  # added before the logarithm, since dark water goes a little under zero
_ODD = 0.01  # the share of pixels that are like no cover, or whose bands are misnamed

# The weight, the like-polarised backscatter in dB, its spread, and how much weaker the cross-polarised one is.
_BACKSCATTER = {
    "forest": (3, -8.3, 2.3, 6.2),
    "fields": (4, -11.5, 2.8, 7.0),
    "dry ground": (0.8, -16, 3.0, 8.0),
    "water": (2, -21.5, 3.2, 7.0),
    "town": (0.5, -3, 3.5, 8.5),
}
_GAP_SPREAD_DB = 2.0


def _sunlight(bands: Sequence[str]) -> np.ndarray:
    """The sun's strength in each band against blue, which turns reflectance into radiance."""
    return _at(bands, _SUNLIGHT)


def reflectance_likelihood(values: np.ndarray, bands: Sequence[str]) -> np.ndarray:
    """For each pixel of (pixels, bands). With bands outside KNOWN_BANDS, only brightness counts."""
    lifted = np.maximum(values + _LIFT, 0.004)
    logs = np.log(lifted)
    density = _normal(logs, np.log(0.15), _covariance(len(bands), 0.7, 0.5))
    if set(bands) <= set(KNOWN_BANDS):
        covers = np.vstack([np.log(_ODD) + density, _covers(tuple(bands)) @ _terms(logs)])
        best = covers.max(axis=0)
        density = best + np.log(np.exp(np.maximum(covers - best, -60)).sum(axis=0))
    impossible = np.clip((values - 1.2) / 0.1, 0, 6) + np.clip((-0.02 - values) / 0.01, 0, 8)
    return density - logs.sum(axis=1) - impossible.sum(axis=1)


def counts_likelihood(values: np.ndarray) -> np.ndarray:
    """For each pixel of (pixels, bands), if the values are counts on no known scale."""
    logs = np.log(np.maximum(values, 1))
    return _normal(logs, np.log(5000), _covariance(values.shape[1], 1.5, 0.35)) - logs.sum(axis=1)


def backscatter_likelihood(like: np.ndarray | None, cross: np.ndarray | None) -> np.ndarray:
    """For each pixel, from either polarisation or both, in dB."""
    total = sum(weight for weight, *_ in _BACKSCATTER.values())
    held = [index for index, band in enumerate((like, cross)) if band is not None]
    values = np.column_stack([band for band in (like, cross) if band is not None])
    covers = [np.log(_ODD) + _normal(values, -15, _covariance(len(held), 10, 5))]
    for weight, level, spread, gap in _BACKSCATTER.values():
        covariance = spread**2 + np.diag([0, _GAP_SPREAD_DB**2])
        mean = np.array([level, level - gap])
        covers.append(np.log(weight / total) + _normal(values, mean[held], covariance[np.ix_(held, held)]))
    return np.logaddexp.reduce(covers)


@cache
def _covers(bands: tuple[str, ...]) -> np.ndarray:
    """Each cover's weighted log density, as the factors of `_terms`, so that one product gives them all."""
    spectra, rows = list(_spectra()), []
    total = sum(weight for weight, *_ in spectra)
    # Ice and moisture move the short-wave infrared bands together, whatever the others do.
    shortwave = np.array([0.2 * band.startswith("swir") for band in bands])
    for weight, spreads, spectrum in spectra:
        mean = np.log(_at(bands, spectrum.tolist()) + _LIFT)
        covariance = _covariance(len(bands), *spreads) + np.outer(shortwave, shortwave)
        at_zero, inverse = _normal(np.zeros((1, len(bands))), mean, covariance), np.linalg.inv(covariance)
        rows.append([*(np.log(weight / total) + at_zero), *(inverse @ mean), *(-0.5 * inverse.ravel())])
    return np.array(rows)


def _terms(values: np.ndarray) -> np.ndarray:
    """For each pixel of (pixels, bands), a column: 1, each band, and each product of two."""
    bands = values.T
    return np.vstack([np.ones(len(values)), bands, (bands[:, None] * bands).reshape(-1, len(values))])


def _spectra() -> Iterator[tuple[float, tuple[float, float], np.ndarray]]:
    """Each cover at the surface, through the air, and partly under cloud or snow."""
    for weight, brightness, colour, white in _WHITE.values():
        yield weight, (brightness, colour), np.array(white)
    for weight, brightness, colour, spectrum in _GROUND.values():
        ground = np.array(spectrum)
        yield weight, (brightness, colour), ground
        yield weight / 2, (brightness * 0.8, colour * 0.8), ground * 0.9 + _HAZE
        for name, rarity in (("cloud", 30), ("snow", 80)):
            for share in (0.2, 0.5):
                yield weight / rarity, (0.22, 0.06), ground + share * (_WHITE[name][3] - ground)


def _at(bands: Sequence[str], spectrum: Sequence[float]) -> np.ndarray:
    return np.interp([_CENTRES[band] for band in bands], _NANOMETRES, spectrum)


def _covariance(count: int, together: float, apart: float) -> np.ndarray:
    return together**2 + apart**2 * np.eye(count)


def _normal(values: np.ndarray, mean: float | np.ndarray, covariance: np.ndarray) -> np.ndarray:
    centred = values - mean
    distance = (centred @ np.linalg.inv(covariance) * centred).sum(axis=1)
    return -0.5 * (distance + np.linalg.slogdet(2 * np.pi * covariance)[1])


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
    def option(self) -> Option:
        return Option(self.name, {"scale": self.scale, "offset": self.offset} if self.scale else {"units": "raw"})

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
# Offsets that are left in values which were scaled already, each with the sensor that it belongs to.
SHIFTS = {
    Scaling("reflectance with Sentinel-2's offset of 0.1 left in", 1, -0.1, -1): "Sentinel-2",
    Scaling("reflectance with Sentinel-2's offset of 0.1 taken off twice", 1, 0.1, -3): "Sentinel-2",
    Scaling("reflectance with Landsat's offset of 0.2 left in", 1, -0.2, -4): "Landsat",
}
_RADIANCE_GAINS = (20_000, 32_000, 50_000)  # hundredths of W/m²/sr/µm in blue for a white surface, by the sun's height


class Spectra:
    """A sample of an optical image's pixels, to try scalings on."""

    def __init__(self, survey: PixelSurvey, bands: Sequence[str], used: Sequence[int]) -> None:
        known = {bands[index]: index for index in used if bands[index] in KNOWN_BANDS}
        # Bands that lie close together would count the same evidence twice.
        apart = [name for name in known if not name.startswith("rededge") and not (name == "nir08" and "nir" in known)]
        self._indices = [known[name] for name in apart or known] or list(used[:4])
        self._bands = [bands[index] for index in self._indices]
        self._values = _sample(survey, self._indices)

    def fit(self, scale: float | np.ndarray, offset: float | np.ndarray) -> float:
        """How plausible the stored values are under a scale and offset, each one number or one for each band."""
        scales, offsets = (np.take(factor, self._indices, mode="clip") for factor in (scale, offset))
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
        density = reflectance_likelihood(self._values * scales + offsets, self._bands)
        # The scales turn a density of reflectance into one of stored values, which all scalings share.
        return _WITNESSES * float(density.mean() + np.log(abs(scales)).sum())

    def _fit_as_counts(self) -> float:
        fits = [_WITNESSES * float(counts_likelihood(self._values).mean())]
        if len(self._bands) > 2 and set(self._bands) <= set(KNOWN_BANDS):
            sunlight = _sunlight(self._bands)
            fits += [self._fit(1 / (gain * sunlight), np.zeros(1)) - 1 for gain in _RADIANCE_GAINS]
        return max(fits)


def rivals_of(chosen: Scaling, scores: dict[Scaling, float]) -> list[Scaling]:
    """The other scalings that are plausible too, best first."""
    margin = CLOSE if chosen in (TEN_THOUSAND, RAISED) else 2 * CLOSE  # a rare scaling needs more to be sure
    return [other for other, score in scores.items() if other != chosen and score > scores[chosen] - margin]


def amplitude_odds(survey: PixelSurvey, bands: Sequence[str], scale: np.ndarray, offset: np.ndarray) -> float:
    """The log odds that positive radar values are amplitude, and not power."""
    held = [index for index, sample in enumerate(survey.samples) if sample.size and bands[index] != "alpha"]
    like, cross = ([index for index in held if bands[index] in names][:1] for names in (("vv", "hh"), ("vh", "hv")))
    indices = like + cross or held[:1]
    if not indices:
        return -np.inf
    values = np.maximum(_sample(survey, indices, smooth=True) * scale[indices] + offset[indices], 1e-5)

    def fit(factor: int) -> float:
        first, last = (factor * np.log10(values[:, column]) for column in (0, -1))
        if like or cross:
            density = backscatter_likelihood(first if like else None, last if cross else None).mean()
        else:
            density = max(backscatter_likelihood(*given).mean() for given in ((first, None), (None, first)))
        return _WITNESSES * float(density + len(indices) * np.log(factor))

    patch = survey.patch * scale[0] + offset[0]
    steps = abs(np.diff(20 * np.log10(np.where(patch > 0, patch, np.nan)), axis=1))
    # Multi-looked speckle steps by about 2 dB between neighbours, and a single look by under 5.
    too_rough = max(float(np.nanmedian(steps)) - 2.6, 0) if np.isfinite(steps).any() else 0
    # One band alone says little, and power is the more usual.
    return fit(20) - fit(10) + (1 if len(indices) > 1 else -2) - 3 * too_rough


def is_temperature(survey: PixelSurvey, used: Sequence[int]) -> bool:
    """Whether the values are all kelvins on Earth: as they are, × 50, × 100 or in Landsat's counts."""
    low, high = survey.percentile(1)[list(used)].min(), survey.percentile(99)[list(used)].max()
    scalings = ((1, 0), (0.02, 0), (0.01, 0), (0.00341802, 149))
    return any(low * scale + offset > 230 and high * scale + offset < 345 for scale, offset in scalings)


def _sample(survey: PixelSurvey, bands: Sequence[int], smooth: bool = False) -> np.ndarray:
    """(pixels, bands), from where every band holds data."""
    values = survey.values[list(bands)]
    if smooth and min(values.shape[1:]) > 8:  # means of four pixels, to calm speckle
        values = (values[:, 1:, 1:] + values[:, :-1, 1:] + values[:, 1:, :-1] + values[:, :-1, :-1]) / 4
    values = values.reshape(len(bands), -1)
    whole = np.flatnonzero(np.isfinite(values).all(axis=0))
    if not whole.size:
        return survey.percentile(50)[None, list(bands)]
    return values[:, np.random.default_rng(0).choice(whole, _PIXELS)].T.astype(float)
