"""The one way to open an image. Recent ones are kept, so a new question or correction reads no pixels."""

import threading
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from cachetools import LRUCache
from rasterio.errors import NotGeoreferencedWarning

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources.assembly import assemble
from satquery.sources.band_set import BandSet
from satquery.sources.cores import one_blas_thread
from satquery.sources.files.bundle import Files, list_files
from satquery.sources.files.formats import MEGABYTE, unreadable
from satquery.sources.files.version import version_of
from satquery.sources.scene import Scene
from satquery.sources.source import ImageInput, Source, as_source
from satquery.sources.survey import PixelSurvey, survey

MAX_IMAGES = 8
_MAX_BYTES = 768 * MEGABYTE
_MAX_CORRECTIONS = 2  # kept for each image

# Asset.evidence says so already. The filter is process-wide because catch_warnings is not thread-safe.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    survey: PixelSurvey | None = None
    scenes: LRUCache[Source, Scene] = field(default_factory=lambda: LRUCache(_MAX_CORRECTIONS))
    date: str | None = None  # the correction under which it was read


def _weight(entry: _Entry) -> float:
    """Its bytes, kept within limits: no more than MAX_IMAGES stay, and a pair never push each other out."""
    if entry.survey is None:
        return 0
    decoded = sum(raster.memory for raster in entry.survey.band_set.rasters)
    size = decoded + (1 + _MAX_CORRECTIONS) * entry.survey.values.nbytes
    return min(max(size, _MAX_BYTES / MAX_IMAGES), _MAX_BYTES / 2)


_lock = threading.Lock()
_entries: LRUCache[Hashable, _Entry] = LRUCache(_MAX_BYTES, _weight)


def open_scene(image: ImageInput, limits: Limits) -> Scene:
    source = as_source(image)
    try:
        return _open(source, limits)
    except OSError as error:
        cause = f"cannot be read ({error.strerror or 'input or output error'})"
        raise unreadable(source.title, cause, "check the path, its permissions and the free disk space") from error


def clear_cache() -> None:
    """Forget every image. An archive's unpacked files go once no Scene uses them."""
    with _lock:
        _entries.clear()


def _open(source: Source, limits: Limits) -> Scene:
    files = list_files(source, limits)
    key = limits, tuple(files.items()), version_of(files)
    # A date is only a label, unless the file holds several: then each has an entry of its own.
    scene = _cached_scene((key, source.variable), files, source, limits)
    scene = scene or _cached_scene((key, source.variable, source.date), files, source, limits)
    assert scene is not None
    return scene


def _cached_scene(key: Hashable, files: Files, source: Source, limits: Limits) -> Scene | None:
    """The scene, or None if the entry holds another date of a series."""
    with _lock:
        entry = _entries.setdefault(key, _Entry())
    # One lock per image: two callers share one read, and a slow image holds up no other.
    with entry.lock:
        if entry.survey is None:
            try:
                with one_blas_thread():
                    entry.survey = survey(_band_set(files, source, limits))
                entry.date = source.date
            finally:
                with _lock:  # an entry is weighed when it is put in
                    _entries.pop(key, None)
                    if entry.survey is not None:
                        _entries[key] = entry
        if entry.date != source.date and any(len(raster.header.dates) > 1 for raster in entry.survey.band_set.rasters):
            return None
        if source not in entry.scenes:
            with one_blas_thread():
                entry.scenes[source] = Scene(entry.survey, source, list(files), limits)
        return entry.scenes[source]


def _band_set(files: Files, source: Source, limits: Limits) -> BandSet:
    band_set = assemble(files, source.title, limits)
    headers = [raster.header for raster in band_set.rasters]
    if source.variable and not any(header.variables for header in headers):
        raise SatQueryError("invalid_option", f"{source.title} is not a NetCDF file; leave the variable out.")
    warnings = dict.fromkeys(warning for header in headers for warning in header.warnings)
    return replace(band_set, warnings=(*warnings, *band_set.warnings))
