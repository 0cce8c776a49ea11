"""What each provider's names and metadata say of a product. A module holds one provider, in the shape of `Provider`."""

import re
from collections.abc import Callable
from typing import TypeVar

from satquery.sources import bands
from satquery.sources.products import (
    copernicus_browser,
    earth_engine,
    hls,
    landsat,
    naip,
    others,
    planet,
    sentinel1,
    sentinel2,
)
from satquery.sources.products.provider import Provider, Sensor, find_word
from satquery.sources.products.sentinel2 import SENTINEL_2

__all__ = ["MASKS", "PROVIDERS", "SENTINEL_2", "Sensor", "find_word", "sensor_in"]

Found = TypeVar("Found")

# The first to know a product decides, so one who repackages a product comes before the one who made it.
PROVIDERS = tuple(
    module.PROVIDER
    for module in (copernicus_browser, sentinel1, hls, sentinel2, landsat, earth_engine, naip, planet, others)
)
MASKS = {mask.label: mask for provider in PROVIDERS for mask in provider.masks}


def ask_providers(ask: Callable[[Provider], Found | None]) -> Found | None:
    """The answer of the first provider who has one."""
    return next((found for provider in PROVIDERS if (found := ask(provider)) is not None), None)


def sensor_in(text: str) -> Sensor | None:
    return next(
        (sensor for provider in PROVIDERS for sensor in provider.sensors if find_word(sensor.pattern, text)), None
    )


def label_in(stem: str) -> str | None:
    """What a file's stem calls its band."""
    return ask_providers(lambda provider: provider.label(stem)) or bands.label_in(stem)


def is_extra(name: str) -> bool:
    """Whether a file or layer is one of the angles, quality flags and thumbnails that come with the bands."""
    return any(provider.extras and find_word(provider.extras, name) for provider in PROVIDERS)


def is_preferred(stem: str) -> bool:
    return any(provider.preferred and find_word(provider.preferred, stem) for provider in PROVIDERS)


def without_processing_date(name: str) -> str:
    for pattern in filter(None, (provider.processing_date for provider in PROVIDERS)):
        name = re.sub(pattern, " ", name, flags=re.IGNORECASE)
    return name
