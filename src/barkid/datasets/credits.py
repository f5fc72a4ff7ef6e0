"""Who took each gathered photo: the table that `gather` writes, and that every job finds again."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path, PurePosixPath

from barkid.errors import DataError
from barkid.inventory.readers.sheets import read_sheets
from barkid.photos.finder import absolute
from barkid.text import fold

CREDITS_FILE = "credits.csv"
GATHERED_PREFIX = "gbif-"
"""Of a gathered photo's name, and of its tree's."""
_GATHERED_PHOTO = re.compile(rf"{GATHERED_PREFIX}[0-9a-f]+-[0-9a-f]{{12}}")


@dataclass(frozen=True, slots=True)
class Credit:
    """What is known of a gathered photo. Whatever is not known is empty."""

    species: str = ""
    author: str = ""
    licence: str = ""
    link: str = ""
    """To the observation."""
    photo_link: str = ""
    listed_as: str = ""
    """Its other names, if any, under which the species was asked for."""
    name_en: str = ""

    @property
    def photographer(self) -> str:
        """Equal for one author's photos. Those with no known author count as one person's."""
        return fold(self.author) or "?"


CREDIT_COLUMNS = [field.name for field in fields(Credit)]


def photo_name(observation: str, address: str) -> str:
    """A gathered photo's file name, without its suffix. No text of the service's is in it."""
    return f"{tree_name(observation)}-{_digest(address)}"


def tree_name(observation: str) -> str:
    """The folder of an observation's photos."""
    is_number = re.fullmatch(r"[0-9]{1,20}", observation)
    return GATHERED_PREFIX + (observation if is_number else _digest(observation))


def is_gathered(photo: Path) -> bool:
    """Its name tells, wherever it has been moved to."""
    return bool(_GATHERED_PHOTO.fullmatch(photo.stem))


def read_credits(table: Path) -> dict[str, Credit]:
    """By `photo_name`."""
    header = ["path", *CREDIT_COLUMNS]
    sheet = read_sheets(table, header)[0]
    if missing := [column for column in header if column not in sheet.columns]:
        raise DataError(
            f"{table} is not as `barkid gather` writes it: it has no column {missing[0]}."
        )
    return {
        PurePosixPath(row.raw("path")).stem: Credit(*map(row.raw, CREDIT_COLUMNS))
        for row in sheet.rows
    }


def credit_finder() -> Callable[[str], Credit | None]:
    """A function from a photo's path to its credit, from the nearest table above it that has one.

    It gives None for the user's own photos, and an empty credit if the table has been lost.
    """

    @cache
    def credits_in(folder: Path) -> dict[str, Credit]:
        table = folder / CREDITS_FILE
        return read_credits(table) if table.is_file() else {}

    def find(path: str) -> Credit | None:
        if GATHERED_PREFIX not in path or not is_gathered(photo := absolute(path)):
            return None
        for folder in photo.parents:
            if credit := credits_in(folder).get(photo.stem):
                return credit
        return Credit()

    return find


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
