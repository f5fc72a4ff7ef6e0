"""Keeping the suggestions up to date with a project's trees and names."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import RLock

import msgspec
import numpy as np

from barkid.inventory.project.project import Project
from barkid.inventory.project.records import PhotoRecord, TreeRecord
from barkid.learning.bark_space import BarkSpace, TreeBark, TreePoint, evenly_spaced
from barkid.learning.suggester import Suggester, Suggestions
from barkid.model.results import Status
from barkid.model.runtime import Prediction
from barkid.progress import SILENT, Progress
from barkid.suggesting.basis import Basis

TREES_TO_FIT_ON = 1500
TREES_AT_ONCE = 200
SPACE, POINTS = "bark_space", "bark_points"
"""Properties that can be made again from the features. They make a large project open quickly."""
FORGOTTEN_SPACE = {SPACE: b"", POINTS: b""}

PhotoIds = tuple[int, ...]


class _StoredPoints(msgspec.Struct):
    reader: str
    trees_at_fitting: int
    points: dict[PhotoIds, TreePoint | None]


@dataclass(frozen=True)
class Advice:
    """The suggestions for the trees of `Project.in_survey`, by their place in that list."""

    trees: list[TreeRecord]
    suggester: Suggester
    suggestions: Suggestions

    @cached_property
    def place_of(self) -> dict[int, int]:
        """By a tree's id."""
        return {tree.id: at for at, tree in enumerate(self.trees)}

    @cached_property
    def identified(self) -> list[TreeRecord]:
        """The trees that barkid names by itself."""
        statuses = zip(self.trees, self.suggestions.statuses, strict=True)
        return [tree for tree, it in statuses if it == Status.IDENTIFIED and not tree.species]

    def next_to_name(self) -> TreeRecord | None:
        """A tree that was unticked from its group comes first, and a skipped one never."""
        asked = zip(self.trees, self.suggestions.asks, strict=True)
        ranks = {
            tree.id: (not tree.is_odd, ask) for tree, ask in asked if ask and not tree.is_skipped
        }
        return self.trees[self.place_of[min(ranks, key=ranks.__getitem__)]] if ranks else None

    def groups_to_confirm(self) -> list[tuple[str | None, list[TreeRecord]]]:
        """The trees with no name yet: by their suggestion, and then look-alikes that have none.

        The largest come first. Within one, the least likely trees come last, together.
        """
        members: dict[str | int, list[TreeRecord]] = defaultdict(list)
        for at in np.argsort(-self.suggestions.probabilities.max(1, initial=0), kind="stable"):
            tree, look_alikes = self.trees[at], self.suggestions.groups[at]
            if look_alikes and not (tree.species or tree.is_skipped or tree.is_odd):
                members[self.best_guess(tree) or look_alikes].append(tree)
        groups = [(it if isinstance(it, str) else None, trees) for it, trees in members.items()]
        return sorted(groups, key=lambda group: (group[0] is None, -len(group[1])))

    def best_guess(self, tree: TreeRecord) -> str | None:
        """None unless it is like some species that has a name."""
        at = self.place_of[tree.id]
        if self.suggestions.statuses[at] not in (Status.IDENTIFIED, Status.UNCERTAIN):
            return None
        return next((name for name, _ in self.suggestions.candidates(at, 1)), None)

    def most_alike(self, tree: TreeRecord, most: int, species: str = "") -> list[TreeRecord]:
        """Among the trees that a person named, or those that they named `species`."""
        if tree.id not in self.place_of:
            return []
        named = [
            at for at, it in enumerate(self.trees) if it.species and species in ("", it.species)
        ]
        alike = self.suggester.most_alike(self.place_of[tree.id], named, most)
        return [self.trees[at] for at in alike]


