"""Finding the photos under the paths that a user names, in one walk."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from barkid.errors import DataError
from barkid.files import LOCK_SUFFIX, PHOTO_SUFFIXES, PathLike
from barkid.photos.photo import Photo
from barkid.text import natural_order, some

MISSING = "the photo is missing"
"""The `error` of a photo that a table names, and that is nowhere to be found."""
MAX_PHOTOS = 2_000_000
# Reported, not passed over in silence: a user would take them for photos that were done.
RAW_SUFFIXES = frozenset({".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".rw2", ".raf"})
_HOUSEKEEPING = frozenset(
    {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "Thumbs.db", "desktop.ini"}
)
_IN_ICLOUD = ".icloud"

type _Nested = list["Photo | _Nested"]


@dataclass
class Listing:
    """What lies under some paths."""

    photos: list[Photo] = field(default_factory=list)
    """Named files as they are, and each folder's photos in natural order."""
    other_files: list[Path] = field(default_factory=list)
    empty_folders: list[Path] = field(default_factory=list)
    repeated_links: list[Path] = field(default_factory=list)
    """Links to a folder that is listed under another name."""


def list_files(paths: Iterable[PathLike]) -> Listing:
    """Walk `paths` in depth, and list each folder once."""
    return _Walk().over(map(Path, paths))


def find_photos(paths: Iterable[PathLike]) -> list[Photo]:
    """The photos of `list_files`."""
    return list_files(paths).photos


def require_photos(roots: Sequence[Path], photos: list[Photo]) -> list[Photo]:
    """`photos`, which were found under `roots`; or an error that says why there are none."""
    if not any(os.path.lexists(root) for root in roots):
        raise DataError(f"No such file or folder: {some(roots)}.")
    if not photos:
        raise DataError(f"No photos in {some(roots)}.")
    return photos


def is_photo_name(name: str) -> bool:
    """Whether it ends as a photo's file does."""
    return name[name.rfind(".") :].lower() in PHOTO_SUFFIXES


def is_hidden(name: str) -> bool:
    """Whether a system, and not a person, keeps this file or folder."""
    return name.startswith(".") or name in _HOUSEKEEPING


def absolute(path: PathLike) -> Path:
    """Links are not followed, so they keep the names that people gave them."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def link_resolver() -> Callable[[str], str]:
    """A function like `os.path.realpath` for many photos, which resolves each folder once."""
    real_folder = cache(os.path.realpath)

    @cache
    def real_path(path: str) -> str:
        folder, name = os.path.split(path)
        is_plain = is_photo_name(name) and not os.path.islink(path)  # noqa: PTH114
        return os.path.join(real_folder(folder), name) if is_plain else os.path.realpath(path)  # noqa: PTH118

    return real_path


def common_folder(roots: Sequence[Path]) -> Path | None:
    """The deepest folder that holds all of `roots`: a survey's own folder."""
    folders = [absolute(root) if root.is_dir() else absolute(root).parent for root in roots]
    with suppress(ValueError):  # On different Windows drives.
        return Path(os.path.commonpath(folders))
    return None


def name_within(path: PathLike, top: Path | None) -> str:
    """`path` from the folder `top`, with forward slashes."""
    whole = absolute(path)
    if whole == top:
        return whole.name
    return (whole.relative_to(top) if top else whole).as_posix()


class _Walk:
    def __init__(self) -> None:
        self._listing = Listing()
        self._visited: set[Path] = set()
        self._links: list[tuple[Path, _Nested]] = []
        self._count = 0

    def over(self, paths: Iterable[Path]) -> Listing:
        found: _Nested = []
        for path in paths:
            is_folder = os.path.isdir(path)  # noqa: PTH112
            found.append(self._entry(path) if is_folder else Photo(str(path)))
        # Links come last, so that a folder is listed under its real name if it has one here.
        for link, place in self._links:
            if link.resolve() in self._visited:
                self._listing.repeated_links.append(link)
            place += self._folder(link)
        self._listing.photos = list(dict.fromkeys(_flatten(found)))
        return self._listing

    def _entry(self, folder: Path) -> _Nested:
        if not folder.is_symlink():
            return self._folder(folder)
        place: _Nested = []
        self._links.append((folder, place))
        return place

    def _folder(self, folder: Path) -> _Nested:
        if (real := folder.resolve()) in self._visited:
            return []
        self._visited.add(real)
        try:
            with os.scandir(folder) as entries:
                listed = {entry.name: _is_folder(entry) for entry in entries}
        except OSError as error:
            return [Photo(str(folder), error=f"the folder could not be read: {error.strerror}")]
        shown = {name: is_folder for name, is_folder in listed.items() if not is_hidden(name)}
        # A Mac keeps .IMG_1.jpg.icloud in place of a photo that it has not downloaded.
        stubs = {name[1 : -len(_IN_ICLOUD)] for name in listed if name.endswith(_IN_ICLOUD)}
        in_icloud = set(filter(is_photo_name, stubs)) - set(shown)
        # A folder that a run has just made for its output holds only the lock.
        if not (shown or in_icloud or any(name.endswith(LOCK_SUFFIX) for name in listed)):
            self._listing.empty_folders.append(folder)
        stems = {name.rpartition(".")[0] for name in shown if is_photo_name(name)}
        found: _Nested = []
        for name in sorted([*shown, *in_icloud], key=natural_order):
            path = folder / name
            if name in in_icloud:
                found.append(Photo(str(path), error="it is only in iCloud: download it first"))
            elif shown[name]:
                found.append(self._entry(path))
            elif photo := _as_photo(path, stems):
                found.append(photo)
                self._count += 1
            else:
                self._listing.other_files.append(path)
        if self._count > MAX_PHOTOS:
            raise DataError(f"More than {MAX_PHOTOS:,} photos: give them in several runs.")
        return found


def _as_photo(path: Path, photo_stems: set[str]) -> Photo | None:
    if is_photo_name(path.name):
        return Photo(str(path))
    if path.suffix.lower() in RAW_SUFFIXES and path.stem not in photo_stems:
        return Photo(str(path), error="a camera raw file: export it as JPEG")
    if not os.path.exists(path):  # noqa: PTH110
        return Photo(str(path), error="a link to something that is not there")
    return None


def _flatten(found: _Nested) -> Iterator[Photo]:
    for item in found:
        yield from _flatten(item) if isinstance(item, list) else [item]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False
