"""The map of an answer, with its regions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from satquery.analysis.codes import CLOUD
from satquery.analysis.ground import Ground
from satquery.analysis.patches import PatchIndex
from satquery.analysis.regions import describe, locate
from satquery.methods.alignment import View
from satquery.methods.windows import filled, looked_up
from satquery.query.amount import Amount
from satquery.query.model import IndexOf, Selection
from satquery.schemas import LegendEntry, Region, Sensor

if TYPE_CHECKING:
    from satquery.analysis.by_eye import ByEye
    from satquery.analysis.features import Affected
    from satquery.analysis.quantities import QuantityMap

# Values from 1 up to CONTEXT are the answer. Those from CONTEXT are drawn beside it, and count as no.
CONTEXT = 100
SENSORS: tuple[Sensor, ...] = ("unknown", "optical", "radar", "both")  # by their bits
OPTICAL, RADAR = 1, 2
Seen = int | Callable[[slice], np.ndarray]  # those bits: for the whole map, or for each pixel of some rows
Role = Literal[
    "selected",
    "elsewhere",
    "whole",
    "kind",
    "class",
    "transition",
    "level",
    "severity",
    "sensor",
]


@dataclass(frozen=True)
class Meaning:
    """Of one value of a layer. `present` gives it its label and colour."""

    role: Role
    selection: Selection | None = None
    names: tuple[str, ...] = ()  # of a kind, a class, a transition's two classes, a named range, a severity or a sensor
    span: tuple[float | None, float | None] | None = None  # of a quantity
    index: IndexOf | None = None  # that quantity
    step: float = 0.0  # the place of its span among the others, from 0 to 1


def is_answer(classes: np.ndarray) -> np.ndarray:
    return classes - np.uint8(1) < CONTEXT - 1  # 0 wraps round to 255


class IndexMap(NamedTuple):
    name: str
    on: str | None
    values: Callable[[], "QuantityMap"]


@dataclass(eq=False)
class Layer:
    """A patch is all the answer's ground that touches. A region is the part of one that has one class."""

    classes: np.ndarray
    meanings: dict[int, Meaning]
    ground: Ground
    views: list[View]  # to draw under it: one, before and after, or radar and optical if `blended`
    blended: bool
    seen: Seen
    whole_patches: bool = False  # the answer counts, picks or averages patches, so each is one region
    index: IndexMap | None = None  # that the query is about
    confidence: Callable[[], np.ndarray] | None = None  # as ClassMaps.confidence, if the network told its covers
    by_eye: "ByEye | None" = None  # if it rests on a reference map
    features: "Affected | None" = None  # of the user's layer, those that the answer counts
    radar_only_share: float | None = None  # of a blended map: where the optical image has cloud or no data

    def __post_init__(self) -> None:
        self.grid, self.tally = self.ground.grid, self.ground.tally(self.classes)
        self.judged: Amount = self.tally.of(range(CLOUD))
        self.answer: Amount = self.tally.of(range(1, CONTEXT))
        self.has_mask = any(value < CONTEXT for value in self.meanings)
        outlined = [
            value
            for value, meaning in self.meanings.items()
            if (value < CONTEXT if self.has_mask else meaning.role in ("class", "transition"))
        ]
        self.has_regions = bool(outlined)
        self._outlined = [value for value in outlined if self.tally.pixels[value]]

    def mask(self) -> np.ndarray:
        """A new array: a whole tile's is too large to keep."""
        return filled(self.classes.shape, np.bool_, lambda rows: is_answer(self.classes[rows]))

    @cached_property
    def patches(self) -> PatchIndex:
        return PatchIndex(self.mask(), self.ground.with_gaps(self.classes, CLOUD))

    @cached_property
    def location(self) -> str | None:
        return locate(self.mask(), self.grid)

    @cached_property
    def parts(self) -> PatchIndex:
        """The regions."""
        if self.has_mask and (self.whole_patches or len(self._outlined) < 2):
            return self.patches
        table = np.zeros(256, np.uint8)
        table[self._outlined] = self._outlined
        return PatchIndex(looked_up(table, self.classes), self.ground.with_gaps(self.classes, CLOUD))

    def regions(self, most: int, legend: list[LegendEntry]) -> list[Region]:
        """The largest ones."""
        if not self._outlined:
            return []
        names = {entry.value: entry.label for entry in legend}
        labels = ["; ".join(names[value] for value in held) for held in self._classes_in(most)]
        flags = [self.seen] * len(labels) if isinstance(self.seen, int) else self.parts.holding(self.seen, most)
        return describe(self.parts, self.grid, labels, [SENSORS[int(each)] for each in flags])

    def _classes_in(self, most: int) -> list[list[int]]:
        if len(self._outlined) == 1:
            return [self._outlined] * min(most, self.parts.count)
        if self.parts.values.dtype != bool:
            return self.parts.values[:most, None].tolist()
        bits = np.zeros(256, np.min_scalar_type(1 << len(self._outlined)))
        bits[self._outlined] = [1 << place for place in range(len(self._outlined))]
        held = self.parts.holding(lambda rows: bits.take(self.classes[rows]), most).tolist()
        return [[value for place, value in enumerate(self._outlined) if each >> place & 1] for each in held]
