"""A reference map as the user names it. Small, so that it can be compared and sent to a worker."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from satquery.errors import SatQueryError
from satquery.sources.source import ImageInput

# The name of a known legend, text such as "1=water, 2=forest", a file, or a mapping from codes to covers.
Legend = str | Path | Mapping[int, str] | Mapping[str, str]
LEGEND_FORMS = "a name such as worldcover, esri or corine, text such as “1=water, 2-4=forest”, or a CSV or JSON file"


@dataclass(frozen=True)
class GivenReference:
    image: ImageInput
    legend: Legend | None = None


def local_reference(image: ImageInput | None, legend: Legend | None) -> GivenReference | None:
    """For callers on this machine, whose text may be the path of a legend."""
    is_file = isinstance(legend, str) and os.path.isfile(legend)  # noqa: PTH113 - Path.is_file raises on long text
    return given_reference(image, Path(str(legend)) if is_file else legend)


def given_reference(image: ImageInput | None, legend: Legend | None) -> GivenReference | None:
    if isinstance(legend, str):
        legend = legend.strip()
    if legend and not image:
        raise SatQueryError("invalid_option", "A legend was given without a reference map; give the map too.")
    return GivenReference(image, legend or None) if image else None
