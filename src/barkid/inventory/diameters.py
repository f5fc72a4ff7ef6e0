"""From what a person wrote in a cell to the diameter of each stem, in centimetres."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from barkid.inventory.readers.sheets import is_blank, is_spreadsheet_date, plain_figures
from barkid.text import tidy

CHECK_DIAMETER = "check its diameter"
"""Starts a tree's warning."""
CM_PER_UNIT = {"cm": 1.0, "mm": 0.1, "m": 100.0, "in": 2.54, "ft": 30.48}
UNIT_SPELLINGS = {
    **dict.fromkeys(("cm", "cms", "centimetres", "centimeters"), "cm"),
    **dict.fromkeys(("mm", "millimetres", "millimeters"), "mm"),
    **dict.fromkeys(("m", "metres", "meters"), "m"),
    **dict.fromkeys(("in", "ins", "inch", "inches", '"', "\u201d", "\u2032\u2032"), "in"),
    **dict.fromkeys(("ft", "feet"), "ft"),
}
WIDEST_CM = 1500
"""No trunk on Earth is wider, so a larger value is not used."""
USUAL_CM = (1, 250)
"""A stem outside these is used, and flagged."""

_BETWEEN_STEMS = re.compile(r" ?[;+/&|] ?|, | and | (?=\d)")
_STEM = re.compile(r"(?P<figures>\.?\d+(?:[.,]\d+)*)\.? ?(?P<unit>[^\d\s.]*)\.?")
_FRACTION = re.compile(r"(?<![\d.,])(\d{1,3}) (1(?=/2)|[13](?=/4)|[1357](?=/8))/([248])(?![\d.,])")
_THOUSANDS = re.compile(r"[1-9][,. ]\d{3}")
_PLAINLY_DECIMAL = re.compile(r"0,\d+|\d+,0\d*|\d+,\d{4,}")
_ONE_DECIMAL = re.compile(r"\d+,\d")
_PAIR = re.compile(r"\d+,\d+")
_LIST = re.compile(r"\d,\d+[.,]\d|\d\.\d+,\d")
_ENOUGH_CELLS = 5
_LONGEST_CELL = 2000


@dataclass(frozen=True)
class Commas:
    """What the rest of a column shows of its commas: is 12,15 one stem or two?"""

    are_decimal: bool | None = None
    """None if nothing shows it."""
    are_certain: bool = False
    """If not, a cell that could be either is flagged."""

    @classmethod
    def in_column(cls, cells: Sequence[str]) -> Commas:
        """Judged by those of the filled `cells` that can be read in only one way."""
        pairs = [cell for cell in cells if _PAIR.fullmatch(cell)]
        decimals = sum(
            bool(_ONE_DECIMAL.fullmatch(it) or _PLAINLY_DECIMAL.fullmatch(it)) for it in pairs
        )
        lists = sum(bool(_LIST.search(cell)) for cell in cells)
        points = sum("." in cell for cell in cells)
        # In no forest do most trees have exactly two stems.
        are_usual = len(pairs) >= _ENOUGH_CELLS and len(pairs) > len(cells) / 2
        if decimals > lists + points or (are_usual and not lists):
            return cls(True, are_certain=len(pairs) >= 2 * decimals and not lists)
        return cls(False, are_certain=bool(lists)) if lists or points else cls()


@dataclass(frozen=True)
class Notation:
    """How a column's cells are written."""

    unit: str = "cm"
    """One of `CM_PER_UNIT`. A unit in the cell itself wins."""
    is_girth: bool = False
    commas: Commas = Commas()


@dataclass(frozen=True, slots=True)
class Diameters:
    """What was made of a cell, or of all the cells of a tree."""

    stems_cm: tuple[float, ...] = ()
    doubt: str = ""
    """Why a person should check it. With no stems, why it could not be used."""

    def __bool__(self) -> bool:
        """False for a blank."""
        return bool(self.stems_cm or self.doubt)


class _UnreadableError(Exception):
    """Its message follows the cell's text in a warning."""


