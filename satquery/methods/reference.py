"""A reference map as a classifier, and what it settles in an image's own."""

from dataclasses import replace
from functools import reduce

import numpy as np

from satquery.methods.classifier import BARE, CROPLAND, FOREST, NO, Card, Classifier, Prediction
from satquery.query.covers import CLASS_OF, CLASSES_OF
from satquery.remarks import Aside
from satquery.sources.grid import Grid
from satquery.sources.reference.opening import Reference

_CAVEATS = {
    "forest": Aside(
        "Green ground is forest where the reference map says so, unless it clearly is not. Trees that have "
        "grown on the map's cropland or grass are missed."
    ),
    "cropland": Aside(
        "Green ground is cropland where the reference map says so. A field that is bare in the image is not "
        "counted; ask about the reference map itself for all of them."
    ),
}
_LEARNED_CAVEATS = {
    "forest": Aside("The reference map settles doubts about forest. New trees on its cropland or grass are missed."),
    "cropland": Aside(
        "What the reference map calls cropland is cropland, sown or not, unless it is now water, snow or built "
        "up. Fields that have been given up since still count."
    ),
}
_OTHER_VEGETATION = CLASS_OF["other vegetation"]


class ReferenceMap(Classifier):
    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self.card = Card("reference", _method(reference), lacks=reference.lacks)

    def predict(self, window: Grid) -> Prediction:
        return Prediction.certain(self._reference.read(window), [CLASS_OF[name] for name in self._reference.covers])


class DividedByReference(Classifier):
    """The image says where plants grow, and the reference map which. The rules know only the ground that is green."""

    def __init__(self, image: Classifier, reference: Reference) -> None:
        self._image, self._reference, own = image, reference, image.card
        self._learned = own.kind == "learned"
        by = f"{own.methods.get('vegetation', own.method)}, divided by {_method(reference)}"
        self.card = replace(
            own,
            method=f"{own.method}, with vegetation divided by {_method(reference)}",
            methods={**own.methods, **dict.fromkeys(reference.divides, by)},
            caveats={**own.caveats, **(_LEARNED_CAVEATS if self._learned else _CAVEATS)},
            lacks={cover: why for cover, why in own.lacks.items() if cover not in reference.divides},
            from_reference=reference.divides,
        )

    def predict_water(self, window: Grid) -> Prediction:
        return self._image.predict_water(window)

    def predict(self, window: Grid) -> Prediction:
        seen, mapped, told = self._image.predict(window), self._reference.read(window), self._reference.covers
        own = {value: logit for value, logit in seen.logits.items() if value in CLASSES_OF["vegetation"]}
        green, others = reduce(np.maximum, own.values()), dict(seen.logits)
        if self._learned:  # a field need not be sown
            green = np.where(mapped == CROPLAND, np.maximum(green, others[BARE]), green)
            others[BARE] = np.where(mapped == CROPLAND, green + NO, others[BARE])
        # Lush crops can look just like forest, but a clearing is plain to see: so forest gets one step, not the say.
        own[FOREST] = own[FOREST] + (mapped == FOREST)
        # Where a legend lacks forest or cropland, its other vegetation may well hold it.
        low = [CLASS_OF[name] for name in told if CLASS_OF[name] in CLASSES_OF["vegetation"] and name != "forest"]
        if "forest" in told:
            own[FOREST] = np.where(np.isin(mapped, low), green + NO, own[FOREST])
        else:
            own[FOREST] = np.where(mapped == CROPLAND, green + NO, own[FOREST])
        named = [value for value in low if "cropland" in told or value != _OTHER_VEGETATION]
        if self._learned and own.keys() - {FOREST, *low}:  # the network names what the legend lumps, as in rangeland
            named = [value for value in named if value != _OTHER_VEGETATION]
            own |= {key: np.where(mapped == _OTHER_VEGETATION, own[key] + NO, own[key]) for key in own.keys() & low}
        best_low, is_named = reduce(np.maximum, [own[key] for key in own if key != FOREST]), np.isin(mapped, named)
        for value in {*own, *named} - {FOREST}:
            own[value] = np.where(
                mapped == value, best_low, np.where(is_named | (value not in own), best_low + NO, own.get(value, NO))
            )
        shift = green - reduce(np.maximum, own.values())  # so that the map moves no ground into these classes, or out
        return replace(seen, logits={**others, **{value: logit + shift for value, logit in own.items()}})


def _method(reference: Reference) -> str:
    return f"the {reference.role} {reference.name} ({reference.legend_name})"
