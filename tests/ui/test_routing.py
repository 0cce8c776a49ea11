import re
import shutil

from playwright.sync_api import expect

from satquery.config import load_config
from satquery.labels import CAPABILITIES
from satquery.locations import ASSETS
from satquery.router import Router
from satquery.ui.examples import EXAMPLES
from satquery.ui.server import launch
from tests.ui.actions import ask, correct, dispatched, remove, upload

BEFORE, AFTER, RADAR = (ASSETS / f"{name}.tif" for name in ("flood_before", "flood_after", "radar"))
CHANGE = "What changed between the two dates?"


def test_dispatch_follows_the_images_while_reading_stays(page):
    page.locator("#question textarea").press_sequentially(CHANGE)
    expect(page.locator("#question textarea")).to_have_value(CHANGE)
    dispatched(page, "zero_assets")
    expect(page.locator("#reading")).to_contain_text("two dates")
    upload(page, 1, BEFORE)
    dispatched(page, "needs_pair", "vqa")
    expect(page.locator("#dispatch")).to_contain_text("Add a second image")
    reading = page.locator("#reading").inner_text()
    upload(page, 2, AFTER)
    dispatched(page, "as_asked", "change")
    expect(page.locator("#probabilities .bars .point")).to_have_count(6)
    expect(page.locator("#sweep .legend")).to_contain_text("This question")
    expect(page.locator(".slot .preview")).to_have_count(2)
    for part in ("#question", "#slots", "#reading", "#dispatch"):
        box = page.locator(part).bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= 768, f"{part} needs scrolling"

    remove(page, 2)
    dispatched(page, "needs_pair", "vqa")
    upload(page, 2, RADAR)
    dispatched(page, "pair_is_cross_modal", "optical_sar")
    assert page.locator("#reading").inner_text() == reading


def test_a_keystroke_skips_the_queue_and_what_is_folded_comes_when_opened(page):
    press = page.locator("#question textarea").press
    ask(page, "Where is the wate")
    dispatched(page, "zero_assets")
    page.requested.clear()
    press("r")
    expect(page.locator("#understood")).to_have_attribute("data-words", re.compile("the water"))
    assert page.requested and not [each for each in page.requested if "/queue/join" in each]
    expect(page.locator("#reading .near")).to_have_count(0)

    page.get_by_text("How the words were read").click()
    expect(page.locator("#reading .near p:visible")).to_have_count(3)
    page.get_by_role("button", name="JSON trace").click()
    expect(page.locator("#trace")).to_contain_text("Where is the water")
    press("?")
    expect(page.locator("#trace")).to_contain_text("Where is the water?")
    expect(page.locator("#reading .near p:visible")).to_have_count(3)


def test_a_correction_moves_dispatch_and_swaps_with_its_image(page):
    page.get_by_role("button", name="Map change").click()
    dispatched(page, "as_asked", "change")
    correct(page, 1, "Date", "2031-01-09")
    expect(page.locator("#relation")).to_contain_text("second is earlier")
    page.get_by_role("button", name="Swap").click()
    expect(page.locator("#slot-2 summary")).to_contain_text("9 Jan 2031")
    expect(page.locator("#relation")).not_to_contain_text("second is earlier")


def test_bad_input_is_a_sentence_and_markup_stays_text(page, tmp_path):
    question = "Describe <img src=x onerror=window.hit=1> ${window.hit=1} {{7*7}}"
    broken = tmp_path / "broken.tif"
    broken.write_text("please sign in")
    ask(page, question)
    upload(page, 1, broken)
    expect(page.locator("#dispatch [role=alert]")).to_contain_text("broken.tif")
    expect(page.locator("#slot-1 [role=alert]")).to_be_visible()
    expect(page.locator("#question textarea")).to_have_value(question)
    remove(page, 1)
    upload(page, 1, shutil.copy(BEFORE, tmp_path / "a.tif"))
    correct(page, 1, "Date", question)
    expect(page.locator("#dispatch [role=alert]")).to_contain_text(question)
    assert page.evaluate("window.hit") is None


def test_the_threshold_is_each_visitors_own(page, visit, url):
    other = visit(url)
    page.locator("#threshold input[type=number]").fill("0")  # on the way to 0.99
    ask(page, CHANGE)
    expect(page.locator("#probabilities")).to_contain_text("threshold 50%")
    page.locator("#threshold input[type=number]").fill("0.99")
    for each in (page, other):
        ask(each, "Outline the pier")
        expect(each.locator("#reading")).to_contain_text("pier")
    expect(page.locator("#probabilities")).to_contain_text("threshold 99%")
    expect(other.locator("#probabilities")).not_to_contain_text("threshold 99%")


def test_a_phone_needs_no_sideways_scrolling(visit, url):
    page = visit(url, width=390)
    page.get_by_role("button", name="Map change").click()
    expect(page.locator(".slot .preview")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_without_a_model_the_rules_serve_under_a_banner(visit):
    app = launch(load_config(model="absent"), block=False)
    try:
        page = visit(app.local_url)
        expect(page.locator("#header")).to_contain_text("Only keyword rules")
        ask(page, CHANGE)
        expect(page.locator("#reading")).to_contain_text("Decided by a keyword rule")
    finally:
        app.close()


def test_the_examples_cover_every_task_a_substitution_and_a_refusal():
    router = Router()
    found = [router.route(example.question, example.images).dispatch for example in EXAMPLES]
    assert {each.task for each in found if each.rule == "as_asked"} == set(CAPABILITIES)
    assert {"needs_pair", "no_overlap"} <= {each.rule for each in found}
