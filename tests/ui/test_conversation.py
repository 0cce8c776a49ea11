"""Follow-ups, other readings, zones and two requests: what surrounds one query."""

from dataclasses import replace

import rasterio
from playwright.sync_api import expect

from satquery.query.model import Query
from satquery.ui.crowds import CrowdPipeline
from tests.scenes import optical_tiff
from tests.ui.actions import answered, ask, attach, current, downloaded, upload, zones_file

LOST = "How much forest was lost?"


def read_as(monkeypatch, **fields):
    """Fix what any words are understood as, so that a retrained reader cannot change the case."""
    understand = CrowdPipeline.understand

    def fixed(*given, **options):
        found = understand(*given, **options)
        return found if options.get("queries") else replace(found, **fields)

    monkeypatch.setattr(CrowdPipeline, "understand", fixed)


def test_another_reading_can_be_picked_and_is_what_runs(cleared, monkeypatch):
    page = cleared
    read_as(monkeypatch, alternatives=(Query(where={"is": "change", "cover": "forest", "how": "kept"}),))
    ask(page, LOST + " ")
    offers = page.locator("#alternatives button")
    expect(offers).to_have_count(2)
    offers.last.click()
    expect(page.get_by_text("your pick")).to_be_visible()
    answered(page, "30.7 ha")
    offers.first.click()
    expect(page.locator(".plain")).to_contain_text("lost")
    expect(page.get_by_text("your pick")).to_be_hidden()


def test_zones_are_named_or_refused_and_give_a_table(cleared, tmp_path):
    page, box = cleared, cleared.locator("#layers")
    attach(page, zones_file(tmp_path / "empty.geojson"))
    expect(box.get_by_role("alert")).to_be_visible()
    expect(box.get_by_role("alert")).to_contain_text("empty.geojson")
    box.get_by_label("Remove empty.geojson").click()
    attach(page, zones_file(tmp_path / "wards.geojson", **{"Mill <b>Lane</b>": (0, 16), "Harbour": (16, 64)}))
    expect(box.get_by_text("2 zones: Mill <b>Lane</b>, Harbour")).to_be_visible()
    expect(box.get_by_role("alert")).to_be_hidden()

    page.get_by_label("By zone").select_option("each")
    answered(page, "Harbour")
    for name, area in (("Mill <b>Lane</b>", "2.56"), ("Harbour", "7.68")):
        row = page.locator("#details tr", has_text=name).first
        expect(row).to_be_visible()
        expect(row).to_contain_text(area)
    box.get_by_label("Remove wards.geojson").click()
    expect(box).not_to_contain_text("Harbour")
    expect(page.locator(".stale-note")).to_be_visible()


def test_two_requests_of_one_capability_each_have_their_map_and_files(page, tmp_path, monkeypatch):
    read_as(monkeypatch, queries=tuple(Query(where={"is": "cover", "name": name}) for name in ("water", "forest")))
    ask(page, "How much water is there, and how much forest?")
    upload(page, 1, optical_tiff(tmp_path / "lake.tif", patch="water"))
    expect(page.locator("#understood .request")).to_have_count(2)
    expect(page.locator("#dispatch .steps li")).to_have_count(2)
    answered(page, "10.2 ha")
    for cover, rows in (("water", 16), ("forest", 48)):
        page.locator("#step").get_by_text(cover).click()
        expect(page.locator("#step").get_by_role("button", pressed=True)).to_contain_text(cover)
        with rasterio.open(downloaded(page, "GeoTIFF mask")) as mask:
            assert (mask.read(1) == 1).sum() == rows * 64

    page.get_by_label("Smallest region").fill("2000")
    page.get_by_label("Smallest region").press("Enter")
    expect(page.locator("#answer .sentence")).not_to_contain_text("10.2 ha")
    current(page)
    expect(page.locator("#step").get_by_role("button", pressed=True)).to_contain_text("forest")


def test_unread_words_give_no_figure_until_the_nearest_question_is_chosen(page, tmp_path):
    ask(page, "How much water is there by the school?")
    upload(page, 1, optical_tiff(tmp_path / "lake.tif", patch="water"))
    card = page.locator("#dispatch")
    expect(card.get_by_text("will not run", exact=True)).to_be_visible()
    expect(card.locator(".strip > div")).to_contain_text(["Nothing"] * 3)
    card.get_by_role("button", name="The area, in hectares, of water").click()
    expect(page.locator("#answer .sentence")).to_contain_text("10.2 ha")
    current(page)
    expect(page.locator("#summary")).not_to_contain_text("school")
    expect(page.locator("#nearest")).to_be_hidden()
