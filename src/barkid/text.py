"""Users' words: comparing them, ordering them, and keeping them as text."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import BinaryIO

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DIGITS = re.compile(r"(\d+)")
# Control characters, and the stand-ins for file-name bytes that are not valid text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def tidy(text: str) -> str:
    """One Unicode form, and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def fold(text: str) -> str:
    """Equal for spellings that differ only by case, spacing or Unicode form."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def natural_order(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts IMG_2 before IMG_10."""
    parts = _DIGITS.split(text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def printable(text: str) -> str:
    """Spell out what would otherwise steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def encodable(text: str) -> str:
    """Spell out file-name bytes that UTF-8 cannot hold."""
    return text.encode(errors="backslashreplace").decode()


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as `1 tree` or `1,200 trees`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(items: Iterable[object], most: int = 5) -> str:
    """A short list for a message."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def guard_cell(text: str) -> str:
    """An apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard_cell(text: str) -> str:
    """Undo `guard_cell`, and leave any other apostrophe alone."""
    return text[1:] if text.startswith("'") and guard_cell(text[1:]) == text else text


def write_csv(
    file: BinaryIO, header: Sequence[str], rows: Iterable[Iterable[object]], *, mark: bool = True
) -> None:
    """CSV for spreadsheets. Without the byte-order mark, Excel garbles all but ASCII."""
    file.write((codecs.BOM_UTF8 if mark else b"") + csv_line(header))
    for row in rows:
        file.write(csv_line(row))


def csv_line(cells: Iterable[object]) -> bytes:
    """One row of `write_csv`."""
    line = io.StringIO()
    csv.writer(line).writerow("" if cell is None else guard_cell(str(cell)) for cell in cells)
    return line.getvalue().encode(errors="backslashreplace")
