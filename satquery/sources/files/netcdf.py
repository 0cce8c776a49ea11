"""NetCDF files: which variables and which time step make the image."""

import datetime as dt
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from dateutil.relativedelta import relativedelta
from rasterio.io import DatasetReader

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources.bands import label_in
from satquery.sources.doubt import Doubt, Option
from satquery.sources.files.annotations import is_positional
from satquery.sources.files.formats import (
    check_block,
    check_size,
    damage_error,
    points_elsewhere,
    too_large,
    unreadable,
)
from satquery.sources.files.gdal_raster import band_headers
from satquery.sources.files.member import Choice, Member
from satquery.sources.files.raster import BandHeader, Header, place_by
from satquery.sources.files.staging import StagedRaster, header_of
from satquery.sources.grid import WGS84

# Dates from the time axis of a NetCDF file, by the CF conventions.

_SCALED = {"year": (12, "months"), "nanosecond": (1e-3, "microseconds")}  # units that cftime lacks


def date_of(value: str, units: str, calendar: str = "") -> str | None:
    """The day of a value in units such as "days since 1970-01-01", or None if that cannot be told."""
    import cftime

    unit, _, since = units.strip().partition(" ")
    factor, unit = _SCALED.get(unit.lower().removesuffix("s"), (1, unit.lower()))
    try:
        count = float(value) * factor
        if unit.startswith("month"):  # cftime counts them only where all are of one length
            count, calendar = int(count), "360_day"
        at = cftime.num2date(count, f"{unit} {since}", calendar.lower() or "standard")
        return (dt.date(at.year, at.month, 1) + relativedelta(day=at.day)).isoformat()  # 30 February is its last day
    except (ValueError, OverflowError, TypeError, AttributeError):  # the last two for a broken date, and for NaN
        return None


# Coordinates of a NetCDF file that GDAL does not report: the names along a band axis, and a time with no axis.

_MAX_BYTES = 16_384


@dataclass
class Labels:
    names: dict[str, list[str]] = field(default_factory=dict)  # axis → the name of each step
    date: str | None = None


def read_labels(path: Path, head: bytes) -> Labels:
    """Only for a file that has passed `check_netcdf`."""
    labels = Labels()
    for name, values, attributes in _small_variables(path, head):
        if values.ndim == 2 and values.dtype == "S1":  # the classic format has only single characters
            labels.names[name] = [_text(b"".join(row)) for row in values]
        elif values.ndim == 1 and values.dtype.kind in "SO":
            labels.names[name] = list(map(_text, values))
        elif values.ndim == 0 and name.lower() in ("time", "t", "date"):
            labels.date = date_of(str(values), *(_text(attributes.get(key, "")) for key in ("units", "calendar")))
    return labels


def _small_variables(path: Path, head: bytes) -> Iterator[tuple[str, np.ndarray, Mapping[str, Any]]]:
    if head.startswith(b"CDF"):
        from scipy.io import netcdf_file

        with path.open("rb") as stored, netcdf_file(stored, mmap=True) as classic:
            for name in classic.variables:
                if classic.variables[name].data.nbytes <= _MAX_BYTES:
                    yield name, classic.variables[name].data.copy(), classic.variables[name]._attributes
    else:
        import h5py

        with h5py.File(path, "r", locking=False) as file:
            for name, item in file.items():
                if (
                    isinstance(item, h5py.Dataset)
                    and item.ndim <= 1
                    and 0 < (item.size or 0) * item.dtype.itemsize <= _MAX_BYTES
                ):
                    yield name, np.asarray(item[()]), item.attrs


def _text(value: object) -> str:
    value = value[0] if isinstance(value, np.ndarray) and value.shape == (1,) else value
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value))[:200].strip()


# What must be known of a NetCDF file before GDAL opens it, as opening follows links and reads whole axes.


@contextmanager
def translate_errors(name: str) -> Iterator[None]:
    try:
        yield
    except SatQueryError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, AttributeError, ArithmeticError) as error:
        raise damage_error(name) from error


def check_netcdf(path: Path, name: str, head: bytes, limits: Limits) -> None:
    with translate_errors(name):
        shapes = _classic_shapes(path) if head.startswith(b"CDF") else _hdf5_shapes(path, name, limits)
    if len(shapes) > limits.max_files:
        raise too_large(name, f"holds {len(shapes):,} variables", "max_files", limits, "keep only those that you need")
    for shape in shapes:
        if len(shape) >= 2:
            check_size(name, shape[-1], shape[-2], 1, limits)
            if max(shape) > limits.max_side:
                raise too_large(name, f"has an axis of {max(shape):,} steps", "max_side", limits)


