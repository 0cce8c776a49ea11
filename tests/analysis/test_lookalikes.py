"""What looks like a flood or a fire: cloud shadow, muddy water, radar from another orbit, and burn severity."""

import numpy as np
import pytest

from satquery.methods import windows
from tests.scenes import BANDS, SPECTRUM, radar, write_tiff

SIZE = 160
# Reflectance in the order of SPECTRUM.
MEADOW = (0.045, 0.085, 0.07, 0.32, 0.22, 0.12)
WOODS = (0.026, 0.052, 0.031, 0.34, 0.15, 0.065)
STUBBLE = (0.11, 0.15, 0.19, 0.26, 0.33, 0.27)
CLOUD = (0.68, 0.67, 0.68, 0.71, 0.52, 0.40)
LAKE = (0.048, 0.062, 0.04, 0.018, 0.008, 0.006)
DEEP_SHADE = (0.038, 0.041, 0.03, 0.035, 0.018, 0.01)  # wet by its index
SHADES = {
    "deep": (MEADOW, DEEP_SHADE),
    "on woods": (WOODS, (0.016, 0.024, 0.014, 0.09, 0.03, 0.012)),
    "light": (MEADOW, np.multiply(MEADOW, 0.5)),
    "on stubble": (STUBBLE, (0.055, 0.06, 0.058, 0.056, 0.05, 0.04)),
}
ALOFT, BELOW, BESIDE = np.s_[15:55, 15:55], np.s_[70:110, 85:125], np.s_[115:155, 15:55]
SQUARE = 40**2 / SIZE**2
EITHER = pytest.mark.parametrize("bands", [BANDS, SPECTRUM], ids=["four bands", "with swir"])


def cover(name):
    return {"kind": "cover", "name": name}


def change(name=None, how="any"):
    return {"kind": "change", "cover": name, "how": how}


FLOOD, BURNT = change("water", "gained"), change("burn scar", "gained")


@pytest.fixture
def painted(tmp_path):
    """An image of `ground` with each (place, spectrum) painted on it."""

    def write(ground, *patches, bands=BANDS, size=SIZE, mask=None):
        seed, values = len(list(tmp_path.iterdir())), np.tile(np.array(ground), (size, size, 1))
        for place, spectrum in patches:
            values[place] = spectrum
        values = np.moveaxis(values, -1, 0)[: len(bands)]
        values = (values * np.random.default_rng(seed).normal(1e4, 200, values.shape)).astype("uint16")
        if mask is not None:
            values, bands = np.concatenate([values, mask[None]]), (*bands, "SCL")
        return write_tiff(tmp_path / f"{seed}.tif", values, bands)

    return write


def warns(result, words):
    return any(words in warning for warning in result.warnings)


@EITHER
@pytest.mark.parametrize("shade", SHADES)
def test_a_shadow_is_no_flood_no_loss_and_no_change(ask, painted, bands, shade):
    ground, shaded = SHADES[shade]
    clear, clouded = painted(ground, bands=bands), painted(ground, (ALOFT, CLOUD), (BELOW, shaded), bands=bands)
    for where in (FLOOD, change("vegetation", "lost"), change()):
        found = ask(clear, clouded, where=where)
        assert found.figures["share"] == 0
        assert found.figures["cloud_share"] == pytest.approx(2.4 * SQUARE, abs=0.01)
        assert warns(found, "shadow")
    assert ask(clouded, clear, where=change("water", "lost")).figures["share"] == 0


@EITHER
@pytest.mark.parametrize("shadow", [[], [(BELOW, DEEP_SHADE)]], ids=["alone", "and a shadow"])
def test_a_flood_in_the_shape_of_the_cloud_is_a_flood(ask, painted, bands, shadow):
    later = painted(MEADOW, (ALOFT, CLOUD), (BESIDE, LAKE), *shadow, bands=bands)
    assert ask(painted(MEADOW, bands=bands), later, where=FLOOD).value == pytest.approx(16, abs=0.2)


def test_a_wide_dark_flood_is_not_a_small_clouds_shadow(ask, painted):
    later = painted(MEADOW, (np.s_[10:30, 10:30], CLOUD), (np.s_[70:150, 20:150], DEEP_SHADE))
    found = ask(painted(MEADOW), later, where=FLOOD)
    assert found.value == pytest.approx(104, rel=0.03)
    assert warns(found, "could be the shadow")


