"""The USDA's aerial survey, NAIP."""

from satquery.sources.bands import RGB
from satquery.sources.products.provider import Product, Provider, Sensor

_SENSOR = Sensor("NAIP", "optical", r"naip|m_\d{7}_[ns][ew]_\d\d")


def _layout(product: Product) -> tuple[str, ...] | None:
    return (*RGB, "nir") if product.sensor == _SENSOR and len(product.labels) == 4 else None


PROVIDER = Provider(sensors=(_SENSOR,), layout=_layout)
