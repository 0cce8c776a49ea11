"""What each model costs to keep and to ask."""

import gc
import math
import multiprocessing
import pickle
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch

from satquery.progress import Progress, part_of
from satquery.training.study.scorer import Scorer

ROUND = 20  # questions that a model answers before the next takes its turn
# CPU time leaves out the waits that other programs cause, but Windows counts it in steps of 16 ms.
_clock = time.perf_counter if sys.platform == "win32" else time.process_time


def sizes(shapes: Sequence[tuple[int, ...]]) -> dict[str, int]:
    """In int8, a matrix takes a byte a weight and a float32 scale a row; vectors stay float32."""
    parameters = sum(map(math.prod, shapes))
    int8 = sum(math.prod(shape) + 4 * shape[0] if len(shape) > 1 else 4 * math.prod(shape) for shape in shapes)
    return {"parameters": parameters, "fp32_bytes": 4 * parameters, "int8_bytes": int8}


def measure_costs(models: Mapping[str, Path], texts: Sequence[str], progress: Progress) -> dict[str, Any]:
    scorers = {name: _load(path) for name, path in models.items()}
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        times = _latencies(scorers, texts, part_of(progress, 0, 2))
    finally:
        torch.set_num_threads(threads)
    memory = _memories(models, texts[:ROUND], part_of(progress, 1, 2))
    return {name: sizes(scorers[name].shapes()) | times[name] | {"memory_bytes": memory[name]} for name in models}


def _load(path: Path) -> Scorer:
    with path.open("rb") as file:
        return pickle.load(file)  # written by this user's own run, and checked against its hash


def _milliseconds(call: Callable[[Any], Any], argument: Any) -> float:
    started = _clock()
    call(argument)
    return (_clock() - started) * 1000


def _latencies(scorers: Mapping[str, Scorer], texts: Sequence[str], progress: Progress) -> dict[str, dict[str, float]]:
    """The models take turns, so that a busy spell on the machine falls on all of them."""
    whole: dict[str, list[float]] = {name: [] for name in scorers}
    tokenizing: dict[str, list[float]] = {name: [] for name in scorers}
    for start in range(0, len(texts), ROUND):
        progress(start / len(texts), "Timing the models")
        for name, scorer in scorers.items():
            scorer.score(["warm up"])
            whole[name] += [_milliseconds(scorer.score, [text]) for text in texts[start : start + ROUND]]
            tokenizing[name] += [_milliseconds(scorer.tokenize, text) for text in texts[start : start + ROUND]]
    return {
        name: {
            "p50_ms": float(np.median(whole[name])),
            "p95_ms": float(np.percentile(whole[name], 95)),
            "tokenize_ms": float(np.median(tokenizing[name])),
        }
        for name in scorers
    }


def _memories(models: Mapping[str, Path], texts: Sequence[str], progress: Progress) -> dict[str, int]:
    # A fork server imports the libraries once, and every process that it starts is still free of models.
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload([__name__, "satquery.training.study.catalogue"])
    added = {}
    for index, (name, path) in enumerate(models.items()):
        progress(index / len(models), "Measuring memory")
        with ProcessPoolExecutor(1, context) as process:
            added[name] = process.submit(_added_memory, path, texts).result()
    return added


def _added_memory(path: Path, texts: Sequence[str]) -> int:
    import satquery.training.study.catalogue  # noqa: F401  (the libraries are not the model's cost)

    torch.set_num_threads(1)
    gc.freeze()  # collecting would otherwise walk, and so copy, all that was imported
    before = psutil.Process().memory_info().rss
    scorer = _load(path)
    for text in texts:
        scorer.score([text])
    gc.collect()
    return psutil.Process().memory_info().rss - before
