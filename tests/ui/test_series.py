"""A series in a slot."""

import json
import shutil

from gradio_client import Client, handle_file
from playwright.sync_api import expect

from tests.scenes import optical, write_tiff
from tests.selections import WATER
from tests.stac import VALLEY
from tests.ui.actions import answered, dispatched, downloaded, load

LAKE = {"2022-03-10": 8, "2022-04-10": 24, "2022-05-10": 16}  # rows of water
PEAK = {"where": WATER, "per_date": "most"}


def season(folder):
    """Only the subfolders give the dates, so an upload that lost them would be no series."""
    for date, rows in LAKE.items():
        for band, values in zip(("B02", "B03", "B04", "B08"), optical("forest", "water", slice(rows)), strict=True):
            write_tiff(folder / date / f"{band}.tif", values)
    return folder


def drop_folder(page, target, folder):
    box, browser = target.bounding_box(), page.context.new_cdp_session(page)
    drag = {
        "x": box["x"] + 40,
        "y": box["y"] + 60,
        "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1},
    }
    for stage in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": stage, **drag})


def test_from_a_dropped_folder_to_a_report(page, tmp_path):
    slot = page.locator("#slot-1")
    drop_folder(page, slot.locator(".slot-files"), season(tmp_path / "saison d'été"))
    steps = slot.get_by_label("3 dates, 2022-03-10 to 2022-05-10")
    expect(slot.locator("summary")).to_contain_text("10 Mar 2022")
    for shown in ("10 Apr 2022", "10 May 2022"):
        steps.press("ArrowRight")
        expect(slot.locator("summary")).to_contain_text(shown)

    load(page, tmp_path / "query.json", PEAK)
    dispatched(page, "as_asked", "vqa")
    answered(page, "10 April 2022")
    expect(page.locator("#map .leaflet-image-layer").last).to_be_visible()
    page.get_by_label("The map shows").select_option("2022-05-10")
    expect(page.locator("#map")).to_contain_text("water on 10 May 2022")
    page.locator("#curve .point").first.hover(force=True)  # Plotly takes the pointer through a layer over its points
    expect(page.locator("#curve .hovertext")).to_contain_text("2022-03-10: 5.12")
    page.locator("#curve .point").first.click(force=True)
    expect(page.locator("#map")).to_contain_text("water on 10 March 2022")
    expect(page.get_by_label("The map shows")).to_have_value("2022-03-10")
    report = downloaded(page, "HTML report").read_text()
    assert all(date in report for date in LAKE) and "15.4" in report


def test_the_example_and_the_finder_fill_one_slot(page, catalogue):
    page.get_by_role("button", name="Series", exact=True).click()
    expect(page.locator("#slot-1").get_by_text("7 dates, 2023-02-15 to 2023-08-15")).to_be_visible()
    answered(page, "15 April 2023")

    page.locator("#slot-1 .slot-files").get_by_label("Clear").click()
    expect(page.locator("#slot-1 .slot-steps")).to_be_hidden()
    page.locator("#slot-1").get_by_role("button", name="Find imagery").click()
    page.locator("#finder select").select_option("box")
    page.get_by_label("West, south, east, north").fill(", ".join(map(str, VALLEY)))
    page.get_by_label("Date of image 1").fill("May 2022")
    page.get_by_label("Date of image 2").fill("May 2024")
    page.get_by_label("the clearest pass of each month").check()
    page.locator("#finder").get_by_role("button", name="Search").click()
    expect(page.locator("#slot-1").get_by_text("3 dates, 2022-05-05 to 2024-05-25")).to_be_visible()
    expect(page.locator("#found")).to_contain_text("There is no pass in 2022-06")


def test_a_zip_over_http(url, tmp_path):
    archive = shutil.make_archive(tmp_path / "season", "zip", season(tmp_path / "season"))
    client = Client(url, verbose=False, analytics_enabled=False)
    report = client.predict(image_1=handle_file(archive), query=json.dumps(PEAK), api_name="/ask")
    assert report["results"][0]["value"] == "2022-04-10"
