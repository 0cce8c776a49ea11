"""Starting the app."""

import atexit
import os
from pathlib import Path

import gradio as gr

from satquery.config import Config
from satquery.errors import SatQueryError
from satquery.locations import ASSETS
from satquery.pipeline import Pipeline
from satquery.ui.analyses import Analyses
from satquery.ui.page import build_page

_SYSTEM_FONTS = ["system-ui", "-apple-system", "Segoe UI", "Roboto", "Liberation Sans", "sans-serif"]


def launch(config: Config, *, host: str | None = None, port: int | None = None, block: bool = True) -> gr.Blocks:
    analyses = Analyses(config)
    atexit.register(analyses.close)
    page = build_page(Pipeline(config), analyses)
    theme = gr.themes.Base(
        primary_hue="teal", neutral_hue="slate", font=_SYSTEM_FONTS, font_mono=["ui-monospace", "monospace"]
    )
    host = host or os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if os.environ.get("SPACE_ID") else "127.0.0.1")
    try:
        page.launch(
            server_name=host,
            server_port=port,
            theme=theme,
            css_paths=Path(__file__).with_name("style.css"),
            allowed_paths=[str(ASSETS)],
            max_file_size=config.limits.max_upload_mb * 2**20,
            footer_links=["api", "settings"],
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
