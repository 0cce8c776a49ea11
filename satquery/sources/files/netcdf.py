"""NetCDF files: which variables and which time step make the image."""

import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np
from rasterio.io import DatasetReader

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources.bands import label_in
from satquery.sources.files.annotations import is_positional
from satquery.sources.files.formats import check_size, unreadable
from satquery.sources.files.gdal_raster import band_headers
from satquery.sources.files.member import Member
from satquery.sources.files.netcdf_checks import check_netcdf, translate_errors
from satquery.sources.files.netcdf_labels import read_labels
from satquery.sources.files.netcdf_time import date_of
from satquery.sources.files.placement import place_by
from satquery.sources.files.raster import BandHeader, Header
from satquery.sources.files.staged import StagedRaster, header_of
from satquery.sources.grid import WGS84

_COORDINATES = re.compile(r"(nav_)?(lat|lon)(itude|gitude)?|.*_(bnds|bounds)", re.IGNORECASE)
_AUXILIARY = re.compile(r"(^|_)(qa|qc|quality|q?flags?|mask|unc|uncertainty|error|count|nobs)($|_)", re.IGNORECASE)
_SPECTRAL = re.compile(r"band|wave|wvl|channel|spectr|pol|rgb|variable", re.IGNORECASE)
_NAMELESS = re.compile(r"__xarray_dataarray_variable__|(band_)?data|variable|layer|z")
_LISTED = 12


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
        asked = [self._require_variable(name, offered) for name in image.choice.variables]
        variables = [self._variable(path, image.choice.date, limits) for path in asked or _usual(offered)]
        header = max((variable.header for variable in variables), key=lambda header: header.grid.width)
        fitting = [variable for variable in variables if variable.header.grid == header.grid]
        if asked and len(fitting) < len(variables):
            raise SatQueryError("invalid_option", f"Those variables of {self.name} differ in grid; choose fewer.")
        self._places = [(variable.path, number) for variable in fitting for number in variable.numbers]
        check_size(self.name, header.grid.width, header.grid.height, len(self._places), limits)
        bands = [band for variable in fitting for band in variable.header.bands]
        if is_positional([_short(variable.path) for variable in fitting]):
            bands = [replace(band, description=_own_name(band)) for band in bands]
        warnings = list(dict.fromkeys(warning for variable in fitting for warning in variable.header.warnings))
        taken = [variable.path for variable in fitting]
        if not asked and (others := [path for path in offered if path not in taken]):
            warnings.insert(
                0,
                f"{image.name.name} holds several variables: {_abridge(taken)} {'were' if taken[1:] else 'was'} taken, "
                f"and not {_abridge(others)}; to choose, correct the variable.",
            )
        dtype = np.result_type(*(variable.header.dtype for variable in fitting))
        header = replace(header, is_series=any(variable.header.is_series for variable in fitting))
        self.header = replace(header, bands=tuple(bands), dtype=dtype, warnings=tuple(warnings), variables=tuple(taken))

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

    def _variable(self, path: str, date: str | None, limits: Limits) -> _Variable:
        with self.open(path) as dataset:
            bands, tags = band_headers(dataset), dataset.tags()
            numbers, dates, warnings = self._slice(bands, tags, date)
            chosen = _describe_bands([bands[number - 1] for number in numbers], _short(path), self._labels.names)
            header = _place(header_of(dataset, self.name, limits, chosen), dataset)
        found = {key.removeprefix("NC_GLOBAL#"): value for key, value in tags.items() if key.startswith("NC_GLOBAL#")}
        found = {key.removeprefix("GDAL_"): value for key, value in found.items()}
        if day := (dates[numbers[0] - 1] if dates else self._labels.date) or found.get("time_coverage_start"):
            found["acquisition_date"] = day
        header = replace(header, bands=tuple(chosen), tags=found, warnings=tuple(warnings), is_series=len({*dates}) > 1)
        return _Variable(path, header, tuple(numbers))

    def _slice(
        self, bands: Sequence[BandHeader], tags: Mapping[str, str], date: str | None
    ) -> tuple[list[int], list[str | None], list[str]]:
        """The numbers of the bands at one step of every axis but a spectral one, each band's date, and warnings."""
        numbers = list(range(1, len(bands) + 1))
        dates: list[str | None] = []
        warnings = []
        for axis in (key.removeprefix("NETCDF_DIM_") for key in bands[0].tags if key.startswith("NETCDF_DIM_")):
            if _SPECTRAL.search(axis):
                continue
            values = [band.tags.get(f"NETCDF_DIM_{axis}", "") for band in bands]
            units, calendar = (_attribute(tags, axis, key) for key in ("units", "calendar"))
            steps = {value: date_of(value, units, calendar) for value in dict.fromkeys(values)}
            step = values[0]
            if all(steps.values()) and not dates:
                dates, days = [steps[value] for value in values], list(dict.fromkeys(map(str, steps.values())))
                if date and len(days) > 1 and date not in days:
                    raise SatQueryError("invalid_option", f"{self.name} has no {date}; choose from {_abridge(days)}.")
                step = next((value for value in steps if steps[value] == date), step)
                if not date and len(days) > 1:
                    warnings.append(
                        f"{self.name} holds {len(days):,} dates ({_abridge(days)}): {steps[step]} was taken; "
                        "to choose, correct the date."
                    )
                if (count := list(steps.values()).count(steps[step])) > 1:
                    warnings.append(f"{self.name} holds {count:,} times on {steps[step]}: the first was taken.")
            elif len(steps) > 1:
                warnings.append(
                    f"{self.name} holds {len(steps):,} steps of {axis}: the first was taken; "
                    "for another, export it on its own."
                )
            numbers = [number for number in numbers if values[number - 1] == step]
        return numbers, dates, warnings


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
