"""What an image's stored numbers mean, and the scale and offset that turn them into physical ones."""

from dataclasses import dataclass, replace

import numpy as np

from satquery.labels import Basis, ImageKind
from satquery.sources import scaling
from satquery.sources.band_names import Names
from satquery.sources.bands import OPTICAL
from satquery.sources.doubt import Option
from satquery.sources.evidence import CORRECTED, stated_scale, texts_of
from satquery.sources.modality import INDEX_WORDS, declared_values
from satquery.sources.products import Sensor, find_word
from satquery.sources.source import Source, Units
from satquery.sources.survey import PixelSurvey

DOUBTED = "The declared scale gives values that cannot be right, so it was not used."
_DB_PER_DECADE = {"linear": 10, "amplitude": 20}
_FLOOR_DB = -50  # below any radar's noise; noise removal leaves zeros and negatives, which have no logarithm


@dataclass(frozen=True)
class Calibration:
    """Stored value × scale + offset is in `units`. Either may be one number, or one for each band."""

    units: Units
    why: str
    scale: float | np.ndarray = 1.0
    offset: float | np.ndarray = 0.0
    warnings: tuple[str, ...] = ()
    doubt: str | None = None  # the assumed scaling and its correction, when another could fit and change a figure
    basis: Basis = "assumed"
    options: tuple[Option, ...] = ()  # this scaling, and then the others that fit as well

    @property
    def physical_units(self) -> Units:
        return "db" if self.units in _DB_PER_DECADE else self.units

    def apply(self, values: np.ndarray, bands: list[int]) -> None:
        """Convert the stored values of these bands in place."""
        for band, index in zip(values, bands, strict=True):
            scale, offset = (float(np.take(factor, index, mode="clip")) for factor in (self.scale, self.offset))
            if scale != 1:
                band *= scale
            if offset:
                band += offset
        if factor := _DB_PER_DECADE.get(self.units):
            np.log10(np.maximum(values, 10 ** (_FLOOR_DB / factor), out=values), out=values)
            values *= factor


def declared_factors(survey: PixelSurvey) -> tuple[np.ndarray, np.ndarray]:
    headers = [band.header for band in survey.band_set.bands]
    return np.array([header.scale for header in headers]), np.array([header.offset for header in headers])


def formula_of(scale: float | np.ndarray, offset: float | np.ndarray) -> str:
    if np.ptp(scale) or np.ptp(offset):
        return "a scale and an offset for each band"
    factor, shift = np.ravel(scale)[0], np.ravel(offset)[0]
    product = f"value × {np.format_float_positional(factor, precision=4, fractional=False, trim='-')}"
    return f"{product} {'-' if shift < 0 else '+'} {abs(shift):.4g}" if shift else product


# Whether radar values are dB, power or amplitude.


def find_backscatter(survey: PixelSurvey, bands: Names) -> Calibration | None:
    scale, offset = declared_factors(survey)
    kind, middle = survey.band_set.header.dtype.kind, declared_values(survey, 50)[0]
    declared = bool((scale != 1).any() or offset.any())
    warnings: tuple[str, ...] = ()
    if declared and not (-45 < middle < -1 or 1e-4 < middle < 2):
        declared, middle, warnings = False, survey.percentile(50)[0], (DOUBTED,)
        scale, offset = np.ones_like(scale), np.zeros_like(offset)
    if kind not in "fi" and not declared:
        return None
    if middle < -45:
        low = np.nanmin(survey.percentile(5))
        full = 10 if low > -520 else 100 if low > -5200 else 1000
        return Calibration("db", f"Assumed from the range of values: dB × {full:,}.", 1 / full, 0, warnings)
    if middle < 0:
        why = "Most values are negative, which backscatter is only in dB."
        return Calibration("db", why, scale, offset, warnings, basis="read")
    if middle < 10 and survey.percentile(10)[0] * scale[0] + offset[0] < -0.5:  # a town can be bright throughout
        why = "Many values are negative, which backscatter is only in dB."
        return Calibration("db", why, scale, offset, warnings, basis="read")
    if not (middle < 2 and (kind == "f" or declared)):
        return None
    odds = scaling.amplitude_odds(survey, bands, scale, offset)
    units: Units = "amplitude" if odds > 0 else "linear"
    name, rival = ("amplitude", "power") if odds > 0 else ("linear power", "amplitude")
    correction = "linear" if odds > 0 else "amplitude"
    doubt = f"The radar values were assumed to be {name}; if they are {rival}, correct them with units={correction}."
    why = f"Assumed: values around {middle:.2g} are {name}."
    if abs(odds) >= scaling.CLOSE:
        return Calibration(units, why, scale, offset, warnings)
    options = Option(name, {"units": units}), Option(rival, {"units": correction})
    return Calibration(units, why, scale, offset, warnings, doubt, options=options)


