"""An inventory as the flat list of labelled photos that learning and scoring work on."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from barkid.datasets.credits import CREDITS_FILE, Credit, credit_finder
from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.options import TableOptions
from barkid.inventory.read import read_labelled
from barkid.inventory.readers.folders import without_dates
from barkid.inventory.trees import Inventory, Tree
from barkid.outputs import check_output
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.text import count, encodable, fold, some, tidy

MAX_LABELS = 5_000


@dataclass(frozen=True, slots=True)
class Sample(Photo):
    """A photo with its tree's label."""

    label: str
    tree: str | None = None
    """Its tree's name among those of its label; None if nobody said which tree it shows."""
    numbered_across_species: bool = False
    """As its `Tree` has it."""
    credit: Credit | None = None
    """Only a gathered photo has one."""

    @property
    def is_training(self) -> bool:
        """A photo with no split trains too."""
        return self.split in (None, "train")

    @property
    def trunk(self) -> tuple[str, str] | None:
        """Equal for photos that may show one trunk, and so must be held out together.

        A tree 7 of one day and a tree 7 of the next may be one, as may BarkNet's tree 882, which
        it files under two species.
        """
        if self.tree is None:
            return None
        return "" if self.numbered_across_species else self.label, without_dates(self.tree)

    @property
    def photographer(self) -> str | None:
        """Of a gathered photo. One person's photos share a camera, a style and often a wood."""
        return self.credit.photographer if self.credit else None


@dataclass(frozen=True)
class Dataset:
    """What an inventory can teach."""

    samples: list[Sample]
    unlabelled: list[Photo]
    merged_labels: list[list[str]]
    """Each list has the spellings of one label, the one that is used first."""


def load_dataset(
    data: PathLike, options: TableOptions | None, progress: Progress, outputs: Iterable[Path] = ()
) -> Dataset:
    """Read `data` and take its labelled photos. None of `outputs` may be a file that was read."""
    inventory = read_labelled(data, options, progress)
    for output in outputs:
        check_output(output, inventory.files, force=True)
    dataset = dataset_of(inventory)
    _report(Path(data), inventory, dataset, progress)
    return dataset


def dataset_of(inventory: Inventory) -> Dataset:
    """Labels that differ only by case, spacing or Unicode form become their commonest spelling."""
    trees = [(tree, inventory.label_of(tree)) for tree in inventory.trees]
    uses = Counter(label for tree, label in trees for _ in tree.photos if label)
    variants = defaultdict(list)
    for label in sorted(uses, key=lambda it: (-uses[it], it)):
        variants[fold(label)].append(label)
    spelling = {it: encodable(tidy(alike[0])) for alike in variants.values() for it in alike}
    credit_of = credit_finder()
    return Dataset(
        [
            _sample(it, tree, spelling[label], credit_of(it.path))
            for tree, label in trees
            if label
            for it in tree.photos
        ],
        [photo for tree, label in trees if not label for photo in tree.photos],
        [list(map(encodable, alike)) for alike in variants.values() if alike[1:]],
    )


def _sample(photo: Photo, tree: Tree, label: str, credit: Credit | None) -> Sample:
    name = (
        tree.name.removeprefix(f"{tree.recorded_species}/") if tree.name != tree.tag else tree.name
    )
    return Sample(
        photo.path,
        label,
        # A tree that barkid made up may share its trunk with the next.
        None if tree.grouping else name,
        tree.numbered_across_species,
        credit,
        error=photo.error,
        split=photo.split,
        fold=photo.fold,
    )


def _report(data: Path, inventory: Inventory, dataset: Dataset, progress: Progress) -> None:
    samples, unlabelled = dataset.samples, dataset.unlabelled
    if not samples and inventory.is_review:
        raise DataError(
            f"{data} has no confirmed tree with a photo: confirm some in the report or the app."
        )
    if not samples:
        advice = (
            "fill a `label` column, or give --label-column. Its other columns: "
            f"{some(inventory.columns, 20) or 'none'}"
            if inventory.files
            else unlabelled[0].error or "put each species' photos in a folder that has its name"
        )
        raise DataError(f"{data} has no labelled photos: {advice}.")
    if len({sample.label for sample in samples}) > MAX_LABELS:
        raise DataError(f"{data} has over {MAX_LABELS:,} labels: is the label column right?")
    if inventory.files and all(sample.error for sample in samples):
        progress.notice(
            f"No photo of {data} was found. If they are elsewhere, give --photos FOLDER."
        )
    if unlabelled:
        cause = "that nobody confirmed" if inventory.is_review else "with no species"
        listed = some((photo.path for photo in unlabelled), 3)
        progress.notice(f"Left out {count(len(unlabelled), 'photo')} {cause}: {listed}.")
    if uncredited := [sample.path for sample in samples if sample.credit == Credit()]:
        progress.notice(
            f"Found no credit for {count(len(uncredited), 'gathered photo')}, so all count as one "
            f"photographer's: {some(uncredited, 3)}. Put their {CREDITS_FILE} in a folder above."
        )
    for alike in dataset.merged_labels:
        progress.notice(
            f"{some(map(repr, alike))} differ only by case, spacing or Unicode form, so "
            f"they are one label: {tidy(alike[0])}."
        )
