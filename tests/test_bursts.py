"""Bursts that are split, or flagged, by their bark."""

from datetime import datetime, timedelta
from functools import cache

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Notes, drawn, read_csv

import barkid
from barkid.learning import bark_changes
from barkid.learning.bark_changes import BarkChanges
from barkid.learning.similarity_limits import TRAINED_ON_BARK
from barkid.model.runtime import Prediction
from barkid.photos.drawn import save_photo
from barkid.photos.metadata import Metadata
from barkid.suggesting.basis import load_basis
from barkid.survey.bursts import MAY_BE_ONE_TREE, SPLIT_OFF

BURSTS = barkid.SurveyOptions(trees="bursts")
START = datetime(2026, 3, 14)


@pytest.fixture(scope="module")
def camera_roll(tmp_path_factory):
    """Two unlike trees a short walk apart, and then one tree with a long pause in it."""
    folder = tmp_path_factory.mktemp("camera")
    shots = [("furrowed", second) for second in (0, 5, 10)]
    shots += [("papery", second) for second in (15, 20, 25)]
    shots += [("plated", second) for second in (200, 205, 300, 305)]
    for number, (pattern, second) in enumerate(shots):
        taken_at = START + timedelta(seconds=second)
        save_photo(drawn(pattern, 20, number), folder / f"{number}.jpg", None, taken_at, "A")
    return folder


@pytest.mark.parametrize("job", [barkid.identify_trees, barkid.suggest])
def test_a_burst_is_split_where_its_bark_changes_and_never_merged(camera_roll, model, job):
    trees = job(camera_roll, BURSTS, model=model, progress=(notes := Notes()))
    assert [(tree.tree, len(tree.photos), tree.warnings) for tree in trees] == [
        ("burst 0.jpg", 3, []),
        ("burst 3.jpg", 3, [f"{SPLIT_OFF} burst 0.jpg"]),
        ("burst 6.jpg", 2, [f"{MAY_BE_ONE_TREE} burst 8.jpg"]),
        ("burst 8.jpg", 2, [f"{MAY_BE_ONE_TREE} burst 6.jpg"]),
    ]
    assert notes.text.count("guess") == 1


def test_a_table_of_bursts_is_taken_as_its_person_left_it(camera_roll, model, tmp_path):
    barkid.write_survey(camera_roll, table := tmp_path / "trees.csv", BURSTS, model=model)
    assert len(read_csv(table)) == 4
    table.write_text(table.read_text("utf-8").replace("\nburst 3.jpg", "\nburst 0.jpg"), "utf-8")
    trees = barkid.identify_trees(camera_roll, barkid.SurveyOptions(trees=table), model=model)
    assert [len(tree.photos) for tree in trees] == [6, 2, 2]


def test_a_model_with_no_bank_splits_where_it_names_another_species(model, sure_photos):
    changes = BarkChanges(model, TRAINED_ON_BARK, None)
    first, second = ([model.predict(it) for it in sure_photos[p][:3]] for p in ("plated", "ringed"))
    assert changes.starts(first + second) == [3]
    assert changes.look_like_one(first[:1], first[1:]) and not changes.look_like_one(first, second)


@cache
def builtin():
    return load_basis(backbone="builtin")


@cache
def looks(pattern):
    return [builtin().embedder.predict(drawn(pattern, 20, photo)) for photo in range(4)]


def taken_at(photos, seconds):
    return [
        msgspec.structs.replace(it, metadata=Metadata(taken_at=f"2026-03-14T00:00:{second:02}"))
        for it, second in zip(photos, seconds, strict=True)
    ]


@given(st.lists(st.tuples(st.booleans(), st.integers(2, 4)), min_size=1, max_size=8))
def test_any_number_of_trees_in_one_burst_are_parted_where_the_bark_differs(trees):
    photos = [it for kind, size in trees for it in looks(["furrowed", "warty"][kind])[:size]]
    ends = np.cumsum([size for _, size in trees])
    changes = [end for at, end in enumerate(ends[:-1]) if trees[at][0] != trees[at + 1][0]]
    assert builtin().bark_changes.starts(photos) == changes


def test_one_odd_photo_splits_nothing():
    furrowed, odd = looks("furrowed"), looks("warty")[0]
    for at in range(5):
        assert builtin().bark_changes.starts([*furrowed[:at], odd, *furrowed[at:]]) == []


@pytest.mark.parametrize(("second_of_tag", "start"), [(3, 3), (18, 2)])
def test_a_photo_with_no_bark_goes_with_the_tree_nearer_in_time(second_of_tag, start):
    photos = [*looks("furrowed")[:2], Prediction(barkid.Status.UNFAMILIAR), *looks("warty")[:2]]
    timed = taken_at(photos, [0, 2, second_of_tag, 20, 22])
    assert builtin().bark_changes.starts(timed) == [start]


@pytest.mark.parametrize(
    ("seconds", "starts"),
    [((0, 3, 6, 9, 12, 15), []), ((0, 3, 6, 20, 23, 26), [3]), ((0, 3, 20, 23), [])],
    ids=["no pause", "a pause", "a pause, but only two photos of each"],
)
def test_a_pause_that_could_be_a_walk_tips_a_doubtful_change(seconds, starts, monkeypatch):
    similarity = 1.2 * TRAINED_ON_BARK.change
    rows = np.repeat([[1, 0], [similarity, np.sqrt(1 - similarity**2)]], len(seconds) // 2, axis=0)
    monkeypatch.setattr(BarkChanges, "_looks", lambda *_: rows)
    monkeypatch.setattr(bark_changes, "CHANGE_DROP", 1)
    photos = taken_at(looks("warty")[:1] * len(seconds), seconds)
    assert builtin().bark_changes.starts(photos) == starts
