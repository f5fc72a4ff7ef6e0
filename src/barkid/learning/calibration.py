"""From held-out answers to calibrated probabilities, gates and thresholds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from barkid.learning.backbones import DINO
from barkid.learning.head_graph import ANGLE, DISTANCE, NOT_OTHER, HeadOutput
from barkid.learning.texture_head import Indices
from barkid.model.card import BackboneInfo, Label, Thresholds
from barkid.model.decision import SpeciesIndex, Vote, passes_gates, photo_votes, tree_verdict
from barkid.model.graphs import Floats
from barkid.model.results import Status
from barkid.scores import Confusion, Scores, score, worst_confusions

REQUIRED_PRECISION = 0.98
LEAST_EVIDENCE = 30
# An average of 98% could hide a tail of coin tosses, so these are never named.
LEAST_PHOTO_PROBABILITY = 0.8
LEAST_TREE_PROBABILITY = 0.75
PHOTOS_PER_VISIT = 5
FEW_SPECIES = 10


@dataclass(frozen=True)
class HeldOut:
    output: HeadOutput
    targets: Indices
    groups: list[str]
    """The tree or the run of each photo; photos of a group are in capture order."""
    paths: list[str]


@dataclass(frozen=True)
class Calibration:
    inverse_temperature: float
    thresholds: Thresholds

    def votes(self, output: HeadOutput, species: SpeciesIndex) -> list[Vote]:
        probabilities = _probabilities(output, self.inverse_temperature, species)
        return photo_votes(probabilities, output.familiarity, species, self.thresholds)


def shares_kept(backbone: BackboneInfo, species: int) -> dict[str, float]:
    """The share of held-out photos that each gate lets through."""
    # Small networks tell unknown species apart less well than DINOv2 does, and with few rivals
    # a new species more easily resembles one of them.
    if backbone.name != DINO.timm_name or species < FEW_SPECIES:
        return {ANGLE: 0.80, DISTANCE: 0.95}
    return {ANGLE: 0.85, DISTANCE: 0.97}


def calibrate(
    held: HeldOut, labels: Sequence[Label], gates: Sequence[str], backbone: BackboneInfo
) -> Calibration:
    species = SpeciesIndex(labels)
    inverse_temperature = fit_temperature(held.output.scores, held.targets)
    of_species = held.output.familiarity[held.targets < len(labels)]
    kept = shares_kept(backbone, len(species.names))
    cuts = {
        name: 0.0 if name == NOT_OTHER else float(np.quantile(column, 1 - kept[name]))
        for name, column in zip(gates, of_species.T, strict=True)
    }
    merged = species.merge(_probabilities(held.output, inverse_temperature, species))
    truths = _true_species(held.targets, species)
    familiar = passes_gates(held.output.familiarity, cuts)
    right = merged.argmax(1) == truths
    photo = lowest_safe_cut(merged.max(1)[familiar], right[familiar], LEAST_PHOTO_PROBABILITY)

    for_photos = Calibration(inverse_temperature, Thresholds(gates=cuts, photo=photo, tree=photo))
    tree = _tree_cut(for_photos.votes(held.output, species), truths, held.groups, species, photo)
    return Calibration(inverse_temperature, Thresholds(gates=cuts, photo=photo, tree=tree))


def fit_temperature(scores: Floats, targets: Indices) -> float:
    """Platt's softened targets stop a flawless sample claiming certainty."""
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
    """The least probability that at least 30 held-out answers reach, 98% of them rightly."""
    order = np.argsort(confidence)
    ascending = confidence[order]
    right_from = np.concatenate([np.cumsum(right[order][::-1])[::-1], [0]])
    cuts = np.concatenate([[floor], ascending[ascending > floor]])
    first = np.searchsorted(ascending, cuts)
    passing = len(ascending) - first
    safe = (passing >= LEAST_EVIDENCE) & (right_from[first] >= REQUIRED_PRECISION * passing)
    return float(cuts[safe][0]) if safe.any() else None


def judge(
    held: HeldOut, calibration: Calibration, labels: Sequence[Label]
) -> tuple[Scores, list[Confusion]]:
    """Scores over the photos of species; those of `other` have no right name."""
    species = SpeciesIndex(labels)
    rows = np.flatnonzero(held.targets < len(labels))
    votes = calibration.votes(held.output, species)
    merged = species.merge(np.array([votes[row].probabilities for row in rows]))
    truths, answers = _true_species(held.targets[rows], species), merged.argmax(1)
    identified = np.array([votes[row].status == Status.IDENTIFIED for row in rows])
    scores = score(truths == answers, merged.max(1), identified, [held.groups[row] for row in rows])
    names = np.array(species.names)
    return scores, worst_confusions(names[truths].tolist(), names[answers].tolist())


def _probabilities(output: HeadOutput, inverse_temperature: float, species: SpeciesIndex) -> Floats:
    shares: Floats = softmax(output.scores * inverse_temperature, axis=1)
    return shares[:, : len(species.of_label)]


def _true_species(targets: Indices, species: SpeciesIndex) -> Indices:
    return np.concatenate([species.of_label, [-1]])[targets]


def _tree_cut(
    votes: list[Vote],
    truths: Indices,
    groups: list[str],
    species: SpeciesIndex,
    photo: float | None,
) -> float | None:
    """The same rule as for photos, over held-out photos combined as a visit to a tree would be."""
    members = defaultdict(list)
    for row, group in enumerate(groups):
        members[group, truths[row]].append(row)
    confidence, right = [], []
    for (_, truth), rows in members.items():
        for start in range(0, len(rows), PHOTOS_PER_VISIT):
            visit = [votes[row] for row in rows[start : start + PHOTOS_PER_VISIT]]
            verdict = tree_verdict(visit, species, cut=0)
            if verdict.status == Status.IDENTIFIED:
                merged = species.merge(verdict.probabilities)
                confidence.append(merged.max())
                right.append(merged.argmax() == truth)
    if len(right) < LEAST_EVIDENCE:
        return photo
    return lowest_safe_cut(np.array(confidence), np.array(right), LEAST_TREE_PROBABILITY)
