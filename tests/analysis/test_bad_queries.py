"""A query that cannot be run is refused with the field and the fix."""

from functools import reduce

import pytest

import satquery
from tests.selections import WATER, change, cover, either, index, near, no, patches


def nested(depth):
    return reduce(lambda inner, _: no(inner), range(depth - 1), WATER)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"measure": "volume"}, "field measure is invalid"),
        ({"wher": WATER}, "field wher is not a known field"),
        ({"where": {"name": "water"}}, "field where has no `is`"),
        ({"where": {"is": "lake"}}, "field where has an unknown `is`; use one of cover"),
        ({"where": either(WATER, cover("lava"))}, "field where.of.1.name is invalid"),
        ({"where": {"is": "near", "to": WATER}}, "field where.metres is missing"),
        ({"where": near(WATER, -1)}, "field where.metres is invalid"),
        ({"where": near(WATER, float("nan"))}, "field where.metres is invalid"),
        ({"where": either()}, "field where.of is invalid"),
        ({"where": cover("water", "2024-13")}, "names no image"),
        ({"where": change(None, "lost")}, "only a cover can be lost"),
        ({"where": index("ndvi")}, "only with `above` or `below`"),
        ({"where": patches(WATER, over_ha=5, under_ha=1)}, "`over_ha` must be less than `under_ha`"),
        ({"measure": "mean"}, "mean needs `index`"),
        ({"measure": "larger", "where": WATER}, "larger needs `of`"),
        ({"where": WATER, "unit": "percent"}, "percent goes only with share and net"),
        ({"version": 3}, "field version is invalid"),
        ({"where": either(*[WATER] * 64)}, "more than 64 selections"),
        ({"where": nested(9)}, "more than 8 deep"),
        ({"where": nested(5000)}, "more than 8 deep"),
    ],
)
def test_a_bad_query_names_the_field(query, said):
    with pytest.raises(satquery.SatQueryError) as refused:
        satquery.Query.model_validate(query)
    assert refused.value.code == "invalid_option" and said in refused.value.message


def test_text_that_is_not_json_is_refused():
    with pytest.raises(satquery.SatQueryError, match="not valid JSON"):
        satquery.Query.model_validate_json('{"where": ')


@pytest.mark.parametrize(
    ("where", "pixels"), [(nested(8), 3072), (either(*[WATER] * 63), 1024), (near(WATER, 2e7), 4096)]
)
def test_a_query_at_the_limits_runs(ask, scene, where, pixels):
    assert ask(scene("forest", "water"), where=where, unit="px").value == pixels
