"""What the stored numbers mean, from corrections, the provider and the values themselves."""

from dataclasses import replace

import numpy as np

from satquery.labels import Basis, ImageKind
from satquery.sources.backscatter import find_backscatter
from satquery.sources.calibration import DOUBTED, Calibration, declared_factors, formula_of
from satquery.sources.clues import CORRECTED, texts_of
from satquery.sources.modality import INDEX_WORDS, declared_values
from satquery.sources.naming import Names
from satquery.sources.products import Sensor, find_word
from satquery.sources.reflectance import find_reflectance, measured_layers, unless_absurd
from satquery.sources.source import Source, Units
from satquery.sources.stated import stated_scale
from satquery.sources.survey import PixelSurvey


def calibrate(
    survey: PixelSurvey, source: Source, modality: ImageKind, bands: Names, sensor: Sensor | None
) -> Calibration:
    found = _as_stated(survey, source, modality, bands, sensor) or _infer(survey, source, modality, bands, sensor)
    if source.units and source.units != found.units:
        found = replace(_as_told(survey, source.units), basis="corrected")
    elif source.units and np.all(found.scale == 1):
        found = replace(found, why=CORRECTED, doubt=None, basis="corrected")
    if source.scale is None and source.offset is None:
        return found
    scale = found.scale if source.scale is None else source.scale
    offset = source.offset or 0.0
    units = found.units
    if source.units is None and units in ("raw", "picture"):
        middle = np.median(np.nan_to_num(survey.percentile(50) * scale + offset))
        if modality == "optical" and 0 <= middle <= 1.2:
            units = "reflectance"
        elif modality == "sar" and middle < 2:
            units = "db" if middle < 0 else "linear"
    return Calibration(units, f"Given as a correction: {formula_of(scale, offset)}.", scale, offset, basis="corrected")


def _as_stated(
    survey: PixelSurvey, source: Source, modality: ImageKind, bands: Names, sensor: Sensor | None
) -> Calibration | None:
    """What the product's provider says of the scale, by its names and metadata."""
    stated = stated_scale(survey, source, bands, sensor) if modality in ("optical", "sar") else None
    if stated is None or (modality == "sar") == (stated.units in ("reflectance", "raw")):
        return None
    used = measured_layers(survey, bands)
    scale, offset = (np.broadcast_to(factor, len(bands)) for factor in (stated.scale, stated.offset))
    why = stated.why.replace("{formula}", formula_of(scale[used], offset[used]))
    basis: Basis = "assumed" if stated.doubt else "read"
    found = Calibration(stated.units, why, scale, offset, stated.warnings, stated.doubt, basis)
    if found.units != "reflectance" or not used:
        return found
    return unless_absurd(found, survey, bands, sensor)


def _infer(
    survey: PixelSurvey, source: Source, modality: ImageKind, bands: Names, sensor: Sensor | None
) -> Calibration:
    header = survey.band_set.header
    if modality == "other":
        return _calibrate_other(survey, source)
    if modality == "optical" and (found := find_reflectance(survey, source, bands, sensor)):
        return found
    if modality == "sar" and (found := find_backscatter(survey, bands)):
        return found
    shown = [name for name in bands if name != "alpha"]
    if header.dtype == np.uint8 and (len(shown) == 3 or (len(shown) == 1 and shown[0] == "gray") or header.is_picture):
        return Calibration("picture", "It holds 8-bit display values, which have no physical scale.", basis="read")
    warnings = ("The radar values are not calibrated, so thresholds in dB do not apply.",) if modality == "sar" else ()
    return Calibration("raw", "Nothing gives the values a known physical scale.", warnings=warnings, basis="unknown")


def _as_told(survey: PixelSurvey, units: Units) -> Calibration:
    scale, offset = declared_factors(survey)
    if units in ("raw", "picture", "classes"):
        return Calibration(units, CORRECTED)
    if units in ("reflectance", "index") and (abs(declared_values(survey, 50)) > 2).any():
        full = 255 if survey.band_set.header.dtype == np.uint8 else 10_000
        return Calibration(units, f"Given as a correction, with an assumed scale of 1/{full:,}.", 1 / full)
    return Calibration(units, CORRECTED, scale, offset)


def _calibrate_other(survey: PixelSurvey, source: Source) -> Calibration:
    if survey.categorical:
        return Calibration("classes", "The values are class numbers.", basis="read")
    scale, offset = declared_factors(survey)
    extent = max(abs(declared_values(survey, 1)[0]), abs(declared_values(survey, 99)[0]))
    stored = max(abs(survey.percentile(1)[0]), abs(survey.percentile(99)[0]))
    scaled_twice = extent < 0.002 and stored <= 1.01 and scale[0] != 1
    if extent <= 1.01 and not scaled_twice:
        return Calibration("index", "The values lie between -1 and 1.", scale, offset, basis="read")
    texts = [survey.band_set.layers[0].header.description, *(text for _, text in texts_of(survey.band_set, source))]
    if find_word(INDEX_WORDS, " ".join(texts)):
        warnings = (DOUBTED,) if scale[0] != 1 else ()
        if stored <= 1.01:
            return Calibration("index", "The values lie between -1 and 1.", warnings=warnings, basis="read")
        if 255 < stored <= 32_768:
            full = 10_000 if stored <= 12_000 else 32_767
            doubt = f"The index was assumed to be stored × {full:,}; if it is not, correct it with scale=."
            why = f"Assumed from the range of values: the index × {full:,}."
            return Calibration("index", why, 1 / full, 0, warnings, None if 1000 < stored <= 10_000 else doubt)
    return Calibration("raw", "Nothing gives the values a known physical scale.", basis="unknown")
