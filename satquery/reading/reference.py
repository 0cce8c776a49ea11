"""Questions that name the reference map.

The model does not know it, so it reads "the earlier image" in its place, and the queries are turned back afterwards.
"""

import re
from dataclasses import dataclass

from satquery.query.model import Change, Cover, Not, Query, Selection
from satquery.query.tree import all_of, any_of, changed, images_named, rewritten

_STAND_IN = "the earlier image"
_MAP = (
    r"(?:(?:the|my|our|this) )?(?:(?:ESA )?World ?Cover|Dynamic World)(?: 20\d\d)?(?: (?:map|layer|data))?"
    r"|(?:the|my|our|this) reference(?: (?:land[- ]?cover |class )?(?:map|layer)|(?= ?(?:[,.?!]|$)))"
)
_MENTION = re.compile(
    rf"\b(?P<source>(?:according to|going by|based on|as per|per|using|from|on|in|by) )?(?P<map>{_MAP})\b",
    re.IGNORECASE,
)
_NAMES_AN_IMAGE = re.compile(r"\b(?:earlier|before|older|previous) (?:image|scene|picture|one|date)", re.IGNORECASE)


@dataclass(frozen=True)
class Reworded:
    text: str  # for the model to read
    named: str | None = None  # the words for the reference map that it replaces
    clashes: bool = False  # the question names an earlier image too, so `text` is as it was asked

    def restored(self, query: Query) -> Query:
        if self.named is None or query.beyond:
            return query
        if self.clashes:
            return query.model_copy(update={"unread": [*query.unread, self.named]})
        turned = _on_reference(query)
        missed = [self.named] * ("reference" not in images_named(turned))
        unread, unsure = (
            [each.replace(_STAND_IN, self.named) for each in held] for held in (query.unread, query.unsure)
        )
        return turned.model_copy(update={"unread": list(dict.fromkeys([*unread, *missed])), "unsure": unsure})


def reworded(text: str) -> Reworded:
    if not (mention := _MENTION.search(text)):
        return Reworded(text)
    named = mention["map"]
    if _NAMES_AN_IMAGE.search(text):
        return Reworded(text, named, clashes=True)
    return Reworded(_MENTION.sub(lambda each: "in " * bool(each["source"]) + _STAND_IN, text), named)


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
        prompt = query.prompt and query.prompt.replace(_STAND_IN, "the reference map")
        return _rebuilt(query, measure="open" if prompt else "covers", on="reference", prompt=prompt)
    on = "reference" if query.on == "earlier" else query.on
    return _rebuilt(query, where=rewritten(where, spelled), of=rewritten(of, spelled), index=index, on=on)


def _rebuilt(query: Query, **fields: object) -> Query:
    try:
        return changed(query, **fields)
    except ValueError:  # it grew past the size of a query
        return query
