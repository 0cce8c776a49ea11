"""One small change to a request's queries, as a person makes it. What it leaves must again be a whole query."""

import csv
import json
import math
import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from satquery.errors import SatQueryError, one_of
from satquery.query.images import check_date, check_image
from satquery.query.measures import MEASURES, OPTIONS, Measure
from satquery.query.model import MAX_DEPTH, Query
from satquery.query.quantities import NAMED_RANGES, OWN_VALUES, quantity_named

Tree = dict[str, Any]  # a query or a selection, as JSON
Route = Sequence[int | str]

_DEFAULTS = {"rank": 90, "breaks": [0, 0.2, 0.4, 0.6]}
_WATER: Tree = {"is": "cover", "name": "water"}
# What an added condition starts as.
_NEW: dict[str, Tree] = {
    "cover": _WATER,
    "change": {"is": "change", "cover": "water", "how": "gained"},
    "index": {"is": "index", "name": "ndvi", "above": 0.5},
    "thing": {"is": "thing", "words": "buildings"},
    "part": {"is": "part", "name": "north"},
    "zone": {"is": "zone"},
    "near": {"is": "near", "to": _WATER, "metres": 200},
    "not": {"is": "not", "of": _WATER},
    "point": {"is": "point", "longitude": 0, "latitude": 0},
}
_SIGNED, _REQUIRED = ("above", "below", "longitude", "latitude"), ("metres", "longitude", "latitude", "rank", "breaks")
_NUMBERS = (*_SIGNED, "metres", "over_ha", "under_ha", "skip", "take", "rank", "factor")
_ORDERS = ("most", "least")


class Edit(BaseModel, frozen=True):
    """`path` starts with the query's place among the requests, and goes on by the keys of its JSON.

    A measure, a quantity or a new condition that is of one of the user's layers names it after a colon: "length:roads".
    """

    action: Literal["set", "add", "remove"]
    path: tuple[int | str, ...] = Field(min_length=1, max_length=2 * MAX_DEPTH + 2)
    value: str = ""


def edited(queries: Sequence[Query], edit: Edit, prompt: str = "") -> tuple[Query, ...]:
    """`prompt` is what a query asks the vision-language model, if the edit makes it an open question."""
    trees = [query.model_dump(mode="json") for query in queries]
    try:
        if edit.action == "set":
            _set(trees, edit.path, edit.value.strip(), prompt)
        elif edit.action == "add":
            _at(trees, edit.path[:-1])[edit.path[-1]] = _with(_at(trees, edit.path), edit.value)
        else:
            _remove(trees, edit.path)
        for tree in trees:
            _check(tree)
    except (LookupError, TypeError, AttributeError, json.JSONDecodeError):
        raise _refusal("That part of the query is no longer there.") from None
    return tuple(Query.model_validate(tree) for tree in trees)


def _at(trees: list[Tree], path: Route) -> Any:
    found: Any = trees
    for step in path:
        found = found[step]
    return found


def _set(trees: list[Tree], path: Route, text: str, prompt: str) -> None:
    query = _at(trees, path[:1])
    if "pick" in path:
        query["pick"] = query["pick"] or {}
    holder, field = _at(trees, path[:-1]), path[-1]
    if field == "measure":
        holder.update(_measured(holder, text, prompt))
    elif field == "rank" and holder is not query:  # of patches: `order`, `skip` and `take` as one choice
        take = holder["take"] or (None if holder["skip"] else 1)
        holder.update({"order": text, "take": take} if text else {"skip": 0, "take": None})
    elif field == "name" and "layer" in holder:
        holder.update(_quantity(text, holder["on"]))
    elif field == "field":  # with its first value, as a JSON list, since neither is valid alone
        name, *values = json.loads(text) if text else [None]
        holder.update(field=name, equals=values or None)
    elif field == "equals":
        holder.update({"equals": values} if (values := _listed(text)) else {"field": None, "equals": None})
    elif field == "name" and "equals" in holder:
        holder.update({} if text == holder["name"] else {"name": text, "field": None, "equals": None})
    elif field == "breaks":
        holder.update(_divided(text))
    elif field in _NUMBERS:
        holder[field] = _number(text, str(field))
    else:
        _check_text(text, field)
        holder[field] = text or None
        if field == "cover" and not text and holder["how"] != "kept":
            holder["how"] = "any"
    _regroup(query, path[1:])
    if named := isinstance(query["breaks"], str) and NAMED_RANGES[query["breaks"]]:
        held = query["index"]["name"], query["index"]["on"]
        query["breaks"] = query["breaks"] if held == (named.quantity, "difference") else list(named.breaks)


