"""Refitting the ground of an answer from marks that say yes or no."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from satquery.analysis.job import Job
from satquery.analysis.maps import Map, any_change, mask_map, new_burn
from satquery.analysis.patches import PatchIndex
from satquery.analysis.selection import Selector
from satquery.analysis.teaching.covers import NO_METHOD, UNMAPPED
from satquery.analysis.teaching.marks import Taught, Unused, ground_of
from satquery.analysis.teaching.refit import Box, Refit, Start, honour, one_blas_thread
from satquery.dispatch.needs import MEASURED_COVERS
from satquery.methods.alignment import View
from satquery.methods.classifier import Score
from satquery.methods.teaching.fitting import GUESSED, LEARNED, MEASURED, UNKNOWN
from satquery.methods.teaching.patches import are_colour_pictures
from satquery.methods.windows import paint
from satquery.query import model
from satquery.query.covers import CLASSES_OF
from satquery.query.model import AllOf, AnyOf, Change, Cover, Not, Query, Selection, Thing, walk
from satquery.query.tree import all_of, conditions, counted_ground, cover_in, is_place
from satquery.schemas import Mark
from satquery.sources.grid import Grid

Scorer = Callable[[Grid], Score]


@dataclass(frozen=True)
class _TaughtGround:
    bits: np.ndarray
    taught: Taught


def teach_ground(selector: Selector, query: Query) -> None:
    """From here on, the selector gives the taught ground wherever the query names it."""
    job, maps = selector.job, selector.class_maps
    marks, ground = maps.marks.verdicts, maps.marks.ground
    if not (marks and ground and ground == ground_of(query)):  # a description measures other ground than it names
        return
    unused: dict[Mark, Unused] = {}
    if exact := _other_conditions(query, ground):
        allowed = selector.mask(exact)
        unused |= {mark: "ruled out" for mark in marks if not allowed[mark.row, mark.column]}
        del allowed
    unused |= {mark: "not judged" for mark in marks if selector.left_out[mark.row, mark.column]}
    used = tuple(mark for mark in marks if mark not in unused)
    taught = Taught(used, tuple(unused.items()))
    if used:
        # The ground that is judged depends on every map that the query reads.
        read = frozenset(each for each in query.selections() if isinstance(each, Cover | Change | Thing | model.Index))
        key = "taught ground", ground, read, query.index, query.measure == "covers", used, maps.key
        found = job.stack.kept(job.stack.views, key, lambda: _refitted(selector, ground, used))
        selector.taught, taught = (ground, found.bits), replace(found.taught, unused=taught.unused)
    maps.marks.teaching.add(taught)


def _other_conditions(query: Query, ground: Selection) -> Selection | None:
    """Where these fail, a no says nothing of the ground and a yes could not be shown."""
    parts = conditions(counted_ground(query))
    while patches := [each for each in parts if isinstance(each, model.Patches)]:
        parts = [*(each for each in parts if each not in patches), *conditions(all_of(each.of for each in patches))]
    return all_of(each for each in parts if each not in conditions(ground) and not is_place(each))


@one_blas_thread()
def _refitted(selector: Selector, ground: Selection, marks: tuple[Mark, ...]) -> _TaughtGround:
    job, basis = selector.job, selector.basis
    before, score = selector.mask(ground), _scorer(selector, ground)

    def judged(box: Box) -> np.ndarray:
        return selector.left_out[box] == 0

    views = _views(selector, ground)
    unmapped = list(basis.methods) == [NO_METHOD] and not before.any()
    leaves = [each for each in walk(ground) if isinstance(each, Cover | Change | Thing)]
    learned = bool(basis.learned_on) and any(cover_in(each) not in (None, *MEASURED_COVERS) for each in leaves)
    usual = LEARNED if learned and isinstance(ground, Cover) else MEASURED  # a change also rests on the pixels
    trust = UNKNOWN if unmapped else GUESSED if basis.opinion or are_colour_pictures(views) else usual
    key = ground, selector.class_maps.key
    start = Start(key, lambda window: [score(window)], lambda box: [before[box]], judged, [trust], learned)
    wanted = [bool(mark.label) for mark in marks]
    refit = Refit(job, views, start, marks, np.where([wanted], 1, -1))

    def classify(window: Grid) -> list[np.ndarray]:
        box, now = refit.box(window), refit.scores(window)[0] > 0
        if len(set(wanted)) == 1:  # yeses alone take nothing away, and noes alone add nothing
            now = now | before[box] if wanted[0] else now & before[box]
        return [now & judged(box)]

    (after,) = paint(job.grid, classify, 1, np.bool_, job.progress)
    _drop_specks(job, after)
    if honour(after, marks, wanted, judged):  # which can leave a speck, or cut one off
        _drop_specks(job, after)
    overruled = sum(after[mark.row, mark.column] != mark.label for mark in marks)
    taught = Taught(marks, (), refit.model, refit.lacks_model, overruled=int(overruled))
    return _TaughtGround(np.packbits(after, axis=1), taught)


def _drop_specks(job: Job, mask: np.ndarray) -> None:
    patches = PatchIndex(mask, job.stack.ground)
    if (small := patches.pixels < job.min_region_px).any():
        mask[patches.painted(small)] = False


def _views(selector: Selector, ground: Selection) -> list[View]:
    job = selector.job
    leaves = [each for each in walk(ground) if isinstance(each, Cover | Change | Thing)]
    if any(isinstance(each, Change) or (job.fusing and each.on is None) for each in leaves):
        return job.stack.views
    seen = {job.view(each.on) for each in leaves if not isinstance(each, Change)}
    return [view for view in job.stack.views if view in seen]


def _scorer(selector: Selector, selection: Selection) -> Scorer:
    """The methods' scores, joined as their masks are."""
    job = selector.job
    match selection:
        case Not(of=inner):
            score = _scorer(selector, inner)
            return lambda window: -score(window)
        case AllOf(of=parts) | AnyOf(of=parts):
            scores = [_scorer(selector, part) for part in parts]
            join = np.minimum if isinstance(selection, AllOf) else np.maximum
            return lambda window: reduce(join, (score(window) for score in scores))
        case Thing():
            return _of_map(selector.thing(selection))
        case Cover(name=name, on=on):
            return _of_cover(selector, name, on)
        case Change(cover=None, how=how):
            return _scorer(selector, Not(of=Change())) if how == "kept" else _of_map(any_change(job, job.stack))
        case Change(cover="burn scar", how="gained" | "any") if selector.job.paired:
            return _of_map(new_burn(job))
    assert isinstance(selection, Change) and selection.cover
    was, now = (Cover(name=selection.cover, on=on) for on in ("earlier", "later"))
    lost, gained = AllOf(of=(was, Not(of=now))), AllOf(of=(Not(of=was), now))
    ways: dict[str, Selection] = {
        "lost": lost,
        "gained": gained,
        "kept": AllOf(of=(was, now)),
        "any": AnyOf(of=(lost, gained)),
    }
    return _scorer(selector, ways[selection.how])


def _of_cover(selector: Selector, name: str, on: str | None) -> Scorer:
    if name not in CLASSES_OF:
        return _of_map(mask_map(selector.job, name, on))
    classifier = selector.map_of(on, name).classifier
    return lambda window: classifier.predict(window).margin(name)


def _of_map(found: Map) -> Scorer:
    if found.scores is None:
        return lambda window: UNMAPPED
    return found.scores
