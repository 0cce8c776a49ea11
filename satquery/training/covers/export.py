"""Writing the student as ONNX, with the metadata that is needed to run it."""

import warnings
from pathlib import Path
from typing import Any

import torch

from satquery.atomic import atomic_path, write_json
from satquery.dispatch.needs import NETWORK_BANDS, NETWORK_PIXELS_M
from satquery.methods import cover_inputs as inputs
from satquery.methods.cover_network import FORMAT_VERSION, METADATA, WEIGHTS
from satquery.training.covers.network import FEATURES, Student


def export(student: Student, whitening: inputs.Whitening, folder: Path) -> dict[str, Any]:
    example = torch.zeros(1, inputs.COMPONENTS + 1, 32, 32), torch.zeros(1, inputs.CONDITIONS)
    full, half = {2: "rows", 3: "columns"}, {2: "half_rows", 3: "half_columns"}
    with atomic_path(folder / WEIGHTS) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the newer exporter needs another package
        torch.onnx.export(
            student.eval(),
            example,
            str(scratch),
            input_names=["planes", "conditions"],
            output_names=["logits", "features"],
            dynamic_axes={"planes": full, "logits": full, "features": half},
            opset_version=17,
            dynamo=False,
        )
    metadata = {
        "format_version": FORMAT_VERSION,
        "classes": inputs.COVERS,
        "bands": inputs.BANDS,
        "required_bands": NETWORK_BANDS,
        "pixel_range_m": NETWORK_PIXELS_M,
        "reach_pixels": inputs.REACH,
        "stride_pixels": inputs.STRIDE,
        "features": FEATURES,
        "parameters": sum(each.numel() for each in student.parameters()),
        "whitening": {"mean": whitening.mean.tolist(), "covariance": whitening.covariance.tolist()},
    }
    write_json(folder / METADATA, metadata)
    return metadata
