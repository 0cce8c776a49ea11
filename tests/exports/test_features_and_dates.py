"""Layers' features, ranges, histograms and dates, as they are drawn and saved."""

import csv
import re
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from PIL import Image, ImageColor

from satquery import Router, SatQueryError
from satquery.assessment import sample
from satquery.cli.lines import answer_lines, decision_lines
from satquery.config import load_config
from satquery.dispatch.decide import by_image_count
from satquery.present.charts import bar_chart
from satquery.present.curves import curve_of, drawing_of
from satquery.present.feature_key import FEATURE_COLOUR
from satquery.present.histogram import histogram_of
from satquery.present.markup import render
from satquery.sources.grid import Grid
from satquery.ui.curve import curve_figure, query_on
from satquery.ui.map.tiles import feature_tile
from tests.layers import small_layers, vector_layer
from tests.scenes import BANDS, COVERS, optical, write_tiff
from tests.selections import FLOOD, WATER

LAKE = {"2022-03-10": 8, "2022-04-10": 24, "2022-05-10": 16, "2022-07-10": 4}  # rows of water; May is under cloud
EAST = "<b>East</b>"
RED = ImageColor.getrgb(FEATURE_COLOUR)


@pytest.fixture(scope="module")
def router():
    return Router({"vision": {"enabled": False}})


@pytest.fixture
def series(tmp_path):
    def image(date):
        values = optical("forest", "water", slice(LAKE[date]))
        if date == "2022-05-10":
            values[:, :, :56] = np.array(COVERS["cloud"][0][:4])[:, None, None]
        return write_tiff(tmp_path / f"{date}.tif", values, BANDS, date=date)

    return list(map(image, LAKE))


@pytest.fixture
def ask(router, series, tmp_path):
    halves = shapely.box([0, 16], 0, [16, 48], 64)
    zones = vector_layer(tmp_path / "zones.geojson", halves, [{"name": "West"}, {"name": EAST}])

    def run(images=series[1:2], layers=None, **query):
        return router.ask("", images, query={"unit": "px"} | query, zones=zones, layers=layers, out=tmp_path / "out")

    return run


def stored(result, layer):
    meta, _, shapes, columns = pyogrio.raw.read(result.files["geopackage"], layer=layer)
    return dict(zip(meta["fields"], (each.tolist() for each in columns), strict=True)), shapes


def csv_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_counted_features_keep_their_own_attributes_and_are_drawn(ask, tmp_path):
    own = {
        "fid": "A1",
        "geom": 1.5,
        "affected_km": "mine",
        "Name": "=1+1",
        "name": "<i>",
        "tags": {"a": [1]},
        "lanes": 2,
    }
    lines = shapely.linestrings([[[10.5, -9], [10.5, 80]], [[0, 50.5], [64, 50.5]], [[30, 4.5], [40, 4.5]]])
    roads = vector_layer(tmp_path / "roads.geojson", lines, [own, own, own | {"geom": 2, "lanes": None}])
    report = ask(layers={"<roads>": roads}, measure="length", layer={"name": "<roads>"}, where=WATER)
    (result,) = report.results
    fields, shapes = stored(result, "features")
    assert fields.pop("affected_km_") == pytest.approx([0.24, 0.1], rel=1e-3) and result.value == pytest.approx(
        0.34, rel=1e-3
    )
    assert fields.pop("lanes") == pytest.approx([2, np.nan], nan_ok=True) and fields.pop("geom") == [1.5, 2]
    texts = {"fid": "A1", "affected_km": "mine", "Name": "=1+1", "name_": "<i>", "tags": '{"a": [1]}'}
    assert fields == {name: [text] * 2 for name, text in texts.items()}
    assert shapely.length(shapely.from_wkb(shapes)) == pytest.approx([890, 100])
    page = Path(report.files["report"]).read_text("utf-8")
    assert "&lt;roads&gt;, where measured" in page and "<roads>" not in page

    with rasterio.open(result.files["classes"]) as file:
        grid = Grid(64, 64, file.transform, file.crs)
    tile = feature_tile(result.files["geopackage"], result.files["classes"], grid, result.legend, 3, 0, 0)
    with Image.open(result.files["overlay"]) as overlay:
        for picture in (overlay, tile):
            places = np.array([(10.5, 12), (35, 4.5), (10.5, 40), (35, 50.5), (20, 12)]) * picture.width / 64
            assert [picture.getpixel(at)[:3] == RED for at in map(tuple, places.astype(int).tolist())] == [
                1,
                1,
                0,
                0,
                0,
            ]


@pytest.mark.parametrize(("name", "count"), [("wells", 5), ("houses", 5)])
def test_the_geopackage_holds_as_many_features_as_the_answer_counts(ask, tmp_path, name, count):
    layers = small_layers(tmp_path)
    for where, expected in ((WATER, count), ({"is": "cover", "name": "cloud"}, 0)):
        (result,) = ask(layers=layers, measure="features", layer={"name": name}, where=where).results
        assert result.value == len(stored(result, "features")[1]) == expected


