"""Whatever valid query meets whatever images, the engine answers or declines. It never fails."""

import random
from contextlib import suppress
from itertools import islice

import pytest

from satquery import Query, SatQueryError
from satquery.labels import CAPABILITIES
from satquery.present.words import understood
from satquery.query.covers import COVERS
from satquery.query.measures import MEASURES, STATISTICS
from tests.scenes import radar_tiff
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
        measure = dice.choice(MEASURES)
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


@pytest.mark.parametrize("kinds", ["o", "oo", "or", "rr"])
def test_no_query_fails(measuring, scene, zones_on, tmp_path, kinds):
    dice, images = random.Random(kinds), []
    for kind, date, patch in zip(kinds, ("2023-06-01", "2024-06-01"), ("water", "cloud"), strict=False):
        made = scene("forest", patch, swir=True, date=date) if kind == "o" else None
        images.append(made or radar_tiff(tmp_path / f"{date}.tif", patch="water", date=date))
    zones, answered = zones_on(images[0], Ash=(0, 0, 30, 40), Birch=(20, 0, 64, 10)), 0
    for query in islice(queries(dice), 120):
        forced = dice.choice(CAPABILITIES) if dice.random() < 0.2 else None
        report = measuring.ask("", images, query=query, zones=zones, force_task=forced)
        assert "failed" not in [result.status for result in report.results], query
        assert report.answer.endswith(".") and "  " not in report.answer + understood(query), query
        answered += any(result.status == "ok" for result in report.results)
    assert answered > 20
