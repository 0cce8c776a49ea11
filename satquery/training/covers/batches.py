"""Drawing batches of augmented crops."""

from collections.abc import Sequence

import numpy as np
import torch

from satquery.methods.cover_inputs import COVERS, NATIVE_PIXEL, Whitening, conditions
from satquery.training.covers import augment
from satquery.training.covers.chips import CHIP_SIDE, Chip, sampling_weights
from satquery.training.covers.labels import orient

CROP = 48
# Most crops are aimed at a pixel of a cover that is scarce or easily mistaken, with these odds.
_AIMS = {"grass": 0.24, "shrub": 0.13, "wetland": 0.04, "cropland": 0.15, "bare ground": 0.06}
_SCAN = 4  # pixels between those that can be aimed at


class Batches:
    def __init__(self, chips: Sequence[Chip], whitening: Whitening) -> None:
        self._chips, self._whitening, self._weights = chips, whitening, sampling_weights(chips)
        self._covers = [chip.probabilities[..., ::_SCAN, ::_SCAN].sum(0).argmax(0) for chip in chips]
        shares = np.array([np.bincount(each.ravel(), minlength=len(COVERS)) / each.size for each in self._covers])
        self._weights_by_cover = shares.T**0.7 * self._weights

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
        chip, centre, farmed = self._aim(rng)
        date, orientation = rng.integers(len(chip.reflectance)), int(rng.integers(8))
        zoom = pixel_size / NATIVE_PIXEL
        if rng.random() < 0.3:  # fields and blocks come in other sizes
            zoom *= np.exp(rng.uniform(-0.3, 0.4))
        if farmed and rng.random() < 0.45:  # the imagery has few smallholdings, which look like a town
            zoom = min(zoom * rng.uniform(1.6, 4), CHIP_SIDE / CROP)
        side = round(CROP * zoom)
        starts = centre - rng.integers(side // 4, side - side // 4, 2)
        starts = np.minimum(starts, np.subtract(chip.reflectance.shape[-2:], side)).clip(0)
        rows, columns = (slice(start, start + side) for start in starts)
        crops = []
        for planes in (chip.reflectance[date, :, rows, columns], chip.probabilities[date, :, rows, columns]):
            height, width = (min(CROP, round(length / zoom)) for length in planes.shape[1:])
            crop = augment.resize(planes, (height, width))
            if (height, width) != (CROP, CROP):
                crop = np.pad(crop, ((0, 0), (0, CROP - height), (0, CROP - width)), "symmetric")
            crops.append(orient(crop, orientation))
        return crops

    def _aim(self, rng: np.random.Generator) -> tuple[Chip, np.ndarray, bool]:
        """A chip, the row and column around which to crop it, and whether that is cropland."""
        aim = rng.choice([*map(COVERS.index, _AIMS), -1], p=[*_AIMS.values(), 1 - sum(_AIMS.values())])
        aimed = aim >= 0 and self._weights_by_cover[aim].any()
        weights = self._weights_by_cover[aim] if aimed else self._weights
        index = rng.choice(len(self._chips), p=weights / weights.sum())
        covers = self._covers[index]
        centre = rng.choice(np.argwhere(covers == aim)) if aimed else rng.integers(covers.shape)
        return self._chips[index], centre * _SCAN, COVERS[covers[tuple(centre)]] == "cropland"
