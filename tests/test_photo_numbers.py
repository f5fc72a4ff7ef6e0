"""Camera numbers in a field sheet: ranges, lists and first photos."""

import datetime
import random
from pathlib import Path

import pytest
from support import Notes, read_trees, touch, write_text, write_xlsx

from barkid import DataError, TableOptions
from barkid.inventory.read import read_headers, read_labelled, read_tally_sheet
from barkid.inventory.readers.photo_numbers import CHECK_PHOTOS


def shoot(folder, *spans, name="IMG_{:04}.JPG"):
    touch(folder, *(name.format(it) for first, last in spans for it in range(first, last + 1)))


def sheet(folder, header, *cells):
    rows = "".join(f"{tree}\t{cell}\n" for tree, cell in enumerate(cells, 1))
    return write_text(folder / "sheet.csv", f"tree\t{header}\n{rows}")


def numbers(trees):
    return [
        [int(Path(it.path).stem[-4:]) for it in tree.photos if not it.error]
        for tree in trees.values()
    ]


def doubts(trees):
    return {
        name: text
        for name, tree in trees.items()
        if (text := " ".join(it for it in tree.warnings if it.startswith(CHECK_PHOTOS)))
    }


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    shoot(folder / "day 1", (1, 3), (998, 1015), (9997, 9999))
    return folder


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *(
            (cell, [1008, 1009, 1010])
            for cell in (
                *("1008-1010", "IMG_1008 - IMG_1010", "1008\u20131010", "1008 \u2014 1010"),
                *("img1008-1010", "IMG_1008.JPG-IMG_1010.JPG", "1008 to 1010", "1008..1010"),
                *("1008-10", "1008-010", "#1008-#1010", "day 1/1008-1010", "Day 1\\IMG_1008-10"),
                *("1008,1009,1010", "1008 1009 1010", "1008-9; 1010", "1008, 1009, IMG_1010.JPG"),
                *("IMG_1008.JPG; 1009 & 1010", "IMG_1008-1010.jpg"),
            )
        ),
        ("1001-02, 1007 and 1014-1015", [1001, 1002, 1007, 1014, 1015]),
        ("999-1000", [999, 1000]),
        *((cell, [9998, 9999, 1, 2]) for cell in ("9998-0002", "9998-2", "IMG_9998 - IMG_0002")),
        *((cell, [1003]) for cell in ("1003", "1003.0", "1,003", "1 003", "IMG_1003", "1003-1003")),
    ],
)
def test_a_cell_of_numbers_gives_its_photos(card, tmp_path, cell, expected):
    trees = read_trees(card, sheet(tmp_path, "Photos", cell))
    assert (numbers(trees), doubts(trees)) == ([expected], {})


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("1010-1008", "runs backwards"),
        ("998-02", "runs backwards"),
        ("1001-10005", "9,005 photos"),
        ("9997-8", "could end at 9998 or at 0008"),
        ("1001, 02", "write each number in full"),
        ("1001.1002", "has decimals"),
        ("05-Jan", "is a date"),
        ("1/5/2026", "is a date"),
        ("1001-1003?", "is not a photo's name, a number or a range"),
        ("2001-2003", "no file is numbered 2001-2003"),
        ("DSC_1001-1003", "no file is numbered"),
        ("day 2/1001-1003", "no file is numbered"),
    ],
)
def test_a_doubtful_cell_gives_no_photo_and_says_why(card, tmp_path, cell, reason):
    trees = read_trees(card, sheet(tmp_path, "photo nos", cell, 1015), notes=(notes := Notes()))
    assert numbers(trees) == [[], [1015]]
    assert trees["1"].photos[0].error
    assert reason in doubts(trees)["1"]
    assert f"tree 1: {doubts(trees)['1']}" in notes.text


def test_a_range_that_excel_made_a_date_is_reported(card, tmp_path):
    rows = [["tree", "photos"], [1, datetime.datetime(2026, 1, 3)], [2, 1001]]
    trees = read_trees(card, write_xlsx(tmp_path / "s.xlsx", {"s": rows}))
    assert numbers(trees) == [[], [1001]]
    assert "format the column as text" in doubts(trees)["1"]


