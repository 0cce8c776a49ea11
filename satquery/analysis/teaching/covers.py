"""Refitting a class map from marks that name covers."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

import numpy as np

from satquery.analysis.codes import CLOUD
from satquery.analysis.job import Job
from satquery.analysis.sieve import sieve_classes
from satquery.analysis.teaching.marks import Taught, Unused
from satquery.analysis.teaching.refit import Box, Refit, Start, honour, one_blas_thread
from satquery.dispatch.needs import MEASURED_COVERS
from satquery.errors import Cannot
from satquery.methods.alignment import View
from satquery.methods.classifier import CROPLAND, OTHER, RADAR_LAND, Card, Classifier, Prediction, Score
from satquery.methods.clouds import find_cloud, with_cloud_bands
from satquery.methods.teaching.fitting import GUESSED, LEARNED, MEASURED, UNKNOWN
from satquery.methods.windows import paint
from satquery.query.covers import CLASS_NAMES, CLASSES_OF
from satquery.schemas import Mark
from satquery.sources.grid import Grid
from satquery.sources.reference.covers import cover_holding

FIRST_OWN = max(CLASS_NAMES) + 1
NO_METHOD = "likeness to the marked places"
UNMAPPED = -2.0  # the score of what no method looks for
_OTHER_CLASS_BAR = 0.9  # almost as sure as at a mark


class Blank(Classifier):
    """For an image that no method can classify: it can tell only the covers that were marked."""

    def __init__(self, view: View, labels: Collection[str], why: Cannot) -> None:
        self._view, marked = view, {*map(cover_holding, labels)}
        self.card = Card(
            "opinion", NO_METHOD, lacks={each: why for each in CLASSES_OF if each not in marked or each == "land"}
        )

    def predict(self, window: Grid) -> Prediction:
        pixels = self._view.read(window, with_cloud_bands(self._view.scene, ()) or None)
        return Prediction({OTHER: 0.0}, pixels.valid, find_cloud(pixels))


class MarkedCovers(Classifier):
    """Marks as a classifier: each cover that they name is refitted, and takes the ground where it is surest."""

    @one_blas_thread()
    def __init__(
        self, job: Job, views: list[View], values: np.ndarray, base: Classifier, named: dict[Mark, str], key: Hashable
    ) -> None:
        card, self._job, self._values, self._base = base.card, job, values, base
        unused: dict[Mark, Unused] = {
            m: "cannot be told" for m in named if card.kind == "radar" and named[m] in card.lacks
        }
        unused |= {mark: "not judged" for mark in named if values[mark.row, mark.column] >= CLOUD}
        self._named = named = {mark: name for mark, name in named.items() if mark not in unused}
        self.own = own = tuple(dict.fromkeys(name for name in named.values() if name not in CLASSES_OF))
        self.card = replace(
            card, lacks={cover: why for cover, why in card.lacks.items() if cover not in named.values()}
        )
        self.taught = Taught((), tuple(unused.items()))
        if not named:
            return
        self._held = held = {name: CLASSES_OF[name] for name in CLASSES_OF if name in named.values()}
        held |= {name: (value,) for value, name in enumerate(own, FIRST_OWN)}
        if "land" in held:
            held["land"] += tuple(held[name][0] for name in own)
        self._names = names = sorted(held, key=lambda name: -len(held[name]))  # groups, then the single classes
        self._given = {"vegetation": CROPLAND, "land": RADAR_LAND if card.kind == "radar" else OTHER}
        self._tables = tables = np.array([np.isin(np.arange(256), held[name]) for name in names])
        unknown = [name for name in names if card.method == NO_METHOD or name in own or name in card.lacks]

        def scores(window: Grid) -> list[Score]:
            seen = base.predict(window) if len(unknown) < len(names) else None
            return [seen.margin(name) if seen and name not in unknown else UNMAPPED for name in names]

        learned = card.kind == "learned"
        usual = {name: LEARNED if learned and name not in MEASURED_COVERS else MEASURED for name in names}
        trusts = [UNKNOWN if name in unknown else GUESSED if name in card.guessed else usual[name] for name in names]
        start = Start((key, *names), scores, lambda box: list(tables[:, values[box]]), self._judged, trusts, learned)
        labels = np.array([[_says(held[label], held[name]) for label in named.values()] for name in names])
        self._refit = refit = Refit(job, views, start, list(named), labels)
        # A mark of bare ground on a town says that the two were confused, and little of the crops.
        self._bars = np.full((len(names), 256), _OTHER_CLASS_BAR, "float32")
        under = np.array([values[mark.row, mark.column] for mark in named])
        for bar, name, table, said in zip(self._bars, names, tables, labels, strict=True):
            bar[table] = bar[slice(None) if name in unknown else under[said > 0]] = 0
        touched = frozenset([*under.tolist(), *map(self._class_of, names)])
        self.taught = Taught(tuple(named), self.taught.unused, refit.model, refit.lacks_model, tuple(names), touched)

    def predict(self, window: Grid) -> Prediction:
        """The method's own, with certainty wherever the marks overrule it."""
        seen = self._base.predict(window)
        if not self._named:
            return seen
        classes = self._classes(window)
        taught = Prediction.certain(classes, {*seen.logits, *map(self._class_of, self._names)})
        kept = classes == self._values[self._refit.box(window)]
        return replace(
            seen, logits={key: np.where(kept, seen.logits.get(key, each), each) for key, each in taught.logits.items()}
        )

    @one_blas_thread()
    def paint(self) -> np.ndarray:
        """The user's own classes count on from FIRST_OWN."""
        if not self._named:
            return self._values
        job, marks = self._job, list(self._named)
        (taught,) = paint(job.grid, lambda window: [self._classes(window)], 1, np.uint8, job.progress)
        taught = sieve_classes(taught, job.min_region_px)
        now = {mark: int(taught[mark.row, mark.column]) for mark in marks}
        wanted = [now[m] if now[m] in self._held[name] else self._class_of(name) for m, name in self._named.items()]
        if honour(taught, marks, wanted, self._judged):  # which can leave a speck, or cut one off
            taught = sieve_classes(taught, job.min_region_px)
        overruled = sum(taught[mark.row, mark.column] != value for mark, value in zip(marks, wanted, strict=True))
        self.taught = replace(self.taught, overruled=int(overruled))
        return taught

    def _class_of(self, name: str) -> int:
        return self._given.get(name, self._held[name][0])

    def _judged(self, box: Box) -> np.ndarray:
        return self._values[box] < CLOUD

    def _classes(self, window: Grid) -> np.ndarray:
        box = self._refit.box(window)
        classes, best, seen = self._values[box].copy(), np.zeros(window.shape, "float32"), self._judged(box)
        for name, table, bar, score in zip(
            self._names, self._tables, self._bars, self._refit.scores(window), strict=True
        ):
            score -= bar[self._values[box]]
            if name in self._given:
                classes[seen & (score > 0) & ~table[classes]] = self._given[name]
            else:
                classes[seen & (score > best)] = self._held[name][0]
                np.maximum(best, score, out=best)
        return classes


def _says(marked: Sequence[int], asked: Sequence[int]) -> int:
    """Forest is vegetation and is no water, but vegetation may or may not be forest."""
    return 1 if set(marked) <= set(asked) else -1 if set(marked).isdisjoint(asked) else 0
