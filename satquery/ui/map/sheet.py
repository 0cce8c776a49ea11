"""What one map shows. The browser holds only its token, so it can name no file."""

import json
import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import rasterio
from cachetools import TTLCache

from satquery.dispatch.series import is_series
from satquery.errors import SatQueryError
from satquery.present.markup import picture_title
from satquery.schemas import Asset, Result
from satquery.sources.grid import Grid
from satquery.sources.scene import Scene
from satquery.sources.source import Source
from satquery.ui.history import HistoryEntry
from satquery.ui.marks import about_key

EXPIRED = "This map has expired; run the question again."
_MOST_SHEETS = 2000
_NAMES = ("first", "second")


@dataclass(frozen=True)
class SheetImage:
    title: str
    image: int  # among the scenes of the sheet's sources
    on: str  # as a query names it
    shift: tuple[float, float] = (0, 0)
    whole: str | None = None  # a file of all of it, reduced


@dataclass(frozen=True, eq=False)
class Sheet:
    grid: Grid
    pictures: tuple[SheetImage, ...]
    sources: tuple[Source, ...]  # all that were attached
    result: Result | None = None  # None before there is an answer, and for one that has no map
    answer: str = ""  # its key in the page's history
    step: int = 0
    about: str = ""  # what a yes or a no is said of; see marks.py

    def file(self, kind: str) -> str | None:
        path = self.result.files.get(kind) if self.result else None
        if path and not Path(path).is_file():
            raise SatQueryError("invalid_option", EXPIRED)
        return path


def answer_sheet(answered: HistoryEntry, step: int) -> Sheet | None:
    result, sources = answered.report.results[step], answered.state.sources
    if "classes" not in result.files or not Path(result.files["classes"]).is_file():
        return None
    with rasterio.open(result.files["classes"]) as file:
        grid, views = Grid(file.width, file.height, file.transform, file.crs), json.loads(file.tags()["SATQUERY_VIEWS"])
    pictures = []
    for kind, view in zip(("before", "after") if len(views) == 2 else ("image",), views, strict=True):
        image, (across, down) = view["image"], view["shift"]
        title, on = picture_title(result, kind), _name(image, answered.report.assets)
        pictures.append(SheetImage(title, image, on, (across, down), result.files.get(kind)))
    # A yes or a no teaches the first request alone.
    asked, first = (about_key(answered.report.plan.steps[each].query) for each in (step, 0))
    about = asked if asked == first else ""
    return Sheet(grid, tuple(pictures), tuple(sources), result, answered.key, step, about)


def _name(image: int, assets: Sequence[Asset]) -> str:
    return str(assets[image].date) if is_series(assets) else _NAMES[image]


def plain_sheet(scenes: Sequence[Scene], sources: Sequence[Source], index: int = 0, answer: str = "") -> Sheet:
    """One image alone, to draw or to mark on."""
    picture = SheetImage("Image", index, _name(index, [scene.asset for scene in scenes]))
    return Sheet(scenes[index].grid, (picture,), tuple(sources), answer=answer)


class Sheets:
    def __init__(self, keep_minutes: float) -> None:
        self._kept: TTLCache[str, Sheet] = TTLCache(_MOST_SHEETS, 60 * keep_minutes)
        self._lock = threading.Lock()

    def add(self, sheet: Sheet) -> str:
        token = secrets.token_urlsafe(18)
        with self._lock:
            self._kept[token] = sheet
        return token

    def get(self, token: str) -> Sheet:
        with self._lock:
            sheet = self._kept.get(token)
        if sheet is None:
            raise SatQueryError("invalid_option", EXPIRED)
        return sheet
