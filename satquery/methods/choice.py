"""The best method that the images allow: a measurement if possible, else a model's opinion."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from satquery.dispatch import needs
from satquery.dispatch.needs import is_multispectral
from satquery.errors import Cannot
from satquery.methods.alignment import Aligned
from satquery.methods.burns import burn_scar_evidence, new_burn_evidence
from satquery.methods.classifier import Classifier
from satquery.methods.irmad import irmad_evidence
from satquery.methods.log_ratio import log_ratio_evidence
from satquery.methods.quantities import quantity_for
from satquery.methods.radar import RadarRules
from satquery.methods.scores import Evidence, Scores
from satquery.methods.spectral import SpectralRules, cloud_evidence
from satquery.methods.vision.models import Vision
from satquery.methods.vision.opinions import Opinion, change_opinion, ground_opinion, thing_opinion
from satquery.progress import Progress
from satquery.query.quantities import OWN_VALUES
from satquery.sources.grid import Grid
from satquery.sources.reference.opening import Reference
from satquery.sources.scene import Scene

_DETAILED_M = 5  # finer than this, shadows and leaning roofs swamp a pixel-by-pixel comparison
_ROOFS_M = 3  # finer than this, a model can tell a roof from a road or a yard, and indices cannot
INDEX_CHANGE = 0.2


def classifier_for(scene: Scene, vision: Vision, progress: Progress, *, radar: bool, shade: bool) -> Classifier:
    kind = needs.classifier_kind(scene, radar=radar)
    if kind == "opinion":
        return Opinion(scene, vision, progress)
    return RadarRules(scene) if radar else SpectralRules(scene, shade=shade)


def shows_roofs(scene: Scene, vision: Vision) -> bool:
    """Whether a model's view of built-up land beats that of the bands."""
    return vision.settings.enabled and is_multispectral(scene) and (scene.asset.pixel_size_m or 10) < _ROOFS_M


def cloud_for(scene: Scene, vision: Vision, progress: Progress) -> Evidence:
    needs.require_cloud(scene, vision.settings)
    return cloud_evidence(scene) if needs.shows_cloud(scene) else ground_opinion(scene, "cloud", vision, progress)


def burn_scar_for(scene: Scene, vision: Vision, progress: Progress) -> Evidence:
    needs.require_burn_scar(scene, vision.settings)
    return burn_scar_evidence(scene) if is_multispectral(scene) else thing_opinion(scene, "burn scar", vision, progress)


def thing_for(scene: Scene, words: str, vision: Vision, progress: Progress) -> Evidence:
    needs.require_thing(scene, words, vision.settings)
    return thing_opinion(scene, words, vision, progress)


def change_for(pair: Aligned, vision: Vision, progress: Progress, *, by_plot: bool) -> Evidence:
    """Any change, of whatever kind. `by_plot` is as in `irmad_evidence`."""
    scenes = pair.before.scene, pair.after.scene
    assets = [scene.asset for scene in scenes]
    if all(asset.units == "index" for asset in assets):
        return _index_change(pair)
    if any(asset.units == "classes" for asset in assets):
        return _class_change(pair)
    # A ratio suits grey pictures of unknown kind too, and they may well be radar.
    if all(s.asset.modality == "sar" or (s.asset.units == "picture" and len(s.bands) == 1) for s in scenes):
        return log_ratio_evidence(pair)
    detailed = max(asset.pixel_size_m or 0 for asset in assets) < _DETAILED_M
    colour = all(scene.has("red", "green", "blue") for scene in scenes)
    if colour and detailed and not scenes[0].has_pixels_of(scenes[1]) and not all(s.has("nir") for s in scenes):
        try:
            return change_opinion(pair, vision, progress)
        except Cannot as missing:
            evidence = irmad_evidence(pair)
            weak = f"Pixel differences are near chance on detailed colour pictures. {missing}"
            return replace(evidence, warnings=[weak, *evidence.warnings])
    return irmad_evidence(pair, by_plot=by_plot)


def new_burn_for(pair: Aligned, vision: Vision, progress: Progress) -> Evidence:
    scenes = pair.before.scene, pair.after.scene
    if not all(map(is_multispectral, scenes)):
        seen = [burn_scar_for(scene, vision, progress) for scene in scenes]
        return replace(seen[1], scores=_compared(pair, seen, lambda was, now: np.minimum(now, -was)))
    return new_burn_evidence(pair)


def _compared(
    pair: Aligned,
    dates: list[Evidence],
    score: Callable[[np.ndarray, np.ndarray], np.ndarray],
    kind: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> Callable[[Grid], Scores]:
    def scores(window: Grid) -> Scores:
        was, now = dates[0].scores(pair.before.own(window)), dates[1].scores(pair.after.own(window))
        clouds = [each.cloud for each in (was, now) if each.cloud is not None]
        cloud = np.logical_or.reduce(clouds) if clouds else None
        return Scores(score(was.value, now.value), was.valid & now.valid, cloud, kind and kind(was.value, now.value))

    return scores


def _index_change(pair: Aligned) -> Evidence:
    dates = [quantity_for(view.scene, OWN_VALUES) for view in (pair.before, pair.after)]
    scores = _compared(pair, dates, lambda was, now: (np.abs(now - was) - INDEX_CHANGE) / 0.15, np.less)
    method = f"the files' own values, where they moved by over about {INDEX_CHANGE}"
    return Evidence(scores, method, kinds=("index fell", "index rose"))


def _class_change(pair: Aligned) -> Evidence:
    """By their covers, as in the from-to table. Without legends, by their codes."""
    scenes = pair.before.scene, pair.after.scene
    maps = [each.class_map for each in scenes if isinstance(each.class_map, Reference)]
    known = len(maps) == len(scenes)
    dates = list(map(_covers_of, maps)) if known else [quantity_for(each, OWN_VALUES) for each in scenes]
    scores = _compared(pair, dates, lambda was, now: np.where(was == now, -2, 2))
    alike = ["Both maps are taken to number their classes alike."] * (not known)
    return Evidence(scores, f"pixels whose {'cover' if known else 'class'} differs", alike)


def _covers_of(class_map: Reference) -> Evidence:
    def scores(window: Grid) -> Scores:
        classes = class_map.read(window)
        return Scores(classes, classes > 0)

    return Evidence(scores, class_map.legend_name)
