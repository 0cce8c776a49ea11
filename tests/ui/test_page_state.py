"""What the page's scripts do about runs, reloads and a lost connection. test_state_machine.py has the rest."""

import threading
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from satquery.ui.state import Form
from tests.ui.actions import answered, ask, attach, correct, current, dimmed, downloaded, hold, upload, zones_file
from tests.ui.proxy import Proxy

LOST = "How much forest was lost?"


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
    expect(page.locator("#answer .headline")).to_have_text("0 ha")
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


def test_a_connection_that_drops_in_mid_run_loses_nothing(visit, url, runs, cleared_forest, tmp_path):
    with Proxy(url) as proxy:
        page = visit(proxy.url)
        ask(page, LOST)
        for slot, path in enumerate(cleared_forest, 1):
            upload(page, slot, path)
        correct(page, 1, "Date", "2019-03-04")
        attach(page, zones_file(tmp_path / "wards.geojson", Mill=(0, 16), Harbour=(16, 64)))
        expect(page.locator("#layers")).to_contain_text("Harbour")
        answered(page, "10.2 ha")
        page.get_by_label("By zone").select_option("each")
        answered(page, "Harbour")
        ticks = page.locator("#history input")
        ticks.last.uncheck()
        page.get_by_label("Smallest region").fill("20")
        page.get_by_label("Smallest region").press("Enter")
        expect(page.locator("#cancel")).to_be_visible()
        current(page)
        expect(ticks.last).not_to_be_checked()

        hold(page, runs)
        proxy.drop()
        expect(page.get_by_text("Connection to the server was lost").first).to_be_visible()
        ask(page, "and in acres?")
        with page.expect_event("load"):
            proxy.restore()
        expect(page.get_by_text("The last run was cut off")).to_be_visible()
        expect(page.locator("#question textarea")).to_have_value("and in acres?")
        expect(page.get_by_text(f"Follows up “{LOST}”")).to_be_visible()
        expect(page.locator("#slot-1")).to_contain_text("4 Mar 2019")
        expect(page.locator("#layers")).to_contain_text("Harbour")
        expect(page.get_by_label("Smallest region")).to_have_value("20")
        expect(ticks.last).not_to_be_checked()
        dimmed(page)
        assert runs.stopped.wait(60)  # the server does not go on with it
        runs.free.set()

        page.locator("#history .reopen").first.click()
        expect(page.locator("#question textarea")).to_have_value(LOST)
        current(page)
        report = downloaded(page, "Download the ticked answers").read_text(encoding="utf-8")
        assert "10.2 ha" in report and "7.68" not in report
        ask(page, "and in acres?")
        answered(page, "25.3 acres")
        with zipfile.ZipFile(downloaded(page, "Download everything")) as bundle:
            assert {".tif", ".geojson", ".html"} <= {Path(name).suffix for name in bundle.namelist()}


def test_what_is_typed_just_after_a_reload_stands_alone(cleared, monkeypatch):
    page, box, replied, put_back = cleared, cleared.locator("#question textarea"), threading.Event(), Form.put_back
    monkeypatch.setattr(Form, "put_back", lambda *given: replied.wait(60) and put_back(*given))
    page.reload()
    expect(box).to_have_value(LOST)
    page.keyboard.type("Where is")
    expect(page.locator("#slots")).to_have_css("pointer-events", "none")
    replied.set()
    expect(page.locator(".slot .preview")).to_have_count(2)
    page.keyboard.type(" water?")
    expect(box).to_have_value("Where is water?")
    expect(page.locator("#slots")).to_have_css("pointer-events", "auto")


def test_a_control_appears_once_it_is_of_use(page, cleared_forest):
    with_question = page.get_by_label("Task override"), page.get_by_text("JSON trace"), page.locator("#answer")
    with_image = [page.get_by_role("button", name=name).first for name in ("Swap", "Draw", "View and correct")]
    for control in (*with_question, *with_image):
        expect(control).to_be_hidden()
    ask(page, LOST)
    for control in with_question:
        expect(control).to_be_visible()
    upload(page, 1, cleared_forest[0])
    for control in with_image:
        expect(control).to_be_visible()
