"""Optical, SAR, other or unknown: the strongest evidence decides."""

import numpy as np

from satquery.labels import ImageKind
from satquery.sources.band_names import LAYOUTS, Names, has_alpha
from satquery.sources.bands import CLOUD_MASKS, OPTICAL, POLARISATIONS
from satquery.sources.evidence import CORRECTED, Belief
from satquery.sources.products import Sensor, find_word
from satquery.sources.source import Source
from satquery.sources.survey import PixelSurvey

INDEX_WORDS = r"m?nd[vwbms]i|evi2?|m?savi|nbr"
_OTHER_WORDS = rf"{INDEX_WORDS}|d[est]m|elevation|slope|lst|coherence|land[ _-]?cover|lulc|classes"
_SAR_WORDS = r"sar|radar|(sigma|gamma|beta)(0|_?nought)|backscatter"
_KIND_OF_UNITS: dict[str | None, ImageKind] = {
    "db": "sar", "linear": "sar", "amplitude": "sar", "reflectance": "optical", "index": "other", "classes": "other",
    "kelvin": "other", "celsius": "other",
}  # fmt: skip
# The median step between neighbouring pixels. Sentinel-1 shows over 1 dB, and optical bands a few tenths.
_SPECKLE_DB, _FILTERED_SPECKLE_DB = 0.8, 0.15


def find_modality(
    survey: PixelSurvey, source: Source, bands: Belief[Names] | None, sensor: Belief[Sensor | None]
) -> Belief[ImageKind]:
    if source.modality:
        return Belief(source.modality, "corrected", CORRECTED)
    if source.units in _KIND_OF_UNITS:
        return Belief(_KIND_OF_UNITS[source.units], "corrected", f"Follows from the units given, {source.units}.")
    band_set = survey.band_set
    count = len(band_set.bands) - has_alpha(survey)
    text = " ".join([*(band.header.description[:200] for band in band_set.bands), source.title, band_set.names[0]])
    if not source.bands:
        if survey.categorical or (count == 1 and band_set.bands[0].label in CLOUD_MASKS):
            if band_set.header.palette:
                return Belief("other", "read", "It has a colour table, as a class map does.")
            return Belief("other", "assumed", "Assumed: it holds a few values in patches, as a class map does.")
        if count == 1 and bands is None and (word := find_word(_OTHER_WORDS, text)):
            return Belief("other", "read", f"It has one band and is named {word}, so it is a derived layer.")
    for kind, known in (("sar", POLARISATIONS), ("optical", OPTICAL)):
        if bands and (named := [name for name in bands.value if name in known]):
            start = "Assumed: its" if bands.basis == "assumed" else "Its"
            return Belief(
                "sar" if kind == "sar" else "optical", bands.basis, f"{start} bands include {', '.join(named[:4])}."
            )
    if sensor.value:
        return Belief(sensor.value.modality, sensor.basis, sensor.why)
    if (word := find_word(_SAR_WORDS, text)) and not find_word("optical", text):
        return Belief("sar", "assumed", f"Assumed from the word {word} in its name or band description.")
    return _from_pixels(survey, count)


def declared_values(survey: PixelSurvey, percent: float) -> np.ndarray:
    """A percentile of each band, after the file's own scale and offset."""
    scales, offsets = np.array([(band.header.scale, band.header.offset) for band in survey.band_set.bands]).T
    return survey.percentile(percent) * scales + offsets


def _from_pixels(survey: PixelSurvey, count: int) -> Belief[ImageKind]:
    header, first = survey.band_set.header, survey.band_set.bands[0].header
    if header.dtype.kind == "c":
        return Belief("sar", "read", "It holds complex numbers, as single-look radar does.")
    low, middle, high = (declared_values(survey, percent)[:2] for percent in (1, 50, 99))
    if count <= 4 and (header.dtype.kind == "f" or first.scale != 1):
        patch = survey.patch * first.scale + first.offset
        in_decibels = (low > -70).all() and ((middle > -40) & (middle < -3)).all() and (high < 25).all()
        if in_decibels and (first.unit.lower() == "db" or _roughness(patch) > _FILTERED_SPECKLE_DB):
            return Belief(
                "sar", "assumed", f"Assumed: it is speckled around {middle[0]:.0f}, like radar backscatter in dB."
            )
        # Sharp colour photographs are rough too, but their bands are alike, and VV is well above VH.
        in_power = (low > -0.01).all() and (middle < 1).all() and (count <= 2 or middle[0] > 2.5 * middle[1])
        if in_power and _roughness(10 * np.log10(np.where(patch > 0, patch, np.nan))) > _SPECKLE_DB:
            return Belief("sar", "assumed", f"Assumed: it is speckled around {middle[0]:.2g}, like radar power.")
        if count == 1 and -1 <= low[0] < -0.05 and high[0] <= 1:
            return Belief("other", "assumed", "Assumed: its one band lies between -1 and 1, as an index does.")
    if count <= 2 or (count == 3 and survey.is_grey):
        what = "two unnamed bands" if count == 2 else "a grey image"
        return Belief("unknown", "unknown", f"Unknown: {what} may be optical or radar, and nothing says which.")
    if count not in LAYOUTS or (middle < 0).any():
        return Belief("unknown", "unknown", f"Unknown: its {count} unnamed bands fit no usual sensor.")
    what = "it is a colour image" if count == 3 else f"{count} bands are usual for an optical sensor"
    return Belief("optical", "assumed", f"Assumed: {what}.")


def _roughness(patch: np.ndarray) -> float:
    steps = abs(np.diff(patch, axis=1))
    steps = steps[np.isfinite(steps)]
    return float(np.median(steps)) if steps.size else 0.0
