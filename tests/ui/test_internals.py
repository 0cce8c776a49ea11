"""Each of these fails when Gradio changes something that the app leans on and that Gradio does not promise.

The patches for arguments, web addresses and MCP are also tried through a server, in test_endpoint*.py.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gradio as gr
import pytest
from gradio import processing_utils
from gradio.context import LocalContext
from gradio.state_holder import SessionState
from gradio.utils import get_upload_folder

from satquery.ui import internals
from satquery.ui.controls import DIRECT, slider
from satquery.ui.settings import Settings
from satquery.ui.uploads import upload_box, upload_folder


def given_to_a_listener(make, value):
    seen = []
    with gr.Blocks() as page:
        gr.Button().click(seen.append, make())
    with ThreadPoolExecutor(1) as pool:  # Playwright may own this thread's event loop
        pool.submit(asyncio.run, page.process_api(0, [value])).result(60)
    return seen[0]


def test_the_upload_folder_is_gradios(monkeypatch, tmp_path):
    monkeypatch.delenv("GRADIO_TEMP_DIR", raising=False)
    assert upload_folder() == Path(get_upload_folder())
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    assert upload_folder() == Path(get_upload_folder()) == tmp_path


def test_a_listener_can_be_put_first():
    with gr.Blocks() as page:
        box = gr.Textbox()
        early, late = box.change(None, js="() => 1"), box.change(None, js="() => 2")
        internals.put_first(page, late)
    assert [each["id"] for each in page.get_config_file()["dependencies"]] == [late["id"], early["id"]]


def test_a_half_typed_number_reaches_the_listener(config):
    assert given_to_a_listener(lambda: slider(0.5, 0.99, 0.7), 0) == 0.5
    assert given_to_a_listener(lambda: Settings(config).sensitivity, 7) == 7
    assert given_to_a_listener(lambda: Settings(config).smallest, -0.5) == -0.5


def test_an_upload_reaches_the_listener_and_leaves_no_file_behind(monkeypatch, tmp_path):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    (path := tmp_path / "a.tif").write_text("pixels")
    file = gr.FileData(path=str(path)).model_dump()
    assert given_to_a_listener(upload_box, file) == str(path)
    assert given_to_a_listener(lambda: upload_box(file_count="multiple"), [file]) == [str(path)]
    assert list(tmp_path.iterdir()) == [path]


def test_a_box_that_a_listener_skipped_still_refuses_a_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    (folder := tmp_path / "uploads").mkdir()
    internals.keep_own_methods()
    with gr.Blocks() as page:
        box = upload_box(file_count="multiple")
        gr.Button().click(lambda _: gr.skip(), box, box)
    visit = SessionState(page)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, page.process_api(0, [None], visit)).result(60)
    assert visit[box._id] is not box
    with pytest.raises(gr.Error, match="not an uploaded file"):
        visit[box._id].preprocess([gr.FileData(path=str(folder))])


def test_the_app_does_not_start_without_a_guard(monkeypatch):
    monkeypatch.delattr(processing_utils, "async_ssrf_protected_download")
    with pytest.raises(AttributeError, match="async_ssrf_protected_download"):
        internals.resolve_addresses(str)


def test_a_direct_listener_waits_its_turn_gets_checked_values_and_rebuilds_only_what_it_gives(monkeypatch, tmp_path):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    (path := tmp_path / "a.tif").write_text("pixels")
    log = []

    async def listener(files, number):
        log.append((files, number))
        await asyncio.sleep(0.05)
        log.append("done")
        return {given: gr.update(value="new")}

    with gr.Blocks() as page:
        left, given = gr.Textbox(), gr.Textbox()
        inputs = [upload_box(file_count="multiple"), slider(0.5, 0.99, 0.7)]
        gr.Button().click(listener, inputs, [left, given], **DIRECT | {"concurrency_limit": 1})
    internals.serve_directly(page)
    visit, page.has_launched = SessionState(page), True  # until then, Gradio lets any path through

    async def send(*files):
        LocalContext.blocks.set(page)
        sent = ([[gr.FileData(path=str(file)).model_dump()], 0] for file in files)
        return await asyncio.gather(*(page.process_api(visit.blocks_config.fns[0], each, visit) for each in sent))

    with ThreadPoolExecutor(1) as pool:
        replies = pool.submit(asyncio.run, send(path, path)).result(60)
        with pytest.raises(gr.exceptions.InvalidPathError):
            pool.submit(asyncio.run, send(__file__)).result(60)
    assert log == [([str(path)], 0.5), "done"] * 2
    assert replies[0]["data"] == [gr.skip(), gr.update(value="new")]
    assert visit[left._id] is left
