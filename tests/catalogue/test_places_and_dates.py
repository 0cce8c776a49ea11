import datetime as dt

import pytest
from PIL import Image

from satquery import SatQueryError
from satquery.schemas import Asset
from satquery.sources.catalogue.area import area_of
from satquery.sources.catalogue.periods import between, periods_of, propose_periods


@pytest.mark.parametrize(
    "given",
    ["-0.4,39.4,5km", "-0.4; 39.4; 5000 m", "39.4N, 0.4W, 5 km", "0.4°W 39.4°N 5KM", "−0.4 39.4 5km", (-0.4, 39.4, 5)],
)
def test_a_point_and_a_radius(config, given):
    area = area_of(given, config)
    assert area.box == pytest.approx((-0.458, 39.355, -0.342, 39.445), abs=0.001)
    assert (area.grid.crs.to_epsg(), area.outline.area / 1e6) == (32630, pytest.approx(78.54, rel=0.002))


@pytest.mark.parametrize("given", ["[179.9, -17, -179.9, -16.9]", (179.9, -17, -179.9, -16.9)])
def test_a_box_across_the_antimeridian(config, given):
    area = area_of(given, config)
    assert (area.box, area.outline.area / 1e6) == ((179.9, -17, -179.9, -16.9), pytest.approx(236, rel=0.01))


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ("Valencia", "names of places are not looked up"),
        ("-0.4,39.4,5", "not understood"),
        ("-0,4;39,4;5km", "not understood"),
        ("2,40,1,41", "not in the order"),
        ("500000,5200000,503000,5203000", "no place; give degrees"),
        ((0, 0, float("nan"), 1), "no place"),
        ((-20, 30, 20, 60), "catalogue.max_km2"),
        ((0, 0, 1e9), "catalogue.max_km2"),
        ((0, 0, 0.01), "under 100 m"),
        ((0, 0, -1), "radius"),
        (None, "not a place"),
    ],
)
def test_a_bad_area_is_explained(config, given, fault):
    with pytest.raises(SatQueryError, match=fault):
        area_of(given, config)


def test_a_plain_picture_has_no_footprint(config, tmp_path):
    Image.new("RGB", (20, 20)).save(tmp_path / "a.png")
    with pytest.raises(SatQueryError, match="not georeferenced"):
        area_of(tmp_path / "a.png", config)


@pytest.mark.parametrize(
    ("texts", "periods"),
    [
        (["2024"], ["2024-01-01 to 2024-12-31"]),
        (["feb 2024"], ["2024-02-01 to 2024-02-29"]),
        (["20 May 2024"], ["2024-05-05 to 2024-06-04"]),
        (["2024-05-01/2024-05-03"], ["2024-05-01 to 2024-05-03"]),
        (["2023-11..2024-01"], ["2023-11-01 to 2024-01-31"]),
        (["2024-05-20", "2024-05-10"], ["2024-05-20 to 2024-06-04", "2024-04-25 to 2024-05-10"]),
        (["2024-05-10", "2024-05-11"], ["2024-04-25 to 2024-05-10", "2024-05-11 to 2024-05-26"]),
        (["2024-04", "2024-05-03"], ["2024-04-01 to 2024-04-30", "2024-05-03 to 2024-05-18"]),
        (["2024-04", "2024-05"], ["2024-04-01 to 2024-04-30", "2024-05-01 to 2024-05-31"]),
    ],
)
def test_periods(texts, periods):
    assert list(map(str, periods_of(texts))) == periods


@pytest.mark.parametrize(
    ("modality", "date", "period"),
    [
        ("optical", "2024-05-30", "2024-05-04 to 2024-05-19"),
        ("optical", "2023-05-30", "2024-05-19 to 2024-06-03"),
        ("sar", "2024-05-30", "2024-05-04 to 2024-05-19"),
        ("sar", "2024-05-20", "2024-05-04 to 2024-06-03"),
    ],
)
def test_no_day_between_an_attached_image_and_the_date_is_searched(modality, date, period):
    (found,) = periods_of(["2024-05-19"], [Asset.model_construct(modality=modality, date=date)])
    assert str(found) == period


def test_bad_dates_are_explained():
    for texts, fault in ((["2024", "2024-05"], "overlap"), (["03/04/2024"], "could be"), (["2099"], "future")):
        with pytest.raises(SatQueryError, match=fault):
            periods_of(texts)
    with pytest.raises(SatQueryError, match="end before they start"):
        between("2024-05", "2024-04")


@pytest.mark.parametrize(
    ("named", "attached", "wanted", "texts"),
    [
        (["2023-06"], None, 2, ["2023-06", "2025-01-30 to 2025-03-01"]),
        (["2024", "2019"], None, 2, ["2019", "2024"]),
        (["--05", "2024-06"], None, 2, ["2024-05", "2024-06"]),
        (["--05"], None, 1, ["2024-05"]),
        ([], "2023-07-10", 1, ["2022-07-10"]),
        (["2019", "2024"], "2024-07-10", 1, ["2019"]),
        ([], None, 2, ["", ""]),
    ],
)
def test_the_dates_that_are_proposed(named, attached, wanted, texts):
    assert propose_periods(named, attached, wanted, dt.date(2025, 3, 1)) == texts
