"""Heads on frozen encoders: two on e5, and the reference adapter on MiniLM."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from torch import nn

from satquery.config import EncoderSettings
from satquery.labels import TASKS
from satquery.training.adapter import Adapter, Batch, class_weights, labels_of, reference_loss
from satquery.training.encoder import Encoder
from satquery.training.study.scorer import TrainingSet

# A pretrained encoder as the study scores with it: on the CPU, and wholly in memory.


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


E5 = EncoderSettings(
    name="intfloat/e5-small-v2",
    revision="ffb93f3bd4047442299a41ebb6fa998a38507c52",
    width=384,
    max_length=128,
    device="cpu",
)
E5_PREFIX = "query: "


def action_scores(logits: Batch) -> np.ndarray:
    return 1 - logits["task"].double().softmax(1)[:, TASKS.index("unsupported")].numpy()


@dataclass
class Probe:
    embedder: Embedder
    head: LogisticRegression | MLPClassifier | Adapter

    def tokenize(self, text: str) -> list[int]:
        return self.embedder.tokenize(text)

    @torch.no_grad()
    def score(self, texts: Sequence[str]) -> np.ndarray:
        embeddings = self.embedder.embed(texts)
        if isinstance(self.head, Adapter):
            return action_scores(self.head(torch.from_numpy(embeddings)))
        return self.head.predict_proba(embeddings.astype(float))[:, 1]

    def shapes(self) -> list[tuple[int, ...]]:
        if isinstance(self.head, Adapter):
            weights = list(self.head.parameters())
        elif isinstance(self.head, MLPClassifier):
            weights = [*self.head.coefs_, *self.head.intercepts_]
        else:
            weights = [self.head.coef_, self.head.intercept_]
        return self.embedder.shapes() + [tuple(array.shape) for array in weights]


def fit_e5_linear(lesson: TrainingSet) -> Probe:
    return _on_e5(LogisticRegression(C=1, max_iter=1000), lesson)


def fit_e5_mlp(lesson: TrainingSet) -> Probe:
    return _on_e5(MLPClassifier((32,), max_iter=lesson.epochs or 200, random_state=lesson.seed), lesson)


def _on_e5(head: LogisticRegression | MLPClassifier, lesson: TrainingSet) -> Probe:
    embedder = shared_embedder(E5, E5_PREFIX)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the epochs are fixed on purpose
        return Probe(embedder, head.fit(embedder.embed(lesson.texts), lesson.actions))


def fit_adapter(lesson: TrainingSet) -> Probe:
    """The recipe of `fit_frozen`, kept at its last epoch: the study has no validation rows to choose one with."""
    settings, embedder = lesson.config.frozen, shared_embedder(lesson.config.encoder)
    inputs, labels = torch.from_numpy(embedder.embed(lesson.texts)), labels_of(lesson.rows, torch.device("cpu"))
    weights, epochs = torch.tensor(class_weights(lesson.rows)), lesson.epochs or settings.epochs

    torch.manual_seed(lesson.seed)
    adapter = Adapter(lesson.config.encoder.width, settings.dropout)
    optimiser = torch.optim.AdamW(
        adapter.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    for epoch in range(epochs):
        for batch in torch.randperm(len(inputs)).split(settings.batch_size):
            loss = reference_loss(adapter(inputs[batch]), {name: v[batch] for name, v in labels.items()}, weights)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(adapter.parameters(), 1.0, foreach=True)
            optimiser.step()
        schedule.step()
        lesson.progress((epoch + 1) / epochs, f"Epoch {epoch + 1} of {epochs}")
    return Probe(embedder, adapter.eval())
