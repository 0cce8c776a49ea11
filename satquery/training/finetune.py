"""Fitting the default reader: the encoder, through a low-rank delta, together with its heads."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
from peft import LoraConfig, inject_adapter_in_model
from tokenizers import Encoding
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss

from satquery.config import Config
from satquery.corpus.markup import MarkedQuestion, load_marked, load_words
from satquery.corpus.rows import Row, corpus_hash
from satquery.corpus.splits import Splits
from satquery.devices import has_fast_bfloat16
from satquery.progress import Progress
from satquery.reading.artifact import FINETUNED_HEADS, HIDDEN, TOKEN_LOGITS
from satquery.reading.tags import LABELS
from satquery.training import query_heads
from satquery.training.adapter import Adapter, Batch, FitResult, accuracies, class_weights, labels_of, reference_loss
from satquery.training.augment import augment
from satquery.training.checkpoint import Checkpoint
from satquery.training.encoder import Encoder
from satquery.training.rewording import Rewording

# Sharing each batch out between the processor's cores.
#
# These matrices are too small for torch's own threads, which also stall when another program takes a core. A thread for
# each part of the batch does neither.

_LEAST_ROWS = 8  # for one thread


class Learner:
    def __init__(self, parameters: Sequence[nn.Parameter]) -> None:
        self._parameters = parameters
        self._threads = torch.get_num_threads() if parameters[0].device.type == "cpu" else 1
        self._pool = ThreadPoolExecutor(self._threads, initializer=torch.set_num_threads, initargs=(1,))

    def through(self, epochs: Iterable[int]) -> Iterator[int]:
        """The epochs, with torch's own threads off while they last."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield from epochs
        finally:
            self._pool.shutdown()
            torch.set_num_threads(threads)

    def set_gradients(self, loss: Callable[..., Tensor], rows: Sequence[Any], encodings: Sequence[Any]) -> float:
        """Returns the loss."""
        parts = max(1, min(self._threads, len(rows) // _LEAST_ROWS))

        def learn(part: int) -> tuple[float, tuple[Tensor, ...]]:
            value = loss(rows[part::parts], encodings[part::parts]) / parts
            return value.item(), torch.autograd.grad(value, self._parameters, allow_unused=True)

        values, gradients = zip(*self._pool.map(learn, range(parts)), strict=True)
        for parameter, (first, *others) in zip(self._parameters, zip(*gradients, strict=True), strict=True):
            parameter.grad = None if first is None else sum(others, first).contiguous()
        return sum(values)


LORA_SCALE = 2
WARM_UP = 0.08
SMOOTHING = 0.05
_CLOSING_RATE = 0.4
Taught = TypeVar("Taught", Row, MarkedQuestion)


class TunedReader(nn.Module):
    def __init__(self, config: Config, *, queries: bool = False) -> None:
        super().__init__()
        rank = config.finetuned.lora_rank
        self.encoder = Encoder(config.encoder)
        layers = r"encoder\.layer\..*\.(query|key|value|dense)"
        inject_adapter_in_model(
            LoraConfig(r=rank, lora_alpha=LORA_SCALE * rank, target_modules=layers), self.encoder.bert
        )
        self.adapter = Adapter(config.encoder.width, config.finetuned.dropout, FINETUNED_HEADS)
        self.tokens = nn.Linear(config.encoder.width, TOKEN_LOGITS)
        self.query = nn.Linear(config.encoder.width, len(LABELS)) if queries else None
        self.to(self.encoder.device)

    @torch.no_grad()
    def start_heads(self, rows: Sequence[Row]) -> None:
        """Start each head at its labels' base rate, with weights large enough to tell questions apart.

        Otherwise the encoder learns the base rates first, by giving every question the same embedding. That wipes out
        what it was pretrained on, and how soon it recovers depends on the seed and on rounding.
        """
        labels = labels_of(rows, self.encoder.device)
        for name, head in self.adapter.heads.named_children():
            assert isinstance(head, nn.Linear)
            nn.init.normal_(head.weight, std=HIDDEN**-0.5)
            if head.out_features == 1:
                head.bias.copy_(labels[name].mean().logit(eps=0.01))
            elif name != "task":  # whose class weights make the tasks equally likely
                counts = labels[name].bincount(minlength=head.out_features) + 1
                head.bias.copy_((counts / counts.sum()).log())
        self.tokens.bias[0] = -2  # few tokens are in a target
        self.tokens.bias[1:] = -3  # second requests are rare
        if self.query:
            query_heads.start_biases(self.query.bias)

    def loss(self, rows: Sequence[Row], encodings: Sequence[Encoding], weights: Tensor) -> Tensor:
        device = self.encoder.device
        embeddings, states, mask = self._encode(encodings)
        logits, labels = self.adapter(embeddings), labels_of(rows, device)
        spans = [inside for row, encoding in zip(rows, encodings, strict=True) for inside in _in_target(row, encoding)]
        tokens = self.tokens(states)
        # The maximum lets one clause speak up; a mean over the tokens would drown it in the other request.
        seconds = tokens[..., 1:].masked_fill(~mask[..., None], -torch.inf).amax(1)
        return (
            reference_loss(logits, labels, weights, SMOOTHING)
            + 0.5 * binary_loss(logits["capability_question"], labels["capability_question"])
            + 4 * binary_loss(seconds, labels["also"], pos_weight=seconds.new_tensor(2))
            + binary_loss(tokens[..., 0][mask], torch.tensor(spans, device=device))
            + (query_heads.unmarked_loss(self.query(states), mask, rows) if self.query else 0)
        )

    def marked_loss(self, rows: Sequence[MarkedQuestion], encodings: Sequence[Encoding]) -> Tensor:
        assert self.query
        embeddings, states, mask = self._encode(encodings)
        tasks = query_heads.task_loss(self.adapter(embeddings)["task"], rows)
        return query_heads.marked_loss(self.query(states), mask, rows, encodings) + 0.5 * tasks

    @torch.no_grad()
    def difficulty(self, rows: Sequence[MarkedQuestion]) -> list[float]:
        """For each row, the chance that the model gives to getting some label wrong."""
        assert self.query
        encodings, found = self.encoder.tokenizer.encode_batch([row.text for row in rows]), [0.0] * len(rows)
        for batch in torch.tensor([len(each) for each in encodings]).argsort().split(64):
            logits = self.query(self._encode([encodings[i] for i in batch])[1])
            for own, i in zip(logits, batch.tolist(), strict=True):
                found[i] = query_heads.miss_chance(own[: len(encodings[i])], rows[i], encodings[i])
        return found

    def _encode(self, encodings: Sequence[Encoding]) -> tuple[Tensor, Tensor, Tensor]:
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16(self.encoder.device)):
            return self.encoder(encodings)

    @torch.no_grad()
    def logits(self, texts: Sequence[str]) -> Batch:
        self.eval()
        return self.adapter(self.encoder.embed(texts))

    def delta(self) -> dict[str, Tensor]:
        """All that differs from the base model, under the artifact's names."""
        tensors = self.adapter.state_dict() | self.tokens.state_dict(prefix="tokens.")
        tensors |= self.query.state_dict(prefix="query.") if self.query else {}
        for name, tensor in self.encoder.bert.named_parameters():
            layer, _, part = name.partition(".lora_")
            if part.startswith("A"):
                tensors[f"lora.{layer}.down"] = tensor.half()
            elif part:
                tensors[f"lora.{layer}.up"] = (tensor * LORA_SCALE).half()
        return tensors


def fit_finetuned(folder: Path, splits: Splits, config: Config, seed: int, progress: Progress) -> FitResult:
    """It resumes from the last epoch that was saved in `folder`, if that was of the same rows and settings."""
    marked = load_marked() if config.finetuned.query_rows else []
    inputs = (config.finetuned, config.encoder, corpus_hash(splits["train"]), [row.requests for row in marked])
    checkpoint = Checkpoint(folder, seed, f"{inputs} {load_words()}")
    return tune(splits["train"], splits["validation"], config, seed, progress, marked, checkpoint)[1]


def tune(
    train: Sequence[Row],
    validation: Sequence[Row],
    config: Config,
    seed: int,
    progress: Progress,
    marked: Sequence[MarkedQuestion] = (),
    checkpoint: Checkpoint | None = None,
) -> tuple[TunedReader, FitResult]:
    """The model after its last epoch, and the record of its best one on `validation`, if there is any.

    With `marked` rows it learns whole queries too, and the last epoch is the one kept: they gain to the very end.
    A gentler epoch then follows, in which the marked rows that the model finds hardest come up most often.
    """
    settings, rng = config.finetuned, random.Random(seed)
    torch.manual_seed(seed)
    model, fitted = TunedReader(config, queries=bool(marked)), FitResult(seed)
    model.start_heads(train)
    trainable = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trainable, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
    if checkpoint:
        checkpoint.restore(trainable, optimiser, rng, fitted)
    rewording, learner = Rewording(marked, rng) if marked else None, Learner(trainable)
    task_loss = partial(model.loss, weights=torch.tensor(class_weights(train), device=model.encoder.device))
    epochs = settings.epochs + bool(marked)
    for epoch in learner.through(range(len(fitted.history), epochs)):
        closing = epoch == settings.epochs
        jobs: list[tuple[Callable[..., Tensor], tuple[list, list[Encoding]]]]
        jobs = [(task_loss, batch) for batch in _batches(augment(train, rng), model, settings.batch_size, rng)]
        if rewording:
            if closing:
                rewording.favour(model.difficulty(rewording.rows))
            drawn = rewording.draw(settings.query_rows)
            jobs += [(model.marked_loss, batch) for batch in _batches(drawn, model, settings.batch_size, rng)]
        rng.shuffle(jobs)
        model.train()
        losses = []
        for step, (loss, batch) in enumerate(jobs):
            within = (step + 0.5) / len(jobs)
            done, peak = (within, _CLOSING_RATE) if closing else ((epoch + within) / settings.epochs, 1)
            rate = settings.learning_rate * peak * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            optimiser.param_groups[0]["lr"] = rate
            losses.append(learner.set_gradients(loss, *batch))
            nn.utils.clip_grad_norm_(trainable, 1.0)
            optimiser.step()
            progress((epoch + within) / epochs, f"Seed {seed}, epoch {epoch + 1}")
        if validation:
            labels = labels_of(validation, model.encoder.device)
            scores = accuracies(model.logits([row.text for row in validation]), labels)
            fitted.record(sum(losses) / len(losses), scores, model.delta, keep=bool(rewording))
        if checkpoint:
            checkpoint.save(trainable, optimiser, rng, fitted)
    return model, fitted


def _batches(
    rows: Sequence[Taught], model: TunedReader, size: int, rng: random.Random
) -> list[tuple[list[Taught], list[Encoding]]]:
    """Batches of roughly equal length, to spare padding."""
    encodings = model.encoder.tokenizer.encode_batch([row.text for row in rows])
    order = sorted(range(len(rows)), key=lambda i: len(encodings[i]) + rng.uniform(0, 1.5))
    batches = (order[start : start + size] for start in range(0, len(order), size))
    return [([rows[i] for i in batch], [encodings[i] for i in batch]) for batch in batches]


def _in_target(row: Row, encoding: Encoding) -> list[float]:
    start = row.text.lower().find(row.target.lower())
    return [float(start <= left < right <= start + len(row.target)) for left, right in encoding.offsets]
