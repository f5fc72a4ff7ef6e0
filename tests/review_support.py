"""Driving the review page, for the test files that share it."""

from playwright.sync_api import expect
from support import read_csv

import barkid
from barkid import SurveyOptions
from barkid.text import unguard_cell

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
MANGO, CLUSTER_FIG, SACRED_FIG = "Mangifera indica", "Ficus racemosa", "Ficus religiosa"

expect.set_options(timeout=20_000)


def watched_page(browser, request):
    """A fixture that fails the test on a script error, or on any request beyond local files."""
    context = browser.new_context(offline=True, **getattr(request, "param", LAPTOP))
    trouble = []

    def note_message(message):
        # The viewer learns that an original is missing only by trying it.
        if message.type == "error" and "ERR_FILE_NOT_FOUND" not in message.text:
            trouble.append(message.text)

    context.on("weberror", lambda it: trouble.append(it.error))
    context.on("console", note_message)
    context.on(
        "request",
        lambda it: it.url.startswith(("file:", "data:", "blob:")) or trouble.append(it.url),
    )
    yield context.new_page()
    context.close()
    assert trouble == []


def make_report(photos, trees, model, name="report.html", **options):
    """Beside the first folder of photos."""
    report = (photos[0] if isinstance(photos, list) else photos).parent / name
    survey = SurveyOptions(trees=trees, **options)
    barkid.write_survey(photos, report, survey, model=model, force=True)
    return report


def visit(page, report):
    page.goto(report.as_uri())
    wait_until_ready(page)


def reload(page):
    page.reload()
    wait_until_ready(page)


def wait_until_ready(page):
    expect(page.locator("#totals")).to_be_visible()


def card(page, name):
    return page.locator(".tree").filter(has=page.locator(".name").get_by_text(name, exact=True))


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def type_name(page, tree, text):
    box = card(page, tree).get_by_role("textbox")
    box.fill(text)
    box.press("Enter")


def add_name(page, tree, text):
    card(page, tree).get_by_role("textbox").fill(text)
    card(page, tree).get_by_text("Add a new name").click()
    press(card(page, tree), "as a new species")


def save(page, path):
    with page.expect_download() as download:
        press(page, "Save table")
    download.value.save_as(path)
    press(page, "Yes, I have it")
    return path


def confirmed_in(table):
    names = {unguard_cell(row["tree"]): row["confirmed_species"] for row in read_csv(table)}
    return {tree: name for tree, name in names.items() if name}


def confirmed(page):
    """The names in the table that the page would save now, without counting it as saved."""
    with page.expect_download() as download:
        press(page, "Save table")
    press(page.locator("#arrived"), "No")
    return confirmed_in(download.value.path())


def edit(table, old, new):
    text = table.read_text(encoding="utf-8-sig")
    assert old in text
    table.write_text(text.replace(old, new), encoding="utf-8")
    return table
