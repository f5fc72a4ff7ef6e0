"""The texture head: closed-form, on each channel's mean and deviation.

Features are whitened by the spread within species, which mutes light and distance. A photo then
belongs to the species whose mean it points at most nearly: linear discriminant analysis, scored
by angle. The angle does not punish a species for having few photos, as plain distance does.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from barkid.fitting.views import AS_TAKEN, POSE_OF_VIEW, POSES

Indices: TypeAlias = NDArray[np.intp]
Matrix: TypeAlias = NDArray[Any]

RANK = 256
SHRINKAGE = 0.3
# `other` is many unrelated things, so it is given several means.
PHOTOS_PER_OTHER_KIND = 6
MOST_OTHER_KINDS = 32
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class TextureHead:
    """With z = (features - centre) / scale, the whitened length² is |z|² - |z @ muted|²."""

    labels: int
    """`directions` has a column for each of these in each pose, and then those of `other`."""
    centre: Matrix
    scale: Matrix
    muted: Matrix
    directions: Matrix
    """z @ directions is the whitened photo's reach along each whitened mean."""
    lengths: Matrix
    """Of the whitened means."""

    @property
    def has_other(self) -> bool:
        return len(self.lengths) > POSES * self.labels


def fit_texture_head(features: Matrix, targets: Indices, rows: Indices, labels: int) -> TextureHead:
    """Learn from `rows`, which must include every label. A target equal to `labels` is `other`.

    `features` is shaped (photos, views, width).
    """
    _, views, width = features.shape
    kinds = _with_kinds_of_other(features[:, AS_TAKEN], targets, rows, labels)[:, None]
    classes = (kinds + labels * np.where(kinds < labels, POSE_OF_VIEW, POSES - 1)).ravel()
    features, rows = features.reshape(-1, width), (rows[:, None] * views + range(views)).ravel()
    sizes = np.bincount(classes)
    means = np.stack(
        [features[rows[classes == each]].mean(0, dtype=np.float64) for each in range(len(sizes))]
    )
    within = np.zeros((width, width), np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = slice(start, start + _ROWS_AT_ONCE)
        residuals = (features[rows[chunk]] - means[classes[chunk]]).astype(np.float32)
        within += residuals.T @ residuals / len(rows)

    between = np.average((means - np.average(means, 0, sizes)) ** 2, 0, sizes)
    deviation = np.sqrt(within.diagonal() + between)
    # A channel that never stirred in these photos must not dominate when it does.
    scale = np.maximum(deviation, max(0.01 * np.median(deviation), 1e-6)).astype(np.float32)
    within /= np.outer(scale, scale)
    centre = means.mean(0)
    means = (means - centre) / scale

    # Without a normaliser, float32 loses the smaller axes.
    axes, variances, _ = randomized_svd(
        within, min(RANK, width - 1), n_iter=2, power_iteration_normalizer="LU", random_state=0
    )
    total = max(float(within.trace()), 1e-6)
    floor = SHRINKAGE * total / width
    remainder = (1 - SHRINKAGE) * max(total - variances.sum(), 0) / (width - len(variances)) + floor
    muted = axes * np.sqrt(np.clip(1 - remainder / ((1 - SHRINKAGE) * variances + floor), 0, 1))
    directions = means - means @ muted @ muted.T
    lengths = np.sqrt(np.maximum((directions * means).sum(1), 1e-12))
    return TextureHead(labels, centre, scale, muted, directions.T / lengths, lengths)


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
