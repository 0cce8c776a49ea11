"""Each provider's products, laid out as they are delivered."""

import json

import numpy as np
import pytest
from PIL import Image

from satquery.sources.evidence import date_in_name
from satquery.sources.source import Source
from tests.scenes import BANDS, SPECTRUM, landscape, optical, radar, write_tiff

TRUTH = dict(zip(SPECTRUM, optical("forest", "water", bands=SPECTRUM) / 10_000, strict=True))
TRUTH |= {"coastal": TRUTH["blue"] * 0.9, "edge": TRUTH["nir"] * 0.8}
MSI = {"B02": "blue", "B03": "green", "B04": "red", "B08": "nir"}
TM = dict(zip((1, 2, 3, 4, 5, 7), SPECTRUM, strict=True))
OLI = dict(enumerate(("coastal", *SPECTRUM), 1))
WARM = np.random.default_rng(0).normal(43_000, 300, (64, 64))
PERIOD = "2023-05-09-00_00_2023-05-09-23_59"
PLANET = "20220811_094512_37_2465_3B"


def files(folder, layers, dtype="uint16"):
    for name, values in layers.items():
        write_tiff(folder / f"{name}.tif", values.astype(dtype))
    return folder


def stack(path, layers, dtype="uint16"):
    return write_tiff(path, np.stack(list(layers.values())).astype(dtype), list(layers))


def quarters(*codes, dtype="uint8"):
    return np.repeat(np.array(codes, dtype), 1024).reshape(64, 64)


def surface(numbers):
    return {f"SR_B{number}": (TRUTH[name] + 0.2) / 2.75e-5 for number, name in numbers.items()}


def assert_true_reflectance(scene, tolerance=2e-4):
    assert scene.asset.units == "reflectance"
    for name in ("green", "red", "nir"):
        np.testing.assert_allclose(scene.read().band(name), TRUTH[name], atol=tolerance)


def assert_cloud_then_shadow(scene):
    pixels = scene.read()
    np.testing.assert_array_equal(pixels.cloud, quarters(1, 1, 0, 0))
    np.testing.assert_array_equal(pixels.shadow, quarters(0, 1, 0, 0))


@pytest.mark.parametrize(("baseline", "offset"), [("N0301", 0), ("N0400", 1000), ("N0511", 1000)])
def test_the_baseline_in_a_sentinel_2_name_gives_the_offset(tmp_path, scene_of, baseline, offset):
    folder = (
        tmp_path / f"S2A_MSIL2A_20220301T104021_{baseline}_R008_T31TFN_20220301T140000.SAFE/GRANULE/a/IMG_DATA/R10m"
    )
    files(folder, dict(zip(MSI, optical("soil") + offset, strict=True)))
    scene = scene_of(Source(sorted(folder.iterdir())))
    np.testing.assert_allclose(scene.read().data, optical("soil") / 10_000, atol=1e-5)
    assert not scene.asset.warnings


def test_a_copy_without_the_offset_may_keep_its_name(tmp_path, scene_of):
    name = "S2A_MSIL2A_20220301T104021_N0400_R008_T31TFN.tif"
    assert_true_reflectance(scene_of(write_tiff(tmp_path / name, optical("forest", "water"), BANDS)))


@pytest.mark.parametrize("bands", [BANDS, tuple(MSI), None], ids=str)
def test_sentinel_2_metadata_beside_a_stack(tmp_path, scene_of, bands):
    offsets = "".join(f'<RADIO_ADD_OFFSET band_id="{band}">-1000</RADIO_ADD_OFFSET>' for band in range(13))
    (tmp_path / "MTD_MSIL1C.xml").write_text(f"<a>{offsets}</a>")
    write_tiff(tmp_path / "clip.tif", optical("soil") + 1000, bands)
    np.testing.assert_allclose(scene_of(tmp_path).read().data, optical("soil") / 10_000, atol=1e-5)


