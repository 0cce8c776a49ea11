"""An answer is shown as current only if it was made from the page as it stands, and the page outlasts a cut."""

import re
import shutil
import threading
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from satquery.ui.analyses import Analyses
from tests.scenes import optical_tiff
from tests.ui.actions import answered, ask, attach, correct, current, dimmed, dispatched, downloaded, upload, zones_file

LOST = "How much forest was lost?"


@pytest.fixture
def runs(monkeypatch):
    """The server's analyses. Each is noted in `asked` and `made`, and waits, open to Cancel, while `free` is clear."""
    seen, run = SimpleNamespace(free=threading.Event(), asked=[], made=[]), Analyses.run
    seen.free.set()

    def held(self, pipeline, request, progress):
        seen.asked.append(list(request.images))
        while not seen.free.wait(0.05):
            progress(0.1, f"Holding run {len(seen.asked)}")
        seen.made.append(run(self, pipeline, request, progress))
        return seen.made[-1]

    monkeypatch.setattr(Analyses, "run", held)
    yield seen
    seen.free.set()


def hold(page, runs):
    """Press Run, and wait until that run is under way."""
    runs.free.clear()
    number = len(runs.asked) + 1
    page.locator("#run").click()
    # Gradio also repeats the text now and then, elsewhere on the page, for screen readers.
    expect(page.locator("#progress").get_by_text(f"Holding run {number}")).to_be_visible()


def test_a_setting_applies_however_it_is_entered(cleared, runs):
    page = cleared
    answered(page, "10.2 ha")
    smallest, typed = page.get_by_label("Smallest region"), page.get_by_label("number input for Sensitivity")
    for control, text, key, name, value in (
        (page.get_by_label("range slider for Sensitivity"), None, "ArrowRight", "sensitivity", 0.55),
        (typed, "0.7", "Enter", "sensitivity", 0.7),
        (smallest, None, "ArrowUp", "min_region_px", 9),
        (smallest, "2000", "Tab", "min_region_px", 2000),
    ):
        runs.free.clear()
        if text:
            control.fill(text)
        control.press(key)
        expect(page.locator("#cancel")).to_be_visible()
        dimmed(page)
        runs.free.set()
        current(page)
        assert runs.made[-1].settings[name] == value
    expect(page.locator("#answer .sentence")).to_contain_text(re.compile(r"\s0 ha of forest"))
    expect(page.locator("#history")).to_be_hidden()  # it is still one answer

    for control, text, message in ((smallest, "0", "whole number of pixels, at least 1"), (typed, "7", "from 0 to 1")):
        control.fill(text)
        control.press("Enter")
        expect(page.locator("#answer").get_by_role("alert").filter(has_text=message)).to_be_visible()
        dimmed(page)


def test_runs_that_are_overtaken_or_cancelled(cleared, runs):
    page, sentence = cleared, cleared.locator("#answer .sentence")
    hold(page, runs)
    page.wait_for_function("() => document.getElementById('answer').getBoundingClientRect().top < 20")
    ask(page, "How many acres of forest were lost?")
    page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
    runs.free.set()
    expect(sentence).to_contain_text("10.2 ha")
    expect(page.locator(".stale-note")).to_be_visible()
    dimmed(page)
    expect(page.locator("#question textarea")).to_be_focused()
    assert page.evaluate("scrollY") == 0

    hold(page, runs)
    ask(page, "How many square kilometres of forest were lost?")
    hold(page, runs)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    expect(page.locator("#cancel")).to_be_hidden()
    expect(sentence).to_contain_text("10.2 ha")
    assert len(runs.made) == 1
    ask(page, LOST)
    current(page)
    expect(page.locator("#map")).to_be_visible()


def test_a_lost_connection_loses_nothing(cleared, runs, tmp_path):
    page = cleared
    correct(page, 1, "Date", "2019-03-04")
    attach(page, zones_file(tmp_path / "wards.geojson", Mill=(0, 16), Harbour=(16, 64)))
    expect(page.locator("#layers")).to_contain_text("Harbour")
    answered(page, "10.2 ha")
    page.get_by_label("By zone").select_option("each")
    page.get_by_label("Smallest region").fill("20")
    answered(page, "Harbour")

    page.context.set_offline(True)
    ask(page, "and in")
    expect(page.get_by_text("Connection to the server was lost")).to_be_visible()
    dimmed(page)
    ask(page, "and in acres?")
    with page.expect_event("load"):
        page.context.set_offline(False)
    expect(page.locator("#question textarea")).to_have_value("and in acres?")
    expect(page.get_by_text(f"Follows up “{LOST}”")).to_be_visible()
    expect(page.locator("#slot-1")).to_contain_text("4 Mar 2019")
    expect(page.locator("#layers")).to_contain_text("Harbour")
    expect(page.get_by_label("Smallest region")).to_have_value("20")
    expect(page.locator("#history .reopen")).to_have_count(2)

    page.locator("#history .reopen").last.click()
    current(page)
    hold(page, runs)
    page.reload()
    expect(page.get_by_text("reloaded before the last run ended")).to_be_visible()
    expect(page.get_by_label("By zone")).to_have_value("each")
    expect(page.locator("#answer .sentence")).to_contain_text("Harbour")
    current(page)


def test_earlier_answers_are_reopened_followed_up_and_put_together(cleared, tmp_path):
    page = cleared
    answered(page, "10.2 ha")
    page.get_by_role("button", name="Locate").click()
    dispatched(page, "as_asked", "grounding")
    answered(page, "water")
    page.locator("#history").get_by_role("button", name=LOST).click()
    expect(page.locator("#question textarea")).to_have_value(LOST)
    expect(page.locator("#answer .sentence")).to_contain_text("10.2 ha")
    current(page)
    ask(page, "and in acres?")
    answered(page, "25.3 acres")

    page.get_by_label("In the report: Outline the water").uncheck()
    report = downloaded(page, "Download the ticked answers").read_text(encoding="utf-8")
    assert ("10.2 ha" in report, "25.3 acres" in report, "Outline the water" in report) == (True, True, False)
    with zipfile.ZipFile(downloaded(page, "Download everything")) as bundle:
        assert {".tif", ".geojson", ".html"} <= {Path(name).suffix for name in bundle.namelist()}


def test_what_has_expired_is_named(page, runs, tmp_path):
    ask(page, "Where is the water?")
    upload(page, 1, optical_tiff(tmp_path / "expiring.tif", patch="water"))
    dispatched(page, "as_asked", "grounding")
    answered(page, "water")
    shutil.rmtree(Path(runs.made[0].files["report"]).parent)
    page.get_by_role("button", name="Download everything").click()
    expect(page.get_by_text("This answer has expired")).to_be_visible()

    (image,) = runs.asked[0][0].paths
    image.unlink()
    page.locator("#run").click()
    expect(page.locator("#answer").get_by_text("expiring.tif has expired")).to_be_visible()
    ask(page, "Where is the forest?")
    expect(page.locator("#dispatch").get_by_text("expiring.tif has expired")).to_be_visible()
    expect(page.get_by_text("the last answer has expired")).to_be_visible()
    assert str(image.parent) not in page.locator("body").inner_text()

    page.reload()
    expect(page.get_by_text("expiring.tif has expired")).to_be_visible()
    expect(page.locator("#question textarea")).to_have_value("Where is the forest?")
    dispatched(page, "zero_assets")
