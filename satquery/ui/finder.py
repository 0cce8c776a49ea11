"""Find imagery: a form, the passes that it finds, and one click to put a pass in a slot."""

import datetime as dt
import secrets
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr
from cachetools import TTLCache

from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.progress import Cancelled, Progress
from satquery.query.tree import images_named
from satquery.schemas import Asset
from satquery.sources.catalogue.area import AreaInput, area_of
from satquery.sources.catalogue.coordinates import parse_place
from satquery.sources.catalogue.found import Found
from satquery.sources.catalogue.periods import Period, days_held, period_of, periods_of, propose_periods
from satquery.sources.source import as_image
from satquery.ui.analyses import Analyses
from satquery.ui.controls import IN_BROWSER, LIVE, script_control
from satquery.ui.downloads import SAVE
from satquery.ui.jobs import DownloadJob, Offer, SearchJob, SeriesJob
from satquery.ui.slot import Slot
from satquery.ui.state import Form, PageState, Values
from satquery.ui.stops import Stops
from satquery.ui.uploads import without_folder

_MOST_KEPT = 200  # searches, for all visitors together
_EXPIRED = "This search has expired; search again."


@dataclass
class _Results:
    offers: dict[int, Offer]  # by the slot that each is for
    key: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    chosen: dict[int, tuple[int, Path]] = field(default_factory=dict)


