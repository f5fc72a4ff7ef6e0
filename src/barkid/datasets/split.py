"""`barkid data split`: a table that says which photos train, validate and test."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Literal, get_args

from barkid.datasets.dataset import Sample, load_dataset
from barkid.datasets.partition import capture_order, partition
from barkid.datasets.scan import Entry, Unreadable, examine, scan
from barkid.errors import DataError, OutputError
from barkid.files import PathLike, relative_to, write_whole
from barkid.inventory.frames import Table, as_table
from barkid.inventory.options import TableOptions
from barkid.inventory.read import named_files
from barkid.outputs import claim_output
from barkid.photos.facts import Facts
from barkid.progress import QUIET, Progress
from barkid.text import count, some, write_csv

By = Literal["auto", "tree", "block", "photo"]

MAX_FOLDS = 100
_SIDE = 224


@dataclass(frozen=True)
class SplitResult:
    """What `split_data` wrote, and the files that it had to leave out."""

    path: Path
    counts: dict[str, int]
    """Photos in each split or fold."""
    unreadable: list[Unreadable]


def split_data(
    data: Table,
    output: PathLike,
    *,
    by: By = "auto",
    shares: tuple[float, float, float] = (70, 15, 15),
    folds: int | None = None,
    seed: int = 42,
    table: TableOptions | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> SplitResult:
    """Write a stratified, seeded split. `shares` are those of train, val and test."""
    data = as_table(data)
    output = Path(output)
    parts = _parts(shares, folds)
    if by not in get_args(By) or seed < 0:
        raise DataError(f"Split by one of {some(get_args(By))}, with a seed of 0 or more.")
    if output.suffix.lower() != ".csv":
        raise OutputError(f"{output}: a split is written as CSV, so end its name with .csv.")
    with claim_output(output, named_files(data, table), force=force):
        samples = load_dataset(data, table, progress, [output]).samples
        if by == "tree" and any(sample.tree is None for sample in samples):
            raise DataError("Not every photo names its tree: give trees, or leave out --by tree.")
        if any(sample.split or sample.fold for sample in samples):
            progress.notice(f"{data} has a split already; the new table does not follow it.")
        divided, unreadable = divide(samples, by, parts, seed, bool(folds), progress)
        write_samples(output, divided, "fold" if folds else "split")
    if by != "tree" and (by != "auto" or any(sample.tree is None for sample in samples)):
        progress.notice(
            "This split can put one trunk on two sides, so its scores are upper bounds."
        )
    return SplitResult(
        output, dict(sorted(Counter(part for _, part in divided).items())), unreadable
    )


def divide(
    samples: Sequence[Sample],
    by: By,
    parts: dict[str, float],
    seed: int,
    folds: bool,
    progress: Progress,
) -> tuple[list[tuple[Sample, str]], list[Unreadable]]:
    """Each photo with the name of its part."""
    entries, unreadable = _read_all(samples, progress)
    originals = {(sample.path, sample.label): sample for sample in samples}
    entries = capture_order([_regrouped(entry, by) for entry in entries])
    names = list(parts)
    assigned = [names[it] for it in partition(entries, list(parts.values()), seed, folds=folds)]
    _report_thin_labels(entries, assigned, names, progress)
    ordered = (originals[entry.sample.path, entry.sample.label] for entry in entries)
    return list(zip(ordered, assigned, strict=True)), unreadable


def write_samples(path: Path, rows: Sequence[tuple[Sample, str | None]], column: str) -> None:
    """Write a table that can be read as a data set, with each sample's part under `column`."""
    cells = ((relative_to(it.path, path.parent), it.label, it.tree, part) for it, part in rows)
    with write_whole(path) as file:
        write_csv(file, ["path", "label", "tree", column], cells)


def _parts(shares: tuple[float, float, float], folds: int | None) -> dict[str, float]:
    if folds is not None:
        if not 2 <= folds <= MAX_FOLDS:
            raise DataError(f"The number of folds must be from 2 to {MAX_FOLDS}.")
        return {str(fold): 1 / folds for fold in range(1, folds + 1)}
    train, val, test = shares
    if not (min(shares) >= 0 and train > 0 and sum(shares) < float("inf")):
        raise DataError("Shares cannot be negative, and train needs more than none.")
    in_need = {"train": train, "test": test, "val": val}
    return {name: share / sum(shares) for name, share in in_need.items() if share}


def _read_all(
    samples: Sequence[Sample], progress: Progress
) -> tuple[list[Entry[None]], list[Unreadable]]:
    """Unreadable files keep their rows: they may only be absent from this machine."""
    entries, unreadable = scan(samples, lambda path: (examine(path, _SIDE)[0], None), progress)
    if unreadable:
        progress.notice(
            f"{count(len(unreadable), 'file')} could not be read, and so could not be checked "
            f"for duplicates: {some((f'{it.path} ({it.error})' for it in unreadable), 2)}."
        )
    unread = {file.path for file in unreadable}
    for sample in samples:
        if sample.path in unread:
            unlike_any_other = sha256(sample.path.encode(errors="replace")).hexdigest()
            entries.append(Entry(sample, Facts(unlike_any_other, unlike_any_other), None))
    return entries, unreadable


def _regrouped(entry: Entry[None], by: By) -> Entry[None]:
    if by in ("auto", "tree"):
        return entry
    # A hash, since the folders of a path could be taken for a visit's date.
    tree = sha256(os.fsencode(entry.sample.path)).hexdigest() if by == "photo" else None
    return replace(entry, sample=replace(entry.sample, tree=tree, credit=None))


def _report_thin_labels(
    entries: Sequence[Entry[None]], assigned: list[str], parts: list[str], progress: Progress
) -> None:
    present = defaultdict(set)
    for entry, part in zip(entries, assigned, strict=True):
        present[entry.sample.label].add(part)
    if thin := [label for label, seen in present.items() if len(seen) < len(parts)]:
        progress.notice(f"Too few trees or photos to be in every part: {some(thin, 10)}.")
