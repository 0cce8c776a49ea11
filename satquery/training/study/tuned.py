"""The fine-tuned encoder, trained by the code that trains the shipped one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor

from satquery.config import Config, load_config
from satquery.training.finetune import TunedReader, tune
from satquery.training.study.probes import action_scores, make_resident, on_cpu
from satquery.training.study.scorer import TrainingSet
from satquery.training.study.views import stripped


class TunedScorer:
    """The delta is merged into the encoder, as it is for serving, so that size and latency are not overstated."""

    def __init__(self, config: Config, trained: dict[str, Tensor]) -> None:
        self.config, self.trained = config, trained
        self.model = TunedReader(config.model_copy(update={"encoder": on_cpu(config.encoder)}))
        self.model.load_state_dict(trained, strict=False)
        make_resident(self.model)
        for name, layer in list(self.model.named_modules()):
            if isinstance(layer, LoraLayer):
                layer.merge()
                self.model.set_submodule(name, layer.get_base_layer())
        self.model.eval()

    def __reduce__(self) -> tuple[Any, ...]:
        return TunedScorer, (self.config, self.trained)

    def tokenize(self, text: str) -> list[int]:
        return self.model.encoder.tokenizer.encode(text).ids

    @torch.no_grad()
    def score(self, texts: Sequence[str]) -> np.ndarray:
        return action_scores(self.model.adapter(self.model.encoder.embed(texts)))

    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(parameter.shape) for parameter in self.model.parameters()]


def trained_weights(model: TunedReader) -> dict[str, Tensor]:
    return {name: weights.detach().cpu() for name, weights in model.named_parameters() if weights.requires_grad}


def fit_tuned(lesson: TrainingSet) -> TunedScorer:
    config = load_config(lesson.config, finetuned={"epochs": lesson.epochs or lesson.config.finetuned.epochs})
    rows = [replace(row, text=stripped(row.text), target=stripped(row.target)) for row in lesson.rows]
    model, _ = tune(rows, [], config, lesson.seed, lesson.progress)
    return TunedScorer(config, trained_weights(model))
