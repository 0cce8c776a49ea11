"""Quantities, measures and picks, each against NumPy."""

import numpy as np
import pytest
import rasterio
from pyproj import Transformer

from satquery import Query, SatQueryError, Source
from satquery.query.quantities import catalogue
from tests.scenes import BANDS, SPECTRUM, UTM, optical, radar, write_tiff
from tests.selections import FELLED, FLOOD, FOREST, NORTH, WATER, cover, index

PIXEL_HA = 0.010006


@pytest.fixture
def run(measuring):
    def first(images, zones=None, **query):
        return measuring.ask("", images, query=query, zones=zones).results[0]

    return first


@pytest.fixture
def lake(scene):
    return scene("forest", "water", swir=True)


def bands_of(path):
    with rasterio.open(path) as file:
        return dict(zip(file.descriptions, file.read() / 1e4, strict=True))


FORMULAS = {
    "ndvi": lambda b: (b["nir"] - b["red"]) / (b["nir"] + b["red"]),
    "swir22": lambda b: b["swir22"],
    "EVI": lambda b: 2.5 * (b["nir"] - b["red"]) / (b["nir"] + 6 * b["red"] - 7.5 * b["blue"] + 1),
    "savi": lambda b: 1.5 * (b["nir"] - b["red"]) / (b["nir"] + b["red"] + 0.5),
    "sr": lambda b: b["nir"] / b["red"],
    "bai": lambda b: 1 / ((0.1 - b["red"]) ** 2 + (0.06 - b["nir"]) ** 2),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_statistics_of_any_quantity(run, lake, name):
    values = FORMULAS[name](bands_of(lake))
    expected = {"mean": values.mean(), "std": values.std(), "min": values.min(), "max": values.max()}
    for measure, wanted in expected.items():
        assert run([lake], measure=measure, index={"name": name}).value == pytest.approx(wanted, rel=1e-3, abs=2e-3)
    found = run([lake], measure="percentile", rank=90, index={"name": name}, where=FOREST)
    assert found.value == pytest.approx(np.percentile(values[16:], 90), rel=2e-3, abs=3e-4)
    edges = [row["low"] for row in found.histogram][1:]
    shares = np.bincount(np.digitize(values[16:].ravel(), edges)) / values[16:].size
    assert [row["share"] for row in found.histogram] == pytest.approx(shares, abs=0.02)
    limit = float(np.median(values[16:]))
    assert run([lake], where=index(name, above=limit), unit="px").value == pytest.approx(
        (values > limit).sum(), rel=0.02
    )


def test_every_index_of_the_catalogue_that_the_bands_allow_runs(measuring, lake):
    allowed = [name for name, formula in catalogue().items() if set(formula.bands.values()) <= set(SPECTRUM)]
    assert len(allowed) > 150
    for name in allowed[::9]:
        assert (
            measuring.ask("", [lake], query={"measure": "median", "index": {"name": name}}).results[0].status == "ok"
        ), name
    declined = measuring.route("", [lake], query={"measure": "mean", "index": {"name": "ireci"}}).dispatch
    assert declined.rule == "unmet_need" and "rededge" in declined.reason


def test_counts_give_no_reflectance(run, tmp_path):
    counts = Source(write_tiff(tmp_path / "counts.tif", optical("forest"), BANDS), units="raw")
    assert [run([counts], measure="mean", index={"name": name}).status for name in ("nir", "evi", "ndvi")] == [
        "cannot",
        "cannot",
        "ok",
    ]


def test_backscatter_is_averaged_as_power_and_found_beside_an_optical_image(run, lake, tmp_path):
    decibels = radar("forest", "water")
    image = write_tiff(tmp_path / "radar.tif", decibels, ("VV", "VH"))
    found = run([lake, image], measure="mean", index={"name": "vh"})
    assert (found.value, found.unit) == (
        pytest.approx(10 * np.log10((10 ** (decibels[1] / 10)).mean()), abs=0.01),
        "dB",
    )
    assert run([image], measure="median", index={"name": "vv"}).value == pytest.approx(np.median(decibels[0]), abs=0.02)


def test_ranges_hold_their_lower_limits_and_colour_the_map(run, tmp_path):
    values = np.repeat(np.float32([-0.2, 0.2, 0.5, 0.6]), 1024).reshape(64, 64)
    image = Source(write_tiff(tmp_path / "ndvi.tif", values), units="index")
    found = run([image], measure="ranges", index={"name": "ndvi"}, breaks=[0.2, 0.55, 0.9])
    assert [(row["range"], row["area_px"]) for row in found.table] == [
        ("under 0.2", 1024),
        ("0.2 to 0.55", 2048),
        ("0.55 to 0.9", 1024),
        ("0.9 and over", 0),
    ]
    assert all(each in found.answer for each in ("ha under 0.2,", "ha from 0.2 to 0.55,", "ha 0.9 and over"))
    assert [entry.pixels for entry in found.legend] == [1024, 2048, 1024]
    assert run([image], measure="mean", index={}).value == pytest.approx(values.mean(), abs=1e-3)


def test_burn_severity_has_its_published_ranges(run, scene):
    pair = scene("forest", swir=True, date="2023-06-01"), scene("forest", "soil", swir=True, date="2023-07-01")
    was, now = ((b["nir"] - b["swir22"]) / (b["nir"] + b["swir22"]) for b in map(bands_of, pair))
    rows = run(pair, measure="ranges", index={"name": "nbr", "on": "difference"}, breaks="burn severity").table
    pixels = {row["range"]: row["area_px"] for row in rows}
    assert pixels["high severity"] == pytest.approx((was - now > 0.66).sum(), abs=3) and pixels["unburnt"] == 3072


def test_patch_sizes(run, tmp_path):
    where = np.zeros((64, 64), bool)
    where[2:6, 2:7] = where[10:16, 10:20] = where[30:50, 30:50] = True
    image = write_tiff(tmp_path / "ponds.tif", optical("forest", "water", where), BANDS)
    assert run([image], measure="mean_patch", where=WATER, unit="px").value == 160
    assert run([image], measure="median_patch", where=WATER).value == pytest.approx(60 * PIXEL_HA, rel=1e-3)


def test_ratios_and_rates(run, scene):
    pair = scene("forest", "water", date="2022-01-01"), scene("forest", "water", where=slice(40), date="2024-01-01")
    dates = {"where": cover("water", "later"), "of": cover("water", "earlier")}
    assert run(pair, measure="ratio", **dates).value == pytest.approx(2.5, rel=1e-3)
    assert [run(pair, measure="larger", factor=factor, **dates).value for factor in (2, 3)] == [True, False]
    yearly = run(pair, where=FLOOD, per="year")
    assert (yearly.value, yearly.unit) == (pytest.approx(24 * 64 * PIXEL_HA / 730 * 365.25, rel=1e-3), "ha/year")
    assert "The total between the two dates is 15.4 ha, which is 37.5% of the visible ground" in yearly.account[0]
    assert "That is" not in " ".join(yearly.account)
    assert run(pair, measure="net", where=FOREST, per="month", unit="percent").value == pytest.approx(
        -50 / 730 * 30.4375, rel=1e-3
    )
    assert run([scene("forest"), scene("soil")], where=FELLED, per="year").status == "cannot"
    assert run(pair, where=WATER, per="year").status == "cannot"


def test_the_value_at_a_point(run, lake):
    longitude, latitude = Transformer.from_crs(UTM, 4326, always_xy=True).transform(600_000 + 305, 5_200_000 - 215)
    point = {"is": "point", "longitude": longitude, "latitude": latitude}
    assert run([lake], measure="value", where=point, index={"name": "nir"}).value == pytest.approx(
        bands_of(lake)["nir"][21, 30]
    )
    assert [row["cover"] for row in run([lake], measure="covers", where=point).table] == ["forest"]
    assert (
        "swapped" in run([lake], measure="covers", where=point | {"longitude": latitude, "latitude": longitude}).answer
    )


def test_zones_are_picked_by_any_measure(run, lake, zones_on):
    zones = zones_on(lake, Ash=(0, 0, 8, 16), Birch=(8, 0, 40, 32), Cedar=(40, 0, 64, 64), Dale=(0, 40, 8, 64))

    def picked(per_zone, pick, **query):
        return run([lake], zones, **{"where": WATER, "per_zone": per_zone, "pick": pick} | query).value

    assert picked("most", {"take": 2}) == ["Birch", "Cedar"]
    assert picked("most", {"take": 2}, measure="share") == ["Ash", "Birch"]
    assert picked("each", {"above": 20, "below": 60}, measure="share") == ["Birch", "Cedar"]
    assert picked("least", {"take": 1}, measure="std", index={"name": "ndvi"}, where=None) == ["Dale"]
    assert picked("each", {"above": 1000}) == []


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        ({"measure": "percentile", "index": {"name": "ndvi"}}, "needs `rank`"),
        ({"measure": "ranges", "index": {"name": "ndvi"}, "breaks": [1, 0]}, "must rise"),
        ({"measure": "ranges", "index": {"name": "ndvi"}, "breaks": "burn severity"}, "difference"),
        ({"measure": "mean", "index": {"name": "__import__('os')"}}, "no band or index"),
        ({"measure": "sum", "index": {"name": "ndvi"}}, "raster `layer`"),
        ({"where": NORTH, "pick": {"take": 2}}, "needs `per_zone`"),
        ({"where": NORTH, "rank": 5}, "does not go with area"),
    ],
)
def test_a_query_that_makes_no_sense_is_refused(query, fault):
    with pytest.raises(SatQueryError, match=fault):
        Query.model_validate(query)
