"""From probabilities and familiarity to a status, for a photo and for a tree."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from barkid.model.card import Label, Thresholds
from barkid.model.graphs import Floats
from barkid.model.results import Status
from barkid.photos.quality import BAD_EXPOSURE, NO_COLOUR


class SpeciesIndex:
    """Labels that name one species, such as two bursts of it, are one answer."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self.names = list(dict.fromkeys(label.species for label in labels))
        position = {name: index for index, name in enumerate(self.names)}
        self.of_label = np.array([position[label.species] for label in labels])
        self._by_species = np.argsort(self.of_label, kind="stable")
        self._starts = np.searchsorted(self.of_label[self._by_species], range(len(self.names)))

    def merge(self, label_probabilities: Floats) -> Floats:
        """Probabilities by label, added up by species."""
        grouped = label_probabilities[..., self._by_species]
        merged: Floats = np.add.reduceat(grouped, self._starts, axis=-1)
        return merged


@dataclass(frozen=True, slots=True)
class Vote:
    """One photo's status, and its probability for each label."""

    status: Status
    probabilities: Floats


def photo_votes(
    probabilities: Floats,
    familiarity: Floats,
    species: SpeciesIndex,
    thresholds: Thresholds,
    *,
    usable: bool = True,
) -> list[Vote]:
    """The status rule, for a head's two outputs with a row for each photo.

    A photo is `unfamiliar` unless it passes every gate. It is then `identified` if it is usable
    and its best species reaches the threshold, and otherwise `uncertain`.
    """
    cut = thresholds.photo if usable and thresholds.photo is not None else np.inf
    are_sure = species.merge(probabilities).max(1).astype(np.float64) >= cut
    are_familiar = passes_gates(familiarity, thresholds.gates)
    return [
        Vote(
            (Status.IDENTIFIED if sure else Status.UNCERTAIN) if familiar else Status.UNFAMILIAR,
            row,
        )
        for sure, familiar, row in zip(are_sure, are_familiar, probabilities, strict=True)
    ]


def passes_gates(familiarity: Floats, gates: dict[str, float]) -> NDArray[np.bool_]:
    """For each photo, whether every column of its `familiarity` reaches that gate's cut."""
    return np.asarray(np.all(familiarity >= np.array(list(gates.values())), axis=-1))


def is_usable(warnings: Collection[str], *, needs_colour: bool) -> bool:
    """Whether a photo with these quality warnings shows enough to be `identified`."""
    return BAD_EXPOSURE.isdisjoint(warnings) and not (needs_colour and NO_COLOUR in warnings)


@dataclass(frozen=True, slots=True)
class Verdict(Vote):
    """A tree's status and probabilities, and whether its photos favour different species."""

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
