"""The USGS's Landsat 1 to 9, at Level-1 and Level-2."""

import datetime as dt
import math
import re
from collections.abc import Mapping

from satquery.sources.bands import NUMBERING
from satquery.sources.doubt import Option
from satquery.sources.products.provider import (
    Mask,
    Metadata,
    Product,
    Provider,
    Scale,
    Sensor,
    any_bit,
    find_word,
    finite,
    scale_in_metadata,
)

LEVEL_2, _OLI_LEVEL_1 = (2.75e-5, -0.2), (2e-5, -0.1)
KELVIN = (0.00341802, 149.0)  # of Level-2's surface temperature
# Those that are no band of the image. Of Landsat 7's two gains, the low one does not saturate.
THERMAL_FILES = r"st_b(6|10)|b6_vcid_1|(?<=\d{11}_)b61|lwir(11)?"
ABOVE_BLACK = 4500  # both 16-bit scales put black at 5,000 or more
_OLD_NAME = r"l[457]\d{6,7}_\d{11}"
_THERMAL = {"oli": ("b10", "b11"), "tm": ("b6",), "mss_1_to_3": ("b8",)}
_THERMAL_WORDS = r"st_b(6|10)|b6_vcid_[12]|lwir(11|12)?"
# KEY = value, "KEY": "value" and <KEY>value, as the three forms of the MTL file write them.
_ENTRY = re.compile(r'(?<![\w/])([A-Z][A-Z0-9_]{1,60})(?: = |": ?|>)"?([^"<,\r\n]*)')
_RANGE_KEYS = (
    ("RADIANCE_MINIMUM_BAND_", "RADIANCE_MAXIMUM_BAND_", "QUANTIZE_CAL_MIN_BAND_", "QUANTIZE_CAL_MAX_BAND_"),
    ("LMIN_BAND", "LMAX_BAND", "QCALMIN_BAND", "QCALMAX_BAND"),  # until 2012
)
# Above the air, in W/m²/µm, by scanner, mission and band. From Chander, Markham and Helder (2009).
_SUNLIGHT: dict[tuple[str, str], dict[int, float]] = {
    ("MSS", "1"): {4: 1823, 5: 1559, 6: 1276, 7: 880.1},
    ("MSS", "2"): {4: 1829, 5: 1539, 6: 1268, 7: 886.6},
    ("MSS", "3"): {4: 1839, 5: 1555, 6: 1291, 7: 887.9},
    ("MSS", "4"): {1: 1827, 2: 1569, 3: 1260, 4: 866.4},
    ("MSS", "5"): {1: 1824, 2: 1570, 3: 1249, 4: 853.4},
    ("TM", "4"): {1: 1983, 2: 1795, 3: 1539, 4: 1028, 5: 219.8, 7: 83.49},
    ("TM", "5"): {1: 1983, 2: 1796, 3: 1536, 4: 1031, 5: 220, 7: 83.44},
    ("TM", "7"): {1: 1997, 2: 1812, 3: 1533, 4: 1039, 5: 230.8, 7: 84.9, 8: 1362},
}
# K1 and K2 of band 6, from the same paper, for the older files that do not give them.
_PLANCK = {"4": (671.62, 1284.30), "5": (607.76, 1260.56), "7": (666.09, 1282.71)}


def _sensor(mission: int, letters: str, numbering: str, suffix: str = "") -> Sensor:
    short = rf"l[{letters}]0{mission}|l[{letters}]{mission}\d{{13}}[a-z]{{3}}\d\d"
    return Sensor(f"Landsat {mission}", "optical", rf"{short}|landsat[ _-]?0?{mission}{suffix}", numbering)


def _metadata(content: bytes) -> Metadata:
    # A Level-2 file repeats the keys of its Level-1 source further down, so the first value of each key counts.
    entries = dict(reversed(_ENTRY.findall(content.decode(errors="replace"))))
    # A band that the scanner lost has NULL for its factors.
    values = {key: value.strip() for key, value in entries.items() if value.strip() != "NULL"}
    at_surface = values.get("PROCESSING_LEVEL", "").startswith("L2")
    sun = 1 if at_surface else math.sin(math.radians(finite(values.get("SUN_ELEVATION", "90"))))
    date = values.get("DATE_ACQUIRED") or values.get("ACQUISITION_DATE", "")
    factors = {band: _linear(values, "REFLECTANCE", band) or _by_radiance(values, band, date) for band in range(1, 10)}
    return Metadata(
        product=f"{values.get('LANDSAT_PRODUCT_ID', '')} {values['SPACECRAFT_ID']} {values.get('SENSOR_ID', '')}",
        date=date,
        reflectance={f"b{band}": (each[0] / sun, each[1] / sun) for band, each in factors.items() if each and sun > 0},
        thermal={} if at_surface else _thermal_factors(values),
    )


