"""Analytical downloads from Copernicus Browser and EO Browser: one file for each layer."""

import re

import numpy as np

from satquery.sources.bands import OPTICAL, POLARISATIONS, label_in
from satquery.sources.products.provider import Product, Provider, Scale, find_word

_MOMENT = r"\d{4}-\d\d-\d\d[-_ ]\d\d[-_:]?\d\d"
_PERIOD = rf"{_MOMENT}_{_MOMENT}"
_RAW_BAND = r"([a-z0-9]{2,3})[_ ]\(?raw\)?"  # an upload may lose the brackets


def _label(stem: str) -> str | None:
    """The last word is the band: in IW_VV_VH_VH_(Raw), the first two polarisations name the collection."""
    band = re.search(rf"[_ ]{_RAW_BAND}(?![a-z0-9])", stem, re.IGNORECASE)
    return label_in(band[1]) if band else None


def _is_download(name: str) -> bool:
    return bool(_label(name) and (find_word(_PERIOD, name) or "(raw)" in name.lower()))


def _data_mask(stem: str, count: int) -> int | None:
    return 1 if count == 2 and _is_download(stem) else None


def _scale(product: Product) -> Scale | None:
    if not _is_download(product.name) or product.declares_scale:
        return None
    is_radar = any(name in POLARISATIONS for name in product.bands)
    if (
        not product.optical
        or product.dtype.kind != "u"
        or not (is_radar or any(name in OPTICAL for name in product.bands))
    ):
        return None
    full = np.iinfo(product.dtype).max
    why = f"Named as a Copernicus Browser download, which stores 0 to 1 as 0 to {full:,}."
    return Scale("linear" if is_radar else "reflectance", why, 1 / full)


PROVIDER = Provider(
    extras=rf"{_PERIOD}_(?!.*raw).*(color|swir|gamma0|ratio|urban|map|index)|datamask",  # layers drawn for viewing
    label=_label,
    scale=_scale,
    data_mask=_data_mask,
)
