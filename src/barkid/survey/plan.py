"""Which photos belong to which tree: by folder, by burst, or one photo each."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from barkid.datasets.records import GROUPING
from barkid.errors import PhotoError
from barkid.parallel import map_in_order
from barkid.photos.finder import Photo, absolute, common_folder, name_within
from barkid.photos.metadata import Metadata
from barkid.photos.reader import read_header
from barkid.progress import Progress
from barkid.text import count, some

DEFAULT_GAP_SECONDS = 30.0
GUESSED = "the tree is a guess from capture times"
SHARED_PHOTO = "another tree has the same photo"
OCCURRENCE_ID = "occurrence_id"
SEVERAL = " | "
"""Between values that differ within a tree."""


@dataclass(slots=True)
class Tree:
    """What is known of a tree before its photos are looked at."""

    name: str
    photos: list[Photo]
    position: tuple[float, float] | None = None
    date: str | None = None
    recorded_species: str | None = None
    confirmed_species: str | None = None
    occurrence_id: str | None = None
    warnings: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    trees: list[Tree]
    columns: list[str] = field(default_factory=list)
    """The user's own, to pass through."""
    in_no_tree: list[Photo] = field(default_factory=list)


def report_strays(plan: Plan, progress: Progress) -> None:
    if strays := plan.in_no_tree:
        progress.notice(
            f"Left out {count(len(strays), 'photo')} in no tree's row or folder: "
            f"{some((photo.path for photo in strays), 20)}."
        )


def by_folder(found: Sequence[Photo], roots: Sequence[Path]) -> Plan:
    top = common_folder(roots)
    members = defaultdict(list)
    for photo in found:
        is_folder = photo.error and Path(photo.path).is_dir()
        members[photo.path if is_folder else os.path.dirname(photo.path)].append(photo)  # noqa: PTH120
    # Loose photos beside the trees' folders are unlikely to be one more tree.
    loose = [folder for folder in members if len(members) > 1 and absolute(folder) == top]
    strays = [photo for folder in loose for photo in members.pop(folder)]
    trees = [Tree(name_within(folder, top), photos) for folder, photos in members.items()]
    return Plan(trees, in_no_tree=strays)


def by_photo(found: Sequence[Photo], roots: Sequence[Path]) -> Plan:
    top = common_folder(roots)
    trees = [Tree(name_within(it.path, top), [it], columns={GROUPING: "photo"}) for it in found]
    return Plan(trees, [GROUPING])


def by_burst(found: Sequence[Photo], roots: Sequence[Path], gap: float, progress: Progress) -> Plan:
    """A pause in one camera's photos starts a new tree."""
    top = common_folder(roots)
    headers = progress.track(map_in_order(_header, found), "Reading capture times", len(found))
    rolls: dict[tuple[object, ...], list[tuple[float, Photo]]] = defaultdict(list)
    untimed = []
    for photo, metadata in zip(found, headers, strict=True):
        if metadata.seconds is None:
            warning = "no capture time, so this photo stands alone"
            untimed.append(
                Tree(
                    name_within(photo.path, top),
                    [photo],
                    warnings=[warning],
                    columns={GROUPING: "photo"},
                )
            )
        else:  # A crew may carry phones of one model, so a folder tells cameras apart too.
            rolls[metadata.camera, Path(photo.path).parent].append((metadata.seconds, photo))

    trees: list[Tree] = []
    for roll in rolls.values():
        previous = float("-inf")
        for seconds, photo in sorted(roll, key=lambda shot: shot[0]):
            if seconds - previous > gap:
                name = f"burst {name_within(photo.path, top)}"
                trees.append(Tree(name, [], warnings=[GUESSED], columns={GROUPING: "guess"}))
            trees[-1].photos.append(photo)
            previous = seconds
    progress.notice(f"Trees are a guess: a pause of over {gap:g} seconds starts a new one.")
    return Plan(trees + untimed, [GROUPING])


def _header(photo: Photo) -> Metadata:
    with suppress(PhotoError):
        return read_header(Path(photo.path))
    return Metadata()
