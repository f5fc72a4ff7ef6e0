"""Suggestions from arrays: made-up features in which each species has its own direction."""

from collections import Counter

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from barkid import Status
from barkid.learning import look_alikes
from barkid.learning.bank import Bank
from barkid.learning.bark_space import BarkSpace, ModelOpinion, TreeBark, TreePoint
from barkid.learning.space_fitting import fit_bark_space
from barkid.learning.suggester import Suggester

WIDTH = 200
_random = np.random.default_rng(0)
SPECIES = _random.normal(size=(30, WIDTH))
LIGHT = 4 * _random.normal(size=(WIDTH, 3))
"""It changes a photo far more than its species does."""
BANK = Bank(
    *(
        it.astype(np.float32)
        for it in (np.tile(SPECIES[10:], (2, 1)), LIGHT, 0.25 + (LIGHT**2).sum(1))
    )
)


def barks_of(kinds, photos=3, seed=0, **fields):
    random = np.random.default_rng(seed)

    def features(kind):
        light = random.normal(size=(photos, 3)) @ LIGHT.T
        return SPECIES[kind] + light + 0.5 * random.normal(size=(photos, WIDTH))

    return [
        None if kind is None else TreeBark(features(kind).astype(np.float16), **fields)
        for kind in kinds
    ]


def suggester_of(barks, bank=BANK, species=()):
    return Suggester(fit_bark_space(barks, bank).place(barks), species)


def best_names(suggestions):
    """The name of each tree that is `identified`."""
    sure = [tree for tree, it in enumerate(suggestions.statuses) if it == Status.IDENTIFIED]
    return {tree: suggestions.candidates(tree)[0][0] for tree in sure}


KINDS = [tree % 5 for tree in range(60)]


@pytest.fixture(scope="module")
def five():
    return suggester_of(barks_of(KINDS))


@pytest.mark.parametrize(("photos", "bank"), [(3, BANK), (1, BANK), (3, None)])
def test_the_first_trees_asked_are_unlike_and_their_names_name_the_rest(photos, bank):
    kinds = [0] * 200 + [1, 2, 3, 4] * 6
    suggester = suggester_of(barks_of(kinds, photos), bank)
    first = suggester.suggest({})
    assert set(first.statuses) == {Status.UNFAMILIAR} and first.candidates(0) == []
    asked = [first.asks.index(rank) for rank in range(1, 6)]
    assert {kinds[tree] for tree in asked} == {0, 1, 2, 3, 4} or bank is None
    named = suggester.suggest({kinds.index(kind): str(kind) for kind in range(5)})
    found = best_names(named)
    assert all(name == str(kinds[tree]) for tree, name in found.items())
    assert len(found) >= (219 if bank and photos > 1 else 20)


def test_groups_are_the_species_and_the_largest_is_first():
    kinds = [2] * 3 + [0] * 9 + [1] * 5
    assert suggester_of(barks_of(kinds)).suggest({}).groups == [3] * 3 + [1] * 9 + [2] * 5


def test_many_trees_get_the_same_groups_from_a_sample(five, monkeypatch):
    monkeypatch.setattr(look_alikes, "MOST_CLUSTERED_AT_ONCE", 4)
    assert suggester_of(barks_of(KINDS)).suggest({}).groups == five.suggest({}).groups


def test_a_species_with_no_name_is_unfamiliar_however_many_trees_have_the_only_name(five):
    names = dict.fromkeys(range(0, 55, 5), "oak")
    suggestions = five.suggest(names)
    assert set(best_names(suggestions)) == set(range(0, 60, 5))
    assert Counter(suggestions.statuses)[Status.UNFAMILIAR] == 48
    assert suggestions.asks[55] == 49


def test_two_names_on_one_bark_leave_it_uncertain_and_divide_its_group(five):
    suggestions = five.suggest({0: "oak", 5: "elm"})
    assert suggestions.statuses[10] == Status.UNCERTAIN
    assert suggestions.groups[0] != suggestions.groups[5]
    assert suggestions.groups[10] in (suggestions.groups[0], suggestions.groups[5])


def test_trees_like_other_are_unfamiliar_and_need_not_be_asked(five):
    suggestions = five.suggest({0: "other", 1: "oak"})
    assert suggestions.species == ["oak"] and suggestions.statuses[5] == Status.UNFAMILIAR
    assert {KINDS[suggestions.asks.index(rank)] for rank in (1, 2, 3)} == {2, 3, 4}


