"""What the query layer is taught: a label for each token, and the measure at the opening one."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from satquery.corpus.markup import MarkedQuestion
from satquery.corpus.rows import Row
from satquery.labels import TASKS, Task
from satquery.reading.lexical import RADAR
from satquery.reading.mentions import is_when
from satquery.reading.tags import ASKS, KINDS, OUTPUTS, ROLES, SCOPES, Parse, Tag
from satquery.reading.vocabulary import cover_called

_SMOOTHING = 0.002
_ASKS_OF_TASK: dict[Task, tuple[str, ...]] = {
    "caption": ("describe", "covers"),
    "grounding": ("map", "area"),
    "vqa": tuple(ask for ask in ASKS if ask not in ("map", "same", "net", "transitions")),
}


def start_biases(bias: Tensor) -> None:
    """Most words mean nothing for the query. See TunedReader.start_heads."""
    bias.zero_()
    for name, lead in (("kind", 4.5), ("role", 4.5), ("scope", 3.0)):
        bias[OUTPUTS[name].start] = lead
    for name in ("not", "next", "follows"):
        bias[OUTPUTS[name]] = -3


def marked_loss(logits: Tensor, mask: Tensor, rows: Sequence[MarkedQuestion], encodings: Sequence[Encoding]) -> Tensor:
    """`logits` are (rows, tokens, outputs)."""
    labels = torch.tensor(
        [label for row, encoding in zip(rows, encodings, strict=True) for label in _labels(row, encoding)],
        device=logits.device,
    )
    tokens, opening = logits[mask], logits[:, 0]
    tagged = (labels[:, 0] > 0) | (labels[:, 1] > 0)
    summed = logits.new_zeros(())
    for column, (name, where) in enumerate(_taught_on(tagged)):
        chosen = tokens[where, OUTPUTS[name]]
        summed += cross_entropy(chosen, labels[where, column], reduction="sum", label_smoothing=_SMOOTHING)
    summed += binary_loss(tokens[tagged, OUTPUTS["not"]], labels[tagged, 3:4].float(), reduction="sum")
    summed += 2 * binary_loss(tokens[:, OUTPUTS["next"]], labels[:, 4:].float(), reduction="sum")
    first = [row.requests[0] for row in rows]
    asks = torch.tensor([ASKS.index(request.ask) for request in first], device=logits.device)
    follows = logits.new_tensor([[request.follows] for request in first])
    sentence = cross_entropy(opening[:, OUTPUTS["ask"]], asks, label_smoothing=0.01)
    return 0.4 * summed / len(rows) + sentence + binary_loss(opening[:, OUTPUTS["follows"]], follows)


def _taught_on(tagged: Tensor) -> list[tuple[str, Tensor]]:
    """The tokens that each choice is learnt from. A word that means nothing has no scope."""
    return [("kind", torch.ones_like(tagged)), ("role", torch.ones_like(tagged)), ("scope", tagged)]


def miss_chance(logits: Tensor, row: MarkedQuestion, encoding: Encoding) -> float:
    """`logits` are (tokens, outputs)."""
    labels = torch.tensor(_labels(row, encoding), device=logits.device)
    tagged = (labels[:, 0] > 0) | (labels[:, 1] > 0)
    surprise = cross_entropy(logits[0, OUTPUTS["ask"]], labels.new_tensor(ASKS.index(row.requests[0].ask)))
    for column, (name, where) in enumerate(_taught_on(tagged)):
        surprise += cross_entropy(logits[where, OUTPUTS[name]], labels[where, column], reduction="sum")
    surprise += binary_loss(logits[tagged, OUTPUTS["not"]], labels[tagged, 3:4].float(), reduction="sum")
    return float(1 - (-surprise).exp())


def unmarked_loss(logits: Tensor, mask: Tensor, rows: Sequence[Row]) -> Tensor:
    """What a task label alone says of the query: roughly the measure, and that it is one whole request."""
    opening = logits[:, 0]
    allowed = [
        [ask in _ASKS_OF_TASK.get(row.task, ASKS) or bool(row.also or row.alternative) for ask in ASKS] for row in rows
    ]
    single = mask & torch.tensor([[not row.also] for row in rows], device=mask.device)
    breaks, follows = logits[single][:, OUTPUTS["next"]], opening[:, OUTPUTS["follows"]]
    return (
        0.3 * among(opening[:, OUTPUTS["ask"]], allowed)
        + 0.3 * binary_loss(follows, torch.zeros_like(follows))
        + 0.3 * binary_loss(breaks, torch.zeros_like(breaks), reduction="sum") / len(rows)
    )


def task_loss(task_logits: Tensor, rows: Sequence[MarkedQuestion]) -> Tensor:
    return among(task_logits, [[task in _tasks(row.requests[0]) for task in TASKS] for row in rows])


def among(logits: Tensor, allowed: list[list[bool]]) -> Tensor:
    """The loss for a label that is known only to be one of several."""
    ruled_out = ~torch.tensor(allowed, device=logits.device)
    return (logits.logsumexp(1) - logits.masked_fill(ruled_out, -torch.inf).logsumexp(1)).mean()


def _tasks(request: Parse) -> tuple[Task, ...]:
    """As few as can be known: the model drifts to any task that it is allowed."""
    tags, lowered = request.tags, request.text.lower()
    single: Task = "grounding" if request.ask == "map" else "caption" if request.ask == "describe" else "vqa"
    fused: tuple[Task, ...] = ("optical_sar",) if RADAR.search(lowered) or "sensor" in lowered else ()
    if any(tag.kind == "cannot" for tag in tags):
        return single, "change", "unsupported", *fused
    moves = [tag for tag in tags if tag.role]
    # What is flooded or burnt can be asked of one image, and a thing may only be called new.
    covers = [cover_called(request.text[tag.start : tag.end]) for tag in moves]
    open_to_both = moves and all(cover and cover.name in ("water", "burn scar") for cover in covers)
    if request.follows or open_to_both or (moves and any(tag.kind == "thing" for tag in tags)):
        return single, "change", *fused
    if moves or request.ask in ("net", "transitions"):
        return "change", *fused
    if any(tag.kind in ("factor", "rate", "ever", "always", "breaks") for tag in tags) or request.ask == "onset":
        return single, "change", *fused
    if sum(map(is_when, tags)) > 1 or (request.ask in ("larger", "ratio") and any(map(is_when, tags))):
        return single, "change", *fused
    return (single, "caption", *fused) if request.ask == "covers" else (single, *fused)


def _labels(row: MarkedQuestion, encoding: Encoding) -> list[tuple[int, int, int, int, int]]:
    tags: list[Tag] = []
    breaks, offset = [], 0
    for request in row.requests:
        tags += [replace(tag, start=tag.start + offset, end=tag.end + offset) for tag in request.tags]
        breaks.append(offset + len(request.text) - len(request.text.lstrip()))
        offset += len(request.text) + 1
    labels = []
    for left, right in encoding.offsets:
        tag = next((tag for tag in tags if left < tag.end and tag.start < right), Tag(0, 0))
        opens = left < right and left in breaks[1:]
        labels.append(
            (KINDS.index(tag.kind), ROLES.index(tag.role), SCOPES.index(tag.scope), int(tag.negated), int(opens))
        )
    return labels
