"""From the camera numbers in a field sheet to each tree's photos.

A photo goes to a tree only if the sheet leaves no doubt of it. Whatever is doubtful is flagged on
the tree and in a notice, and stops nothing, so that one run shows all that there is to correct.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import median

from barkid.inventory.readers import photo_ranges as ranges
from barkid.inventory.readers.locator import Locator, is_url, loose_parts
from barkid.inventory.readers.photo_ranges import (
    COUNTER_WRAPS_AT,
    MAX_PHOTOS_IN_A_RANGE,
    PhotoRange,
    RangeError,
)
from barkid.inventory.readers.rolls import Roll, Rolls, Shot
from barkid.inventory.readers.sheets import Row
from barkid.inventory.trees import Tree
from barkid.photos.finder import MISSING, is_photo_name
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.text import count, some

CHECK_PHOTOS = "check its photo numbers"
"""Starts a tree's warning."""
_MOST_NOTICES = 20


@dataclass(frozen=True, slots=True)
class Found:
    """The photos for a cell, and why a person should check them."""

    photos: tuple[Photo, ...] = ()
    doubts: tuple[str, ...] = ()

    @classmethod
    def of(cls, parts: Sequence[Found]) -> Found:
        """All the parts together."""
        if len(parts) == 1:
            return parts[0]
        photos = tuple(photo for it in parts for photo in it.photos)
        return cls(photos, tuple(doubt for it in parts for doubt in it.doubts))


@dataclass(frozen=True, slots=True)
class _Run:
    """From a tree's first photo to the last before another tree's first."""

    numbers: PhotoRange
    size: int
    is_closed: bool
    """If not, no other tree's first photo follows it."""


