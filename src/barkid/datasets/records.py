"""A table of photos, whichever tool wrote it, as plain records. `fit` and `identify` share it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from barkid.datasets.layout import LABEL_NAMES, Layout, TableOptions, no_such_column, read_layout
from barkid.datasets.locator import Locator
from barkid.datasets.tables import Sheet
from barkid.errors import DataError
from barkid.files import PHOTO_SUFFIXES
from barkid.photos.finder import Photo
from barkid.progress import Progress
from barkid.text import fold, tidy

CONFIRMED = "confirmed_species"
GROUPING = "grouping"
"""In barkid's own results, marks trees that it made up: `guess` or `photo`."""
# barkid's own results, whose `species` is the model's answer and must never become a label.
RESULT_MARKS = frozenset({"status", "confidence", "candidate_1"})
PLACE_NAMES = [
    f"{place} {ending}"
    for place in ("site", "stand", "compartment", "transect", "plot", "subplot", "quadrat")
    for ending in ("", "id", "no", "number", "name", "code")
]

_SUFFIXES = "|".join(re.escape(suffix) for suffix in PHOTO_SUFFIXES)
_BETWEEN_PHOTOS = re.compile(rf"({_SUFFIXES})\s*[|;,\n]\s*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Record:
    where: str
    photos: list[Photo]
    tree: str | None
    parent: str
    """The row above the tree's, such as its plot's submission."""
    cells: dict[str, str]
    """All but the photo columns, as written."""

    def text(self, column: str | None) -> str:
        text = tidy(self.cells.get(column or "", ""))
        return "" if _is_blank(text) else text


@dataclass(frozen=True)
class Records:
    rows: list[Record]
    levels: dict[Sheet, list[str]]
    """The columns from each sheet. The tree's own come first, since they win over its plot's."""
    tree_columns: list[str]
    label_column: str | None = None

    @property
    def columns(self) -> list[str]:
        return [column for columns in self.levels.values() for column in columns]

    def find(self, *names: str) -> str | None:
        found = (sheet.find(names, columns) for sheet, columns in self.levels.items())
        return next(filter(None, found), None)

    def confirmed(self) -> dict[str, str]:
        """The reviewer's name for each tree that has one, in any of its rows."""
        column, names = self.find(CONFIRMED), dict[str, str]()
        for row in self.rows:
            if not (row.tree and (name := row.text(column))):
                continue
            if fold(earlier := names.setdefault(row.tree, name)) != fold(name):
                raise DataError(
                    f"{row.where}: tree {row.tree} is confirmed as both {earlier} and {name}."
                )
        return names


def read_records(table: Path, options: TableOptions, progress: Progress) -> Records:
    layout = read_layout(table, options)
    used = [column for columns in layout.photo_columns.values() for column in columns]
    if len(used) > 1 and not options.photo_columns:
        progress.status(f"Photo columns: {', '.join(used)}. Choose among them with --photo-column.")
    names = _merged_names(layout)
    rows = list(_rows(layout, names, Locator(table, [Path(folder) for folder in options.photos])))
    records = Records(
        rows, {sheet: list(it.values()) for sheet, it in names.items()}, layout.tree_columns
    )
    if layout.tree_columns:
        records = _with_tree_keys(records, bool(options.tree_columns), progress)

    if options.label_column and not records.find(options.label_column):
        raise no_such_column(options.label_column, list(names))
    usual = LABEL_NAMES[:2] if set(records.columns) >= RESULT_MARKS else LABEL_NAMES
    label_names = [options.label_column] if options.label_column else usual
    return replace(records, label_column=records.find(*label_names))


def _is_blank(text: str) -> bool:
    """As R, QGIS and Excel write an empty cell."""
    return text.upper() in ("", "NA", "N/A", "#N/A", "NAN", "NULL", "-")


def _merged_names(layout: Layout) -> dict[Sheet, dict[str, str]]:
    """What each sheet's columns are called once a row is joined with its parents."""
    linked, names, taken = layout.linked, {}, set()
    below = [it for sheet in layout.photo_columns for it in linked.lineage(sheet)]
    for sheet in dict.fromkeys([*linked.lineage(layout.tree_sheet)[::-1], *below]):
        own = [
            it for it in linked.own_columns(sheet) if it not in layout.photo_columns.get(sheet, [])
        ]
        names[sheet] = {it: f"{sheet.name}.{it}" if it in taken else it for it in own}
        taken.update(own)
    return names


def _rows(layout: Layout, names: dict[Sheet, dict[str, str]], locator: Locator) -> Iterator[Record]:
    above = layout.linked.links.get(layout.tree_sheet)
    for sheet, columns in layout.photo_columns.items():
        for row in sheet.rows:
            joined = layout.linked.with_parents(sheet, row)
            cells = {
                name: joined[each].cells.get(column, "")
                for each in joined
                for column, name in names[each].items()
            }
            written = (_BETWEEN_PHOTOS.sub("\\1\0", row.text(column)) for column in columns)
            photos = [
                locator.locate(name, cells.values(), sheet.at(row))
                for cell in written
                for name in cell.split("\0")
                if not _is_blank(name)
            ]
            # Several photos in a row, or under one, are of one tree even if nothing names it.
            is_tree = (
                len(columns) > 1 or sheet is not layout.tree_sheet or len(layout.photo_columns) > 1
            )
            unnamed = f"row {joined[layout.tree_sheet].line}" if is_tree else None
            parent = joined[layout.tree_sheet].text(above.child_column) if above else ""
            yield Record(sheet.at(row), photos, unnamed, parent, cells)


def _with_tree_keys(records: Records, is_users_choice: bool, progress: Progress) -> Records:
    """Trees are often numbered afresh in each plot, and must not merge for that."""
    columns = records.tree_columns

    def repeats_across(places: Sequence[str]) -> bool:
        seen = defaultdict(set)
        for row, place in zip(records.rows, places, strict=True):
            if place:
                seen[tuple(map(row.text, columns))].add(place)
        return any(len(it) > 1 for key, it in seen.items() if all(key))

    by_parent = False
    if not is_users_choice:
        for place in dict.fromkeys(filter(None, map(records.find, reversed(PLACE_NAMES)))):
            if repeats_across([row.text(place) for row in records.rows]):
                columns = [place, *columns]
        by_parent = repeats_across([row.parent for row in records.rows])
    if by_parent or columns != records.tree_columns:
        key = "/".join(["its parent row"] * by_parent + columns)
        progress.notice(
            f"Tree numbers repeat, so a tree is {key}. --tree-column chooses otherwise."
        )

    def key_of(row: Record) -> str | None:
        parts = [row.parent] * by_parent + [row.text(column) for column in columns]
        # Escaped, so that plot 1/2 with tree 3 is not plot 1 with tree 2/3.
        escaped = (part.replace("/", "\\/") if len(parts) > 1 else part for part in parts)
        return "/".join(escaped) if all(parts) else None

    rows = [replace(row, tree=key_of(row)) for row in records.rows]
    return replace(records, rows=rows, tree_columns=columns)
