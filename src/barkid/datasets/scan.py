"""Reading a data set's photos, and leaving out those that must not be learned from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from barkid.datasets.dataset import Sample
from barkid.datasets.duplicates import duplicate_sets
from barkid.errors import PhotoError
from barkid.parallel import map_in_order
from barkid.photos.facts import Facts, facts_of
from barkid.photos.reader import DecodedPhoto, content_hash, read_photo
from barkid.progress import Progress
from barkid.text import count, some


@dataclass(frozen=True, slots=True)
class Entry[T]:
    """A sample whose photo has been read."""

    sample: Sample
    facts: Facts
    content: T
    """Whatever the job took from the photo: pixels, features or an answer."""


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A file that could not be read as a photo, and why."""

    path: str
    error: str


def examine(path: Path, side: int) -> tuple[Facts, DecodedPhoto]:
    """Read a photo at `side` pixels, with the facts that a data set needs of it."""
    photo = read_photo(path, side)
    return facts_of(photo, content_hash(path)), photo


def scan[T](
    samples: Sequence[Sample],
    read: Callable[[Path], tuple[Facts, T]],
    progress: Progress,
    description: str = "Reading photos",
) -> tuple[list[Entry[T]], list[Unreadable]]:
    """`read` every sample's photo, in parallel, and keep those that fail apart."""

    def attempt(sample: Sample) -> Entry[T] | Unreadable:
        try:
            if sample.error:
                raise PhotoError(sample.error)
            return Entry(sample, *read(Path(sample.path)))
        except PhotoError as error:
            return Unreadable(sample.path, str(error))

    results = list(progress.track(map_in_order(attempt, samples), description, len(samples)))
    entries = [result for result in results if isinstance(result, Entry)]
    return entries, [result for result in results if isinstance(result, Unreadable)]


def report_unreadable(unreadable: Sequence[Unreadable], progress: Progress) -> None:
    """Say which files were left out, if any were."""
    if unreadable:
        listed = some(f"{file.path} ({file.error})" for file in unreadable)
        progress.notice(f"Left out {count(len(unreadable), 'unreadable file')}: {listed}.")


def fit_to_learn[T](entries: Sequence[Entry[T]], progress: Progress) -> list[Entry[T]]:
    """Without photos filed under two labels, copies of test photos, and repeats."""
    two_labels: set[int] = set()
    test_copies: set[int] = set()
    repeats: set[int] = set()
    for indices in duplicate_sets([entry.facts for entry in entries]):
        samples = {index: entries[index].sample for index in indices}
        if len({sample.label for sample in samples.values()}) > 1:
            two_labels.update(indices)
            continue
        tested = {entries[index].facts.hash for index in indices if samples[index].split == "test"}
        learned = set()
        for index in (index for index in indices if samples[index].split != "test"):
            if (content := entries[index].facts.hash) in tested:
                test_copies.add(index)
            elif content in learned:
                repeats.add(index)
            learned.add(content)
    for left_out, cause in (
        (two_labels, "filed under two labels"),
        (test_copies, "with a copy among the test photos"),
        (repeats, "with an identical copy that is kept"),
    ):
        if left_out:
            paths = some(entries[index].sample.path for index in sorted(left_out))
            progress.notice(f"Left out {count(len(left_out), 'file')} {cause}: {paths}.")
    dropped = two_labels | test_copies | repeats
    return [entry for index, entry in enumerate(entries) if index not in dropped]
