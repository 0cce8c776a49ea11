"""Which of the attached images a query means."""

from bisect import bisect
from collections.abc import Sequence

from satquery.errors import Cannot, Choice
from satquery.query.images import NAMES, NEAR_DAYS, ONE_OBSERVATION_DAYS, date_parts, days_from, falls_on
from satquery.query.model import Query
from satquery.query.quantities import RADAR_BANDS, bands_for
from satquery.query.tree import images_named, is_about_change, redated
from satquery.schemas import Asset, Pair

DEFAULT = "default"  # the image of a selection that names none
_OFFERED = 8  # dates


def is_one_observation(pair: Pair | None) -> bool:
    """An optical and a radar image that are undated, or within a few days, show one state of the ground."""
    return bool(pair and pair.relation == "cross_modal" and (pair.days_apart or 0) <= ONE_OBSERVATION_DAYS)


def radar_index(assets: Sequence[Asset]) -> int | None:
    """Of an optical + radar pair. Beside a known image, one of unknown kind is taken to be the other sensor's."""
    kinds = [asset.modality for asset in assets]
    if len(kinds) == 2 and kinds.count("sar") == 1:
        return kinds.index("sar")
    return 1 - kinds.index("optical") if len(kinds) == 2 and kinds.count("optical") == 1 else None


def earlier_index(assets: Sequence[Asset], pair: Pair) -> int:
    """Of two sensors on one day, or undated, the optical image is called the earlier."""
    radar = radar_index(assets) if pair.relation == "cross_modal" and not pair.days_apart else None
    return pair.before if radar is None else 1 - radar


def stand_ins(query: Query, assets: Sequence[Asset]) -> dict[str, int]:
    """The found image for each day of a change that has none. It must lie outside the two days, or it could miss the
    event. For any other question, another day's image would give another day's figure."""
    if len(query.dates) != 2 or len(assets) != 2 or not all(each.date for each in assets) or not is_about_change(query):
        return {}
    order = sorted((0, 1), key=lambda index: assets[index].date or "")
    gaps = {on: days_from(assets[order[0]].date or "", on) for on in query.dates}
    days = sorted(query.dates) if None in gaps.values() else sorted(gaps, key=lambda on: -(gaps[on] or 0))
    return {
        on: index
        for on, index, outward in zip(days, order, (-1, 1), strict=True)
        if "origin" in assets[index].evidence
        and 0 < outward * (days_from(assets[index].date or "", on) or 0) <= NEAR_DAYS
    }


def find_image(on: str, assets: Sequence[Asset], pair: Pair | None) -> int | None:
    """The index of the image that `on` names, if exactly one fits."""
    if date_parts(on):
        fits = [index for index, each in enumerate(assets) if falls_on(each.date or "", on)]
        if not fits and len(assets) == 1 and not assets[0].date:
            return 0
    elif on in ("optical", "radar"):
        if (radar := radar_index(assets)) is not None:
            return radar if on == "radar" else 1 - radar
        other = "sar" if on == "optical" else "optical"
        fits = [index for index, asset in enumerate(assets) if asset.modality != other]
        if len(fits) == 2 and pair:
            return 1 - pair.before  # it does not tell them apart, so the usual choice stands
    elif pair:
        earlier = earlier_index(assets, pair)
        return {"first": 0, "second": 1, "earlier": earlier, "later": 1 - earlier}.get(on)
    else:
        fits = [0] if on in ("first", "earlier", "later") else []
    return fits[0] if len(fits) == 1 else None


def pick_image(query: Query | None, assets: Sequence[Asset], pair: Pair) -> tuple[int, str]:
    """Which of two images a one-image task takes, and why."""
    for on in images_named(query) if query else ():
        if (index := find_image(on, assets, pair)) is not None:
            return index, f"the question names the {on} one"
    kinds = [asset.modality for asset in assets]
    if set(kinds) == {"optical", "sar"}:
        if query and any(set(bands_for(each.name)) & set(RADAR_BANDS) for each in query.quantities()):
            return kinds.index("sar"), "it has the radar bands"
        return kinds.index("optical"), "it is the optical one"
    dated = all(asset.date for asset in assets)
    return 1 - pair.before, "it is the later one" if dated else "it is taken to be the later one"


