"""Finding the photos under the paths that a user names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from barkid.errors import DataError
from barkid.files import PHOTO_SUFFIXES, PathLike
from barkid.text import natural_order, some

MAX_PHOTOS = 2_000_000
# Reported, not passed over in silence: a user would take them for photos that were done.
RAW_SUFFIXES = frozenset({".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".rw2", ".raf"})
_HOUSEKEEPING = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


@dataclass(frozen=True, slots=True)
class Photo:
    path: str
    error: str | None = None
    """Why this file or folder cannot be read."""


def is_photo_name(name: str) -> bool:
    return name[name.rfind(".") :].lower() in PHOTO_SUFFIXES


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _HOUSEKEEPING


def find_photos(paths: Iterable[PathLike]) -> list[Photo]:
    """Named files as they are, and folders' photos in natural order, each once."""
    found: dict[str, Photo] = {}
    visited: set[Path] = set()
    for path in map(Path, paths):
        for item in _walk(path, visited) if os.path.isdir(path) else [Photo(str(path))]:  # noqa: PTH112
            found.setdefault(item.path, item)
            if len(found) > MAX_PHOTOS:
                raise DataError(f"More than {MAX_PHOTOS:,} photos: give them in several runs.")
    return list(found.values())


def require_photos(roots: Sequence[Path]) -> list[Photo]:
    if not any(os.path.lexists(root) for root in roots):
        raise DataError(f"No such file or folder: {some(roots)}.")
    if not (found := find_photos(roots)):
        raise DataError(f"No photos in {some(roots)}.")
    return found


def absolute(path: PathLike) -> Path:
    """Links are not followed, so they keep the names that people gave them."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def common_folder(roots: Sequence[Path]) -> Path | None:
    folders = [absolute(root) if root.is_dir() else absolute(root).parent for root in roots]
    with suppress(ValueError):  # On different Windows drives.
        return Path(os.path.commonpath(folders))
    return None


def name_within(path: str, top: Path | None) -> str:
    whole = absolute(path)
    if whole == top:
        return whole.name
    return (whole.relative_to(top) if top else whole).as_posix()


def _walk(folder: Path, visited: set[Path]) -> Iterator[Photo]:
    real = folder.resolve()
    if real in visited:  # A link that loops, or a folder that was named twice.
        return
    visited.add(real)
    try:
        with os.scandir(folder) as entries:
            names = {
                entry.name: _is_folder(entry) for entry in entries if not is_hidden(entry.name)
            }
    except OSError as error:
        yield Photo(str(folder), f"the folder could not be read: {error.strerror}")
        return
    stems = {name.rpartition(".")[0] for name in names if is_photo_name(name)}
    for name in sorted(names, key=natural_order):
        path = folder / name
        if names[name]:
            yield from _walk(path, visited)
        elif is_photo_name(name):
            yield Photo(str(path))
        elif path.suffix.lower() in RAW_SUFFIXES and path.stem not in stems:
            yield Photo(str(path), "a camera raw file: export it as JPEG")


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False
