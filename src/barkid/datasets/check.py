"""`barkid data check`: what is wrong with a data set. It changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from barkid.datasets.dataset import load_dataset
from barkid.datasets.duplicates import duplicate_sets
from barkid.datasets.scan import Entry, Unreadable, examine, scan
from barkid.datasets.suspicions import Shortcut, shortcuts, similar_labels
from barkid.inventory.frames import Table, as_table
from barkid.inventory.options import TableOptions
from barkid.photos import quality
from barkid.photos.facts import Facts
from barkid.progress import QUIET, Progress
from barkid.text import encodable, natural_order


class Filed(msgspec.Struct, frozen=True):
    """A sample, as the JSON shows it."""

    path: str
    label: str
    split: str | None
    tree: str | None


class LabelCount(msgspec.Struct, frozen=True):
    """How much a data set has of one label, with the paths of a few examples."""

    photos: int
    trees: int | None
    splits: dict[str, int]
    examples: list[str]


class PoorPhoto(msgspec.Struct, frozen=True):
    """A photo that `identify` would warn of."""

    path: str
    label: str
    warnings: list[str]


class DataCheck(msgspec.Struct, frozen=True):
    """Every finding. docs/data.md gives the rule for each."""

    photos: int
    labels: dict[str, LabelCount]
    imbalance: float
    """The largest label's photos over the smallest's."""
    unreadable: list[Unreadable]
    exact_duplicates: list[list[Filed]]
    near_duplicates: list[list[Filed]]
    under_two_labels: list[list[Filed]]
    split_leaks: list[list[Filed]]
    """One tree, or one photo and its copies, in more than one split."""
    similar_labels: list[tuple[str, str]]
    shortcuts: list[Shortcut]
    quality: list[PoorPhoto]
    unlabelled: list[str]
    merged_labels: list[list[str]]
    untrained_labels: list[str]
    """Those with photos in `val` or `test`, and none to learn from."""


EXAMPLES_PER_LABEL = 4


def check_data(
    data: Table, *, table: TableOptions | None = None, progress: Progress = QUIET
) -> DataCheck:
    """Read every photo of a data set, and list what is wrong with it."""
    data = as_table(data)

    def read(path: Path) -> tuple[Facts, list[str]]:
        facts, photo = examine(path, quality.SIDE)
        return facts, quality.quality_warnings(photo.pixels)

    dataset = load_dataset(data, table, progress)
    entries, unreadable = scan(dataset.samples, read, progress)
    filed = [
        Filed(encodable(it.path), it.label, it.split, it.tree and encodable(it.tree))
        for it in (entry.sample for entry in entries)
    ]
    labels = _count_labels(filed)
    sizes = [label.photos for label in labels.values()] or [1]
    copies = duplicate_sets([entry.facts for entry in entries])
    near = [it for it in copies if len({entries[index].facts.hash for index in it}) > 1]
    copy_sets = [[filed[index] for index in indices] for indices in copies]
    return DataCheck(
        photos=len(entries),
        labels=labels,
        imbalance=round(max(sizes) / min(sizes), 2),
        unreadable=[Unreadable(encodable(it.path), it.error) for it in unreadable],
        exact_duplicates=_sharing(filed, [entry.facts.hash for entry in entries]),
        near_duplicates=[[filed[index] for index in indices] for indices in near],
        under_two_labels=[it for it in copy_sets if len({photo.label for photo in it}) > 1],
        split_leaks=[
            unit
            for unit in (*copy_sets, *_sharing(filed, [entry.sample.trunk for entry in entries]))
            if len({photo.split for photo in unit} - {None}) > 1
        ],
        similar_labels=list(similar_labels(labels)),
        shortcuts=_find_shortcuts(entries),
        quality=[
            PoorPhoto(photo.path, photo.label, entry.content)
            for photo, entry in zip(filed, entries, strict=True)
            if entry.content
        ],
        unlabelled=[encodable(photo.path) for photo in dataset.unlabelled],
        merged_labels=dataset.merged_labels,
        untrained_labels=sorted(
            labels.keys() - {it.label for it in dataset.samples if it.is_training}
        ),
    )


def _sharing(filed: Sequence[Filed], keys: Sequence[object]) -> list[list[Filed]]:
    groups = defaultdict(list)
    for photo, key in zip(filed, keys, strict=True):
        groups[key].append(photo)
    return [group for key, group in groups.items() if key and len(group) > 1]


def _count_labels(filed: Sequence[Filed]) -> dict[str, LabelCount]:
    by_label = defaultdict(list)
    for photo in filed:
        by_label[photo.label].append(photo)
    counts = {}
    for label in sorted(by_label, key=natural_order):
        photos = by_label[label]
        spread = photos[:: max(1, len(photos) // EXAMPLES_PER_LABEL)][:EXAMPLES_PER_LABEL]
        counts[label] = LabelCount(
            photos=len(photos),
            trees=len({photo.tree for photo in photos} - {None}) or None,
            splits=dict(Counter(photo.split for photo in photos if photo.split)),
            examples=[photo.path for photo in spread],
        )
    return counts


def _find_shortcuts(entries: Sequence[Entry[list[str]]]) -> list[Shortcut]:
    labels = [entry.sample.label for entry in entries]
    facts = [entry.facts for entry in entries]
    properties = {
        "photo size": [it.size and "{}x{}".format(*sorted(it.size)) for it in facts],
        "camera": [it.camera for it in facts],
        "day": [it.taken_at and it.taken_at[:10] for it in facts],
    }
    return [
        found for name, values in properties.items() for found in shortcuts(name, values, labels)
    ]
