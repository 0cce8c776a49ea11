"""The one path from a question and images to a result, behind the API, the CLI and the app."""

import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from satquery.config import AnalysisSettings, Config, load_config
from satquery.dispatch.decide import asked_in, decide
from satquery.dispatch.picks import picked, read_as
from satquery.errors import SatQueryError, one_of
from satquery.labels import CAPABILITIES, Capability
from satquery.progress import Progress, never_back, part_of, quiet
from satquery.query.model import Query
from satquery.reading.question import check_title, clean_question
from satquery.schemas import Decision, Report
from satquery.sources.catalogue.found import Found, cut_of
from satquery.sources.files.sidecars import is_sidecar, with_sidecars
from satquery.sources.reference.given import GivenReference
from satquery.sources.source import ImageInput, Source
from satquery.sources.vectors.upload import ZonesUpload

if TYPE_CHECKING:
    from satquery.analysis.cache import MapCache
    from satquery.analysis.site import Site
    from satquery.methods.vision.models import Vision
    from satquery.present.first_look import FirstLook
    from satquery.reading.reader import Reader
    from satquery.reading.understanding import Understanding
    from satquery.sources.catalogue.area import AreaInput
    from satquery.sources.catalogue.periods import Period
    from satquery.sources.marks import GivenMarks
    from satquery.sources.reference.opening import Reference
    from satquery.sources.scene import Scene
    from satquery.sources.zones import Zones

Images = Iterable[ImageInput | Found] | ImageInput | Found | None


