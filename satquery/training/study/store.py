"""Saved runs in the user's cache, each named for everything that it depends on."""

import ast
import hashlib
import inspect
import json
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from satquery.atomic import write_json
from satquery.locations import cache_folder
from satquery.reading.artifact import read_report


@cache
def library_versions() -> dict[str, str]:
    names = "torch", "transformers", "sentence-transformers", "peft", "tokenizers", "scikit-learn"
    return {name: version(name) for name in names}


@cache
def code_digest(module: str) -> str:
    """Of the syntax tree, so that a new comment or layout does not throw runs away."""
    tree = ast.parse(inspect.getsource(import_module(f"satquery.training.{module}")))
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()


def path_for(label: str, *inputs: Any) -> Path:
    key = json.dumps([library_versions(), *inputs], sort_keys=True)
    return cache_folder("study") / f"{label}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"


def load_or_compute(path: Path, compute: Callable[[], dict[str, Any]], usable: Callable[[dict[str, Any]], bool]) -> Any:
    """The record at `path`; one that is absent or damaged is computed and saved."""
    record = read_report(path)
    if not usable(record):
        record = compute()
        write_json(path, record)
    return record
