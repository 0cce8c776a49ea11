"""The values of a band or an index, for any window."""

import numpy as np

from satquery.dispatch import needs
from satquery.methods.clouds import with_cloud_bands
from satquery.methods.indices import index
from satquery.methods.scores import Evidence, Scores
from satquery.methods.shadows import cloud_or_shadow
from satquery.methods.spectral import UNCALIBRATED
from satquery.query.quantities import BANDS, INDICES, OWN_VALUES, RADAR_BANDS, bands_for, catalogue
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels, Scene

_FREEZING = 273.15


def quantity_for(scene: Scene, name: str) -> Evidence:
    """Scores are its own values. Where a formula has none, as when it divides by zero, the pixel has no data."""
    if name == OWN_VALUES or (scene.asset.units == "index" and name not in BANDS):
        return _stored(scene, name)
    bands = bands_for(name)

    def scores(window: Grid) -> Scores:
        pixels = scene.read(window, with_cloud_bands(scene, bands))
        values = _values(pixels, name)
        return Scores(values, pixels.valid & np.isfinite(values), cloud_or_shadow(scene, pixels))

    if name in INDICES:
        formula = "{0} = ({1} − {2}) / ({1} + {2})".format(name.upper(), *bands)
        return Evidence(scores, formula, [UNCALIBRATED] * (not needs.is_reflectance(scene)))
    if name == "temperature" and scene.thermal:
        return Evidence(scores, f"the {scene.thermal.kind}")
    if name in BANDS:
        return Evidence(scores, f"the {bands[0]} band" + ", averaged as power" * (name in RADAR_BANDS))
    known = catalogue()[name]
    terms = ", ".join(f"{symbol} = {term}" for symbol, term in (known.bands | known.constants).items())
    return Evidence(scores, f"{known.title} = {known.text}, with {terms}")


def _values(pixels: Pixels, name: str) -> np.ndarray:
    if name in INDICES:
        return index(pixels, name)
    if name in BANDS:
        return pixels.band("lwir") - np.float32(_FREEZING) if name == "temperature" else pixels.band(name)
    known = catalogue()[name]
    # As for the normalised differences, dark water that the correction left negative is taken as almost black.
    terms = {
        symbol: 10 ** (pixels.band(band) / 10) if band in RADAR_BANDS else np.maximum(pixels.band(band), 1e-4)
        for symbol, band in known.bands.items()
    }
    with np.errstate(all="ignore"):
        return eval(known.text, {"__builtins__": {}}, terms | known.constants)  # spyndex's text, and never a user's


def _stored(scene: Scene, name: str) -> Evidence:
    def scores(window: Grid) -> Scores:
        pixels = scene.read(window)
        return Scores(pixels.data[0], pixels.valid, pixels.cloud)

    assumed = name != OWN_VALUES and not needs.stored_indices(scene)
    return Evidence(scores, "the file's own values", [f"The file is taken to be {name.upper()}."] * assumed)
