"""The training loop. Each step has its own seed, so a resumed run ends where an unbroken one would."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from satquery.atomic import atomic_path
from satquery.methods.cover_inputs import COVERS
from satquery.progress import Progress
from satquery.training.covers.batches import Batches
from satquery.training.covers.network import Student

_SAVE_EVERY = 250
# The imagery has little of these, and the teacher takes pasture for crops, so their odds are raised.
_FAVOURED = {"grass": 1.6, "shrub": 1.2, "wetland": 1.5}
_ODDS = torch.tensor([_FAVOURED.get(cover, 1.0) for cover in COVERS])[:, None, None]


@dataclass(frozen=True)
class Settings:
    steps: int = 15_000
    seed: int = 0
    views: int = 2  # turns and flips that the teacher is averaged over
    batch: int = 24
    learning_rate: float = 0.004
    weight_decay: float = 0.05
    sharpening: float = 2.0  # the teacher's probabilities are flat; they are raised to this power


def fit(batches: Batches, settings: Settings, checkpoint: Path, progress: Progress) -> Student:
    torch.manual_seed(settings.seed)
    student = Student().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    groups = [
        {"params": [each for each in student.parameters() if each.ndim > 1], "weight_decay": settings.weight_decay},
        {"params": [each for each in student.parameters() if each.ndim == 1], "weight_decay": 0},
    ]
    optimizer, done = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True), 0
    if checkpoint.exists() and (saved := torch.load(checkpoint, weights_only=True))["done"] <= settings.steps:
        student.load_state_dict(saved["student"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["done"]
    for step in range(done, settings.steps):
        for group in optimizer.param_groups:
            group["lr"] = settings.learning_rate * _schedule(step, settings.steps)
        planes, conditions, target = batches.draw(settings.batch, np.random.default_rng([settings.seed, step]))
        logits, _ = student(planes.contiguous(memory_format=torch.channels_last), conditions)
        loss = _loss(logits.contiguous(), target, settings.sharpening)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == settings.steps:
            state = {"student": student.state_dict(), "optimizer": optimizer.state_dict(), "done": step + 1}
            with atomic_path(checkpoint) as scratch, scratch.open("wb") as file:
                torch.save(state, file)
        progress((step + 1) / settings.steps, f"Training, loss {loss.item():.3f}")
    return student.eval()


def _schedule(step: int, steps: int) -> float:
    """Flat between a warm-up and the last 40%, so that a run can be lengthened before it cools."""
    return min((step + 1) / 100, 1, 1 - math.sqrt(max(step / steps - 0.6, 0) / 0.4))


def _loss(logits: torch.Tensor, target: torch.Tensor, sharpening: float) -> torch.Tensor:
    target = target**sharpening * _ODDS
    target = target / target.sum(1, keepdim=True).clamp_min(1e-6)
    return -(target * logits.log_softmax(1)).sum() / target.sum().clamp_min(1)
