"""`DATA`: a folder for each label, or a table, as one list of labelled photos."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from barkid.datasets.field_exports import find_exports, holders, photos_beside, read_exports
from barkid.datasets.layout import TableOptions
from barkid.datasets.linked_tables import odk_files
from barkid.datasets.records import CONFIRMED, GROUPING, Record, Records, read_records
from barkid.errors import DataError
from barkid.files import PathLike
from barkid.photos.finder import Photo, find_photos
from barkid.progress import Progress
from barkid.text import count, encodable, fold, some, tidy

Split: TypeAlias = Literal["train", "val", "test"]

MAX_LABELS = 5_000
OTHER = "other"
SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}
# BarkNet 1.0: TREE_SPECIES_CIRCUMFERENCE_PHONE_DATE_TIME_N.jpg
_BARKNET_NAME = re.compile(r"(?P<tree>\d+)_(?P<species>[A-Z]{3})_\d+_.+_\d{8}_\d{6}_\d+")


@dataclass(frozen=True, slots=True)
class Sample:
    path: str
    label: str
    tree: str | None = None
    """Names a tree among those of its label: people number each species from 1."""
    split: Split | None = None
    error: str | None = None

    @property
    def is_training(self) -> bool:
        return self.split in (None, "train")

    @property
    def found(self) -> Photo:
        return Photo(self.path, self.error)


def is_other(label: str) -> bool:
    return fold(label) == OTHER


def input_files(data: PathLike, options: TableOptions | None) -> list[Path]:
    """Every file that reading `data` may open, so that no output replaces one."""
    child = [Path(options.child_table)] if options and options.child_table else []
    exports = find_exports([Path(data)])
    return [Path(data), *child, *odk_files(Path(data)), *exports, *holders(exports)]


def load_dataset(data: PathLike, options: TableOptions | None, progress: Progress) -> list[Sample]:
    path = Path(data)
    if not path.exists():
        raise DataError(f"{path} does not exist.")
    options = options or TableOptions()
    if exports := find_exports([path]):
        _refuse_other_photos(path, exports)
        samples = _from_table(path, read_exports(exports, progress), TableOptions(), progress)
    elif path.is_dir():
        samples = _from_folders(path, progress)
    else:
        samples = _from_table(path, read_records(path, options, progress), options, progress)
    spellings = one_spelling([sample.label for sample in samples], progress)
    if len(set(spellings.values())) > MAX_LABELS:
        raise DataError(f"{path} has over {MAX_LABELS:,} labels: is the label column right?")
    return [replace(sample, label=spellings[sample.label]) for sample in samples]


def one_spelling(labels: list[str], progress: Progress) -> dict[str, str]:
    """Map labels that differ only by case, spacing or Unicode form to the commonest spelling."""
    variants = defaultdict(list)
    for label, _ in Counter(labels).most_common():
        variants[fold(label)].append(label)
    for alike in variants.values():
        if len(alike) > 1:
            progress.notice(
                f"{some(map(repr, alike))} differ only by case, spacing or Unicode form, so "
                f"they are one label: {tidy(alike[0])}."
            )
    return {label: encodable(tidy(alike[0])) for alike in variants.values() for label in alike}


def _from_folders(root: Path, progress: Progress) -> list[Sample]:
    found = [(item, Path(item.path).relative_to(root).parts) for item in find_photos([root])]
    if not found:
        raise DataError(f"{root} holds no photos.")
    top_folders = {parts[0] for _, parts in found if len(parts) > 1}
    split_folders = {name for name in top_folders if fold(name) in SPLIT_NAMES}
    if split_folders and split_folders != top_folders:
        raise DataError(
            f"{root} has {some(sorted(split_folders))} beside "
            f"{some(sorted(top_folders - split_folders))}: "
            "put every label's folder inside train, val or test, or use none of those."
        )
    samples, loose = [], []
    for item, parts in found:
        split = SPLIT_NAMES[fold(parts[0])] if split_folders and len(parts) > 1 else None
        folders = parts[bool(split) : None if Path(item.path).is_dir() else -1]
        named = _BARKNET_NAME.match(parts[-1]) if parts else None
        label = folders[0] if folders else named and named["species"]
        tree = named["tree"] if named else tidy(folders[1]) if len(folders) > 1 else None
        if label:
            samples.append(Sample(item.path, label, tree, split, item.error))
        else:
            loose.append(item)
    if not samples:
        cause = loose[0].error or "put each species' photos in a folder that has its name"
        raise DataError(f"{root} has no labelled photos: {cause}.")
    if loose:
        progress.notice(
            f"Left out {count(len(loose), 'photo')} in no label's folder: "
            f"{some(item.path for item in loose)}."
        )
    return samples


def _refuse_other_photos(folder: Path, exports: list[Path]) -> None:
    if others := [photo.path for photo in photos_beside(exports, [folder])]:
        raise DataError(
            f"{folder} holds field exports beside other photos ({some(others, 2)}). Keep them in "
            "two folders; `fit --add-to` learns from one after the other."
        )


def _from_table(
    table: Path, records: Records, options: TableOptions, progress: Progress
) -> list[Sample]:
    # A reviewed survey teaches only what a person confirmed.
    reviewed = records.find(CONFIRMED) is not None and not options.label_column
    label_column = records.find(CONFIRMED) if reviewed else records.label_column
    confirmed = records.confirmed() if reviewed else {}
    split_column, grouping = records.find("split"), records.find(GROUPING)
    samples, unlabelled = [], []
    for record in records.rows:
        # A tree that barkid made up may share its trunk with the next.
        tree = None if record.text(grouping) in ("guess", "photo") else record.tree
        for photo in record.photos:
            named = _BARKNET_NAME.match(Path(photo.path).name)
            label = record.text(label_column) and record.cells[label_column or ""].strip()
            if reviewed:
                label = confirmed.get(record.tree or "", label)
            elif named:
                label = label or named["species"]
            if not label:
                unlabelled.append(record.where)
                continue
            split = _split_of(record, split_column)
            samples.append(
                Sample(photo.path, label, tree or (named and named["tree"]), split, photo.error)
            )
    if samples and all(sample.error for sample in samples):
        progress.notice(
            f"No photo of {table} was found. If they are elsewhere, give --photos FOLDER."
        )
    if not samples and reviewed:
        raise DataError(
            f"{table} has no confirmed tree with a photo: confirm some in the report or the app."
        )
    if not samples:
        raise DataError(
            f"{table} has no labelled photos: fill a `label` column, or give --label-column. "
            f"Its other columns: {some(records.columns, 20) or 'none'}."
        )
    if unlabelled:
        cause = "that nobody confirmed" if reviewed else f"with no label (first: {unlabelled[0]})"
        progress.notice(f"Left out {count(len(unlabelled), 'photo')} {cause}.")
    return samples


def _split_of(record: Record, column: str | None) -> Split | None:
    text = record.text(column)
    if text and fold(text) not in SPLIT_NAMES:
        raise DataError(f"{record.where}: the split is '{text}', not train, val or test.")
    return SPLIT_NAMES.get(fold(text))
