"""Ids, numbers, deletions and failed saves, in one tab and in two."""

from pathlib import Path

from phone import first_format_tree, rows_of, trees_of
from playwright.sync_api import expect

FILLS_UP = """const put = IDBObjectStore.prototype.put;
  IDBObjectStore.prototype.put = function (...values) {
    if (window.isFull) throw new DOMException("", "QuotaExceededError");
    return put.apply(this, values);
  }"""
# As for a tab that the browser has frozen, or one that is quicker than the news.
HEARS_NO_OTHER_TAB = "BroadcastChannel.prototype.postMessage = () => {}"


def test_going_back_to_a_removed_tree_does_not_reuse_its_id(collecting, photo, tmp_path):
    with collecting() as phone:
        phone.start_tree(1, photo)
        phone.export()
        phone.reload()
        phone.tap("Remove exported trees")
        phone.sees("No trees yet")
        phone.page.go_back()
        phone.page.go_back()
        phone.sees("This tree is not here")
        phone.shoot("gone")
        phone.start_tree(2, photo)
        phone.export()
    assert len(trees_of(tmp_path / "exports")) == 2


def test_a_tab_that_lags_does_not_bring_a_removed_tree_back(collecting, photo):
    with collecting(HEARS_NO_OTHER_TAB) as phone:
        phone.start_tree(1, photo)
        lagging = phone.page
        phone.open_tab()
        phone.export()
        phone.tap("Remove exported trees")
        phone.sees("No trees yet")
        phone.page = lagging
        phone.page.set_input_files("#gallery", photo)
        phone.sees("Its tree was removed in another tab")
        phone.sees("Download bark.jpg")
        assert phone.stored() == []


def test_two_tabs_give_two_trees_two_numbers(collecting):
    with collecting(HEARS_NO_OTHER_TAB) as phone:
        tabs = [phone.page, phone.open_tab()]
        for phone.page in tabs:
            phone.start_tree(1)
        for phone.page, tag in zip(tabs, "ab", strict=True):
            phone.type("Tag", tag)
            phone.settle()
        assert [(it["number"], it["tag"]) for it in phone.stored()] == [(1, "a"), (2, "b")]
        phone.sees("Tree 2")


def test_deleting_an_exported_tree_says_what_follows(collecting, photo):
    with collecting() as phone:
        phone.start_tree(1, photo)
        phone.tap("Delete this tree")
        phone.sees("No trees yet")
        phone.start_tree(1, photo)
        (before,) = rows_of(phone.export())
        phone.tap("All trees")
        phone.tap("1. No name yet")
        phone.tap("Delete this tree")
        assert ["survey on the laptop" in it for it in phone.questions] == [False, True]
        (after,) = rows_of(phone.export())
    assert [after[it] for it in ("tree", "entered_at")] == [before["tree"], before["entered_at"]]
    assert after["deleted"] == "yes" and int(after["revision"]) > int(before["revision"])


def test_a_tree_that_changed_after_packing_is_not_removed(collecting):
    with collecting(HEARS_NO_OTHER_TAB) as phone:
        phone.store([tree := first_format_tree(1, tag="a")])
        phone.export()
        exporting = phone.page
        phone.open_tab(f"#tree/{tree['id']}")
        phone.type("Tag", "b")
        phone.settle()
        phone.page = exporting
        phone.tap("Remove exported trees")
        phone.sees("1 tree not yet exported")
        assert [it["tag"] for it in phone.stored()] == ["b"]


def test_a_failed_save_is_shown_until_it_succeeds(collecting, photo):
    with collecting(FILLS_UP) as phone:
        phone.start_tree(1)
        phone.page.evaluate("window.isFull = true")
        phone.page.set_input_files("#gallery", photo)
        phone.type("Notes", "holl")
        phone.type("Notes", "hollow")
        phone.sees("NOT SAVED: 2 changes")
        phone.sees("The storage is full")
        phone.shoot("not-saved")
        with phone.page.expect_download() as rescued:
            phone.tap("Download")
        assert Path(rescued.value.path()).read_bytes() == photo.read_bytes()
        phone.page.goto(phone.url + "#export")
        phone.tap("Save part 1")
        phone.sees("It could not be packed")
        phone.page.evaluate("window.isFull = false")
        phone.tap("Try again")
        expect(phone.page.get_by_role("alert")).to_be_hidden()
        (tree,) = trees_of(phone.save_part())
    assert (len(tree.photos), tree.columns["notes"]) == (1, "hollow")


def test_a_change_of_model_reloads_other_tabs_but_only_once_all_is_saved(collecting):
    with collecting(FILLS_UP) as phone:
        first = phone.page
        phone.start_tree(1)
        first.evaluate("window.isFull = true")
        phone.type("Notes", "hollow")
        phone.tap("All trees")
        phone.sees("NOT SAVED: 1 change")
        with phone.open_tab().expect_event("load"):
            phone.page.evaluate(
                'void import("./phone/opening.js").then((it) => it.opening.close())'
            )
        phone.page = first
        phone.sees("NOT SAVED: 1 change")
        first.evaluate("window.isFull = false")
        with first.expect_event("load"):
            phone.tap("Try again")
        assert [it["notes"] for it in phone.stored()] == ["hollow"]
        assert phone.questions == []


def test_a_full_phone_can_be_exported_and_emptied(collecting, photo):
    with collecting(FILLS_UP) as phone:
        phone.start_tree(1, photo)
        phone.settle()
        phone.page.evaluate("window.isFull = true")
        assert len(trees_of(phone.export())) == 1
        phone.tap("Remove these trees to make room")
        phone.sees("No trees yet")
        phone.page.evaluate("window.isFull = false")
        phone.tap("Try again")
        phone.reload()
        phone.start_tree(2)
