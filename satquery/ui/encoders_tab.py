"""The Encoders tab: the study's saved results, as two plots and its tables."""

from pathlib import Path
from typing import Any

import gradio as gr
import plotly.graph_objects as go

from satquery.corpus.study_format import FOLDER, FORMAT_VERSION, RESULTS
from satquery.locations import ARTIFACTS
from satquery.present.markup import render
from satquery.reading.artifact import Spec, read_report
from satquery.ui.controls import LIVE
from satquery.ui.encoders_tables import tables
from satquery.ui.plots import AMBER, GREY, SHARE_AXIS, TEAL, VIOLET, card, figure, line

HEIGHT = 440
_MILLISECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
_SEED_MARKS = ((TEAL, "circle"), (VIOLET, "diamond-open"), ("#3b82f6", "x-thin-open"))
_KINDS = {
    "sparse": ("Sparse", GREY),
    "scratch": ("From scratch", VIOLET),
    "frozen": ("Frozen", AMBER),
    "finetuned": ("Fine-tuned", TEAL),
}


def encoders_tab(tab: gr.Tab, loaded: Spec | None, path: Path = ARTIFACTS / FOLDER / RESULTS) -> None:
    """`loaded` describes the model that the app reads with, if it has one."""
    study = read_report(path)
    if study.get("format_version") != FORMAT_VERSION:
        gr.HTML(render("encoders", study=None, unreadable=path.exists()), elem_id="encoders")
        return
    shown = {"study": study, "tables": tables(study)}
    studied = loaded and loaded.revision == study["settings"]["encoder"]["revision"]
    used = study["models"][f"minilm_{loaded.reader}"] if loaded and studied else None
    with gr.Column(elem_classes="card"):
        gr.HTML(render("encoders", used=used, **shown), elem_id="encoders")
    with gr.Row():
        plots = [
            card("Accuracy against time", "encoders-latency"),
            card("Questions about the tool that are run, if training had none", "encoders-seeds"),
        ]
    with gr.Column(elem_classes="card"):
        gr.HTML(render("encoders_tables", **shown), elem_id="encoders-tables")
    # Plotly takes its size from the page, so a plot drawn while the tab is hidden would have the wrong one.
    tab.select(lambda: (accuracy_by_latency(study), false_actions_by_seed(study)), None, plots, **LIVE)


def false_actions_by_seed(study: dict[str, Any]) -> go.Figure:
    models, goal = study["models"].values(), study["protocol"]["false_action_goal"]
    titles = [model["title"] for model in models]
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": f"Seed {seed}",
            "x": [model["capability_left_out"]["false_actions"][str(seed)] for model in models],
            "y": titles,
            # Open marks, so that seeds which agree do not hide each other.
            "marker": {"color": colour, "symbol": symbol, "size": 10, "line": {"width": 1.5, "color": colour}},
            "hovertemplate": "%{y}: %{x:.1%}",
        }
        for seed, (colour, symbol) in zip(study["protocol"]["capability_seeds"], _SEED_MARKS, strict=True)
    ]
    traces.append(line(f"Goal {goal:.0%}", [goal] * len(titles), titles, AMBER, "dash", hoverinfo="skip"))
    return figure(
        traces,
        HEIGHT,
        xaxis=SHARE_AXIS | {"title": "False actions (lower is better)", "range": [-0.03, 1.03]},
        yaxis={"autorange": "reversed", "ticksuffix": " ", "dtick": 1},
    )


def accuracy_by_latency(study: dict[str, Any]) -> go.Figure:
    """The points are numbered as in the first table, since names would overlap."""
    traces = []
    for kind, (name, colour) in _KINDS.items():
        models = {number: m for number, m in enumerate(study["models"].values(), 1) if m["kind"] == kind}
        accuracy = [model["cross_validation"]["accuracy"] for model in models.values()]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers+text",
                "name": name,
                "x": [model["cost"]["p50_ms"] for model in models.values()],
                "y": [each["mean"] for each in accuracy],
                "error_y": {"array": [each["sd"] for each in accuracy], "color": colour, "thickness": 1, "width": 2},
                "marker": {"color": colour, "size": 18},
                "text": [str(number) for number in models],
                "textfont": {"color": "white" if kind == "scratch" else "#0f172a", "size": 11},
                "customdata": [model["title"] for model in models.values()],
                "hovertemplate": "%{customdata}: %{y:.1%}, %{x:.2f} ms<extra></extra>",
            }
        )
    return figure(
        traces,
        HEIGHT,
        xaxis={
            "title": "Median ms a question<br>Models are numbered as in the tables",
            "type": "log",
            "tickvals": _MILLISECONDS,
        },
        yaxis=SHARE_AXIS | {"title": "Accuracy"},
    )
