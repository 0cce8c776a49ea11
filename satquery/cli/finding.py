"""Finding imagery for a place and dates."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from satquery.atomic import atomic_path, check_writable
from satquery.cli import options as opt
from satquery.cli.output import printable, progress_bar, show, table_lines
from satquery.config import load_config
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.progress import Progress
from satquery.sources.catalogue.found import Found
from satquery.sources.source import Source

if TYPE_CHECKING:
    from satquery.sources.catalogue.periods import Period

_WORDS = (
    r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|st|nd|rd|th|of|q(?=\d)"
    "|from|between|and|to|until|till|since|now|last|past|day|week|month|year"
)
_DATE = re.compile(rf"(?!-)(?=.*\d)(?:[\d\s,./–—-]|(?:{_WORDS})[a-z]*+)+", re.IGNORECASE)
_AREA = "west,south,east,north in degrees; lon,lat,5km; a file of boundaries; or an image, for its footprint."
Area = Annotated[str | None, Option("--area", help=f"Find imagery of this ground: {_AREA}")]
Dates = Annotated[
    list[str] | None,
    Option(
        "--dates",
        metavar="A [B]",
        help="Find an image for each: a day (the nearest clear pass within 15 days, never between two dates), a month, "
        "a year or START..END.",
    ),
]
Monthly = Annotated[bool, Option("--monthly", help="Take a series: the clearest pass of each month of the dates.")]


class TakesDates(TyperCommand):
    """An option has a fixed number of values, and --dates takes one or two."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            follows = words[-2:-1] == ["--dates"] or "".join(words[-1:]).startswith("--dates=")
            words += ["--dates", word] if follows and _is_date(word) else [word]
        return super().parse_args(ctx, words)


def find(
    area: Annotated[str, Argument(help=_AREA)],
    start: Annotated[str, Argument(help="The first day, month or year.")],
    end: Annotated[str | None, Argument(help="The last. Without it, a day stands for the 15 days either side.")] = None,
    out: Annotated[Path | None, Option(help="Save the best image here, as a GeoTIFF.")] = None,
    pick: Annotated[int, Option(min=1, help="Save this one of the list instead.")] = 1,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
    as_json: opt.AsJson = False,
) -> None:
    """List the Sentinel-2 passes over an area, clearest first. It sends the area's box and the dates."""
    from satquery.sources.catalogue.periods import between, period_of

    if out:
        check_writable(out)
        if out.exists():
            raise SatQueryError("output_exists", f"{out} exists already; give another name.")
    with progress_bar() as progress:
        found = Pipeline(load_config(config, model=model)).find(
            area, between(start, end) if end else period_of(start), progress
        )
        if pick > len(found):
            raise SatQueryError("invalid_option", f"--pick is {pick}, and {len(found)} were found; give a lower one.")
        if out:
            cached = found[pick - 1].download(progress)
            with atomic_path(out) as scratch:
                shutil.copyfile(cached, scratch)
    show([each.model_dump(mode="json") for each in found], [*_lines(found), *[f"Saved {out}"] * bool(out)], as_json)


def found_images(
    area: str | None,
    dates: Sequence[str],
    attached: Sequence[Source],
    zones: Path | None,
    pipeline: Pipeline,
    progress: Progress,
    *,
    monthly: bool = False,
) -> list[Source]:
    """The best image for each date. Without an area, the attached image or the zones give it."""
    from satquery.sources.catalogue.periods import between, days_held, period_of, periods_of

    if not dates:
        raise SatQueryError(
            "invalid_option", f"--{'monthly' if monthly else 'area'} needs --dates; give one date, or two for a change."
        )
    if len(attached) + len(dates) > 2 and not monthly:
        raise SatQueryError("too_many_images", "The images and --dates come to more than two; give fewer.")
    if not (ground := area or next(iter(attached), zones)):
        raise SatQueryError("invalid_option", "--dates needs a place; give --area, an image or --zones.")
    images: list[Source] = []
    assets = [scene.asset for scene in pipeline.open_images(attached)]
    if monthly:
        whole = between(*dates) if len(dates) == 2 else period_of("..".join(dates))
        series = [
            each for each in pipeline.find(ground, whole, progress, monthly=True) if each.date not in days_held(assets)
        ]
        return [_fetched([each], period_of(each.date[:7]), progress) for each in series]
    for period in periods_of(dates, assets):
        found = [each for each in pipeline.find(ground, period, progress) if each.date not in days_held(assets)]
        if not found:
            message = f"The only pass from {period} is of the attached image's own day; give another date."
            raise SatQueryError("no_imagery", message)
        images.append(_fetched(found, period, progress))
    return images


def _fetched(found: Sequence[Found], period: "Period", progress: Progress) -> Source:
    best, path, faults = _first_whole(found, progress)
    asked = f", for {period.day}" if period.day and best.date != str(period.day) else ""
    lines = [
        f"Found     {best.date}{asked}: {best.cloud_share:.0%} cloud, {best.missing_share:.0%} missing. {path}",
        *(f"Warning   {each}" for each in [*best.warnings, *faults]),
    ]
    if best.cloud_share + best.missing_share > 0.5:
        lines.append(f"Warning   Even the best pass from {period} shows under half of the area; give more days.")
    print(*map(printable, lines), sep="\n", file=sys.stderr)
    return Source(path)


def _first_whole(found: Sequence[Found], progress: Progress) -> tuple[Found, Path, list[str]]:
    """With the faults of the better ones. A search reads only headers, so damage further in shows here."""
    from satquery.sources.catalogue.network import BadAsset

    faults: list[str] = []
    for each in found[:-1]:
        try:
            return each, each.download(progress), faults
        except BadAsset as fault:
            faults.append(f"The pass of {each.date} could not be used. {fault}")
    return found[-1], found[-1].download(progress), faults


def _is_date(word: str) -> bool:
    """As against an option, an image or the question, which may follow the first date too."""
    return bool(_DATE.fullmatch(word)) and not os.path.lexists(word)


def _lines(found: list[Found]) -> Iterator[str]:
    yield from table_lines(
        [
            {
                "pick": place,
                "date": each.date,
                "cloud": f"{each.cloud_share:.0%}",
                "missing": f"{each.missing_share:.0%}",
                "items": " ".join(each.items),
            }
            for place, each in enumerate(found, 1)
        ]
    )
    yield from dict.fromkeys(f"Warning   {warning}" for each in found for warning in each.warnings)
