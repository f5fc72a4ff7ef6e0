"""The review page as a person uses it: naming, moving about, looking at photos and saving."""

import base64
import io
import re
import shlex
import shutil
import subprocess
import time

import msgspec
import pytest
from PIL import Image
from playwright.sync_api import expect
from review_support import (
    CLUSTER_FIG,
    MANGO,
    PHONE,
    SACRED_FIG,
    add_name,
    card,
    confirmed,
    make_report,
    press,
    reload,
    save,
    type_name,
    visit,
    watched_page,
)
from scene_support import box_drawn_on, save_foliage, save_trunk
from support import COMMAND, drawn, read_csv, write_text

import barkid
from barkid import SurveyOptions
from barkid.model.file import write_model
from barkid.photos.drawn import save_photo
from barkid.survey.report_commands import quote_for_powershell

HOSTILE = "</script><b>x</b>"

page = pytest.fixture(watched_page)
on_a_phone = pytest.mark.parametrize("page", [PHONE], indirect=True, ids=["phone"])


@pytest.fixture
def table(roll, tmp_path):
    save_photo(
        drawn("stringy", 0, 0), roll / "t4/4a.jpg", (25.7439, 89.2752), camera="Secret phone"
    )
    return write_text(
        tmp_path / "trees.csv",
        "tree,path,notes,lat,lon\n"
        f"1,1a.jpg,{HOSTILE},25.7441,89.2755\n1,1b.jpg,,,\n"
        "=2,2a.jpg,নদীর ধারে,,\n3,3a.jpg,,,\n4,4a.jpg,,,\n",
    )


@pytest.fixture
def report(roll, table, model):
    return make_report(roll, table, model)


@pytest.fixture(scope="module")
def long_report(sure_photos, model, tmp_path_factory):
    """Trees n0 to n44 on a line, all equally sure, and n45 at latitude and longitude 0."""
    (photos := tmp_path_factory.mktemp("long") / "photos").mkdir()
    for number in range(46):
        shutil.copy(sure_photos["furrowed"][0], photos / f"{number}.jpg")
    rows = "".join(f"n{it},{it}.jpg,{25 + it / 1e5},{89 + it / 2e4}\n" for it in range(45))
    table = write_text(photos.parent / "t.csv", f"tree,path,lat,lon\n{rows}n45,45.jpg,0.01,0.01\n")
    return make_report(photos, table, model)


def current(page):
    return page.locator(".tree[aria-current] .name")


def dots(page):
    paths = "".join(it.get_attribute("d") for it in page.locator("#map path").all())
    return [(int(x), int(y)) for x, y in re.findall(r"M(\d+) (\d+)", paths)]


def expect_dots(page, number):
    expect(page.locator("#map")).to_have_attribute("aria-label", re.compile(f"of {number} tree"))
    assert len(dots(page)) == number


def run_shown(page, command, folder):
    """Through a real shell, exactly as the footer has it."""
    shown = page.locator(f"#{command}-command").inner_text()
    script = f'barkid() {{ {shlex.join(COMMAND)} "$@"; }}\n{shown}'
    done = subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return shown


def test_confirming_twice_changes_nothing(page, report):
    visit(page, report)
    card(page, "1").get_by_role("button", name=CLUSTER_FIG).dblclick()
    press(card(page, "1"), CLUSTER_FIG)
    type_name(page, "1", "")
    type_name(page, "3", "Cluster fig")
    page.keyboard.press("Enter")
    assert confirmed(page) == {"1": CLUSTER_FIG, "3": CLUSTER_FIG}

    page.clock.set_fixed_time(time.time())  # However slow the machine, the presses come together.
    card(page, "3").get_by_role("button", name="Remove name").press("Enter")
    page.keyboard.press("Enter")
    assert confirmed(page) == {"1": CLUSTER_FIG}


