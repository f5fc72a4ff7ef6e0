"""The ways in which crews write down a camera's numbers: `1001-1005`, `IMG_1008 to 12, 1015`."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace

from barkid.inventory.readers.sheets import is_spreadsheet_date, plain_figures
from barkid.photos.finder import is_photo_name

MAX_PHOTOS_IN_A_RANGE = 100
"""A longer range is taken for a slip of the pen."""
COUNTER_WRAPS_AT = 10_000

_LONGEST_CELL = 2000
_BETWEEN_RANGES = re.compile(r"\s*(?:[,;|&+\n]|\band\b)\s*|(?<=\d) +(?=[^\W\d]*\d[^/\\]*$)")
_THROUGH = re.compile(r" *(?:[-\u2010-\u2015\u2212]+>?|[~\u2192]|\.{2,3}|(?<=[\d ])to(?=[\d ])) *")
_THOUSANDS = re.compile(r"(?<![\w,.])([1-9])[,. ](\d{3})(?![\d/\\])")
_DECIMALS = re.compile(r"\d+\.\d*[1-9]\d*")
_COPY = re.compile(r" ?\(\d+\)$|~\d+$")
# Panasonic and Olympus put a folder's number, or the date, straight before the counter.
_NAME = re.compile(r"(?P<prefix>P[\dA-C]\d\d(?=\d{4}$)|(?:.*\D)?)(?P<digits>\d{1,18})(?P<rest>\D*)")
_ENDS_IN_A_DATE = re.compile(r"(?:19|20)\d{6}$")


class RangeError(Exception):
    """Why a cell's numbers cannot be used. Its message follows the cell's text."""


@dataclass(frozen=True, slots=True)
class CameraName:
    """A file's name, or what a crew wrote for it, around its number."""

    folder: str
    prefix: str
    """Such as `img`, without case or punctuation."""
    digits: str
    rest: str
    """What follows the number, the file's ending included."""

    @property
    def number(self) -> int:
        """Without leading zeros."""
        return int(self.digits)

    @property
    def is_a_time(self) -> bool:
        """As in IMG_20260314_101500, where numbers do not follow one another."""
        return len(self.digits) >= len("101500") and bool(_ENDS_IN_A_DATE.search(self.prefix))


@dataclass(frozen=True, slots=True)
class PhotoRange:
    """From one number to another, which is the lower if the counter wrapped."""

    first: CameraName
    last: int


def camera_name(path: str) -> CameraName | None:
    """None if the name has no number."""
    folder, _, name = unicodedata.normalize("NFC", path).replace("\\", "/").rpartition("/")
    stem, dot, ending = name.rpartition(".")
    if not (dot and ending[:1].isalpha()):
        stem, ending = name.removesuffix(".0"), ""  # pandas writes 1001.0 in a column with blanks.
    if not (parts := _NAME.fullmatch(_COPY.sub("", stem) if ending else stem)):
        return None
    prefix = re.sub(r"[\W_]", "", parts["prefix"].casefold())
    return CameraName(folder, prefix, parts["digits"], parts["rest"] + ending)


def split_list(cell: str) -> list[str]:
    """The ranges and single photos that a cell lists."""
    if is_spreadsheet_date(cell):
        raise RangeError(
            "is a date, which a spreadsheet may have made of a range: format the column as text, "
            "and type it again"
        )
    if len(cell) > _LONGEST_CELL:
        raise RangeError("is too long for a list of photos")
    cell = _THOUSANDS.sub(r"\1\2", plain_figures(cell))
    if _DECIMALS.fullmatch(cell):
        raise RangeError("has decimals, which a spreadsheet may have made of a list: put ; between")
    return list(filter(None, _BETWEEN_RANGES.split(cell.strip(" ."))))


def as_single(text: str) -> PhotoRange | None:
    """One photo's number, with any hyphen taken as a part of its name."""
    name = camera_name(text)
    if not name or (name.rest and not is_photo_name(text)):
        return None
    return PhotoRange(name, name.number)


def as_range(text: str) -> PhotoRange | None:
    """None if it is not two numbers with a dash between. Raises `RangeError` for a wrong range."""
    if len(text) > _LONGEST_CELL:
        return None
    for dash in _THROUGH.finditer(text):
        start, end = as_single(text[: dash.start()]), as_single(text[dash.end() :])
        if not (start and end):
            continue
        first, last = start.first, end.first
        is_one_camera = last.prefix in ("", first.prefix) and last.folder in ("", first.folder)
        # A missing tree1-2.jpg is not tree1.jpg and tree2.jpg.
        is_a_name = last.rest and not (
            first.rest or last.prefix or dash[0] != "-" or last.digits[3:]
        )
        if is_one_camera and not is_a_name:
            return PhotoRange(first, _last_number(first, last))
    return None


def looks_like_a_range(text: str) -> bool:
    """Without looking for a file of that name, so a plain name such as 12-3.jpg does not."""
    with suppress(RangeError):
        return not (is_photo_name(text) and " " not in text) and bool(as_range(text))
    return False


def continuing(earlier: PhotoRange, later: PhotoRange) -> PhotoRange:
    """In `day1/IMG_1001-1003, 1007`, the folder and the prefix hold for 1007 too."""
    before, name = earlier.first, later.first
    is_shortened = len(name.digits) <= len(str(earlier.last)) - 2 and not name.prefix
    if is_shortened and earlier.last < COUNTER_WRAPS_AT - MAX_PHOTOS_IN_A_RANGE:
        raise RangeError(f"has {name.digits} after {earlier.last}: write each number in full")
    name = replace(name, folder=name.folder or before.folder, prefix=name.prefix or before.prefix)
    return PhotoRange(name, later.last)


def too_long(photos: int) -> RangeError:
    """The error for a range of so many photos."""
    return RangeError(f"is {photos:,} photos, and a range holds at most {MAX_PHOTOS_IN_A_RANGE}")


def _last_number(first: CameraName, last: CameraName) -> int:
    """As it is written, or cut short as in 1001-05, or after the counter wrapped."""
    if last.number >= first.number:
        if last.number - first.number >= MAX_PHOTOS_IN_A_RANGE and not first.is_a_time:
            raise too_long(last.number - first.number + 1)
        return last.number
    readings = set()
    if len(last.digits) < len(first.digits):
        completed = int(first.digits[: -len(last.digits)] + last.digits)
        if 0 < completed - first.number < MAX_PHOTOS_IN_A_RANGE:
            readings.add(completed)
    if 0 < COUNTER_WRAPS_AT - first.number < MAX_PHOTOS_IN_A_RANGE - last.number:
        readings.add(last.number)
    if len(readings) > 1:
        raise RangeError(f"could end at {max(readings)} or at {min(readings):04}: write it in full")
    if not readings:
        raise RangeError("runs backwards: write the first number and then the last, in full")
    return readings.pop()