def date_groupings(measure: Measure) -> tuple[str, ...]:
    """What `per_date` can be."""
    if not measure.has_value or measure.reads in ("file", "dates"):
        return ()
    return ("each", "first", "last", *(("most", "least", "trend") if measure.is_figure else ()))


def _regroup(query: Tree, field: Route) -> None:
    """Zones, dates and the pick must suit each other, so the others give way to the `field` that was just set."""
    zones, dates, pick = query["per_zone"], query["per_date"], query["pick"] or {}
    if tuple(field) == ("pick", "take") and pick["take"] and not {zones, dates} & {*_ORDERS}:
        zones, dates = zones and "most", dates and "most"
    if zones and dates:
        pick = {}
        if field[0] == "per_zone":
            dates = "each" if zones == "each" else None
        else:
            zones = "each" if dates == "each" else None
    if not {zones, dates} & {*_ORDERS}:
        pick = pick | {"take": None}
    picks = (zones or dates) and dates != "trend" and any(each is not None for each in pick.values())
    query.update(per_zone=zones, per_date=dates, pick=pick if picks else None)
    query["per"] = None if dates == "trend" else query["per"]


def _quantity(text: str, on: str | None) -> Tree:
    name, _, layer = text.partition(":")
    try:
        return {"name": quantity_named(name), "layer": layer or None, "on": None if layer else on}
    except ValueError as error:
        raise _refusal(f"{error}.") from None


def _listed(text: str) -> list[str]:
    return [value.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for value in row if value]


def _divided(text: str) -> Tree:
    if text in NAMED_RANGES:
        return {"breaks": text, "index": {"name": NAMED_RANGES[text].quantity, "on": "difference"}}
    # In 0,5 or 1,500 the comma may be part of one number.
    parts = re.split(r"[,;\s]+" if "." in text else r",?[;\s]+", text.strip(",; "))
    return {"breaks": sorted({_number(part, "breaks") or 0 for part in parts})}


def _measured(query: Tree, text: str, prompt: str) -> Tree:
    """The fields that another measure needs, without those that it forbids."""
    name, _, layer = text.partition(":")
    measure = MEASURES[one_of(name, tuple(MEASURES), "measure")]
    of = query["of"] if measure.of != "forbidden" else None
    index, features = query["index"] or {"name": "ndvi"}, query["layer"] or {}
    if (measure.reads == "features" or name == "sum") and not layer:
        raise _refusal("That measure needs one of your own layers; add one first.")
    if name == "sum":
        index = index if index.get("layer") == layer else {"name": OWN_VALUES, "layer": layer}
    elif index["name"] in ("count", "density"):
        index = index | {"name": OWN_VALUES}
    query = query | {"layer": features if features.get("name") == layer else {"name": layer}}
    return {
        "measure": measure.name,
        "where": query["where"] or (_WATER if measure.two_dates or measure.reads == "dates" else None),
        "of": of or (_WATER if measure.of == "required" else None),
        "unit": "ha" if query["unit"] == "percent" and not measure.in_percent else query["unit"],
        "index": index if measure.reads == "index" else None,
        "per_zone": query["per_zone"] if measure.by_zone else None,
        "per_date": query["per_date"] if query["per_date"] in date_groupings(measure) else None,
        "pick": query["pick"] if measure.is_figure else None,
        **{name: query[name] if name in (*measure.needs, *measure.takes) else None for name in OPTIONS},
        **{name: _DEFAULTS[name] for name in measure.needs if query[name] is None},
        "fact": (query["fact"] or "date") if measure.reads == "file" else None,
        "prompt": (query["prompt"] or prompt or "What is in this image?") if measure.reads == "picture" else None,
    }


