"""A coarse map of a large image's answer, to show while the exact one is worked out."""

from dataclasses import dataclass

from satquery.analysis.layer import Layer
from satquery.present.exports.pictures import overlay_of
from satquery.present.legend import legend_of
from satquery.present.markup import data_uri


@dataclass(frozen=True)
class FirstLook:
    picture: str  # a data URI
    legend: list[tuple[str, str]]  # labels and colours. No sizes: a small class's can be out several times over
    reduction: int  # how many of the image's pixels lie along one of this map's


def first_look_of(layer: Layer, reduction: int) -> FirstLook:
    legend = legend_of(layer)
    named = [(entry.label, entry.colour) for entry in legend if entry.pixels]
    return FirstLook(data_uri(overlay_of(layer, legend)), named, reduction)
