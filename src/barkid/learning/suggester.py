"""Names for all trees from the names of a few, and which tree a person should name next.

Each known species has a score for each tree: the tree's similarity to that species' named trees,
or a model's answer. A species that has no name yet competes with them, and the softmax of all the
scores gives the probabilities.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from barkid.inventory.trees import OTHER
from barkid.learning.asking import order_of_asking
from barkid.learning.bark_space import TreePoint
from barkid.learning.look_alikes import look_alike_groups
from barkid.learning.named_trees import NONE, NamedTrees
from barkid.learning.similarity_limits import DINOV2, SimilarityLimits
from barkid.learning.whitening import Matrix
from barkid.model.decision import Verdict
from barkid.model.results import Status

GROUP_SIMILARITY = 0.35
TEMPERATURE = 0.045
UNNAMED_SCORES = (0.12, 0.22)
"""A species with no name yet scores the second at first, and less as new species grow rare."""
UNEXPLAINED_SCORE = 0.15
"""A tree with no score as high is a sign of a new species."""
IDENTIFIED_PROBABILITY = 0.98
FAMILIAR_PROBABILITY = 0.3
"""A tree is `unfamiliar` unless the known species have this much together."""
MODEL_SCORES = {Status.IDENTIFIED: 0.42, Status.UNCERTAIN: 0.3}
"""A model's answer weighs as much as a named tree with this score."""
MODEL_SHARE_KEPT = 0.9
"""A model's `identified` stands while the names leave it this share of its probability."""
WRONG_NAME_PROBABILITY = 0.9
DOUBT_SCALE = 0.15
"""Doubt falls by e for this much lead of the best score over the second."""


@dataclass(frozen=True)
class DoubtfulName:
    """A named tree that looks like the trees of another name."""

    tree: int
    name: str
    likelier: str
    probability: float


@dataclass(frozen=True)
class Suggestions:
    """What one set of names says of every tree. Each list and array has a row for each tree."""

    species: list[str]
    """The model's, and then the other names in alphabetical order, without `other`."""
    probabilities: NDArray[np.float32]
    """By species. What a row lacks of 1 is the chance of a species that has no name yet."""
    statuses: list[Status]
    """`error` for a tree with no readable photo."""
    groups: list[int | None]
    """Look-alikes share a number, from 1. No group holds two different names."""
    asks: list[int | None]
    """1 for the tree to name next. None if it is named, or has no readable photo."""
    doubtful_names: list[DoubtfulName]
    """The most doubtful first."""
    points: Sequence[TreePoint | None]

    def candidates(self, tree: int, top: int = 3) -> list[tuple[str, float]]:
        """The likeliest species, with their probabilities."""
        row = self.probabilities[tree]
        ranked = np.argsort(-row, kind="stable")[:top]
        return [(self.species[index], float(row[index])) for index in ranked if row[index] > 0]

    def verdict(self, tree: int) -> Verdict | None:
        """As a model would give it. None for a tree with no readable photo."""
        if not (point := self.points[tree]):
            return None
        status = self.statuses[tree]
        has_bark = point.has_bark or status != Status.UNFAMILIAR
        return Verdict(status, self.probabilities[tree], has_bark, point.disagreement)


