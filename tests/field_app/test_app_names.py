"""Naming a tree, and what else is typed for it."""

import pytest
from phone import first_format_tree, rows_of, trees_of
from playwright.sync_api import expect
from support import write_text

import barkid


def test_half_a_word_is_kept_but_is_no_name(collecting, photo):
    with collecting() as phone:
        phone.start_tree(1, photo)
        for fragment in ("hev", "sho"):
            phone.search_species(fragment)
            phone.page.keyboard.press("Enter")
            phone.page.keyboard.press("Enter")
        (tree,) = trees_of(phone.export())
    assert (tree.confirmed_species, tree.columns["typed_but_not_confirmed"]) == (None, "sho")


def test_a_new_name_takes_two_steps_and_is_offered_from_then_on(collecting, photo):
    with collecting() as phone:
        phone.start_tree(1, photo)
        phone.search_species("Hevea brasiliensis")
        phone.double_tap("Add a new name")
        assert phone.stored()[0]["confirmed"] == ""
        phone.shoot("new-name")
        phone.tap("as a new species")
        phone.export()
        phone.tap("Remove exported trees")
        phone.start_tree(2)
        phone.search_species("hevea BRASILIENSIS")
        phone.page.keyboard.press("Enter")
        assert [it["confirmed"] for it in phone.stored()] == ["Hevea brasiliensis"]


def test_a_confirmed_name_stays_until_it_is_taken_off(identifying, photo):
    with identifying() as phone:
        phone.start_tree(1, photo)
        name = phone.page.locator("button.choice", has_text="Ficus racemosa")
        phone.tap(name)
        phone.tap(name)
        assert phone.stored()[0]["confirmed"] == "Ficus racemosa"
        phone.double_tap(name)
        phone.page.keyboard.press("Enter")
        phone.agrees = False
        phone.tap("Take the name off")
        assert phone.stored()[0]["confirmed"] == "Ficus racemosa"
        phone.agrees = True
        phone.tap("Take the name off")
        phone.sees("Identified: Ficus racemosa")
        assert phone.stored()[0]["confirmed"] == ""


def test_a_search_finds_shortlisted_names_and_a_correction_leads(identifying, photo):
    with identifying() as phone:
        phone.start_tree(1, photo)
        phone.search_species("fig")
        expect(phone.page.locator(".matches .choice")).to_have_count(2)
        phone.sees_without_scrolling("Not confirmed yet")
        phone.shoot("search")
        phone.search_species("নারিকেল")
        phone.page.keyboard.press("Enter")
        phone.reload()
        phone.sees("The model said Ficus racemosa")
        phone.sees_without_scrolling("Confirmed: Cocos")
        phone.sees_no("Identified")


def test_a_double_tap_on_the_list_names_nothing(collecting):
    with collecting() as phone:
        phone.store([first_format_tree(number, tag="x") for number in range(1, 7)])
        phone.sees("Ready for offline use")  # Until then, the list may move under the finger.
        for number in (6, 5):
            phone.double_tap(f"{number}. No name yet")
            phone.sees(f"Tree {number}")
            phone.tap("All trees")
        assert {it["revision"] for it in phone.stored()} == {1}


def test_collecting_lists_every_name_with_its_common_name(identifying, fitted, tmp_path):
    own = [f"Shorea {letter * 3}" for letter in "abcdefghijkl"]
    table = write_text(tmp_path / "own.csv", "\n".join(["species", *own]))
    barkid.export(tmp_path / "site", to="web", model=fitted, species=table, replace=True)
    with identifying() as phone:
        phone.tap("Settings")
        phone.page.get_by_label("Only collect").check()
        phone.tap("Done")
        phone.start_tree(1)
        expect(phone.page.locator("button.choice")).to_have_count(len(own) + 4)
        phone.shoot("long-list")
        phone.tap("Coconut")
        assert phone.stored()[0]["confirmed"] == "Cocos"


def test_a_search_or_a_plot_is_no_tree(collecting, photo):
    with collecting() as phone:
        phone.start_tree(1)
        phone.search_species("sho")
        phone.type("Plot", "P8")
        assert phone.stored() == []
        phone.reload()
        phone.add(photo)
        phone.start_tree(2)
        phone.type("Notes", "a slip")
        phone.type("Notes", "")
        phone.tap("All trees")
        phone.sees("left out of exports")
        (row,) = rows_of(phone.export())
        phone.sees("Left out, since nothing is recorded: tree 2")
    assert (row["app_number"], row["plot"]) == ("1", "P8")


@pytest.mark.parametrize(
    ("typed", "centimetres"),
    [
        (["abc", "-5", "0", "3.1.5", "1e3", "31 5", "9999"], [""] * 7),
        (["31,5", " 7 ", ".5", "12.", "৩১.৫"], ["31.5", "7", "0.5", "12", "31.5"]),
    ],
)
def test_only_a_possible_diameter_is_exported_as_one(collecting, typed, centimetres):
    with collecting() as phone:
        phone.store([first_format_tree(at, diameter=it) for at, it in enumerate(typed[1:], 1)])
        phone.start_tree(len(typed))
        phone.type("Diameter", typed[0])
        expect(phone.text("That is not a diameter")).to_have_count(int(not centimetres[0]))
        phone.shoot(f"diameter-{len(typed)}")
        *earlier, last = rows_of(phone.export())
    rows = [last, *earlier]
    assert [it["diameter_cm"] for it in rows] == centimetres
    refused = ["" if number else text for text, number in zip(typed, centimetres, strict=True)]
    assert [it["app_refused_diameter"] for it in rows] == refused


def test_a_long_note_can_be_read(collecting):
    note = "Hollow at the base, and leaning north over the path.\nA hornbill's nest at 12 m."
    with collecting() as phone:
        phone.start_tree(1)
        phone.type("Notes", note)
        fits = "it => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight"
        assert phone.page.get_by_label("Notes").evaluate(fits)
        assert rows_of(phone.export())[0]["notes"] == note


def test_the_second_tap_of_two_leaves_nothing_for_enter_to_press(collecting):
    with collecting() as phone:
        phone.store([first_format_tree(1, tag="x")])
        phone.tap("1. No name yet")
        phone.double_tap("All trees")
        phone.page.keyboard.press("Enter")
        phone.settle()
        expect(phone.page.locator("h1")).to_have_text("barkid: collecting")


def test_a_double_tap_that_leaves_a_field_counts_once(collecting):
    counts_no_taps = "Object.defineProperty(UIEvent.prototype, 'detail', { get: () => 1 })"
    with collecting(counts_no_taps) as phone:
        phone.start_tree(1)
        phone.page.get_by_label("Tag").press_sequentially("12")
        phone.double_tap("All trees")
        expect(phone.page.locator("h1")).to_have_text("barkid: collecting")
