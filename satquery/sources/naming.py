"""Which band is which: by correction or by label."""

import re

import numpy as np

from satquery.errors import SatQueryError
from satquery.sources.bands import BAND_NAMES, NUMBERING, guess_numbering, is_number, resolve
from satquery.sources.clues import CORRECTED, Basis, Belief
from satquery.sources.products import Sensor, first
from satquery.sources.products.provider import Numbering, Product
from satquery.sources.source import Source
from satquery.sources.stated import product_of
from satquery.sources.survey import PixelSurvey

Names = tuple[str, ...]

_SCHEMES = {"msi": "Sentinel-2", "oli": "Landsat 8 and 9", "tm": "Landsat 4 to 7"}


def corrected_bands(survey: PixelSurvey, source: Source, sensor: Sensor | None) -> Belief[Names] | None:
    labels = source.band_labels
    if labels is None:
        return None
    layers = survey.band_set.layers
    alpha = ("alpha",) if len(labels) < len(layers) and has_alpha(survey) else ()
    if len(labels) == 1 and survey.is_grey:
        labels = (*labels, "unknown", "unknown")
    if len(labels) + len(alpha) != len(layers):
        raise SatQueryError(
            "invalid_option",
            f"{source.title} has {len(layers)} band{'s' * (len(layers) > 1)}, but the correction names "
            f"{len(source.band_labels or ())}; name each in order, with unknown for those you do not know.",
        )
    numbering = sensor.numbering if sensor and sensor.numbering else guess_numbering(labels)
    return Belief((*(resolve(label, numbering) for label in labels), *alpha), "corrected", CORRECTED)


def labelled_bands(survey: PixelSurvey, sensor: Sensor | None) -> Belief[Names] | None:
    """The bands as their descriptions or file names give them, or else in the order of the product that is named."""
    product = product_of(survey, sensor)
    if found := _by_label(survey, product):
        return found
    if sensor and not has_alpha(survey) and (layout := first(lambda provider: provider.layout(product))):
        return Belief(layout, "read", f"It is named as {sensor.name}, whose {len(layout)} bands come in this order.")
    return None


def _by_label(survey: PixelSurvey, product: Product) -> Belief[Names] | None:
    band_set, labels = survey.band_set, product.labels
    numbering = product.sensor.numbering if product.sensor else None
    hint = None if numbering else first(lambda provider: provider.numbering(product))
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
    if len(labels) == 1 and not band_set.layers[0].header.description:
        return False
    if all(re.fullmatch(r"SR_B\d", title) for title in product.titles):
        return False
    # Few choose a sensor's first four bands and no more, and none has a band past its last.
    as_providers_write = all(re.fullmatch(r"B\d\d?", title) for title in product.titles)
    return not (as_providers_write and 4 < len(labels) <= len(NUMBERING[numbering]) + 2 and "b13" not in labels)


def has_alpha(survey: PixelSurvey) -> bool:
    """Whether the last band is transparency. Writers tag the fourth of four bytes as alpha, whatever it holds."""
    last = survey.band_set.layers[-1]
    if len(survey.values) == 1 or last.header.colour != "alpha":
        return False
    sample = survey.samples[-1]
    if survey.band_set.header.is_picture or not sample.size:
        return True
    return bool(np.mean((sample == 0) | (sample > sample.max() - 0.5)) > 0.8)
