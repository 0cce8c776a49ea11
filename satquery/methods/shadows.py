"""Cloud shadow: dim ground that has a cloud's shape, where the clouds' common offset puts it."""

import threading
import zlib
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import ndimage, signal

from satquery.methods.clouds import find_cloud, may_have_cloud, only_cloud
from satquery.methods.indices import index
from satquery.methods.scores import grown
from satquery.sources.scene import Pixels, Scene

_BANDS = ("green", "red", "nir")
_DIM = 0.6  # of the sunlit land's brightness
_FARTHEST_M = 10_000
_HEIGHTS = np.geomspace(1 / 3, 3, 45)  # of one cloud, against the height that fits them all best
_LEAST_FIT = 0.3  # of the land under a cloud's outline, the share that is dim
_MOST_AROUND = 0.3  # of the ground around that outline: a cloud fits anywhere inside a wide, dark flood
_LEAST_PX = 4  # a smaller outline has no shape to match
_MOST_POINTS = 200_000
_EDGE_PX = 2


@dataclass(frozen=True)
class _Cast:
    """Where on the overview dim ground is shadow, and how dim that is."""

    packed: bytes  # since one is kept for each date of a series
    nir: float
    red: float

    def zone(self, shape: tuple[int, int]) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.packed), bool).reshape(shape)


_lock = threading.Lock()
_casts: WeakKeyDictionary[Scene, _Cast | None] = WeakKeyDictionary()


def cloud_or_shadow(scene: Scene, pixels: Pixels) -> np.ndarray:
    """What cannot be judged among these pixels of the scene."""
    return find_cloud(pixels) | find_shadow(scene, pixels)


def find_shadow(scene: Scene, pixels: Pixels) -> np.ndarray:
    """Shadow that no product's mask has marked, with its soft edge."""
    shadow = np.zeros(pixels.grid.shape, bool)
    if not pixels.has(*_BANDS) or (cast := _cast_of(scene)) is None:
        return shadow
    rows, columns = np.nonzero(_dim(pixels, cast.nir, cast.red))
    # The nudge makes a centre on the edge of an overview's pixel fall the same way from every window.
    x, y = (
        np.nan_to_num(at, nan=-1) + 1e-6 for at in pixels.grid.locate_in(scene.overview_grid, columns + 0.5, rows + 0.5)
    )
    shadow[rows, columns] = _at(cast.zone(scene.overview_grid.shape), np.floor(y).astype(int), np.floor(x).astype(int))
    return grown(shadow, _EDGE_PX) & ~_open_water(pixels) if shadow.any() else shadow


def like_shaded_land(pixels: Pixels) -> np.ndarray:
    """Dark, and wet by its index, yet without water's fall from red to near-infrared."""
    red = pixels.band("red")
    return (index(pixels, "ndwi") > -0.1) & (pixels.band("nir") > 0.85 * red) & (red < 0.08) & ~_open_water(pixels)


def _open_water(pixels: Pixels) -> np.ndarray:
    """Land is brighter in near-infrared than in red, and shade does not turn that so far round."""
    return (pixels.band("nir") < 0.75 * pixels.band("red")) | (index(pixels, "ndwi") > 0.3)


def _dim(pixels: Pixels, nir: float, red: float) -> np.ndarray:
    dim = (pixels.band("nir") < nir) & (pixels.band("red") < red) & ~_open_water(pixels)
    if pixels.has("swir16"):  # char is dark too, but not in short-wave infrared
        dim &= pixels.band("swir16") < np.maximum(1.4 * pixels.band("nir"), 0.07)
    return dim


def _cast_of(scene: Scene) -> _Cast | None:
    with _lock:
        if scene not in _casts:
            _casts[scene] = _cast(scene)
        return _casts[scene]


