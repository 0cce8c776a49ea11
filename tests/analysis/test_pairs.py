import io

import numpy as np
import pytest
import rasterio
from PIL import Image

from satquery import Router, Source
from satquery.locations import ASSETS
from satquery.methods import windows
from tests.scenes import BANDS, SPECTRUM, landscape, optical, origin, radar_tiff, write_tiff
from tests.selections import FELLED, FLOOD, WATER, both, change, cover, index, no

CHANGE = change()
QUARTER, NOTHING = pytest.approx(0.25, abs=0.03), pytest.approx(0, abs=0.005)
RGB = ("red", "green", "blue")


@pytest.fixture(scope="module")
def fields():
    with rasterio.open(ASSETS / "flood_before.tif") as file:
        return file.read([1, 2, 3, 4])


@pytest.mark.parametrize("rows", [16, 44, 58])
def test_a_clearing_is_mapped_even_when_it_is_most_of_the_scene(ask, scene, rows):
    found = ask(scene("forest"), scene("forest", "soil", where=slice(rows)), where=CHANGE)
    assert found.figures["share"] == pytest.approx(rows / 64, abs=0.03)
    assert found.regions[0].box[1] == 0
    assert max(found.legend, key=lambda entry: entry.pixels).label == "vegetation lost"


def test_a_flood_of_the_whole_scene_is_change(ask, scene, tmp_path):
    assert ask(scene("forest"), scene("water"), where=CHANGE).figures["share"] == 1
    wet = radar_tiff(tmp_path / "wet.tif", "water", seed=1)
    assert ask(radar_tiff(tmp_path / "dry.tif"), wet, where=CHANGE).figures["share"] == 1


def test_the_balance_does_not_depend_on_the_direction_asked(ask):
    pair = ASSETS / "flood_before.tif", ASSETS / "flood_after.tif"
    gain, loss = (ask(*pair, where=change("vegetation", how), min_region_px=200) for how in ("gained", "lost"))
    assert gain.figures["share"] < loss.figures["share"] == gain.figures["lost_share"]
    assert gain.figures["before_ha"] == loss.figures["before_ha"]


def test_flooded_forest_is_only_what_was_forest(ask, scene):
    pair, was_forest = (scene("soil", "forest"), scene("soil", "water", where=slice(32))), cover("forest", "earlier")
    found = ask(*pair, where=both(was_forest, FLOOD))
    assert (found.figures["share"], found.figures["gained_share"]) == (0.25, 0.5)
    assert ask(*pair, where=both(no(was_forest), no(FLOOD))).figures["share"] == 0.5
    assert ask(*pair, where=FLOOD, of=was_forest, measure="share").value == 100


def test_net_is_later_minus_earlier(ask, scene):
    pair = scene("soil", "water"), scene("soil", "water", where=slice(8, 48))
    assert ask(*pair, where=WATER, measure="net", unit="px").value == 24 * 64
    assert ask(*pair, where=WATER, measure="net", unit="percent").value == pytest.approx(150, abs=0.01)
    assert ask(*pair[::-1], where=WATER, measure="net", unit="px").value == -24 * 64
    assert ask(*pair, where=FLOOD, unit="px").value == 32 * 64
    assert ask(*pair, where=CHANGE, measure="net").status == "cannot"
    assert ask(scene("soil"), pair[1], where=WATER, measure="net", unit="percent").status == "cannot"
    assert ask(scene("soil"), scene("soil", "cloud"), where=cover("cloud"), measure="net", unit="px").value == 1024


def test_the_change_of_an_index(ask, scene):
    pair = scene("forest"), scene("forest", "soil")
    found = ask(*pair, measure="mean", index={"name": "ndvi", "on": "difference"})
    assert found.value == pytest.approx(-0.25 * 0.70, abs=0.01)
    for each in (found, ask(*pair, where=index("ndvi", "difference", below=-0.2))):
        assert each.figures["after_mean"] - each.figures["before_mean"] == pytest.approx(found.value, abs=0.001)
        assert (each.figures["share"], each.figures["location"]) == (0.25, "north")


