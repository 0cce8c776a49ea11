"""An image as the user gives it: its files and any corrections."""

import datetime as dt
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from satquery.errors import SatQueryError, one_of
from satquery.labels import IMAGE_KINDS, ImageKind
from satquery.sources.bands import BAND_NAMES, NUMBERING, common_name, guess_numbering, label_in, resolve
from satquery.sources.files.sidecars import is_sidecar
from satquery.sources.typed_dates import parse_date

if TYPE_CHECKING:
    from satquery.sources.reference.given import Legend
    from satquery.sources.reference.legends import Codes

Units = Literal["reflectance", "db", "linear", "amplitude", "raw", "picture", "index", "classes", "kelvin", "celsius"]
UNITS: tuple[Units, ...] = get_args(Units)


@dataclass(frozen=True, init=False)
class Source:
    """A file, folder, archive or list of files, with corrections that outrank whatever the files say.

    `bands` names every band in order. A value in `units` is the stored value × `scale` + `offset`.
    In a NetCDF file, `variable` names the variables to take as bands, and `date` chooses the time step.
    The step of any other axis goes among the variables, as in "temperature,depth=10".
    `legend` says what a class map's codes mean, in the forms of a reference map's.
    """

    paths: tuple[Path, ...]
    modality: ImageKind | None
    bands: tuple[str, ...] | None
    date: str | None
    units: Units | None
    scale: float | None
    offset: float | None
    variable: tuple[str, ...] | None
    name: str | None
    legend: "tuple[Codes, ...] | None"
    # B5 is red edge on Sentinel-2 and infrared on Landsat 8, so numbers are kept until the sensor is known.
    band_labels: tuple[str, ...] | None = field(init=False, repr=False)

    def __init__(
        self,
        paths: str | Path | Sequence[str | Path],
        *,
        modality: str | None = None,
        bands: str | Sequence[str] | None = None,
        date: str | dt.date | None = None,
        units: str | None = None,
        scale: float | None = None,
        offset: float | None = None,
        variable: str | Sequence[str] | None = None,
        name: str | None = None,
        legend: "Legend | tuple[Codes, ...] | None" = None,
    ) -> None:
        vars(self).update(paths=_paths(paths), name=name)
        with self._named_in_errors():
            units = "classes" if units is None and legend else units
            labels = None if bands is None else _band_labels(bands)
            vars(self).update(
                modality=None if modality is None else one_of(_fold(modality), IMAGE_KINDS, "modality"),
                bands=None if labels is None else tuple(resolve(label, guess_numbering(labels)) for label in labels),
                band_labels=labels,
                date=None if date is None else parse_date(date),
                units=None if units is None else one_of(_fold(units), UNITS, "kind of units"),
                scale=None if scale is None else _number(scale, "scale"),
                offset=None if offset is None else _number(offset, "offset"),
                variable=None if variable is None else _variables(variable),
                legend=_legend(legend) if legend else None,
            )
            if self.legend and self.units != "classes":
                raise SatQueryError(
                    "invalid_option", f"A legend is for classes, not {self.units}; leave one of them out."
                )
            if self.scale == 0:
                raise SatQueryError("invalid_option", "A scale of 0 would erase the image; give one such as 0.0001.")

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except SatQueryError as error:
            cause = re.sub(r"^(The|An?) ", lambda article: article[0].lower(), error.message)
            raise SatQueryError(error.code, f"For {self.title}, {cause}", error.choices) from None

    def corrected(self, corrections: Mapping[str, Any]) -> "Source":
        own = {name: value for name, value in vars(self).items() if name != "band_labels"}
        return Source(**{**own, "bands": self.band_labels, **corrections})

    @property
    def title(self) -> str:
        """What results and errors call the image."""
        paths = [path for path in self.paths if not is_sidecar(path.name)] or self.paths
        first = paths[0].name or paths[0].absolute().name
        title = self.name or (first if len(paths) == 1 else f"{first} and {len(paths) - 1} more")
        return title.encode(errors="replace").decode()  # a file name need not be valid Unicode


