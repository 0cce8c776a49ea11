"""The state of a fit after each epoch, so that an interrupted training goes on from there."""

import hashlib
import random
import time
from collections.abc import Sequence
from pathlib import Path

import torch

from satquery.atomic import atomic_path
from satquery.training.adapter import FitResult


class Checkpoint:
    def __init__(self, folder: Path, seed: int, inputs: str) -> None:
        """One made from other `inputs` has another name, and so is not resumed."""
        self._path = folder / f"checkpoint-{seed}-{hashlib.sha256(inputs.encode()).hexdigest()[:16]}.pt"
        self._started = time.monotonic()

    def save(
        self, trained: Sequence[torch.Tensor], optimiser: torch.optim.Optimizer, rng: random.Random, fitted: FitResult
    ) -> None:
        fitted.seconds = time.monotonic() - self._started
        record = vars(fitted) | {"tensors": {name: torch.from_numpy(each) for name, each in fitted.tensors.items()}}
        state = {"trained": list(trained), "optimiser": optimiser.state_dict(), "rng": rng.getstate(), "record": record}
        with atomic_path(self._path) as scratch:
            torch.save(state, scratch)

    @torch.no_grad()
    def restore(
        self, trained: Sequence[torch.Tensor], optimiser: torch.optim.Optimizer, rng: random.Random, fitted: FitResult
    ) -> None:
        if not self._path.exists():
            return
        state = torch.load(self._path, "cpu", weights_only=True)
        for parameter, saved in zip(trained, state["trained"], strict=True):
            parameter.copy_(saved)
        optimiser.load_state_dict(state["optimiser"])
        rng.setstate(state["rng"])
        vars(fitted).update(
            state["record"], tensors={name: t.numpy() for name, t in state["record"]["tensors"].items()}
        )
        self._started -= fitted.seconds


def remove_checkpoints(folder: Path) -> None:
    for path in folder.glob("checkpoint-*.pt"):
        path.unlink()