def test_index_files_are_compared_by_their_own_values(ask, tmp_path):
    files = [
        write_tiff(tmp_path / f"ndvi_{n}.tif", np.full((1, 64, 64), v, "float32"), ["NDVI"])
        for n, v in enumerate((0.7, 0.2))
    ]
    figures = ask(*files, where=CHANGE).figures
    assert [figures[name] for name in ("share", "before_mean", "after_mean")] == [1, 0.7, 0.2]
    assert ask(files[0], measure="mean", index={"name": "ndwi"}).status == "cannot"


def test_class_maps_differ_where_their_classes_do(ask, scene, tmp_path):
    before = np.repeat(np.array([1, 2, 3, 4], "uint8"), 16)[:, None].repeat(64, axis=1)
    after = before.copy()
    after[48:, :32] = 5  # the smallest step between classes
    maps = [Source(write_tiff(tmp_path / f"{n}.tif", each), units="classes") for n, each in enumerate((before, after))]
    found = ask(*maps, where=CHANGE, unit="px")
    assert (found.value, found.regions[0].box) == (16 * 32, (0, 48, 32, 64))
    assert "Only one of 0.tif and 2.tif is a class map" in ask(maps[0], scene("forest"), where=CHANGE).answer


def test_two_sensors_are_one_observation_or_compare_only_water(ask, scene, tmp_path):
    lake = scene("forest", "water", date="2024-05-01")
    same, later = (radar_tiff(tmp_path / f"{day}.tif", patch="water", date=f"2024-05-0{day}") for day in (1, 9))
    found = ask(lake, same, where=FLOOD)
    assert "permanent water included" in found.answer and found.value == pytest.approx(10.24, rel=0.03)
    assert ask(lake, same, where=both(FLOOD, cover("forest", "earlier"))).value is None
    found = ask(lake, later, where=FELLED)
    assert found.status == "cannot" and "only their water can be compared" in found.answer
    assert ask(lake, later, where=cover("built-up"), measure="net").status == "cannot"


def resized(values):
    small = (Image.fromarray(band.astype("float32")).resize((192, 192), Image.Resampling.BOX) for band in values)
    return np.array([band.resize((384, 384), Image.Resampling.BICUBIC) for band in small]).clip(1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda values: values * np.random.default_rng(0).normal(1, 0.03, values.shape),
        lambda values: values * 1.2 + 300,
        lambda values: np.roll(values, (3, -2), (1, 2)),
        resized,
    ],
    ids=["noise", "brightness", "shift", "resizing"],
)
def test_what_is_not_change(ask, fields, tmp_path, spoil):
    before = write_tiff(tmp_path / "a.tif", fields, BANDS)
    after = write_tiff(tmp_path / "b.tif", spoil(fields).astype("uint16"), BANDS)
    assert ask(before, after, where=CHANGE).figures["share"] == pytest.approx(0, abs=0.012)


def test_recompression_is_not_change(ask, tmp_path):
    picture, buffer = Image.fromarray(landscape().transpose(1, 2, 0)), io.BytesIO()
    picture.save(buffer, "JPEG", quality=70)
    copies = [np.asarray(each).transpose(2, 0, 1) for each in (picture, Image.open(buffer))]
    paths = [write_tiff(tmp_path / f"{n}.tif", values, RGB) for n, values in enumerate(copies)]
    assert ask(*paths, where=CHANGE).figures["share"] == pytest.approx(0, abs=0.02)


def test_cloud_and_ground_outside_the_overlap_are_left_out(ask, scene):
    found = ask(scene("forest"), scene("forest", "cloud", transform=origin(600_320)), where=CHANGE)
    assert (found.figures["share"], found.figures["no_data_share"]) == (0, 0.5)
    assert found.figures["cloud_share"] == pytest.approx(0.14, abs=0.02)
    assert any("under cloud" in warning for warning in found.warnings)


def test_a_coarser_second_image_still_gives_a_mask_on_the_first_grid(ask, scene, tmp_path):
    coarse = write_tiff(
        tmp_path / "coarse.tif", optical("forest", "soil", np.s_[:8], size=32), BANDS, transform=origin(pixel=20)
    )
    found = ask(scene("forest"), coarse, where=CHANGE)
    assert (found.figures["share"], found.regions[0].box[2]) == (pytest.approx(0.25, abs=0.04), 64)
    assert any("coarser" in warning for warning in found.warnings)