def _thermal_factors(values: Mapping[str, str]) -> dict[str, tuple[float, ...]]:
    usual = None if "MSS" in values.get("SENSOR_ID", "") else _PLANCK.get(values["SPACECRAFT_ID"][-1:])
    found = {}
    for band in ("6", "6_VCID_1", "61", "6_VCID_2", "62") if usual else ("10",):
        given = [values.get(f"K{number}_CONSTANT_BAND_{band}") for number in (1, 2)]
        planck = [finite(each) for each in given if each] if all(given) else usual
        if planck and (radiance := _by_range(values, band) or _linear(values, "RADIANCE", band)):
            found["b" + band.replace("_VCID_", "")] = (*radiance, *planck)
    return found


def thermal_number(title: str, label: str | None, sensor: Sensor | None) -> str | None:
    """Which Level-1 thermal band it may be. Landsat 8's band 11 is left out, as stray light spoils it."""
    if gain := find_word(r"b6_vcid_[12]|(?<=\d{11}_)b6[12]", title):
        return f"b6{gain[-1]}"
    numbers = _THERMAL.get(sensor.numbering, ())[:1] if sensor and sensor.numbering else ("b6", "b10")
    return label if label in numbers else None


def _linear(values: Mapping[str, str], quantity: str, band: int | str) -> tuple[float, float] | None:
    if (gain := values.get(f"{quantity}_MULT_BAND_{band}")) is None:
        return None
    return finite(gain), finite(values[f"{quantity}_ADD_BAND_{band}"])


def _by_radiance(values: Mapping[str, str], band: int, date: str) -> tuple[float, float] | None:
    """Files from before the collections give only radiance, which is divided by the sunlight of that day."""
    scanner = "MSS" if "MSS" in values.get("SENSOR_ID", "") else "TM"
    sunlight = _SUNLIGHT.get((scanner, values["SPACECRAFT_ID"][-1:]), {}).get(band)
    # The range comes first, as the gain is rounded to as few as two digits.
    radiance = _by_range(values, band) or _linear(values, "RADIANCE", band)
    if not (sunlight and radiance and date and "SUN_ELEVATION" in values):
        return None
    day = dt.date.fromisoformat(date).timetuple().tm_yday
    distance = 1 - 0.01672 * math.cos(math.tau * (day - 4) / 365.25)  # from the sun, which is nearest on 4 January
    factor = math.pi * distance**2 / sunlight
    return radiance[0] * factor, radiance[1] * factor


def _by_range(values: Mapping[str, str], band: int | str) -> tuple[float, float] | None:
    for keys in _RANGE_KEYS:
        if all(f"{key}{band}" in values for key in keys):
            low, high, first, last = (finite(values[f"{key}{band}"]) for key in keys)
            gain = (high - low) / (last - first)
            return gain, low - gain * first
    return None


def _label(stem: str) -> str | None:
    """Until 2012, band 1 was B10, and the thermal band's two gains were B61 and B62."""
    old = re.fullmatch(rf"{_OLD_NAME}_b(\d)0", stem, re.IGNORECASE)
    return f"b{old[1]}" if old else None


def _layout(product: Product) -> tuple[str, ...] | None:
    numbering = product.sensor.numbering if product.sensor else None
    if numbering in ("mss_1_to_3", "mss_4_and_5") and len(product.labels) == 4:
        return tuple(NUMBERING[numbering].values())
    return None


def _is_thermal(product: Product) -> bool:
    numbers = _THERMAL.get(product.sensor.numbering or "", ()) if product.sensor else ()
    return all(
        product.labels[index] in numbers or find_word(_THERMAL_WORDS, product.titles[index])
        for index in product.optical
    )


