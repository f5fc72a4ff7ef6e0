"""The texture head: closed-form, on each channel's mean and deviation.

Features are whitened by the spread within species, which mutes light and distance. A photo then
belongs to the species whose mean it points at most nearly: linear discriminant analysis, scored
by angle. The angle does not punish a species for having few photos, as plain distance does.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from barkid.learning.poses import AS_TAKEN, POSES

Indices: TypeAlias = NDArray[np.intp]
Matrix: TypeAlias = NDArray[Any]

RANK = 256
# The spread is shrunk towards a sphere, and less as more photos show its true shape.
SHRINKAGES = (0.05, 0.3)
PHOTOS_WORTH_OF_SPHERE = 300
# Against the means' largest axis. Smaller ones would only magnify the rounding of stored weights.
LEAST_SPAN = 0.01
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
    """`directions` has a column for each of these in each pose, and then those of `other`."""
    centre: Matrix
    scale: Matrix
    directions: Matrix
    """z @ directions is the whitened photo's component along each whitened mean."""
    lengths: Matrix
    """Of the whitened means."""
    unmixing: Matrix
    """components @ unmixing is the projection, whitened."""
    rebuilding: Matrix
    """The residual is z - projection @ rebuilding."""
    muted: Matrix
    """The residual's whitened length² is nearly |residual|² - |residual @ muted|²."""

    @property
    def has_other(self) -> bool:
        return len(self.lengths) > POSES * self.labels


def fit_texture_head(features: Matrix, targets: Indices, rows: Indices, labels: int) -> TextureHead:
    """Learn from `rows`, which must include every label. A target equal to `labels` is `other`.

    `features` is shaped (photos, poses, width).
    """
    width = features.shape[2]
    shrinkage = float(np.clip(PHOTOS_WORTH_OF_SPHERE / len(rows), *SHRINKAGES))
    kinds = _with_kinds_of_other(features[:, AS_TAKEN], targets, rows, labels)[:, None]
    classes = (kinds + labels * np.where(kinds < labels, range(POSES), POSES - 1)).ravel()
    features, rows = features.reshape(-1, width), (rows[:, None] * POSES + range(POSES)).ravel()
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

    sphere = shrinkage * max(float(within.trace()), 1e-6) / width
    within *= 1 - shrinkage
    muted, unit = _largest_axes(within, sphere)
    within[np.diag_indices(width)] += sphere
    root = linalg.cholesky(within / unit)
    whitened = linalg.solve_triangular(root, means.T.astype(np.float32), "T")
    directions = linalg.solve_triangular(root, whitened)
    lengths = np.maximum(linalg.norm(whitened, axis=0), 1e-6)
    _, spans, axes = linalg.svd(whitened, full_matrices=False)
    kept = spans >= LEAST_SPAN * spans[0]
    axes = axes[kept] / np.maximum(spans[kept, None], 1e-6)
    unmixing, rebuilding = lengths[:, None] * axes.T, axes @ means
    return TextureHead(
        labels, centre, scale, directions / lengths, lengths, unmixing, rebuilding, muted
    )


def _largest_axes(spread: Matrix, sphere: float) -> tuple[Matrix, float]:
    """Whitening by these alone keeps the file small. Also the mean variance of the other axes."""
    # Without a normaliser, float32 loses the smaller axes.
    axes, variances, _ = randomized_svd(
        spread,
        min(RANK, len(spread) - 1),
        n_iter=2,
        power_iteration_normalizer="LU",
        random_state=0,
    )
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
