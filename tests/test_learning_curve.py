import json

import numpy as np
import pytest
from support import TAUGHT, Notes, draw_folder, read_csv
from typer.testing import CliRunner

import barkid
from barkid.cli.app import app
from barkid.learning.validation import FeatureSet


def test_each_point_learns_whole_trees_and_none_that_it_scores(fitted, labelled, monkeypatch):
    learned, scored = [], []
    head, held_out = FeatureSet.head, FeatureSet.held_out

    def trunks(data, rows):
        return {data.entries[row].sample.trunk for row in rows}

    def noting_head(data, rows):
        learned.append(trunks(data, rows))
        return head(data, rows)

    def noting_held_out(data, graph, rows, run):
        scored.append(trunks(data, rows))
        return held_out(data, graph, rows, run)

    monkeypatch.setattr(FeatureSet, "head", noting_head)
    monkeypatch.setattr(FeatureSet, "held_out", noting_held_out)
    notes = Notes()
    sizes = np.array([50, 1])
    curve = barkid.learning_curve(labelled, backbone="builtin", trees=sizes, progress=notes)
    assert json.dumps([it.trees for it in curve.points]) == "[1, 4]"
    assert [(it.trees, it.mean_trees, it.mean_photos) for it in curve.points] == [
        (1, 1, 6),
        (4, 4, 24),
    ]
    assert [len(each) for each in learned] == [4] * 5 + [16] * 5
    assert all(few < many for few, many in zip(learned[:5], learned[5:], strict=True))
    assert not any(one & other for one, other in zip(learned, scored, strict=True))
    assert scored[:5] == scored[5:] and (curve.photos, curve.caveats) == (120, [])
    assert notes.text.count("120 of 120 photos were in the cache") == 1
    assert curve.points[-1].accuracy == barkid.info(fitted).estimate.scores.accuracy


def test_the_command_reports_and_says_what_it_could_not_score(tmp_path):
    data = draw_folder(tmp_path / "data", TAUGHT[:2], range(2), 1, tree_folders=False)
    draw_folder(data, ["ringed"], [0], 1, tree_folders=False)
    options = ["--backbone=builtin", "--json", "--output", str(tmp_path / "out")]
    curve = json.loads(CliRunner().invoke(app, ["learning-curve", str(data), *options]).stdout)
    assert (curve["photos"], curve["not_validated"]) == (4, ["ringed"])
    assert "no tree counts as a tree" in curve["caveats"][0]
    rows = read_csv(tmp_path / "out/tables/curve.csv")
    assert [int(row["Most trees"]) for row in rows] == [it["trees"] for it in curve["points"]]
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "upper bound" in page and "photograph more trees" in page


@pytest.mark.parametrize(("trees", "cause"), [([0], "at least 1"), (None, "at least two trees")])
def test_a_curve_that_cannot_be_made_is_refused(trees, cause, tmp_path):
    data = draw_folder(tmp_path, TAUGHT[:2], [0], 2)
    with pytest.raises(barkid.DataError, match=cause):
        barkid.learning_curve(data, backbone="builtin", trees=trees)
