"""Questions about a series of dates, against NumPy."""

import datetime as dt

import numpy as np
import pytest
from scipy import stats

from satquery.analysis.trend import trend_of
from tests.scenes import BANDS, COVERS, optical, origin, write_tiff
from tests.selections import BARE, FELLED, FLOOD, FOREST, WATER, both, cover, no

DATES = [f"2022-{month:02}-10" for month in range(3, 10)]
LAKE = [8, 8, 24, 16, 8, 8, 8]  # rows of water, from the top
CLEARED = [0, 6, 6, 6, 14, 14, 20]  # rows of soil, from the bottom
CLOUDY, ODD = 5, 3  # on one date cloud hides the left half, and on another some forest looks bare
NDVI = {"name": "ndvi"}


def painted(number):
    values = optical("forest", "water", slice(LAKE[number]), seed=number)
    soil = optical("soil", seed=number)
    values[:, 64 - CLEARED[number] :] = soil[:, 64 - CLEARED[number] :]
    if number == ODD:
        values[:, 30:36, 40:50] = soil[:, 30:36, 40:50]
    if number == CLOUDY:
        values[:, :, :40] = np.array(COVERS["cloud"][0][:4])[:, None, None]
    return values


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    folder = tmp_path_factory.mktemp("series")
    return [write_tiff(folder / f"{date}.tif", painted(number), BANDS, date=date) for number, date in enumerate(DATES)]


@pytest.fixture
def run(measuring, series):
    def first(images=None, zones=None, **query):
        return measuring.ask("", images or series[::-1], query={"unit": "px"} | query, zones=zones).results[0]

    return first


def test_a_figure_for_each_date_with_a_gap_where_cloud_would_make_a_dip(run):
    found = run(where=WATER, per_date="each")
    expected = [None if number == CLOUDY else 64 * rows for number, rows in enumerate(LAKE)]
    assert [(row["date"], row["value"]) for row in found.table] == list(zip(DATES, expected, strict=True))
    assert "no figure for 10 August 2022" in found.answer
    for number, row in enumerate(run(measure="mean", index=NDVI, per_date="each").table[:CLOUDY]):
        red, nir = painted(number)[2:].astype(float)
        assert row["value"] == pytest.approx(((nir - red) / (nir + red)).mean(), abs=2e-4)


def test_each_date_in_each_zone(run, series, zones_on):
    zones = zones_on(series[0], West=(0, 0, 30, 64), East=(56, 0, 64, 64))
    rows = {
        (row["date"], row["zone"]): row["value"]
        for row in run(zones=zones, where=WATER, per_date="each", per_zone="each").table
    }
    assert [rows[date, "East"] for date in DATES] == [8 * each for each in LAKE]
    assert [rows[date, "West"] for date in DATES[4:]] == [240, None, 240]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"where": WATER, "per_date": "most"}, DATES[2]),
        ({"where": FOREST, "per_date": "least"}, DATES[2]),
        ({"where": FELLED, "per_date": "first"}, DATES[1]),
        ({"where": FLOOD, "per_date": "last", "measure": "presence"}, DATES[3]),
        ({"where": both(cover("forest", "2022-06"), BARE), "per_date": "first"}, DATES[4]),
        ({"where": BARE, "per_date": "first", "pick": {"above": 800}}, DATES[4]),
        ({"where": WATER, "per_date": "each", "pick": {"above": 600}}, DATES[2:4]),
        ({"where": WATER, "per_date": "least"}, None),  # several tie
        ({"where": {"is": "ever", "holds": WATER}}, 24 * 64),
        ({"where": {"is": "always", "holds": WATER}}, 8 * 64),  # which the cloud does not break
        ({"where": no({"is": "ever", "holds": FOREST})}, 8 * 64),
        ({"where": cover("water", "2022-05")}, 24 * 64),
        ({"where": FELLED, "dates": ["2022-07", "2022-09"]}, 6 * 64),
        ({"where": both(cover("water", "2022-05"), no(cover("water", "2022-06")))}, 8 * 64),
    ],
)
def test_picked_dates_and_spans(run, query, expected):
    found = run(**query)
    assert (found.status, found.value) == ("ok", expected), found.answer


