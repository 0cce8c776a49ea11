"""The sentence for covers that an image's bands cannot tell apart."""

from collections.abc import Iterator

from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.dispatch.needs import is_multispectral
from satquery.query.model import Change, Cover, Query

_ALIKE = {
    "forest from lush crops": {"forest", "cropland"},
    "built-up land from bare ground": {"built-up", "bare ground"},
}


def lookalike_sentences(job: Job, query: Query, found: Finding) -> Iterator[str]:
    """Nothing once a remedy has been applied, or where the answer is already called a model's opinion."""
    if found.teaching.used or found.opinion or found.learned or not found.layer:
        return
    if not any(is_multispectral(view.scene) for view in job.stack.views):
        return
    grounds = [each for each in query.selections() if isinstance(each, Cover | Change)]
    seen = [each for each in grounds if isinstance(each, Change) or not job.means_reference(each.on or query.on)]
    covers: set[object] = {each.name if isinstance(each, Cover) else each.cover for each in seen}
    if query.measure in ("covers", "transitions", "describe") and not job.means_reference(query.on):
        covers |= {row.get(column) for row in found.table for column in ("cover", "from", "to")}
    if "settled" in found.reference.roles or job.against_reference:  # a reference map divides only the vegetation
        covers -= _ALIKE["forest from lush crops"]
    if alike := [words for words, pair in _ALIKE.items() if covers & pair]:
        yield (
            f"These bands cannot always tell {', or '.join(alike)}: "
            f"to settle it, mark a few places on the map{'' if job.inputs.reference else ' or attach a reference map'}."
        )
