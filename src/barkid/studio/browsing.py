"""Listing a folder, so that a page can choose files without uploading them."""

import os
import string
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
import platformdirs

from barkid.errors import DataError
from barkid.inventory.project.database import FILE_NAME
from barkid.photos.finder import absolute, is_hidden, is_photo_name
from barkid.text import encodable, natural_order

MOST_ENTRIES = 2_000

type Kind = Literal["folder", "sheet", "export", "model"]
KIND_OF_SUFFIX: dict[str, Kind] = {
    ".csv": "sheet",
    ".tsv": "sheet",
    ".xlsx": "sheet",
    ".zip": "export",
    ".barkid": "model",
}
_WHERE_DRIVES_ARE = ("Volumes/*", "media/*/*", "run/media/*/*", "mnt/*")


class Entry(msgspec.Struct):
    name: str
    path: str
    kind: Kind = "folder"


class FolderView(msgspec.Struct):
    """Photos are only counted: a person chooses their folder."""

    trail: list[Entry]
    """From the top of the drive to this folder."""
    entries: list[Entry]
    unlisted: int
    photos: int
    has_project: bool
    places: list[Entry]


def view_folder(path: str) -> FolderView:
    """With no `path`, the user's home."""
    folder = absolute(os.path.expanduser(path.strip().strip('"') or "~"))  # noqa: PTH111
    try:
        with os.scandir(folder) as found:
            listed = {it.name: os.path.isdir(it) for it in found if not is_hidden(it.name)}  # noqa: PTH112
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise DataError(f"The folder {folder} could not be opened: {cause}.") from error
    entries = [
        _entry(folder / name, kind)
        for name in sorted(listed, key=lambda it: (not listed[it], natural_order(it)))
        if (kind := "folder" if listed[name] else KIND_OF_SUFFIX.get(Path(name).suffix.lower()))
    ]
    return FolderView(
        trail=[_entry(it) for it in [*reversed(folder.parents), folder]],
        entries=entries[:MOST_ENTRIES],
        unlisted=len(entries[MOST_ENTRIES:]),
        photos=sum(is_photo_name(name) for name, is_folder in listed.items() if not is_folder),
        has_project=FILE_NAME in listed,
        places=[_entry(it) for it in _places()],
    )


def _entry(path: Path, kind: Kind = "folder") -> Entry:
    return Entry(encodable(path.name or str(path)), encodable(str(path)), kind)


def _places() -> list[Path]:
    """The user's usual folders, and the drives and cards that are plugged in."""
    places = [
        Path.home(),
        platformdirs.user_pictures_path(),
        platformdirs.user_desktop_path(),
        platformdirs.user_documents_path(),
        platformdirs.user_downloads_path(),
    ]
    if os.name == "nt":
        places += [Path(f"{letter}:\\") for letter in string.ascii_uppercase]
    for pattern in _WHERE_DRIVES_ARE:
        with suppress(OSError):
            places += sorted(Path("/").glob(pattern))
    return [it for it in dict.fromkeys(places) if os.path.isdir(it)]  # noqa: PTH112
