"""A reading and the facts about the images, put together."""

from collections.abc import Sequence

from satquery.config import Config, DispatchSettings
from satquery.dispatch.choice import dispatch, wanted_by
from satquery.dispatch.planner import make_plan
from satquery.dispatch.series import (
    SHORTEST,
    between,
    dates_named,
    dates_of,
    dates_taken,
    is_series,
    narrowed,
    without_period,
)
from satquery.dispatch.stand_ins import why_it_stands_in
from satquery.labels import Capability, Wanted
from satquery.query.model import Query
from satquery.query.tasks import compares_dates
from satquery.query.tree import for_a_pair, needs_series, over_dates
from satquery.schemas import Asset, Decision, Dispatch, Pair, Reading, Step


def decide(
    question: str,
    reading: Reading,
    queries: Sequence[Query],
    assets: Sequence[Asset],
    pair: Pair | None,
    config: Config,
    force_task: Capability | None = None,
    reference: str | None = None,
    *,
    of_series: bool = False,
) -> Decision:
    """`queries` are the requests, with any follow-up applied. `of_series` says that the images stand for more dates."""
    if force_task and not queries:
        queries = [Query(measure="open", prompt=question)]
    if is_series(assets):
        return _on_series(question, reading, queries, assets, config, force_task, reference)
    if not of_series:
        has_two_dates = pair.relation == "temporal" if pair else reference is not None
        queries = [for_a_pair(query) if has_two_dates or not over_dates(query) else query for query in queries]
    first, settings = next(iter(queries), None), config.dispatch
    usual = reference is not None
    chosen = dispatch(reading, first, assets, pair, settings.capabilities, force_task, reference=usual)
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


def _on_series(
    question: str,
    reading: Reading,
    queries: Sequence[Query],
    assets: Sequence[Asset],
    config: Config,
    force_task: Capability | None,
    reference: str | None,
) -> Decision:
    """Each request is decided on the one or two dates that it takes, or that stand for all of them."""
    decisions, steps, notes = [], list[Step](), []
    for number, query in enumerate(queries or [None]):
        query = query and without_period(query, assets)
        taken = dates_taken(query, assets) if query else [0]
        few, whole = [assets[index] for index in taken], bool(query and needs_series(query))
        own = decide(
            question,
            reading,
            [query] if query else [],
            few,
            between(assets, taken),
            config,
            force_task,
            reference,
            of_series=True,
        )
        decisions.append(own)
        for step in own.plan.steps[: config.dispatch.max_steps - len(steps)]:
            assert step.query and query
            step = narrowed(step, step.query, [taken[index] for index in step.asset_indices], assets)
            placed: dict[str, object] = {"step_id": f"step_{len(steps) + 1:03d}", "required": not steps}
            if whole:
                placed |= {
                    "asset_indices": list(range(len(assets))),
                    "images": step.images | dates_named(query, assets),
                }
            steps.append(
                step.model_copy(update=placed | ({"reason": "aspect:also"} if number and step.required else {}))
            )
            if not whole:
                notes.append(
                    f"Step {len(steps)} uses {' and '.join(str(each.date) for each in few)}, of {len(assets)} dates."
                )
    first = decisions[0]
    dispatch, left_out = first.dispatch, [note for each in decisions for note in each.plan.left_out]
    if len(steps) < sum(len(each.plan.steps) for each in decisions):
        left_out.append(f"Some requests are left out: a plan has at most {config.dispatch.max_steps} steps.")
    if not first.plan.steps:
        steps, notes = [], []
    elif dispatch.rule == "as_asked" and not steps[0].asked:
        dispatch = dispatch.model_copy(update={"reason": f"It runs as asked, on {dates_of(steps[0], assets)}."})
    plan = first.plan.model_copy(update={"steps": steps, "notes": [*left_out, *notes], "left_out": left_out})
    return first.model_copy(update={"assets": list(assets), "pair": None, "dispatch": dispatch, "plan": plan})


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
    """What the question would run with 0, 1 and 2 images, and with a series if it has or needs one.

    They are the attached ones, and suitable stand-ins for the rest.
    """
    fusion = decision.dispatch.wanted == "optical_sar"
    assets = list(decision.assets) or [Asset(name="", width=1, height=1, modality="optical", bands=[], valid_share=1)]
    if len(assets) == 1:
        other = "optical" if assets[0].modality == "sar" else "sar"
        assets.append(assets[0].model_copy(update={"modality": other} if fusion else {}))
    series, query = is_series(assets), asked_in(decision)
    pair = decision.pair or Pair(relation="cross_modal" if fusion and not series else "temporal")
    words_unread = decision.dispatch.task is None and query and query.unread  # which no image would mend

    def with_images(count: int) -> Dispatch:
        if count and words_unread:
            return decision.dispatch
        own, usual = pair if count == 2 else None, decision.reference is not None
        return dispatch(
            decision.reading, query, assets[:count], own, settings.capabilities, force_task, reference=usual
        )

    if query and needs_series(query):
        refusal = decision.dispatch.model_copy(update={"task": None, "substituted": False, "rule": "needs_series"})
        whole, paired = decision.dispatch if series else with_images(1 + compares_dates(query)), for_a_pair(query)
        of_two = dispatch(decision.reading, paired, assets[:2], pair, settings.capabilities, force_task)
        return [refusal, refusal, refusal if needs_series(paired) else of_two, whole]
    counts = range(SHORTEST + series)
    return [
        decision.dispatch if count == min(len(decision.assets), SHORTEST) else with_images(count) for count in counts
    ]


def lacks_optical_image(decision: Decision) -> bool:
    """Whether one or two more optical images would be the remedy."""
    dispatch, kinds = decision.dispatch, [asset.modality for asset in decision.assets]
    if dispatch.rule not in ("zero_assets", "needs_pair"):
        return False
    return kinds == ["sar"] if dispatch.wanted == "optical_sar" else kinds in ([], ["optical"])
