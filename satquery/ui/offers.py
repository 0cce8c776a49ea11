"""A refusal's choices, as the buttons of choices.html hold them."""

from collections.abc import Iterable, Sequence
from typing import Any

from satquery.errors import Choice
from satquery.request import request_steps
from satquery.schemas import Decision, Report, Result, Step

Offer = dict[str, Any]


def step_offers(decision: Decision, question: str) -> list[Offer]:
    """Of its steps, or of a report's results. A query is for this `question` only."""
    holders: Sequence[Result | Step] = decision.results if isinstance(decision, Report) else decision.plan.steps
    offers: dict[str, Offer] = {}
    for step, holder in zip(decision.plan.steps, holders, strict=True):
        for choice in holder.choices:
            offer = choice.model_dump(mode="json")
            if query := offer["arguments"].get("query"):
                offer |= {"question": question, "queries": _with_others(decision, step, query)}
            offers.setdefault(choice.label, offer)
    return list(offers.values())


def error_offers(choices: Iterable[Choice], **fields: Any) -> list[Offer]:
    return [choice.model_dump(mode="json") | fields for choice in choices]


def _with_others(decision: Decision, chosen: Step, query: Any) -> list[Any]:
    """The question's other requests stay, unless words of theirs were not read: as data, they would run without."""
    steps = request_steps(decision)
    own = chosen if chosen in steps else steps[0]
    asked = [(step, each) for step in steps if (each := step.asked or step.query)]
    return [
        query if step == own else each.model_dump(mode="json") for step, each in asked if step == own or not each.unread
    ]
