"""Groups of trees that look alike, found without any names."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from barkid.learning.bark_space import evenly_spaced
from barkid.learning.whitening import Matrix

MOST_CLUSTERED_AT_ONCE = 2000
_ROWS_AT_ONCE = 2048


def look_alike_groups(points: Matrix, least_similarity: float) -> NDArray[np.intp]:
    """Each point's group, numbered from 0, the largest first.

    Groups are joined while the mean similarity between their members is at least the one given:
    average linkage. That is quadratic, so of many points a sample is clustered, and the others
    join its groups by the same rule. Those that join none go round again.
    """
    groups = np.full(len(points), -1)
    while len(left := np.flatnonzero(groups < 0)):
        sample = np.array(evenly_spaced(left.tolist(), MOST_CLUSTERED_AT_ONCE))
        found, first = _average_linkage(points[sample], least_similarity), groups.max() + 1
        groups[sample] = first + found
        means = sums_by(found, points[sample]) / np.bincount(found)[:, None].astype(np.float32)
        others = np.flatnonzero(groups < 0)
        for start in range(0, len(others), _ROWS_AT_ONCE):
            rows = others[start : start + _ROWS_AT_ONCE]
            similarity = points[rows] @ means.T
            joins = similarity.max(1) >= least_similarity
            groups[rows[joins]] = first + similarity.argmax(1)[joins]
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    numbers: NDArray[np.intp] = np.argsort(np.lexsort((firsts, -sizes)))[groups]
    return numbers


def sums_by(groups: NDArray[np.intp], rows: Matrix) -> Matrix:
    """The sum of each group's rows. Every group from 0 up must have one."""
    order = np.argsort(groups, kind="stable")
    sums: Matrix = np.add.reduceat(rows[order], np.unique(groups[order], return_index=True)[1])
    return sums


def _average_linkage(points: Matrix, least_similarity: float) -> NDArray[np.intp]:
    if len(points) == 1:
        return np.zeros(1, np.intp)
    distances = np.maximum(1 - squareform(points @ points.T, checks=False), 0)
    merges = linkage(distances, "average")
    groups: NDArray[np.intp] = fcluster(merges, 1 - least_similarity, "distance") - 1
    return groups
