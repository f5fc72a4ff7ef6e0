"""The texture head: closed-form, on each channel's mean and deviation.

Features are whitened by the spread within species, which mutes light and distance. A photo then
belongs to the species whose mean it points at most nearly: linear discriminant analysis, scored
by angle. The angle does not punish a species for having few photos, as plain distance does.
Half of a species' score comes from its exemplars, which are scored in the same way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from barkid.learning.bank import Bank
from barkid.learning.exemplars import exemplars_for_each, exemplars_of
from barkid.learning.poses import AS_TAKEN, TURNED, ZOOMED
from barkid.learning.whitening import channel_scale

type Indices = NDArray[np.intp]
type Matrix = NDArray[Any]

RANK = 256
BANK_RANK = 128
MEANS_PER_LABEL = 2
"""Upright and turned bark look too unlike to share a mean."""
ZOOMED_WEIGHT = 0.5
"""In the upright mean, against the photo as it was read. A close-up shows less of the pattern."""
PHOTOS_WORTH_OF_BANK = 200
SPECIES_WORTH_OF_BANK = 10
# The spread is shrunk towards a sphere, and less as more photos show its true shape.
SHRINKAGES = (0.05, 0.3)
PHOTOS_WORTH_OF_SPHERE = 300
# Against the means' largest axis. Smaller ones would only magnify the rounding of stored weights.
LEAST_SPREAD = 0.01
# `other` is many unrelated things, so it is given several means.
PHOTOS_PER_OTHER_KIND = 6
MOST_OTHER_KINDS = 32
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class TextureHead:
    """The head's weights.

    The features are standardised as z = (features - centre) / scale. The head splits z into its
    projection on the span of the class means, and the residual.
    """

    labels: int
    """`directions` has a column for each upright, each turned, and then `other` and the bank."""
    centre: Matrix
    scale: Matrix
    directions: Matrix
    """z @ directions is the whitened photo's component along each whitened mean."""
    lengths: Matrix
    """Of the whitened means, without the bank's."""
    unmixing: Matrix
    """components @ unmixing is the projection, whitened."""
    rebuilding: Matrix
    """The residual is z - projection @ rebuilding."""
    muted: Matrix
    """The residual's whitened length² is nearly |residual|² - |residual @ muted|²."""
    spreads: Matrix
    """Of the means, along each axis of the projection."""
    projected_means: Matrix
    """A unit column for each upright and each turned mean, in the axes of the projection."""
    exemplars: Matrix
    """As `directions`, with a column for each exemplar."""
    exemplar_targets: Indices

    @property
    def has_other(self) -> bool:
        return len(self.lengths) > MEANS_PER_LABEL * self.labels

    @property
    def has_bank(self) -> bool:
        return bool(self.directions.shape[1] > len(self.lengths))


def fit_texture_head(
    features: Matrix,
    targets: Indices,
    rows: Indices,
    labels: int,
    bank: Bank | None = None,
    weights: Matrix | None = None,
) -> TextureHead:
    """Learn from `rows`, which must include every label. A target equal to `labels` is `other`.

    `features` is shaped (photos, poses, width). `weights` has a positive number for each photo:
    how much it counts beside the others.
    """
    width = features.shape[2]
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    photos = weights.sum() ** 2 / np.square(weights).sum()  # Kish's effective sample size.
    shrinkage = float(np.clip(PHOTOS_WORTH_OF_SPHERE / photos, *SHRINKAGES))
    means, within = _class_statistics(features, targets, rows, labels, weights, ZOOMED_WEIGHT)
    variances, centre, classes = within.diagonal() + means.var(0), means.mean(0), len(means)
    if bank:
        share = float(PHOTOS_WORTH_OF_BANK / (PHOTOS_WORTH_OF_BANK + photos))
        variances += share * (bank.variances + bank.means.var(0) - variances)
        within += share * (bank.covariance() - within)
        # Seen from the middle of two species, every bark points at one or the other.
        centre += (
            SPECIES_WORTH_OF_BANK / (SPECIES_WORTH_OF_BANK + labels) * (bank.means.mean(0) - centre)
        )
        means = np.concatenate([means, bank.means])
    scale = channel_scale(variances)
    within /= np.outer(scale, scale)
    means = (means - centre) / scale

    sphere = shrinkage * max(float(within.trace()), 1e-6) / width
    within *= 1 - shrinkage
    muted, unit = _largest_axes(within, sphere)
    within[np.diag_indices(width)] += sphere
    root = linalg.cholesky(within / unit)
    whitened = linalg.solve_triangular(root, means.T.astype(np.float32), "T")
    directions = linalg.solve_triangular(root, whitened)
    lengths = np.maximum(linalg.norm(whitened, axis=0), 1e-6)
    _, spreads, axes = linalg.svd(whitened, full_matrices=False)
    kept = spreads >= LEAST_SPREAD * spreads[0]
    axes, spreads = axes[kept], np.maximum(spreads[kept], 1e-6)
    inverse = axes / spreads[:, None]

    def whiten(photos: Indices) -> Matrix:
        z = (features[photos].mean(1, np.float32) - centre.astype(np.float32)) / scale
        solved: Matrix = linalg.solve_triangular(root, z.T, "T", check_finite=False)
        return solved.T

    exemplars, exemplar_targets = _exemplars(whiten, targets, rows, weights)
    return TextureHead(
        labels=labels,
        centre=centre,
        scale=scale,
        directions=directions / lengths,
        lengths=lengths[:classes],
        unmixing=lengths[:, None] * inverse.T,
        rebuilding=inverse @ means,
        muted=muted,
        spreads=spreads,
        projected_means=(axes * spreads[:, None] / lengths)[:, : MEANS_PER_LABEL * labels],
        exemplars=linalg.solve_triangular(root, exemplars.T),
        exemplar_targets=exemplar_targets,
    )


