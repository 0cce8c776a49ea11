import re

import numpy as np
import pytest
from playwright.sync_api import expect

from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.request import Request
from tests.scenes import BANDS, optical, write_tiff
from tests.ui.actions import ask, current, dispatched, hold, upload


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A pair of 2,048² pixels, between which the top quarter, 10,486 ha, is flooded."""
    folder = tmp_path_factory.mktemp("large")
    dates = [optical(size=2048), optical(patch="water", where=np.s_[:512], size=2048, seed=1)]
    return [write_tiff(folder / f"2024-0{month}-01.tif", values, BANDS) for month, values in enumerate(dates, 5)]


def look_at(pipeline, question, images):
    return pipeline.first_look(Request.of(question, images))


def test_a_first_look_has_no_figure_and_reads_no_file(config, large, monkeypatch):
    pipeline = Pipeline(config)
    for scene in pipeline.open_images(large):
        assert scene.overview
    monkeypatch.delattr("satquery.sources.band_set.BandSet.read")
    look = look_at(pipeline, "How many km2 were flooded?", large)
    ((label, _),) = look.legend
    shown = render("first_look", number=0, look=look, question="", made_from="")
    legend = shown.partition("</i>")[2]
    assert label in legend and not re.search(r"\d|km²", legend)
    assert "water" in label.lower() or "flood" in label.lower()
    assert look.reduction == 3


def test_there_is_none_for_a_small_image_or_a_count(config, large, cleared_forest):
    pipeline = Pipeline(config)
    assert look_at(pipeline, "How much forest was lost?", cleared_forest) is None
    assert look_at(pipeline, "How many lakes are there?", large[1:]) is None


def test_the_page_marks_it_as_coarse_until_the_exact_answer_replaces_it(page, large, runs):
    ask(page, "How much was flooded?")
    for slot, path in enumerate(large, 1):
        upload(page, slot, path)
    dispatched(page, "as_asked", "change_vqa")
    hold(page, runs)
    look = page.locator("#first-look .first-look")
    expect(look.get_by_text("A coarse first look")).to_be_visible()
    expect(look.get_by_role("heading")).to_contain_text("How much was flooded?")
    expect(page.locator("#summary")).to_be_hidden()  # whose heading is that of the answer before
    for question, opacity in (("How much forest was lost?", "0.5"), ("How much was flooded?", "1")):
        ask(page, question)
        expect(look).to_have_css("opacity", opacity)
    runs.free.set()
    expect(page.locator("#answer .sentence")).to_contain_text("10,49")
    current(page)
    expect(page.locator("#first-look")).to_be_hidden()
