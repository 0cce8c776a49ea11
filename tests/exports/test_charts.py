"""Bars, the matrix and the shades of zones, from tables whose figures are known."""

import pytest

from satquery.present.charts import bar_chart, matrix
from satquery.present.shading import shading_of
from satquery.schemas import Result

WATER = {"is": "cover", "name": "water"}


def answer(table, **query):
    return Result(task="vqa", status="ok", method="", answer="", table=table, query=query)


def by_zone(values, per_zone="each", area_ha=1.0, **query):
    rows = [
        {"zone": zone, "value": value, "area_ha": area_ha, "area_px": 100, "judged_share": float(value is not None)}
        for zone, value in values.items()
    ]
    return answer(rows, where=WATER, per_zone=per_zone, **query)


def test_losses_run_left_of_the_axis_and_an_unseen_zone_has_no_figure():
    chart = bar_chart(by_zone({"Ash": -10.0, "Far": None, "Elm": 30.0, "Oak": 0.0}, measure="net"))
    assert (chart.titles, chart.zero) == (["Zone", "Net change, ha", "Later, ha", "Visible"], 0.25)
    assert [
        (line.name, [c.text for c in line.cells], [(b.start, b.width) for b in line.bars]) for line in chart.lines
    ] == [
        ("Elm", ["+30.0", "1.00", "100%"], [(0.25, 0.75)]),
        ("Oak", ["0", "1.00", "100%"], []),
        ("Ash", ["-10.0", "1.00", "100%"], [(0, 0.25)]),
        ("Far", ["–", "–", "0%"], []),
    ]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ({"unit": "acres"}, "Area, acres"),
        ({"area_ha": None}, "Area, pixels"),
        ({"measure": "share"}, "Share, %"),
        ({"measure": "count"}, "Patches"),
        ({"measure": "mean", "index": {"name": "ndvi", "on": "difference"}}, "Mean change in NDVI"),
    ],
)
def test_the_figure_is_titled_by_what_it_is(query, title):
    chart = bar_chart(by_zone({"Ash": 2, "Elm": 1}, "least", **query))
    assert (chart.titles[1], chart.lines[0].name) == (title, "Elm")


def test_covers_by_zone_are_one_line_a_zone():
    rows = [
        {"zone": zone, "cover": cover, "area_ha": size, "area_px": 1, "share": 0, "judged_share": 1.0}
        for zone, cover, size in (("Ash", "water", 300.0), ("Ash", "forest", 100.0), ("Elm", "forest", 400.0))
    ]
    far = {"zone": "Far", "value": None, "area_ha": None, "area_px": 0, "judged_share": 0.0}
    result = answer([far, *rows], measure="covers", per_zone="each", unit="km2")
    chart = bar_chart(result)
    assert (chart.titles, chart.unit) == (["Zone", "forest", "water", "Visible"], "km²")
    assert [[cell.value for cell in line.cells] for line in chart.lines] == [[None, None, 0], [1, 3, 1], [4, 0, 1]]
    assert [(bar.start, bar.width) for bar in chart.lines[1].bars] == [(0, 0.25), (0.25, 0.75)]
    assert [label for label, _ in shading_of(result).key] == ["water", "forest", "no figure"]


def test_the_matrix_adds_up_and_shades_only_what_changed():
    moves = (("forest", "forest", 900.0, 0), ("forest", "water", 200.0, 50), ("forest", "snow", 100.0, 0))
    rows = [{"from": a, "to": b, "area_ha": size, "area_px": 1, "doubtful_ha": part} for a, b, size, part in moves]
    found = matrix(answer(rows, measure="transitions", unit="km2"))
    assert (found.earlier, found.later) == ({"forest": 12, "snow": 0, "water": 0}, {"forest": 9, "snow": 1, "water": 2})
    assert [(move.shade, move.doubtful) for move in found.moves.values()] == [(0, 0), (1, 0.5), (0.5, 0)]


@pytest.mark.parametrize(
    ("measure", "values", "labels"),
    [
        ("net", [24.1, 5.0, 0.0, -16.9, None], ["+20 to +25", "0 to +5", "0", "-20 to -15", "no figure"]),
        ("area", [0.5, 0.3], ["0.4 to 0.5", "0.2 to 0.3"]),
        ("count", [3, 1], ["3", "1"]),
        ("count", [9, 1], ["9 to 10", "1 to 2"]),
        ("presence", [True, False], ["yes", "no"]),
        ("area", [0.0], ["0"]),
    ],
)
def test_each_zone_has_the_shade_of_its_figure(measure, values, labels):
    shading = shading_of(by_zone({str(value): value for value in values}, measure=measure))
    named = {colour: label for label, colour in shading.key}
    assert [named[shading.colours[str(value)]] for value in values] == labels
