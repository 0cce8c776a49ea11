"""The user's marks, from a list or a vector file to the pixels of an answer's grid, and back."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from satquery.atomic import atomic_path
from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.query.images import check_image
from satquery.schemas import Mark
from satquery.sources.grid import Grid
from satquery.sources.vectors.features import Fault
from satquery.sources.vectors.points import points_on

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
    own: dict[str, Any] = {"version": 1}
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
        if mark.drawn_for:
            feature["properties"]["drawn_for"] = mark.drawn_for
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
        return Mark.model_validate(
            fields | {"label": _label(fields.get("label")), "on": check_image(on) if on else None}
        )
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['loc'][0]}: {first['msg'].lower()}; give a whole column and row, and a label"
    except ValueError as error:
        cause = str(error).rstrip(".")
    raise Fault(f"has a fault in mark {number:,}: {cause}")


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
    return " ".join((f"{float(given):g}" if isinstance(given, Real) else str(given)).casefold().split())