# The scale of optical values: the declared one if it makes sense, else the most plausible.

_DARK_OVER_WATER = ("nir", "nir08", "cirrus", "swir16", "swir22")
_HEAT_WORDS = r"st_b\d+|lst|temp(erature)?|thermal|tirs?\d?|lwir\d*|kelvins?|celsius"
_HOW_TO_CORRECT = "if that is wrong, correct it with scale= and offset=, or units=raw"
_OVERRULED = 12  # how far another scaling must outscore a declared one that is merely odd


def find_reflectance(survey: PixelSurvey, source: Source, bands: Names, sensor: Sensor | None) -> Calibration | None:
    used = reflectance_bands(survey, bands)
    if not used:
        return None
    if not any(bands[index] in OPTICAL for index in used) and _is_heat(survey, source, used):
        return Calibration("raw", "Assumed from its name or range to be temperature, which is not reflectance.")
    scale, offset = declared_factors(survey)
    if (scale[used] != 1).all():
        why = f"Read from the file's scale and offset: {formula_of(scale[used], offset[used])}."
        declared = Calibration("reflectance", why, scale, offset, basis="read")
        found = unless_absurd(declared, survey, bands, sensor)
        return _unless_shifted(declared, survey, bands, sensor) if found is declared else found
    if offset[used].any() and survey.percentile(99)[used].max() <= 2:
        why = f"Read from the file's offset: {formula_of(scale[used], offset[used])}."
        return unless_absurd(Calibration("reflectance", why, scale, offset, basis="read"), survey, bands, sensor)
    return _by_values(survey, bands, sensor)


def unless_absurd(found: Calibration, survey: PixelSurvey, bands: Names, sensor: Sensor | None) -> Calibration | None:
    """A declared scale, unless it makes no reflectance: tools pass metadata on after they change the values."""
    used = reflectance_bands(survey, bands)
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


def reflectance_bands(survey: PixelSurvey, bands: Names) -> list[int]:
    """The bands that should hold reflectance."""
    held = [index for index, sample in enumerate(survey.samples) if sample.size and bands[index] != "alpha"]
    return [index for index in held if bands[index] in OPTICAL] or held


def _by_values(survey: PixelSurvey, bands: Names, sensor: Sensor | None) -> Calibration | None:
    band_set, used = survey.band_set, reflectance_bands(survey, bands)
    top = survey.percentile(99)[used]
    if band_set.header.dtype.kind == "f" and top.max() <= 2:
        found = Calibration("reflectance", "Assumed: values between 0 and 1 are reflectance.")
        return _unless_shifted(found, survey, bands, sensor)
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
    rivals = scaling.rivals_of(best, scores)
    options = tuple(each.option for each in (best, *rivals)) if rivals else ()
    if rivals:
        rival = rivals[0]
        remedy = f"if they are {rival.name}, correct them with {rival.correction}"
        doubt = f"The values were assumed to be {best.name}; {remedy}."
    elif best not in (scaling.TEN_THOUSAND, scaling.RAISED) and len(set(bands) & set(OPTICAL)) < 3:
        doubt = f"The values were assumed to be {best.name}, from few known bands; {_HOW_TO_CORRECT}."
    if best.scale is None:
        why = f"Assumed: {best.name}, as no known scale makes plausible reflectance."
        return Calibration("raw", why, doubt=doubt, options=options)
    why = why or f"Assumed from the range of values: {best.name}."
    return Calibration("reflectance", why, best.scale, best.offset, warnings, doubt, options=options)


