"""A query's limits on the size of a patch, in the unit of its answer. The query itself holds them in hectares."""

from typing import Any

from satquery.present.amounts import UNIT_NAMES
from satquery.present.names import plain
from satquery.query.amount import PER_HECTARE, Unit
from satquery.query.model import OverDates, Patches, Query, Selection
from satquery.query.tree import rewritten


class _WordedPatches(Patches):
    unit: Unit


def in_unit(selection: Selection | None, unit: Unit) -> Selection | None:
    """Only for wording."""

    def worded(each: Selection) -> Selection:
        if isinstance(each, OverDates):
            return each.model_copy(update={"holds": rewritten(each.holds, worded)})
        fields: dict[str, Any] = dict(each) | {"unit": unit}
        return _WordedPatches.model_construct(**fields) if isinstance(each, Patches) else each

    return rewritten(selection, worded) if unit != "ha" and unit in PER_HECTARE else selection


def in_own_unit(query: Query) -> Query:
    return query.model_copy(update={"where": in_unit(query.where, query.unit), "of": in_unit(query.of, query.unit)})


def size_words(patches: Patches, hectares: float) -> str:
    unit = patches.unit if isinstance(patches, _WordedPatches) else "ha"
    size = plain(float(f"{hectares * PER_HECTARE[unit]:.5g}") if unit != "ha" else hectares)
    return "1 acre" if (size, unit) == ("1", "acres") else f"{size} {UNIT_NAMES[unit]}"
