"""Starting the app."""

import asyncio
import atexit
import ctypes
import gc
import os
import platform
import signal
import sys
import threading
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import gradio as gr
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from satquery.config import Config
from satquery.errors import SatQueryError
from satquery.locations import ASSETS
from satquery.present.markup import render
from satquery.ui.analyses import Analyses
from satquery.ui.api_page import api_page
from satquery.ui.crowds import CrowdPipeline
from satquery.ui.examples import sample_folders
from satquery.ui.internals import keep_own_methods, resolve_addresses, speak_json_over_mcp
from satquery.ui.page import build_page
from satquery.ui.uploads import at_address

_SYSTEM_FONTS = ["system-ui", "-apple-system", "Segoe UI", "Roboto", "Liberation Sans", "sans-serif"]
_M_ARENA_MAX = -8  # from glibc's malloc.h


def run_app(config: Config, *, host: str | None = None, port: int | None = None, mcp: bool = False) -> None:
    """Serve until stopped. Outside an event loop Gradio opens several and abandons them, which can print tracebacks."""

    async def inside() -> None:
        launch(config, host=host, port=port, mcp=mcp)

    with closing(asyncio.new_event_loop()) as loop:  # asyncio.run would keep Ctrl-C from Gradio
        loop.run_until_complete(inside())


def launch(
    config: Config, *, host: str | None = None, port: int | None = None, mcp: bool = False, block: bool = True
) -> gr.Blocks:
    mcp, login = mcp or os.environ.get("SATQUERY_MCP") == "1", _login()
    if mcp and not find_spec("mcp"):
        raise SatQueryError("invalid_option", 'MCP needs an extra package; run `pip install "gradio[mcp]"`.')
    resolve_addresses(at_address)
    speak_json_over_mcp()
    keep_own_methods()
    if block:
        # A host stops the app with SIGTERM; treating it as Ctrl-C lets uploads and results be deleted.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, signal.default_int_handler)
        _share_heaps()
    analyses = Analyses(config)
    atexit.register(analyses.close)
    if block:
        analyses.warm_up()
    pipeline = CrowdPipeline(config)
    page, endpoints = build_page(pipeline, analyses, login=bool(login))
    theme = gr.themes.Base(
        primary_hue="teal", neutral_hue="slate", font=_SYSTEM_FONTS, font_mono=["ui-monospace", "monospace"]
    )
    if block:
        threading.Thread(target=pipeline.start_second_reader, daemon=True).start()
        _lighten_events()
    host = host or os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if os.environ.get("SPACE_ID") else "127.0.0.1")
    try:
        page.launch(
            server_name=host,
            server_port=port,
            theme=theme,
            css_paths=sorted(Path(__file__).with_name("styles").glob("*.css"), key=lambda path: path.stem != "base"),
            head=_scripts(),
            allowed_paths=[str(ASSETS), *sample_folders()],
            max_file_size=config.limits.max_upload_mb * 2**20,
            auth=login,
            auth_message=render("login"),
            app_kwargs={
                "routes": [api_page(endpoints, login=bool(login), mcp=mcp)],
                # An upload that is cut off is no fault of the server's, and would otherwise log a traceback.
                "exception_handlers": {ClientDisconnect: lambda *_: Response(status_code=400)},
            },
            mcp_server=mcp,
            state_session_capacity=1000,  # each keeps a copy of the page's layout
            footer_links=["settings"],  # the snippets on Gradio's own API page do not run
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            prevent_thread_lock=not block,
        )
    except OSError as error:
        raise SatQueryError(
            "invalid_option", f"The app cannot listen on {host}, port {port or 7860}; give another --host or --port."
        ) from error
    return page


def _scripts() -> str:
    """Those that serve the whole page. Each is a module, so that their names stay apart."""
    paths = sorted(Path(__file__).with_name("scripts").glob("*.js"))
    return "".join(f'<script type="module">{path.read_text(encoding="utf-8")}</script>' for path in paths)


def _share_heaps() -> None:
    """glibc gives threads heaps of their own, and each keeps the memory of the largest image that it has seen."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
        os.environ["MALLOC_ARENA_MAX"] = "2"  # for the workers


def _lighten_events() -> None:
    gc.collect()
    gc.freeze()  # or every full collection stops all visitors while it walks the libraries' objects
    if not find_spec("matplotlib"):  # Gradio tries to import it twice for each event, and each try searches the disk
        sys.modules["matplotlib"] = None  # type: ignore[assignment]


def _login() -> tuple[str, str] | None:
    user, password = os.environ.get("SATQUERY_USER"), os.environ.get("SATQUERY_PASSWORD")
    if bool(user) != bool(password):  # starting open to all would be the wrong guess
        raise SatQueryError("invalid_option", "Only one of SATQUERY_USER and SATQUERY_PASSWORD is set; set both.")
    return (user, password) if user and password else None
