import base64
import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect
from support import drawn, json_lines, read_csv, run, write_text

import barkid
from barkid import SurveyOptions
from barkid.photos.drawn import save_photo

HOSTILE = "</script><b>x</b>"


@pytest.fixture
def page(browser):
    """Fails the test on a script error, or on any request beyond the file itself."""
    context = browser.new_context(offline=True, viewport={"width": 390, "height": 800})
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on(
        "request",
        lambda it: it.url.startswith(("file:", "data:", "blob:")) or trouble.append(it.url),
    )
    yield page
    context.close()
    assert trouble == []


@pytest.fixture
def report(roll, model, tmp_path):
    save_photo(
        drawn("stringy", 0, 0), roll / "t4/4a.jpg", (25.7439, 89.2752), camera="Secret phone"
    )
    table = write_text(
        tmp_path / "trees.csv",
        "tree,path,notes,lat,lon\n"
        f"1,1a.jpg,{HOSTILE},25.7441,89.2755\n1,1b.jpg,,,\n"
        "=2,2a.jpg,নদীর ধারে,,\n3,3a.jpg,,,\n4,4a.jpg,,,\n",
    )
    barkid.write_survey(roll, tmp_path / "report.html", SurveyOptions(trees=table), model=model)
    return tmp_path / "report.html"


def card(page, name):
    return page.locator(".tree").filter(has=page.locator(".name").get_by_text(name, exact=True))


def correct(page, name, species):
    card(page, name).get_by_label("Species of").fill(species)
    card(page, name).get_by_role("button", name="Confirm", exact=True).click()


def save(page, path):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save table").click()
    download.value.save_as(path)
    return path


def test_a_correction_goes_back_into_identify_and_fit(page, report, roll, fitted, tmp_path):
    page.goto(report.as_uri())
    correct(page, "4", "Shorea robusta")
    card(page, "1").get_by_role("button", name="Mangifera indica").click()
    correct(page, "3", "Wrong")
    card(page, "3").get_by_role("button", name="Undo").click()
    page.reload()
    expect(card(page, "4")).to_contain_text("Shorea robusta, by a person")
    expect(page.locator("#unsaved")).to_contain_text("not yet in a saved table")
    table = save(page, tmp_path / "review.csv")
    expect(page.locator("#unsaved")).to_be_empty()

    done = run("identify", roll, "--model", fitted, "--trees", table, "--format=jsonl")
    rows = {row["tree"]: row for row in json_lines(done.stdout)}
    assert {name: (row["species"], row["identified_by"]) for name, row in rows.items()} == {
        "1": ("Mangifera indica", "person"),
        "=2": ("Ficus racemosa", "model"),
        "3": ("Ficus religiosa", "model"),
        "4": ("Shorea robusta", "person"),
    }
    assert (rows["4"]["model_status"], rows["4"]["model_species"]) == ("unfamiliar", None)
    assert (rows["1"]["notes"], rows["1"]["latitude"], rows["=2"]["notes"]) == (
        HOSTILE,
        25.7441,
        "নদীর ধারে",
    )

    run("fit", table, "--backbone=builtin", "--output", tmp_path / "alone.barkid")
    labels = barkid.load(tmp_path / "alone.barkid").card.labels
    assert {it.label: it.photos for it in labels} == {"Mangifera indica": 2, "Shorea robusta": 1}
    better = barkid.fit(table, tmp_path / "better.barkid", add_to=fitted).card.labels
    assert {it.label: it.photos for it in better if it.photos != 30} == {
        "furrowed": 32,
        "Shorea robusta": 1,
    }


def test_doubtful_trees_come_first_and_can_be_filtered_searched_and_picked(page, report):
    page.goto(report.as_uri())
    names = page.locator(".tree .name")
    expect(names.first).to_have_text("4")
    expect(page.locator("details")).to_contain_text("roll/t2/2b.jpg")
    expect(card(page, "4").locator(".choices button")).to_have_count(0)
    page.get_by_label("Search").fill("নদীর")
    expect(names).to_have_text(["=2"])
    page.get_by_label("Search").fill("")
    page.locator("#counts").get_by_role("button", name="Sacred fig").click()
    expect(names).to_have_text(["3"])
    page.locator("#counts").get_by_role("button", name="Sacred fig").click()
    page.get_by_label("Show").select_option("doubtful")
    expect(names).to_have_text(["4"])
    page.locator("#map circle.identified").click()
    expect(names).to_have_text(["1"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_users_text_stays_text(page, report, tmp_path):
    page.goto(report.as_uri())
    correct(page, "3", '=HYPERLINK("<b>x</b>")')
    expect(card(page, "1")).to_contain_text(HOSTILE)
    expect(page.locator(".tree b")).to_have_count(0)
    cells = [cell for row in read_csv(save(page, tmp_path / "review.csv")) for cell in row.values()]
    assert "'=2" in cells and '\'=HYPERLINK("<b>x</b>")' in cells


def test_a_browser_that_cannot_store_says_so(page, report):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); };")
    page.goto(report.as_uri())
    correct(page, "4", "Shorea robusta")
    expect(page.get_by_role("alert")).to_contain_text("not keeping your changes")


def test_the_report_holds_no_absolute_path_and_its_thumbnails_no_exif(report, tmp_path):
    html = report.read_text(encoding="utf-8")
    assert str(tmp_path) not in html
    thumbnails = re.findall(r"data:image/jpeg;base64,([\w+/=]+)", html)
    assert len(thumbnails) == 5
    assert not any(Image.open(io.BytesIO(base64.b64decode(it))).getexif() for it in thumbnails)


def test_a_long_survey_is_shown_a_page_at_a_time(page, roll, model, tmp_path):
    rows = "".join(f"n{number},1a.jpg,{25 + number / 1e4},89.1\n" for number in range(300))
    table = write_text(tmp_path / "t.csv", "tree,path,lat,lon\n" + rows)
    barkid.write_survey(
        roll, report := tmp_path / "r.html", SurveyOptions(trees=table), model=model
    )
    page.goto(report.as_uri())
    expect(page.locator(".tree")).to_have_count(40)
    expect(page.locator("#map circle")).to_have_count(300)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".tree")).to_have_count(80)
    page.get_by_label("Search").fill("n299")
    expect(page.locator(".tree .name")).to_have_text(["n299"])
