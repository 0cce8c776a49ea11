"""Level-1 products from before the collections, whose MTL files give radiance and no reflectance."""

import numpy as np
import pytest

from tests.scenes import SPECTRUM, optical, write_tiff

NUMBERS = (1, 2, 3, 4, 5, 7)
SUNLIGHT = np.array([1997, 1812, 1533, 1039, 230.8, 84.9])
HIGHEST = np.array([191.6, 196.5, 152.9, 241.1, 31.06, 10.8])
FORMS = {
    "gains": ("LE71900262002185EDC00_B{}", "RADIANCE_MULT_BAND_{n} = {gain}\nRADIANCE_ADD_BAND_{n} = {bias}"),
    "ranges": (
        "LE71900262002185EDC00_B{}",
        "RADIANCE_MAXIMUM_BAND_{n} = {high}\nRADIANCE_MINIMUM_BAND_{n} = -1\n"
        "QUANTIZE_CAL_MAX_BAND_{n} = 255\nQUANTIZE_CAL_MIN_BAND_{n} = 1",
    ),
    "before 2012": (
        "L71190026_02620020704_B{}0",
        "LMAX_BAND{n} = {high}\nLMIN_BAND{n} = -1\nQCALMAX_BAND{n} = 255.0\nQCALMIN_BAND{n} = 1.0",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_radiance_becomes_reflectance(tmp_path, scene_of, form):
    (name, entry), old = FORMS[form], form == "before 2012"
    truth = optical("forest", "water", bands=SPECTRUM) / 1e4
    lines = [f'SPACECRAFT_ID = "{"Landsat7" if old else "LANDSAT_7"}"', 'SENSOR_ID = "ETM"', "SUN_ELEVATION = 30"]
    lines.append(f"{'ACQUISITION_DATE' if old else 'DATE_ACQUIRED'} = 2002-07-04")  # 1.0167 AU from the sun
    for n, band, sunlight, high in zip(NUMBERS, truth, SUNLIGHT, HIGHEST, strict=True):
        gain, radiance = (high + 1) / 254, band * sunlight * 0.5 / (np.pi * 1.0167**2)
        write_tiff(tmp_path / f"{name.format(n)}.TIF", ((radiance + 1) / gain + 1).round().astype("uint8"))
        lines.append(entry.format(n=n, high=high, gain=gain, bias=-1 - gain))
    if old:
        write_tiff(tmp_path / "L71190026_02620020704_B61.TIF", np.full((64, 64), 140, "uint8"))
    (tmp_path / "scene_MTL.txt").write_text("\r\n".join(lines))
    scene = scene_of(tmp_path)
    assert (scene.asset.units, scene.asset.date, scene.bands) == ("reflectance", "2002-07-04", SPECTRUM)
    np.testing.assert_allclose(scene.read().data, truth, atol=0.0031)  # half a count


def test_without_an_mtl_the_sun_comes_from_the_date_and_place(tmp_path, scene_of):
    """At 47° north on the equinox, the sun is about 39° high when Landsat passes."""
    truth = optical("forest", "water", bands=SPECTRUM) / 1e4
    for n, band in enumerate(truth * np.sin(np.radians(39)), 2):
        name = f"LC08_L1TP_198027_20210321_20210401_02_T1_B{n}.TIF"
        write_tiff(tmp_path / name, ((band + 0.1) / 2e-5).round().astype("uint16"))
    np.testing.assert_allclose(scene_of(tmp_path).read().data, truth, rtol=0.03, atol=1e-4)
