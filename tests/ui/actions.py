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


def dispatched(page, rule, task=""):
    expect(page.locator(f"#dispatch [data-rule='{rule}'][data-task='{task}']")).to_be_visible()
