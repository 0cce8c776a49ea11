import pytest
from playwright.sync_api import expect

from satquery.config import load_config
from satquery.samples import catalogue, download_samples
from satquery.ui.server import launch
from tests.sample_server import serving_samples
from tests.ui.actions import dispatched


@pytest.fixture
def server(tmp_path, monkeypatch):
    with serving_samples(tmp_path, monkeypatch) as serving:
        yield serving


@pytest.fixture
def start():
    """Start an app. The rules read for it, since the model would be prepared again in each new cache."""
    apps = []

    def started():
        apps.append(launch(load_config(reader="lexical"), block=False))
        return apps[-1].local_url

    yield started
    for app in apps:
        app.close()


def button(page, name):
    return page.locator("#examples").get_by_role("button", name=name)


def test_the_button_explains_a_failure_and_then_adds_the_real_examples(server, start, visit):
    page = visit(start())
    expect(button(page, "Download real scenes")).to_be_visible()
    expect(button(page, "City growth")).to_be_hidden()
    assert server.requested == []

    away = (server.folder / "2000TM").rename(server.folder / "away")
    button(page, "Download real scenes").click()
    expect(page.get_by_text("2000TM was not downloaded")).to_be_visible()
    expect(button(page, "Map change")).to_be_visible()

    away.rename(server.folder / "2000TM")
    button(page, "Download real scenes").click()
    button(page, "City growth").click()
    dispatched(page, "as_asked", "change")
    expect(page.locator("#slot-2 summary")).to_contain_text("6 Feb 2003")
    expect(page.locator(".slot .preview")).to_have_count(2)
    expect(button(page, "Download")).to_be_hidden()
    for part in ("#question", "#slots", "#reading", "#dispatch"):
        box = page.locator(part).bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= 768, f"{part} needs scrolling"


def test_a_new_app_offers_cached_scenes_with_their_credits_and_no_network(server, start, visit):
    download_samples()
    server.stop()
    page = visit(start(), width=390)
    page.locator("#credits summary").click()
    for sample in catalogue():
        expect(button(page, sample.label)).to_be_visible()
        expect(page.locator("#credits")).to_contain_text(sample.credit)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
