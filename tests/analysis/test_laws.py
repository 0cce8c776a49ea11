"""Any two answers about one pair agree, on seeded random landscapes with cloud, gaps and wavering pixels."""

import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from tests.scenes import COVERS, SPECTRUM, write_tiff
from tests.selections import FELLED, FLOOD, both, change, cover, either, index, near, no, part, patches

CLASSES = ("water", "forest", "cropland", "built-up", "bare ground", "snow")
SIZE = 72


def mixed(random, hidden=True):
    """Reflectance that blends smoothly from one cover to the next, so that many pixels lie near a threshold."""
    fields = ndimage.gaussian_filter(random.normal(size=(4, SIZE, SIZE)), (0, 5, 5))
    weights = np.exp(3 * fields / fields.std())
    spectra = np.array([COVERS[name][0] for name in ("forest", "water", "soil", "town")])
    values = np.einsum("cb,cyx->byx", spectra, weights / weights.sum(axis=0)) * random.normal(1, 0.06, (SIZE, SIZE))
    (top, left), gap = random.integers(0, SIZE - 14, 2), random.integers(0, SIZE - 3)
    if hidden:
        values[:, top : top + 14, left : left + 14] = np.array(COVERS["cloud"][0])[:, None, None]
        values[:, gap : gap + 3] = 0
    return values.astype("uint16")


@pytest.fixture(scope="module", params=range(3))
def pair(request, tmp_path_factory):
    random, folder = np.random.default_rng(request.param), tmp_path_factory.mktemp("mixed")
    return [write_tiff(folder / f"{year}.tif", mixed(random), SPECTRUM, nodata=0) for year in (2023, 2024)]


@pytest.mark.parametrize(
    ("place", "options"), [([], {}), ([part("south-east")], {"sensitivity": 0.1, "min_region_px": 40})]
)
@pytest.mark.parametrize("name", ["water", "vegetation", "forest", "built-up", "land"])
def test_before_and_the_changes_add_up_to_after(ask, pair, name, place, options):
    def hectares(selection, measure="area"):
        return ask(*pair, where=both(selection, *place), measure=measure, **options).value

    said = ask(*pair, where=both(change(name), *place), **options).figures
    gains, losses = said["gained_ha"], said["lost_ha"]
    assert said["before_ha"] + gains - losses == pytest.approx(said["after_ha"], abs=1e-3)
    asked = [hectares(change(name, how)) for how in ("gained", "lost", "kept")] + [hectares(cover(name), "net")]
    assert asked == pytest.approx([gains, losses, said["before_ha"] - losses, gains - losses], abs=1e-3)
    was, now = cover(name, "earlier"), cover(name, "later")
    assert [hectares(both(no(was), now)), hectares(both(was, no(now)))] == pytest.approx([gains, losses], abs=1e-3)


@pytest.mark.parametrize("name", ["water", "forest", "built-up"])
def test_each_date_alone_agrees_with_the_net_change(ask, tmp_path, name):
    random = np.random.default_rng(3)
    dates = [write_tiff(tmp_path / f"{year}.tif", mixed(random, hidden=False), SPECTRUM) for year in (2023, 2024)]
    was, now = (ask(*dates, where=cover(name, on), unit="px").value for on in ("earlier", "later"))
    assert now - was == ask(*dates, where=cover(name), measure="net", unit="px").value != 0


def test_the_landscapes_have_doubtful_and_unjudged_ground(ask, pair):
    said = ask(*pair, where=change("vegetation")).figures
    assert all(said[name] > 0 for name in ("gained_ha", "lost_ha", "cloud_share", "no_data_share"))
    assert any(row["doubtful_ha"] for row in ask(*pair, measure="transitions").table)


@pytest.mark.parametrize("on", ["earlier", "later"])
def test_the_covers_add_up_to_the_judged_ground_and_agree_with_each_one_alone(ask, pair, on):
    found = ask(*pair, measure="covers", on=on)
    table = {row["cover"]: row["area_px"] for row in found.table}
    judged = 1 - found.figures["cloud_share"] - found.figures["no_data_share"]
    assert sum(table.values()) == round(judged * SIZE**2) and len(table) >= 4
    for name in CLASSES:
        assert ask(*pair, where=cover(name, on), unit="px").value == table.get(name, 0)


def test_the_transitions_agree_with_the_covers_and_with_each_move_alone(ask, pair):
    moves = ask(*pair, measure="transitions").table
    seen_twice = either(*(cover(name, on) for name in ("water", "land") for on in ("earlier", "later")))
    for side, on in (("from", "earlier"), ("to", "later")):
        for row in ask(*pair, where=seen_twice, measure="covers", on=on).table:
            assert row["area_px"] == sum(move["area_px"] for move in moves if move[side] == row["cover"])
    for move in moves:
        alone = ask(*pair, where=both(cover(move["from"], "earlier"), cover(move["to"], "later")), unit="px")
        assert alone.value == move["area_px"]


LEAVES = st.sampled_from(
    [
        FLOOD,
        FELLED,
        cover("vegetation", "earlier"),
        cover("bare ground", "later"),
        index("ndvi", "difference", above=0.1),
        part("north"),
        near(cover("water", "earlier"), 45),
        patches(cover("forest", "later"), take=2),
    ]
)


@pytest.fixture(scope="module")
def mask_of(ask, pair, tmp_path_factory):
    out = tmp_path_factory.mktemp("masks")

    def read(selection):
        # Both dates are named, so that every selection is judged on the same ground.
        everywhere = either(change("water", "kept"), no(change("water", "kept")))
        with rasterio.open(ask(*pair, where=both(selection, everywhere), out=out).files["mask"]) as file:
            return file.read(1)

    return read


@settings(max_examples=4)
@given(one=LEAVES, other=LEAVES)
def test_not_all_and_any_are_set_operations_on_the_judged_ground(mask_of, one, other):
    first, second = mask_of(one), mask_of(other)
    a, b = first == 1, second == 1
    for selection, expected in ((no(one), ~a), (both(one, no(other)), a & ~b), (no(either(one, other)), ~a & ~b)):
        np.testing.assert_array_equal(mask_of(selection), np.where(first == 255, 255, expected))
