"""From the network's logits to its opinion of one question."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from satquery.labels import FLAGS, MODALITIES, TASKS, Modality, Task
from satquery.reading.artifact import ConfidenceCalibration
from satquery.reading.network import Output

# A logit, chosen on validation. It leans towards yes: the task is already unsupported, so only the reply is at stake.
_CAPABILITY_FROM = -1.0


@dataclass(frozen=True)
class Opinion:
    """What the model thinks, before arbitration. None marks a head that this model lacks."""

    probs: dict[Task, float]
    modality: Modality
    flags: dict[str, bool]
    capability_question: bool | None
    also: list[Task]
    target: str | None
    has_target_head: bool


def softmax(logits: Sequence[float], temperature: float = 1.0) -> list[float]:
    top = max(logits)
    weights = [math.exp((value - top) / temperature) for value in logits]
    total = sum(weights)
    return [weight / total for weight in weights]


def decode(text: str, output: Output, calibration: ConfidenceCalibration) -> Opinion:
    logits = output.logits
    seconds = [] if output.tokens is None else zip(output.tokens[:, 1:].max(axis=0).tolist(), TASKS, strict=True)
    return Opinion(
        probs=dict(zip(TASKS, softmax(logits["task"], calibration.temperature), strict=True)),
        modality=max(zip(logits["modality"], MODALITIES, strict=True))[1],
        flags={name: logits[name][0] > 0 for name in FLAGS},
        capability_question=logits["capability_question"][0] > _CAPABILITY_FROM
        if "capability_question" in logits
        else None,
        also=[task for logit, task in sorted(seconds, reverse=True) if logit > 0 and task != "unsupported"],
        target=_target(text, output),
        has_target_head=output.tokens is not None,
    )


def _target(text: str, output: Output) -> str | None:
    """The run of whole words around the token that most looks like the thing asked about."""
    if output.tokens is None or len(output.tokens) < 3:
        return None
    scores = output.tokens[:, 0].tolist()
    first = last = max(range(1, len(scores) - 1), key=scores.__getitem__)
    if scores[first] <= 0:
        return None
    words = output.encoding.word_ids
    while first > 1 and (scores[first - 1] > 0 or words[first - 1] == words[first]):
        first -= 1
    while last < len(scores) - 2 and (scores[last + 1] > 0 or words[last + 1] == words[last]):
        last += 1
    offsets = output.encoding.offsets
    return text[offsets[first][0] : offsets[last][1]]
