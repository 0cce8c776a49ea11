"""Sampling a saved map, and assessing it from the judged points."""

from pathlib import Path

import numpy as np
import pytest
from rasterio.transform import Affine

import satquery
from satquery import Mark, Report, SatQueryError
from satquery.assessment.judging import assessment_of
from satquery.assessment.reports import assess_report
from satquery.assessment.strata import AWAY, BESIDE, MARKED, asked_of_points, draw, split_mask, strata_of
from tests.boundaries import write_zones
from tests.scenes import BANDS, optical, optical_tiff, radar_tiff, write_tiff
from tests.selections import (
    ELY,
    FLOOD,
    FOREST,
    NORTH,
    WATER,
    both,
    change,
    cover,
    either,
    kept,
    no,
    part,
    patches,
    query,
)

# The map has water in the top 16 of 64 rows, which is 10.24 ha. In truth it goes 2 rows further.
TRUTH = np.arange(64)[:, None].repeat(64, 1) < 18


def judged(marks, truth=TRUTH):
    return [mark.model_copy(update={"label": bool(truth[mark.row, mark.column])}) for mark in marks]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checked")
    lake = optical_tiff(folder / "lake.tif", "forest", "water")

    def asked(measure="area", where=WATER, images=(lake,), zones=None, out=folder, reference=None, **fields):
        return satquery.ask(
            "", images, query=query(measure, where, **fields), zones=zones, reference=reference, out=out
        )

    return asked


@pytest.fixture(scope="module")
def result(ask):
    return ask().results[0]


def test_a_sample_is_seeded_distinct_unlabelled_and_in_no_order(result):
    points = satquery.sample(result, 200, seed=3)
    assert points == satquery.sample(result, 200, seed=3) != satquery.sample(result, 200, seed=4)
    assert len({(each.row, each.column) for each in points}) == 200
    assert {each.label for each in points} == {None}
    marked = np.array([each.row < 16 for each in points])
    assert abs(marked[:100].mean() - marked[100:].mean()) < 0.15


def test_the_area_is_corrected_for_what_the_map_missed(result):
    check = satquery.assess(result, judged(satquery.sample(result, 1000)))
    assert check.mapped_share == pytest.approx(0.25, abs=1e-4)
    assert check.area_interval[0] < 11.52 < check.area_interval[1]
    assert check.area_interval[0] > 10.3
    assert (check.users_accuracy, check.producers_accuracy) == (1, pytest.approx(16 / 18, abs=0.02))
    assert check.producers_interval[0] < 16 / 18 < check.producers_interval[1]
    assert (np.sum(check.counts), np.sum(check.matrix), check.counts[0][1]) == (1000, pytest.approx(1), 0)


def test_judging_every_pixel_gives_the_true_area_in_any_projection(ask, tmp_path):
    """From 80° north to 16°, a pixel's area grows fivefold."""
    place = {"crs": "EPSG:4326", "transform": Affine(1, 0, 0, 0, -1, 80)}
    image = write_tiff(tmp_path / "wide.tif", optical("forest", "water"), BANDS, **place)
    (result,) = ask(images=[image]).results
    check = satquery.assess(result, judged(satquery.sample(result, 10_000), np.arange(64)[:, None].repeat(64, 1) < 40))
    sines = np.sin(np.radians([80, 40, 16]))
    assert check.points == 64 * 64
    assert check.share == pytest.approx((sines[0] - sines[1]) / (sines[0] - sines[2]), rel=0.01)
    assert check.share_interval == (check.share, check.share)
    assert check.mapped_share * check.ground_ha == pytest.approx(result.value)


def test_strips_leave_no_seam_in_the_ground_beside_the_map():
    mask = np.zeros((1030, 1024), np.uint8)
    mask[1023, 9], mask[1024, 10] = 1, 255
    values = split_mask(mask)
    assert [np.count_nonzero(values == each) for each in (MARKED, BESIDE, AWAY)] == [1, 47, mask.size - 49]


