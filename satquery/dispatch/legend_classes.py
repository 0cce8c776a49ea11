"""A class that the reference map's legend names, such as mangroves. It is measured on the map, and is no opinion."""

from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from satquery.errors import Cannot, Choice
from satquery.query.covers import stem
from satquery.query.model import Query, Selection, Thing
from satquery.query.tree import changed, rewritten

if TYPE_CHECKING:
    from satquery.sources.reference.opening import Reference

_MOST_CHOICES = 12


def is_legend_class(selection: Selection | None) -> bool:
    return isinstance(selection, Thing) and selection.on == "reference"


def require_legend_class(reference: "Reference", thing: Thing, query: Query) -> None:
    """The choices are the query with each of the legend's names in the thing's place, the most alike first."""
    if reference.codes_of(thing.words):
        return

    def choice(name: str) -> Choice:
        meant = Thing(words=name, on="reference")
        where, of = (rewritten(side, lambda each: meant if each == thing else each) for side in (query.where, query.of))
        return Choice(label=name, arguments={"query": changed(query, where=where, of=of).model_dump(mode="json")})

    def in_common(name: str) -> int:
        size = SequenceMatcher(None, stem(thing.words), stem(name)).find_longest_match().size
        return size if size > 3 else 0

    names = sorted(reference.class_names, key=in_common, reverse=True)
    offered, covers = names[:_MOST_CHOICES], f"one of its covers: {', '.join(reference.covers)}"
    listed = ", ".join(f"“{name}”" for name in offered)
    more = f" and {len(names) - len(offered):,} more" * (len(names) > len(offered))
    raise Cannot(
        f"The legend of the reference map {reference.name} has no class “{thing.words}”.",
        f"Ask for one of its classes ({listed}{more}), or for {covers}." if names else f"Ask for {covers}.",
        [choice(name) for name in offered],
    )
