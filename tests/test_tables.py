import io
import unicodedata
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Notes, touch, write_text, write_xlsx

from barkid import DataError, OutputError, TableOptions, split_data
from barkid.datasets.dataset import load_dataset
from barkid.inventory.readers.names import read_names
from barkid.text import guard_cell, unguard_cell, write_csv

CLEAN = "path,label,tree,split\na/1.jpg,আম,007,train\nb/1.jpg,007,2,test\n"
EXPECTED = [("a/1.jpg", "আম", "007", "train"), ("b/1.jpg", "007", "2", "test")]
FIRST, SECOND = "0b5e1f6a-0000-4000-8000-00000000000a", "0b5e1f6a-0000-4000-8000-00000000000b"


def loaded(data, notes=None, **options):
    root = data if data.is_dir() else data.parent
    return [
        (Path(it.path).relative_to(root).as_posix(), it.label, it.tree, it.split)
        for it in load_dataset(data, TableOptions(**options), notes or Notes()).samples
    ]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Bark, by plot, for 2026, all, sorted\n,,,\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("path,label,tree,split", " Path ,LABEL,Tree ID,Split").replace(
            "test", "Test"
        ),
        CLEAN + "Total,,9,\n",
        CLEAN.replace("/", "\\"),
        CLEAN.replace("\n", ",,\n"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, saved):
    touch(tmp_path, "a/1.jpg", "b/1.jpg")
    assert loaded(write_text(tmp_path / "t.csv", saved)) == EXPECTED


def test_xlsx_keeps_numbers_as_they_are_shown(tmp_path):
    touch(tmp_path, "a/1.jpg", "b/1.jpg")
    rows = [["Bark"], [], ["Path", "Label", "Tree", "Split"], ["a/1.jpg", "আম", 7, "train"]]
    path = write_xlsx(
        tmp_path / "t.xlsx",
        {"About": [["Notes"]], "Data": [*rows, ["b/1.jpg", "007", 2.0, "test"]]},
    )
    book = openpyxl.load_workbook(path)
    book["Data"]["C4"].number_format = "000"
    book.save(path)
    assert loaded(path) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"path,label\n", "no rows"),
        ("path,label\na.jpg,ch\xeane".encode("latin-1"), "CSV UTF-8"),
        (b"name,label\nx,y", "no column of photos"),
        (b"path,kind\na.jpg,y", "--label-column"),
        (b"path,label,label\na.jpg,x,y", "more than one column"),
        (b"path,label,split\na.jpg,x,tset", "line 2: the split is 'tset'"),
        (b"path,label\na.jpg,Oak, red", "line 2: more cells"),
        (b'path,label\na.jpg,"Oak\nb.jpg,Elm', "stray quote"),
    ],
)
def test_a_bad_table_names_its_cause(tmp_path, content, cause):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        loaded(path)


def test_spellings_of_one_label_are_merged_with_a_notice(tmp_path):
    spellings = ["Sao đen cổ", "Sao đen cổ", unicodedata.normalize("NFD", "sao  ĐEN cổ"), "07", "7"]
    rows = "".join(f"{number}.jpg,{label}\n" for number, label in enumerate(spellings))
    samples = loaded(write_text(tmp_path / "t.csv", "path,label\n" + rows), notes := Notes())
    assert [it[1] for it in samples] == ["Sao đen cổ"] * 3 + ["07", "7"]
    assert "one label" in notes.text


def test_folders_give_split_label_and_tree(tmp_path):
    touch(tmp_path, "train/oak/t1/a.jpg", "train/elm/b.jpg", "Valid/oak/c.jpg", "train/loose.jpg")
    assert loaded(tmp_path, notes := Notes()) == [
        ("train/elm/b.jpg", "elm", None, "train"),
        ("train/oak/t1/a.jpg", "oak", "t1", "train"),
        ("Valid/oak/c.jpg", "oak", None, "val"),
    ]
    assert "loose.jpg" in notes.text


