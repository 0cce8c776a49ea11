"""A finished check outlasts its answer: any later answer with the same map is checked by the same points."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from satquery.assessment.reports import assess_and_save
from satquery.assessment.strata import grid_of, strata_of, why_not
from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.present.checking import checked_ground
from satquery.schemas import Mark, Report
from satquery.sources.marks import read_marks
from satquery.sources.source import Source

_MOST_KEPT = 20


@dataclass(frozen=True)
class Asked:
    """What the judge saw and was asked. Maps of other things can be the same pixel for pixel, as empty ones are."""

    images: tuple[tuple[Path, ...], ...]
    ground: str

    @classmethod
    def of(cls, report: Report, step: int, sources: Sequence[Source]) -> "Asked":
        # A checked answer is never of a series, but may be of some dates in one, which a slot holds together.
        own = len(sources) == len(report.assets)
        images = (
            sources[index].paths if own else (*sources[0].paths, Path(str(report.assets[index].date)))
            for index in report.plan.steps[step].asset_indices
        )
        result = report.results[step]
        assert result.query
        in_hectares = result.query.model_copy(update={"unit": "ha"})  # patch sizes are worded in the query's unit
        return cls(tuple(images), checked_ground(result.model_copy(update={"query": in_hectares})))


@dataclass(frozen=True)
class Check:
    asked: Asked
    points: tuple[Mark, ...]
    made: float = field(default_factory=time.monotonic, compare=False)

    @property
    def fingerprint(self) -> str | None:
        """Of the map that its points were drawn for."""
        return self.points[0].drawn_for


def checks_in(report: Report, sources: Sequence[Source], limits: Limits) -> list[Check]:
    return [
        Check(Asked.of(report, step, sources), tuple(read_marks(result.files["checked"], grid_of(result), limits)))
        for step, result in enumerate(report.results)
        if result.assessment
    ]


def latest(checks: Iterable[Check]) -> tuple[Check, ...]:
    """The last one of each map, newest first."""
    found: dict[tuple[Asked, str | None], Check] = {}
    for check in sorted(checks, key=lambda check: -check.made):
        found.setdefault((check.asked, check.fingerprint), check)
    return tuple(found.values())[:_MOST_KEPT]


def with_checks(report: Report, sources: Sequence[Source], checks: Iterable[Check]) -> Report:
    """The report and its files, with each map assessed that one of `checks` was made for."""
    kept = latest(checks)
    for step in range(len(report.results) if kept else 0):
        result = report.results[step]
        if result.assessment or why_not(result):
            continue
        asked = Asked.of(report, step, sources)
        if alike := {check.fingerprint: check for check in kept if check.asked == asked}:
            with suppress(SatQueryError):  # its map has no ground to judge
                if check := alike.get(strata_of(result).fingerprint()):
                    report = assess_and_save(report, step, list(check.points))
    return report
