"""What the map's Teach and Check tools ask of the server."""

import tempfile
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from satquery.assessment import sample
from satquery.config import Limits
from satquery.present.markup import data_uri
from satquery.schemas import Mark
from satquery.sources.marks import read_marks, write_marks
from satquery.sources.scene import Scene
from satquery.ui.map import tiles
from satquery.ui.map.sheet import Sheet, SheetImage

# Each view's pixels on a side, which are odd so that one is in the middle, and how many times they are enlarged.
_NEAR, _WIDE = (45, 9), (225, 1)


def marks_file(sheet: Sheet, marks: list[Mark]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        return write_marks(marks, sheet.grid, Path(folder, "marks.geojson")).read_text("utf-8")


def marks_in(sheet: Sheet, path: str, limits: Limits) -> dict[str, Any]:
    given, grid = read_marks(path, sheet.grid, limits), sheet.grid
    on_image = [mark for mark in given if 0 <= mark.column < grid.width and 0 <= mark.row < grid.height]
    labelled = [mark for mark in on_image if mark.label is not None]
    usable = [mark for mark in labelled if isinstance(mark.label, str) or sheet.about]
    causes = {
        "off the image": len(given) - len(on_image),
        "without a label": len(on_image) - len(labelled),
        "of yes or no, which need an answer that marks some ground": len(labelled) - len(usable),
    }
    left_out = ", ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
    return {
        "marks": [mark.model_dump() for mark in usable],
        "left_out": left_out and f"Of {len(given):,} marks in {Path(path).name}, these were left out: {left_out}.",
    }


def points(sheet: Sheet, count: int) -> list[dict[str, Any]]:
    if not sheet.result:
        raise LookupError
    return [mark.model_dump(exclude_none=True) for mark in sample(sheet.result, count)]


def close_up(sheet: Sheet, picture: SheetImage, scene: Scene, mark: Mark) -> list[str]:
    """The pixel in a frame, and the same with its surroundings."""
    views = []
    for side, times in (_NEAR, _WIDE):
        window = sheet.grid.window(mark.column - side // 2, mark.row - side // 2, side, side)
        view = tiles.render_tile(scene, window.shifted(*picture.shift))
        view = view.resize((side * times,) * 2, Image.Resampling.NEAREST)
        low, high = side // 2 * times, (side // 2 + 1) * times - 1
        for gap, colour, width in ((4, "black", 4), (3, "yellow", 2)) if times > 1 else ((6, "yellow", 2),):
            ImageDraw.Draw(view).rectangle((low - gap, low - gap, high + gap, high + gap), outline=colour, width=width)
        views.append(data_uri(view, lossless=times > 1))
    return views
