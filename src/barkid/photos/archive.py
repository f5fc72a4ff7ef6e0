"""Photos inside a zip, named by paths that run through it: survey.zip/photos/1.jpg."""

import os
import zipfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path


def open_archive(path: Path) -> zipfile.ZipFile:
    status = path.stat()
    return _opened(path.absolute(), status.st_size, status.st_mtime_ns)


def find_member(path: Path) -> tuple[zipfile.ZipFile, zipfile.ZipInfo] | None:
    if ".zip" not in str(path).lower():
        return None
    for archive in filter(os.path.isfile, path.parents):
        with suppress(KeyError, OSError, zipfile.BadZipFile):
            opened = open_archive(archive)
            return opened, opened.getinfo(path.relative_to(archive).as_posix())
    return None


def is_file(path: Path) -> bool:
    # Path.is_file raises on a name that is too long.
    return os.path.isfile(path) or find_member(path) is not None  # noqa: PTH113


@lru_cache(maxsize=8)
def _opened(path: Path, *_version: int) -> zipfile.ZipFile:
    """Kept open, since reading its index again for each photo would take longer than the photo."""
    return zipfile.ZipFile(path)
