"""Scenes are 64 × 64 at 10 m, so a run of 16 rows is 10.24 ha."""

import numpy as np
import pytest
import rasterio
from rasterio.warp import reproject, transform_bounds

from satquery import Report, SatQueryError
from satquery.present.words import understood
from tests.scenes import BANDS, UTM, optical, origin, radar, write_tiff

QUARTER = pytest.approx(10.24, rel=0.005)
TREES, GRASS, CROPS, WATER = 10, 30, 40, 80
USUAL = np.repeat([WATER, CROPS, GRASS, TREES], 16).astype("uint8")[:, None].repeat(64, axis=1)
FLOOD = {"is": "change", "cover": "water", "how": "gained"}
CROPS_FLOODED = "How much cropland is flooded?"


def cover(name, on=None):
    return {"is": "cover", "name": name, "on": on}


@pytest.fixture
def usual(tmp_path):
    return write_tiff(tmp_path / "WorldCover.tif", USUAL, nodata=0)


@pytest.fixture
def image(tmp_path):
    """Lush ground, with water in its top `rows`."""

    def write(rows, sensor="optical", date=None, ground="forest"):
        values, bands = (optical, BANDS) if sensor == "optical" else (radar, ("VV", "VH"))
        path = tmp_path / f"{sensor}-{rows}-{ground}.tif"
        return write_tiff(path, values(ground, "water", slice(rows), seed=rows), bands, date=date)

    return write


@pytest.mark.parametrize("sensor", ["optical", "radar"])
@pytest.mark.parametrize(
    ("question", "hectares"),
    [
        (CROPS_FLOODED, 10.24),
        ("How much water is there, excluding permanent water?", 15.36),
        ("How much was flooded?", 15.36),
        ("Where is the flood?", 15.36),
        ("How much grassland is flooded?", 5.12),
        ("How much forest is there according to WorldCover?", 10.24),
        ("How much cropland on the reference map is water now?", 10.24),
    ],
)
def test_one_image_is_enough(measuring, image, usual, sensor, question, hectares):
    report = measuring.ask(question, image(40, sensor), reference=usual)
    (result,) = report.results
    assert (report.dispatch.rule, report.dispatch.substituted, result.query.unread) == ("as_asked", False, [])
    assert result.value == pytest.approx(hectares, abs=0.7 if sensor == "radar" else 0.05)  # its edge is blurred
    assert "WorldCover.tif (ESA WorldCover)" in " ".join([result.answer, *result.account])


def test_route_names_the_map_as_a_remedy_only_where_it_helps(measuring, image, usual):
    flood = image(40)
    assert measuring.route(CROPS_FLOODED, flood, reference=usual).dispatch.rule == "as_asked"
    assert "reference map" in measuring.route(CROPS_FLOODED, flood).dispatch.remedy
    for question in ("What changed?", "How much has the town grown?", "Where did NDVI fall by more than 0.2?"):
        dispatch = measuring.route(question, flood, reference=usual).dispatch
        assert (dispatch.rule, "reference" in dispatch.remedy) == ("needs_pair", False)


def test_a_map_on_another_grid_and_projection(measuring, image, tmp_path):
    west, _, _, north = transform_bounds(UTM, "EPSG:4326", 599_900, 5_199_260, 600_740, 5_200_100)
    codes, transform = np.zeros((400, 600), "uint8"), origin(west, north, 0.00002)
    reproject(USUAL, codes, src_transform=origin(), src_crs=UTM, dst_transform=transform, dst_crs="EPSG:4326")
    path = write_tiff(tmp_path / "WorldCover.tif", codes, crs="EPSG:4326", transform=transform)
    (result,) = measuring.ask(CROPS_FLOODED, image(40), reference=path).results
    assert result.value == QUARTER
    assert "(ESA WorldCover)" in result.answer


def test_ground_off_the_map_is_not_judged(ask, image, tmp_path):
    half = write_tiff(tmp_path / "WorldCover.tif", USUAL[:, :32])
    dry = {"is": "not", "of": cover("water", "reference")}
    result = ask(image(40), where=dry, measure="share", reference=half, out=tmp_path / "out")
    assert result.value == pytest.approx(75, abs=0.01) and "only 50.0% of the image" in result.answer
    with rasterio.open(result.files["mask"]) as file:
        assert (file.read(1)[:, 32:] == 255).all()


def test_a_map_of_another_place_is_refused(measuring, image, tmp_path):
    far = write_tiff(tmp_path / "WorldCover.tif", USUAL, transform=origin(east=700_000))
    with pytest.raises(SatQueryError, match=r"WorldCover\.tif misses the image"):
        measuring.route(CROPS_FLOODED, image(40), reference=far)


