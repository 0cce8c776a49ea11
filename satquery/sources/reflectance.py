"""The scale of optical values: the declared one if it makes sense, else the most plausible."""

from dataclasses import replace

import numpy as np

from satquery.sources import scaling
from satquery.sources.bands import OPTICAL
from satquery.sources.calibration import DOUBTED, Calibration, declared_factors, formula_of
from satquery.sources.naming import Names
from satquery.sources.products import Sensor, find_word
from satquery.sources.source import Source
from satquery.sources.survey import PixelSurvey

_DARK_OVER_WATER = ("nir", "nir08", "cirrus", "swir16", "swir22")
_HEAT_WORDS = r"st_b\d+|lst|temp(erature)?|thermal|tirs?\d?|lwir\d*|kelvins?|celsius"
_HOW_TO_CORRECT = "if that is wrong, correct it with scale= and offset=, or units=raw"
_OVERRULED = 12  # how far another scaling must outscore a declared one that is merely odd


def find_reflectance(survey: PixelSurvey, source: Source, bands: Names, sensor: Sensor | None) -> Calibration | None:
    used = measured_layers(survey, bands)
    if not used:
        return None
    if not any(bands[index] in OPTICAL for index in used) and _is_heat(survey, source, used):
        return Calibration("raw", "Assumed from its name or range to be temperature, which is not reflectance.")
    scale, offset = declared_factors(survey)
    if (scale[used] != 1).all():
        why = f"Read from the file's scale and offset: {formula_of(scale[used], offset[used])}."
        return unless_absurd(Calibration("reflectance", why, scale, offset, basis="read"), survey, bands, sensor)
    return _by_values(survey, bands, sensor)


def unless_absurd(found: Calibration, survey: PixelSurvey, bands: Names, sensor: Sensor | None) -> Calibration | None:
    """A declared scale, unless it makes no reflectance: tools pass metadata on after they change the values."""
    used = measured_layers(survey, bands)
    found = _unless_removed(found, survey, used)
    low, middle, top = ((survey.percentile(percent) * found.scale + found.offset)[used] for percent in (25, 50, 99))
    possible = middle.max() < 1.5 and top.max() > 0.003 and np.median(low) > -0.05
    if possible and survey.percentile(99)[used].max() <= 255:
        return found
    guess = _by_values(survey, bands, sensor)
    if possible:
        spectra = scaling.Spectra(survey, bands, used)
        if guess is None or guess.units != "reflectance":
            return found
        if spectra.fit(guess.scale, guess.offset) < spectra.fit(found.scale, found.offset) + _OVERRULED:
            return found
    if guess is None or guess.units != "reflectance":
        return guess
    formula = formula_of(guess.scale, guess.offset)
    doubt = f"The declared scale gives no plausible reflectance, so {formula} was assumed; {_HOW_TO_CORRECT}."
    return replace(guess, warnings=(DOUBTED,), doubt=doubt)


def measured_layers(survey: PixelSurvey, bands: Names) -> list[int]:
    """The layers that should hold reflectance."""
    held = [index for index, sample in enumerate(survey.samples) if sample.size and bands[index] != "alpha"]
    return [index for index in held if bands[index] in OPTICAL] or held


def _by_values(survey: PixelSurvey, bands: Names, sensor: Sensor | None) -> Calibration | None:
    band_set, used = survey.band_set, measured_layers(survey, bands)
    top = survey.percentile(99)[used]
    if band_set.header.dtype.kind == "f" and top.max() <= 2:
        return Calibration("reflectance", "Assumed: values between 0 and 1 are reflectance.")
    if band_set.header.dtype.itemsize == 1 or top.max() <= 255 or (band_set.header.is_picture and sensor is None):
        return None
    return _most_plausible(survey, bands, used, sensor.name if sensor else "")