@pytest.mark.parametrize(
    ("asked", "inside"),
    [
        ({"where": both(WATER, NORTH)}, np.s_[:32]),
        ({"where": both(WATER, no(part("west")))}, np.s_[:, 32:]),
        ({"where": both(WATER, ELY)}, np.s_[8:40, :16]),
        ({"measure": "share", "of": ELY}, np.s_[8:40, :16]),
        ({"per_zone": "each"}, np.s_[8:40, :48]),
    ],
)
def test_only_the_ground_that_was_asked_about_is_checked(ask, tmp_path, asked, inside):
    zones = write_zones(tmp_path / "zones.geojson", Ely=(0, 8, 16, 40), Ross=(16, 8, 48, 40))
    (result,) = ask(zones=zones, **asked).results
    zones.unlink()
    check = satquery.assess(result, judged([*satquery.sample(result, 10_000), Mark(column=0, row=63)]))
    assert (check.ground_px, check.left_out) == (TRUTH[inside].size, {"outside": 1})
    assert check.share == pytest.approx(TRUTH[inside].mean(), abs=1e-4)


def test_marks_that_taught_are_neither_sampled_nor_counted(result):
    lessons = judged(Mark(column=7, row=row) for row in range(40))
    taught = result.model_copy(update={"marks": lessons})
    points = satquery.sample(taught, 10_000)
    assert len(points) == 64 * 64 - 40
    check = satquery.assess(taught, judged(points) + lessons)
    assert (check.points, check.left_out) == (len(points), {"taught": 40})


def test_points_that_cannot_count_are_left_out_and_named(ask, tmp_path):
    pixels = optical("forest", "water")
    pixels[:, 60:] = 0
    (result,) = ask(images=[write_tiff(tmp_path / "cut.tif", pixels, BANDS, nodata=0)]).results
    points = satquery.sample(result, 200)
    good = judged(points[:150])
    odd = [Mark(column=-1, row=3, label=True), Mark(column=3, row=62, label=False), good[0]]
    check = satquery.assess(result, good + points[150:] + odd)
    assert max(each.row for each in points) < 60
    assert check.left_out == {"unlabelled": 50, "off_image": 1, "not_judged": 1, "repeated": 1}
    assert check.share_interval == satquery.assess(result, good).share_interval
    assert "50 points without a label, 1 point off the image, 1 point under cloud" in check.warnings[0]


def test_points_that_may_not_be_random_get_a_warning(result):
    points = satquery.sample(result, 200)
    own = [Mark(column=each.column, row=each.row) for each in points]
    skipping = [each for pair in zip(points[:100], judged(points[100:]), strict=True) for each in pair]
    assert satquery.assess(result, judged(points)).warnings == []
    assert "200 points that SatQuery did not draw" in satquery.assess(result, judged(own)).warnings[0]
    assert "100 points skipped" in satquery.assess(result, skipping).warnings[1]
    assert len(satquery.assess(result, judged(points[:100]) + points[100:]).warnings) == 1


def test_a_map_that_found_nothing_is_checked_for_misses(ask, tmp_path):
    (result,) = ask(images=[optical_tiff(tmp_path / "dry.tif")]).results
    check = satquery.assess(result, judged(satquery.sample(result, 100), TRUTH & False))
    assert (check.share, check.users_accuracy, check.producers_accuracy) == (0, None, None)
    assert 0.02 < check.share_interval[1] < 0.04


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"out": None}, "no files"),
        ({"measure": "covers", "where": None}, "one kind of ground"),
        ({"measure": "covers", "where": NORTH}, "one kind of ground"),
        ({"where": cover("snow")}, "not answered"),
    ],
)
def test_an_answer_with_nothing_to_check_says_so(ask, asked, words):
    with pytest.raises(SatQueryError, match=words):
        satquery.sample(ask(**asked).results[0], 100)


def test_an_answer_saved_without_its_query_is_not_called_unanswered(result):
    with pytest.raises(SatQueryError, match=r"saved without its query.*ask the question again"):
        satquery.sample(result.model_copy(update={"query": None}), 100)


