"""Water and built-up land from radar backscatter."""

from collections.abc import Callable

import numpy as np
from skimage.filters import threshold_otsu

from satquery.dispatch.needs import covers_lacking
from satquery.errors import Cannot
from satquery.methods.classifier import BUILT, OTHER, RADAR_LAND, WATER, Card, Classifier, Prediction, tree_logits
from satquery.methods.scores import Evidence, Scores, near_a_core, smooth
from satquery.methods.windows import samples
from satquery.remarks import Aside
from satquery.sources.bands import POLARISATIONS
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels, Scene

DB_STEP = 3.0  # for one unit of score
_WATER_DB = -20.5  # cross-polarised
_CORE_DB = 4.0  # further down
_CO_ABOVE_CROSS_DB = 6.5
_BUILT_DB = -11.5  # cross-polarised; forest stays under it
_MIN_CONTRAST_DB = 6.0
_CAVEATS = {
    "water": Aside("Dry sand, snow, tarmac and radar shadow are dark too, and can be taken for water."),
    "built-up": Aside("Slopes that face the radar are bright too, like buildings."),
}


def radar_bands(scene: Scene) -> list[str]:
    return [band for band in scene.bands if band in POLARISATIONS] or list(scene.bands[:1])


class RadarRules(Classifier):
    def __init__(self, scene: Scene) -> None:
        water, lacks = _water(scene), covers_lacking(scene, "radar")
        self._water, self._built = water.scores, None if "built-up" in lacks else _built_up(scene)
        methods = {"water": water.method, "land": water.method, "built-up": "high radar backscatter"}
        self.card = Card("radar", "radar backscatter, despeckled", methods, _CAVEATS, water.warnings, lacks)

    def predict(self, window: Grid) -> Prediction:
        wet = self._water(window)
        dry = (self._built(window), BUILT, RADAR_LAND) if self._built else RADAR_LAND
        return Prediction(tree_logits((wet.value, WATER, dry)), wet.valid)

    def predict_water(self, window: Grid) -> Prediction:
        wet = self._water(window)
        return Prediction({OTHER: 0.0, WATER: wet.value}, wet.valid)


def _water(scene: Scene) -> Evidence:
    bands, calibrated = radar_bands(scene), scene.units == "db"

    def level(window: Grid) -> tuple[np.ndarray, np.ndarray]:
        pixels = scene.read(window, bands)
        decibels = _as_cross(pixels) if calibrated else 20 * np.log10(np.maximum(pixels.data[0], 1))
        return smooth(decibels, pixels.valid, 2), pixels.valid

    threshold = _WATER_DB
    if not calibrated:
        threshold = _dark_mode(np.concatenate([values[valid] for values, valid in map(level, samples(scene.grid))]))

    def scores(window: Grid) -> Scores:
        decibels, valid = level(window)
        under = np.where(valid, threshold - decibels, -30)
        # Shallow edges count only beside water that is very dark, or dark and wide; alone they are dry fields.
        core = np.maximum(under - _CORE_DB, smooth(under, valid, 5) - _CORE_DB / 2)
        return Scores(near_a_core(under, np.where(valid, core, -30), 10) / DB_STEP, valid)

    warnings = []
    if not calibrated:
        warnings.append("The radar values are uncalibrated, so water is the darker of the image's two tones.")
    return Evidence(scores, f"low radar backscatter ({', '.join(bands)}), despeckled", warnings)


def _built_up(scene: Scene) -> Callable[[Grid], np.ndarray]:
    bands = radar_bands(scene)

    def scores(window: Grid) -> np.ndarray:
        pixels = scene.read(window, bands)
        # Averaged as power, since a town is a few very bright corners.
        power = smooth(10 ** (np.minimum(_as_cross(pixels), -3) / 10), pixels.valid, 2.5)
        return (10 * np.log10(np.maximum(power, 1e-9)) - _BUILT_DB) / DB_STEP

    return scores


def _as_cross(pixels: Pixels) -> np.ndarray:
    """Backscatter on the scale of VH."""
    cross = next((pixels.band(name) for name in ("vh", "hv") if pixels.has(name)), None)
    co = next((pixels.band(name) for name in pixels.bands if name not in ("vh", "hv")), None)
    if co is None or cross is None:
        return pixels.data[0] - (0 if co is None else _CO_ABOVE_CROSS_DB)
    # The second channel averages out speckle, but wind roughens water in it, so its pull is limited.
    return cross + np.clip((co - _CO_ABOVE_CROSS_DB - cross) / 3, -2, 1.5)


def _dark_mode(decibels: np.ndarray) -> float:
    """Otsu's threshold, if there really are two tones: it splits a single one just as readily."""
    if decibels.size and np.ptp(decibels) > 0:
        split = float(threshold_otsu(decibels))
        dark, bright = decibels[decibels <= split], decibels[decibels > split]
        gap = bright.mean() - dark.mean()
        if gap > _MIN_CONTRAST_DB and gap > 3 * np.sqrt((dark.var() + bright.var()) / 2):
            return split
    raise Cannot(
        "This radar image is uncalibrated and has no clearly darker part, so water cannot be told from land. "
        "Supply backscatter in dB or linear power."
    )
