"""Scoring the exported network against the teacher's labels, on the chips that were held out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from satquery.methods.cover_inputs import BANDS, COVERS, NATIVE_PIXEL
from satquery.methods.cover_network import NO_COVER, CoverNetwork
from satquery.training.covers.augment import FOUR_BANDS, NINE_BANDS, SIX_BANDS, resize, surface
from satquery.training.covers.chips import Chip


class Form(NamedTuple):
    bands: tuple[int, ...]
    at_surface: bool = False
    pixel_size: float = NATIVE_PIXEL


FORMS = {
    "nine bands": Form(NINE_BANDS),
    "surface reflectance": Form(NINE_BANDS, True),
    "six bands": Form(SIX_BANDS),
    "four bands": Form(FOUR_BANDS),
    "six bands at 30 m": Form(SIX_BANDS, True, 30),
    "four bands at 3 m": Form(FOUR_BANDS, True, 3),
}


def validate(network: CoverNetwork, chips: Sequence[Chip]) -> dict[str, Any]:
    return {
        name: _scores(np.sum([_confusion(network, chip, form) for chip in chips], 0)) for name, form in FORMS.items()
    }


def _confusion(network: CoverNetwork, chip: Chip, form: Form) -> np.ndarray:
    """The teacher's covers by the network's. A chip counts once, however many dates it has."""
    height, width = (round(length * NATIVE_PIXEL / form.pixel_size) for length in chip.reflectance.shape[-2:])
    counts = np.zeros(len(COVERS) ** 2)
    for reflectance, probabilities in zip(chip.reflectance, chip.probabilities, strict=True):
        values = resize(surface(reflectance) if form.at_surface else reflectance, (height, width))
        found, _ = network.predict({BANDS[index]: values[index] for index in form.bands}, form.pixel_size).winners()
        pairs = resize(probabilities, (height, width)).argmax(0) * len(COVERS) + found
        counts += np.bincount(pairs[found != NO_COVER], minlength=len(counts))
    return counts.reshape(len(COVERS), -1) / len(chip.reflectance)


def _scores(confusion: np.ndarray) -> dict[str, Any]:
    hits, labelled, found = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    f1 = {cover: 2 * hits[n] / (labelled[n] + found[n]) for n, cover in enumerate(COVERS) if labelled[n]}
    return {
        "agreement": round(float(hits.sum() / labelled.sum()), 3),
        "f1": {cover: round(float(score), 3) for cover, score in f1.items()},
        "pixels": dict(zip(COVERS, labelled.round().astype(int).tolist(), strict=True)),
    }
