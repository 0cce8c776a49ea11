"""Change between radar images. Speckle multiplies, so the ratio is compared, not the difference."""

import numpy as np
from scipy.stats import median_abs_deviation
from skimage.filters import threshold_otsu

from satquery.errors import Cannot
from satquery.methods.alignment import Aligned, View
from satquery.methods.irmad import NOTHING_SHARED
from satquery.methods.radar import radar_bands
from satquery.methods.scores import Evidence, Scores, near_a_core, smooth
from satquery.methods.windows import samples
from satquery.sources.grid import Grid

KINDS = ("became darker", "became brighter")
_MIN_DB = 3.0
_SURE_DB = 6.0  # change in calibrated images, even if the whole scene has it
_DARK_FLOOR = 0.05  # of the mean amplitude: the ratio of two near-black pixels is only noise
_CALIBRATION_DB = 1.5  # the most that two calibrated passes differ overall


def log_ratio_evidence(pair: Aligned) -> Evidence:
    views = pair.before, pair.after
    bands = [radar_bands(view.scene) for view in views]
    common = [band for band in bands[0] if band in bands[1]]
    warnings = []
    if not common and all(view.scene.asset.modality == "sar" for view in views):
        warnings.append("The two images have no polarisation in common, so some differences are not change.")
    bands = [common or each[:1] for each in bands]
    floors = [_floor(view, each) for view, each in zip(views, bands, strict=True)]

    def ratio(window: Grid) -> tuple[np.ndarray, np.ndarray]:
        before, after = (view.read(window, each) for view, each in zip(views, bands, strict=True))
        valid = before.valid & after.valid
        levels = [
            np.log10(smooth(_amplitude(pixels.data, pixels.units), valid, 0.7) + floor).mean(axis=0)
            for pixels, floor in zip((before, after), floors, strict=True)
        ]
        return smooth(20 * (levels[1] - levels[0]), valid, 1.3), valid

    seen = np.concatenate([decibels[valid] for decibels, valid in map(ratio, samples(pair.shared))])
    if seen.size < 16:
        raise Cannot(NOTHING_SHARED)
    centre = float(np.median(seen))
    calibrated = all(view.scene.units == "db" for view in views)
    if calibrated:
        centre = float(np.clip(centre, -_CALIBRATION_DB, _CALIBRATION_DB))
    size = np.abs(seen - centre)
    split = float(threshold_otsu(size)) if np.ptp(size) > 0 else 0.0
    calm = seen[size <= max(split, _MIN_DB)]
    noise = float(median_abs_deviation(calm, scale="normal")) if calm.size else 0.0
    threshold = max(min(split, _SURE_DB) if calibrated else split, 3 * noise, _MIN_DB)

    def scores(window: Grid) -> Scores:
        decibels, valid = ratio(window)
        value = (np.where(valid, np.abs(decibels - centre) / threshold, 0) - 1) / 0.4
        return Scores(near_a_core(value, value - 1, 6), valid, kind=decibels > centre)

    return Evidence(scores, f"despeckled log-ratio, change from {threshold:.1f} dB", warnings, kinds=KINDS)


def _amplitude(values: np.ndarray, units: str) -> np.ndarray:
    return 10 ** (values / 20) if units == "db" else np.maximum(values, 0)


def _floor(view: View, bands: list[str]) -> np.ndarray:
    overview = view.scene.overview
    means = [np.nanmean(_amplitude(overview.band(band), overview.units)) for band in bands]
    return (_DARK_FLOOR * np.array(means, "float32") + 1e-9)[:, None, None]
