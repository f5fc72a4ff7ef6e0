"""What people write under `tree` or `plot` that names neither: totals, footnotes, ditto marks."""

import re
from collections.abc import Sequence
from itertools import takewhile

from barkid.errors import DataError
from barkid.inventory.readers.sheets import Row, filled_cells
from barkid.photos.finder import is_photo_name
from barkid.progress import Progress
from barkid.text import count, some

_TOTAL = r"(.*\W)?(sub)?totals?( (of|for|plot|trees|stems)\b.*| \S*\d)?"
# In capitals, SUM is as likely the code of a site.
_SUMMARY = re.compile(rf"((?i:{_TOTAL}|mean|average)|[Ss]um):?")
_DITTO = re.compile(r"[\"\u201c\u201d\u201e\u3003]|''|,,|-\"-|ditto|idem", re.IGNORECASE)
_MORE_WORDS_IN_A_NOTE = 2


def stray_lines(rows: Sequence[Row], columns: Sequence[str], progress: Progress) -> set[int]:
    """Those of one sheet's totals and footnotes. `columns` are those of its trees and places."""
    strays: dict[int, Row] = {}
    for column in columns:
        texts = set(filled_cells(column, rows))
        _refuse_dittos(rows, column, set(filter(_DITTO.fullmatch, texts)))
        summaries = set(filter(_SUMMARY.fullmatch, texts))
        found = [row for row in rows if row.text(column) in summaries] if summaries else []
        for row in (*found, *_footnotes(rows, column, summaries)):
            if not any(map(is_photo_name, row.cells.values())):
                strays[row.line] = row
    if strays:
        progress.notice(
            f"Left out {count(len(strays), 'row')} of totals or notes: "
            f"{some((strays[line].where for line in sorted(strays)), 3)}."
        )
    return set(strays)


def _refuse_dittos(rows: Sequence[Row], column: str, marks: set[str]) -> None:
    if marks:
        row = next(row for row in rows if row.text(column) in marks)
        raise DataError(f"{row.where}: {column} is a ditto mark. Write it in full on every row.")


def _footnotes(rows: Sequence[Row], column: str, summaries: set[str]) -> list[Row]:
    """Lone cells under the table that are wordier than any name in their column."""
    below = list(takewhile(_has_one_cell, reversed(rows)))
    names = set(filled_cells(column, rows[: -len(below)])) - summaries if below else set()
    if not names:
        return []
    least_words = max(len(name.split()) for name in names) + _MORE_WORDS_IN_A_NOTE
    return [row for row in below if len(row.text(column).split()) >= least_words]


def _has_one_cell(row: Row) -> bool:
    return sum(bool(cell.strip()) for cell in row.cells.values()) == 1
