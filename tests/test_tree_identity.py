"""Which photos are one tree, from tables and from folders."""

import csv
import os
import shutil

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import Notes, photo_names, read_trees, touch, write_text, write_xlsx

import barkid
from barkid import DataError, SurveyOptions, TableOptions
from barkid.datasets.dataset import load_dataset
from barkid.inventory.identity import ROWS_DISAGREE
from barkid.inventory.occurrence import occurrence_id
from barkid.inventory.options import Purpose
from barkid.inventory.read import read_survey
from barkid.outputs import reserve

needs_links = pytest.mark.skipif(os.name == "nt", reason="Windows makes links only for admins")


@pytest.fixture
def folder(tmp_path):
    for number in range(1, 13):
        (tmp_path / f"{number}.jpg").write_text(f"photo {number}")
    return tmp_path


def trees_of(folder, text, notes=None, **options):
    return read_trees(folder, write_text(folder / "t.csv", text), notes=notes, **options)


def samples_of(data, notes=None, **options):
    return load_dataset(data, TableOptions(**options), notes or Notes()).samples


def test_one_number_in_two_places_is_refused_with_the_column_that_parts_them(folder):
    text = "park,tree,path,lat,lon\nNorth,1,1.jpg,25.74,89.27\nSouth,1,2.jpg,23.81,90.41\n"
    for named in ([], ["tree"]):
        with pytest.raises(
            DataError, match=r'far apart.*--tree-column "park" --tree-column "tree"'
        ):
            trees_of(folder, text, tree_columns=named)
    trees = trees_of(folder, text, tree_columns=["park", "tree"])
    assert {name: it.position.latitude for name, it in trees.items()} == {
        "North/1": 25.74,
        "South/1": 23.81,
    }
    with pytest.raises(DataError, match=r"far apart.*renumber"):
        trees_of(folder, text.replace("South", "North"))


@pytest.mark.parametrize("cells", [("Ost", "West"), ("1", "2")])
def test_an_unknown_column_that_may_group_trees_is_put_to_the_user(folder, cells):
    text = "Revier,tree,path\n{},1,1.jpg\n{},1,2.jpg\n".format(*cells)
    with pytest.raises(DataError, match=r'differ in Revier.*--tree-column "Revier"'):
        trees_of(folder, text)
    (tree,) = trees_of(folder, text, notes := Notes(), tree_columns=["tree"]).values()
    assert tree.warnings == [f"{ROWS_DISAGREE} Revier"] and "differ in Revier" in notes.text


def test_what_describes_a_photo_does_not_part_a_tree(folder):
    text = "tree,path,side,notes,shutter\n1,1.jpg,N,moss,0.01\n1,2.jpg,S,wet,0.02\n"
    (tree,) = trees_of(folder, text).values()
    assert (tree.columns["side"], tree.warnings) == ("N | S", [])


@pytest.mark.parametrize("oaks", [3, 29, 30, 100])
def test_each_species_numbers_its_own_trees_however_many_there_are(tmp_path, oaks):
    names = [f"oak/{it}/a.jpg" for it in range(1, oaks + 1)] + [f"birch/{it}/a.jpg" for it in "123"]
    touch(tmp_path / "data", *names)
    table = barkid.split_data(tmp_path / "data", tmp_path / "split.csv").path
    for data in (tmp_path / "data", table):
        assert len({sample.trunk for sample in samples_of(data)}) == oaks + 3
    trees = read_trees(tmp_path / "data", table, notes=(notes := Notes()))
    assert len(trees) == oaks + 3 and "different species" in notes.text
    assert (trees["oak/1"].recorded_species, trees["birch/1"].recorded_species) == ("oak", "birch")


def test_a_blank_that_could_hide_a_second_tree_is_refused(folder):
    with pytest.raises(DataError, match="line 3: plot is blank"):
        trees_of(folder, "plot,tree,path\nA,1,1.jpg\n,2,2.jpg\nB,2,3.jpg\n")
    with pytest.raises(DataError, match="line 4: the species is blank"):
        trees_of(folder, "tree,species,path\n1,oak,1.jpg\n1,elm,2.jpg\n1,,3.jpg\n")
    (tree,) = trees_of(folder, "plot,tree,species,path\nA,1,oak,1.jpg\n,1,,2.jpg\n").values()
    assert (tree.recorded_species, len(tree.photos)) == ("oak", 2)


