"""Land cover from spectra. In reflectance the thresholds are fixed, so that a scene without a cover has none of it."""

import numpy as np

from satquery.dispatch.needs import CORE_BANDS, covers_lacking, is_reflectance
from satquery.methods.classifier import (
    BARE,
    BUILT,
    CROPLAND,
    FOREST,
    OTHER,
    SNOW,
    WATER,
    Card,
    Classifier,
    Prediction,
    Score,
    tree_logits,
)
from satquery.methods.clouds import only_cloud, with_cloud_bands
from satquery.methods.counts import levels_of
from satquery.methods.indices import INDEX_STEP, index
from satquery.methods.scores import Evidence, Scores
from satquery.methods.shadows import cloud_or_shadow
from satquery.methods.towns import built_score
from satquery.methods.water import doubts_about_water, hazy, muddy, shade_wetness, wetness
from satquery.methods.windows import by_piece
from satquery.query.model import CoverName
from satquery.remarks import Aside
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels, Scene

_METHODS: dict[CoverName, str] = {
    "water": "water index (NDWI, with MNDWI where there is short-wave infrared)",
    "land": "what the water index (NDWI) leaves",
    "vegetation": "vegetation index (NDVI)",
    "forest": "dense, dark vegetation (NDVI and brightness)",
    "cropland": "vegetation (NDVI) that is not dense and dark",
    "built-up": "unvegetated land that is finely textured, or bright and grey",
    "bare ground": "unvegetated land that is not built up",
    "snow": "snow index (NDSI)",
}
_ROUGH = Aside("Built-up land and bare ground look alike in these bands, so the split between them is rough.")
_CAVEATS: dict[CoverName, str] = {
    "forest": Aside("Forest is taken as dense, dark vegetation: dark crops can count, and leafless trees do not."),
    "cropland": Aside(
        "Cropland is taken as all vegetation but forest: grass and scrub count, and fallow fields do not."
    ),
    "built-up": _ROUGH,
    "bare ground": _ROUGH,
}
UNCALIBRATED = (
    "The bands are uncalibrated counts, so indices are approximate, covers are told by the scene's own range, "
    "and cloud is not screened."
)


class SpectralRules(Classifier):
    """With `shade`, water must be wetter than the scene's hazy shade."""

    def __init__(self, scene: Scene, *, shade: bool = False) -> None:
        self._shade = np.float32(shade_wetness(scene) if shade else 0)
        self._scene, self._levels = scene, None if is_reflectance(scene) else levels_of(scene)
        caveats = _CAVEATS | ({"water": " ".join(doubts)} if (doubts := doubts_about_water(scene)) else {})
        warnings, lacks = [UNCALIBRATED] * bool(self._levels), covers_lacking(scene, "spectral")
        self.card = Card("spectral", "spectral indices and texture", _METHODS, caveats, warnings, lacks)

    def predict(self, window: Grid) -> Prediction:
        scene, levels = self._scene, self._levels
        pixels = scene.read(window, with_cloud_bands(scene, CORE_BANDS))
        if levels:
            snow, water, green, dense = (
                snow_score(pixels),
                levels.water(pixels),
                levels.green(pixels),
                levels.dense(pixels),
            )
        else:
            snow, water, green, dense = by_piece(pixels, self._scores)
        built = built_score(pixels, (green < 0) & (water < 0), levels)
        tree = snow, SNOW, (water, WATER, (green, (dense, FOREST, CROPLAND), (built, BUILT, BARE)))
        return Prediction(tree_logits(tree), pixels.valid, cloud_or_shadow(scene, pixels))

    def predict_water(self, window: Grid) -> Prediction:
        scene, levels = self._scene, self._levels
        pixels = scene.read(window, with_cloud_bands(scene, CORE_BANDS))
        logits: dict[int, Score]
        if levels:
            logits = {OTHER: 0.0, WATER: levels.water(pixels)}
        elif pixels.has("swir16"):
            snow, water = by_piece(pixels, lambda piece: [snow_score(piece), self._water(piece)])
            logits = tree_logits((snow, SNOW, (water, WATER, OTHER)))
        else:
            logits = {OTHER: 0.0, WATER: by_piece(pixels, lambda piece: [self._water(piece)])[0]}
        return Prediction(logits, pixels.valid, cloud_or_shadow(scene, pixels))

    def _water(self, piece: Pixels) -> np.ndarray:
        return wetness(piece) - self._shade * hazy(piece) if self._shade else wetness(piece)

    def _scores(self, piece: Pixels) -> list[np.ndarray]:
        return [snow_score(piece), self._water(piece), green_score(self._scene, piece), forest_score(piece)]


def cloud_evidence(scene: Scene) -> Evidence:
    def scores(window: Grid) -> Scores:
        pixels = scene.read(window, with_cloud_bands(scene, ()) or None)
        return Scores(np.where(only_cloud(pixels), 2.0, -2.0), pixels.valid)

    warnings = [] if scene.has("swir16") else ["Without short-wave infrared, snow cannot be told from cloud."]
    return Evidence(scores, "the product's cloud mask, or else brightness and haze", warnings)


def water_score(scene: Scene, pixels: Pixels) -> np.ndarray:
    if pixels.units != "reflectance":
        return levels_of(scene).water(pixels)
    return np.minimum(wetness(pixels), -snow_score(pixels)) if pixels.has("swir16") else wetness(pixels)


def green_score(scene: Scene, pixels: Pixels) -> np.ndarray:
    if pixels.units != "reflectance":
        return levels_of(scene).green(pixels)
    return (index(pixels, "ndvi") - 0.3) / INDEX_STEP


def forest_score(pixels: Pixels) -> np.ndarray:
    """Crowns shade each other, so a forest is darker in every band than a crop that is as green."""
    green, red = pixels.band("green"), pixels.band("red")
    if pixels.has("blue"):  # haze lifts blue above red
        green = green - 0.4 * np.maximum(pixels.band("blue") - red, 0)
    # The brighter in near-infrared, the more like a flat sward, and the darker it must be in green.
    dark = np.minimum(0.068 - 0.15 * np.maximum(pixels.band("nir") - 0.36, 0) - green, 0.06 - red) / 0.015
    if pixels.has("swir16"):
        dark = np.minimum(dark, (0.22 - pixels.band("swir16")) / 0.04)
    return np.minimum((index(pixels, "ndvi") - 0.55) / INDEX_STEP, dark)


def snow_score(pixels: Pixels) -> np.ndarray:
    if pixels.units != "reflectance" or not pixels.has("swir16"):
        return np.full(pixels.valid.shape, -9, "float32")
    # Water has a high NDSI too, but is dark, or else brown.
    bright = np.minimum(pixels.band("nir") - 0.15, pixels.band("green") - 0.2) / 0.03
    return np.minimum(np.minimum((index(pixels, "ndsi") - 0.4) / INDEX_STEP, bright), -muddy(pixels))