@lru_cache(maxsize=65_536)
def parse_diameters(text: str, notation: Notation = Notation()) -> Diameters:
    """The stems in one cell, such as `31,5`, `12 + 15` or `14 in`. A blank has none."""
    if is_blank(text := tidy(text)):
        return Diameters()
    try:
        lengths, doubt = _lengths_cm(text, notation)
    except _UnreadableError as error:
        return Diameters(doubt=f"{text} {error}")
    across = (round(it / math.pi if notation.is_girth else it, 6) for it in lengths)
    # People fill the cells of absent stems with 0.
    if not (stems := [it for it in across if it]):
        return Diameters()
    if max(stems) > WIDEST_CM:
        return Diameters(doubt=f"{text} would be {max(stems):,.0f} cm across, which no tree is")
    if unusual := [it for it in stems if not USUAL_CM[0] <= it <= USUAL_CM[1]]:
        doubt = f"is unusual, at {unusual[0]:.4g} cm across"
    return Diameters(tuple(stems), doubt and f"{text} {doubt}")


def _lengths_cm(text: str, notation: Notation) -> tuple[list[float], str]:
    if len(text) > _LONGEST_CELL:
        raise _UnreadableError("is too long")
    if is_spreadsheet_date(text):
        raise _UnreadableError("is a date, which a spreadsheet may have made of two stems")
    text = re.sub("(?=[¼½¾])", " ", text)  # Or 31½ would become 311/2.
    text = tidy(plain_figures(text)).casefold().replace("\u2044", "/")
    text = _FRACTION.sub(lambda it: str(int(it[1]) + int(it[2]) / int(it[3])), text)
    if notation.unit == "mm" and _THOUSANDS.fullmatch(text):
        text = re.sub(r"\D", "", text)
    may_be_decimal = notation.commas.are_decimal is not False and re.fullmatch(r"\d+, \d", text)
    if may_be_decimal or re.search(r"(?<![\d.])\d+\. \d", text):
        raise _UnreadableError("could be one stem or two")

    pieces = _BETWEEN_STEMS.split(text.strip(";+, "))
    stems = [stem for piece in pieces if (stem := _STEM.fullmatch(piece))]
    written = {stem["unit"] for stem in stems} - {""}
    if len(stems) < len(pieces) or not written <= UNIT_SPELLINGS.keys():
        raise _UnreadableError("is not a measurement")
    if len(units := {UNIT_SPELLINGS[it] for it in written}) > 1:
        raise _UnreadableError("mixes units")
    unit = next(iter(units), notation.unit)
    lengths, doubt = [], ""
    for stem in stems:
        # Stems are divided by something else, or the second would be metres wide.
        if _PAIR.fullmatch(stem["figures"]) and (stems[1:] or unit == "m"):
            numbers = [stem["figures"].replace(",", ".")]
        else:
            numbers, doubt = _around_commas(stem["figures"], notation.commas)
        if any(number.count(".") > 1 for number in numbers):
            raise _UnreadableError("is not a measurement")
        lengths += [float(number) * CM_PER_UNIT[unit] for number in numbers]
    return lengths, doubt


def _around_commas(figures: str, commas: Commas) -> tuple[list[str], str]:
    """The numbers in text such as 12,5 or 12,15,9, and any doubt about them."""
    as_stems, as_decimal = figures.split(","), [figures.replace(",", ".")]
    either = _UnreadableError("could be read in two ways: put + between stems, and . in a number")
    if not _PAIR.fullmatch(figures):
        if commas.are_decimal and any(len(it) == 1 for it in as_stems[1:]):
            raise either
        return as_stems, ""
    if _PLAINLY_DECIMAL.fullmatch(figures):
        return as_decimal, ""
    if _ONE_DECIMAL.fullmatch(figures):
        if commas.are_decimal is not False:
            return as_decimal, ""
        if commas.are_certain:
            raise either
        return as_decimal, "is taken as one stem"
    if commas.are_decimal is None:
        raise either
    if commas.are_decimal:
        return as_decimal, "" if commas.are_certain else "is taken as one stem"
    return as_stems, "" if commas.are_certain else "is taken as two stems"
