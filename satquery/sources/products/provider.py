"""The one shape in which each provider's rules are written."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from satquery.labels import ImageKind
from satquery.sources.bands import NUMBERING, OPTICAL
from satquery.sources.doubt import Option


@dataclass(frozen=True)
class Sensor:
    name: str
    modality: ImageKind
    pattern: str
    numbering: str | None = None  # a key of bands.NUMBERING


@dataclass(frozen=True)
class Metadata:
    file: str = ""
    product: str = ""  # text that names the platform and product
    date: str = ""
    reflectance: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # band number → scale, offset
    warnings: tuple[str, ...] = ()
    orbit: str = ""  # ascending or descending
    thermal: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # band → radiance's gain, offset, K1, K2


@dataclass(frozen=True)
class Product:
    """What a provider's rules may look at. Each sequence has an entry for each band."""

    sensor: Sensor | None
    text: str  # the names of its files and folders, its naming tags and its metadata's product
    name: str  # of the image's own file
    metadata: Metadata
    titles: tuple[str, ...]  # the band's description, or the stem of its own file
    labels: tuple[str, ...]
    bands: tuple[str, ...]  # common names; empty while the bands are being named
    dtype: np.dtype
    declares_scale: bool
    values: np.ndarray  # a reduced copy, as stored
    middle: np.ndarray  # the median, as stored; NaN for an empty band
    date: str | None  # in its names
    latitude: float | None

    def says(self, pattern: str) -> str | None:
        return find_word(pattern, " ".join([self.text, *self.titles]))

    def is_called(self, pattern: str) -> bool:
        """Goes by the file's own name: the folder of an order is named for everything in it."""
        return bool(find_word(pattern, self.name))

    @property
    def optical(self) -> list[int]:
        """The bands that measure reflected light, or all that hold data if none is named so."""
        held = [index for index, name in enumerate(self.bands) if name != "alpha" and np.isfinite(self.middle[index])]
        return [index for index in held if self.bands[index] in OPTICAL] or held

    @property
    def holds_counts(self) -> bool:
        """Whether the values are still the provider's whole numbers: a copy may keep the name and be scaled already."""
        return bool(self.optical) and bool(self.middle[self.optical].max() > 2)


class Scale(NamedTuple):
    """Stored value × scale + offset is in `units`. Either may be one number, or one for each band."""

    units: Literal["reflectance", "db", "linear", "amplitude", "raw"]
    why: str  # "{formula}" stands for the scale and offset in words
    scale: float | np.ndarray = 1.0
    offset: float | np.ndarray = 0.0
    warnings: tuple[str, ...] = ()
    doubt: str | None = None  # set when the scale is assumed: the assumption and its correction
    options: tuple[Option, ...] = ()  # this scale, and then the others that it could be


class Numbering(NamedTuple):
    """Whose band numbers the labels are, where no sensor is named."""

    key: str  # of bands.NUMBERING
    proof: str | None = None  # None if it is a guess


@dataclass(frozen=True)
class Mask:
    """A cloud mask. Its functions take whole numbers shaped (bands, rows, columns)."""

    label: str  # one of bands.CLOUD_MASKS
    cloud: Callable[[np.ndarray], np.ndarray]
    shadow: Callable[[np.ndarray], np.ndarray] | None = None
    blank: tuple[int, ...] = (0,)  # values that say nothing of the sky
    bands: int = 1


def _nothing(*_: object) -> None:
    return None


@dataclass(frozen=True)
class Provider:
    """One provider's rules. Patterns are matched as whole words, and a function gives None for another's product."""

    # Names
    sensors: tuple[Sensor, ...] = ()
    extras: str | None = None  # in the names of files and layers that hold no band
    preferred: str | None = None  # in the name of the image to take, where a delivery holds several
    # Bands
    label: Callable[[str], str | None] = _nothing  # in a file's stem, where the common rule would misread it
    numbering: Callable[[Product], Numbering | None] = _nothing
    layout: Callable[[Product], tuple[str, ...] | None] = _nothing  # the order of bands that have no labels
    # Scale
    metadata_file: str | None = None
    metadata: Callable[[bytes], Metadata | None] = _nothing
    scale: Callable[[Product], Scale | None] = _nothing
    # Date
    processing_date: str | None = None  # the part of a name that would be mistaken for the acquisition date
    # Masks
    masks: tuple[Mask, ...] = ()
    data_mask: Callable[[str, int], int | None] = _nothing  # a file's stem and band count → its band that is 0 in gaps


def find_word(pattern: str, text: str) -> str | None:
    """The first match that stands alone in `text`. Unlike \\b, this takes an underscore for a gap."""
    match = re.search(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])", text, re.IGNORECASE)
    return match[0] if match else None


def any_bit(*bits: int) -> Callable[[np.ndarray], np.ndarray]:
    return lambda codes: codes[0] & sum(1 << bit for bit in bits) > 0


def finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not finite")
    return number


def scale_in_metadata(product: Product) -> Scale | None:
    """The metadata's factors, matched by common name so that they also fit a stack made from the band files."""
    given = product.metadata.reflectance
    if not given or not product.holds_counts or not product.sensor or not product.sensor.numbering:
        return None
    by_name = {name: given.get(number) for number, name in NUMBERING[product.sensor.numbering].items()}
    factors = [by_name.get(name) for name in product.bands]
    if not any(factors) and len(set(given.values())) == 1:
        factors = [next(iter(given.values()))] * len(factors)
    if not all(factors[index] for index in product.optical):
        return None
    scale, offset = np.array([factor or (1, 0) for factor in factors], float).T
    return Scale("reflectance", f"Read from {product.metadata.file}: {{formula}}.", scale, offset)
