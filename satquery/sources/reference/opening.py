"""Opening a reference map, and reading its covers onto any grid."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from cachetools import LRUCache, cached

from satquery.config import Limits
from satquery.errors import Cannot, SatQueryError
from satquery.query.covers import CLASS_OF, CLASSES_OF, lineage
from satquery.sources.assembly import assemble
from satquery.sources.band_set import Band, BandSet
from satquery.sources.files.bundle import list_files
from satquery.sources.files.formats import unreadable
from satquery.sources.files.version import version_of
from satquery.sources.grid import Grid
from satquery.sources.reference.given import LEGEND_FORMS, GivenReference
from satquery.sources.reference.legends import Codes, recognised
from satquery.sources.reference.own_legend import read_legend
from satquery.sources.source import Source, as_source

_WHOLE_SIDE = 2048  # the values of a larger map are learnt from windows spread over it
_SAMPLES_A_SIDE, _SAMPLE_SIDE = 8, 256
_MOST_CODES = 100
_CLASS_BANDS = ("label", "label_mode", "map", "class", "classes", "classification")
_ONE_BAND = "give one band of class codes, such as ESA WorldCover's Map file or Dynamic World's label band"


@dataclass(frozen=True, eq=False)
class Reference:
    """The same object for as long as the file and the legend stay the same, so it can be part of a cache's key."""

    name: str  # the file's
    legend_name: str
    band_set: BandSet
    band: Band
    codes: Codes
    warnings: tuple[str, ...] = ()

    @property
    def covers(self) -> tuple[str, ...]:
        """The classes that its legend tells."""
        return tuple(dict.fromkeys(cover for _, cover in self.codes.covers if cover in CLASS_OF))

    @property
    def lacks(self) -> dict[str, Cannot]:
        told = {CLASS_OF[name] for name in self.covers}
        return {
            cover: Cannot(f"The legend of the reference map {self.name} has no {cover}.", "Supply a map that tells it.")
            for cover, classes in CLASSES_OF.items()
            if told.isdisjoint(CLASSES_OF["water"] if cover == "land" else classes)
        }

    @property
    def divides(self) -> tuple[str, ...]:
        """The covers that it tells apart among an image's green ground."""
        green = [name for name in self.covers if name in CLASSES_OF and "vegetation" in lineage(name)]
        return tuple(dict.fromkeys(["forest", "cropland", *green])) if green else ()

    def read(self, grid: Grid) -> np.ndarray:
        """Each pixel's class, by nearest neighbour: 0 off the map, and where a code is not in the legend."""
        values = np.nan_to_num(_values(self.band_set, self.band, grid), copy=False, nan=np.inf)
        known = np.array([*(code for code, _ in self.codes.covers), np.inf], np.float32)
        places = np.array([*(CLASS_OF.get(cover, 0) for _, cover in self.codes.covers), 0], np.uint8)
        at = np.searchsorted(known, values)
        return places[at] * (known[at] == values)

    def require_on(self, grid: Grid) -> None:
        """Give a whole image's grid: one that the map cannot be laid on is refused."""
        own = self.band_set.grid
        if own.georeferenced and grid.georeferenced:
            if not (_reaches(own, grid) or _reaches(grid, own)):
                spans = f"it spans {_span(own)}, and the image {_span(grid)}"
                raise _refusal(self.name, f"misses the image: {spans}", "give the map of the image's place")
        elif own.shape != grid.shape:
            unplaced = "the image is" if own.georeferenced else "it is"
            sizes = f"its {own.width} × {own.height} pixels are not the image's {grid.width} × {grid.height}"
            cause = f"cannot be laid on the image: {unplaced} not georeferenced, and {sizes}"
            raise _refusal(self.name, cause, "give two georeferenced files, or two of the same size")


def open_reference(given: GivenReference, limits: Limits) -> Reference:
    source, codes = as_source(given.image), None if given.legend is None else read_legend(given.legend)
    try:
        return _open(source, codes, limits, version_of(list_files(source, limits)))
    except OSError as error:
        cause = f"cannot be read ({error.strerror or 'input or output error'})"
        raise unreadable(source.title, cause, "check the path, its permissions and the free disk space") from error


