import numpy as np
import pytest

from satquery import Source
from tests.scenes import BANDS, SPECTRUM, optical, radar, write_tiff

STORED = {
    "10000": lambda truth: truth * 10_000,
    "32768": lambda truth: truth * 32_768,
    "65535": lambda truth: truth * 65_535,
    "landsat": lambda truth: (truth + 0.2) / 2.75e-5,
}
SNOW = (0.88, 0.87, 0.85, 0.77, 0.08, 0.07)


def reflectance(ground="forest", patch=None, bands=BANDS):
    return optical(ground, patch, bands=bands) / 10_000


def even(levels):
    return np.array(levels)[:, None, None] * np.random.default_rng(3).normal(1, 0.03, (len(levels), 48, 48))


def counts(values):
    return values.round().clip(1, 65_535).astype("uint16")


def doubt_of(scene):
    return scene._identity.calibration.doubt


@pytest.mark.parametrize("scaling", STORED)
@pytest.mark.parametrize("bands", [BANDS, SPECTRUM], ids=["four", "six"])
@pytest.mark.parametrize("covers", [("forest", None), ("forest", "water"), ("soil", "water"), ("forest", "cloud")])
def test_the_plausible_scaling_is_chosen(tmp_path, scene_of, scaling, bands, covers):
    truth = reflectance(*covers, bands)
    scene = scene_of(write_tiff(tmp_path / "a.tif", counts(STORED[scaling](truth)), bands))
    np.testing.assert_allclose(scene.read().data, truth, atol=2e-4)


@pytest.mark.parametrize("count", [3, 4, 6])
@pytest.mark.parametrize("levels", [SNOW, (0.81, 0.8, 0.8, 0.82, 0.63, 0.47)], ids=["snow", "cloud"])
def test_a_white_scene_stays_white(tmp_path, scene_of, levels, count):
    truth = even(levels[:count])
    scene = scene_of(write_tiff(tmp_path / "a.tif", counts(truth * 10_000), SPECTRUM[:count]))
    np.testing.assert_allclose(scene.read().data, truth, atol=2e-4)


def test_the_offset_is_found_when_water_dips_under_it(tmp_path, scene_of):
    truth = reflectance("forest", "water")
    truth[3, :16] = np.random.default_rng(0).normal(0.003, 0.005, (16, 64))
    scene = scene_of(write_tiff(tmp_path / "a.tif", counts(truth * 10_000 + 1000), BANDS))
    np.testing.assert_allclose(scene.read().data, truth, atol=2e-4)


@pytest.mark.parametrize("shift", [0, 0.1, -0.1, 0.2])
@pytest.mark.parametrize("bands", [BANDS, SPECTRUM], ids=["four", "six"])
@pytest.mark.parametrize("covers", [("forest", None), ("forest", "soil"), ("soil", "water")], ids=str)
def test_an_offset_that_a_script_got_wrong(tmp_path, scene_of, shift, bands, covers):
    truth = reflectance(*covers, bands)
    scene = scene_of(write_tiff(tmp_path / "a.tif", (truth + shift).astype("float32"), bands))
    if (shift, bands, covers) == (0.2, BANDS, ("soil", "water")):  # as like thin cloud, so it is left to the user
        (doubt,) = scene.guesses.doubts
        scene = scene.corrected(next(each.corrections for each in doubt.options if "Landsat" in each.label))
    np.testing.assert_allclose(scene.read().data, truth, atol=2e-4)


def test_a_declared_scale_without_its_offset_and_an_offset_alone(tmp_path, scene_of):
    truth = reflectance("forest", "water")
    raised = write_tiff(tmp_path / "a.tif", counts(truth * 10_000 + 1000), BANDS, scale=1e-4)
    floats = write_tiff(tmp_path / "b.tif", (truth + 0.05).astype("float32"), BANDS, scale=1, offset=-0.05)
    for path in (raised, floats):
        np.testing.assert_allclose(scene_of(path).read().data, truth, atol=2e-4)


@pytest.mark.parametrize("levels", [(5600, 4900, 3300, 9200), (7400, 7000, 6100, 6900), (21000, 30000, 16000, 52000)])
def test_radiance_and_counts_are_not_cloud(tmp_path, scene_of, levels):
    scene = scene_of(write_tiff(tmp_path / "a.tif", counts(even(levels)), BANDS))
    assert scene.asset.units == "raw" or scene.overview.band("blue").mean() < 0.3 or doubt_of(scene)