def _number(text: str, field: str) -> float | None:
    if not text and field not in _REQUIRED:
        return 0 if field == "skip" else None
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise _refusal(f"“{text[:40]}” is not a number; write it as 200 or 0.5.")
    if field in ("skip", "take") and (not number.is_integer() or number < (field == "take")):
        raise _refusal(f"Count them in whole numbers, from {int(field == 'take')}.")
    if number < 0 and field not in (*_SIGNED, "breaks"):
        raise _refusal("A size, a distance or a rank cannot be negative.")
    return number


def _check_text(text: str, field: int | str) -> None:
    if not text and field in ("words", "prompt"):
        raise _refusal("The vision model needs some words to go by.")
    try:
        if isinstance(field, int):  # one of `dates`
            check_date(text)
        elif field == "on" and text not in ("", "difference"):
            check_image(text)
    except ValueError:
        raise _refusal(f"“{text[:40]}” is not a date; write it as 2024, 2024-06 or 2024-06-30.") from None


def _with(ground: Tree | None, kind: str) -> Tree:
    """`ground` with one more condition. A size, an alternative and a span of dates apply to all of it."""
    if kind in ("patches", "any", "ever", "always"):
        if ground is None:
            raise _refusal("First add a condition for it to apply to.")
        if kind in ("ever", "always"):
            return {"is": kind, "holds": ground}
        if kind == "patches":
            return {"is": "patches", "of": ground, "over_ha": 1}
        return _joined("any", ground, _WATER if ground.get("name") != "water" else _WATER | {"name": "forest"})
    kind, _, layer = kind.partition(":")
    features = {"is": "layer", "name": layer}
    of_layer: dict[str, Tree] = {
        "layer": features,
        "near": _NEW["near"] | {"to": features},
        "index": {"is": "index", "layer": layer, "above": 0},
    }
    offered = of_layer if layer else _NEW
    new = offered[one_of(kind, offered, "condition")]
    return new if ground is None else _joined("all", ground, new)


def _joined(kind: str, ground: Tree, new: Tree) -> Tree:
    # Not `all_of`, which would swallow a new condition that starts out like one that is there.
    return {"is": kind, "of": [*(ground["of"] if ground["is"] == kind else [ground]), new]}


def _remove(trees: list[Tree], path: Route) -> None:
    holder, key = _at(trees, path[:-1]), path[-1]
    gone = holder[key]
    if isinstance(gone, dict) and gone.get("is") == "patches":
        holder[key] = gone["of"]  # the size goes, and the ground stays
    elif isinstance(gone, dict) and "holds" in gone:
        holder[key] = gone["holds"]
    else:
        _drop(trees, path)


def _drop(trees: list[Tree], path: Route) -> None:
    """Take something out, and with it whatever it leaves empty."""
    holder, key = _at(trees, path[:-1]), path[-1]
    if isinstance(holder, list):
        del holder[key]  # type: ignore[arg-type]
        if holder is trees and not trees:
            raise _refusal("The only request cannot be removed.")
        if len(path) > 3 and not holder:
            _drop(trees, path[:-2])
        elif len(path) > 3 and len(holder) == 1:
            _at(trees, path[:-3])[path[-3]] = holder[0]
    elif len(path) > 2:
        _drop(trees, path[:-1])
    else:
        holder[key] = None


def _check(tree: Tree) -> None:
    """The faults that an edit commonly leads to, in words that name no field. `Query` finds the rest."""
    if tree.get("measure") == "net" and not tree["where"]:
        raise _refusal("A net change needs a cover; choose another measure first.")
    if tree.get("measure") in ("larger", "ratio") and not tree["of"]:
        raise _refusal("A comparison needs ground to compare with; choose another measure first.")
    if tree.get("measure") in ("frequency", "onset") and not tree["where"]:
        raise _refusal("That measure needs some ground to follow; choose another measure first.")
    if tree.get("is") == "index" and tree.get("above") is None and tree.get("below") is None:
        raise _refusal("An index needs a lower or an upper limit.")
    for low, high in ((tree.get("above"), tree.get("below")), (tree.get("over_ha"), tree.get("under_ha"))):
        if low is not None and high is not None and low >= high:
            raise _refusal(f"Nothing is both over {low:g} and under {high:g}.")
    for held in (tree.get(key) for key in ("where", "of", "to", "holds", "pick")):
        for inner in held if isinstance(held, list) else [held] if held else []:
            _check(inner)


def _refusal(cause: str) -> SatQueryError:
    return SatQueryError("invalid_option", cause)