class Suggester:
    """For one list of trees. After any change to the trees, make another: that is quick.

    `model_species` are those of the model whose opinions the points hold, if they hold any.
    `limits` are those of the backbone that read the photos.
    """

    def __init__(
        self,
        points: Sequence[TreePoint | None],
        model_species: Sequence[str] = (),
        limits: SimilarityLimits = DINOV2,
    ) -> None:
        self._points, self._model_species = points, list(model_species)
        self._caution = limits.caution
        self._rows = _as_rows(points)
        self._named = NamedTrees(self._rows)
        self._is_readable = np.array([it is not None for it in points], bool)
        self._has_bark = np.array([bool(it and it.has_bark) for it in points], bool)
        self._is_usable = np.array([bool(it and it.is_usable) for it in points], bool)
        has_several = np.array([bool(it and it.photos > 1) for it in points], bool)
        self._least_similarities = np.where(has_several, limits.identified, limits.identified_alone)
        self._model_scores, self._model_is_sure = self._read_opinions()
        self._groups = np.full(len(points), -1)
        self._groups[self._is_readable] = look_alike_groups(
            self._rows[self._is_readable], GROUP_SIMILARITY * limits.caution
        )

    def suggest(self, names: Mapping[int, str], skipped: Collection[int] = ()) -> Suggestions:
        """`names` has a person's name for some trees, by index: a species, or `other`.

        One species must have one spelling. The `skipped` trees, which a person could not name or
        left out of their group, are asked last and are never `identified`.
        """
        members: dict[str, list[int]] = defaultdict(list)
        for tree in sorted(names):
            members[names[tree]] += [tree] * bool(self._is_readable[tree])
        species = list(dict.fromkeys([*self._model_species, *sorted(members.keys() - {OTHER})]))
        is_open = self._is_readable.copy()
        is_open[list(names)] = False

        scores = self._scores([*species, OTHER], members)
        probabilities = _probabilities(scores, _novelty(scores[is_open], members))[:, :-1]
        probabilities[~self._is_readable] = 0
        is_close = scores.max(1) * self._caution >= self._least_similarities
        barred = [*skipped, *members.get(OTHER, ())]
        # A name that no other tree has can't win, so the rival must be close enough to pass on.
        has_peers = [len(members[names[tree]]) > 1 for tree in names]
        can_be_doubted = is_close.copy()
        can_be_doubted[list(names)] |= np.array(has_peers, bool)
        return Suggestions(
            species,
            probabilities,
            self._statuses(probabilities, is_close, barred),
            self._groups_given(names, members),
            self._asks(scores, is_open, skipped),
            _doubtful_names(names, species, probabilities, can_be_doubted & self._is_usable),
            self._points,
        )

    def most_alike(self, tree: int, among: Collection[int], most: int = 5) -> list[int]:
        """Those of the trees `among`, such as the named ones, that look most like `tree`."""
        others = np.array(sorted(set(among) - {tree}), np.intp)
        others = others[self._is_readable[others] & self._is_readable[tree]]
        similarity = self._rows[others] @ self._rows[tree]
        return [int(it) for it in others[np.argsort(-similarity, kind="stable")[:most]]]

    def _read_opinions(self) -> tuple[Matrix, Matrix]:
        """The model's score for each of its species, and its probability where it is sure."""
        shape = len(self._points), len(self._model_species)
        scores, sure = np.full(shape, NONE, np.float32), np.zeros(shape, np.float32)
        for tree, point in enumerate(self._points if self._model_species else ()):
            if point and (opinion := point.opinion) and opinion.status in MODEL_SCORES:
                given = np.frombuffer(opinion.probabilities, "<f4")
                scores[tree] = MODEL_SCORES[opinion.status] + TEMPERATURE * np.log(given + 1e-9)
                sure[tree, given.argmax()] = given.max() * (opinion.status == Status.IDENTIFIED)
        return scores, sure

    def _scores(self, names: Sequence[str], members: Mapping[str, list[int]]) -> Matrix:
        """`names` start with the model's species."""
        scores = self._named.similarities(names, members) / self._caution
        of_model = scores[:, : len(self._model_species)]
        of_model[:] = TEMPERATURE * np.logaddexp(
            of_model / TEMPERATURE, self._model_scores / TEMPERATURE
        )
        return scores

    def _statuses(self, probabilities: Matrix, is_close: Matrix, barred: list[int]) -> list[Status]:
        of_model, sure = probabilities[:, : len(self._model_species)], self._model_is_sure
        model_stands = ((sure > 0) & (of_model >= MODEL_SHARE_KEPT * sure)).any(1)
        is_likely = probabilities.max(1, initial=0) >= IDENTIFIED_PROBABILITY
        is_sure = model_stands | (is_likely & is_close)
        is_sure[barred] = False
        statuses = [Status.ERROR, Status.IDENTIFIED, Status.UNCERTAIN, Status.UNFAMILIAR]
        conditions = [
            ~self._is_readable,
            is_sure & self._is_usable,
            probabilities.sum(1) >= FAMILIAR_PROBABILITY,
        ]
        return [statuses[it] for it in np.select(conditions, [0, 1, 2], 3).tolist()]

    def _asks(self, scores: Matrix, is_open: Matrix, skipped: Collection[int]) -> list[int | None]:
        # Doubt is how little the best score leads the second, or a score of zero.
        second, best = np.partition(np.pad(scores, ((0, 0), (0, 2))), -2, axis=1)[:, -2:].T
        doubts = np.exp((second - best) / DOUBT_SCALE)
        is_last = ~self._has_bark
        is_last[list(skipped)] = True
        order = order_of_asking(self._rows, self._groups, doubts, is_open, is_last)
        ranks = {tree: rank for rank, tree in enumerate(order, 1)}
        return [ranks.get(tree) for tree in range(len(scores))]

    def _groups_given(
        self, names: Mapping[int, str], members: Mapping[str, list[int]]
    ) -> list[int | None]:
        """A group with several names is divided: each tree goes with its nearest named tree."""
        groups = self._groups.copy()
        named_in: dict[int, list[int]] = defaultdict(list)
        for tree in sorted(names):
            named_in[int(groups[tree])].append(tree)
        named_in.pop(-1, None)
        for group, named in named_in.items():
            if len(rivals := list(dict.fromkeys(names[tree] for tree in named))) > 1:
                trees = np.flatnonzero(groups == group)
                nearest = [self._named.nearest(name, members[name])[trees] for name in rivals]
                sides = np.argmax(nearest, axis=0)
                sides[np.searchsorted(trees, named)] = [rivals.index(names[it]) for it in named]
                groups[trees] = np.where(sides > 0, groups.max() + sides, group)
        return [group + 1 or None for group in groups.tolist()]


