"""Finding the request in a message that is longer than the encoder reads."""

import re

from satquery.labels import TASKS
from satquery.reading.learned import softmax
from satquery.reading.network import Network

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