def test_overlaps_and_gaps_are_reported(tmp_path):
    shoot(tmp_path, (1001, 1007), (1009, 1012))
    table = sheet(tmp_path, "photos", "1001-1003", "1003-1005", "1007-1009")
    trees = read_trees(tmp_path, table, notes=(notes := Notes()))
    assert numbers(trees) == [[1001, 1002], [1004, 1005], [1007, 1009]]
    assert "overlap with tree 2's, so neither has IMG_1003.JPG" in doubts(trees)["1"]
    assert "overlap with tree 1's" in doubts(trees)["2"]
    assert "no file is numbered 1008" in doubts(trees)["3"]
    assert "Left out 5 photos in no tree's row" in notes.text


def test_the_stems_of_one_tree_may_repeat_its_range(card, tmp_path):
    table = write_text(tmp_path / "s.csv", "tree,photos,dbh_cm\n1,1001-02,20\n1,1001-02,15\n")
    trees = read_trees(card, table)
    assert (numbers(trees), trees["1"].diameters_cm) == ([[1001, 1002]], (20, 15))
    assert not trees["1"].warnings


def test_numbers_that_two_cameras_share_need_a_folder_or_a_prefix(tmp_path):
    shoot(tmp_path / "anna/DCIM", (1001, 1006))
    shoot(tmp_path / "ben", (1002, 1006), name="DSC0{}.jpg")
    cells = ["1001-1002\t", "1003-1004\tAnna", "ben/1003-1004\t", "DSC01005-06\t"]
    trees = read_trees(tmp_path, sheet(tmp_path, "photos\tfolder", *cells))
    assert numbers(trees) == [[], [1003, 1004], [1003, 1004], [1005, 1006]]
    assert [Path(it.photos[0].path).parent.name for it in trees.values()][1:] == [
        *("DCIM", "ben", "ben")
    ]
    assert list(doubts(trees)) == ["1"]
    assert "both DCIM/IMG_1002.JPG and ben/DSC01002.jpg" in doubts(trees)["1"]


def test_each_crews_sheet_means_the_photos_that_it_is_kept_with(tmp_path):
    for crew in ("anna", "ben"):
        shoot(tmp_path / crew, (1, 2))
    trees = read_trees(tmp_path, *(sheet(tmp_path / it, "photos", "1-2") for it in ("anna", "ben")))
    for crew in ("anna", "ben"):
        assert [Path(it.path).parent.name for it in trees[f"{crew}/1"].photos] == [crew] * 2
        assert trees[f"{crew}/1"].survey == crew


def test_a_hyphen_in_a_files_name_makes_no_range(tmp_path):
    touch(tmp_path, "1-3.jpg", "4-6.jpg", "t1.jpg", "t2.jpg", *(f"{it}.jpg" for it in range(1, 7)))
    trees = read_trees(tmp_path, sheet(tmp_path, "path", "1-3.jpg", "4-6", "t1-2.jpg"))
    photos = [(Path(it.path).name, bool(it.error)) for tree in trees.values() for it in tree.photos]
    assert photos == [("1-3.jpg", False), ("4-6.jpg", False), ("t1-2.jpg", True)]


@pytest.mark.parametrize(
    ("names", "cell"),
    [
        (["P1010998.JPG", "P1010999.JPG", "P1011000.JPG"], "998-999"),
        (["IMG-20260314-WA0001.jpg", "IMG-20260314-WA0002.jpg"], "IMG-20260314-WA0001-0002"),
        (["IMG_0001.jpg", "IMG_0002.HEIC", "IMG_0001.HEIC"], "1-2"),
        (["100X/IMG_9999.jpg", "101X/IMG_0001.jpg"], "9999-0001"),
        (
            [f"IMG_20260314_10{it}.jpg" for it in (1559, 1810, 1811)],
            "IMG_20260314_101559 - IMG_20260314_101810",
        ),
    ],
)
def test_other_cameras_names(tmp_path, names, cell):
    touch(tmp_path, *names)
    tree = read_trees(tmp_path, sheet(tmp_path, "photos", cell))["1"]
    assert ([it.path for it in tree.photos], tree.warnings) == (
        [str(tmp_path / it) for it in names[:2]],
        [],
    )


