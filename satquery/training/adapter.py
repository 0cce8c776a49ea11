"""The heads on top of the encoder, their loss, and fitting them on frozen embeddings."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from satquery.config import Config
from satquery.corpus.rows import Row
from satquery.corpus.splits import Splits
from satquery.devices import pick_device
from satquery.labels import FLAGS, MODALITIES, TASKS
from satquery.progress import Progress
from satquery.reading.artifact import HIDDEN, REFERENCE_HEADS
from satquery.training.encoder import cached_embeddings

# What fitting returns, and the rule for which epoch is kept.


@dataclass
class FitResult:
    seed: int
    tensors: dict[str, np.ndarray] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)
    best: tuple[float, float] = (-1.0, -1.0)  # validation task accuracy, then combined accuracy
    epoch: int = 0
    seconds: float = 0  # of a fit that can be resumed: in all its sittings

    def record(
        self,
        loss: float,
        scores: tuple[float, float],
        weights: Callable[[], Mapping[str, Tensor]],
        *,
        keep: bool = False,
    ) -> None:
        """Log an epoch, and keep its weights if told to or if it is the best so far."""
        epoch = len(self.history) + 1
        self.history.append({"epoch": epoch, "loss": loss, "task_accuracy": scores[0], "combined_accuracy": scores[1]})
        if keep or scores > self.best:
            self.best, self.epoch = scores, epoch
            self.tensors = {name: tensor.detach().cpu().numpy().copy() for name, tensor in weights().items()}


# The heads on top of the encoder, and their loss.

Batch = dict[str, Tensor]


class Adapter(nn.Module):
    def __init__(self, width: int = 384, dropout: float = 0.1, heads: Mapping[str, int] = REFERENCE_HEADS) -> None:
        super().__init__()
        if not 0 <= dropout < 1:
            raise ValueError(f"Dropout is {dropout}; it must be at least 0 and under 1.")
        self.norm, self.hidden, self.dropout = nn.LayerNorm(width), nn.Linear(width, HIDDEN), nn.Dropout(dropout)
        layers = {name: nn.Linear(HIDDEN, size) for name, size in heads.items()}
        for layer in layers.values():
            nn.init.normal_(layer.weight, std=0.02)
            nn.init.zeros_(layer.bias)
        self.heads = nn.ModuleDict(layers)

    def forward(self, embeddings: Tensor) -> Batch:
        width = self.hidden.in_features
        if embeddings.ndim != 2 or embeddings.shape[1] != width:
            raise ValueError(f"Embeddings have shape {tuple(embeddings.shape)}; the adapter takes (rows, {width}).")
        hidden = self.dropout(functional.gelu(self.hidden(self.norm(embeddings))))
        return {name: head(hidden) for name, head in self.heads.items()}


def class_weights(rows: Sequence[Row]) -> list[float]:
    counts = Counter(row.task for row in rows)
    return [len(rows) / (len(TASKS) * counts[task]) if counts[task] else 0.0 for task in TASKS]


def labels_of(rows: Sequence[Row], device: torch.device) -> Batch:
    columns: dict[str, list] = {
        "task": [TASKS.index(row.task) for row in rows],
        "alternative": [TASKS.index(row.alternative or row.task) for row in rows],
        "modality": [MODALITIES.index(row.modality) for row in rows],
        "also": [[float(task in row.also) for task in TASKS] for row in rows],
    }
    columns |= {name: [[float(getattr(row, name))] for row in rows] for name in (*FLAGS, "capability_question")}
    return {name: torch.tensor(values, device=device) for name, values in columns.items()}


def reference_loss(logits: Batch, labels: Batch, weights: Tensor, smoothing: float = 0.0) -> Tensor:
    task, alternative = (
        functional.cross_entropy(logits["task"], labels[name], weight=weights, label_smoothing=smoothing)
        for name in ("task", "alternative")
    )
    task = 0.6 * task + 0.4 * alternative  # the same on all but ambiguous rows, which keep both readings likely
    modality = functional.cross_entropy(logits["modality"], labels["modality"])
    flags = torch.stack([functional.binary_cross_entropy_with_logits(logits[f], labels[f]) for f in FLAGS])
    return task + 0.3 * modality + 0.5 * flags.mean()


def accuracies(logits: Batch, labels: Batch) -> tuple[float, float]:
    """Task accuracy, and the share of rows with all five heads right."""
    right = [logits[name].argmax(1) == labels[name] for name in ("task", "modality")]
    right += [(logits[name][:, 0] > 0) == labels[name][:, 0].bool() for name in FLAGS]
    return right[0].float().mean().item(), torch.stack(right).all(0).float().mean().item()


# Fitting the reference reader: an adapter on frozen embeddings.


def fit_frozen(splits: Splits, config: Config, seed: int, progress: Progress) -> FitResult:
    settings, device = config.frozen, pick_device(config.encoder.device)
    inputs, checks = (
        torch.from_numpy(cached_embeddings([row.text for row in splits[name]], config.encoder)).to(device)
        for name in ("train", "validation")
    )
    labels, check_labels = labels_of(splits["train"], device), labels_of(splits["validation"], device)
    weights = torch.tensor(class_weights(splits["train"]), device=device)

    torch.manual_seed(seed)
    adapter = Adapter(config.encoder.width, settings.dropout).to(device)
    optimiser = torch.optim.AdamW(adapter.parameters(), settings.learning_rate, weight_decay=settings.weight_decay)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.epochs)
    fitted = FitResult(seed)
    for epoch in range(settings.epochs):
        adapter.train()
        losses = []
        for batch in torch.randperm(len(inputs)).split(settings.batch_size):
            loss = reference_loss(adapter(inputs[batch]), {name: v[batch] for name, v in labels.items()}, weights)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(adapter.parameters(), 1.0)
            optimiser.step()
            losses.append(loss.item())
        schedule.step()
        with torch.no_grad():
            scores = accuracies(adapter.eval()(checks), check_labels)
        fitted.record(sum(losses) / len(losses), scores, adapter.state_dict)
        progress((epoch + 1) / settings.epochs, f"Seed {seed}, epoch {epoch + 1}")
    return fitted
