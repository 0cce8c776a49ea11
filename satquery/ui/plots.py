"""The plots about a reading. Backgrounds are clear and base.css colours the text, so they suit both themes."""

from collections.abc import Sequence
from typing import Any

import gradio as gr
import plotly.graph_objects as go

from satquery.dispatch.capabilities import TITLES
from satquery.present.summary import sureness
from satquery.query.tasks import wanted_for
from satquery.schemas import Reading

TEAL, AMBER, VIOLET, GREY = "#14b8a6", "#f59e0b", "#8b5cf6", "#94a3b8"
_AXIS = {"gridcolor": "rgba(148,163,184,.25)", "zeroline": False, "fixedrange": True, "automargin": True}
SHARE_AXIS = {"tickformat": ".0%"}


def card(title: str, name: str) -> gr.Plot:
    with gr.Column(min_width=320, elem_classes="card"):
        gr.HTML(f'<h2 class="stage">{title}</h2>')
        return gr.Plot(show_label=False, container=False, elem_id=name)


def figure(traces: Sequence[dict[str, Any]], height: int = 300, **layout: Any) -> go.Figure:
    return go.Figure(_plain(traces, height, **layout))


def _plain(traces: Sequence[dict[str, Any]], height: int, **layout: Any) -> dict[str, Any]:
    axes = {name: _AXIS | layout.pop(name, {}) for name in ("xaxis", "yaxis")}
    base = {
        "template": {},
        "height": height,
        "margin": {"l": 10, "r": 16, "t": 24, "b": 10},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "legend": {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom"},
    }
    return {"data": list(traces), "layout": base | axes | layout}


def line(
    name: str, x: Sequence[Any], y: Sequence[Any], colour: str, dash: str = "solid", **more: Any
) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x,
        "y": y,
        "line": {"color": colour, "dash": dash},
    } | more


def probabilities(reading: Reading | None) -> dict[str, Any]:
    if reading is None or not reading.task_probs:
        note = "Type a question" if reading is None else "No model is loaded"
        note = "A follow-up keeps to the earlier question" if reading and reading.follow_up else note
        hidden = {"visible": False}
        return _plain([], 190, xaxis=hidden, yaxis=hidden, annotations=[{"text": note, "showarrow": False}])
    probs = reading.task_probs
    names = {task: TITLES[wanted_for(task, reading.query)] for task in probs}
    # A keyword rule, or a language that the model does not know, sets its scores aside.
    counted = reading.source == "learned" and reading.confidence == probs[reading.task]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": list(probs.values()),
        "y": list(names.values()),
        "marker": {"color": [TEAL if counted and task in reading.candidates else GREY for task in probs]},
        "opacity": 1 if counted else 0.35,
        "customdata": [sureness(share) for share in probs.values()],
        "hovertemplate": "%{y}: %{customdata}" + ("" if counted else " by the model, set aside") + "<extra></extra>",
    }
    side = "right" if reading.confidence > 0.6 else "left"
    confidence = {"x": reading.confidence, "y": names[reading.task], "xanchor": side, "showarrow": False}
    confidence["text"] = f"<b>{sureness(reading.confidence)}</b>"
    if not counted:
        confidence |= {"bordercolor": TEAL, "borderwidth": 2}
    at = reading.threshold
    return _plain(
        [bars],
        190,
        xaxis=SHARE_AXIS | {"range": [0, 1.02]},
        yaxis={"autorange": "reversed", "showgrid": False, "ticksuffix": " "},
        shapes=[
            {
                "type": "line",
                "x0": at,
                "x1": at,
                "y0": 0,
                "y1": 1,
                "yref": "paper",
                "line": {"color": AMBER, "dash": "dash"},
            }
        ],
        annotations=[
            {"x": at, "y": 1, "yref": "paper", "xanchor": "right", "yanchor": "bottom", "showarrow": False}
            | {"text": f"threshold {at:.0%}"},
            confidence,
        ],
    )


def sweep(
    points: Sequence[dict[str, Any]], marks: dict[str, float], queries: Sequence[dict[str, Any]] = ()
) -> dict[str, Any]:
    """Coverage, accuracy and fallback against the threshold, with a named upright line for each mark.

    `queries` are the points for whole queries, which are drawn dotted.
    """
    thresholds = [point["threshold"] for point in points]
    # Short names, so that a phone's legend has two columns. Plotly cuts off one that takes over half of the height.
    curves = (
        ("Coverage", "coverage", VIOLET),
        ("Accuracy", "accuracy", TEAL),
        ("Fallback", "fallback_rate", GREY),
    )
    traces = [line(name, thresholds, [point[key] for point in points], colour) for name, key, colour in curves]
    for name, key, colour in curves[:2] if queries else ():
        values = [point[key] for point in queries]
        traces.append(line(f"Queries: {name.lower()}", [p["threshold"] for p in queries], values, colour, "dot"))
    marked = sweep_marks(marks)
    return _plain(
        traces + marked["lines"],
        340,
        xaxis=SHARE_AXIS | {"title": {"text": "Threshold"}, "range": marked["range"]},
        yaxis=SHARE_AXIS | {"range": [-0.02, 1.03]},
    )


def sweep_marks(marks: dict[str, float]) -> dict[str, Any]:
    """All of the sweep that moves with a question. It is rounded, so that a move which cannot be seen is none."""
    styles = ((AMBER, "dash"), ("#3b82f6", "dot"), ("#ef4444", "solid"), ("#ec4899", "dashdot"))
    lines = [
        line(f"{name} {sureness(at)}", [round(at, 3)] * 2, [0, 1], colour, dash)
        for (name, at), (colour, dash) in zip(marks.items(), styles, strict=False)
    ]
    return {"lines": lines, "range": [round(min([0.5, *marks.values()]) - 0.01, 3), 1.01]}


def reliability(calibration: dict[str, Any]) -> go.Figure:
    bins = calibration["bins"]
    most = max((each["rows"] for each in bins), default=1)
    measured = line(
        f"Measured (mean gap {calibration['expected_error']:.1%})",
        [each["confidence"] for each in bins],
        [each["accuracy"] for each in bins],
        TEAL,
        mode="markers+text",  # a line through them would give a few questions the weight of hundreds
        marker={
            "color": TEAL,
            "size": [each["rows"] for each in bins],
            "sizemode": "area",
            "sizeref": 2 * most / 40**2,
            "sizemin": 2,
        },
        text=[f"{each['rows']:,}" for each in bins],
        textposition=["top center" if each is bins[-1] else "bottom center" for each in bins],
        hovertemplate="%{text} questions: %{x:.0%} confident, %{y:.0%} right<extra></extra>",
        cliponaxis=False,
    )
    return figure(
        [line("Perfect", [0.3, 1], [0.3, 1], GREY, "dot"), measured],
        xaxis=SHARE_AXIS | {"title": "Confidence"},
        yaxis=SHARE_AXIS | {"title": "Right", "range": [-0.12, 1.15], "dtick": 0.2},
    )
