"""The vision models' maps, as evidence like any other."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage
from scipy.special import softmax
from skimage.transform import resize

from satquery.dispatch.needs import covers_lacking
from satquery.methods.alignment import Aligned, View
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
    tree_logits,
)
from satquery.methods.clouds import find_cloud, with_cloud_bands
from satquery.methods.scores import Evidence, Scores
from satquery.methods.vision.models import Vision
from satquery.methods.vision.pictures import spread
from satquery.progress import Progress
from satquery.query.covers import CLASSES_OF
from satquery.remarks import Aside
from satquery.sources.grid import Grid
from satquery.sources.preview import render
from satquery.sources.scene import Scene

if TYPE_CHECKING:
    from satquery.methods.vision.features import PatchFeatures
    from satquery.methods.vision.image_text import ImageText

# What the ground can be. A thing is found only where it matches better than all of these.
GROUND: dict[str, tuple[str, ...]] = {
    "built-up": ("buildings", "houses", "rooftops"),
    "roads": ("a road", "a parking lot"),
    "water": ("water", "a pond", "a river", "the sea"),
    "forest": ("trees", "a forest"),
    "fields": ("grass", "farmland"),
    "bare ground": ("bare soil", "sand"),
    "snow": ("snow",),
    "cloud": ("clouds",),
}
_PHRASES = [phrase for phrases in GROUND.values() for phrase in phrases]
_LASTING = ("built-up", "water", "forest")  # fields and soil swap with the seasons
_SIDE = 1024
_CHANGE_AT = 0.42
_CONVINCED = 0.7  # a region that never reaches this chance is dropped
_CLEAR = 0.35  # of chance, for one unit of score
_CHECKED_REGIONS = 6


def picture_of(view: View, ground: Grid) -> np.ndarray:
    return render(view.read(ground.reduced(_SIDE), None), like=view.scene.overview)


@lru_cache(maxsize=6)  # moving the sensitivity slider must not run the model again
def _patches(model: "ImageText", view: View, ground: Grid) -> np.ndarray:
    return model.patches(picture_of(view, ground))


@lru_cache(maxsize=2)
def _distance(model: "PatchFeatures", before: View, after: View, ground: Grid) -> np.ndarray:
    return model.distance(picture_of(before, ground), picture_of(after, ground))


def ground_chances(view: View, ground: Grid, vision: Vision, progress: Progress) -> dict[str, np.ndarray]:
    """For each kind of ground, its chance in each patch."""
    model = vision.image_text(progress)
    progress(0.1, "The image-text model is looking")
    chances = softmax(model.logits(_patches(model, view, ground), _PHRASES), axis=-1)
    return {
        name: ndimage.gaussian_filter(chances[..., [_PHRASES.index(p) for p in phrases]].sum(-1), 0.6)
        for name, phrases in GROUND.items()
    }


def ground_opinion(scene: Scene, name: str, vision: Vision, progress: Progress) -> Evidence:
    """Of one kind of `GROUND`."""
    chance = ground_chances(View(scene), scene.grid, vision, progress)[name]
    return _as_evidence(scene, chance, vision.image_text(progress).name)


class Opinion(Classifier):
    """The image-text model as a classifier, for pictures without infrared."""

    def __init__(self, scene: Scene, vision: Vision, progress: Progress) -> None:
        chances = ground_chances(View(scene), scene.grid, vision, progress)
        chances["vegetation"] = chances["forest"] + chances["fields"]
        names = ("snow", "water", "vegetation", "built-up", "bare ground")
        self._scene, self._scores = scene, [_scores(chances[name], scene.grid) for name in names]
        self._trees = spread((chances["forest"] - chances["fields"]) / _CLEAR, scene.grid)
        told, lacks = (
            _as_evidence(scene, chances["water"], vision.image_text(progress).name),
            covers_lacking(scene, "opinion"),
        )
        self.card = Card("opinion", told.method, warnings=told.warnings, lacks=lacks, guessed=tuple(CLASSES_OF))

    def predict(self, window: Grid) -> Prediction:
        pixels = self._scene.read(window, with_cloud_bands(self._scene, ()) or None)
        snow, water, green, built, bare = (on(window) for on in self._scores)
        dry = green, (self._trees(window), FOREST, CROPLAND), (built, BUILT, (bare, BARE, OTHER))
        return Prediction(tree_logits((snow, SNOW, (water, WATER, dry))), pixels.valid, find_cloud(pixels))


class Roofs(Classifier):
    """Divides open land into built-up and bare, in images that are sharp enough for a model to see roofs."""

    def __init__(self, scene: Scene, vision: Vision, progress: Progress) -> None:
        self._roofs = roofs = ground_opinion(scene, "built-up", vision, progress)
        methods, caveats = (
            {"built-up": f"unvegetated land, divided by {roofs.method}"},
            {"built-up": Aside(" ".join(roofs.warnings))},
        )
        self.card = Card("opinion", "", methods, caveats, guessed=("built-up", "bare ground"))

    def predict(self, window: Grid) -> Prediction:
        found = self._roofs.scores(window)
        return Prediction(tree_logits((found.value, BUILT, BARE)), found.valid)


def thing_opinion(scene: Scene, thing: str, vision: Vision, progress: Progress) -> Evidence:
    model, view = vision.image_text(progress), View(scene)
    progress(0.1, "The image-text model is looking")
    stem = thing.lower().split()[-1].removesuffix("s")
    phrases = [thing, *(phrase for phrase in _PHRASES if not phrase.removesuffix("s").endswith(stem))]
    logits = model.logits(_patches(model, view, scene.grid), phrases)
    chance = ndimage.gaussian_filter(softmax(logits, axis=-1)[..., 0], 0.6)

    # Single patches match the odd word by accident, so a close-up of one of the regions must agree.
    picture, (labels, _) = picture_of(view, scene.grid), ndimage.label(chance > 0.5)
    boxes = ndimage.find_objects(labels)
    largest = np.argsort(-np.bincount(labels.ravel())[1:])[:_CHECKED_REGIONS]
    close_ups = (model.logits(model.whole(_crop(picture, boxes[i], chance.shape)), phrases) for i in largest)
    confirmed = any(found.argmax() == 0 for found in close_ups)
    return _as_evidence(scene, chance if confirmed else np.minimum(chance, 0.25), model.name)


def _crop(picture: np.ndarray, box: tuple[slice, ...], shape: tuple[int, ...]) -> np.ndarray:
    spans = [
        slice(max(0, (part.start - 2) * side // patches), (part.stop + 2) * side // patches + 1)
        for part, side, patches in zip(box, picture.shape, shape, strict=False)
    ]
    return np.ascontiguousarray(picture[spans[0], spans[1]])


def _scores(chance: np.ndarray, ground: Grid) -> Callable[[Grid], np.ndarray]:
    labels, count = ndimage.label(chance > 0.5)
    peaks = np.array([1, *ndimage.maximum(chance, labels, np.arange(1, count + 1))])
    return spread((np.where(peaks[labels] < _CONVINCED, 0.45, chance) - 0.5) / _CLEAR, ground)


def _as_evidence(scene: Scene, chance: np.ndarray, name: str) -> Evidence:
    on = _scores(chance, scene.grid)

    def scores(window: Grid) -> Scores:
        pixels = scene.read(window, with_cloud_bands(scene, ()) or None)
        return Scores(on(window), pixels.valid, find_cloud(pixels))

    cell = scene.grid.width / chance.shape[1]
    warning = Aside(
        f"The outline is coarse: the model judged cells of about {cell:.0f} pixels, and it can miss or invent things."
    )
    return Evidence(scores, f"image-text model {name} over tiles", [warning], opinion=True)


def change_opinion(pair: Aligned, vision: Vision, progress: Progress) -> Evidence:
    """Looks different, weighted by whether the lasting cover differs too; colour alone is mostly season and light.

    It names no kind of change, since the models' "building added" is right for under half of what it marks.
    """
    features, views = vision.features(progress), (pair.before, pair.after)
    before, after = (ground_chances(view, pair.shared, vision, progress) for view in views)
    progress(0.5, "Comparing the two pictures")
    distance = ndimage.gaussian_filter(_distance(features, *views, pair.shared), 1)
    shift = {name: resize(after[name] - before[name], distance.shape, order=1) for name in _LASTING}
    level = spread(distance * (0.5 + np.abs(list(shift.values())).max(axis=0)), pair.shared)

    def scores(window: Grid) -> Scores:
        first, second = (view.read(window, None) for view in views)
        cloud = find_cloud(first) | find_cloud(second)
        return Scores((level(window) - _CHANGE_AT) / 0.2, first.valid & second.valid, cloud)

    warning = Aside(
        "Change between colour pictures is weak: untaught, expect about half of the marked area to be wrong, and much "
        f"to be missed. The models judged cells of about {pair.shared.width / distance.shape[1]:.0f} pixels."
    )
    method = f"pretrained features ({features.name}), weighted by land cover ({vision.image_text(progress).name})"
    return Evidence(scores, method, [warning], opinion=True)
