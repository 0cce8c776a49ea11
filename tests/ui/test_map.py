import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from rasterio.warp import transform

from tests.scenes import BANDS, UTM, optical, origin, write_tiff
from tests.ui.actions import ASIDE, answered, ask, current, dispatched, spot, upload
from tests.ui.tile_server import tile_colour

SIZE = 200


@pytest.fixture
def ponds(tmp_path):
    """Forest, then two ponds: 16 ha in the middle, and 4 ha at the top left."""
    where = np.zeros((SIZE, SIZE), bool)
    where[80:120, 80:120] = where[20:40, 20:40] = True
    before = write_tiff(tmp_path / "before.tif", optical(size=SIZE), BANDS, date="2024-05-01")
    after = optical("forest", "water", where, size=SIZE, seed=1)
    return before, write_tiff(tmp_path / "after.tif", after, BANDS, date="2024-06-01")


def flood(page, ponds):
    ask(page, "How many hectares were flooded?")
    upload(page, 1, ponds[0])
    upload(page, 2, ponds[1])
    dispatched(page, "as_asked", "change_vqa")
    answered(page, "20.0 ha")
    expect(page.locator("#map .number")).to_have_text(["1", "2"])


def colour_is(page, column, row, test):
    for _ in range(60):
        x, y = spot(page, column, row)
        shot = Image.open(io.BytesIO(page.screenshot(clip={"x": x, "y": y, "width": 2, "height": 2})))
        if test(*shot.getpixel((0, 0))[:3]):
            return True
        page.wait_for_timeout(200)
    return False


