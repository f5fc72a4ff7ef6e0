"""The report of `fit` and `train`, on held-out photos."""

import numpy as np

from barkid.learning.calibration import Calibration, judge
from barkid.learning.held_out import HeldOut
from barkid.model.card import Card
from barkid.model.decision import SpeciesIndex
from barkid.reporting.advice import (
    A_VISIT,
    UPPER_BOUND,
    how_it_was_tested,
    what_gathered_photos_show,
    what_it_is_good_for,
    what_to_photograph_next,
)
from barkid.reporting.answers import Answers, answer_parts
from barkid.reporting.document import Report


def held_out_report(card: Card, held: HeldOut, calibration: Calibration, photos: str) -> Report:
    """`photos` says how they were held out."""
    species, rows = SpeciesIndex(card.labels), np.flatnonzero(held.targets < len(card.labels))
    votes = calibration.votes(held.output, species)
    answers = Answers(
        card,
        species.of_label[held.targets[rows]],
        species.merge(np.array([votes[row].probabilities for row in rows])),
        calibration.inverse_temperature,
        [held.paths[row] for row in rows],
    )
    notes = [
        what_it_is_good_for(card),
        *(f"Photograph next: {it}" for it in what_to_photograph_next(card)),
    ]
    notes.append(f"It is the {card.head} head on {card.backbone.name}. {how_it_was_tested(photos)}")
    if by_tree := card.estimate.by_tree:
        notes.append(f"{by_tree.paragraph('Expected accuracy by tree', 'visit')} {A_VISIT}")
    notes += what_gathered_photos_show(card)
    if card.estimate.upper_bound:
        notes.append(UPPER_BOUND)
    return Report(card.name, notes, answer_parts(answers, judge(held, calibration, card.labels)[0]))
