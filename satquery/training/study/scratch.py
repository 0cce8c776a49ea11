"""The networks that are trained from random weights: their inputs, their architectures and their fitting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits

from satquery.devices import has_fast_bfloat16
from satquery.training.study.scorer import TrainingSet

# The inputs of the from-scratch models.

CODE_POINTS, MAX_CHARACTERS = 256, 64
VOCABULARY, MAX_TOKENS = 2048, 24
UNKNOWN = 1  # 0 is padding. It also stands for an empty text, which is what "???" becomes.


class CodePoints:
    size = CODE_POINTS

    def __call__(self, text: str) -> list[int]:
        return [point if 0 < point < CODE_POINTS else UNKNOWN for point in map(ord, text[:MAX_CHARACTERS])] or [UNKNOWN]


class BytePairs:
    def __init__(self, texts: Sequence[str]) -> None:
        self.tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
        self.tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
        trainer = trainers.BpeTrainer(vocab_size=VOCABULARY, special_tokens=["[PAD]", "[UNK]"], show_progress=False)
        self.tokenizer.train_from_iterator(texts, trainer)
        self.size = self.tokenizer.get_vocab_size()

    def __call__(self, text: str) -> list[int]:
        return self.tokenizer.encode(text).ids[:MAX_TOKENS] or [UNKNOWN]


# The architectures trained from scratch. Each maps padded token ids to one logit a row.

PADDING = 0
DROPOUT = 0.1


def _head(width: int) -> nn.Module:
    return nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(width, 1), nn.Flatten(0))


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


class CharCNN(nn.Module):
    WIDTHS = (2, 3, 4, 5)

    def __init__(self, vocabulary: int, width: int, filters: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width, PADDING)
        self.convolutions = nn.ModuleList(nn.Linear(span * width, filters) for span in self.WIDTHS)
        self.head = _head(filters * len(self.WIDTHS))

    def forward(self, ids: Tensor) -> Tensor:
        rows, length = ids.shape
        widest = max(self.WIDTHS)
        # A window starts at each character. A product with the windows is a convolution, and faster on a CPU.
        windows = self.embedding(functional.pad(ids, (0, widest - 1)).unfold(1, widest, 1)).flatten(2)
        padding = torch.zeros(rows, length, 1).masked_fill(ids[..., None] == PADDING, -torch.inf)
        pooled = []
        for convolution in self.convolutions:
            found = convolution(windows[..., : convolution.in_features].contiguous())
            pooled.append((found + padding.to(found.dtype)).max(1).values)
        return self.head(torch.cat(pooled, 1).relu())


class BiGRU(nn.Module):
    def __init__(self, vocabulary: int, width: int, hidden: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width, PADDING)
        self.gru = nn.GRU(width, hidden, batch_first=True, bidirectional=True)
        self.head = _head(2 * hidden)

    def forward(self, ids: Tensor) -> Tensor:
        mask = ids != PADDING
        packed = nn.utils.rnn.pack_padded_sequence(self.embedding(ids), mask.sum(1), True, enforce_sorted=False)
        states, _ = nn.utils.rnn.pad_packed_sequence(self.gru(packed)[0], True, total_length=ids.shape[1])
        return self.head(_mean(states, mask))


class _Block(nn.Module):
    """Pre-norm, with plain attention: on 24 tokens the fused kernel's backward pass is the slower one."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        query, key, value = self.project(states).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        weights = (query @ key.mT * query.shape[-1] ** -0.5 + padding).softmax(-1)
        states = states + self.merge((weights @ value).transpose(1, 2).flatten(2))
        return states + self.feed(states)


class TinyTransformer(nn.Module):
    def __init__(self, vocabulary: int, width: int, blocks: int, length: int = 24) -> None:
        super().__init__()
        self.embedding, self.positions = nn.Embedding(vocabulary, width, PADDING), nn.Embedding(length, width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(blocks))
        self.norm, self.head = nn.LayerNorm(width), _head(width)

    def forward(self, ids: Tensor) -> Tensor:
        mask = ids != PADDING
        padding = torch.zeros(ids.shape).masked_fill(~mask, -torch.inf)[:, None, None]
        states = self.embedding(ids) + self.positions.weight[: ids.shape[1]]
        for block in self.blocks:
            states = block(states, padding)
        return self.head(_mean(self.norm(states), mask))


# Fitting a network from random weights.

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
