import datetime as dt

import pytest
from PIL import Image

from satquery import SatQueryError
from satquery.schemas import Asset
from satquery.sources.catalogue.area import area_of
from satquery.sources.catalogue.coordinates import parse_place
from satquery.sources.catalogue.periods import between, periods_of, propose_periods
from satquery.sources.catalogue.typed_periods import parse_period


@pytest.mark.parametrize(
    "given",
    [
        "-0.4,39.4,5km",
        "-0.4; 39.4; 5000 m",
        "39.4N, 0.4W, 5 km",
        "0.4°W 39.4°N 5KM",
        "−0.4 39.4 5km",
        "-0,4;39,4;5km",
        "N 39°24' W 0°24' 5km",
        "39d24m N 0d24m W, 5000m",
        "lat 39.4, lon -0.4, 5km",
        "https://maps.example/@39.4,-0.4,12z 5km",
        (-0.4, 39.4, 5),
    ],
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
        ("S2A_2024.tif", "is no file"),
        ("39°25'N 0°22'W", "and a radius"),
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


@pytest.mark.parametrize(
    "pasted",
    [
        *("39.42, -0.38", "39.42 -0.38", "(39.42,\u00a0−0.38)", "39.42\t-0.38", "39.42°, -0.38°", "0.38W 39.42N"),
        *("39°25'12\"N 0°22'48\"W", "39° 25′ 12″ N, 0° 22′ 48″ W", "39º25’12”N 0º22’48”W", "39°25'12''N0°22'48''W"),
        *("N 39° 25.2' W 000° 22.8'", "N39 25.200 W0 22.800", "39 25 12 N 0 22 48 W", "39-25-12N 000-22-48W"),
        *("39:25:12 -0:22:48", "39°25'12\", -0°22'48\"", "39°25.2' -0°22.8'", "39d25m12sN 0d22m48sW"),
        *("39 deg 25' 12.00\" N, 0 deg 22' 48.00\" W", "39.42 degrees north, 0.38 degrees west", "39.42°N / 0.38°W"),
        *("39,42; -0,38", "39,42 -0,38", "39,42, -0,38", "39,42°N 0,38°W", "39°25,2'N 0°22,8'W"),
        *("lat: 39.42, lon: -0.38", "Longitude -0.38 Latitude 39.42", '{"lng": -0.38, "lat": 39.42}'),
        *("Lat 39.42 N Long 0.38 W", "POINT (-0.38 39.42)", "geo:39.42,-0.38?z=12"),
        "https://www.google.com/maps/@39.42,-0.38,1200m/data=!3m1!1e3",
        "https://www.google.com/maps/place/Here/@39.5,-0.5,12z/data=!4m4!3m3!8m2!3d39.42!4d-0.38",
        "https://www.google.com/maps/search/?api=1&query=39.42%2C-0.38",
        "https://www.openstreetmap.org/#map=12/39.42/-0.38",
        "https://www.openstreetmap.org/?mlat=39.42&mlon=-0.38#map=12/39.5/-0.5",
        "https://browser.dataspace.copernicus.eu/?zoom=12&lat=39.42&lng=-0.38",
    ],
)
def test_a_point_as_it_is_pasted(pasted):
    assert parse_place(pasted, "2,5") == pytest.approx((-0.38, 39.42, 2.5))


@pytest.mark.parametrize(
    "pasted",
    [
        *("39°61'N 0°22'W", "39.5°25'N 0°22'W", "39N 40N", "39.42", "39 25 12 0 22 48", "39,42,0,38", "1.2.3", ""),
        *("30S 725000 4366000", "30SYJ2566", "https://maps.example/abc123", "39.42, -0.38, 12", "1" * 3000),
    ],
    ids=lambda text: text[:20],
)
def test_no_point_is_guessed(pasted):
    with pytest.raises(SatQueryError, match="not understood"):
        parse_place(pasted, "5")


def test_the_south_and_a_radius_in_metres():
    assert parse_place("33°52'S 151°12'E", "500 m") == pytest.approx((151.2, -33 - 52 / 60, 0.5))
    with pytest.raises(SatQueryError, match="The radius '1,000'"):
        parse_place("1, 2", "1,000")


@pytest.mark.parametrize(
    "pasted",
    [
        *("0°27'W, 39°21'N, 0°18'W, 39°30'N", "39.35N 0.45W, 39.5N 0.3W", "-0,45; 39,35; -0,3; 39,5"),
        *("north=39.5 south=39.35 east=-0.3 west=-0.45", "W: -0.45, S: 39.35, E: -0.3, N: 39.5"),
    ],
)
def test_a_box_as_it_is_pasted(pasted):
    assert parse_place(pasted) == pytest.approx((-0.45, 39.35, -0.3, 39.5))


_TYPED = {
    "2024-05-01 2024-05-20": (
        *("1-20 May 2024", "1 – 20 May 2024", "1st to 20th of May, 2024", "May 1-20, 2024", "May 1 - May 20 2024"),
        *("from 1 to 20 May 2024", "between 1 and 20 May 2024", "1 May 2024 until 20 May", "1.-20.5.2024"),
        *("01/05/2024 - 20/05/2024", "5/1/2024-5/20/2024", "2024-05-01/20", "2024-05-01-2024-05-20"),
        *("20240501-20240520", "2024-05-01T00:00:00Z/2024-05-20T23:59:59Z", "1-May-2024 to 20-May-2024"),
    ),
    "2024-05-01 2024-05-05": ("May 1-5, 2024", "1-5 May 2024"),
    "2024-04-28 2024-05-03": ("28 April - 3 May 2024", "Apr 28-May 3, 2024", "2024-04-28/05-03"),
    "2024-04-01 2024-06-30": ("April-June 2024", "Apr through Jun 2024", "Q2 2024", "2024-Q2", "2024-04..06"),
    "2023-11-01 2024-02-29": ("Nov-Feb 2024", "Nov 2023 to Feb", "11/2023 - 02/2024"),
    "2023-12-20 2024-01-05": ("20 Dec - 5 Jan 2024",),
    "2023-01-01 2024-12-31": ("2023-2024", "2023/2024"),
    "2024-09-01 2024-09-30": ("Sept. 2024", "in September, 2024", "9/2024", "2024–09", "Sep-2024"),
    "2024-05-07 2024-05-07": ("2024–05–07", "7-May-2024", "2024-05-07 10:30:00+02:00"),
    "2025-02-01 2025-03-01": ("since February 2025", "1 Feb 2025 to now", "last 28 days", "the past 4 weeks"),
}


@pytest.mark.parametrize(("typed", "days"), [(typed, days) for days, texts in _TYPED.items() for typed in texts])
def test_a_period_as_it_is_typed(typed, days):
    first, last, _ = parse_period(typed, dt.date(2025, 3, 1))
    assert f"{first} {last}" == days


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("01/05/2024 - 03/06/2024", "could be 5 January 2024 to 6 March 2024 or 1 May 2024 to 3 June 2024"),
        ("20-1 May 2024", "end before they start"),
        *((typed, "not a date or a period") for typed in ("1-20 May", "1-31 June 2024", "summer 2024", "2023-24")),
        *((typed, "not a date or a period") for typed in ("May 24", "2023 to 5", "1 and 20 May 2024", "to", "")),
    ],
)
def test_no_period_is_guessed(typed, cause):
    with pytest.raises(SatQueryError, match=cause):
        periods_of([typed])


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