def test_only_a_close_call_is_doubted(tmp_path, scene_of):
    assert doubt_of(scene_of(write_tiff(tmp_path / "plain.tif", optical("forest", "water"), BANDS))) is None
    path = write_tiff(tmp_path / "bare.tif", counts(reflectance("soil") * 65_535), BANDS)
    assert "scale=" in doubt_of(scene_of(path))
    assert doubt_of(scene_of(Source(path, scale=1 / 65_535))) is None


@pytest.mark.parametrize(
    ("store", "scale", "offset"),
    [
        pytest.param(lambda truth: truth.astype("float32"), 1e-4, 0, id="already-applied"),
        pytest.param(lambda truth: truth.astype("float32"), 2.75e-5, -0.2, id="landsat-already-applied"),
        pytest.param(lambda truth: counts(truth * 10_000), 10_000, 0, id="inverted"),
        pytest.param(lambda truth: counts(truth * 10_000), 2.75e-5, -0.2, id="another-product"),
        pytest.param(lambda truth: counts(truth * 65_535), 1e-4, 0, id="stretched-since"),
        pytest.param(lambda truth: counts(STORED["landsat"](truth)), 1e-4, 0, id="landsat-counts"),
    ],
)
def test_a_declared_scale_that_gives_nonsense(tmp_path, scene_of, store, scale, offset):
    truth = reflectance("forest", "water")
    scene = scene_of(write_tiff(tmp_path / "a.tif", store(truth), BANDS, scale=scale, offset=offset))
    np.testing.assert_allclose(scene.read().data, truth, atol=2e-4)
    assert "scale=" in doubt_of(scene)


def test_a_declared_scale_outranks_a_likelier_one(tmp_path, scene_of):
    scene = scene_of(write_tiff(tmp_path / "a.tif", optical(), BANDS, scale=2e-4))
    np.testing.assert_allclose(scene.read().data, optical() * 2e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("full", "dtype", "scale"), [(10_000, "int16", 10_000), (1, "float32", 1e-4), (32_767, "int16", 1)]
)
def test_an_index_however_it_is_stored(tmp_path, scene_of, full, dtype, scale):
    scene = scene_of(write_tiff(tmp_path / "a.tif", even([0.55 * full]).astype(dtype), ["NDVI"], scale=scale))
    assert (scene.asset.units, scene.overview.data.mean()) == ("index", pytest.approx(0.55, abs=0.01))


@pytest.mark.parametrize(("level", "description"), [(295, None), (14_700, None), (43_500, None), (2950, "Thermal")])
def test_temperature_is_not_reflectance(tmp_path, scene_of, level, description):
    path = write_tiff(tmp_path / "landsat_clip.tif", even([level]).astype("float32"), description and [description])
    assert scene_of(path).asset.units == "raw"


@pytest.mark.parametrize("covers", [("forest", "water"), ("soil", None), ("town", None), ("water", None)], ids=str)
@pytest.mark.parametrize(
    ("store", "units"),
    [
        pytest.param(lambda db: 10 ** (db / 10), "linear", id="power"),
        pytest.param(lambda db: 10 ** (db / 20), "amplitude", id="amplitude"),
        pytest.param(lambda db: db, "db", id="db"),
        pytest.param(lambda db: (db * 100).round().astype("int16"), "db", id="hundredths"),
    ],
)
def test_radar_however_it_is_stored(tmp_path, scene_of, covers, store, units):
    scene = scene_of(write_tiff(tmp_path / "a.tif", store(radar(*covers)), ("VV", "VH")))
    assert scene.asset.units == units
    np.testing.assert_allclose(scene.read().data, radar(*covers), atol=0.01)


def test_radar_units_can_be_corrected_either_way(tmp_path, scene_of):
    truth = radar("soil")[:1]
    path = write_tiff(tmp_path / "a.tif", 10 ** (truth / 20), ["VV"])
    assert "units=" in doubt_of(scene_of(path))
    for units, expected in (("amplitude", truth), ("linear", truth / 2)):
        scene = scene_of(Source(path, units=units))
        np.testing.assert_allclose(scene.read().data, expected, atol=0.01)
        assert doubt_of(scene) is None