def test_splits_beside_labels_are_ambiguous(tmp_path):
    touch(tmp_path, "oak/a.jpg", "test/oak/b.jpg")
    with pytest.raises(DataError, match="test beside oak"):
        loaded(tmp_path)


def test_barknet_names_give_tree_and_species(tmp_path):
    touch(tmp_path, name := "100_EPB_87_Nexus 5_20170817_112807_10.jpg")
    assert loaded(tmp_path) == [(name, "EPB", "100", None)]


def test_odk_has_bare_names_and_a_file_for_its_repeat_group(tmp_path):
    touch(tmp_path, "media/1.jpg", "media/2.jpg", "media/3.jpg")
    parent = write_text(tmp_path / "f.csv", "tree-species,KEY\noak,uuid:a\nelm,uuid:b\n")
    child = write_text(
        tmp_path / "f-photos.csv",
        "image,PARENT_KEY,KEY\n1.jpg,uuid:a,uuid:a/1\n2.jpg,uuid:a,uuid:a/2\n3.jpg,uuid:b,uuid:b/1\n",
    )
    assert (
        loaded(parent)
        == loaded(child)
        == [
            ("media/1.jpg", "oak", "uuid:a", None),
            ("media/2.jpg", "oak", "uuid:a", None),
            ("media/3.jpg", "elm", "uuid:b", None),
        ]
    )


def test_kobo_joins_sheets_and_tells_repeated_names_apart(tmp_path):
    touch(
        tmp_path, f"attachments/{FIRST}/my_bark.jpg", f"attachments/{SECOND}/my_bark.jpg", "p.jpg"
    )
    plots = [
        ["plot", "overview", "_uuid", "_index"],
        [1, "p.jpg", FIRST, 1],
        [2, "p.jpg", SECOND, 2],
    ]
    trees = [
        [
            "trees/tree_no",
            "trees/species",
            "bark",
            "bark_URL",
            "_index",
            "_parent_table_name",
            "_parent_index",
        ],
        [1, "oak", "my bark.jpg", "https://example.org/my_bark.jpg", 1, "survey", 1],
        [1, "elm", "my bark.jpg", "https://example.org/my_bark.jpg", 2, "survey", 2],
    ]
    assert loaded(write_xlsx(tmp_path / "k.xlsx", {"survey": plots, "trees": trees})) == [
        (f"attachments/{FIRST}/my_bark.jpg", "oak", "1/1", None),
        (f"attachments/{SECOND}/my_bark.jpg", "elm", "2/1", None),
    ]


def test_qfield_has_several_photo_columns_or_a_child_table(tmp_path):
    touch(tmp_path, "DCIM/1.jpg", "DCIM/2.jpg")
    expected = [("DCIM/1.jpg", "oak", "7", None), ("DCIM/2.jpg", "oak", "7", None)]
    wide = write_text(tmp_path / "w.csv", "fid,species,north,south\n7,oak,DCIM/1.jpg,DCIM/2.jpg\n")
    assert loaded(wide) == expected
    assert loaded(wide, photo_columns=["south"]) == expected[1:]
    parent = write_text(tmp_path / "p.csv", "fid,species\n7,oak\n")
    child = write_text(tmp_path / "c.csv", "fid,owner,file\n1,7,DCIM/1.jpg\n2,7,DCIM/2.jpg\n")
    assert loaded(parent, child_table=child, join="owner=fid") == expected
    with pytest.raises(DataError, match="--join"):
        loaded(parent, child_table=child)


def test_a_name_that_could_be_two_photos_is_an_error(tmp_path):
    touch(tmp_path, "a/IMG_1.jpg", "b/IMG_1.jpg")
    with pytest.raises(DataError, match=r"line 2: IMG_1\.jpg could be"):
        loaded(write_text(tmp_path / "t.csv", "path,label\nIMG_1.jpg,oak\n"))


def test_a_missing_photo_is_not_swapped_for_its_namesake(tmp_path):
    touch(tmp_path, "b/IMG_1.jpg")
    table = write_text(tmp_path / "t.csv", "path,label\na/IMG_1.jpg,oak\n")
    (sample,) = load_dataset(table, None, Notes()).samples
    assert "missing" in sample.error


