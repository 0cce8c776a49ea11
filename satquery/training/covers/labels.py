"""The teacher's probabilities for a place, averaged over turns, flips and dates."""

import hashlib
from collections.abc import Collection
from pathlib import Path

import numpy as np

from satquery.atomic import atomic_path
from satquery.methods.cover_inputs import COVERS
from satquery.training.covers.imagery import Place
from satquery.training.covers.teacher import Teacher

_ORIENTATIONS = (0, 7, 2, 5, 1, 6, 3, 4)  # the most different ones first
_SEASONAL = [COVERS.index("water"), COVERS.index("snow")]


def orient(planes: np.ndarray, orientation: int) -> np.ndarray:
    """One of the eight turns and flips."""
    return np.rot90(planes[..., ::-1] if orientation >= 4 else planes, orientation, (-2, -1))


def restore(planes: np.ndarray, orientation: int) -> np.ndarray:
    return orient(planes, orientation if orientation >= 4 else -orientation % 4)


def label_date(reflectance: np.ndarray, teacher: Teacher, views: int) -> np.ndarray:
    """Probabilities, which are all zero where there is no data."""
    valid = np.isfinite(reflectance[0])
    if not valid.any():
        return np.zeros((len(COVERS), *valid.shape), np.float32)
    filled = np.where(valid, reflectance, np.nanmean(reflectance, (1, 2), keepdims=True))
    return valid * np.mean([restore(teacher(orient(filled, each)), each) for each in _ORIENTATIONS[:views]], 0)


def share_between_dates(probabilities: np.ndarray) -> np.ndarray:
    """Land use outlasts a season, so the dates share it. Water and snow come and go, so each keeps its own."""
    land = probabilities.copy()
    land[:, _SEASONAL] = 0
    usual = land.sum(0)
    shared = land.sum(1, keepdims=True) * usual / usual.sum(0).clip(1e-6)
    shared[:, _SEASONAL] = probabilities[:, _SEASONAL]
    return shared


def rule_out(probabilities: np.ndarray, absent: Collection[str]) -> np.ndarray:
    """Give the probability of covers that are not there, such as snow on bright sand, to the others."""
    kept = probabilities * np.array([cover not in absent for cover in COVERS])[:, None, None]
    return kept / kept.sum(1, keepdims=True).clip(1e-6)


def label_place(place: Place, teacher: Teacher, views: int, cache: Path) -> np.ndarray:
    """Probabilities as (dates, covers, rows, columns). The teacher's own are kept in `cache`, in 255ths."""
    digest = hashlib.sha256(str(views).encode())
    for file in place.files:
        digest.update(file.read_bytes())
    path = cache / f"{digest.hexdigest()[:24]}.npy"
    if not path.exists():
        probabilities = np.stack([label_date(date, teacher, views) for date in place.read()])
        with atomic_path(path) as scratch:
            np.save(scratch, (probabilities * 255).round().astype(np.uint8))
    return share_between_dates(rule_out(np.load(path).astype(np.float32), place.absent))
