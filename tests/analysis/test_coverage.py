"""A zone's edge pixels count by their covered share."""

import numpy as np
import pytest
import shapely

from satquery.analysis.coverage import cover
from tests.selections import FOREST, WATER, both, no, zone

PIXEL_HA = 0.010006  # of the painted scenes, on the ground


@pytest.mark.parametrize("seed", range(6))
def test_each_pixels_share_is_what_shapely_gives(seed):
    random = np.random.default_rng(seed)
    blobs = shapely.buffer(shapely.points(random.uniform(-2, 22, (6, 2))), random.uniform(0.3, 6, 6), quad_segs=2)
    shape = shapely.union_all([*blobs[:4], shapely.box(3, 2, 9.5, 4)]) - shapely.union_all(blobs[4:])
    rows, columns = np.indices((18, 20))
    expected = shapely.area(shapely.intersection(shapely.box(columns, rows, columns + 1, rows + 1), shape))
    box, own = cover(shape, (18, 20))
    found = np.zeros((18, 20))
    found[box] = own.shares_at(np.arange(own.mask.size)).reshape(own.mask.shape)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_ditch_and_a_garden_get_their_true_figures(ask, scene, zones_on):
    lake = scene("forest", "water")
    zones = zones_on(lake, Ditch=(10.4, 2, 11.6, 26), Garden=(30.2, 40.1, 30.7, 40.5), Lane=(10.4, 10, 12.6, 12))
    rows = {row["zone"]: row for row in ask(lake, where=WATER, per_zone="each", zones=zones).table}
    assert [rows[name]["value"] / PIXEL_HA for name in rows] == pytest.approx([1.2 * 14, 0, 2.2 * 2], rel=1e-3)
    assert [row["judged_share"] for row in rows.values()] == [1, 1, 1]

    def pixels(*selections):
        return ask(lake, where=both(*selections), zones=zones).value / PIXEL_HA

    assert pixels(FOREST, zone("Garden")) == pytest.approx(0.2, rel=1e-3)
    assert pixels(WATER, zone()) == pytest.approx(1.2 * 14 + 2, rel=1e-3)  # the overlap counts once
    assert pixels(WATER, no(zone("Ditch"))) == pytest.approx(16 * 64 - 1.2 * 14, rel=1e-4)
    assert ask(lake, where=WATER, of=zone("Ditch"), measure="share", zones=zones).value == pytest.approx(
        100 * 14 / 24, abs=0.01
    )
    mean = ask(lake, where=zone("Garden"), measure="mean", index={"name": "ndvi"}, zones=zones).value
    assert mean == pytest.approx(0.83, abs=0.03)
