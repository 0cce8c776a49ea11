"""The lines under the slots: the visitor's zones file and reference map, each with its contents or its fault."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from satquery.errors import SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.sources.reference.given import GivenReference, given_reference
from satquery.sources.vectors.upload import ZonesUpload
from satquery.ui.controls import LIVE, attachment, script_control
from satquery.ui.offers import error_offers
from satquery.ui.state import Values
from satquery.ui.uploads import without_folder

if TYPE_CHECKING:
    from satquery.sources.zones import Zones


class ZonesBox:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.field = script_control("attachment zones_box", self._view(None), elem_id="zones")
        self.field.change(self._show, {self.field}, self.field, **LIVE)

    def path(self, values: Values) -> ZonesUpload | None:
        path, field = attachment(values[self.field])
        return ZonesUpload(path, field) if path else None

    def names(self, values: Values) -> list[str]:
        """None from a faulty file: this box and Dispatch say what is wrong with it."""
        zones, _ = self._open(self.path(values))
        return list(zones.names) if zones else []

    def _show(self, values: Values) -> Any:
        return gr.update(view=self._view(self.path(values)))

    def _view(self, upload: ZonesUpload | None) -> str:
        zones, problem = self._open(upload)
        error, offers = (problem.message, error_offers(problem.choices)) if problem else (None, [])
        # A field that fails must leave the list from which to choose another.
        offered = zones or (upload and upload.field and self._open(replace(upload, field=None))[0])
        return render(
            "zones", file=upload and Path(upload).name, zones=zones, offered=offered, error=error, offers=offers
        )

    def _open(self, upload: ZonesUpload | None) -> tuple["Zones | None", SatQueryError | None]:
        try:
            return self.pipeline.open_zones(upload), None
        except SatQueryError as problem:
            return None, problem


class ReferenceBox:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.field = script_control("attachment", render("reference", file=None), elem_id="reference")
        self.field.change(self._show, {self.field}, self.field, **LIVE)

    def given(self, values: Values) -> GivenReference | None:
        return given_reference(*attachment(values[self.field]))

    def _show(self, values: Values) -> Any:
        path, legend = attachment(values[self.field])
        reference, error, offers = None, None, []
        try:
            reference = self.pipeline.open_reference(self.given(values))
        except SatQueryError as problem:
            error, offers = without_folder(problem, path), error_offers(problem.choices)
        file = path and Path(path).name
        return gr.update(
            view=render("reference", file=file, legend=legend, reference=reference, error=error, offers=offers)
        )