def _scale(product: Product) -> Scale | None:
    if not product.optical:
        return None
    if _is_thermal(product):
        return Scale("raw", "It is a thermal band, which holds temperature and not reflectance.")
    is_landsat = product.sensor is not None and product.sensor.name.startswith("Landsat")
    if not product.holds_counts:
        return None
    if is_landsat and product.says(r"(sr|toa)_band\d"):  # these come with the Level-1 file's name and metadata
        return Scale("reflectance", "Named as Landsat Collection 1 reflectance: {formula}.", 1e-4)
    found = scale_in_metadata(product) if is_landsat else None
    # A copy that was rescaled would come out far below black.
    if found and (product.middle * found.scale + found.offset)[product.optical].min() > -0.07:
        return found
    if product.declares_scale or product.middle[product.optical].min() <= ABOVE_BLACK:
        return None
    if product.says(r"l2s[pr]|sr_b\d"):
        return Scale("reflectance", "Named as Landsat Collection 2 surface reflectance: {formula}.", *LEVEL_2)
    if is_landsat and product.says(r"l1(tp|gt|gs)|l[co]8\d{13}[a-z]{3}\d\d"):
        return _without_metadata(product)
    return None


def _without_metadata(product: Product) -> Scale:
    """Level-1 counts of Landsat 8 and 9 have one scale, which must be divided by the sine of the sun's height."""
    scale, offset = _OLI_LEVEL_1
    if product.date and product.latitude is not None and (sun := _sun_at_pass(product.date, product.latitude)) > 0.1:
        why = "Named as Landsat Level-1, with the sun's height worked out from its date and place: {formula}."
        return Scale("reflectance", why, scale / sun, offset / sun)
    why = "Assumed for Landsat Level-1, without the sun's angle: {formula}."
    doubt = "The sun's angle is unknown, so reflectance is too low; add the product's MTL file."
    suns = {degrees: math.sin(math.radians(degrees)) for degrees in (90, 60, 45, 30)}
    options = tuple(
        Option(f"counts under a sun {degrees}° high", {"scale": scale / sun, "offset": offset / sun})
        for degrees, sun in suns.items()
    )
    return Scale("reflectance", why, scale, offset, doubt=doubt, options=options)


def _sun_at_pass(date: str, latitude: float) -> float:
    """The sine of its height. The orbit is tilted by 8.2°, and crosses the equator at 10:12 local mean time."""
    day, north = dt.date.fromisoformat(date).timetuple().tm_yday, math.radians(latitude)
    season = math.tau * (day - 81) / 365.25
    declination = math.asin(math.sin(math.radians(23.44)) * math.sin(season))
    fast = 9.87 * math.sin(2 * season) - 7.53 * math.cos(season) - 1.5 * math.sin(season)  # minutes, of a sundial
    drift = math.asin(max(-1, min(math.tan(north) * math.tan(math.radians(8.2)), 1)))
    hour = math.radians(15 * (10.2 + fast / 60 - 12)) + drift
    return math.sin(north) * math.sin(declination) + math.cos(north) * math.cos(declination) * math.cos(hour)


PROVIDER = Provider(
    sensors=(
        # Landsat 4 and 5 carried the older scanner, MSS, beside TM, and numbered its bands anew.
        Sensor("Landsat", "optical", r"landsat[ _]1-5", "mss_4_and_5"),
        *(_sensor(mission, "m", "mss_4_and_5", "[ _-]mss") for mission in (4, 5)),
        # Without the word MSS, landsat_1 and landsat_2 are more often someone's two dates.
        *(_sensor(mission, "m", "mss_1_to_3", "[ _-]mss") for mission in (1, 2, 3)),
        *(_sensor(mission, "co", "oli") for mission in (9, 8)),
        _sensor(7, "e", "tm"),
        *(_sensor(mission, "t", "tm") for mission in (5, 4)),
        Sensor("Landsat", "optical", r"landsat"),
    ),
    extras=r"qa|bqa|st|vcid|[sv][az]a|gm_b\d|sr_aerosol|bt_band\d+|(?<=\d{11}_)b6[12]",
    label=_label,
    layout=_layout,
    metadata_file=r"(.*_)?MTL\.(txt|xml|json)",
    metadata=_metadata,
    scale=_scale,
    masks=(
        Mask("qa_pixel", any_bit(1, 2, 3), any_bit(4), blank=(0, 1)),  # dilated cloud, cirrus and cloud
        Mask("pixel_qa", any_bit(5), any_bit(3), blank=(0, 1)),  # Collection 1
    ),
)
