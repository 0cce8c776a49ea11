"""The app as it is hosted: over a connection that drops, and behind a proxy with TLS."""

import logging
import os
from pathlib import Path

from playwright.sync_api import expect

from tests.scenes import optical_tiff
from tests.ui.actions import answered, ask, correct, dispatched, downloaded, upload
from tests.ui.proxy import Proxy


def test_a_connection_that_drops_in_mid_upload_loses_nothing(visit, url, cleared_forest, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("uvicorn.error"), "handlers", [caplog.handler])
    large = optical_tiff(tmp_path / "large.tif", date="2021-02-03")
    large.write_bytes(large.read_bytes() + os.urandom(4_000_000))
    with Proxy(url) as proxy:
        page = visit(proxy.url)
        slot = page.locator("#slot-2")
        upload(page, 2, cleared_forest[0])
        correct(page, 2, "Date", "21 May 2024")
        expect(slot.locator("summary")).to_contain_text("21 May 2024")

        def unchanged():
            expect(slot.get_by_role("alert")).to_contain_text(
                "Image 2 is unchanged: large.tif did not reach the server"
            )
            expect(slot.locator(".filename")).to_contain_text("before")
            expect(slot.locator("summary")).to_contain_text("21 May 2024")

        proxy.drop_after(1_000_000)
        upload(page, 2, large)
        unchanged()
        assert proxy.dropped.is_set()
        proxy.restore()
        page.reload()  # as Gradio may, once it is back in touch
        unchanged()

        upload(page, 2, large)
        expect(slot.locator("summary")).to_contain_text("3 Feb 2021")
        expect(slot.get_by_role("alert")).to_have_count(0)
    assert "ClientDisconnect" not in caplog.text


def test_behind_a_proxy_with_tls_nothing_is_asked_for_in_plain_http(new_tab, url, cleared_forest):
    with Proxy(url, tls=True) as proxy:
        page, requested = new_tab(), []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(proxy.url)
        page.wait_for_selector("#probabilities .js-plotly-plot")
        ask(page, "How much forest was lost?")
        for slot, path in enumerate(cleared_forest, 1):
            upload(page, slot, path)
        dispatched(page, "as_asked", "change_vqa")
        answered(page, "10.2")
        for picture in (".leaflet-image-layer", ".leaflet-tile-loaded"):
            expect(page.locator(f"#map {picture}").last).not_to_have_js_property("naturalWidth", 0)
        with page.expect_download() as download:
            report = downloaded(page, "HTML report")
        assert "10.2" in Path(report).read_text()
        requested.append(download.value.url)
        assert any("/upload" in each for each in requested)
        assert [each for each in requested if not each.startswith((proxy.url, "data:", f"blob:{proxy.url}"))] == []
