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
    has_bark: bool = True


def photo_votes(
    probabilities: Floats,
    familiarity: Floats,
    species: SpeciesIndex,
    thresholds: Thresholds,
    *,
    usable: bool = True,
) -> list[Vote]:
    """The status rule, for a head's two outputs with a row for each photo.

    A photo is `unfamiliar` unless it passes every gate. It is then `identified` if it is usable,
    and both its angle and its best species reach their thresholds. Otherwise it is `uncertain`.
    """
    cut = thresholds.photo if usable and thresholds.photo is not None else np.inf
    are_sure = species.merge(probabilities).max(1).astype(np.float64) >= cut
    if thresholds.photo_angle is not None:
        are_sure &= familiarity[:, 0].astype(np.float64) >= thresholds.photo_angle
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


def tree_verdict(votes: Sequence[Vote], together: Vote, species: SpeciesIndex) -> Verdict:
    """A tree's status, from its photos' `votes` and from `together`, that of their mean features.

    The mean decides, since it has less noise than any one photo. But a mean can hide a photo of
    another tree, so a photo that is `identified` as something else leaves the tree `uncertain`.
    """
    familiar = [vote for vote in votes if vote.status != Status.UNFAMILIAR]
    favourites = [int(species.merge(vote.probabilities).argmax()) for vote in familiar]
    named = {
        it
        for it, vote in zip(favourites, familiar, strict=True)
        if vote.status == Status.IDENTIFIED
    }
    best = int(species.merge(together.probabilities).argmax())
    if len(named) > 1 or (named - {best} and together.status != Status.UNFAMILIAR):
        mean = np.mean([vote.probabilities for vote in familiar], axis=0)
        return Verdict(Status.UNCERTAIN, mean, disagreement=True)
    disagreement = len(set(favourites)) > 1 and together.status != Status.UNFAMILIAR
    return Verdict(together.status, together.probabilities, together.has_bark, disagreement)
