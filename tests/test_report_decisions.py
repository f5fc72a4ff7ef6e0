"""A decision lasts through new reports of its survey, and never crosses to another."""

import json
import os
import shutil
from datetime import datetime, timedelta

import pytest
from PIL import Image
from playwright.sync_api import expect
from review_support import (
    CLUSTER_FIG,
    MANGO,
    SACRED_FIG,
    card,
    confirmed,
    edit,
    make_report,
    press,
    reload,
    save,
    type_name,
    visit,
    watched_page,
)
from support import read_csv, write_text

from barkid.photos.drawn import save_photo

TABLE = "tree,path,occurrence_id\n1,1a.jpg,plot-1\n1,1b.jpg,\n2,2a.jpg,\n5,missing.jpg,\n"
# What barkid 0.1.0 gives as the occurrence id of a tree t1 whose first photo is FORMER_PHOTO.
FORMER_PHOTO = Image.new("RGB", (300, 300), (120, 90, 60))
FORMER_ID = "urn:uuid:f23c696d-77a2-50db-8b5f-1090a1d6285e"

page = pytest.fixture(watched_page)


@pytest.fixture
def other_roll(sure_photos, tmp_path):
    """Other photos under the same names."""
    (folder := tmp_path / "other" / "roll").mkdir(parents=True)
    for name, photo in zip(("1a", "1b", "2a"), sure_photos["ringed"], strict=False):
        shutil.copy(photo, folder / f"{name}.jpg")
    return folder


def conflicts(page):
    return page.locator(".tree:has(.conflict) .name")


def keep_former(page, report, decisions):
    """In the form in which the report of barkid 0.1.0 wrote them."""
    visit(page, report)
    for identifier, decision in decisions.items():
        entry = [f"barkid-review:{identifier}", json.dumps(decision)]
        page.evaluate("([key, text]) => localStorage.setItem(key, text)", entry)
    reload(page)


def test_decisions_belong_to_one_survey(page, roll, other_roll, model):
    reports = [
        make_report(it, write_text(it.parent / "trees.csv", TABLE), model)
        for it in (roll, other_roll)
    ]
    visit(page, reports[0])
    type_name(page, "5", MANGO)
    type_name(page, "1", MANGO)
    visit(page, reports[1])
    assert confirmed(page) == {}
    expect(conflicts(page)).to_have_count(0)
    type_name(page, "5", SACRED_FIG)
    visit(page, reports[0])
    assert confirmed(page) == {"1": MANGO, "5": MANGO}


def test_a_folder_that_is_filled_with_other_work_inherits_no_name(page, roll, other_roll, model):
    table = write_text(roll.parent / "trees.csv", TABLE)
    visit(page, make_report(roll, table, model))
    type_name(page, "5", MANGO)
    type_name(page, "1", MANGO)
    shutil.rmtree(roll)
    visit(page, make_report(other_roll.rename(roll), table, model))
    assert confirmed(page) == {}
    expect(conflicts(page)).to_have_count(2)
    page.once("dialog", lambda it: it.accept())
    press(page, "Keep all as shown")
    reload(page)
    expect(page.locator("#totals")).to_contain_text("0 confirmed")
    expect(conflicts(page)).to_have_count(0)


def test_a_moved_survey_is_offered_its_names(page, roll, model, tmp_path):
    visit(page, make_report(roll, "folders", model))
    type_name(page, "t1", MANGO)
    type_name(page, "t2", SACRED_FIG)
    visit(page, make_report(roll.rename(tmp_path / "moved"), "folders", model))
    expect(page.locator("#conflicts")).to_contain_text("2 trees have a conflict")
    assert confirmed(page) == {}
    page.once("dialog", lambda it: it.accept())
    press(page, "Use the earlier names for 2")
    assert confirmed(page) == {"t1": MANGO, "t2": SACRED_FIG}


def test_decisions_outlast_deleted_photos_new_trees_and_another_model(page, roll, model):
    visit(page, make_report(roll, "folders", model))
    for tree in ("t1", "t2", "t3"):
        type_name(page, tree, SACRED_FIG)
    (roll / "t1/1a.jpg").unlink()
    (roll / "t2").rename(roll / "t2 by the gate")
    shutil.rmtree(roll / "t3")
    save_photo(FORMER_PHOTO, roll / "t0/new.jpg")
    visit(page, make_report(roll, "folders", None, "second.html"))
    assert confirmed(page) == {"t1": SACRED_FIG, "t2 by the gate": SACRED_FIG}
    expect(conflicts(page)).to_have_count(0)
    expect(page.locator("#orphans")).to_contain_text(f"t3: {SACRED_FIG}")


