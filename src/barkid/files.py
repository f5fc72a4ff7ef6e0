"""Paths, and writing a file whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from barkid.errors import OutputError, PhotoError

type PathLike = str | os.PathLike[str]

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".avif"}
    | {".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
)
LOCK_SUFFIX = ".barkid-lock"
"""Of the hidden file beside an output that is being written."""


@contextmanager
def write_whole(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its name only when every byte is on the disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"Could not write {path}: {error.strerror or error}") from error


def write_bytes(path: Path, content: bytes) -> None:
    """`write_whole`, for content that is in memory."""
    with write_whole(path) as file:
        file.write(content)


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several, as a list."""
    refuse_data_frame(paths)
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def refuse_data_frame(paths: object) -> None:
    """Going through one gives its headers, which could be taken for the names of folders."""
    if hasattr(paths, "columns"):
        raise PhotoError(
            "Expected paths, not a data frame. Give its column of paths, such as frame['path']."
        )


def cache_folder() -> Path:
    """For work that can be done again; deleting it loses only time."""
    import platformdirs

    return Path(os.environ.get("BARKID_CACHE") or platformdirs.user_cache_dir("barkid", False))


def relative_to(path: PathLike, folder: PathLike) -> str:
    """A path as a table in `folder` should hold it."""
    # Folders are resolved, since `..` leads elsewhere from a linked one.
    file = Path(path)
    target = file.parent.resolve() / file.name
    try:
        return Path(os.path.relpath(target, Path(folder).resolve())).as_posix()
    except ValueError:  # On another Windows drive.
        return target.as_posix()