def _classic_shapes(path: Path) -> list[tuple[int, ...]]:
    """SciPy refuses a file that is cut short, where GDAL would read zeros."""
    from scipy.io import netcdf_file

    warnings.filterwarnings("ignore", "Cannot close a netcdf_file")  # said of a file that it has just refused
    with path.open("rb") as stored, netcdf_file(stored, mmap=True) as file:
        return [variable.data.shape for variable in file.variables.values()]


def _hdf5_shapes(path: Path, name: str, limits: Limits) -> list[tuple[int, ...]]:
    import h5py

    shapes = []
    with h5py.File(path, "r", locking=False) as file:
        links: list[tuple[bytes, int]] = []
        file.id.links.visit(lambda link, info: links.append((link, info.type)), info=True)  # follows none of them
        if any(kind not in (h5py.h5l.TYPE_HARD, h5py.h5l.TYPE_SOFT) for _, kind in links):
            raise points_elsewhere(name)
        groups = {file.id}
        for link, _ in links:
            item = file[link]
            if isinstance(item, h5py.Dataset):
                if item.is_virtual or item.external:
                    raise points_elsewhere(name)
                check_block(name, math.prod(item.chunks or ()) * item.dtype.itemsize, limits)
                shapes.append(item.shape or ())
            elif item.id in groups:  # the NetCDF library would walk a loop of groups for ever
                raise damage_error(name)
            else:
                groups.add(item.id)
    return shapes


_COORDINATES = re.compile(r"(nav_)?(lat|lon)(itude|gitude)?|.*_(bnds|bounds)", re.IGNORECASE)
_AUXILIARY = re.compile(r"(^|_)(qa|qc|quality|q?flags?|mask|unc|uncertainty|error|count|nobs)($|_)", re.IGNORECASE)
_SPECTRAL = re.compile(r"band|wave|wvl|channel|spectr|pol|rgb|variable", re.IGNORECASE)
_NAMELESS = re.compile(r"__xarray_dataarray_variable__|(band_)?data|variable|layer|z")
_LISTED, _OFFERED = 12, 24  # in a sentence, and as choices


@dataclass(frozen=True)
class _Variable:
    path: str  # with its groups
    header: Header  # of the chosen bands
    numbers: tuple[int, ...]  # GDAL's, for those bands


