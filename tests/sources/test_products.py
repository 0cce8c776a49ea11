import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from satquery.sources import opener
from satquery.sources import surveyed as surveys
from satquery.sources.source import Source
from tests.scenes import optical, optical_tiff, origin, radar, write_tiff

SAFE = "S2B_MSIL2A_20230715T101609_N0509_R065_T31TFN_20230716T131234.SAFE"
MTD = """<n1:Product xmlns:n1="urn:example"><PRODUCT_START_TIME>2023-07-15T10:16:09Z</PRODUCT_START_TIME>
<BOA_QUANTIFICATION_VALUE>10000</BOA_QUANTIFICATION_VALUE>{}</n1:Product>""".format(
    "".join(f'<BOA_ADD_OFFSET band_id="{band}">-1000</BOA_ADD_OFFSET>' for band in range(13))
)
MTL = """GROUP = LANDSAT_METADATA_FILE
  PROCESSING_LEVEL = "{level}"
  SPACECRAFT_ID = "LANDSAT_8"
  DATE_ACQUIRED = 2021-09-02
  SUN_ELEVATION = 30.0
  REFLECTANCE_MULT_BAND_4 = {scale}
  REFLECTANCE_ADD_BAND_4 = {offset}
  REFLECTANCE_MULT_BAND_5 = {scale}
  REFLECTANCE_ADD_BAND_5 = {offset}
  REFLECTANCE_MULT_BAND_4 = 9.9
"""


@pytest.fixture
def safe(tmp_path):
    """Bare soil, whose pixels alone would not give the offset away, with cloud over the top quarter."""
    root = tmp_path / SAFE
    granule = root / "GRANULE" / "L2A_T31TFN"

    def band(name, metres, values):
        path = granule / "IMG_DATA" / f"R{metres}m" / f"T31TFN_20230715T101609_{name}_{metres}m.tif"
        write_tiff(path, values, transform=origin(pixel=metres))

    for name, values in zip(("B02", "B03", "B04", "B08"), optical("soil") + 1000, strict=True):
        band(name, 10, values)
    for name, values in zip(("B04", "B11"), optical("soil", bands=("red", "swir16"), size=32) + 1000, strict=True):
        band(name, 20, values)
    band("SCL", 20, np.repeat(np.uint8([9, 5, 5, 5]), 256).reshape(32, 32))
    band("TCI", 10, np.ones((3, 64, 64), "uint8"))
    write_tiff(granule / "QI_DATA" / "MSK_DETFOO_B04.tif", np.ones((64, 64), "uint8"))
    (root / "MTD_MSIL2A.xml").write_text(MTD)
    return root


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def zipped(folder):
    return shutil.make_archive(str(folder.parent / "download"), "zip", folder.parent, folder.name)


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "zip"])
def test_sentinel_2_product(safe, scene_of, packed):
    scene = scene_of(zipped(safe) if packed else safe)
    asset, pixels = scene.asset, scene.read()
    assert (asset.sensor, asset.date, asset.width) == ("Sentinel-2", "2023-07-15", 64)
    assert asset.bands == ["blue", "green", "red", "nir", "swir16"]
    np.testing.assert_allclose(pixels.data[:4], optical("soil") / 10_000, atol=1e-5)
    assert pixels.band("swir16").mean() == pytest.approx(0.35, abs=0.005)
    assert (pixels.valid.all(), pixels.cloud[:16].all(), pixels.cloud[16:].any()) == (True, True, False)


def test_metadata_with_entities_is_ignored(safe, scene_of):
    (safe / "MTD_MSIL2A.xml").write_text(
        '<!DOCTYPE a [<!ENTITY b "2001-01-01">]><PRODUCT_START_TIME>&b;</PRODUCT_START_TIME>'
    )
    asset = scene_of(safe).asset
    assert asset.date == "2023-07-15"
    assert "MTD_MSIL2A.xml could not be understood" in asset.warnings[0]


