"""Reading, its plots and Dispatch tell one story, with or without a pick."""

import re

from playwright.sync_api import expect

from satquery.dispatch.picks import picked
from satquery.present.summary import sureness
from tests.ui.actions import ask, dispatched, upload

INTERNAL = re.compile(r"\b(vqa|grounding|caption|unsupported|settled|[a-z]+_[a-z_]+)\b")


def test_one_task_has_one_name_and_one_confidence(page, reader, cleared_forest):
    question = "How much forest was lost?"
    confidence = sureness(reader.read([question])[0].confidence)
    ask(page, question)
    for slot in (1, 2):
        upload(page, slot, cleared_forest[0])
    dispatched(page, "as_asked", "change_vqa")
    for part in (".verdict", "#probabilities", "#dispatch .route"):
        expect(page.locator(part)).to_contain_text("Measure change")
        expect(page.locator(part)).not_to_contain_text("Map change")
    expect(page.locator("#reading")).to_contain_text(f"Confidence {confidence}")
    expect(page.locator("#probabilities .annotation").get_by_text(confidence, exact=True)).to_be_visible()
    expect(page.locator("#sweep .legend")).to_contain_text(f"This question {confidence}")

    expect(page.locator("#dispatch").get_by_text("The two images are identical")).to_be_visible()
    expect(page.locator("#dispatch .callout.warn").first).to_contain_text("may not suit")
    expect(page.locator("#dispatch .good")).to_have_count(0)
    page.get_by_text("How the words were read").click()
    page.locator("#slot-1 summary").click()
    assert not INTERNAL.findall(page.locator("#stages").inner_text())


def test_a_pick_outlasts_the_threshold_is_not_forced_and_can_be_taken_back(page, reader, splits, cleared_forest):
    texts = [row.text for row in splits["validation"]]
    question = next(
        text
        for text in texts
        if (meant := reader.understand([text])[0]).reading.task == "vqa"
        and "change" in meant.reading.candidates
        and meant.reading.confidence < 0.99
        and meant.queries[0].measure in ("area", "presence", "count")
        and not meant.queries[0].unread
        and picked(meant.queries, "change_vqa", text)
    )
    ask(page, question)
    upload(page, 1, cleared_forest[0])
    dispatched(page, "as_asked", "vqa")
    pick, task = page.locator("#choice").get_by_text("Measure change"), page.get_by_label("Task override")
    pick.click()
    dispatched(page, "needs_pair", "vqa")  # a forced task would be refused
    expect(page.locator(".verdict")).to_have_text("Measure change")

    threshold = page.locator("#threshold input[type=number]")
    for typed, shown in (("0.7", "70%"), ("0.99", "99%")):
        threshold.clear()
        threshold.press_sequentially(typed, delay=100)
        expect(page.locator("#probabilities")).to_contain_text(f"threshold {shown}")
        expect(pick).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#dispatch .route")).to_contain_text("WantedMeasure change")
    expect(page.locator(".toast-body")).to_have_count(0)

    page.get_by_role("button", name="Reset", exact=True).click()
    dispatched(page, "as_asked", "vqa")
    expect(page.locator("#reading").get_by_text("under the threshold")).to_be_visible()
    expect(page.locator("#dispatch").get_by_text("from an unsure reading")).to_be_visible()

    pick.click()
    expect(pick).to_have_attribute("aria-pressed", "true")
    task.click()
    page.get_by_role("option", name="Describe the scene").click()
    expect(page.locator("#dispatch .route")).to_contain_text("You choseDescribe the scene")
    expect(pick).to_have_attribute("aria-pressed", "false")
    pick.click()
    expect(task).to_have_value("Task: automatic")
    dispatched(page, "needs_pair", "vqa")
    expect(pick).to_have_attribute("aria-pressed", "true")
    pick.click()
    dispatched(page, "as_asked", "vqa")