class NetCdf(StagedRaster):
    def __init__(self, image: Member, limits: Limits) -> None:
        super().__init__(image, "NETCDF", ".nc")
        check_netcdf(self.path, self.name, image.head, limits)
        with translate_errors(self.name):
            self._labels = read_labels(self.path, image.head)
        self._only: str | None = None
        offered = self._variables()
        names = [name for name in image.choice.variables if "=" not in name]
        asked = [self._require_variable(name, offered) for name in names]
        variables = [self._variable(path, image.choice, limits) for path in asked or _usual(offered)]
        header = max((variable.header for variable in variables), key=lambda header: header.grid.width)
        fitting = [variable for variable in variables if variable.header.grid == header.grid]
        if asked and len(fitting) < len(variables):
            raise SatQueryError("invalid_option", f"Those variables of {self.name} differ in grid; choose fewer.")
        self._places = [(variable.path, number) for variable in fitting for number in variable.numbers]
        check_size(self.name, header.grid.width, header.grid.height, len(self._places), limits)
        bands = [band for variable in fitting for band in variable.header.bands]
        if is_positional([_short(variable.path) for variable in fitting]):
            bands = [replace(band, description=_own_name(band)) for band in bands]
        taken = [variable.path for variable in fitting]
        unchosen = {doubt.reason: doubt for variable in fitting for doubt in variable.header.unchosen}
        doubts = [*([] if asked else _other_variables(taken, offered, image.choice)), *unchosen.values()]
        self.header = replace(
            header,
            bands=tuple(bands),
            dtype=np.result_type(*(variable.header.dtype for variable in fitting)),
            variables=tuple(taken),
            dates=tuple(sorted({day for variable in fitting for day in variable.header.dates})),
            unchosen=tuple(doubts),
            warnings=tuple(f"{image.name.name} {doubt.reason}. {doubt.remedy}" for doubt in doubts),
        )

    def open(self, variable: str = "") -> AbstractContextManager[DatasetReader]:
        return super().open("" if self._only else variable)  # GDAL gives a lone variable's name without its group

    def locate(self, band: int) -> tuple[str, int]:
        return self._places[band]

    def _variables(self) -> list[str]:
        try:
            with self.open() as dataset:
                listed = dataset.tags(ns="SUBDATASETS")
                paths = [value.partition('":')[2].strip('"') for key, value in listed.items() if key.endswith("_NAME")]
                self._only = dataset.tags(1).get("NETCDF_VARNAME") if dataset.count and not paths else None
        except SatQueryError as error:  # the file is sound, as it passed its checks
            raise self._no_grid() from error
        if self._only:
            return [self._only]
        paths = [path for path in paths if path not in self._labels.names]
        if not (paths := [path for path in paths if not _COORDINATES.fullmatch(_short(path))]):
            raise self._no_grid()
        return paths

    def _no_grid(self) -> SatQueryError:
        return unreadable(self.name, "holds no variable on a grid", "export the layer as a GeoTIFF")

    def _require_variable(self, name: str, offered: Sequence[str]) -> str:
        for spelling in (str, _short, lambda path: _short(path).lower()):
            if found := [path for path in offered if spelling(path) in (name, name.lower())]:
                return name if name in found else found[0]
        raise SatQueryError("invalid_option", f"{self.name} has no variable {name}; choose from {_abridge(offered)}.")

    def _variable(self, path: str, choice: Choice, limits: Limits) -> _Variable:
        with self.open(path) as dataset:
            bands, tags = band_headers(dataset), dataset.tags()
            numbers, dates, unchosen = self._slice(bands, tags, path, choice)
            chosen = _describe_bands([bands[number - 1] for number in numbers], _short(path), self._labels.names)
            header = _place(header_of(dataset, self.name, limits, chosen), dataset)
        found = {key.removeprefix("NC_GLOBAL#"): value for key, value in tags.items() if key.startswith("NC_GLOBAL#")}
        found = {key.removeprefix("GDAL_"): value for key, value in found.items()}
        if day := (dates[numbers[0] - 1] if dates else self._labels.date) or found.get("time_coverage_start"):
            found["acquisition_date"] = day
        days = tuple(sorted({day for day in dates if day}))
        header = replace(header, bands=tuple(chosen), tags=found, dates=days, unchosen=tuple(unchosen))
        return _Variable(path, header, tuple(numbers))

    def _slice(
        self, bands: Sequence[BandHeader], tags: Mapping[str, str], path: str, choice: Choice
    ) -> tuple[list[int], list[str | None], list[Doubt]]:
        """The numbers of the bands at one step of every axis but a spectral one, each band's date, and what is open."""
        numbers = list(range(1, len(bands) + 1))
        dates: list[str | None] = []
        unchosen = []
        axes = [key.removeprefix("NETCDF_DIM_") for key in bands[0].tags if key.startswith("NETCDF_DIM_")]
        parts = (each.partition("=") for each in choice.variables if "=" in each)
        wanted = {axis.strip().lower(): step.strip() for axis, _, step in parts}
        if lacking := sorted(wanted.keys() - {axis.lower() for axis in axes if not _SPECTRAL.search(axis)}):
            raise SatQueryError("invalid_option", f"{_short(path)} in {self.name} has no axis {lacking[0]}; drop it.")
        for axis in (axis for axis in axes if not _SPECTRAL.search(axis)):
            values = [band.tags.get(f"NETCDF_DIM_{axis}", "") for band in bands]
            units, calendar = (_attribute(tags, axis, key) for key in ("units", "calendar"))
            days = {value: date_of(value, units, calendar) for value in dict.fromkeys(values)}
            steps, asked = list(days), wanted.get(axis.lower())
            if all(days.values()) and not dates:
                dates, held = [days[value] for value in values], list(dict.fromkeys(map(str, days.values())))
                if choice.date and len(held) > 1 and choice.date not in held:
                    missing = f"{self.name} has no {choice.date}; choose from {_abridge(held)}."
                    raise SatQueryError("invalid_option", missing)
                if choice.date in held or asked is None:
                    steps = [step for step in steps if days[step] == (choice.date if choice.date in held else held[0])]
                if len(held) > 1 and not choice.date and asked is None:
                    options = tuple(Option(day, {"date": day}) for day in _few(held))
                    reason = f"holds {len(held):,} dates ({_abridge(held)})"
                    unchosen.append(Doubt("date", reason, "Choose one by correcting the date.", options))
            if asked is None and len(steps) > 1:
                unchosen.append(_other_steps(axis, steps, units, choice))
            step = steps[0] if asked is None else self._require_step(axis, asked, steps)
            numbers = [number for number in numbers if values[number - 1] == step]
        return numbers, dates, unchosen

    def _require_step(self, axis: str, asked: str, steps: Sequence[str]) -> str:
        for step in steps:
            with suppress(ValueError):
                if step == asked or float(step) == float(asked):
                    return step
        raise SatQueryError("invalid_option", f"{self.name} has no {axis} of {asked}; choose from {_abridge(steps)}.")


