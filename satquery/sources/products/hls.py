"""NASA's Harmonized Landsat and Sentinel-2."""

import numpy as np

from satquery.sources.products.provider import Mask, Product, Provider, Scale, Sensor, any_bit

_SENSORS = (Sensor("HLS", "optical", r"hls[._]?s30", "msi"), Sensor("HLS", "optical", r"hls[._]?l30", "oli"))
_FILL = 255


def _scale(product: Product) -> Scale | None:
    if product.sensor not in _SENSORS or product.dtype.itemsize == 1 or product.declares_scale:
        return None
    return Scale("reflectance", "Named as HLS, which has no offset: {formula}.", 1e-4) if product.holds_counts else None


def _cloud(codes: np.ndarray) -> np.ndarray:
    """Cloud, and the margin around cloud and shadow. Bit 0 is unused here, but set in others' Fmask classes."""
    return any_bit(1)(codes) | (any_bit(2)(codes) & ~any_bit(0, 3)(codes))


PROVIDER = Provider(sensors=_SENSORS, scale=_scale, masks=(Mask("fmask", _cloud, any_bit(3), blank=(_FILL,)),))
