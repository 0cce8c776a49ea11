"""Cutting labelled places into chips, holding some out, and choosing how often each is seen."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from satquery.methods.cover_inputs import BANDS, Whitening, log_reflectance
from satquery.training.covers.augment import random_light

CHIP_SIDE = 264
_HELD_OUT_ONE_IN = 10


@dataclass(frozen=True)
class Chip:
    place: str
    reflectance: np.ndarray  # (dates, bands, rows, columns), at the top of the atmosphere
    probabilities: np.ndarray  # (dates, covers, rows, columns), all zero where there is no data
    held_out: bool


def cut(place: str, reflectance: np.ndarray, probabilities: np.ndarray) -> Iterator[Chip]:
    """A chip is held out by its name, with all its dates, so adding imagery moves no chip across."""
    for rows, columns in product(*map(_spans, reflectance.shape[-2:])):
        if (part := probabilities[..., rows, columns]).sum(1).mean() > 0.5:
            held_out = zlib.crc32(f"{place} {rows.start} {columns.start}".encode()) % _HELD_OUT_ONE_IN == 0
            yield Chip(place, reflectance[..., rows, columns].copy(), part.copy(), held_out)


def _spans(length: int) -> list[slice]:
    edges = np.linspace(0, length, -(-length // CHIP_SIDE) + 1).astype(int).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)]


def sampling_weights(chips: Sequence[Chip]) -> np.ndarray:
    """Variety counts for more than area: a large place is damped, and chips of rare covers come up more often."""
    areas = np.array([chip.probabilities[0, 0].size for chip in chips], float)
    places = np.unique([chip.place for chip in chips], return_inverse=True)[1]
    weights = areas / np.bincount(places, areas)[places] ** 0.35
    shares = np.array([chip.probabilities.mean((0, 2, 3)) for chip in chips])
    weights *= shares @ np.average(shares, 0, weights).clip(0.02) ** -0.7
    # Open water is learnt at once.
    weights *= 1 - 0.75 * shares[:, 0]
    return weights / weights.sum()


def fit_whitening(chips: Sequence[Chip], rng: np.random.Generator) -> Whitening:
    drawn = rng.choice(len(chips), 500, p=sampling_weights(chips))
    pixels = [random_light(chips[index].reflectance[0, :, ::4, ::4], rng).reshape(len(BANDS), -1) for index in drawn]
    logs = log_reflectance(np.concatenate([rng.choice(each, 200, axis=1) for each in pixels], 1))
    logs = logs[:, np.isfinite(logs[0])]
    return Whitening(logs.mean(1, dtype=float), np.cov(logs))
