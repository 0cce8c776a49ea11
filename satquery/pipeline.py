"""The one path from a question and images to a result, behind the API, the CLI and the app."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from satquery.config import Config, load_config
from satquery.dispatch.about import with_facts
from satquery.dispatch.decide import decide
from satquery.dispatch.inputs import Inputs
from satquery.dispatch.obstacles import with_obstacles
from satquery.dispatch.picks import picked, read_as
from satquery.errors import SatQueryError
from satquery.labels import Capability
from satquery.progress import Progress, quiet
from satquery.query.model import Query
from satquery.reading.attached import NOTHING, Attached, names_of
from satquery.reading.question import check_title
from satquery.request import Images, Request, list_images
from satquery.saved import query_of
from satquery.schemas import Decision, Report
from satquery.sources.catalogue.found import Found, cut_of
from satquery.sources.given_layers import GivenLayer
from satquery.sources.reference.given import GivenReference
from satquery.sources.source import Source
from satquery.sources.vectors.upload import ZonesUpload

if TYPE_CHECKING:
    from satquery.present.first_look import FirstLook
    from satquery.reading.reader import Reader
    from satquery.reading.understanding import Understanding
    from satquery.runner import Runner
    from satquery.sources.catalogue.area import AreaInput
    from satquery.sources.catalogue.periods import Period
    from satquery.sources.marks import GivenMarks
    from satquery.sources.reference.opening import Reference
    from satquery.sources.scene import Scene
    from satquery.sources.user_layers import RasterLayer, VectorLayer
    from satquery.sources.zones import Zones


_SETTINGS = ("sensitivity", "min_region_px")  # the fields of a Request that replace the config's


class Pipeline:
    """Heavy libraries are imported where they are first needed, so that a text-only call starts fast."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._reader: Reader | None = None
        self._runner: Runner | None = None
        self._lock = threading.Lock()

    @property
    def reader(self) -> "Reader":
        with self._lock:
            if self._reader is None:
                from satquery.reading.reader import Reader

                self._reader = Reader(self.config)
            return self._reader

    @property
    def runner(self) -> "Runner":
        with self._lock:
            if self._runner is None:
                from satquery.runner import Runner

                self._runner = Runner(self.config)
            return self._runner

    def find(
        self, area: "AreaInput | Found", period: "Period", progress: Progress = quiet, *, monthly: bool = False
    ) -> list[Found]:
        from satquery.sources.catalogue.area import area_of
        from satquery.sources.catalogue.monthly import clearest_by_month
        from satquery.sources.catalogue.search import search

        ground = cut_of(area).area if isinstance(area, Found) else area_of(area, self.config)
        return (clearest_by_month if monthly else search)(ground, period, self.config, progress)

    def open(self, request: Request, progress: Progress = quiet) -> Inputs:
        changed = {name: value for name in _SETTINGS if (value := getattr(request, name)) is not None}
        settings = load_config(self.config, analysis=changed).analysis if changed else self.config.analysis
        zones, reference = self.open_zones(request.zones, request.zone_field), self.open_reference(request.reference)
        layers = self.open_layers(request.layers)
        scenes, given = self._open_images(request.images, progress)  # last, since it may download
        said = dict.fromkeys([*request.labels, *self._labels(request.marks, scenes)])
        labels = tuple(label for label in said if isinstance(label, str))
        return Inputs(scenes, zones, reference, request.marks, labels, True in said, settings, layers, given)

    def open_images(self, images: Images, progress: Progress = quiet) -> list["Scene"]:
        """A series is in order of time, however it was given."""
        return self._open_images(images, progress)[0]

    def _open_images(self, images: Images, progress: Progress) -> tuple[list["Scene"], list[tuple[int, ...]]]:
        if not (listed := list_images(images)):
            return [], []
        from satquery.sources.series import open_all

        sources = [Source(image.download(progress)) if isinstance(image, Found) else image for image in listed]
        return open_all(sources, self.config.limits, progress)

    def open_zones(self, path: str | os.PathLike[str] | None, field: str | None = None) -> "Zones | None":
        """An upload brings its own `field`."""
        if path is None:
            return None
        from satquery.sources.zones import open_zones

        return open_zones(path, self.config.limits, path.field if isinstance(path, ZonesUpload) else field)

    def open_reference(self, given: GivenReference | None) -> "Reference | None":
        if given is None:
            return None
        from satquery.sources.reference.opening import open_reference

        return open_reference(given, self.config.limits)

    def open_layers(self, given: Sequence[GivenLayer]) -> dict[str, "VectorLayer | RasterLayer"]:
        if not given:
            return {}
        from satquery.sources.user_layers import open_layers

        return open_layers(given, self.config.limits)

    def _labels(self, marks: "GivenMarks | None", scenes: Sequence["Scene"]) -> list[str | bool | None]:
        """What the marks say. A fault in them is raised later, when it is known which image they lie on."""
        if marks is None:
            return []
        from satquery.sources.marks import read_marks

        for scene in scenes:
            with suppress(SatQueryError):
                read = read_marks(marks, scene.grid, self.config.limits)
                return [mark.label for mark in read]
        return []

    def understand(
        self,
        question: str,
        threshold: float | None = None,
        *,
        queries: Sequence[Query] = (),
        attached: Attached = NOTHING,
        previous: Decision | None = None,
    ) -> "Understanding":
        """With `queries`, the question is only a title, and is not read."""
        from satquery.reading.understanding import Previous, given

        if queries:
            check_title(question)
            return given(queries, threshold or self.config.threshold or self.config.calibration.reference_threshold)
        last = None
        if previous is not None:
            earlier = query_of(previous, lambda words: self.reader.read([words])[0].query)
            last = Previous(earlier, previous.question, previous.dispatch.wanted == "optical_sar") if earlier else None
        return self.reader.understand([question], threshold, attached, last)[0]

    def apply_pick(self, meant: "Understanding", pick: Capability, question: str) -> "Understanding | None":
        """What the words mean once one of their likely tasks is picked. None if they cannot mean it."""
        from satquery.reading.understanding import Understanding, given

        if not (queries := picked(meant.queries, pick, question)):
            return None
        task = read_as(pick)
        settled = {"task": task, "candidates": [task], "also": meant.reading.also}
        reading = given(queries, meant.reading.threshold).reading.model_copy(update=settled)
        return Understanding(reading, queries, amends=meant.amends)

    def decide(self, request: Request) -> Decision:
        """Read the question, and say what will run. Runs nothing."""
        return self._decide(request, self.open(request))

    def _decide(self, request: Request, inputs: Inputs) -> Decision:
        scenes, zones, reference = inputs.scenes, inputs.zones, inputs.reference
        meant = self.understand(
            request.question,
            request.threshold,
            queries=request.queries,
            attached=names_of(
                zones.names if zones else (), inputs.labels, inputs.layers, reference.class_names if reference else ()
            ),
            previous=request.previous,
        )
        pair = None
        if request.pick and not request.queries:
            meant = self.apply_pick(meant, request.pick, request.question) or meant
        if len(scenes) == 2:
            from satquery.sources.pairs import relate

            pair = relate(*scenes)
        title = request.question.encode("utf-8", "replace").decode()  # a lone surrogate could not be written as JSON
        assets, name = [scene.asset for scene in scenes], reference.name if reference else None
        decision = decide(title, meant.reading, meant.queries, assets, pair, self.config, request.force_task, name)
        for step in decision.plan.steps:
            grid = scenes[step.asset_indices[0]].grid
            if zones:
                zones.on(grid)  # refuses zones that miss the image
            if reference:
                reference.require_on(grid)
            for layer in inputs.layers.values():
                layer.require_on(grid)
        files = {"zones": zones.name if zones else None, "layers": {n: each.file for n, each in inputs.layers.items()}}
        decision = with_facts(decision.model_copy(update=files), self.config)
        return with_obstacles(decision, inputs, self.config.vision).model_copy(update={"amends": meant.amends})

    def answer(
        self,
        request: Request,
        out: str | Path | None = None,
        progress: Progress = quiet,
        decision: Decision | None = None,
    ) -> Report:
        """Decide and run. A worker is handed `decision`, which is `decide(request)`, so that it loads no reader."""
        inputs = self.open(request, progress)
        return self.runner.run(
            decision or self._decide(request, inputs), inputs, None if out is None else Path(out), progress
        )

    def first_look(self, request: Request) -> "FirstLook | None":
        """A coarse map of the plan's first step, if its images are large."""
        if request.marks:  # they lie on the exact grid
            return None
        inputs = self.open(request)
        return self.runner.first_look(self._decide(request, inputs), inputs)
