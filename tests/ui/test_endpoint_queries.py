import asyncio
import base64
import json
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest
from gradio.utils import get_upload_folder
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client

from satquery.ui.server import launch
from tests.boundaries import write_layer, write_zones
from tests.scenes import optical_tiff, write_tiff

HOW_MUCH, ACRES = "How much water is there?", 25.3  # the top quarter
BY_ZONE = {"measure": "area", "where": {"is": "cover", "name": "water"}, "per_zone": "each"}
ZONE_HA = pytest.approx({"Ash": 2.56, "Elm": 7.68}, rel=0.01)


@pytest.fixture(scope="module")
def address(config):
    app = launch(config, block=False, mcp=True)
    yield app.local_url
    app.close()


@pytest.fixture(scope="module")
def client(address):
    return Client(address, verbose=False, analytics_enabled=False)


@pytest.fixture
def lake(tmp_path):
    return optical_tiff(tmp_path / "lake.tif", patch="water")


@pytest.fixture
def zones(tmp_path):
    return write_zones(tmp_path / "farms.geojson", Ash=(0, 0, 16, 64), Elm=(16, 0, 64, 64))


def post(address, name, *values):
    """A call as curl makes it."""
    url = f"{address}gradio_api/call/{name}"
    event = httpx.post(url, json={"data": values}).json()["event_id"]
    kind, data = httpx.get(f"{url}/{event}", timeout=120).text.strip().splitlines()[-2:]
    assert kind == "event: complete", data
    return json.loads(data.removeprefix("data: "))[0]


def upload(address, path):
    (stored,) = httpx.post(f"{address}gradio_api/upload", files={"files": (path.name, path.read_bytes())}).json()
    return {"path": stored, "meta": {"_type": "gradio.FileData"}}


def tool(address, name, **arguments):
    async def call():
        async with (
            streamable_http_client(f"{address}gradio_api/mcp/") as (read, write, _),
            ClientSession(read, write) as session,
        ):
            await session.initialize()
            return (await session.call_tool(name, arguments)).content[0].text

    with ThreadPoolExecutor(1) as pool:  # Playwright may own this thread's event loop
        return pool.submit(asyncio.run, call()).result(120)


def inline(path, kind):
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def by_zone(report):
    return {row["zone"]: row["area_ha"] for row in report["results"][0]["table"]}


def test_a_query_with_zones_and_no_question(client, lake, zones):
    given = {"image_1": handle_file(lake), "zones": handle_file(zones)}
    assert by_zone(client.predict(**given, query=BY_ZONE, api_name="/ask")) == ZONE_HA
    assert client.predict(**given, query=json.dumps(BY_ZONE), api_name="/route")["query"]["per_zone"] == "each"


def test_the_zone_field_is_chosen_over_http_and_mcp(address, client, lake, tmp_path):
    path = write_layer(tmp_path / "z.gpkg", name=["Ash", "Elm"], code=["007", "008"])
    asked = {"query": BY_ZONE, "zone_field": "code"}
    report = client.predict(image_1=handle_file(lake), zones=handle_file(path), **asked, api_name="/ask")
    assert list(by_zone(report)) == ["007", "008"]
    files = {"image_1": inline(lake, "image/tiff"), "zones": inline(path, "application/octet-stream")}
    assert by_zone(json.loads(tool(address, "ask", **files, **asked))) == by_zone(report)


def test_a_caller_that_sends_only_the_first_arguments(address, lake):
    image = upload(address, lake)
    assert post(address, "route", HOW_MUCH, image, None, None, [{"date": "2020-01-02"}])["assets"][0]["date"]
    assert post(address, "ask", HOW_MUCH, image, None, None, None, 0.4, 3)["settings"]["min_region_px"] == 3


def test_a_follow_up_takes_the_reply_as_it_came_though_its_files_are_gone(address, client, lake):
    image = upload(address, lake)
    raw = post(address, "ask", HOW_MUCH, image)
    shutil.rmtree(Path(raw["files"]["report"]["path"]).parent)
    report = post(address, "ask", "and in acres?", image, *[None] * 7, raw)
    assert (report["amends"], report["results"][0]["value"]) == (HOW_MUCH, pytest.approx(ACRES, rel=0.01))

    downloaded = client.predict(HOW_MUCH, handle_file(lake), api_name="/ask")
    decision = client.predict("and in acres?", handle_file(lake), previous=downloaded, api_name="/route")
    assert decision["query"]["unit"] == "acres"


def test_text_is_never_a_path_on_the_server(client, lake, zones, tmp_path):
    (tmp_path / "query.json").write_text(json.dumps(BY_ZONE))
    (tmp_path / "report.json").write_text(json.dumps(client.predict(HOW_MUCH, api_name="/route")))
    for name, value, fault in (
        ("query", str(tmp_path / "query.json"), "query is not JSON"),
        ("query", json.dumps(str(tmp_path / "query.json")), "query is not JSON"),
        ("previous", str(tmp_path), "previous is not JSON"),
        ("previous", repr(str(tmp_path)), "previous is not JSON"),
        ("zones", str(zones), "zones is not a file"),
        ("zones", {"path": str(zones)}, "not an uploaded file"),
    ):
        with pytest.raises(AppError, match=f"invalid_option: .*{fault}"):
            client.predict(HOW_MUCH, handle_file(lake), **{name: value}, api_name="/route")


