"""The default, `classifier: auto`. These hold for any fit weights: how right the covers are is for benchmarks."""

import numpy as np
import pytest
import rasterio

from satquery import Mark, Router
from satquery.analysis.teaching import refit
from satquery.locations import ASSETS
from satquery.methods import cover_network, windows
from tests.scenes import origin, write_tiff
from tests.selections import CROPS, FLOOD, FOREST, WATER, both, cover, gained, lost

BEFORE, AFTER, CLOUDY, RADAR = (
    ASSETS / f"{name}.tif" for name in ("flood_before", "flood_after", "cloudy_optical", "radar")
)
AUTO = {"analysis": {"classifier": "auto"}, "vision": {"enabled": False}}
with rasterio.open(BEFORE) as _file:
    VALLEY, BANDS, PLACE = _file.read(), _file.descriptions, {"crs": _file.crs, "transform": _file.transform}
NDVI = (VALLEY[3] / VALLEY[2] - 1) / (VALLEY[3] / VALLEY[2] + 1)


@pytest.fixture(scope="module")
def auto():
    router = Router(AUTO)

    def run(*images, where=None, measure="area", **more):
        return router.ask("", images, query={"measure": measure, "where": where}, **more).results[0]

    return run


def hectares(result):
    return {row["cover"]: row["area_ha"] for row in result.table}


def raster(result, kind):
    with rasterio.open(result.files[kind]) as file:
        return file.read(1)


def names(result):
    labels = {entry.value: entry.label for entry in result.legend}
    return np.array([labels.get(value, "") for value in range(256)])[raster(result, "classes")]


@pytest.fixture(scope="module")
def valley(auto, tmp_path_factory):
    return auto(BEFORE, measure="covers", out=tmp_path_factory.mktemp("valley"))


@pytest.mark.parametrize(("images", "task"), [([AFTER], None), ([CLOUDY, RADAR], "optical_sar")])
def test_the_covers_add_up_and_each_has_one_area(auto, ask, tmp_path, images, task):
    table = auto(*images, measure="covers", force_task=task, out=tmp_path)
    areas = hectares(table)
    assert "land cover network" in table.method
    assert sum(areas.values()) == pytest.approx(384**2 / 100, rel=0.002)
    assert areas["water"] == pytest.approx(ask(*images, where=WATER, force_task=task).value)
    for name in ("water", "built-up"):
        assert areas[name] == pytest.approx(auto(*images, where=cover(name), force_task=task).value)
    assert (raster(table, "confidence")[names(table) == "forest"] <= 100).mean() > 0.99
    assert (raster(table, "confidence")[np.isin(names(table), ["water", "dry land seen by radar"])] == 255).all()


@pytest.mark.parametrize("name", ["cropland", "forest", "water"])
def test_the_totals_of_two_dates_agree(auto, name):
    was, now, won, gone = (
        auto(BEFORE, AFTER, where=each).value
        for each in (cover(name, "earlier"), cover(name, "later"), gained(name), lost(name))
    )
    assert won + gone > 10
    assert was + won - gone == pytest.approx(now)
    assert auto(BEFORE, AFTER, where=cover(name), measure="net").value == pytest.approx(won - gone)


def test_the_flooded_covers_add_up_to_the_flood(auto):
    changes = auto(BEFORE, AFTER, measure="transitions").table
    flooded = sum(row["area_ha"] for row in changes if row["to"] == "water" and row["from"] != "water")
    assert flooded == pytest.approx(auto(BEFORE, AFTER, where=FLOOD).value)


@pytest.mark.parametrize("later", [AFTER, CLOUDY], ids=["flood", "cloud"])
def test_ground_that_is_later_hidden_keeps_the_cover_that_it_had(auto, valley, tmp_path, later):
    hidden = raster(auto(later, where=cover("land"), out=tmp_path), "mask") != 1
    was = raster(auto(BEFORE, later, where=cover("cropland", "earlier"), out=tmp_path), "mask") == 1
    assert (was == (names(valley) == "cropland"))[hidden].mean() > 0.99


def test_a_bare_field_is_cropland_and_no_vegetation_even_when_marked(auto, ask, valley):
    green = ask(BEFORE, where=cover("vegetation")).value
    assert auto(BEFORE, where=cover("vegetation")).value == green
    fallow = np.argwhere((names(valley) == "cropland") & (NDVI < 0.25))
    assert len(fallow) > 3000
    assert auto(BEFORE, where=both(CROPS, cover("vegetation"))).value < hectares(valley)["cropland"] - 30
    marks = [Mark(row=row, column=column, label="cropland") for row, column in fallow[::300].tolist()]
    assert auto(BEFORE, where=cover("vegetation"), marks=marks).value == green


@pytest.mark.parametrize("metres", [3, 10, 30])
def test_windows_leave_no_seams(tmp_path, monkeypatch, metres):
    image = write_tiff(tmp_path / "a.tif", VALLEY[:, :250, 130:], BANDS, transform=origin(pixel=metres), scale=1e-4)
    whole = Router(AUTO).ask("", [image], query={"measure": "covers"}, out=tmp_path).results[0]
    monkeypatch.setattr(windows, "WINDOW", 128)
    monkeypatch.setattr(cover_network, "_PART", 96)
    pieced = Router(AUTO).ask("", [image], query={"measure": "covers"}, out=tmp_path).results[0]
    assert len(whole.table) > 2
    assert (raster(whole, "classes") != raster(pieced, "classes")).sum() < 5  # rounding can turn a tie
    assert np.abs(raster(whole, "confidence").astype(int) - raster(pieced, "confidence")).max() <= 1


