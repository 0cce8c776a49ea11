"""Whether radar values are dB, power or amplitude."""

import numpy as np

from satquery.sources import scaling
from satquery.sources.calibration import DOUBTED, Calibration, declared_factors
from satquery.sources.modality import declared_values
from satquery.sources.naming import Names
from satquery.sources.source import Units
from satquery.sources.survey import PixelSurvey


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
    return Calibration(units, why, scale, offset, warnings, doubt if abs(odds) < scaling.CLOSE else None)
