from itertools import product

import pytest

from satquery.errors import SatQueryError
from satquery.query.edit import Edit, edited
from satquery.query.measures import MEASURES
from satquery.query.model import Query

WATER, FOREST = ({"is": "cover", "name": name} for name in ("water", "forest"))
LOST, NORTH = {"is": "change", "cover": "forest", "how": "lost"}, {"is": "part", "name": "north"}
NEAR = {"is": "near", "to": {"is": "not", "of": WATER}, "metres": 200}


def both(*of):
    return {"is": "all", "of": list(of)}


def patches(of, **limits):
    return {"is": "patches", "of": of} | limits


def after(fields, action, path, value=""):
    (query,) = edited([Query.model_validate(fields)], Edit(action=action, path=(0, *path), value=value))
    return query


@pytest.mark.parametrize(
    ("where", "action", "path", "value", "expected"),
    [
        (both(LOST, NORTH), "set", ["of", 1, "name"], "south", both(LOST, NORTH | {"name": "south"})),
        (LOST, "set", ["cover"], "", {"is": "change"}),
        (WATER, "set", ["on"], " 2024-06 ", WATER | {"on": "2024-06"}),
        (patches(LOST, over_ha=1), "set", ["over_ha"], "", patches(LOST)),
        (patches(LOST), "set", ["rank"], "smallest", patches(LOST, order="smallest", take=1)),
        (patches(LOST, skip=1, take=2), "set", ["rank"], "", patches(LOST)),
        (both(LOST, NORTH), "remove", ["of", 0], "", NORTH),
        (patches(both(LOST, NORTH), over_ha=1), "remove", [], "", both(LOST, NORTH)),
        (both(LOST, NEAR), "remove", ["of", 1, "to", "of"], "", LOST),
        (patches(LOST, over_ha=1), "remove", ["of"], "", None),
        (both(both(LOST), NORTH), "remove", ["of", 0, "of", 0], "", NORTH),
        (None, "add", [], "part", NORTH),
        (WATER, "add", [], "cover", both(WATER, WATER)),
        (patches(LOST, take=1), "add", ["of"], "part", patches(both(LOST, NORTH), take=1)),
        (both(LOST, NORTH), "add", [], "patches", patches(both(LOST, NORTH), over_ha=1)),
        (LOST, "add", [], "near:roads", both(LOST, NEAR | {"to": {"is": "layer", "name": "roads"}})),
        (LOST, "add", [], "ever", {"is": "ever", "holds": LOST}),
        ({"is": "always", "holds": LOST}, "remove", [], "", LOST),
        (WATER, "add", [], "any", {"is": "any", "of": [WATER, FOREST]}),
    ],
)
def test_an_edit_changes_only_its_part(where, action, path, value, expected):
    rest = {"unit": "acres", "unread": ["deep"]}
    assert after(rest | {"where": where}, action, ["where", *path], value) == Query(where=expected, **rest)


@pytest.mark.parametrize(
    ("fields", "action", "path", "value", "cause"),
    [
        ({"where": NEAR}, "set", ["where", "metres"], "far", "“far” is not a number"),
        ({"where": NEAR}, "set", ["where", "metres"], "-1", "cannot be negative"),
        ({"where": NEAR}, "set", ["where", "metres"], "1e9", "where.metres"),
        ({"where": patches(LOST, over_ha=5)}, "set", ["where", "under_ha"], "2", "over 5 and under 2"),
        ({"where": patches(LOST, take=2)}, "set", ["where", "take"], "0", "whole numbers, from 1"),
        ({"where": {"is": "index", "name": "nbr", "below": 0}}, "set", ["where", "below"], "", "upper limit"),
        ({"where": WATER}, "set", ["where", "on"], "2024-13", "not a date"),
        ({"where": WATER, "measure": "net"}, "remove", ["where"], "", "needs a cover"),
        ({"where": WATER}, "remove", ["where", "of", 3], "", "no longer there"),
        ({"where": WATER}, "remove", [], "", "only request"),
        ({}, "add", ["where"], "patches", "First add a condition"),
    ],
)
def test_an_invalid_edit_gives_its_cause(fields, action, path, value, cause):
    with pytest.raises(SatQueryError, match=cause):
        after(fields, action, path, value)