def test_ranges_keep_their_order_and_their_colours_in_each_zone(ask):
    query = {"measure": "ranges", "index": {"name": "ndvi"}, "breaks": [-0.9, 0.3, 0.9]}
    (whole,), (zoned,) = ask(**query).results, ask(**query, per_zone="each").results
    names, colours = ["under -0.9", "-0.9 to 0.3", "0.3 to 0.9", "0.9 and over"], [each.colour for each in whole.legend]
    assert [line.name for line in bar_chart(whole).lines] == list(bar_chart(zoned).key) == names
    assert [bar.colour for line in bar_chart(whole).lines for bar in line.bars] == colours
    assert ((bar := bar_chart(zoned).lines[0].bars[0]).width, bar.colour) == (24 / 64, colours[0])
    assert stored(zoned, "zones")[0]["range_minus_0_9_to_0_3_share"] == pytest.approx([24 / 64] * 2, abs=1e-4)
    assert stored(zoned, "figures")[0]["area_ha"] == [float(row["area_ha"]) for row in csv_rows(zoned.files["figures"])]


def test_a_statistic_has_its_histogram_everywhere(ask):
    report = ask(measure="percentile", rank=20, index={"name": "ndvi"})
    (result,), drawn = report.results, histogram_of(report.results[0])
    marked = result.histogram[int(drawn.mark * len(drawn.bars))]
    assert marked["low"] <= result.value <= marked["high"] and max(height for height, _ in drawn.bars) == 1
    assert sum(float(row["share"]) for row in csv_rows(result.files["histogram"])) == pytest.approx(1, abs=1e-4)
    for page in (Path(report.files["report"]).read_text("utf-8"), render("answer_details", result=result)):
        assert page.count('<i style="height') == len(result.histogram)
    assert ["low", "high", "share"] in [line.split() for line in answer_lines(report)]


def test_the_report_of_an_edited_query_says_first_what_it_measured(router, series, tmp_path):
    report = router.ask(
        "How much water is there?", series[:1], query={"measure": "count", "where": WATER}, out=tmp_path / "out"
    )
    assert "Answered as: <b>The number of patches of water</b>" in Path(report.files["report"]).read_text("utf-8")


def test_picked_zones_stand_out(ask):
    (result,) = ask(where=WATER, per_zone="each", pick={"above": 500}).results
    assert re.findall(r'class="picked"[^>]+data-zone="(.+?)"', render("answer_details", result=result)) == [
        "&lt;b&gt;East&lt;/b&gt;"
    ]
    assert stored(result, "zones")[0]["picked"] == [False, True]


def test_a_curve_its_table_and_its_files_hold_the_same_figures_and_gaps(ask, series):
    report = ask(series, where=WATER, per_date="each", per_zone="each")
    (result,), curve = report.results, curve_of(report.results[0])
    expected = {"West": [128, 384, None, 64], "&lt;b&gt;East&lt;/b&gt;": [256, 768, None, 128]}
    assert {trace.name: list(trace.y) for trace in curve_figure(curve).data} == expected and curve.gaps == [
        "2022-05-10"
    ]
    assert [[x for x, *_ in run] for run in drawing_of(curve).strokes[0]] == [[0, round(3100 / 122, 2)], [100]]
    page = Path(report.files["report"]).read_text("utf-8")
    assert re.findall(r"<title>West 2022-\d\d-10: (.+?)<", page) == ["128", "384", "64"] and EAST not in page
    flat = [value for pair in zip(*expected.values(), strict=True) for value in pair]
    rows, table = csv_rows(result.files["figures"]), stored(result, "figures")[0]
    assert [float(row["value"]) if row["value"] else None for row in rows] == flat
    assert [None if np.isnan(each) else each for each in table["value"]] == flat
    assert [line.cells[0].value for line in bar_chart(result).lines] == flat
    assert {row["unit"] for row in rows} == set(table["unit"]) == {"px"}
    assert (zones := stored(result, "zones")[0])["value"] == [64, 128] and set(zones["date"]) == {"2022-07-10"}
    with pytest.raises(SatQueryError, match="many dates"):
        sample(result, 20)


@pytest.mark.parametrize("where", [WATER, FLOOD])
def test_the_map_of_a_chosen_date_has_that_dates_figure(ask, router, series, where):
    report = ask(series, where=where, per_date="most")
    for index in (1, 3):
        dated = router.ask("", series, query=query_on(report, 0, index))
        assert dated.results[0].value == report.results[0].table[index]["value"]
    assert (query_on(report, 0, 0) is None) == (where is FLOOD)


@pytest.mark.parametrize(
    ("count", "query", "runs", "now", "planned"),
    [
        (2, {"where": WATER, "per_date": "each"}, [False, False, False, True], "2 images", None),
        (4, {"where": WATER, "per_date": "each"}, [False, False, False, True], "A series", "all 4 dates"),
        (4, {"where": WATER}, [False, True, True, True], "A series", "2022-07-10"),
        (4, {"where": FLOOD}, [False, True, True, True], "A series", "2022-03-10 and 2022-07-10"),
    ],
)
def test_dispatch_shows_what_a_series_runs(router, series, count, query, runs, now, planned):
    decision = router.route("", series[:count], query=query)
    strip = by_image_count(decision, load_config().dispatch, None)
    card = render("dispatch", decision=decision, strip=strip, error=None, offers=[], finds=False, nearest=())
    assert [bool(each.task) for each in strip] == runs and f'class="now"><small>{now}<' in card
    if planned:
        assert f"from {planned}<" in card and any(line.endswith(f" on {planned}") for line in decision_lines(decision))
    else:
        assert "will not run" in card
