"""From a dispatch to the steps that would run: one for each request, and none that nobody asked for."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, cast

from satquery.config import DispatchSettings
from satquery.dispatch.capabilities import ABILITIES, NEEDS, TITLES, images_needed
from satquery.dispatch.choice import obstacle, wanted_on
from satquery.dispatch.images import bind, pick_image
from satquery.dispatch.reference import with_reference
from satquery.dispatch.stand_ins import fitted
from satquery.labels import Capability
from satquery.query.model import Query
from satquery.query.tasks import compares_dates, with_fusion
from satquery.query.tree import changed
from satquery.schemas import Asset, Dispatch, Pair, Plan, Reading, Step, StepReason


class _Wish(NamedTuple):
    capability: Capability
    reason: StepReason
    query: Query
    asked: Query | None = None


def make_plan(
    reading: Reading,
    queries: Sequence[Query],
    assets: Sequence[Asset],
    pair: Pair | None,
    dispatch: Dispatch,
    settings: DispatchSettings,
    *,
    forced: bool = False,
    reference: bool = False,
) -> Plan:
    lexical = reading.source == "lexical_fallback"
    # A rule only wins over a model that was under its threshold.
    uncertain = not reading.above_threshold or len(reading.candidates) > 1 or (lexical and bool(reading.task_probs))
    confidence = reading.confidence * (settings.lexical_discount if lexical else 1)

    def wish(task: Capability, reason: StepReason, asked: Query) -> _Wish:
        usual = task in ("vqa", "grounding", "optical_sar") and with_reference(asked, assets, pair, reference)
        query = usual or fitted(asked, task, pair)
        stands_in = not usual and with_fusion(query, asked.fused) != asked
        # A query that is given back must call for fusion again. One that compares dates gets it from the pair.
        fused = task == "optical_sar" and (query.fused or not compares_dates(query))
        return _Wish(task, reason, with_fusion(query, fused), asked if stands_in else None)

    wishes: list[_Wish] = []
    notes: list[str] = []
    left_out: list[str] = []
    if dispatch.task:
        wishes += _first(wish(dispatch.task, cast(StepReason, f"task:{dispatch.task}"), queries[0]), settings)
        for number, query in enumerate(queries[1:], 2):
            wanted = dispatch.task if forced else wanted_on(query, reading, assets, pair, reference, first=False)
            assert wanted != "unsupported"
            if found := obstacle(wanted, assets, pair):
                left_out.append(f"Request {number} of the question cannot run. {found[1]}; attach {NEEDS[wanted]}.")
            else:
                wishes.append(wish(wanted, "aspect:also", query))
    elif len(queries) > 1:
        notes.append("The question's further requests are not run either.")

    steps: list[Step] = []
    for capability, reason, query, asked in wishes:
        title = TITLES[capability]
        if capability not in settings.capabilities:
            left_out.append(f"The step “{title}” is left out: this installation cannot {ABILITIES[capability]}.")
        elif len(steps) == settings.max_steps:
            left_out.append(f"The step “{title}” is left out: a plan has at most {settings.max_steps} steps.")
        else:
            indices = list(range(len(assets)))
            if pair and images_needed(capability) == 1:
                index, why = pick_image(query, assets, pair)
                indices = [index]
                notes.append(f"Step {len(steps) + 1} uses image {index + 1}: {why}.")
            steps.append(
                Step(
                    step_id=f"step_{len(steps) + 1:03d}",
                    capability=capability,
                    asset_indices=indices,
                    reason=reason,
                    required=not steps,
                    query=query,
                    asked=asked,
                    images=bind(query, assets, pair, indices),
                )
            )

    apart = len(steps) > 1 and all(set(a.asset_indices).isdisjoint(b.asset_indices) for a, b in combinations(steps, 2))
    return Plan(
        steps=steps,
        mode="parallel_safe" if apart else "sequential",
        router_source="forced" if forced else reading.source,
        effective_confidence=confidence,
        uncertain=uncertain,
        settled=confidence >= settings.settled_at,
        notes=[*left_out, *notes],
        left_out=left_out,
    )


def _first(wish: _Wish, settings: DispatchSettings) -> Iterator[_Wish]:
    """To ask what changed is to ask for a map and for words."""
    if wish.capability != "change" or wish.query.measure != "describe" or wish.query.beyond:
        yield wish
        return
    yield wish._replace(query=changed(wish.query, measure="map"))
    yield _Wish("change_vqa", "task:change+language_output:answer", wish.query)
    if "change_vqa" not in settings.capabilities:
        yield _Wish("caption", "task:change+language_output", Query(measure="describe", on="later"))