def test_early_sentinel_2_names_start_with_the_processing_date():
    assert (
        date_in_name("S2A_OPER_PRD_MSIL1C_PDMC_20160504T214803_R008_V20160428T104500_20160428T104500") == "2016-04-28"
    )
    assert date_in_name("S2A_OPER_MSI_L1C_TL_SGS__20160504T142000_A004500_T31TFN_B04.jp2") is None


@pytest.mark.parametrize("form", ["txt", "json", "xml"])
@pytest.mark.parametrize(
    ("mission", "numbers", "extras"),
    [
        ("LM02", dict(enumerate(("green", "red", "edge", "nir"), 4)), ()),
        ("LM04", dict(enumerate(("green", "red", "edge", "nir"), 1)), ()),
        ("LT05", TM, ("B6", "QA_RADSAT")),
        ("LE07", TM, ("B6_VCID_1", "B6_VCID_2", "GM_B4", "VZA")),
    ],
)
def test_landsat_level_1(tmp_path, scene_of, mission, numbers, extras, form):
    name = f"{mission}_L1TP_196028_20000801_20200917_02_T1"
    layers = {f"{name}_B{number}": np.round((TRUTH[band] * 0.5 + 0.004) / 0.001) for number, band in numbers.items()}
    files(tmp_path, layers | {f"{name}_{extra}": WARM / 300 for extra in extras}, "uint8")
    entries = {"LANDSAT_PRODUCT_ID": name, "SPACECRAFT_ID": f"LANDSAT_{mission[3]}", "SUN_ELEVATION": "30.0"}
    for number in numbers:
        entries |= {f"REFLECTANCE_MULT_BAND_{number}": "1.0E-03", f"REFLECTANCE_ADD_BAND_{number}": "-0.004"}
    texts = {
        "txt": "\n".join(f"  {key} = {value}" for key, value in entries.items()),
        "json": json.dumps({"LANDSAT_METADATA_FILE": entries}),
        "xml": "\n".join(f"<{key}>{value}</{key}>" for key, value in entries.items()),
    }
    (tmp_path / f"{name}_MTL.{form}").write_text(texts[form])
    scene = scene_of(tmp_path)
    assert scene.asset.sensor == f"Landsat {mission[3]}"
    assert_true_reflectance(scene, 2e-3)


def test_landsat_level_2_with_its_extra_files(tmp_path, scene_of):
    name = "LC09_L2SP_196028_20230801_20230803_02_T1"
    layers = surface(OLI) | dict.fromkeys(("ST_B10", "ST_EMIS", "SR_QA_AEROSOL", "QA_RADSAT"), WARM)
    layers["QA_PIXEL"] = quarters(22280, 23888, 21824, 21952, dtype="uint16")
    files(tmp_path, {f"{name}_{key}": values for key, values in layers.items()})
    Image.fromarray(landscape()[0]).save(tmp_path / f"{name}_thumb_small.jpeg")
    assert_true_reflectance(scene_of(tmp_path))
    assert_cloud_then_shadow(scene_of(tmp_path))


@pytest.mark.parametrize("name", ["LC08_L2SP_196028_ST_B10", "LT05_L2SP_196028_ST_B6", "LC08_L1TP_196028_B11"])
def test_temperature_is_not_reflectance(tmp_path, scene_of, name):
    asset = scene_of(write_tiff(tmp_path / f"{name}.TIF", WARM.astype("uint16"))).asset
    assert asset.units == "raw"
    assert "temperature" in asset.evidence["units"]


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("a", surface(TM) | {"ST_B6": WARM}),
        ("a", surface(OLI) | {"SR_QA_AEROSOL": WARM / 400, "ST_B10": WARM}),
        ("a", surface(OLI)),
        ("a", surface({number: TM[number] for number in (1, 2, 3, 4)})),
        ("a", surface({number: OLI[number] for number in (1, 2, 3, 4, 5)})),
        ("LE07_196028_20010801", surface({number: TM[number] for number in (1, 2, 3, 4, 5)})),
        (
            "20190801T104021_20190801T104500_T31TFN",
            {f"B{n}": TRUTH[band] * 1e4 for n, band in enumerate(("coastal", *BANDS[:3], *["edge"] * 3, "nir"), 1)},
        ),
    ],
)
def test_earth_engine_band_numbers(tmp_path, scene_of, name, layers):
    assert_true_reflectance(scene_of(stack(tmp_path / f"{name}.tif", layers)))


