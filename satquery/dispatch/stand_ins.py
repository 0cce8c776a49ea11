"""The nearest query that a task can run, when it cannot run the one that was asked."""

from collections.abc import Callable

from satquery.dispatch.images import is_one_observation
from satquery.labels import Capability
from satquery.query.model import Change, Cover, IndexOf, Query, Selection, Thing, walk
from satquery.query.tasks import compares_dates
from satquery.query.tree import all_of, as_cover, changed, images_named, is_place, is_seen, places_of, rewritten
from satquery.schemas import Decision, Pair, Step

_NO_GROUND = ("describe", "open", "fact")
_FLOOD = Change(cover="water", how="gained")


def seen_on_one_image(query: Query, task_is_change: bool) -> Query | None:
    """Where a flood is, and what is burnt, can be asked of a single image."""
    changes = {each for each in query.selections() if isinstance(each, Change)}
    flood = changes == {_FLOOD} and query.measure == "map"
    burn = changes == {Change(cover="burn scar", how="gained")} and not task_is_change and query.measure != "net"
    if not (flood or burn) or query.dates or set(images_named(query)) - {"later", "radar", "optical"}:
        return None
    return _each(query, as_cover)


def fitted(query: Query, task: Capability, pair: Pair | None) -> Query:
    """`query` itself, if the task can run it."""
    if query.beyond:
        return query
    if task in ("change", "change_vqa"):
        return query if compares_dates(query) else as_change(query, in_words=task == "change_vqa")
    if task == "optical_sar":
        return _on_both_sensors(query, at_once=is_one_observation(pair))
    if compares_dates(query) or {"optical", "radar"} <= set(images_named(query)):
        query = seen_on_one_image(query, task_is_change=False) or _on_one_image(query)
    if task == "caption" and query.measure != "describe":
        named = (on for on in images_named(query) if on not in ("difference", "reference"))
        return Query(measure="describe", where=places_of(query.where), on=next(named, None))
    if task == "grounding" and query.measure in _NO_GROUND:
        return Query(measure="map", where=query.where, on=query.on)
    return query


def as_change(query: Query, *, in_words: bool) -> Query:
    """A question about one image, taken as one about what differs between two."""
    if query.index and not query.index.layer:
        return changed(query, index=IndexOf(name=query.index.name, on="difference"))
    if query.measure == "covers":
        return Query(measure="transitions", where=places_of(query.where), unread=query.unread)

    def moved(each: Selection) -> Selection | None:
        if isinstance(each, Thing):
            return all_of([each, Change()])
        return Change(cover=each.name) if isinstance(each, Cover) else each

    where = rewritten(query.where, moved)
    if not any(isinstance(each, Change) for each in walk(where)):
        where = all_of([Change(), where])
    if query.measure in (*_NO_GROUND, "larger"):
        return Query(measure="area" if in_words else "describe", where=where, unread=query.unread)
    return changed(query, where=where, on=None)


def _on_one_image(query: Query) -> Query:
    """Only the subject and the place carry over, since the other conditions were about the change."""
    selections, unit = list(query.selections()), "ha" if query.unit == "percent" else query.unit
    if index := next((each for each in query.quantities() if not each.layer), None):
        return Query(measure="mean", index=IndexOf(name=index.name), where=places_of(query.where))
    names = [each.cover for each in selections if isinstance(each, Change)]
    names += [each.name for each in selections if isinstance(each, Cover)]
    if name := next(filter(None, names), None):
        return Query(measure="area", where=all_of([Cover(name=name), places_of(query.where)]), unit=unit)
    return Query(measure="covers", where=places_of(query.where), unit=unit)


def _on_both_sensors(query: Query, *, at_once: bool) -> Query:
    """Water is what both sensors see best, so it is the subject where the query has none."""
    selections = list(query.selections())
    if at_once and _is_flood_extent(query):
        return changed(_each(query, as_cover), dates=(), on=None)
    if Change() in selections or (query.measure == "transitions" and not selections):
        query = Query(measure="map", where=all_of([_FLOOD, places_of(query.where)]))
    elif query.measure in ("describe", "open", "map") and all(map(is_place, selections)):
        return Query(measure="map", where=all_of([Cover(name="water"), places_of(query.where)]))
    elif query.measure in ("describe", "open"):
        return Query(measure="map", where=query.where)
    return _on_one_image(query) if at_once and compares_dates(query) else query


def _is_flood_extent(query: Query) -> bool:
    """Whether it asks about a flood and no other ground. What lay under the water, one observation cannot tell."""
    grounds = {each for each in query.selections() if is_seen(each)}
    one_date = len(query.dates) < 2 and not images_named(query) and not query.reducer.two_dates
    return (
        grounds == {_FLOOD}
        and one_date
        and (query.reducer.reads in ("ground", "features") or bool(query.index and query.index.layer))
    )


def is_other_question(decision: Decision, step: Step) -> bool:
    """Whether a stand-in's figure is for a question that was not asked, and so is never the value."""
    if step.asked is None or step.query is None:
        return False
    if step.required and decision.dispatch.rule in ("needs_pair", "needs_both_sensors"):
        return True
    return step.capability == "optical_sar" and _lost_its_dates(step) and not _is_flood_extent(step.asked)


def why_it_stands_in(step: Step, *, forced: bool) -> str | None:
    asked, query = step.asked, step.query
    if asked is None or query is None:
        return None
    if step.capability == "optical_sar" and _lost_its_dates(step):
        if _is_flood_extent(asked):
            return "The two images are one observation, so this is all the water, permanent water included."
        return "The two images are one observation, so there is no change to find."
    if step.capability == "optical_sar":
        about_water = any(as_cover(each) == Cover(name="water") for each in query.selections())
        return (
            "One image is optical and one radar, so this is about water, which both can see." if about_water else None
        )
    if len(step.asset_indices) == 1 and query == seen_on_one_image(asked, task_is_change=False):
        if _FLOOD in asked.selections():
            return "One image cannot tell a flood from permanent water, so this includes the permanent water."
        return "On one image this is all the ground that looks burnt, whenever it burned."
    return (
        "The chosen task cannot answer the question as it was read, so this is the nearest that it can."
        if forced
        else None
    )


def _lost_its_dates(step: Step) -> bool:
    return bool(step.asked and step.query and compares_dates(step.asked) and not compares_dates(step.query))


def _each(query: Query, rule: Callable[[Selection], Selection]) -> Query:
    return changed(query, where=rewritten(query.where, rule), of=rewritten(query.of, rule))
