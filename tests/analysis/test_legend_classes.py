"""Scenes are 64 × 64 at 10 m, so a run of 16 rows is 10.24 ha. The vision models are off."""

import numpy as np
import pytest
import rasterio

from satquery import SatQueryError
from satquery.config import load_config
from satquery.query.covers import cover_meant
from satquery.sources.reference.given import given_reference
from satquery.sources.reference.legends import KNOWN
from satquery.sources.reference.makers_names import MAKERS_NAMES
from satquery.sources.reference.opening import open_reference
from tests.scenes import BANDS, optical, radar, write_tiff

LEGEND = "1=water, 2=Orchards, 3=wheat, 4=orchard"
FLOOD = {"is": "change", "cover": "water", "how": "gained"}


def named(words="orchard"):
    return {"is": "thing", "words": words, "on": "reference"}


def ha(hectares):
    return pytest.approx(hectares, rel=0.005)


def stripes(tmp_path, *codes):
    return write_tiff(tmp_path / "map.tif", np.repeat(codes, 16).astype("uint16")[:, None].repeat(64, axis=1))


def image(tmp_path, wet_rows=24, date=None):
    values = optical("forest", "water", slice(wet_rows))
    return write_tiff(tmp_path / f"image-{wet_rows}.tif", values, BANDS, date=date)


def opened(path, legend):
    return open_reference(given_reference(path, legend), load_config().limits)


@pytest.fixture
def given(tmp_path):
    return {"reference": stripes(tmp_path, 1, 2, 3, 4), "reference_legend": LEGEND}


@pytest.mark.parametrize(
    ("query", "value", "said"),
    [
        ({"where": named("ORCHARDS")}, 20.48, "of “ORCHARDS” were found on the reference map"),
        ({"where": named("wheat"), "measure": "map"}, 10.24, "“wheat”"),
        ({"where": {"is": "thing", "words": "wheat"}, "on": "reference"}, 10.24, "“wheat”"),
        ({"where": named(), "measure": "count"}, 2, "2 patches of “orchard”"),
        ({"where": {"is": "not", "of": named()}}, 20.48, "not “orchard”"),
        ({"where": {"is": "any", "of": [named(), named("wheat")]}}, 30.72, "“wheat”"),
        ({"where": {"is": "all", "of": [FLOOD, named()]}}, 5.12, "of “orchard” on the reference map were flooded"),
        ({"where": FLOOD, "of": named(), "measure": "share"}, 25, "flooded"),
        ({"where": {"is": "near", "to": named("wheat"), "metres": 45}}, 15.36, "within 45 m of “wheat”"),
    ],
)
def test_a_class_is_measured_on_the_map(ask, tmp_path, given, query, value, said):
    result = ask(image(tmp_path), **query, **given)
    assert (result.status, result.value) == ("ok", ha(value))
    assert said in result.answer and "map.tif (your legend)" in result.method
    assert not any(doubt in f"{result.answer} {result.warnings}" for doubt in ("opinion", "taken for", "no part"))


def test_a_class_beside_radar_two_dates_and_a_series(measuring, ask, tmp_path, given):
    echo = write_tiff(tmp_path / "radar.tif", radar("forest", "water", slice(24)), ("VV", "VH"))
    dates = [image(tmp_path, rows, f"2024-0{month}-01") for month, rows in enumerate((18, 28, 32), 1)]
    flooded, wet = ({"is": "all", "of": [named(), each]} for each in (FLOOD, {"is": "cover", "name": "water"}))
    assert ask(echo, where=named(), **given).value == ha(20.48)
    assert ask(*dates[:2], where=flooded, **given).value == ha(6.4)
    (curve,) = measuring.ask("", dates, query={"measure": "area", "where": wet, "per_date": "each"}, **given).results
    assert [row["value"] for row in curve.table] == [ha(1.28), ha(7.68), ha(10.24)]
    for measure in ("net", "describe"):
        assert ask(*dates[: 1 + (measure == "net")], where=wet, measure=measure, **given).status == "cannot"


def test_a_class_by_zone_and_in_the_exports(ask, tmp_path, given, zones_on):
    path = image(tmp_path)
    zones = zones_on(path, Top=(0, 0, 64, 24), Foot=(0, 24, 64, 64))
    result = ask(path, where=named(), per_zone="each", zones=zones, out=tmp_path / "out", **given)
    assert {row["zone"]: row["value"] for row in result.table} == {"Top": ha(5.12), "Foot": ha(15.36)}
    with rasterio.open(result.files["mask"]) as mask, rasterio.open(given["reference"]) as codes:
        assert np.array_equal(mask.read(1) == 1, np.isin(codes.read(1), (2, 4)))
    assert "orchard" in result.files["mask"] and "orchard" in result.regions[0].label


def test_another_name_is_declined_with_the_legends_own(measuring, ask, tmp_path, given):
    path = image(tmp_path)
    result = ask(path, where={"is": "all", "of": [FLOOD, named("vineyard")]}, **given)
    assert (result.status, result.value) == ("cannot", None)
    values = {
        each.label: measuring.ask("", path, **each.arguments, **given).results[0].value for each in result.choices
    }
    assert values == {"Orchards": ha(5.12), "wheat": 0}
    assert ask(path, where=named()).status == "cannot"


@pytest.mark.parametrize(
    ("legend", "codes", "name", "hectares"),
    [
        ("worldcover", (10, 95, 10, 80), "mangrove", 10.24),
        ("corine", (221, 211, 222, 512), "vineyard", 10.24),
        ("corine", (15, 12, 15, 41), "vineyard", 20.48),
        ("mapbiomas", (39, 40, 46, 3), "temporary crops", 20.48),
    ],
)
def test_a_known_legend_has_its_makers_names(ask, tmp_path, legend, codes, name, hectares):
    reference = stripes(tmp_path, *codes)
    assert ask(image(tmp_path), where=named(name), reference=reference, reference_legend=legend).value == ha(hectares)


def test_the_makers_names_are_of_codes_that_the_legends_have_and_are_no_covers():
    for key, names in MAKERS_NAMES.items():
        assert not KNOWN[key].unnamed([code for codes in names.values() for code in codes])
        assert not any(map(cover_meant, names))


def test_names_outlast_a_choice_and_come_from_a_table(tmp_path):
    path, table = stripes(tmp_path, 1, 2, 3, 4), tmp_path / "legend.csv"
    with pytest.raises(SatQueryError) as refused:
        opened(path, "1=water, 2=orchard, 3=Solar park, 4=no data")
    chosen = opened(path, refused.value.choices[0].arguments["reference_legend"])
    assert (chosen.class_names, chosen.codes_of("solar park")) == (("orchard", "solar park"), (3,))
    table.write_text("code,name,cover\n1,Water,water\n2,Hops,crops\n3,Greenhouses,urban\n4,Edge,no data\n")
    listed = opened(path, table)
    assert (listed.class_names, listed.covers) == (("Hops", "Greenhouses"), ("water", "cropland", "built-up"))
