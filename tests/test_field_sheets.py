"""Diameters, plots and surveys, from sheets as crews write them."""

import math
import random

import pytest
from support import Notes, read_csv, touch, write_text, write_xlsx

from barkid import DataError, SurveyOptions, TableOptions, write_survey
from barkid.inventory.diameters import CHECK_DIAMETER, Notation, parse_diameters
from barkid.inventory.occurrence import occurrence_id
from barkid.inventory.options import Purpose
from barkid.inventory.read import read_survey
from barkid.inventory.trees import Plot
from barkid.survey.privacy import for_sharing
from barkid.text import write_csv


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def read(tmp_path, notes):
    """Reads sheets given as text, beside the photos 1.jpg to 9.jpg."""
    touch(tmp_path, *(f"{number}.jpg" for number in range(1, 10)))

    def read_sheets(*tables, **options):
        paths = [
            write_text(tmp_path / f"{name}.csv", it) if isinstance(it, str) else it
            for name, it in zip("abc", tables, strict=False)
        ]
        return read_survey([tmp_path], paths, TableOptions(**options), Purpose.SURVEY, 30, notes)

    return read_sheets


def column(header, *cells):
    return f"tree\tpath\t{header}\n" + "".join(f"{at}\t\t{it}\n" for at, it in enumerate(cells, 1))


def stems(inventory):
    return [tree.diameters_cm for tree in inventory.trees]


def flagged(inventory):
    return [it.name for it in inventory.trees if any(CHECK_DIAMETER in w for w in it.warnings)]


def stand(inventory):
    return [(it.survey, it.plot, it.diameters_cm) for it in inventory.trees], set(inventory.plots)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((it, (31.5,)) for it in ("31.5", "31,5", " 31.5 cm", "315mm", "0,315 m", "৩১.৫", "31½")),
        *((it, (12, 15)) for it in ("12+15", "12; 15", "12/15", "12, 15", "12 15", "12 & 15 cm")),
        *((it, (12.5, 15.25)) for it in ("12,5 + 15,25", "12.5,15.25", "12,5, 15,25")),
        ("12,15,9", (12, 15, 9)),
        ('10"', (25.4,)),
        ("10 1/2 in", (26.67,)),
        *((it, ()) for it in ("", "NA", "0")),
    ],
)
def test_a_cell_gives_its_stems(cell, expected):
    read = parse_diameters(cell)
    assert (read.stems_cm, read.doubt) == (pytest.approx(expected), "")


@pytest.mark.parametrize(
    "cell",
    [
        "12,15",
        "10-20",
        "<5",
        "-9",
        "12x14",
        "dead",
        "31.5?",
        "3150",
        "2026-12-15",
        "1.2.3",
        "1e3",
        "12. 5",
        "12, 5",
    ],
)
def test_a_cell_that_is_not_plain_gives_no_stem_and_says_why(cell):
    read = parse_diameters(cell)
    assert read.stems_cm == ()
    assert read.doubt.startswith(cell)


def test_any_stems_survive_being_written_in_any_unit():
    draw = random.Random(0)
    for _ in range(300):
        unit, per_cm = draw.choice([("cm", 1), ("mm", 10), ("m", 0.01), ("in", 1 / 2.54)])
        is_girth, mark = draw.random() < 0.5, draw.choice(".,")
        truth = [draw.uniform(5, 200) for _ in range(draw.randint(1, 4))]
        written = (f"{it * per_cm * (math.pi if is_girth else 1):.4f}" for it in truth)
        cell = draw.choice(["+", "; ", " / ", " "]).join(written).replace(".", mark)
        read = parse_diameters(cell, Notation(unit, is_girth))
        assert read.stems_cm == pytest.approx(truth, abs=0.01), cell