def test_earth_engine_landsat_5_at_the_top_of_the_atmosphere(tmp_path, scene_of):
    layers = {f"B{number}": TRUTH[TM[number]] if number in TM else WARM / 145 for number in range(1, 8)}
    assert_true_reflectance(scene_of(stack(tmp_path / "a.tif", layers, "float32")))


@pytest.mark.parametrize(("name", "bands"), [("a", "RGBN"), ("m_4207148_nw_19_060_20210904", None)])
def test_naip(tmp_path, scene_of, name, bands):
    values = np.concatenate([landscape(), landscape(seed=1)[:1]])
    asset = scene_of(write_tiff(tmp_path / f"{name}.tif", values, bands)).asset
    assert (asset.bands, asset.basis["bands"]) == (["red", "green", "blue", "nir"], "read")


@pytest.mark.parametrize("blank", [0, np.nan])
def test_an_empty_mask_is_no_mask(tmp_path, scene_of, blank):
    layers = {number: TRUTH[name] * 1e4 for number, name in MSI.items()} | {"QA60": np.full((64, 64), blank)}
    scene = scene_of(stack(tmp_path / "a.tif", layers, "float32"))
    assert (scene.read().cloud, scene.bands, scene.asset.warnings) == (None, BANDS, [])
    assert_cloud_then_shadow(scene_of(stack(tmp_path / "b.tif", layers | {"SCL": quarters(9, 3, 4, 6)}, "float32")))


def test_qa60_marks_no_shadow(tmp_path, scene_of):
    layers = {number: TRUTH[name] * 1e4 for number, name in MSI.items()}
    pixels = scene_of(stack(tmp_path / "a.tif", layers | {"QA60": quarters(1024, 0, 0, 0, dtype="uint16")})).read()
    assert (pixels.cloud.mean(), pixels.shadow) == (0.25, None)


@pytest.mark.parametrize(("product", "numbers"), [("L30", (2, 3, 4, 5)), ("S30", (2, 3, 4, "8A"))])
def test_hls(tmp_path, scene_of, product, numbers):
    name = f"HLS.{product}.T31TFN.2023213T104021.v2.0"
    layers = {f"{name}.B{number:0>2}": TRUTH[band] * 1e4 for number, band in zip(numbers, BANDS, strict=True)}
    files(tmp_path, layers | {f"{name}.SZA": WARM / 10}, "int16")
    write_tiff(tmp_path / f"{name}.Fmask.tif", quarters(66, 72, 96, 255))
    Image.fromarray(landscape()[0]).save(tmp_path / f"{name}.jpg")
    assert scene_of(tmp_path).asset.date == "2023-08-01"
    assert_true_reflectance(scene_of(tmp_path))
    assert_cloud_then_shadow(scene_of(tmp_path))


@pytest.mark.parametrize("bands", [BANDS, ("coastal", "blue", "green", "green", "red", "red", "edge", "nir")], ids=len)
def test_planetscope_order(tmp_path, scene_of, bands):
    values = np.stack([TRUTH[name] * 1e4 for name in bands]).astype("uint16")
    write_tiff(tmp_path / f"{PLANET}_AnalyticMS_SR_clip.tif", values, photometric="rgb")
    write_tiff(tmp_path / f"{PLANET}_AnalyticMS_clip.tif", values * 3)
    write_tiff(tmp_path / f"{PLANET}_AnalyticMS_DN_udm_clip.tif", quarters(0, 0, 0, 0))
    mask = np.zeros((8, 64, 64), "uint8")
    mask[0], mask[2], mask[5], mask[6] = quarters(0, 0, 1, 1), quarters(0, 1, 0, 0), quarters(1, 0, 0, 0), 90
    write_tiff(tmp_path / f"{PLANET}_udm2_clip.tif", mask)
    assert_true_reflectance(scene_of(tmp_path))
    assert_cloud_then_shadow(scene_of(tmp_path))


