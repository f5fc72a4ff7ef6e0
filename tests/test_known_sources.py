"""Tables in the layouts of ODK Central, KoBoToolbox, Survey123 and iNaturalist."""

import pytest
from support import Notes, photo_names, read_trees, touch, write_text, write_xlsx

from barkid import DataError
from barkid.inventory.occurrence import occurrence_id
from barkid.inventory.position import Position

A, B, EDITED = (f"0b5e1f6a-0000-4000-8000-00000000000{it}" for it in "abc")


def odk_export(folder, plots, columns="species,bark", cells="Musa,{}"):
    """Two rows of a repeat group under each of `plots`."""
    write_text(folder / "f.csv", "KEY,ReviewState\n" + "".join(f"uuid:{it},\n" for it in plots))
    lines = [f"{columns},PARENT_KEY,KEY"]
    for plot in plots:
        for stem in (1, 2):
            (folder / (photo := f"{plot[-1]}{stem}.jpg")).write_text(photo)
            lines.append(f"{cells.format(photo)},uuid:{plot},uuid:{plot}/stem[{stem}]")
    write_text(folder / "f-stem.csv", "\n".join(lines))
    return folder / "f.csv"


def identifiers(trees):
    return {photo_names(trees)[name][0]: occurrence_id(tree) for name, tree in trees.items()}


@pytest.mark.parametrize("named", [[], ["KEY"]])
def test_each_row_of_an_odk_repeat_is_a_tree_by_its_key(tmp_path, named):
    trees = read_trees(tmp_path, odk_export(tmp_path, [A, B]), tree_columns=named)
    assert list(trees) == [f"uuid:{plot}/stem[{stem}]" for plot in (A, B) for stem in (1, 2)]


def test_a_repeat_of_bare_photos_could_be_either_and_is_refused(tmp_path):
    table = odk_export(tmp_path, [A], "bark", "{}")
    with pytest.raises(DataError, match=r"--tree-column KEY.*--tree-column PARENT_KEY"):
        read_trees(tmp_path, table)
    trees = read_trees(tmp_path, table, tree_columns=["PARENT_KEY"])
    assert photo_names(trees) == {f"uuid:{A}": ["a1.jpg", "a2.jpg"]}


def test_a_later_odk_export_keeps_the_occurrence_ids(tmp_path):
    monday = identifiers(read_trees(tmp_path, odk_export(tmp_path, [A])))
    tuesday = identifiers(read_trees(tmp_path, odk_export(tmp_path, [B, A])))
    assert monday.items() < tuesday.items() and len(set(tuesday.values())) == 4


def test_rejected_submissions_are_left_out_with_a_notice(tmp_path):
    table = odk_export(tmp_path, [A, B])
    write_text(table, table.read_text().replace(f"{A},", f"{A},rejected"))
    assert list(identifiers(read_trees(tmp_path, table, notes=(notes := Notes())))) == [
        "b1.jpg",
        "b2.jpg",
    ]
    assert "Left out 1 submission marked as rejected" in notes.text
    rows = [["photo", "_uuid", "_validation_status"], ["a1.jpg", A, "Not Approved"], ["b1.jpg", B]]
    assert list(read_trees(tmp_path, write_xlsx(tmp_path / "k.xlsx", {"k": rows}))) == [B]


def test_a_review_state_holds_under_a_retyped_header(tmp_path):
    text = f"KEY,Review State\nuuid:{A},rejected\nuuid:{B},\n"
    trees = read_trees(tmp_path, write_text(odk_export(tmp_path, [A, B]), text))
    assert list(identifiers(trees)) == ["b1.jpg", "b2.jpg"]


def test_a_kobo_tree_keeps_its_id_when_it_is_edited(tmp_path):
    touch(tmp_path, f"{A}/1.jpg")
    for uuid in (A, EDITED):
        rows = [["photo", "_uuid", "meta/rootUuid"], ["1.jpg", uuid, f"uuid:{A}"]]
        (tree,) = read_trees(tmp_path, write_xlsx(tmp_path / "k.xlsx", {"k": rows})).values()
        assert (occurrence_id(tree), tree.photos[0].error) == (f"urn:uuid:{A}", None)


def test_a_kobo_repeat_keeps_its_ids_when_its_index_moves(tmp_path):
    def export(*plots):
        for plot in plots:
            (tmp_path / f"{plot}.jpg").write_text(plot)
        parents = [["_uuid", "_index"], *([plot, at] for at, plot in enumerate(plots, 1))]
        stems = [["species", "photo", "_index", "_parent_table_name", "_parent_index"]]
        stems += [["Musa", f"{plot}.jpg", at, "plots", at] for at, plot in enumerate(plots, 1)]
        table = write_xlsx(tmp_path / "k.xlsx", {"plots": parents, "stems": stems})
        return identifiers(read_trees(tmp_path, table))

    assert export(A).items() < export(B, A).items()


