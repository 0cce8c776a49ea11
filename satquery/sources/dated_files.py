"""The images in a folder, an archive, a cube or a stack that holds several dates. No pixels are read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from os.path import commonprefix
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeVar

from satquery.config import Limits
from satquery.errors import Choice, SatQueryError
from satquery.sources.assembly import band_set_from, band_set_of_raster, label_of, main_images
from satquery.sources.band_set import BandSet
from satquery.sources.evidence import date_in, date_in_name, date_in_tags
from satquery.sources.files.bundle import Files, members_of
from satquery.sources.files.formats import check_block, too_large
from satquery.sources.files.images import images_among, open_image
from satquery.sources.files.member import Member, Scratch
from satquery.sources.files.some_bands import split_bands
from satquery.sources.products import MASKS

_TILE = re.compile(r"(?<![A-Z\d])(?:T\d\d[A-Z]{3}|\d{6}(?=_\d{8}_))(?![A-Z\d])")  # Sentinel-2's, or a path and row
_OFFERED = 24
Key = tuple[str | None, str]  # a date and a tile
Group = TypeVar("Group", bound=tuple)


class Part(NamedTuple):
    band_set: BandSet
    files: tuple[Path, ...]
    title: str | None = None  # None if it is all that was given


def parts_of(files: Files, title: str, limits: Limits) -> list[Part]:
    """One for each image, or only those of the date that is chosen."""
    scratch = Scratch()
    try:
        with members_of(files, scratch, limits) as listed:
            members = [replace(each, fetch=cache(each.fetch)) for each in listed]
            images, parts, held = images_among(members, title, label_of), list[Part](), 0
            if not (groups := _by_date(images, members, limits)):
                whole = Part(band_set_from(images, members, title, limits, next(iter(files)), scratch), tuple(files))
                return list(_each_date(whole, images, title, limits)) or [whole]
            require_few([date for date, _, _ in groups], title, limits)
            paths, top = {name: path for path, name in files.items()}, _shared_folder(members)
            for _, own, beside in _chosen(groups, files.choice.date, title):
                name = _title(own, top)
                named = (each.name for image in (*own, *beside) for each in (image, *image.sidecars))
                used = tuple(dict.fromkeys(paths.get(each) or paths[PurePosixPath(each.parts[0])] for each in named))
                band_set = band_set_from(own, beside, name, limits, used[0], scratch)
                check_block(title, held := held + sum(raster.memory for raster in band_set.rasters), limits)
                part = Part(_without_date_of(band_set, top), used, name)
                parts += list(_each_date(part, own, name, limits)) or [part]
            return parts
    except BaseException:
        scratch.remove()
        raise


def require_few(dates: Iterable[str | None], title: str, limits: Limits) -> None:
    if (count := len(set(dates))) > limits.max_dates:
        raise too_large(title, f"holds {count:,} dates", "max_dates", limits, "give a shorter period, or fewer dates")


def _by_date(
    images: Sequence[Member], members: Sequence[Member], limits: Limits
) -> list[tuple[str | None, list[Member], list[Member]]]:
    """Each image's date, its image files and its other files. Empty unless there are several dates."""
    if len(images) < 2:
        return []
    top, names, main = _shared_folder(members), {each.name for each in images}, {e.name for e in main_images(images)}
    grouped, beside = defaultdict[Key, list[Member]](list), defaultdict[Key, list[Member]](list)
    for member in (*images, *(each for each in members if each.name not in names)):
        (grouped if member.name in names else beside)[_key(member, top)].append(member)
    in_bands = any(label_of(each) for each in images if each.name in main)
    groups, labels = [], []
    for key, own in grouped.items():
        if not any(each.name in main for each in own):
            continue
        if bands := set(filter(None, map(label_of, main_images(own)))):
            groups.append((key[0], own, beside[key]))
            labels.append(bands)
            continue
        for image in (whole := main_images(own)):
            if in_bands and not (image.chosen or date_in_name(image.name.name)):  # one of a product's extra layers
                continue
            tagged = None if key[0] else date_in_tags(open_image(image, limits).header.tags)
            masks = [each for each in own if label_of(each) in MASKS and _closest(each, whole) is image]
            texts = [each for each in beside[key] if _closest(each, whole) is image]
            groups.append((tagged[0] if tagged else key[0], [image, *masks], texts))
    # Different bands of different days are one image by mistake, which assembling refuses.
    by_mistake = len(labels) > 1 and sum(map(len, labels)) == len(set.union(*labels))
    return groups if len({date for date, _, _ in groups} - {None}) > 1 and not by_mistake else []


def _key(member: Member, top: str) -> Key:
    parts = member.name.parts[bool(top) :][::-1]
    tile = next(filter(None, map(_TILE.search, parts)), None)
    return next(filter(None, map(date_in_name, parts)), None), tile[0] if tile else ""


def _shared_folder(members: Sequence[Member]) -> str:
    """Any date in its name is that of the export, and not of an image."""
    top = members[0].name.parts[0]
    return top if all(each.name.parts[0] == top for each in members) else ""


def _without_date_of(band_set: BandSet, folder: str) -> BandSet:
    kept = (name for name in band_set.names if not (name == folder and date_in_name(name)))
    return replace(band_set, names=tuple(kept), of_several=True)


def _closest(member: Member, images: Sequence[Member]) -> Member:
    name = member.name.as_posix()
    return max(images, key=lambda image: len(commonprefix([image.name.as_posix(), name])))  # noqa: RUF071


def _title(images: Sequence[Member], top: str) -> str:
    first = min(image.name for image in main_images(images))
    name = first.name if date_in_name(first.name) else "/".join(first.parts[bool(top) :][-2:])
    return f"{name} and {len(images) - 1} more" if len(images) > 1 else name


def _chosen(groups: list[Group], date: str | None, title: str) -> list[Group]:
    if date is None or (found := [group for group in groups if group[0] == date]):
        return groups if date is None else found
    held = sorted({group[0] for group in groups if group[0]})
    message = f"{title} has no {date}; choose one of its dates from {held[0]} to {held[-1]}, or leave the date out."
    choices = [Choice(label=each, corrections={"date": each}) for each in held[:_OFFERED]]
    raise SatQueryError("invalid_option", message, choices)


def _each_date(whole: Part, images: Sequence[Member], title: str, limits: Limits) -> Iterator[Part]:
    """Of a file with a time axis, or with bands that are named by date. Nothing for any other."""
    band_set, choice = whole.band_set, images[0].choice
    header, rasters = band_set.header, band_set.rasters
    if any(doubt.about == "date" for doubt in header.unchosen):
        require_few(header.dates, title, limits)
        for date in header.dates:
            own = [replace(each, choice=replace(choice, date=date)) for each in images]
            step = band_set_from(own, (), title, limits, whole.files[0], band_set.scratch)
            yield Part(replace(step, of_several=True), whole.files, f"{title} ({date})")
    elif len(rasters) == 1:
        dates = [date_in(band.description[:200]) for band in header.bands]
        if len(set(dates) - {None}) < 2:
            return
        if None in dates:
            cause = f"names its bands by date, but not band {dates.index(None) + 1}"
            raise SatQueryError("unreadable_image", f"{title} {cause}; give that one its date too, or leave it out.")
        require_few(dates, title, limits)
        for date, raster in _chosen(list(split_bands(rasters[0], map(str, dates)).items()), choice.date, title):
            yield Part(replace(band_set_of_raster(raster, band_set), of_several=True), whole.files, f"{title} ({date})")
