import numpy as np
import pytest
from PIL import Image

from satquery.present.summary import describe_asset
from satquery.sources.evidence import date_in_name
from satquery.sources.source import Source
from tests.scenes import BANDS, SPECTRUM, landscape, optical, optical_tiff, radar, radar_tiff, write_tiff

MSI = ["B1", "B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B9", "B10", "B11", "B12"]


def flat(levels, dtype="uint16"):
    noise = np.random.default_rng(0).normal(1, 0.03, (len(levels), 32, 32))
    return (np.array(levels)[:, None, None] * noise).astype(dtype)


def test_sentinel_2_stack(tmp_path, scene_of):
    asset = scene_of(write_tiff(tmp_path / "stack.tif", flat([700] * 13), MSI, date="2020-06-04")).asset
    assert (asset.bands[3], asset.bands[7], asset.bands[8]) == ("red", "nir", "nir08")
    assert describe_asset(asset) == "Sentinel-2 optical · 13 bands · 10 m · 4 Jun 2020"
    assert {"modality", "bands", "units", "date", "crs", "pixel_size_m", "valid_share"} <= asset.evidence.keys()


@pytest.mark.parametrize("descriptions", [None, ["layer-0a1f"] * 4, ["Band 1", "Band 2", "Band 3", "Band 4"]], ids=str)
def test_unnamed_bands_take_the_usual_order_as_an_assumption(tmp_path, scene_of, descriptions):
    asset = scene_of(write_tiff(tmp_path / "a.tif", optical(), descriptions)).asset
    assert (asset.modality, asset.bands, asset.units) == ("optical", list(BANDS), "reflectance")
    assert all(asset.evidence[field].startswith("Assumed") for field in ("modality", "bands", "units"))


@pytest.mark.parametrize(("cirrus", "narrow_infrared"), [(10, 8), (9, 12)])
def test_the_dark_cirrus_band_tells_the_order_of_13(tmp_path, scene_of, cirrus, narrow_infrared):
    levels = [12 if band == cirrus else 1500 for band in range(13)]
    bands = scene_of(write_tiff(tmp_path / "a.tif", flat(levels))).asset.bands
    assert (bands.index("cirrus"), bands.index("nir08")) == (cirrus, narrow_infrared)


@pytest.mark.parametrize(
    ("name", "descriptions", "last"),
    [
        ("a.tif", ["B2", "B3", "B4", "B8"], "nir"),
        ("a.tif", ["SR_B2", "SR_B3", "SR_B4", "SR_B5"], "nir"),
        ("S2A_subset.tif", ["B02", "B03", "B04", "B05"], "rededge071"),
        ("LE07_subset.tif", ["B2", "B3", "B4", "B5"], "swir16"),
    ],
)
def test_band_numbers_follow_the_sensor(tmp_path, scene_of, name, descriptions, last):
    assert scene_of(write_tiff(tmp_path / name, optical(), descriptions)).asset.bands[-1] == last


def test_infrared_tagged_as_alpha(tmp_path, scene_of):
    values = np.concatenate([landscape(), landscape(seed=1)[:1]])
    asset = scene_of(write_tiff(tmp_path / "aerial.tif", values, photometric="rgb", alpha="yes")).asset
    assert (asset.bands, asset.units, asset.valid_share) == (["red", "green", "blue", "nir"], "raw", 1)


