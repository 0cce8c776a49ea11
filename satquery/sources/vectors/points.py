"""Labelled points, from a vector file to the pixels of a grid."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj.exceptions import ProjError

from satquery.config import Limits
from satquery.sources.grid import WGS84, Grid
from satquery.sources.vectors.features import Fault, Features, check_size, list_names
from satquery.sources.vectors.formats import GIVE, layers_in
from satquery.sources.vectors.outlines import in_lonlat
from satquery.sources.vectors.parts import beside

_FAR = 2**30  # in pixels: off any image


def points_on(path: Path, grid: Grid, limits: Limits) -> list[dict[str, Any]]:
    """Each point's column, row, label and image."""
    features = _read_labelled(path, limits)
    fields = {name.strip().lower(): values.tolist() for name, values in features.fields.items()}
    points, owners = shapely.get_parts(features.shapes, return_index=True)
    drawn = ~shapely.is_empty(points)
    points, owners = points[drawn], owners[drawn]
    if (shapely.get_type_id(points) != shapely.GeometryType.POINT).any():
        raise Fault("holds lines or polygons; give each mark as a point")
    if not len(points):
        return []
    pixels = np.floor(np.nan_to_num(_locate(points, features, grid), nan=-1)).clip(-_FAR, _FAR).astype(int)
    kept = [name for name in ("label", "on", "drawn_for") if name in fields]
    return [
        {"column": column, "row": row, **{name: fields[name][owner] for name in kept}}
        for column, row, owner in zip(*pixels.tolist(), owners, strict=True)
    ]


def _read_labelled(path: Path, limits: Limits) -> Features:
    if not path.is_file():
        raise Fault(f"{'is no file' if path.exists() else 'does not exist'}; {GIVE}")
    check_size(path.stat().st_size, limits)
    with layers_in((path, *beside(path)), limits, points=True) as layers:
        found = [each for each in layers if not each.count or "label" in [name.strip().lower() for name in each.fields]]
        if len(found) > 1:
            raise Fault(f"has labelled points in the layers {list_names([each.name for each in found])}; export one")
        if found:
            return found[0].read()
    if not layers:
        raise Fault("has no points; give each mark as a point")
    fields = list(dict.fromkeys(name for each in layers for name in each.fields))
    only = f", only {list_names(fields, 10)}" if fields else ""
    raise Fault(f"has no field named label{only}; add one that holds yes, no or the name of a cover")


def _locate(points: np.ndarray, features: Features, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    if features.pixels:
        if grid.georeferenced:
            raise Fault(
                "was made on a picture without georeferencing, and cannot be placed on this image; mark it anew"
            )
        return Grid(*features.pixels).locate_in(grid, *shapely.get_coordinates(points).T)
    if not grid.georeferenced:
        raise Fault(
            "cannot be placed on an image without georeferencing; use a GeoTIFF, or mark the picture in the app"
        )
    try:
        lon, lat = shapely.get_coordinates(in_lonlat(points, features.crs) if features.crs else points).T
    except ProjError:
        raise Fault("has a crs that cannot be turned into WGS 84; export it in WGS 84") from None
    if not features.crs and (abs(lon).max() > 361 or abs(lat).max() > 90.001):
        raise Fault("has coordinates that are not longitude and latitude, and no crs; export it with its crs")
    # Counted from the image's own longitude, since 190° east and 170° west are one place.
    centre = grid.lonlat(np.array([grid.width / 2]), np.array([grid.height / 2]))[0][0]
    return Grid(1, 1, Affine.translation(centre, 0), WGS84).locate_in(grid, (lon - centre + 180) % 360 - 180, lat)
