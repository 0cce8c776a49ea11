"""The jobs that a worker can be given. Each is pickled, and so is what it gives back."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Protocol, TypeVar

from satquery.atomic import atomic_path
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.markup import data_uri
from satquery.progress import Progress, part_of
from satquery.request import Request
from satquery.schemas import Decision, Report
from satquery.sources.catalogue.area import AreaInput
from satquery.sources.catalogue.cutout import thumbnails
from satquery.sources.catalogue.found import Found, cut_of
from satquery.sources.catalogue.periods import Period
from satquery.sources.source import Source

Output = TypeVar("Output", covariant=True)
MOST_OFFERED = 8


class Job(Protocol[Output]):
    @property
    def sources(self) -> list[Source]:
        """The images that it opens."""

    def run(self, pipeline: Pipeline, progress: Progress) -> Output: ...


@dataclass(frozen=True)
class AnswerJob:
    request: Request
    decision: Decision  # made from it by the server, which has the reader
    out: Path

    @property
    def sources(self) -> list[Source]:
        return [image for image in self.request.images if isinstance(image, Source)]

    def run(self, pipeline: Pipeline, progress: Progress) -> Report:
        return pipeline.answer(self.request, self.out, progress, self.decision)


@dataclass(frozen=True)
class Offer:
    """The best passes of one period, or why there are none."""

    period: Period
    candidates: list[tuple[Found, str | None]]  # each with its thumbnail
    count: int = 0  # of all that were found
    error: str | None = None


@dataclass(frozen=True)
class SearchJob:
    area: AreaInput
    periods: list[Period]
    held: list[str]  # the days of attached images, which are not offered again
    sources: list[Source] = field(default_factory=list)

    def run(self, pipeline: Pipeline, progress: Progress) -> list[Offer]:
        parts = [part_of(progress, number, len(self.periods)) for number in range(len(self.periods))]
        return [self._offer(pipeline, period, part) for period, part in zip(self.periods, parts, strict=True)]

    def _offer(self, pipeline: Pipeline, period: Period, progress: Progress) -> Offer:
        try:
            found = pipeline.find(self.area, period, part_of(progress, 0, 2))
        except SatQueryError as error:
            if error.code != "no_imagery":
                raise
            return Offer(period, [], error=error.message)
        if not (found := [each for each in found if each.date not in self.held]):
            return Offer(period, [], error="The only pass is of the attached image's own day; give another date.")
        best, pictures = found[:MOST_OFFERED], []
        with suppress(SatQueryError):  # a pass can be chosen without its picture
            for picture in thumbnails([cut_of(each) for each in best], part_of(progress, 1, 2)):
                pictures.append(data_uri(picture) if picture else None)
        return Offer(period, list(zip_longest(best, pictures)), len(found))


@dataclass(frozen=True)
class DownloadJob:
    found: Found
    folder: Path
    sources: list[Source] = field(default_factory=list)

    def run(self, pipeline: Pipeline, progress: Progress) -> Path:
        """A copy, which expires as an upload does, whatever becomes of the cache."""
        cached = self.found.download(progress)
        with atomic_path(self.folder / cached.name) as scratch:
            shutil.copyfile(cached, scratch)
        return self.folder / cached.name


@dataclass(frozen=True)
class SeriesJob:
    area: AreaInput
    period: Period
    held: list[str]
    folder: Path
    sources: list[Source] = field(default_factory=list)

    def run(self, pipeline: Pipeline, progress: Progress) -> list[tuple[Found, Path]]:
        found = pipeline.find(self.area, self.period, part_of(progress, 0, 2), monthly=True)
        found, rest = [each for each in found if each.date not in self.held], part_of(progress, 1, 2)
        return [
            (each, DownloadJob(each, self.folder).run(pipeline, part_of(rest, number, len(found))))
            for number, each in enumerate(found)
        ]
