"""`barkid learning-curve`: how accuracy grows with the number of trees that a model learns from."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from barkid.datasets.dataset import load_dataset
from barkid.datasets.partition import capture_order
from barkid.datasets.scan import Entry, Unreadable, fit_to_learn, report_unreadable
from barkid.errors import DataError
from barkid.evaluation.curve_results import CurvePoint, LearningCurve
from barkid.files import PathLike
from barkid.inventory.frames import Table, as_table
from barkid.inventory.options import TableOptions
from barkid.inventory.read import named_files
from barkid.learning import training_set
from barkid.learning.backbones import FrozenBackbone, load_backbone
from barkid.learning.bank import read_bank
from barkid.learning.features import Features, extract_features
from barkid.learning.head_graph import head_graph
from barkid.learning.held_out import HeldOut, joined
from barkid.learning.poses import poses_for
from barkid.learning.texture_head import Indices
from barkid.learning.validation import ALWAYS_TRAINS, FeatureSet, validation_folds
from barkid.progress import QUIET, Progress
from barkid.reporting.document import claim_report
from barkid.scores import accuracy_interval
from barkid.text import count

USUAL_TREES = (1, 2, 3, 5, 10, 20, 50, 100)
_NEVER_LEARNED, _ALWAYS_LEARNED = -1, 0


def learning_curve(
    data: Table,
    *,
    backbone: PathLike = "best",
    trees: Iterable[int] | None = None,
    seed: int = 0,
    weights: PathLike | None = None,
    output: PathLike | None = None,
    table: TableOptions | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> LearningCurve:
    """Cross-validate as `fit` does, but learn from only so many `trees` of each species.

    `seed` decides which trees. `test` rows are not used. `output` is a folder for a report.
    """
    wanted = None if trees is None else sorted(set(map(int, trees)))
    if wanted is not None and min(wanted, default=0) < 1:
        raise DataError("Each number of trees must be at least 1.")
    if seed < 0:
        raise DataError("The seed must not be negative.")
    data, folder = as_table(data), Path(output) if output else None
    with claim_report(folder, named_files(data, table), force=force) if folder else nullcontext():
        given = load_dataset(data, table, progress).samples
        samples = [sample for sample in given if sample.split != "test"]
        training_set.require_two_labels(samples)
        frozen = load_backbone(backbone, weights, progress)
        entries, unreadable = extract_features(samples, frozen, progress, poses_for(len(samples)))
        report_unreadable(unreadable, progress)
        pooled = [training_set.with_split(entry, None) for entry in entries]
        entries = capture_order(fit_to_learn(pooled, progress))
        curve = _measure(entries, frozen, wanted, seed, unreadable, progress)
        if folder:
            curve.report().write(folder)
    return curve


def _measure(
    entries: list[Entry[Features]],
    backbone: FrozenBackbone,
    wanted: list[int] | None,
    seed: int,
    unreadable: list[Unreadable],
    progress: Progress,
) -> LearningCurve:
    samples = [entry.sample for entry in entries]
    training_set.require_two_labels(samples)
    labels = training_set.name_labels(samples, None, progress)
    features = np.stack([entry.content for entry in entries])
    bank = read_bank(backbone.bank) if backbone.bank else None
    data = FeatureSet(
        entries, features, training_set.targets_of(entries, labels), len(labels), bank
    )
    folds = validation_folds(data)
    is_scored = (folds != ALWAYS_TRAINS) & (data.targets < data.labels)
    if not is_scored.any():
        raise DataError("A learning curve needs a species with at least two trees.")

    random = np.random.default_rng(seed)
    turns = {
        fold: _turns(data, np.flatnonzero(folds != fold), random)
        for fold in np.unique(folds[is_scored]).tolist()
    }
    most = max(int(each.max()) for each in turns.values())
    sizes = sorted({min(size, most) for size in wanted or (*USUAL_TREES, most)})
    points = [
        _point(data, folds, turns, size)
        for size in progress.track(sizes, "Fitting heads", len(sizes))
    ]
    scored_targets = set(data.targets[is_scored].tolist())
    return LearningCurve(
        backbone=backbone.info.name,
        points=points,
        photos=int(is_scored.sum()),
        not_validated=[it.label for at, it in enumerate(labels) if at not in scored_targets],
        caveats=_caveats(entries, backbone),
        unreadable=unreadable,
    )


def _turns(data: FeatureSet, training: Indices, random: np.random.Generator) -> Indices:
    """For each photo, its tree's place in a shuffle of its species' `training` trees, from 1.

    So each point learns the trees of the one before it, and more.
    """
    turns = np.full(len(data.entries), _NEVER_LEARNED)
    turns[training] = _ALWAYS_LEARNED  # It stays so for `other`.
    trees = np.array([entry.sample.tree or entry.sample.path for entry in data.entries])
    for target in range(data.labels):
        rows = training[data.targets[training] == target]
        names, tree_of_row = np.unique(trees[rows], return_inverse=True)
        turns[rows] = 1 + random.permutation(len(names))[tree_of_row]
    return turns


def _point(data: FeatureSet, folds: Indices, turns: dict[int, Indices], size: int) -> CurvePoint:
    parts, trees, photos = [], 0, 0
    for fold, turn in turns.items():
        rows = np.flatnonzero((turn != _NEVER_LEARNED) & (turn <= size))
        held_rows = np.flatnonzero((folds == fold) & (data.targets < data.labels))
        parts.append(data.held_out(head_graph(data.head(rows), 1), held_rows, fold))
        of_species = rows[turn[rows] != _ALWAYS_LEARNED]
        trees += len(set(zip(data.targets[of_species], turn[of_species], strict=True)))
        photos += len(of_species)
    held, species_in_all_heads = joined(parts), len(turns) * data.labels
    right = held.output.scores[:, : data.labels].argmax(1) == held.targets
    return CurvePoint(
        trees=size,
        mean_trees=trees / species_in_all_heads,
        mean_photos=photos / species_in_all_heads,
        accuracy=float(right.mean()),
        interval=accuracy_interval(right, held.groups),
        accuracy_by_tree=_accuracy_by_tree(held, data),
    )


def _accuracy_by_tree(held: HeldOut, data: FeatureSet) -> float | None:
    if not held.visits or not all(entry.sample.tree for entry in data.entries):
        return None
    answers = held.visit_output.scores[:, : data.labels].argmax(1)
    return float((answers == held.visit_targets).mean())


def _caveats(entries: Sequence[Entry[Features]], backbone: FrozenBackbone) -> list[str]:
    caveats = []
    if not all(entry.sample.tree for entry in entries):
        caveats.append("A photo with no tree counts as a tree, though it may share its trunk.")
    if any(entry.sample.credit for entry in entries):
        caveats.append("Gathered photos may differ from those of your own site and camera.")
    if seen := sum(entry.facts.hash in backbone.learned_from for entry in entries):
        caveats.append(f"The backbone was trained on {count(seen, 'photo')} of these.")
    return caveats
