"""Fitting a network from random weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from satquery.devices import has_fast_bfloat16
from satquery.training.study.networks import PADDING, BiGRU, CharCNN, TinyTransformer
from satquery.training.study.scorer import TrainingSet
from satquery.training.study.tokenizing import BytePairs, CodePoints

BATCH, WEIGHT_DECAY = 64, 1e-4


@dataclass(frozen=True)
class Recipe:
    network: type[nn.Module]
    epochs: int
    learning_rate: float
    clip: float | None


RECIPES = {
    "charcnn": Recipe(CharCNN, 20, 1e-3, None),
    "bigru": Recipe(BiGRU, 15, 5e-4, 1.0),
    "transformer": Recipe(TinyTransformer, 25, 5e-4, 1.0),
}


@dataclass
class ScratchScorer:
    tokenizer: CodePoints | BytePairs
    network: nn.Module

    def tokenize(self, text: str) -> list[int]:
        return self.tokenizer(text)

    def pad(self, texts: Sequence[str]) -> Tensor:
        rows = [torch.tensor(self.tokenize(text)) for text in texts]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PADDING)

    @torch.no_grad()
    def score(self, texts: Sequence[str]) -> np.ndarray:
        logits = torch.cat([self.network(batch) for batch in self.pad(texts).split(BATCH)])
        return logits.double().sigmoid().numpy()  # in float32, confident scores would tie at 1

    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(parameter.shape) for parameter in self.network.parameters()]


def fit_scratch(architecture: str, shape: tuple[int, int], lesson: TrainingSet) -> ScratchScorer:
    recipe = RECIPES[architecture]
    tokenizer = CodePoints() if recipe.network is CharCNN else BytePairs(lesson.tokenizer_texts)
    torch.manual_seed(lesson.seed)
    network = recipe.network(tokenizer.size, *shape)
    scorer = ScratchScorer(tokenizer, network)
    ids, labels = scorer.pad(lesson.texts), torch.tensor(lesson.actions).float()
    lengths = (ids != PADDING).sum(1)
    optimiser = torch.optim.AdamW(network.parameters(), recipe.learning_rate, weight_decay=WEIGHT_DECAY, fused=True)

    epochs = lesson.epochs or recipe.epochs
    for epoch in range(epochs):
        for batch in _batches(lengths):
            with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16(torch.device("cpu"))):
                logits = network(ids[batch, : int(lengths[batch].max())])
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(logits.float(), labels[batch]).backward()
            if recipe.clip:
                nn.utils.clip_grad_norm_(network.parameters(), recipe.clip, foreach=True)
            optimiser.step()
        lesson.progress((epoch + 1) / epochs, f"Epoch {epoch + 1} of {epochs}")
    optimiser.zero_grad()
    network.eval()
    return scorer


def _batches(lengths: Tensor) -> list[Tensor]:
    """Rows of about one length, to spare padding. The jitter changes who shares a batch from epoch to epoch."""
    batches = (lengths * torch.empty(len(lengths)).uniform_(0.95, 1.05)).argsort().split(BATCH)
    return [batches[i] for i in torch.randperm(len(batches)).tolist()]
