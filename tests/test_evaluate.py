import json
import shutil

import pytest
from PIL import Image
from support import TAUGHT, Notes, draw_folder, read_csv, run, write_text

import barkid

pytestmark = pytest.mark.slow


@pytest.fixture
def new_trees(tmp_path):
    return draw_folder(tmp_path / "new", TAUGHT, range(20, 22), 3)


def test_the_figures_match_a_count_by_hand(model, fitted, new_trees, tmp_path):
    (new_trees / "plated/t20").rename(new_trees / "ringed/misfiled")
    done = run("evaluate", new_trees, "--model", fitted, "--json", "--output", tmp_path / "out")
    scores = json.loads(done.stdout)
    assert (scores["count"], scores["accuracy"], scores["top_k"]["5"]) == (24, 21 / 24, 1)
    assert scores["interval"][0] < 21 / 24 < scores["interval"][1]
    assert scores["per_class"]["Cocos"] == pytest.approx(
        {"precision": 1, "recall": 2 / 3, "f1": 0.8, "support": 9}
    )
    assert scores["macro"]["precision"] == (1 + 1 + 1 + 0.5) / 4
    assert scores["weighted"]["recall"] == pytest.approx(21 / 24)
    assert scores["worst_pairs"] == [{"truth": "Cocos", "predicted": "Ficus racemosa", "count": 3}]
    assert scores["confusion_matrix"]["counts"][0] == [6, 3, 0, 0]
    assert (scores["by_tree"]["count"], scores["by_tree"]["accuracy"]) == (8, 7 / 8)
    named = [result for result in model.identify(new_trees) if result.species]
    assert scores["identified"] == len(named) / 24
    assert scores["identified_right"] == pytest.approx(
        sum("misfiled" not in it.path for it in named) / len(named)
    )
    assert json.loads((tmp_path / "out/evaluation.json").read_text()) == scores
    assert read_csv(tmp_path / "out/tables/confusion.csv")[0]["Ficus racemosa"] == "3"
    assert (
        "Cocos taken for Ficus racemosa: 3" in run("evaluate", new_trees, "--model", fitted).stdout
    )


def test_each_photos_prediction_adds_up_to_the_scores(model, new_trees, tmp_path):
    (new_trees / "plated/t20").rename(new_trees / "ringed/misfiled")
    draw_folder(new_trees, ["stringy"], [20], 1)
    file = tmp_path / "predictions.csv"
    result = barkid.evaluate(new_trees, model=model, predictions=file)
    known = [photo for photo in result.predictions if photo.true_species]
    assert (len(result.predictions), len(known)) == (25, result.count)
    assert sum(photo.right for photo in known) / len(known) == result.accuracy
    wrong = {(it.tree, it.true_species, it.predicted_species) for it in known if not it.right}
    assert wrong == {("misfiled", "Cocos", "Ficus racemosa")}
    assert all(it.right == (it.true_probability == it.probability) for it in known)
    rows = read_csv(file)
    assert [row["path"] for row in rows] == [photo.path for photo in result.predictions]
    assert [row["right"] for row in rows if row["label"] == "stringy"] == [""]
    with pytest.raises(barkid.OutputError, match="exists already"):
        barkid.evaluate(new_trees, model=model, predictions=file)


def test_learned_photos_and_their_copies_are_left_out(model, labelled, new_trees):
    shutil.copy(labelled / "plated/t0/0.jpg", new_trees / "plated/same.jpg")
    Image.open(labelled / "plated/t0/1.jpg").resize((180, 240)).save(new_trees / "plated/less.jpg")
    result = barkid.evaluate(new_trees, model=model, progress=(notes := Notes()))
    assert (result.count, result.left_out_as_learned) == (24, 2)
    assert "Left out 2 photos that the model learned from" in notes.text


def test_it_refuses_if_none_remain(fitted, labelled):
    assert "learned from all" in run("evaluate", labelled, "--model", fitted, expect=2).stderr


def test_labels_are_matched_by_name_and_unknown_ones_scored_apart(model, tmp_path):
    data = draw_folder(tmp_path, ["ringed", "papery", "stringy"], [20], 3)
    (data / "papery").rename(data / "ficus  RELIGIOSA")
    result = barkid.evaluate(data, model=model)
    assert (result.count, result.accuracy) == (6, 1)
    assert (result.unknown_labels.count, result.unknown_labels.identified) == (3, 0)


def test_only_the_named_split_is_scored(model, new_trees, tmp_path):
    table = barkid.split_data(new_trees, tmp_path / "s.csv").path
    assert barkid.evaluate(table, model=model).count == 12
    assert barkid.evaluate(table, model=model, split="all").count == 24
    with pytest.raises(barkid.DataError, match="no val photos"):
        barkid.evaluate(table, model=model, split="val")


def test_robustness_scores_each_alteration(fitted, tmp_path):
    data = draw_folder(tmp_path / "new", TAUGHT, [20], 1)
    done = run("evaluate", data, "--model", fitted, "--robustness", "--output", tmp_path / "out")
    rows = {row["Photos"]: row for row in read_csv(tmp_path / "out/tables/robustness.csv")}
    assert len(rows) == 12 and all(name in done.stdout for name in rows)
    assert rows["turned 90°"]["Top-1 %"] == rows["enlarged to 12 MP"]["Top-1 %"] == "100.0"


def test_a_row_with_an_empty_split_counts_as_train(model, tmp_path):
    draw_folder(tmp_path, ["plated"], [20], 3)
    rows = (f"plated/t20/{at}.jpg,plated,{it}\n" for at, it in enumerate(["train", "", "test"]))
    table = write_text(tmp_path / "t.csv", f"path,label,split\n{''.join(rows)}")
    assert barkid.evaluate(table, model=model, split="train").count == 2