def test_the_models_own_answers_are_never_labels(tmp_path):
    table = write_text(
        tmp_path / "t.csv",
        "path,status,species,confidence,candidate_1\na.jpg,identified,oak,1,oak\n",
    )
    with pytest.raises(DataError, match="no labelled photos"):
        loaded(table)


def test_names_in_any_language(tmp_path):
    table = write_text(
        tmp_path / "n.csv",
        "Label;Scientific name;Bengali name;common_name_pt-br;notes\n"
        "MANGO;Mangifera indica;আম;Manga;x\n",
    )
    names = read_names(table, ["mango", "elm"], notes := Notes())
    assert names["mango"].common_names == {"bn": "আম", "pt-br": "Manga"}
    assert "no row for elm" in notes.text and "ignored notes" in notes.text


@given(st.text("=+-@'\t\r a1."))
def test_guarding_a_cell_loses_nothing(text):
    guarded = guard_cell(text)
    assert unguard_cell(guarded) == text
    assert not guarded.startswith(("=", "@", "\t", "\r"))


def test_numbers_stay_numbers_and_formulas_do_not():
    write_csv(file := io.BytesIO(), ["=h"], [[-3.1], ["-1+1"], ["@x"]])
    assert file.getvalue().decode().split() == ["\ufeff'=h", "-3.1", "'-1+1", "'@x"]


def test_another_submissions_photo_never_stands_in_for_a_missing_one(tmp_path):
    touch(tmp_path, f"attachments/{FIRST}/image.jpg")
    table = write_text(
        tmp_path / "t.csv", f"label,photo,_uuid\noak,image.jpg,{FIRST}\nelm,image.jpg,{SECOND}\n"
    )
    assert [it.error for it in load_dataset(table, None, Notes()).samples] == [
        None,
        "the photo is missing",
    ]


def test_trees_under_different_parents_stay_apart_and_keep_their_own_species(tmp_path):
    touch(tmp_path, "1.jpg", "2.jpg")
    parent = write_text(tmp_path / "f.csv", "species,KEY\nteak,A\nsal,B\n")
    write_text(
        tmp_path / "f-trees.csv",
        "tree_no,species,photo,PARENT_KEY,KEY\n1,oak,1.jpg,A,A1\n1,elm,2.jpg,B,B1\n",
    )
    assert loaded(parent) == [("1.jpg", "oak", "A/1", None), ("2.jpg", "elm", "B/1", None)]
    with pytest.raises(OutputError, match="is an input"):
        split_data(parent, tmp_path / "f-trees.csv", force=True)


def test_numbers_that_repeat_between_sites_are_different_trees(tmp_path):
    table = write_text(
        tmp_path / "t.csv", "Site name,tree,path,label\nN,1,1.jpg,oak\nS,1,2.jpg,oak\n"
    )
    assert [it[2] for it in loaded(table)] == ["N/1", "S/1"]


def test_a_hyphen_is_no_group_outside_odk(tmp_path):
    table = write_text(
        tmp_path / "t.csv", "distance-to-tree,crown-class,path,species_name\n0.5,top,1.jpg,oak\n"
    )
    assert loaded(table) == [("1.jpg", "oak", None, None)]


def test_a_review_teaches_only_confirmed_trees_and_no_made_up_ones(tmp_path):
    header = "tree,path,confirmed_species,grouping\n"
    rows = "1,1.jpg,oak,\n1,2.jpg,NA,\n2,3.jpg,NA,\n4.jpg,4.jpg,elm,photo\n"
    expected = [
        ("1.jpg", "oak", "1", None),
        ("2.jpg", "oak", "1", None),
        ("4.jpg", "elm", None, None),
    ]
    assert loaded(write_text(tmp_path / "t.csv", header + rows)) == expected
    with pytest.raises(DataError, match="both oak and elm"):
        loaded(write_text(tmp_path / "t.csv", header + rows + "1,5.jpg,elm,\n"))
