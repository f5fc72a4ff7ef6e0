"""Exemplars: a few typical looks of each species, beside its mean.

One species may have smooth young bark and furrowed old bark, and its mean is like neither.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from barkid.learning.whitening import Matrix, unit_rows

MOST_EXEMPLARS = 512
"""In a model, whose file each makes larger by a byte for each feature."""
MOST_FOR_A_LABEL = 48
"""More would lift a common label's score over a rare one's."""
MOST_TO_CLUSTER = 500
"""Of one label. Clustering is quadratic, so more photos are first pooled with their neighbours."""


def exemplars_for_each(photos: NDArray[np.intp]) -> int:
    """The most that a label may have, given each label's photos. None has more than its photos."""
    totals = np.array([np.minimum(photos, it).sum() for it in range(1, MOST_FOR_A_LABEL + 1)])
    return max(1, int(np.count_nonzero(totals <= MOST_EXEMPLARS)))


def exemplars_of(whitened: Matrix, weights: Matrix, most: int) -> Matrix:
    """Unit vectors for up to `most` clusters of one label's photos, which are in capture order."""
    weighted = unit_rows(whitened) * weights[:, None].astype(np.float32)
    runs = np.array_split(weighted, min(len(weighted), MOST_TO_CLUSTER))
    sums = np.stack([run.sum(0) for run in runs])
    if len(sums) > most:
        sums = np.stack([sums[members].sum(0) for members in _clusters(unit_rows(sums), most)])
    return unit_rows(sums)


def _clusters(points: Matrix, most: int) -> Iterator[NDArray[np.bool_]]:
    """By Ward's method, on unit vectors."""
    distances = np.sqrt(np.maximum(2 - 2 * points @ points.T, 0))
    found = fcluster(linkage(squareform(distances, checks=False), "ward"), most, "maxclust")
    return (found == cluster for cluster in np.unique(found))
