"""Which part of a two-part question each step answers."""

import re
from collections.abc import Callable, Sequence

from satquery.reading.lexical import guess_target
from satquery.reading.question import clean_question
from satquery.schemas import Decision, Reading, Step
from satquery.specialists.subject import Subject, subject_of

Read = Callable[[Sequence[str]], list[Reading]]
_JOIN = re.compile(r"(?<=[.?!;])\s+|,? (?:and then|and also|then|and|plus) |, ", re.IGNORECASE)


def request_for(step: Step, decision: Decision, read: Read) -> tuple[str, Subject]:
    """The clause that asks for the step's task, and its subject; or the whole question if it asks one thing."""
    question, reading = clean_question(decision.question), decision.reading
    whole = subject_of(question, reading.target or (guess_target(question) if reading.task == "grounding" else None))
    if not reading.also or decision.plan.router_source == "forced":
        return question, whole
    task = reading.task if step.required else step.capability.removesuffix("_vqa")
    splits = [(question[: match.start()], question[match.end() :]) for match in _JOIN.finditer(question)]
    best, found = 0.5, None
    for halves in splits[:12]:
        if all(any(character.isalnum() for character in half) for half in halves):
            readings = read(halves)
            for index, mine in enumerate(readings):
                other = readings[1 - index]
                if mine.task == task and other.task not in (task, "unsupported"):
                    score = mine.confidence * other.confidence
                    best, found = (score, (halves[index], mine.target)) if score > best else (best, found)
    if found is None:
        return question, whole
    own = subject_of(*found)
    # "Where is the lake, and how big is it?" names its subject once.
    return found[0], own if own.cover or own.thing or own.index or task in ("caption", "change") else whole
