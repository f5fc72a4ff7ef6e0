"""Dividing photos into parts that share no tree, duplicate or gathered photographer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from barkid.datasets.duplicates import connected, copy_pairs
from barkid.datasets.scan import Entry
from barkid.text import natural_order

# Where only some of a label's photos name a tree, the rest are cut into this many runs.
RUNS = 5


def capture_order[T](entries: Sequence[Entry[T]]) -> list[Entry[T]]:
    """By label, then by time where all of the label's photos have one, and then by file name."""
    untimed = {entry.sample.label for entry in entries if not entry.facts.taken_at}

    def key(entry: Entry[T]) -> tuple[Any, ...]:
        label = entry.sample.label
        time = "" if label in untimed else entry.facts.taken_at
        return label, time, natural_order(entry.sample.path)

    return sorted(entries, key=key)


def units(entries: Sequence[Entry[Any]]) -> list[int]:
    """A number for each photo, shared by photos of one trunk, and by duplicates.

    Gathered photos share it if they have one photographer, whatever their species.
    """
    first: dict[object, int] = {}
    pairs = [
        (first.setdefault(tie, index), index)
        for index, entry in enumerate(entries)
        for tie in (entry.sample.trunk, entry.sample.photographer)
        if tie
    ]
    numbers: list[int] = connected(
        len(entries), [*pairs, *copy_pairs([it.facts for it in entries])]
    ).tolist()
    return numbers


def partition(
    entries: Sequence[Entry[Any]], shares: Sequence[float], seed: int, *, folds: bool = False
) -> list[int]:
    """The part of each photo, stratified by label. `entries` must be in capture order.

    Whole trees are dealt out; a label without trees is cut into unbroken blocks. A label with
    too few units for every part fills the parts in order or, with `folds`, the emptiest first.
    """
    random = np.random.default_rng(seed)
    unit_of = units(_with_runs_for_trees(entries))
    sizes = np.bincount(unit_of)
    by_label = defaultdict(list)
    for unit in sorted(set(unit_of)):
        by_label[entries[unit].sample.label].append(unit)
    with_trees = {entry.sample.label for entry in entries if entry.sample.tree is not None}

    part_of: dict[int, int] = {}
    totals = np.zeros(len(shares))
    for label, members in by_label.items():
        if label in with_trees or len(members) < 2 / min(shares):
            first_served = np.argsort(totals, kind="stable") if folds else np.arange(len(shares))
            parts = _deal(sizes[members], np.array(shares), first_served.tolist(), random)
        else:
            parts = _cut(sizes[members], np.array(shares), random)
        part_of.update(zip(members, parts, strict=True))
        totals += np.bincount(parts, sizes[members], len(shares))
    return [part_of[unit] for unit in unit_of]


def _with_runs_for_trees[T](entries: Sequence[Entry[T]]) -> list[Entry[T]]:
    with_trees = {entry.sample.label for entry in entries if entry.sample.tree is not None}
    treeless = defaultdict(list)
    for index, entry in enumerate(entries):
        if entry.sample.tree is None and entry.sample.label in with_trees:
            treeless[entry.sample.label].append(index)
    result = list(entries)
    for indices in treeless.values():
        for position, index in enumerate(indices):
            run = f"\0{entries[index].sample.label} {position * RUNS // len(indices)}"
            result[index] = replace(result[index], sample=replace(result[index].sample, tree=run))
    return result


def _cut(sizes: Any, shares: Any, random: np.random.Generator) -> list[int]:
    order = random.permutation(len(shares))
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    parts: list[int] = order[np.searchsorted(np.cumsum(shares[order])[:-1], middles)].tolist()
    return parts


def _deal(
    sizes: Any, shares: Any, first_served: list[int], random: np.random.Generator
) -> list[int]:
    wanted = shares * sizes.sum()
    parts = [0] * len(sizes)
    for turn, unit in enumerate(random.permutation(len(sizes))):
        parts[unit] = first_served[turn] if turn < len(shares) else int(wanted.argmax())
        wanted[parts[unit]] -= sizes[unit]
    return parts
