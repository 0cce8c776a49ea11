"""From a teacher and an imagery folder to a validated model folder."""

import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from satquery.atomic import write_json
from satquery.errors import SatQueryError
from satquery.methods.cover_network import METADATA, CoverNetwork
from satquery.progress import Progress, part_of, quiet
from satquery.training.covers.batches import Batches
from satquery.training.covers.chips import Chip, cut, fit_whitening
from satquery.training.covers.export import export
from satquery.training.covers.fitting import Settings, fit
from satquery.training.covers.imagery import find_places
from satquery.training.covers.labels import label_place
from satquery.training.covers.teacher import Teacher
from satquery.training.covers.validation import validate


def train(
    teacher: Teacher, imagery: Path, out: Path, work: Path, settings: Settings, progress: Progress = quiet
) -> dict[str, Any]:
    """Labels and checkpoints are kept in `work`, so the same call resumes a run that was stopped."""
    chips = labelled_chips(teacher, imagery, work, settings.views, part_of(progress, 0, 2))
    training, held_out = ([chip for chip in chips if chip.held_out == held] for held in (False, True))
    if not training or not held_out:
        raise SatQueryError("no_imagery", f"{imagery} has too few chips to hold a tenth out; add more places.")
    whitening = fit_whitening(training, np.random.default_rng(settings.seed))
    checkpoint = work / f"checkpoint-{_fingerprint(training, settings)}.pt"
    student = fit(Batches(training, whitening), settings, checkpoint, part_of(progress, 1, 2))
    metadata = export(student, whitening, out)
    metadata["training"] = {
        **asdict(settings),
        "places": len({chip.place for chip in chips}),
        "chips": len(training),
        "held_out_chips": len(held_out),
        "pixels": sum(chip.reflectance[:, 0].size for chip in training),
    }
    metadata["validation"] = validate(CoverNetwork(out), held_out)
    write_json(out / METADATA, metadata)
    return metadata


def labelled_chips(teacher: Teacher, imagery: Path, work: Path, views: int, progress: Progress) -> list[Chip]:
    places = find_places(imagery)
    chips: list[Chip] = []
    for done, place in enumerate(places):
        progress(done / len(places), "Labelling")
        chips += cut(place.name, place.read(), label_place(place, teacher, views, work / "labels"))
    return chips


def _fingerprint(chips: list[Chip], settings: Settings) -> str:
    """A checkpoint is taken up only by a run on the same labels with the same settings, or with more steps."""
    digest = hashlib.sha256(repr(replace(settings, steps=0)).encode())
    for chip in chips:
        digest.update(chip.probabilities.data)
    return digest.hexdigest()[:16]