def test_planetscope_radiance_needs_its_metadata(tmp_path, scene_of):
    factors = (2e-5, 2.2e-5, 2.5e-5, 3.7e-5)
    counts = np.stack([TRUTH[name] / factor for name, factor in zip(BANDS, factors, strict=True)]).astype("uint16")
    asset = scene_of(write_tiff(tmp_path / f"{PLANET}_AnalyticMS.tif", counts, photometric="rgb")).asset
    assert (asset.bands, asset.units) == (list(BANDS), "raw")
    entry = "<b><bandNumber>{}</bandNumber><reflectanceCoefficient>{}</reflectanceCoefficient></b>"
    entries = "".join(entry.format(*each) for each in enumerate(factors, 1))
    (tmp_path / f"{PLANET}_AnalyticMS_metadata.xml").write_text(f"<a>{entries}</a>")
    assert_true_reflectance(scene_of(tmp_path))


@pytest.mark.parametrize(
    ("flag", "store"), [("a", lambda db: 10 ** (db / 20)), ("p", lambda db: 10 ** (db / 10)), ("d", lambda db: db)]
)
def test_asf_rtc(tmp_path, scene_of, flag, store):
    name, truth = f"S1A_IW_20230801T173000_DVP_RTC30_G_g{flag}uned_B012", radar("forest", "water")
    layers = dict(zip(("VV", "VH"), store(truth), strict=True)) | dict.fromkeys(("dem", "ls_map", "area"), WARM)
    files(tmp_path, {f"{name}_{key}": values for key, values in layers.items()}, "float32")
    Image.fromarray(landscape()[0]).save(tmp_path / f"{name}.png")
    scene = scene_of(tmp_path)
    np.testing.assert_allclose(scene.read().data, truth, atol=1e-3)
    assert "ASF" in scene.asset.evidence["units"]


@pytest.mark.parametrize(("dtype", "full"), [("uint8", 255), ("uint16", 65535), ("float32", 1)])
def test_copernicus_browser(tmp_path, scene_of, dtype, full):
    held = quarters(1, 1, 1, 0) * float(full)
    layers = {
        f"{PERIOD}_Sentinel-2_L2A_{number}_(Raw)": np.stack([TRUTH[name] * full, held]) for number, name in MSI.items()
    }
    files(
        tmp_path, layers | {f"{PERIOD}_Sentinel-2_L2A_{view}": landscape(64) for view in ("True_color", "SWIR")}, dtype
    )
    pixels = scene_of(tmp_path).read()
    assert (pixels.bands, pixels.units, pixels.valid.mean()) == (BANDS, "reflectance", 0.75)
    np.testing.assert_allclose(pixels.band("nir")[:48], TRUTH["nir"][:48], atol=5e-3)


@pytest.mark.parametrize("raw", ["(Raw)", "Raw"])
def test_copernicus_browser_radar(tmp_path, scene_of, raw):
    names = [f"{PERIOD}_Sentinel-1_AWS-IW-VVVH_IW_VV_VH_{band}_{raw}" for band in ("VV", "VH")]
    files(tmp_path, dict(zip(names, radar(decibels=False), strict=True)), "float32")
    np.testing.assert_allclose(scene_of(tmp_path).read().data, radar(), atol=1e-3)
    assert scene_of(tmp_path / f"{names[1]}.tif").bands == ("vh",)


def test_a_second_landsat_image_is_not_from_landsat_2(tmp_path, scene_of):
    assert_true_reflectance(scene_of(stack(tmp_path / "landsat_2.tif", surface(OLI))))
