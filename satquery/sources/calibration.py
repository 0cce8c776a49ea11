"""The scale and offset that turn stored numbers into physical ones."""

from dataclasses import dataclass

import numpy as np

from satquery.labels import Basis
from satquery.sources.source import Units
from satquery.sources.survey import PixelSurvey

DOUBTED = "The declared scale gives values that cannot be right, so it was not used."
_DB_PER_DECADE = {"linear": 10, "amplitude": 20}
_FLOOR_DB = -50  # below any radar's noise; noise removal leaves zeros and negatives, which have no logarithm


@dataclass(frozen=True)
class Calibration:
    """Stored value × scale + offset is in `units`. Either may be one number, or one for each layer."""

    units: Units
    why: str
    scale: float | np.ndarray = 1.0
    offset: float | np.ndarray = 0.0
    warnings: tuple[str, ...] = ()
    doubt: str | None = None  # the assumed scaling and its correction, when another could fit and change a figure
    basis: Basis = "assumed"

    @property
    def physical_units(self) -> Units:
        return "db" if self.units in _DB_PER_DECADE else self.units

    def apply(self, values: np.ndarray, layers: list[int]) -> None:
        """Convert the stored values of these layers in place."""
        for band, layer in zip(values, layers, strict=True):
            scale, offset = (float(np.take(factor, layer, mode="clip")) for factor in (self.scale, self.offset))
            if scale != 1:
                band *= scale
            if offset:
                band += offset
        if factor := _DB_PER_DECADE.get(self.units):
            np.log10(np.maximum(values, 10 ** (_FLOOR_DB / factor), out=values), out=values)
            values *= factor


def declared_factors(survey: PixelSurvey) -> tuple[np.ndarray, np.ndarray]:
    headers = [layer.header for layer in survey.band_set.layers]
    return np.array([header.scale for header in headers]), np.array([header.offset for header in headers])


def formula_of(scale: float | np.ndarray, offset: float | np.ndarray) -> str:
    if np.ptp(scale) or np.ptp(offset):
        return "a scale and an offset for each band"
    factor, shift = np.ravel(scale)[0], np.ravel(offset)[0]
    product = f"value × {np.format_float_positional(factor, precision=4, fractional=False, trim='-')}"
    return f"{product} {'-' if shift < 0 else '+'} {abs(shift):.4g}" if shift else product