def test_clouds_at_different_heights_each_have_their_shadow(ask, painted):
    clouds = [(np.s_[10:40, 10:40], CLOUD), (np.s_[90:110, 10:30], CLOUD)]
    shadows = [(np.s_[20:50, 60:90], DEEP_SHADE), (np.s_[110:130, 110:130], DEEP_SHADE)]
    assert ask(painted(MEADOW, *clouds, *shadows), where=cover("water")).value == 0


def test_a_shadow_may_lie_partly_under_its_cloud(ask, painted):
    image = painted(MEADOW, (np.s_[30:70, 35:75], DEEP_SHADE), (ALOFT, CLOUD))
    assert ask(image, where=cover("water")).value == 0


def test_a_shadow_without_its_cloud_is_warned_of(ask, painted):
    assert warns(ask(painted(MEADOW), painted(MEADOW, (BELOW, DEEP_SHADE)), where=FLOOD), "could be the shadow")
    assert not warns(ask(painted(MEADOW), painted(MEADOW, (BELOW, LAKE)), where=FLOOD), "shadow")


def test_an_index_leaves_shadow_out(ask, painted):
    found = ask(painted(MEADOW, (ALOFT, CLOUD), (BELOW, DEEP_SHADE)), measure="mean", index={"name": "ndvi"})
    assert found.value == pytest.approx(0.64, abs=0.005)


@pytest.mark.parametrize("masked", [False, True])
def test_cloud_is_counted_without_its_shadow(ask, painted, masked):
    mask = np.full((SIZE, SIZE), 4, "uint16")
    mask[ALOFT], mask[BELOW] = 9, 3
    image = painted(MEADOW, (ALOFT, CLOUD), (BELOW, DEEP_SHADE), mask=mask if masked else None)
    assert ask(image, where=cover("cloud")).value == pytest.approx(16, abs=0.1)


def test_shadow_does_not_depend_on_windows(ask, painted, monkeypatch):
    patches = (np.s_[100:200, 100:200], CLOUD), (np.s_[450:550, 480:580], DEEP_SHADE)
    figures = []
    for window in (1024, 256):
        monkeypatch.setattr(windows, "WINDOW", window)
        figures.append(ask(painted(MEADOW, *patches, size=1100), where=cover("water")).figures)
    assert figures[0] == figures[1]
    assert figures[0]["share"] == 0


MUDS = {
    "silty": (0.08, 0.12, 0.13, 0.08, 0.015, 0.01),
    "brown": (0.075, 0.115, 0.155, 0.135, 0.02, 0.012),
    "bright": (0.14, 0.21, 0.26, 0.22, 0.035, 0.02),
}


@EITHER
@pytest.mark.parametrize("mud", MUDS)
@pytest.mark.parametrize("ground", [MEADOW, STUBBLE], ids=["meadow", "stubble"])
def test_muddy_water_is_water(ask, painted, bands, mud, ground):
    found = ask(painted(ground, bands=bands), painted(ground, (BELOW, MUDS[mud]), bands=bands), where=FLOOD)
    assert found.value == pytest.approx(16, abs=0.3)
    assert not warns(found, "muddy")


def test_water_as_bright_as_soil_takes_short_wave_infrared_or_is_asked_about(ask, painted):
    slurry = BELOW, (0.09, 0.135, 0.18, 0.2, 0.04, 0.02)
    assert ask(painted(MEADOW, slurry, bands=SPECTRUM), where=cover("water")).value == pytest.approx(16, abs=0.1)
    for images, where in (([], cover("water")), ([painted(MEADOW)], FLOOD)):
        images.append(painted(MEADOW, slurry))
        asked = ask(*images, where=where)
        assert (asked.status, asked.value) == ("cannot", None)
        assert [ask(*images, where=where, **each.arguments).value for each in asked.choices] == pytest.approx(
            [16, 0], abs=0.5
        )
    assert ask(painted(MEADOW, slurry), painted(MEADOW, slurry), where=FLOOD).value == 0


