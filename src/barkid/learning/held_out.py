"""A head's answers for photos that it did not learn from, alone and as visits to a tree."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from barkid.learning.head_graph import HeadOutput, run_head
from barkid.learning.poses import AS_TAKEN
from barkid.learning.texture_head import Indices, Matrix
from barkid.model.graphs import Graph

PHOTOS_PER_VISIT = 5


@dataclass(frozen=True)
class HeldOut:
    """A head's answers for photos that it did not learn from, singly and in visits."""

    output: HeadOutput
    targets: Indices
    groups: list[str]
    """The tree or the run of each photo; for a gathered one, its photographer."""
    paths: list[str]
    visits: list[list[int]]
    """The photos of each visit: up to five in a row from one group, and at least two."""
    visit_output: HeadOutput
    """For the mean features of each visit."""

    @property
    def visit_targets(self) -> Indices:
        """The right answer for each visit."""
        return self.targets[[visit[0] for visit in self.visits]]

    def only(self, kept: NDArray[np.bool_]) -> HeldOut:
        """The photos that `kept` marks, and the visits that it leaves whole."""
        rows, new_row = np.flatnonzero(kept), np.cumsum(kept) - 1
        visits = [at for at, visit in enumerate(self.visits) if kept[visit].all()]
        return HeldOut(
            HeadOutput(self.output.scores[rows], self.output.familiarity[rows]),
            self.targets[rows],
            [self.groups[row] for row in rows],
            [self.paths[row] for row in rows],
            [new_row[self.visits[at]].tolist() for at in visits],
            HeadOutput(self.visit_output.scores[visits], self.visit_output.familiarity[visits]),
        )


def hold_out(
    head: bytes,
    embedded: Mapping[str, Matrix],
    rows: Indices,
    targets: Indices,
    groups: list[str],
    paths: list[str],
) -> HeldOut:
    """Run `head` on `rows` of `embedded`, in capture order. The rest describe those rows."""
    members = defaultdict(list)
    for index, group in enumerate(groups):
        members[group].append(index)
    runs = (
        it[at : at + PHOTOS_PER_VISIT]
        for it in members.values()
        for at in range(0, len(it), PHOTOS_PER_VISIT)
    )
    visits = [run for run in runs if run[1:]]
    graph, photos = Graph(head), {name: it[rows, AS_TAKEN] for name, it in embedded.items()}
    means = {
        name: np.reshape([it[visit].mean(0, np.float32) for visit in visits], (-1, it.shape[1]))
        for name, it in photos.items()
    }
    return HeldOut(run_head(graph, photos), targets, groups, paths, visits, run_head(graph, means))


def joined(parts: Sequence[HeldOut]) -> HeldOut:
    """Several folds as one."""

    def outputs(each: Sequence[HeadOutput]) -> HeadOutput:
        scores, familiarity = zip(*((it.scores, it.familiarity) for it in each), strict=True)
        return HeadOutput(np.concatenate(scores), np.concatenate(familiarity))

    starts = np.cumsum([0, *(len(part.targets) for part in parts)]).tolist()
    return HeldOut(
        outputs([part.output for part in parts]),
        np.concatenate([part.targets for part in parts]),
        [group for part in parts for group in part.groups],
        [path for part in parts for path in part.paths],
        [
            [start + at for at in visit]
            for start, part in zip(starts, parts, strict=False)
            for visit in part.visits
        ],
        outputs([part.visit_output for part in parts]),
    )
