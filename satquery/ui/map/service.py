"""What the map in the browser may ask of the server."""

from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Annotated, Any

import gradio as gr
import rasterio
from PIL import Image
from pydantic import Field, FiniteFloat, InstanceOf, ValidationError, validate_call
from rasterio.windows import Window

from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.feature_key import feature_key
from satquery.present.markup import data_uri
from satquery.schemas import Mark
from satquery.sources.preview import preview
from satquery.sources.scene import Scene
from satquery.sources.survey import OVERVIEW_SIDE
from satquery.sources.vectors.upload import ZonesUpload
from satquery.ui.map import description, judging, places, regions, tiles
from satquery.ui.map.sheet import EXPIRED, Sheet, Sheets
from satquery.ui.marks import MOST_MARKS
from satquery.ui.uploads import uploaded

Count = Annotated[int, Field(ge=0, lt=2**31)]
Zoom = Annotated[int, Field(ge=-8, le=tiles.MOST_ZOOM)]
Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
Corners = Annotated[list[tuple[FiniteFloat, FiniteFloat]], Field(min_length=3, max_length=2000)]
Marks = Annotated[list[Mark], Field(max_length=MOST_MARKS)]
_NUMBERS_IN_VIEW = 150


class MapService:
    def __init__(self, pipeline: Pipeline, sheets: Sheets) -> None:
        self._pipeline, self._sheets = pipeline, sheets
        offered = (
            *(self.whole, self.image, self.classes, self.numbers, self.pick, self.region, self.outline, self.base),
            *(self.confidence, self.features, self.marks_file, self.marks_in, self.sample, self.close_up),
            *(self.check, self.drawn),
        )
        self._offered: dict[str, Callable[..., Any]] = {each.__name__: validate_call(each) for each in offered}

    def reply(self, request: dict[str, Any]) -> dict[str, Any]:
        """`request` names one of the methods below as `for`, a sheet as `token`, and the method's arguments."""
        try:
            if (wanted := request.pop("for")) == "leaflet":
                folder = files("xstatic.pkg.leaflet") / "data"
                return {"reply": {kind: (folder / f"leaflet.{kind}").read_text("utf-8") for kind in ("js", "css")}}
            return {"reply": self._offered[wanted](self._sheets.get(request.pop("token")), **request)}
        except SatQueryError as error:
            return {"error": EXPIRED if error.code == "unreadable_image" else error.message}
        except OSError:  # an answer has been deleted
            return {"error": EXPIRED}
        except (gr.Error, ValidationError, LookupError, ValueError, TypeError, AttributeError):
            return {"error": "The map asked for something that is not on it; reload the page."}

    def whole(self, sheet: InstanceOf[Sheet], picture: Count) -> str:
        if path := sheet.pictures[picture].whole:
            with Image.open(path) as image:
                return data_uri(image)
        return data_uri(preview(self._scenes(sheet)[picture], max_side=OVERVIEW_SIDE))

    def image(
        self, sheet: InstanceOf[Sheet], picture: Count, zoom: Annotated[Zoom, Field(le=0)], x: Count, y: Count
    ) -> str:
        shown = sheet.pictures[picture]
        scene = self._scenes(sheet)[picture]
        # At the file's own pixels, compression's blur would be taken for the ground.
        return data_uri(tiles.image_tile(scene, sheet.grid, shown.shift, zoom, x, y), lossless=zoom == 0)

    def classes(self, sheet: InstanceOf[Sheet], hidden: list[Count], zoom: Zoom, x: Count, y: Count) -> str:
        if not (sheet.result and (path := sheet.file("classes"))):
            raise LookupError
        return data_uri(tiles.class_tile(path, sheet.result.legend, hidden, zoom, x, y), lossless=True)

    def confidence(self, sheet: InstanceOf[Sheet], zoom: Zoom, x: Count, y: Count) -> str:
        if not (path := sheet.file("confidence")):
            raise LookupError
        return data_uri(tiles.confidence_tile(path, zoom, x, y), lossless=True)

    def features(self, sheet: InstanceOf[Sheet], zoom: Zoom, x: Count, y: Count) -> str:
        path, classes = sheet.file("geopackage"), sheet.file("classes")
        if not (sheet.result and feature_key(sheet.result) and path and classes):
            raise LookupError
        return data_uri(tiles.feature_tile(path, classes, sheet.grid, sheet.result.legend, zoom, x, y), lossless=True)

    def numbers(self, sheet: InstanceOf[Sheet], box: Box) -> list[dict[str, Any]]:
        return regions.largest(sheet, box, _NUMBERS_IN_VIEW)

    def pick(self, sheet: InstanceOf[Sheet], column: Count, row: Count) -> dict[str, Any]:
        return {"region": regions.at(sheet, column, row), "label": _label_at(sheet, column, row)}

    def region(self, sheet: InstanceOf[Sheet], number: Count) -> dict[str, Any] | None:
        return regions.by_number(sheet, number)

    def outline(self, sheet: InstanceOf[Sheet], corners: Corners) -> list[list[float]]:
        return places.drawn_outline(sheet.grid, corners)

    def drawn(self, sheet: InstanceOf[Sheet], path: str) -> list[dict[str, Any]]:
        """The zones in the page's file of drawn ones. None from a faulty file, whose row says what is wrong with it."""
        with suppress(SatQueryError):
            if zones := self._pipeline.open_zones(ZonesUpload(uploaded(path), "name")):
                return description.drawn(sheet, zones)
        return []

    def base(
        self, sheet: InstanceOf[Sheet], box: Box, zoom: Annotated[float, Field(ge=-16, le=16)]
    ) -> list[dict[str, Any]]:
        template = self._pipeline.config.server.base_map
        return places.base_tiles(sheet.grid, template, box, zoom) if template and sheet.grid.georeferenced else []

    def marks_file(self, sheet: InstanceOf[Sheet], marks: Marks) -> str:
        return judging.marks_file(sheet, marks)

    def marks_in(self, sheet: InstanceOf[Sheet], path: str) -> dict[str, Any]:
        return judging.marks_in(sheet, uploaded(path), self._pipeline.config.limits)

    def check(self, sheet: InstanceOf[Sheet]) -> dict[str, Any]:
        return judging.check(sheet, self._pipeline.config.limits)

    def sample(
        self, sheet: InstanceOf[Sheet], count: Annotated[int, Field(le=MOST_MARKS)], kept: Marks
    ) -> list[dict[str, Any]]:
        return judging.points(sheet, count, kept)

    def close_up(self, sheet: InstanceOf[Sheet], mark: Mark) -> list[list[str]]:
        scenes = self._scenes(sheet)
        return [judging.close_up(sheet, *shown, mark) for shown in zip(sheet.pictures, scenes, strict=True)]

    def _scenes(self, sheet: Sheet) -> list[Scene]:
        """One for each picture."""
        scenes = self._pipeline.open_images(sheet.sources)
        return [scenes[picture.image] for picture in sheet.pictures]


def _label_at(sheet: Sheet, column: int, row: int) -> str | None:
    if not (sheet.result and (path := sheet.file("classes"))):
        return None
    with rasterio.open(path) as file:
        value = file.read(1, window=Window(column, row, 1, 1)).item()
    return next((entry.label for entry in sheet.result.legend if entry.value == value), None)
