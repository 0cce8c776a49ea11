"""Teaching and checking the map, and giving it a reference, as a visitor does."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.scenes import BANDS, optical, write_tiff
from tests.ui.actions import answered, ask, current, dispatched, downloaded, spot, upload

SIZE = 200
LAKE, POND = np.s_[80:120, 80:120], np.s_[20:40, 20:40]


@pytest.fixture
def lake(page, tmp_path):
    """Forest with 20 ha of water: a lake of 16 ha, and a paler pond of 4 ha."""
    where = np.zeros((SIZE, SIZE), bool)
    where[LAKE] = where[POND] = True
    values = optical("forest", "water", where, size=SIZE)
    values[:3, 20:40, 20:40] *= 2
    upload(page, 1, write_tiff(tmp_path / "lake.tif", values, BANDS))
    ask(page, "How many hectares of water are there?")
    dispatched(page, "as_asked", "vqa")
    answered(page, "20.0 ha")
    return page


def test_marks_teach_the_map_and_are_undone_saved_and_kept_to_their_question(lake, tmp_path):
    page, sentence = lake, lake.locator("#answer .sentence")
    page.get_by_role("button", name="Teach").click()
    for name, places in (("Yes", [(90, 90), (110, 110), (90, 110)]), ("No", [(25, 25), (35, 35), (25, 35), (160, 60)])):
        page.locator("#map .teaching").get_by_role("button", name=name).click()
        for place in places:
            page.mouse.click(*spot(page, *place))
            current(page)
    expect(sentence).to_contain_text(re.compile(r"16\.\d ha.*7 marks"))
    expect(page.locator("#map .mark")).to_have_count(7)
    saved = downloaded(page, "Save the marks").rename(tmp_path / "marks.geojson")
    labels = [each["properties"]["label"] for each in json.loads(saved.read_text())["features"]]
    assert labels == ["yes"] * 3 + ["no"] * 4

    page.locator("#map").get_by_role("button", name="Clear").click()
    expect(sentence).to_contain_text("20.0 ha")
    page.locator("#map").get_by_role("button", name="Undo").click()
    expect(sentence).to_contain_text("7 marks")

    ask(page, "How many hectares of vegetation are there?")
    answered(page, "ha of vegetation")
    expect(sentence).not_to_contain_text("marks")
    expect(page.locator("#map .teaching .count")).to_have_text("0 marks, and 7 kept for other images or questions")
    undo = page.locator("#map").get_by_role("button", name="Undo")
    expect(undo).to_be_disabled()
    mixed = json.loads(saved.read_text())
    mixed["features"][-1]["properties"].pop("said_of")
    saved.write_text(json.dumps(mixed))
    page.locator("#map .teaching [type=file]").set_input_files(saved)
    expect(sentence).to_contain_text("1 mark")
    current(page)
    expect(page.locator("#map .left-out")).to_contain_text("6 of yes or no to a question about water")

    ask(page, "How many hectares of water are there?")
    answered(page, "7 marks")
    undo.click()
    expect(page.locator("#map .teaching .count")).to_have_text("6 marks, and 1 kept for other images or questions")


def judge(page, places):
    for place in places:
        page.wait_for_selector(f"#map .close-ups[data-place='{place}']")
        (held,) = page.evaluate("Object.keys(sessionStorage).filter((key) => key.startsWith('satquery-judged'))")
        point = page.evaluate(f"key => JSON.parse(sessionStorage[key]).points[{place}]", held)
        page.keyboard.press("y" if 80 <= point["row"] < 120 and 80 <= point["column"] < 120 else "n")


def test_a_sample_is_judged_by_key_without_the_map_and_reaches_the_sentence_and_the_report(lake):
    page = lake
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.locator("#map .checking .ask")).to_have_text("Does the small square show water?")
    expect(page.locator("#map .frame")).to_be_hidden()
    page.get_by_label("Size of the sample").select_option("50")
    expect(page.locator("#map .checking .count")).to_have_text("Point 1 of 50")
    judge(page, range(50))
    sentence = page.locator("#answer .sentence")
    expect(sentence).to_contain_text("95%")
    expect(page.locator("#map .frame")).to_be_visible()
    expect(page.locator("#details")).to_contain_text("Checked at 50 points")
    expect(page.locator("#details")).not_to_contain_text("did not draw")
    current(page)
    said = sentence.locator("p").nth(1).inner_text()
    assert said[-60:] in downloaded(page, "Download HTML report").read_text().replace("&#39;", "'")

    ask(page, "How many acres of water are there?")
    answered(page, "acres")
    page.locator("#map [name=checking]").click()
    expect(page.locator("#map .checking .count")).to_have_text("All 50 points are judged")
    page.get_by_role("button", name="Add 50 points").click()
    expect(page.locator("#map .checking .count")).to_have_text("Point 51 of 100")
    judge(page, range(50, 53))
    page.get_by_role("button", name="Finish now").click()
    expect(page.locator("#map [name=checking]")).to_have_text("Check (53)")


def test_a_reference_map_with_a_typed_legend_answers_a_flood_from_one_image(lake, tmp_path):
    page, usual = lake, np.full((SIZE, SIZE), 102, "uint8")
    usual[LAKE] = 101
    ask(page, "How many hectares of cropland are flooded?")
    page.locator("#layers [type=file]").set_input_files(write_tiff(tmp_path / "usual.tif", usual))
    page.get_by_label("Use it as").select_option("reference")
    expect(page.locator("#layers .callout")).to_contain_text("legend")
    legend = page.locator("#layers").get_by_label("Legend")
    legend.fill("101=water, 102=cropland")
    legend.press("Enter")
    expect(page.locator("#layers .callout")).to_have_count(0)
    answered(page, "4.00 ha")
    expect(page.locator("#answer .sentence")).to_contain_text("usual.tif")
