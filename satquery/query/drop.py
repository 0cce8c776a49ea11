"""Taking a condition off a query, for a follow-up such as "forget the size limit"."""

from collections.abc import Callable, Sequence

from satquery.query.model import Change, Cover, Index, InLayer, Near, Part, Patches, Query, Selection, Zone
from satquery.query.tree import changed, images_named, on_image, rewritten


def without(query: Query, meanings: Sequence[str]) -> Query | None:
    """The first of the meanings that the query has: a kind of condition, `any` for its only one, or `=name`."""
    for meaning in meanings:
        kinds = ("size", "distance", "level", "pick", "place") if meaning == "any" else (meaning,)
        lighter = [found for kind in kinds if (found := _without(query, kind)) != query]
        if len(lighter) == 1 and (lighter[0].where or query.reducer.reads != "ground" or not query.where):
            return lighter[0]
    return None


def _without(query: Query, kind: str) -> Query:
    if kind == "groups":
        return changed(query, per_zone=None, per_date=None)
    if kind == "by date":
        return changed(query, per_date=None)
    if kind == "pick":
        each = {name: "each" for name in ("per_zone", "per_date") if getattr(query, name) and query.pick}
        return changed(query, pick=None, **each)
    if kind == "rate":
        return changed(query, per=None)
    if kind == "date" or kind[1:] in (*images_named(query), *query.dates):
        index = (
            query.index.model_copy(update={"on": None})
            if query.index and query.index.on != "difference"
            else query.index
        )
        return changed(
            query, where=on_image(query.where, None), of=on_image(query.of, None), index=index, on=None, dates=()
        )
    rule = _RULES.get(kind) or (lambda each: None if _is_named(each, kind[1:]) else each)
    # Innermost first, so a distance goes with what it is from.
    lighter = changed(query, where=rewritten(query.where, rule), of=rewritten(query.of, rule))
    return changed(lighter, per_zone=None) if kind in ("place", "zone") and lighter == query else lighter


def _any_size(each: Selection) -> Selection | None:
    if not isinstance(each, Patches):
        return each
    ranked = (each.skip or each.take) and (each.over_ha is not None or each.under_ha is not None)
    return each.model_copy(update={"over_ha": None, "under_ha": None}) if ranked else each.of


def _off(*kinds: type) -> Callable[[Selection], Selection | None]:
    return lambda each: None if isinstance(each, kinds) else each


def _is_named(each: Selection, name: str) -> bool:
    own = (
        each.cover
        if isinstance(each, Change)
        else each.name
        if isinstance(each, Cover | Zone | Part | Index | InLayer)
        else None
    )
    return name in {str(held).lower() for held in (own, getattr(each, "layer", None)) if held}


_RULES = {
    "size": _any_size,
    "distance": _off(Near),
    "place": _off(Part, Zone),
    "zone": _off(Zone),
    "part": _off(Part),
    "level": _off(Index),
}