def _most_plausible(survey: PixelSurvey, bands: Names, used: list[int], sensor: str) -> Calibration:
    scores = scaling.Spectra(survey, bands, used).scores(sensor)
    best = next(iter(scores))
    floor = survey.percentile(0.1)[used]
    warnings: tuple[str, ...] = ()
    why = None
    if best in (scaling.TEN_THOUSAND, scaling.RAISED) and scaling.RAISED in scores:
        # Haze lifts a scene much as the offset does, so the offset needs the darkest ground on its side too.
        lead = scores[scaling.RAISED] - scores[scaling.TEN_THOUSAND]
        floors = dict(zip((bands[index] for index in used), floor, strict=True))
        if floor.min() >= 950:
            raised = _has_raised_floor(survey, bands, floors)
        else:
            raised = floor.min() > 600 and survey.percentile(5)[used].min() > 900 and lead > 2 * scaling.CLOSE
        best = scaling.RAISED if raised else scaling.TEN_THOUSAND
        if raised:
            why = f"Assumed: {best.name}, as even dark ground stays above it."
        elif floor.min() >= 950 and len(used) > 3:
            why = "Assumed: reflectance × 10,000, with no offset."
            warnings = ("No value is under 1,000; if this is Sentinel-2 with its offset, correct the offset to -0.1.",)
        elif floor.min() < 850:
            del scores[scaling.RAISED]
    doubt = None
    if rival := scaling.rival_of(best, scores):
        remedy = f"if they are {rival.name}, correct them with {rival.correction}"
        doubt = f"The values were assumed to be {best.name}; {remedy}."
    elif best not in (scaling.TEN_THOUSAND, scaling.RAISED) and len(set(bands) & set(OPTICAL)) < 3:
        doubt = f"The values were assumed to be {best.name}, from few known bands; {_HOW_TO_CORRECT}."
    if best.scale is None:
        return Calibration("raw", f"Assumed: {best.name}, as no known scale makes plausible reflectance.", doubt=doubt)
    why = why or f"Assumed from the range of values: {best.name}."
    return Calibration("reflectance", why, best.scale, best.offset, warnings, doubt)


def _is_heat(survey: PixelSurvey, source: Source, used: list[int]) -> bool:
    headers = [survey.band_set.layers[index].header for index in used]
    if all(find_word(_HEAT_WORDS, f"{each.description} {each.unit}") or each.unit == "K" for each in headers):
        return True
    return len(used) <= 2 and bool(find_word(_HEAT_WORDS, source.title) or scaling.is_temperature(survey, used))


def _has_raised_floor(survey: PixelSurvey, bands: Names, floors: dict[str, float]) -> bool:
    """Whether the scene holds ground that must be nearly black in some band. Without it, it may just be bright."""
    if any(floors.get(name, np.inf) < 1300 for name in _DARK_OVER_WATER):
        return True
    if "nir" not in bands or "red" not in bands:
        return False
    nir, red = survey.values[bands.index("nir")], survey.values[bands.index("red")]
    # Dense leaves reflect well under 0.1 in red.
    return bool(((nir - red > 1800) & (red < 1900)).sum() > 0.005 * np.isfinite(red).sum())


def _unless_removed(found: Calibration, survey: PixelSurvey, used: list[int]) -> Calibration:
    """Some archives subtract Sentinel-2's offset and pass the metadata on unchanged."""
    scale, offset = (np.take(factor, used, mode="clip") for factor in (found.scale, found.offset))
    if not np.allclose(offset, -0.1) or not np.allclose(scale, 1e-4):
        return found
    if survey.percentile(10)[used].min() >= 800:
        return found
    why = "Assumed: reflectance × 10,000, as the declared offset of -0.1 would make much of the image negative."
    warnings = ("The declared offset seems already applied, so it was not.",)
    doubt = "The declared offset was assumed to be already applied; if it is not, correct it with offset=-0.1."
    return Calibration("reflectance", why, found.scale, 0, warnings, doubt)