def test_a_burst_keeps_its_name_when_the_photo_that_named_it_goes(
    page, sure_photos, model, tmp_path
):
    for number, photo in enumerate(sure_photos["furrowed"][:2]):
        taken_at = datetime(2026, 3, 14, 9) + timedelta(seconds=5 * number)
        save_photo(Image.open(photo), tmp_path / f"roll/{number}.jpg", taken_at=taken_at)
    visit(page, make_report(tmp_path / "roll", "bursts", model))
    type_name(page, "burst 0.jpg", SACRED_FIG)
    (tmp_path / "roll/0.jpg").unlink()
    visit(page, make_report(tmp_path / "roll", "bursts", model))
    assert confirmed(page) == {"burst 1.jpg": SACRED_FIG}


def test_a_report_of_the_saved_table_keeps_what_was_decided_since(page, roll, model, tmp_path):
    table = write_text(tmp_path / "trees.csv", TABLE)
    visit(page, make_report(roll, table, model))
    type_name(page, "1", MANGO)
    type_name(page, "2", MANGO)
    first = save(page, tmp_path / "review.csv")
    type_name(page, "1", SACRED_FIG)
    press(card(page, "2"), "Remove name")
    type_name(page, "5", CLUSTER_FIG)

    for source in (first, edit(table, "5,", "6,3a.jpg,\n5,")):
        visit(page, make_report(roll, source, model))
        expect(conflicts(page)).to_have_count(0)
        expect(page.locator("#unsaved")).to_contain_text("3 changes")
        assert confirmed(page) == {"1": SACRED_FIG, "5": CLUSTER_FIG}


@pytest.mark.parametrize("new_name", [SACRED_FIG, ""], ids=["corrected", "cleared"])
def test_a_table_edited_later_wins_and_the_conflict_shows(page, roll, model, tmp_path, new_name):
    visit(page, make_report(roll, "folders", model))
    type_name(page, "t1", "Cocos")
    type_name(page, "t2", MANGO)
    table = edit(save(page, tmp_path / "review.csv"), "Cocos", new_name)
    edited = {"t2": MANGO} | ({"t1": new_name} if new_name else {})
    for _ in range(2):  # Saving with the conflict open must not settle it.
        visit(page, make_report(roll, table, model))
        expect(conflicts(page)).to_have_text(["t1"])
        expect(page.get_by_role("button", name="1 conflict")).to_be_in_viewport()
        assert confirmed(page) == edited
        save(page, table)

    press(card(page, "t1"), "Use “Cocos”")
    reload(page)
    assert confirmed(page) == {"t1": "Cocos", "t2": MANGO}
    expect(conflicts(page)).to_have_count(0)
    press(card(page, "t1"), "Undo")
    assert confirmed(page) == edited


def test_a_decision_made_after_the_edit_wins_and_the_conflict_shows(page, roll, model, tmp_path):
    table = write_text(tmp_path / "t.csv", "tree,path,confirmed_species\n1,1a.jpg,Cocos\n")
    os.utime(table, (1e9, 1e9))
    visit(page, make_report(roll, table, model))
    os.utime(edit(table, "Cocos", "Sacred fig"), (1.1e9, 1.1e9))
    type_name(page, "1", MANGO)
    visit(page, make_report(roll, table, model))
    expect(card(page, "1")).to_contain_text(f"The table has “{SACRED_FIG}”")
    assert confirmed(page) == {"1": MANGO}
    press(card(page, "1"), f"Keep “{MANGO}”")
    reload(page)
    assert confirmed(page) == {"1": MANGO}
    expect(conflicts(page)).to_have_count(0)


def test_a_name_that_the_table_once_had_does_not_come_back(page, roll, model, tmp_path):
    table = write_text(tmp_path / "t.csv", "tree,path,confirmed_species\n1,1a.jpg,\n")
    visit(page, make_report(roll, table, model))
    type_name(page, "1", MANGO)
    visit(page, make_report(roll, edit(table, ".jpg,", ".jpg,mango"), model))
    expect(page.locator("#unsaved")).to_be_empty()
    visit(page, make_report(roll, edit(table, "mango", ""), model))
    expect(conflicts(page)).to_have_text(["1"])
    assert confirmed(page) == {}