class PhotoNumbers:
    """Finds the photos of one table, by name or by number."""

    def __init__(self, locator: Locator, folder_column: str | None) -> None:
        self._locator, self._folder_column = locator, folder_column
        self._numbered: set[str] = set()
        """The paths of the photos that were found by a number."""

    @cached_property
    def _rolls(self) -> Rolls:
        return Rolls(self._locator.numbered_photos())

    def listed(self, written: str, row: Row) -> Found:
        """For a file's name, which comes first, or else numbers and ranges of them."""
        # Looking for a file that is called 1001-1005 would take longer than finding the five.
        if not (is_photo_name(written) or is_url(written)):
            found = self._numbers(written, row)
            if found and not any(photo.error for photo in found.photos):
                return found
        named = self._locator.locate(written, row)
        return (named.error == MISSING and self._numbers(written, row)) or Found((named,))

    def from_first_photos(self, cells: Sequence[tuple[str, Row]]) -> list[Found]:
        """For a whole column of first photos, as a tree's photos end at the next one's first."""
        starts = [self._start(written, row) for written, row in cells]
        openers = {shot for it in filter(None, starts) for shot in _first_shots(*it)}
        runs = [start and _run(*start, openers) for start in starts]
        sizes = [run.size for run in runs if run and run.is_closed]
        usual, longest = median(sizes or [0]), max(sizes, default=MAX_PHOTOS_IN_A_RANGE)
        strays = _out_of_order([start and start[0].last for start in starts])
        opens = [bool(start and _first_shots(*start)) for start in starts]
        filled = [at for at, (written, _) in enumerate(cells) if written]
        unfound_after = {at: cells[later][0] for at, later in pairwise(filled) if not opens[later]}

        found = []
        for at, ((written, row), start, run) in enumerate(zip(cells, starts, runs, strict=True)):
            if not (start and run):
                found.append(self.listed(written, row) if written else Found())
                continue
            numbers, doubts = run.numbers, []
            if run.size > MAX_PHOTOS_IN_A_RANGE or (not run.is_closed and run.size > 2 * longest):
                numbers = start[0]
                doubts.append(f"nothing shows where those from {written} end, so it alone is used")
            elif run.size >= 2 * usual and run.size > usual + 2:
                doubts.append(f"{run.size} photos run from {written}, which may be of two trees")
            if at in unfound_after:
                doubts.append(f"some may be the next tree's, as {unfound_after[at]} starts no run")
            if at in strays:
                doubts.append(f"{written} is out of order in the sheet")
            found.append(self._between(numbers, start[1], written, doubts))
        return found

    def settle(
        self,
        trees: Sequence[Tree],
        rows_of_trees: Sequence[Sequence[Row]],
        where: str,
        progress: Progress,
    ) -> None:
        """Flag and report every doubt, once it is known which rows are one tree."""
        for tree, rows in zip(trees, rows_of_trees, strict=True):
            own = dict.fromkeys(doubt for row in rows for doubt in row.doubts)
            tree.warnings += [f"{CHECK_PHOTOS}: {doubt}" for doubt in own]
        if self._numbered:
            self._give_up_overlaps(trees)
        _report(trees, where, progress)

    def _give_up_overlaps(self, trees: Sequence[Tree]) -> None:
        """A numbered photo that two trees claim goes to neither. Two surveys may share one."""
        owners = defaultdict(list)
        for tree in trees:
            for photo in tree.photos:
                if photo.path in self._numbered:
                    owners[tree.survey, photo.path].append(tree)
        contested = {key: claimants for key, claimants in owners.items() if claimants[1:]}
        for tree in trees:
            if lost := [it.path for it in tree.photos if (tree.survey, it.path) in contested]:
                rival = next(it.name for it in contested[tree.survey, lost[0]] if it is not tree)
                names = some((Path(path).name for path in lost), 3)
                tree.photos = [photo for photo in tree.photos if photo.path not in lost]
                tree.warnings.append(
                    f"{CHECK_PHOTOS}: they overlap with tree {rival}'s, so neither has {names}"
                )

    def _numbers(self, written: str, row: Row) -> Found | None:
        """None if it is only a name."""
        try:
            return self._each_range(written, row)
        except RangeError as error:
            is_a_name = is_photo_name(written) and " - " not in written
            return None if is_a_name else self._refused(written, error)

    def _each_range(self, written: str, row: Row) -> Found | None:
        if is_photo_name(written) and not ranges.as_range(written) and "," not in written:
            return None
        if file := self._as_file(written, row):
            return self._between(file, self._roll(file, row), written, [])
        found: list[Found] = []
        earlier = None
        for item in ranges.split_list(written):
            numbers = (item != written and self._as_file(item, row)) or ranges.as_range(item)
            if not numbers and is_photo_name(item):
                named = self._locator.locate(item, row)
                if named.error and not found:
                    return None
                found.append(Found((named,)))
                continue
            if not (numbers := numbers or ranges.as_single(item)):
                if not any(map(str.isdigit, written)):
                    return None
                raise RangeError("is not a photo's name, a number or a range")
            earlier = numbers = ranges.continuing(earlier, numbers) if earlier else numbers
            found.append(self._between(numbers, self._roll(numbers, row), item, []))
        return Found.of(found) if found else None

    def _as_file(self, text: str, row: Row) -> PhotoRange | None:
        """`12-3` is no range if there is a 12-3.jpg."""
        if not (single := ranges.as_single(text)):
            return None
        shots = self._roll(single, row)[single.last]
        return single if any(it.stem == loose_parts(text)[-1] for it in shots) else None

    def _roll(self, numbers: PhotoRange, row: Row) -> Roll:
        folders = row.text(self._folder_column), numbers.first.folder
        return self._rolls.roll(folders, numbers.first.prefix)

    def _start(self, written: str, row: Row) -> tuple[PhotoRange, Roll] | None:
        """None unless the cell is one number, or one file's name."""
        single = self._as_file(written, row)
        with suppress(RangeError):  # `listed` will report it.
            items = [] if single else ranges.split_list(written)
            if len(items) == 1 and not ranges.as_range(items[0]):
                single = ranges.as_single(items[0])
        return (single, self._roll(single, row)) if single else None

    def _between(self, numbers: PhotoRange, roll: Roll, written: str, doubts: list[str]) -> Found:
        present = roll.within(numbers)
        try:
            shots = _one_each(roll, present)
        except RangeError as error:
            return self._refused(written, error)
        if not shots:
            return Found((self._locator.missing(written),), (f"no file is numbered {written}",))
        if not numbers.first.is_a_time and (absent := _absent(numbers, present)):
            doubts.append(f"no file is numbered {some(absent)}")
        # A camera starts a new folder when its counter wraps.
        if numbers.first.number <= numbers.last and len({shot.folder for shot in shots}) > 1:
            doubts.append(f"those of {written} are in more than one folder")
        self._numbered.update(shot.photo.path for shot in shots)
        return Found(tuple(shot.photo for shot in shots), tuple(doubts))

    def _refused(self, written: str, error: RangeError) -> Found:
        """A photo that cannot be read stands for the cell, so that the run counts it as missing."""
        stand_in = replace(self._locator.missing(written), error="its numbers could not be used")
        return Found((stand_in,), (f"{written} {error}",))