def test_a_merged_cell_holds_for_all_its_rows(folder):
    rows = [["Photos"], ["plot", "tree", "path"], ["A", 1, "1.jpg"], [None, 2, "2.jpg"]]
    rows += [["B", 2, "3.jpg"], [None, None, "4.jpg"]]
    book = openpyxl.load_workbook(table := write_xlsx(folder / "t.xlsx", {"Trees": rows}))
    for cells in ("A1:C1", "A3:A4", "A5:A6", "B5:B6"):
        book.active.merge_cells(cells)
    book.save(table)
    assert photo_names(read_trees(folder, table)) == {
        "A/1": ["1.jpg"],
        "A/2": ["2.jpg"],
        "B/2": ["3.jpg", "4.jpg"],
    }


def test_tags_that_differ_by_case_or_a_point_zero_are_one_tree(folder):
    tags = ["1.0", "1", "t3", "T3", "1.10", "1.1", "007", "7"]
    rows = "".join(f"{tag},{number}.jpg\n" for number, tag in enumerate(tags, 1))
    trees = trees_of(folder, "tree,path\n" + rows, notes := Notes())
    assert list(trees) == ["1", "T3", "1.10", "1.1", "007", "7"]
    assert "1 and 1.0, T3 and t3" in notes.text and "look alike: 7 and 007" in notes.text


def test_two_tree_columns_must_agree(folder):
    with pytest.raises(DataError, match=r"tree id, tree no\. Choose with --tree-column"):
        trees_of(folder, "tree no,tree id,path\n1,A1,1.jpg\n1,B1,2.jpg\n")
    assert list(trees_of(folder, "tree no,tree id,path\n1,A1,1.jpg\n2,A2,2.jpg\n")) == ["A1", "A2"]


def test_a_word_inside_a_header_is_not_the_header(folder):
    with pytest.raises(DataError, match="no `tree` column"):
        trees_of(folder, "stems/tree,nearest tree,path\n1,2,1.jpg\n")


def test_several_tables_are_all_read(folder):
    first = write_text(folder / "anna.csv", "tree,path,dbh\n1,1.jpg,30\n2,2.jpg,31\n")
    second = write_text(folder / "ben.csv", "tree,path,confirmed_species\n1,3.jpg,\n2,2.jpg,Oak\n")
    trees = read_trees(folder, first, second, notes=(notes := Notes()))
    assert photo_names(trees) == {"anna/1": ["1.jpg"], "2": ["2.jpg"], "ben/1": ["3.jpg"]}
    assert (trees["2"].confirmed_species, trees["2"].columns) == ("Oak", {"dbh": "31"})
    assert "1 tree is listed twice" in notes.text
    third = write_text(folder / "c.csv", "tree,path,confirmed_species\n2,2.jpg,Elm\n")
    with pytest.raises(DataError, match="as Oak and as Elm"):
        read_trees(folder, second, third)


def test_an_occurrence_id_stays_when_a_second_plot_repeats_the_number(folder):
    monday = trees_of(folder, "plot,tree,path\nA,1,1.jpg\n")
    tuesday = trees_of(folder, "plot,tree,path\nB,1,2.jpg\nA,1,1.jpg\n")
    assert (
        occurrence_id(monday["1"]) == occurrence_id(tuesday["A/1"]) != occurrence_id(tuesday["B/1"])
    )


CELLS = {
    "plot": ["A", "B", ""],
    "park": ["North", "South"],
    "tree": ["1", "1.0", "2", "t3", "T3"],
    "species": ["Oak", "oak", "Elm", ""],
    "gps": ["25.74390 89.27520", "25.74395 89.27525", "25.74399 89.27511", "23.8103 90.4125", ""],
    "plot_point": ["25.1111 89.1111"],
    "date": ["2026-03-14", "2026-03-15", ""],
}
UNRELATED = ["crew", "name_lat", "crown_long", "distance to tree", "no", "x", "label colour"]


