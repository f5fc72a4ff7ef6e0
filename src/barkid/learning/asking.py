"""The order in which to ask a person for names."""

import numpy as np
from numpy.typing import NDArray

from barkid.learning.look_alikes import sums_by
from barkid.learning.whitening import Matrix

CHOSEN_ONE_BY_ONE = 30
"""The trees after these are ranked at once, and may be like each other."""
MOST_LOOK_ALIKES = 8
"""More add nothing, or a plantation would fill the first places."""
LOOK_ALIKE_POWER = 0.5
ANSWER_SCALE = 0.2
"""A tree's worth falls by e for this much similarity to one that is asked before it."""


def order_of_asking(
    points: Matrix,
    groups: NDArray[np.intp],
    doubts: Matrix,
    is_open: NDArray[np.bool_],
    is_last: NDArray[np.bool_],
) -> list[int]:
    """The trees that are open, those whose names would teach most first.

    A name is worth more the more doubtful the tree, and the more doubtful look-alikes it has. Each
    of the first trees is taken as answered, so that the next is unlike it.
    """
    trees = np.flatnonzero(is_open & ~is_last)
    order: list[int] = []
    if len(trees):
        rows, doubt = points[trees], doubts[trees]
        group = np.unique(groups[trees], return_inverse=True)[1]
        alike = sums_by(group, doubt[:, None] * rows)[group] - doubt[:, None] * rows
        look_alikes = np.clip((rows * alike).sum(1), 0, MOST_LOOK_ALIKES)
        worth = np.log(doubt) + LOOK_ALIKE_POWER * np.log1p(look_alikes)
        answered = np.zeros(len(trees), np.float32)
        for _ in range(min(CHOSEN_ONE_BY_ONE, len(trees))):
            order.append(chosen := int(np.argmax(worth - answered / ANSWER_SCALE)))
            answered = np.maximum(answered, rows @ rows[chosen])
            worth[chosen] = -np.inf
        order += np.argsort(-worth, kind="stable")[: len(trees) - len(order)].tolist()
    return [*trees[order].tolist(), *np.flatnonzero(is_open & is_last).tolist()]
