"""A trained model on disk: weights.safetensors, which describes itself, and metadata.json, which reports on it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from satquery.atomic import atomic_path, write_json
from satquery.config import Config, Section, Share
from satquery.errors import SatQueryError
from satquery.labels import MODALITIES, TASKS
from satquery.locations import ARTIFACTS
from satquery.reading.tags import LABELS
from satquery.schemas import LexicalRule

WEIGHTS, METADATA, SWEEP = "weights.safetensors", "metadata.json", "sweep.json"
HIDDEN = 128
REFERENCE_HEADS = {
    "task": len(TASKS),
    "modality": len(MODALITIES),
    "temporal": 1,
    "spatial_output": 1,
    "language_output": 1,
}
FINETUNED_HEADS = REFERENCE_HEADS | {"capability_question": 1}
# Logits on each token: whether it is in the target, and whether it opens a second request for each task.
TOKEN_LOGITS = 1 + len(TASKS)


class ConfidenceCalibration(Section):
    threshold: Share
    temperature: PositiveFloat = 1.0
    candidate_floor: Share = 1.0  # a task is a candidate from this probability up
    fallback_rules: tuple[LexicalRule, ...] | None = None  # those that may overrule the model; None is all


class QuerySpec(Section):
    """Of a model that also reads whole queries."""

    labels: tuple[str, ...] = LABELS
    filler: tuple[str, ...] = ()  # the words that its corpus leaves without a label
    words: dict[str, int] = Field(default_factory=dict)  # how often its corpus has each
    temperature: PositiveFloat = 1.0
    threshold: Share = 0.0  # under it, the doubtful words are listed and the other reading is offered


class Spec(Section):
    """All that serving needs. It is stored inside the weights file, so damaged metadata costs nothing."""

    format_version: Literal[1, 2, 3] = 1  # 2 has a query layer that names covers, and 3 one that gives parts
    reader: Literal["finetuned", "frozen"]
    encoder: str
    revision: str
    width: int
    max_length: int
    tasks: tuple[str, ...] = TASKS
    modalities: tuple[str, ...] = MODALITIES
    calibration: ConfidenceCalibration
    query: QuerySpec | None = None

    @property
    def heads(self) -> dict[str, int]:
        return FINETUNED_HEADS if self.reader == "finetuned" else REFERENCE_HEADS


@dataclass(frozen=True)
class Artifact:
    spec: Spec
    tensors: dict[str, np.ndarray]
    folder: Path | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


def model_path(config: Config) -> Path:
    return config.model or ARTIFACTS / config.reader


def save_artifact(artifact: Artifact, folder: Path) -> None:
    with atomic_path(folder / WEIGHTS) as scratch:
        save_file(artifact.tensors, scratch, metadata={"satquery": artifact.spec.model_dump_json()})
        scratch.chmod(0o644)  # safetensors writes for the owner alone, and a server may run as someone else
    write_json(folder / METADATA, artifact.metadata)


def load_artifact(path: Path) -> Artifact:
    """Load a model folder or its weights file."""
    weights = path / WEIGHTS if path.is_dir() else path
    try:
        with safe_open(weights, "numpy") as file:
            spec = Spec.model_validate_json((file.metadata() or {})["satquery"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        _check(spec, tensors)
    except FileNotFoundError:
        raise unusable(path, "it does not exist") from None
    except (KeyError, ValidationError):
        raise unusable(path, "it is not a SatQuery model, or is from a later release") from None
    except (OSError, SafetensorError, TypeError, ValueError) as error:
        raise unusable(path, f"its weights are damaged ({error})") from None

    metadata = read_report(weights.with_name(METADATA))
    warnings = () if metadata else (f"The model's {METADATA} is missing or damaged, so its scores are unknown.",)
    return Artifact(spec, tensors, weights.parent, metadata, warnings)


def read_report(path: Path) -> dict[str, Any]:
    """A JSON report, or nothing if it is missing or damaged."""
    try:
        report = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return report if isinstance(report, dict) else {}


def unusable(path: object, cause: str) -> SatQueryError:
    return SatQueryError(
        "model_unavailable", f"The model {path} cannot be used: {cause}; give a folder made by `satquery train`."
    )


def _check(spec: Spec, tensors: dict[str, np.ndarray]) -> None:
    if (spec.tasks, spec.modalities) != (TASKS, MODALITIES):
        raise ValueError("the label order differs")
    layers = {"norm": (spec.width,), "hidden": (HIDDEN, spec.width)}
    layers |= {f"heads.{name}": (size, HIDDEN) for name, size in spec.heads.items()}
    if spec.reader == "finetuned":
        layers["tokens"] = (TOKEN_LOGITS, spec.width)
    if spec.query:
        layers["query"] = (len(spec.query.labels), spec.width)
    expected = {f"{name}.weight": shape for name, shape in layers.items()}
    expected |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    delta = {name for name in tensors if name.startswith("lora.")} if spec.reader == "finetuned" else set()
    if {name: tensor.shape for name, tensor in tensors.items() if name not in delta} != expected:
        raise ValueError("the layers do not match the architecture")
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise ValueError("some values are not numbers")
