"""Fit one rival reader and time it. reader_rivals.py runs this in the rivals' own environment."""

import json
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

Rows = list[tuple[str, str]]


def semantic_router(folder: str, train: Rows, _: int) -> Callable[[str], str]:
    from semantic_router import IndexedRouter, Route
    from semantic_router.encoders import HuggingFaceEncoder

    tasks = sorted({task for _, task in train})
    routes = [Route(name=name, utterances=[text for text, task in train if task == name]) for name in tasks]
    router = IndexedRouter(encoder=HuggingFaceEncoder(name=folder), routes=routes)
    return lambda text: router(text).name or "unsupported"


def setfit(folder: str, train: Rows, steps: int) -> Callable[[str], str]:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(folder)
    data = Dataset.from_dict({"text": [text for text, _ in train], "label": [task for _, task in train]})
    with TemporaryDirectory() as scratch:
        # All pairs would be tens of millions, so the steps are capped, at a rate that suits so few.
        arguments = TrainingArguments(
            scratch, max_steps=steps, body_learning_rate=1e-4, save_strategy="no", report_to="none"
        )
        Trainer(model=model, args=arguments, train_dataset=data).train()
    return lambda text: str(model.predict(text))


def timed(read: Callable[[str], str], texts: list[str]) -> dict[str, list]:
    read("a question to warm up on")
    tasks, seconds = [], []
    for text in texts:
        start = time.perf_counter()
        tasks.append(read(text))
        seconds.append(time.perf_counter() - start)
    return {"tasks": tasks, "seconds": seconds}


if __name__ == "__main__":
    name, job_file, result_file = sys.argv[1:]
    job = json.loads(Path(job_file).read_text("utf-8"))
    reader = {"semantic-router": semantic_router, "setfit": setfit}[name](job["encoder"], job["train"], job["steps"])
    Path(result_file).write_text(json.dumps(timed(reader, job["texts"]) | {"version": version(name)}))
