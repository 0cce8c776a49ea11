import re

import gradio as gr
import pytest
import rasterio
from playwright.sync_api import expect

from satquery.config import load_config
from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.progress import quiet
from satquery.ui.analyses import Analyses
from satquery.ui.finder import Finder
from satquery.ui.page import build_page
from satquery.ui.slot import Slot
from tests.scenes import optical_tiff, origin
from tests.stac import NORTH, VALLEY, WEST
from tests.ui.actions import answered, ask, dispatched, downloaded, upload


def search(page):
    page.locator("#finder").get_by_role("button", name="Search").click()


def choose(page, slot, date):
    page.get_by_label(f"Passes for image {slot}").get_by_role("button", name=date).click()
    expect(page.locator(f"#slot-{slot} .filename")).to_contain_text(date)
    expect(page.locator("#finder .stop")).to_be_hidden()


def test_a_place_and_two_dates_give_a_flooded_area(page, catalogue):
    ask(page, "How much was flooded between 5 May 2024 and 25 May 2024?")
    page.locator("#dispatch").get_by_role("button", name="Find imagery").click()
    expect(page.get_by_text("Search sends the box around the area, and the dates, to 127.0.0.1")).to_be_visible()
    expect(page.get_by_label("Date of image 1")).to_have_value("2024-05-05")
    expect(page.get_by_label("Date of image 2")).to_have_value("2024-05-25")
    page.locator("#finder select").select_option("box")
    page.get_by_label("West, south, east, north").fill(", ".join(map(str, VALLEY)))
    assert catalogue.requests() == []

    search(page)
    first = page.get_by_label("Passes for image 1").locator(".candidate")
    expect(first).to_have_text([re.compile(r"2024-05-05\s+0% cloud")])  # and not the pass of 10 May, between the dates
    expect(first.first.locator("img")).to_be_visible()
    choose(page, 1, "2024-05-05")
    choose(page, 2, "2024-05-25")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the GeoTIFF").last.click()
    with rasterio.open(download.value.path()) as file:
        assert file.tags()["ACQUISITION_DATE"].startswith("2024-05-25")
    dispatched(page, "as_asked", "change_vqa")
    answered(page, re.compile(r"(99|100|101)\.\d ha of new water"))
    expect(page.locator("#details")).to_contain_text("Copernicus")
    assert "Cut from flooded" in downloaded(page, "Download HTML report").read_text()


def test_one_image_is_offered_its_ground_a_year_before_and_a_failure_or_cancel_loses_nothing(page, catalogue, tmp_path):
    upload(page, 1, optical_tiff(tmp_path / "mine.tif", date="2024-05-30", transform=origin(WEST, NORTH)))
    expect(page.locator("#slot-1 .preview")).to_be_visible()
    page.locator("#slot-2").get_by_role("button", name="Find imagery").click()
    expect(page.locator("#finder select")).to_have_value("image")
    expect(page.get_by_label("Date of image 2")).to_have_value("2023-05-31")

    catalogue.misbehave("search", 404)
    search(page)
    expect(page.locator("#found").get_by_text("refused the search")).to_be_visible()
    catalogue.misbehave("_scl", "slow")
    search(page)
    expect(page.locator("#finder-progress").get_by_text("Measuring the cloud")).to_be_visible()
    page.locator("#finder").get_by_role("button", name="Cancel").click()
    expect(page.locator("#found").get_by_text("Cancelled.")).to_be_visible()

    catalogue.requests()
    search(page)
    choose(page, 2, "2023-05-28")
    expect(page.locator("#slot-1 .filename")).to_contain_text("mine")

    page.locator("#slot-2").get_by_role("button", name="Find", exact=True).click()
    expect(page.get_by_label("Date of image 2 (to replace it)")).to_have_value("2023-05-28")
    expect(page.get_by_label("Date of image 1 (to replace it)")).to_have_value("")


@pytest.fixture
def finder(config, catalogue, monkeypatch):
    """Without a browser, and with its jobs run in this process."""
    pipeline = Pipeline(load_config(config, catalogue=catalogue.config()["catalogue"]))
    analyses = Analyses(pipeline.config)
    monkeypatch.setattr(analyses, "submit", lambda job, progress: job.run(pipeline, progress))
    with gr.Blocks():
        made = Finder(pipeline, analyses, [Slot(pipeline, 1), Slot(pipeline, 2)])
    yield made
    analyses.close()


def searched(finder, dates, held=(None, None), box=str(VALLEY)):
    form = {"kind": "box", "box": box, "date-0": dates[0], "date-1": dates[1]}
    return finder.search(None, form, holding(finder, *held), quiet)


def holding(finder, first, second):
    return finder.slots[0].holding(first) | finder.slots[1].holding(second)


def days(results):
    return [sorted(found.date for found, _ in offer.candidates) for offer in results.offers.values()]


def test_no_pass_serves_for_both_dates(finder, tmp_path):
    results = searched(finder, ["10 May 2024", "11 May 2024"])
    assert days(results) == [["2024-05-05", "2024-05-10"], ["2024-05-15", "2024-05-25"]]

    mine = [optical_tiff(tmp_path / "mine.tif", date="2024-05-05", transform=origin(WEST, NORTH))]
    assert days(searched(finder, ["", "1-12 May 2024"], (mine, None))) == [["2024-05-10"]]
    assert days(searched(finder, ["1-12 May 2024", ""], (mine, None))) == [["2024-05-05", "2024-05-10"]]

    place = [found.date for found, _ in results.offers[0].candidates].index("2024-05-05")
    with pytest.raises(SatQueryError, match="Image 2 is of 2024-05-05 already"):  # as after Swap
        finder.choose(results, 0, place, holding(finder, None, mine), quiet)


def test_a_bad_date_names_its_image_and_a_place_is_never_a_path(finder, catalogue, tmp_path):
    with pytest.raises(SatQueryError, match=r"^Image 2: 'soon' is not a date"):
        searched(finder, ["May 2024", "soon"])
    with pytest.raises(SatQueryError, match="is not understood"):
        searched(finder, ["May 2024", ""], box=str(optical_tiff(tmp_path / "private.tif")))
    assert catalogue.requests() == []


@pytest.mark.parametrize("enabled", [True, False])
def test_the_setting_removes_it_from_the_page(enabled):
    config = load_config({"reader": "lexical", "catalogue": {"enabled": enabled}})
    analyses = Analyses(config)
    page, _ = build_page(Pipeline(config), analyses, login=False)
    analyses.close()
    assert ("Find imagery" in str(page.get_config_file())) == enabled
    assert any(each.name == "work" for each in page.fns.values()) == enabled
