"""What every classifier gives: for any window, a logit for each class that it tells."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal, Protocol

import numpy as np

from satquery.errors import Cannot
from satquery.query.covers import CLASS_NAMES, CLASS_OF, CLASSES_OF, lineage
from satquery.sources.grid import Grid

WATER, FOREST, CROPLAND, BUILT, BARE, SNOW, OTHER, RADAR_LAND = (
    CLASS_OF[name]
    for name in (
        "water",
        "forest",
        "cropland",
        "built-up",
        "bare ground",
        "snow",
        "other land",
        "dry land seen by radar",
    )
)
WET = (WATER, SNOW)  # the classes that are told first, and by themselves
NO = np.float32(-9)  # the logit of a class that is ruled out
STEP = np.float32(2)  # one clear step, in natural log-odds: about seven to one

Score = np.ndarray | float | np.floating
DecisionTree = int | tuple[Score, "DecisionTree", "DecisionTree"]  # a class; or a score, and the trees for yes and no


@dataclass(frozen=True)
class Prediction:
    """Logits are log-probabilities up to a constant, in units of one clear step. Of equal ones, the first wins."""

    logits: Mapping[int, Score]
    valid: np.ndarray
    cloud: np.ndarray | None = None

    @classmethod
    def certain(cls, classes: np.ndarray, among: Collection[int]) -> "Prediction":
        """Of a finished map, which has no data wherever it has none of these classes."""
        return cls(
            {each: np.where(classes == each, np.float32(0), NO) for each in among}, np.isin(classes, list(among))
        )

    def classes(self) -> np.ndarray:
        (first, best), *others = self.logits.items()
        classes = np.full(self.valid.shape, first, np.uint8)
        for left, (value, logit) in zip(reversed(range(len(others))), others, strict=True):
            classes += (np.uint8(value) - classes) * (logit > best)  # a masked copy is ten times slower
            if left:
                best = np.fmax(best, logit, dtype="float32")
        return classes

    def probabilities(self) -> dict[int, np.ndarray]:
        """They add up to 1. Only the network's were fitted as such; a rule's say how far it is from a threshold."""
        best = reduce(np.maximum, self.logits.values(), np.full(self.valid.shape, -np.inf, "float32"))
        odds = {key: np.exp((each - best) * STEP) for key, each in self.logits.items()}
        total = sum(odds.values())
        return {key: each / total for key, each in odds.items()}

    def margin(self, cover: str) -> Score:
        """How far the cover leads its best rival. Above 0 is yes."""
        inside, outside = (
            reduce(
                np.maximum, [each for key, each in self.logits.items() if (key in CLASSES_OF[cover]) == side] or [NO]
            )
            for side in (True, False)
        )
        return inside - outside

    def plus(self, cover: str, evidence: Score) -> "Prediction":
        held = CLASSES_OF[cover]
        return replace(
            self, logits={key: each + evidence if key in held else each for key, each in self.logits.items()}
        )

    def divided(self, among: Collection[int], finer: "Prediction") -> "Prediction":
        """With the ground of these classes shared out by another prediction."""
        shift = reduce(np.maximum, (self.logits[key] for key in among if key in self.logits))
        shift = shift - reduce(np.maximum, finer.logits.values())
        kept = {key: each for key, each in self.logits.items() if key not in among}
        return replace(self, logits={key: each + shift for key, each in finer.logits.items()} | kept)

    def water(self) -> "Prediction":
        """Of water, snow, and all the rest as other land."""
        kept = {key: each for key, each in self.logits.items() if key in WET}
        return replace(self, logits={OTHER: reduce(np.maximum, self.dry().logits.values())} | kept)

    def dry(self) -> "Prediction":
        """As if no ground were water or snow."""
        return replace(self, logits={key: each for key, each in self.logits.items() if key not in WET})

    def at(self, places: np.ndarray) -> "Prediction":
        """Of some pixels, by their places in the flattened window."""
        logits = {key: each.take(places) if isinstance(each, np.ndarray) else each for key, each in self.logits.items()}
        return Prediction(logits, self.valid.take(places))


def tree_logits(tree: DecisionTree, cost: Score = 0.0) -> dict[int, Score]:
    """Each class pays for every split that goes against it, so the tree's own choice has 0 and the others less."""
    if isinstance(tree, int):
        return {tree: cost}
    score, yes, no = tree
    against = np.minimum(score, np.float32(0))
    return tree_logits(no, cost + (against - score)) | tree_logits(yes, cost + against)


@dataclass(frozen=True)
class Card:
    """What a classifier declares of itself."""

    kind: Literal["spectral", "learned", "radar", "opinion", "reference"]  # logits can be compared only within one
    method: str
    methods: Mapping[str, str] = field(default_factory=dict)  # where one cover's can be said more exactly
    caveats: Mapping[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    lacks: Mapping[str, Cannot] = field(default_factory=dict)  # the covers whose needs the image does not meet
    guessed: tuple[str, ...] = ()  # the covers that are a model's opinion
    from_reference: tuple[str, ...] = ()  # the covers that a reference map has a say in


class Classifier(Protocol):
    card: Card

    def predict(self, window: Grid) -> Prediction: ...

    def predict_water(self, window: Grid) -> Prediction:
        """A method that can tell water without the other covers gives the same more cheaply."""
        return self.predict(window).water()


def _deciding_covers() -> np.ndarray:
    """For two classes, the place in CLASSES_OF of the widest cover that holds just one of them."""
    table, covers = np.zeros((256, 256), np.uint8), list(CLASSES_OF)
    for one, name in CLASS_NAMES.items():
        for other, rival in CLASS_NAMES.items():
            apart = [each for each in {*lineage(name)} ^ {*lineage(rival)} if each in covers]
            table[one, other] = min((len(lineage(each)), covers.index(each)) for each in apart or ["land"])[1]
    return table


_DECIDING = _deciding_covers()


def changed_clearly(dates: Collection[Prediction], was: np.ndarray, now: np.ndarray, step: float) -> np.ndarray:
    """Where the class differs, and the margin that decides between the two moved by `step`."""
    clear, differ = np.zeros(was.size, bool), np.flatnonzero(was != now)
    deciding = _DECIDING.take(was.take(differ).astype(np.uint16) << 8 | now.take(differ))
    for place in np.flatnonzero(np.bincount(deciding)):
        at, cover = differ[deciding == place], list(CLASSES_OF)[place]
        clear[at] = sum(np.minimum(np.abs(date.at(at).margin(cover)), 1) for date in dates) >= step
    return clear.reshape(was.shape)
