"""The rows of zones, a reference map and layers, and what they and the map tell each other."""

import json
import re
from pathlib import Path

import gradio as gr
import numpy as np
import pytest
from gradio.utils import get_upload_folder
from playwright.sync_api import expect

from satquery.errors import Choice
from satquery.locations import ASSETS
from satquery.pipeline import Pipeline
from satquery.ui.layer_roles import likely_role
from satquery.ui.layers_box import LayersBox, Row
from tests.boundaries import collection, feature, plot, write_layer
from tests.scenes import write_tiff

LISTEN = """() => {
  window.heard = [];
  document.addEventListener("satquery:draw-zones", () => heard.push("draw"));
  document.addEventListener("satquery:zones-held", ({ detail }) => detail.drawing || heard.push(detail.path));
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
    box = page.locator("#layers")
    page.evaluate(LISTEN)
    box.locator(".draw").dispatch_event("click")  # unseen without an image; these events stand in for the map
    page.evaluate(DRAW, json.loads(json.dumps(collection(feature(plot(), name="Pond")))))
    expect(box.get_by_text("Drawn zones.geojson, 1 zone: Pond")).to_be_visible()
    expect(box.get_by_label("Name the zones by")).to_be_hidden()
    page.evaluate(DRAW, None)
    expect(box.get_by_text("Pond")).to_be_hidden()
    page.evaluate(DRAW, json.loads(json.dumps(collection(feature(plot(), name="Pond")))))
    expect(box.get_by_text("Pond")).to_be_visible()

    box.locator("input").set_input_files(wards)
    expect(box.get_by_text("2 zones: Ash, Elm")).to_be_visible()
    expect(box.get_by_text("Pond")).to_be_hidden()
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
    box.get_by_label(f"Remove {wards.name}").click()
    expect(box.get_by_role("alert")).to_be_hidden()
    assert page.evaluate("heard") == ["draw", None, None]


def test_files_take_roles_and_names_that_can_be_changed_and_are_kept(page, wards):
    box, trace = page.locator("#layers"), page.locator("#trace")
    page.locator("#examples button").first.click()
    files = [ASSETS / name for name in ("districts.geojson", "roads.geojson", "population.tif")]
    box.locator("[type=file]").set_input_files(files)
    districts, roads, people = (box.get_by_role("group", name=file.name) for file in files)
    expect(people).to_contain_text("population.tif, a count in each cell")
    assert [row.get_by_label("Use it as").input_value() for row in (districts, roads)] == ["zones", "layer"]

    name = roads.get_by_label("Name of the layer")
    expect(name).to_have_value("roads")
    name.fill("Population")
    name.press("Enter")
    expect(box.get_by_role("alert")).to_have_text("Two layers are called population; rename one of them.")
    name.fill("<b>lanes")
    name.press("Enter")
    districts.get_by_label("Use it as").select_option("layer")
    expect(districts).to_contain_text("districts.geojson, polygons")
    people.get_by_label("Remove population.tif").click()
    expect(people).to_be_hidden()

    page.reload()
    expect(name).to_have_value("<b>lanes")
    expect(box.get_by_role("group")).to_have_count(2)
    page.get_by_role("button", name="JSON trace").click()
    expect(trace).to_contain_text("<b>lanes")

    box.locator("[type=file]").set_input_files(wards)
    box.get_by_role("group", name=wards.name).get_by_label("Use it as").select_option("layer")
    expect(page.locator("#dispatch")).to_contain_text("misses the image")


@pytest.fixture
def box(config, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    with gr.Blocks():
        return LayersBox(Pipeline(config))


@pytest.mark.parametrize(("role", "shown"), [("zones", "1 zone: One of the wards"), ("layer", ", wards, polygons")])
def test_a_file_with_several_layers_offers_them(box, tmp_path, role, shown):
    for layer in ("farms", "wards"):
        path = write_layer(tmp_path / "z.gpkg", options={"layer": layer}, name=[f"One of the {layer}"])
    row = Row(path=str(path), role=role)
    offers = [Choice(**json.loads(each)) for each in re.findall("data-offer='(.*?)'", box.view([row]))]
    assert [offer.label for offer in offers] == ["farms", "wards"]
    (chosen,) = json.loads(box.with_choice({box.field: f"[{row.model_dump_json()}]"}, offers[1])[box.field])
    assert shown in box.view([Row(**chosen)])


def test_an_expired_file_leaves_the_others(box, wards):
    rows = [{"path": str(wards.with_name("gone.tif")), "role": "layer"}, {"path": str(wards), "role": "zones"}]
    kept = box.unexpired({box.field: json.dumps(rows)})
    assert (box.layers(kept), box.zone_names(kept)) == ((), ["Ash", "Elm"])


def test_each_kind_of_file_gets_its_likely_role(box, tmp_path, wards):
    codes = np.full((64, 64), 10, "uint8")
    unnamed = tmp_path / "export.geojson"
    unnamed.write_bytes((ASSETS / "buildings.geojson").read_bytes())
    roles = {
        wards: "zones",
        unnamed: "layer",
        ASSETS / "roads.geojson": "layer",
        write_tiff(tmp_path / "ESA_WorldCover_10m_2021_v200_N45E018_Map.tif", codes): "reference",
        write_tiff(tmp_path / "dem.tif", codes): "layer",
        write_tiff(tmp_path / "rain.tif", codes / np.float32(3)): "layer",
    }
    assert {path: likely_role(box.pipeline, str(path)) for path in roles} == roles
