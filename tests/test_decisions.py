import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import binomtest

from barkid import Status
from barkid.learning.calibration import fit_temperature, lowest_safe_cut
from barkid.model.card import Label, Thresholds
from barkid.model.decision import SpeciesIndex, is_usable, photo_votes, tree_verdict
from barkid.model.file import ModelFile
from barkid.model.naming import Namer
from barkid.model.taxa import rank_of
from barkid.scores import accuracy_interval, calibration_error

LABELS = [Label(label=name) for name in ("Ficus alba", "Ficus rubra", "Pinus nigra")]
SPECIES = SpeciesIndex(LABELS)
THRESHOLDS = Thresholds(gates={"angle": 0.5}, photo=0.9, tree=0.75)

shares = st.lists(st.floats(0.001, 1), min_size=3, max_size=3).map(lambda it: np.power(it, 4))


def vote(*weights, familiar=True, usable=True, limits=None):
    probabilities = np.array(weights) / sum(weights)
    return photo_votes(
        probabilities[None], np.array([[familiar]]), SPECIES, limits or THRESHOLDS, usable=usable
    )[0]


def namer(labels):
    return Namer(msgspec.structs.replace(ModelFile().card, labels=labels))


@given(st.lists(shares, min_size=1, max_size=8), shares)
def test_no_tree_is_named_against_one_of_its_identified_photos(photos, mean):
    votes = [vote(*weights) for weights in photos]
    combined = tree_verdict(votes, vote(*mean), SPECIES)
    named = {it.probabilities.argmax() for it in votes if it.status == Status.IDENTIFIED}
    assert combined.status != Status.IDENTIFIED or named <= {combined.probabilities.argmax()}


def test_the_mean_decides_even_if_no_photo_alone_is_familiar():
    unsure = [vote(60, 39, 1, familiar=False)] * 2
    assert tree_verdict(unsure, vote(98, 1, 1), SPECIES).status == Status.IDENTIFIED


def test_one_sure_dissenter_stops_a_name_and_is_flagged():
    votes = [*[vote(998, 1, 1)] * 9, vote(1, 1, 998)]
    for together in (vote(99, 1, 1), vote(99, 1, 1, familiar=False)):
        combined = tree_verdict(votes, together, SPECIES)
        assert (combined.status, combined.disagreement) == (Status.UNCERTAIN, True)


def test_between_the_gate_and_the_angle_for_a_name_a_photo_is_uncertain():
    limits = Thresholds(gates={"angle": 0.3}, photo=0.9, tree=0.9, photo_angle=0.6)
    statuses = [vote(99, 1, 0, familiar=it, limits=limits).status for it in (0.2, 0.5, 0.7)]
    assert statuses == ["unfamiliar", "uncertain", "identified"]
    assert limits.as_one_gate.gates == {"angle": 0.6}


def test_bad_exposure_or_no_threshold_is_never_identified():
    assert vote(1, 0, 0, usable=is_usable(["too dark"], needs_colour=False)).status == "uncertain"
    no_threshold = Thresholds(gates={"angle": 0.5}, photo=None, tree=None)
    assert vote(1, 0, 0, limits=no_threshold).status == Status.UNCERTAIN


def test_the_genus_is_given_only_when_the_doubt_lies_within_it():
    assert namer(LABELS).name(vote(55, 42, 3))["genus"] == "Ficus"
    assert "genus" not in namer(LABELS).name(vote(55, 3, 42))
    english = [Label(label=name) for name in ("Red oak", "Red maple", "Pine")]
    assert "genus" not in namer(english).name(vote(55, 42, 3))


def test_labels_of_one_species_are_one_candidate():
    twins = [Label(label=it, scientific_name="Khaya senegalensis") for it in ("a", "b")]
    first, second = namer([twins[0], LABELS[0], twins[1]]).name(vote(25, 40, 35))["candidates"]
    assert (first.label, first.probability, second.label) == ("b", 0.6, "Ficus alba")


@pytest.mark.parametrize(
    ("name", "rank"),
    [
        *(("Cocos nucifera L.", "species"), ("Acacia", "genus"), ("Adenium sp.", "genus")),
        *(
            ("Pinus nigra var. laricio", "variety"),
            ("Red oak", None),
            ("Betel nut", None),
            ("Not sure", None),
            ("Melia azedarach", "species"),
            *(
                (name, None)
                for name in ("Rubber", "Silver wattle", "Papaya", "Java plum", "Meranti")
            ),
            *((name, None) for name in ("Tamarind", "Flame tree", "Acacia tree", "Sacred fig")),
            *((name, "species") for name in ("Carica papaya", "Acer negundo", "Psidium guajava")),
            *((name, "genus") for name in ("Hopea", "Acer", "Ficus", "Khaya")),
            ("007", None),
            ("আম", None),
        ),
    ],
)
def test_ranks(name, rank):
    assert rank_of(name) == rank


@given(st.integers(0, 9999), st.integers(0, 300), st.floats(0, 1))
def test_the_cut_is_the_lowest_that_keeps_the_promise(seed, size, sloppiness):
    random = np.random.default_rng(seed)
    confidence = random.uniform(0.8, 1, size).round(2)
    right = random.random(size) > (1 - confidence) * sloppiness
    safe = [
        cut
        for cut in sorted({0.9, *confidence[confidence > 0.9]})
        if (passing := right[confidence >= cut]).sum() + 0.5 >= 0.98 * (passing.size + 1)
        and binomtest(int(passing.sum()), passing.size, 0.95, "greater").pvalue <= 0.05
    ]
    assert lowest_safe_cut(confidence, right, 0.9) == (safe[0] if safe else None)


def test_calibration_recovers_a_known_temperature():
    random = np.random.default_rng(0)
    scores = random.normal(size=(4000, 5))
    targets = np.array([random.choice(5, p=row) for row in softmax(scores * 3, axis=1)])
    assert fit_temperature(scores, targets) == pytest.approx(3, rel=0.07)


@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_the_interval_is_wilsons(outcomes):
    reference = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    assert accuracy_interval(np.array(outcomes)) == pytest.approx(tuple(reference), abs=1e-5)


def test_trees_that_fail_whole_widen_the_interval():
    right = np.repeat([True] * 8 + [False] * 2, 20)
    by_tree = accuracy_interval(right, np.repeat(range(10), 20).tolist())
    assert by_tree == pytest.approx(accuracy_interval(right[::20]))


def test_calibration_error_by_hand():
    right, confidence = np.array([True, True, True, False]), np.array([0.95, 1.0, 0.5, 0.5])
    assert calibration_error(right, confidence) == pytest.approx(0.5 * 0.025 + 0.5 * 0)