def test_a_reference_map_takes_its_legend_as_text_and_never_from_the_servers_disk(client, lake, tmp_path):
    usual = write_tiff(tmp_path / "usual.tif", np.full((64, 64), 102, "uint8"))
    (tmp_path / "legend.csv").write_text("101,water\n102,cropland")
    given = {"question": "How many acres of cropland are flooded?", "image_1": handle_file(lake), "api_name": "/ask"}
    report = client.predict(**given, reference=handle_file(usual), reference_legend="101=water, 102=cropland")
    assert report["results"][0]["value"] == pytest.approx(ACRES, rel=0.01)
    with pytest.raises(AppError, match="lists no codes"):
        client.predict(**given, reference=handle_file(usual), reference_legend=str(tmp_path / "legend.csv"))


def test_marks_name_a_class_that_the_question_uses(client, lake):
    places = {"fishpond": [(10, 5), (30, 8), (50, 10)], "forest": [(10, 40), (30, 50), (50, 30)]}
    marks = [{"column": column, "row": row, "label": label} for label in places for column, row in places[label]]
    report = client.predict("How many acres of fishponds are there?", handle_file(lake), marks=marks, api_name="/ask")
    assert report["results"][0]["value"] == pytest.approx(ACRES, rel=0.05)


def test_bad_input_names_the_field_or_the_file(client, lake, tmp_path):
    far = write_zones(tmp_path / "far.geojson", Far=(900, 0, 950, 50))
    for given, fault in (
        ({"query": {"where": {"is": "cover", "name": "lava"}}}, r"field where\.name"),
        ({"query": [BY_ZONE]}, "not a JSON object"),
        ({"query": {"prompt": "x" * 2**20}}, "query is over 1 MB"),
        ({"previous": BY_ZONE}, "not a Decision or a Report"),
        ({"query": BY_ZONE, "zones": handle_file(far)}, r"far\.geojson misses the image"),
    ):
        with pytest.raises(AppError, match=f"invalid_option: .*{fault}"):
            client.predict(HOW_MUCH, handle_file(lake), **given, api_name="/ask")


def test_mcp_takes_a_query_zones_and_its_own_reply(address, lake, zones):
    image = inline(lake, "image/tiff")
    reply = tool(address, "ask", image_1=image, query=BY_ZONE, zones=inline(zones, "application/geo+json"))
    assert by_zone(json.loads(reply)) == ZONE_HA

    reply = tool(address, "ask", question=HOW_MUCH, image_1=image)
    assert HOW_MUCH in httpx.get(json.loads(reply)["files"]["report"]["url"]).text
    for previous in (reply, json.loads(reply)):
        decision = tool(address, "route", question="and in acres?", image_1=image, previous=previous)
        assert json.loads(decision)["query"]["unit"] == "acres"


def test_mcp_and_http_give_the_same_json(address):
    assert json.loads(tool(address, "route", question=HOW_MUCH)) == post(address, "route", HOW_MUCH)


def test_mcp_opens_no_file_that_is_named_inside_data(address, tmp_path):
    private = tmp_path / f"{uuid.uuid4().hex}.txt"
    private.write_text("not an upload")
    named = {"path": str(private), "meta": {"_type": "gradio.FileData"}}
    for given in ({"query": {"where": named}}, {"previous": {"files": {"a": named}}}, {"corrections": [named]}):
        assert "invalid_option" in tool(address, "route", question=HOW_MUCH, **given)
    assert not list(Path(get_upload_folder()).glob(f"*/{private.name}"))


def test_a_declined_reply_holds_the_nearest_query_which_runs(client, lake):
    (declined,) = client.predict("How much water is there by the school?", handle_file(lake), api_name="/ask")[
        "results"
    ]
    assert (declined["status"], declined["value"], declined["files"]) == ("cannot", None, {})
    (result,) = client.predict("", handle_file(lake), query=declined["nearest"], api_name="/ask")["results"]
    assert result["value"] == pytest.approx(10.24, rel=0.01)


def test_layers_are_uploads_and_never_paths_on_the_server(address, client, lake, zones, tmp_path):
    def route(layers, **more):
        return client.predict(HOW_MUCH, handle_file(lake), layers=layers, api_name="/route", **more)["layers"]

    own = f"{address}gradio_api/file={upload(address, zones)['path']}"
    inline = "data:text/csv;base64," + base64.b64encode(b"lon,lat\n0,0\n179,80\n").decode()
    given = {"farms": handle_file(zones), "again": own, "wells": inline}
    assert route(given) == {"farms": "farms.geojson", "again": "farms.geojson", "wells": "file.csv"}
    for named in (str(zones), {"path": str(zones)}, f"{address}gradio_api/file={zones}"):
        with pytest.raises(AppError, match="not an uploaded file"):
            route({"farms": named})

    for layer in ("farms", "wards"):
        several = write_layer(tmp_path / "z.gpkg", options={"layer": layer}, name=["Ash"])
    with pytest.raises(AppError) as refused:
        route({"plots": handle_file(several)})
    assert get_upload_folder() not in str(refused.value)
    choice = json.loads(str(refused.value).partition("choices: ")[2])[1]
    assert route({"plots": handle_file(several)}, **choice["arguments"]) == {"plots": "z.gpkg"}


def test_an_assistant_sends_a_layer_as_a_data_uri(address, lake, zones):
    image, layer = (f"data:;base64,{base64.b64encode(path.read_bytes()).decode()}" for path in (lake, zones))

    async def use():
        async with (
            streamable_http_client(f"{address}gradio_api/mcp/") as (read, write, _),
            ClientSession(read, write) as session,
        ):
            await session.initialize()
            return await session.call_tool("route", {"question": HOW_MUCH, "image_1": image, "layers": {"x": layer}})

    with ThreadPoolExecutor(1) as pool:  # Playwright may own this thread's event loop
        reply = pool.submit(asyncio.run, use()).result(120)
    assert json.loads(reply.content[0].text)["layers"] == {"x": "file"}
