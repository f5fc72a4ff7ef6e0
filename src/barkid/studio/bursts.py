"""Splitting a project's bursts where their bark changes, once their photos have been read."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from msgspec.structs import replace

from barkid.inventory.project.project import Project
from barkid.inventory.project.records import TreeRecord
from barkid.inventory.trees import Grouping
from barkid.learning.bark_changes import BarkChanges
from barkid.model.results import Status
from barkid.model.runtime import Prediction
from barkid.studio.learner import Learner
from barkid.studio.tree_edits import (
    BARK_CHANGED,
    LIKE_THE_LAST,
    TWO_BARKS,
    is_recorded,
    part_of,
    warned,
)
from barkid.survey.bursts import LONGEST_PAUSE_AT_A_TREE

MOST_AT_ONCE = 500


def settle_bursts(project: Project, learner: Learner) -> bool:
    """Gives whether more are ready, since it holds up the page for no more than a moment."""
    assert learner.basis
    settler = _Settler(project, learner, learner.basis.bark_changes)
    settled: dict[int, list[TreeRecord]] = {}
    previous = None
    for tree in project.in_survey():
        if tree.may_split and learner.has_read(tree) and len(settled) < MOST_AT_ONCE:
            settled[tree.id] = settler.settle(tree, previous)
        previous = settled.get(tree.id, [tree])[-1]
    if settled:
        project.amend(settled)
    return len(settled) == MOST_AT_ONCE


class _Settler:
    def __init__(self, project: Project, learner: Learner, changes: BarkChanges) -> None:
        self._project, self._learner, self._changes = project, learner, changes
        self._new_ids: Iterator[int] = count(project.next_tree_id())

    def settle(self, burst: TreeRecord, previous: TreeRecord | None) -> list[TreeRecord]:
        """The trees that it turns out to be."""
        seen = self._predictions(burst.photos)
        starts, first = self._changes.starts(seen), replace(burst, may_split=False)
        if starts and (burst.species or burst.tag or is_recorded(burst)):
            return [warned(first, TWO_BARKS)]  # Nothing says which part the person meant.
        pieces = [burst.photos[start:end] for start, end in pairwise([0, *starts, None])]
        first = replace(first, photos=pieces[0])
        if previous and self._may_be_one(previous, seen[: len(pieces[0])]):
            first = warned(first, LIKE_THE_LAST)
        # A part that is split off later comes earlier, so the last is made first.
        parts = [part_of(first, next(self._new_ids), it) for it in reversed(pieces[1:])]
        return [first, *(warned(it, BARK_CHANGED) for it in reversed(parts))]

    def _may_be_one(self, previous: TreeRecord, seen: Sequence[Prediction]) -> bool:
        if previous.grouping != Grouping.GUESS or not self._learner.has_read(previous):
            return False
        before = self._predictions(previous.photos)
        end, start = before[-1].metadata.seconds, seen[0].metadata.seconds
        follows = end and start and 0 <= start - end <= LONGEST_PAUSE_AT_A_TREE
        return bool(follows) and self._changes.look_like_one(before, seen)

    def _predictions(self, photos: Sequence[int]) -> list[Prediction]:
        read, unreadable = self._learner.predictions(photos), Prediction(Status.ERROR)
        return [
            replace(read.get(it, unreadable), metadata=self._project.photos[it].metadata)
            for it in photos
        ]
