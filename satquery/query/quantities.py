"""What can be measured in each pixel: a band, an index, or a raster layer's values."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

# The normalised differences that the methods use. They hold on uncalibrated counts too, if roughly.
INDICES = {
    "ndvi": ("nir", "red"),
    "gndvi": ("nir", "green"),
    "ndre": ("nir", "rededge071"),
    "ndwi": ("green", "nir"),
    "mndwi": ("green", "swir16"),
    "ndsi": ("green", "swir16"),
    "ndmi": ("nir", "swir16"),
    "ndbi": ("swir16", "nir"),
    "nbr": ("nir", "swir22"),
}
# By spyndex's symbol. Thermal bands are in kelvin, and radar bands in linear power, wherever a formula has them.
BAND_OF = {
    "A": "coastal", "B": "blue", "G": "green", "R": "red", "RE1": "rededge071", "RE2": "rededge075",
    "RE3": "rededge078", "N": "nir", "N2": "nir08", "WV": "nir09", "S1": "swir16", "S2": "swir22",
    "T": "lwir", "T1": "lwir", "VV": "vv", "VH": "vh", "HH": "hh", "HV": "hv",
}  # fmt: skip
RADAR_BANDS = ("vv", "vh", "hh", "hv")
BANDS = (*(band for band in dict.fromkeys(BAND_OF.values()) if band != "lwir"), "cirrus", "pan", "temperature")
OWN_VALUES = "value"  # of a raster layer, or of an image that is already an index
OF_LAYERS = (OWN_VALUES, "slope", "count", "density")
# What a question may call each, besides its own name and its full name in the catalogue.
SPOKEN = {
    "ndvi": "greenness, vegetation index, veg index, greenest, greener",
    "gndvi": "green ndvi",
    "ndre": "red edge index, normalized difference red edge index",
    "ndwi": "water index",
    "mndwi": "modified water index, modified ndwi",
    "ndsi": "snow index",
    "ndmi": "moisture index",
    "ndbi": "built up index",
    "nbr": "burn ratio, burn index",
    "msi": "moisture stress",
    "nir": "near infrared, near ir",
    "swir16": "swir1, swir 1.6, shortwave infrared 1, first shortwave infrared",
    "swir22": "swir2, swir 2.2, shortwave infrared 2, second shortwave infrared",
    "rededge071": "red edge 1",
    "rededge075": "red edge 2",
    "rededge078": "red edge 3",
    "coastal": "coastal aerosol",
    "pan": "panchromatic",
    "temperature": "temp, lst, land temperature, ground temperature, thermal, hot, hotter, hottest, warm, warmer, "
    "warmest, cold, colder, coldest, cool, cooler, coolest",
}
_SOIL_ADJUSTMENT = 0.5  # Huete's L. The catalogue has one default for L, which is EVI's


class NamedRanges(NamedTuple):
    quantity: str  # whose change they divide
    breaks: tuple[float, ...]
    names: tuple[str, ...]


# The USGS gives these for dNBR, which is the earlier minus the later.
NAMED_RANGES = {
    "burn severity": NamedRanges(
        "nbr",
        (-0.66, -0.44, -0.27, -0.1, 0.1, 0.25),
        (
            "high severity",
            "moderate-high severity",
            "moderate-low severity",
            "low severity",
            "unburnt",
            "low regrowth",
            "high regrowth",
        ),
    )
}


class Formula(NamedTuple):
    title: str
    long_name: str
    text: str
    bands: dict[str, str]  # by their symbols
    constants: dict[str, float]


@cache
def catalogue() -> dict[str, Formula]:
    """spyndex's indices whose bands have names here and whose constants are published, by their names in lower case."""
    spec = find_spec("spyndex")  # only its data is wanted, and importing it takes a tenth of a second
    assert spec and spec.origin
    indices, constants = (
        json.loads(Path(spec.origin).with_name("data").joinpath(name).read_bytes())
        for name in ("spectral-indices-dict.json", "constants.json")
    )
    found: dict[str, Formula] = {}
    for title, index in sorted(indices["SpectralIndices"].items()):
        given = {name: constants.get(name, {}).get("default") for name in index["bands"] if name not in BAND_OF}
        if re.search(r"\(1(\.0)? \+ L\)", index["formula"]):
            given["L"] = _SOIL_ADJUSTMENT
        if None not in given.values():
            bands = {name: BAND_OF[name] for name in index["bands"] if name in BAND_OF}
            # BAI and BaI are two indices, so the second keeps its own spelling.
            formula = Formula(title, index["long_name"], index["formula"], bands, given)
            found[title if title.lower() in found else title.lower()] = formula
    return found


def quantity_named(name: str) -> str:
    """Its spelling in a query."""
    if name.lower() in (*INDICES, *BANDS, *OF_LAYERS):
        return name.lower()
    for spelling in (name, name.lower()):
        if spelling in catalogue():
            return spelling
    raise ValueError(
        f"{name[:40]!r} is no band or index that can be computed; use one such as ndvi, evi, nir, vh or temperature"
    )


def bands_for(name: str) -> tuple[str, ...]:
    if name in INDICES or name in BANDS:
        return INDICES.get(name) or ("lwir" if name == "temperature" else name,)
    return () if name in OF_LAYERS else tuple(dict.fromkeys(catalogue()[name].bands.values()))


def unit_of(name: str) -> str | None:
    return "dB" if name in RADAR_BANDS else {"temperature": "°C", "slope": "°"}.get(name)
