"""Names for all trees from the names of a few, and which tree a person should name next.

A species' score for a tree is the mean of two similarities: to the mean of its named trees, and
to the nearest of them. A species that has no name yet competes with a fixed score. A named tree is
scored by the other named trees alone, so its own name never vouches for itself.
"""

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
from barkid.learning.whitening import Matrix
from barkid.model.decision import Verdict
from barkid.model.results import Status

GROUP_SIMILARITY = 0.35
TEMPERATURE = 0.045
UNNAMED_SCORES = (0.12, 0.22)
"""A species with no name yet scores the second at first, and less as new species grow rare."""
IDENTIFIED_PROBABILITY = 0.98
IDENTIFIED_SCORE = 0.4
"""Trees of different species seldom reach it, however few other species have names."""
FAMILIAR_PROBABILITY = 0.3
"""A tree is `unfamiliar` unless the known species have this much together."""
MODEL_SCORES = {Status.IDENTIFIED: 0.42, Status.UNCERTAIN: 0.3}
"""A model's answer weighs as much as a named tree with this score."""
MODEL_SHARE_KEPT = 0.9
"""A model's `identified` stands while the names leave it this share of its probability."""
WRONG_NAME_PROBABILITY = 0.9
DOUBT_SCALE = 0.15
"""Doubt falls by e for this much lead of the best score over the second."""
_NO_SCORE = -1.0
_TREES_AT_ONCE = 512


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
    `caution` is that of the backbone's `SimilarityLimits`.
    """

    def __init__(
        self,
        points: Sequence[TreePoint | None],
        model_species: Sequence[str] = (),
        caution: float = 1.0,
    ) -> None:
        self._points, self._model_species, self._caution = points, list(model_species), caution
        width = max((len(it.coordinates) for it in points if it), default=0)
        stored = b"".join(it.coordinates if it else bytes(width) for it in points)
        self._rows = (
            np.frombuffer(stored, "<f2").astype(np.float32).reshape(len(points), width // 2)
        )
        self._is_readable = np.array([it is not None for it in points], bool)
        self._has_bark = np.array([bool(it and it.has_bark) for it in points], bool)
        self._is_usable = np.array([bool(it and it.is_usable) for it in points], bool)
        self._model_scores, self._model_is_sure = self._read_opinions()
        self._groups = np.full(len(points), -1)
        self._groups[self._is_readable] = look_alike_groups(
            self._rows[self._is_readable], GROUP_SIMILARITY * caution
        )
        self._nearest: dict[str, tuple[frozenset[int], Matrix]] = {}

    def suggest(self, names: Mapping[int, str], skipped: Collection[int] = ()) -> Suggestions:
        """`names` has a person's name for some trees, by index: a species, or `other`.

        One species must have one spelling. The `skipped` trees, which a person could not name or
        left out of their group, are asked last and are never `identified`.
        """
        members: dict[str, list[int]] = defaultdict(list)
        for tree in sorted(names):
            members[names[tree]] += [tree] * bool(self._is_readable[tree])
        species = list(dict.fromkeys([*self._model_species, *sorted(members.keys() - {OTHER})]))
        scores = self._scores([*species, OTHER], members)
        probabilities = self._probabilities(scores, members)
        known = probabilities[:, : len(species)]
        is_open = self._is_readable.copy()
        is_open[list(names)] = False
        is_last = ~self._has_bark
        is_last[list(skipped)] = True
        asks: list[int | None] = [None] * len(is_open)
        order = order_of_asking(self._rows, self._groups, self._doubts(scores), is_open, is_last)
        for rank, tree in enumerate(order, 1):
            asks[tree] = rank
        return Suggestions(
            species,
            known,
            self._statuses(known, scores, [*skipped, *members.get(OTHER, ())]),
            self._groups_given(names),
            asks,
            _doubtful_names(names, species, known, self._is_usable),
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
        scores, sure = np.full(shape, _NO_SCORE, np.float32), np.zeros(shape, np.float32)
        for tree, point in enumerate(self._points if self._model_species else ()):
            if point and (opinion := point.opinion) and opinion.status in MODEL_SCORES:
                given = np.frombuffer(opinion.probabilities, "<f4")
                scores[tree] = MODEL_SCORES[opinion.status] + TEMPERATURE * np.log(given + 1e-9)
                sure[tree, given.argmax()] = given.max() * (opinion.status == Status.IDENTIFIED)
        return scores, sure

    def _scores(self, columns: Sequence[str], members: Mapping[str, list[int]]) -> Matrix:
        scores = np.full((len(self._rows), len(columns)), _NO_SCORE, np.float32)
        named = {at: members[name] for at, name in enumerate(columns) if members.get(name)}
        sums = np.array([self._rows[trees].sum(0) for trees in named.values()], np.float32)
        products = sums.reshape(len(named), self._rows.shape[1]) @ self._rows.T
        for (at, trees), total, to_mean in zip(named.items(), sums, products, strict=True):
            nearest = self._nearest_of(columns[at], trees)
            to_mean /= max(float(np.linalg.norm(total)), 1e-6)
            own, others = self._rows[trees], total - self._rows[trees]
            to_mean[trees] = (own * others).sum(1) / np.maximum(
                np.linalg.norm(others, axis=1), 1e-6
            )
            # `other` is many unrelated things, whose mean is like none of them.
            score = nearest if columns[at] == OTHER else (to_mean + nearest) / 2
            scores[:, at] = np.where(nearest > _NO_SCORE, score / self._caution, _NO_SCORE)
        self._nearest = {name: it for name, it in self._nearest.items() if name in members}
        of_model = scores[:, : len(self._model_species)]
        of_model[:] = TEMPERATURE * np.logaddexp(
            of_model / TEMPERATURE, self._model_scores / TEMPERATURE
        )
        return scores

    def _nearest_of(self, name: str, trees: list[int]) -> Matrix:
        """Each tree's similarity to the nearest other of `trees`. Only new ones cost time."""
        start = frozenset[int](), np.full(len(self._rows), _NO_SCORE, np.float32)
        earlier, nearest = self._nearest.get(name, start)
        if not earlier.issubset(trees):
            earlier, nearest = start
        added = [tree for tree in trees if tree not in earlier]
        for first in range(0, len(added), _TREES_AT_ONCE):
            batch = added[first : first + _TREES_AT_ONCE]
            similarity = self._rows[batch] @ self._rows.T
            similarity[range(len(batch)), batch] = _NO_SCORE
            nearest = np.maximum(nearest, similarity.max(0))
        self._nearest[name] = frozenset(trees), nearest
        return nearest

    def _probabilities(self, scores: Matrix, members: Mapping[str, list[int]]) -> Matrix:
        # Good and Turing: the more species were met only once, the likelier is one more.
        sizes = [len(trees) for trees in members.values()]
        novelty = (sizes.count(1) + 1) / (sum(sizes) + 1)
        least, most = UNNAMED_SCORES
        unnamed = np.full((len(scores), 1), max(least, most + 2 * TEMPERATURE * np.log(novelty)))
        logits = np.concatenate([scores, unnamed], axis=1, dtype=np.float32) / TEMPERATURE
        probabilities: Matrix = softmax(logits, axis=1)[:, :-1]
        probabilities[(scores < _NO_SCORE + 0.1) | ~self._is_readable[:, None]] = 0
        return probabilities

    def _statuses(self, probabilities: Matrix, scores: Matrix, barred: list[int]) -> list[Status]:
        of_model, sure = probabilities[:, : len(self._model_species)], self._model_is_sure
        model_stands = ((sure > 0) & (of_model >= MODEL_SHARE_KEPT * sure)).any(1)
        is_sure = probabilities.max(1, initial=0) >= IDENTIFIED_PROBABILITY
        is_sure = model_stands | (is_sure & (scores.max(1) >= IDENTIFIED_SCORE))
        is_sure[barred] = False
        statuses = [Status.ERROR, Status.IDENTIFIED, Status.UNCERTAIN, Status.UNFAMILIAR]
        conditions = [
            ~self._is_readable,
            is_sure & self._is_usable,
            probabilities.sum(1) >= FAMILIAR_PROBABILITY,
        ]
        return [statuses[it] for it in np.select(conditions, [0, 1, 2], 3).tolist()]

    def _doubts(self, scores: Matrix) -> Matrix:
        """From 0 to 1: how little the best score leads the second, or a score of zero."""
        padded = np.pad(scores, ((0, 0), (0, 2)))
        second, best = np.partition(padded, -2, axis=1)[:, -2:].T
        doubts: Matrix = np.exp((second - best) / DOUBT_SCALE)
        return doubts

    def _groups_given(self, names: Mapping[int, str]) -> list[int | None]:
        """A group with several names is divided: each tree goes with its nearest named tree."""
        groups = self._groups.copy()
        named_in: dict[int, list[int]] = defaultdict(list)
        for tree in sorted(names):
            named_in[int(groups[tree])].append(tree)
        named_in.pop(-1, None)
        for group, named in named_in.items():
            if len(rivals := list(dict.fromkeys(names[tree] for tree in named))) > 1:
                trees = np.flatnonzero(groups == group)
                sides = np.argmax([self._nearest[name][1][trees] for name in rivals], axis=0)
                sides[np.searchsorted(trees, named)] = [rivals.index(names[it]) for it in named]
                groups[trees] = np.where(sides > 0, groups.max() + sides, group)
        return [group + 1 or None for group in groups.tolist()]


def _doubtful_names(
    names: Mapping[int, str], species: Sequence[str], probabilities: Matrix, is_usable: Matrix
) -> list[DoubtfulName]:
    is_clear = is_usable & (probabilities.max(1, initial=0) >= WRONG_NAME_PROBABILITY)
    doubtful = [
        DoubtfulName(tree, names[tree], likelier, float(probabilities[tree].max()))
        for tree in sorted(names)
        if is_clear[tree] and (likelier := species[probabilities[tree].argmax()]) != names[tree]
    ]
    return sorted(doubtful, key=lambda it: -it.probability)
