"""An image's temperature. It is read only when it is asked for by name, so it has no part in any other figure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from satquery.errors import SatQueryError
from satquery.sources.band_set import Band, BandSet, glances
from satquery.sources.bands import CLOUD_MASKS
from satquery.sources.evidence import texts_of
from satquery.sources.files.resample import Resampling
from satquery.sources.grid import Grid
from satquery.sources.products import Sensor, find_word, landsat
from satquery.sources.source import Source
from satquery.sources.survey import PixelSurvey

LWIR = "lwir"
_ZERO = {"kelvin": 0.0, "celsius": 273.15}
_ON_EARTH = (180, 360)  # kelvin, from the tops of storms to desert at noon
_HEAT = r"st_b\d+|lst|temp(erature)?|thermal|tirs?\d?|lwir\d*|kelvins?|bt_band\d+"
_UNIT_TAGS = {"kelvin": r"k|kelvins?|deg(rees?)?[ _]?k(elvin)?", "celsius": r"c|°c|celsius|deg(rees?)?[ _]?c(elsius)?"}
_SAYS_CELSIUS = r"celsius|deg(rees?)?[ _]?c|°c"
_SURFACE = "surface temperature"
_BRIGHTNESS = "brightness temperature at the top of the atmosphere"


@dataclass(frozen=True)
class Thermal:
    band: Band
    kind: str  # which temperature it is
    why: str
    scale: float = 1.0
    offset: float = 0.0
    planck: tuple[float, float] | None = None  # K1 and K2, where the scale gives radiance
    fill: float | None = 0

    def read(self, band_set: BandSet, grid: Grid, resampling: Resampling) -> np.ndarray:
        return self.kelvin(band_set.read([self.band], grid, resampling, self.fill)[0])

    def kelvin(self, stored: np.ndarray) -> np.ndarray:
        values = stored * np.float32(self.scale) + np.float32(self.offset)
        if self.planck is None:
            return values
        return self.planck[1] / np.log1p(self.planck[0] / np.where(values > 0, values, np.nan))


def find_thermal(survey: PixelSurvey, source: Source, sensor: Sensor | None, names: tuple[str, ...]) -> Thermal | None:
    """The first reading that a name or metadata gives, and under which the values are temperatures on Earth."""
    band_set = survey.band_set
    images = [index for index, band in enumerate(band_set.bands) if band.label not in CLOUD_MASKS]
    alone = len(images) == 1 or names[1:] == ("alpha",)
    if source.units in _ZERO:
        if not alone:
            raise SatQueryError(
                "invalid_option",
                f"{source.title} has several bands, so it is not in {source.units}; give that band alone.",
            )
        return _as_told(band_set.bands[0], source, survey.fill)
    if source.units and alone:
        return None
    text = " ".join(text for _, text in texts_of(band_set, source))
    spare = [(band_set.bands[index], survey.samples[index]) for index in images if names[index] in ("unknown", "gray")]
    for band, sample in [*spare, *([(band_set.thermal, None)] if band_set.thermal else [])]:
        stem = PurePosixPath(band.raster.header.name).stem
        own = len(band.raster.header.bands) == 1 or alone
        title = f"{band.header.description[:200]} {stem * own} {(source.name or '') * alone}"
        for found in _readings(band, title, text, sensor, band_set):
            sample = _glance(band_set, band) if sample is None else sample
            held = sample[sample != found.fill]
            if held.size and _ON_EARTH[0] < found.kelvin(np.median(held, keepdims=True))[0] < _ON_EARTH[1]:
                return found
    return None


def _as_told(band: Band, source: Source, fill: float | None) -> Thermal:
    declared = source.scale is None and source.offset is None
    scale, offset = source.scale or band.header.scale, band.header.offset if declared else source.offset or 0
    zero = _ZERO[str(source.units)]
    return Thermal(band, "temperature", "Given as a correction.", scale, offset + zero, fill=_fill(band, zero, fill))


def _fill(band: Band, zero: float, undeclared: float | None) -> float | None:
    """Whole degrees Celsius are often just 0."""
    return 0 if not zero else undeclared if band.raster.header.dtype.kind == "f" else None


def _readings(band: Band, title: str, text: str, sensor: Sensor | None, band_set: BandSet) -> Iterator[Thermal]:
    header, metadata = band.header, band_set.metadata
    declared, unit = (header.scale, header.offset), (header.unit or header.tags.get("units", "")).strip()
    stated = next((name for name, words in _UNIT_TAGS.items() if re.fullmatch(words, unit, re.IGNORECASE)), None)
    number = landsat.thermal_number(title, band.label, sensor)
    surface = find_word(r"st_b(6|10)", title) or (find_word(r"lwir(11)?", title) and find_word("l2sp", text))
    kind = _SURFACE if surface or find_word(r"lst|surface", title) else _BRIGHTNESS if number else "temperature"
    if find_word(r"anomaly|diff(erence)?|delta|change|trend|std(dev)?|uncertainty|error|qc|qa", title):
        return
    if stated == "celsius" or (not stated and find_word(_SAYS_CELSIUS, title)):
        zero = _ZERO["celsius"]
        why = "Its name or units say Celsius."
        yield Thermal(band, kind, why, declared[0], declared[1] + zero, fill=_fill(band, zero, 0))
        return
    if surface:
        yield Thermal(band, kind, "Named as Landsat Collection 2: value × 0.00341802 + 149 K.", *landsat.KELVIN)
    elif number and number in metadata.thermal and band.raster.header.dtype.kind in "iu":
        gain, offset, *planck = metadata.thermal[number]
        why = f"Worked out from band {number.upper()}'s radiance, by {metadata.file}."
        yield Thermal(band, _BRIGHTNESS, why, gain, offset, (planck[0], planck[1]))
        return
    # Bytes from 180 up are counts or a picture, unless the file says otherwise.
    in_bytes = band.raster.header.dtype.itemsize == 1 and declared == (1, 0)
    if stated or (not unit and not in_bytes and (number or find_word(_HEAT, title))):
        yield Thermal(band, kind, "Its name or units say temperature, and its values are kelvin.", *declared)


def _glance(band_set: BandSet, band: Band) -> np.ndarray:
    for grid in glances(band_set.grid):
        values = band_set.read([band], grid, "nearest", 0)
        if np.isfinite(values).any():
            break
    return values[np.isfinite(values)]
