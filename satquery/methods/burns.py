"""Burn scars, and their severity by the usual ranges of dNBR: the fall in the burn ratio between two dates."""

import numpy as np

from satquery.dispatch.needs import BURN_BANDS
from satquery.methods.alignment import Aligned
from satquery.methods.clouds import with_cloud_bands
from satquery.methods.indices import INDEX_STEP, index
from satquery.methods.scores import Evidence, Scores
from satquery.methods.shadows import cloud_or_shadow
from satquery.methods.spectral import UNCALIBRATED, snow_score, water_score
from satquery.remarks import Aside
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels, Scene

SEVERITIES = ("low", "moderate-low", "moderate-high", "high")
FROM_DNBR = (0.1, 0.27, 0.44, 0.66)  # as the USGS proposes them
# Drying grass and a change of season reach the low range too, so a burn scar is counted from the next.
LOW, BURNT = FROM_DNBR[:2]


def severity(fall: np.ndarray) -> np.ndarray:
    """An index into SEVERITIES."""
    return np.add.reduce([fall > edge for edge in FROM_DNBR[1:]], dtype=np.uint8)


def burn_scar_evidence(scene: Scene) -> Evidence:
    """Ground that looks charred on one image."""
    calibrated = scene.units == "reflectance"

    def scores(window: Grid) -> Scores:
        pixels, dry, hidden = _read(scene, window)
        charred = (-0.05 - index(pixels, "nbr")) / INDEX_STEP
        if calibrated:
            charred = np.minimum(charred, (0.2 - pixels.band("nir")) / 0.05)
        return Scores(np.where(dry, charred, np.nan), pixels.valid, hidden)

    warnings = [Aside("Dark soil and deep shadow can look burnt."), *([] if calibrated else [UNCALIBRATED])]
    return Evidence(scores, "burn ratio (NBR)", warnings)


def new_burn_evidence(pair: Aligned) -> Evidence:
    views = pair.before, pair.after
    calibrated = all(view.scene.units == "reflectance" for view in views)

    def scores(window: Grid) -> Scores:
        (was, was_dry, was_hidden), (now, dry, hidden) = (_read(view.scene, view.own(window)) for view in views)
        fall = np.where(was_dry & dry, index(was, "nbr") - index(now, "nbr"), np.nan)
        value, faint = (fall - BURNT) / 0.15, fall > LOW
        if calibrated:
            charred = _charred(was, now)
            value, faint = np.minimum(value, charred), faint & (charred > 0)
        return Scores(value, was.valid & now.valid, was_hidden | hidden, severity(fall), faint)

    if not calibrated:
        warnings = [Aside("Harvest and clearing lower the burn ratio too, and can look burnt."), UNCALIBRATED]
        return Evidence(scores, "fall in the burn ratio (dNBR)", warnings, kinds=SEVERITIES)
    warnings = [Aside("A harvest or a clearing that bares dark soil can look burnt, and pale ash can be missed.")]
    return Evidence(scores, "fall in the burn ratio (dNBR), where the ground is left dark", warnings, kinds=SEVERITIES)


def _charred(was: Pixels, now: Pixels) -> np.ndarray:
    """Fire leaves dark ground. A harvest bares stubble and soil, which are bright, and a watered field is wet."""
    red, nir = now.band("red"), now.band("nir")
    # Pale ground stays pale when its sparse plants burn, but it does not brighten.
    dark = np.maximum(np.minimum((0.11 - red) / 0.02, (0.27 - nir) / 0.03), (was.band("red") + 0.01 - red) / 0.02)
    dried = np.maximum((now.band("swir22") - was.band("swir22")) / 0.01, (0.05 - index(now, "nbr")) / 0.1)
    return np.minimum(np.minimum(dark, dried), (was.band("nir") - nir + 0.02) / 0.02)


def _read(scene: Scene, window: Grid) -> tuple[Pixels, np.ndarray, np.ndarray]:
    """With where they are dry land, so that a flood is no fire, and where they are hidden."""
    pixels = scene.read(window, with_cloud_bands(scene, BURN_BANDS))
    return pixels, (water_score(scene, pixels) < 0) & (snow_score(pixels) < 0), cloud_or_shadow(scene, pixels)
