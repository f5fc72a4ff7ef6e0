import numpy as np

from barkid.learning.head_graph import apply_head
from barkid.learning.poses import POSES
from barkid.learning.texture_head import fit_texture_head


def barks(random, species, photos, width=40):
    """Features of `photos` photos of each species, in every pose, and their targets."""
    targets = np.repeat(range(species), photos)
    means = random.normal(size=(species, 1, width))
    return means[targets] + random.normal(size=(len(targets), POSES, width)), targets


def test_a_photo_of_weight_three_counts_as_three_photos():
    random = np.random.default_rng(0)
    features, targets = barks(random, 4, 10)
    rows, weights = np.arange(len(targets)), random.integers(1, 4, len(targets))
    repeated = fit_texture_head(features, targets, np.repeat(rows, weights), 4)
    weighted = fit_texture_head(features, targets, rows, 4, weights=weights / 7)
    plain = fit_texture_head(features, targets, rows, 4)
    wanted, given, unweighted = (
        apply_head(it, features, rows).scores for it in (repeated, weighted, plain)
    )
    assert np.allclose(given, wanted, atol=0.005)
    assert not np.allclose(unweighted, wanted, atol=0.005)
