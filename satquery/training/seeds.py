"""Fitting several seeds side by side.

The matrices are too small to keep two threads busy, so one process a seed is faster than threads within one, and it
does not stall when another program takes a core.
"""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from typing import Any

import torch

from satquery.config import Config
from satquery.corpus.splits import Splits
from satquery.progress import Progress
from satquery.training.adapter import FitResult

Fit = Callable[[Splits, Config, int, Progress], FitResult]
MAX_PROCESSES = 4  # each takes about 2 GB
_shared: dict[str, Any] = {}


def fit_seeds(fit: Fit, splits: Splits, config: Config, seeds: Sequence[int], progress: Progress) -> list[FitResult]:
    if len(seeds) == 1:
        return [fit(splits, config, seeds[0], progress)]
    context, workers = multiprocessing.get_context("spawn"), min(len(seeds), MAX_PROCESSES)
    done = context.Array("d", len(seeds))
    with ProcessPoolExecutor(workers, context, _start, (done, max(1, (os.cpu_count() or 1) // workers))) as pool:
        jobs = [pool.submit(_fit, fit, splits, config, seed, index) for index, seed in enumerate(seeds)]
        while wait(jobs, timeout=1).not_done:
            progress(sum(done[:]) / len(seeds), f"Training {len(seeds)} seeds")
        return [job.result() for job in jobs]


def _start(done: Any, threads: int) -> None:
    _shared["done"] = done
    torch.set_num_threads(threads)


def _fit(fit: Fit, splits: Splits, config: Config, seed: int, index: int) -> FitResult:
    def report(share: float, _: str) -> None:
        _shared["done"][index] = share

    return fit(splits, config, seed, report)
