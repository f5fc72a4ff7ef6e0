"""From probabilities and familiarity to a status, for a photo and for a tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from barkid.model.card import Label, Thresholds
from barkid.model.graphs import Floats
from barkid.model.results import Status


class SpeciesIndex:
    """Labels that name one species, such as two bursts of it, are one answer."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self.names = list(dict.fromkeys(label.species for label in labels))
        position = {name: index for index, name in enumerate(self.names)}
        self.of_label = np.array([position[label.species] for label in labels])
        self._by_species = np.argsort(self.of_label, kind="stable")
        self._starts = np.searchsorted(self.of_label[self._by_species], range(len(self.names)))

    def merge(self, label_probabilities: Floats) -> Floats:
        grouped = label_probabilities[..., self._by_species]
        merged: Floats = np.add.reduceat(grouped, self._starts, axis=-1)
        return merged


def passes_gates(familiarity: Floats, gates: dict[str, float]) -> NDArray[np.bool_]:
    return np.asarray(np.all(familiarity >= np.array(list(gates.values())), axis=-1))


def photo_status(
    confidence: float, familiar: bool, thresholds: Thresholds, *, well_exposed: bool = True
) -> Status:
    if not familiar:
        return Status.UNFAMILIAR
    is_sure = thresholds.photo is not None and confidence >= thresholds.photo
    return Status.IDENTIFIED if is_sure and well_exposed else Status.UNCERTAIN


@dataclass(frozen=True, slots=True)
class Vote:
    status: Status
    probabilities: Floats
    """By label."""


@dataclass(frozen=True, slots=True)
class Verdict(Vote):
    disagreement: bool = False


def tree_verdict(votes: Sequence[Vote], species: SpeciesIndex, cut: float | None) -> Verdict:
    """Combine the readable photos of one tree.

    Photos of one trunk are not independent evidence, so they are averaged, not multiplied:
    a tree is never surer than its best photo, and repeating a photo adds nothing.
    """
    voters = [vote for vote in votes if vote.status != Status.UNFAMILIAR]
    if len(voters) * 2 < len(votes):
        # The ranking is kept for researchers; views for people hide it.
        return Verdict(Status.UNFAMILIAR, np.mean([vote.probabilities for vote in votes], axis=0))
    by_photo = np.array([vote.probabilities for vote in voters], np.float64)
    mean = by_photo.mean(axis=0)
    merged = species.merge(mean)
    favourites = species.merge(by_photo).argmax(axis=1)
    named = {
        favourite
        for favourite, vote in zip(favourites, voters, strict=True)
        if vote.status == Status.IDENTIFIED
    }
    is_sure = named == {merged.argmax()} and cut is not None and merged.max() >= cut
    status = Status.IDENTIFIED if is_sure else Status.UNCERTAIN
    return Verdict(status, mean, disagreement=len(set(favourites)) > 1)