def test_only_water_is_compared_between_opposite_orbits(measuring, ask, tmp_path):
    passes = [
        write_tiff(tmp_path / f"{way}.tif", radar("forest", patch), ("VV", "VH"))
        for way, patch in (("ascending", None), ("descending", "water"))
    ]
    for where in (change("built-up", "gained"), change()):
        refused = ask(*passes, where=where)
        assert (refused.status, "opposite orbits" in refused.answer) == ("cannot", True)
    assert measuring.ask("", passes, **refused.choices[0].arguments).results[0].value == pytest.approx(10.24, rel=0.1)


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({"ORBIT_DIRECTION": "ASCENDING"}, {"ORBIT_DIRECTION": "DESCENDING"}, "ascending and descending"),
        ({"orbitProperties_pass": "DESCENDING"}, {"sat:orbit_state": "ascending"}, "descending and ascending"),
        ({"PASS": "A"}, "site_desc", "ascending and descending"),
        ("S1A_IW_20230302T054500", "S1A_IW_20230309T173000", "06:02 and 17:47 local solar time"),
        ({"system:time_start": "1677735900000"}, {"ACQUISITION_START_TIME": "2023-03-09T17:30:00.5Z"}, "solar"),
        ({"PASS": "ASCENDING"}, "S1A_IW_20230309T054500", "probably from opposite orbits"),
        ({"PASS": "DESCENDING"}, "S1A_IW_20230309T054500", None),
        ({"PASS": "ASCENDING"}, {"PASS": "ascending"}, None),
        ("S1A_IW_20230302T235500", "S1A_IW_20230309T000400", None),
        ({"SENSING_TIME": "2023-03-02T00:00:00"}, "S1A_IW_20230309T173000", None),
        ({"SENSING_TIME": "2023-03-02T23:00:00+05:30"}, "S1A_IW_20230309T173000", None),
        ("cascade", "description", None),
    ],
)
def test_opposite_orbits_are_warned_of(measuring, tmp_path, first, second, words):
    images = [
        write_tiff(tmp_path / f"{clue}.tif", radar(seed=seed), ("VV", "VH"))
        if isinstance(clue, str)
        else write_tiff(tmp_path / f"{seed}.tif", radar(seed=seed), ("VV", "VH"), tags=clue)
        for seed, clue in enumerate((first, second))
    ]
    report = measuring.ask("", images, query={"measure": "area", "where": FLOOD})
    for holder in (report.pair, report.results[0]):
        assert warns(holder, words) if words else not warns(holder, "orbit")


@pytest.mark.parametrize("name", ["manifest.safe", "s1a-iw-grd-vv-001.xml"])
def test_the_orbit_is_read_from_a_products_metadata(measuring, tmp_path, name):
    folders = [tmp_path / "one", tmp_path / "other"]
    for seed, (folder, way) in enumerate(zip(folders, ("DESCENDING", "Ascending"), strict=True)):
        write_tiff(folder / "backscatter.tif", radar(seed=seed), ("VV", "VH"))
        (folder / name).write_text(f'<product xmlns:s1="s1"><s1:pass>{way}</s1:pass></product>')
    report = measuring.ask("", folders, query={"measure": "area", "where": FLOOD})
    assert warns(report.results[0], "descending and ascending")


def burnt_by(fall):
    """Woods whose burn ratio has fallen by this much."""
    ratio = (WOODS[3] - WOODS[5]) / (WOODS[3] + WOODS[5]) - fall
    return 0.04, 0.055, 0.06, 0.17 * (1 + ratio), 0.2, 0.17 * (1 - ratio)


def test_a_burn_scar_has_severity_classes(ask, painted):
    strips = np.s_[:10], np.s_[10:30], np.s_[30:60], np.s_[60:100]
    burns = zip(strips, map(burnt_by, (0.185, 0.355, 0.55, 0.9)), strict=True)
    found = ask(painted(WOODS, bands=SPECTRUM), painted(WOODS, *burns, bands=SPECTRUM), where=BURNT)
    assert {entry.label: entry.area_ha for entry in found.legend} == pytest.approx(
        {
            "low severity burn, not counted": 16,
            "moderate-low severity burn": 32,
            "moderate-high severity burn": 48,
            "high severity burn": 64,
        },
        rel=0.01,
    )
    assert found.value == pytest.approx(144, rel=0.01)
    assert "By severity: high (64" in " ".join(found.account)
    assert "low severity range" in " ".join(found.account)


def test_a_burn_scar_in_the_shape_of_a_cloud_is_no_shadow(ask, painted):
    later = painted(WOODS, (ALOFT, CLOUD), (BELOW, burnt_by(1.0)), bands=SPECTRUM)
    assert ask(painted(WOODS, bands=SPECTRUM), later, where=BURNT).value == pytest.approx(16, abs=0.1)
