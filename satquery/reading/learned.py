"""From the network's logits to its opinion of one question."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from satquery.labels import FLAGS, MODALITIES, TASKS, Modality, Task
from satquery.reading.artifact import ConfidenceCalibration
from satquery.reading.network import Network, Output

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


# Finding the request in a message that is longer than the encoder reads.

SENTENCE_END = re.compile(r"(?<=[.?!;])\s+")
_WORDS_PER_PIECE = 40
# A sentence that asks or instructs is a likelier request than one that only mentions imagery.
ASKING = re.compile(
    r"\?$|\b(?:please|(?:can|could|would) you|(?:i|we)(?: need| want|'d like| would like))\b"
    r"|^(?:\w+,? )?(?:what|where|which|how|show|find|map|mark|outline|describe|compare|tell|give|count|locate)\b",
    re.IGNORECASE,
)


def condense(text: str, network: Network, max_tokens: int) -> tuple[str, str]:
    """The sentences that read most like a request, in their order, and a warning that names the cut."""
    pieces = [piece for sentence in SENTENCE_END.split(text) for piece in _split(sentence)]
    outputs = network.run(pieces)
    wanted = [1 - softmax(output.logits["task"])[TASKS.index("unsupported")] for output in outputs]
    scores = [chance + bool(ASKING.search(piece)) for chance, piece in zip(wanted, pieces, strict=True)]
    # Ties go to the later sentence: background usually comes first.
    ranked = sorted(range(len(pieces)), key=lambda i: (round(scores[i], 1), i), reverse=True)

    kept, room = ranked[:1], max_tokens - len(outputs[ranked[0]].encoding)
    for index in ranked[1:]:
        cost = len(outputs[index].encoding) - 2
        if scores[index] > 1.5 and cost <= room:
            kept.append(index)
            room -= cost
    kept.sort()
    numbers = ", ".join(str(index + 1) for index in kept)
    warning = (
        f"The message is longer than the {max_tokens} tokens read at once, so the reading rests on "
        f"part {numbers} of its {len(pieces)} sentences; send the request alone if that is not it."
    )
    return " ".join(pieces[index] for index in kept), warning


def _split(sentence: str) -> list[str]:
    """Dictated text has no full stops. Cutting from the end keeps a closing request whole."""
    words = sentence.split()
    ends = range(len(words), 0, -_WORDS_PER_PIECE)
    return [" ".join(words[max(0, end - _WORDS_PER_PIECE) : end]) for end in reversed(ends)]