def test_bad_input_names_its_cause(ask, result, tmp_path):
    points = judged(satquery.sample(result, 100))
    gone = ask().results[0]
    Path(gone.files["mask"]).unlink()
    faults = {
        "at least 20 judged points, and this has 5": lambda: satquery.assess(result, points[:5]),
        "has 0.*100 points without a label": lambda: satquery.assess(result, satquery.sample(result, 100)),
        "ground that the map marks": lambda: satquery.assess(result, [each for each in points if each.row >= 16]),
        "labelled “forest”": lambda: satquery.assess(result, [*points, Mark(column=1, row=1, label="forest")]),
        "same pixel": lambda: satquery.assess(result, points + judged(points[:1], ~TRUTH)),
        "drawn for another map": lambda: satquery.assess(ask(where=FOREST).results[0], points),
        "n is 3": lambda: satquery.sample(result, 3),
        "seed is -1": lambda: satquery.sample(result, 50, seed=-1),
        "result is a Report": lambda: satquery.sample(ask(), 50),
        "expired": lambda: satquery.sample(gone, 50),
    }
    for words, call in faults.items():
        with pytest.raises(SatQueryError, match=words):
            call()


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"unit": "km2"}, "the area of water is 0.12 km² (95% interval 0.12 km² to 0.12 km²), where the map has 0.10"),
        ({"unit": "px"}, "the area of water is 1,152 pixels"),
        ({"measure": "share"}, "the share of water is 28.1% "),
        ({"measure": "share", "of": NORTH}, "the share of water in the northern half is 56."),
        ({"measure": "share", "where": both(WATER, NORTH)}, "the area of water in the northern half is 11.5 ha"),
        ({"measure": "share", "of": no(FOREST)}, "the area of water"),
        ({"measure": "count"}, "the area of water is 11.5 ha"),
    ],
)
def test_the_sentence_is_in_the_unit_that_was_asked_for(ask, asked, words):
    (result,) = ask(**asked).results
    assert words in satquery.assess(result, judged(satquery.sample(result, 10_000))).summary


def test_assessing_again_replaces_the_sentence_in_every_step_of_that_map(tmp_path):
    dates = {"2020-06-01": None, "2021-06-01": "water"}
    pair = [optical_tiff(tmp_path / f"{date}.tif", "forest", patch, date=date) for date, patch in dates.items()]
    report = satquery.ask("", pair, query=query("describe", change()), out=tmp_path)
    points = judged(satquery.sample(report.results[0], 200))
    twice = assess_report(assess_report(report, 1, points[:50]), 0, points)
    check = twice.results[1].assessment
    assert twice == assess_report(report, 0, points) == Report.model_validate_json(twice.model_dump_json())
    assert (twice.answer, check.points) == (f"{report.answer} {check.summary}", 200)


def test_an_extended_sample_keeps_its_points_and_labels(result):
    first = judged(satquery.sample(result, 50))
    more = satquery.sample(result, 120, extend=first)
    assert (more[:50], {each.label for each in more[50:]}) == (first, {None})
    assert len({(each.row, each.column) for each in more}) == 120
    check = satquery.assess(result, judged(more))
    assert (check.points, check.warnings) == (120, [])
    everything = satquery.assess(result, judged(satquery.sample(result, 10_000, extend=more)))
    assert (everything.points, everything.share) == (64 * 64, pytest.approx(TRUTH.mean(), abs=1e-4))