def bind(query: Query, assets: Sequence[Asset], pair: Pair | None, indices: Sequence[int]) -> dict[str, int]:
    """The image that each `on` means in a step on these images. One that means none is left out."""
    found = {on: find_image(on, assets, pair) for on in (*NAMES, *images_named(query))}
    default = pick_image(None, assets, pair)[0] if pair and len(indices) > 1 else indices[0]
    named = {on: index for on, index in found.items() if index is not None}
    return stand_ins(query, assets) | named | {DEFAULT: default}


def require_dates(query: Query, assets: Sequence[Asset]) -> None:
    """A change between other dates than the images' is not the one that was asked for."""
    if all(asset.date for asset in assets) and (lacking := _lacking(query, assets)):
        raise missing_image(lacking[0], assets, query)


def _lacking(query: Query, assets: Sequence[Asset]) -> list[str]:
    near = stand_ins(query, assets)
    return [on for on in query.dates if on not in near and not any(falls_on(each.date or "", on) for each in assets)]


def _other_dates(query: Query, on: str, dates: Sequence[str], *, paired: bool = True) -> list[Choice]:
    """The same question of the dates that there are."""
    if paired and len(query.dates) == len(dates) == 2:
        options = {f"Compare {' with '.join(dates)}": dict(zip(sorted(query.dates), dates, strict=True))}
    else:
        options = {f"Use {date}": {on: date} for date in dates if date not in (*query.dates, *images_named(query))}
    return [
        Choice(label=label, arguments={"query": redated(query, moves).model_dump(mode="json")})
        for label, moves in options.items()
    ]


def _not_in_series(on: str, dates: list[str], query: Query) -> Cannot:
    named = on.removeprefix("--")
    if fits := [date for date in dates if falls_on(date, on)]:
        more = f" and {len(fits) - _OFFERED} more" * (len(fits) > _OFFERED)
        reason = f"Several dates of the series are from {named}: {', '.join(fits[:_OFFERED])}{more}."
        return Cannot(reason, "Name one by its full date.", _other_dates(query, on, fits[:_OFFERED], paired=False))
    place = bisect(dates, on if on[0] != "-" else dates[-1][:4] + on[1:])
    near = dates[max(place - 1, 0) : place + 1]
    reason = f"The series has no date in {named}; the nearest {'are' if near[1:] else 'is'} {' and '.join(near)}."
    return Cannot(reason, "Name one that it has.", _other_dates(query, on, near, paired=False))


def missing_image(on: str, assets: Sequence[Asset], query: Query) -> Cannot:
    dates = [asset.date for asset in assets]
    if on == "reference":
        return Cannot(
            "This asks about a reference map, and none is attached.",
            "Attach one, such as ESA WorldCover (reference= in Python, --reference on the command line), or ask about "
            "an image.",
        )
    if not date_parts(on):
        return Cannot(f"This asks about the {on} image, and none is attached.", "Attach it.")
    named = on.removeprefix("--")
    if not all(dates):
        return Cannot(f"It is not known which image is from {named}.", "Give each image its date.")
    if len(dates) > 2:
        return _not_in_series(on, list(map(str, dates)), query)
    held = " and ".join(map(str, dates))
    if all(falls_on(date or "", on) for date in dates):
        return Cannot(
            f"Both images are from {named} ({held}).", "Name one by its full date, or as the earlier or later."
        )
    choices = _other_dates(query, on, sorted(set(map(str, dates))))
    return Cannot(f"No attached image is from {named}, only from {held}.", "Attach one from that date.", choices)
