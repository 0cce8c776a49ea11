"""Turning an artifact into a runnable graph, once, in the user's cache."""

import hashlib
import json
from pathlib import Path

from safetensors.numpy import load_file

from satquery.atomic import atomic_path
from satquery.config import EncoderSettings
from satquery.hub import ENCODER_FILES, model_folder
from satquery.locations import cache_folder
from satquery.reading.artifact import Artifact, unusable

GRAPH_VERSION = 2  # raise it when graph.py changes what it builds


def prepared_paths(artifact: Artifact, precision: str) -> tuple[Path, Path]:
    """Where the graph and its tokenizer are kept."""
    digest = hashlib.sha256(f"{GRAPH_VERSION} {artifact.spec.revision}".encode())
    for name in sorted(artifact.tensors):
        digest.update(name.encode() + artifact.tensors[name].tobytes())
    stem = cache_folder("readers") / f"{digest.hexdigest()[:24]}-{precision}"
    return stem.with_suffix(".onnx"), stem.with_suffix(".json")


def prepare(artifact: Artifact, encoder: EncoderSettings, precision: str) -> None:
    from satquery.reading.graph import build_graph  # onnx is slow to import, and a warm start needs none

    source = model_folder(encoder, ENCODER_FILES)
    bert = json.loads((source / "config.json").read_bytes())
    if (bert.get("model_type"), bert.get("hidden_act")) != ("bert", "gelu"):
        raise unusable(encoder.name, "only BERT encoders are supported")
    if not bert["hidden_size"] == encoder.width == artifact.spec.width:
        widths = f"{bert['hidden_size']} wide, the config says {encoder.width} and the heads take {artifact.spec.width}"
        raise unusable(encoder.name, f"it is {widths}")

    model = build_graph(load_file(source / "model.safetensors"), bert, artifact, int8=precision == "int8")
    contents = model.SerializeToString(), (source / "tokenizer.json").read_bytes()
    for path, content in zip(prepared_paths(artifact, precision), contents, strict=True):
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)
