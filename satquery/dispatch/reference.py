"""A reference map in place of the earlier image that is missing."""

from collections.abc import Sequence

from satquery.dispatch.images import is_one_observation
from satquery.query.covers import MASKS
from satquery.query.model import Change, Cover, Query, Selection
from satquery.query.tasks import compares_dates
from satquery.query.tree import changed, images_named, is_about_change, rewritten, with_image
from satquery.schemas import Asset, Pair, Step

_MOVED: dict[str | None, str | None] = {"earlier": "reference", "later": None}


def runs_against_reference(step: Step, pair: Pair | None) -> bool:
    """Whether its changes are those from the reference map, if one is attached, to the imagery."""
    fused = step.capability == "optical_sar" and is_one_observation(pair)
    return bool((len(step.asset_indices) == 1 or fused) and step.query and is_about_change(step.query))


def is_steady(query: Query, on: str | None) -> bool:
    """Whether a dry cover is asked of one date alone. On two, the one map would show that nothing had changed."""
    dry = {each.on for each in query.selections() if isinstance(each, Cover) and each.name not in ("water", "land")}
    return on == "earlier" or (len(dry) == 1 and not query.reducer.two_dates)


def with_reference(query: Query, assets: Sequence[Asset], pair: Pair | None, attached: bool) -> Query | None:
    """The query as it runs against the reference map, if it does. One that names a missing map is told so."""
    fits = len(assets) == 1 or (is_one_observation(pair) and compares_dates(query))
    return against_reference(query) if fits and (attached or "reference" in images_named(query)) else None


def against_reference(query: Query) -> Query | None:
    """With the reference map as its earlier date and the imagery as its later one. None if that is not what it asks.

    Its changes stay as they are, and are then those since the reference map.
    """
    named = images_named(query)
    if query.beyond or not (compares_dates(query) or named == ["earlier"]):
        return None
    query = with_image(query)
    grounds = [each for each in query.selections() if hasattr(each, "on") or isinstance(each, Change)]
    changes = [each for each in grounds if isinstance(each, Change)]
    if query.reducer.two_dates:
        changes += [Change(cover=each.name) for each in grounds if isinstance(each, Cover)]
    of_water = changes and all(each.cover in ("water", "land") for each in changes)
    if (
        set(named) - {"earlier", "later", "reference", "optical", "radar"}
        or query.measure in ("transitions", "open", "fact")
        or (query.measure == "describe" and not changes)
        or (query.index and query.index.on == "earlier")
        or len(query.dates) > bool(of_water)  # a flood may be named by its own date
        or not all(map(_is_told, (*grounds, *changes)))
    ):
        return None

    def moved(each: Selection) -> Selection:
        on = getattr(each, "on", None)
        return each.model_copy(update={"on": _MOVED[on]}) if on in _MOVED else each

    on = _MOVED.get(query.on, query.on)
    if query.measure == "covers" and query.on is None and any(each.cover == "water" for each in changes):
        on = "reference"  # what was flooded is water now
    return changed(
        query,
        measure="map" if query.measure == "describe" else query.measure,
        where=rewritten(query.where, moved),
        of=rewritten(query.of, moved),
        index=query.index and query.index.model_copy(update={"on": _MOVED.get(query.index.on, query.index.on)}),
        on=on if query.measure == "covers" or on != "reference" else None,
    )


def _is_told(ground: Selection) -> bool:
    if isinstance(ground, Change):
        # Any other cover differs between a map and an image mostly by the season and the method.
        return ground.cover in ("water", "land") or (ground.cover == "forest" and ground.how in ("lost", "kept"))
    return getattr(ground, "on", None) != "earlier" or (isinstance(ground, Cover) and ground.name not in MASKS)
