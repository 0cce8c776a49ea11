"""What the cover network takes and gives. Training and inference share it, so that they cannot drift apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

COVERS = ("water", "forest", "grass", "shrub", "wetland", "cropland", "built-up", "bare ground", "snow")
BANDS = ("blue", "green", "red", "rededge071", "rededge075", "rededge078", "nir", "swir16", "swir22")
FINEST_PIXEL = 7.0  # finer ones are averaged first, because the teacher knows only 10 m
NATIVE_PIXEL = 10.0
STRIDE = 8
REACH = 32
COMPONENTS = 7  # with the mask they fill one of the processor's blocks of eight channels
CONDITIONS = len(BANDS) + 1
_DARK = 0.02  # keeps the logarithm from magnifying the noise of water and shadow
_NOISE = 0.04  # of a band's logarithm; whitening must not magnify what is smaller


def log_reflectance(reflectance: np.ndarray) -> np.ndarray:
    values = np.clip(reflectance, -_DARK / 2, 1.5, dtype=np.float32)
    values += np.float32(_DARK)
    return np.log(values, out=values)


@dataclass(frozen=True)
class Whitening:
    """The mean and covariance of the bands' logarithms. They also predict a missing band from the others."""

    mean: np.ndarray
    covariance: np.ndarray

    def projection(self, present: Sequence[int]) -> np.ndarray:
        """The matrix from the centred bands that are present to the leading whitened components."""
        covariance = self.covariance + _NOISE**2 * np.eye(len(BANDS))
        variances, axes = np.linalg.eigh(covariance)
        variances, axes = variances[-COMPONENTS:], axes[:, -COMPONENTS:]
        axes = axes * np.sign(axes[np.abs(axes).argmax(0), range(COMPONENTS)])  # LAPACK builds differ in sign
        completion = covariance[:, present] @ np.linalg.inv(covariance[np.ix_(present, present)])
        return ((axes / np.sqrt(variances)).T @ completion).astype(np.float32)

    def planes(self, reflectance: np.ndarray, present: Sequence[int]) -> np.ndarray:
        """The network's input: the components, then the mask. No data is zero throughout, like the padding."""
        logs = log_reflectance(reflectance).reshape(len(present), -1)
        logs -= self.mean[list(present), None].astype(np.float32)
        planes = np.empty((COMPONENTS + 1, logs.shape[1]), np.float32)
        np.matmul(self.projection(present), logs, out=planes[:-1])
        planes[-1] = 1
        planes[:, np.isnan(logs.sum(0))] = 0
        return planes.reshape(-1, *reflectance.shape[1:])


def conditions(present: Sequence[int], pixel_size: float) -> np.ndarray:
    """Which bands are missing, and how coarse the pixels are."""
    missing = [index not in present for index in range(len(BANDS))]
    return np.array([*missing, np.log2(pixel_size / NATIVE_PIXEL)], np.float32)
