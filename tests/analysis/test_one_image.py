import numpy as np
import pytest
from PIL import Image

from satquery import Router, SatQueryError, Source
from satquery.methods import windows
from tests.scenes import BANDS, landscape, optical, origin, radar, radar_tiff, write_tiff
from tests.selections import CLOUD, FOREST, WATER, both, cover, either, index, near, no, part, patches, thing

QUARTER = pytest.approx(0.25, abs=0.03)
NDVI = {"name": "ndvi"}


@pytest.mark.parametrize(
    ("where", "ground", "patch"),
    [
        (WATER, "forest", "water"),
        (cover("vegetation"), "soil", "forest"),
        (FOREST, "water", "forest"),
        (cover("bare ground"), "forest", "soil"),
        (CLOUD, "forest", "cloud"),
        (index("ndvi", below=0.3), "forest", "soil"),
    ],
)
def test_a_cover_is_found_where_it_was_painted(ask, scene, where, ground, patch):
    found = ask(scene(ground, patch, swir=True), where=where, measure="map")
    assert (found.figures["share"], found.figures["location"], found.figures["region_count"]) == (QUARTER, "north", 1)
    assert found.figures["area_ha"] == pytest.approx(10.24, rel=0.15)


def test_a_town_is_told_from_a_field_by_its_texture(ask, tmp_path):
    values, roofs = optical("soil").astype(float), np.random.default_rng(0).uniform(0.6, 1.4, (16, 64))
    values[:, :16] = np.array([1300, 1400, 1500, 1900])[:, None, None] * roofs
    found = ask(write_tiff(tmp_path / "town.tif", values.astype("uint16"), BANDS), where=cover("built-up"))
    assert (found.figures["share"], found.figures["location"]) == (QUARTER, "north")


def test_snow_is_neither_water_nor_cloud(ask, tmp_path):
    bands = (*BANDS, "swir16")
    values = optical(bands=bands)
    values[:, :16] = np.array([8000, 7900, 7800, 7000, 700])[:, None, None]
    path = write_tiff(tmp_path / "snow.tif", values, bands)
    assert ask(path, where=cover("snow")).figures["share"] == QUARTER
    assert [ask(path, where=WATER).figures[name] for name in ("share", "cloud_share")] == [0, 0]


@pytest.mark.parametrize(
    ("where", "share"),
    [
        (no(WATER), 0.75),
        (no(cover("vegetation")), 0.25),
        (either(WATER, cover("vegetation")), 1),
        (index("ndvi", above=0.5, below=0.95), 0.75),
        (both(WATER, part("south")), 0),
        (both(WATER, part("north-west")), 0.125),
        (patches(WATER, take=1), 0.25),
        (cover("cropland"), 0),
        (both(FOREST, near(WATER, 40)), 4 / 64),
    ],
)
def test_every_condition_is_applied(ask, scene, where, share):
    found = ask(scene("forest", "water"), where=where, measure="share")
    assert (found.value, found.unit, found.figures["share"]) == (pytest.approx(100 * share, abs=0.01), "percent", share)


def test_none_found_is_not_cannot(ask, scene):
    found = ask(scene("forest"), where=WATER)
    assert (found.status, found.value, found.figures["share"]) == ("ok", 0, 0)
    assert found.answer == "0 ha of water were found."


def test_the_figure_does_not_move_with_the_measure(ask, scene):
    lake = scene("forest", "water")
    found = [ask(lake, where=WATER, measure=measure) for measure in ("map", "share", "area", "presence", "count")]
    assert len({each.figures["area_ha"] for each in found}) == 1
    assert [each.value for each in found[3:]] == [True, 1]
    assert ask(lake, measure="describe").figures["water_share"] == found[0].figures["share"]


@pytest.mark.parametrize(("unit", "value"), [("acres", 25.3), ("km2", 0.1024), ("m2", 102_400), ("px", 1024)])
def test_units(ask, scene, unit, value):
    found = ask(scene("forest", "water"), where=WATER, unit=unit)
    assert (found.value, found.unit) == (pytest.approx(value, rel=0.002), unit)


def test_regions_are_ranked_and_small_ones_dropped(ask, tmp_path):
    values, water = optical(), optical("water")
    for where in (np.s_[:, 4:8, 4:8], np.s_[:, 40:60, 30:60]):
        values[where] = water[where]
    path = write_tiff(tmp_path / "ponds.tif", values, BANDS)
    regions = ask(path, where=WATER).regions
    assert [(each.box, each.area_px) for each in regions] == [((30, 40, 60, 60), 600), ((4, 4, 8, 8), 16)]
    assert ask(path, where=WATER, min_region_px=17).figures["share"] == 600 / 64**2


def test_a_smallest_region_past_the_image_is_refused_unless_the_image_is_tiny(ask, scene, tmp_path):
    found = ask(scene("forest", "water"), where=WATER, min_region_px=5000)
    assert found.status == "cannot" and "smallest region" in found.answer
    assert ask(write_tiff(tmp_path / "tiny.tif", optical("water", size=2), BANDS), where=WATER, unit="px").value == 4


def test_sensitivity_moves_a_doubtful_patch(ask, tmp_path):
    values = optical()
    values[:, :16] = np.array([500, 600, 450, 700])[:, None, None]
    path = write_tiff(tmp_path / "marsh.tif", values, BANDS)
    assert [ask(path, where=WATER, sensitivity=level).figures["share"] for level in (0.5, 1)] == [0, 0.25]
    with pytest.raises(SatQueryError, match="sensitivity"):
        ask(path, where=WATER, sensitivity=2)


