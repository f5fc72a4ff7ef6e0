"""Reading the field app's zips. The tables here are format 1, which must always open."""

import shutil
import zipfile

import pytest
from support import Notes, read_csv, read_trees, run

import barkid
from barkid import SurveyOptions
from barkid.datasets.dataset import load_dataset

HEADER = "tree,path,confirmed_species,plot,revision,deleted,format\n"


@pytest.fixture
def export(sure_photos, tmp_path):
    def write(name, *rows, inside="", header=HEADER):
        (path := tmp_path / "exports" / name).parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{inside}barkid-trees.csv", header + "\n".join(rows))
            for photo in {row.split(",")[1] for row in rows} - {"", "lost.jpg"}:
                archive.write(sure_photos[photo.removesuffix(".jpg")][0], inside + photo)
        return path

    return write


def named(*paths, trees="folders"):
    return {it.tree: it.species for it in barkid.identify_trees(paths, SurveyOptions(trees=trees))}


def test_the_latest_revision_wins_in_any_order(export):
    old = export("b.zip", "t1,plated.jpg,Oak,1,9,,1", "t2,ringed.jpg,Ash,1,1,,1")
    new = export("a.zip", "t1,plated.jpg,Elm,1,10,,1", "t2,,,,2,yes,1", "t3,,Yew,1,1,,1")
    shutil.copy(new, new.with_name("a (1).zip"))
    expected = {"t1": "Elm", "t3": "Yew"}
    assert named(old, new) == named(new, old) == named(old.parent, trees=old.parent) == expected
    assert [it.label for it in load_dataset(old.parent, None, Notes()).samples] == ["Elm"]


def test_an_export_in_a_subfolder_counts_and_lends_a_lost_photo(export, sure_photos):
    old = export("old.zip", "t1,lost.jpg,Oak,1,1,,1", "t2,,Ash,1,1,,1")
    with zipfile.ZipFile(old, "a") as archive:
        archive.write(sure_photos["plated"][0], "lost.jpg")
    (old.parent / "monday").mkdir()
    old.rename(old.parent / "monday/old.zip")
    export("new.zip", "t1,lost.jpg,Elm,1,2,,1")
    assert named(old.parent) == {"t1": "Elm", "t2": "Ash"}
    assert [it.error for it in load_dataset(old.parent, None, Notes()).samples] == [None]


def test_unzipped_and_rezipped_exports_read_the_same(export, tmp_path):
    rezipped = export("a.zip", "t1,plated.jpg,Oak,1,1,,1", inside="survey/")
    shutil.unpack_archive(rezipped, folder := tmp_path / "unzipped")
    table = folder / "survey/barkid-trees.csv"
    assert named(rezipped) == named(folder) == named(folder, trees=table) == {"t1": "Oak"}


def test_results_can_be_given_back_and_never_replace_an_export(export, tmp_path):
    path = export("barkid-a.zip", "t1,plated.jpg,Oak,1,1,,1")
    run("identify", path, "--trees", path, "--output", tmp_path / "trees.csv")
    assert read_csv(tmp_path / "trees.csv")[0]["plot"] == "1"
    (sample,) = load_dataset(tmp_path / "trees.csv", None, Notes()).samples
    assert (sample.label, sample.error) == ("Oak", None)
    assert named(path, trees=tmp_path / "trees.csv") == {"t1": "Oak"}
    assert "1 photo" in run("identify", path).stderr
    with pytest.raises(barkid.OutputError, match="is an input"):
        barkid.write_survey(path.parent, path, force=True)
    with pytest.raises(barkid.OutputError, match="is an input"):
        barkid.fit(path.parent, path, force=True)


def test_faults_name_their_cause(export, sure_photos, tmp_path):
    (tree,) = barkid.identify_trees(export("a.zip", "t1,lost.jpg,,,1,,1"), SurveyOptions())
    assert "missing" in tree.error
    shutil.copy(sure_photos["plated"][0], tmp_path / "exports/loose.jpg")
    with pytest.raises(barkid.DataError, match="beside other photos"):
        load_dataset(tmp_path / "exports", None, Notes())
    for row, cause in (("t1,,,,1,,2", "newer app"), ("t1,,,,,,1", "line 2")):
        with pytest.raises(barkid.DataError, match=cause):
            named(export("b.zip", row))
    cut = export("DOC-WA0001.zip", "t1,plated.jpg,Oak,1,1,,1")
    cut.write_bytes(cut.read_bytes()[:-500])
    with pytest.raises(barkid.DataError, match="cut short"):
        named(cut.parent)


def test_an_export_under_a_folder_survey_joins_its_trees(export, roll):
    shutil.move(export("barkid-a.zip", "phone,plated.jpg,Oak,1,1,,1"), roll / "t2")
    trees = read_trees(roll, "folders")
    assert {name: len(it.photos) for name, it in trees.items()} == {
        "phone": 1,
        "t1": 2,
        "t2": 2,
        "t3": 2,
    }


def test_two_trees_that_the_app_gave_one_uuid_are_both_kept(export, tmp_path):
    header = HEADER.replace("plot", "entered_at")
    monday = export("a.zip", "t1,plated.jpg,Oak,2026-03-14T09:00Z,5,,1", header=header)
    export("b.zip", "t1,ringed.jpg,Elm,2026-03-15T09:00Z,2,,1", header=header)
    export("c.zip", "t1,ringed.jpg,Ash,2026-03-15T09:00Z,3,,1", header=header)
    trees = read_trees(monday.parent, monday.parent, notes=(notes := Notes()))
    assert [it.confirmed_species for it in trees.values()] == ["Oak", "Ash"]
    assert next(iter(trees)) == "t1" and "one UUID to different trees" in notes.text
    export("d.zip", "t1,,,2026-03-16T09:00Z,4,yes,1", header=header)
    trees = read_trees(monday.parent, monday.parent, notes=notes)
    assert [it.confirmed_species for it in trees.values()] == ["Oak"]
    assert "1 tree that someone deleted" in notes.text