@st.composite
def tables(draw):
    columns = ["tree", *draw(st.sets(st.sampled_from(sorted(CELLS.keys() - {"tree"}))).map(sorted))]
    cells = st.tuples(*(st.sampled_from(CELLS[column]) for column in columns))
    rows = draw(st.lists(cells, min_size=1, max_size=6))
    rows = [[*row, f"{2 * at + 1}.jpg", f"{2 * at + 2}.jpg"] for at, row in enumerate(rows)]
    start = draw(st.sampled_from([0, 0, 0, 1]))  # Without its first column, each row is a tree.
    return [row[start:] for row in ([*columns, "north", "south"], *rows)]


def outcome(folder, grid):
    """None if the table is refused."""
    with (folder / "t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(grid)
    try:
        trees = read_trees(folder, folder / "t.csv")
    except DataError:
        return None
    photos = photo_names(trees)
    return {
        name: (photos[name], it.position, it.date, it.recorded_species, occurrence_id(it))
        for name, it in trees.items()
    }


@settings(max_examples=250, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tables(), st.randoms(), st.sampled_from(UNRELATED))
def test_order_and_unrelated_columns_never_change_a_tree_silently(folder, grid, random, extra):
    header, *rows = grid
    before = outcome(folder, grid)
    order = random.sample(range(len(header)), len(header))
    assert outcome(folder, [[row[at] for at in order] for row in grid]) == before
    added = [[extra, *header], *([random.choice(["3.5", "7", "red", ""]), *row] for row in rows)]
    for changed in ([header, *random.sample(rows, len(rows))], added):
        after = outcome(folder, changed)
        assert after == before or None in (after, before)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["2026-03-14/t1/a", "2026-03-14/t2/b"], {"2026-03-14/t1": 1, "2026-03-14/t2": 1}),
        (["t1/2026-03-14/a", "t1/14.04.2026/b", "t2/20260314/c"], {"t1": 2, "t2": 1}),
        (["t1/2026/03/14/a", "t1/visit 2/b", "t1/c"], {"t1": 3}),
        (["north/1/a", "south/1/b"], {"north/1": 1, "south/1": 1}),
    ],
)
def test_fit_and_identify_take_the_same_folders_for_trees_and_say_so(tmp_path, files, expected):
    touch(tmp_path / "oak", *(f"{name}.jpg" for name in files))
    trees = read_trees(tmp_path / "oak", "folders", notes=(surveying := Notes()))
    assert {name: len(tree.photos) for name, tree in trees.items()} == expected
    samples = samples_of(tmp_path, learning := Notes())
    learned = [sample.tree for sample in samples]
    assert {name: learned.count(name) for name in learned} == expected
    assert "--tree-depth" in surveying.text and "--tree-depth" in learning.text


def test_the_depth_of_trees_can_be_given(tmp_path):
    touch(tmp_path / "oak", "t1/north/a.jpg", "t1/south/b.jpg")
    assert list(read_trees(tmp_path / "oak", "folders", tree_depth=1)) == ["t1"]
    assert {sample.tree for sample in samples_of(tmp_path, tree_depth=1)} == {"t1"}


def test_a_day_is_no_known_tree_and_a_revisit_is_held_out_with_the_first(tmp_path):
    touch(tmp_path, "oak/2026-03-14/a.jpg", "elm/2026-03-14/t1/a.jpg", "elm/2026-04-14/t1/a.jpg")
    assert [it.trunk for it in samples_of(tmp_path)] == [("elm", "t1"), ("elm", "t1"), None]
    (tree,) = read_trees(tmp_path / "oak", "folders").values()
    assert tree.grouping == "guess" and "may hold several trees" in tree.warnings[0]


