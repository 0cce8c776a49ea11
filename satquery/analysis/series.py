"""A query over a series. The dates are taken one at a time, so memory does not grow with their number."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from satquery.analysis.codes import CLOUD, INDEX_NO_DATA
from satquery.analysis.coverage import Coverage
from satquery.analysis.doubts import Unsure, require_sure, run_if_sure
from satquery.analysis.engine import run_query
from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.analysis.maps import Map
from satquery.analysis.quantities import QuantityMap, Scale
from satquery.analysis.selection import Selector
from satquery.analysis.trend import trend_of
from satquery.analysis.zonal import picked_groups
from satquery.dispatch.series import between, dates_taken, narrowed, on_each_date
from satquery.errors import Cannot
from satquery.progress import Progress, part_of
from satquery.query.measures import Row
from satquery.query.model import IndexOf, OverDates, Pick, Query, Selection
from satquery.query.tree import all_of, is_about_change, over_dates, places_of, with_image
from satquery.schemas import Step

# Of the ground that the clearest date shows. Under this a date is a gap: a total would dip, and a mean might.
_LEAST_SEEN = {True: 0.8, False: 0.5}
_MAP_DATES = 12  # colours on a map of onsets
_FREQUENCY, _ONSET = "share of dates", "date of change"


def run_series(job: Job, query: Query) -> tuple[Job, Finding]:
    """With the job on the date, or two, that its map is drawn over."""
    grids = Counter(scene.grid for scene in reversed(job.inputs.scenes))
    job, spans = replace(job, frame=grids.most_common(1)[0][0]), over_dates(query)
    passes = len(spans) + bool(query.per_date or query.reducer.reads == "dates")
    for number, span in enumerate(spans):
        found = _span_map(replace(job, progress=part_of(job.progress, number, passes)), span)
        job = replace(job, computed={**job.computed, span: found})
    job = replace(job, progress=part_of(job.progress, passes - 1, passes))
    if query.per_date:
        return _by_date(job, query)
    if query.reducer.reads == "dates":
        assert query.where
        return (_frequency if query.measure == "frequency" else _onsets)(job, query, query.where)
    own = _on(job, narrowed(job.step, query, dates_taken(query, job.assets), job.assets))
    return own, run_if_sure(own, query)


def _on(job: Job, step: Step, progress: Progress | None = None) -> Job:
    pair = between(job.assets, step.asset_indices)
    return replace(
        job, step=step, first_step=step, pair=pair, progress=progress or (lambda *_: job.progress(1, "Drawing the map"))
    )


def _dates(job: Job, query: Query) -> Iterator[tuple[int, Job, Query]]:
    count = len(job.assets)
    for index, step in on_each_date(job.step, query, job.assets):

        def progress(share: float, message: str, index: int = index) -> None:
            job.progress((index + share) / count, f"Date {index + 1} of {count}: {job.assets[index].date}")

        assert step.query
        progress(0, "")
        yield index, _on(job, step, progress), step.query


def _by_date(job: Job, query: Query) -> tuple[Job, Finding]:
    dates, rows, jobs, hidden = [str(asset.date) for asset in job.assets], list[Row](), {}, None
    found: dict[int, Finding] = {}
    for index, own, asked in _dates(job, query):
        try:
            found[index], jobs[dates[index]] = _figures(own, asked), own.step
        except Unsure:
            raise
        except Cannot as reason:  # such as cloud over all of it
            hidden = reason
    if not found:
        raise hidden or Cannot("No date of the series comes after the one to compare with.", "Name an earlier one.")
    zones = [row["zone"] for row in next(iter(found.values())).table]
    for index, date in enumerate(dates):
        unseen: Row = {"value": None, "area_ha": None, "area_px": 0, "judged_share": 0.0}
        if (each := found.get(index)) is None:
            cells = [{"zone": zone} | unseen for zone in zones] or [unseen]
        else:
            assert each.amount and not isinstance(each.value, list)
            cells = each.table or [
                {"value": each.value, **each.amount.cells, "judged_share": round(each.seen_share, 4)}
            ]
        rows += [{"date": date} | row for row in cells]
    rows = _with_gaps(rows, query)
    value = _date_picked(rows, query)
    seen = [str(row["date"]) for row in rows if row["value"] is not None] or list(jobs)
    shown = _on(job, jobs[value if isinstance(value, str) else seen[-1]])
    assert shown.step.query
    drawn = run_query(shown, shown.step.query)
    unit = drawn.table_unit if query.per_zone else drawn.unit
    warnings = list(dict.fromkeys(text for each in found.values() for text in each.warnings))
    whole = replace(
        drawn,
        value=value,
        unit=None,
        table=rows,
        table_unit=unit,
        warnings=warnings,
        balance=None,
        statistics={},
        histogram=[],
    )
    return shown, _with_trend(whole) if query.per_date == "trend" else whole


def _figures(job: Job, query: Query) -> Finding:
    """Kept, so that a peak, a trend or a first date after the curve reads no pixels."""

    def make() -> Finding:
        require_sure(job, query)
        return run_query(job, query, draw=False)

    inputs = job.inputs
    key = query.model_dump_json(), job.grid, inputs.zones, inputs.reference, *inputs.layers.items(), inputs.settings
    return make() if job.computed else job.cache.figures(job.stack.scenes, key, make)


def _with_gaps(rows: list[Row], query: Query) -> list[Row]:
    best: dict[object, float] = {}
    for row in rows:
        best[row.get("zone")] = max(best.get(row.get("zone"), 0), float(row["judged_share"] or 0))
    least = _LEAST_SEEN[query.reducer.sentence not in ("statistic", "share", "ratio")]
    gap: Row = {"value": None, "area_ha": None, "area_px": 0}
    # To have seen any of it is enough to say that there is some.
    kept = (
        (row["value"] is True and query.measure == "presence")
        or float(row["judged_share"] or 0) >= least * best[row.get("zone")]
        for row in rows
    )
    return [row if keep else row | gap for row, keep in zip(rows, kept, strict=True)]


def _date_picked(rows: list[Row], query: Query) -> str | list[str] | None:
    if query.per_date in ("first", "last"):
        held = sorted(picked_groups(rows, "date", query.pick or Pick(above=0), None))
        return held[0 if query.per_date == "first" else -1] if held else None
    if query.pick:
        held = picked_groups(rows, "date", query.pick, query.per_date)
        return held if query.pick.take else sorted(held)
    if (
        query.per_date in ("most", "least")
        and len(best := picked_groups(rows, "date", Pick(take=1), query.per_date)) == 1
    ):
        return best[0]
    return None


def _with_trend(found: Finding) -> Finding:
    trend = trend_of({str(row["date"]): float(row["value"]) for row in found.table if row["value"] is not None})
    if trend is None:
        raise Cannot(
            "A trend needs the same time of year in three different years, or it would measure the season.",
            "Add more years, or ask for the figure on each date.",
        )
    bounds = {"trend_low": trend.low, "trend_high": trend.high}
    statistics = {name: round(bound, 6) for name, bound in bounds.items() if bound is not None}
    return replace(found, value=round(trend.slope, 6), unit=f"{found.table_unit or ''}/year", statistics=statistics)


class _History:
    """Where a ground was on each date, and where that date could be judged."""

    def __init__(self, job: Job, ground: Selection) -> None:
        self._job, self._query = job, Query(where=ground)
        self._methods: dict[str, None] = {}
        self.warnings: list[str] = []

    def __iter__(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        for index, job, query in _dates(self._job, self._query):
            try:
                require_sure(job, query)
                selector, where = Selector(job, with_image(query)), query.where
                selector.prepare([where])
                selector.finish(None, counts_cloud=True)
                self._methods |= selector.basis.methods
                self.warnings = list(dict.fromkeys([*self.warnings, *selector.warnings()]))
            except Unsure:
                raise
            except Cannot:  # all of it is hidden, so the date says nothing
                continue
            yield index, selector.mask(where), selector.left_out == 0

    @property
    def method(self) -> str:
        return f"{'; '.join(self._methods)}, on each of {len(self._job.assets)} dates"

    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """On how many dates each pixel was that ground, and on how many it was seen."""
        held, seen = np.zeros((2, *self._job.frame_grid.shape), np.uint16)
        for _, mask, judged in self:
            held += mask
            seen += judged
        return held, seen


def _span_map(job: Job, span: OverDates) -> Map:
    history = _History(job, span.holds)
    held, seen = history.counts()
    return _marked(held > 0 if span.kind == "ever" else held == seen, seen > 0, history)


def _marked(mask: np.ndarray, seen: np.ndarray, history: _History) -> Map:
    return Map(np.where(seen, mask, np.uint8(CLOUD)), history.method, history.warnings)


def _drawn(
    job: Job, query: Query, ground: Map, name: str, values: QuantityMap, **fields: object
) -> tuple[Job, Finding]:
    """A quantity that the series gave, measured over the ground that has it."""
    assert query.where
    span = OverDates.model_validate({"is": "ever", "holds": query.where})
    where = all_of([span, places_of(query.where)])
    asked = query.model_copy(update={"where": where, "index": IndexOf(layer=name), "dates": (), **fields})
    own = _on(job, narrowed(job.step, asked, [len(job.assets) - 1], job.assets))
    own = replace(own, computed={**job.computed, span: ground, name: values})
    return own, run_query(own, asked)


def _frequency(job: Job, query: Query, ground: Selection) -> tuple[Job, Finding]:
    history, scale = _History(job, ground), Scale(0.0, 100.0)
    held, seen = history.counts()
    values = np.where(seen > 0, scale.encode(held * np.float32(100) / np.maximum(seen, 1)), np.int16(INDEX_NO_DATA))
    share = QuantityMap(values, scale, history.method, [], "percent")
    return _drawn(job, query, _marked(held > 0, seen > 0, history), _FREQUENCY, share, measure="mean")


def _onsets(job: Job, query: Query, ground: Selection) -> tuple[Job, Finding]:
    """A change counts from its first date, once the next date that sees the pixel shows it too."""
    history, shape = _History(job, ground), job.frame_grid.shape
    onset, pending = np.zeros((2, *shape), np.uint16)  # the number of a date, which is never 0
    seen, absent = np.zeros(shape, bool), np.full(shape, is_about_change(query))
    for index, mask, judged in history:
        np.copyto(onset, pending, where=mask & (onset == 0))
        np.copyto(pending, index, where=mask & absent & (pending == 0), casting="unsafe")
        pending[gone := judged & ~mask] = 0
        absent |= gone
        seen |= judged
    dates, scale = [str(asset.date) for asset in job.assets], Scale(0.0, float(len(job.assets)))
    groups = np.array_split(np.arange(1, len(dates)), min(len(dates) - 1, _MAP_DATES))
    numbers = QuantityMap(scale.encode(onset), scale, history.method, [])
    breaks = tuple(float(later[0]) - 0.5 for _, later in pairwise(groups))
    own, found = _drawn(job, query, _marked(onset > 0, seen, history), _ONSET, numbers, measure="ranges", breaks=breaks)
    assert found.layer and found.amount
    for (value, meaning), group in zip(found.layer.meanings.items(), groups, strict=False):
        found.layer.meanings[value] = replace(
            meaning, names=(" to ".join(dict.fromkeys(dates[n] for n in group[[0, -1]])),)
        )
    found.layer.index, ground_area = None, own.stack.ground
    tally = Coverage(found.layer.mask()).tally(ground_area, onset.__getitem__, len(dates))
    amounts = {date: tally.of([number] if number else []) for number, date in enumerate(dates)}
    rows: list[Row] = [
        {"date": date, "value": each.in_unit(query.unit), **each.cells} for date, each in amounts.items()
    ]
    unit = query.reducer.unit(query, scaled=ground_area.scaled)
    unconfirmed = ground_area.amount((pending > 0) & (onset == 0)).in_unit(query.unit)
    return own, replace(
        found,
        value=found.amount.in_unit(query.unit),
        unit=unit,
        table=rows,
        table_unit=unit,
        statistics={"unconfirmed": unconfirmed},
    )
