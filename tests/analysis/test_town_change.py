"""Change in a town: a glint or a shadow is none, and a plot that was built on, burnt or flooded is."""

from types import SimpleNamespace

import numpy as np
import pytest

from satquery import Router
from satquery.analysis import settling
from satquery.analysis.maps import Map
from satquery.methods.irmad import KINDS
from satquery.query.covers import CLASS_OF
from tests.scenes import SPECTRUM, write_tiff

SIZE, PLOT, PLOT_HA = 144, np.s_[48:78, 48:78], 9
# Reflectance in the order of SPECTRUM.
ROOFS = (0.14, 0.15, 0.165, 0.2, 0.25, 0.23)
EARTH = (0.17, 0.22, 0.3, 0.36, 0.45, 0.38)
DRY_GRASS, CHAR = (0.05, 0.06, 0.07, 0.22, 0.24, 0.12), (0.05, 0.06, 0.07, 0.1, 0.19, 0.19)
SOIL, MUD = (0.08, 0.11, 0.14, 0.2, 0.28, 0.24), (0.08, 0.11, 0.14, 0.13, 0.02, 0.015)
HAZY_ROOFS, HAZY_SHADE = (0.15, 0.13, 0.13, 0.16, 0.18, 0.15), (0.125, 0.09, 0.07, 0.066, 0.07, 0.06)
HAZY_RIVER = (0.13, 0.1, 0.075, 0.035, 0.015, 0.011)
CHANGE, WATER = {"is": "change", "how": "any"}, {"is": "cover", "name": "water"}


@pytest.fixture(scope="module")
def area():
    routers = {
        name: Router({"vision": {"enabled": False}, "analysis": {"classifier": name}}) for name in ("auto", "rules")
    }
    return lambda name, where, *images: routers[name].ask("", images, query={"where": where}).results[0].value


@pytest.fixture
def image(tmp_path):
    def write(values):
        seed = len(list(tmp_path.iterdir()))
        values = values * np.random.default_rng(seed).normal(1, 0.03, values.shape)
        counts = np.moveaxis(values * 1e4, -1, 0).astype("uint16")
        return write_tiff(tmp_path / f"{seed}.tif", counts, SPECTRUM, scale=1e-4, offset=-0.001)

    return write


def ground(spectrum, patch=None, where=PLOT):
    values = spectrum * np.random.default_rng(9).uniform(0.85, 1.15, (SIZE, SIZE, 1))
    if patch is not None:
        values[where] = patch
    return values


def test_scattered_roofs_that_look_different_are_no_change_and_a_plot_is(area, image):
    later = ground(ROOFS)
    for top in range(4, SIZE, 24):
        for left in range(4, SIZE, 24):
            later[top : top + 4, left : left + 4] *= (1.25, 1.2, 1.15, 1, 0.8, 0.8)
    later[PLOT] = EARTH
    pair = image(ground(ROOFS)), image(later * 0.9 + 0.01)
    assert area("auto", CHANGE, *pair) == pytest.approx(PLOT_HA, abs=0.5)
    assert area("rules", CHANGE, *pair) > PLOT_HA + 3


def test_one_stark_new_roof_needs_no_plot(area, image):
    later = ground(ROOFS, (0.1, 0.15, 0.4, 0.45, 0.5, 0.45), np.s_[60:64, 60:64])
    assert area("auto", CHANGE, image(ground(ROOFS)), image(later)) == pytest.approx(0.16, abs=0.05)


@pytest.mark.parametrize(("was", "now"), [(DRY_GRASS, CHAR), (SOIL, MUD)], ids=["burn", "muddy flood"])
def test_a_change_that_keeps_its_colour_still_counts(area, image, was, now):
    assert area("auto", CHANGE, image(ground(was, was)), image(ground(was, now))) == pytest.approx(PLOT_HA, abs=0.5)


def test_a_towns_shade_under_a_low_sun_is_no_water_and_no_flood(area, image):
    summer = ground(HAZY_ROOFS, HAZY_RIVER)
    winter = summer.copy()
    winter[:40] = HAZY_SHADE
    summer, winter = image(summer), image(winter)
    assert area("rules", WATER, winter) > 5 * PLOT_HA
    assert area("auto", WATER, winter) == pytest.approx(PLOT_HA, abs=0.1)
    assert area("auto", {"is": "change", "cover": "water", "how": "gained"}, summer, winter) == 0


@pytest.mark.parametrize(
    ("was", "now", "kind", "days", "changed"),
    [
        ("cropland", "built-up", "vegetation lost", 60, True),
        ("cropland", "built-up", None, 900, False),
        ("cropland", "built-up", "vegetation gained", 900, False),
        ("cropland", "bare ground", "vegetation lost", 60, False),
        ("forest", "bare ground", "vegetation lost", 60, True),
        ("grass", "forest", "vegetation gained", 400, False),
        ("grass", "forest", "vegetation gained", 900, True),
    ],
)
def test_covers_name_only_a_change_that_the_pixels_show_and_the_time_allows(monkeypatch, was, now, kind, days, changed):
    def plane(value):
        return np.full((2, 2), value, np.uint8)

    monkeypatch.setattr(settling, "any_change", lambda *_: Map(plane(KINDS.index(kind) + 1 if kind else 0), ""))
    job = SimpleNamespace(pair=SimpleNamespace(days_apart=days))
    assert (settling.land_use_changed(job, None, plane(CLASS_OF[was]), plane(CLASS_OF[now])) == changed).all()
