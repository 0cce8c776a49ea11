import pytest
from gradio_client import Client, handle_file
from playwright.sync_api import expect

from tests.scenes import optical_tiff
from tests.ui.actions import answered, ask, current, upload

ON_ANOTHER_DAY = "How much water was there on 19 May 2024?"


@pytest.fixture
def pair(tmp_path):
    """Only the later has water, 10.24 ha of it."""
    dates = (("2024-05-05", None), ("2024-05-25", "water"))
    return [optical_tiff(tmp_path / f"{date}.tif", patch=patch, date=date) for date, patch in dates]


def test_choices_come_back_from_a_worker_and_run(url, pair):
    client, files = Client(url, verbose=False, analytics_enabled=False), [handle_file(path) for path in pair]
    choices = client.predict(ON_ANOTHER_DAY, *files, api_name="/ask")["results"][0]["choices"]
    assert [choice["label"] for choice in choices] == ["Use 2024-05-05", "Use 2024-05-25"]
    report = client.predict("", *files, **choices[1]["arguments"], api_name="/ask")
    assert report["results"][0]["value"] == pytest.approx(10.24, rel=0.02)


def test_a_click_settles_a_refusal(page, pair):
    ask(page, ON_ANOTHER_DAY)
    for slot, path in enumerate(pair, 1):
        upload(page, slot, path)
    expect(page.locator("#dispatch .choices button")).to_have_count(2)
    answered(page, "No attached image")
    page.locator("#answer").get_by_role("button", name="Use 2024-05-25").click()
    expect(page.locator("#answer .sentence")).to_contain_text("10.2")
    current(page)
    expect(page.locator("#reading")).to_contain_text("instead of your question")
    expect(page.locator(".choices")).to_have_count(0)
