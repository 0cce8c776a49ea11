import json

import pytest
from playwright.sync_api import expect

from satquery.query.model import Query
from tests.layers import small_layers
from tests.scenes import optical_tiff
from tests.ui.actions import answered, ask, attach, dispatched, load, remove, upload

LOST = "How much forest was lost?"
FOREST_LOST = {"is": "change", "cover": "forest", "how": "lost"}
NESTED = {
    "measure": "share",
    "of": {"is": "any", "of": [{"is": "cover", "name": "forest", "on": "2021"}, {"is": "cover", "name": "cropland"}]},
    "where": {
        "is": "patches",
        "over_ha": 2.5,
        "take": 3,
        "of": {
            "is": "all",
            "of": [
                FOREST_LOST,
                {"is": "not", "of": {"is": "near", "metres": 200, "to": {"is": "cover", "name": "water"}}},
            ],
        },
    },
    "per_zone": "most",
    "beyond": "<img src=x onerror=window.hit=1> ${window.hit=1} {{7*7}}",
    "unread": ["tidal"],
}


@pytest.fixture
def card(page):
    return page.locator("#understood")


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Save this query").click()
    return download.value.path()


def add(card, condition):
    card.get_by_label("Add a condition", exact=True).click()
    card.get_by_role("button", name=condition).click()


def test_a_number_that_was_typed_and_not_entered_is_saved_run_and_kept_with_its_question(cleared, card):
    page, smallest = cleared, card.get_by_label("Smallest patch")
    add(card, "Patch size or rank")
    smallest.fill("2")
    assert json.loads(saved(page).read_text())["where"]["over_ha"] == 2
    smallest.fill("37")
    answered(page, "37 ha")

    ask(page, f"{LOST} ")
    smallest.fill("5")
    smallest.press("Enter")
    expect(page.locator(".stale-note")).to_be_visible()
    card.get_by_role("button", name="Undo").click()
    expect(smallest).to_have_value("37")
    expect(page.locator(".stale-note")).to_be_hidden()

    ask(page, "How much water was lost?")
    expect(card.locator(".plain")).to_contain_text("water")
    ask(page, LOST)
    expect(card.locator(".plain")).to_contain_text("forest")
    expect(smallest).to_be_hidden()


def test_an_invalid_edit_shows_its_cause_and_keeps_the_earlier_edits(page, card):
    ask(page, LOST)
    add(card, "Near")
    distance = card.get_by_label("Distance in metres")
    for text in ("350", "far"):
        distance.fill(text)
        distance.press("Enter")
    expect(card.get_by_text("“far” is not a number")).to_be_visible()
    expect(distance).to_have_value("350")
    expect(card.locator(".plain")).to_contain_text("within 350 m of water")
    card.get_by_role("button", name="Reset").click()
    expect(distance).to_be_hidden()
    expect(card.get_by_text("is not a number")).to_be_hidden()


def test_by_keyboard_alone(page, card):
    ask(page, LOST)
    card.get_by_label("Add a condition", exact=True).focus()
    for key in ("Enter", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(card.locator(".plain")).to_contain_text("northern half")
    expect(card.get_by_label("Add a condition", exact=True)).to_be_focused()
    for key in ("Shift+Tab", "Shift+Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(card.locator(".plain")).to_contain_text("southern half")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(card.locator(".plain")).not_to_contain_text("half")


def test_a_nested_query_is_shown_whole_and_edited_in_place_on_a_phone(visit, url, tmp_path):
    page = visit(url, width=390)
    card = page.locator("#understood")
    load(page, tmp_path / "nested.json", NESTED)
    near = card.locator("[data-kind=patches] [data-kind=not] [data-kind=near]")
    expect(near.get_by_label("Distance in metres")).to_have_value("200")
    expect(card.get_by_label("Smallest patch")).to_have_value("2.5")
    expect(card.locator(".against [data-kind=any]").get_by_label("Date")).to_have_value("2021")
    expect(card.get_by_text("which zone has most").first).to_be_visible()
    expect(card.locator("mark")).to_have_text(NESTED["beyond"])  # a loaded query has no unread words
    assert page.evaluate("window.hit") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    near.get_by_label("Cover").select_option("built-up")
    card.get_by_label("Remove <img").click()
    expect(card.locator("mark")).to_be_hidden()
    expected = json.loads(json.dumps(NESTED).replace('"water"', '"built-up"')) | {"unread": [], "beyond": None}
    assert Query.model_validate_json(saved(page).read_text()) == Query.model_validate(expected)


def test_a_saved_query_runs_without_a_question_on_other_images(page, card, visit, url, cleared_forest, tmp_path):
    ask(page, LOST)
    card.get_by_label("Unit").select_option("acres")
    expect(card.get_by_text("edited")).to_be_visible()
    kept = json.loads(saved(page).read_text())

    load(page, tmp_path / "broken.json", {"measure": "depth"})
    expect(card.get_by_text("broken.json")).to_be_visible()
    expect(card.get_by_role("alert")).to_contain_text("measure")
    expect(card.get_by_role("alert")).not_to_contain_text("/broken.json")
    expect(card.get_by_label("Unit")).to_have_value("acres")

    later = visit(url)
    ask(later, "Where is the water?")
    load(later, tmp_path / "monthly.json", kept)
    expect(later.get_by_text("from monthly.json")).to_be_visible()
    expect(later.locator("#question textarea")).to_have_value("")
    for slot, path in enumerate(cleared_forest, 1):
        upload(later, slot, path)
    dispatched(later, "as_asked", "change_vqa")
    answered(later, "25.3 acres")
    remove(later, 2)
    upload(later, 2, optical_tiff(tmp_path / "unchanged.tif", seed=2))
    expect(later.locator(".stale-note")).to_be_visible()
    expect(later.get_by_text("from monthly.json")).to_be_visible()


def test_a_layer_is_measured_from_the_card_and_drawn_on_the_map(cleared, tmp_path):
    page, card = cleared, cleared.locator("#understood")
    attach(page, small_layers(tmp_path)["roads"])
    card.get_by_label("Measure").select_option(label="Length of roads")
    card.get_by_label("Field").select_option(label="whose kind is")
    expect(card.locator(".plain")).to_contain_text("The length of roads whose kind is shop")
    answered(page, "0.16 km")
    expect(page.locator("#map label.features")).to_contain_text("roads whose kind is shop")
    expect(page.locator("#map .leaflet-features-pane img.leaflet-tile-loaded").first).to_be_visible()
    add(card, "By date")
    dispatched(page, "needs_series")
    expect(page.locator("#dispatch .strip > div")).to_contain_text(["Nothing"] * 3 + ["Measure change"])
