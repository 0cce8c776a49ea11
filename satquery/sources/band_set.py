"""The bands of one image, from one file or several, behind one grid."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from satquery.sources.bands import CLOUD_MASKS
from satquery.sources.files.bundle import Scratch
from satquery.sources.files.raster import BandHeader, Header, Raster
from satquery.sources.files.resample import Resampling, read_onto
from satquery.sources.grid import Grid
from satquery.sources.products import MASKS
from satquery.sources.products.provider import Metadata

_SENTINELS = (-9999, -32768)  # fill values by convention, declared or not
_HUGE = 1e15  # beyond it lie 1e20, the extremes of float32 and infinity, which serve as fill too


@dataclass(frozen=True)
class Band:
    raster: Raster
    index: int
    label: str | None  # what its file name or description calls it; see bands.label_in
    fills: tuple[float, ...] = field(default=(), compare=False)  # undeclared constants that stand for no data
    data_mask: int | None = None  # the band of its file that is 0 where there is no data

    @property
    def header(self) -> BandHeader:
        return self.raster.header.bands[self.index]


# Shown each block of a band's stored values as it is read, and where the block has no data.
Watcher = Callable[[Band, np.ndarray, np.ndarray | None], None]


@dataclass(frozen=True)
class BandSet:
    bands: tuple[Band, ...]
    grid: Grid
    header: Header  # of the finest file
    cloud: Band | None
    metadata: Metadata
    names: tuple[str, ...]  # of the files and folders, most telling first
    labelled_by: str  # where the bands' labels came from
    warnings: tuple[str, ...]
    scratch: Scratch  # held so that unpacked files last as long as the set
    thermal: Band | None = None  # a product's file of temperature, which is not among its bands
    of_several: bool = False  # one date of files that hold more

    @property
    def rasters(self) -> list[Raster]:
        return list(dict.fromkeys(band.raster for band in self.bands))

    def apart(self) -> "BandSet":
        """A copy whose files' headers can be changed."""
        own = {raster: copy(raster) for raster in self.rasters}
        return replace(self, bands=tuple(replace(band, raster=own[band.raster], fills=()) for band in self.bands))

    def read(
        self,
        bands: Sequence[Band],
        grid: Grid,
        resampling: Resampling,
        fill: float | None = None,
        watch: Watcher | None = None,
    ) -> np.ndarray:
        """Stored values as float32 (bands, rows, columns), NaN where there is no data or an undeclared `fill`."""
        by_file: dict[Raster, list[int]] = defaultdict(list)
        for position, band in enumerate(bands):
            by_file[band.raster].append(position)
        out = np.empty((len(bands), *grid.shape), "float32")
        for positions in by_file.values():
            values = _read_file([bands[position] for position in positions], grid, resampling, fill, watch)
            if (first := bands[positions[0]]).data_mask is not None:
                held = _read_file([Band(first.raster, first.data_mask, None)], grid, "nearest", None, None)[0] > 0
                values[:, ~held] = np.nan
            if len(by_file) == 1:
                return values
            out[positions] = values
        return out


def _read_file(
    bands: list[Band], grid: Grid, resampling: Resampling, fill: float | None, watch: Watcher | None
) -> np.ndarray:
    raster, indices = bands[0].raster, [band.index for band in bands]
    header = raster.header
    blanks = [fill if band.nodata is None else band.nodata for band in header.bands]
    # In 8 bits a band often reaches 0 or 255 over dark water or cloud, so a gap takes every band.
    if header.dtype == np.uint8 and len(blanks) > 1 and None not in blanks:
        needed = [index for index, band in enumerate(header.bands) if index in indices or band.colour != "alpha"]
        colours = [header.bands[index].colour != "alpha" for index in needed]
        gaps = partial(_shared_gaps, np.array([blanks[index] for index in needed]), colours)
        values = read_onto(raster, needed, grid, resampling, gaps)
        return values if needed == indices else values[[needed.index(index) for index in indices]]
    return read_onto(raster, indices, grid, resampling, partial(_own_gaps, bands, fill, watch))


