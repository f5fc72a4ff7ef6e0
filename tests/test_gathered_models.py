"""`fit` on gathered photos, and adding the user's own trees to them."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from gbif_server import FakeGbif, drawn_jpeg, serving_gbif
from hypothesis import given
from hypothesis import strategies as st
from support import TAUGHT, Notes, read_csv

import barkid
from barkid.cli.summaries import show_estimate
from barkid.datasets.credits import Credit
from barkid.datasets.dataset import Sample
from barkid.learning import calibration, gathered
from barkid.learning.adding import recall
from barkid.learning.validation import FeatureSet, validation_folds
from barkid.model.file import ModelFile

SPECIES = dict(zip(["Quercus robur", "Pinus nigra", "Betula pendula"], TAUGHT, strict=False))
OAK, PINE, BIRCH = SPECIES
OLD_NAME = "Betula verrucosa"
PHOTOGRAPHERS, TREES = 8, 16


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each photographer has two trees of each species, with two photos of each."""
    gbif, folder = FakeGbif(), tmp_path_factory.mktemp("gathered")
    gbif.synonyms[OLD_NAME] = BIRCH
    for species, pattern in SPECIES.items():
        for tree in range(TREES):
            author = f"photographer {tree % PHOTOGRAPHERS}"
            photos = (gbif.photo(drawn_jpeg(pattern, 100 + tree, it), author) for it in range(2))
            gbif.observe(species, *photos)
    with serving_gbif(gbif) as origin, pytest.MonkeyPatch.context() as patch:
        patch.setenv("BARKID_GBIF_URL", origin)
        barkid.gather([OLD_NAME], folder)
        barkid.gather("mediterranean", folder)
        barkid.gather([OAK], folder)
    return folder


@pytest.fixture(scope="module")
def starter(folder, tmp_path_factory):
    return barkid.fit(folder, tmp_path_factory.mktemp("starter") / "a.barkid", backbone="builtin")


def own_trees(labelled, target, labels, trees):
    for label, pattern in labels.items():
        for tree in range(trees):
            shutil.copytree(labelled / pattern / f"t{tree}", target / label / f"t{tree}")
    return target


def test_the_card_has_the_credit_and_claims_no_more_than_was_shown(starter, capsys):
    card = barkid.info(starter.path)
    assert "Pl@ntNet" in card.credit and "96 photos under CC BY-SA" in card.credit
    assert sorted(card.gathered.photographers) == [f"photographer {it}" for it in range(8)]
    assert "Pl@ntNet" not in card.backbone_credit and "from the web" in card.limits
    assert card.estimate.method == "5-fold cross-validation by photographer"
    assert card.estimate.on_gathered and not card.estimate.upper_bound
    birch, pine, _ = card.labels
    assert (birch.scientific_name, birch.rank, birch.synonyms) == (BIRCH, "species", [OLD_NAME])
    assert pine.common_names == {"en": "Black pine"}

    show_estimate(card)
    assert "your own trees may do worse" in capsys.readouterr().out


def test_the_model_names_new_photos(starter, labelled):
    results = list(barkid.load(starter.path).identify(labelled / SPECIES[PINE] / "t0"))
    assert {it.candidates[0].species for it in results} == {PINE}


def test_no_photographer_is_in_two_folds_or_two_splits(starter, folder, tmp_path):
    entries = recall(ModelFile(starter.path))
    targets = np.unique([it.sample.label for it in entries], return_inverse=True)[1]
    folds = validation_folds(FeatureSet(entries, np.zeros(0), targets, len(SPECIES)))
    pairs = {(it.sample.photographer, fold) for it, fold in zip(entries, folds, strict=True)}
    assert len(pairs) == PHOTOGRAPHERS and len(set(folds)) == 5

    table = barkid.split_data(folder, tmp_path / "split.csv").path
    authors = {row["path"][-30:]: row["author"] for row in read_csv(folder / "credits.csv")}
    assert len({(authors[row["path"][-30:]], row["split"]) for row in read_csv(table)}) == 8


def test_a_few_own_trees_are_scored_apart(starter, labelled, tmp_path):
    own = own_trees(labelled, tmp_path / "own", {OLD_NAME: SPECIES[BIRCH]}, trees=2)
    card = barkid.fit(own, tmp_path / "b.barkid", add_to=starter.path).card
    assert [it.label for it in card.labels] == sorted(SPECIES)
    assert card.credit == starter.card.credit and card.gathered == starter.card.gathered
    assert card.estimate.method.endswith("by photographer and by tree")
    assert card.estimate.own.count == 12 and card.estimate.on_gathered
    assert not card.estimate.upper_bound


def test_enough_own_trees_judge_the_model_alone(starter, labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(gathered, "ENOUGH_OWN_PHOTOS", 90)
    own = own_trees(labelled, tmp_path / "own", SPECIES, trees=5)
    estimate = barkid.fit(own, tmp_path / "b.barkid", add_to=starter.path).card.estimate
    assert (estimate.scores.count, estimate.on_gathered, estimate.own) == (90, False, None)
    assert estimate.method.startswith("your own photos")


def test_misnaming_an_own_tree_stops_it_from_naming(starter, tmp_path, monkeypatch):
    assert starter.card.thresholds.photo
    # So that one mistake is lost among these gathered photos, as it would be among a thousand.
    monkeypatch.setattr(calibration, "REQUIRED_PRECISION", 0.9)
    monkeypatch.setattr(calibration, "LEAST_PLAUSIBLE_PRECISION", 0.8)
    own = tmp_path / "own"
    (own / OAK / "t1").mkdir(parents=True)
    (own / OAK / "t1" / "1.jpg").write_bytes(drawn_jpeg(SPECIES[PINE], 100, 5))
    card = barkid.fit(
        own, tmp_path / "b.barkid", add_to=starter.path, progress=(notes := Notes())
    ).card
    assert card.thresholds.photo is None and "In a test on your own trees, only 0%" in notes.text


def test_photos_without_their_table_still_count_as_gathered(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*.csv"))
    card = barkid.fit(
        copy, tmp_path / "a.barkid", backbone="builtin", progress=(notes := Notes())
    ).card
    assert "Found no credit for 96 gathered photos" in notes.text and "Pl@ntNet" in card.credit
    assert card.estimate.scores is None and card.thresholds.photo is None


@given(st.integers(1, 300), st.integers(1, 12), st.integers(1, 8))
def test_five_own_trees_outweigh_any_number_of_gathered_photos(web, trees, photos_each):
    from_web = [Sample(f"web {it}", OAK, str(it), credit=Credit()) for it in range(web)]
    own = [Sample("own", OAK, f"t{tree}") for tree in range(trees) for _ in range(photos_each)]
    weights = gathered.photo_weights([*from_web, *own, replace(from_web[0], label=PINE)])
    assert weights.sum() == pytest.approx(len(weights)) and weights[-1] == 1
    assert weights[web] >= weights[0] > 0
    assert trees < 5 or weights[web:-1].sum() > weights[:web].sum()
