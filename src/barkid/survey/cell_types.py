"""Which of a user's columns hold numbers or dates, and which only look as if they do."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

from barkid.inventory.readers.headers import PLACE_NAMES, TREE_NAMES, is_measure
from barkid.inventory.readers.sheets import column_key, is_blank
from barkid.survey.xlsx import Value

_IDENTIFIERS = frozenset(map(column_key, [*PLACE_NAMES, *TREE_NAMES, "tag", "survey"]))
# No leading zero or plus, which a number would lose.
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)
# Not 1,250, which may be over a thousand.
_DECIMAL_COMMA = re.compile(r"(0|[1-9]\d*)(,\d\d?)?", re.ASCII)
# Excel has no day before 1900 and no time zones.
_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?", re.ASCII)
_EXCELS_DIGITS = 15
# Excel shows a longer whole number, such as a barcode, as 1.23E+11.
_LONGEST_WHOLE_NUMBER = 11


def typed_column(name: str, cells: Sequence[str]) -> Sequence[Value]:
    """As numbers or dates if every cell is one, and nothing is lost by that. Otherwise as it is."""
    if column_key(name) in _IDENTIFIERS:
        return cells
    texts = {cell for cell in cells if not is_blank(cell.strip())}
    values = _numbers(texts, is_measure(name)) or _dates(texts)
    return [values.get(cell, cell) for cell in cells]


def clock_time(iso: str | None) -> Value:
    """A result's day, or its time as the camera's clock showed it."""
    if iso and (found := _DATE.match(iso)):
        return _dates({found[0]}).get(found[0], iso)
    return iso


def _numbers(texts: set[str], is_measured: bool) -> dict[str, Value]:
    has_commas = is_measured and all(_DECIMAL_COMMA.fullmatch(it.strip()) for it in texts)
    plain = {it: it.strip().replace(",", ".") if has_commas else it.strip() for it in texts}
    if not all(_NUMBER.fullmatch(it) and _fits(it) for it in plain.values()):
        return {}
    numbers: dict[str, Value] = {text: float(it) for text, it in plain.items()}
    # 1.1 and 1.10 are one height, but two compartments.
    return numbers if is_measured or len(set(numbers.values())) == len(set(plain.values())) else {}


def _fits(number: str) -> bool:
    whole, _, fraction = number.lstrip("-").partition(".")
    return len(whole) <= _LONGEST_WHOLE_NUMBER and len(whole + fraction) <= _EXCELS_DIGITS


def _dates(texts: set[str]) -> dict[str, Value]:
    if all(_DATE.fullmatch(it) for it in texts):
        with suppress(ValueError):
            return {it: (datetime if ":" in it else date).fromisoformat(it) for it in texts}
    return {}
