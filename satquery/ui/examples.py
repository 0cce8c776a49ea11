"""The one-click examples: synthetic scenes, and real ones with the button that downloads them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from satquery.dispatch.series import is_series
from satquery.errors import SatQueryError
from satquery.locations import ASSETS
from satquery.samples import Sample, catalogue, download_samples, samples_folder
from satquery.ui.controls import LIVE


@dataclass(frozen=True)
class Example:
    label: str
    question: str
    images: tuple[Path, ...]  # three or more are a series, and share the first slot

    @property
    def slots(self) -> list[list[str]]:
        paths = list(map(str, self.images))
        return [paths] if is_series(paths) else [[path] for path in paths]


_BEFORE, _AFTER, _CLOUDY, _RADAR, _ELSEWHERE = (
    ASSETS / f"{name}.tif" for name in ("flood_before", "flood_after", "cloudy_optical", "radar", "elsewhere")
)
EXAMPLES = (
    Example("Map change", "What changed between these two dates?", (_BEFORE, _AFTER)),
    Example("Flooded area", "How many hectares were flooded between the two dates?", (_BEFORE, _AFTER)),
    Example("Optical + radar", "Use the optical and radar images together to map the water.", (_CLOUDY, _RADAR)),
    Example("Locate", "Outline the water for me, please.", (_AFTER,)),
    Example("Describe", "Give me a short description of this scene.", (_ELSEWHERE,)),
    Example("Question", "What share of this scene is vegetation?", (_BEFORE,)),
    Example(
        "Series",
        "How much water was there on each date?",
        tuple(sorted(ASSETS.glob("valley_*.tif"))),
    ),
    Example("One image short", "How much forest was lost between the two dates?", (_AFTER,)),
    Example("Two places", "What changed between these two dates?", (_BEFORE, _ELSEWHERE)),
)


Fill = Callable[[Example], dict[Any, Any]]
_PILL: dict[str, Any] = {"size": "sm", "scale": 0, "min_width": 0}


def sample_folders() -> list[str]:
    """What the server may read them from."""
    return [str(samples_folder())]


class RealExamples:
    def __init__(self) -> None:
        self.samples = catalogue()
        megabytes = sum(file.bytes for sample in self.samples for file in sample.files) / 1e6
        self.offer = f"Download real scenes ({megabytes:.1f} MB)"
        self.hint = gr.HTML("On real ones:", elem_classes="hint", visible=False)
        self.buttons = [gr.Button(sample.label, visible=False, **_PILL) for sample in self.samples]
        self.download = gr.Button(self.offer, visible=False, **_PILL)
        self.credits = gr.HTML(visible=False, elem_id="credits")

    def listen(self, page: gr.Blocks, fill: Fill, filled: list[Any]) -> None:
        shown = [self.hint, *self.buttons, self.download, self.credits]
        # On every visit, since another visitor or `satquery samples` may have fetched them.
        page.load(self._show, None, shown, **LIVE)
        self.download.click(self._download, None, shown, **LIVE | {"trigger_mode": "once", "concurrency_limit": 1})
        for button, sample in zip(self.buttons, self.samples, strict=True):
            button.click(partial(_choose, sample, fill), None, filled, **LIVE)

    def _show(self) -> dict[Any, Any]:
        cached = [sample for sample in self.samples if sample.is_cached()]
        return {
            **{button: gr.update(visible=s in cached) for button, s in zip(self.buttons, self.samples, strict=True)},
            self.hint: gr.update(visible=bool(cached)),
            self.download: gr.update(value=self.offer, interactive=True, visible=cached != self.samples),
            self.credits: gr.update(value=_credits(cached), visible=bool(cached)),
        }

    def _download(self) -> Iterator[dict[Any, Any]]:
        yield {self.download: gr.update(value="Downloading…", interactive=False)}
        try:
            download_samples()
        except SatQueryError as error:
            gr.Warning(escape(error.message), title="Real scenes")
        yield self._show()


def _choose(sample: Sample, fill: Fill) -> dict[Any, Any]:
    if not sample.is_cached():
        raise gr.Error("This scene has left the cache; reload the page to download it again.", print_exception=False)
    return fill(Example(sample.label, sample.question, sample.paths()))


def _credits(samples: list[Sample]) -> str:
    lines = "".join(f"<p><b>{escape(s.title)}.</b> {escape(s.credit)} {escape(s.terms)}</p>" for s in samples)
    return f'<details class="evidence" style="max-width: min(32rem, 85vw)"><summary>Credits</summary>{lines}</details>'
