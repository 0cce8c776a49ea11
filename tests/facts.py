"""Readings and assets made by hand, for testing the pure functions."""

from satquery import Asset, Reading


def reading(task="vqa", **changes):
    fields = {
        "task": task,
        "modality": "unknown",
        "temporal": task == "change",
        "spatial_output": task == "grounding",
        "language_output": task not in ("grounding", "unsupported"),
        "confidence": 0.9,
        "source": "learned",
        "above_threshold": True,
        "threshold": 0.7,
        "task_probs": {task: 0.9},
        "candidates": [task],
    }
    return Reading(**fields | changes)


def asset(modality="optical", **changes):
    return Asset(
        **{"name": "a.tif", "width": 9, "height": 9, "modality": modality, "bands": [], "valid_share": 1} | changes
    )
