"""Fields through the year: a crop is no forest, a harvest no fire, a bare field no town, and a season no change."""

import numpy as np
import pytest

from tests.scenes import SPECTRUM, write_tiff

SIZE, FIELD = 96, 6
# Reflectance in the order of SPECTRUM.
CROP = (0.05, 0.08, 0.05, 0.42, 0.19, 0.09)
WOODS = (0.026, 0.052, 0.031, 0.34, 0.15, 0.065)
HAZY_WOODS = (0.09, 0.075, 0.045, 0.29, 0.13, 0.05)
SOIL = (0.12, 0.15, 0.18, 0.26, 0.29, 0.25)
PADDY = (0.05, 0.06, 0.055, 0.1, 0.07, 0.04)
CHAR = (0.04, 0.05, 0.06, 0.1, 0.19, 0.19)
CONCRETE = (0.2, 0.21, 0.22, 0.25, 0.27, 0.25)
CLEAR = (0.05, 0.06, 0.04, 0.018, 0.008, 0.006)
BLOCK, BLOCK_HA = np.s_[30:60, 30:60], 9
CHANGE = {"kind": "change"}


def cover(name):
    return {"kind": "cover", "name": name}


def change(name, how="gained"):
    return {"kind": "change", "cover": name, "how": how}


def ground(spectrum, patch=None, where=BLOCK):
    values = np.tile(np.array(spectrum), (SIZE, SIZE, 1)) if np.ndim(spectrum) == 1 else spectrum.copy()
    if patch is not None:
        values[where] = patch
    return values


def fields(seed, bare_share=0.3):
    """Small fields, of which some are anywhere between crop and bare soil."""
    random, count = np.random.default_rng(seed), SIZE // FIELD
    bare = random.uniform(0.2, 1, (count, count)) * (random.random((count, count)) < bare_share)
    bare = np.kron(bare, np.ones((FIELD, FIELD)))[..., None]
    return (1 - bare) * CROP + bare * SOIL


def roofs():
    return CONCRETE * np.random.default_rng(0).uniform(0.6, 1.3, (30, 30, 1))


@pytest.fixture
def image(tmp_path):
    """Reflectance; or 8-bit counts, with a `haze` that is strongest in blue and a `gain` for near-infrared."""

    def write(values, haze=None, gain=1.0, bands=SPECTRUM):
        seed = len(list(tmp_path.iterdir()))
        values = values * np.random.default_rng(seed).normal(1, 0.015, values.shape)
        if haze is None:
            stored = (values * 1e4).astype("uint16")
        else:
            counts = values * 300 * np.array([1, 1, 1, gain, 1, 1]) + haze * np.array([1.3, 1.1, 1, 0.8, 0.2, 0.1])
            stored = counts.round().clip(1, 254).astype("uint8")
        return write_tiff(tmp_path / f"{seed}.tif", np.moveaxis(stored, -1, 0)[: len(bands)], bands)

    return write


@pytest.mark.parametrize("woods", [WOODS, HAZY_WOODS], ids=["clear", "hazy"])
def test_a_lush_crop_is_no_forest(ask, image, woods):
    assert ask(image(ground(CROP, woods)), where=cover("forest")).value == pytest.approx(BLOCK_HA, abs=0.1)


@pytest.mark.parametrize(
    ("was", "now", "burnt"), [(CROP, SOIL, 0), (CROP, PADDY, 0), (WOODS, SOIL, 0), (WOODS, CHAR, 9), (CROP, CHAR, 9)]
)
def test_only_ground_that_is_left_dark_and_dry_has_burnt(ask, image, was, now, burnt):
    found = ask(image(ground(was)), image(ground(was, now)), where=change("burn scar"))
    assert found.value == pytest.approx(burnt, abs=0.1)