def make_bank(features: Matrix, targets: Indices) -> Bank:
    """From photos of many species, numbered from 0, shaped as for `fit_texture_head`."""
    rows, labels = np.arange(len(targets)), int(targets.max()) + 1
    means, within = _class_statistics(features, targets, rows, labels, np.ones(len(rows)))
    scale = channel_scale(within.diagonal() + means.var(0))
    axes, variances = _principal_axes(within / np.outer(scale, scale), BANK_RANK)
    return Bank(means, scale[:, None] * axes * np.sqrt(variances), within.diagonal())


def _exemplars(
    whiten: Callable[[Indices], Matrix], targets: Indices, rows: Indices, weights: Matrix
) -> tuple[Matrix, Indices]:
    """A whitened row for each exemplar, and its target. `weights` are of `rows`."""
    classes = targets[rows]
    photos = np.bincount(classes)
    most = exemplars_for_each(photos)
    members = (classes == target for target in range(len(photos)))
    found = [exemplars_of(whiten(rows[it]), weights[it], most) for it in members]
    return np.concatenate(found), np.repeat(range(len(found)), [len(it) for it in found])


def _class_statistics(
    features: Matrix,
    targets: Indices,
    rows: Indices,
    labels: int,
    weights: Matrix,
    zoomed_weight: float = 1,
) -> tuple[Matrix, Matrix]:
    """The mean of each class, and the covariance within classes. `weights` are of `rows`."""
    _, poses, width = features.shape
    kinds = _with_kinds_of_other(features[:, AS_TAKEN], targets, rows, labels)[:, None]
    # The other poses share the upright mean, so that whitening mutes how they differ.
    is_turned = np.arange(poses) == TURNED
    classes = (kinds + labels * np.where(kinds < labels, is_turned, MEANS_PER_LABEL - 1)).ravel()
    features, rows = features.reshape(-1, width), (rows[:, None] * poses + range(poses)).ravel()
    shares = np.repeat(weights / weights.sum() / poses, poses)
    in_mean = np.outer(weights, np.where(np.arange(poses) == ZOOMED, zoomed_weight, 1)).ravel()
    members = (classes == each for each in range(classes.max() + 1))
    means = np.stack([np.average(features[rows[it]], 0, in_mean[it]) for it in members])
    within = np.zeros((width, width), np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = slice(start, start + _ROWS_AT_ONCE)
        residuals = features[rows[chunk]] - means[classes[chunk]]
        weighted = (residuals * np.sqrt(shares[chunk, None])).astype(np.float32)
        within += weighted.T @ weighted
    return means, within


def _principal_axes(covariance: Matrix, rank: int) -> tuple[Matrix, Matrix]:
    # Without a normaliser, float32 loses the smaller axes.
    axes, variances, _ = randomized_svd(
        covariance,
        min(rank, len(covariance) - 1),
        n_iter=2,
        power_iteration_normalizer="LU",
        random_state=0,
    )
    return axes, variances


def _largest_axes(spread: Matrix, sphere: float) -> tuple[Matrix, float]:
    """Whitening by these alone keeps the file small. Also the mean variance of the other axes."""
    axes, variances = _principal_axes(spread, RANK)
    unit = sphere + max(float(spread.trace() - variances.sum()), 0) / (len(spread) - len(variances))
    return axes * np.sqrt(np.clip(1 - unit / (variances + sphere), 0, 1)), unit


def _with_kinds_of_other(features: Matrix, targets: Indices, rows: Indices, labels: int) -> Indices:
    classes = targets[rows]
    others = classes == labels
    kinds = min(int(others.sum()) // PHOTOS_PER_OTHER_KIND, MOST_OTHER_KINDS)
    if kinds > 1:
        points = features[rows[others]].astype(np.float32)
        points /= points.std(0) + 1e-6
        found = KMeans(kinds, random_state=0).fit_predict(points)
        classes[others] += np.unique(found, return_inverse=True)[1]
    return classes
