"""Sentinel-1, and the terrain-corrected (RTC) products that ASF and OPERA make of it."""

import re

from satquery.sources.products.provider import Metadata, Product, Provider, Scale, Sensor

_SENSOR = Sensor("Sentinel-1", "sar", r"sentinel[ _-]?1[a-d]?|s1[a-d](?=[_-](iw|ew|s[1-6]|wv))|rtc-s1|[ie]w_grd[hm]")
_ASF_FLAGS = r"rtc\d\d_[a-z]_[gs]([apd])[a-z]{4}"  # the second flag is the scale
_ASF_SCALES = {
    "a": Scale("amplitude", "Named as an ASF RTC product in amplitude, which is squared to give power."),
    "p": Scale("linear", "Named as an ASF RTC product in linear power."),
    "d": Scale("db", "Named as an ASF RTC product in dB."),
}


def _scale(product: Product) -> Scale | None:
    if product.dtype.kind != "f" or product.declares_scale or not product.optical:
        return None
    if flags := re.search(_ASF_FLAGS, product.text, re.IGNORECASE):
        found = _ASF_SCALES[flags[1].lower()]
    elif product.says(r"opera_l2_rtc-s1"):
        found = Scale("linear", "Named as an OPERA RTC product, which is in linear power.")
    else:
        return None
    # A copy may keep the name after its conversion to dB, or from it.
    middle = product.middle[product.optical[0]]
    return found if (middle < 0) == (found.units == "db") and middle < 2 else None


def _metadata(content: bytes) -> Metadata:
    """The pass and its start, from a SAFE's manifest or an annotation file. Sentinel-2's manifest has no pass."""
    text = content.decode(errors="replace")
    orbit, start = (re.search(rf"<(?:\w+:)?{tag}>([^<]{{1,40}})<", text) for tag in ("pass", "startTime"))
    return Metadata(date=start[1] if start else "", orbit=orbit[1]) if orbit else Metadata()


PROVIDER = Provider(
    sensors=(_SENSOR,),
    metadata_file=r"manifest\.safe|s1[a-d]-\w+-grd-[\w-]+\.xml",
    metadata=_metadata,
    extras=rf"{_ASF_FLAGS}_\w{{4}}_(ls_map|inc_map|dem|area|rgb)",
    scale=_scale,
)
