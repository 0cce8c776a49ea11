"""Water in optical bands, clear or muddy, and the doubts that a scene leaves about it."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from satquery.methods.indices import INDEX_STEP, index
from satquery.methods.scores import smooth
from satquery.methods.shadows import cloud_or_shadow, like_shaded_land
from satquery.sources.scene import Pixels, Scene

_NOTABLE = 0.005  # of the judged ground
_SPOTS = 8
SHADE_WETNESS, _OPEN_WATER = 1.5, 2.5  # of `wetness` through haze: what shade often reaches, and what it does not
_MAYBE_MUD = (
    "Some brown ground could be very muddy water, and is not counted as water. "
    "A short-wave infrared band or a radar image would tell it from bare soil."
)
_MAYBE_SHADE = (
    "Much of the water is as dark and colourless as shadow, so it could be the shadow of a hill, a building "
    "or a cloud that was not found. Check it on the map, or add a radar image."
)


def water_index(pixels: Pixels) -> np.ndarray:
    """MNDWI finds turbid water but also wet soil and roofs; NDWI errs the other way."""
    wet = index(pixels, "ndwi")
    return (wet + index(pixels, "mndwi")) / 2 - 0.05 if pixels.has("swir16") else wet


def wetness(pixels: Pixels) -> np.ndarray:
    """A score for reflectance, which snow passes too."""
    return np.maximum(np.minimum(water_index(pixels) / INDEX_STEP, (0.2 - pixels.band("nir")) / 0.03), muddy(pixels))


def muddy(pixels: Pixels) -> np.ndarray:
    """Silt lifts red and near-infrared above green, where NDWI takes the water for soil."""
    ndvi = index(pixels, "ndvi")
    if not pixels.has("swir16"):  # soil brightens from red to near-infrared, and water dims
        return np.minimum(_brown(pixels), (-0.01 - ndvi) / 0.04)
    black = np.minimum((0.07 - pixels.band("swir16")) / 0.02, (index(pixels, "mndwi") - 0.3) / 0.1)
    return np.minimum(_brown(pixels), np.minimum(black, (0.2 - ndvi) / 0.05))


def hazy(pixels: Pixels) -> np.ndarray:
    """Dark ground seen through the air, which lifts blue and green, and with them the water index."""
    if not pixels.has("blue"):
        return np.zeros(pixels.valid.shape, bool)
    return pixels.band("blue") > 1.2 * pixels.band("green")


def shade_wetness(scene: Scene) -> float:
    """The wetness that hazy shade reaches, if much of the scene's water is that, as in a town under a low sun."""
    pixels = scene.overview
    if pixels.units != "reflectance" or not pixels.has("blue", "swir16"):
        return 0
    # Water is darker in short-wave than in near-infrared, and shaded roofs and streets are not.
    like_shade = hazy(pixels) & (pixels.band("swir16") > np.maximum(0.9 * pixels.band("nir"), 0.05))
    if like_shade.sum() <= (least := _NOTABLE * pixels.valid.sum()):
        return 0
    wet = (score := wetness(pixels)) > 0
    shade = score[wet & like_shade]
    if len(shade) <= max(least, 0.2 * wet.sum()):
        return 0
    return min(2.5 * float(np.quantile(shade, 0.9)), _OPEN_WATER)  # the deepest shade is too dark to be in the sample


def doubts_about_water(scene: Scene) -> list[str]:
    pixels = scene.overview
    if pixels.units != "reflectance":
        return []
    judged = pixels.valid & ~cloud_or_shadow(scene, pixels)
    wet, least = judged & (wetness(pixels) > 0), _NOTABLE * judged.sum()
    doubts = []
    if not pixels.has("swir16"):
        doubts += [_MAYBE_MUD] * bool(_like_mud(pixels, judged & ~wet).sum() > least)
    shaded = (wet & like_shaded_land(pixels)).sum()
    return doubts + [_MAYBE_SHADE] * bool(shaded > max(least, 0.2 * wet.sum()))


class Mud(NamedTuple):
    """Ground that is either muddy water or bare soil. The shares are of the judged ground."""

    share: float
    water_share: float
    spots: np.ndarray  # the columns and the rows of a few of the overview's pixels, spread through it


def possible_mud(scene: Scene) -> Mud | None:
    """None where the bands can tell. Only wide stretches count, since roofs and tracks are as brown."""
    if scene.units != "reflectance" or scene.has("swir16") or not scene.has("green", "red", "nir"):
        return None
    pixels = scene.overview
    judged = pixels.valid & ~cloud_or_shadow(scene, pixels)
    wet, total = judged & (wetness(pixels) > 0), max(judged.sum(), 1)
    mud = ndimage.binary_opening(_like_mud(pixels, judged & ~wet), np.ones((5, 5)))
    inner = np.argwhere(ndimage.binary_erosion(mud, np.ones((5, 5))))
    return Mud(mud.sum() / total, wet.sum() / total, np.random.default_rng(0).permutation(inner)[:_SPOTS].T[::-1])


def _like_mud(pixels: Pixels, dry: np.ndarray) -> np.ndarray:
    return dry & (smooth(index(pixels, "ndvi"), dry, 1.5) < 0.08) & (_brown(pixels) > 0)


def _brown(pixels: Pixels) -> np.ndarray:
    """Unlike snow, concrete and red roofs, and not as bright as sand."""
    green, red = pixels.band("green"), np.maximum(pixels.band("red"), 1e-4)
    brown = np.minimum((0.3 - pixels.band("nir")) / 0.03, (green / red - 0.6) / 0.05)
    hue = (0.83 - pixels.band("blue") / red) if pixels.has("blue") else 0.95 - green / red
    return np.minimum(np.minimum(brown, (red - 0.05) / 0.01), hue / 0.05)
