"""Models of few species or few photos, and judging a tree on all its photos."""

import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import ImageEnhance
from support import TAUGHT, draw_folder, drawn, read_csv, run

import barkid
from barkid.learning.backbones import PRIORS
from barkid.learning.calibration import lowest_safe_cut
from barkid.photos.drawn import PATTERNS
from barkid.photos.scenes import draw_foliage
from barkid.reporting.advice import what_it_is_good_for

pytestmark = pytest.mark.slow


def verdict(model, *pictures):
    return model.judge_together([model.predict(picture) for picture in pictures])


def test_a_trees_answer_is_that_of_its_mean_features(model):
    pictures = [drawn("plated", 20, photo) for photo in range(3)]
    features = [
        np.frombuffer(model.predict(it).embedding["features"], np.float32) for it in pictures
    ]
    expected, _ = model.head.classify({"features": np.mean(features, 0)[None]})
    assert np.allclose(verdict(model, *pictures).probabilities, expected[0])


def test_repeats_and_useless_photos_add_nothing_to_a_tree(model):
    first, second = drawn("plated", 20, 0), drawn("plated", 20, 1)
    useless = draw_foliage(np.random.default_rng(0)), ImageEnhance.Brightness(first).enhance(0.3)
    for photos, more in (([first], [first] * 9), ([first, second], [first, first, *useless])):
        alone, padded = verdict(model, *photos), verdict(model, *photos, *more)
        assert padded.status == alone.status
        assert np.array_equal(padded.probabilities, alone.probabilities)


def test_one_photo_of_something_else_does_not_cost_a_tree_its_name(model):
    pictures = [drawn("plated", 20, photo) for photo in range(3)]
    assert verdict(model, *pictures, drawn("stringy", 20, 0)).status == "identified"


def test_a_model_of_two_species_names_no_other(tmp_path):
    data = draw_folder(tmp_path / "d", TAUGHT[:2], range(7), 6)
    model = barkid.load(barkid.fit(data, tmp_path / "m.barkid", backbone="builtin").path)
    statuses = {
        it: verdict(model, *(drawn(it, 20, photo) for photo in range(3))).status for it in PATTERNS
    }
    assert [name for name, status in statuses.items() if status == "identified"] == TAUGHT[:2]


def test_five_photos_of_one_trunk_do_not_make_its_neighbours_unfamiliar(tmp_path):
    data = draw_folder(tmp_path / "d", TAUGHT, [0], 5, tree_folders=False)
    printed = run("fit", data, "--backbone=builtin", "--output", tmp_path / "m.barkid").stdout
    assert "check every tree" in printed and "More trees of species with under 25 photos" in printed
    new = [drawn(pattern, tree, 0) for pattern in TAUGHT for tree in range(20, 24)]
    assert {it.status for it in barkid.identify(new, model=tmp_path / "m.barkid")} == {"uncertain"}


def test_fit_predicts_the_review_load_by_tree(model, fitted):
    by_tree = model.card.estimate.by_tree
    assert by_tree.count == 20 and by_tree.identified > model.card.estimate.scores.identified
    assert "With up to five photos of each" in run("info", "--model", fitted).stdout


@pytest.mark.parametrize(("identified", "words"), [(0.85, "about 15% of"), (0.999, "very few")])
def test_the_review_load_is_given_in_words(model, identified, words):
    estimate = model.card.estimate
    estimate = replace(estimate, by_tree=replace(estimate.by_tree, identified=identified))
    assert f"{words} trees" in what_it_is_good_for(replace(model.card, estimate=estimate))


def test_fit_names_the_photos_whose_labels_look_wrong(labelled, tmp_path):
    data = shutil.copytree(labelled, tmp_path / "d")
    for source, target in (("plated", "ringed"), ("papery", "furrowed")):
        (data / source / "t0").rename(data / target / "misfiled")
    result = barkid.fit(data, tmp_path / "m.barkid", backbone="builtin", report=tmp_path / "out")
    found = {(it.label, it.looks_like, "misfiled" in it.path) for it in result.doubtful_labels}
    assert found == {("ringed", "plated", True), ("furrowed", "papery", True)}
    assert len(read_csv(tmp_path / "out/tables/labels.csv")) == len(result.doubtful_labels) >= 8
    assert barkid.fit(labelled, tmp_path / "sound.barkid", backbone="builtin").doubtful_labels == []


@pytest.mark.parametrize("photos", [30, 60, 100, 200])
def test_a_model_that_is_93_percent_right_seldom_earns_a_name_by_luck(photos):
    random = np.random.default_rng(photos)
    samples = ((random.uniform(0.8, 1, photos), random.random(photos) < 0.93) for _ in range(1000))
    assert np.mean([lowest_safe_cut(*it, 0.8) is not None for it in samples]) < 0.03


def test_a_bank_must_be_one_and_fit_the_backbone(labelled, names_table, tmp_path):
    for bank, cause in (
        (names_table, "not a bank"),
        (PRIORS / "fast-bank.npz", "another backbone"),
    ):
        with pytest.raises(barkid.ModelError, match=cause):
            barkid.fit(labelled, tmp_path / "m.barkid", backbone="builtin", bank=bank)