ImageInput = str | Path | Source


def as_source(image: ImageInput) -> Source:
    return image if isinstance(image, Source) else Source(image)


@contextmanager
def as_image(number: int | None) -> Iterator[None]:
    """Errors say which of several images it is, since two files can have one name. None is for an only image."""
    try:
        yield
    except SatQueryError as error:
        if number is None:
            raise
        raise SatQueryError(error.code, f"Image {number}: {error.message}", error.choices) from error.__cause__


def from_typed(texts: dict[str, str]) -> dict[str, Any]:
    """Corrections from fields or options, of which an empty one says nothing. `Source` refuses what is no number."""
    given: dict[str, Any] = {name: text.strip() for name, text in texts.items() if text.strip()}
    for name in given.keys() & {"scale", "offset"}:
        with suppress(ValueError):
            given[name] = float(given[name].replace("\N{MINUS SIGN}", "-"))
    return with_legend_read(given)


def with_legend_read(corrections: dict[str, Any]) -> dict[str, Any]:
    """For what a server's visitors send, whose text must never be taken for a path."""
    if not corrections.get("legend"):
        return corrections
    from satquery.sources.reference.own_legend import read_legend

    return corrections | {"legend": read_legend(corrections["legend"])}


def _legend(given: "Legend | tuple[Codes, ...]") -> "tuple[Codes, ...]":
    from satquery.sources.reference.legends import Codes
    from satquery.sources.reference.own_legend import read_legend

    if isinstance(given, tuple) and all(isinstance(each, Codes) for each in given):
        return given
    is_file = isinstance(given, str) and os.path.isfile(given)  # noqa: PTH113 - Path.is_file raises on long text
    return read_legend(Path(str(given)) if is_file else given)  # type: ignore[arg-type]


def _fold(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _paths(given: object) -> tuple[Path, ...]:
    items: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        what = f"A value of type {type(given).__name__}" if items else "An empty list"
        raise SatQueryError("invalid_option", f"{what} is not an image; give a path or a list of band files.")
    if "" in items:  # Path("") would be the current folder
        raise SatQueryError("unreadable_image", "An image's path is empty; give a file, a folder or a zip.")
    return tuple(Path(item) for item in items)


def _split_list(text: str) -> list[str]:
    """A gap inside the list is kept, and refused later: closing it would shift every band after it."""
    text = text.rstrip(",; \t\r\n")
    return re.split("[,;]", text) if text else []


def _band_labels(bands: object) -> tuple[str, ...]:
    given = _split_list(bands) if isinstance(bands, str) else list(bands) if isinstance(bands, Iterable) else [bands]
    labels = tuple(map(_band_label, given))
    if not labels:
        raise SatQueryError("invalid_option", "The list of bands is empty; name every band in order.")
    for label in labels:
        if label not in ("unknown", "gray") and labels.count(label) > 1:
            raise SatQueryError("invalid_option", f"The band {label} is named twice; call one of them unknown.")
    return labels


def _band_label(given: object) -> str:
    text = str(given).strip()
    if not text:
        raise SatQueryError("invalid_option", "The list of bands has a gap; write unknown for a band with no name.")
    if name := common_name(text):
        return name
    if re.fullmatch(r"(sr_)?b\w{1,3}", text.lower()) and (number := label_in(text)) in NUMBERING["msi"]:
        return str(number)
    raise SatQueryError(
        "invalid_option", f"{text!r} is not a known band name; use a number such as B04 or {', '.join(BAND_NAMES)}."
    )


def _variables(given: object) -> tuple[str, ...]:
    names = _split_list(given) if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not names or not all(isinstance(n, str) and n.strip() for n in names):
        raise SatQueryError("invalid_option", f"{given!r} does not name a variable; give a name such as ndvi.")
    return tuple(dict.fromkeys(name.strip() for name in names))


def _number(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise SatQueryError("invalid_option", f"The {what} {value!r} is not a finite number; give one such as 0.1.")
    return float(value)
