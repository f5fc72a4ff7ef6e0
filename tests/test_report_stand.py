"""The stand tables, histogram and species map of the report, on the screen and on paper."""

import shlex

import openpyxl
import pytest
from playwright.sync_api import expect
from review_support import (
    CLUSTER_FIG,
    MANGO,
    card,
    confirmed_in,
    make_report,
    press,
    reload,
    save,
    type_name,
    visit,
    watched_page,
)
from support import run, write_text

import barkid

page = pytest.fixture(watched_page)


@pytest.fixture
def report(roll, model, tmp_path):
    sheet = write_text(
        tmp_path / "sheet.csv",
        "plot,tree,photo,dbh_cm,confirmed_species,lat,lon\n"
        "A,1,1a.jpg,20,,25.7441,89.2755\n"
        "A,2,2a.jpg,10; 20,,25.7442,89.2756\n"
        "B,3,3a.jpg,40,<b>Teak</b>,25.7444,89.2759\n"
        "C,,,,,,\n",
    )
    return make_report(roll, sheet, model, plot_area=500)


def cells(page, table, line):
    rows = page.locator(f"[data-table={table}] tr")
    return rows.filter(has=page.get_by_role("rowheader", name=line, exact=True)).locator("td")


def test_the_report_shows_the_stand_and_prints_only_that(page, report):
    visit(page, report)
    expect(cells(page, "Species", "<b>Teak</b>").nth(1)).to_have_text("0.126")
    expect(cells(page, "Species", "Total").nth(2)).to_have_text("26.7 ± 17.6")
    expect(cells(page, "Plots", "C").nth(3)).to_have_text("0.0")
    bars = page.locator(".histogram rect")
    expect(bars).to_have_count(4)
    expect(bars.first.locator("title")).to_have_text(f"{CLUSTER_FIG}, 10 to <15 cm: 1 stem")

    species_map = page.locator("#species-map")
    expect(species_map).to_have_attribute("aria-label", "The positions of 3 trees, north up")
    paths = species_map.locator("path")
    colours = paths.evaluate_all("paths => paths.map(it => getComputedStyle(it).stroke)")
    assert len(set(colours)) == 3
    x, y = paths.first.evaluate("it => [it.getBBox().x, it.getBBox().y]")
    species_map.click(position={"x": x, "y": y})
    expect(card(page, "3")).to_have_attribute("aria-current", "true")

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})  # A4, within its margins.
    expect(page.get_by_role("button").filter(visible=True)).to_have_count(0)
    expect(species_map).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 680


def test_tables_that_a_review_outdates_say_so_and_its_command_renews_them(page, report, fitted):
    visit(page, report)
    notice = page.locator("#stand-age")
    expect(notice).not_to_contain_text("out of date")
    type_name(page, "2", "Mango")
    expect(notice).to_contain_text("out of date. They leave out the changes to 1 tree")
    save(page, report.parent / "review.csv")
    reload(page)
    expect(notice).to_contain_text("out of date")

    (report.parent / fitted.name).write_bytes(fitted.read_bytes())
    run(*shlex.split(page.locator("#workbook-command").inner_text())[1:], cwd=report.parent)
    book = openpyxl.load_workbook(report.parent / "inventory.xlsx")
    stems = {row[0]: (row[1], row[3]) for row in book["Species"].values}
    assert stems[MANGO] == (3, pytest.approx(20))  # The empty plot and the area are not lost.

    press(card(page, "2"), "Undo")
    expect(notice).not_to_contain_text("out of date")


def test_two_tables_are_two_surveys_also_after_their_review(page, roll, model, tmp_path):
    first, second = (
        write_text(tmp_path / f"{year}.csv", f"tree,photo,dbh_cm\n1,{photo},{diameter}\n")
        for year, photo, diameter in ((2021, "1a.jpg", 10), (2026, "1b.jpg", 20))
    )
    visit(page, make_report([roll, second], first, model))
    expect(page.locator(".survey-name")).to_have_text(["Survey: 2021", "Survey: 2026"])
    expect(page.locator("#workbook-command")).not_to_contain_text("2026.csv")

    visit(page, make_report(roll, save(page, tmp_path / "review.csv"), model, "again.html"))
    expect(page.locator("[data-table=Species] tfoot td:nth-child(3)")).to_have_text(
        ["0.008", "0.031"]
    )


def test_a_report_of_suggestions_starts_with_the_tree_to_name_next(page, roll, tmp_path):
    names = write_text(
        tmp_path / "names.csv",
        "tree,photo,confirmed_species\n1,1a.jpg,Teak\n2,2a.jpg,not sure\n3,3a.jpg,\n",
    )
    report, options = tmp_path / "report.html", barkid.SurveyOptions(trees=names)
    barkid.write_suggestions(roll, report, options, backbone="builtin")
    visit(page, report)
    expect(page.locator(".tree").first).to_contain_text("ask: 1 · group:")
    expect(page.locator("#workbook-command")).to_contain_text("barkid suggest roll")
    saved = confirmed_in(save(page, tmp_path / "review.csv"))
    assert saved == {"1": "Teak", "2": "not sure"}
