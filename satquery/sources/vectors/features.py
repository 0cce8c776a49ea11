"""What every format is read into, and the one call of GDAL that reads it."""

import re
import shutil
import warnings
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

import numpy as np
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from satquery.config import Limits
from satquery.errors import Choice, SatQueryError
from satquery.sources.files.member import is_hidden

_MAX_FIELDS = 1000  # GDAL gives every feature a place for each field of any other
_MAX_CELLS = 5_000_000
_MAX_LAYER_CELLS = 50_000_000

Sought = Literal["polygons", "points", "any"]  # for zones, for marks, and for a layer, which has limits of its own
Box = tuple[float, float, float, float]  # west, south, east and north


@dataclass(frozen=True)
class Features:
    shapes: np.ndarray  # of shapely geometries; None for a feature that has none
    fields: dict[str, np.ndarray]
    crs: CRS | None = None  # None if the file states none
    pixels: tuple[int, int] | None = None  # the width and height of the picture whose columns and rows these are
    notes: tuple[str, ...] = ()


class Fault(Exception):
    """What is wrong with a vector file and how to mend it, worded to follow the file's name."""

    def __init__(self, cause_and_fix: str, choices: Sequence[Choice] = ()) -> None:
        super().__init__(cause_and_fix)
        self.choices = choices


def refusal(name: str, cause_and_fix: str, choices: Sequence[Choice] = ()) -> SatQueryError:
    return SatQueryError("invalid_option", f"The zones file {name} {cause_and_fix}.", choices)


def list_names(names: list[str] | tuple[str, ...], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def check_size(size: int, limits: Limits, verb: str = "is", sought: Sought = "polygons") -> None:
    if sought == "any":
        if size > limits.max_layer_mb * 2**20:
            raise Fault(f"{verb} over {limits.max_layer_mb:,} MB (limits.max_layer_mb); clip it to the region")
    elif size > limits.max_zones_mb * 2**20:
        raise Fault(f"{verb} over {limits.max_zones_mb} MB (limits.max_zones_mb); simplify it, or keep fewer zones")


def check_text_size(size: int, limits: Limits, sought: Sought) -> None:
    """Text has no index, so it is read whole."""
    if sought == "any" and size > limits.max_layer_text_mb * 2**20:
        cause = f"is over {limits.max_layer_text_mb:,} MB of text (limits.max_layer_text_mb)"
        raise Fault(f"{cause}; save it as a GeoPackage, or clip it to the region")


def check_vertices(count: int, limits: Limits, sought: Sought = "polygons") -> None:
    if sought != "any" and count > limits.max_zone_vertices:
        raise Fault(f"has over {limits.max_zone_vertices:,} vertices (limits.max_zone_vertices); simplify it")


def check_table(features: int, fields: int, limits: Limits, sought: Sought = "polygons") -> None:
    if sought == "any":
        if fields > _MAX_FIELDS or fields * features > _MAX_LAYER_CELLS:
            raise Fault("has too many properties; export it with only those needed")
        return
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
    fields = dict(zip(meta["fields"], map(_as_declared, columns, map(str, meta["dtypes"])), strict=True))
    with np.errstate(invalid="ignore"):  # a coordinate that is no number is refused later
        return Features(shapely.from_wkb(shapes, on_invalid="fix"), fields)


def _as_declared(values: np.ndarray, declared: str) -> np.ndarray:
    """pyogrio turns whole numbers and booleans into floats if any is missing."""
    if values.dtype.kind != "f" or not declared.startswith(("int", "bool")):
        return values
    restored = np.nan_to_num(values).astype(declared).astype(object)
    restored[np.isnan(values)] = None
    return restored


def bounds_of_copy(address: str, **options: Any) -> Box | None:
    from pyogrio import read_info

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pyogrio")
        bounds: Box | None = read_info(address, force_total_bounds=True, **options)["total_bounds"]
    return bounds


# The files that make up a set of boundaries: one file, those beside it, or a zip's members.

SHAPEFILE_SUFFIXES = (".shp", ".shx", ".dbf", ".prj", ".cpg")


@dataclass(frozen=True)
class VectorFile:
    name: PurePosixPath  # never used as a path on disk
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def read(self, size: int | None = None) -> bytes:
        with self.open() as file:
            return file.read(self.size if size is None else size)

    def copy_to(self, path: Path) -> None:
        with self.open() as file, path.open("wb") as copy:
            shutil.copyfileobj(file, copy)


def beside(path: Path) -> list[Path]:
    """A shapefile's other parts, or the log in which a GIS keeps its latest edits to a GeoPackage that is open."""
    if path.suffix.lower() in SHAPEFILE_SUFFIXES:
        others = [each for each in SHAPEFILE_SUFFIXES if each != path.suffix.lower()]
        found = [path.with_suffix(suffix) for each in others for suffix in (each, each.upper())]
    else:
        found = [Path(f"{path}-wal")] if path.suffix.lower() == ".gpkg" else []
    return [each for each in found if each.is_file()]


def on_disk(path: Path) -> VectorFile:
    return VectorFile(PurePosixPath(path.name), path.stat().st_size, lambda: path.open("rb"))


def in_zip(archive: zipfile.ZipFile, limits: Limits) -> list[VectorFile]:
    if len(entries := archive.infolist()) > limits.max_files:
        raise Fault(f"holds {len(entries):,} files, over {limits.max_files:,} (limits.max_files); zip only the zones")
    parts = []
    for entry in entries:
        name = PurePosixPath(entry.filename.replace("\\", "/"))
        if entry.filename.endswith(("/", "\\")) or any(map(is_hidden, name.parts)):
            continue
        if entry.flag_bits & 1:
            raise Fault("is encrypted; zip it again without a password")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others inflate without bound
            raise Fault("uses an unusual compression; zip it again with the default, Deflate")
        parts.append(VectorFile(name, entry.file_size, partial(archive.open, entry)))
    return parts


# The CRS that a file states, without following it to a grid file or an address.

_IN_WGS84 = "export the boundaries in WGS 84 (EPSG:4326)"
# Each of these can carry a path for PROJ to open. Web Mercator's "@null" is no file.
_NAMES_A_FILE = re.compile(r'PARAMETERFILE|grids(?!=@null[\s"])|(?:init|file|model)\s*=|"PROJ[- ]', re.IGNORECASE)


def crs_by_code(authority: str, code: str) -> CRS | None:
    try:
        return _on_the_ground(CRS.from_authority(authority.upper(), code))
    except CRSError:
        return None


def crs_in_wkt(text: str) -> CRS:
    if _NAMES_A_FILE.search(text):
        raise Fault(f"has a crs that depends on another file, which is never read; {_IN_WGS84}")
    try:
        crs = _on_the_ground(CRS.from_wkt(text)) if re.match(r"[A-Za-z_]+\s*\[", text) else None
    except CRSError:
        crs = None
    if crs is None:
        raise Fault(f"has the unknown crs {text[:60]!r}; {_IN_WGS84}")
    return crs


def _on_the_ground(crs: CRS) -> CRS | None:
    """Heights play no part in a boundary."""
    flat = crs.sub_crs_list[0] if crs.is_compound else crs
    return flat if flat.is_geographic or flat.is_projected else None