@pytest.mark.parametrize("where", [CHANGE, change("built-up", "kept"), FELLED])
def test_windows_leave_no_seams(ask, monkeypatch, where):
    pair = ASSETS / "flood_before.tif", ASSETS / "flood_after.tif"
    whole = ask(*pair, where=where)
    monkeypatch.setattr(windows, "WINDOW", 100)
    assert Router().ask("", pair, query=whole.query).results[0].regions == whole.regions  # a new one has no maps


def test_radar_change_is_not_speckle(ask, tmp_path):
    dry, again = (radar_tiff(tmp_path / f"{seed}.tif", seed=seed) for seed in (1, 2))
    assert ask(dry, again, where=CHANGE).figures["share"] == NOTHING
    flood = ask(dry, radar_tiff(tmp_path / "wet.tif", patch="water"), where=CHANGE)
    assert (flood.figures["share"], flood.legend[0].label) == (QUARTER, "became darker")


def test_loss_follows_the_dates_and_is_not_gain(ask, scene):
    woods, cleared = scene("forest", date="2021-07-01"), scene("forest", "soil", date="2024-01-05")
    lost = ask(cleared, woods, where=FELLED)
    assert lost.value == pytest.approx(10.24, rel=0.01)
    assert any("different seasons" in warning for warning in lost.warnings)
    assert ask(cleared, woods, where=change("forest", "gained")).value == 0


def test_new_water_is_apart_from_permanent_water(ask, scene):
    found = ask(scene("soil", "water"), scene("soil", "water", where=slice(32)), where=FLOOD)
    assert [found.figures[name] for name in ("share", "before_share", "after_share")] == [0.25, 0.25, 0.5]


def test_construction_is_new_and_not_lost_and_a_clearing_is_neither(ask, scene, tmp_path):
    values, roofs = optical().astype(float), np.random.default_rng(0).uniform(0.6, 1.4, (16, 64))
    values[:, :16] = np.array([1300, 1400, 1500, 1900])[:, None, None] * roofs
    town = write_tiff(tmp_path / "town.tif", values.astype("uint16"), BANDS)
    woods, built = scene("forest"), change("built-up", "gained")
    assert ask(woods, town, where=built).figures["share"] == QUARTER
    assert ask(town, woods, where=built).figures["share"] == NOTHING
    assert ask(woods, scene("forest", "soil"), where=built).figures["share"] == NOTHING


def test_a_burn_scar_is_not_a_flood(ask, scene, tmp_path):
    burnt = optical("forest", "water", np.s_[48:], bands=SPECTRUM)
    burnt[:, :16] = np.array([400, 500, 600, 1000, 1900, 1900])[:, None, None]
    pair = scene("forest", swir=True), write_tiff(tmp_path / "b.tif", burnt, SPECTRUM)
    found = ask(*pair, where=change("burn scar", "gained"))
    assert (found.figures["share"], found.figures["location"]) == (0.25, "north")


def test_fusion_depends_on_both_sensors(ask, scene, tmp_path):
    def fuse(*images):
        return ask(*images, where=WATER, force_task="optical_sar").figures

    wet, dry = radar_tiff(tmp_path / "wet.tif", patch="water"), radar_tiff(tmp_path / "dry.tif")
    cloudy = scene("forest", "cloud", where=slice(24))
    assert fuse(cloudy, wet)["radar_filled_share"] == QUARTER
    assert fuse(cloudy, dry)["share"] == 0
    assert fuse(wet, scene("forest", "water"))["agreed_share"] == QUARTER
    assert fuse(scene("forest"), wet)["share"] == 0


def test_change_between_sensors_is_new_water_and_blending_far_dates_is_warned_about(ask, scene, tmp_path):
    pair = radar_tiff(tmp_path / "wet.tif", patch="water", date="2024-09-01"), scene("forest", date="2024-05-01")
    found = ask(*pair, where=CHANGE, measure="describe")
    assert (found.figures["before_share"], found.figures["after_share"]) == (0, QUARTER)
    assert "new water" in found.answer
    assert any("123 days apart" in each for each in ask(*pair, where=WATER, force_task="optical_sar").warnings)