@needs_links
def test_a_tree_with_no_photo_here_is_reported(roll, model, tmp_path):
    touch(roll, "cloud/.IMG_1.jpg.icloud", "empty/.DS_Store", "notes/plan.txt", "linked/.keep")
    (roll / "dead").symlink_to(tmp_path / "unplugged")
    (roll / "linked/photos").symlink_to(tmp_path / "unplugged")
    options, notes = SurveyOptions(trees="folders"), Notes()
    results = barkid.identify_trees(roll, options, model=model, progress=notes)
    assert {it.tree: it.error for it in results if it.status == "error"} == {
        "cloud": "IMG_1.jpg: it is only in iCloud: download it first",
        "dead": "dead: a link to something that is not there",
        "empty": "empty: the folder holds no photos",
        "linked": "photos: a link to something that is not there",
    }
    assert "are not trees: notes" in notes.text


@needs_links
def test_the_real_folder_wins_over_a_link_to_it(tmp_path):
    touch(tmp_path / "data", "ash/t1/a.jpg", "oak/t1/b.jpg")
    touch(tmp_path / "disk", "c.jpg")
    (tmp_path / "data/ash/see also").symlink_to(tmp_path / "data/oak")
    (tmp_path / "data/ash/t2").symlink_to(tmp_path / "disk")
    samples = samples_of(tmp_path / "data", notes := Notes())
    assert [(it.label, it.tree) for it in samples] == [("ash", "t1"), ("ash", "t2"), ("oak", "t1")]
    assert "see also" in notes.text


def test_a_tree_named_na_survives_a_review(roll, model, tmp_path):
    shutil.move(roll / "t1", roll / "NA")
    barkid.write_survey(roll, tmp_path / "o.csv", SurveyOptions(trees="folders"), model=model)
    assert list(read_trees(roll, tmp_path / "o.csv")) == ["NA", "t2", "t3"]


@pytest.mark.parametrize("column", ["row", "name", "type", "photographer"])
def test_an_orchards_row_or_a_second_crew_is_put_to_the_user(folder, column):
    with pytest.raises(DataError, match=f'--tree-column "{column}" --tree-column "tree"'):
        trees_of(folder, f"{column},tree,path\nA,1,1.jpg\nB,1,2.jpg\n")


def test_a_value_that_other_trees_share_is_no_rows_own_remark(folder):
    rows = "N,1,1.jpg\nS,1,2.jpg\nE,2,3.jpg\nW,2,4.jpg\nN,3,5.jpg\n"
    with pytest.raises(DataError, match="differ in park"):
        trees_of(folder, "park,tree,path\n" + rows)


def test_compartments_that_look_like_measures_are_put_to_the_user(folder):
    with pytest.raises(DataError, match="differ in Abt"):
        trees_of(folder, "Abt,tree,path\n4.1,1,1.jpg\n4.2,1,2.jpg\n4.1,2,3.jpg\n4.2,2,4.jpg\n")


def test_one_number_in_two_submissions_is_one_tree_with_a_notice(folder):
    text = "tree,photo,KEY\n1,1.jpg,uuid:a\n1,2.jpg,uuid:b\n"
    assert list(trees_of(folder, text, notes := Notes())) == ["1"]
    assert "differ in submission are taken as one tree: 1." in notes.text


def test_one_number_on_two_days_is_one_tree_with_a_notice(folder):
    rows = (
        "1,1.jpg,2026-03-14\n1,2.jpg,2026-04-02\n2,3.jpg,2026-03-14 9:15\n2,4.jpg,2026-03-14 9:16\n"
    )
    assert list(trees_of(folder, "tree,path,date\n" + rows, notes := Notes())) == ["1", "2"]
    assert "differ in date are taken as one tree: 1." in notes.text


def test_positions_that_go_unused_still_show_rows_that_lie_far_apart(folder):
    rows = "1,1.jpg,25.7439 89.2752\n1,2.jpg,23.8103 90.4125\n"
    rows += "2,3.jpg,25.7439 89.2752\n2,4.jpg,25.7440 89.2753\n"
    table = write_text(folder / "t.csv", "tree,path,gps\n" + rows)
    purpose = Purpose.SURVEY_WITHOUT_POSITIONS
    trees = read_survey([folder], [table], TableOptions(), purpose, 30, Notes()).trees
    assert [(it.position, it.warnings) for it in trees] == [
        (None, [f"{ROWS_DISAGREE} the position"]),
        (None, []),
    ]


