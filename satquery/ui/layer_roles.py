"""What a file that has just been attached is most likely for. The visitor can say otherwise."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
import shapely

from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.sources.given_layers import GivenLayer, name_after
from satquery.sources.reference.given import GivenReference
from satquery.sources.user_layers import RasterLayer, VectorLayer, open_layer
from satquery.sources.vectors.formats import is_vector
from satquery.sources.vectors.upload import ZonesUpload

Role = Literal["zones", "reference", "layer"]

_THINGS = re.compile(r"building|footprint|house|structure|roof", re.IGNORECASE)
_CLASS_MAP = re.compile(r"land.?(cover|use)|lulc|worldcover|dynamic.?world|corine|reference|classes", re.IGNORECASE)
_MANY, _SMALL_HA = 50, 0.1  # so many polygons of this size are things to count, not places to name
_SQUARE_DEGREE_HA = 1.236e6  # at the equator


def likely_role(pipeline: Pipeline, path: str) -> Role:
    file, layer = Path(path), None
    with suppress(SatQueryError):
        layer = open_layer(GivenLayer(name_after(path), path, upload=True), pipeline.config.limits)
    if isinstance(layer, VectorLayer):
        if layer.kind != "polygons" or _THINGS.search(file.name):
            return "layer"
        if layer.stored.count > pipeline.config.limits.max_zones:
            return "layer"
    elif isinstance(layer, RasterLayer) and (layer.kind != "surface" or layer.unit):
        return "layer"
    if file.is_file() and is_vector(file):
        return "zones" if _are_zones(pipeline, path) else "layer"
    if _CLASS_MAP.search(file.name) or (isinstance(layer, RasterLayer) and layer.band.raster.header.palette):
        return "reference"
    with suppress(SatQueryError):
        pipeline.open_reference(GivenReference(path))  # which opens only if its legend is a known one
        return "reference"
    return "layer"


def _are_zones(pipeline: Pipeline, path: str) -> bool:
    try:
        zones = pipeline.open_zones(ZonesUpload(path))
    except SatQueryError as problem:
        return bool(problem.choices)
    if zones is None or zones.pixels or len(zones.shapes) < _MANY:
        return True
    hectares = shapely.area(zones.shapes) * np.cos(np.radians(shapely.bounds(zones.shapes)[:, 1])) * _SQUARE_DEGREE_HA
    return bool(np.median(hectares) > _SMALL_HA)
