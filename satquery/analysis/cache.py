"""Maps kept between questions, within a bound on their memory."""

import ctypes
import sys
import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, ref

import numpy as np
from cachetools import LRUCache

from satquery.sources.scene import Scene

Kept = TypeVar("Kept")
# An entry keeps its scenes alive, and with them their overviews, decoded pictures and unpacked files.
MAX_SCENES = 4
_OLDER = 0.1  # of the cache's size, on top of it
_QUESTIONS = 4  # whose figures are kept for each date
_LEAST_BYTES = 2**16
# glibc keeps what the windows' arrays were freed from, and cannot reuse it for a whole tile's masks.
_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_memory() -> None:
    if _TRIM:
        _TRIM(0)


class MapCache:
    """Safe to share between threads. The arrays that it hands out are shared, so they are read-only."""

    def __init__(self, megabytes: int) -> None:
        self._kept: LRUCache[tuple[tuple[Scene, ...], Hashable], Any] = LRUCache(megabytes * 2**20, _size)
        # Of a series' earlier dates, which hold no pixels themselves.
        self._older: LRUCache[tuple[tuple[Scene, ...], Hashable], Any] = LRUCache(megabytes * 2**20 * _OLDER, _size)
        self._figures: WeakKeyDictionary[Scene, LRUCache[Hashable, Any]] = WeakKeyDictionary()
        self._scenes: list[Scene] = []  # the latest last
        self._lock = threading.Lock()

    def get(self, scenes: Sequence[Scene], key: Hashable, make: Callable[[], Kept]) -> Kept:
        """What `make` gives for these scenes and this key, made only if it is not kept."""
        entry = tuple(scenes), key
        with self._lock:
            self._use(scenes)
            if entry in self._kept:
                return self._kept[entry]
            if entry in self._older:
                return self._older[entry]
        made = make()
        for part in _parts(made):
            if isinstance(part, np.ndarray):
                part.flags.writeable = False
        with self._lock, suppress(ValueError):  # larger than the whole cache
            self._use(scenes)
            self._kept[entry] = made
        release_memory()
        return made

    def figures(self, scenes: Sequence[Scene], key: Hashable, make: Callable[[], Kept]) -> Kept:
        """As `get`, for something small that outlasts the maps that it was counted from."""
        entry = tuple(map(ref, scenes)), key
        with self._lock:
            own = self._figures.setdefault(scenes[-1], LRUCache(_QUESTIONS))
            if entry in own:
                return own[entry]
        made = make()
        with self._lock:
            own[entry] = made
        return made

    @property
    def bytes(self) -> int:
        return int(self._kept.currsize + self._older.currsize)

    def _use(self, scenes: Sequence[Scene]) -> None:
        known = [*(scene for scene in self._scenes if scene not in scenes), *dict.fromkeys(scenes)]
        self._scenes = known[-MAX_SCENES:]
        for old in known[:-MAX_SCENES]:
            for entry in [entry for entry in self._kept if old in entry[0]]:
                made = self._kept.pop(entry)
                if all(scene.light for scene in entry[0]) and _size(made) <= self._older.maxsize:
                    self._older[entry] = made


def _parts(kept: Any) -> list[Any]:
    return [kept, *getattr(kept, "__dict__", {}).values()]


def _size(kept: Any) -> int:
    arrays = sum(part.nbytes for part in _parts(kept) if isinstance(part, np.ndarray))
    return max(_LEAST_BYTES, arrays + sum(len(part) for part in _parts(kept) if isinstance(part, bytes)))
