"""The user's own classes. They lie over the covers, and take no ground out of any."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from satquery.analysis.codes import CLOUD
from satquery.analysis.job import Job
from satquery.analysis.teaching.covers import FIRST_OWN, MarkedCovers
from satquery.analysis.teaching.marks import Taught
from satquery.methods.alignment import View
from satquery.methods.classifier import Classifier
from satquery.methods.windows import filled
from satquery.query.covers import CLASS_OF, CLASSES_OF
from satquery.schemas import Mark
from satquery.sources.reference.covers import cover_holding


@dataclass(frozen=True)
class TaughtClasses:
    values: np.ndarray  # of the covers
    classifier: Classifier
    taught: Taught
    own: tuple[str, ...] = ()  # whose values count on from FIRST_OWN
    with_own: np.ndarray | None = None  # the covers, with every own class laid over them
    listed: np.ndarray | None = None  # the same, as a table of covers has them
    divided: tuple[str, ...] = ()  # the covers that `listed` holds only the rest of


def teach_classes(
    job: Job, views: list[View], values: np.ndarray, base: Classifier, named: dict[Mark, str], key: Hashable
) -> TaughtClasses:
    """A mark of "lake" teaches the covers just as one of "water" would. A label that is no cover's leaves them be."""
    parents = {mark: cover for mark, name in named.items() if (cover := cover_holding(name))}
    covers = MarkedCovers(job, views, values, base, parents, key)
    plain = covers.paint()
    if all(name in CLASSES_OF for name in named.values()):
        return TaughtClasses(plain, covers, covers.taught)
    finer = MarkedCovers(job, views, values, base, named, key)
    parent_of = {named[mark]: parents[mark] for mark in covers.taught.used}
    apart = tuple(name for name in finer.own if name not in parent_of)
    taught = replace(finer.taught, classes=covers.taught.classes, apart=apart)
    if not apart:
        taught = replace(taught, covers=covers.taught.covers)
    if not finer.own:
        return TaughtClasses(plain, covers, taught)

    # One name for all that is marked of a cover is only another word for it. Several divide it.
    divided = tuple(cover for cover, count in Counter(parent_of.values()).items() if count > 1 and cover in CLASS_OF)
    shown = np.zeros((2, 256, 256), bool)  # in each of the two maps, by own class and by the cover under it
    for value, name in enumerate(finer.own, FIRST_OWN):
        parent = parent_of.get(name)
        shown[0, value, list(CLASSES_OF[parent]) if parent else slice(CLOUD)] = True
        if parent not in CLASS_OF or parent in divided:
            shown[1, value] = shown[0, value]
    over = finer.paint()
    taught = replace(taught, overruled=finer.taught.overruled)

    def laid(table: np.ndarray) -> np.ndarray:
        return filled(over.shape, np.uint8, lambda at: np.where(table[over[at], plain[at]], over[at], plain[at]))

    every = laid(shown[0])
    listed = every if np.array_equal(*shown) else laid(shown[1])
    return TaughtClasses(plain, covers, taught, finer.own, every, listed, divided)
