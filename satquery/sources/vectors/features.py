"""What every format is read into, and the one call of GDAL that reads it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from satquery.config import Limits
from satquery.errors import SatQueryError

_MAX_FIELDS = 1000  # GDAL gives every feature a place for each field of any other
_MAX_CELLS = 5_000_000


@dataclass(frozen=True)
class Features:
    shapes: np.ndarray  # of shapely geometries; None for a feature that has none
    fields: dict[str, np.ndarray]
    crs: CRS | None = None  # None if the file states none
    pixels: tuple[int, int] | None = None  # the width and height of the picture whose columns and rows these are
    notes: tuple[str, ...] = ()


class Fault(Exception):
    """What is wrong with a zones file and how to mend it, worded to follow the file's name."""


def refusal(name: str, cause_and_fix: str) -> SatQueryError:
    return SatQueryError("invalid_option", f"The zones file {name} {cause_and_fix}.")


def list_names(names: list[str] | tuple[str, ...], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def check_size(size: int, limits: Limits, verb: str = "is") -> None:
    if size > limits.max_zones_mb * 2**20:
        raise Fault(f"{verb} over {limits.max_zones_mb} MB (limits.max_zones_mb); simplify it, or keep fewer zones")


def check_vertices(count: int, limits: Limits) -> None:
    if count > limits.max_zone_vertices:
        raise Fault(f"has over {limits.max_zone_vertices:,} vertices (limits.max_zone_vertices); simplify it")


def check_table(features: int, fields: int, limits: Limits) -> None:
    if features > limits.max_zone_vertices // 4:
        raise Fault("has too many features (limits.max_zone_vertices); keep only those needed")
    if fields > _MAX_FIELDS or fields * features > _MAX_CELLS:
        raise Fault("has too many properties; export it with only the zones' names")


def read_copy(address: str, kind: str, **options: Any) -> Features:
    """`address` is of a checked copy, alone in a folder and under a name of ours, so GDAL can open nothing else."""
    from pyogrio import raw  # brings a second GDAL, which a question without zones does not need
    from pyogrio.errors import DataLayerError, DataSourceError

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pyogrio")  # on open rings, repeated ids and measures
        try:
            meta, _, shapes, columns = raw.read(address, force_2d=True, datetime_as_string=True, **options)
        except (DataSourceError, DataLayerError, ValueError, IndexError):
            raise Fault(f"is not valid {kind}; export the boundaries again") from None
    if shapes is None:
        return Features(np.array([], object), {})
    with np.errstate(invalid="ignore"):  # a coordinate that is no number is refused later
        return Features(shapely.from_wkb(shapes, on_invalid="fix"), dict(zip(meta["fields"], columns, strict=True)))
