"""A survey that a date of a series lets go of and makes again, so that memory does not grow with the dates."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from satquery.sources.band_set import BandSet
from satquery.sources.cores import one_blas_thread
from satquery.sources.files.decode_cache import expect_again, set_aside
from satquery.sources.survey import PixelSurvey, survey

Held = TypeVar("Held")
_MOST_IN_USE = 3  # a date, the one that it is compared with, and one that is being looked at

_lock = threading.Lock()
_in_use: "WeakKeyDictionary[Surveyed, None]" = WeakKeyDictionary()  # the latest last


class Surveyed:
    def __init__(self, band_set: BandSet, *, light: bool) -> None:
        self._given, self.light, self._lock = band_set, light, threading.Lock()
        self._survey: PixelSurvey | None = None
        self._overviews: WeakKeyDictionary[object, Any] = WeakKeyDictionary()
        for raster in band_set.rasters if light else ():
            expect_again(raster)
        found = self.survey
        self.band_set, self.grid, self.fill, self.bytes = found.band_set, found.grid, found.fill, found.values.nbytes

    @property
    def survey(self) -> PixelSurvey:
        self.use()
        with self._lock, one_blas_thread():
            found = self._survey = self._survey or survey(self._given)
        return found

    def overview_of(self, scene: object, make: Callable[[], Held]) -> Held:
        """Kept for as long as the survey and the scene are."""
        self.use()
        overviews = self._overviews
        if scene not in overviews:
            overviews[scene] = make()
        return overviews[scene]

    def use(self) -> None:
        if not self.light:
            return
        with _lock:
            _in_use.pop(self, None)
            _in_use[self] = None
            for old in list(_in_use)[:-_MOST_IN_USE]:
                del _in_use[old]
                old._let_go()

    def _let_go(self) -> None:
        self._survey, self._overviews = None, WeakKeyDictionary()
        for band in filter(None, (*self._given.bands, self._given.cloud, self._given.thermal)):
            set_aside(band.raster)
