"""A coarse map of a large image's answer, to show while the exact one is worked out."""

from dataclasses import dataclass

from satquery.analysis.layer import Layer
from satquery.present.amounts import UNIT_NAMES
from satquery.present.exports.pictures import overlay_of
from satquery.present.legend import legend_of
from satquery.present.markup import data_uri
from satquery.query.amount import PER_HECTARE
from satquery.query.model import Query
from satquery.schemas import LegendEntry


@dataclass(frozen=True)
class FirstLook:
    picture: str  # a data URI
    legend: list[tuple[LegendEntry, str]]  # each with its rough size
    reduction: int  # how many of the image's pixels lie along one of this map's


def first_look_of(layer: Layer, query: Query, reduction: int) -> FirstLook:
    legend = legend_of(layer)
    sized = [(entry, _roughly(entry, query)) for entry in legend if entry.pixels]
    return FirstLook(data_uri(overlay_of(layer, legend)), sized, reduction)


def _roughly(entry: LegendEntry, query: Query) -> str:
    if entry.area_ha is None:
        return f"{entry.share:.0%}"
    unit = query.unit if query.unit in PER_HECTARE else "ha"
    return f"{float(f'{entry.area_ha * PER_HECTARE[unit]:.2g}'):,.12g} {UNIT_NAMES[unit]}"
