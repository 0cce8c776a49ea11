"""Sorting a step's marks by what they can teach, and keeping track of what became of each."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from satquery.analysis.job import Job
from satquery.dispatch.images import find_image
from satquery.methods.alignment import View
from satquery.query.covers import CLASSES_OF, cover_meant, stem
from satquery.query.model import (
    Change,
    Cover,
    Index,
    InLayer,
    Near,
    Part,
    Patches,
    Point,
    Query,
    Selection,
    Thing,
    Zone,
    walk,
)
from satquery.query.tasks import compares_dates
from satquery.query.tree import all_of, conditions, rewritten, selection_in, selection_text, subject_of, with_image
from satquery.schemas import Mark
from satquery.sources.scene import Scene

MOST_MARKS, MOST_OWN_CLASSES = 2000, 16
Unused = Literal[
    "unlabelled", "off the image", "not judged", "contradictory", "too many", "no such image", "no class",
    "cannot be told", "ruled out", "no ground", "not asked", "other question", "under water",
]  # fmt: skip


@dataclass(frozen=True)
class Taught:
    """What one refit made of its marks."""

    used: tuple[Mark, ...] = ()
    unused: tuple[tuple[Mark, Unused], ...] = ()
    model: str | None = None  # whose features it had
    lacks_model: bool = False
    covers: tuple[str, ...] = ()  # that the used marks name
    classes: frozenset[int] = frozenset()  # under those marks, before the refit and after it
    apart: tuple[str, ...] = ()  # the user's own classes that are no kind of any cover
    overruled: int = 0  # used marks whose patch is under the smallest size


@dataclass
class Teaching:
    """What became of a step's marks."""

    given: tuple[Mark, ...] = ()
    refits: list[Taught] = field(default_factory=list)
    aside: dict[Mark, Unused] = field(default_factory=dict)  # before any refit
    is_first_step: bool = True
    one_date_only: bool = False  # and the other date is read for a cover that the marks correct
    guessed: tuple[str, ...] = ()  # the user's own classes that were asked of an image without their marks
    idle: tuple[str, ...] = ()  # those that are no kind of any cover, and were not asked about

    def add(self, refit: Taught) -> None:
        if refit not in self.refits:
            self.refits.append(refit)

    @property
    def used(self) -> list[Mark]:
        used = {mark for each in self.refits for mark in each.used}
        return [mark for mark in self.given if mark in used]

    @property
    def unused(self) -> list[Unused]:
        """A reason for each mark that taught nothing."""
        used, why = set(self.used), self.aside | dict(each for refit in self.refits for each in refit.unused)
        usual: dict[bool, Unused] = {True: "no ground", False: "not asked"}
        return [why.get(mark, usual[isinstance(mark.label, bool)]) for mark in self.given if mark not in used]


def ground_of(query: Query | None) -> Selection | None:
    """What yes and no marks teach: the conditions that a method estimates. The others are exact."""
    where = with_image(query).where if query and not query.reducer.two_dates else None
    while not (estimated := [each for each in conditions(where) if _is_estimated(each)]):
        inner = [each.of for each in conditions(where) if isinstance(each, Patches)]
        if len(inner) != 1:
            return None
        where = inner[0]
    return all_of(estimated)


def said_of(marks: Iterable[Mark], ground: Selection | None) -> list[Mark]:
    """Each yes and no tied to this ground, unless it is already tied to one."""
    tie = {"said_of": ground and selection_text(ground)}
    return [
        each.model_copy(update=tie) if isinstance(each.label, bool) and not each.said_of else each for each in marks
    ]


def speaks_of(mark: Mark, ground: Selection | None) -> bool:
    """A cover's name holds for any question, and so does a yes or a no that does not say what it answers."""
    return isinstance(mark.label, str) or not mark.said_of or _is_same(mark.said_of, ground)


@lru_cache(maxsize=64)
def _is_same(text: str, ground: Selection | None) -> bool:
    """Whatever the order of the conditions, and the number or case of a thing's name."""

    def plain(each: Selection) -> Selection:
        return each.model_copy(update={"words": stem(each.words)}) if isinstance(each, Thing) else each

    one, other = (set(conditions(rewritten(each, plain))) for each in (selection_in(text), ground))
    return one == other


def _is_estimated(condition: Selection) -> bool:
    parts = list(walk(condition))
    exact = any(isinstance(each, Part | Zone | Point | InLayer | Near | Patches | Index) for each in parts)
    return not exact and all(getattr(each, "on", None) != "reference" for each in parts)


