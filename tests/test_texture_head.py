import numpy as np
import pytest

from barkid.learning.exemplars import (
    MOST_EXEMPLARS,
    MOST_FOR_A_LABEL,
    MOST_TO_CLUSTER,
    exemplars_for_each,
    exemplars_of,
)
from barkid.learning.gates import gate_rule
from barkid.learning.head_graph import UNWHITENED_DISCOUNT, apply_head
from barkid.learning.poses import AS_TAKEN, POSES
from barkid.learning.texture_head import fit_texture_head, make_bank
from barkid.model.card import Label


def barks(random, species, photos, width=40):
    """Features of `photos` photos of each species, in every pose, and their targets."""
    targets = np.repeat(range(species), photos)
    means = random.normal(size=(species, 1, width))
    return means[targets] + random.normal(size=(len(targets), POSES, width)), targets


def head_of(species, *, with_bank=True):
    random = np.random.default_rng(0)
    bank = make_bank(*barks(random, 5, 10)) if with_bank else None
    features, targets = barks(random, species, 4)
    return fit_texture_head(features, targets, np.arange(len(targets)), species, bank), features


def rule_of(species, **options):
    labels = [Label(label=str(number), photos=50) for number in range(species)]
    return gate_rule(head_of(species, **options)[0], labels)


def test_a_photo_of_weight_three_counts_as_three_photos():
    random = np.random.default_rng(0)
    features, targets = barks(random, 4, 10)
    rows, weights = np.arange(len(targets)), random.integers(1, 4, len(targets))
    repeated = fit_texture_head(features, targets, np.repeat(rows, weights), 4)
    weighted = fit_texture_head(features, targets, rows, 4, weights=weights / 7)
    plain = fit_texture_head(features, targets, rows, 4)
    assert np.allclose(weighted.directions, repeated.directions, atol=1e-3)
    assert not np.allclose(plain.directions, repeated.directions, atol=1e-3)


@pytest.mark.parametrize("photos", [40, 3 * MOST_TO_CLUSTER])
def test_each_look_of_a_species_gets_an_exemplar(photos):
    random = np.random.default_rng(0)
    looks = np.eye(3, 30)
    look_of = np.repeat(range(3), [photos // 10, photos // 10, 8 * photos // 10])
    whitened = looks[look_of] + 0.05 * random.normal(size=(photos, 30))
    found = exemplars_of(whitened, np.ones(photos), 3)
    assert np.all((found @ looks.T).max(0) > 0.95)


def test_labels_share_the_exemplars_and_each_has_one():
    assert exemplars_for_each(np.array([2, 10, 5000])) == MOST_FOR_A_LABEL
    assert exemplars_for_each(np.repeat([2, 100], [6, 20])) == (MOST_EXEMPLARS - 12) // 20
    assert exemplars_for_each(np.full(50, 100)) == MOST_EXEMPLARS // 50
    assert exemplars_for_each(np.full(2 * MOST_EXEMPLARS, 9)) == 1


def test_the_angle_in_the_graph_is_its_definition():
    head, features = head_of(6)
    z = (features[:, AS_TAKEN] - head.centre) / head.scale
    projection, weights = z @ head.directions @ head.unmixing, head.spreads / head.spreads.mean()
    angles = []
    for mean in head.projected_means.T:
        along, unwhitened = projection @ mean, mean @ head.rebuilding
        aside = np.square(projection - np.outer(along, mean)) @ weights
        glance = z @ unwhitened / np.linalg.norm(z, axis=1) / np.linalg.norm(unwhitened)
        angles.append(along / np.sqrt(along**2 + aside) - UNWHITENED_DISCOUNT * glance)
    given = apply_head(head, features, np.arange(len(features))).familiarity[:, 0]
    assert np.allclose(given, np.max(angles, 0), atol=0.005)


@pytest.mark.parametrize(("species", "margin"), [(3, 1), (12, 1), (24, 1.05), (36, 1.1), (60, 1.1)])
def test_a_tree_must_be_more_familiar_where_there_are_more_species(species, margin):
    assert rule_of(species).tree_angle(np.full((50, 2), 0.1), 0.6) == pytest.approx(0.6 * margin)


def test_fewer_photos_are_named_with_more_errors_or_no_bank():
    known = np.stack([np.linspace(0.6, 0.62, 1000), np.full(1000, -5)], 1)

    def unnamed(rule, error_rate):
        return round(np.mean(known[:, 0] < rule.photo_angle(known, error_rate)), 2)

    assert [unnamed(rule_of(20), it) for it in (0, 0.02, 0.5)] == [0.12, 0.17, 0.22]
    assert [unnamed(rule_of(20, with_bank=False), it) for it in (0, 0.5)] == [0.2, 0.25]
    assert unnamed(rule_of(3, with_bank=False), 0) == 0.25