def _other_steps(axis: str, steps: Sequence[str], units: str, choice: Choice) -> Doubt:
    options = tuple(
        Option(f"{axis} {step} {units[:60]}".strip(), {"variable": ",".join([*choice.variables, f"{axis}={step}"])})
        for step in _few(steps)
    )
    remedy = f"Choose one by adding it to the variable, as in {axis}={steps[0]}."
    return Doubt("step", f"holds {len(steps):,} steps of {axis} ({_abridge(steps)})", remedy, options)


def _other_variables(taken: Sequence[str], offered: Sequence[str], choice: Choice) -> list[Doubt]:
    """Bands that go together are the image, and a quality layer is none."""
    others = [path for path in offered if path not in taken and not _AUXILIARY.search(_short(path))]
    if len(taken) > 1 or not others:
        return []
    paths = [*taken, *others]
    options = tuple(Option(path, {"variable": ",".join([path, *choice.variables])}) for path in _few(paths))
    reason = f"holds several variables ({_abridge(paths)})"
    return [Doubt("variable", reason, "Choose one by correcting the variable.", options)]


def _few(names: Sequence[str]) -> Sequence[str]:
    return names if len(names) <= _OFFERED else [*names[: _OFFERED // 2], *names[-_OFFERED // 2 :]]


def _usual(offered: Sequence[str]) -> list[str]:
    """The variables that are named as bands, or else the first that is no quality layer."""
    if is_positional([_short(path) for path in offered]):
        return list(offered)
    by_label: dict[str | None, str] = {}
    for path in sorted(offered, key=len):  # B04 before B04_error
        by_label.setdefault(label_in(_short(path)), path)
    named = [path for path in offered if label_in(_short(path)) and path in by_label.values()]
    if len(named) > 1:
        return named
    return [next((path for path in offered if not _AUXILIARY.search(_short(path))), offered[0])]


def _describe_bands(bands: list[BandHeader], variable: str, labels: Mapping[str, list[str]]) -> list[BandHeader]:
    along = [
        names for axis, names in labels.items() if f"NETCDF_DIM_{axis}" in bands[0].tags and _SPECTRAL.search(axis)
    ]
    if len(bands) == 1 and not along and not _NAMELESS.fullmatch(variable):
        return [replace(bands[0], description=variable)]
    # rioxarray keeps the bands' names in long_name.
    names = along[0] if along else bands[0].tags.get("long_name", "").strip("{}").split(",")
    described = []
    for index, band in enumerate(bands):
        axes = {key: value for key, value in band.tags.items() if key.startswith("NETCDF_DIM_")}
        centre = next((value for key, value in axes.items() if re.search("wave|wvl", key, re.IGNORECASE)), None)
        name = names[index] if len(names) == len(bands) else ""
        described.append(
            replace(band, description=name, tags={**band.tags, "wavelength": centre} if centre else band.tags)
        )
    return described


def _own_name(band: BandHeader) -> str:
    """GDAL calls its variables Band1, Band2 and so on, whatever they hold."""
    name = band.tags.get("long_name", "")
    return "" if name.startswith("GDAL Band Number") else name


def _place(header: Header, dataset: DatasetReader) -> Header:
    stated, tags = header.placement.stated, dataset.tags()
    in_degrees = any(
        re.fullmatch(r"(.*/)?lon(gitude)?#.*", key, re.IGNORECASE) or re.fullmatch(r"degrees?_?(east|E)", value)
        for key, value in tags.items()
    )
    if stated.crs or stated.transform is None or not in_degrees or dataset.tags(ns="GEOLOCATION"):
        return header
    evidence = "Assumed: its longitudes and latitudes are on WGS 84."
    return replace(header, placement=place_by(dataset.width, dataset.height, replace(stated, crs=WGS84), evidence))


def _attribute(tags: Mapping[str, str], variable: str, name: str) -> str:
    return next((value for key, value in tags.items() if _short(key) == f"{variable}#{name}"), "")


def _short(path: str) -> str:
    return path.rpartition("/")[2]


def _abridge(names: Sequence[str]) -> str:
    shown = [_short(name)[:60] for name in names]
    return ", ".join(shown if len(shown) <= _LISTED else [*shown[: _LISTED - 1], "…", shown[-1]])