class Pipeline:
    """Heavy libraries are imported where they are first needed, so that a text-only call starts fast."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._reader: Reader | None = None
        self._vision: Vision | None = None
        self._cache: MapCache | None = None
        self._lock = threading.Lock()

    @property
    def reader(self) -> "Reader":
        with self._lock:
            if self._reader is None:
                from satquery.reading.reader import Reader

                self._reader = Reader(self.config)
            return self._reader

    def find(self, area: "AreaInput | Found", period: "Period", progress: Progress = quiet) -> list[Found]:
        from satquery.sources.catalogue.area import area_of
        from satquery.sources.catalogue.search import search

        ground = cut_of(area).area if isinstance(area, Found) else area_of(area, self.config)
        return search(ground, period, self.config, progress)

    def open(self, images: Images, progress: Progress = quiet) -> list["Scene"]:
        listed = [images] if isinstance(images, str | Path | Source | Found) else list(images or ())
        paths = [Path(image) for image in listed if isinstance(image, str | Path) and image]
        if len(paths) == len(listed) and any(is_sidecar(path.name) for path in paths):
            listed = [Source(files) for files in with_sidecars(paths)]
        if len(listed) > 2:
            raise SatQueryError(
                "too_many_images",
                f"{len(listed)} images were given; give at most two, with the band files of one image in one folder.",
            )
        if not listed:
            return []
        from satquery.sources.cores import on_two_cores
        from satquery.sources.opener import open_scene

        files = [image.download(progress) if isinstance(image, Found) else image for image in listed]
        return on_two_cores(lambda image: open_scene(image, self.config.limits), files)

    def open_zones(self, path: str | os.PathLike[str] | None, field: str | None = None) -> "Zones | None":
        """An upload brings its own `field`."""
        if path is None:
            if field:
                raise SatQueryError("invalid_option", "A zone field was given without zones; give the zones file too.")
            return None
        from satquery.sources.zones import open_zones

        return open_zones(path, self.config.limits, path.field if isinstance(path, ZonesUpload) else field)

    def open_reference(self, given: GivenReference | None) -> "Reference | None":
        if given is None:
            return None
        from satquery.sources.reference.opening import open_reference

        return open_reference(given, self.config.limits)

    def labels_in(self, marks: "GivenMarks | None", scenes: Sequence["Scene"]) -> list[str]:
        """The covers that marks name. A fault in them is raised later, when it is known which image they lie on."""
        if marks is None:
            return []
        from satquery.sources.marks import read_marks

        for scene in scenes:
            with suppress(SatQueryError):
                read = read_marks(marks, scene.grid, self.config.limits)
                return [mark.label for mark in read if isinstance(mark.label, str)]
        return []

    def understand(
        self,
        question: str,
        threshold: float | None = None,
        *,
        queries: Sequence[Query] = (),
        places: Sequence[str] = (),
        previous: Decision | None = None,
        reference: bool = False,
        labels: Sequence[str] = (),
    ) -> "Understanding":
        """With `queries`, the question is only a title, and is not read. `reference` says that one is attached.

        `labels` are the covers that marks name.
        """
        from satquery.reading.own_classes import disguise
        from satquery.reading.understanding import Previous, given

        if queries:
            check_title(question)
            return given(queries, threshold or self.config.threshold or self.config.calibration.reference_threshold)
        last = None
        if previous is not None:
            # A report from before there were queries has only its words to go by.
            earlier = asked_in(previous) or (previous.question and self.reader.read([previous.question])[0].query)
            last = Previous(earlier, previous.question, previous.dispatch.wanted == "optical_sar") if earlier else None
        worded = disguise(clean_question(question) if labels else question, labels, places)
        return worded.restored(self.reader.understand([worded.text], threshold, places, last, reference=reference)[0])

    def settle(self, meant: "Understanding", pick: Capability, question: str) -> "Understanding | None":
        """What the words mean once one of their likely tasks is picked. None if they cannot mean it."""
        from satquery.reading.understanding import Understanding, given

        if not (queries := picked(meant.queries, pick, question)):
            return None
        task = read_as(pick)
        settled = {"task": task, "candidates": [task], "also": meant.reading.also}
        reading = given(queries, meant.reading.threshold).reading.model_copy(update=settled)
        return Understanding(reading, queries, amends=meant.amends)

    def decide(
        self,
        question: str,
        scenes: Sequence["Scene"],
        force_task: str | None = None,
        threshold: float | None = None,
        *,
        queries: Sequence[Query] = (),
        zones: "Zones | None" = None,
        previous: Decision | None = None,
        pick: Capability | None = None,
        reference: "Reference | None" = None,
        labels: Sequence[str] = (),
    ) -> Decision:
        forced = None if force_task is None else one_of(force_task, CAPABILITIES, "task")
        places = zones.names if zones else ()
        meant = self.understand(
            question,
            threshold,
            queries=queries,
            places=places,
            previous=previous,
            reference=reference is not None,
            labels=labels,
        )
        pair = None
        if pick and not queries:
            meant = self.settle(meant, pick, question) or meant
        if len(scenes) == 2:
            from satquery.sources.pairs import relate

            pair = relate(*scenes)
        title = question.encode("utf-8", "replace").decode()  # a lone surrogate could not be written as JSON
        assets, usual = [scene.asset for scene in scenes], reference.name if reference else None
        decision = decide(title, meant.reading, meant.queries, assets, pair, self.config, forced, usual)
        for step in decision.plan.steps if zones else ():
            assert zones
            zones.on(scenes[step.asset_indices[0]].grid)  # refuses zones that miss the image
        for step in decision.plan.steps if reference else ():
            assert reference
            reference.require_on(scenes[step.asset_indices[0]].grid)
        return decision.model_copy(update={"amends": meant.amends})

    def answer(
        self,
        decision: Decision,
        scenes: Sequence["Scene"],
        out: str | Path | None = None,
        progress: Progress = quiet,
        zones: "Zones | None" = None,
        reference: "Reference | None" = None,
        marks: "GivenMarks | None" = None,
        **settings: float | None,
    ) -> Report:
        """Run the plan. `settings` that are not None replace those of the config's analysis section."""
        from satquery.present.report import report_on
        from satquery.sources.marks import read_marks

        analysis = self._settings(settings)
        sites = self._sites(decision, scenes, zones, reference, analysis, progress)
        if marks is not None:
            sites = [replace(site, marks=read_marks(marks, site.grid, self.config.limits)) for site in sites]
        used = analysis.model_dump(exclude={"cache_mb"})
        assert self._cache is not None
        return report_on(decision, sites, scenes, self._cache, used, None if out is None else Path(out), progress)

    def first_look(
        self,
        decision: Decision,
        scenes: Sequence["Scene"],
        zones: "Zones | None" = None,
        reference: "Reference | None" = None,
        **settings: float | None,
    ) -> "FirstLook | None":
        """A coarse map of the plan's first step, if its images are large."""
        from satquery.methods.vision.models import Vision
        from satquery.present.first_look import first_look

        sites = self._sites(decision, scenes, zones, reference, self._settings(settings), quiet)
        no_models = Vision(self.config.vision.model_copy(update={"enabled": False}))
        return first_look(sites[0], no_models) if sites else None

    def _settings(self, given: dict[str, float | None]) -> AnalysisSettings:
        changed = {name: value for name, value in given.items() if value is not None}
        return load_config(self.config, analysis=changed).analysis if changed else self.config.analysis

    def _sites(
        self,
        decision: Decision,
        scenes: Sequence["Scene"],
        zones: "Zones | None",
        reference: "Reference | None",
        analysis: AnalysisSettings,
        progress: Progress,
    ) -> list["Site"]:
        from satquery.analysis.cache import MapCache
        from satquery.analysis.site import Site
        from satquery.methods.vision.models import Vision

        with self._lock:
            vision = self._vision = self._vision or Vision(self.config.vision)
            cache = self._cache = self._cache or MapCache(analysis.cache_mb)
        steps = decision.plan.steps
        parts = [never_back(part_of(progress, number, len(steps))) for number in range(len(steps))]
        return [
            Site(decision, step, scenes, zones, analysis, vision, cache, part, reference)
            for step, part in zip(steps, parts, strict=True)
        ]
