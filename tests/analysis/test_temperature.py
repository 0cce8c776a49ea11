"""Temperature from each kind of file, against the providers' formulas."""

import numpy as np
import pytest

from satquery import Source
from tests.scenes import SPECTRUM, optical, write_tiff
from tests.selections import WATER

KELVIN = np.random.default_rng(0).normal(305, 2, (64, 64)) - 15 * (np.arange(64) < 16)[:, None]
CELSIUS = KELVIN - 273.15
ST = ((KELVIN - 149) / 0.00341802).round().astype("uint16")
SR = ((optical("forest", "water", bands=SPECTRUM) / 1e4 + 0.2) / 2.75e-5).astype("uint16")
OLI, TM = (2, 3, 4, 5, 6, 7), (1, 2, 3, 4, 5, 7)
TEMPERATURE = {"name": "temperature"}


def level_2(folder, name="LC08_L2SP_190026_20210615_20210622_02_T1", numbers=OLI, thermal="ST_B10"):
    for number, band in zip(numbers, SR, strict=True):
        write_tiff(folder / f"{name}_SR_B{number}.TIF", band, nodata=0)
    if thermal:
        write_tiff(folder / f"{name}_{thermal}.TIF", np.uint16(ST * (np.arange(64) < 48)))  # with a gap of its own
        write_tiff(folder / f"{name}_ST_QA.TIF", ST // 100)
    return folder


def level_1(folder, mission, band, gain, add, k1, k2, *, stated=True):
    name = f"L{'C' if mission == 8 else 'T' if mission == 5 else 'E'}0{mission}_L1TP_190026_20110615_20210622_02_T1"
    lines = [f'SPACECRAFT_ID = "LANDSAT_{mission}"', "DATE_ACQUIRED = 2011-06-15", "SUN_ELEVATION = 90"]
    for number, values in zip(OLI if mission == 8 else TM, SR, strict=True):
        write_tiff(folder / f"{name}_B{number}.TIF", values)
        lines += [f"REFLECTANCE_MULT_BAND_{number} = 2.75e-5", f"REFLECTANCE_ADD_BAND_{number} = -0.2"]
    counts = ((k1 / np.expm1(k2 / KELVIN) - add) / gain).round()
    write_tiff(folder / f"{name}_B{band}.TIF", counts.astype("uint16" if mission == 8 else "uint8"))
    lines += [f"RADIANCE_MULT_BAND_{band} = {gain}", f"RADIANCE_ADD_BAND_{band} = {add}"]
    lines += [f"K1_CONSTANT_BAND_{band} = {k1}", f"K2_CONSTANT_BAND_{band} = {k2}"] * stated
    (folder / f"{name}_MTL.txt").write_text("\n".join(lines))
    return folder


@pytest.mark.parametrize("product", [(), ("LT05_L2SP_190026_20110615_20210622_02_T1", TM, "ST_B6")])
def test_level_2_has_surface_temperature_and_no_other_figure_changes(ask, tmp_path, product):
    folder = level_2(tmp_path / "with", *product)
    found = ask(folder, measure="mean", index=TEMPERATURE)
    assert found.value == pytest.approx(CELSIUS[:, :48].mean(), abs=0.01)
    assert (found.unit, found.method) == ("°C", "the surface temperature")
    lake = ask(folder, measure="mean", index=TEMPERATURE, where=WATER)
    assert lake.value == pytest.approx(CELSIUS[:16, :48].mean(), abs=0.05)
    without = level_2(tmp_path / "without", *product[:2], thermal=None)
    for query in ({"where": WATER}, {"measure": "mean", "index": {"name": "ndvi"}}):
        assert ask(folder, **query).value == ask(without, **query).value
    assert "needs a thermal band" in ask(without, measure="mean", index=TEMPERATURE).answer


@pytest.mark.parametrize(
    ("factors", "stated"),
    [
        ((8, "10", 3.342e-4, 0.1, 774.8853, 1321.0789), True),
        ((7, "6_VCID_1", 0.067087, -0.06709, 666.09, 1282.71), True),
        ((5, "6", 0.055375, 1.18243, 607.76, 1260.56), False),
    ],
)
def test_level_1_has_brightness_temperature(ask, tmp_path, factors, stated):
    folder = level_1(tmp_path / "first", *factors, stated=stated)
    found = ask(folder, measure="mean", index=TEMPERATURE)
    assert found.value == pytest.approx(CELSIUS.mean(), abs=0.02) and "brightness temperature" in found.method
    mixed = ask(folder, level_2(tmp_path / "second"), measure="mean", index=TEMPERATURE | {"on": "difference"})
    assert mixed.status == "cannot" and "same product" in mixed.answer


@pytest.mark.parametrize(
    ("prefix", "name", "optics", "heat", "kind"),
    [
        ("SR_B", "ST_B10", SR, ST, "surface"),
        ("SR_B", "ST_B10", SR * 2.75e-5 - 0.2, KELVIN, "surface"),
        ("B", "B10", SR * 2.75e-5 - 0.2, KELVIN, "brightness"),
    ],
)
def test_earth_engine_exports(ask, tmp_path, prefix, name, optics, heat, kind):
    names = [*(f"{prefix}{number}" for number in (1, *OLI)), name]
    path = write_tiff(tmp_path / "export.tif", np.float32([optics[0], *optics, heat]), names)
    found = ask(path, measure="mean", index=TEMPERATURE)
    assert found.value == pytest.approx(CELSIUS.mean(), abs=0.01) and kind in found.method


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("LC08_L2SP_190026_20210615_20210622_02_T1_ST_B10.TIF", ST, {}),
        ("lst.tif", np.float32(KELVIN), {}),
        ("heat_celsius.tif", np.float32(CELSIUS), {}),
        ("MOD11A1_LST_Day_1km.tif", np.uint16((KELVIN * 50).round()), {"scale": 0.02}),
    ],
)
def test_one_band_that_proves_its_units(ask, tmp_path, name, values, options):
    found = ask(write_tiff(tmp_path / name, values, **options), measure="mean", index=TEMPERATURE)
    assert found.value == pytest.approx(CELSIUS.mean(), abs=0.01)


@pytest.mark.parametrize(("name", "values", "choice"), [("lst.tif", CELSIUS, 1), ("height.tif", KELVIN, 0)])
def test_units_that_are_not_proved_are_asked_for(ask, tmp_path, name, values, choice):
    path = write_tiff(tmp_path / name, np.float32(values))
    declined = ask(path, measure="mean", index=TEMPERATURE)
    assert (declined.status, declined.value) == ("cannot", None)
    told = ask(Source(path, **declined.choices[choice].corrections), measure="mean", index=TEMPERATURE)
    assert told.value == pytest.approx(CELSIUS.mean(), abs=0.01)