def test_8_bit_multispectral_is_raw_but_named(tmp_path, scene_of):
    scene = scene_of(write_tiff(tmp_path / "old.tif", (optical(bands=SPECTRUM) // 20).astype("uint8")))
    assert (scene.asset.units, scene.asset.bands) == ("raw", list(SPECTRUM))


@pytest.mark.parametrize("decibels", [True, False], ids=["db", "linear"])
@pytest.mark.parametrize("bands", [("VV", "VH"), None], ids=["named", "unnamed"])
def test_radar_is_read_in_decibels(tmp_path, scene_of, decibels, bands):
    scene = scene_of(write_tiff(tmp_path / "a.tif", radar("forest", "water", decibels=decibels), bands))
    assert (scene.asset.modality, scene.asset.bands) == ("sar", ["vv", "vh"])
    assert (scene.asset.units, scene.read().units) == ("db" if decibels else "linear", "db")
    np.testing.assert_allclose(scene.read().data, radar("forest", "water"), atol=1e-3)


def test_speckle_is_seen_in_a_large_image(tmp_path, scene_of):
    power = np.tile(radar(decibels=False)[0], (2, 80))
    assert scene_of(write_tiff(tmp_path / "a.tif", power)).asset.units == "linear"


def test_raw_radar_counts_carry_a_warning(tmp_path, scene_of):
    counts = (np.sqrt(radar(decibels=False)[0]) * 500).astype("uint16")
    asset = scene_of(write_tiff(tmp_path / "s1a-iw-grd-vv-20210304t051122-001.tiff", counts)).asset
    assert (asset.sensor, asset.bands, asset.units, asset.date) == ("Sentinel-1", ["vv"], "raw", "2021-03-04")
    assert "not calibrated" in asset.warnings[0]


@pytest.mark.parametrize(
    "values",
    [landscape()[:1], landscape()[[0, 0, 0]], optical()[:2], (optical()[3:] / 10_000).astype("float32")],
    ids=["grey", "grey-as-rgb", "two-bands", "one-float-band"],
)
def test_grey_is_not_proof_of_radar(tmp_path, scene_of, values):
    asset = scene_of(write_tiff(tmp_path / "red_river.tif", values)).asset
    assert asset.modality == "unknown"
    assert asset.evidence["modality"].startswith("Unknown")


def test_index_and_class_map_are_other(tmp_path, scene_of):
    index = scene_of(write_tiff(tmp_path / "site_NDVI.tif", flat([6000], "int16")))
    assert (index.asset.modality, index.overview.data.mean()) == ("other", pytest.approx(0.6, abs=0.01))
    classes = scene_of(write_tiff(tmp_path / "a.tif", np.tile(np.repeat(np.uint8([0, 10, 50]), 701), (40, 1))))
    assert (classes.asset.modality, set(classes.overview.data.ravel())) == ("other", {0, 10, 50})


@pytest.mark.parametrize(
    ("name", "store", "options"),
    [
        ("scaled.tif", lambda dn: dn, {}),
        ("float.tif", lambda dn: (dn / 10_000).astype("float32"), {}),
        ("declared-offset.tif", lambda dn: dn + 1000, {"scale": 1e-4, "offset": -0.1}),
        ("undeclared-offset.tif", lambda dn: dn + 1000, {}),
        ("offset-already-removed.tif", lambda dn: dn, {"scale": 1e-4, "offset": -0.1}),
        ("LC08_L2SP_190027_20200604_20200824_02_T1.tif", lambda dn: ((dn / 1e4 + 0.2) / 2.75e-5).astype("uint16"), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("patch", [None, "water"])
def test_reflectance_however_it_is_stored(tmp_path, scene_of, name, store, options, patch):
    truth = optical("forest", patch)
    scene = scene_of(write_tiff(tmp_path / name, store(truth), BANDS, **options))
    np.testing.assert_allclose(scene.read().data, truth / 10_000, atol=1e-4)


@pytest.mark.parametrize("ground", ["soil", "town", "cloud"])
def test_bright_ground_is_not_taken_for_an_offset(tmp_path, scene_of, ground):
    scene = scene_of(optical_tiff(tmp_path / "bright.tif", ground))
    np.testing.assert_allclose(scene.read().data, optical(ground) / 10_000, atol=1e-4)
    assert "offset" in scene.asset.warnings[0]


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("S2B_MSIL2A_20230715T101609_N0509_R065_T32TQM_20230716T131234.SAFE", "2023-07-15"),
        ("LC09_L2SP_190027_20220604_20220824_02_T1_SR_B4.TIF", "2022-06-04"),
        ("LT51900272005123MOR00_B3.TIF", "2005-05-03"),
        ("MOD13Q1.A2020049.h18v04.tif", "2020-02-18"),
        ("field 2019-12-31.png", "2019-12-31"),
        ("tile_20201340.tif", None),
        ("4f20200604ab9c0d1e2f3a4b5c6d.png", None),
        ("Screenshot 2024-05-01 at 10.00.00.png", None),
    ],
)
def test_dates_in_names(name, date):
    assert date_in_name(name) == date


def test_write_time_and_a_dated_folder_are_not_acquisition_dates(tmp_path, scene_of):
    path = optical_tiff(tmp_path / "exports_2024-01-31" / "a.tif", tags={"TIFFTAG_DATETIME": "2024:01:31 09:00:00"})
    assert scene_of(path).asset.date is None


def test_corrections_outrank_the_file(tmp_path, scene_of):
    path = optical_tiff(tmp_path / "a.tif", date="2020-01-01")
    scene = scene_of(Source(path, bands="nir,red,green,blue", date="2021-02-03", scale=2e-4, offset=0.1, name="Mine"))
    assert (scene.asset.name, scene.asset.date) == ("Mine", "2021-02-03")
    np.testing.assert_allclose(scene.read().band("nir"), optical()[0] * 2e-4 + 0.1, rtol=1e-5)
    assert scene_of(Source(radar_tiff(tmp_path / "b.tif"), units="raw")).read().units == "raw"


def test_a_grey_picture_corrected_to_radar(tmp_path, scene_of):
    Image.fromarray(landscape()[0]).convert("RGB").save(tmp_path / "a.png")
    assert scene_of(tmp_path / "a.png").asset.bands == ["gray"]
    asset = scene_of(Source(tmp_path / "a.png", bands="VV")).asset
    assert (asset.modality, asset.bands, asset.units) == ("sar", ["vv"], "picture")


def test_a_correction_must_name_every_band(tmp_path, refusal):
    error = refusal(Source(optical_tiff(tmp_path / "a.tif"), bands="red,nir"))
    assert error.code == "invalid_option"
    assert "a.tif has 4 bands" in error.message