def test_undo_brings_back_each_earlier_name_even_after_a_reload(page, report):
    visit(page, report)
    add_name(page, "1", "Shorea robusta")
    type_name(page, "1", SACRED_FIG)
    press(card(page, "1"), "Remove name")
    reload(page)
    card(page, "1").get_by_role("button", name="Undo").dblclick()
    assert confirmed(page) == {"1": SACRED_FIG}
    press(card(page, "1"), "Undo")
    assert confirmed(page) == {"1": "Shorea robusta"}
    page.keyboard.press("Control+z")
    assert confirmed(page) == {}
    expect(card(page, "1").get_by_role("button", name="Undo")).to_be_hidden()


def test_a_known_name_in_any_language_is_one_species(page, roll, table, model, tmp_path):
    vietnamese = {"furrowed": "Xoài", "plated": "Sung", "papery": "Sung", "ringed": "Đu đủ"}
    labels = [
        msgspec.structs.replace(it, common_names=it.common_names | {"vi": vietnamese[it.label]})
        for it in model.card.labels
    ]
    file, renamed = model.file, msgspec.structs.replace(model.card, labels=labels)
    write_model(tmp_path / "vi.barkid", renamed, file.backbone, file.head, file.memory)
    visit(page, make_report(roll, table, tmp_path / "vi.barkid"))
    for tree, text in {"1": "MANGO", "=2": "xoai", "3": "mangifera  indica", "4": "du du"}.items():
        type_name(page, tree, text)
    expect(page.locator("#counts button")).to_have_text([f"{MANGO} (Mango)3", "Cocos (Coconut)1"])

    for text, hint in {"sung": "name of 2 species", "fic": "Choose", "dead tree": "not a"}.items():
        type_name(page, "4", text)
        expect(card(page, "4").get_by_role("status")).to_contain_text(hint)
    assert confirmed(page) == {"1": MANGO, "=2": MANGO, "3": MANGO, "4": "Cocos"}


def test_a_name_typed_once_is_offered_again(page, report):
    visit(page, report)
    add_name(page, "4", "Tectona grandis")
    reload(page)
    type_name(page, "1", "tectona grandis")
    card(page, "3").get_by_role("textbox").click()
    press(card(page, "3"), "Tectona grandis")
    expect(page.locator("#counts button").first).to_have_text("Tectona grandis3")


def test_one_key_confirms_and_goes_on_across_pages(page, long_report):
    visit(page, long_report)
    page.keyboard.press("ArrowRight")
    for _ in range(24):
        page.keyboard.press("Enter")
    expect(current(page)).to_have_text("n25")
    expect(current(page)).to_be_in_viewport()
    page.keyboard.type("sacred fig\n\n")
    second = card(page, "n26").locator(".shortlist .species").nth(1).inner_text()
    page.keyboard.press("2")
    expect(page.locator("#latest")).to_have_text(f"Last change: n26, {second}")
    for _ in range(3):  # A key that is held down.
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    names = {f"n{it}": MANGO for it in range(1, 28)} | {"n25": SACRED_FIG, "n26": second}
    assert confirmed(page) == names


def test_a_key_never_confirms_a_tree_that_is_out_of_sight_or_doubtful(page, report):
    page.set_viewport_size({"width": 1280, "height": 500})
    visit(page, report)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(card(page, "4").get_by_role("textbox")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("1")
    expect(current(page)).to_be_in_viewport()
    assert confirmed(page) == {}


def test_closest_matches_have_no_percentage_and_no_single_key_takes_one(page, report):
    visit(page, report)
    stranger = card(page, "4")
    expect(stranger).to_contain_text("Closest matches only")
    assert "%" not in stranger.inner_text() and "%" in card(page, "1").inner_text()
    stranger.scroll_into_view_if_needed()
    for key in ("1", "Enter"):
        stranger.focus()
        page.keyboard.press(key)
        expect(stranger.get_by_role("textbox")).to_be_focused()
    assert confirmed(page) == {}
    closest = stranger.locator(".shortlist .species").first
    closest.click()
    assert confirmed(page) == {"4": closest.inner_text()}


def test_the_bark_is_outlined_and_a_tree_with_none_says_so(page, roll, model):
    (result,) = model.identify(save_trunk(roll / "t2/2c.jpg"))
    (roll / "leaves").mkdir()
    save_foliage(roll / "leaves/a.jpg")
    visit(page, make_report(roll, "folders", model))
    expect(card(page, "leaves")).to_contain_text("No bark found. Move closer")
    expect(card(page, "leaves").locator(".choices button")).to_have_count(0)
    expect(page.locator(".bark-box[viewBox]")).to_have_count(1)
    thumbnail = page.get_by_label("Enlarge 2c.jpg")
    assert box_drawn_on(thumbnail) == pytest.approx(result.bark, abs=0.02)
    thumbnail.click()
    expect(page.locator(".viewer .bark-box")).to_have_attribute("viewBox", "0 0 750 1000")
    page.get_by_role("dialog").get_by_label("Zoom in").click()
    assert box_drawn_on(page.locator(".viewer-stage")) == pytest.approx(result.bark, abs=0.02)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".viewer .bark-box")).to_have_count(0)


