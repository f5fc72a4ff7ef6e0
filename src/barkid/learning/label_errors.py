"""Photos whose labels look wrong, by confident learning (Northcutt et al. 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from barkid.learning.held_out import HeldOut
from barkid.model.card import Label
from barkid.model.decision import SpeciesIndex
from barkid.reporting.document import Table
from barkid.text import encodable

TYPICAL_QUANTILE = 0.25
"""A suspect must fit the other species better than this share of that species' own photos do."""
MOST_OWN_SHARE = 0.5
"""Its score for its own label must be under this share of that for the other species."""


@dataclass(frozen=True)
class DoubtfulLabel:
    path: str
    label: str
    looks_like: str


def doubtful_labels(held: HeldOut, labels: Sequence[Label]) -> list[DoubtfulLabel]:
    """The clearest first. It goes by scores, since wrong labels flatten the probabilities."""
    species, rows = SpeciesIndex(labels).of_label, np.flatnonzero(held.targets < len(labels))
    scores, given = held.output.scores[rows, : len(labels)], held.targets[rows]
    best, own = scores.argmax(1), scores[np.arange(len(rows)), given]
    typical = np.array(
        [
            np.quantile(found, TYPICAL_QUANTILE)
            if len(found := own[(given == it) & (best == it)])
            else np.inf
            for it in range(len(labels))
        ]
    )
    top = scores.max(1)
    is_doubtful = (
        (species[best] != species[given]) & (top >= typical[best]) & (own < MOST_OWN_SHARE * top)
    )
    return [
        DoubtfulLabel(held.paths[rows[at]], labels[given[at]].label, labels[best[at]].label)
        for at in sorted(np.flatnonzero(is_doubtful), key=lambda at: own[at] - top[at])
    ]


def labels_table(doubtful: Sequence[DoubtfulLabel]) -> Table:
    """For a report, which names no folder above the photos' own."""
    # A tree's folder and the file's name are enough to find a photo among its label's.
    names = (encodable(Path(*Path(it.path).parts[-2:]).as_posix()) for it in doubtful)
    rows = [[name, it.label, it.looks_like] for name, it in zip(names, doubtful, strict=True)]
    return Table("labels", "Labels that look wrong", ["Photo", "Labelled", "Looks like"], rows)