class Learner:
    """For one project on one `basis`, which is None until the backbone has been fetched.

    Call it with `lock` held, but for `refit`, which takes the lock only for moments.
    """

    def __init__(self, project: Project, basis: Basis | None, lock: RLock) -> None:
        self.basis = basis
        self.reader = basis.embedder.fingerprint[:16] if basis else "none"
        """The `read_by` of the photos whose features it can use."""
        self._project, self._lock = project, lock
        self._space: BarkSpace | None = None
        self._known = _StoredPoints(self.reader, 0, {})
        if (points := project.get(POINTS)) and (space := project.get(SPACE)):
            stored = msgspec.msgpack.decode(points, type=_StoredPoints)
            if stored.reader == self.reader:
                self._space, self._known = BarkSpace.from_bytes(space), stored
        self._suggester: tuple[list[TreePoint | None], Suggester] | None = None
        self._advice: tuple[int, Advice] | None = None

    @property
    def has_space(self) -> bool:
        """Until it has, no tree gets a suggestion."""
        return self._space is not None

    def is_unread(self, photo: PhotoRecord) -> bool:
        return photo.read_by != self.reader and not photo.error

    def has_read(self, tree: TreeRecord) -> bool:
        return not any(self.is_unread(self._project.photos[it]) for it in tree.photos)

    def is_ready(self, tree: TreeRecord) -> bool:
        """Whether all its photos have been read, and it will not be split by itself."""
        return not tree.may_split and self.has_read(tree)

    def predictions(self, photos: Sequence[int]) -> dict[int, Prediction]:
        """Of those of `photos` that have been read, with the model's answers if there is one."""
        with self._lock:
            read = [it for it in photos if self._project.photos[it].read_by == self.reader]
            stored = self._project.features(read)
        if not self.basis:
            return {}
        apply_head = self.basis.embedder.apply_head
        return {id: apply_head(Prediction.from_bytes(it)) for id, it in stored.items()}

    def advice(self) -> Advice:
        """From the names as they are now."""
        if self._advice and self._advice[0] == self._project.revision:
            return self._advice[1]
        trees = self._project.in_survey()
        suggester = self._suggester_of(self._points_of(trees))
        names = {at: tree.species for at, tree in enumerate(trees) if tree.species}
        doubted = [at for at, tree in enumerate(trees) if tree.is_skipped or tree.is_odd]
        spelt = self.basis.spelt_alike(names) if self.basis else names
        advice = Advice(trees, suggester, suggester.suggest(spelt, doubted))
        self._advice = self._project.revision, advice
        return advice

    def refit(self, growth: float, progress: Progress = SILENT) -> None:
        """Learn the space again, if the trees have multiplied by `growth` since it last did."""
        with self._lock:
            ready = list(filter(None, map(self._readable_photos, self._project.in_survey())))
        if not self.basis or len(ready) <= growth * self._known.trees_at_fitting:
            return
        progress.status("Comparing the trees")
        space = self.basis.fit_space(self._barks(evenly_spaced(ready, TREES_TO_FIT_ON)))
        known = _StoredPoints(self.reader, len(ready), self._place(space, ready, progress))
        with self._lock:
            progress.status("Comparing the trees")  # Stops here if the model has just been changed.
            self._project.put({SPACE: space.to_bytes(), POINTS: msgspec.msgpack.encode(known)})
            self._space, self._known = space, known

    def _readable_photos(self, tree: TreeRecord) -> PhotoIds:
        """Empty for a tree that is not ready. They, and nothing else, decide its point."""
        photos = self._project.photos
        return tuple(it for it in tree.photos if not photos[it].error) * self.is_ready(tree)

    def _points_of(self, trees: Sequence[TreeRecord]) -> list[TreePoint | None]:
        keys, points = list(map(self._readable_photos, trees)), self._known.points
        if self._space:
            points |= self._place(self._space, [it for it in keys if it and it not in points])
        return [points.get(it) for it in keys]

    def _suggester_of(self, points: list[TreePoint | None]) -> Suggester:
        if not self._suggester or self._suggester[0] != points:
            made = self.basis.suggester(points) if self.basis else Suggester(points)
            self._suggester = points, made
        return self._suggester[1]

    def _place(
        self, space: BarkSpace, trees: Sequence[PhotoIds], progress: Progress = SILENT
    ) -> dict[PhotoIds, TreePoint | None]:
        points: dict[PhotoIds, TreePoint | None] = {}
        for start in range(0, len(trees), TREES_AT_ONCE):
            progress.status("Comparing the trees")
            batch = trees[start : start + TREES_AT_ONCE]
            points |= zip(batch, space.place(self._barks(batch)), strict=True)
        return points

    def _barks(self, trees: Sequence[PhotoIds]) -> list[TreeBark | None]:
        assert self.basis
        seen = self.predictions([photo for tree in trees for photo in tree])
        return [self.basis.tree_bark([seen[it] for it in tree]) for tree in trees]
