"""Which of a user's columns hold numbers or dates, and which only look as if they do."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

from barkid.inventory.diameters import Commas
from barkid.inventory.readers import headers as known
from barkid.inventory.readers.sheets import column_key, is_blank
from barkid.survey.xlsx import Value

_NAMES_OF_THINGS = (*known.PLACE_NAMES, *known.TREE_NAMES, *known.STEM_NAMES, *known.SURVEY_NAMES)
_IDENTIFIERS = frozenset(
    map(column_key, [*_NAMES_OF_THINGS, "tag", known.SAMPLE_PLOT, known.EMPTY_PLOTS])
)
# No leading zero or plus, which a number would lose.
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)
# Not 1,250, which may be over a thousand.
_DECIMAL_COMMA = re.compile(r"\d+,\d\d?", re.ASCII)
# Excel has no day before 1900 and no time zones.
_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?", re.ASCII)
_EXCELS_DIGITS = 15
# Excel shows a longer whole number, such as a barcode, as 1.23E+11.
_LONGEST_WHOLE_NUMBER = 11


def typed_column(name: str, cells: Sequence[str], decimal_mark: str | None) -> Sequence[Value]:
    """The cells as numbers or dates, wherever nothing is lost by that.

    `decimal_mark` is `point` or `comma`, where the user has said which the diameters have.
    """
    if column_key(name) in _IDENTIFIERS:
        return cells
    texts = {cell.strip() for cell in cells if not is_blank(cell.strip())}
    if known.is_measure(name):
        values = _measures(texts, decimal_mark)
    else:
        values = _numbers(texts) or _dates(texts)
    return [values.get(cell.strip(), cell) for cell in cells]


def clock_time(iso: str | None) -> Value:
    """A result's day, or its time as the camera's clock showed it."""
    if iso and (found := _DATE.match(iso)):
        return _dates({found[0]}).get(found[0], iso)
    return iso


def _measures(texts: set[str], decimal_mark: str | None) -> dict[str, Value]:
    """Each that is one number, though others may list several stems."""
    commas = Commas.in_column(list(texts))
    has_commas = decimal_mark == "comma" if decimal_mark else commas.are_decimal
    plain = {
        it: it.replace(",", ".") if has_commas and _DECIMAL_COMMA.fullmatch(it) else it
        for it in texts
    }
    return {text: float(it) for text, it in plain.items() if _is_number(it)}


def _numbers(texts: set[str]) -> dict[str, Value]:
    """All of them or none, since a column with 12 and 007 holds codes."""
    if not all(map(_is_number, texts)):
        return {}
    numbers: dict[str, Value] = {text: float(text) for text in texts}
    # So does one with both 1.1 and 1.10.
    return numbers if len(set(numbers.values())) == len(texts) else {}


def _is_number(text: str) -> bool:
    whole, _, fraction = text.lstrip("-").partition(".")
    fits = len(whole) <= _LONGEST_WHOLE_NUMBER and len(whole + fraction) <= _EXCELS_DIGITS
    return fits and bool(_NUMBER.fullmatch(text))


def _dates(texts: set[str]) -> dict[str, Value]:
    if all(_DATE.fullmatch(it) for it in texts):
        with suppress(ValueError):
            return {it: (datetime if ":" in it else date).fromisoformat(it) for it in texts}
    return {}
