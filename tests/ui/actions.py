"""What a visitor does."""

from playwright.sync_api import expect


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
