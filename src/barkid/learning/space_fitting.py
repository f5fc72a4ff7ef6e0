"""Learning a `BarkSpace` from trees that have no names.

Photos of one tree differ in light, distance and side, but not in species. Whitening by that
spread mutes those differences. Where trees have few photos, the bank's spread stands in.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.utils.extmath import randomized_svd

from barkid.learning.bank import Bank
from barkid.learning.bark_space import BarkSpace, TreeBark, evenly_spaced
from barkid.learning.whitening import (
    Matrix,
    channel_scale,
    spread_of,
    unit_rows,
    whitened,
    whitening_factors,
)

DIMENSIONS = 256
MUTED_AXES = 256
MOST_TREES = 1500
MOST_PHOTOS_PER_TREE = 6
"""A space learns from no more than these."""
PHOTOS_WORTH_OF_BANK = 200
SHRINKAGE = 0.3
KIND_SIMILARITY = 0.15
"""Trees this alike count as one kind of bark, in finding the middle."""
WEIGHT_OF_BANK_MEANS = 0.1
"""They fill only the axes that few trees leave spare, for the barks that come later."""


def fit_bark_space(trees: Sequence[TreeBark | None], bank: Bank | None) -> BarkSpace:
    """Learn from `evenly_spaced(trees, MOST_TREES)`. Fit again once many new trees have come."""
    photos = [
        np.array(evenly_spaced(list(tree.features), MOST_PHOTOS_PER_TREE), np.float32)
        for tree in evenly_spaced(list(filter(None, trees)), MOST_TREES)
    ]
    if not photos:
        return BarkSpace(np.zeros(0), np.ones(0), np.zeros((0, 0)), np.zeros((0, 0)))
    means = np.stack([it.mean(0) for it in photos])
    scale = _scale(photos, bank)
    axes, factors = _whitening(photos, scale, bank)

    def directions_from(centre: Matrix, barks: Matrix) -> Matrix:
        return unit_rows(whitened((barks - centre) / scale, axes, factors))

    # Seen from their own middle, the trees of a plantation would have nothing in common. So each
    # kind of bark counts once, however many trees have it, and the bank counts for half.
    rough_centre = bank.means.mean(0) if bank else means.mean(0)
    rough = directions_from(rough_centre, means)
    look_alikes = (rough @ rough.T >= KIND_SIMILARITY).sum(1, dtype=np.float32)
    centre = (rough_centre + np.average(means, axis=0, weights=1 / (look_alikes + 1))) / 2

    barks = np.concatenate([means, bank.means]) if bank else means
    directions = directions_from(centre, barks)
    directions[len(means) :] *= WEIGHT_OF_BANK_MEANS
    principal, _ = _principal_axes(directions, DIMENSIONS)
    projection = whitened(principal.T, axes, factors).T
    return BarkSpace(centre, scale, axes * np.sqrt(1 - factors**2), projection)


def _scale(photos: Sequence[Matrix], bank: Bank | None) -> Matrix:
    variances = np.concatenate(photos).var(0)
    if bank:
        share = PHOTOS_WORTH_OF_BANK / (PHOTOS_WORTH_OF_BANK + len(photos))
        variances += share * (bank.variances + bank.means.var(0) - variances)
    return channel_scale(variances)


def _whitening(photos: Sequence[Matrix], scale: Matrix, bank: Bank | None) -> tuple[Matrix, Matrix]:
    """The main axes of the spread within trees, and the factor that whitens each."""
    freedom = sum(len(it) - 1 for it in photos)
    share = PHOTOS_WORTH_OF_BANK / (PHOTOS_WORTH_OF_BANK + freedom) if bank else 0
    rows = np.concatenate([photos[0][:0], *(it - it.mean(0) for it in photos if len(it) > 1)])
    rows *= np.sqrt((1 - share) / max(freedom, 1)) / scale
    total = float(np.linalg.norm(rows)) ** 2
    if bank:
        of_bank, total_of_bank = spread_of(bank, scale)
        rows, total = np.concatenate([rows, of_bank * share**0.5]), total + share * total_of_bank
    if total < 1e-6:
        return np.zeros((len(scale), 0), np.float32), np.ones(0, np.float32)
    axes, variances = _principal_axes(rows, min(MUTED_AXES, len(scale) // 2))
    return axes, whitening_factors(variances, total, len(scale), SHRINKAGE)


def _principal_axes(rows: Matrix, most: int) -> tuple[Matrix, Matrix]:
    """The largest eigenvectors of rows.T @ rows, as columns, and their eigenvalues."""
    _, spans, axes = randomized_svd(rows, min(most, *rows.shape), n_iter=1, random_state=0)
    return axes.T, spans**2
