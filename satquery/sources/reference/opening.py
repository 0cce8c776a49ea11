"""Opening a reference map, and reading its covers onto any grid."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from cachetools import LRUCache, cached

from satquery.config import Limits
from satquery.errors import Cannot, SatQueryError
from satquery.query.covers import CLASS_OF, CLASSES_OF, lineage, stem
from satquery.sources.assembly import assemble
from satquery.sources.band_set import BandSet
from satquery.sources.files.bundle import list_files
from satquery.sources.files.formats import unreadable
from satquery.sources.files.version import version_of
from satquery.sources.grid import Grid
from satquery.sources.reference.classes import Classes, classes_of
from satquery.sources.reference.given import GivenReference
from satquery.sources.reference.legends import Codes
from satquery.sources.reference.own_legend import read_legend
from satquery.sources.source import Source, as_source


@dataclass(frozen=True, eq=False)
class Reference:
    """The same object for as long as the file and the legend stay the same, so it can be part of a cache's key."""

    name: str  # the file's
    classes: Classes
    role: str = "reference map"

    @property
    def legend_name(self) -> str:
        return self.classes.codes.name

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.classes.band_set.warnings

    @property
    def covers(self) -> tuple[str, ...]:
        """The classes that its legend tells."""
        return tuple(dict.fromkeys(cover for _, cover in self.classes.codes.covers if cover in CLASS_OF))

    @property
    def class_names(self) -> tuple[str, ...]:
        """The legend's own classes, such as "mangroves". A name that means a whole cover is not among them."""
        return tuple(name for name, _ in self._named.values())

    def codes_of(self, name: str) -> tuple[int, ...]:
        """Of one of `class_names`, singular or plural and in any case. Empty for any other name."""
        return tuple(self._named.get(stem(name), ("", ()))[1])

    @cached_property
    def _named(self) -> dict[str, tuple[str, list[int]]]:
        """By its stem, each class's first spelling and its codes."""
        codes, named = self.classes.codes, dict[str, tuple[str, list[int]]]()
        covers, stems = dict(codes.covers), {name: stem(name) for name in {name for _, name in codes.names}}
        for code, name in codes.names:
            if covers.get(code) in CLASS_OF:
                named.setdefault(stems[name], (name, []))[1].append(code)
        return named

    @property
    def lacks(self) -> dict[str, Cannot]:
        told = {CLASS_OF[name] for name in self.covers}
        return {
            cover: Cannot(f"The legend of the {self.role} {self.name} has no {cover}.", "Supply a map that tells it.")
            for cover, classes in CLASSES_OF.items()
            if told.isdisjoint(CLASSES_OF["water"] if cover == "land" else classes)
        }

    @property
    def divides(self) -> tuple[str, ...]:
        """The covers that it tells apart among an image's green ground."""
        green = [name for name in self.covers if name in CLASSES_OF and "vegetation" in lineage(name)]
        return tuple(dict.fromkeys(["forest", "cropland", *green])) if green else ()

    def read(self, grid: Grid) -> np.ndarray:
        return self.classes.read(grid)

    def require_on(self, grid: Grid) -> None:
        """Give a whole image's grid: one that the map cannot be laid on is refused."""
        own = self.classes.band_set.grid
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
    source, codes = as_source(given.image), () if given.legend is None else read_legend(given.legend)
    try:
        return _open(source, codes, limits, version_of(list_files(source, limits)))
    except OSError as error:
        cause = f"cannot be read ({error.strerror or 'input or output error'})"
        raise unreadable(source.title, cause, "check the path, its permissions and the free disk space") from error


def class_map_of(band_set: BandSet, source: Source) -> Reference:
    """An image that is itself a class map."""
    role = "class map"
    return Reference(source.title, classes_of(band_set.apart(), source.title, source.legend or (), role), role)


@cached(LRUCache(2), lock=threading.Lock())
def _open(source: Source, given: tuple[Codes, ...], limits: Limits, _stamps: object) -> Reference:
    """Not a Scene, whose guesses about imagery would take a border of code 0 for fill."""
    band_set = assemble(list_files(source, limits), source.title, limits)
    return Reference(source.title, classes_of(band_set, source.title, given))


def _reaches(one: Grid, other: Grid) -> bool:
    columns, rows = one.locate_in(other, *one.mesh(129))
    return bool(((columns > 0) & (columns < other.width) & (rows > 0) & (rows < other.height)).any())


def _span(grid: Grid) -> str:
    return "{0:.2f}° to {2:.2f}° east and {1:.2f}° to {3:.2f}° north".format(*grid.footprint() or ())


def _refusal(name: str, cause: str, fix: str) -> SatQueryError:
    return SatQueryError("invalid_option", f"The reference map {name} {cause}; {fix}.")
