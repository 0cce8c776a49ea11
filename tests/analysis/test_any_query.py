"""Whatever valid query meets whatever images, what dispatch says will run does run, and nothing fails."""

import random
import re
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest

from satquery import Query, SatQueryError, Source
from satquery.labels import CAPABILITIES
from satquery.present.words import understood
from satquery.query.covers import COVERS
from satquery.query.measures import MEASURES, STATISTICS
from tests.scenes import BANDS, landscape, optical, radar_tiff, write_tiff
from tests.selections import both, change, cover, either, index, near, no, part, patches, zone


def selection(dice, depth):
    on = dice.choice([None, None, None, "earlier", "later", "first", "2024"])
    name = dice.choice([*COVERS, "water", "water", "built-up"])
    if depth and dice.random() < 0.6:
        one, other = selection(dice, depth - 1), selection(dice, depth - 1)
        limits = dice.choice([{"over_ha": 1}, {"take": 1}, {"skip": 1, "order": "smallest"}])
        return dice.choice(
            [both(one, other), both(one, other), either(one, other), no(one), near(one, 50), patches(one, **limits)]
        )
    moved = change(name, dice.choice(["lost", "gained", "kept", "any"]))
    level = index("ndvi", dice.choice([on, "difference"]), below=0.2)
    return dice.choice([cover(name, on), cover(name, on), moved, change(), level, part("north"), zone("Ash"), zone()])


def queries(dice):
    while True:
        measure = dice.choice(list(MEASURES))
        fields = {
            "measure": measure,
            "where": selection(dice, 2) if dice.random() < 0.85 else None,
            "of": selection(dice, 1) if measure in ("share", "larger") and dice.random() < 0.7 else None,
            "index": {"name": "ndvi", "on": dice.choice([None, "difference"])} if measure in STATISTICS else None,
            "unit": dice.choice(["ha", "acres", "px", "percent"]),
            "per_zone": dice.choice([None, None, None, "each", "most"]),
            "on": dice.choice([None, None, None, "earlier"]),
        }
        with suppress(SatQueryError):
            yield Query.model_validate(fields)


# What only the pixels show: nothing could be seen, or there is nothing to divide by or to take a statistic of.
BY_THE_PIXELS = re.compile(r"under cloud|share no ground|[Tt]here is no |No percentage can|No zone has a value")


@pytest.fixture
def image_of(scene, tmp_path):
    def write(kind, date, patch):
        path = tmp_path / f"{kind}-{patch}.tif"
        if kind in ("six", "four"):
            return scene("forest", patch, swir=kind == "six", date=date)
        if kind == "unplaced":
            return write_tiff(path, optical("forest", patch), BANDS, date=date, crs=None, transform=None)
        if kind == "ndvi":
            return Source(write_tiff(path, optical("forest", patch)[3] / np.float32(8000), date=date), units="index")
        if kind == "colour":
            return write_tiff(path, landscape(64), ("red", "green", "blue"), date=date)
        return radar_tiff(path, patch="water", date=None if kind == "undated-radar" else date)

    return write


@pytest.mark.parametrize(
    "kinds",
    ["six", "unplaced", "colour", "six six", "four six", "six radar", "four undated-radar", "radar radar", "ndvi six"],
)
def test_what_dispatch_says_will_run_does_run(measuring, image_of, zones_on, tmp_path, kinds):
    dice, dates = random.Random(kinds), ("2023-06-01", "2024-06-01")
    images = [image_of(*each) for each in zip(kinds.split(), dates, ("water", "cloud"), strict=False)]
    placed = radar_tiff(tmp_path / "placed.tif")
    zones = None if kinds == "unplaced" else zones_on(placed, Ash=(0, 0, 30, 40), Birch=(20, 0, 64, 10))
    usual = write_tiff(tmp_path / "WorldCover.tif", np.repeat([80, 40, 30, 10], 1024).reshape(64, 64).astype("uint8"))
    ran = declined = 0
    for query in islice(queries(dice), 80):
        forced = dice.choice(CAPABILITIES) if dice.random() < 0.2 else None
        reference = usual if dice.random() < 0.25 else None
        report = measuring.ask("", images, query=query, zones=zones, force_task=forced, reference=reference)
        assert report.answer.endswith(".") and "  " not in report.answer + understood(query), query
        assert bool(report.dispatch.task) == any(step.required and not step.obstacle for step in report.plan.steps)
        for step, result in zip(report.plan.steps, report.results, strict=True):
            if step.obstacle:
                assert (result.status, result.answer, result.value) == ("cannot", step.obstacle, None), query
            else:
                assert result.status == "ok" or (result.status == "cannot" and BY_THE_PIXELS.search(result.answer)), (
                    query
                )
            ran, declined = ran + (result.status == "ok"), declined + bool(step.obstacle)
    assert ran > 3 and declined > 3
