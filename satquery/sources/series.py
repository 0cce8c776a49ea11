"""All the images that were given: one, a pair, or three or more dates of one place in order of time."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.progress import Progress, quiet
from satquery.sources.cores import on_two_cores
from satquery.sources.dated_files import require_few
from satquery.sources.evidence import date_in_name
from satquery.sources.files.formats import check_size, too_large
from satquery.sources.grid import Grid
from satquery.sources.mosaic import Mosaic, are_tiles
from satquery.sources.opener import open_scenes
from satquery.sources.products import is_extra, label_in
from satquery.sources.scene import Scene
from satquery.sources.source import Source, as_image

_MIN_OVERLAP = 0.01  # as for a pair
_KINDS = {"optical": "an optical image", "sar": "a radar image", "classes": "a class map"}
_TITLE = "The series"


class Opened(NamedTuple):
    scenes: list[Scene]
    given: list[tuple[int, ...]]  # for each scene, the places of the sources that it came from


def open_all(sources: Sequence[Source], limits: Limits, progress: Progress = quiet) -> Opened:
    many = len(sources) > 2
    if len(sources) > limits.max_files:
        raise too_large(_TITLE, f"holds {len(sources):,} files", "max_files", limits, "give fewer dates")
    require_few(filter(None, map(_date_named, sources)), _TITLE, limits)
    inputs = _with_bands_joined(sources) if many else [(each, (place,)) for place, each in enumerate(sources)]
    stopped = threading.Event()

    def opened(number: int) -> list[Scene]:
        source, places = inputs[number]
        if stopped.is_set():
            return []
        try:
            if many:
                progress(0, f"Opening image {number + 1} of {len(inputs)}")
            with as_image(places[0] + 1 if len(inputs) > 1 else None):
                return open_scenes(source, limits, progress, light=many)
        except BaseException as error:
            stopped.set()
            if isinstance(error, SatQueryError):  # a file does not know which of the images it is
                error.choices = [each.on_images(places) for each in error.choices]
            raise

    found = on_two_cores(opened, range(len(inputs)))
    scenes = [scene for own in found for scene in own]
    given = [places for own, (_, places) in zip(found, inputs, strict=True) for _ in own]
    if len(scenes) == len(inputs) <= 2:
        return Opened(scenes, given)
    dated = _in_order(tuple(scenes), limits)
    return Opened(
        [scene for scene, _ in dated], [tuple(sorted({p for n in own for p in given[n]})) for _, own in dated]
    )


def _date_named(source: Source) -> str | None:
    return source.date or date_in_name(source.paths[0].name)


def _with_bands_joined(sources: Sequence[Source]) -> list[tuple[Source, tuple[int, ...]]]:
    """Loose files of a dated product are taken together, as if they lay in one folder."""
    places = defaultdict[object, list[int]](list)
    for place, source in enumerate(sources):
        first = source.paths[0]
        is_part = label_in(first.stem) or is_extra(first.stem) or first.suffix.lower() in (".txt", ".xml", ".json")
        loose = is_part and _date_named(source) and not first.is_dir()
        places[source.corrected({"paths": "."}) if loose else place].append(place)
    return [
        (sources[own[0]].corrected({"paths": [path for n in own for path in sources[n].paths]}), tuple(own))
        for own in places.values()
    ]


@lru_cache(2)  # every keystroke asks again, and a mosaic must stay the same scene
def _in_order(scenes: tuple[Scene, ...], limits: Limits) -> list[tuple[Scene, list[int]]]:
    """Each date's scene, with the places of its tiles."""
    if undated := [scene.asset.name for scene in scenes if not scene.asset.date]:
        raise SatQueryError(
            "too_many_images",
            f"{len(scenes)} images were given, and {undated[0]} has no date; give at most two, or make a series by "
            "putting each one's date in its name, as in 2024-05-21. Band files of one image go in one folder.",
        )
    dates = [str(scene.asset.date) for scene in scenes]
    require_few(dates, _TITLE, limits)
    _require_one_kind(scenes)
    by_date = [list(own) for _, own in groupby(sorted(range(len(scenes)), key=dates.__getitem__), dates.__getitem__)]
    joined = [_one_date([scenes[place] for place in own], limits) for own in by_date]
    _require_one_place(joined)
    return list(zip(joined, by_date, strict=True))


def _require_one_kind(scenes: Sequence[Scene]) -> None:
    """An index file, or an image of unknown kind, may stand beside either sensor."""
    by_kind = defaultdict(list)
    for asset in (scene.asset for scene in scenes):
        by_kind["classes" if asset.units == "classes" else asset.modality].append(asset.name)
    kinds = sorted(by_kind.keys() & _KINDS.keys(), key=lambda kind: (len(by_kind[kind]), kind))
    if len(kinds) > 1:
        odd, usual = (f"{by_kind[kind][0]} is {_KINDS[kind]}" for kind in (kinds[0], kinds[-1]))
        raise SatQueryError(
            "invalid_option", f"{odd} and {usual}, so they make no series; leave out one kind, or correct its sensor."
        )


def _one_date(scenes: list[Scene], limits: Limits) -> Scene:
    if len(scenes) == 1:
        return scenes[0]
    for number, scene in enumerate(scenes):
        others = [*scenes[:number], *scenes[number + 1 :]]
        if scene.grid.georeferenced and not any(_touch(scene.grid, each.grid) for each in others):
            raise _elsewhere(scenes[-1] if len(scenes) == 2 else scene, scenes[0] if len(scenes) == 2 else others[0])
        for other in scenes[:number]:
            if not are_tiles(other, scene):
                raise SatQueryError(
                    "too_many_images",
                    f"{other.asset.name} and {scene.asset.name} are both of {scene.asset.date}, and are not tiles of "
                    "one pass; leave one out, or correct its date.",
                )
    mosaic = Mosaic(scenes)
    check_size(mosaic.asset.name, mosaic.grid.width, mosaic.grid.height, len(mosaic.bands), limits)
    return mosaic


def _require_one_place(scenes: Sequence[Scene]) -> None:
    grids = Counter(scene.grid for scene in scenes)
    likely = [grid for grid, _ in grids.most_common(3)]
    usual = max(likely, key=lambda one: sum(count for grid, count in grids.items() if _share_ground(one, grid)))
    for grid in grids:
        if not _share_ground(usual, grid):
            raise _elsewhere(*(next(each for each in scenes if each.grid == own) for own in (grid, usual)))


def _share_ground(one: Grid, other: Grid) -> bool:
    if not (one.georeferenced and other.georeferenced):
        return abs(one.width * other.height / (one.height * other.width) - 1) <= 0.05
    return one == other or max(_inside(one, other), _inside(other, one)) >= _MIN_OVERLAP


def _touch(one: Grid, other: Grid) -> bool:
    return not other.georeferenced or max(_inside(one.padded(2), other), _inside(other.padded(2), one)) > 0


def _inside(one: Grid, other: Grid) -> float:
    columns, rows = one.locate_in(other, *one.mesh(41))
    return float(np.mean((columns > 0) & (columns < other.width) & (rows > 0) & (rows < other.height)))


def _elsewhere(odd: Scene, usual: Scene) -> SatQueryError:
    placed = odd.grid.georeferenced and usual.grid.georeferenced
    cause = "shows another place than" if placed else "has no georeferencing in common with, nor the shape of,"
    return SatQueryError("invalid_option", f"{odd.asset.name} {cause} {usual.asset.name}; leave it out of the series.")