@cached(LRUCache(2), lock=threading.Lock())
def _open(source: Source, given: Codes | None, limits: Limits, _stamps: object) -> Reference:
    """Not a Scene, whose guesses about imagery would take a border of code 0 for fill."""
    name, band_set = source.title, assemble(list_files(source, limits), source.title, limits)
    for raster in band_set.rasters:  # stored reductions may be averages, and an average of codes is another code
        raster.header = replace(raster.header, overviews=())
    band = _class_band(name, band_set)
    held = np.unique(np.concatenate([np.unique(_values(band_set, band, each)) for each in _samples(band_set.grid)]))
    if not (held := held[np.isfinite(held)]).size:
        held = np.unique(_values(band_set, band, band_set.grid.reduced(_WHOLE_SIDE)))
        held = held[np.isfinite(held)]
    if not held.size:
        raise _refusal(name, "holds no data", "export it again")
    if (held % 1).any() or held.size > max(_MOST_CODES, len(given.covers) if given else 0):
        what = "its values are not whole numbers" if (held % 1).any() else f"it has {held.size:,} different values"
        raise _refusal(name, f"is not a class map: {what}", f"{_ONE_BAND}, and resample it only by nearest neighbour")
    values = [int(value) for value in held]
    labels = [
        name,
        *band_set.names,
        band.header.description,
        *band_set.header.tags.values(),
        *band.header.tags.values(),
    ]
    if (codes := given or recognised(labels, values)) is None:
        cause = f"has the codes {_list_codes(values)}, and nothing says for certain what they mean"
        raise _refusal(name, cause, f"give its legend: {LEGEND_FORMS}")
    if all(dict(codes.covers).get(value, "no data") == "no data" for value in values):
        raise _refusal(
            name, f"has the codes {_list_codes(values)}, and none is a cover in {codes.name}", "mend the legend"
        )
    return Reference(name, codes.name, band_set, band, codes, (*band_set.warnings, *_doubts(name, band, codes, values)))


def _class_band(name: str, band_set: BandSet) -> Band:
    bands = [band for band in band_set.bands if band.header.colour != "alpha"] or list(band_set.bands)
    alpha = next((band.index for band in band_set.bands if band not in bands), None)
    named = [band for band in bands if band.header.description.strip().lower() in _CLASS_BANDS]
    if len(bands) > 1 and len(named) != 1:
        first, *others = band_set.read(bands[:4], band_set.grid.reduced(256), "nearest")
        if len(bands) != 3 or not all(np.array_equal(first, other, equal_nan=True) for other in others):  # not grey
            raise _refusal(name, f"is not a class map: it has {len(bands)} bands", _ONE_BAND)
    band = (named or bands)[0]
    return band if alpha is None else replace(band, data_mask=alpha)


def _values(band_set: BandSet, band: Band, grid: Grid) -> np.ndarray:
    return band_set.read([band], grid, "nearest")[0]


def _samples(grid: Grid) -> list[Grid]:
    if grid.width * grid.height <= _WHOLE_SIDE**2:
        return [grid]
    lefts, tops = (np.linspace(0, max(side - _SAMPLE_SIDE, 0), _SAMPLES_A_SIDE, dtype=int) for side in grid.shape[::-1])
    return [grid.window(int(left), int(top), _SAMPLE_SIDE, _SAMPLE_SIDE) for top in tops for left in lefts]


def _doubts(name: str, band: Band, codes: Codes, values: list[int]) -> Iterator[str]:
    covers, nodata = dict(codes.covers), band.header.nodata
    if codes.assumed:
        yield f"{name} is assumed to have the codes of {codes.name}, going by its values; if not, give its legend."
    if unknown := [value for value in values if value not in covers]:
        yield (
            f"{name} has codes that are not in {codes.name} ({_list_codes(unknown)}), so their ground is not judged; "
            "give a legend that names them."
        )
    for code, cover in codes.covers:
        if code == nodata and cover != "no data":
            yield (
                f"{name} declares {code} as no data, though that is {cover} in {codes.name}, so that ground is not "
                "judged; export the map with another value for no data."
            )


def _reaches(one: Grid, other: Grid) -> bool:
    columns, rows = one.locate_in(other, *one.mesh(129))
    return bool(((columns > 0) & (columns < other.width) & (rows > 0) & (rows < other.height)).any())


def _span(grid: Grid) -> str:
    return "{0:.2f}° to {2:.2f}° east and {1:.2f}° to {3:.2f}° north".format(*grid.footprint() or ())


def _list_codes(values: list[int]) -> str:
    return ", ".join(map(str, values[:12])) + (f" and {len(values) - 12} more" if len(values) > 12 else "")


def _refusal(name: str, cause: str, fix: str) -> SatQueryError:
    return SatQueryError("invalid_option", f"The reference map {name} {cause}; {fix}.")
