"""Which band is which: the customary orders, and the names that a correction or the labels give."""

import re
from typing import NamedTuple

import numpy as np

from satquery.errors import SatQueryError
from satquery.sources.bands import BAND_NAMES, NUMBERING, guess_numbering, is_number, resolve
from satquery.sources.evidence import CORRECTED, Basis, Belief, product_of
from satquery.sources.products import Sensor, ask_providers
from satquery.sources.products.provider import Numbering, Product
from satquery.sources.source import Source
from satquery.sources.survey import PixelSurvey

# The orders in which bands are usually stacked, by their count.


class Layout(NamedTuple):
    family: str
    names: tuple[str, ...]  # common names, and words of their own for the bands that have none
    either_way: bool = False  # red comes first about as often as blue
    rare: bool = False  # taken only when the spectra plainly refuse the others


_BGR = ("blue", "green", "red")
_BGRN = (*_BGR, "nir")
_EDGE = "rededge071"
_EDGES = (_EDGE, "rededge075", "rededge078")
_SWIR = ("swir16", "swir22")
_B2_TO_B8 = (*_BGR, *_EDGES, "nir")
_BY_RESOLUTION = (*_BGRN, *_EDGES, "nir08", *_SWIR)
_FINEST_FIRST, _AS_TEXT = "Sentinel-2 with the 10 m bands first", "Sentinel-2 sorted as text, with B11 before B2"

# The commonest comes first.
LAYOUTS: dict[int, tuple[Layout, ...]] = {
    3: (
        Layout("colour images", ("red", "green", "blue")),
        Layout("colour infrared", ("nir", "red", "green"), rare=True),
        Layout("green, red and infrared cameras", ("green", "red", "nir"), rare=True),
    ),
    4: (
        Layout("Sentinel-2 and Planet", _BGRN, either_way=True),
        Layout("drones without a blue band", ("green", "red", _EDGE, "nir"), rare=True),
        Layout("drones without a blue band, red edge last", ("green", "red", "nir", _EDGE), rare=True),
        Layout("stacks with infrared first", ("nir", "red", "green", "blue"), rare=True),
    ),
    5: (
        Layout("RapidEye", (*_BGR, _EDGE, "nir"), either_way=True),
        Layout("drones with red edge last", (*_BGRN, _EDGE), either_way=True),
        Layout("stacks with short-wave infrared last", (*_BGRN, "swir16"), rare=True),
        Layout("Landsat 8 and 9", ("coastal", *_BGRN), rare=True),
    ),
    6: (
        Layout("Landsat", (*_BGRN, *_SWIR)),
        Layout("Landsat 8 and 9, bands 1 to 6", ("coastal", *_BGRN, "swir16"), rare=True),
        Layout("Sentinel-2, B2 to B7", (*_BGR, *_EDGES), rare=True),
        Layout("drones with a panchromatic band", ("blue", "green", "pan", "red", _EDGE, "nir"), rare=True),
        Layout("drones with a thermal band", (*_BGR, _EDGE, "nir", "thermal"), either_way=True, rare=True),
        Layout("drones with red edge and thermal last", (*_BGRN, _EDGE, "thermal"), either_way=True, rare=True),
    ),
    7: (
        Layout("Landsat 8 and 9", ("coastal", *_BGRN, *_SWIR)),
        Layout("Landsat 4 to 7", (*_BGRN, "swir16", "thermal", "swir22"), rare=True),
        Layout("Landsat with the thermal band last", (*_BGRN, *_SWIR, "thermal"), rare=True),
        Layout("Sentinel-2, B2 to B8", _B2_TO_B8, rare=True),
    ),
    8: (
        Layout("PlanetScope", ("coastal", "blue", "green_i", "green", "yellow", "red", _EDGE, "nir")),
        Layout("WorldView", ("coastal", "blue", "green", "yellow", "red", _EDGE, "nir", "nir09"), rare=True),
        Layout("Sentinel-2, B1 to B8", ("coastal", *_B2_TO_B8), rare=True),
    ),
    10: (
        Layout("Sentinel-2", (*_B2_TO_B8, "nir08", *_SWIR)),
        Layout(_FINEST_FIRST, _BY_RESOLUTION),
        Layout("Sentinel-2 with B8A last", (*_B2_TO_B8, *_SWIR, "nir08")),
        Layout(_AS_TEXT, (*_SWIR, *_B2_TO_B8, "nir08"), rare=True),
    ),
    12: (
        Layout("Sentinel-2", ("coastal", *_B2_TO_B8, "nir08", "nir09", *_SWIR)),
        Layout("Sentinel-2 with B8A last", ("coastal", *_B2_TO_B8, "nir09", *_SWIR, "nir08")),
        Layout(_FINEST_FIRST, (*_BY_RESOLUTION, "coastal", "nir09")),
        Layout(_AS_TEXT, ("coastal", *_SWIR, *_B2_TO_B8, "nir08", "nir09"), rare=True),
    ),
    13: (
        Layout("Sentinel-2", ("coastal", *_B2_TO_B8, "nir08", "nir09", "cirrus", *_SWIR)),
        Layout(
            "Sentinel-2 with B8A last (the tenth is the dark cirrus band)",
            ("coastal", *_B2_TO_B8, "nir09", "cirrus", *_SWIR, "nir08"),
        ),
        Layout(_FINEST_FIRST, (*_BY_RESOLUTION, "coastal", "nir09", "cirrus")),
        Layout(_AS_TEXT, ("coastal", "cirrus", *_SWIR, *_B2_TO_B8, "nir08", "nir09"), rare=True),
    ),
}


