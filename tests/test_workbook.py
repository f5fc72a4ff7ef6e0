"""The workbook and KML, as other programs read them, and as barkid reads the workbook back."""

import csv
import io
import os
import shutil
import subprocess
from datetime import date, datetime
from math import pi
from xml.etree import ElementTree

import openpyxl
import pyogrio
import pytest
from pytest import approx
from support import Notes, read_csv, run, write_text

import barkid
from barkid import OutputError, SurveyOptions
from barkid.inventory.read import read_labelled
from barkid.survey.cell_types import clock_time, typed_column
from barkid.survey.xlsx import MAX_ROWS, Sheet, write_xlsx

MANGO, CLUSTER_FIG, SACRED_FIG = "Mangifera indica", "Ficus racemosa", "Ficus religiosa"
AWKWARD = ["=1+1", "<r>&amp;</r>", "http://example.org/a", "bell\x07 আম"]
KML = {"": "http://www.opengis.net/kml/2.2"}


@pytest.fixture
def sheet(roll, tmp_path):
    """Two plots with trees, and an empty one. The last tree's photo is missing."""
    return write_text(
        tmp_path / "sheet.csv",
        "plot,tree,photo,dbh_cm,species,confirmed_species,lat,lon,date,name,notes\n"
        f"01,007,1a.jpg,20,,,25.7441,89.2755,2026-03-14,3,{AWKWARD[0]}\n"
        f"01,8,2a.jpg,10; 20,Mango,,25.7442,89.2756,2026-03-14,3,{AWKWARD[1]}\n"
        f"02,9,3a.jpg,40.5,,Teak & <b>,25.7451,89.2765,2026-03-15,4,{AWKWARD[2]}\n"
        f"02,10,gone.jpg,,,dead,,,2026-03-15,4,{AWKWARD[3]}\n"
        "03,,,,,,,,,,\n",
    )


@pytest.fixture
def write(roll, model, tmp_path):
    def write(trees, name="inventory.xlsx", notes=None, **options):
        survey = SurveyOptions(trees=trees, **options)
        barkid.write_survey(roll, tmp_path / name, survey, model=model, progress=notes or Notes())
        return tmp_path / name

    return write


def read_book(path):
    """Each sheet's rows, by its header."""
    sheets = {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}
    return {
        name: [dict(zip(header, row, strict=True)) for row in rows]
        for name, (header, *rows) in sheets.items()
    }


def column(rows, key):
    return [row[key] for row in rows]


def in_libreoffice(book, folder):
    """Each sheet's rows as LibreOffice shows them."""
    if not shutil.which("soffice"):
        assert not os.environ.get("CI"), "CI must have LibreOffice"
        pytest.skip("no LibreOffice on PATH")
    every_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", every_sheet, book]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
    return {it.stem.rpartition("-")[2]: read_csv(it) for it in folder.glob(f"{book.stem}-*.csv")}


def test_the_workbook_counts_every_tree_under_the_name_that_its_row_has(write, sheet):
    notes = Notes()
    book = read_book(write(sheet, plot_area=500, notes=notes))
    assert list(book) == ["Trees", "Species", "Plots", "Diameters", "About"]
    fixed = "species stems basal_area_m2 stems_per_ha basal_area_m2_per_ha importance_value"
    assert list(book["Species"][0])[:6] == fixed.split()
    assert column(book["Trees"], "species") == [MANGO, CLUSTER_FIG, "Teak & <b>", None]
    stems = {row["species"]: row["stems"] for row in book["Species"]}
    assert stems == {"Teak & <b>": 1, CLUSTER_FIG: 2, MANGO: 1, "(no name)": 1, "Total": 5}
    assert column(book["Plots"], "plot") == ["01", "02", "03", "Total"]
    assert column(book["Plots"], "stems_per_ha") == approx([60, 40, 0, 100 / 3])
    assert column(book["Plots"], "stems_named_by_person") == [0, 1, 0, 1]

    about = " ".join(filter(None, column(book["About"], "text")))
    for caution in ("1 tree has no diameter", "1 with another name from the model", '"dead"'):
        assert caution in about
        assert caution in notes.text