def _as_rows(points: Sequence[TreePoint | None]) -> Matrix:
    """A tree with no point gets a row of zeros."""
    size = max((len(it.coordinates) for it in points if it), default=0)
    stored = b"".join(it.coordinates if it else bytes(size) for it in points)
    return np.frombuffer(stored, "<f2").astype(np.float32).reshape(len(points), size // 2)


def _novelty(scores_of_unnamed: Matrix, members: Mapping[str, list[int]]) -> float:
    """Roughly, the chance that the next tree is of a species that has no name yet."""
    # Good and Turing's estimate, from the species met once, fails when whole groups are named.
    sizes = [len(trees) for trees in members.values()]
    met_once = (sizes.count(1) + 1) / (sum(sizes) + 1)
    is_unexplained = scores_of_unnamed.max(1) < UNEXPLAINED_SCORE
    return max(met_once, (int(is_unexplained.sum()) + 1) / (len(is_unexplained) + 1))


def _probabilities(scores: Matrix, novelty: float) -> Matrix:
    least, most = UNNAMED_SCORES
    unnamed = max(least, most + 2 * TEMPERATURE * math.log(novelty))
    with_unnamed = np.pad(scores, ((0, 0), (0, 1)), constant_values=unnamed)
    probabilities: Matrix = softmax(with_unnamed / TEMPERATURE, axis=1)[:, :-1]
    return probabilities


def _doubtful_names(
    names: Mapping[int, str], species: Sequence[str], probabilities: Matrix, can_be_doubted: Matrix
) -> list[DoubtfulName]:
    is_clear = can_be_doubted & (probabilities.max(1, initial=0) >= WRONG_NAME_PROBABILITY)
    doubtful = [
        DoubtfulName(tree, names[tree], likelier, float(probabilities[tree].max()))
        for tree in sorted(names)
        if is_clear[tree] and (likelier := species[probabilities[tree].argmax()]) != names[tree]
    ]
    return sorted(doubtful, key=lambda it: -it.probability)
