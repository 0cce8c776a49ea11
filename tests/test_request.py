import pickle

import pytest

from satquery import Mark, Query, SatQueryError
from satquery.pipeline import Pipeline
from satquery.request import Request, nearest_queries
from tests.scenes import optical_tiff

UNREAD = "How much water is there by the school?"
WATER = {"where": {"is": "cover", "name": "water"}}


@pytest.fixture(scope="module")
def pipeline(config):
    return Pipeline(config)


@pytest.fixture
def lake(tmp_path):
    return optical_tiff(tmp_path / "lake.tif", patch="water")


def test_it_reaches_a_worker_unchanged(lake):
    marks = iter([Mark(column=1, row=1, label=True)])
    request = Request.of("Title", lake, query=WATER, marks=marks, reference=lake, reference_legend={1: "water"})
    assert pickle.loads(pickle.dumps(request)) == request
    assert request.marks == (Mark(column=1, row=1, label=True),)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"force_task": "paint"}, "paint"),
        ({"zone_field": "name"}, "without zones"),
        ({"reference_legend": "1=water"}, "without a reference map"),
    ],
)
def test_a_fault_is_refused_before_any_image_is_opened(given, cause):
    with pytest.raises(SatQueryError, match=cause):
        Request.of("Where is the water?", **given)


def test_a_given_query_runs_whatever_it_lists_as_unread(pipeline, lake):
    request = Request.of("", lake, query=WATER | {"unread": ["tidal"], "unsure": ["tidal"]})
    (result,) = pipeline.answer(request).results
    assert result.value == pytest.approx(10.24, rel=0.01)
    assert result.query == Query.model_validate(WATER)


def test_a_pick_keeps_the_unread_words(pipeline, lake):
    (result,) = pipeline.answer(Request.of(UNREAD, lake, pick="grounding")).results
    assert (result.status, result.value, result.nearest.measure) == ("cannot", None, "map")


def test_the_nearest_request_drops_the_title_and_keeps_the_other_requests(pipeline, lake):
    request = Request.of("How much water is there by the school, and what is the mean NDVI?", lake, min_region_px=3)
    report = pipeline.answer(request.nearest(pipeline.decide(request)))
    assert (report.question, report.settings["min_region_px"]) == ("", 3)
    assert [(each.status, each.query.measure) for each in report.results] == [("ok", "area"), ("ok", "mean")]


def test_a_question_that_was_read_whole_has_no_nearest(pipeline, lake):
    request = Request.of("How much water is there?", lake)
    decision = pipeline.decide(request)
    assert nearest_queries(decision) == ()
    assert request.nearest(decision) == request
