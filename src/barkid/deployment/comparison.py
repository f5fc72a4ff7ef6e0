"""An export's answers beside its source's, and whether it may be written."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from barkid.deployment.trial_photos import UNKNOWN_SPECIES, TrialPhotos
from barkid.model.card import Thresholds
from barkid.model.decision import SpeciesIndex, photo_votes
from barkid.model.graphs import Floats
from barkid.model.results import Status

MOST_ACCURACY_LOST = 0.01
MOST_STATUS_SHIFT = 0.05
LEAST_AGREEMENT = 0.9
LEAST_UNLABELLED_AGREEMENT = 0.95
STATUSES = (Status.IDENTIFIED, Status.UNCERTAIN, Status.UNFAMILIAR)


@dataclass(frozen=True)
class Answers:
    best: NDArray[np.intp]
    statuses: NDArray[np.str_]

    @classmethod
    def of(
        cls, outputs: Mapping[str, Floats], thresholds: Thresholds, species: SpeciesIndex
    ) -> Answers:
        probabilities = outputs["probabilities"]
        votes = photo_votes(probabilities, outputs["familiarity"], species, thresholds)
        return cls(species.merge(probabilities).argmax(1), np.array([it.status for it in votes]))


class Tally(msgspec.Struct, frozen=True):
    """Shares of the photos. The first two need labels; any name for an unknown species is wrong."""

    accuracy: float | None
    wrongly_identified: float | None
    statuses: dict[Status, float]


class Comparison(msgspec.Struct, frozen=True):
    photos: int
    origin: str
    agreement: float
    """On the best candidate."""
    status_agreement: float
    source: Tally
    export: Tally

    def faults(self) -> list[str]:
        found, source, export = [], self.source, self.export
        labelled = source.accuracy is not None
        if self.agreement < (LEAST_AGREEMENT if labelled else LEAST_UNLABELLED_AGREEMENT):
            found.append(f"it agrees with its source on only {self.agreement:.1%}")
        changes = [
            ("accuracy", source.accuracy, export.accuracy, -1, MOST_ACCURACY_LOST),
            (
                "the share given a wrong name",
                *(source.wrongly_identified, export.wrongly_identified),
                *(1, MOST_ACCURACY_LOST),
            ),
            *(
                (
                    f"the share {it}",
                    source.statuses[it],
                    export.statuses[it],
                    way,
                    MOST_STATUS_SHIFT,
                )
                for it in STATUSES
                for way in (1, -1)
            ),
        ]
        return found + [
            f"{name} goes from {old:.1%} to {new:.1%}"
            for name, old, new, way, most in changes
            if old is not None and new is not None and round(way * (new - old), 9) > most
        ]


def compare(source: Answers, export: Answers, photos: TrialPhotos) -> Comparison:
    def tally(answers: Answers) -> Tally:
        shares = {status: float(np.mean(answers.statuses == status)) for status in STATUSES}
        if photos.truths is None:
            return Tally(None, None, shares)
        right = answers.best == photos.truths
        wrongly_named = ~right & (answers.statuses == Status.IDENTIFIED)
        known = max(1, sum(truth != UNKNOWN_SPECIES for truth in photos.truths))
        return Tally(float(right.sum() / known), float(wrongly_named.mean()), shares)

    return Comparison(
        len(photos.checking),
        photos.origin,
        float(np.mean(source.best == export.best)),
        float(np.mean(source.statuses == export.statuses)),
        tally(source),
        tally(export),
    )
