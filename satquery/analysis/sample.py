"""The ground that a measure is taken on, and the sums that every measure is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from satquery.analysis.coverage import Coverage, Window
from satquery.analysis.features import Pieces
from satquery.analysis.finding import Finding
from satquery.analysis.ground import Ground, Tally
from satquery.analysis.patches import PatchIndex
from satquery.analysis.quantities import Distribution, QuantityMap
from satquery.query.amount import PER_HECTARE, Amount, Unit
from satquery.query.covers import CLASS_NAMES
from satquery.query.measures import Row
from satquery.query.model import Query

DAYS_IN = {"year": 365.25, "month": 365.25 / 12}
PAIRS = len(CLASS_NAMES) + 1  # a transition's code is its earlier class times this, plus its later class


@dataclass(frozen=True)
class GroundSample:
    """Its arrays have one shape, which is the grid's or a zone's box."""

    ground: Ground
    where: Coverage  # for a measure of two dates, on the later one
    of: Coverage | None  # for a measure of two dates, `where` on the earlier one
    whole: Callable[[], Coverage]  # all its judged ground
    values: np.ndarray | None = None  # the classes that the measure reads
    names: Mapping[int, str] = field(default_factory=lambda: CLASS_NAMES)  # of the classes
    earlier: np.ndarray | None = None  # the classes that `values` were
    doubtful: np.ndarray | None = None  # where the two dates looked different, and were settled as the same
    quantity: QuantityMap | None = None
    pieces: Pieces | None = None  # of the layer's features, those in `where`
    days: int = 0  # between the two dates

    def within(self, box: Window, zone: Coverage, left_out: np.ndarray, held: np.ndarray | None) -> "GroundSample":
        """`held` are the places of the pieces that the zone holds."""
        judged = zone.judged(left_out[box])
        return replace(
            self,
            ground=self.ground.at(box[0].start, box[1].start),
            where=self.where.crop(box) & judged,
            of=self.of and self.of.crop(box) & judged,
            whole=lambda: judged,
            values=None if self.values is None else self.values[box],
            quantity=self.quantity and replace(self.quantity, values=self.quantity.values[box]),
            pieces=self.pieces if self.pieces is None or held is None else self.pieces[held],
        )

    def measure(self, query: Query) -> Finding:
        reducer = query.reducer
        value, unit = reducer.value(query, self), reducer.unit(query, scaled=self.ground.scaled)
        if self.quantity and reducer.has_value:
            unit = self.quantity.unit
        if query.per and isinstance(value, int | float):
            value, unit = round(value * DAYS_IN[query.per] / self.days, 6), f"{unit or ''}/{query.per}"
        has_table = self.values is not None or self.quantity
        return Finding(
            value, unit, reducer.table(query, self) if has_table else [], amount=self.amount, other=self.other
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

    def patch_sizes(self, unit: Unit) -> list[float]:
        found = self.patches
        return (found.pixels if found.hectares is None or unit == "px" else found.hectares * PER_HECTARE[unit]).tolist()

    @cached_property
    def spread(self) -> Distribution:
        assert self.quantity
        return Distribution(self.quantity, self.where)

    @property
    def feature_count(self) -> int:
        assert self.pieces
        return self.pieces.count

    @property
    def length_km(self) -> float:
        assert self.pieces
        return round(float(self.pieces.metres.sum()) / 1000, 6)

    def ranges(self, query: Query) -> list[Row]:
        """Lowest first, with both open ends."""
        assert self.quantity
        values, range_of = self.quantity.values, self.quantity.ranges(query.limits)
        tally, edges = (
            self.where.tally(self.ground, lambda at: range_of(values[at]) + np.uint8(1)),
            [None, *query.limits, None],
        )
        return [
            {"low": low, "high": high} | self._row(tally.of([n])) for n, (low, high) in enumerate(pairwise(edges), 1)
        ]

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
