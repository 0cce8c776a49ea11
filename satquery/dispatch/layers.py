"""Whether the user's layers are of the kinds that a query needs."""

from typing import TYPE_CHECKING

from satquery.dispatch import needs
from satquery.dispatch.inputs import Inputs
from satquery.errors import Cannot, Choice
from satquery.query.model import Features, IndexOf, InLayer, Query
from satquery.query.names import find_name
from satquery.query.quantities import OWN_VALUES
from satquery.query.tree import changed

if TYPE_CHECKING:
    from satquery.sources.scene import Scene

_RASTERS = ("count", "density", "surface")
_CELLS = {"count": "Each cell holds a count", "density": "Each cell holds a density, per km²"}


def require_layers(asked: Query, query: Query, inputs: Inputs, scene: "Scene") -> None:
    for each in (query.layer, *query.selections()):
        if isinstance(each, InLayer) or (each and each is query.layer):
            assert isinstance(each, Features)
            _require_features(each, inputs)
    if query.layer and query.measure == "length":
        needs.require_scale(scene, "A length")
        if (layer := inputs.layer(query.layer.name)).kind != "lines":
            raise Cannot(f"The layer {layer.name} holds {layer.kind}, which have no length.", "Ask for their number.")
    for quantity in query.quantities():
        if quantity.layer and (layer := inputs.layer(quantity.layer)).kind not in _RASTERS:
            raise Cannot(f"The layer {layer.name} holds {layer.kind}, not a raster.", "Ask for their number or length.")
    if query.measure == "sum" and query.index and query.index.layer and query.index.name not in _CELLS:
        layer = inputs.layer(query.index.layer)
        if layer.kind == "surface" or query.index.name != OWN_VALUES:
            queries = {
                label: changed(asked, index=IndexOf(layer=layer.name, name=name)) for name, label in _CELLS.items()
            }
            raise Cannot(
                f"The layer {layer.name} seems to be a surface, such as height, which has no total.",
                "Ask for its mean, or say that it is a count or a density.",
                [
                    Choice(label=label, arguments={"query": each.model_dump(mode="json")})
                    for label, each in queries.items()
                ],
            )


def _require_features(wanted: Features, inputs: Inputs) -> None:
    layer = inputs.layer(wanted.name)
    if layer.kind in _RASTERS:
        raise Cannot(
            f"The layer {layer.name} is a raster, and has no features.", "Ask for its sum, its mean or a limit."
        )
    if wanted.field:
        find_name(wanted.field, getattr(layer, "fields", ()), f"field of {layer.name}")
