"""Telling whether a file is still a project's photo, and finding the photo again if it is not."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from barkid.inventory.project.project import Project
from barkid.inventory.project.records import PhotoRecord
from barkid.photos.archive import find_member
from barkid.photos.finder import absolute
from barkid.photos.reader import hash_of
from barkid.progress import Progress

FOLDER = "folder"
"""The property that says where the project was when its photos' paths were last right."""


def at_path(photo: PhotoRecord, path: str) -> PhotoRecord:
    """`photo` with the path, size and time of this file. One that is not there has no size."""
    size = modified_ns = None
    with suppress(OSError, ValueError):
        member = find_member(Path(path))
        status = os.stat(str(member[0].filename) if member else path)  # noqa: PTH116
        size, modified_ns = member[1].file_size if member else status.st_size, status.st_mtime_ns
    return replace(photo, path=path, size=size, modified_ns=modified_ns)


def is_in_place(photo: PhotoRecord) -> bool:
    """Whether its path leads to this very photo: a wiped camera card uses the same names again."""
    now = at_path(photo, photo.path)
    if now.size is None or now.size != photo.size:
        return False
    return now.modified_ns == photo.modified_ns or photo.hash in (None, hash_of(photo.path))


def is_same(photo: PhotoRecord, file: PhotoRecord) -> bool:
    """For a file of the photo's size. A photo that was never read has no hash, only its name."""
    if photo.hash:
        return photo.hash == file.hash
    return Path(photo.path).name == Path(file.path).name


def lost_photos(photos: Iterable[PhotoRecord]) -> list[PhotoRecord]:
    """Those that were there once, and are not there now."""
    return [photo for photo in photos if photo.size is not None and not is_in_place(photo)]


def moved_with_project(project: Project) -> list[PhotoRecord]:
    """The photos that have moved as the project's own folder has, with their new paths."""
    photos = list(project.photos.values())
    paths = paths_after_move(project, [it.path for it in photos])
    moved = [replace(it, path=paths[it.path]) for it in photos if it.path in paths]
    return [at_path(it, it.path) for it in moved if is_in_place(it)]


def paths_after_move(project: Project, paths: Iterable[str]) -> dict[str, str]:
    """Where each would be if it had moved with the project. Empty if that has not moved."""
    now = absolute(project.path).parent
    before = os.fsdecode(project.get(FOLDER) or os.fsencode(now))
    moved = {}
    for path in paths if before != str(now) else ():
        with suppress(ValueError):  # On another Windows drive.
            moved[path] = str(absolute(now / os.path.relpath(path, before)))
    return moved


def find_again(
    lost: Sequence[PhotoRecord], paths: Sequence[str], progress: Progress
) -> list[PhotoRecord]:
    """Those of `lost` whose content is at one of `paths`, under any name, with their new paths."""
    by_size = defaultdict(list)
    for photo in lost:
        by_size[photo.size].append(photo)
    found: dict[int, PhotoRecord] = {}
    for path in progress.track(paths, "Looking for the photos", len(paths)):
        file = at_path(PhotoRecord(0), str(absolute(path)))
        wanted = [it for it in by_size[file.size] if it.id not in found]
        content = hash_of(path) if wanted else None
        for photo in wanted:
            if is_same(photo, replace(file, hash=content)):
                found[photo.id] = at_path(photo, file.path)
    return list(found.values())