def test_areas_are_true_in_web_mercator(ask, scene):
    found = ask(scene("forest", "water", crs="EPSG:3857", transform=origin(0, 8_400_000)), where=WATER)
    assert found.value == pytest.approx(10.24 / 4, rel=0.02)


@pytest.mark.parametrize("decibels", [True, False])
@pytest.mark.parametrize(("name", "ground", "patch"), [("water", "forest", "water"), ("built-up", "soil", "town")])
def test_water_and_towns_in_radar(ask, tmp_path, decibels, name, ground, patch):
    found, empty = (
        ask(
            write_tiff(tmp_path / f"{each}.tif", radar(ground, each, decibels=decibels), ("VV", "VH")),
            where=cover(name),
        )
        for each in (patch, None)
    )
    assert (found.figures["share"], found.figures["location"], empty.figures["share"]) == (QUARTER, "north", 0)


def test_a_radar_picture_needs_two_tones(ask, tmp_path):
    for patch in ("water", None):
        amplitude = 255 * np.sqrt(radar("forest", patch, decibels=False)[0])
        Image.fromarray(amplitude.clip(1, 255).astype("uint8")).save(tmp_path / f"{patch}.png")
    wet, dry = (ask(Source(tmp_path / f"{patch}.png", modality="sar"), where=WATER) for patch in ("water", None))
    assert (wet.figures["share"], wet.figures["area_ha"], wet.figures["location"]) == (QUARTER, None, "top")
    assert (wet.unit, dry.status) == ("px", "cannot")


def test_the_statistics_of_an_index_are_the_same_by_windows(ask, scene, monkeypatch):
    path = scene("forest", "soil")
    whole = ask(path, measure="mean", index=NDVI)
    assert whole.value == pytest.approx(0.75 * 3090 / 3710 + 0.25 * 650 / 4950, abs=0.005)
    assert whole.figures["min"] < 0.15 < whole.figures["mean"] < whole.figures["median"] < whole.figures["max"]
    assert ask(path, where=FOREST, measure="mean", index=NDVI).value == pytest.approx(3090 / 3710, abs=0.005)
    monkeypatch.setattr(windows, "WINDOW", 40)
    assert Router().ask("", [path], query=whole.query).results[0].figures == whole.figures


def test_cloud_is_a_cover_when_it_is_asked_for_and_what_it_hides_stays_unknown(ask, tmp_path):
    values = optical("forest", "cloud")
    values[:, 48:] = optical("water")[:, 48:]
    path = write_tiff(tmp_path / "cloudy.tif", values, BANDS)

    def pixels(where):
        return ask(path, where=where, unit="px").value

    assert pixels(either(CLOUD, WATER)) == pixels(CLOUD) + pixels(WATER) == 2048
    assert pixels(both(FOREST, near(CLOUD, 100))) == 8 * 64  # two rows are the cloud's margin
    assert pixels(both(CLOUD, no(WATER))) == 0
    assert pixels(no(WATER)) == pixels(FOREST)
    assert ask(path, where=CLOUD, of=both(WATER, part("west")), measure="larger").value is True
    assert ask(path, where=both(WATER, CLOUD)).status == "cannot"


def test_what_cannot_be_answered_says_what_it_needs(ask, scene, tmp_path):
    picture = write_tiff(tmp_path / "rgb.tif", landscape(), ("red", "green", "blue"))
    unplaced = write_tiff(tmp_path / "unplaced.tif", optical("forest", "water"), BANDS, crs=None, transform=None)
    needs = {
        "near-infrared": ask(picture, measure="mean", index=NDVI),
        "or finer": ask(scene("forest"), where=thing("cars"), measure="count"),
        "short-wave infrared": ask(scene("forest"), where=cover("snow")),
        "vision.enabled": ask(picture, where=thing("airport"), measure="map"),
        "optical image": ask(radar_tiff(tmp_path / "radar.tif"), where=FOREST),
        "under cloud": ask(scene("cloud"), where=WATER),
        "A distance needs a scale": ask(unplaced, where=near(WATER, 100)),
        "hectares needs a scale": ask(unplaced, where=patches(WATER, over_ha=1)),
        "share no ground": ask(scene("forest"), where=both(FOREST, part("north"), part("south"))),
        "no water to take a share of": ask(scene("forest"), where=FOREST, of=WATER, measure="share"),
        "only from 2024-05-01": ask(scene("forest", date="2024-05-01"), where=cover("water", "2019")),
    }
    said = {need: (found.status, found.value) for need, found in needs.items() if need in found.answer}
    assert said == dict.fromkeys(needs, ("cannot", None))


def test_a_missing_model_leaves_the_measurements(scene, tmp_path):
    (empty := tmp_path / "model").mkdir()
    router = Router({"vision": {"language": {"name": str(empty)}}})
    answer = router.ask("", [scene("forest", "water")], query={"measure": "describe"}).answer
    assert "10.2 ha of water (25.0%)" in answer
    assert "There is no caption. The file config.json of the model" in answer


def test_a_reduction_is_stated(scene):
    router = Router({"analysis": {"max_pixels": 1024}})
    found = router.ask("", [scene("forest", "water")], query={"where": WATER}).results[0]
    assert found.value == pytest.approx(10.24, rel=0.01)
    assert "Analysed reduced, at 32 × 32 pixels." in found.warnings
