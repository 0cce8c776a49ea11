"""Opening the user's own layers: points, lines, polygons and rasters."""

import threading
from collections.abc import Hashable, Sequence
from pathlib import Path

from cachetools import LRUCache, cached

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources.files.bundle import Files, list_files
from satquery.sources.files.version import version_of
from satquery.sources.given_layers import GivenLayer, with_other_layers
from satquery.sources.raster_layer import RasterLayer, open_raster_layer
from satquery.sources.source import Source
from satquery.sources.vector_layer import LayerFeatures, VectorLayer, open_vector_layer
from satquery.sources.vectors.features import Fault, beside
from satquery.sources.vectors.formats import is_vector

__all__ = ["LayerFeatures", "RasterLayer", "VectorLayer", "open_layer", "open_layers"]


def open_layers(layers: Sequence[GivenLayer], limits: Limits) -> dict[str, VectorLayer | RasterLayer]:
    if len(layers) > limits.max_layers:
        cause = f"{len(layers):,} layers were given, over {limits.max_layers} (limits.max_layers)"
        raise SatQueryError("invalid_option", f"{cause}; give only those needed.")
    try:
        return {each.name: open_layer(each, limits) for each in layers}
    except SatQueryError as error:
        error.choices = [with_other_layers(each, layers) for each in error.choices]
        raise


def open_layer(given: GivenLayer, limits: Limits) -> VectorLayer | RasterLayer:
    """The same object for as long as the file stays the same, so that it can be part of a cache's key."""
    path = Path(given.path).absolute()
    try:
        if not path.is_file():
            if given.upload:
                raise Fault("is no longer on the server; attach it again")
            raise Fault(f"{'is no file' if path.exists() else 'does not exist'}; give a vector file or a raster")
        if not path.stat().st_size:
            raise Fault("is empty; export it again")
        if is_vector(path):
            paths = (path,) if given.upload else (path, *beside(path))
            return _vector(given, paths, version_of(paths), limits)
        files = list_files(Source(path), limits)
        return _raster(given, files, version_of(files), limits)
    except Fault as fault:
        raise given.refusal(str(fault)) from None
    except OSError as error:
        raise given.refusal(f"cannot be read ({error.strerror}); give a file that can") from None


@cached(LRUCache(16), lock=threading.Lock())
def _vector(given: GivenLayer, paths: tuple[Path, ...], _version: Hashable, limits: Limits) -> VectorLayer:
    return open_vector_layer(given, paths, limits)


@cached(LRUCache(16), key=lambda given, _, version, limits: (given, version, limits), lock=threading.Lock())
def _raster(given: GivenLayer, files: Files, _version: Hashable, limits: Limits) -> RasterLayer:
    return open_raster_layer(given, files, limits)