def test_what_a_map_cannot_tell(ask, image, usual):
    flood, mapped = image(40), cover("cropland", "reference")
    refusals = [
        (ask(flood, where=mapped), "none is attached. Attach one"),
        (ask(flood, where={"is": "all", "of": [mapped, FLOOD]}), "none is attached. Attach one"),
        (ask(flood, where=mapped, reference=usual, reference_legend="80=water, 10-40=land"), "has no cropland"),
        (ask(flood, where=FLOOD, reference=usual, reference_legend="10=forest, 11-80=no data"), "has no water"),
        (ask(flood, measure="mean", index={"name": "ndvi", "on": "reference"}, reference=usual), "only land covers"),
        (ask(flood, where=cover("cloud", "reference"), reference=usual), "only land covers"),
        (ask(flood, measure="fact", on="reference", reference=usual), "only land covers"),
    ]
    assert [(result.status, words in result.answer) for result, words in refusals] == [("cannot", True)] * 7


def test_a_cover_beside_the_maps_is_the_images(ask, image, usual):
    both = {"is": "all", "of": [cover("cropland", "reference"), cover("water")]}
    assert ask(image(40), where=both, reference=usual).value == QUARTER


def test_a_harvest_is_no_forest_loss_and_the_cache_keeps_the_two_apart(ask, image, usual):
    pair = image(16, date="2023-06-01"), image(16, date="2024-06-01", ground="soil")
    lost = {"is": "change", "cover": "forest", "how": "lost"}
    alone, settled, again = (ask(*pair, where=lost, reference=each) for each in (None, usual, None))
    assert alone.value == again.value == pytest.approx(30.72, rel=0.005)
    assert settled.value == QUARTER and "WorldCover.tif" in " ".join(settled.account)
    rows = ask(*pair, measure="covers", on="earlier", reference=usual).table
    assert {row["cover"]: row["area_ha"] for row in rows} == dict.fromkeys(
        ("water", "cropland", "grass", "forest"), QUARTER
    )


def test_radar_takes_crops_from_the_map_but_never_their_change(measuring, ask, image, usual):
    pair = image(16, "radar", "2024-05-01"), image(40, "radar", "2024-05-13")
    (result,) = measuring.ask(CROPS_FLOODED, pair, reference=usual).results
    assert result.value == pytest.approx(10.24, abs=0.7) and "Radar cannot tell that cover" in result.answer
    cleared = {"is": "all", "of": [cover("forest", "earlier"), cover("cropland", "later")]}
    for query in ({"where": cleared}, {"where": {**FLOOD, "cover": "forest", "how": "lost"}}):
        assert ask(*pair, reference=usual, **query).status == "cannot"
    assert ask(*pair, measure="net", where=cover("forest"), reference=usual).status == "cannot"


def test_two_sensors_on_one_day_are_compared_with_the_map(measuring, image, usual):
    pair = image(40, date="2024-05-01"), image(40, "radar", "2024-05-01")
    report = measuring.ask(CROPS_FLOODED, pair, reference=usual)
    assert (report.dispatch.task, report.dispatch.substituted) == ("optical_sar", False)
    assert report.results[0].value == QUARTER


def test_a_saved_answer_is_followed_up(measuring, image, usual):
    flood = image(40)
    saved = Report.model_validate_json(measuring.ask(CROPS_FLOODED, flood, reference=usual).model_dump_json())
    (acres,) = measuring.ask("and in acres?", flood, reference=usual, previous=saved).results
    assert (acres.value, saved.reference) == (pytest.approx(25.3, rel=0.005), "WorldCover.tif")
    assert measuring.ask("and in acres?", flood, previous=saved).results[0].status == "cannot"


def test_a_fused_query_that_is_given_back_is_fused_again(measuring, image):
    pair = image(40), image(32, "radar")
    first = measuring.ask("Use the optical and the radar image together to find the water", pair)
    for query in (first.results[0].query, first.reading.query):
        again = measuring.ask("", pair, query=query.model_dump(mode="json"))
        assert (again.dispatch.task, again.results[0].value) == ("optical_sar", first.results[0].value)
    assert measuring.route("", pair, query={"where": cover("water")}).dispatch.task == "vqa"


@pytest.mark.parametrize(
    ("question", "reads", "unread"),
    [
        (
            "What is the mean NDVI of the cropland in Dynamic World?",
            "The mean NDVI of cropland on the reference map",
            False,
        ),
        ("Describe the reference map", "The area of each cover on the reference map", False),
        ("What changed since the reference map?", "A description of changed ground", True),
    ],
)
def test_words_for_the_map_are_applied_or_said_to_be_unread(measuring, question, reads, unread):
    query = measuring.interpret(question).query
    assert (understood(query), query.unread) == (reads, ["reference map"] * unread)


def test_it_settles_the_doubt_about_forest_and_leaves_the_one_about_towns(measuring, image, usual):
    def answer(name, on=None):
        (result,) = measuring.ask("", [image(16)], query={"where": cover(name, on)}, reference=usual).results
        return " ".join(result.account)

    assert "cannot always tell" not in answer("forest")
    assert "cannot always tell" not in answer("built-up", "reference")
    assert "built-up land from bare ground: to settle it, mark a few places on the map." in answer("built-up")