@pytest.mark.parametrize(
    ("header", "cell", "options"),
    [
        ("DBH (cm)", "25.4", {}),
        ("dbh_mm", "254", {}),
        ("Diameter [m]", "0,254", {}),
        ("dbh_in", "10", {}),
        ("dbh_in_cm", "25.4", {}),
        ("DBH at 1.3 m", "25.4", {}),
        ("DBH (4.5 ft)", "10", {"diameter_unit": "in"}),
        ("Stärke at 1.4 m", "25.4", {"diameter_columns": ["Stärke at 1.4 m"]}),
        ("D1.3, mm", "254", {}),
        ("girth_cm", "79.8", {}),
        ("Circumference (inches)", "31.416", {}),
        ("GBH (m)", "0.798", {}),
        ("dbh", "10", {"diameter_unit": "in"}),
        ("dbh_cm", "25.4", {"diameter_unit": "in"}),
        ("dbh_cm", "10", {"diameter_unit": "in", "diameter_columns": ["dbh_cm"]}),
        ("Umfang (mm)", "798", {"girth_columns": ["Umfang (mm)"]}),
        ("dbh_cm\tgirth_cm", "\t79.8", {}),
        ("dbh_cm\tgirth_cm", "25.4\t80", {}),
        ("dbh_cm\tCBH (m)", "25.4\t6", {}),
    ],
)
def test_the_header_or_an_option_gives_the_unit(read, header, cell, options):
    assert stems(read(column(header, cell), **options)) == [pytest.approx((25.4,), abs=0.01)]


def test_with_no_unit_centimetres_are_taken_only_if_they_are_likely(read, notes):
    assert stems(read(column("dbh", 31, 18))) == [(31,), (18,)]
    assert "dbh has no unit, and is taken as cm" in notes.text
    for cells in ([310, 180], [0.31, 0.18], [50, 60, 70, 300, 410]):
        assert not any(stems(read(column("dbh", *cells))))
    assert notes.text.count("so it was not used") == 3
    with pytest.raises(DataError, match="--diameter-unit takes cm"):
        read(column("dbh", 31), diameter_unit="yards")


@pytest.mark.parametrize(
    ("others", "options", "expected", "is_flagged"),
    [
        (["31,5"], {}, (12.15,), False),
        (["31,5", "20,1", "8,4"], {}, (12.15,), True),
        (["31.5", "10,11,12"], {}, (12, 15), False),
        (["31.5"], {}, (12, 15), True),
        (["31"], {}, (), True),
        (["31"], {"decimal_mark": "comma"}, (12.15,), False),
        (["31"], {"decimal_mark": "point"}, (12, 15), False),
    ],
)
def test_the_rest_of_the_column_says_what_a_comma_is(read, others, options, expected, is_flagged):
    inventory = read(column("dbh_cm", "12,15", *others), **options)
    assert (stems(inventory)[0], flagged(inventory)) == (expected, ["1"] * is_flagged)


def test_implausible_diameters_are_flagged_and_stop_nothing(read, notes):
    inventory = read(column("dbh_cm", 3150, "big", 0.3, 185, *range(15, 35)))
    assert stems(inventory)[:5] == [(), (), (0.3,), (185,), (15,)]
    assert flagged(inventory) == ["1", "2", "3", "4"]
    assert "2 trees was not used: 1 (3150 would be" in notes.text
    assert "2 trees was used, but check it: 3 (0.3 is unusual" in notes.text


def test_a_diameter_and_a_girth_must_agree(read):
    inventory = read(column("dbh_cm\tgirth_cm", "30\t30"))
    assert (stems(inventory), flagged(inventory)) == ([()], ["1"])


def test_stems_in_columns(read, notes):
    inventory = read(column("DBH (mm)\tdbh2\tdbh3", "200\t200\t0", "310\t\t", "100\t?\t"))
    assert stems(inventory) == [(20, 20), (31,), ()]
    calipers = column("dbh1_cm\tdbh2_cm", *(f"{it}\t{it + 1}" for it in range(20, 26)))
    assert stems(read(calipers))[0] == ()
    assert "measured twice" in notes.text
    assert stems(read(calipers, diameter_columns=["dbh1_cm", "dbh2_cm"]))[0] == (20, 21)