def test_a_colleagues_table_is_dated_by_its_decisions(page, browser, roll, model, tmp_path):
    report = make_report(roll, "folders", model)
    with browser.new_context() as elsewhere:
        colleague = elsewhere.new_page()
        visit(page, report)
        visit(colleague, report)
        type_name(colleague, "t1", SACRED_FIG)
        type_name(page, "t1", MANGO)
        type_name(page, "t2", MANGO)
        type_name(colleague, "t2", SACRED_FIG)
        table = save(colleague, tmp_path / "theirs.csv")
    visit(page, make_report(roll, table, model))
    expect(conflicts(page)).to_have_count(2)
    assert confirmed(page) == {"t1": MANGO, "t2": SACRED_FIG}
    times = {row["tree"]: row["confirmed_at"] for row in read_csv(table)}
    assert datetime.fromisoformat(times["t1"]) < datetime.fromisoformat(times["t2"])


def test_a_full_browser_forgets_only_other_surveys_saved_decisions(page, roll, other_roll, model):
    earlier = make_report(roll, "folders", model)
    visit(page, earlier)
    type_name(page, "t1", MANGO)
    type_name(page, "t2", MANGO)
    save(page, roll.parent / "review.csv")
    type_name(page, "t2", SACRED_FIG)
    visit(page, make_report(other_roll, None, model))
    page.evaluate("""() => {
      for (let size = 2 ** 23; size >= 1; size /= 2) {
        try { localStorage.filler = (localStorage.filler ?? "") + "x".repeat(size); } catch {}
      }
    }""")
    type_name(page, "1a.jpg", MANGO)
    page.once("dialog", lambda it: it.accept())
    press(page, "Make room")
    expect(page.get_by_role("alert")).to_have_count(0)
    reload(page)
    assert confirmed(page) == {"1a.jpg": MANGO}
    visit(page, earlier)
    assert confirmed(page) == {"t2": SACRED_FIG}


def test_a_former_decision_is_adopted_where_a_photo_proves_the_tree(page, model, tmp_path):
    (tmp_path / "roll/t1").mkdir(parents=True)
    FORMER_PHOTO.save(tmp_path / "roll/t1/a.bmp")
    report = make_report(tmp_path / "roll", "folders", model)
    keep_former(page, report, {FORMER_ID: {"name": "mango", "replaces": None, "saved": False}})
    expect(page.locator("#unsaved")).to_contain_text("1 change")
    assert confirmed(page) == {"t1": MANGO}
    press(card(page, "t1"), "Undo")
    reload(page)
    assert confirmed(page) == {}

    keep_former(page, report, {FORMER_ID: {"name": "Sal", "replaces": None, "saved": False}})
    expect(card(page, "t1")).to_contain_text("You chose “Sal”")


def test_other_former_decisions_are_offered_and_left_in_place(page, roll, model, tmp_path):
    report = make_report(roll, write_text(tmp_path / "trees.csv", TABLE), model)
    visit(page, report)
    ids = {row["tree"]: row["occurrence_id"] for row in read_csv(save(page, tmp_path / "r.csv"))}
    former = {
        ids["1"]: {"name": "Shorea robusta", "replaces": None, "saved": False},
        ids["2"]: {"name": "dead tree", "replaces": None, "saved": False},
        ids["5"]: {"name": MANGO, "replaces": None, "saved": True},
        "damaged": "{",
    }
    keep_former(page, report, former)
    expect(conflicts(page)).to_have_count(3)
    expect(card(page, "2").get_by_role("button", name="Use “dead tree”")).to_have_count(0)
    assert confirmed(page) == {}
    press(card(page, "1"), "Use “Shorea robusta”")
    press(card(page, "5"), "Keep it without a name")
    reload(page)
    expect(conflicts(page)).to_have_text(["2"])
    assert confirmed(page) == {"1": "Shorea robusta"}
    stored = page.evaluate("key => localStorage[key]", f"barkid-review:{ids['5']}")
    assert json.loads(stored) == former[ids["5"]]
