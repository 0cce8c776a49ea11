"""A reading and the facts about the images, put together."""

from collections.abc import Sequence

from satquery.config import DispatchSettings
from satquery.dispatch.choice import dispatch
from satquery.dispatch.planner import make_plan
from satquery.labels import Capability
from satquery.reading.question import clean_question
from satquery.schemas import Asset, Decision, Dispatch, Pair, Reading


def decide(
    question: str,
    reading: Reading,
    assets: Sequence[Asset],
    pair: Pair | None,
    settings: DispatchSettings,
    force_task: Capability | None = None,
) -> Decision:
    text = clean_question(question)
    chosen = dispatch(reading, text, assets, pair, settings.capabilities, force_task)
    plan = make_plan(reading, text, assets, pair, chosen, settings, forced=force_task is not None)
    encodable = question.encode("utf-8", "replace").decode()  # a lone surrogate could not be written as JSON
    return Decision(question=encodable, reading=reading, assets=list(assets), pair=pair, dispatch=chosen, plan=plan)


def by_image_count(decision: Decision, settings: DispatchSettings, force_task: Capability | None) -> list[Dispatch]:
    """What the question would run with 0, 1 and 2 images: the attached ones, and suitable stand-ins for the rest."""
    fusion = decision.dispatch.wanted == "optical_sar"
    assets = list(decision.assets) or [Asset(name="", width=1, height=1, modality="optical", bands=[], valid_share=1)]
    if len(assets) == 1:
        other = "optical" if assets[0].modality == "sar" else "sar"
        assets.append(assets[0].model_copy(update={"modality": other} if fusion else {}))
    pair = decision.pair or Pair(relation="cross_modal" if fusion else "temporal")
    text = clean_question(decision.question)
    return [
        dispatch(
            decision.reading, text, assets[:count], pair if count == 2 else None, settings.capabilities, force_task
        )
        for count in range(3)
    ]
