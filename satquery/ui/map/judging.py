"""What the map's Teach and Check tools ask of the server."""

import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from satquery.analysis.teaching.marks import ground_of, said_of, speaks_of
from satquery.assessment import sample
from satquery.assessment.strata import strata_of
from satquery.config import Limits
from satquery.present.markup import data_uri
from satquery.present.words import ground
from satquery.query.model import Selection
from satquery.query.tree import selection_in
from satquery.schemas import Mark
from satquery.sources.marks import read_marks, write_marks
from satquery.sources.scene import Scene
from satquery.ui.map import tiles
from satquery.ui.map.sheet import Sheet, SheetImage
from satquery.ui.marks import digest, ground_key

# Each view's pixels on a side, which are odd so that one is in the middle, and how many times they are enlarged.
_NEAR, _WIDE = (45, 9), (225, 1)


def marks_file(sheet: Sheet, marks: list[Mark]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        return write_marks(said_of(marks, _taught(sheet)), sheet.grid, Path(folder, "marks.geojson")).read_text("utf-8")


def marks_in(sheet: Sheet, path: str, limits: Limits) -> dict[str, Any]:
    given, grid = read_marks(path, sheet.grid, limits), sheet.grid
    on_image = [mark for mark in given if 0 <= mark.column < grid.width and 0 <= mark.row < grid.height]
    labelled = [mark for mark in on_image if mark.label is not None]
    suited = [mark for mark in labelled if isinstance(mark.label, str) or sheet.about]
    usable = [mark for mark in suited if speaks_of(mark, _taught(sheet))]
    others = Counter(mark.said_of for mark in suited if mark.said_of and not speaks_of(mark, _taught(sheet)))
    causes = {
        "off the image": len(given) - len(on_image),
        "without a label": len(on_image) - len(labelled),
        "of yes or no, which need an answer that marks some ground": len(labelled) - len(suited),
        **{f"of yes or no to a question about {ground(selection_in(text))}": n for text, n in others.most_common(5)},
    }
    left_out = ", ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
    return {
        "marks": [mark.model_dump(include={"column", "row", "label", "on"}) for mark in usable],
        "left_out": left_out and f"Of {len(given):,} marks in {Path(path).name}, these were left out: {left_out}.",
    }


def _taught(sheet: Sheet) -> Selection | None:
    return ground_of(sheet.result.query) if sheet.result and sheet.about else None


def check(sheet: Sheet, limits: Limits) -> dict[str, Any]:
    """The answer's own judged points, and a key that every answer with this same map shares."""
    if not sheet.result:
        raise LookupError
    strata, path = strata_of(sheet.result), sheet.file("checked")
    judged = read_marks(path, sheet.grid, limits) if path else ()
    return {
        "map": digest((ground_key(sheet.grid, sheet.sources), strata.subject, strata.fingerprint())),
        "points": [mark.model_dump(exclude={"label"}, exclude_none=True) for mark in judged],
        "verdicts": [mark.label for mark in judged],
    }


def points(sheet: Sheet, count: int, kept: list[Mark]) -> list[dict[str, Any]]:
    if not sheet.result:
        raise LookupError
    return [mark.model_dump(exclude_none=True) for mark in sample(sheet.result, count, extend=kept)]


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
