"""The rows under the slots: the visitor's zones, reference map and layers, each with its contents or its fault."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio
import gradio as gr
from pydantic import BaseModel, TypeAdapter, ValidationError

from satquery.errors import Choice, SatQueryError
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.sources.given_layers import GivenLayer, check_names, name_after
from satquery.sources.reference.given import GivenReference, given_reference
from satquery.sources.vectors.upload import ZonesUpload
from satquery.ui.chips import Layers
from satquery.ui.controls import LIVE, script_control
from satquery.ui.layer_roles import Role, likely_role
from satquery.ui.offers import error_offers
from satquery.ui.state import Values
from satquery.ui.uploads import expired_in, uploaded, without_folder

_AT_ONCE = 2  # files being looked into


class Row(BaseModel):
    """As layers_box.js holds it."""

    path: str
    role: Role
    name: str = ""  # of a layer; empty for its file's
    choice: str = ""  # the zones' field, the map's legend, or one of a layer file's layers or bands

    def zones(self) -> ZonesUpload:
        return ZonesUpload(uploaded(self.path), self.choice.strip() or None)

    def reference(self) -> GivenReference | None:
        return given_reference(uploaded(self.path), self.choice)

    def layer(self) -> GivenLayer:
        return GivenLayer(self.name.strip() or name_after(self.path), uploaded(self.path), self.choice or None, True)


_ROWS = TypeAdapter(list[Row])


class LayersBox:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, limiter = pipeline, anyio.CapacityLimiter(_AT_ONCE)

        async def role_of(path: str) -> Role:
            return await anyio.to_thread.run_sync(likely_role, pipeline, uploaded(str(path)), limiter=limiter)

        self.field = script_control("layers_box", self.view([]), elem_id="layers", server_functions=[role_of])
        self.field.change(
            lambda values: gr.update(view=self.view(self._rows(values))), {self.field}, self.field, **LIVE
        )

    def zones(self, values: Values) -> ZonesUpload | None:
        return next((row.zones() for row in self._rows(values) if row.role == "zones"), None)

    def reference(self, values: Values) -> GivenReference | None:
        return next((row.reference() for row in self._rows(values) if row.role == "reference"), None)

    def layers(self, values: Values) -> tuple[GivenLayer, ...]:
        return tuple(row.layer() for row in self._rows(values) if row.role == "layer")

    def zone_names(self, values: Values) -> list[str]:
        """None from a faulty file: its row and Dispatch say what is wrong with it."""
        with suppress(SatQueryError):
            if zones := self.pipeline.open_zones(self.zones(values)):
                return list(zones.names)
        return []

    def class_names(self, values: Values) -> tuple[str, ...]:
        """Of the reference map's legend, unless the map is faulty."""
        with suppress(SatQueryError):
            if reference := self.pipeline.open_reference(self.reference(values)):
                return reference.class_names
        return ()

    def opened(self, values: Values) -> Layers:
        """Without the faulty ones, whose rows say what is wrong with them."""
        found: dict[str, Any] = {}
        for row in self._rows(values):
            with suppress(SatQueryError):
                found |= self.pipeline.open_layers([row.layer()] if row.role == "layer" else [])
        return found

    def with_choice(self, values: Values, choice: Choice) -> dict[Any, str]:
        """The field's new value, if the choice is about one of its files."""
        rows, said = self._rows(values), choice.arguments
        chosen = {
            "zones": lambda _: said.get("zone_field"),
            "reference": lambda _: said.get("reference_legend"),
            "layer": lambda row: said.get("layer_parts", {}).get(row.layer().name),
        }
        changed = [row.model_copy(update={"choice": str(chosen[row.role](row) or row.choice)}) for row in rows]
        return {} if changed == rows else {self.field: _value(changed)}

    def unexpired(self, values: Values) -> dict[Any, str]:
        return {self.field: _value(row for row in self._rows(values) if not expired_in(row.path))}

    def _rows(self, values: Values) -> list[Row]:
        try:
            return _ROWS.validate_json(values[self.field] or "[]")
        except ValidationError:
            return []

    def view(self, rows: list[Row]) -> str:
        shown: list[dict[str, Any]] = []
        earlier: list[GivenLayer] = []
        for row in rows:
            facts: dict[str, Any] = {"row": row, "file": Path(row.path).name, "opened": None, "error": None}
            try:
                if row.role == "zones":
                    facts["opened"] = facts["offered"] = self.pipeline.open_zones(row.zones())
                elif row.role == "reference":
                    facts["opened"] = self.pipeline.open_reference(row.reference())
                else:
                    facts["name"] = (given := row.layer()).name
                    check_names([*earlier, given])
                    facts["opened"] = self.pipeline.open_layers([*earlier, given])[given.name]
                    earlier.append(given)
            except SatQueryError as problem:
                facts |= {"error": without_folder(problem, row.path), "offers": error_offers(problem.choices)}
                if row.role == "zones" and row.choice:  # a field that fails must leave the list of the others
                    with suppress(SatQueryError):
                        facts["offered"] = self.pipeline.open_zones(replace(row.zones(), field=None))
            shown.append(facts)
        return render("layers_box", rows=shown)


def _value(rows: Iterable[Row]) -> str:
    listed = [row.model_dump() for row in rows]
    return json.dumps(listed) if listed else ""