def test_kobos_warm_up_fix_is_never_the_trees(tmp_path):
    touch(tmp_path, "1.jpg")
    header = [
        column
        for point in ("start-geopoint", "How long is the walk to it?")
        for column in (point, *(f"_{point}_{it}" for it in ("latitude", "longitude", "precision")))
    ]
    cells = ["10.2 106.2 0 1800", 10.2, 106.2, 1800, "10.1234 106.1234 5 4", 10.1234, 106.1234, 4]
    for columns, expected in ((8, Position(10.1234, 106.1234, 4)), (4, None)):
        rows = [[*header[:columns], "photo", "_uuid"], [*cells[:columns], "1.jpg", A]]
        table = write_xlsx(tmp_path / "k.xlsx", {"k": rows})
        assert read_trees(tmp_path, table)[A].position == expected


@pytest.mark.parametrize(
    ("written", "saved"),
    [
        ("bark (1)-9_15_2.jpg", "bark_1-9_15_2.jpg"),
        ("Photo 14-03, 09 15.jpg", "Photo_14-03_09_15.jpg"),
        ("ছাল-9.jpg", "ছল-9.jpg"),
        ("vỏ cây.jpg", "vỏ_cây.jpg"),
    ],
)
def test_kobos_renamed_attachments_are_found_and_only_kobos(tmp_path, written, saved):
    touch(tmp_path, f"{A}/{saved}")
    table = write_xlsx(tmp_path / "k.xlsx", {"k": [["photo", "_uuid"], [written, A]]})
    assert read_trees(tmp_path, table)[A].photos[0].path == str(tmp_path / A / saved)
    table = write_xlsx(tmp_path / "t.xlsx", {"t": [["photo", "tree"], [f"({saved[:-4]}).jpg", 1]]})
    assert read_trees(tmp_path, table)["1"].photos[0].error == "the photo is missing"


def test_kobos_shortened_sheet_names_join_the_right_parent(tmp_path):
    touch(tmp_path, "1.jpg", "2.jpg", "3.jpg")
    form, repeat = (
        "Community forest tree inventory, round two",
        "group_individual_tree_measurements",
    )
    ties = ["_index", "_parent_table_name", "_parent_index"]
    sheets = {
        f"{form[:28]}...": [["Plot", "_uuid", "_index"], ["A", A, 1], ["B", B, 2]],
        f"{repeat[:28]}...": [["Tree", *ties], [1, 1, form, 1], [2, 2, form, 1], [1, 3, form, 2]],
        "photos": [["photo", *ties], *([f"{at}.jpg", at, repeat, at] for at in (1, 2, 3))],
    }
    trees = read_trees(tmp_path, write_xlsx(tmp_path / "k.xlsx", sheets))
    assert photo_names(trees) == {"A/1": ["1.jpg"], "A/2": ["2.jpg"], "B/1": ["3.jpg"]}
    sheets["renamed"] = sheets.pop(f"{repeat[:28]}...")
    with pytest.raises(DataError, match="could be any of the sheets"):
        read_trees(tmp_path, write_xlsx(tmp_path / "k.xlsx", sheets))


def test_survey123_gives_its_id_degrees_and_date(tmp_path):
    touch(tmp_path, "1.jpg")
    text = f"ObjectID,GlobalID,CreationDate,photo,x,y\n1,{A},3/20/2026 7:19:37 AM,1.jpg,73.1,18.1\n"
    tree = read_trees(tmp_path, write_text(tmp_path / "t.csv", text))[A]
    assert (tree.date, tree.position) == ("2026-03-20", Position(18.1, 73.1))


def test_inaturalists_addresses_lead_to_downloaded_photos_and_never_to_a_namesake(tmp_path):
    touch(tmp_path, "saved/11/medium.jpg", "saved/12.jpg", "saved/medium.jpg")
    rows = (f"{at},2026-03-14,https://example.org/photos/1{at}/medium.jpg?1565\n" for at in "123")
    trees = read_trees(
        tmp_path, write_text(tmp_path / "t.csv", "id,observed_on,image_url\n" + "".join(rows))
    )
    first, second, third = (tree.photos[0] for tree in trees.values())
    assert [first.path, second.path] == [
        str(tmp_path / "saved" / it) for it in ("11/medium.jpg", "12.jpg")
    ]
    assert "downloads nothing" in third.error and trees["1"].date == "2026-03-14"