def test_the_place_and_filters_survive_a_reload_and_another_tab(page, long_report):
    visit(page, long_report)
    page.get_by_label("Show").select_option("identified")
    page.get_by_label("Search").fill("mango")
    press(page, "Next page")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("half a na")
    scroll = page.evaluate("scrollY")
    reload(page)
    expect(card(page, "n21").get_by_role("textbox")).to_have_value("half a na")
    assert page.evaluate("scrollY") == scroll

    other = page.context.new_page()
    visit(other, long_report)
    for tab in (page, other):
        expect(current(tab)).to_have_text("n21")
        expect(current(tab)).to_be_in_viewport()
        expect(tab.get_by_label("Show")).to_have_value("identified")
        expect(tab.get_by_label("Search")).to_have_value("mango")
    card(page, "n21").get_by_role("textbox").focus()
    press(card(other, "n22"), MANGO)
    expect(card(page, "n22")).to_contain_text("by a person")
    expect(card(page, "n21").get_by_role("textbox")).to_be_focused()
    expect(current(page)).to_be_in_viewport()


def test_every_photo_shows_with_the_warnings_that_are_about_it(page, sure_photos, model, tmp_path):
    (folder := tmp_path / "photos" / "big").mkdir(parents=True)
    for number, photo in enumerate([*sure_photos["furrowed"][:6], sure_photos["plated"][0]], 1):
        position = (25.01 if number == 2 else 25.0, 89.0)
        save_photo(Image.open(photo), folder / f"{number}.jpg", position)
    write_text(folder / "8.jpg", "not a photo")
    visit(page, make_report(folder.parent, "folders", model))
    expect(page.locator(".tree img")).to_have_count(7)
    expect(page.locator(".warned figcaption")).to_have_text(
        [
            re.compile("2.jpg.*taken 1.1 km away"),
            re.compile(f"7.jpg.*looks like {CLUSTER_FIG}"),
            re.compile("8.jpg.*not an image"),
        ]
    )


def test_a_photo_enlarges_to_its_original_or_else_its_thumbnail(page, roll, model):
    (roll / "t1/1a.jpg").rename(roll / "t1/1 #a?%.jpg")
    report = make_report(roll, "folders", model)
    (roll / "t1/1b.jpg").unlink()
    visit(page, report)
    press(card(page, "t1"), "Enlarge 1 #a")
    viewer = page.get_by_role("dialog")
    expect(viewer.locator("img")).to_have_attribute("src", "./roll/t1/1%20%23a%3F%25.jpg")
    height = viewer.locator("img").bounding_box()["height"]
    viewer.get_by_label("Zoom in").dblclick()
    assert height > 600 and viewer.locator("img").bounding_box()["height"] == 4 * height

    page.keyboard.press("1")
    page.keyboard.press("ArrowRight")
    expect(viewer).to_contain_text("2 of 2: roll/t1/1b.jpg")
    expect(viewer).to_contain_text("A small copy")
    expect(viewer.locator("img")).to_have_attribute("src", re.compile("^data:image/jpeg"))
    page.keyboard.press("Escape")
    expect(viewer).to_have_count(0)
    assert confirmed(page) == {}