def _own_gaps(
    bands: list[Band], fill: float | None, watch: Watcher | None, block: np.ndarray
) -> list[np.ndarray | None]:
    gaps = []
    for band, values in zip(bands, block, strict=True):
        gaps.append(_gap(values, {band.header.nodata, fill, *band.fills}))
        if watch:
            watch(band, values, gaps[-1])
    return gaps


def _shared_gaps(blanks: np.ndarray, colours: list[bool], block: np.ndarray) -> list[np.ndarray | None]:
    gap = np.ones(block.shape[1:], bool)
    for band, blank, is_colour in zip(block, blanks.tolist(), colours, strict=True):
        if is_colour:
            gap &= _equals(band, blank)
    return [gap if gap.any() else None] * len(block)


def _gap(band: np.ndarray, blanks: set[float | None]) -> np.ndarray | None:
    values = [value for value in {*blanks, *_SENTINELS} if value is not None and np.isfinite(value)]
    found = []
    if band.dtype.kind == "u" and band.itemsize < 8:
        values = [value for value in values if value >= 0]
    else:  # the range costs far less than a comparison per candidate, and rules most of them out
        low, high = band.min().item(), band.max().item()
        found += [] if low > -_HUGE and high < _HUGE else [~(abs(band) < _HUGE)]
        values = [value for value in values if not (value < low - 1 or value > high + 1)]
    found += [_equals(band, value) for value in values]
    found = [gap for gap in found if gap.any()]
    return np.logical_or.reduce(found) if found else None


def _equals(band: np.ndarray, value: float) -> np.ndarray:
    """Compare in the band's own type: as a float, the value would have every integer converted first."""
    return band == (int(value) if float(value).is_integer() and abs(value) < 2**53 else value)


# Cloud and cloud shadow, from the masks that products come with.

_GLANCE, _LOOK = 64, 512  # pixels a side


def choose_mask(band_set: BandSet, candidates: Iterable[Band]) -> Band | None:
    """The best mask that says anything. An empty one would pass every cloud for clear sky."""
    ranked = sorted(candidates, key=lambda band: (CLOUD_MASKS.index(str(band.label)), -band.raster.header.grid.width))
    return next((band for band in ranked if _is_usable(band_set, band)), None)


def read_clouds(band_set: BandSet, grid: Grid) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Cloud together with its shadow, and the shadow alone; None for what the product does not mark."""
    if band_set.cloud is None:
        return None, None
    mask = MASKS[str(band_set.cloud.label)]
    codes, known = _codes(band_set, band_set.cloud, grid)
    cloud = mask.cloud(codes) & known
    if mask.shadow is None:
        return cloud, None
    shadow = mask.shadow(codes) & known & ~cloud
    return cloud | shadow, shadow


def _is_usable(band_set: BandSet, band: Band) -> bool:
    if band.index + MASKS[str(band.label)].bands > len(band.raster.header.bands):
        return False
    return any(_codes(band_set, band, part)[1].any() for part in glances(band_set.grid))


def glances(grid: Grid) -> tuple[Grid, Grid]:
    """The middle nearly always settles it, which spares a pass over the file."""
    return grid.window(grid.width // 2, grid.height // 2, _GLANCE, _GLANCE), grid.reduced(_LOOK)


def _codes(band_set: BandSet, first: Band, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The mask's bands as whole numbers, and where they say something."""
    mask = MASKS[str(first.label)]
    bands = [replace(first, index=first.index + step) for step in range(mask.bands)]
    values = band_set.read(bands, grid, "nearest")
    codes = np.nan_to_num(values, nan=mask.blank[0], copy=False).clip(0, 65535).astype("uint16")
    return codes, np.asarray(np.isin(codes, mask.blank, invert=True).any(axis=0))
