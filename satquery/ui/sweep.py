"""The plot under the threshold. Its curves come with the page, and a keystroke sends only the upright lines."""

import json
from typing import Any

import gradio as gr

from satquery.schemas import Reading
from satquery.ui import plots
from satquery.ui.controls import IN_BROWSER

_DRAW = """(marks) => {
  const figure = CURVES, { lines, range } = JSON.parse(marks);
  figure.data.push(...lines);
  figure.layout.xaxis.range = range;
  return { type: "plotly", plot: JSON.stringify(figure) };
}"""


class SweepPlot:
    def __init__(self, sweep: dict[str, Any]) -> None:
        self.sweep = sweep
        plot = gr.Plot(show_label=False, container=False, visible=bool(sweep), elem_id="sweep")
        self.field = gr.Textbox("", visible="hidden", container=False)
        if sweep:
            curves = plots.sweep(sweep["points"], {}, sweep.get("queries", {}).get("points", []))
            self.field.change(None, self.field, plot, js=_DRAW.replace("CURVES", json.dumps(curves)), **IN_BROWSER)

    def marks(self, reading: Reading | None) -> str:
        if not self.sweep:
            return ""
        marks = {"Shipped": self.sweep["shipped_threshold"], "Selected": self.sweep["selected_threshold"]}
        if reading and reading.task_probs:
            marks["This question"] = reading.confidence
            if reading.threshold != marks["Shipped"]:
                marks["Yours"] = reading.threshold
        return json.dumps(plots.sweep_marks(marks), separators=(",", ":"))
