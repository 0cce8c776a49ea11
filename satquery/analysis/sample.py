"""The ground that a measure is taken on, and the sums that every measure is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from satquery.analysis import codes
from satquery.analysis.coverage import Coverage, Window
from satquery.analysis.finding import Finding
from satquery.analysis.ground import Ground, Tally
from satquery.analysis.patches import PatchIndex
from satquery.methods.windows import by_strip
from satquery.query.amount import Amount
from satquery.query.covers import CLASS_NAMES
from satquery.query.measures import Row
from satquery.query.model import Query

_LEVELS = np.arange(-(2**15), 2**15) / codes.INDEX_SCALE
PAIRS = len(CLASS_NAMES) + 1  # a transition's code is its earlier class times this, plus its later class


@dataclass(frozen=True)
class GroundSample:
    """Its arrays have one shape, which is the grid's or a zone's box."""

    ground: Ground
    where: Coverage  # for a measure of two dates, on the later one
    of: Coverage | None  # for a measure of two dates, `where` on the earlier one
    whole: Callable[[], Coverage]  # all its judged ground
    values: np.ndarray | None = None  # the index or the classes that the measure reads
    names: Mapping[int, str] = field(default_factory=lambda: CLASS_NAMES)  # of the classes
    earlier: np.ndarray | None = None  # the classes that `values` were
    doubtful: np.ndarray | None = None  # where the two dates looked different, and were settled as the same

    def within(self, box: Window, zone: Coverage, left_out: np.ndarray) -> "GroundSample":
        judged = zone.judged(left_out[box])
        return replace(
            self,
            ground=self.ground.at(box[0].start, box[1].start),
            where=self.where.crop(box) & judged,
            of=self.of and self.of.crop(box) & judged,
            whole=lambda: judged,
            values=None if self.values is None else self.values[box],
        )

    def measure(self, query: Query) -> Finding:
        reducer = query.reducer
        return Finding(
            reducer.value(query, self),
            reducer.unit(query, scaled=self.ground.scaled),
            [] if self.values is None else reducer.table(self),
            amount=self.amount,
            other=self.other,
            statistics=dict(self.statistics) if query.index else {},
        )

    @cached_property
    def amount(self) -> Amount:
        return self.where.amount(self.ground)

    @cached_property
    def other(self) -> Amount | None:
        return None if self.of is None else self.of.amount(self.ground)

    @cached_property
    def judged(self) -> Amount:
        return self.whole().amount(self.ground)

    @cached_property
    def patches(self) -> PatchIndex:
        return PatchIndex(self.where.mask, self.ground)

    @property
    def patch_sizes(self) -> list[float]:
        return (self.patches.pixels if self.patches.hectares is None else self.patches.hectares).tolist()

    @cached_property
    def statistics(self) -> dict[str, float]:
        assert self.values is not None
        return statistics(self.values, self.where)

    def covers(self) -> list[Row]:
        values = self.values
        assert values is not None
        classes = self.where.tally(self.ground, values.__getitem__)
        amounts = {name: amount for value, name in self.names.items() if (amount := classes.of([value])).pixels}
        return [self._row(amounts[name], cover=name) for name in sorted(amounts, key=lambda name: -amounts[name].size)]

    def transitions(self) -> list[Row]:
        """The changes, largest first, then what stayed."""
        assert self.earlier is not None and self.values is not None
        pairs = tally_transitions(self.earlier, self.values, self.where, self.ground)
        unsure = self.where & Coverage(np.zeros_like(self.where.mask) if self.doubtful is None else self.doubtful)
        doubtful, rows = tally_transitions(self.earlier, self.values, unsure, self.ground), []
        for code in sorted(
            (np.flatnonzero(pairs.pixels[1:] > 1e-6) + 1).tolist(), key=lambda code: -pairs.of([code]).size
        ):
            was, now = (CLASS_NAMES[each] for each in divmod(code, PAIRS))
            rows.append(
                self._row(pairs.of([code]), **{"from": was, "to": now}) | {"doubtful_ha": doubtful.of([code]).area_ha}
            )
        return sorted(rows, key=lambda row: row["from"] == row["to"])

    def _row(self, amount: Amount, **keys: str) -> Row:
        return {**keys, **amount.cells, "share": amount.share_of(self.amount)}


def transition_codes(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    return earlier * np.uint16(PAIRS) + later


def tally_transitions(earlier: np.ndarray, later: np.ndarray, where: Coverage, ground: Ground) -> Tally:
    """`where` holds only judged ground."""
    return where.tally(ground, lambda at: transition_codes(earlier[at], later[at]), PAIRS**2)


def statistics(values: np.ndarray, where: Coverage) -> dict[str, float]:
    def histogram(held: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(held.view(np.uint16) ^ np.uint16(2**15), weights, len(_LEVELS))

    at, extra = where.corrections
    counts = np.sum(by_strip(values.shape, lambda rows: histogram(values[rows][where.mask[rows]])), axis=0)
    counts = (counts + histogram(values[at], extra)).round(6)
    if not counts.any():
        return {}
    held, middle = _LEVELS[counts > 0], _LEVELS[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
    found = {"mean": np.average(_LEVELS, weights=counts), "median": middle, "min": held[0], "max": held[-1]}
    return {name: round(float(value), 4) for name, value in found.items()}
