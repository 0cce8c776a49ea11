"""What a visitor does."""

import json

from playwright.sync_api import expect
from rasterio.warp import transform_geom

from tests.scenes import UTM

ASIDE = {"x": 60, "y": 200}  # on the map, where the swipe's handle is not


def ask(page, question):
    box = page.locator("#question textarea")
    box.fill(question)
    expect(box).to_have_value(question)


def upload(page, slot, *paths):
    page.locator(f"#slot-{slot} input[type=file]").first.set_input_files(paths)


def remove(page, slot):
    page.locator(f"#slot-{slot} .slot-files").get_by_label("Clear").click()


def correct(page, slot, label, value):
    page.locator(f"#slot-{slot}").get_by_text("View and correct").click()
    field = page.locator(f"#slot-{slot}").get_by_label(label)
    expect(field).to_be_visible()
    # Gradio sets an accordion's fields again one frame after it opens, sooner than a person can type.
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    field.fill(value)


def dispatched(page, rule, task=""):
    expect(page.locator(f"#dispatch [data-rule='{rule}'][data-task='{task}']")).to_be_visible()


def answered(page, words):
    """Run the plan, and wait for a current answer with these words."""
    page.locator("#run").click()
    expect(page.locator("#answer .sentence")).to_contain_text(words)
    current(page)


def hold(page, runs):
    """Press Run, and wait until that run is under way."""
    runs.free.clear()
    number = len(runs.asked) + 1
    page.locator("#run").click()
    # Gradio also repeats the text now and then, elsewhere on the page, for screen readers.
    expect(page.locator("#progress").get_by_text(f"Holding run {number}")).to_be_visible()


def current(page):
    expect(page.locator("#cancel")).to_be_hidden()
    expect(page.locator(".stale-note, [data-unchecked]")).to_have_count(0)
    expect(page.locator("#answer .sentence")).to_have_css("opacity", "1")


def dimmed(page):
    for part in (".sentence", "#map", "#details", "#downloads"):
        expect(page.locator(f"#answer {part}")).to_have_css("opacity", "0.5")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()


def spot(page, column, row, size=200):
    """A pixel of the map on the screen, once the page has stopped scrolling."""
    page.locator("#map .canvas").hover(position=ASIDE, trial=True)
    box = page.locator("#map .leaflet-image-layer").last.bounding_box()
    return box["x"] + box["width"] * column / size, box["y"] + box["height"] * row / size


def load(page, path, query):
    path.write_text(json.dumps(query))
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load a query").click()
    chooser.value.set_files(path)


def zones_file(path, **columns):
    """Zones as tall as the test scenes, each between two of their columns."""

    def strip(name, left, right):
        west, east, north, south = 600_000 + 10 * left, 600_000 + 10 * right, 5_200_000, 5_199_360
        ring = [(west, north), (east, north), (east, south), (west, south), (west, north)]
        shape = transform_geom(UTM, "EPSG:4326", {"type": "Polygon", "coordinates": [ring]})
        return {"type": "Feature", "properties": {"name": name}, "geometry": shape}

    features = [strip(name, *span) for name, span in columns.items()]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def attach(page, path):
    with page.expect_file_chooser() as chooser:
        page.locator("#layers .attach").click()
    chooser.value.set_files(path)
