"""Land cover from the trained network, through ONNX Runtime."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import onnxruntime
from scipy.ndimage import distance_transform_edt

from satquery.errors import SatQueryError
from satquery.locations import ARTIFACTS
from satquery.methods.cover_inputs import (
    BANDS,
    COVERS,
    FINEST_PIXEL,
    REACH,
    STRIDE,
    Whitening,
    conditions,
)

FORMAT_VERSION = 1
WEIGHTS, METADATA = "network.onnx", "metadata.json"
NO_COVER = 255
_PART = 368  # pixels a side, in whole strides: a ninth of a window, whose layers would hold 280 MB a thread
_PIECE = 2**14  # pixels: nine planes of them stay in the processor's cache


def pooling(pixel_size: float) -> int:
    """How many fine pixels, each way, are averaged into one for the network."""
    return 2 ** max(0, math.ceil(math.log2(FINEST_PIXEL / pixel_size)))


def margin(pixel_size: float) -> int:
    """Windows leave no seams if they have this margin, and start at multiples of `alignment`."""
    return REACH * pooling(pixel_size)


def alignment(pixel_size: float) -> int:
    return STRIDE * pooling(pixel_size)


@dataclass(frozen=True)
class NetworkOutput:
    """The network's view of a window. Each map is worked out only when it is asked for."""

    logits: np.ndarray  # at the network's own resolution, and padded
    coarse_features: np.ndarray | None
    valid: np.ndarray
    pooling: int

    def logit(self, cover: str) -> np.ndarray:
        return self._enlarged(self.logits[COVERS.index(cover)], self.pooling)

    def probabilities(self) -> np.ndarray:
        """(covers, rows, columns), all zero where there is no data."""
        values = self.logits - self.logits.max(0)
        np.exp(values, out=values)
        values /= values.sum(0)
        return self._enlarged(values, self.pooling) * self.valid

    def winners(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's index in COVERS and its probability, or NO_COVER and zero where there is no data."""
        logits = self.logits.reshape(len(COVERS), -1)
        covers, confidence = np.empty(logits.shape[1], np.uint8), np.empty(logits.shape[1], np.float32)
        indices = np.arange(len(COVERS), dtype=np.uint8)[:, None]
        for start in range(0, len(covers), _PIECE):
            piece = slice(start, start + _PIECE)
            values = logits[:, piece] - logits[:, piece].max(0)
            covers[piece] = ((values == 0) * indices).max(0)  # argmax is slow across planes
            confidence[piece] = 1 / np.exp(values, out=values).sum(0)
        covers, confidence = (
            self._enlarged(each.reshape(self.logits.shape[1:]), self.pooling) for each in (covers, confidence)
        )
        return np.where(self.valid, covers, np.uint8(NO_COVER)), confidence * self.valid

    def features(self) -> np.ndarray:
        """(features, rows, columns): what the last layer decides from, for teaching other classes."""
        if self.coarse_features is None:
            raise ValueError("Call predict with features=True.")
        return self._enlarged(self.coarse_features, 2 * self.pooling) * self.valid

    def _enlarged(self, planes: np.ndarray, factor: int) -> np.ndarray:
        if factor > 1:
            planes = planes.repeat(factor, -1).repeat(factor, -2)
        return planes[..., : self.valid.shape[0], : self.valid.shape[1]]


class CoverNetwork:
    """Threads may share one."""

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # windows run side by side instead
        options.enable_mem_pattern = False  # it keeps a plan, and its memory, for every shape of window
        options.log_severity_level = 4
        try:
            self.metadata = json.loads((folder / METADATA).read_text("utf-8"))
            declared = tuple(self.metadata[key] for key in ("format_version", "classes", "bands"))
            if declared != (FORMAT_VERSION, list(COVERS), list(BANDS)):
                raise ValueError("it was made for another version of SatQuery")
            self._whitening = Whitening(**{key: np.array(each) for key, each in self.metadata["whitening"].items()})
            self._session = onnxruntime.InferenceSession(folder / WEIGHTS, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise SatQueryError(
                "model_unavailable",
                f"The cover network in {folder} cannot be loaded ({error}); reinstall, or run satquery train-covers.",
            ) from error

    def predict(self, bands: Mapping[str, np.ndarray], pixel_size: float, *, features: bool = False) -> NetworkOutput:
        """Run on reflectance at either level, with NaN for no data. Bands that it does not know are ignored."""
        present = [index for index, name in enumerate(BANDS) if name in bands]
        factor = pooling(pixel_size)
        reflectance, valid = _stacked([bands[BANDS[index]] for index in present], factor)
        (height, width), given = reflectance.shape[1:], conditions(present, pixel_size * factor)[None]
        steps = {"logits": 1, "features": 2} if features else {"logits": 1}
        found: dict[str, np.ndarray] = {}
        for top, left in product(range(0, height, _PART), range(0, width, _PART)):
            up, back = min(top, REACH), min(left, REACH)
            part = reflectance[:, top - up : top + _PART + REACH, left - back : left + _PART + REACH]
            inputs = {"planes": self._whitening.planes(_mirrored(part), present)[None], "conditions": given}
            for (name, step), (planes,) in zip(steps.items(), self._session.run(list(steps), inputs), strict=True):
                if name not in found:
                    found[name] = np.empty((len(planes), height // step, width // step), np.float32)
                own = np.s_[:, : _PART // step, : _PART // step]
                found[name][:, top // step :, left // step :][own] = planes[:, up // step :, back // step :][own]
        return NetworkOutput(found["logits"], found.get("features"), valid, factor)


@cache
def shipped_network() -> CoverNetwork:
    return CoverNetwork(ARTIFACTS / "covers")


def _stacked(bands: list[np.ndarray], factor: int) -> tuple[np.ndarray, np.ndarray]:
    """The bands, padded to whole strides and averaged in blocks; and where all of them had data."""
    height, width = bands[0].shape
    padded = [length + -length % (STRIDE * factor) for length in (height, width)]
    stack = np.empty((len(bands), *padded), np.float32)
    stack[:, height:] = stack[:, :, width:] = np.nan
    for plane, band in zip(stack, bands, strict=True):
        plane[:height, :width] = band
    valid = np.asarray(np.isfinite(stack).all(0))
    stack[:, ~valid] = np.nan if factor == 1 else 0
    if factor > 1:
        counts = _block_sums(valid.astype(np.float32), factor)
        stack = _block_sums(stack, factor) / np.where(counts > 0, counts, np.float32("nan"))
    return stack, valid[:height, :width]


def _mirrored(bands: np.ndarray) -> np.ndarray:
    """Gaps take the ground beside them, reflected. Left empty, they turn a forest's edge into grass."""
    gaps = np.isnan(bands[0])
    if gaps.all() or not gaps.any():
        return bands
    places = np.array(np.nonzero(gaps))
    nearest = distance_transform_edt(gaps, return_distances=False, return_indices=True)[:, gaps]
    reflected = (2 * nearest - places).clip(0, np.array(gaps.shape)[:, None] - 1)
    rows, columns = np.where(gaps[tuple(reflected)], nearest, reflected)
    filled = bands.copy()
    filled[:, gaps] = bands[:, rows, columns]
    return filled


def _block_sums(planes: np.ndarray, factor: int) -> np.ndarray:
    rows = np.sum([planes[..., start::factor, :] for start in range(factor)], 0)
    return np.sum([rows[..., start::factor] for start in range(factor)], 0)
