"""A follow-up changes what it speaks of, and keeps the rest of any query."""

import pytest

from satquery.query.amend import Amendment, amend
from satquery.query.model import Cover, IndexOf, Part, Query, Zone
from tests.selections import ELY, FLOOD, FOREST, NORTH, WATER, both, cover, index

NDVI, HEIGHT = {"name": "ndvi"}, {"layer": "dem"}
LOW = {"is": "index", "layer": "dem", "below": 180}
ROADS = {"measure": "length", "layer": {"name": "roads"}, "where": FLOOD}
OVER = {"where": FLOOD, "per_zone": "each", "pick": {"above": 100}}
EVER = {"where": {"is": "ever", "holds": WATER}}


@pytest.mark.parametrize(
    ("last", "said", "changes"),
    [
        (ROADS, {"places": (Part(name="north"),)}, {"where": both(FLOOD, NORTH)}),
        (ROADS, {"fields": {"per_zone": "each"}}, {"per_zone": "each"}),
        (
            {"measure": "ratio", "where": WATER, "of": FOREST},
            {"on": "earlier"},
            {"where": cover("water", "earlier"), "of": cover("forest", "earlier")},
        ),
        ({"measure": "ranges", "index": NDVI, "breaks": [0.2]}, {"fields": {"unit": "acres"}}, {"unit": "acres"}),
        (
            {"measure": "percentile", "index": NDVI, "rank": 9},
            {"fields": {"measure": "mean"}},
            {"measure": "mean", "rank": None},
        ),
        ({"measure": "mean", "index": HEIGHT, "where": WATER}, {"on": "earlier"}, {"where": cover("water", "earlier")}),
        ({"where": LOW}, {"levels": {"below": 200}}, {"where": LOW | {"below": 200}}),
        (
            {"where": LOW},
            {"index": IndexOf(name="ndvi"), "levels": {"above": 0.5}},
            {"where": both(LOW, index("ndvi", above=0.5))},
        ),
        (OVER, {"fields": {"unit": "km2"}}, {"unit": "km2", "pick": {"above": 1}}),
        (OVER, {"places": (Zone(name="Ely"),)}, {"where": both(FLOOD, ELY), "per_zone": None, "pick": None}),
        ({"where": WATER, "per_date": "most"}, {"ground": (Cover(name="forest"),)}, {"where": FOREST}),
        (
            {"where": WATER, "per_date": "each"},
            {"on": "2024-06"},
            {"where": cover("water", "2024-06"), "per_date": None},
        ),
        (EVER, {"ground": (Cover(name="forest"),)}, {"where": {"is": "ever", "holds": FOREST}}),
        # These would be another question, so they are not applied.
        (ROADS, {"fields": {"unit": "percent"}}, {"unread": ["words"]}),
        (ROADS, {"fields": {"unit": "acres"}}, {"unread": ["words"]}),
        (OVER, {"fields": {"unit": "percent"}}, {"unread": ["words"]}),
        (EVER, {"on": "2024-06"}, {"unread": ["words"]}),
    ],
)
def test_a_follow_up_keeps_what_it_does_not_speak_of(last, said, changes):
    assert amend(Query(**last), Amendment("words", **said)) == Query(**last | changes)