def _cast(scene: Scene) -> _Cast | None:
    """A shadow can lie kilometres from its cloud, far outside a window, so the two are matched on the overview."""
    if scene.units != "reflectance" or not scene.has(*_BANDS) or not may_have_cloud(scene):
        return None
    pixels = scene.overview
    if pixels.shadow is not None and pixels.shadow.any():
        return None
    cloud = only_cloud(pixels, reduced=pixels.grid.shape != scene.grid.shape) & pixels.valid
    land = pixels.valid & ~cloud & ~_open_water(pixels)
    sunlit = land & (index(pixels, "ndwi") < -0.05)
    if not cloud.any() or sunlit.sum() <= 0.2 * land.sum():  # the rest is haze over water
        return None
    sunlit_nir, sunlit_red = (float(np.percentile(pixels.band(band)[sunlit], 80)) for band in ("nir", "red"))
    nir, red = min(_DIM * sunlit_nir, 0.25), max(_DIM * sunlit_red, 0.1)
    dim = land & _dim(pixels, nir, red)
    if not dim.any():
        return None
    offset = _common_offset(cloud, dim, land, _FARTHEST_M / (pixels.grid.pixel_size_m() or 10))
    outlines, snug = _outlines(cloud, dim, land, offset)
    patches, _ = ndimage.label(dim)
    sizes = np.maximum(np.bincount(patches.ravel()), 1)

    def patches_under(mask: np.ndarray, share: float) -> np.ndarray:
        return (np.bincount(patches.ravel(), mask.ravel()) > share * sizes)[patches] & dim

    # A cloud's thin fringe goes unseen but still casts shadow, so a patch not far larger than it is taken whole.
    if not (zone := snug | patches_under(outlines, 0.25)).any():
        return None
    # Clouds beyond the frame cast shadows into it. With no shape to match, only would-be water is left out.
    rows, columns = np.indices(dim.shape)
    beyond = patches_under(~_at(pixels.valid, rows - offset[0], columns - offset[1]), 0.5)
    return _Cast(zlib.compress(grown(zone | (beyond & like_shaded_land(pixels)), _EDGE_PX).tobytes(), 1), nir, red)


def _common_offset(cloud: np.ndarray, dim: np.ndarray, land: np.ndarray, farthest: float) -> np.ndarray:
    """The rows and columns by which the clouds best cover dim land, and their surroundings do not."""

    def overlap(ground: np.ndarray, shape: np.ndarray) -> np.ndarray:
        return signal.correlate(ground.astype("float32"), shape.astype("float32"), method="fft")

    fit = overlap(dim - _LEAST_FIT * land, cloud) - overlap(dim, _around(cloud)) / 2
    rows, columns = (np.arange(1 - side, side) for side in cloud.shape)
    fit[np.hypot(rows[:, None], columns) > farthest] = -np.inf
    row, column = np.unravel_index(fit.argmax(), fit.shape)
    return np.array([rows[row], columns[column]])


def _outlines(cloud: np.ndarray, dim: np.ndarray, land: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, ...]:
    """The clouds laid on dim ground, and those of them with lit ground around.

    The sun sets one direction for all, and each cloud's height its distance.
    """
    labels, count = ndimage.label(cloud)
    shifts = np.unique(np.rint(_HEIGHTS[:, None] * offset).astype(int), axis=0)

    def covered(owners: np.ndarray, *grounds: np.ndarray) -> list[np.ndarray]:
        """For each ground, shift and cloud: how many of the cloud's pixels land on it."""
        rows, columns = np.nonzero(owners)
        step = rows.size // _MOST_POINTS + 1
        rows, columns = rows[::step], columns[::step]
        whose = owners[rows, columns]
        return [
            step * np.array([np.bincount(whose, _at(ground, rows + y, columns + x), count + 1) for y, x in shifts])
            for ground in grounds
        ]

    hits, seen = covered(labels, dim, land)
    spill, rim = covered(ndimage.maximum_filter(labels, 11) * _around(cloud), dim, land)
    fit = np.where(hits >= _LEAST_PX, hits - _LEAST_FIT * seen, 0)
    best = np.where(fit > 0, fit - spill / 2, -np.inf).argmax(axis=0)
    chosen = best, np.arange(count + 1)

    def laid(which: np.ndarray) -> np.ndarray:
        rows, columns = np.nonzero(which[labels] & cloud)
        y, x = shifts[best[labels[rows, columns]]].T + np.array([rows, columns])
        outlines, inside = np.zeros_like(cloud), _inside(cloud, y, x)
        outlines[y[inside], x[inside]] = True
        return outlines

    found = fit[chosen] > 0
    return laid(found), laid(found & (spill[chosen] <= _MOST_AROUND * rim[chosen]))


def _around(cloud: np.ndarray) -> np.ndarray:
    return grown(cloud, 5) & ~grown(cloud, 2)


def _inside(mask: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return (rows >= 0) & (rows < mask.shape[0]) & (columns >= 0) & (columns < mask.shape[1])


def _at(mask: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """False outside the mask."""
    return mask.take(rows * mask.shape[1] + columns, mode="clip") & _inside(mask, rows, columns)
