"""Which sheets and columns of a table hold photos, and which sheet's rows are trees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from barkid.datasets.linked_tables import LinkedSheets, read_linked
from barkid.datasets.tables import Sheet, column_key
from barkid.errors import DataError
from barkid.files import PathLike
from barkid.photos.finder import is_photo_name
from barkid.text import some

TREE_NAMES = ("tree", "tree id", "tree no", "tree number", "tree tag")
LABEL_NAMES = ("label", "recorded species", "species", "species name", "scientific name", "class")
ROW_ID_NAMES = ("_uuid", "KEY", "instanceID", "uuid", "fid")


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


@dataclass(frozen=True)
class Layout:
    linked: LinkedSheets
    tree_sheet: Sheet
    tree_columns: list[str]
    """Empty if nothing names the trees."""
    photo_columns: dict[Sheet, list[str]]
    """Of the tree sheet, which may have none, and of the sheets below it."""


def read_layout(table: Path, options: TableOptions) -> Layout:
    named = [*options.photo_columns, *options.tree_columns, options.label_column or "label"]
    linked = read_linked(
        table,
        ["path", "photo", "photos", "split", *TREE_NAMES, *LABEL_NAMES, *ROW_ID_NAMES, *named],
        lambda sheet: bool(_photo_columns(sheet, options)),
        Path(options.child_table) if options.child_table else None,
        options.join,
    )
    photo_columns = _photo_sheets(table, linked, options)
    deepest = max(photo_columns, key=lambda sheet: len(linked.lineage(sheet)))
    tree_sheet, tree_columns = _tree_level(linked, deepest, options)
    # A plot's own photos say nothing about its trees.
    below = {
        sheet: it for sheet, it in photo_columns.items() if tree_sheet in linked.lineage(sheet)
    }
    return Layout(linked, tree_sheet, tree_columns, {tree_sheet: [], **below})


def no_such_column(name: str, sheets: Sequence[Sheet]) -> DataError:
    columns = (column for sheet in sheets for column in sheet.columns)
    return DataError(f"{sheets[0].where} has no column {name}. Its columns: {some(columns, 20)}.")


def _photo_sheets(
    table: Path, linked: LinkedSheets, options: TableOptions
) -> dict[Sheet, list[str]]:
    if options.sheet and options.sheet not in (names := [it.name for it in linked.sheets]):
        raise DataError(f"{table} has no sheet {options.sheet}. It has: {some(names, 20)}.")
    for name in options.photo_columns:
        if not any(sheet.find([name]) for sheet in linked.sheets):
            raise no_such_column(name, linked.sheets)
    found = {
        sheet: columns
        for sheet in linked.sheets
        if options.sheet in (None, *(each.name for each in linked.lineage(sheet)))
        and (columns := _photo_columns(sheet, options))
    }
    if not found:
        all_columns = (column for sheet in linked.sheets for column in sheet.columns)
        raise DataError(
            f"{table} has no column of photos: name one `path`, or give --photo-column. "
            f"Its columns: {some(all_columns, 20)}. If the photos are in a second table, give "
            "--child-table; from KoBoToolbox, export xlsx, since its CSV omits repeat groups."
        )
    if len(roots := {linked.lineage(sheet)[0].name for sheet in found}) > 1:
        raise DataError(f"{table} has photos in sheets {some(sorted(roots))}: choose with --sheet.")
    if not any(sheet.rows for sheet in found):
        raise DataError(f"{table} has a header but no rows.")
    return found


def _photo_columns(sheet: Sheet, options: TableOptions) -> list[str]:
    if options.photo_columns:
        return [column for name in options.photo_columns if (column := sheet.find([name]))]
    if paths := [it for it in sheet.columns if re.fullmatch(r"path\d*", column_key(it))]:
        return paths
    # A burst is named after its first photo.
    tree_keys = set(map(column_key, [*TREE_NAMES, *options.tree_columns]))
    found = []
    for column in sheet.columns:
        cells = [cell for row in sheet.rows if (cell := row.text(column))]
        photos = sum(is_photo_name(cell) and "://" not in cell for cell in cells)
        if photos > len(cells) / 2 and column_key(column) not in tree_keys:
            found.append(column)
    return found


def _tree_level(
    linked: LinkedSheets, deepest: Sheet, options: TableOptions
) -> tuple[Sheet, list[str]]:
    upwards = linked.lineage(deepest)[::-1]

    def locate(names: Sequence[str]) -> tuple[Sheet, str] | None:
        found = ((sheet, sheet.find(names, linked.own_columns(sheet))) for sheet in upwards)
        return next(((sheet, column) for sheet, column in found if column), None)

    if options.tree_columns:
        places = []
        for name in options.tree_columns:
            if not (place := locate([name])):
                raise no_such_column(name, upwards)
            places.append(place)
        return min((sheet for sheet, _ in places), key=upwards.index), [it for _, it in places]
    if place := locate(TREE_NAMES):
        return place[0], [place[1]]
    sheet, tie = deepest, None
    if link := linked.links.get(deepest):
        # The parent could be a plot. It is a tree if it has the species, or if the tie says so.
        species = locate([options.label_column] if options.label_column else LABEL_NAMES)
        has_species = species is not None and species[0] is link.parent
        if not (has_species or column_key(link.child_column).startswith("tree")):
            return deepest, []
        sheet, tie = link.parent, link.parent_column
    row_id = None if sheet in linked.links else sheet.find(ROW_ID_NAMES) or tie
    return sheet, [row_id] if row_id else []
