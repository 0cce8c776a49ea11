"""Exports from Google Earth Engine, whose bands are described but whose sensor is often not named."""

import numpy as np

from satquery.sources.bands import guess_numbering
from satquery.sources.products.landsat import ABOVE_BLACK, LEVEL_2
from satquery.sources.products.provider import Mask, Numbering, Product, Provider, any_bit, find_word

_ONLY_IN = {"tm": r"st_b6|b6_vcid_[12]|sr_atmos_opacity|sr_cloud_qa", "oli": r"st_b10|sr_b6|sr_qa_aerosol"}
_KELVIN = (200, 350)


def _numbering(product: Product) -> Numbering | None:
    titles, labels = " ".join(product.titles), product.labels
    for key, pattern in _ONLY_IN.items():
        if word := find_word(pattern, titles):
            return Numbering(key, f"{word.upper()} among them shows which Landsat it is")
    if "qa60" in labels or "scl" in labels:
        return Numbering("msi", "its cloud mask is Sentinel-2's")
    if "b1" in labels and product.middle[labels.index("b1")] < 2:
        # At the top of the atmosphere the thermal band is in kelvin, beside reflectance from 0 to 1.
        for key, thermal in (("tm", "b6"), ("oli", "b10")):
            if thermal in labels and _KELVIN[0] < product.middle[labels.index(thermal)] < _KELVIN[1]:
                return Numbering(key)
    if find_word(r"sr_b\d|qa_pixel", titles) or (product.sensor and product.sensor.name == "Landsat"):
        return Numbering("tm" if guess_numbering(labels) == "tm" or _fourth_is_infrared(product) else "oli")
    return None


def _fourth_is_infrared(product: Product) -> bool:
    """Leaves are far brighter in infrared than in red, and no ground is so much brighter in red than in green."""
    if not {"b3", "b4"} <= set(product.labels):
        return False
    indices = [product.labels.index(label) for label in ("b3", "b4")]
    values = product.values[indices]
    if product.middle[indices].min() > ABOVE_BLACK:
        values = values * LEVEL_2[0] + LEVEL_2[1]
    third, fourth = values
    return bool(((fourth > 2.5 * third) & (third > 0)).sum() > 0.02 * np.isfinite(third).sum())


# QA60 flags opaque cloud and cirrus, and no shadow. It is empty from January 2022 to February 2024.
PROVIDER = Provider(numbering=_numbering, masks=(Mask("qa60", any_bit(10, 11)),))