@pytest.mark.parametrize(
    ("rows", "expected", "is_flagged"),
    [
        (["1.jpg,20,", "2.jpg,20,", "3.jpg,20,"], (20,), False),
        (["1.jpg,20,", "2.jpg,,"], (20,), False),
        (["1.jpg,20,", ",15,"], (20, 15), False),
        (["1.jpg,20,", "2.jpg,15,"], (20, 15), True),
        (["1.jpg,20,", ",20,"], (20, 20), True),
        (["1.jpg,20,a", "2.jpg,20,a", "3.jpg,20,b"], (20, 20), False),
        (["1.jpg,20,a", "2.jpg,21,a"], (), True),
    ],
)
def test_stems_on_rows(read, rows, expected, is_flagged):
    inventory = read("tree,path,dbh_cm,stem no\n" + "".join(f"7,{row}\n" for row in rows))
    assert (stems(inventory), flagged(inventory)) == ([expected], ["7"] * is_flagged)


def test_a_stem_whose_tree_is_blank_is_reported(read, notes):
    assert stems(read("tree,path,dbh_cm\n1,1.jpg,20\n,,15\n")) == [(20,)]
    assert "Left out 1 row with a diameter" in notes.text
    assert flagged(read("tree,path,dbh_cm\n1,1.jpg,20\n,,15\n2,2.jpg,9\n")) == ["1"]


def test_two_readings_or_two_years_are_not_two_stems(read, notes):
    assert not any(stems(read(column("dbh_cm", *(f"{it}/{it + 1}" for it in range(20, 26))))))
    assert "measured twice" in notes.text
    assert stems(read(column("dbh_15\tdbh_25", "10\t15"))) == [()]
    assert "If dbh_15, dbh_25 holds them" in notes.text


def test_a_unit_may_stand_under_its_header(read):
    assert stems(read("tree,path,dbh\n,,(mm)\n1,1.jpg,85\n")) == [(8.5,)]


TWO_PLOTS = [("", "1", (20,)), ("", "1", (30,)), ("", "2", (25,)), ("", "2", (22,))]


@pytest.mark.parametrize(
    "rows",
    [
        "1,1,1,20|,2,2,30|2,3,3,25|,4,4,22|3,,,",
        "1,,,|,1,1,20|,2,2,30|2,,,|,3,3,25|,4,4,22|3,,,",
        "1,1,1,20|1,2,2,30|1,Total,,50|2,1,3,25|2,2,4,22|Plot 2 total,2,,47|3,,,|Mean,,,24",
        "1,1,1,20|1,2,2,30|2,3,3,25|2,4,4,22|3,,,|Total,4 trees,,97|Measured by the second crew",
        "1,1,1,20|1,2,2,30|2,3,\u2013,25|2,4,4,22|3,\u2013,\u2014,\u2013",
        "1,1,1,20|1,2,2,30|2,3,3,25|2,4,4,22|3,no trees,5,",
        "1,1,1,20|1,2,2,30|2,3,3,25|2,4,4,22|3,,no trees,",
    ],
)
def test_the_habits_of_paper_sheets_add_no_tree_and_lose_none(read, rows):
    inventory = read("plot,tree,photos,dbh_cm\n" + rows.replace("|", "\n"))
    assert stand(inventory) == (TWO_PLOTS, {Plot("1"), Plot("2"), Plot("3")})


def test_a_site_is_filled_down_but_a_forgotten_plot_is_not(read):
    rows = "N,1,1,1.jpg\n,1,2,\n,2,3,\nS,1,4,\n,1,5,\n,2,,\n"
    inventory = read(f"site,plot,tree,path\n{rows}")
    assert [tree.plot for tree in inventory.trees] == ["N/1", "N/1", "N/2", "S/1", "S/1"]
    assert inventory.empty_plots == [Plot("S/2")]
    assert [it.plot for it in read(column("plot", 1, 1, "", "")).trees] == ["1", "1", "", ""]
    by_photo = "plot,tree,path\nA,1,1.jpg\n,1,2.jpg\nA,2,3.jpg\n,2,4.jpg\n,3,5.jpg\n"
    assert [tree.plot for tree in read(by_photo).trees] == ["A", "A", ""]


