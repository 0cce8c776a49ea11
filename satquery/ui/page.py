"""The page: a header and its tabs."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.ui.analyses import Analyses
from satquery.ui.ask_tab import AskTab
from satquery.ui.encoders_tab import encoders_tab
from satquery.ui.endpoints import add_endpoints
from satquery.ui.evaluate_tab import EvaluateTab
from satquery.ui.internals import serve_directly
from satquery.ui.zerogpu import bind_idle_gpu_function


def build_page(pipeline: Pipeline, analyses: Analyses, *, login: bool) -> tuple[gr.Blocks, list[Callable[..., Any]]]:
    """The page, and the functions that it serves as its API."""
    settings = pipeline.config.server
    keep = max(1, round(60 * settings.keep_minutes))
    with gr.Blocks(
        title="SatQuery", analytics_enabled=False, fill_width=True, delete_cache=(min(60, keep), keep)
    ) as page:
        gr.HTML(render("header", warnings=pipeline.reader.warnings, login=login), elem_id="header")
        with gr.Tabs(elem_id="tabs"):
            with gr.Tab("Ask"):
                AskTab(pipeline, analyses, page)
            with gr.Tab("Evaluate") as tab:
                EvaluateTab(pipeline, tab)
            with gr.Tab("Encoders") as tab:
                network = pipeline.reader.network
                encoders_tab(tab, network.artifact.spec if network else None)
        bind_idle_gpu_function()
        endpoints = add_endpoints(page, pipeline, analyses)
    serve_directly(page)
    # By default, all who wait are told their place whenever anyone's turn comes, so a long queue slows itself down.
    return page.queue(max_size=settings.queue, status_update_rate=1), endpoints
