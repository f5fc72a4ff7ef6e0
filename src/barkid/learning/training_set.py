"""A data set as `fit` and `train` both need it: labels, targets and honest validation rows."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from barkid.datasets.dataset import Sample
from barkid.datasets.partition import units
from barkid.datasets.scan import Entry
from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.readers.folders import without_dates
from barkid.inventory.readers.names import Names, read_names
from barkid.inventory.trees import is_other
from barkid.learning.calibration import Calibration, judge, judge_visits
from barkid.learning.gathered import gathered_among, own_part, with_gathered_names
from barkid.learning.held_out import HeldOut
from barkid.learning.texture_head import Indices
from barkid.model.card import Estimate, Label
from barkid.model.memory import Remembered
from barkid.progress import Progress
from barkid.text import count, natural_order, some

ENOUGH_TREES = 5


def require_two_labels(samples: Sequence[Sample]) -> None:
    """Refuse training photos that leave nothing to tell apart."""
    labels = {sample.label for sample in samples if sample.is_training}
    if not labels:
        raise DataError("No readable training photos are left to learn from.")
    if len(labels) == 1:
        raise DataError(
            f"Only one label, {labels.pop()}, has training photos. A model needs at least two: "
            "add another species, or a folder named `other` with photos of anything else."
        )


def name_labels(
    samples: Sequence[Sample],
    table: PathLike | None,
    progress: Progress,
    earlier: Sequence[Label] = (),
    encoding: str | None = None,
) -> list[Label]:
    """The labels to learn, sorted and without `other`, with their names from `table`."""
    photos = defaultdict(list)
    for sample in samples:
        if sample.is_training:
            photos[sample.label].append(sample)
    spellings = sorted(label for label in photos if not is_other(label))
    known = {label.label: label for label in earlier}
    names = read_names(table, spellings, progress, encoding) if table else {}
    labels = []
    for spelling in spellings:
        old = with_gathered_names(known.get(spelling) or Label(label=spelling), photos[spelling])
        new = names.get(spelling) or Names()
        labels.append(
            Label(
                label=spelling,
                scientific_name=new.scientific_name or old.scientific_name,
                rank=new.rank or (None if new.scientific_name else old.rank),
                common_names=old.common_names | new.common_names,
                photos=len(photos[spelling]),
                synonyms=old.synonyms,
            )
        )
    return labels


def targets_of(entries: Sequence[Entry[Any]], labels: Sequence[Label]) -> Indices:
    """`other` is numbered after the labels."""
    position = {label.label: index for index, label in enumerate(labels)}
    return np.array([position.get(entry.sample.label, len(labels)) for entry in entries], np.intp)


def with_split[T](entry: Entry[T], split: Any) -> Entry[T]:
    """A copy in another split, or in none."""
    return replace(entry, sample=replace(entry.sample, split=split))


def with_clean_validation[T](entries: Sequence[Entry[T]], progress: Progress) -> list[Entry[T]]:
    """Leave out `val` photos that share a tree, a duplicate or a photographer with training."""
    learned = {entry.sample.label for entry in entries if entry.sample.is_training}
    if unlearned := {it.sample.label for it in entries if it.sample.split == "val"} - learned:
        progress.notice(
            f"Learning from the val photos of {some(sorted(unlearned))}: it has no others."
        )
    entries = [
        with_split(entry, "train")
        if entry.sample.split == "val" and entry.sample.label in unlearned
        else entry
        for entry in entries
    ]
    val = [index for index, entry in enumerate(entries) if entry.sample.split == "val"]
    if not val:
        return entries
    unit_of = units(entries)
    trained = {unit_of[at] for at, it in enumerate(entries) if it.sample.is_training}
    leaking = {index for index in val if unit_of[index] in trained}
    is_gathered = any(entries[index].sample.credit for index in leaking)
    ties = "a tree, a photographer or a duplicate" if is_gathered else "a tree or a duplicate"
    if len(leaking) * 2 > len(val):
        progress.notice(
            f"Most photos marked `val` share {ties} with those marked `train`, so they would be "
            "no fair test. The two are pooled and divided afresh."
        )
        return [it if it.sample.split == "test" else with_split(it, None) for it in entries]
    if leaking:
        progress.notice(
            f"Left out {count(len(leaking), 'val photo')} with {ties} in training: "
            f"{some((entries[index].sample.path for index in sorted(leaking)), 3)}."
        )
    return [entry for index, entry in enumerate(entries) if index not in leaking]


def hashed_tree(name: str | None) -> str | None:
    """As a model remembers a tree's name, since people put places in them."""
    return name and hashlib.sha256(without_dates(name).encode(errors="replace")).hexdigest()[:16]


def with_hashed_trees(samples: Sequence[Sample]) -> list[Sample]:
    """With their trees' names as a model file keeps them."""
    return [replace(sample, tree=hashed_tree(sample.tree)) for sample in samples]


def needs_colour(entries: Sequence[Entry[Any]]) -> bool:
    """Unless every label is learned mostly in grey. If only some are, grey points to them."""
    balance = Counter[str]()
    for entry in entries:
        balance[entry.sample.label] += 1 if entry.facts.is_grey else -1
    return min(balance.values()) < 0


def remember(entries: Sequence[Entry[Any]]) -> list[Remembered]:
    """What the model file keeps of each photo. Their trees must be hashed already."""
    return [
        Remembered(
            entry.facts.hash,
            entry.facts.signature,
            entry.sample.label,
            "val" if entry.sample.split == "val" else "train",
            entry.sample.tree,
            entry.sample.credit.author if entry.sample.credit else None,
            entry.sample.credit.licence if entry.sample.credit else None,
        )
        for entry in entries
    ]


def estimate(
    entries: Sequence[Entry[Any]],
    labels: Sequence[Label],
    held: HeldOut | None,
    calibration: Calibration,
    method: str,
) -> Estimate:
    """What the card says that new photos can expect. `method` is how `held` was chosen."""
    scores, confusions = judge(held, calibration, labels) if held else (None, [])
    validated = set(held.targets.tolist()) if held else set()
    trees: dict[str, set[str | None]] = defaultdict(set)
    for entry in entries:
        trees[entry.sample.label].add(entry.sample.tree)
    names = [label.label for label in labels]
    few = [name for name in names if None not in trees[name] and len(trees[name]) < ENOUGH_TREES]
    samples = [entry.sample for entry in entries]
    own = own_part(held, samples, len(labels))
    return Estimate(
        method=method,
        upper_bound=any(None in trees[name] for name in names),
        scores=scores,
        by_tree=judge_visits(held, calibration, labels) if held else None,
        confusions=confusions,
        not_validated=[name for index, name in enumerate(names) if index not in validated],
        need_more_trees=sorted(few, key=lambda name: (len(trees[name]), natural_order(name))),
        on_gathered=bool(held and gathered_among(held, samples).any()),
        own=judge(own, calibration, labels)[0] if own else None,
    )
