"""What an answer says of the reference map that it rests on."""

from collections.abc import Iterator

from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.present.amounts import percent
from satquery.query.model import Change, Cover, Query
from satquery.remarks import Aside

_MOSTLY_COVERED = 0.95


def reference_sentences(job: Job, query: Query, found: Finding) -> Iterator[str]:
    reference, use = job.inputs.reference, found.reference
    if reference is None or not use.roles:
        return
    named = f"{reference.name} ({reference.legend_name})"
    if job.against_reference:
        yield f"The ground as it was before is taken from the reference map {named}."
    elif "for radar" in use.roles:
        yield f"Radar cannot tell that cover, so it is taken from the reference map {named}, where radar sees no water."
    elif "read" in use.roles:
        yield Aside(f"The reference map is {named}.")
    elif found.learned:
        yield Aside(f"Forest, cropland and other vegetation are told apart with the reference map {named}.")
    else:
        yield Aside(f"Forest is told from cropland by the reference map {named}.")
    if use.covered < _MOSTLY_COVERED and use.roles != {"settled"}:
        yield f"The map gives a class for only {percent(use.covered)} of the image, and the rest is left out."
    if found.balance and found.balance.cover == "forest" and job.against_reference:
        yield Aside("Part of the difference may be the season, or the map's errors.")
    if "settled" in use.roles and _counts_new_forest(query):
        why = "keeps the map's cover" if found.learned else "cannot be told from lush crops"
        yield f"New forest on the map's cropland or grass {why}, and is not counted."


def _counts_new_forest(query: Query) -> bool:
    named = list(query.selections())
    if query.measure == "net":
        return Cover(name="forest") in named
    gains = Change(cover="forest", how="gained"), Change(cover="forest"), Cover(name="forest", on="later")
    return query.measure == "transitions" or any(each in named for each in gains)


def reference_warnings(job: Job, found: Finding) -> Iterator[str]:
    reference, use = job.inputs.reference, found.reference
    if reference is None:
        return
    if not use.roles:
        yield f"The reference map {reference.name} has no part in this answer."
        return
    yield from reference.warnings
    if use.covered < 1:
        rest = "the image alone decides the rest" if use.roles == {"settled"} else "the rest is left out"
        yield Aside(f"The reference map gives a class for {percent(use.covered)} of the image; {rest}.")
    if job.against_reference:
        yield "All that has changed since the reference map was made counts too, such as a new pond or seasonal water."
