"""Real example scenes: downloaded into the cache on request, and never otherwise."""

import datetime as dt
from hashlib import sha256
from pathlib import Path

import rasterio
from pydantic import BaseModel, TypeAdapter

from satquery.atomic import atomic_path, unwritable
from satquery.errors import SatQueryError
from satquery.locations import CONFIGS, cache_folder
from satquery.progress import Progress, part_of, quiet

CATALOGUE = CONFIGS / "samples.json"
_TIMEOUT_SECONDS = 15


class SampleFile(BaseModel, frozen=True):
    name: str
    url: str
    sha256: str
    bytes: int


class EnviSample(BaseModel, frozen=True):
    """A downloaded ENVI file, and what its GeoTIFF should say of it."""

    name: str
    date: dt.date
    bands: tuple[str, ...]


class Image(BaseModel, frozen=True):
    name: str
    envi: EnviSample | None = None  # without it, the image is the download of the same name


class Sample(BaseModel, frozen=True):
    name: str
    label: str
    title: str
    question: str
    credit: str
    terms: str
    images: tuple[Image, ...]
    files: tuple[SampleFile, ...]

    def paths(self) -> tuple[Path, ...]:
        return tuple(samples_folder() / self.name / image.name for image in self.images)

    def is_cached(self) -> bool:
        """An image takes its name only once it is whole and checked, so being there is enough."""
        try:
            return all(path.is_file() for path in self.paths())
        except OSError:
            return False


def catalogue() -> list[Sample]:
    return TypeAdapter(list[Sample]).validate_json(CATALOGUE.read_bytes())


def samples_folder() -> Path:
    return cache_folder("samples")


def download_samples(progress: Progress = quiet) -> list[Sample]:
    """Fetch what is missing or damaged. With everything in place, this uses no network."""
    samples = catalogue()
    try:
        for index, sample in enumerate(samples):
            _install(sample, part_of(progress, index, len(samples)))
    except OSError as error:
        raise unwritable(samples_folder(), error) from error
    return samples


def _install(sample: Sample, progress: Progress) -> None:
    folder = samples_folder() / sample.name
    folder.mkdir(parents=True, exist_ok=True)
    for index, file in enumerate(sample.files):
        progress(index / len(sample.files), f"Downloading {sample.label}")
        _fetch(file, folder / file.name)
    for image in sample.images:
        if image.envi:
            _convert(image.envi, folder / image.name)


def _fetch(file: SampleFile, path: Path) -> None:
    import requests  # slow to import, and most runs never download

    if path.is_file() and sha256(path.read_bytes()).hexdigest() == file.sha256:
        return
    try:
        reply = requests.get(file.url, timeout=_TIMEOUT_SECONDS)
    except requests.RequestException as error:
        raise _download_error(file, "its server cannot be reached", "connect to the internet and try again") from error
    if not reply.ok:
        raise _download_error(file, f"its server answered {reply.status_code}", "try again later")
    if sha256(reply.content).hexdigest() != file.sha256:
        raise _download_error(file, "what arrived has the wrong checksum", "try again on another network")
    with atomic_path(path) as scratch:
        scratch.write_bytes(reply.content)


def _download_error(file: SampleFile, cause: str, fix: str) -> SatQueryError:
    return SatQueryError(
        "download_failed",
        f"The sample file {file.name} was not downloaded, because {cause}; {fix}, or use the synthetic examples.",
    )


def _convert(envi: EnviSample, target: Path) -> None:
    """SatQuery opens no format that points at other files, as an ENVI header does."""
    with (
        rasterio.open(target.with_name(envi.name), driver="ENVI") as source,
        atomic_path(target) as scratch,
        rasterio.open(scratch, "w", **source.meta | {"driver": "GTiff", "compress": "deflate"}) as copy,
    ):
        copy.write(source.read())
        copy.descriptions = envi.bands
        copy.update_tags(ACQUISITION_DATE=envi.date.isoformat())
