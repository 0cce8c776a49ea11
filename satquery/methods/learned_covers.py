"""The cover network as a classifier. It divides the land; water and snow stay as the rules measure them."""

import numpy as np

from satquery.dispatch.needs import covers_lacking
from satquery.methods import cover_network
from satquery.methods.classifier import STEP, Card, Classifier, Prediction
from satquery.methods.cover_inputs import BANDS, COVERS
from satquery.methods.shadows import cloud_or_shadow
from satquery.methods.windows import HALO
from satquery.query.covers import CLASS_OF
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels, Scene

METHOD = "SatQuery's land cover network"
LAND_USES = tuple(name for name in COVERS if name not in ("water", "snow"))


class LearnedCovers(Classifier):
    """`pixel_m` is that of the grid whose windows it is asked for. Only fusion needs it to find `cloud` again."""

    def __init__(self, scene: Scene, pixel_m: float, *, cloud: bool = False) -> None:
        self._scene, self._pixel_m, self._cloud = scene, pixel_m, cloud
        self._bands, self._network = [band for band in BANDS if scene.has(band)], cover_network.shipped_network()
        methods = dict.fromkeys(LAND_USES, f"{METHOD}, on {len(self._bands)} bands")
        self.card = Card("learned", METHOD, methods, lacks=covers_lacking(scene, "learned"))

    def predict(self, window: Grid) -> Prediction:
        found, pixels, inside = self._run(window, features=False)
        logits = {CLASS_OF[name]: found.logit(name)[inside] / STEP for name in LAND_USES}
        return Prediction(
            logits, pixels.valid[inside], cloud_or_shadow(self._scene, pixels)[inside] if self._cloud else None
        )

    def features(self, window: Grid) -> np.ndarray:
        """(features, rows, columns), NaN where there is no data."""
        found, pixels, (rows, columns) = self._run(window, features=True)
        return np.where(pixels.valid, found.features(), np.float32("nan"))[:, rows, columns]

    def _run(self, window: Grid, *, features: bool) -> tuple[cover_network.NetworkOutput, Pixels, tuple[slice, slice]]:
        """On a window that may be wider, with the place in it of the one that was asked for."""
        more = cover_network.margin(self._pixel_m) - HALO  # fine pixels are pooled, so the network reaches further
        pixels = self._scene.read(window.padded(more), self._bands)
        found = self._network.predict(
            dict(zip(self._bands, pixels.data, strict=True)), self._pixel_m, features=features
        )
        return found, pixels, np.s_[more : more + window.height, more : more + window.width]