def test_a_download_counts_as_saved_only_when_the_person_has_it(page, report):
    visit(page, report)
    press(card(page, "1"), MANGO)
    with page.expect_download() as download:
        press(page, "Save table")
    download.value.cancel()
    reload(page)
    expect(page.locator("#unsaved")).to_have_text("1 change not yet in a saved table")
    press(page, "Save table")
    press(card(page, "3"), SACRED_FIG)
    press(page, "Yes, I have it")
    expect(page.locator("#unsaved")).to_have_text("1 change not yet in a saved table")
    press(card(page, "3"), "Undo")
    expect(page.locator("#unsaved")).to_be_empty()
    press(card(page, "1"), "Undo")
    expect(page.locator("#unsaved")).to_have_text("1 change not yet in a saved table")


@on_a_phone
@pytest.mark.parametrize(
    "fault",
    [
        "Storage.prototype.setItem = () => { throw new Error('full'); };",
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('no'); } });",
    ],
    ids=["full", "forbidden"],
)
def test_a_browser_that_cannot_store_says_so_in_sight(page, long_report, fault):
    page.add_init_script(fault)
    visit(page, long_report)
    press(card(page, "n15"), MANGO)
    expect(page.get_by_role("alert")).to_contain_text("not keeping your changes")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    assert confirmed(page) == {"n15": MANGO}
    with page.expect_event("dialog") as warning:
        page.close(run_before_unload=True)
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    # This also waits: Chromium can crash if its context goes while the page is still closing.
    assert confirmed(page) == {"n15": MANGO}


def test_the_footers_commands_take_the_names_back_in(page, roll, table, fitted, tmp_path):
    photos = roll.rename(tmp_path / "-Kim's $HOME; roll")
    model = shutil.copy(fitted, tmp_path / "our `own` model.barkid")
    write_text(tmp_path / "inventory.csv", "from last week")
    visit(page, make_report(photos, table, model))
    add_name(page, "4", "Shorea robusta")
    press(card(page, "1"), MANGO)
    save(page, tmp_path / "review.csv")

    run_shown(page, "identify", tmp_path)
    rows = {row["tree"]: row for row in read_csv(tmp_path / "inventory-2.csv")}
    assert {name: (row["species"], row["identified_by"]) for name, row in rows.items()} == {
        "1": (MANGO, "person"),
        "'=2": (CLUSTER_FIG, "model"),
        "3": (SACRED_FIG, "model"),
        "4": ("Shorea robusta", "person"),
    }
    assert (rows["4"]["model_status"], rows["4"]["model_species"]) == ("unfamiliar", "")
    assert (rows["1"]["notes"], rows["1"]["latitude"]) == (HOSTILE, "25.7441")
    assert rows["'=2"]["notes"] == "নদীর ধারে"

    run_shown(page, "fit", tmp_path)
    labels = barkid.info(tmp_path / "our `own` model-2.barkid").labels
    learned = {it.label: it.photos for it in labels if it.photos != 30}
    assert learned == {"furrowed": 32, "Shorea robusta": 1}


def test_the_built_in_models_commands_work_and_keep_positions_out(page, roll, table, tmp_path):
    visit(page, make_report(roll, table, None, positions="none"))
    add_name(page, "4", "Drawn one")
    add_name(page, "1", "Drawn two")
    save(page, tmp_path / "review.csv")
    assert "--model" not in run_shown(page, "identify", tmp_path)
    assert {row["latitude"] for row in read_csv(tmp_path / "inventory.csv")} == {""}
    run_shown(page, "fit", tmp_path)
    labels = barkid.info(tmp_path / "my.barkid").labels
    assert {it.label: it.photos for it in labels} == {"Drawn one": 1, "Drawn two": 2}


def test_powershell_takes_a_quoted_name_as_text():
    assert quote_for_powershell("plot-1/t.2") == "plot-1/t.2"
    assert quote_for_powershell("Kim's $x \u2019;") == "'Kim''s $x \u2019\u2019;'"