def test_any_measure_can_follow_any_other_and_keeps_the_ground():
    start = {"measure": "share", "where": LOST, "of": FOREST, "unit": "percent", "per_zone": "each"}
    named = [f"{name}:own" if name in ("length", "features", "sum") else name for name in MEASURES]
    for first, second in product(named, repeat=2):
        query = after(after(start, "set", ["measure"], first).model_dump(), "set", ["measure"], second)
        assert (query.measure, query.where) == (second.partition(":")[0], Query(where=LOST).where)


NDVI, ROADS = {"name": "ndvi"}, {"name": "roads"}
RANGES = {"measure": "ranges", "index": NDVI, "breaks": [0.2]}
BURNS = {"measure": "ranges", "index": {"name": "nbr", "on": "difference"}, "breaks": "burn severity"}
LENGTH, TOP = {"measure": "length", "layer": ROADS}, {"per_zone": "most", "pick": {"take": 3}}
MAIN = {"layer": ROADS | {"field": "ref:type", "equals": ["A, or main", "B"]}}


@pytest.mark.parametrize(
    ("fields", "path", "value", "changes"),
    [
        ({}, ["measure"], "length:roads", LENGTH),
        ({}, ["measure"], "sum:a: b", {"measure": "sum", "index": {"layer": "a: b"}}),
        (LENGTH | MAIN, ["measure"], "features:roads", {"measure": "features"}),
        (LENGTH | MAIN, ["measure"], "length:rails", {"layer": {"name": "rails"}}),
        (LENGTH, ["layer", "field"], '["ref:type", "A, or main", "B"]', MAIN),
        (LENGTH | MAIN, ["layer", "equals"], '"A, or main", B,', {}),
        (LENGTH | MAIN, ["layer", "equals"], "", LENGTH),
        ({"measure": "percentile", "index": NDVI, "rank": 90}, ["rank"], "2.5", {"rank": 2.5}),
        (RANGES, ["index", "name"], "EVI", {"index": {"name": "evi"}}),
        (RANGES, ["index", "name"], "slope:dem", {"index": {"name": "slope", "layer": "dem"}}),
        (RANGES, ["breaks"], "0.4,−0.1; 0", {"breaks": [-0.1, 0, 0.4]}),
        (RANGES, ["breaks"], "burn severity", BURNS),
        (BURNS, ["index", "on"], "", {"index": {"name": "nbr"}, "breaks": Query(**BURNS).limits}),
        ({"per_zone": "each"}, ["pick", "take"], "3", TOP),
        (TOP, ["pick", "below"], "-2", {"pick": {"take": 3, "below": -2}}),
        (TOP, ["pick", "take"], "", {"pick": None}),
        (TOP, ["per_zone"], "", {"per_zone": None, "pick": None}),
        (TOP, ["per_date"], "each", {"per_zone": "each", "per_date": "each", "pick": None}),
        ({"per_date": "each", "per": "year"}, ["per_date"], "trend", {"per_date": "trend", "per": None}),
        (
            {"where": {"is": "ever", "holds": LOST}},
            ["where", "is"],
            "always",
            {"where": {"is": "always", "holds": LOST}},
        ),
    ],
)
def test_an_edit_of_a_figure_takes_with_it_only_what_no_longer_suits(fields, path, value, changes):
    assert after(fields, "set", path, value) == Query(**fields | changes)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["breaks"], "0,5", "“0,5” is not a number"),
        (["breaks"], "", "not a number"),
        (["index", "name"], "greenness", "no band or index"),
        (["measure"], "length", "add one first"),
    ],
)
def test_a_doubtful_figure_is_refused(path, value, cause):
    with pytest.raises(SatQueryError, match=cause):
        after(RANGES, "set", path, value)


def test_one_of_two_requests_is_edited_or_removed():
    queries = [Query(where=WATER), Query(where=LOST, unread=["old", "deep"])]
    dismissed = edited(queries, Edit(action="remove", path=(1, "unread", 0)))
    assert dismissed == (queries[0], Query(where=LOST, unread=["deep"]))
    assert edited(queries, Edit(action="remove", path=(0,))) == (queries[1],)
