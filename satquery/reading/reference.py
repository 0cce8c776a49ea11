"""Questions that name the reference map, which stands where an earlier image would."""

from collections.abc import Sequence
from dataclasses import replace

from satquery.query.model import Change, Cover, Not, Query, Selection
from satquery.query.tree import all_of, any_of, changed, images_named, rewritten
from satquery.reading.mentions import Mentions, of_kind
from satquery.reading.tags import Tag


def as_earlier(tags: Sequence[Tag], said: Mentions) -> list[Tag]:
    """`on_reference` turns the query back. A question that names an earlier image too is not understood."""
    named = of_kind(tags, "reference")
    if named and of_kind(tags, "earlier"):
        said.give_up(*named)
    return [replace(tag, kind="earlier") if tag in named else tag for tag in tags]


def on_reference(query: Query, words: str) -> Query:
    turned = query if query.beyond else _on_reference(query)
    return turned.with_unread([words] * ("reference" not in images_named(turned) or query.reducer.two_dates))


def _on_reference(query: Query) -> Query:
    def moved(each: Selection) -> Selection:
        if isinstance(each, Cover):
            return Cover(name=each.name, on="reference") if each.on == "earlier" else each
        # The map has no bands, so an index is the image's.
        return each.model_copy(update={"on": None}) if getattr(each, "on", None) == "earlier" else each

    def spelled(each: Selection) -> Selection | None:
        if not (isinstance(each, Change) and each.cover):
            return each
        was, now = Cover(name=each.cover, on="reference"), Cover(name=each.cover)
        lost, gained = all_of([was, Not(of=now)]), all_of([now, Not(of=was)])
        return {"lost": lost, "gained": gained, "kept": all_of([was, now]), "any": any_of([lost, gained])}[each.how]

    where, of = rewritten(query.where, moved), rewritten(query.of, moved)
    index = query.index.model_copy(update={"on": None}) if query.index and query.index.on == "earlier" else query.index
    if query.measure in ("describe", "open") and query.on == "earlier" and where is None:
        return changed(query, measure="open" if query.prompt else "covers", on="reference")
    on = "reference" if query.on == "earlier" else query.on
    return changed(query, where=rewritten(where, spelled), of=rewritten(of, spelled), index=index, on=on)