def test_an_empty_column_of_photos_is_not_called_absent(read):
    with pytest.raises(DataError, match="its column photos is empty"):
        read("tree,photos,dbh_cm\n1,,20\n")


def test_plots_that_may_be_one_are_pointed_out_and_ditto_marks_refused(read, notes):
    read(column("plot", "1", "01"))
    assert "they look alike: 1 and 01" in notes.text
    with pytest.raises(DataError, match="line 3: plot is a ditto mark"):
        read(column("plot", "1", "\u3003"))


def test_first_and_last_files_that_make_no_range_are_two_photos(read, tmp_path):
    touch(tmp_path, "north.jpg", "south.jpg")
    (tree,) = read("tree,first photo,last photo\n1,north.jpg,south.jpg\n").trees
    assert [photo.error for photo in tree.photos] == [None, None]


def test_names_that_only_look_like_totals_are_kept(read):
    assert len(read(column("site", "Total Energies", "SUM")).trees) == 2
    assert len(read("species,tree,photos\nOAK,1,1-2\nSUM,2,3-4\n").trees) == 2


def test_the_tree_before_a_first_photo_that_is_not_found_is_flagged(read):
    trees = read("tree,first photo\n1,1\n2,303\n3,5\n4,8\n").trees
    assert "some may be the next tree's" in trees[0].warnings[0]
    assert not trees[2].warnings


def test_plots_are_told_apart_and_empty_ones_count(read, notes):
    inventory = read(
        "site,plot,plot area (ha),tree,path,species,dbh_cm\n"
        'north,1,"0,04",1,1.jpg,,20\nnorth,1.0,,2,,,21\n'
        "south,1,20 x 25 m,3,2.jpg,,22\nsouth,2,0.04,,,,\nsouth,3,0.04,1,,no trees,\n"
    )
    assert [tree.plot for tree in inventory.trees] == ["north/1", "north/1", "south/1"]
    assert {plot.name: plot.area_m2 for plot in inventory.plots} == {
        "north/1": 400,
        "south/1": 500,
        "south/2": 400,
        "south/3": 400,
    }
    assert "2 plots have no tree, and will count as empty: south/2, south/3" in notes.text


def test_only_a_row_with_nothing_of_a_tree_is_an_empty_plot(read):
    rows = [
        "A,0,,,",
        "A,1,1.jpg,,20",
        "B,0,,,0",
        "C,,,,no trees",
        "D,none,,,",
        "E,1,,,",
        "F,,,none,",
    ]
    inventory = read("plot,tree,path,species,dbh_cm\n" + "\n".join(rows))
    assert [tree.plot for tree in inventory.trees] == [*"AAE"]
    assert [plot.name for plot in inventory.empty_plots] == [*"BCDF"]


@pytest.mark.parametrize(
    ("header", "cells", "area"),
    [
        ("plot_area_m2", ["1,000", ""], 1000),
        ("Plot size (m²)", ["314.159", "314.159"], 314.16),
        ("plot area", ["400", "400"], 400),
        ("plot area in sq m", ["4.005E+02", "400\uff0e5"], 400.5),
        ("plot_area_m2", ["20-30", ""], None),
        ("plot area", ["0.1", "0.1"], 1000),
        ("plot area", ["4", "4"], None),
        ("plot_area_m2", ["400", "100"], None),
        ("plot_area_ha", ["400", "400"], None),
        ("area", ["400", "400"], None),
        ("area (ha)", ["0.04", ""], 400),
        ("area (ha)", ["12.5", "12.5"], None),
        ("plot_area_m2", ["78.500", ""], None),
        ("plot_area_m2", ["10.000", ""], 10_000),
    ],
)
def test_a_plots_area(read, header, cells, area):
    inventory = read(column(f"plot\t{header}", *(f"A\t{cell}" for cell in cells)))
    assert inventory.plots == [Plot("A", "", area)]