def _unless_shifted(found: Calibration, survey: PixelSurvey, bands: Names, sensor: Sensor | None) -> Calibration:
    """Scripts divide a product's counts by its scale and forget its offset, or take off one that is gone already."""
    used, name = reflectance_bands(survey, bands), sensor.name if sensor else ""
    if np.ptp(found.scale) or np.any(found.offset) or len(set(bands) & set(scaling.KNOWN_BANDS)) < 2:
        return found
    scale, spectra = float(np.ravel(found.scale)[0]), scaling.Spectra(survey, bands, used)
    floor, low = (survey.percentile(percent)[used].min() * scale for percent in (0.1, 5))
    shifts = [
        replace(each, scale=scale)
        for each, whose in scaling.SHIFTS.items()
        if (not name or name.startswith(whose))
        # Black lies at the offset, give or take the noise of dark water.
        and (floor + each.offset > -0.04 and low + each.offset > -0.01 and (each.offset < 0 or low < -0.03))
    ]
    if not shifts:
        return found
    plain = scaling.Scaling("reflectance with no offset", scale)
    scores = {each: each.prior + spectra.fit(scale, each.offset) for each in (plain, *shifts)}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if best != plain and scores[best] > scores[second] + 2 * scaling.CLOSE:
        why = f"Assumed: {best.name}, as {formula_of(scale, best.offset)} fits the ground far better."
        return Calibration("reflectance", why, scale, best.offset)
    # It takes more to doubt a file that declares its scale.
    margin = -scaling.CLOSE if found.basis == "read" else scaling.CLOSE
    if not (rivals := [each for each in shifts if scores[each] > scores[plain] - margin]):
        return found
    doubt = f"The values were assumed to be {plain.name}; if they are {rivals[0].name}, correct them with"
    options = tuple(each.option for each in (plain, *rivals))
    return replace(found, doubt=f"{doubt} {rivals[0].correction}.", options=options)


def _is_heat(survey: PixelSurvey, source: Source, used: list[int]) -> bool:
    headers = [survey.band_set.bands[index].header for index in used]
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


# What the stored numbers mean, from corrections, the provider and the values themselves.


def calibrate(
    survey: PixelSurvey, source: Source, modality: ImageKind, bands: Names, sensor: Sensor | None
) -> Calibration:
    found = _as_stated(survey, source, modality, bands, sensor) or _infer(survey, source, modality, bands, sensor)
    if source.units and source.units != found.units:
        found = replace(_as_told(survey, source.units), basis="corrected")
    elif source.units in _DB_PER_DECADE or (source.units and np.all(found.scale == 1) and not np.any(found.offset)):
        found = replace(found, why=CORRECTED, doubt=None, basis="corrected", options=())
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
    used = reflectance_bands(survey, bands)
    scale, offset = (np.broadcast_to(factor, len(bands)) for factor in (stated.scale, stated.offset))
    why = stated.why.replace("{formula}", formula_of(scale[used], offset[used]))
    basis: Basis = "assumed" if stated.doubt else "read"
    found = Calibration(stated.units, why, scale, offset, stated.warnings, stated.doubt, basis, stated.options)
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
    texts = [survey.band_set.bands[0].header.description, *(text for _, text in texts_of(survey.band_set, source))]
    if find_word(INDEX_WORDS, " ".join(texts)):
        warnings = (DOUBTED,) if scale[0] != 1 else ()
        if stored <= 1.01:
            return Calibration("index", "The values lie between -1 and 1.", warnings=warnings, basis="read")
        if 255 < stored <= 32_768:
            full = 10_000 if stored <= 12_000 else 32_767
            doubt = f"The index was assumed to be stored × {full:,}; if it is not, correct it with scale=."
            why = f"Assumed from the range of values: the index × {full:,}."
            if 1000 < stored <= 10_000:
                return Calibration("index", why, 1 / full, 0, warnings)
            fulls = [full, 1000 if stored <= 1000 else 32_767] if full == 10_000 else []
            options = tuple(Option(f"the index × {each:,}", {"scale": 1 / each}) for each in fulls)
            return Calibration("index", why, 1 / full, 0, warnings, doubt, options=options)
    return Calibration("raw", "Nothing gives the values a known physical scale.", basis="unknown")
