"""From the text in a table's cell to the photo that it means."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from barkid.errors import DataError
from barkid.inventory.readers.field_app import photos_in_zips
from barkid.inventory.readers.sheets import Row
from barkid.inventory.report_paths import ELSEWHERE, surveys_reported_in
from barkid.inventory.withholding import fingerprint, fingerprint_in, has_position
from barkid.photos.archive import is_file
from barkid.photos.finder import MISSING, absolute, list_files
from barkid.photos.photo import Photo
from barkid.text import UUID, some

_NOT_DOWNLOADED = "a web address, and barkid downloads nothing: save the photo among the others"
_NUMBERED_PHOTO = re.compile(r"(?<![^/])(\d+)/(square|small|medium|large|original)(\.\w+)$")


def is_url(cell: str) -> bool:
    """Whether it is a web address."""
    return cell[:8].lower().startswith(("http://", "https://"))


def url_path(url: str) -> str:
    """The part of a web address that names the file."""
    return unquote(re.split("[?#]", url)[0].partition("://")[2].partition("/")[2])


class _Index:
    """Photos by the last folders and name of their paths, so that a look-up takes one step."""

    def __init__(self, photos: Iterable[Photo], spell: Callable[[str], str]) -> None:
        self._spell = spell
        whole = {os.path.abspath(photo.path): photo for photo in photos}  # noqa: PTH100
        self._paths = [(self._parts(path), photo) for path, photo in whole.items()]
        self._by_ending: dict[int, dict[tuple[str, ...], dict[str, list[Photo]]]] = {}

    def find(self, written: str, submissions: set[str]) -> list[Photo]:
        """Every folder that is written must match: a/IMG_1.jpg is never b/IMG_1.jpg."""
        ending = self._parts(written)
        by_submission = self._endings(len(ending)).get(ending, {})
        # KoBoToolbox keeps each submission's photos in a folder named by its UUID.
        folders = (submissions & by_submission.keys() or {""}) if submissions else by_submission
        return [photo for folder in folders for photo in by_submission.get(folder, [])]

    def _endings(self, length: int) -> dict[tuple[str, ...], dict[str, list[Photo]]]:
        if length not in self._by_ending:
            index = self._by_ending[length] = {}
            for parts, photo in self._paths:
                folder = parts[-2] if parts[1:] and UUID.fullmatch(parts[-2]) else ""
                # A folder that the cell itself names needs no submission to vouch for it.
                by_submission = index.setdefault(parts[-length:], {})
                by_submission.setdefault(folder * (length == 1), []).append(photo)
        return self._by_ending[length]

    def _parts(self, path: str) -> tuple[str, ...]:
        return tuple(map(self._spell, _names_in(path)))


class Locator:
    """Finds the photos that `table` names.

    Paths are relative to the table. Those that are not there are looked up among `photos` and
    under `folders` or, with neither, under the table's own folder. A table that
    `has_own_folder` is one of several that are each kept with their photos.
    """

    def __init__(
        self,
        table: Path,
        folders: Sequence[Path],
        photos: Sequence[Photo] = (),
        *,
        has_own_folder: bool = False,
    ) -> None:
        self._has_own_folder = has_own_folder
        self._folder = table.parent
        self._given = folders, photos
        self._indexes: dict[tuple[bool, Callable[[str], str]], _Index] = {}
        self._url_endings: Counter[tuple[str, ...]] = Counter()
        self._is_kobo = False

    def expect(self, cells: Iterable[str], *, is_kobo: bool) -> None:
        """Tell it of every photo in the table, before any is looked up."""
        paths = [tuple(url_path(cell).split("/")) for cell in set(cells) if is_url(cell)]
        self._url_endings = Counter(it[start:] for it in paths for start in range(len(it)))
        self._is_kobo = is_kobo

    def locate(self, written: str, row: Row) -> Photo:
        """A photo that is not found has its `error` set. One that could be two is refused."""
        path = self._folder / written.replace("\\", "/")
        if not is_url(written) and is_file(path):
            return Photo(str(path))
        submissions = set(UUID.findall(" ".join(row.cells.values()).lower()))
        if is_url(written):
            matches = self._downloaded(written, submissions)
        elif mark := fingerprint_in(written):
            matches = self._withheld(written, mark)
        else:
            is_elsewhere = written.startswith(ELSEWHERE)
            matches = self._index(_loose, is_elsewhere).find(written, submissions)
            if is_elsewhere and matches[1:] and len({fingerprint(it.path) for it in matches}) == 1:
                del matches[1:]  # The survey has been copied since the report was made.
            if self._is_kobo and not matches:
                matches = self._index(_as_kobo_saves, False).find(written, submissions)
        if len(matches) > 1:
            raise DataError(
                f"{row.where}: {written} could be {some((photo.path for photo in matches), 3)}. "
                "Write its folder in the table too, or name a narrower folder of photos."
            )
        if is_url(written) and not matches:
            return Photo(str(self._folder / url_path(written)), error=_NOT_DOWNLOADED)
        return matches[0] if matches else self.missing(written)

    def missing(self, written: str) -> Photo:
        """What stands for a photo that is not found."""
        return Photo(str(self._folder / written.replace("\\", "/")), error=MISSING)

    def numbered_photos(self) -> list[Photo]:
        """Those that the table's camera numbers may mean."""
        photos, folder = self._candidates(is_elsewhere=False), absolute(self._folder)
        if not self._has_own_folder:
            return photos
        return [it for it in photos if absolute(it.path).is_relative_to(folder)] or photos

    def _downloaded(self, url: str, submissions: set[str]) -> list[Photo]:
        """By the longest ending of the address that is no other address's too."""
        parts, index = tuple(url_path(url).split("/")), self._index(_loose, False)
        endings = [parts[at:] for at in range(len(parts)) if self._url_endings[parts[at:]] == 1]
        # iNaturalist calls every file photos/NUMBER/medium.jpg, so people save it as NUMBER.jpg.
        if numbered := _NUMBERED_PHOTO.search(url_path(url)):
            names = (numbered[1], f"{numbered[1]}/{numbered[2]}")
            endings = [(name + it,) for it in (numbered[3], ".jpg", ".jpeg") for name in names]
        return next(filter(None, (index.find("/".join(it), submissions) for it in endings)), [])

    def _withheld(self, written: str, mark: str) -> list[Photo]:
        """Copies of one photo are as good as each other, but the same file name is preferred."""
        copies = self._by_fingerprint.get(mark, [])
        return sorted(copies, key=lambda it: not written.endswith(Path(it.path).name))[:1]

    @cached_property
    def _by_fingerprint(self) -> dict[str | None, list[Photo]]:
        index = defaultdict(list)
        for photo in self._candidates(is_elsewhere=True):
            if has_position(Path(photo.path).resolve().as_posix()) or has_position(photo.path):
                index[fingerprint(photo.path)].append(photo)
        return index

    def _index(self, spell: Callable[[str], str], is_elsewhere: bool) -> _Index:
        if (key := (is_elsewhere, spell)) not in self._indexes:
            self._indexes[key] = _Index(self._candidates(is_elsewhere=is_elsewhere), spell)
        return self._indexes[key]

    def _candidates(self, *, is_elsewhere: bool) -> list[Photo]:
        folders, photos = self._given
        folders = folders if folders or photos else [self._folder]
        reported = surveys_reported_in(self._folder) if is_elsewhere else []
        listing = list_files([*folders, *filter(Path.exists, reported)])
        return [*photos, *listing.photos, *photos_in_zips(listing)]


def loose_parts(path: str) -> tuple[str, ...]:
    """The folders and name of a path, equal for any two spellings of them."""
    return tuple(_names_in(_loose(path)))


def _names_in(path: str) -> list[str]:
    return [it for it in path.replace("\\", "/").split("/") if it not in ("", ".", "..", ELSEWHERE)]


def _loose(name: str) -> str:
    """File systems change case and Unicode form, and downloads turn spaces into underscores."""
    return unicodedata.normalize("NFC", name).casefold().replace(" ", "_")


def _as_kobo_saves(name: str) -> str:
    """Django's `get_valid_filename`, which drops brackets, commas and many scripts' vowel signs."""
    return re.sub(r"[^-\w.]", "", unicodedata.normalize("NFD", _loose(name.strip())))
