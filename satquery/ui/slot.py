"""One image slot: the upload, its preview and the visitor's corrections."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gradio as gr

from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.markup import data_uri, render
from satquery.sources.files.sidecars import AUXILIARY, HEADER, PROJECTION, SPILL, WORLD
from satquery.sources.preview import preview
from satquery.sources.source import Source, as_image, from_typed
from satquery.ui.controls import IN_BROWSER, LIVE, script_control
from satquery.ui.offers import error_offers
from satquery.ui.uploads import upload_box, uploaded

Values = Mapping[Any, Any]  # component → its value
_SENSORS = [("As detected", ""), ("Optical", "optical"), ("Radar (SAR)", "sar"), ("Map or index", "other")]
_UNITS = [
    ("As detected", ""),
    ("Reflectance", "reflectance"),
    ("Radar, dB", "db"),
    ("Radar, linear", "linear"),
    ("Radar, amplitude", "amplitude"),
    ("Index", "index"),
    ("Classes", "classes"),
    ("Kelvin", "kelvin"),
    ("Celsius", "celsius"),
    ("Raw counts", "raw"),
    ("Plain picture", "picture"),
]


class Slot:
    def __init__(self, pipeline: Pipeline, number: int) -> None:
        self.pipeline, self.number = pipeline, number
        with gr.Column(min_width=130, elem_id=f"slot-{number}", elem_classes="slot"):
            self.tools = self._tools()
            self.view = gr.HTML(elem_classes="slot-view")
            self.steps = script_control("steps", "", elem_id=f"slot-steps-{number}")
            self.files = upload_box(label=f"Image {number}", file_count="multiple", elem_classes="slot-files")
            if pipeline.config.catalogue.enabled:
                gr.HTML('<button type="button" class="find-imagery">Find imagery</button>', elem_classes="slot-find")
            with gr.Accordion("View and correct", open=False, elem_classes="slot-fixes"):
                self.false_colour = gr.Checkbox(label="False colour")
                self.corrections = {
                    "modality": gr.Dropdown(_SENSORS, value="", label="Sensor", filterable=False),
                    "bands": gr.Textbox(label="Bands, in order", placeholder="blue, green, red, nir", max_lines=1),
                    "units": gr.Dropdown(_UNITS, value="", label="Units", filterable=False),
                    "scale": gr.Textbox(label="Scale", placeholder="0.0001", max_lines=1),
                    "offset": gr.Textbox(label="Offset", placeholder="-0.1", max_lines=1),
                    "date": gr.Textbox(label="Date", placeholder="2024-06-30", max_lines=1),
                    "variable": gr.Textbox(label="NetCDF variable", placeholder="ndvi", max_lines=1),
                    "legend": gr.Textbox(label="Class map's legend", placeholder="1=water, 2=forest", max_lines=1),
                }
            # Under the fields, so that it never moves the one being typed in.
            self.problem = gr.HTML(elem_classes="slot-problem")
        corrections = list(self.corrections.values())
        self.fields = [self.files, *corrections]
        viewed = [*self.fields, self.false_colour]
        self._listen_in_browser(corrections)
        gr.on(
            [field.change for field in viewed], self._show, set(viewed), [self.view, self.steps, self.problem], **LIVE
        )
        self.steps.select(self._step, set(viewed), self.view, **LIVE)
        self.tools.submit(self._take, {self.files}, self.fields, **LIVE | {"trigger_mode": "multiple"})

    def _tools(self) -> gr.HTML:
        def verdict(paths: list[str]) -> dict[str, str]:
            return {"refusal": self.refusal([uploaded(path) for path in paths])}

        config = self.pipeline.config
        view = render(
            "slot_tools",
            number=self.number,
            sidecars=(*WORLD, HEADER, PROJECTION, AUXILIARY, SPILL),
            most_mb=config.limits.max_upload_mb,
            finds=config.catalogue.enabled,
        )
        return script_control("folders slot", view, elem_id=f"slot-tools-{self.number}", server_functions=[verdict])

    def _listen_in_browser(self, corrections: list[Any]) -> None:
        """Corrections describe one image, so they leave with it. In the browser, so before the next one can arrive."""
        script = f"(...values) => document.getElementById('slot-{self.number}')"
        changes = [field.change for field in self.fields]
        gr.on(changes, None, self.fields, js=f"{script}.follow?.(...values)", **IN_BROWSER)
        self.files.change(None, self.fields, corrections, js=f"{script}.correctionsLeft(...values)", **IN_BROWSER)
        self.files.clear(None, None, corrections, js=f"() => {[''] * len(corrections)}", **IN_BROWSER)

    def refusal(self, paths: list[str]) -> str:
        """Why these files may not take the place of an image, if they may not. What a choice can settle is no bar."""
        try:
            self._view(paths, {}, False, 0)  # the preview too, which reads pixels
        except SatQueryError as error:
            return "" if error.choices else error.message
        return ""

    def _take(self, values: Values, event: gr.EventData) -> dict[Any, Any]:
        paths = [uploaded(path) for path in event.paths]
        if event.replaces:
            return self.holding(paths)
        return {self.files: list(dict.fromkeys([*(values[self.files] or ()), *paths]))}

    def holding(self, files: list[str] | None) -> dict[Any, Any]:
        """The slot's values with these files and no corrections."""
        return dict.fromkeys(self.fields, "") | {self.files: files}

    def source(self, values: Values) -> Source | None:
        paths = self._paths(values)
        with as_image(self.number):
            return Source(paths, **from_typed(self._given(values))) if paths else None

    def _paths(self, values: Values) -> list[str]:
        paths = [str(path) for path in values[self.files] or ()]
        if gone := next((Path(path).name for path in paths if not Path(path).exists()), None):
            raise SatQueryError(
                "unreadable_image",
                f"The upload of {gone} has expired, since uploads are kept for "
                f"{self.pipeline.config.server.keep_minutes:g} minutes; press Replace on image {self.number} and "
                "choose it again.",
            )
        return paths

    def _given(self, values: Values) -> dict[str, Any]:
        return {name: values[field] for name, field in self.corrections.items() if (values[field] or "").strip()}

    def _step(self, values: Values, event: gr.EventData) -> str:
        return self._show(values, step=int(event.step))[0]

    def _show(self, values: Values, *, step: int = 0) -> tuple[str, Any, str]:
        """A correction that is refused, or only half typed, leaves the image in view without it."""
        given, problem = self._given(values), ""
        but_one = [{name: text for name, text in given.items() if name != left} for left in given]
        for corrections in [given, *but_one, *([{}] if len(given) > 1 else [])]:
            try:
                view, steps = self._view(self._paths(values), corrections, values[self.false_colour], step)
                return view, gr.update(view=steps), problem
            except SatQueryError as error:
                problem = problem or render(
                    "error", message=error.message, offers=error_offers(error.choices, slot=self.number)
                )
        return "", gr.update(view=""), problem

    def _view(self, paths: list[str], corrections: dict[str, Any], false_colour: bool, step: int) -> tuple[str, str]:
        """The preview of one date, and for a series the control that steps through them."""
        if not paths:
            return "", ""
        scenes = self.pipeline.open_images([Source(paths, **from_typed(corrections))])
        scene, dates = scenes[step % len(scenes)], [each.asset.date for each in scenes]
        picture = data_uri(preview(scene, false_colour=false_colour, max_side=512))
        # Drawn anew, the control goes back to the first date with the preview.
        steps = render("slot_steps", dates=dates, drawn=secrets.token_hex(4)) if len(dates) > 1 else ""
        return render("slot", asset=scene.asset, picture=picture, corrected=list(corrections)), steps
