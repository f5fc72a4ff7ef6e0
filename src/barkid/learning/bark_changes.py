"""Where the bark changes in a run of photos, and whether two runs show the same bark.

It needs no names and no other photos, so it can follow a camera roll as that is read.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from barkid.learning.bank import Bank, read_bank
from barkid.learning.similarity_limits import SimilarityLimits
from barkid.learning.whitening import (
    Matrix,
    channel_scale,
    spread_of,
    unit_rows,
    whitened,
    whitening_factors,
)
from barkid.model.results import Status
from barkid.model.runtime import Embedder, Model, Prediction

CHANGE_DROP = 0.6
"""Runs are also parted if they are this much less like each other than like themselves."""
SHORTEST_WALK_SECONDS = 8
"""A pause could be a walk if it is this long, and twice as long as is usual in its burst."""
AT_A_WALK, ELSEWHERE = 0.35, -0.2
"""Where a pause could be a walk, the similarity that parts two runs changes by these shares."""
FOR_A_PAIR = 0.375
"""It falls by this share if a run has only two photos, whose mean is noisy."""
SAME_BARK_FACTOR = 2.1
"""Two trees look like one from this many times the similarity that would part them."""
SHRINKAGE = 0.5


class BarkChanges:
    """For the predictions of `embedder`, with the `limits` and the `bank` of its backbone.

    Without a bank it goes by the species of the photos that are `identified`, if any are.
    """

    def __init__(self, embedder: Embedder, limits: SimilarityLimits, bank: Path | None) -> None:
        self._embedder = embedder
        self._texture = _Texture(read_bank(bank)) if bank else None
        self._least = limits.change

    def starts(self, photos: Sequence[Prediction]) -> list[int]:
        """The index of each photo, after the first, at which another tree starts.

        A tree needs two good photos to be split off, since one odd photo may show its tag.
        """
        telling = [index for index, photo in enumerate(photos) if self._is_telling(photo)]
        if len(telling) < 4:
            return []
        pauses = _pauses(photos)
        is_walk = pauses >= max(SHORTEST_WALK_SECONDS, 2 * np.median(pauses))
        elsewhere = ELSEWHERE if is_walk.any() else 0
        discounts = [
            self._least * (AT_A_WALK if is_walk[before:after].any() else elsewhere)
            for before, after in pairwise(telling)
        ]
        looks = self._looks([photos[index] for index in telling])
        # Photos that say nothing, between those of two trees, go with the tree nearer in time.
        return [
            telling[at - 1] + 1 + int(pauses[telling[at - 1] : telling[at]].argmax())
            for at in _starts_of_runs(looks, discounts, self._least)
        ]

    def look_like_one(self, first: Sequence[Prediction], second: Sequence[Prediction]) -> bool:
        """Whether two trees have the same bark. Two trees of one species often do."""
        both = [list(filter(self._is_telling, photos)) for photos in (first, second)]
        if not all(both):
            return False
        one, other = (self._looks(photos).mean(0) for photos in both)
        return bool(one @ other >= SAME_BARK_FACTOR * self._least)

    def _is_telling(self, photo: Prediction) -> bool:
        if self._texture:
            return self._embedder.is_usable(photo)
        return photo.status == Status.IDENTIFIED

    def _looks(self, photos: Sequence[Prediction]) -> Matrix:
        """A row of length 1 for each photo."""
        if self._texture:
            return self._texture.of(np.stack([photo.features for photo in photos]))
        assert isinstance(self._embedder, Model)  # Nothing else identifies a photo.
        by_label = np.stack([photo.vote.probabilities for photo in photos])
        return unit_rows(self._embedder.species.merge(by_label))


class _Texture:
    """Features, whitened by the bank's spread within species."""

    def __init__(self, bank: Bank) -> None:
        self._centre = bank.means.mean(0)
        self._scale = channel_scale(bank.variances + bank.means.var(0))
        rows, total = spread_of(bank, self._scale)
        _, spans, axes = np.linalg.svd(rows, full_matrices=False)
        self._axes = axes.T
        self._factors = whitening_factors(spans**2, total, len(self._scale), SHRINKAGE)

    def of(self, features: Matrix) -> Matrix:
        rows = whitened((features - self._centre) / self._scale, self._axes, self._factors)
        # The root keeps a few strong channels, as from a patch of lichen, from deciding alone.
        return unit_rows(np.sign(rows) * np.sqrt(np.abs(rows)))


def _starts_of_runs(
    looks: Matrix, discounts: Sequence[float], least_similarity: float
) -> list[int]:
    """Join neighbouring runs, the most alike first, until no two are of one tree.

    `discounts` has what is taken off the similarity across each gap between two photos.
    """
    runs = [_Run(row, 1, discount) for row, discount in zip(looks, [0, *discounts], strict=True)]
    affinities = [_affinity(one, other, least_similarity) for one, other in pairwise(runs)]
    while affinities and (best := max(affinities)) > -np.inf:
        at = affinities.index(best)
        one, other = runs[at], runs.pop(at + 1)
        runs[at] = _Run(one.total + other.total, one.photos + other.photos, one.discount)
        del affinities[at]
        for left in range(max(at - 1, 0), min(at + 1, len(affinities))):
            affinities[left] = _affinity(runs[left], runs[left + 1], least_similarity)
    return list(accumulate(run.photos for run in runs[:-1]))


class _Run(NamedTuple):
    total: Matrix
    photos: int
    discount: float
    """That of the gap before it."""

    @property
    def similarity(self) -> float:
        """The mean between its photos."""
        return float(self.total @ self.total - self.photos) / (self.photos * (self.photos - 1))


def _affinity(one: _Run, other: _Run, least_similarity: float) -> float:
    """The mean similarity between two runs, or minus infinity if they show different trees."""
    between = float(one.total @ other.total) / (one.photos * other.photos) - other.discount
    if (shorter := min(one.photos, other.photos)) == 1:
        return between
    needed = max(least_similarity, min(one.similarity, other.similarity) - CHANGE_DROP)
    allowance = FOR_A_PAIR * least_similarity if shorter == 2 else 0
    return between if between >= needed - allowance else -np.inf


def _pauses(photos: Sequence[Prediction]) -> Matrix:
    """The seconds between each photo and the next; 0 where a time is missing."""
    times = np.array([photo.metadata.seconds for photo in photos], float)
    pauses: Matrix = np.nan_to_num(np.abs(np.diff(times)))
    return pauses
