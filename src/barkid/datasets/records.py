"""A table of photos, whichever tool wrote it, as plain records. `fit` and `identify` share it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from barkid.datasets.linked_tables import LinkedSheets, read_linked
from barkid.datasets.locator import Locator
from barkid.datasets.tables import Sheet, column_key, find_column
from barkid.errors import DataError
from barkid.files import PHOTO_SUFFIXES, PathLike
from barkid.photos.finder import Found, is_photo_name
from barkid.progress import Progress
from barkid.text import some, tidy

TREE_NAMES = ("tree", "tree id", "tree no", "tree number", "tree tag")
PLOT_NAMES = ("plot", "plot id", "plot no", "plot number")
LABEL_NAMES = ("label", "recorded species", "species", "species name", "scientific name", "class")
ROW_ID_NAMES = ("_uuid", "KEY", "instanceID", "uuid", "fid")
CONFIRMED = "confirmed_species"
# barkid's own results, whose `species` is the model's answer and must never become a label.
RESULT_MARKS = ("status", "confidence", "candidate_1")

_SUFFIXES = "|".join(re.escape(suffix) for suffix in PHOTO_SUFFIXES)
_BETWEEN_PHOTOS = re.compile(rf"({_SUFFIXES})\s*[|;,\n]\s*", re.IGNORECASE)


@dataclass(frozen=True)
class TableOptions:
    """Where a table departs from the usual column names."""

    photos: Sequence[PathLike] = ()
    """Folders to look in for photos that are not where the table says."""
    photo_columns: Sequence[str] = ()
    tree_columns: Sequence[str] = ()
    label_column: str | None = None
    child_table: PathLike | None = None
    join: str | None = None
    """`CHILD_COLUMN=PARENT_COLUMN`."""
    sheet: str | None = None


@dataclass(frozen=True, slots=True)
class Record:
    where: str
    photos: list[Found]
    tree: str | None
    cells: dict[str, str]
    """All but the photo columns, as written."""

    def text(self, column: str | None) -> str:
        return tidy(self.cells.get(column or "", ""))


@dataclass(frozen=True)
class Records:
    rows: list[Record]
    columns: list[str]
    tree_columns: list[str]
    label_column: str | None
    confirmed_column: str | None


def read_records(table: Path, options: TableOptions, progress: Progress) -> Records:
    linked, photo_columns = _read_photo_sheets(table, options)
    deepest = max(photo_columns, key=lambda sheet: len(linked.lineage(sheet)))
    tree_sheet, tree_columns = _tree_level(linked, deepest, options)
    # A plot's own photos say nothing about its trees. A tree without photos is still a row.
    sheets: dict[Sheet, list[str]] = {tree_sheet: []}
    sheets |= {
        sheet: columns
        for sheet, columns in photo_columns.items()
        if tree_sheet in linked.lineage(sheet)
    }
    used = [column for columns in sheets.values() for column in columns]
    if len(used) > 1 and not options.photo_columns:
        progress.status(f"Photo columns: {', '.join(used)}. Choose among them with --photo-column.")

    locator = Locator(table, [Path(folder) for folder in options.photos])
    rows = []
    for sheet, columns in sheets.items():
        for row in sheet.rows:
            cells = linked.cells(sheet, row)
            photos = [
                locator.locate(name, cells.values(), sheet.at(row))
                for column in columns
                for name in _photo_names(row.text(column))
            ]
            kept = {name: cell for name, cell in cells.items() if name not in used}
            by_row = f"row {row.line}" if len(columns) > 1 else None
            rows.append(Record(sheet.at(row), photos, by_row, kept))

    columns = list(dict.fromkeys(name for record in rows for name in record.cells))
    if not options.tree_columns:
        tree_columns = _with_plot_if_needed(rows, columns, tree_columns, progress)
    if tree_columns:
        rows = [Record(it.where, it.photos, _tree_key(it, tree_columns), it.cells) for it in rows]
    label_column = _label_column(columns, options.label_column, table)
    return Records(rows, columns, tree_columns, label_column, find_column(columns, [CONFIRMED]))


def _read_photo_sheets(
    table: Path, options: TableOptions
) -> tuple[LinkedSheets, dict[Sheet, list[str]]]:
    named = [*options.photo_columns, *options.tree_columns, options.label_column or "label"]
    linked = read_linked(
        table,
        ["path", "photo", "photos", "split", *TREE_NAMES, *LABEL_NAMES, *ROW_ID_NAMES, *named],
        lambda sheet: bool(_photo_columns(sheet, options.photo_columns)),
        Path(options.child_table) if options.child_table else None,
        options.join,
    )
    photo_columns = {
        sheet: columns
        for sheet in linked.sheets
        if options.sheet in (None, *(each.name for each in linked.lineage(sheet)))
        and (columns := _photo_columns(sheet, options.photo_columns))
    }
    all_columns = [column for sheet in linked.sheets for column in sheet.columns]
    if options.sheet and options.sheet not in (names := [it.name for it in linked.sheets]):
        raise DataError(f"{table} has no sheet {options.sheet}. It has: {some(names, 20)}.")
    for name in options.photo_columns:
        _required(list(dict.fromkeys(all_columns)), name, table)
    if not photo_columns:
        raise DataError(
            f"{table} has no column of photos: name one `path`, or give --photo-column. "
            f"Its columns: {some(all_columns, 20)}. If the photos are in a second table, give "
            "--child-table; from KoBoToolbox, export xlsx, since its CSV omits repeat groups."
        )
    if len(roots := {linked.lineage(sheet)[0].name for sheet in photo_columns}) > 1:
        raise DataError(f"{table} has photos in sheets {some(sorted(roots))}: choose with --sheet.")
    if not any(sheet.rows for sheet in photo_columns):
        raise DataError(f"{table} has a header but no rows.")
    return linked, photo_columns


def _photo_columns(sheet: Sheet, named: Sequence[str]) -> list[str]:
    if named:
        return [column for name in named if (column := find_column(sheet.columns, [name]))]
    if paths := [it for it in sheet.columns if re.fullmatch(r"path\d*", column_key(it))]:
        return paths
    found = []
    for column in sheet.columns:
        cells = [cell for row in sheet.rows if (cell := row.text(column))]
        if sum(is_photo_name(cell) and "://" not in cell for cell in cells) > len(cells) / 2:
            found.append(column)
    return found


def _photo_names(cell: str) -> Iterator[str]:
    if cell.upper() not in ("NA", "N/A", "NULL", "NONE", "-"):
        yield from filter(None, _BETWEEN_PHOTOS.sub("\\1\0", cell).split("\0"))


def _tree_level(
    linked: LinkedSheets, deepest: Sheet, options: TableOptions
) -> tuple[Sheet, list[str]]:
    """The sheet whose rows are trees, and the columns that name them."""
    lineage = linked.lineage(deepest)
    if options.tree_columns:
        columns = list(dict.fromkeys(it for sheet in lineage for it in linked.own_columns(sheet)))
        named = [_required(columns, name, deepest.where) for name in options.tree_columns]
        holders = (next(it for it in lineage if name in linked.own_columns(it)) for name in named)
        return max(holders, key=lineage.index), named
    for sheet in reversed(lineage):
        if column := find_column(linked.own_columns(sheet), TREE_NAMES):
            return sheet, [column]
    if link := linked.links.get(deepest):
        # The parent could be a plot. It is a tree if it has a species, or if the tie says so.
        has_species = find_column(link.parent.columns, [options.label_column or "", *LABEL_NAMES])
        if has_species or column_key(link.child_column).startswith("tree"):
            is_top = link.parent not in linked.links
            row_id = find_column(link.parent.columns, ROW_ID_NAMES) or link.parent_column
            return link.parent, [row_id] if is_top else []
        return deepest, []
    row_id_column = find_column(deepest.columns, ROW_ID_NAMES)
    return deepest, [row_id_column] if row_id_column else []


def _with_plot_if_needed(
    rows: list[Record], columns: list[str], tree_columns: list[str], progress: Progress
) -> list[str]:
    """Trees are often numbered afresh in each plot."""
    if not tree_columns or not (plot := find_column(columns, PLOT_NAMES)):
        return tree_columns
    plots = defaultdict(set)
    for record in rows:
        if record.text(plot):
            plots[record.text(tree_columns[0])].add(record.text(plot))
    if all(len(seen) == 1 for seen in plots.values()):
        return tree_columns
    progress.status(f"Numbers repeat between plots, so a tree is {plot}/{tree_columns[0]}.")
    return [plot, *tree_columns]


def _tree_key(record: Record, columns: list[str]) -> str | None:
    parts = [record.text(column) for column in columns]
    # Escaped, so that plot 1/2 with tree 3 is not plot 1 with tree 2/3.
    escaped = (part.replace("/", "\\/") if len(parts) > 1 else part for part in parts)
    return "/".join(escaped) if all(parts) else None


def _label_column(columns: list[str], named: str | None, table: Path) -> str | None:
    if named:
        return _required(columns, named, table)
    is_result = all(mark in columns for mark in RESULT_MARKS)
    return find_column(columns, ["recorded species"] if is_result else LABEL_NAMES)


def _required(columns: list[str], name: str, where: object) -> str:
    if column := find_column(columns, [name]):
        return column
    raise DataError(f"{where} has no column {name}. Its columns: {some(columns, 20)}.")