def _report(trees: Sequence[Tree], where: str, progress: Progress) -> None:
    doubts = [
        (tree.name, warning)
        for tree in trees
        for warning in tree.warnings
        if warning.startswith(CHECK_PHOTOS)
    ]
    for name, warning in doubts[:_MOST_NOTICES]:
        progress.notice(f"{where}, tree {name}: {warning}.")
    if rest := doubts[_MOST_NOTICES:]:
        progress.notice(f"{where} has {count(len(rest), 'more doubt')}: see the trees' warnings.")


def _one_each(roll: Roll, numbers: Sequence[int]) -> list[Shot]:
    if len(numbers) > MAX_PHOTOS_IN_A_RANGE:
        raise ranges.too_long(len(numbers))
    shots = [roll[number][0] for number in numbers]
    rivals = next((roll[it][:2] for it in numbers if len(roll[it]) > 1), None)
    rivals = rivals or next(([a, b] for a, b in pairwise(shots) if a.prefix != b.prefix), None)
    if rivals:
        first, second = ("/".join(Path(it.photo.path).parts[-2:]) for it in rivals)
        raise RangeError(
            f"could be of two cameras, as there are both {first} and {second}. Write the folder or "
            "the prefix before the number, or add a column `folder`"
        )
    return shots


def _absent(numbers: PhotoRange, present: Sequence[int]) -> list[int]:
    first, last = numbers.first.number, numbers.last
    # Few cameras use 0000.
    wrapped = [*range(first, COUNTER_WRAPS_AT), *range(1, last + 1)] if last < first else []
    return [it for it in wrapped or range(first, last + 1) if it not in present]


def _first_shots(start: PhotoRange, roll: Roll) -> list[Shot]:
    """If a tree's first photo was deleted, the next one begins it."""
    if shots := roll[start.last]:
        return shots
    following = next(roll.after(start.last), None)
    if following is None or not _is_next(start, start.last, following):
        return []
    return roll[following]


def _run(start: PhotoRange, roll: Roll, openers: set[Shot]) -> _Run:
    own, last, size = _first_shots(start, roll), start.last, len(roll[start.last][:1])
    for number in roll.after(start.last):
        if roll[number] is not own and not openers.isdisjoint(roll[number]):
            return _Run(
                PhotoRange(start.first, last), size, is_closed=_is_next(start, last, number)
            )
        if size > MAX_PHOTOS_IN_A_RANGE or not _is_next(start, last, number):
            break
        last, size = number, size + 1
    return _Run(PhotoRange(start.first, last), size, is_closed=False)


def _is_next(start: PhotoRange, number: int, following: int) -> bool:
    """Whether a camera could have gone straight from the one to the other."""
    if start.first.is_a_time:
        return following > number
    step = following - number if following > number else following + COUNTER_WRAPS_AT - number
    return 0 < step < MAX_PHOTOS_IN_A_RANGE


def _out_of_order(numbers: Sequence[int | None]) -> set[int]:
    """The places on both sides of each fall, in a sheet whose numbers otherwise rise."""
    filled = [(at, number) for at, number in enumerate(numbers) if number is not None]
    falls = [
        (first_at, second_at)
        for (first_at, first), (second_at, second) in pairwise(filled)
        if 0 < first - second < COUNTER_WRAPS_AT - MAX_PHOTOS_IN_A_RANGE
    ]
    return {at for pair in falls for at in pair} if len(falls) <= len(filled) // 10 else set()
