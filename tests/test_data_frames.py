"""A pandas data frame serves as any table."""

from pathlib import Path

import pytest
from support import Notes, read_trees, touch

import barkid
from barkid import DataError, SurveyOptions, TableOptions
from barkid.inventory.frames import as_table, as_tables
from barkid.inventory.read import read_labelled
from barkid.inventory.readers.names import read_names
from barkid.inventory.readers.species_list import read_species_list

pandas = pytest.importorskip("pandas")


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch(tmp_path, "photos/1.jpg", "photos/2.jpg", "photos/3.jpg")
    return pandas.DataFrame(
        {
            "tree": [7.0, 8.0],
            "path": [["photos/1.jpg", "photos/2.jpg"], Path("photos/3.jpg")],
            "species": pandas.Categorical(["Oak", None]),
            "dbh_cm": [31.5, float("nan")],
            "plot": pandas.array([None, 2], "Int64"),
            "date": pandas.to_datetime(["2026-03-14", None]),
        }
    )


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_frame_is_read_as_its_file_would_be(frame, is_indexed):
    table = as_table(frame.set_index("tree") if is_indexed else frame)
    trees = read_trees(Path("photos"), table)
    assert [
        (name, len(it.photos), it.recorded_species, it.diameters_cm, it.plot, it.date)
        for name, it in trees.items()
    ] == [("7", 2, "Oak", (31.5,), "", "2026-03-14"), ("8", 1, None, (), "2", None)]
    assert trees["8"].photos[0].path == str(Path("photos/3.jpg"))


def test_frames_are_numbered_as_surveys(frame):
    trees = read_trees(Path("photos"), *as_tables([frame[:1], frame[1:]]))
    assert [tree.survey for tree in trees.values()] == ["data frame 1", "data frame 2"]


def test_a_frame_as_data_with_a_frame_of_photos(frame):
    photos = frame[["tree", "path"]].explode("path")
    options = TableOptions(child_table=photos)
    inventory = read_labelled(as_table(frame.drop(columns="path")), options, Notes())
    assert [(it.recorded_species, len(it.photos)) for it in inventory.trees] == [
        ("Oak", 2),
        (None, 1),
    ]


def test_public_functions_take_frames(labelled, model, tmp_path, monkeypatch):
    monkeypatch.chdir(labelled)
    paths = sorted(path.relative_to(labelled) for path in labelled.rglob("*.jpg"))
    rows = [(str(path.parent), path, path.parts[0], 20.5) for path in paths]
    frame = pandas.DataFrame(rows, columns=["tree", "path", "label", "dbh_cm"])
    barkid.split_data(frame, tmp_path / "split.csv")
    assert len(pandas.read_csv(tmp_path / "split.csv")) == len(paths)
    (result,) = barkid.identify_trees(".", SurveyOptions(trees=frame[:1]), model=model)
    assert (result.tree, result.error, result.columns) == (rows[0][0], None, {"dbh_cm": "20.5"})


def test_a_frame_of_names():
    table = as_table(pandas.DataFrame({"label": ["teak"], "species": ["Tectona grandis"]}))
    assert read_species_list(table) == ["Tectona grandis"]
    assert read_names(table, ["teak"], Notes())["teak"].scientific_name == "Tectona grandis"
    with pytest.raises(DataError, match="data frame is empty"):
        read_species_list(as_table(pandas.DataFrame()))
