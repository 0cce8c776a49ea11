"""What every model in the study is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from satquery.config import Config
from satquery.corpus.rows import Row
from satquery.progress import Progress
from satquery.training.study.pool import is_action
from satquery.training.study.views import natural, stripped


@dataclass(frozen=True)
class TrainingSet:
    """All that a model may learn from. It holds no scored row, so none can reach a tokenizer or a gradient."""

    rows: Sequence[Row]
    seed: int
    config: Config
    epochs: int | None  # None leaves each model its own
    progress: Progress

    @property
    def texts(self) -> list[str]:
        return [stripped(row.text) for row in self.rows]

    @property
    def tokenizer_texts(self) -> list[str]:
        """With their punctuation, or the tokenizer would have no token for it."""
        return [natural(row.text) for row in self.rows]

    @property
    def actions(self) -> list[bool]:
        return [is_action(row) for row in self.rows]


class Scorer(Protocol):
    def tokenize(self, text: str) -> Any:
        """The model's input, in a form that can be compared."""

    def score(self, texts: Sequence[str]) -> np.ndarray:
        """The probability that each text is a request to run something."""

    def shapes(self) -> list[tuple[int, ...]]:
        """The shape of every array of weights that scoring needs."""