def test_the_only_inaturalist_photo_is_not_another_observations(tmp_path):
    touch(tmp_path, "99/medium.jpg", "12.jpg")
    rows = "1,,https://example.org/photos/11/medium.jpg\n2,,https://example.org/12/medium.jpeg\n"
    table = write_text(tmp_path / "t.csv", "id,observed_on,image_url\n" + rows)
    first, second = (tree.photos[0] for tree in read_trees(tmp_path, table).values())
    assert "downloads nothing" in first.error and second.path == str(tmp_path / "12.jpg")


def test_a_repeat_without_its_form_still_tells_submissions_apart(tmp_path):
    odk_export(tmp_path, [A, B], "tree,bark", "1,{}").unlink()
    assert photo_names(read_trees(tmp_path, tmp_path / "f-stem.csv")) == {
        f"uuid:{A}/1": ["a1.jpg", "a2.jpg"],
        f"uuid:{B}/1": ["b1.jpg", "b2.jpg"],
    }


@pytest.mark.parametrize("rows", ["", f"uuid:{B},\n", f"uuid:{A},\nuuid:{A},rejected\n"])
def test_a_repeat_that_does_not_fit_its_form_is_refused(tmp_path, rows):
    table = write_text(odk_export(tmp_path, [A]), "KEY,ReviewState\n" + rows)
    with pytest.raises(DataError, match="KEY of exactly one row"):
        read_trees(tmp_path, table)


def test_an_odk_export_is_joined_under_a_title_and_beside_another_form(tmp_path):
    table = odk_export(tmp_path, [A])
    write_text(table, "sep=,\n" + table.read_text())
    write_text(tmp_path / "f-2025.csv", f"plot,KEY\nOld,uuid:{B}\n")
    write_text(tmp_path / "f-2025-stem.csv", f"tree,bark,PARENT_KEY,KEY\n1,a1.jpg,uuid:{B},k\n")
    assert len(read_trees(tmp_path, table)) == 2
    assert read_trees(tmp_path, tmp_path / "f-2025-stem.csv")["1"].columns["plot"] == "Old"


def test_survey123s_nested_repeats_join_by_their_global_ids(tmp_path):
    touch(tmp_path, "1.jpg", "2.jpg")
    ids = ["ObjectID", "GlobalID"]
    photos = ([at, f"p{at}", f"{at}.jpg", f"{{{B.upper()}}}"] for at in (1, 2))
    sheets = {
        "survey_0": [[*ids, "plot", "x", "y"], [1, A, "P7", 73.1, 18.1]],
        "trees_1": [[*ids, "species", "ParentGlobalID"], [1, B, "Musa", A]],
        "photos_2": [[*ids, "photo", "ParentGlobalID"], *photos],
    }
    trees = read_trees(tmp_path, write_xlsx(tmp_path / "s.xlsx", sheets))
    assert photo_names(trees) == {B: ["1.jpg", "2.jpg"]}
    assert (trees[B].columns["plot"], trees[B].position) == ("P7", Position(18.1, 73.1))


@pytest.mark.parametrize(
    ("header", "option"),
    [
        ("fid,tree_fk,photo", "tree_fk"),
        ("KEY,PARENT_KEY,photo", "PARENT_KEY"),
        ("GlobalID,ParentGlobalID,photo,ObjectID", "ParentGlobalID"),
    ],
)
def test_a_table_of_photos_alone_is_not_a_tree_for_each(tmp_path, header, option):
    touch(tmp_path, "1.jpg", "2.jpg")
    table = write_text(tmp_path / "t.csv", f"{header}\n1,7,1.jpg\n2,7,2.jpg\n")
    with pytest.raises(DataError, match=option):
        read_trees(tmp_path, table)
    trees = read_trees(tmp_path, table, tree_columns=[option])
    assert photo_names(trees) == {"7": ["1.jpg", "2.jpg"]}


@pytest.mark.parametrize(("repeat", "column"), [("stem", "dbh"), ("trees", "side")])
def test_rows_under_a_species_may_be_stems_or_trees_and_are_refused(tmp_path, repeat, column):
    table = odk_export(tmp_path, [A], f"{column},bark", "31,{}")
    write_text(table, f"species,KEY\nMusa,uuid:{A}\n")
    (tmp_path / "f-stem.csv").rename(tmp_path / f"f-{repeat}.csv")
    with pytest.raises(DataError, match=r"--tree-column KEY.*--tree-column PARENT_KEY"):
        read_trees(tmp_path, table)
    assert len(read_trees(tmp_path, table, tree_columns=["KEY"])) == 2