def test_numbers_and_dates_are_typed_and_text_is_text(write, sheet):
    path = write(sheet)
    trees = read_book(path)["Trees"]
    assert column(trees, "tree") == ["007", "8", "9", "10"]
    assert column(trees, "dbh_cm") == [20, "10; 20", 40.5, None]
    assert column(trees, "stem_count") == [1, 2, 1, 1]
    assert trees[1]["tree_basal_area_m2"] == approx(0.0125 * pi)
    assert (trees[0]["name"], trees[0]["latitude"]) == (3, 25.7441)
    assert trees[0]["date"] == trees[0]["taken_at"] == datetime(2026, 3, 14)
    assert column(trees, "notes")[:3] == AWKWARD[:3]
    for worksheet in openpyxl.load_workbook(path):
        assert worksheet.freeze_panes.endswith("2")
        cells = [cell for row in worksheet for cell in row]
        assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


@pytest.mark.slow
def test_libreoffice_opens_it(write, sheet, tmp_path):
    book = in_libreoffice(write(sheet, plot_area=500), tmp_path)
    assert set(book) == {"Trees", "Species", "Plots", "Diameters", "About"}
    assert column(book["Trees"], "notes") == AWKWARD
    assert (book["Trees"][0]["tree"], book["Trees"][0]["date"]) == ("007", "2026-03-14")
    assert column(book["Plots"], "stems_per_ha") == ["60.0", "40.0", "0.0", "33.3"]


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("count", ["12", " -3.50", "NA", ""], [12, -3.5, "NA", ""]),
        ("height_m", ["12,5", "9", "broken"], [12.5, 9, "broken"]),
        ("visited", ["2026-03-14"], [date(2026, 3, 14)]),
        ("visited", ["2026-03-14T09:30"], [datetime(2026, 3, 14, 9, 30)]),
        ("Plot No", ["1", "2"], None),
        ("code", ["12", "007"], None),
        ("section", ["1.1", "1.10"], None),
        ("phone", ["+8801700000"], None),
        ("barcode", ["1234567890123456789"], None),
        ("sample", ["1E5", "nan", "১২"], None),
        ("dbh", ["12,15"], None),
        ("visited", ["2026-02-30"], None),
        ("visited", ["01/02/2026"], None),
        ("confirmed_at", ["2026-03-14T09:30:00.000Z"], None),
    ],
)
def test_a_cell_becomes_a_number_or_a_date_only_if_nothing_is_lost(name, cells, values):
    assert typed_column(name, cells, None) == (values or cells)


def test_a_photos_time_is_that_of_the_cameras_clock():
    assert clock_time("2026-03-14T09:30:05+06:00") == datetime(2026, 3, 14, 9, 30, 5)
    assert clock_time("0001-01-01T00:00:00") == "0001-01-01T00:00:00"


def test_what_excel_cannot_hold_is_refused_and_never_cut_short(write, roll, tmp_path):
    long = write_text(tmp_path / "long.csv", f"tree,photo,notes\nt1,1a.jpg,{'x' * 32_768}\n")
    with pytest.raises(OutputError, match="notes of t1 would have 32,768 characters"):
        write(long)
    assert not (tmp_path / "inventory.xlsx").exists()
    with pytest.raises(OutputError, match="1,048,576 rows"):
        write_xlsx(io.BytesIO(), [Sheet("Trees", ["a"], [()] * MAX_ROWS, [None])], "", "Trees")
    with pytest.raises(OutputError, match=r"--output NAME\.xlsx"):
        barkid.write_survey(roll, io.BytesIO(), format="xlsx")


def test_a_corrected_workbook_can_be_given_back(write, sheet, tmp_path):
    first = write(sheet, plot_area=500)
    again = write(first, "again.xlsx", plot_area=500)
    assert read_book(again) == read_book(first)

    book = openpyxl.load_workbook(first)
    header = [cell.value for cell in book["Trees"][1]]
    book["Trees"].cell(3, header.index("confirmed_species") + 1, "Mango")
    book.save(first)
    corrected = read_book(write(first, "corrected.xlsx", plot_area=500))
    assert {row["species"]: row["stems"] for row in corrected["Species"]}[MANGO] == 3
    assert column(corrected["Plots"], "stems_named_by_person") == [2, 1, 0, 3]
    taught = read_labelled(first, None, Notes())
    assert list(map(taught.label_of, taught.trees)) == [None, "Mango", "Teak & <b>", None]


