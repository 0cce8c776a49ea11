"""The public face of the pipeline."""

import datetime as dt
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from satquery.atomic import check_writable
from satquery.config import ConfigSource, load_config
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.progress import Progress, quiet
from satquery.request import Images, Request
from satquery.saved import PreviousInput, QueryInput
from satquery.schemas import Asset, Decision, Reading, Report
from satquery.sources.catalogue.found import Found
from satquery.sources.given_layers import LayersInput
from satquery.sources.reference.given import Legend
from satquery.sources.source import ImageInput
from satquery.termination import clean_exit_on_signals

if TYPE_CHECKING:
    from satquery.sources.catalogue.area import AreaInput
    from satquery.sources.marks import GivenMarks


class Router:
    """Reads, dispatches and answers with one set of settings. Safe to share between threads.

    `config` is a YAML file or a mapping of the settings to change, `model` a folder made by `satquery train`, and
    `threshold` the confidence from which a reading counts as sure. The model loads on first use.
    """

    def __init__(
        self, config: ConfigSource = None, model: str | Path | None = None, threshold: float | None = None
    ) -> None:
        self._pipeline = Pipeline(load_config(config, model=model, threshold=threshold))

    def interpret(self, question: str) -> Reading:
        """Read a question from its text alone."""
        return self._pipeline.reader.read([question])[0]

    def interpret_many(self, questions: Iterable[str]) -> list[Reading]:
        """Read many questions in one batched pass. Each reads the same as it would alone."""
        if isinstance(questions, str):
            raise SatQueryError("invalid_option", "interpret_many got one string; give it a list, or use interpret.")
        return self._pipeline.reader.read(list(questions))

    @clean_exit_on_signals()
    def find(
        self,
        area: "AreaInput | Found",
        start: str | dt.date,
        end: str | dt.date,
        *,
        monthly: bool = False,
        progress: Progress | None = None,
    ) -> list[Found]:
        """The Sentinel-2 passes over an area, clearest first. It sends the area's box and the dates to the catalogue.

        `area` is west, south, east and north in degrees; a longitude, a latitude and a radius in km; a vector file;
        or an image, for its footprint. `start` and `end` are each a day, a month or a year, and are included.
        With `monthly`, it gives a series: the clearest pass of each month, in order of time.
        """
        from satquery.sources.catalogue.periods import between

        return self._pipeline.find(area, between(start, end), progress or quiet, monthly=monthly)

    @clean_exit_on_signals()
    def inspect(self, image: ImageInput | Found) -> Asset:
        """Say what an image is, with the evidence. Of several dates, it describes the first."""
        first, *later = (scene.asset for scene in self._pipeline.open_images([image]))
        span = [f"It holds {len(later) + 1} dates, from {first.date} to {each.date}." for each in later[-1:]]
        return first.model_copy(update={"warnings": [*span, *first.warnings]})

    @clean_exit_on_signals()
    def route(
        self,
        question: str,
        images: Images = (),
        *,
        force_task: str | None = None,
        query: QueryInput | None = None,
        zones: str | Path | None = None,
        previous: PreviousInput | None = None,
        zone_field: str | None = None,
        reference: ImageInput | None = None,
        reference_legend: Legend | None = None,
        layers: LayersInput | None = None,
    ) -> Decision:
        """Read the question, and decide what can run on the images. Runs nothing.

        `query` is run in place of the question, which is then only a title and may be empty. `zones` is a vector file
        of boundaries, and `zone_field` the field that names them, if not the one that is found. `previous` is the
        Decision or Report that a follow-up such as "and in acres?" amends.
        `reference` is a class map of how the ground usually is, and `reference_legend` says what its codes mean.
        `layers` maps names to the user's own vector files and rasters, such as roads or population.
        """
        request = Request.of(
            question,
            images,
            force_task=force_task,
            query=query,
            zones=zones,
            zone_field=zone_field,
            previous=previous,
            reference=reference,
            reference_legend=reference_legend,
            layers=layers,
        )
        return self._pipeline.decide(request)

    @clean_exit_on_signals()
    def ask(
        self,
        question: str,
        images: Images,
        *,
        force_task: str | None = None,
        query: QueryInput | None = None,
        zones: str | Path | None = None,
        previous: PreviousInput | None = None,
        out: str | Path | None = None,
        sensitivity: float | None = None,
        min_region_px: int | None = None,
        progress: Progress | None = None,
        zone_field: str | None = None,
        reference: ImageInput | None = None,
        reference_legend: Legend | None = None,
        marks: "GivenMarks | None" = None,
        layers: LayersInput | None = None,
    ) -> Report:
        """Route the question and run its plan.

        Files are written only with `out`, in a new folder under it. `sensitivity` runs from 0 (mark less) to 1 (mark
        more). `progress` is called with the share that is done and a message. `marks` teach the map: a list of
        Marks, or a vector file with a `label` field.
        """
        if out is not None:
            check_writable(Path(out), folder=True)
        request = Request.of(
            question,
            images,
            force_task=force_task,
            query=query,
            zones=zones,
            zone_field=zone_field,
            previous=previous,
            reference=reference,
            reference_legend=reference_legend,
            layers=layers,
            marks=marks,
            sensitivity=sensitivity,
            min_region_px=min_region_px,
        )
        return self._pipeline.answer(request, out, progress or quiet)
