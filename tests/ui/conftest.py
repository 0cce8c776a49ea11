import os
import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from satquery.config import load_config
from satquery.corpus.rows import load_corpus
from satquery.progress import Cancelled
from satquery.ui.analyses import Analyses
from satquery.ui.server import launch
from tests.scenes import optical_tiff
from tests.ui.actions import ask, dispatched, upload
from tests.ui.tile_server import serving_tiles

CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser")  # the lightest first
CHROMIUM_FLAGS = [
    "--disable-gpu",
    # Every tab joins the first one's process, which has Gradio and Plotly compiled. That saves most of a page's load.
    "--renderer-process-limit=1",
    "--disable-site-isolation-trials",
    "--js-flags=--min-semi-space-size=64",  # fewer collections
]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """One profile for all tests, because a page loads faster once its scripts are in the cache."""
    with sync_playwright() as playwright:
        found = next(filter(None, map(shutil.which, CHROMIUMS)), playwright.chromium.executable_path)
        if not Path(found).exists():
            message = "No Chromium: install it, or run `playwright install chromium`."
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)
        profile = tmp_path_factory.mktemp("profile")
        # The certificate of tests/ui/proxy.py is from no authority that a browser knows.
        yield playwright.chromium.launch_persistent_context(
            profile, executable_path=found, args=CHROMIUM_FLAGS, ignore_https_errors=True
        )


@pytest.fixture(scope="package")
def tile_server():
    with serving_tiles() as server:
        yield server


@pytest.fixture(scope="package")
def url(config, stac, tile_server):
    server = config.server.model_dump() | {"base_map": tile_server.template, "base_map_credit": "© <b>Test tiles</b>"}
    app = launch(load_config(config, catalogue=stac.config()["catalogue"], server=server), block=False)
    yield app.local_url
    app.close()


@pytest.fixture
def new_tab(browser):
    """Open an empty tab on a laptop. Tabs and cookies end with the test."""
    pages = []

    def open_tab(width=1366):
        pages.append(page := browser.new_page())
        page.set_viewport_size({"width": width, "height": 768})
        return page

    yield open_tab
    for page in pages:
        page.close()
    browser.clear_cookies()


@pytest.fixture
def visit(new_tab):
    """Open an address as a new visitor."""

    def open_page(address, **size):
        page = new_tab(**size)
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.goto(address)
        page.wait_for_selector("#probabilities .js-plotly-plot")
        return page

    return open_page


@pytest.fixture
def page(visit, url):
    return visit(url)


@pytest.fixture
def cleared_forest(tmp_path):
    """Two dates, between which 10.24 ha of forest became bare."""
    return optical_tiff(tmp_path / "before.tif"), optical_tiff(tmp_path / "after.tif", patch="soil", seed=1)


@pytest.fixture
def cleared(page, cleared_forest):
    ask(page, "How much forest was lost?")
    for slot, path in enumerate(cleared_forest, 1):
        upload(page, slot, path)
    dispatched(page, "as_asked", "change_vqa")
    return page


@pytest.fixture
def runs(monkeypatch):
    """The server's analyses. Each is noted in `asked` and `made`, and waits, open to Cancel, while `free` is clear."""
    seen, run = SimpleNamespace(free=threading.Event(), stopped=threading.Event(), asked=[], made=[]), Analyses.run
    seen.free.set()

    def held(self, pipeline, request, progress):
        seen.asked.append(list(request.images))
        try:
            while not seen.free.wait(0.05):
                progress(0.1, f"Holding run {len(seen.asked)}")
        except Cancelled:
            seen.stopped.set()
            raise
        seen.made.append(run(self, pipeline, request, progress))
        return seen.made[-1]

    monkeypatch.setattr(Analyses, "run", held)
    yield seen
    seen.free.set()


@pytest.fixture(scope="package", autouse=True)
def _few_neighbours():
    """With a cold cache, a page would first run the reader on the whole corpus, to find the nearest questions in."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("satquery.ui.neighbours.load_corpus", lambda: load_corpus()[::100])
        yield
