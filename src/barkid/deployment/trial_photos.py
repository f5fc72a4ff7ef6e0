"""The photos that an export is tuned on, and the others that it is then checked on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from barkid.datasets.dataset import Sample, load_dataset
from barkid.datasets.scan import Entry, Unreadable, examine, report_unreadable, scan
from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.options import TableOptions
from barkid.model.naming import LabelLookup
from barkid.model.runtime import Model
from barkid.photos.drawn import PATTERNS, draw_bark
from barkid.photos.reader import DecodedPhoto, Pixels, read_photo
from barkid.progress import Progress
from barkid.text import count, some

MOST_FOR_TUNING = 500
MOST_FOR_CHECKING = 2000
LEAST_PHOTOS = 5
DRAWN_TREES = 4
UNKNOWN_SPECIES = -1


@dataclass(frozen=True)
class TrialPhotos:
    tuning: list[Pixels]
    checking: list[Pixels]
    origin: str
    """Of the checking photos, in words."""
    truths: list[int] | None = None
    """Each one's species, or UNKNOWN_SPECIES."""
    unreadable: list[Unreadable] = field(default_factory=list)


def drawn_photos(side: int) -> TrialPhotos:
    pictures = (draw_bark(name, tree, 0) for name in PATTERNS for tree in range(DRAWN_TREES))
    pixels = [read_photo(picture, side).pixels for picture in pictures]
    return TrialPhotos(pixels, pixels, "drawn pictures")


def labelled_photos(
    model: Model,
    data: PathLike,
    table: TableOptions | None,
    progress: Progress,
    *,
    tunes: bool = True,
    outputs: Sequence[Path] = (),
) -> TrialPhotos:
    """It is checked on the test rows, or else the val rows, or else every third photo."""
    lookup, samples = (
        LabelLookup(model.card.labels),
        load_dataset(data, table, progress, outputs).samples,
    )
    known = {it.label: at for it in samples if (at := lookup.find(it.label)) is not None}
    if not known:
        labels = some(sorted({sample.label for sample in samples}))
        raise DataError(f"The model knows none of these labels: {labels}.")
    tuning = [sample for sample in samples if sample.is_training]
    split = next((it for it in ("test", "val") if any(s.split == it for s in samples)), None)
    if split:
        checking = [sample for sample in samples if sample.split == split]
        rule = f"It is tuned on the train photos, and checked on the {split} photos"
    else:
        checking, rule = tuning[::3], "It is checked on every third photo, and tuned on the rest"
        del tuning[::3]
    unreadable: list[Unreadable] = []

    def read(chosen: list[Sample], most: int, purpose: str) -> list[Entry[DecodedPhoto]]:
        entries, failed = scan(_spread(chosen, most), lambda it: examine(it, model.side), progress)
        report_unreadable(failed, progress)
        unreadable.extend(failed)
        if len(entries) < LEAST_PHOTOS:
            raise DataError(
                f"{data} has {count(len(entries), 'readable photo')} to {purpose} an export "
                f"on, and {LEAST_PHOTOS} are needed. {rule}: add more."
            )
        return entries

    tuning = [sample for sample in tuning if sample.label in known]
    tuned = read(tuning, MOST_FOR_TUNING, "tune") if tunes else []
    checked = read(checking, MOST_FOR_CHECKING, "check")
    learned = model.file.memory.learned
    if seen := sum(entry.facts.hash in learned for entry in checked):
        progress.notice(
            f"The model learned from {seen:,} of the photos that it is checked on. They hide a "
            "loss of accuracy: give test rows if you have any."
        )
    species = {label: int(model.species.of_label[index]) for label, index in known.items()}
    return TrialPhotos(
        [entry.content.pixels for entry in tuned],
        [entry.content.pixels for entry in checked],
        f"{split or 'labelled'} photos",
        [species.get(entry.sample.label, UNKNOWN_SPECIES) for entry in checked],
        unreadable,
    )


def _spread[T](items: Sequence[T], most: int) -> list[T]:
    places = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[round(place)] for place in places]