def test_regions_layers_and_dates_by_mouse_and_keyboard(page, url, ponds):
    flood(page, ponds)
    page.mouse.click(*spot(page, 25, 25))
    expect(page.locator("#map .picked")).to_have_text("Region 2: new water, 4.00 ha")
    expect(page.get_by_role("button", name="Region 2")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#map .where")).to_have_text(re.compile(r"46\.9437\d° N, 4\.317\d\d° E"))
    scale = page.locator("#map .scale")
    expect(scale).to_have_text("200 m")
    assert scale.locator("i").bounding_box()["width"] == pytest.approx(
        spot(page, 20, 0)[0] - spot(page, 0, 0)[0], abs=1
    )

    assert colour_is(page, 88, 88, lambda red, green, blue: blue > red + 100)
    page.locator("#map .legend").get_by_label("new water").uncheck()
    assert colour_is(page, 88, 88, lambda red, green, blue: 20 < blue - red < 100)
    page.locator("#map").get_by_label("Swipe").first.check()
    assert colour_is(page, 88, 88, lambda red, green, blue: blue - red < 20)  # forest, on the earlier date
    page.locator("#map .handle").press("Home")
    assert colour_is(page, 88, 88, lambda red, green, blue: blue - red > 20)

    page.locator("#map .canvas").press("Enter")
    expect(page.locator("#map .picked")).to_contain_text("Region 1: new water, 16.0 ha")
    page.get_by_role("button", name="Region 2").press("Enter")
    expect(page.locator("#map .picked")).to_contain_text("Region 2")
    expect(scale).to_have_text("100 m")

    page.locator("#map .canvas").hover(position=ASIDE)
    top = page.evaluate("scrollY")
    page.mouse.wheel(0, -150)
    page.wait_for_function(f"scrollY < {top}")
    expect(scale).to_have_text("100 m")
    assert [address for address in page.requested if not address.startswith((url, "data:", "blob:"))] == []


def test_a_base_map_shows_its_tiles_in_their_places_under_the_result(page, ponds, tile_server):
    tile_server.requested.clear()
    flood(page, ponds)
    assert tile_server.requested == []
    page.get_by_label("Base map").check()
    expect(page.locator("#map .credit")).to_have_text("© <b>Test tiles</b>")
    expect(page.locator("#map .base-tile").first).to_have_js_property("naturalWidth", 256)
    (zoom,) = {zoom for zoom, _, _ in tile_server.requested}
    seen = set()
    for column, row in [(column, row) for column in (50, 100, 150, 190) for row in (60, 150)]:
        metres = np.ravel(transform(UTM, "EPSG:3857", *np.transpose([origin() @ (column, row)])))
        tile = (0.5 + metres * (1, -1) / 40_075_016.686) * 2**zoom
        if abs(tile - tile.round()).min() > 0.03:  # clear of a seam
            seen.add(wanted := tile_colour(*tile.astype(int)))
            assert colour_is(page, column, row, lambda *colour, wanted=wanted: colour == wanted)
    assert len(seen) == 2
    assert colour_is(page, 88, 88, lambda red, green, blue: red < 200 and blue > 100)
    page.get_by_label("Base map").uncheck()
    assert colour_is(page, 150, 150, lambda red, green, blue: red < 200)


def draw_rectangle(page, near, far):
    for corner in (near, far):
        page.mouse.click(*spot(page, *corner))


def test_drawn_zones_are_named_and_asked_about_and_stay_with_their_answer(page, ponds):
    flood(page, ponds)
    page.get_by_role("button", name="Draw zones").click()
    near, far = spot(page, 10, 10), spot(page, 60, 60)  # both first, since finding a spot moves the mouse
    page.mouse.move(*near)
    page.mouse.down()
    page.mouse.move(*far, steps=3)
    page.mouse.up()
    name = page.get_by_label("Name of the zone")
    name.fill("<b>Ely</b>")
    name.press("Enter")
    page.get_by_role("button", name="Polygon").click()
    for corner in ((70, 60), (140, 70), (135, 135), (65, 130), (70, 60)):
        page.mouse.click(*spot(page, *corner))
    expect(page.locator("#layers")).to_contain_text("2 zones: <b>Ely</b>, Zone 2")
    ask(page, "How many hectares were flooded in each zone?")
    answered(page, "Zone 2")
    expect(page.locator("#map .name")).to_have_text(["<b>Ely</b>\n4.00", "Zone 2\n16.0"])
    expect(page.locator("#map .number span:visible")).to_have_text(["1", "2"])
    for name in page.locator("#map .name span").all():
        for number in page.locator("#map .number span").all():
            one, other = name.bounding_box(), number.bounding_box()
            assert any(
                one[at] + one[size] <= other[at] or other[at] + other[size] <= one[at]
                for at, size in (("x", "width"), ("y", "height"))
            )
    zone = page.locator("#map .zone").last
    expect(zone).to_have_css("fill-opacity", "1")
    page.get_by_role("button", name="Teach").click()
    expect(zone).to_have_css("fill-opacity", "0")
    page.get_by_role("button", name="Teach").click()
    expect(zone).to_have_css("fill-opacity", "1")
    page.get_by_label("Zones by area").uncheck()
    expect(zone).to_have_css("fill-opacity", "0")

    names, earlier = page.locator("#map .name"), page.locator("#history .reopen")
    earlier.filter(has_not_text="each zone").click()
    expect(names).to_have_count(0)
    expect(page.locator("#map .drawn-zone, #map .zone, #map .drawn li")).to_have_count(0)
    earlier.filter(has_text="each zone").click()
    expect(names).to_have_count(2)
    current(page)
    page.get_by_role("button", name="Draw zones").click()
    draw_rectangle(page, (150, 140), (190, 180))
    expect(page.locator("#layers")).to_contain_text("3 zones: <b>Ely</b>, Zone 2, Zone 3")

    page.set_viewport_size({"width": 1280, "height": 768})
    ask(page, "How many hectares of forest were flooded in the northern half?")
    answered(page, "northern half")
    label = page.locator("#map .regions td").nth(1)
    expect(label).to_contain_text("northern half")
    assert label.evaluate("cell => cell.scrollWidth <= cell.clientWidth")

    page.set_viewport_size({"width": 390, "height": 768})  # all of the image was in view, and so it stays
    picture = page.locator("#map .leaflet-image-layer").last
    page.wait_for_function("picture => picture.getBoundingClientRect().width < 390", arg=picture.element_handle())


def test_a_plain_picture_can_be_drawn_on_before_any_answer_on_a_phone(visit, url, tmp_path):
    page = visit(url, width=390)
    picture = np.full((SIZE, SIZE, 3), (150, 120, 90)) + np.random.default_rng(0).normal(0, 4, (SIZE, SIZE, 3))
    picture[:, :100] -= (100, 0, 50)
    Image.fromarray(picture.astype("uint8")).save(tmp_path / "plot.png")
    upload(page, 1, tmp_path / "plot.png")
    expect(page.locator("#slot-1 .preview")).to_be_visible()
    page.locator("#layers").get_by_role("button", name="Draw").click()
    expect(page.locator("#map .scale")).to_contain_text("px")
    draw_rectangle(page, (50, 50), (150, 150))
    expect(page.locator("#map .where")).to_contain_text("column 1")
    expect(page.locator("#layers")).to_contain_text("1 zone: Zone 1")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
