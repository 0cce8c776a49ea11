"""The one-file report, of one answer or of several."""

import datetime as dt
import hashlib
import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from PIL import Image

from satquery.analysis.cache import MapCache
from satquery.atomic import atomic_path
from satquery.errors import SatQueryError
from satquery.present.exports.report_maps import NUMBERED, Maps, maps_of
from satquery.present.markup import data_uri, render
from satquery.present.words import understood
from satquery.schemas import Asset, Report, Result
from satquery.sources.files.version import version_of
from satquery.sources.scene import Scene

_PICTURES, _PICTURE_SIDE = ("before", "after", "image", "overlay"), 1100
_HASHES = re.compile(r'<meta name="satquery-sha256" content="([^"]*)">')
Hashes = list[tuple[str, str]]  # the name and the SHA-256 of each file of one image


@dataclass(frozen=True)
class _Answer:
    report: Report
    title: str
    maps: list[Maps | None]  # for each result
    images: list[int]  # their numbers among the report's inputs


def write_html(
    report: Report, scenes: Sequence[Scene], pictures: Mapping[str, str], cache: MapCache, folder: Path
) -> None:
    """The report's `files` are names in `folder`. `pictures` holds a data URI for each picture's name."""
    hashes = [cache.get([scene], "hashes", partial(_hashes, scene)) for scene in scenes]
    (folder / "report.html").write_text(_page([report], [hashes], pictures, folder), "utf-8", "replace")


def write_combined(reports: Sequence[Report], path: Path) -> Path:
    """One report of finished answers, in the order given. Their `files` must still exist."""
    if not reports:
        raise SatQueryError("invalid_option", "There is no answer to report; ask a question first.")
    page = _page(reports, [_saved_hashes(report) for report in reports], {}, Path())
    with atomic_path(path) as scratch:
        scratch.write_text(page, "utf-8", "replace")
    return path


def _page(reports: Sequence[Report], hashes: list[list[Hashes]], pictures: Mapping[str, str], folder: Path) -> str:
    inputs: list[tuple[Asset, Hashes]] = []
    answers = []
    for report, own in zip(reports, hashes, strict=True):
        used = list(zip(report.assets, own, strict=True))
        for image in used:
            inputs += [] if image in inputs else [image]
        maps = [_maps(report, result, pictures, folder) for result in report.results]
        answers.append(_Answer(report, _title(report), maps, [inputs.index(image) + 1 for image in used]))
    return render(
        "report",
        answers=answers,
        inputs=inputs,
        numbered=NUMBERED,
        hashes=json.dumps(hashes[0]) if len(reports) == 1 else None,
        made=dt.datetime.now(dt.UTC).strftime("%Y-%m-%d %H:%M UTC"),
    )


def _title(report: Report) -> str:
    return report.question or (understood(report.query) if report.query else "")


def _maps(report: Report, result: Result, pictures: Mapping[str, str], folder: Path) -> Maps | None:
    if "overlay" not in result.files:
        return None
    files = {kind: folder / name for kind, name in result.files.items()}
    try:
        uris = {kind: pictures.get(result.files[kind]) or _embedded(files[kind]) for kind in _PICTURES if kind in files}
        return maps_of(result, files, uris)
    except OSError as error:
        raise SatQueryError(
            "invalid_option",
            f"The maps of “{_title(report)[:120]}” have expired, or were moved or damaged; "
            "ask it again, or leave it out of the report.",
        ) from error


def _embedded(path: Path) -> str:
    with Image.open(path, formats=["PNG"]) as picture:
        return data_uri(picture.reduce(-(-max(picture.size) // _PICTURE_SIDE)))


def _saved_hashes(report: Report) -> list[Hashes]:
    """Those in the answer's own page, since its images may be gone by now."""
    try:
        found = _HASHES.search(Path(report.files["report"]).read_text("utf-8"))
        saved = [
            [(name, digest) for name, digest in each] for each in json.loads(html.unescape(found[1] if found else ""))
        ]
    except (KeyError, OSError, TypeError, ValueError):
        saved = []
    return saved if len(saved) == len(report.assets) else [[] for _ in report.assets]


def _hashes(scene: Scene) -> Hashes:
    return [(path.name, _sha256(path, version_of([path]))) for path in scene.files]


@lru_cache(4)  # every date of a cube or an archive is in one file
def _sha256(path: Path, _version: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