# Which band is which: by correction or by label.

Names = tuple[str, ...]

_SCHEMES = {"msi": "Sentinel-2", "oli": "Landsat 8 and 9", "tm": "Landsat 4 to 7"}


def corrected_bands(survey: PixelSurvey, source: Source, sensor: Sensor | None) -> Belief[Names] | None:
    labels = source.band_labels
    if labels is None:
        return None
    bands = survey.band_set.bands
    alpha = ("alpha",) if len(labels) < len(bands) and has_alpha(survey) else ()
    if len(labels) == 1 and survey.is_grey:
        labels = (*labels, "unknown", "unknown")
    if len(labels) + len(alpha) != len(bands):
        raise SatQueryError(
            "invalid_option",
            f"{source.title} has {len(bands)} band{'s' * (len(bands) > 1)}, but the correction names "
            f"{len(source.band_labels or ())}; name each in order, with unknown for those you do not know.",
        )
    numbering = sensor.numbering if sensor and sensor.numbering else guess_numbering(labels)
    return Belief((*(resolve(label, numbering) for label in labels), *alpha), "corrected", CORRECTED)


def labelled_bands(survey: PixelSurvey, sensor: Sensor | None) -> Belief[Names] | None:
    """The bands as their descriptions or file names give them, or else in the order of the product that is named."""
    product = product_of(survey, sensor)
    if found := _by_label(survey, product):
        return found
    if sensor and not has_alpha(survey) and (layout := ask_providers(lambda provider: provider.layout(product))):
        return Belief(layout, "read", f"It is named as {sensor.name}, whose {len(layout)} bands come in this order.")
    return None


def _by_label(survey: PixelSurvey, product: Product) -> Belief[Names] | None:
    band_set, labels = survey.band_set, product.labels
    numbering = product.sensor.numbering if product.sensor else None
    hint = None if numbering else ask_providers(lambda provider: provider.numbering(product))
    if _only_counts(survey, product, hint.key if hint else numbering):
        return None
    if len(labels) == 1 and is_number(labels[0]) and not numbering and band_set.header.is_picture:
        return None
    basis: Basis = "read"
    why = f"Read from {band_set.labelled_by}."
    if any(map(is_number, labels)) and not numbering:
        if "b8a" in labels:
            hint = Numbering("msi", "only Sentinel-2 has a band 8A")
        numbering, proof = hint or Numbering(guess_numbering(labels))
        if proof:
            why = f"Read from {band_set.labelled_by}; {proof}."
        else:
            basis, why = (
                "assumed",
                f"Assumed: the numbers in {band_set.labelled_by} are those of {_SCHEMES[numbering]}.",
            )
    names = [resolve(label, numbering or "msi") for label in labels]
    if set(names) <= {"unknown", "gray", "alpha"}:
        return None
    if labels[-1] not in BAND_NAMES and has_alpha(survey):
        names[-1] = "alpha"
    return Belief(tuple(names), basis, why)


def _only_counts(survey: PixelSurvey, product: Product, numbering: str | None) -> bool:
    """Whether the labels count the bands of a file, as "Band 1" to "Band 4" do, and are not a sensor's numbers."""
    band_set, labels = survey.band_set, product.labels
    if len(band_set.rasters) > 1 or labels != tuple(f"b{count + 1}" for count in range(len(labels))):
        return False
    if numbering is None:
        return True
    if len(labels) == 1 and not band_set.bands[0].header.description:
        return False
    if all(re.fullmatch(r"SR_B\d", title) for title in product.titles):
        return False
    # Few choose a sensor's first four bands and no more, and none has a band past its last.
    as_providers_write = all(re.fullmatch(r"B\d\d?", title) for title in product.titles)
    return not (as_providers_write and 4 < len(labels) <= len(NUMBERING[numbering]) + 2 and "b13" not in labels)


def has_alpha(survey: PixelSurvey) -> bool:
    """Whether the last band is transparency. Writers tag the fourth of four bytes as alpha, whatever it holds."""
    last = survey.band_set.bands[-1]
    if len(survey.values) == 1 or last.header.colour != "alpha":
        return False
    sample = survey.samples[-1]
    if survey.band_set.header.is_picture or not sample.size:
        return True
    return bool(np.mean((sample == 0) | (sample > sample.max() - 0.5)) > 0.8)