def test_a_skipped_tree_is_asked_last_and_is_not_identified(five):
    suggestions = five.suggest({0: "oak"}, skipped=[5])
    assert (suggestions.asks[5], suggestions.statuses[5]) == (59, Status.UNCERTAIN)


def test_poor_photos_are_never_identified():
    barks = barks_of([0, 1, 0]) + barks_of([0], seed=1, is_usable=False)
    statuses = suggester_of(barks).suggest({0: "oak"}).statuses
    assert statuses[2:] == [Status.IDENTIFIED, Status.UNCERTAIN]


def test_a_wrong_name_is_pointed_out_with_the_likelier_one(five):
    names = {tree: f"s{KINDS[tree]}" for tree in range(30)}
    assert five.suggest(names).doubtful_names == []
    [doubt] = five.suggest(names | {7: "s3"}).doubtful_names
    assert (doubt.tree, doubt.name, doubt.likelier) == (7, "s3", "s2")


def test_the_most_alike_named_trees_are_of_its_species(five):
    assert set(five.most_alike(7, among=range(15), most=2)) == {2, 12}
    assert five.most_alike(7, among=[7]) == []


def test_a_models_answer_stands_until_a_person_names_a_look_alike_otherwise():
    opinion = ModelOpinion(Status.IDENTIFIED, np.array([0.9, 0.1], "<f4").tobytes())
    barks = barks_of([0, 0, 1, 1], opinion=opinion) + barks_of([2], seed=1)
    suggester = suggester_of(barks, species=["oak", "elm"])
    unaided = suggester.suggest({})
    assert best_names(unaided) == dict.fromkeys(range(4), "oak") and unaided.asks[4] == 1
    assert unaided.candidates(0)[0][1] == pytest.approx(0.9, abs=0.02)
    corrected = best_names(suggester.suggest({0: "ash"}))
    assert (corrected[1], corrected[2]) == ("ash", "oak")


def test_a_kept_space_places_later_trees_and_does_not_take_new_barks_for_known_ones():
    known = barks_of([0, 1] * 10)
    space = BarkSpace.from_bytes(fit_bark_space(known, BANK).to_bytes())
    points = space.place(known + barks_of([0, 1, 2, 3], seed=1))
    points = msgspec.msgpack.decode(msgspec.msgpack.encode(points), type=list[TreePoint])
    later = {
        tree: it
        for tree, it in best_names(Suggester(points).suggest({0: "a", 1: "b"})).items()
        if tree >= 20
    }
    assert later == {20: "a", 21: "b"}


NAMES = st.dictionaries(st.integers(0, 7), st.sampled_from(["a", "b", "other"]))


@settings(max_examples=40)
@given(
    st.lists(st.none() | st.integers(0, 2), max_size=8),
    st.integers(1, 2),
    st.sampled_from([BANK, None]),
    NAMES,
    NAMES,
)
def test_any_trees_and_names_give_sound_suggestions(kinds, photos, bank, earlier, names):
    earlier, names = (
        {t: it for t, it in each.items() if t < len(kinds)} for each in (earlier, names)
    )
    barks = barks_of(kinds, photos)
    suggester = suggester_of(barks, bank)
    suggester.suggest(earlier)
    suggestions, fresh = suggester.suggest(names), suggester_of(barks, bank).suggest(names)
    np.testing.assert_allclose(suggestions.probabilities, fresh.probabilities, atol=1e-4)
    assert (suggestions.probabilities.sum(1) <= 1.0001).all()

    to_ask = [tree for tree, kind in enumerate(kinds) if kind is not None and tree not in names]
    assert sorted(filter(None, suggestions.asks)) == list(range(1, len(to_ask) + 1))
    assert all(suggestions.asks[tree] for tree in to_ask)
    for tree, kind in enumerate(kinds):
        assert (kind is None) == (suggestions.groups[tree] is None)
        assert (kind is None) == (suggestions.statuses[tree] == Status.ERROR)
    in_groups = {(group, names[tree]) for tree in names if (group := suggestions.groups[tree])}
    assert len(in_groups) == len(dict(in_groups))
