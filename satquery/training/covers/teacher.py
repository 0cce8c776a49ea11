"""Calling Dynamic World, from a folder that holds a copy of its repository."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from satquery.errors import SatQueryError
from satquery.methods.cover_inputs import COVERS
from satquery.training.covers.imagery import SCALE

Teacher = Callable[[np.ndarray], np.ndarray]  # top-of-atmosphere (bands, rows, columns) to (covers, rows, columns)

_MODEL, _NOTEBOOK = "model/forward", "single_image_runner.ipynb"
_OUTPUTS = ("water", "forest", "grass", "wetland", "cropland", "shrub", "built-up", "bare ground", "snow")


class DynamicWorld:
    def __init__(self, folder: Path) -> None:
        try:
            cells = json.loads((folder / _NOTEBOOK).read_text("utf-8"))["cells"]
            text = "".join(line for cell in cells for line in cell["source"])
            # The input scaling is the teacher's, so it is read from its folder, like the weights.
            self._low, self._span = np.array(json.loads(re.findall(r"(?s)NORM_PERCENTILES = \S+?(\[.+?]])", text)[0])).T
            (folder / _MODEL / "saved_model.pb").stat()
        except (OSError, ValueError, LookupError) as error:
            raise SatQueryError(
                "model_unavailable", f"{folder} lacks {_MODEL} or {_NOTEBOOK}; give a clone of google/dynamicworld."
            ) from error
        self._folder = folder
        self._model: Callable[[np.ndarray], np.ndarray] | None = None

    def __call__(self, reflectance: np.ndarray) -> np.ndarray:
        if self._model is None:  # not before it is needed: a resumed run has its labels
            import tensorflow

            self._model = tensorflow.saved_model.load(str(self._folder / _MODEL))
        logs = np.log1p(reflectance.transpose(1, 2, 0) * SCALE / 200)
        scaled = expit(5 * (logs - self._low) / self._span - 1).astype(np.float32)
        logits = np.asarray(self._model(scaled[None]))[0].transpose(2, 0, 1)
        return softmax(logits[[_OUTPUTS.index(cover) for cover in COVERS]], axis=0)
