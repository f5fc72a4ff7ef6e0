"""From the text in a table's cell to the photo that it means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from barkid.errors import DataError
from barkid.photos.archive import is_file
from barkid.photos.finder import Photo, find_photos
from barkid.text import some

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Locator:
    """Paths are relative to the table. Those that are not there are looked up under `roots`."""

    def __init__(self, table: Path, roots: Sequence[Path]) -> None:
        self._folder = table.parent
        self._roots = roots or [table.parent]

    def locate(self, written: str, row_cells: Iterable[str], where: str) -> Photo:
        path = self._folder / written.replace("\\", "/")
        if is_file(path):
            return Photo(str(path))
        parts = _parts(written)
        # Every folder named must match: a/IMG_1.jpg is never b/IMG_1.jpg.
        matches = [
            (found, its_parts)
            for found, its_parts in (self._by_name.get(parts[-1], []) if parts else [])
            if its_parts[-len(parts) :] == parts
        ]
        # KoBoToolbox keeps each submission's photos in a folder named by its UUID.
        if ids := {found[0] for cell in row_cells if (found := _UUID.search(cell.lower()))}:
            own = [match for match in matches if ids.intersection(match[1])]
            matches = [
                it for it in own or matches if it[1][-2] in ids or not _UUID.fullmatch(it[1][-2])
            ]
        if len(matches) > 1:
            raise DataError(
                f"{where}: {written} could be {some((found.path for found, _ in matches), 3)}. "
                "Write its folder in the table too, or name a narrower folder of photos."
            )
        return matches[0][0] if matches else Photo(str(path), "the photo is missing")

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Photo, list[str]]]]:
        index = defaultdict(list)
        for found in find_photos(self._roots):
            parts = _parts(os.path.abspath(found.path))  # noqa: PTH100
            index[parts[-1]].append((found, parts))
        return index


def _loose(name: str) -> str:
    """File systems change case and Unicode form; KoBoToolbox turns spaces into underscores."""
    return unicodedata.normalize("NFC", name).casefold().replace(" ", "_")


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", _loose(path)) if part not in ("", ".", "..")]
