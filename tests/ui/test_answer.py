import time
from pathlib import Path

import pytest
import rasterio
from playwright.sync_api import expect

import satquery
from satquery.config import load_config
from satquery.locations import ASSETS
from satquery.pipeline import Pipeline
from satquery.progress import Cancelled, quiet
from satquery.request import Request
from satquery.ui.analyses import Analyses
from tests.scenes import optical_tiff
from tests.ui.actions import ask, dispatched, downloaded, upload

WATER, FLOOD = "Where is the water?", [satquery.Source(ASSETS / "flood_after.tif")]


def test_from_upload_to_download_without_an_outside_request(page, url, tmp_path):
    ask(page, "How much forest was lost?")
    upload(page, 1, optical_tiff(tmp_path / "before.tif"))
    upload(page, 2, optical_tiff(tmp_path / "after.tif", patch="soil", seed=1))
    dispatched(page, "as_asked", "change_vqa")
    page.locator("#run").click()
    expect(page.locator("#answer .sentence")).to_contain_text("10.2 ha of forest")
    expect(page.locator("#map")).to_be_visible()
    with rasterio.open(downloaded(page, "GeoTIFF mask")) as mask:
        assert (mask.read(1) == 1).sum() == 16 * 64

    ask(page, WATER)
    expect(page.locator(".stale-note")).to_be_visible()
    assert [address for address in page.requested if not address.startswith((url, "data:", "blob:"))] == []


@pytest.fixture
def analyses(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    made = []

    def make(**server):
        made.append(Analyses(load_config({"server": server})))
        return made[-1]

    yield make
    for each in made:
        each.close()


def test_the_time_limit_stops_an_analysis(analyses, config):
    with pytest.raises(satquery.SatQueryError, match=r"limit of 0\.01 seconds"):
        analyses(analysis_seconds=0.01).run(Pipeline(config), Request.of(WATER, FLOOD), quiet)


def test_the_server_outlives_a_crash_and_a_cancel_and_results_expire(analyses, config):
    server, asked = analyses(analyses=1, keep_minutes=0.03), (Pipeline(config), Request.of(WATER, FLOOD))

    def crash(*_):
        for worker in server._workers._started:
            worker.process.kill()

    def cancel(_, message):
        if message == "Measuring":
            raise Cancelled

    with pytest.raises(satquery.SatQueryError, match="ended abruptly"):
        server.run(*asked, crash)
    with pytest.raises(Cancelled):
        server.run(*asked, cancel)
    report = Path(server.run(*asked, quiet).files["report"])
    assert report.exists()
    for _ in range(300):
        if report.exists():
            time.sleep(0.1)
    assert not report.exists()