def test_correcting_a_misspelling_frees_the_filter(page, report):
    visit(page, report)
    add_name(page, "4", "Mangifera indca")
    press(page.locator("#counts"), "Mangifera indca")
    expect(page.locator(".tree")).to_have_count(1)
    type_name(page, "4", MANGO)
    expect(page.locator(".tree")).to_have_count(4)
    card(page, "3").get_by_role("textbox").fill("indca")
    expect(card(page, "3").locator(".matches button")).to_have_count(0)


def test_the_map_follows_filters_zooms_and_sets_a_far_point_aside(page, long_report):
    visit(page, long_report)
    expect_dots(page, 45)
    assert len(set(dots(page))) == 45
    expect(page.locator("#map-note")).to_contain_text("1 tree is outside this view")
    page.get_by_label("Zoom the map in").click()
    assert 20 < len(dots(page)) < 30
    press(page, "Show every position")
    expect_dots(page, 46)

    page.get_by_label("Search").fill("photos/3")
    expect_dots(page, 10)
    press(page, "Show every position")
    expect_dots(page, 11)
    x, y = max(dots(page))
    page.locator("#map").click(position={"x": x, "y": y})
    expect(current(page)).to_have_text("n39")
    expect(current(page)).to_be_in_viewport()


@on_a_phone
def test_doubtful_trees_come_first_and_can_be_filtered_and_searched(page, report):
    visit(page, report)
    names = page.locator(".tree .name")
    expect(names.first).to_have_text("4")
    expect(page.locator("#strays")).to_contain_text("roll/t2/2b.jpg")
    expect(card(page, "4").locator(".choices button")).to_have_count(3)
    for search, found in {"নদীর": ["=2"], "অশ্বত্থ": ["3"], "no such tree": []}.items():
        page.get_by_label("Search").fill(search)
        expect(names).to_have_text(found)
    press(page, "Show all trees")
    press(page.locator("#counts"), "Sacred fig")
    expect(names).to_have_text(["3"])
    press(page.locator("#counts"), "Sacred fig")
    page.get_by_label("Show").select_option("doubtful")
    type_name(page, "4", "Coconut")
    expect(names).to_have_text(["4"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_users_text_stays_text_and_their_columns_are_kept(page, roll, model, tmp_path):
    text = f"tree,path,survey_id,=notes\n=2,2a.jpg,2027-A,{HOSTILE}\n"
    visit(page, make_report(roll, write_text(tmp_path / "trees.csv", text), model))
    add_name(page, "=2", '=HYPERLINK("<b>x</b>")')
    expect(card(page, "=2")).to_contain_text(HOSTILE)
    expect(page.locator(".tree b")).to_have_count(0)
    [row] = read_csv(save(page, tmp_path / "review.csv"))
    assert list(row) == [
        *("tree", "path", "confirmed_species", "model_species", "recorded_species", "latitude"),
        *("longitude", "occurrence_id", "table_survey_id", "'=notes", "taken_at"),
        *("confirmed_at", "survey_id"),
    ]
    assert (row["tree"], row["table_survey_id"]) == ("'=2", "2027-A")
    assert row["confirmed_species"] == '\'=HYPERLINK("<b>x</b>")'


def test_the_report_holds_no_absolute_path_and_its_thumbnails_no_exif(report, fitted, tmp_path):
    html = report.read_text(encoding="utf-8")
    assert tmp_path.name not in html and fitted.parent.name not in html
    assert f"Copy the model, <code>{fitted.name}</code>" in html
    thumbnails = re.findall(r"data:image/jpeg;base64,([\w+/=]+)", html)
    assert len(thumbnails) == 5
    assert not any(Image.open(io.BytesIO(base64.b64decode(it))).getexif() for it in thumbnails)


def test_a_report_without_positions_has_none_in_its_paths_or_commands(roll, model, tmp_path):
    photos = roll.rename(tmp_path / "plot 25.74391,89.27521")
    save_photo(drawn("stringy", 0, 0), photos / "t4/4a.jpg", (25.74391, 89.27521))
    options = SurveyOptions(trees="folders", positions="none")
    barkid.write_survey(photos, tmp_path / "report.html", options, model=model)
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "withheld" in html and "25.7439" not in html
