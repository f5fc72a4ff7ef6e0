"""Holding photos out: on `val` rows, by cross-validation, and by camera or day."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from barkid.datasets.partition import partition, units
from barkid.datasets.scan import Entry
from barkid.learning.bank import Bank
from barkid.learning.gathered import photo_weights
from barkid.learning.head_graph import apply_head, head_graph
from barkid.learning.held_out import HeldOut, hold_out, joined
from barkid.learning.texture_head import Indices, Matrix, TextureHead, fit_texture_head
from barkid.photos.facts import Facts
from barkid.progress import Progress

FOLDS = 5
MOST_CONDITIONS = 10
ALWAYS_TRAINS = -1

_CONDITIONS: dict[str, Callable[[Facts], str | None]] = {
    "camera": lambda facts: facts.camera,
    "day": lambda facts: facts.taken_at and facts.taken_at[:10],
}


@dataclass(frozen=True)
class ConditionScore:
    """Accuracy on one camera's or one day's photos, of a head fitted without them."""

    kind: str
    name: str
    photos: int
    """Those whose species also occurs outside this camera or day."""
    accuracy: float | None
    shares_trees: bool


@dataclass(frozen=True)
class FeatureSet:
    """Photos with their features, and the index of each one's label among `labels` many."""

    entries: Sequence[Entry[Any]]
    features: Matrix
    targets: Indices
    labels: int
    bank: Bank | None = None

    def head(self, rows: Indices) -> TextureHead:
        """Fitted on `rows`, with the user's own photos weighed above gathered ones."""
        weights = np.ones(len(self.entries))
        weights[rows] = photo_weights([self.entries[row].sample for row in rows])
        return fit_texture_head(self.features, self.targets, rows, self.labels, self.bank, weights)

    def rows(self, *splits: str | None) -> Indices:
        """The indices of the photos in these splits."""
        return np.flatnonzero([entry.sample.split in splits for entry in self.entries])

    def held_out(
        self,
        head: bytes,
        rows: Indices,
        run: object = "run",
        embedded: Mapping[str, Matrix] | None = None,
    ) -> HeldOut:
        """What the graph `head` makes of `rows`. Photos with no tree are grouped by `run`."""
        samples = [self.entries[row].sample for row in rows]
        groups = [f"{it.label}\0{it.tree or run}" for it in samples]
        inputs = embedded or {"features": self.features}
        held = hold_out(head, inputs, rows, self.targets[rows], groups, [it.path for it in samples])
        # One photographer's trees fail together, so the scores' intervals count them as one.
        hands = [f"{it.label}\0{it.photographer or it.tree or run}" for it in samples]
        return replace(held, groups=hands)

    def only(self, rows: Indices) -> FeatureSet:
        """The same set with only these photos."""
        entries = [self.entries[row] for row in rows]
        return replace(
            self, entries=entries, features=self.features[rows], targets=self.targets[rows]
        )


def given_folds(data: FeatureSet) -> Indices | None:
    """Each photo's fold, if the data's table has two or more. A photo with none always trains."""
    names = sorted({entry.sample.fold for entry in data.entries if entry.sample.fold})
    number = {name: at for at, name in enumerate(names)}
    folds = [number.get(entry.sample.fold or "", ALWAYS_TRAINS) for entry in data.entries]
    return np.array(folds, np.intp) if len(names) > 1 else None


def leaks_across(data: FeatureSet, folds: Indices) -> bool:
    """Whether a tree, or a photo and its copy, is in two of `folds`."""
    unit_of = units(data.entries)
    return len(set(zip(unit_of, folds.tolist(), strict=True))) > len(set(unit_of))


def validation_folds(
    data: FeatureSet, *, by_tree: bool = True, folds: Indices | None = None
) -> Indices:
    """Each photo's fold: one of `folds`, or else of five. A label in one fold `ALWAYS_TRAINS`."""
    entries = data.entries
    if not by_tree:
        entries = [replace(it, sample=replace(it.sample, tree=None, credit=None)) for it in entries]
    folds = np.array(
        partition(entries, [1 / FOLDS] * FOLDS, seed=0, folds=True) if folds is None else folds
    )
    folds_of = defaultdict(set)
    for target, fold in zip(data.targets, folds, strict=True):
        folds_of[target].add(fold)
    if alone := [target for target, seen in folds_of.items() if len(seen) == 1]:
        unit_of = np.array(units(entries))
        folds[np.isin(unit_of, unit_of[np.isin(data.targets, alone)])] = ALWAYS_TRAINS
    return folds


def cross_validate(
    data: FeatureSet, progress: Progress, *, by_tree: bool = True, folds: Indices | None = None
) -> HeldOut | None:
    """Answer each fold with a head fitted on the rest. Without `folds`, it makes five.

    None if no species has two independent sets of photos.
    """
    folds = validation_folds(data, by_tree=by_tree, folds=folds)
    if not np.any((folds != ALWAYS_TRAINS) & (data.targets < data.labels)):
        return None

    used = sorted(set(folds.tolist()) - {ALWAYS_TRAINS})
    return joined(
        [
            data.held_out(
                head_graph(data.head(np.flatnonzero(folds != fold)), 1),
                np.flatnonzero(folds == fold),
                fold,
            )
            for fold in progress.track(used, "Cross-validating", len(used))
        ]
    )


def score_conditions(data: FeatureSet, species_of: Indices) -> Iterator[ConditionScore]:
    """Each of the commonest cameras and days in turn, where EXIF shows several."""
    for kind, read in _CONDITIONS.items():
        values = [read(entry.facts) for entry in data.entries]
        counts = Counter(filter(None, values))
        if len(counts) < 2:
            continue
        unit_of = np.array(units(data.entries))
        of_species = data.targets < data.labels
        for name in sorted(name for name, _ in counts.most_common(MOST_CONDITIONS)):
            inside = np.array([value == name for value in values]) & of_species
            apart = of_species & ~np.isin(unit_of, unit_of[inside])
            right = _right_without(data, species_of, apart, inside)
            # If every tree was shot with every camera, sharing trees is the only way to compare.
            shares_trees = not right
            right = right or _right_without(data, species_of, of_species & ~inside, inside)
            accuracy = sum(right) / len(right) if right else None
            yield ConditionScore(kind, name, len(right), accuracy, shares_trees and bool(right))


def _right_without(
    data: FeatureSet, species_of: Indices, training: Matrix, held: Matrix
) -> list[bool]:
    known = np.unique(data.targets[training])
    rows = np.flatnonzero(held & np.isin(data.targets, known))
    if len(known) < 2 or not len(rows):
        return []
    renumbered = np.searchsorted(known, data.targets)
    head = replace(data, targets=renumbered, labels=len(known)).head(np.flatnonzero(training))
    answers = known[apply_head(head, data.features, rows).scores.argmax(1)]
    right: list[bool] = (species_of[answers] == species_of[data.targets[rows]]).tolist()
    return right