def test_areas_with_no_column_of_plots_are_not_dropped_in_silence(read, notes):
    assert read(column("strip\tplot area (m2)", "A\t400")).plots == []
    assert "plot area (m2) was not used, as no column names the plots" in notes.text
    named = read(column("strip\tplot area (m2)", "A\t400"), plot_columns=["strip"])
    assert named.plots == [Plot("A", "", 400)]
    assert len(read(column("dbh_cm", 20), plot_area_column="size").trees) == 1


def test_a_workbook_may_list_its_plots_on_a_sheet_of_their_own(read, tmp_path):
    sheets = {
        "Plots": [["plot", "area (m2)"], [1, 400], [2, 500]],
        "Trees": [["plot", "tree", "path", "dbh_cm"], [1, 1, "1.jpg", 20.5]],
    }
    inventory = read(write_xlsx(tmp_path / "t.xlsx", sheets))
    assert stand(inventory) == ([("", "1", (20.5,))], {Plot("1", "", 400), Plot("2", "", 500)})


def test_a_form_gives_empty_plots_and_the_stems_of_its_repeat_group(read, tmp_path):
    plots = "plot,diameter,plot_area_m2,KEY,ReviewState\nA,20,314,a,\nB,20,314,b,\nC,,,c,rejected\n"
    write_text(tmp_path / "f-tree.csv", "tree,bark,PARENT_KEY,KEY\n1,1.jpg,a,a/t1\n2,,a,a/t2\n")
    write_text(
        tmp_path / "f-stem.csv", "dbh_cm,PARENT_KEY,KEY\n12,a/t1,s1\n12,a/t1,s2\n30,a/t2,s3\n"
    )
    inventory = read(write_text(tmp_path / "f.csv", plots))
    assert stand(inventory) == (
        [("", "A", (12, 12)), ("", "A", (30,))],
        {Plot("A", "", 314), Plot("B", "", 314)},
    )
    assert not flagged(inventory)


def test_a_plot_that_was_submitted_twice_is_pointed_out(read, tmp_path, notes):
    write_text(tmp_path / "f-tree.csv", "tree,bark,PARENT_KEY,KEY\n1,1.jpg,a,a/1\n1,2.jpg,b,b/1\n")
    assert len(read(write_text(tmp_path / "f.csv", "plot,KEY\nA,a\nA,b\n")).trees) == 2
    assert "the same tree numbers in plot A" in notes.text


def census(growth, first_photo=1, **constant):
    rows = (
        [1, tree, f"{tree + first_photo - 1}.jpg", 20 + tree + growth, *constant.values()]
        for tree in (1, 2, 3)
    )
    lines = [["plot", "tree", "path", "dbh_cm", *constant], *rows]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def surveys(inventory):
    assert [it.columns.get("survey", "") for it in inventory.trees] == [
        it.survey for it in inventory.trees
    ]
    return "".join(f"{tree.survey} " for tree in inventory.trees).split()


def test_tables_are_surveys_unless_they_are_said_to_be_one(read, notes):
    inventory = read(census(0), census(0, 4))
    assert surveys(inventory) == [*"aaabbb"]
    assert inventory.plots == [Plot("1", "a"), Plot("1", "b")]
    assert "2 surveys, which are never added up: a, b" in notes.text
    pooled = read(census(0), census(0, 4), one_survey=True)
    assert (surveys(pooled), len(pooled.trees), pooled.plots) == ([], 6, [Plot("1")])
    assert "plots with one name are added up: 1" in notes.text
    assert surveys(read(census(0, survey="x"), census(0, 4, survey="x"))) == [*"xxxxxx"]


