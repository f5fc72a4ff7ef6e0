"""From held-out answers to calibrated probabilities, gates and thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import betaincinv, log_softmax, softmax

from barkid.learning.gates import GateRule
from barkid.learning.head_graph import ANGLE, HeadOutput
from barkid.learning.held_out import HeldOut
from barkid.learning.texture_head import Indices
from barkid.model.card import Label, Thresholds
from barkid.model.decision import SpeciesIndex, Vote, passes_gates, photo_votes, tree_verdict
from barkid.model.graphs import Floats
from barkid.model.results import Status
from barkid.scores import Confusion, Scores, score, worst_confusions

REQUIRED_PRECISION = 0.98
# A small sample can be right 98 times in 100 by luck, so it must also rule out anything under this.
LEAST_PLAUSIBLE_PRECISION = 0.95
RISK = 0.05
# An average of 98% could hide a tail of coin tosses, so these are never named.
LEAST_PROBABILITY = 0.8
UNCALIBRATED_INVERSE_TEMPERATURE = 3.0


@dataclass(frozen=True)
class Calibration:
    inverse_temperature: float
    thresholds: Thresholds

    def votes(
        self, output: HeadOutput, species: SpeciesIndex, *, of_trees: bool = False
    ) -> list[Vote]:
        """The status of each row of `output`, as a finished model would give it."""
        probabilities = _probabilities(output, self.inverse_temperature, species)
        thresholds = self.thresholds.for_trees if of_trees else self.thresholds
        return photo_votes(probabilities, output.familiarity, species, thresholds)

    def verdicts(self, held: HeldOut, species: SpeciesIndex) -> list[Vote]:
        """The same for each of its visits."""
        alone = self.votes(held.output, species)
        together = self.votes(held.visit_output, species, of_trees=True)
        return [
            tree_verdict([alone[at] for at in visit], vote, species)
            for visit, vote in zip(held.visits, together, strict=True)
        ]


def calibrate(held: HeldOut, labels: Sequence[Label], rule: GateRule) -> Calibration:
    """Fit the temperature, then the gates, then the probability at which `identified` starts."""
    species = SpeciesIndex(labels)
    inverse_temperature = fit_temperature(held.output.scores, held.targets)
    is_known = held.targets < len(labels)
    known = held.output.familiarity[is_known]
    best = species.merge(_probabilities(held.output, inverse_temperature, species)).argmax(1)
    error_rate = float(np.mean((best != _true_species(held.targets, species))[is_known]))
    gates, photo_angle = rule.gates(known), rule.photo_angle(known, error_rate)
    known_trees = held.visit_output.familiarity[held.visit_targets < len(labels)]
    tree_angle = rule.tree_angle(known_trees, photo_angle)

    def answers(
        output: HeadOutput, targets: Indices, angle: float
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """The confidence of those that are familiar enough to name, and whether each is right."""
        merged = species.merge(_probabilities(output, inverse_temperature, species))
        passes = passes_gates(output.familiarity, gates | {ANGLE: angle})
        return merged.max(1)[passes], (merged.argmax(1) == _true_species(targets, species))[passes]

    photo = lowest_safe_cut(*answers(held.output, held.targets, photo_angle), LEAST_PROBABILITY)
    # A tree's thresholds are never under a photo's, so shooting one patch again gains nothing.
    tree = photo and _lowest_precise_cut(
        *answers(held.visit_output, held.visit_targets, tree_angle), photo
    )
    return Calibration(
        inverse_temperature,
        Thresholds(
            gates=gates, photo=photo, tree=tree, photo_angle=photo_angle, tree_angle=tree_angle
        ),
    )


def uncalibrated(gates: dict[str, float]) -> Calibration:
    """For a model with nothing to test on. Its probabilities stay soft, and it names nothing."""
    return Calibration(
        UNCALIBRATED_INVERSE_TEMPERATURE, Thresholds(gates=gates, photo=None, tree=None)
    )


def fit_temperature(scores: Floats, targets: Indices) -> float:
    """Returns its inverse. Platt's softened targets stop a flawless sample claiming certainty."""
    doubt = 1 / (len(targets) + 2)
    wanted = np.full(scores.shape, doubt / scores.shape[1])
    wanted[np.arange(len(targets)), targets] += 1 - doubt
    return inverse_temperature_for(scores, wanted)


