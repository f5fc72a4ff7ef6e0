"""The page of `barkid serve`, on a laptop."""

import shutil

import pytest
from phone import LAPTOP, Phone, rows_of
from PIL import Image
from playwright.sync_api import expect


@pytest.fixture
def laptop(browser, served, tmp_path):
    with Phone(browser, served, tmp_path, **LAPTOP) as laptop:
        yield laptop


def test_dropped_photos_are_named_and_answered_one_by_one(laptop, sure_photos, tmp_path):
    fig, mango = tmp_path / "<b>fig.heic", tmp_path / "আম 1.jpg"
    Image.open(sure_photos["plated"][0]).save(fig, quality=95)
    shutil.copy(sure_photos["furrowed"][0], mango)
    laptop.sees("The model runs on this computer")
    laptop.shoot("home")
    laptop.drop(fig)
    laptop.sees_without_scrolling("Identified: Ficus racemosa")
    laptop.drop(mango, *sure_photos["plated"][1:3])
    laptop.sees_without_scrolling("The photos disagree")
    cards = laptop.page.locator("figure")
    for at, (file, species) in enumerate([(fig, "Ficus racemosa"), (mango, "Mangifera indica")]):
        expect(cards.nth(at)).to_contain_text(file.name + species)
    laptop.tap("Show the evidence")
    expect(laptop.page.locator("canvas:visible")).to_have_count(4)
    assert laptop.page.locator("main").bounding_box()["width"] > 1200
    laptop.shoot("tree")
    laptop.tap(laptop.page.get_by_label(f"Enlarge {mango.name}"))
    expect(laptop.page.get_by_role("dialog")).to_contain_text("Mangifera indica")
    laptop.shoot("viewer")
    laptop.page.keyboard.press("Escape")
    assert [len(it["photos"]) for it in laptop.stored()] == [4]
    assert len(rows_of(laptop.export())) == 4
    laptop.page.goto(laptop.url + "#settings")
    laptop.shoot("settings")
    laptop.page.goto(laptop.url + "docs")
    laptop.sees("POST /api/identify")
    laptop.shoot("api")


def test_a_drop_of_anything_else_is_explained_and_goes_nowhere(laptop, roll, tmp_path):
    (table := tmp_path / "trees.txt").write_text("tree")
    laptop.drop(roll, table)
    laptop.sees("roll is a folder")
    laptop.sees("trees.txt is not a photo")
    assert [it.url for it in laptop.context.pages] == [laptop.url] and laptop.stored() == []


def test_photos_wait_for_a_server_that_is_down(laptop, sure_photos):
    laptop.expects_failed_requests = True
    laptop.start_tree(1, sure_photos["plated"][0])
    laptop.sees("Identified: Ficus racemosa")
    laptop.context.route("**/look?*", lambda route: route.abort())
    laptop.add(sure_photos["furrowed"][0])
    for _ in range(3):  # More often than a photo that can't be read is tried.
        laptop.sees("barkid serve does not answer")
        laptop.sees_no("Identified")
        laptop.reload()
    laptop.sees("1 of 2 photos not read yet")
    laptop.shoot("server-down")
    assert laptop.stored()[0]["answer"] is None
    laptop.context.unroute("**/look?*")
    laptop.sees("The photos disagree")


def test_a_tree_waits_for_the_verdict_on_all_its_photos(laptop, sure_photos):
    laptop.expects_failed_requests = True
    laptop.start_tree(1, sure_photos["plated"][0])
    laptop.context.route("**/classify?*", lambda route: route.abort())
    laptop.add(sure_photos["furrowed"][0])
    laptop.sees("No answer yet")
    assert laptop.stored()[0]["answer"] is None
    laptop.context.unroute("**/classify?*")
    laptop.sees("The photos disagree")
    laptop.tap("All trees")
    laptop.tap("1. No name yet")
    laptop.sees("The photos disagree")
    laptop.tap(laptop.page.get_by_label("Remove this photo").first)
    laptop.sees("Identified: Mangifera indica")


def test_an_answer_from_some_of_the_photos_says_so(laptop, photo, tmp_path):
    (broken := tmp_path / "broken.jpg").write_bytes(b"no picture")
    laptop.start_tree(1, photo, broken)
    laptop.sees("From 1 of 2 photos")
    laptop.sees("Saved, but not read")