def test_a_question_that_names_no_date_says_which_it_took(run):
    assert (
        found := run(where=FELLED)
    ).value == 20 * 64 and "compares 10 March 2022 with 10 September 2022" in found.answer
    assert (found := run(where=BARE)).value == 20 * 64 and "is of 10 September 2022" in found.answer


def test_how_often_counts_only_the_dates_that_saw_the_ground(run):
    wet = np.array([np.arange(64)[:, None].repeat(64, 1) < rows for rows in LAKE], float)
    wet[CLOUDY, :, :42] = np.nan  # with the cloud's margin
    share = np.nanmean(wet, axis=0)
    found = run(where=WATER, measure="frequency")
    assert (found.value, found.unit) == (pytest.approx(100 * share[share > 0].mean(), abs=0.5), "percent")


@pytest.mark.parametrize("where", [BARE, both(FELLED, BARE)])
def test_one_odd_or_cloudy_date_is_no_change(run, where):
    found = run(where=where, measure="onset")
    assert {row["date"]: row["value"] for row in found.table if row["value"]} == {DATES[1]: 6 * 64, DATES[4]: 8 * 64}
    assert [entry.label for entry in found.legend] == [DATES[1], DATES[4]] and found.figures["unconfirmed"] == 6 * 64


def test_dates_on_other_grids_are_laid_on_one(run, series, tmp_path):
    wider = np.pad(painted(2), ((0, 0), (0, 0), (10, 10)), "edge").repeat(2, 1).repeat(2, 2)
    other = write_tiff(tmp_path / "wider.tif", wider, BANDS, date=DATES[2], transform=origin(599_900, pixel=5))
    assert [row["value"] for row in run([*series[:2], other], where=WATER, per_date="each").table] == [512, 512, 1536]


def test_dispatch_says_what_a_series_lacks(measuring, series):
    def dispatch(images, **query):
        return measuring.route("", images, query=query)

    assert dispatch(series[:2], where=WATER, per_date="each").dispatch.rule == "needs_series"
    missing = dispatch(series, where=cover("water", "2022-05-25"))
    assert [choice.label for choice in missing.plan.steps[0].choices] == ["Use 2022-05-10", "Use 2022-06-10"]
    assert "short-wave" in dispatch(series, measure="mean", index={"name": "nbr"}, per_date="each").dispatch.reason


def test_a_season_is_no_trend_and_an_outlier_does_not_move_one(run):
    assert "three different years" in run(where=WATER, per_date="trend").answer
    days = [dt.date(2018 + month // 12, month % 12 + 1, 15) for month in range(55)]
    years = np.array([day.toordinal() for day in days]) / 365.25
    season = 50 * np.sin(2 * np.pi * years) + np.random.default_rng(0).normal(0, 1, len(days))
    season[-1] += 500
    for slope in (0, 3):
        found = trend_of({day.isoformat(): value for day, value in zip(days, season + slope * years, strict=True)})
        assert found.low < slope < found.high and found.slope == pytest.approx(slope, abs=0.4)


def test_a_yearly_trend_is_theil_and_sens(run, tmp_path):
    rows = [8, 11, 12, 17, 40, 21, 25, 26]
    dates = [dt.date(2015 + year, 7, 1 + 3 * year) for year in range(len(rows))]
    images = [
        write_tiff(tmp_path / f"{date}.tif", optical("forest", "water", slice(n)), BANDS, date=str(date))
        for date, n in zip(dates, rows, strict=True)
    ]
    expected = stats.theilslopes(64 * np.array(rows), [date.toordinal() / 365.25 for date in dates])
    found = run(images, where=WATER, per_date="trend")
    assert (found.value, found.unit) == (pytest.approx(expected.slope), "px/year")
    assert (found.figures["trend_low"], found.figures["trend_high"]) == pytest.approx(expected[2:], rel=0.05)
