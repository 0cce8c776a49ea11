"""An opened image, and the pixels read from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from satquery.errors import SatQueryError
from satquery.schemas import Asset
from satquery.sources.band_set import read_clouds
from satquery.sources.doubt import Doubt, Option
from satquery.sources.files.resample import Resampling
from satquery.sources.grid import Grid
from satquery.sources.identify import identify
from satquery.sources.reference.opening import Reference, class_map_of
from satquery.sources.source import Source, Units
from satquery.sources.surveyed import Surveyed
from satquery.sources.thermal import LWIR


@dataclass(frozen=True, eq=False)
class Pixels:
    """Bands on a grid, in physical units: reflectance from 0 to 1, dB for calibrated SAR, else as stored."""

    data: np.ndarray  # float32 (bands, rows, columns), NaN where a band has no data
    bands: tuple[str, ...]
    valid: np.ndarray  # bool (rows, columns): every band here holds data
    cloud: np.ndarray | None  # bool (rows, columns): cloud or its shadow, if the product has a mask
    units: Units
    grid: Grid
    palette: Mapping[int, tuple[int, ...]] | None = None  # a class map's own colours
    shadow: np.ndarray | None = None  # bool (rows, columns): the part of `cloud` that the mask calls shadow
    # What has been worked out from a short-lived piece, by name. None for pixels that keep nothing.
    known: dict[str, np.ndarray] | None = field(default=None, repr=False)

    def has(self, *names: str) -> bool:
        return all(_position(self.bands, name) is not None for name in names)

    def band(self, name: str) -> np.ndarray:
        position = _position(self.bands, name)
        if position is None:
            raise KeyError(f"{name} is not among the bands that were read: {', '.join(self.bands)}")
        return self.data[position]

    def piece(self, at: slice | np.ndarray) -> "Pixels":
        """Some pixels, by their places in the flattened grid, as one row. Its grid and masks mean nothing."""
        flat = self.data.reshape(len(self.data), 1, -1)
        data = flat[..., at] if isinstance(at, slice) else flat.take(at, axis=2, mode="clip")
        return Pixels(data, self.bands, np.broadcast_to(True, data.shape[1:]), None, self.units, self.grid, known={})


class Scene:
    """What an image is, and its pixels on demand. Safe to share between threads."""

    def __init__(self, surveyed: Surveyed, source: Source, files: Sequence[Path]) -> None:
        survey, self._surveyed, self._source = surveyed.survey, surveyed, source
        self._identity = identify(survey, source)
        self.asset: Asset = self._identity.asset
        self.guesses = self._identity.guesses
        self.thermal = self._identity.thermal  # the band `lwir`, which is read only by name
        self.grid: Grid = survey.band_set.grid
        self.light = surveyed.light  # a date of a series, which keeps no pixels for long
        self.units, self.overview_grid = self._identity.calibration.physical_units, survey.grid
        self.has_cloud_mask = survey.band_set.cloud is not None
        self.files = tuple(files)
        # The bands that can be read: those of the asset, less alpha, masks and empty ones.
        self.bands = tuple(self._identity.names[index] for index in self._identity.usable)
        usable = list(self._identity.usable)
        tops = np.fmax.reduce(survey.values, axis=(1, 2))[usable, None]
        self._identity.calibration.apply(tops, usable)
        self.brightest = dict(zip(self.bands, np.nan_to_num(tops[:, 0]).tolist(), strict=True))  # on the overview

    def has(self, *band_names: str) -> bool:
        return all(self.thermal if name == LWIR else _position(self.bands, name) is not None for name in band_names)

    @cached_property
    def class_map(self) -> Reference | Doubt | None:
        """Its covers, if it is a class map; or why they are not known, with the legends that would fit."""
        if self.asset.units != "classes":
            return None
        try:
            return class_map_of(self._surveyed.band_set, self._source)
        except SatQueryError as error:
            said = error.message.removeprefix(f"The class map {self.asset.name} ")
            reason, _, fix = said.rpartition("; ")
            options = (Option(each.label, {"legend": each.arguments["reference_legend"]}) for each in error.choices)
            return Doubt("legend", reason or "has no legend", fix[:1].upper() + fix[1:], tuple(options))

    def corrected(self, corrections: Mapping[str, Any]) -> "Scene":
        """The same pixels under other bands, units or scale."""
        return Scene(self._surveyed, self._source.corrected(corrections), self.files)

    def is_stored_like(self, other: "Scene") -> bool:
        """Whether both have one type of number, and unnamed bands that are taken to be the same."""
        same_type = self._surveyed.band_set.header.dtype == other._surveyed.band_set.header.dtype
        unnamed = "read" not in (self.asset.basis["bands"], other.asset.basis["bands"])
        return same_type and unnamed and self.asset.bands == other.asset.bands

    @property
    def labels(self) -> tuple[str, ...]:
        """What the file calls itself and its bands."""
        return self.asset.name, *(band.header.description for band in self._surveyed.band_set.bands)

    @property
    def names(self) -> tuple[str, ...]:
        """Of its files and the product's folder, and the product's own name for itself."""
        band_set = self._surveyed.band_set
        return self.asset.name, *band_set.names, band_set.metadata.product

    @property
    def tags(self) -> Mapping[str, str]:
        """The file's and its first band's, with the time and orbit that the product's metadata gives."""
        band_set = self._surveyed.band_set
        stated = {"metadata start": band_set.metadata.date, "metadata orbit": band_set.metadata.orbit}
        return {**stated, **band_set.bands[0].header.tags, **band_set.header.tags}

    def has_pixels_of(self, other: "Scene") -> bool:
        """Whether the two store the same values, going by their overviews."""
        mine, theirs = (scene._surveyed.survey.values[list(scene._identity.usable)] for scene in (self, other))
        return self.grid.shape == other.grid.shape and np.array_equal(mine, theirs, equal_nan=True)

    @property
    def overview(self) -> Pixels:
        """Every band at no more than 1,024 pixels a side. Its arrays are shared, so they are read-only."""
        return self._surveyed.overview_of(self, self._overview)

    def _overview(self) -> Pixels:
        bands, alpha = list(self._identity.usable), self._identity.alpha
        values = self._surveyed.survey.values
        pixels = self._finish(
            values[bands], bands, self.bands, None if alpha is None else values[alpha], self._surveyed.grid
        )
        for array in (pixels.data, pixels.valid, pixels.cloud, pixels.shadow):
            if array is not None:
                array.flags.writeable = False
        return pixels

    def read(
        self, grid: Grid | None = None, bands: Sequence[str] | None = None, resampling: Resampling = "average"
    ) -> Pixels:
        """The named bands (by default all) on any grid (by default the scene's own, at full resolution).

        Only the part that the grid covers is read. If either side has no CRS, the two frames are laid over each other.
        """
        grid = grid or self.grid
        self._surveyed.use()
        if bands and LWIR in bands and self.thermal:
            return self._with_kelvin(grid, bands, resampling)
        band_set, alpha = self._surveyed.band_set, self._identity.alpha
        indices = list(self._identity.usable) if bands is None else [self._index_of(name) for name in bands]
        wanted = [band_set.bands[index] for index in (indices if alpha is None else [*indices, alpha])]
        if self.asset.units == "classes":
            resampling = "nearest"
        values = band_set.read(wanted, grid, resampling, self._surveyed.fill)
        names = self.bands if bands is None else tuple(bands)
        return self._finish(values[: len(indices)], indices, names, None if alpha is None else values[-1], grid)

    def _with_kelvin(self, grid: Grid, bands: Sequence[str], resampling: Resampling) -> Pixels:
        assert self.thermal
        band_set, others = self._surveyed.band_set, [name for name in bands if name != LWIR]
        kelvin = self.thermal.read(band_set, grid, resampling)
        if not others:
            cloud, shadow = read_clouds(band_set, grid)
            return Pixels(kelvin[None], (LWIR,), np.isfinite(kelvin), cloud, "kelvin", grid, shadow=shadow)
        rest = self.read(grid, others, resampling)
        data = np.insert(rest.data, list(bands).index(LWIR), kelvin, axis=0)
        return replace(rest, data=data, bands=tuple(bands), valid=rest.valid & np.isfinite(kelvin))

    def _index_of(self, name: str) -> int:
        position = _position(self.bands, name)
        if position is None:
            raise SatQueryError(
                "invalid_option",
                f"{self.asset.name} has no {name} band, only {', '.join(self.bands)}; correct its bands if need be.",
            )
        return self._identity.usable[position]

    def _finish(
        self, values: np.ndarray, bands: list[int], names: tuple[str, ...], alpha: np.ndarray | None, grid: Grid
    ) -> Pixels:
        band_set, calibration = self._surveyed.band_set, self._identity.calibration
        with np.errstate(over="ignore", invalid="ignore"):
            calibration.apply(values, bands)
        if alpha is not None:
            values[:, ~(alpha >= self._identity.opaque_from)] = np.nan
        if (noise := self._identity.noise) is not None:
            places, inside = grid.nearest_in(self._surveyed.grid)
            values[:, noise.take(places) & inside] = np.nan
        valid = np.ones(grid.shape, bool)
        for band in values:
            valid &= np.isfinite(band)
        cloud, shadow = read_clouds(band_set, grid)
        palette = band_set.header.palette if calibration.units == "classes" else None
        return Pixels(values, names, valid, cloud, calibration.physical_units, grid, palette, shadow)


def _position(bands: tuple[str, ...], name: str) -> int | None:
    if name == "nir" and name not in bands:
        name = "nir08"  # the narrow infrared band serves for the broad one
    return bands.index(name) if name in bands else None