def test_each_survey_has_its_own_rows_and_total(write, roll, tmp_path):
    table = write_text(
        tmp_path / "two.csv",
        "survey,plot,plot_area_m2,tree,photo,dbh_cm\n"
        "2021,1,100,1,1a.jpg,10\n2026,1,200,1,1b.jpg,20\n2026,1,200,2,2a.jpg,20\n",
    )
    book = read_book(write(table))
    assert column(book["Trees"], "survey") == ["2021", "2026", "2026"]
    assert list(book["Species"][0])[5:7] == ["importance_value", "survey"]
    for name in ("Species", "Plots", "Diameters"):
        totals = [row for row in book[name] if "Total" in row.values()]
        assert [(it["survey"], it["stems"]) for it in totals] == [("2021", 1), ("2026", 2)]
        assert column(totals, "stems_per_ha") == approx([100, 100])


def test_gdal_reads_the_kml_and_each_species_has_a_colour(write, sheet):
    notes = Notes()
    path = write(sheet, "trees.kml", notes)
    meta, _, points, fields = pyogrio.raw.read(path)
    assert list(fields[list(meta["fields"]).index("Name")])[:3] == ["007", "8", "9"]
    assert "table_name" in meta["fields"]
    assert sum(point is not None for point in points) == 3
    bounds = pyogrio.read_info(path, force_total_bounds=True)["total_bounds"]
    assert bounds == approx((89.2755, 25.7441, 89.2765, 25.7451))
    assert "1 tree has no position" in notes.text

    document = ElementTree.parse(path).find("Document", KML)
    styles = document.findall("Style", KML)
    colours = {f"#{it.get('id')}": it.findtext("IconStyle/color", None, KML) for it in styles}
    marks = document.findall("Placemark", KML)
    used = [colours[it.findtext("styleUrl", None, KML)] for it in marks]
    assert used == ["ff009fe6", "ffb27200", "ff739e00", "ff9a9a9a"]
    written = [it.findtext(".//SimpleData[@name='notes']", None, KML) for it in marks]
    assert written == [*AWKWARD[:3], "bell\\x07 আম"]
    assert "<i>Teak &amp; &lt;b&gt;</i>, named by a person" in marks[2].findtext(
        "description", None, KML
    )


def test_no_positions_leaves_none_in_either_format(write, roll, tmp_path):
    table = write_text(
        tmp_path / "secret.csv",
        "plot,tree,photo,dbh_cm,confirmed_species,lat,lon,notes\n"
        "N25.7441 E89.2755,1,1a.jpg,20,unknown at 25.7441,25.7441,89.2755,by the well\n"
        "N25.7442 E89.2756,,,,,,,\n",
    )
    book = read_book(write(table, positions="none", plot_area=500))
    assert column(book["Plots"], "stems") == [1, 0, 1]
    for text in (str(book), write(table, "trees.kml", positions="none").read_text("utf-8")):
        assert not any(secret in text for secret in ("25.744", "89.275", "well"))


def test_one_command_makes_the_workbook_of_400_photos_and_a_sheet_of_ranges(shared, tmp_path):
    (camera := tmp_path / "DCIM").mkdir()
    folders = sorted(it for it in (shared / "data/barkvn50").iterdir() if it.is_dir())[:8]
    rows = [["Plot", "Tree", "Photos", "Girth (cm)"]]
    for tree in range(80):
        first = 1001 + 5 * tree
        for number, photo in enumerate(sorted(folders[tree % 8].iterdir())[tree : tree + 5], first):
            shutil.copy(photo, camera / f"IMG_{number}.JPG")
        rows.append([tree // 10 + 1, tree % 10 + 1, f"{first}-{first + 4}", 50 + tree])
    with (tmp_path / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)

    options = ["--trees", "sheet.csv", "--plot-area", 500, "--output", "inventory.xlsx"]
    run("identify", "DCIM", *options, cwd=tmp_path)
    book = read_book(tmp_path / "inventory.xlsx")
    assert [row["photos"].count("IMG_") for row in book["Trees"]] == [5] * 80
    *species, total = book["Species"]
    assert (total["stems"], total["stems_per_ha"]) == (80, approx(200))
    basal_area = sum((girth / 100) ** 2 / (4 * pi) for girth in range(50, 130))
    assert total["basal_area_m2"] == approx(basal_area)
    assert 6 <= len(species) <= 9