class Finder:
    def __init__(self, pipeline: Pipeline, analyses: Analyses, slots: Sequence[Slot]) -> None:
        self.pipeline, self.analyses, self.slots = pipeline, analyses, slots
        self._kept: TTLCache[str, _Results] = TTLCache(_MOST_KEPT, 60 * pipeline.config.server.keep_minutes)
        self._lock = threading.Lock()
        with gr.Column(elem_classes="card", elem_id="finder"):
            self.form = script_control("finder", "", elem_id="finder-form")
            self.progress = gr.HTML(elem_id="finder-progress")
            self.results = gr.HTML(elem_id="found")

    def listen(self, page: gr.Blocks, inputs: Form) -> None:
        stops = Stops(page, self.form)

        def open_form(values: Values, event: gr.EventData) -> tuple[Any, str]:
            return gr.update(view=self.form_for(inputs, values, int(event.slot) if event.slot else None)), ""

        def work(
            values: Values,
            event: gr.EventData,
            request: gr.Request,
            shown: gr.Progress = gr.Progress(),  # noqa: B008
        ) -> dict[Any, Any]:
            results, filled, error, state = self._find(str(event.key)), {}, None, None
            series: list[Found] = []
            try:
                with stops.job(request, int(event.number), shown) as progress:
                    if event.key:
                        filled = self.choose(results, int(event.slot), int(event.place), values, progress)
                    elif event.form.get("monthly"):
                        state = inputs.state(values)
                        series, filled = self._series(state, event.form, values, progress)
                    else:
                        state = inputs.state(values)
                        results = self.search(state, event.form, values, progress)
            except SatQueryError as problem:
                error = without_folder(problem, state.zones if state else None)
            except Cancelled:
                error = "Cancelled."
            return filled | {self.results: render("found", results=results, series=series, error=error)}

        def save(event: gr.EventData) -> str:
            results = self._find(str(event.key))
            if results and (chosen := results.chosen.get(int(event.slot))) and chosen[1].is_file():
                return str(chosen[1])
            raise gr.Error(_EXPIRED, title="Expired", print_exception=False)

        fields, changed = set(inputs.fields), [self.results, *(each for slot in self.slots for each in slot.fields)]
        self.form.input(open_form, fields, [self.form, self.results], **LIVE)
        self.form.submit(
            work, fields, changed, show_progress_on=self.progress, api_visibility="private", **self.analyses.limits
        ).then(None, js="() => { dispatchEvent(new Event('satquery:searched')); }", **IN_BROWSER)
        file = gr.DownloadButton(visible=False)
        self.form.select(save, None, file, **LIVE).success(None, file, js=SAVE, **IN_BROWSER)

    def form_for(self, inputs: Form, values: Values, replaced: int | None) -> str:
        """It has a date for each empty slot and for the one to be replaced, or for both if both are full."""
        empty = [index for index, slot in enumerate(self.slots) if not values[slot.files]]
        image, zones, named, wanted = None, None, [], len(empty)
        with suppress(SatQueryError):  # Dispatch shows it, and coordinates still work
            state = inputs.state(values)
            image = next((scene.asset for scene in self.pipeline.open_images(state.sources)), None)
            zones = self.pipeline.open_zones(state.zones)
            if state.asks and (decision := state.decide(self.pipeline)).query:
                query = next((step.asked for step in decision.plan.steps if step.asked), decision.query)
                named = [*query.dates, *images_named(query)]
                wanted = 1 if decision.dispatch.wanted in ("vqa", "caption", "grounding") else wanted
        dates = propose_periods(named, image.date if image else None, wanted, dt.datetime.now(dt.UTC).date())
        fields = dict(zip(empty, [*dates, ""], strict=False)) or dict.fromkeys(range(len(self.slots)), "")
        if replaced is not None:
            own = self._assets(values, [replaced])
            fields[replaced] = (own[0].date or "") if len(own) == 1 else ""
        return render(
            "finder",
            dates=dict(sorted(fields.items())),
            filled=fields.keys() - empty,
            image=image if image and image.footprint else None,
            zones=zones if zones and not zones.pixels else None,
            settings=self.pipeline.config.catalogue,
            drawn=secrets.token_hex(4),  # so that the same form opens again after it was closed
        )

    def search(self, state: PageState, form: dict[str, Any], values: Values, progress: Progress) -> _Results:
        dates = _dates(form)
        assets = self._assets(values, {0, 1} - dates.keys())  # those that stay
        area, periods = _area(state, form), periods_of(list(dates.values()), assets)
        area_of(area, self.pipeline.config)  # a mistake is told at once, and takes no place in the queue
        offers = self.analyses.submit(SearchJob(area, periods, days_held(assets)), progress)
        results = _Results(dict(zip(dates, offers, strict=True)))
        with self._lock:
            self._kept[results.key] = results
        return results

    def _series(
        self, state: PageState, form: dict[str, Any], values: Values, progress: Progress
    ) -> tuple[list[Found], dict[Any, Any]]:
        """From the first date to the last, into the first slot that has one."""
        dates, area = _dates(form), _area(state, form)
        periods = [period_of(text) for text in dates.values()]
        period = Period(min(each.start for each in periods), max(each.end for each in periods))
        area_of(area, self.pipeline.config)
        held = days_held(self._assets(values, [1 - min(dates)]))
        got = self.analyses.submit(SeriesJob(area, period, held, self.analyses.new_folder()), progress)
        return [found for found, _ in got], self.slots[min(dates)].holding([str(path) for _, path in got] or None)

    def choose(
        self, results: _Results | None, slot: int, place: int, values: Values, progress: Progress
    ) -> dict[Any, Any]:
        if results is None:
            raise SatQueryError("invalid_option", _EXPIRED)
        found, _ = results.offers[slot].candidates[place]
        if found.date in days_held(self._assets(values, [1 - slot])):  # the slots may have changed since the search
            raise SatQueryError("invalid_option", f"Image {2 - slot} is of {found.date} already; choose another pass.")
        path = self.analyses.submit(DownloadJob(found, self.analyses.new_folder()), progress)
        results.chosen[slot] = place, path
        return self.slots[slot].holding([str(path)])

    def _assets(self, values: Values, slots: Iterable[int]) -> list[Asset]:
        with suppress(SatQueryError):  # its slot shows it
            sources = [source for index in slots if (source := self.slots[index].source(values))]
            return [scene.asset for scene in self.pipeline.open_images(sources)]
        return []

    def _find(self, key: str) -> _Results | None:
        with self._lock:
            return self._kept.get(key)


def _dates(form: dict[str, Any]) -> dict[int, str]:
    dates = {index: text for index in (0, 1) if (text := str(form.get(f"date-{index}", "")).strip())}
    if not dates:
        raise SatQueryError("invalid_option", "No date is given; type one such as 20 May 2024 or May 2024.")
    for index, text in dates.items():
        with as_image(index + 1):
            period_of(text)
    return dates


def _area(state: PageState, form: dict[str, Any]) -> AreaInput:
    """What a visitor types is only ever read as numbers, and never as a path."""
    kind = form.get("kind")
    if kind == "point":
        return parse_place(str(form.get("point", "")), str(form.get("km", "")))
    if kind == "box":
        return parse_place(str(form.get("box", "")))
    if attached := next(iter(state.sources), None) if kind == "image" else state.zones:
        return attached
    raise SatQueryError("invalid_option", "The file that gave the area is no longer attached; give coordinates.")