def test_several_tables_may_follow_one_option(read, tmp_path):
    read(census(0), census(0, 4))
    first, second = tmp_path / "a.csv", tmp_path / "b.csv"
    inventory = read_survey(
        [tmp_path, second], [first], TableOptions(), Purpose.SURVEY, 30, Notes()
    )
    assert surveys(inventory) == [*"aaabbb"]


def test_a_tree_with_no_photo_is_counted_once_beside_its_correction(read):
    sheet = "plot,tree,photos,dbh_cm\n1,1,1,20\n1,2,,{}\n2,2,{},8\n"
    assert stems(read(sheet.format(30, 77), sheet.format(31, 2))) == [(20,), (31,), (8,)]
    other_crew = "plot,tree,photos,dbh_cm\n1,7,3,20\n1,2,,12\n"
    assert len(read(sheet.format(30, 2), other_crew, one_survey=True).trees) == 5


def test_a_correction_joins_its_survey_but_a_second_census_does_not(read):
    corrected = read(census(0), "tree,path,dbh_cm\n2,2.jpg,40\n")
    assert (surveys(corrected), stems(corrected)) == ([], [(21,), (40,), (23,)])
    again = read(census(0), census(2))
    assert surveys(again) == [*"aaabbb"]
    assert len(set(map(occurrence_id, again.trees))) == 6


@pytest.mark.parametrize(
    ("header", "cells", "names"),
    [
        ("Census", ["I", "II"], ["I", "II"]),
        ("year", [2020, 2025], ["2020", "2025"]),
        ("date", ["2020-12-30", "2025-03-01"], ["2020", "2025"]),
    ],
)
@pytest.mark.parametrize("naming", ["", "plot tree", "{} tree", "{} plot tree"])
def test_a_tree_measured_in_two_years_has_a_row_in_each(read, header, cells, names, naming):
    later = census(2, 4, **{header: cells[1]}).partition("\n")[2]
    inventory = read(
        census(0, **{header: cells[0]}) + later, tree_columns=naming.format(header).split()
    )
    assert surveys(inventory) == [names[0]] * 3 + [names[1]] * 3
    assert stems(inventory) == [(21,), (22,), (23,), (23,), (24,), (25,)]
    assert inventory.plots == [Plot("1", name) for name in names]


def test_years_of_planting_and_later_photos_make_no_survey(read):
    assert surveys(read(column("plot\tyear\tdbh_cm", "1\t1990\t30", "1\t2005\t12"))) == []
    later = census(0, 4, date="2026-10-01").partition("\n")[2]
    inventory = read(census(0, date="2026-01-05") + later)
    assert (surveys(inventory), stems(inventory)) == ([], [(21,), (22,), (23,)])


@pytest.mark.parametrize(
    ("tables", "options"),
    [
        ([column("dbh", 10, "12+4")], {"diameter_unit": "in"}),
        (["tree,path,dbh_cm\n1,1.jpg,20\n1,,20\n1,,15\n"], {}),
        (["tree,path,dbh_cm,date\n1,1.jpg,20,2026-01-01\n1,2.jpg,21,2026-01-09\n"], {}),
        ([column("dbh", 310, 200), column("dbh", *range(20, 30))], {}),
        (
            ["Feld,Fläche,tree,path\nA,0.1,1,1.jpg\nB,0.2,,\nC,,,\n"],
            {"plot_columns": ["Feld"], "plot_area_column": "Fläche", "plot_area_unit": "ha"},
        ),
        ([census(0) + "2,,,\n", census(1, 4) + "3,,,\n"], {}),
        ([column("plot", "A", "", "B", "")], {}),
        ([census(0, Survey="x"), census(1, 4, Survey="y")], {"one_survey": True}),
    ],
)
def test_results_that_are_given_back_are_the_same_stand(read, tmp_path, tables, options):
    inventory = read(*tables, **options)
    shared = for_sharing(inventory, set(), withholds_positions=True, progress=Notes())
    for written in (inventory, shared):
        with (tmp_path / "results.csv").open("wb") as file:
            rows = (
                [it.name, "", *map(it.columns.get, written.columns), ""] for it in written.trees
            )
            write_csv(file, ["tree", "model_species", *written.columns, "photos"], rows)
        assert stand(read(tmp_path / "results.csv")) == stand(inventory)


