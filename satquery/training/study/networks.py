"""The architectures trained from scratch. Each maps padded token ids to one logit a row."""

import torch
from torch import Tensor, nn
from torch.nn import functional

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
