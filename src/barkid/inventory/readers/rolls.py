"""Photos by their camera's number, so that finding a range of them takes one step."""

import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from barkid.inventory.readers.locator import loose_parts
from barkid.inventory.readers.photo_ranges import COUNTER_WRAPS_AT, PhotoRange, camera_name
from barkid.photos.photo import Photo

type Folder = tuple[str, ...]

_HEIF_ENDINGS = ("heic", "heif", "hif")


@dataclass(frozen=True, slots=True, eq=False)
class Shot:
    """A photo whose name has a number."""

    photo: Photo
    folder: Folder
    stem: str
    prefix: str
    number: int


class Roll:
    """The shots among which a number is looked up. Several may have the same one."""

    def __init__(self, shots: Iterable[Shot]) -> None:
        self._shots = defaultdict(list)
        for shot in shots:
            self._shots[shot.number].append(shot)
        self._numbers = sorted(self._shots)

    def __getitem__(self, number: int) -> list[Shot]:
        return self._shots.get(number, [])

    def within(self, wanted: PhotoRange) -> list[int]:
        """Those of the range's numbers that have a file, in the order of taking."""
        first, last = wanted.first.number, wanted.last
        spans = [(first, last)] if first <= last else [(first, COUNTER_WRAPS_AT - 1), (0, last)]
        return [
            number
            for low, high in spans
            for number in self._numbers[
                bisect_left(self._numbers, low) : bisect_right(self._numbers, high)
            ]
        ]

    def after(self, number: int) -> Iterator[int]:
        """Every other number that has a file: the higher ones, and then those from the start."""
        start = bisect_right(self._numbers, number)
        for at in range(start, start + len(self._numbers) - bool(self[number])):
            yield self._numbers[at % len(self._numbers)]


class Rolls:
    """A `Roll` for any folder and any prefix."""

    def __init__(self, photos: Iterable[Photo]) -> None:
        self._in_folder: dict[Folder, list[Shot]] = defaultdict(list)
        by_path = {loose_parts(os.path.abspath(it.path)): it for it in photos}  # noqa: PTH100
        for parts, photo in by_path.items():
            folder, (stem, _, ending) = parts[:-1], parts[-1].rpartition(".")
            # A phone may save one shot in both forms.
            is_double = ending in _HEIF_ENDINGS and (*folder, f"{stem}.jpg") in by_path
            if not is_double and (name := camera_name(photo.path)):
                self._in_folder[folder].append(Shot(photo, folder, stem, name.prefix, name.number))
        self._folders_under: dict[str, set[Folder]] = defaultdict(set)
        for folder in self._in_folder:
            for part in folder:
                self._folders_under[part].add(folder)
        self._rolls: dict[tuple[str, ...], dict[str, Roll]] = {}

    def roll(self, folders: tuple[str, ...], prefix: str) -> Roll:
        """The shots under all of `folders` that have `prefix`. Blanks rule nothing out."""
        if folders not in self._rolls:
            by_prefix = defaultdict(list)
            for folder in self._folders(tuple(filter(None, map(loose_parts, folders)))):
                for shot in self._in_folder[folder]:
                    for key in {"", shot.prefix}:
                        by_prefix[key].append(shot)
            self._rolls[folders] = {key: Roll(shots) for key, shots in by_prefix.items()}
        return self._rolls[folders].get(prefix) or Roll([])

    def _folders(self, wanted: tuple[Folder, ...]) -> list[Folder]:
        if not wanted:
            return list(self._in_folder)
        fewest = min((self._folders_under[name] for names in wanted for name in names), key=len)
        return sorted(it for it in fewest if all(_passes_through(it, names) for names in wanted))


def _passes_through(folder: Folder, names: Folder) -> bool:
    return any(folder[at : at + len(names)] == names for at in range(len(folder)))
