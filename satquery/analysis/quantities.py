"""The map of a quantity, at two bytes a pixel, and its distribution over any ground."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from satquery.analysis.codes import INDEX_CLOUD, INDEX_NO_DATA, mark_unjudged
from satquery.analysis.coverage import Coverage
from satquery.analysis.job import Job
from satquery.methods.quantities import quantity_for
from satquery.methods.scores import Evidence, Scores
from satquery.methods.windows import by_strip, filled, paint, samples
from satquery.query.model import Quantity
from satquery.query.quantities import BANDS, INDICES, OWN_VALUES, unit_of
from satquery.sources.grid import Grid
from satquery.sources.user_layers import RasterLayer

_LIMIT = 32_000
_STEPS = 10_000  # in one unit of reflectance or of a normalised difference
_ROOT_STEPS = 2500  # in one unit of the inverse hyperbolic sine, which then reaches 180,000 spreads
_BINS = 20
_SUMMED = "the selected share of each cell of "
_OF_LAYER = {OWN_VALUES: "", "slope": "the slope of ", "count": _SUMMED, "density": _SUMMED}


@dataclass(frozen=True)
class Scale:
    """How values are stored as int16. Without a spread, in even steps of 0.0001.

    Other quantities may be unbounded: a step is a 2,500th of the spread at the centre, and grows away from it.
    """

    centre: float = 0.0
    spread: float | None = None

    def encode(self, values: np.ndarray) -> np.ndarray:
        steps = (
            values * _STEPS if self.spread is None else np.arcsinh((values - self.centre) / self.spread) * _ROOT_STEPS
        )
        return np.rint(np.nan_to_num(steps)).clip(-_LIMIT, _LIMIT).astype(np.int16)

    @cached_property
    def levels(self) -> np.ndarray:
        """The value of each code, lowest first."""
        codes = np.arange(-(2**15), 2**15)
        return codes / _STEPS if self.spread is None else self.centre + self.spread * np.sinh(codes / _ROOT_STEPS)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        """NaN where the ground is not judged."""
        values = (
            codes / np.float32(_STEPS) if self.spread is None else self.levels.astype("float32").take(_places(codes))
        )
        return np.where(codes <= INDEX_CLOUD, np.float32("nan"), values)

    def rounded(self, value: float) -> float:
        return round(float(value), 4 if self.spread is None else max(0, 4 - int(np.floor(np.log10(self.spread)))))


@dataclass(frozen=True)
class QuantityMap:
    values: np.ndarray
    scale: Scale
    method: str
    warnings: list[str]
    unit: str | None = None
    as_power: bool = False  # decibels, which are averaged as power

    def between(self, above: float | None, below: float | None) -> np.ndarray:
        limits = np.array([-np.inf if above is None else above, np.inf if below is None else below])
        low, high = self.scale.encode(limits) + np.array([-(above is None), +(below is None)])
        return filled(self.values.shape, np.bool_, lambda rows: (self.values[rows] > low) & (self.values[rows] < high))

    def ranges(self, breaks: tuple[float, ...]) -> Callable[[np.ndarray], np.ndarray]:
        """From stored values to the range that each is in, counted from 0. A range holds its lower limit."""
        table = np.searchsorted(self.scale.encode(np.array(breaks)), np.arange(-(2**15), 2**15), "right").astype(
            np.uint8
        )
        return lambda codes: table.take(_places(codes))


class Distribution:
    """A histogram with a bin for each stored value, so a percentile needs no sort and is as exact as the storage."""

    def __init__(self, quantity: QuantityMap, where: Coverage) -> None:
        values, (at, extra) = quantity.values, where.corrections
        counts = np.sum(by_strip(values.shape, lambda rows: _counts(values[rows][where.mask[rows]])), 0)
        counts = counts + _counts(values[at], extra) if len(extra) else counts
        held = np.flatnonzero(counts > 1e-6)
        self._levels, self._counts, self._quantity = quantity.scale.levels[held], counts[held], quantity

    def __bool__(self) -> bool:
        return bool(len(self._counts))

    def percentile(self, rank: float) -> float:
        below = self._counts.cumsum()
        return self._rounded(self._levels[min(int(np.searchsorted(below, below[-1] * rank / 100)), len(below) - 1)])

    @property
    def mean(self) -> float:
        if self._quantity.as_power:
            return self._rounded(10 * np.log10(np.average(10 ** (self._levels / 10), weights=self._counts)))
        return self._rounded(np.average(self._levels, weights=self._counts))

    @property
    def std(self) -> float:
        apart = self._levels - np.average(self._levels, weights=self._counts)
        return self._rounded(np.sqrt(np.average(apart**2, weights=self._counts)))

    @property
    def sum(self) -> float:
        return round(float(self._levels @ self._counts), 4)

    @property
    def summary(self) -> dict[str, float]:
        if not self:
            return {}
        ranks = {"median": 50, "min": 0, "max": 100}
        return {"mean": self.mean, **{name: self.percentile(rank) for name, rank in ranks.items()}, "std": self.std}

    def breaks(self, most: int) -> list[float]:
        """Round numbers that divide all but the outermost hundredths into at most so many ranges."""
        low, high = self.percentile(1), self.percentile(99)
        rough = (high - low) / max(most - 1, 1) or abs(high) or 1.0
        power = 10.0 ** np.floor(np.log10(rough))
        step = next(lead * power for lead in (1, 2, 2.5, 5, 10) if lead * power >= rough)
        return [
            float(f"{each * step:.10g}")
            for each in range(int(np.floor(low / step)) + 1, int(np.floor(high / step)) + 1)
        ]

    @property
    def histogram(self) -> list[dict[str, float]]:
        if not self:
            return []
        edges = [self.percentile(0), *self.breaks(_BINS), self.percentile(100)]
        shares = (
            np.bincount(np.searchsorted(edges[1:-1], self._levels, "right"), self._counts, len(edges) - 1)
            / self._counts.sum()
        )
        return [
            {"low": a, "high": b, "share": round(float(s), 6)}
            for a, b, s in zip(edges, edges[1:], shares, strict=False)
        ]

    def _rounded(self, value: float) -> float:
        return self._quantity.scale.rounded(value)


def quantity_map(job: Job, quantity: Quantity) -> QuantityMap:
    name, stack = quantity.name, job.stack
    if quantity.layer in job.computed:
        return job.computed[quantity.layer]
    if quantity.layer:
        layer = job.inputs.layer(quantity.layer)
        assert isinstance(layer, RasterLayer)
        key = "layer", layer, name, stack.grid
        return job.cache.get([stack.scenes[stack.base]], key, lambda: _of_layer(job, layer, name))
    if quantity.on == "difference":
        return _difference(*(quantity_map(job, quantity._replace(on=on)) for on in ("earlier", "later")))
    view = job.view(quantity.on)

    def make() -> QuantityMap:
        evidence = quantity_for(view.scene, name)
        bounded = name in INDICES or (name in BANDS and not unit_of(name))
        scale = Scale() if bounded else _scale_for(evidence, view.scene.grid)
        values = stack.paint(lambda window: _stored(evidence.scores(view.own(window)), scale), np.int16)
        return QuantityMap(values, scale, evidence.method, evidence.warnings, unit_of(name), unit_of(name) == "dB")

    return stack.kept([view], ("quantity", name), make)


def _of_layer(job: Job, layer: RasterLayer, name: str) -> QuantityMap:
    def scores(window: Grid) -> Scores:
        values = layer.read(window, name)  # type: ignore[arg-type]
        return Scores(values, np.isfinite(values))

    evidence = Evidence(scores, f"{_OF_LAYER[name]}the layer {layer.name} ({layer.file})", list(layer.warnings))
    summed = name in ("count", "density")
    scale = _scale_for(evidence, job.grid, from_zero=summed)
    (values,) = paint(job.grid, lambda window: [_stored(scores(window), scale)], 1, np.int16, job.progress)
    return QuantityMap(
        values, scale, evidence.method, evidence.warnings, None if summed else unit_of(name) or layer.unit
    )


def _scale_for(evidence: Evidence, grid: Grid, *, from_zero: bool = False) -> Scale:
    """From a few windows. A count's zero is exact, or the empty ground would add up to somebody."""
    held = np.concatenate([found.value[found.valid] for found in map(evidence.scores, samples(grid))])
    if from_zero:
        return Scale(0.0, float(np.percentile(held[held > 0], 25)) if (held > 0).any() else 1e-3)
    low, middle, high = np.percentile(held, [5, 50, 95]) if held.size else (0, 0, 0)
    return Scale(float(middle), float(high - low) / 2 or float(abs(middle)) or 1.0)


def _stored(scores: Scores, scale: Scale) -> np.ndarray:
    return mark_unjudged(scale.encode(scores.value), scores, INDEX_CLOUD, INDEX_NO_DATA)


def _difference(before: QuantityMap, after: QuantityMap) -> QuantityMap:
    scale = Scale(0.0, after.scale.spread)

    def subtract(rows: slice) -> np.ndarray:
        was, now = before.values[rows], after.values[rows]
        unjudged = np.minimum(was, now)
        moved = scale.encode(after.scale.decode(now) - before.scale.decode(was))
        return np.where(unjudged <= INDEX_CLOUD, unjudged, moved)

    warnings = list(dict.fromkeys([*before.warnings, *after.warnings]))
    method = f"later minus earlier {after.method.removesuffix(', averaged as power')}"
    return QuantityMap(filled(before.values.shape, np.int16, subtract), scale, method, warnings, after.unit)


def _places(codes: np.ndarray) -> np.ndarray:
    return codes.view(np.uint16) ^ np.uint16(2**15)


def _counts(codes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(_places(codes), weights, 2**16)
