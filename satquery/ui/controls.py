"""Controls of our own, where Gradio has none that fits, and how listeners are bound."""

from pathlib import Path
from typing import Any

import gradio as gr

# A listener that follows the visitor's typing: quiet, never a public endpoint, and only the latest input counts.
LIVE: dict[str, Any] = {
    "api_visibility": "private",
    "show_progress": "hidden",
    "trigger_mode": "always_last",
    "concurrency_limit": 4,
}
# One that runs on each keystroke: a single request, where the queue takes two. It cannot show a warning or progress.
DIRECT: dict[str, Any] = LIVE | {"queue": False}
IN_BROWSER: dict[str, Any] = {"api_visibility": "private"}  # for one that is only JavaScript


def script_control(scripts: str, view: str, elem_id: str, **options: Any) -> gr.HTML:
    """A control whose value is set in the browser by the named .js files, and which the server draws as `view`.

    The template is evaluated as JavaScript, so it is constant: users' text arrives only in `view`, already escaped.
    """
    source = "\n".join(Path(__file__).with_name(f"{name}.js").read_text(encoding="utf-8") for name in scripts.split())
    return gr.HTML("", html_template="${view}", js_on_load=source, view=view, elem_id=elem_id, **options)


def is_open(panel: Any) -> gr.Checkbox:
    """Follows the panel's expand and collapse, so that a listener can leave out what nobody sees."""
    flag = gr.Checkbox(False, visible="hidden", container=False)
    panel.expand(None, None, flag, js="() => true", **IN_BROWSER)
    panel.collapse(None, None, flag, js="() => false", **IN_BROWSER)
    return flag


def slider(low: float, high: float, default: float, **options: Any) -> gr.Slider:
    """Gradio's own raises on a half-typed number, such as the 0 of 0.7, in every listener that follows it."""
    control = gr.Slider(low, high, default, **options)
    control.preprocess = lambda typed: min(max(typed, low), high) if isinstance(typed, int | float) else default
    return control
