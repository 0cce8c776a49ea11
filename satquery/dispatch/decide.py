"""A reading and the facts about the images, put together."""

from collections.abc import Sequence

from satquery.config import Config, DispatchSettings
from satquery.dispatch.choice import dispatch, wanted_by
from satquery.dispatch.planner import make_plan
from satquery.dispatch.stand_ins import why_it_stands_in
from satquery.labels import Capability, Wanted
from satquery.query.model import Query
from satquery.schemas import Asset, Decision, Dispatch, Pair, Reading


def decide(
    question: str,
    reading: Reading,
    queries: Sequence[Query],
    assets: Sequence[Asset],
    pair: Pair | None,
    config: Config,
    force_task: Capability | None = None,
    reference: str | None = None,
) -> Decision:
    """`queries` are the question's requests, with any follow-up already applied."""
    if force_task and not queries:
        queries = [Query(measure="open", prompt=question)]
    first, settings = next(iter(queries), None), config.dispatch
    usual = reference is not None
    chosen = dispatch(reading, first, assets, pair, settings.capabilities, force_task, config.limits, reference=usual)
    plan = make_plan(reading, queries, assets, pair, chosen, settings, forced=force_task is not None, reference=usual)
    query = plan.steps[0].query if plan.steps else first
    if chosen.rule == "as_asked" and plan.steps and (why := why_it_stands_in(plan.steps[0], forced=bool(force_task))):
        chosen = chosen.model_copy(update={"reason": why})
    return Decision(
        question=question,
        reading=reading,
        assets=list(assets),
        pair=pair,
        dispatch=chosen,
        plan=plan,
        query=query,
        reference=reference,
    )


def asked_in(decision: Decision) -> Query | None:
    """The first request as it was meant, whatever stood in for it."""
    steps = decision.plan.steps
    return (steps[0].asked if steps else None) or decision.query


def wanted_in(decision: Decision) -> Wanted:
    """The task by the name that it had before any image was seen."""
    query = asked_in(decision)
    if query is None or decision.plan.router_source == "forced":
        return decision.dispatch.wanted
    return wanted_by(query, decision.reading, 2)


def by_image_count(decision: Decision, settings: DispatchSettings, force_task: Capability | None) -> list[Dispatch]:
    """What the question would run with 0, 1 and 2 images: the attached ones, and suitable stand-ins for the rest."""
    fusion = decision.dispatch.wanted == "optical_sar"
    assets = list(decision.assets) or [Asset(name="", width=1, height=1, modality="optical", bands=[], valid_share=1)]
    if len(assets) == 1:
        other = "optical" if assets[0].modality == "sar" else "sar"
        assets.append(assets[0].model_copy(update={"modality": other} if fusion else {}))
    pair = decision.pair or Pair(relation="cross_modal" if fusion else "temporal")
    query = asked_in(decision)
    words_unread = decision.dispatch.task is None and query and query.unread  # which no image would mend
    return [
        decision.dispatch
        if count == len(decision.assets) or (count and words_unread)
        else dispatch(
            decision.reading,
            query,
            assets[:count],
            pair if count == 2 else None,
            settings.capabilities,
            force_task,
            reference=decision.reference is not None,
        )
        for count in range(3)
    ]


def lacks_optical_image(decision: Decision) -> bool:
    """Whether one or two more optical images would be the remedy."""
    dispatch, kinds = decision.dispatch, [asset.modality for asset in decision.assets]
    if dispatch.rule not in ("zero_assets", "needs_pair"):
        return False
    return kinds == ["sar"] if dispatch.wanted == "optical_sar" else kinds in ([], ["optical"])
