"""Drawing batches of augmented crops."""

from collections.abc import Sequence

import numpy as np
import torch

from satquery.methods.cover_inputs import NATIVE_PIXEL, Whitening, conditions
from satquery.training.covers import augment
from satquery.training.covers.chips import Chip, sampling_weights
from satquery.training.covers.labels import orient

CROP = 48


class Batches:
    def __init__(self, chips: Sequence[Chip], whitening: Whitening) -> None:
        self._chips, self._whitening, self._weights = chips, whitening, sampling_weights(chips)

    def draw(self, size: int, rng: np.random.Generator) -> list[torch.Tensor]:
        """The network's planes and conditions, and the teacher's probabilities."""
        examples = [self._example(rng) for _ in range(size)]
        return [torch.from_numpy(np.stack(each)) for each in zip(*examples, strict=True)]

    def _example(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pixel_size = augment.random_pixel_size(rng)
        present = augment.random_bands(rng, pixel_size)
        reflectance, target = self._crop(pixel_size, rng)
        if rng.random() < 0.25:  # a neighbour from elsewhere, so that a cover is not guessed from its region
            other, other_target = self._crop(pixel_size, rng)
            part = augment.random_gap(CROP, rng)
            reflectance, target = np.where(part, other, reflectance), np.where(part, other_target, target)
        reflectance = augment.random_sensor(augment.random_light(reflectance, rng), present, rng)
        if rng.random() < 0.1:
            reflectance[:, augment.random_gap(CROP, rng)] = np.nan
        planes = self._whitening.planes(reflectance, present)
        return planes, conditions(present, pixel_size), target * planes[-1]

    def _crop(self, pixel_size: float, rng: np.random.Generator) -> list[np.ndarray]:
        chip = self._chips[rng.choice(len(self._chips), p=self._weights)]
        date, orientation = rng.integers(len(chip.reflectance)), int(rng.integers(8))
        zoom = pixel_size / NATIVE_PIXEL
        if rng.random() < 0.3:  # fields and blocks come in other sizes
            zoom *= np.exp(rng.uniform(-0.3, 0.4))
        rows, columns = (_span(length, round(CROP * zoom), rng) for length in chip.reflectance.shape[-2:])
        crops = []
        for planes in (chip.reflectance[date, :, rows, columns], chip.probabilities[date, :, rows, columns]):
            height, width = (min(CROP, round(length / zoom)) for length in planes.shape[1:])
            crop = augment.resize(planes, (height, width))
            if (height, width) != (CROP, CROP):
                crop = np.pad(crop, ((0, 0), (0, CROP - height), (0, CROP - width)), "symmetric")
            crops.append(orient(crop, orientation))
        return crops


def _span(length: int, wanted: int, rng: np.random.Generator) -> slice:
    # Overhanging starts are pulled in, or a chip's edges would seldom be seen.
    start = rng.integers(-wanted // 4, max(length - wanted, 0) + wanted // 4)
    start = max(min(start, length - wanted), 0)
    return slice(start, start + wanted)
