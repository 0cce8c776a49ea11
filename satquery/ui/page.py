"""The page: a header and its tabs."""

import gradio as gr

from satquery.markup import render
from satquery.pipeline import Pipeline
from satquery.ui.ask_tab import AskTab
from satquery.ui.encoders_tab import encoders_tab


def build_page(pipeline: Pipeline) -> gr.Blocks:
    with gr.Blocks(title="SatQuery", analytics_enabled=False, fill_width=True, delete_cache=(600, 3600)) as page:
        gr.HTML(render("header", warnings=pipeline.reader.warnings), elem_id="header")
        with gr.Tabs(elem_id="tabs"):
            with gr.Tab("Ask"):
                AskTab(pipeline, page)
            with gr.Tab("Encoders") as tab:
                encoders_tab(tab)
    return page.queue(max_size=128)