class TrainingMarks:
    """Marks lie on the first step's grid and speak of its answer. Later steps share what they teach."""

    def __init__(self, job: Job) -> None:
        self._job, first = job, job.first_step
        given = job.marks if job.step.asset_indices[0] == first.asset_indices[0] else ()
        self.teaching = Teaching(given, is_first_step=job.step == first)
        self._asked = with_image(first.query) if first.query else Query()
        self._taught = ground_of(first.query)
        same = job.step.asset_indices == first.asset_indices and ground_of(job.step.query) == self._taught
        self.ground = self._taught if same else None
        self.own: dict[str, str] = {}  # the user's own classes, by their stems
        marks = self._agreed(self._sound(dict.fromkeys(given)))
        self.verdicts = tuple(mark for mark in marks if isinstance(mark.label, bool) and self.ground)
        named = [mark for mark in marks if isinstance(mark.label, str)]
        self.covers = tuple((mark, self._scene(mark), self._name_of(mark)) for mark in named)

    def outcome(self, query: Query) -> Teaching:
        """Once the query has run."""
        used = set(self.teaching.used)
        dates = {scene for mark, scene, _ in self.covers if mark in used}
        things = [each for each in query.selections() if isinstance(each, Thing) and stem(each.words) in self.own]
        things = [each for each in things if each.on != "reference"]
        apart = dict.fromkeys(name for refit in self.teaching.refits for name in refit.apart)
        return replace(
            self.teaching,
            idle=() if things or query.reducer.reads == "classes" else tuple(apart),
            one_date_only=self._job.paired and compares_dates(query) and self._is_one_sided(query, dates),
            guessed=tuple(dict.fromkeys(each.words for each in things if not self.own_class(each))),
        )

    def _is_one_sided(self, query: Query, marked: set[Scene | None]) -> bool:
        """Cropland taught on the earlier date cannot show as a flood, unless it was taken from water."""
        if len(marked) != 1:
            return False
        if query.reducer.reads in ("classes", "transitions"):
            return True
        corrected = {value for refit in self.teaching.refits for value in refit.classes}
        for each in query.selections():
            if isinstance(each, Change):
                if each.cover is None or corrected.intersection(CLASSES_OF.get(each.cover, ())):
                    return True
            elif isinstance(each, Cover) and each.on != "reference":
                unmarked = query.reducer.two_dates or self._job.view(each.on).scene not in marked
                if unmarked and corrected.intersection(CLASSES_OF.get(each.name, ())):
                    return True
        return False

    def covers_on(self, views: list[View]) -> dict[Mark, str]:
        """The marks on these images that name a cover, each with its class."""
        scenes = [view.scene for view in views]
        return {mark: name for mark, scene, name in self.covers if scene in scenes}

    def _name_of(self, mark: Mark) -> str:
        """The cover, or the first spelling of the user's own class."""
        return cover_meant(str(mark.label)) or self.own[stem(str(mark.label))]

    def own_class(self, thing: Selection | None) -> str | None:
        """The class that a thing names, if it was marked on the thing's image."""
        if not (isinstance(thing, Thing) and thing.on != "reference" and (name := self.own.get(stem(thing.words)))):
            return None
        job = self._job
        marks = self.covers_on(job.stack.views if job.fusing and thing.on is None else [job.view(thing.on)])
        return name if name in marks.values() else None

    def _scene(self, mark: Mark) -> Scene | None:
        job, asked = self._job, self._asked
        on = mark.on or next((each for each in (getattr(subject_of(asked.where), "on", None), asked.on) if each), None)
        if on is None or (not mark.on and on in ("reference", "difference")):
            return job.view(None).scene
        if (index := find_image(on, job.assets, job.pair)) is None:
            return None
        return job.inputs.scenes[index]

    def _sound(self, marks: Iterable[Mark]) -> list[Mark]:
        sound: list[Mark] = []
        for mark in marks:
            if why := self._fault(mark) or ("too many" if len(sound) >= MOST_MARKS else None):
                self.teaching.aside[mark] = why
            else:
                sound.append(mark)
        return sound

    def _fault(self, mark: Mark) -> Unused | None:
        grid = self._job.grid
        if mark.label is None:
            return "unlabelled"
        if not (0 <= mark.column < grid.width and 0 <= mark.row < grid.height):
            return "off the image"
        if isinstance(mark.label, bool):
            return None if speaks_of(mark, self._taught) else "other question"
        if mark.on == "reference" or self._scene(mark) is None:
            return "no such image"
        if cover := cover_meant(mark.label):
            return None if cover in CLASSES_OF else "no class"
        if stem(mark.label) not in self.own and len(self.own) >= MOST_OWN_CLASSES:
            return "too many"
        self.own.setdefault(stem(mark.label), mark.label)
        return None

    def _agreed(self, marks: list[Mark]) -> list[Mark]:
        """Without those that give one pixel two labels."""

        def place(mark: Mark) -> tuple[int, int, Scene | None]:
            return mark.column, mark.row, None if isinstance(mark.label, bool) else self._scene(mark)

        labels = defaultdict(set)
        for mark in marks:
            labels[place(mark)].add(mark.label if isinstance(mark.label, bool) else self._name_of(mark))
        self.teaching.aside |= {mark: "contradictory" for mark in marks if len(labels[place(mark)]) > 1}
        return [mark for mark in marks if mark not in self.teaching.aside]
