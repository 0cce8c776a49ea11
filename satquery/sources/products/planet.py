"""Planet's PlanetScope scenes."""

import numpy as np
from defusedxml import ElementTree

from satquery.sources.products.provider import Mask, Metadata, Product, Provider, Scale, Sensor, finite

_SENSOR = Sensor(
    "PlanetScope",
    "optical",
    r"planetscope|psscene|analyticms|bgrn_(analytic|sr)|\d{8}_\d{6}_(\d\d?_)?[0-9a-f]{4}_[13]b",
)
_LAYOUTS = {
    4: ("blue", "green", "red", "nir"),
    8: ("coastal", "blue", "unknown", "green", "unknown", "red", "rededge071", "nir"),  # a second green, and yellow
}
_ANALYTIC, _REFLECTANCE = r"analytic(ms)?", r"sr|toar|reflectance"
_SHADOW, _HEAVY_HAZE, _CLOUD = 2, 4, 5  # bands of UDM2, counted from 0


def _layout(product: Product) -> tuple[str, ...] | None:
    # The first three are often tagged red, green and blue all the same. Only the 8-bit visual product is so.
    return _LAYOUTS.get(len(product.labels)) if product.sensor == _SENSOR and product.dtype.itemsize > 1 else None


def _metadata(content: bytes) -> Metadata:
    reflectance = {}
    for element in ElementTree.fromstring(content).iter():
        texts = {child.tag.rpartition("}")[2]: child.text or "" for child in element}
        if "reflectanceCoefficient" in texts:
            reflectance[f"b{int(texts['bandNumber'])}"] = (finite(texts["reflectanceCoefficient"]), 0.0)
    return Metadata(product="PlanetScope", reflectance=reflectance)


def _scale(product: Product) -> Scale | None:
    if product.sensor != _SENSOR or product.dtype.itemsize == 1 or not product.holds_counts:
        return None
    if product.is_called(_REFLECTANCE):
        return Scale("reflectance", "Named as PlanetScope reflectance: {formula}.", 1e-4)
    if not product.is_called(_ANALYTIC):
        return None
    given = product.metadata.reflectance
    numbers = [f"b{index + 1}" for index in range(len(product.bands))]
    if set(given) == set(numbers) and not product.is_called("dn"):
        scale = np.array([given[number][0] for number in numbers])
        return Scale("reflectance", f"Read from {product.metadata.file}: {{formula}}.", scale)
    warning = "The values are radiance, so indices differ from those of reflectance; add the scene's metadata XML file."
    return Scale("raw", "Named as PlanetScope radiance, which is not reflectance.", warnings=(warning,))


PROVIDER = Provider(
    sensors=(_SENSOR,),
    extras=r"udm|3b_visual",
    preferred=r"(analytic(ms)?(_8b)?|bgrn)_sr",
    layout=_layout,
    metadata_file=r".*_Analytic(MS)?(_8b)?_metadata(_\w+)?\.xml",
    metadata=_metadata,
    scale=_scale,
    masks=(
        Mask("udm2", lambda codes: (codes[_CLOUD] | codes[_HEAVY_HAZE]) > 0, lambda codes: codes[_SHADOW] > 0, bands=6),
    ),
)
