"""Cloud, from the product's own mask or else from its brightness."""

import numpy as np
from scipy import ndimage

from satquery.methods.indices import index
from satquery.methods.scores import grown
from satquery.sources.scene import Pixels, Scene

_BANDS = ("blue", "green", "red", "nir", "swir16")
_SMALLEST_CLOUD_M = 70  # white things narrower than this are roofs, boats or surf
_MARGIN_PX = 2
_CORE_BLUE = 0.3


def with_cloud_bands(scene: Scene, bands: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(band for band in (*bands, *_BANDS) if scene.has(band)))


def can_see_cloud(pixels: Pixels) -> bool:
    return pixels.cloud is not None or (pixels.units == "reflectance" and pixels.has("blue", "green", "red"))


def may_have_cloud(scene: Scene) -> bool:
    """On its overview, which a date of a series would have to read again."""
    return scene.has_cloud_mask or scene.brightest.get("blue", 0) > _CORE_BLUE


def find_cloud(pixels: Pixels) -> np.ndarray:
    """Cloud with a margin, and the shadow that a product's mask marks."""
    return grown(only_cloud(pixels), _MARGIN_PX) if pixels.cloud is None else pixels.cloud


def only_cloud(pixels: Pixels, *, reduced: bool = False) -> np.ndarray:
    """Cloud with its hazy edge. Without short-wave infrared, snow counts. On a `reduced` copy, one pixel can be one."""
    if pixels.cloud is not None:
        return pixels.cloud if pixels.shadow is None else pixels.cloud & ~pixels.shadow
    if not can_see_cloud(pixels):
        return np.zeros(pixels.grid.shape, bool)
    blue, red = pixels.band("blue"), pixels.band("red")
    if not (blue > _CORE_BLUE).any():
        return np.zeros(pixels.grid.shape, bool)
    haze = blue - 0.5 * red  # clear land of every kind lies under about 0.08
    cloudlike = (haze > 0.085) & (blue > 0.15)
    if pixels.has("nir"):
        cloudlike &= pixels.band("nir") > 0.7 * blue
    if pixels.has("swir16"):
        cloudlike &= (index(pixels, "ndsi") < 0.4) | (pixels.band("swir16") > 0.22)
    core = cloudlike & (haze > 0.15) & (blue > _CORE_BLUE) & (blue > 0.85 * red)
    if not core.any():
        return core
    radius = int(np.clip(_SMALLEST_CLOUD_M / 2 / (pixels.grid.pixel_size_m() or 10), 0 if reduced else 1, 8))
    core = ndimage.minimum_filter(core, 2 * radius + 1)
    return grown(core, radius + 16) & cloudlike