def test_a_question_mark_on_one_row_does_not_part_a_tree(folder):
    (tree,) = trees_of(folder, "tree,path,species\n1,1.jpg,?\n1,2.jpg,Oak\n").values()
    assert (tree.name, tree.recorded_species, len(tree.photos)) == ("1", "Oak", 2)


def test_a_later_table_repeats_trees_that_have_no_photo_here(folder):
    text = "tree,path,lat,lon\n1,1.jpg,,\n2,lost.jpg,,\n3,,46.1,9.1\n"
    monday, tuesday = write_text(folder / "a.csv", text), write_text(folder / "b.csv", text)
    assert list(read_trees(folder, monday, tuesday)) == ["1", "2", "3"]


def test_tables_with_one_name_are_told_apart_by_their_folders(folder):
    touch(folder, "anna/a.jpg", "ben/b.jpg")
    tables = [
        write_text(folder / it / "t.csv", f"tree,path\n1,{it[0]}.jpg\n") for it in ("ben", "anna")
    ]
    assert photo_names(read_trees(folder, *tables)) == {"ben/1": ["b.jpg"], "anna/1": ["a.jpg"]}


def test_a_row_with_no_number_is_named_by_its_photo_wherever_the_table_lies(tmp_path):
    photos = tmp_path / "client/survey"
    touch(photos, "a/1.jpg", "a/2.jpg", "b/1.jpg", "b/2.jpg", "b/3.jpg", "b/4.jpg")
    text = "north,south\na/1.jpg,a/2.jpg\nb/1.jpg,b/2.jpg\nb/3.jpg,b/4.jpg\n"
    far, near = (read_trees(photos, write_text(it / "t.csv", text)) for it in (tmp_path, photos))
    assert list(far) == list(near) == ["a/1.jpg", "b/1.jpg", "3.jpg"]


def test_occurrence_ids_survive_barkids_own_table(roll, model, tmp_path):
    table = write_text(tmp_path / "t.csv", "plot,tree,path\nA,1,1a.jpg\nB,1,2a.jpg\n")
    barkid.write_survey(roll, tmp_path / "o.csv", SurveyOptions(trees=table), model=model)
    first, again = (read_trees(roll, it).values() for it in (table, tmp_path / "o.csv"))
    assert list(map(occurrence_id, again)) == list(map(occurrence_id, first))


def test_barkids_own_table_keeps_its_names_apart_and_lists_any_file(folder):
    header = "tree,model_species,confirmed_species,photos\n"
    trees = trees_of(folder, header + "1,Oak,,a.dng | 1.jpg\n1.0,Elm,,2.jpg\n")
    assert photo_names(trees) == {"1": ["1.jpg", "a.dng"], "1.0": ["2.jpg"]}


def test_a_tree_column_can_be_added_to_barkids_results_for_photos(folder):
    rows = "1.jpg,identified,0.9,Oak,7\n2.jpg,uncertain,0.4,Elm,7\n"
    trees = trees_of(folder, "path,status,confidence,candidate_1,Tree no\n" + rows)
    assert photo_names(trees) == {"7": ["1.jpg", "2.jpg"]}


def test_a_name_that_starts_like_a_month_is_no_date(tmp_path):
    touch(tmp_path, "n/Juniper 2001/a.jpg", "n/Marker 2002/a.jpg", "t1/June 2026/a.jpg")
    assert list(read_trees(tmp_path, "folders")) == ["n/Juniper 2001", "n/Marker 2002", "t1"]


def test_neither_a_new_output_folder_nor_an_empty_one_within_a_tree_is_a_tree(tmp_path):
    touch(tmp_path, "t1/a.jpg", "t1/edited/.DS_Store")
    with reserve(tmp_path / "results/trees.csv"):
        assert photo_names(read_trees(tmp_path, "folders")) == {"t1": ["a.jpg"]}
    touch(tmp_path, "north/view.jpg", "north/t2/a.jpg", "north/t3/.DS_Store")
    assert read_trees(tmp_path, "folders")["north/t3"].photos[0].error.endswith("no photos")