@pytest.mark.parametrize("seed", range(12))
def test_every_way_to_write_a_roll_gives_the_same_trees(tmp_path, seed):
    draw = random.Random(seed)
    counter = iter([*range(draw.choice([5000, 9970]), 10_000), *range(1, 100)])
    truth = [[next(counter) for _ in range(draw.randint(3, 5))] for _ in range(15)]
    shoot(tmp_path, *((it, it) for tree in truth for it in tree))
    draw.shuffle(truth)
    for header, form in (
        ("photos", "{:04}-{:04}"),
        ("Photo from\tPhoto to", "{:04}\t{:04}"),
        ("first photo", "{}"),
        ("first_photo", "IMG_{:04}.JPG"),
    ):
        cells = (form.format(tree[0], tree[-1]) for tree in truth)
        trees = read_trees(tmp_path, sheet(tmp_path, header, *cells))
        assert (numbers(trees), doubts(trees)) == (truth, {}), header


def test_doubts_about_first_photos_are_flagged(tmp_path):
    shoot(tmp_path, (1, 6), (8, 60))
    table = sheet(tmp_path, "start", 1, 4, 7, 10, "", 16, 19, 19, 22)
    trees = read_trees(tmp_path, table, first_photo_column="start", date_column="none")
    assert numbers(trees) == [
        *([1, 2, 3], [4, 5, 6], [8, 9], [*range(10, 16)], [], [16, 17, 18], [], [], [22])
    ]
    found = doubts(trees)
    assert list(found) == ["3", "4", "7", "8", "9"]
    assert "no file is numbered 7" in found["3"]
    assert "may be of two trees" in found["4"]
    assert "overlap" in found["7"]
    assert "nothing shows where those from 22 end" in found["9"]


def test_a_count_of_photos_and_a_forms_first_photo_are_no_numbers(tmp_path):
    shoot(tmp_path, (1, 4))
    table = sheet(tmp_path, "photos\tfirst photo\tsecond photo", "2\tIMG_0001.JPG\tIMG_0003.JPG")
    assert numbers(read_trees(tmp_path, table)) == [[1, 3]]


def test_rows_of_ranges_are_trees_without_a_number(card, tmp_path):
    text = "photos,species,dbh_cm\n1001-1002,Oak,20\n,Oak,30\n1003-1004,Ash,\n"
    table = write_text(tmp_path / "s.csv", text)
    trees = read_trees(card, table)
    assert list(trees) == ["IMG_1001.JPG", "line 3", "IMG_1003.JPG"]
    assert trees["line 3"].diameters_cm == (30,)
    labelled = read_labelled(table, TableOptions(photos=[card]), Notes())
    assert [(it.recorded_species, len(it.photos)) for it in labelled.trees] == [
        ("Oak", 2),
        ("Ash", 2),
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Plot,Girth (cm)\nA,62.8\nB,\nA,31.4\n", ["1", "2"]),
        (
            "Plot,tree,Girth (cm),path\nA,9,62.8,a.jpg\nA,9,62.8,b.jpg\nB,,,\nA,4,31.4,\n",
            ["9", "4"],
        ),
    ],
)
def test_a_sheet_can_be_read_without_photos(tmp_path, text, names):
    inventory = read_tally_sheet(write_text(tmp_path / "s.csv", text), TableOptions(), Notes())
    assert [(it.name, it.photos, round(sum(it.diameters_cm))) for it in inventory.trees] == [
        (names[0], [], 20),
        (names[1], [], 10),
    ]
    assert [plot.name for plot in inventory.empty_plots] == ["B"]


def test_decimal_commas_do_not_divide_a_sheet_with_unknown_headers(tmp_path):
    table = write_text(tmp_path / "s.csv", "Baum;Umfang\n1;1,5\n2;2,5\n")
    assert read_headers(table, TableOptions()) == {"s": ["Baum", "Umfang"]}


def test_the_headers_of_a_refused_sheet_can_be_listed(card, tmp_path):
    table = write_xlsx(
        tmp_path / "s.xlsx", {"Wald": [["Aufnahme"], ["Baum", "Bilder"], [1, "1-2"]]}
    )
    with pytest.raises(DataError, match="no column of photos"):
        read_trees(card, table)
    assert read_headers(table, TableOptions()) == {"Wald": ["Baum", "Bilder"]}
    trees = read_trees(card, table, tree_columns=["Baum"], photo_columns=["Bilder"])
    assert numbers(trees) == [[1, 2]]