def test_an_extended_sample_is_unbiased_and_its_new_points_do_not_follow_the_old(result):
    strata, truth = strata_of(result), (np.arange(64 * 64).reshape(64, 64) // 200) % 3 == 0
    shares, beside = [], []
    for seed in range(200):
        points = draw(strata, 100, seed, judged(draw(strata, 50, seed), truth))
        shares.append(assessment_of(strata, judged(points, truth)).share)
        places = np.array([each.row * 64 + each.column for each in points])
        beside.append((abs(places[50:, None] - places[:50]).min(axis=1) <= 3).mean())
    assert np.mean(shares) == pytest.approx(truth.mean(), abs=3 * np.std(shares) / np.sqrt(200))
    assert np.mean(beside) < 0.15  # by chance, about a tenth


def test_only_this_maps_own_sample_is_extended(ask, result, tmp_path):
    points, dry = satquery.sample(result, 50), [optical_tiff(tmp_path / "dry.tif")]
    no_water, no_bare = (ask(where=each, images=dry).results[0] for each in (WATER, cover("bare ground")))
    for words, (asked, n, earlier) in {
        "already has 50 points": (result, 50, points),
        "Point 51 was added": (result, 100, [*points, Mark(column=1, row=1)]),
        "Point 51 .* repeated": (result, 100, [*points, points[0]]),
        "drawn for another map": (no_water, 100, points),
        "about something else": (no_bare, 100, satquery.sample(no_water, 50)),
    }.items():
        with pytest.raises(SatQueryError, match=words):
            satquery.sample(asked, n, extend=earlier)


@pytest.fixture
def usual(tmp_path):
    """A river in the top 4 rows. Below it, cropland in the western quarter, and grass."""
    codes = np.full((64, 64), 30, "uint8")
    codes[:, :16], codes[:4] = 40, 80
    return write_tiff(tmp_path / "ESA_WorldCover_10m_2021.tif", codes)


MAPPED_CROPS = cover("cropland", "reference")


@pytest.mark.parametrize(
    ("where", "allowed"),
    [
        (both(MAPPED_CROPS, FLOOD), np.s_[4:, :16]),
        (FLOOD, np.s_[4:]),
        (both(WATER, no(kept("water"))), np.s_[4:]),
        (both(WATER, no(cover("water", "reference")), NORTH), np.s_[4:32]),
        (kept("water"), np.s_[:4]),
    ],
)
def test_beside_a_reference_map_a_point_is_asked_only_what_the_image_shows(ask, usual, where, allowed):
    (result,) = ask(where=where, reference=usual).results
    usual.unlink()
    check = satquery.assess(result, judged(satquery.sample(result, 10_000)))
    assert (asked_of_points(result), check.points) == ("water", TRUTH[allowed].size)
    assert check.area_ha == pytest.approx(TRUTH[allowed].sum() / 100, rel=0.002)
    assert check.mapped_share * check.ground_ha == pytest.approx(result.value)


def test_a_share_beside_a_reference_map_is_still_of_all_the_ground(ask, usual):
    (result,) = ask("share", both(MAPPED_CROPS, FLOOD), reference=usual).results
    check = satquery.assess(result, judged(satquery.sample(result, 10_000)))
    assert check.share == pytest.approx(14 * 16 / 64**2, rel=0.002)


def test_a_cover_that_radar_takes_from_the_reference_map_is_not_asked_of_a_point(ask, usual, tmp_path):
    dates = {"2024-05-01": None, "2024-05-13": "water"}
    pair = [radar_tiff(tmp_path / f"{date}.tif", "forest", patch, date=date) for date, patch in dates.items()]
    (result,) = ask(where=both(cover("cropland", "earlier"), FLOOD), images=pair, reference=usual).results
    assert "cropland" not in asked_of_points(result)
    assert {each.column < 16 and each.row >= 4 for each in satquery.sample(result, 200)} == {True}


@pytest.mark.parametrize(
    "where", [MAPPED_CROPS, either(MAPPED_CROPS, WATER), change("water"), patches(FLOOD, over_ha=1)]
)
def test_what_only_the_reference_map_could_show_is_not_checked(ask, usual, where):
    (result,) = ask(where=where, reference=usual).results
    with pytest.raises(SatQueryError, match="cannot show this answer's reference map"):
        satquery.sample(result, 50)


def test_a_flood_since_a_reference_map_that_was_saved_without_its_allowed_ground_is_not_checked(ask, usual):
    (result,) = ask(where=FLOOD, reference=usual).results
    del result.files["allowed"]
    with pytest.raises(SatQueryError, match="cannot show this answer's reference map"):
        satquery.sample(result, 50)
