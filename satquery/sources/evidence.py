"""The evidence in an image's names, tags and metadata: its date, its sensor and its product."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Generic, NamedTuple, TypeVar

from satquery.labels import Basis
from satquery.sources.band_set import BandSet
from satquery.sources.products import Sensor, ask_providers, find_word, sensor_in, without_processing_date
from satquery.sources.products.provider import Product, Scale
from satquery.sources.source import Source
from satquery.sources.survey import PixelSurvey

# Acquisition dates, as names and tags write them.

# In order of trust. TIFFTAG_DATETIME is missing on purpose: it is when the file was written.
_TAGS = (
    "acquisitiondate", "acquisitiondatetime", "acquisitiontime", "acquisitionstarttime", "dateacquired", "acquired",
    "sensingtime", "sensingdate", "sensingstart", "productstarttime", "datatake1datatakesensingstart",
    "rangebeginningdate", "systemtimestart", "startdatetime", "datetimeoriginal", "datetime", "date",
)  # fmt: skip
_CALENDAR = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.:/]?)(\d\d)\2(\d\d)(?:\d{6})?(?!\d)")
# Year and day, as in MODIS, HLS and early Landsat names.
_ORDINAL = re.compile(r"(?:\.A|doy|L[COETM]\d{7}|\.T\d\d[A-Z]{3}\.)((?:19|20)\d\d)(\d{3})(?!\d)")
_HASH = re.compile(r"(?=\d*[a-f])[0-9a-f]{20,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SAVED_ON = re.compile(r"screen[ _-]?shot|whatsapp", re.IGNORECASE)


def date_in(text: str) -> str | None:
    """The first plausible date in the text. In product names the later ones are processing dates."""
    for year, _, month, day in _CALENDAR.findall(text):
        if date := _plausible(f"{year}{month}{day}", "%Y%m%d"):
            return date
    match = _ORDINAL.search(text)
    return _plausible(match[1] + match[2], "%Y%j") if match else None


def date_in_name(name: str) -> str | None:
    return None if _SAVED_ON.search(name) else date_in(_HASH.sub(" ", without_processing_date(name)))


def date_in_tags(tags: Mapping[str, str]) -> tuple[str, str] | None:
    """The date and the tag that gave it."""
    keys = {re.sub(r"[\W_]", "", key.lower()): key for key in tags}
    for key in (keys[known] for known in _TAGS if known in keys):
        text = tags[key].strip()
        if re.fullmatch(r"\d{12,13}", text):  # Earth Engine writes milliseconds since 1970
            text = dt.datetime.fromtimestamp(int(text) / 1000, dt.UTC).isoformat()
        if date := date_in(text):
            return date, key
    return None


def _plausible(text: str, layout: str) -> str | None:
    try:
        date = dt.datetime.strptime(text, layout).date()
    except ValueError:
        return None
    return date.isoformat() if 1930 <= date.year <= dt.date.today().year + 1 else None


# What an image's names, tags and metadata say about its sensor and date.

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


# Showing an image to the providers' rules.


def product_of(
    survey: PixelSurvey, sensor: Sensor | None, bands: tuple[str, ...] = (), texts: Iterable[str] = ()
) -> Product:
    band_set, footprint = survey.band_set, survey.grid.footprint()
    return Product(
        sensor=sensor,
        text=" ".join([*texts, *band_set.names]),
        name=band_set.names[0],
        metadata=band_set.metadata,
        titles=tuple(
            band.header.description[:200] or PurePosixPath(band.raster.header.name).stem for band in band_set.bands
        ),
        labels=tuple(band.label or "" for band in band_set.bands),
        bands=bands,
        dtype=band_set.header.dtype,
        declares_scale=any(band.header.scale != 1 for band in band_set.bands),
        values=survey.values,
        middle=survey.percentile(50),
        date=next(filter(None, map(date_in_name, band_set.names)), None),
        latitude=(footprint[1] + footprint[3]) / 2 if footprint else None,
    )


def stated_scale(survey: PixelSurvey, source: Source, bands: tuple[str, ...], sensor: Sensor | None) -> Scale | None:
    """What the product's names and metadata say of its scale."""
    product = product_of(survey, sensor, bands, (text for _, text in texts_of(survey.band_set, source)))
    return ask_providers(lambda provider: provider.scale(product))