@pytest.mark.parametrize(("level", "scale", "offset", "sun"), [("L2SP", 2.75e-5, -0.2, 1), ("L1TP", 2e-5, -0.1, 0.5)])
def test_landsat_product(tmp_path, scene_of, level, scale, offset, sun):
    truth = optical(bands=("red", "nir")) / 10_000
    for name, values in zip(("B4", "B5"), truth, strict=True):
        write_tiff(tmp_path / f"scene_{name}.TIF", ((values * sun - offset) / scale).astype("uint16"))
    write_tiff(tmp_path / "scene_ST_B10.TIF", np.ones((64, 64), "uint16"))
    write_tiff(tmp_path / "scene_QA_PIXEL.TIF", np.repeat(np.uint16([22280, 21824]), 2048).reshape(64, 64))
    (tmp_path / "scene_MTL.txt").write_text(MTL.format(level=level, scale=scale, offset=offset))
    scene = scene_of(Source(sorted(tmp_path.iterdir())))
    assert (scene.asset.sensor, scene.asset.date, scene.asset.bands) == ("Landsat 8", "2021-09-02", ["red", "nir"])
    np.testing.assert_allclose(scene.read().data, truth, atol=1e-4)
    assert scene.overview.cloud.mean() == 0.5


def test_loose_band_files_take_the_date_of_their_product_folder(tmp_path, scene_of):
    folder = tmp_path / "S1A_IW_GRDH_1SDV_20220102T051122_20220102T051147_041290_04E88B_1A2B"
    files = [write_tiff(folder / f"{name}.tif", values) for name, values in zip(("VV", "VH"), radar(), strict=True)]
    asset = scene_of(Source(files[::-1])).asset
    assert (asset.sensor, asset.bands, asset.date) == ("Sentinel-1", ["vv", "vh"], "2022-01-02")


def test_unnamed_band_files_keep_the_given_order(tmp_path, scene_of):
    files = [write_tiff(tmp_path / f"{name}.tif", values) for name, values in zip("zy", optical(), strict=False)]
    np.testing.assert_allclose(scene_of(Source(files, bands="nir,red")).read().data, optical()[:2] / 10_000, rtol=1e-6)


@pytest.mark.parametrize(
    ("first", "second", "profile", "cause"),
    [
        ("x_20200101_B04", "x_20210101_B08", {}, "different dates"),
        ("B04", "B08", {"transform": origin(700_000)}, "different ground"),
        ("one/B04", "two/B04", {}, "more than once"),
        ("B04", "VV", {}, "both radar and optical"),
        ("before", "after", {}, "names give no band"),
    ],
)
def test_files_that_are_not_one_image(tmp_path, refusal, first, second, profile, cause):
    write_tiff(tmp_path / f"{first}.tif", optical()[0])
    write_tiff(tmp_path / f"{second}.tif", optical()[1], **profile)
    assert cause in refusal(tmp_path).message


def test_unpacked_files_go_once_the_scene_is_evicted_and_unused(safe, tmp_path, temporary, scene_of):
    scene = scene_of(zipped(safe))
    for number in range(opener.MAX_IMAGES):
        scene_of(optical_tiff(tmp_path / f"{number}.tif"))
    assert scene.read().valid.all()
    assert any(temporary.iterdir())
    del scene
    assert not any(temporary.iterdir())


def test_unpacked_files_go_at_exit(safe, temporary):
    code = "import os, sys, satquery; satquery.inspect(sys.argv[1]); print(len(os.listdir(os.environ['TMPDIR'])))"
    environment = os.environ | {"TMPDIR": str(temporary)}
    assert subprocess.check_output([sys.executable, "-c", code, zipped(safe)], env=environment).strip() == b"1"
    assert not any(temporary.iterdir())


def test_a_refused_zip_leaves_nothing_behind(safe, temporary, refusal):
    assert refusal(zipped(safe), max_side=40).code == "image_too_large"
    assert not any(temporary.iterdir())


def test_pixels_are_surveyed_once_until_the_file_changes(tmp_path, scene_of, monkeypatch):
    surveyed, survey = [], surveys.survey
    monkeypatch.setattr(surveys, "survey", lambda bands: surveyed.append(bands) or survey(bands))
    path = optical_tiff(tmp_path / "a.tif")
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(scene_of, [path] * 8))) == 1
    assert scene_of(Source(path, bands="nir,red,green,blue")).overview.bands[0] == "nir"
    assert len(surveyed) == 1
    optical_tiff(path, date="2020-02-02")
    assert scene_of(path).asset.date == "2020-02-02"


def test_inputs_are_left_as_they_were(safe, scene_of):
    def contents():
        return {path: path.read_bytes() for path in safe.rglob("*") if path.is_file()}

    before = contents()
    scene_of(safe).read()
    assert contents() == before