def test_coordinates_in_the_names_of_plots_and_surveys_are_withheld(read):
    inventory = read(
        column("plot\tsurvey", "46.12345 9.12345\tN46.12 E9.12", "46.23 9.23\t46.12 9.12")
    )
    shared = for_sharing(inventory, set(), withholds_positions=True, progress=Notes())
    assert "46." not in repr([shared.trees, shared.plots])
    assert [(it.survey, it.plot) for it in shared.trees] == [
        (it.survey, it.name) for it in shared.plots
    ]
    assert len({plot.name for plot in shared.plots}) == 2


def test_what_was_taken_is_said_and_can_be_chosen(read, notes):
    table = column("plot\tplot size ha\tgirth_mm\tsize", "1\t0.1\t900\t30")
    (taken,) = read(table).taken
    assert (taken.plot, taken.girths, taken.diameter_unit) == (["plot"], ["girth_mm"], "mm")
    assert (
        "diameter: girth_mm (girth in mm); plot: plot; plot area: plot size ha (ha)" in notes.text
    )
    inventory = read(table, diameter_columns=["size"], plot_columns=["none"])
    assert stand(inventory) == ([("", "", (30,))], set())


def test_the_phones_exports_are_one_survey_with_plots_and_diameters(read, tmp_path):
    header = "tree,path,confirmed_species,plot,diameter_cm,date,format,revision,deleted\n"
    for phone, rows in enumerate(["a,,,P1,31.5,2026-03-14,1,1,\n", "b,,,P1,,2026-03-15,1,1,\n"]):
        (tmp_path / f"phone{phone}").mkdir()
        write_text(tmp_path / f"phone{phone}/barkid-trees.csv", header + rows)
    inventory = read(tmp_path / "phone0", tmp_path / "phone1")
    assert stand(inventory) == ([("", "P1", (31.5,)), ("", "P1", ())], {Plot("P1")})


def test_a_survey_keeps_its_stand_through_each_format(read, tmp_path, model):
    tables = [census(0) + "2,,,\n", "plot,tree,path,dbh\n1,1,4.jpg,10\n1,1,,10\n1,2,,7\n"]
    inventory = read(*tables, diameter_unit="in")
    options = SurveyOptions(
        [tmp_path / "a.csv", tmp_path / "b.csv"], TableOptions(diameter_unit="in")
    )
    for name in ("results.csv", "results.xlsx"):
        write_survey(tmp_path, tmp_path / name, options, model=model)
        assert stand(read(tmp_path / name)) == stand(inventory)
        together = read(tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / name)
        assert stand(together) == stand(inventory)
    assert [row["survey"] for row in read_csv(tmp_path / "results.csv")] == [*"aaabb"]


@pytest.mark.parametrize("header", ["photos", "first photo"])
def test_no_scribble_in_a_cell_stops_the_reading(read, header):
    draw = random.Random(4)
    pieces = [*"0123456789" * 2, *",.;+-/\\ &|x#½²৩e", "cm", " to ", ".jpg", "IMG_", "9999", "ha"]

    def scribble():
        return "".join(draw.choices(pieces, k=draw.randint(0, 7)))

    rows = (f"{at}\t{at // 2}\t{scribble()}\t{scribble()}\t{scribble()}\n" for at in range(1, 1500))
    inventory = read(f"tree\tplot\t{header}\tdbh_cm\tplot_area_m2\n" + "".join(rows))
    assert len(inventory.trees) == 1499
    assert all(0 < stem <= 1500 for own in stems(inventory) for stem in own)
