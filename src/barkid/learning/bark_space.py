"""A space in which trees of one species lie close together, and each tree's point in it."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched

import msgspec
import numpy as np
from numpy.typing import NDArray

from barkid.learning.bark_changes import BarkChanges
from barkid.learning.whitening import Matrix
from barkid.model.results import Status
from barkid.model.runtime import Embedder, Model, Prediction

_TREES_AT_ONCE = 512


class ModelOpinion(msgspec.Struct, frozen=True, array_like=True):
    """What a model says of a tree, whatever names a person has given."""

    status: Status
    probabilities: bytes
    """float32, by the model's species."""


@dataclass(frozen=True)
class TreeBark:
    """What a tree's best photos show."""

    features: NDArray[np.float16]
    """A row for each photo."""
    has_bark: bool = True
    is_usable: bool = True
    """Whether they are good enough for the tree to be `identified`."""
    opinion: ModelOpinion | None = None
    disagreement: bool = False
    """Whether they seem to show more than one tree."""


class TreePoint(msgspec.Struct, frozen=True, array_like=True):
    """A tree's place in one `BarkSpace`. It is small, and msgspec can store it."""

    coordinates: bytes
    """float16. Their length is under 1 by the part of the bark that the space does not span."""
    has_bark: bool = True
    is_usable: bool = True
    opinion: ModelOpinion | None = None
    disagreement: bool = False
    photos: int = 1


def tree_bark(
    predictions: Sequence[Prediction], embedder: Embedder, changes: BarkChanges | None = None
) -> TreeBark | None:
    """From what `embedder` made of a tree's photos. None if not one could be read."""
    if not (readable := [it for it in predictions if it.status != Status.ERROR]):
        return None
    best, opinion = embedder.best_photos(readable), None
    disagreement = bool(changes and changes.starts(readable))
    is_usable = embedder.is_usable(best[0]) and not disagreement
    if isinstance(embedder, Model):
        verdict = embedder.judge_together(readable)
        by_species = embedder.species.merge(verdict.probabilities).astype("<f4")
        opinion = ModelOpinion(verdict.status, by_species.tobytes())
        disagreement |= verdict.disagreement
    features = np.stack([it.features for it in best]).astype(np.float16)
    return TreeBark(features, bool(best[0].bark), is_usable, opinion, disagreement)


def evenly_spaced[T](items: Sequence[T], most: int) -> list[T]:
    """At most `most` of them, from first to last."""
    chosen = np.linspace(0, len(items) - 1, min(most, len(items))).round()
    return [items[int(index)] for index in chosen]


@dataclass(frozen=True)
class BarkSpace:
    """Standardises features, whitens them, and projects them on the trees' principal axes.

    `space_fitting.fit_bark_space` makes one. The product of two points is their similarity: the
    cosine of the angle between the trees' whitened features.
    """

    centre: Matrix
    scale: Matrix
    muted: Matrix
    """Once whitened, z has the length² |z|² - |z @ muted|²."""
    projection: Matrix

    def place(self, trees: Iterable[TreeBark | None]) -> list[TreePoint | None]:
        """The point of each tree, including trees that the space did not learn from."""
        points: list[TreePoint | None] = []
        for batch in batched(trees, _TREES_AT_ONCE, strict=False):
            means = [tree.features.mean(0, dtype=np.float32) for tree in batch if tree]
            rows = iter(self._project(np.stack(means)).astype("<f2") if means else ())
            points += [_point(next(rows), tree) if tree else None for tree in batch]
        return points

    def to_bytes(self) -> bytes:
        """For keeping: a few megabytes."""
        np.savez(file := io.BytesIO(), allow_pickle=False, **vars(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> BarkSpace:
        """Undo `to_bytes`."""
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            return cls(**arrays)

    def _project(self, features: Matrix) -> Matrix:
        standard = (features - self.centre) / self.scale
        squared_lengths = np.square(standard).sum(1) - np.square(standard @ self.muted).sum(1)
        lengths = np.sqrt(np.maximum(squared_lengths, 1e-6))
        projected: Matrix = standard @ self.projection / lengths[:, None]
        return projected


def _point(coordinates: Matrix, tree: TreeBark) -> TreePoint:
    return TreePoint(
        coordinates.tobytes(),
        tree.has_bark,
        tree.is_usable,
        tree.opinion,
        tree.disagreement,
        len(tree.features),
    )
