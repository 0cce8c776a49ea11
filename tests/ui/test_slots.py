"""Putting images in a slot, correcting them, and being told what is wrong with them."""

from pathlib import Path

import pytest
from gradio.utils import get_upload_folder
from playwright.sync_api import expect
from rasterio.crs import CRS

from tests.scenes import BANDS, optical, optical_tiff, write_tiff
from tests.ui.actions import ask, correct, dispatched, upload

_CARRYING = """files => {
  const carried = new DataTransfer();
  for (const [name, bytes] of files) carried.items.add(new File([new Uint8Array(bytes)], name));
  return carried;
}"""
_LEGEND_FITS = """() => {
  const box = (part) => part.getBoundingClientRect();
  const legend = box(document.querySelector("#sweep .legend .bg"));
  const entries = [...document.querySelectorAll("#sweep .legendtext")].map(box);
  const inside = ({ right, bottom }) => right <= Math.min(legend.right + 1, innerWidth) && bottom <= legend.bottom + 1;
  return entries.length > 4 && entries.every(inside);
}"""


@pytest.fixture
def slot(page):
    return page.locator("#slot-1")


def choose(slot, button, *paths):
    with slot.page.expect_file_chooser() as chooser:
        slot.get_by_role("button", name=button).click()
    chooser.value.set_files(paths)


def drop(slot, *paths):
    carried = slot.page.evaluate_handle(_CARRYING, [(path.name, list(path.read_bytes())) for path in paths])
    slot.locator(".preview").dispatch_event("drop", {"dataTransfer": carried})


def test_a_correction_is_marked_and_leaves_with_its_image(page, slot, tmp_path):
    first, second, third = (optical_tiff(tmp_path / f"{day}.tif", date=f"2020-06-0{day}") for day in (1, 2, 3))
    upload(page, 1, first)
    correct(page, 1, "Date", "21 May 2024")
    slot.get_by_label("Sensor").click()
    page.get_by_role("option", name="Map or index").click()
    expect(slot.get_by_text("corrected: sensor, date")).to_be_visible()
    expect(slot.locator("summary")).to_contain_text("21 May 2024")
    expect(slot.get_by_role("button", name="common.upload")).to_have_count(0)

    (tmp_path / "notes.tif").write_text("no image")
    choose(slot, "Replace", tmp_path / "notes.tif")
    expect(slot.get_by_role("alert")).to_contain_text("Image 1 is unchanged: notes.tif")
    expect(slot.locator("summary")).to_contain_text("21 May 2024")

    choose(slot, "Replace", second)
    expect(slot.locator("summary")).to_have_text("Optical · 4 bands · 10 m · 2 Jun 2020")
    expect(slot.get_by_label("Date")).to_have_value("")
    expect(slot.get_by_label("Sensor")).to_have_value("As detected")
    expect(slot.get_by_role("alert")).to_have_count(0)

    slot.get_by_label("Date").fill("2024-05-21")
    expect(slot.get_by_text("corrected: date")).to_be_visible()
    drop(slot, third)
    expect(slot.locator("summary")).to_have_text("Optical · 4 bands · 10 m · 3 Jun 2020")
    expect(slot.locator(".filename")).to_have_count(1)

    slot.get_by_label("Date").fill("2024-05-21")
    expect(slot.get_by_text("corrected: date")).to_be_visible()
    for removed, date in ((1, "21 May 2024"), (0, "1 Jun 2020")):  # the newcomer, and then the corrected one
        choose(slot, "Add files", first)
        expect(slot.locator(".slot-steps")).to_be_visible()  # the two are a series
        slot.get_by_label("Remove this file").nth(removed).click()
        expect(slot.locator(".slot-steps")).to_have_count(0)
        expect(slot.locator("summary")).to_contain_text(date)
    expect(slot.get_by_label("Date")).to_have_value("")
    expect(slot.get_by_role("status")).to_have_text("The corrections were removed with 3.tif.")

    page.set_viewport_size({"width": 390, "height": 800})
    expect(slot.locator(".slot-tools").get_by_text("Image 1")).to_be_visible()
    page.wait_for_function(_LEGEND_FITS)


def test_a_forgotten_band_or_sidecar_joins_the_image(page, slot, tmp_path):
    bands = [write_tiff(tmp_path / f"{name}.tif", band) for name, band in zip(BANDS, optical(), strict=True)]
    upload(page, 1, *bands[:3])
    expect(slot.locator("summary")).to_contain_text("3 bands")
    correct(page, 1, "Date", "2024-05-21")
    choose(slot, "Add files", bands[3])
    expect(slot.locator("summary")).to_contain_text("4 bands · 10 m · 21 May 2024")

    drop(slot, write_tiff(tmp_path / "plain.tif", optical(), BANDS, crs=None, transform=None))
    expect(slot.locator("summary")).to_contain_text("64 × 64 px")
    (tmp_path / "plain.tfw").write_text("0.0001\n0\n0\n-0.0001\n4.3\n0.1\n")
    (tmp_path / "plain.prj").write_text(CRS.from_epsg(4326).to_wkt())
    drop(slot, tmp_path / "plain.tfw", tmp_path / "plain.prj")
    expect(slot.locator(".filename")).to_have_count(3)
    expect(slot.locator("summary")).to_contain_text("11 m")


def test_a_half_typed_date_keeps_the_preview_and_the_field_in_place(page, slot, tmp_path):
    ask(page, "Where is the water?")
    upload(page, 1, optical_tiff(tmp_path / "a.tif"))
    correct(page, 1, "Bands", "blue, green, red, nir,")
    expect(slot.get_by_text("corrected: bands")).to_be_visible()
    field = slot.get_by_label("Date")
    place = "field => field.getBoundingClientRect().top + scrollY"
    before = field.evaluate(place)
    for text, cause in (("2024-0", "not a date"), ("03/04/2024", "4 March 2024 or 3 April"), ("2204-05-21", "year")):
        field.fill(text)
        expect(slot.get_by_role("alert").filter(has_text=cause)).to_be_visible()
        expect(slot.locator(".preview")).to_be_visible()
        expect(slot.get_by_text("corrected: bands", exact=True)).to_be_visible()
        assert field.evaluate(place) == before
    expect(page.locator("#run")).to_be_disabled()
    expect(page.locator("#dispatch [role=alert]")).to_contain_text("Image 1: For a.tif, '2204-05-21'")
    field.fill("21/05/2024")
    expect(slot.locator("summary")).to_contain_text("21 May 2024")
    expect(slot.get_by_role("alert")).to_have_count(0)
    assert field.evaluate(place) == before
    dispatched(page, "as_asked", "grounding")


def test_an_expired_upload_is_named_without_its_place_on_the_server(page, slot, tmp_path):
    image = optical_tiff(tmp_path / f"{tmp_path.name}.tif")
    upload(page, 1, image)
    expect(slot.locator(".preview")).to_be_visible()
    for kept in Path(get_upload_folder()).glob(f"*/{image.name}"):
        kept.unlink()
    ask(page, "Where is the water?")
    expect(page.locator("#dispatch [role=alert]")).to_contain_text(f"The upload of {image.name} has expired")
    page.get_by_role("button", name="Swap").click()
    expect(page.locator("#slot-2").get_by_text("has expired")).to_be_visible()
    assert get_upload_folder() not in page.locator("body").inner_text()
    choose(page.locator("#slot-2"), "Replace", image)
    dispatched(page, "as_asked", "grounding")
