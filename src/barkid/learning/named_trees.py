"""How like the named trees of each species every tree is."""

from collections.abc import Mapping, Sequence

import numpy as np

from barkid.inventory.trees import OTHER
from barkid.learning.whitening import Matrix, unit_rows

NONE = -np.inf
"""The similarity to a name that no other tree has."""
_TREES_AT_ONCE = 512


class NamedTrees:
    """For one set of points. It remembers enough that only new names cost time."""

    def __init__(self, points: Matrix) -> None:
        self._points = points
        self._nearest: dict[str, tuple[frozenset[int], Matrix]] = {}

    def similarities(self, names: Sequence[str], members: Mapping[str, list[int]]) -> Matrix:
        """A row for each tree, and a column for each of `names`, whose trees `members` lists.

        Each is the mean of two similarities: to the mean of the name's trees, and to the nearest
        of them. A named tree is compared with the others alone, so it never vouches for itself.
        """
        self._nearest = {name: it for name, it in self._nearest.items() if name in members}
        owns = [members.get(name, []) for name in names]
        totals = np.array([self._points[trees].sum(0) for trees in owns])
        similarities: Matrix = unit_rows(totals) @ self._points.T
        for name, trees, total, row in zip(names, owns, totals, similarities, strict=True):
            own = self._points[trees]
            row[trees] = (own * unit_rows(total - own)).sum(1)
            nearest = self.nearest(name, trees)
            # `other` is many unrelated things, whose mean is like none of them.
            row[:] = nearest if name == OTHER else (row + nearest) / 2
        return similarities.T

    def nearest(self, name: str, trees: Sequence[int]) -> Matrix:
        """Each tree's similarity to the nearest other of `trees`, which have this name."""
        earlier, nearest = self._nearest.get(name, (frozenset(), None))
        if nearest is None or not earlier.issubset(trees):
            earlier, nearest = frozenset(), np.full(len(self._points), NONE, np.float32)
        added = [tree for tree in trees if tree not in earlier]
        for first in range(0, len(added), _TREES_AT_ONCE):
            batch = added[first : first + _TREES_AT_ONCE]
            similarity = self._points[batch] @ self._points.T
            similarity[range(len(batch)), batch] = NONE
            nearest = np.maximum(nearest, similarity.max(0))
        self._nearest[name] = frozenset(trees), nearest
        return nearest
