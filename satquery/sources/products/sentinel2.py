"""ESA's Sentinel-2 products: a SAFE folder, its loose band files, or a stack beside its metadata."""

import numpy as np
from defusedxml import ElementTree

from satquery.sources.bands import NUMBERING
from satquery.sources.products.provider import (
    Mask,
    Metadata,
    Product,
    Provider,
    Scale,
    Sensor,
    finite,
    scale_in_metadata,
)

SENTINEL_2 = Sensor(
    "Sentinel-2",
    "optical",
    r"sentinel[ _-]?2[a-d]?|s2[a-d]|msil(1c|2a)|t\d\d[c-x][a-z]{2}_\d{8}t\d{6}|\d{8}t\d{6}_t\d\d[c-x][a-z]{2}",
    "msi",
)
_FIRST_BASELINE_WITH_OFFSET = 400
_SHADOW, _CLOUD = 3, (8, 9, 10)  # of the scene classification: medium and high probability, and cirrus


def _metadata(content: bytes) -> Metadata:
    elements = [(element.tag.rpartition("}")[2], element) for element in ElementTree.fromstring(content).iter()]
    texts = {tag: (element.text or "").strip() for tag, element in elements}
    scale = 1 / finite(texts.get("BOA_QUANTIFICATION_VALUE") or texts.get("QUANTIFICATION_VALUE") or "10000")
    offsets = {
        int(element.attrib["band_id"]): finite(element.text or "")
        for tag, element in elements
        if tag in ("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET")
    }
    return Metadata(
        product=f"Sentinel-2 {texts.get('PRODUCT_URI', '')}",
        date=texts.get("PRODUCT_START_TIME", ""),
        reflectance={band: (scale, offsets.get(index, 0) * scale) for index, band in enumerate(NUMBERING["msi"])},
    )


def _scale(product: Product) -> Scale | None:
    if product.sensor != SENTINEL_2 or product.dtype.itemsize == 1 or not product.holds_counts:
        return None
    if np.median(product.middle[product.optical]) > 12_000:  # a copy stretched over 16 bits
        return None
    if found := scale_in_metadata(product):
        return found
    baseline = product.says(r"n0\d{3}")
    if baseline is None or product.declares_scale:
        return None
    offset = -0.1 if int(baseline[1:]) >= _FIRST_BASELINE_WITH_OFFSET else 0.0
    why = f"Read from the processing baseline in its name, {baseline[1:3]}.{baseline[3:]}: {{formula}}."
    return Scale("reflectance", why, 1e-4, offset)


PROVIDER = Provider(
    sensors=(SENTINEL_2,),
    extras=r"msk|aot|wvp|pvi",
    metadata_file=r"MTD_MSIL\w+\.xml|S2[AB]_(OPER|USER)_MTD_SAFL\w+\.xml",
    metadata=_metadata,
    scale=_scale,
    # Names from before December 2016 start with the day of processing; the acquisition follows a V, if at all.
    processing_date=r"(oper|user)_\w{3}_\w{6}_\w{4}_\d{8}t\d{6}",
    masks=(Mask("scl", lambda codes: np.isin(codes[0], _CLOUD), lambda codes: codes[0] == _SHADOW),),
)
