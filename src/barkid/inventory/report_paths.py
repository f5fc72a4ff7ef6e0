"""Paths of photos for a report, which never hold the names of folders above the survey's own."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from barkid.errors import OutputError
from barkid.files import cache_folder, relative_to, write_bytes
from barkid.photos.finder import absolute, common_folder

ELSEWHERE = "…"
"""Starts a path whose first folders are left out."""


class ReportPaths:
    """Writes the paths of a survey under `roots`, for a report in `folder`."""

    def __init__(self, roots: Sequence[Path], folder: Path) -> None:
        self._folder = folder
        self._top = common_folder(roots)
        self._remembered: set[Path] = set()

    def of(self, photo: str) -> str:
        """From the report's folder if that gives nothing away, and else from the survey's."""
        whole, direct = absolute(photo), relative_to(photo, self._folder)
        # A table may name a photo that lies outside the survey's folder.
        own = self._top if self._top and whole.is_relative_to(self._top) else whole.parent
        within = whole.relative_to(own.parent).parts
        named = tuple(part for part in Path(direct).parts if part != "..")
        is_safe = named in ((), within[-len(named) :])
        # A path that leads out of the report's folder may yet have coordinates marked out of it.
        if (not is_safe or direct.startswith("..")) and own not in self._remembered:
            self._remembered.add(own)
            with suppress(OutputError):  # The message for a photo that is not found covers this.
                write_bytes(_notes_for(self._folder) / _key(own), os.fsencode(own))
        return direct if is_safe else "/".join([ELSEWHERE, *within])


def surveys_reported_in(folder: Path) -> list[Path]:
    """Where the photos are of the reports that this computer wrote into `folder`."""
    return [
        Path(os.fsdecode(note.read_bytes())) for note in sorted(_notes_for(folder).glob("[!.]*"))
    ]


def _notes_for(folder: Path) -> Path:
    return cache_folder() / "reports" / _key(folder.resolve())


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
