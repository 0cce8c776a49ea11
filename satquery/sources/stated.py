"""Showing an image to the providers' rules."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from satquery.sources.clues import texts_of
from satquery.sources.products import Sensor, first
from satquery.sources.products.provider import Product, Scale
from satquery.sources.source import Source
from satquery.sources.survey import PixelSurvey


def product_of(
    survey: PixelSurvey, sensor: Sensor | None, bands: tuple[str, ...] = (), texts: Iterable[str] = ()
) -> Product:
    band_set = survey.band_set
    return Product(
        sensor=sensor,
        text=" ".join([*texts, *band_set.names]),
        name=band_set.names[0],
        metadata=band_set.metadata,
        titles=tuple(
            layer.header.description[:200] or PurePosixPath(layer.raster.header.name).stem for layer in band_set.layers
        ),
        labels=tuple(layer.label or "" for layer in band_set.layers),
        bands=bands,
        dtype=band_set.header.dtype,
        declares_scale=any(layer.header.scale != 1 for layer in band_set.layers),
        values=survey.values,
        middle=survey.percentile(50),
    )


def stated_scale(survey: PixelSurvey, source: Source, bands: tuple[str, ...], sensor: Sensor | None) -> Scale | None:
    """What the product's names and metadata say of its scale."""
    product = product_of(survey, sensor, bands, (text for _, text in texts_of(survey.band_set, source)))
    return first(lambda provider: provider.scale(product))
