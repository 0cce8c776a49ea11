"""What an image's names, tags and metadata say about its sensor and date."""

from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from satquery.labels import Basis
from satquery.sources.band_set import BandSet
from satquery.sources.dates import date_in, date_in_name, date_in_tags
from satquery.sources.products import Sensor, find_word, sensor_in
from satquery.sources.source import Source

Value = TypeVar("Value")
CORRECTED = "Given as a correction."
_NAMING_TAGS = r"mission|platform|satellite(id)?|spacecraft|sensor|instrument|product|scenes?|imagedescription"


class Belief(NamedTuple, Generic[Value]):
    value: Value
    basis: Basis
    why: str  # for people only


def names_of(band_set: BandSet, source: Source) -> tuple[str, ...]:
    return (source.name, *band_set.names) if source.name else band_set.names


def texts_of(band_set: BandSet, source: Source) -> Iterator[tuple[str, str]]:
    """Each text that may name the product, after the words for where it was found; most trusted first."""
    if band_set.metadata.product:
        yield band_set.metadata.file, band_set.metadata.product
    for key, value in band_set.header.tags.items():
        if find_word(_NAMING_TAGS, key):
            yield f"the tag {key[:40]}", value[:200]
    for name in names_of(band_set, source):
        yield f"the name {name}", name


def find_sensor(band_set: BandSet, source: Source) -> Belief[Sensor | None]:
    for where, text in texts_of(band_set, source):
        if sensor := sensor_in(text):
            return Belief(sensor, "read", f"{sensor.name} is named by {where}.")
    return Belief(None, "unknown", "Unknown: no name, tag or metadata file gives the sensor.")


def find_date(band_set: BandSet, source: Source) -> Belief[str | None]:
    if source.date:
        return Belief(source.date, "corrected", CORRECTED)
    if date := date_in(band_set.metadata.date):
        return Belief(date, "read", f"Read from {band_set.metadata.file}.")
    if tagged := date_in_tags(band_set.header.tags):
        return Belief(tagged[0], "read", f"Read from the tag {tagged[1]}.")
    for name in names_of(band_set, source):
        if date := date_in_name(name):
            basis: Basis = "read" if sensor_in(name) else "assumed"
            return Belief(date, basis, f"{basis.capitalize()} from the name {name}.")
    if "TIFFTAG_DATETIME" in band_set.header.tags:
        return Belief(None, "unknown", "Unknown: the only time in the file is when it was written.")
    return Belief(None, "unknown", "Unknown: no name, tag or metadata file gives a date.")
