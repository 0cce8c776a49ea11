"""The user's marks, from a list or a vector file to the pixels of an answer's grid, and back."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pydantic import ValidationError
from pyproj.exceptions import ProjError

from satquery.atomic import atomic_path
from satquery.config import Limits
from satquery.decoding import plain_text
from satquery.errors import SatQueryError
from satquery.query.images import check_image
from satquery.query.tree import selection_in, selection_text
from satquery.schemas import Mark
from satquery.sources.grid import WGS84, Grid
from satquery.sources.vectors.features import Fault, Features, beside, check_size, list_names
from satquery.sources.vectors.formats import GIVE, layers_in
from satquery.sources.vectors.outlines import in_lonlat

# Labelled points, from a vector file to the pixels of a grid.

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
    kept = [name for name in ("label", "on", "drawn_for", "said_of") if name in fields]
    return [
        {"column": column, "row": row, **{name: fields[name][owner] for name in kept}}
        for column, row, owner in zip(*pixels.tolist(), owners, strict=True)
    ]


def _read_labelled(path: Path, limits: Limits) -> Features:
    if not path.is_file():
        raise Fault(f"{'is no file' if path.exists() else 'does not exist'}; {GIVE}")
    check_size(path.stat().st_size, limits)
    with layers_in((path, *beside(path)), limits, sought="points") as layers:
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


GivenMarks = Iterable[Mark | Mapping[str, Any]] | str | PathLike[str]

_VERDICTS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "right", "correct", "positive"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "wrong", "incorrect", "negative"), False),
    **dict.fromkeys(("", "null", "none", "nan", "na", "n/a", "?", "unsure", "unknown", "skip"), None),
}
_LONGEST_NAME = 200  # as a query's words


def read_marks(given: GivenMarks, grid: Grid, limits: Limits) -> tuple[Mark, ...]:
    """In the order given. Those that miss the image are kept, so that the answer can say so."""
    if isinstance(given, str | PathLike):
        return _in_file(Path(given), grid, limits)
    if isinstance(given, Mark | Mapping) or not isinstance(given, Iterable):
        fault = f"marks is a {type(given).__name__}; give a list of Marks, or the path of a vector file."
        raise SatQueryError("invalid_option", fault)
    try:
        return tuple(_validate_mark(each, number) for number, each in enumerate(given, 1))
    except Fault as fault:
        raise SatQueryError("invalid_option", f"The list of marks {fault}.") from None


def write_marks(marks: Sequence[Mark], grid: Grid, path: Path) -> Path:
    """As GeoJSON points at the pixels' centres: in WGS 84, or in pixels for an image without georeferencing."""
    x, y = np.array([(mark.column, mark.row) for mark in marks], float).reshape(-1, 2).T + 0.5
    own: dict[str, Any] = {"version": 2, "holds": "marks"}
    if grid.georeferenced:
        x, y = grid.lonlat(x, y)
    else:
        own["pixels"] = [grid.width, grid.height]
    features: list[dict[str, Any]] = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": point} if np.isfinite(point).all() else None,
            # A field holds one type, so a verdict is a word like any cover's name.
            "properties": {"label": {True: "yes", False: "no", None: None}.get(mark.label, mark.label), "on": mark.on},  # type: ignore[arg-type]
        }
        for mark, point in zip(marks, np.column_stack([x, y]).round(10).tolist(), strict=True)
    ]
    for feature, mark in zip(features, marks, strict=True):
        feature["properties"] |= mark.model_dump(include={"drawn_for", "said_of"}, exclude_none=True)
    with atomic_path(path) as draft:
        draft.write_text(json.dumps({"type": "FeatureCollection", "satquery": own, "features": features}), "utf-8")
    return path


def _in_file(path: Path, grid: Grid, limits: Limits) -> tuple[Mark, ...]:
    try:
        points = points_on(path, grid, limits)
        return tuple(_validate_mark(each, number) for number, each in enumerate(points, 1))
    except Fault as fault:
        # The readers are shared with zones, and word their faults for those.
        cause = re.sub(r"\b(boundaries|zones)\b", "marks", str(fault))
    except OSError as error:
        cause = f"cannot be read ({error.strerror}); give a file that can"
    raise SatQueryError("invalid_option", f"The marks file {path.name} {cause}.")


def _validate_mark(given: Any, number: int) -> Mark:
    fields = dict(given) if isinstance(given, Mark | Mapping) else {}
    try:
        on = _text(fields.get("on"))
        fields["drawn_for"] = _text(fields.get("drawn_for")) or None
        fields["said_of"] = _said_of(str(fields["said_of"])) if _text(fields.get("said_of")) else None
        return Mark.model_validate(
            fields | {"label": _label(fields.get("label")), "on": check_image(on) if on else None}
        )
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['loc'][0]}: {first['msg'].lower()}; give a whole column and row, and a label"
    except ValueError as error:
        cause = str(error).rstrip(".")
    raise Fault(f"has a fault in mark {number:,}: {cause}")


@lru_cache(maxsize=64)  # a file repeats it for every point
def _said_of(text: str) -> str:
    try:
        return selection_text(selection_in(text))
    except ValidationError:
        raise ValueError(
            f"its said_of is {text[:40]!r}, which is cut short or is no selection; use the file as it was saved, "
            "or empty that field"
        ) from None


def _label(given: Any) -> bool | str | None:
    text = _text(given)
    if text in _VERDICTS:
        return _VERDICTS[text]
    if len(text) > _LONGEST_NAME or not any(map(str.isalpha, text)):
        raise ValueError(f"its label is {text[:40]!r}; use yes, no or the name of a cover")
    return text


def _text(given: Any) -> str:
    """A table stores whole numbers as reals once one of its cells is empty."""
    if given is None or (isinstance(given, Real) and np.isnan(float(given))):
        return ""
    return plain_text(f"{float(given):g}" if isinstance(given, Real) else str(given)).casefold()
