"""The one way to open an image. Recent ones are kept, so a new question or correction reads no pixels."""

import threading
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from cachetools import LRUCache
from rasterio.errors import NotGeoreferencedWarning

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.progress import Progress, quiet
from satquery.sources.cores import on_two_cores, one_blas_thread
from satquery.sources.dated_files import Part, parts_of
from satquery.sources.files.bundle import Files, list_files
from satquery.sources.files.formats import MEGABYTE, unreadable
from satquery.sources.files.version import version_of
from satquery.sources.scene import Scene
from satquery.sources.source import ImageInput, Source, as_source
from satquery.sources.surveyed import Surveyed

MAX_IMAGES = 8
_MAX_LIGHT = 2000  # dates of a series that are given one by one
_MAX_BYTES = 768 * MEGABYTE
_MAX_CORRECTIONS = 2  # kept for each image

# Asset.evidence says so already. The filter is process-wide because catch_warnings is not thread-safe.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    images: list[tuple[Part, Surveyed]] = field(default_factory=list)
    scenes: LRUCache[Source, list[Scene]] = field(default_factory=lambda: LRUCache(_MAX_CORRECTIONS))
    date: str | None = None  # the correction under which it was read


def _weight(entry: _Entry) -> float:
    """Its bytes, kept within limits: no more than MAX_IMAGES stay, and a pair never push each other out."""
    decoded = sum(raster.memory for part, _ in entry.images for raster in part.band_set.rasters)
    size = decoded + (1 + _MAX_CORRECTIONS) * sum(each.bytes for _, each in entry.images if not each.light)
    least = _MAX_BYTES / (MAX_IMAGES if len(entry.images) != 1 or not entry.images[0][1].light else _MAX_LIGHT)
    return min(max(size, least), _MAX_BYTES / 2) if entry.images else 0


_lock = threading.Lock()
_entries: LRUCache[Hashable, _Entry] = LRUCache(_MAX_BYTES, _weight)


def open_scene(image: ImageInput, limits: Limits) -> Scene:
    """The first, if it holds several dates."""
    return open_scenes(image, limits)[0]


def open_scenes(image: ImageInput, limits: Limits, progress: Progress = quiet, *, light: bool = False) -> list[Scene]:
    """One for each date that it holds. With `light`, it is one of a series."""
    source = as_source(image)
    try:
        return _open(source, limits, progress, light)
    except OSError as error:
        cause = f"cannot be read ({error.strerror or 'input or output error'})"
        raise unreadable(source.title, cause, "check the path, its permissions and the free disk space") from error


def clear_cache() -> None:
    """Forget every image. An archive's unpacked files go once no Scene uses them."""
    with _lock:
        _entries.clear()


def _open(source: Source, limits: Limits, progress: Progress, light: bool) -> list[Scene]:
    files = list_files(source, limits)
    key = limits, light, tuple(files.items()), version_of(files), source.variable
    # A date is only a label, unless the files hold several: then each has an entry of its own.
    for own in (key, (key, source.date)):
        with _lock:
            entry = _entries.setdefault(own, _Entry())
        # One lock per image: two callers share one read, and a slow image holds up no other.
        with entry.lock, one_blas_thread():
            if not entry.images:
                try:
                    _fill(entry, _parts(files, source, limits), source, progress, light)
                finally:
                    with _lock:  # an entry is weighed when it is put in
                        _entries.pop(own, None)
                        if entry.images:
                            _entries[own] = entry
            band_set = entry.images[0][0].band_set
            several = band_set.of_several or any(len(raster.header.dates) > 1 for raster in band_set.rasters)
            if entry.date == source.date or not several:
                if source not in entry.scenes:
                    entry.scenes[source] = [_scene(*image, source) for image in entry.images]
                return entry.scenes[source]
    raise AssertionError("unreachable")


def _fill(entry: _Entry, parts: list[Part], source: Source, progress: Progress, light: bool) -> None:
    """Each date is identified while its survey is at hand."""

    def opened(number: int) -> tuple[Surveyed, Scene]:
        if len(parts) > 1:
            progress(0, f"Opening date {number + 1} of {len(parts)}")
        surveyed = Surveyed(parts[number].band_set, light=light or len(parts) > 1)
        return surveyed, _scene(parts[number], surveyed, source)

    surveys, scenes = zip(*on_two_cores(opened, range(len(parts))), strict=True)
    entry.images, entry.scenes[source], entry.date = list(zip(parts, surveys, strict=True)), list(scenes), source.date


def _scene(part: Part, surveyed: Surveyed, source: Source) -> Scene:
    own = source.corrected({"name": part.title, "paths": part.files}) if part.title else source
    return Scene(surveyed, own, part.files)


def _parts(files: Files, source: Source, limits: Limits) -> list[Part]:
    parts = []
    for part in parts_of(files, source.title, limits):
        headers = [raster.header for raster in part.band_set.rasters]
        if source.variable and not any(header.variables for header in headers):
            raise SatQueryError("invalid_option", f"{source.title} is not a NetCDF file; leave the variable out.")
        warnings = dict.fromkeys(warning for header in headers for warning in header.warnings)
        parts.append(part._replace(band_set=replace(part.band_set, warnings=(*warnings, *part.band_set.warnings))))
    return parts