def test_a_town_grows_where_roofs_go_up_and_not_where_small_fields_are_bared(ask, image):
    strips = np.random.default_rng(0).random((SIZE // 3, SIZE // 3)) < 0.5
    harvested = ground(CROP, SOIL, np.kron(strips, np.ones((3, 3), bool)))
    found = ask(image(ground(CROP)), image(ground(harvested, roofs())), where=change("built-up"))
    assert found.value == pytest.approx(BLOCK_HA, rel=0.15)


@pytest.mark.parametrize(("haze", "gain"), [(0, 1), (90, 1), (50, 0.6)])
@pytest.mark.parametrize("bands", [SPECTRUM[:4], SPECTRUM], ids=["four bands", "with swir"])
def test_counts_give_the_same_covers_whatever_the_haze_and_gain(ask, image, haze, gain, bands):
    land = ground(CROP, SOIL, np.s_[72:])
    with_lake = image(ground(land, CLEAR), haze, gain, bands)
    assert ask(with_lake, where=cover("water")).value == pytest.approx(BLOCK_HA, abs=0.1)
    assert ask(with_lake, where=cover("vegetation")).value == pytest.approx(0.72 * 96 - BLOCK_HA, abs=0.1)
    assert ask(image(land, haze, gain, bands), where=cover("water")).value == 0


@pytest.mark.parametrize(("spectrum", "name"), [(CLEAR, "water"), (WOODS, "vegetation"), (SOIL, "bare ground")])
def test_counts_of_one_cover_are_not_split(ask, image, spectrum, name):
    assert ask(image(ground(spectrum), haze=10), where=cover(name)).figures["share"] == 1


def test_shade_among_roofs_is_no_water_in_counts(ask, image):
    shade = np.kron(np.random.default_rng(0).random((SIZE // 2, SIZE // 2)) < 0.3, np.ones((2, 2), bool))
    dark = np.array((0.08, 0.07, 0.06, 0.03, 0.02, 0.02)) * np.random.default_rng(1).uniform(0.3, 2, (shade.sum(), 1))
    assert ask(image(ground(CONCRETE, dark, shade), 10, bands=SPECTRUM[:4]), where=cover("water")).value == 0


@pytest.mark.parametrize("haze", [None, 40], ids=["reflectance", "counts"])
def test_a_rotation_is_left_out_of_change_and_building_is_not(ask, image, haze):
    before = ground(fields(1), CROP)
    found = ask(image(before, haze), image(ground(fields(2), roofs()), haze), where=CHANGE)
    assert BLOCK_HA * 0.9 < found.value < BLOCK_HA * 1.5
    assert any("with the season" in warning for warning in found.warnings)


def test_a_clearing_among_rotating_fields_is_change(ask, image):
    thinned = np.mean([WOODS, SOIL], axis=0)
    found = ask(image(ground(fields(1), WOODS)), image(ground(fields(2), thinned)), where=CHANGE)
    assert found.value > 0.95 * BLOCK_HA


@pytest.mark.parametrize("order", [1, -1], ids=["bared", "greened"])
def test_change_that_goes_one_way_is_no_season(ask, image, order):
    pair = [image(ground(CROP), 40), image(ground(CROP, SOIL), 40)][::order]
    found = ask(*pair, where=CHANGE)
    assert found.value == pytest.approx(BLOCK_HA, rel=0.05)
    assert not any("with the season" in warning for warning in found.warnings)


def test_the_answer_names_the_covers_that_look_alike_and_both_remedies(ask, image):
    scene = image(ground(ground(CROP, WOODS), SOIL, np.s_[72:]))
    forest, town, water = (" ".join(ask(scene, where=cover(name)).account) for name in ("forest", "built-up", "water"))
    assert "tell forest from lush crops: to settle it, mark a few places on the map or attach a reference map" in forest
    assert "tell built-up land from bare ground:" in town
    assert "cannot always tell" not in water
    assert "lush crops, or built-up land from bare ground" in " ".join(ask(scene, measure="covers").account)
