"""What each pixel looks like: its colour or spectrum, that of its surroundings, its texture, and how it changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from satquery.methods.alignment import View
from satquery.methods.clouds import find_cloud
from satquery.methods.learned_covers import LearnedCovers
from satquery.methods.scores import smooth
from satquery.methods.windows import samples
from satquery.sources.grid import Grid
from satquery.sources.scene import Pixels

_COMPONENTS = 4
_SAMPLED = 50_000
_LEAST_SPREAD = {"reflectance": 0.03, "db": 2.0, "picture": 12.0}  # even ground must not have its noise magnified
_WIDE = 4  # pixels


@dataclass(frozen=True)
class _Recipe:
    """The blur that quietens one pixel, and what each group of features weighs."""

    blur: float
    own: float
    around: float
    texture: float


_NOISY = _Recipe(blur=1.2, own=0.5, around=0.3, texture=0.05)
_SPECTRAL = _Recipe(blur=0, own=0.5, around=0.01, texture=0.003)  # a field's edge is as much the field as its middle
_CHANGE = 0.1
_LEARNED, _LEAST_LEARNED = 0.5, 0.5  # the share of the cover network's features, and their least spread


@dataclass(frozen=True)
class _Axes:
    """From bands to their few main components, whose variances add up to 1."""

    centre: np.ndarray
    matrix: np.ndarray

    @classmethod
    def of(cls, sample: np.ndarray, least: float) -> "_Axes":
        sample = sample.astype(float) if sample.shape[1] > 1 else np.zeros((len(sample), 2))
        centre, spread = sample.mean(axis=1, keepdims=True), sample.std(axis=1, keepdims=True)
        floor = max(least, 1e-3 * float(np.abs(centre).max()), 1e-9)
        scaled = (sample - centre) / (scale := np.maximum(spread, floor))
        variances, vectors = np.linalg.eigh(scaled @ scaled.T / scaled.shape[1])
        variances, vectors = variances[::-1][:_COMPONENTS].clip(0), vectors.T[::-1][:_COMPONENTS]
        # Hue varies far less than brightness and says as much, so it is lifted, though not as far as noise would be.
        divisors = variances + np.maximum(0.05 * variances[0], 1 - variances[0]).clip(1e-6)
        total = max((variances / divisors).sum(), 1)
        return cls(centre.astype("float32"), (vectors / scale.T / np.sqrt(total * divisors)[:, None]).astype("float32"))

    def __call__(self, bands: np.ndarray) -> np.ndarray:
        flat = np.nan_to_num(self.matrix @ (bands.reshape(len(bands), -1) - self.centre), posinf=0, neginf=0)
        return np.arcsinh(flat).reshape(-1, *bands.shape[1:])  # a rare, bright cover varies more within itself too


class Appearance:
    """Features are weighted so that the squared distance between two pixels' says how unlike they are."""

    def __init__(self, views: Sequence[View], grid: Grid, networks: Mapping[View, LearnedCovers]) -> None:
        self._views, self._networks = views, networks
        self._learned_axes = {view: _Axes.of(self._learned_sample(view, grid), _LEAST_LEARNED) for view in networks}
        read = [[view.read(window, None) for window in samples(grid)] for view in views]
        self._axes = [_Axes.of(_clear(each), _LEAST_SPREAD.get(each[0].units, 0)) for each in read]
        self._recipes = [_SPECTRAL if _is_sharp(view) else _NOISY for view in views]
        self._compared = len(views) == 2 and len({(each[0].bands, each[0].units) for each in read}) == 1

    def on(self, window: Grid) -> np.ndarray:
        """float16 (features, rows, columns)."""
        read = [view.read(window, None) for view in self._views]
        planes = []
        for view, pixels, axes, recipe in zip(self._views, read, self._axes, self._recipes, strict=True):
            share = 1 / len(read)
            if view in self._networks:  # to which a sown field and a bare one are alike
                learned = self._learned_axes[view](self._networks[view].features(view.own(window)))
                planes.append((learned * (share * _LEARNED * recipe.own) ** 0.5).astype(np.float16))
                share *= 1 - _LEARNED
            values, valid = axes(_levels(pixels)), pixels.valid
            own = smooth(values, valid, recipe.blur) if recipe.blur else values
            rough = np.abs(values[:1] - (own[:1] if recipe.blur else smooth(values[:1], valid, 1.2)))
            texture = 2 * np.log(smooth(rough, valid, 3) + 0.02)
            groups = (own, recipe.own), (smooth(values, valid, _WIDE), recipe.around), (texture, recipe.texture)
            planes += [(group * (share * weight) ** 0.5).astype(np.float16) for group, weight in groups]
        if self._compared:
            before, after = (self._axes[0](_levels(pixels)) for pixels in read)
            moved, blur = after - before, self._recipes[0].blur
            moved = smooth(moved, read[0].valid & read[1].valid, blur) if blur else moved
            planes.append((moved * _CHANGE**0.5).astype(np.float16))
        return np.concatenate(planes)

    def _learned_sample(self, view: View, grid: Grid) -> np.ndarray:
        seen = (self._networks[view].features(view.own(window)) for window in samples(grid))
        found = np.concatenate([each[:, np.isfinite(each[0])] for each in seen], axis=1)
        return found[:, :: found.shape[1] // _SAMPLED | 1]


def _is_sharp(view: View) -> bool:
    asset = view.scene.asset
    return asset.modality != "sar" and view.scene.has("nir") and (asset.pixel_size_m or 10) >= 5


def _levels(pixels: Pixels) -> np.ndarray:
    """The root of reflectance tells dark covers apart, as the eye does."""
    return np.sqrt(pixels.data.clip(0)) if pixels.units == "reflectance" else pixels.data


def _clear(windows: list[Pixels]) -> np.ndarray:
    found = np.concatenate([_levels(each)[:, each.valid & ~find_cloud(each)] for each in windows], axis=1)
    return found[:, :: found.shape[1] // _SAMPLED | 1]