def inverse_temperature_for(scores: Floats, wanted: Floats) -> float:
    """Temperature scaling: the factor that brings the scores' softmax nearest to `wanted`."""

    def loss(log_factor: float) -> float:
        logs = log_softmax(scores.astype(np.float64) * np.exp(log_factor), axis=1)
        return float(-np.vdot(wanted, logs) / len(scores))

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 7), method="bounded").x))


def lowest_safe_cut(confidence: Floats, right: NDArray[np.bool_], floor: float) -> float | None:
    """The least probability, from `floor` up, at which the answers that reach it keep the promise.

    They must be 98% right even with half an answer more of each kind (Jeffreys' prior), and
    the Clopper-Pearson bound must put them over 95%. That takes at least 59 answers.
    """
    cuts, passing, hits = _counts(confidence, right, floor)
    bound = betaincinv(np.maximum(hits, 1e-9), passing - hits + 1, RISK)
    safe = (hits + 0.5 >= REQUIRED_PRECISION * (passing + 1)) & (bound >= LEAST_PLAUSIBLE_PRECISION)
    return float(cuts[safe][0]) if safe.any() else None


def judge(
    held: HeldOut, calibration: Calibration, labels: Sequence[Label]
) -> tuple[Scores, list[Confusion]]:
    """Scores over the photos of species; those of `other` have no right name."""
    species = SpeciesIndex(labels)
    votes = calibration.votes(held.output, species)
    scores, truths, answers = _scored(votes, held.targets, held.groups, species)
    names = np.array(species.names)
    return scores, worst_confusions(names[truths].tolist(), names[answers].tolist())


def judge_visits(held: HeldOut, calibration: Calibration, labels: Sequence[Label]) -> Scores | None:
    """The same by tree; None if no tree has two held-out photos."""
    if not np.any(held.visit_targets < len(labels)):
        return None
    species, groups = SpeciesIndex(labels), [held.groups[visit[0]] for visit in held.visits]
    return _scored(calibration.verdicts(held, species), held.visit_targets, groups, species)[0]


def _scored(
    votes: Sequence[Vote], targets: Indices, groups: Sequence[str], species: SpeciesIndex
) -> tuple[Scores, Indices, Indices]:
    rows: list[int] = np.flatnonzero(targets < len(species.of_label)).tolist()
    merged = species.merge(np.array([votes[row].probabilities for row in rows]))
    truths, answers = _true_species(targets[rows], species), merged.argmax(1)
    identified = np.array([votes[row].status == Status.IDENTIFIED for row in rows])
    return (
        score(truths == answers, merged.max(1), identified, [groups[row] for row in rows]),
        truths,
        answers,
    )


def _lowest_precise_cut(confidence: Floats, right: NDArray[np.bool_], floor: float) -> float | None:
    """For trees, whose photos have already shown that `floor` is safe. So this only raises it."""
    cuts, passing, hits = _counts(confidence, right, floor)
    precise = hits >= REQUIRED_PRECISION * passing
    return float(cuts[precise][0]) if precise.any() else None


def _counts(
    confidence: Floats, right: NDArray[np.bool_], floor: float
) -> tuple[Floats, Indices, Indices]:
    """Each possible cut, how many answers reach it, and how many of those are right."""
    order = np.argsort(confidence)
    ascending = confidence[order]
    right_from = np.concatenate([np.cumsum(right[order][::-1])[::-1], [0]])
    cuts = np.concatenate([[floor], ascending[ascending > floor]])
    first = np.searchsorted(ascending, cuts)
    return cuts, len(ascending) - first, right_from[first]


def _probabilities(output: HeadOutput, inverse_temperature: float, species: SpeciesIndex) -> Floats:
    shares: Floats = softmax(output.scores * inverse_temperature, axis=1)
    return shares[:, : len(species.of_label)]


def _true_species(targets: Indices, species: SpeciesIndex) -> Indices:
    of_target: Indices = np.append(species.of_label, -1)
    return of_target[targets]
