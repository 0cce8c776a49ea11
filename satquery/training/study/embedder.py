"""A pretrained encoder as the study scores with it: on the CPU, and wholly in memory."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from torch import nn

from satquery.config import EncoderSettings
from satquery.training.encoder import Encoder


def on_cpu(settings: EncoderSettings) -> EncoderSettings:
    return settings.model_copy(update={"device": "cpu"})


def make_resident(model: nn.Module) -> None:
    """Weights that stay mapped from their file would count as memory only where a question touched them."""
    for parameter in model.parameters():
        parameter.data = parameter.data.clone()


class Embedder:
    def __init__(self, settings: EncoderSettings, prefix: str) -> None:
        self.settings, self.prefix = settings, prefix
        self.encoder = Encoder(on_cpu(settings))
        make_resident(self.encoder)

    def __reduce__(self) -> tuple[Any, ...]:
        # Saved by name, since the hub's cache has the weights; and as a plain Embedder, so that timing is real.
        return Embedder, (self.settings, self.prefix)

    def tokenize(self, text: str) -> list[int]:
        return self.encoder.tokenizer.encode(self.prefix + text).ids

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self.encoder.embed([self.prefix + text for text in texts]).numpy()

    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(parameter.shape) for parameter in self.encoder.parameters()]


class _Remembering(Embedder):
    def __init__(self, settings: EncoderSettings, prefix: str) -> None:
        super().__init__(settings, prefix)
        self._known: dict[str, np.ndarray] = {}

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        if new := sorted(set(texts) - self._known.keys()):
            self._known.update(zip(new, super().embed(new), strict=True))
        return np.stack([self._known[text] for text in texts])


@cache
def shared_embedder(settings: EncoderSettings, prefix: str = "") -> Embedder:
    """A frozen encoder learns nothing, so each text is embedded once for all the runs."""
    return _Remembering(settings, prefix)
