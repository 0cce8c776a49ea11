"""The zones line: choosing the name field, and what it and the map tell each other."""

import json
import re
from pathlib import Path

import gradio as gr
import pytest
from gradio.utils import get_upload_folder
from playwright.sync_api import expect

from satquery.pipeline import Pipeline
from satquery.sources.vectors.upload import ZonesUpload
from satquery.ui.attachments import ZonesBox
from tests.boundaries import collection, feature, plot, write_layer

LISTEN = """() => {
  window.heard = [];
  for (const name of ["draw-zones", "zones-cleared"])
    document.addEventListener(`satquery:${name}`, () => heard.push(name));
}"""
DRAW = "geojson => document.dispatchEvent(new CustomEvent('satquery:zones-drawn', {detail: {geojson}}))"


@pytest.fixture
def wards(tmp_path):
    halves = feature(plot(0, 0, 16, 64), name="Ash"), feature(plot(16, 0, 64, 64), name="Elm")
    for half, owner in zip(halves, ("<i>Kim</i>", tmp_path.name), strict=True):
        half["properties"]['"owner"<b>'] = owner
    (path := tmp_path / f"{tmp_path.name}.geojson").write_text(json.dumps(collection(*halves)))
    return path


def test_drawn_zones_and_a_file_replace_each_other_and_its_field_can_be_chosen(page, wards):
    box = page.locator("#zones")
    page.evaluate(LISTEN)
    box.get_by_role("button", name="Draw").click()
    page.evaluate(DRAW, json.loads(json.dumps(collection(feature(plot(), name="Pond")))))
    expect(box.get_by_text("Drawn zones.geojson, 1 zone: Pond")).to_be_visible()
    expect(box.get_by_role("combobox")).to_be_hidden()
    page.evaluate(DRAW, None)
    expect(box.get_by_text("Pond")).to_be_hidden()

    box.locator("input").set_input_files(wards)
    expect(box.get_by_text("2 zones: Ash, Elm")).to_be_visible()
    page.evaluate(DRAW, None)
    field = box.get_by_role("combobox", name="Name the zones by")
    expect(field).to_have_value("name")
    field.select_option('"owner"<b>')
    expect(box.get_by_text("2 zones: <i>Kim</i>")).to_be_visible()
    expect(field).to_have_value('"owner"<b>')

    for upload in Path(get_upload_folder()).glob(f"*/{wards.name}"):
        upload.unlink()
    field.select_option("name")
    expired = f"The zones file {wards.name} is no longer on the server; attach or draw it again."
    expect(box.get_by_role("alert")).to_have_text(expired)
    box.get_by_label("Remove the zones").click()
    expect(box.get_by_role("alert")).to_be_hidden()
    assert page.evaluate("heard") == ["draw-zones", "zones-cleared", "zones-cleared"]


def test_a_file_with_several_layers_offers_them(tmp_path, config):
    for layer in ("farms", "wards"):
        path = write_layer(tmp_path / "z.gpkg", options={"layer": layer}, name=[f"One of the {layer}"])
    with gr.Blocks():
        box = ZonesBox(Pipeline(config))
    assert re.findall('"zone_field": "(.*?)"', box._view(ZonesUpload(str(path)))) == ["farms", "wards"]
    assert "1 zone: One of the wards" in box._view(ZonesUpload(str(path), "wards"))