@pytest.mark.parametrize(
    ("bands", "metres", "lacking"), [(slice(1, None), 10, "a blue band"), (slice(None), 60, "pixels of 3 to 30 m")]
)
def test_dispatch_says_when_the_rules_run_and_why(tmp_path, bands, metres, lacking):
    image = write_tiff(tmp_path / "a.tif", VALLEY[bands], BANDS[bands], transform=origin(pixel=metres), scale=1e-4)
    router, said = Router(AUTO), f"The land cover network needs {lacking}"
    assert said in router.route("", [image], query={"where": FOREST}).model_dump_json()
    assert said not in router.route("", [image], query={"where": WATER}).model_dump_json()
    assert "network needs" not in router.route("", [BEFORE], query={"where": FOREST}).model_dump_json()
    assert router.ask("", [image], query={"where": FOREST}).results[0].method.startswith("dense, dark vegetation")
    assert router.ask("", [image], query={"where": cover("grass")}).results[0].status == "cannot"


def test_water_and_vegetation_never_load_the_network(tmp_path, monkeypatch):
    monkeypatch.setattr(cover_network, "shipped_network", None)
    router = Router(AUTO)
    for where in (WATER, FLOOD, cover("vegetation")):
        (result,) = router.ask("", [BEFORE, AFTER], query={"where": where}, out=tmp_path).results
        assert result.value > 0
        assert "confidence" not in result.files
    assert router.ask("", [BEFORE], query={"where": FOREST}).results[0].value is None


def test_the_confidence_is_the_networks_probability_on_the_land(valley):
    percent, water = raster(valley, "confidence"), names(valley) == "water"
    found = cover_network.shipped_network().predict(dict(zip(BANDS, VALLEY / 1e4, strict=True)), 10)
    land = found.probabilities()[1:-1]  # all but water and snow
    assert ((percent == 255) == water).all()
    assert np.abs(percent - 100 * land.max(0) / land.sum(0))[~water].max() < 0.6


def test_marks_turn_ground_like_theirs_and_clear_its_doubt(auto, valley, tmp_path):
    was = names(valley)
    fallow = (was == "cropland") & (NDVI < 0.25)
    places = {"bare ground": fallow, "forest": was == "forest", "cropland": (was == "cropland") & (NDVI > 0.5)}
    marks = [
        Mark(row=row, column=column, label=name)
        for name, ground in places.items()
        for row, column in np.random.default_rng(0).choice(np.argwhere(ground), 10).tolist()
    ]
    taught = auto(BEFORE, measure="covers", marks=marks, out=tmp_path)
    now = names(taught)
    assert "land cover features" in taught.method
    assert (now[fallow] == "bare ground").mean() > 0.6
    assert (now[was == "forest"] == "forest").mean() > 0.9
    assert (raster(taught, "confidence")[now != was] == 255).all()


def test_a_reference_maps_cropland_is_cropland_sown_or_not(auto, valley, tmp_path):
    usual = write_tiff(tmp_path / "usual.tif", np.ones((384, 384), "uint8"), **PLACE)
    found = auto(BEFORE, measure="covers", reference=usual, reference_legend="1=cropland", min_region_px=1)
    areas, alone = hectares(found), hectares(auto(BEFORE, measure="covers", min_region_px=1))
    assert areas.keys() == {"water", "built-up", "cropland"}
    assert areas["water"] == alone["water"]
    assert areas["built-up"] == pytest.approx(alone["built-up"], rel=0.01)
    assert any("sown or not" in each for each in found.warnings)


def test_the_network_names_what_a_legend_lumps(auto, tmp_path):
    usual = write_tiff(tmp_path / "usual.tif", np.ones((384, 384), "uint8"), **PLACE)
    legend = "1=rangeland, 2=forest, 3=cropland"
    areas = hectares(auto(BEFORE, measure="covers", reference=usual, reference_legend=legend))
    assert areas["grass"] > 100
    assert not areas.keys() & {"other vegetation", "forest", "cropland"}


def test_marks_teach_the_same_map_in_windows(tmp_path, monkeypatch):
    image = write_tiff(tmp_path / "a.tif", VALLEY[:, 100:300, 100:300], BANDS, scale=1e-4)
    marks = [
        Mark(column=65, row=129, label=True),
        Mark(column=16, row=27, label=True),
        Mark(column=9, row=190, label=False),
    ]

    def taught():
        return Router(AUTO).ask("", [image], query={"where": CROPS}, marks=marks).results[0]

    whole = taught()
    monkeypatch.setattr(windows, "WINDOW", 128)
    monkeypatch.setattr(refit, "WINDOW", 128)
    assert whole.marks == marks
    assert taught().value == pytest.approx(whole.value, rel=0.001)
