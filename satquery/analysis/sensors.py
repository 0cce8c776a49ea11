"""Which sensor saw the ground of an answer."""

import numpy as np

from satquery.analysis.class_maps import ClassMap
from satquery.analysis.codes import CLOUD
from satquery.analysis.layer import OPTICAL, RADAR, Seen
from satquery.analysis.selection import Selector
from satquery.methods import fusion
from satquery.methods.classifier import BUILT, WATER
from satquery.methods.windows import by_strip
from satquery.query.model import AllOf, AnyOf, Change, Cover, Index, Patches, Query, Selection, Thing, walk
from satquery.query.tree import is_seen

_Leaf = Cover | Change | Index | Thing


def seen_with(selector: Selector, query: Query) -> Seen:
    job = selector.job
    leaves = _found(query.where) or [each for each in walk(query.where) if isinstance(each, _Leaf) and is_seen(each)]
    ons = [query.index.on] if query.index and not query.index.layer else []
    blends = job.fusing and query.on is None and query.reducer.reads == "classes" and not ons
    for leaf in leaves:
        cover = isinstance(leaf, Cover) and leaf.on is None and leaf.name not in ("cloud", "burn scar")
        if job.fusing and (cover or (job.against_reference and isinstance(leaf, Change))):
            blends = True
        else:
            ons.append("difference" if isinstance(leaf, Change) else leaf.on)
    if query.reducer.reads == "transitions" or "difference" in ons:
        views, blends = job.stack.views, False
    else:
        views = [job.view(on) for on in ons or ([] if blends else [query.on]) if on != "reference"]
    kinds = {"sar" if view.scene is job.radar else view.scene.asset.modality for view in views}
    flags = OPTICAL * ("optical" in kinds) | RADAR * ("sar" in kinds)
    if not blends:
        return flags
    fused = selector.class_maps.on(None)
    # Radar has a say in water and built-up land, and elsewhere only where the optical image is blind.
    table = np.full((256, len(fusion.SEEN_BY)), OPTICAL, np.uint8)
    table[[WATER, BUILT], fusion.BOTH], table[[WATER, BUILT], fusion.RADAR_ONLY] = OPTICAL | RADAR, RADAR
    table[:, fusion.RADAR_FILLED] = RADAR
    classes, seen_by = fused.values, fused.seen_by
    assert seen_by is not None
    return lambda rows: table[classes[rows], seen_by[rows]] | flags


def hidden_from_optical(fused: ClassMap) -> float:
    """The share of the image that radar alone was left to judge, under the optical image's cloud or gaps."""
    seen_by = fused.seen_by
    assert seen_by is not None

    def count(rows: slice) -> int:
        return int(np.count_nonzero((seen_by[rows] == fusion.RADAR_FILLED) & (fused.values[rows] < CLOUD)))

    return sum(by_strip(seen_by.shape, count)) / seen_by.size


def _found(selection: Selection | None) -> list[_Leaf]:
    """What the ground is, leaving out what it is not and what it is near."""
    match selection:
        case AllOf(of=parts) | AnyOf(of=parts):
            return [leaf for part in parts for leaf in _found(part)]
        case Patches(of=inner):
            return _found(inner)
    return [selection] if isinstance(selection, _Leaf) and is_seen(selection) else []
