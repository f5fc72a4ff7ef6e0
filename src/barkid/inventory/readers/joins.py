"""Parent and child tables, as ODK, KoBoToolbox and QField export them."""

import glob
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from barkid.errors import DataError
from barkid.inventory.options import TableOptions
from barkid.inventory.readers.headers import Headers
from barkid.inventory.readers.sheets import Row, Sheet, read_sheets
from barkid.text import some

# The child's column and the parent's, in KoBoToolbox and in ODK.
FORM_JOINS = (("_parent_index", "_index"), ("PARENT_KEY", "KEY"))
_UUID_LENGTH = 32
_LONGEST_SHEET_NAME = 31
_LONGEST_HEADER = 1_000_000


@dataclass(frozen=True)
class Link:
    """How the rows of a child sheet belong to those of `parent`."""

    parent: Sheet
    child_column: str
    parent_column: str
    parent_rows: dict[str, Row]

    def parent_of(self, row: Row) -> Row:
        if (key := row.raw(self.child_column)) not in self.parent_rows:
            raise DataError(
                f"{row.where}: no row of {self.parent.where} has {self.parent_column} '{key}'. "
                "Export both tables together."
            )
        return self.parent_rows[key]


class LinkedSheets:
    """All the sheets that were read, and the link from each child to its parent."""

    def __init__(self, sheets: list[Sheet]) -> None:
        self.sheets = sheets
        self.links: dict[Sheet, Link] = {}

    def lineage(self, sheet: Sheet) -> list[Sheet]:
        """The topmost parent first, and `sheet` last."""
        link = self.links.get(sheet)
        return [*self.lineage(link.parent), sheet] if link else [sheet]

    def own_headers(self, sheet: Sheet) -> dict[str, str]:
        """The sheet's `headers`, without those that only tie a child to its parent."""
        if (link := self.links.get(sheet)) is None:
            return sheet.headers
        ties = {link.child_column, "_index", "_parent_table_name", "KEY", "fid"}
        return {
            it: header
            for it, header in sheet.headers.items()
            if it not in ties and not it.startswith("_submission_")
        }

    def with_parents(self, sheet: Sheet, row: Row) -> dict[Sheet, Row]:
        """The row that `row` comes under in each sheet of its lineage, and then itself."""
        link = self.links.get(sheet)
        return (self.with_parents(link.parent, link.parent_of(row)) if link else {}) | {sheet: row}

    def link(self, child: Sheet, parent: Sheet, child_column: str, parent_column: str) -> None:
        rows = {row.raw(parent_column): row for row in parent.rows}
        if len(rows) == len(parent.rows) and child not in self.lineage(parent):
            self.links[child] = Link(parent, child_column, parent_column, rows)


def read_linked(
    table: Path, expected: Iterable[str], has_photos: Callable[[Sheet], bool], options: TableOptions
) -> LinkedSheets:
    """Read `table` and the files that belong to it, and tie each child sheet to its parent."""
    expected, join = [*expected, *(name for pair in FORM_JOINS for name in pair)], options.join

    def read(paths: Iterable[Path]) -> list[Sheet]:
        return [it for path in paths for it in read_sheets(path, expected, options.encoding)]

    sheets = read([table])
    named_children = read([Path(options.child_table)] if options.child_table else [])
    linked = LinkedSheets(sheets + (named_children or read(odk_files(table))))
    for child in linked.sheets:
        is_kobo_repeat = "_parent_index" in child.columns and child.rows
        for parent in _kobo_parent(child, linked.sheets) if is_kobo_repeat else linked.sheets:
            if parent is child or child in linked.links or (named_children and child in sheets):
                continue
            columns = _form_join(child, parent)
            if not columns and has_photos(child):
                columns = _named_join(child, parent, join) if join else _evident_join(child, parent)
            if columns:
                linked.link(child, parent, *columns)
    if (named_children or join) and not linked.links:
        raise DataError(
            f"Could not tie the photos' table to {table}: give --join CHILD_COLUMN=PARENT_COLUMN, "
            "where the parent's column has a different value in every row."
        )
    return linked


def odk_files(table: Path) -> list[Path]:
    """The rest of an ODK export, which is form.csv and a form-group.csv for each repeat group."""

    def header(path: Path) -> list[bytes]:
        with suppress(OSError), path.open("rb") as file:
            return re.findall(rb"\w+", file.readline(_LONGEST_HEADER))
        return []

    if table.suffix.lower() != ".csv" or b"KEY" not in header(table):
        return []
    form = table
    if b"PARENT_KEY" in header(table):
        parents = [it for it in table.parent.glob("*.csv") if table.stem.startswith(f"{it.stem}-")]
        form = min(parents, key=lambda it: len(it.name), default=table)
    groups = sorted(table.parent.glob(f"{glob.escape(form.stem)}-*.csv"))
    files = [form, *(path for path in groups if b"PARENT_KEY" in header(path))]
    return [path for path in files if path != table]


def _kobo_parent(child: Sheet, sheets: list[Sheet]) -> list[Sheet]:
    """Every sheet numbers its rows from 1, so only the parent's name can tell which it is."""
    name = child.rows[0].raw("_parent_table_name")

    def is_named(sheet: Sheet) -> bool:
        # Excel bars some characters and takes only 31, so KoBoToolbox cuts the name and adds ...
        start, cut = re.subn(r"\.\.\.( \(\d+\))?$", "", sheet.name)
        own, wanted = (re.sub(r"[\W_]", "_", it) for it in (start, name))
        return wanted.startswith(own) if cut or len(own) == _LONGEST_SHEET_NAME else own == wanted

    possible = [it for it in sheets if it is not child and "_index" in it.columns]
    named = list(filter(is_named, possible)) or possible
    if named[1:]:
        raise DataError(
            f"{child.where} belongs under '{name}', which could be any of the sheets "
            f"{some(it.name for it in named)}. Give that sheet a short name, and write it in "
            "the column _parent_table_name."
        )
    return named


def _values(sheet: Sheet, column: str) -> set[str]:
    return {row.raw(column) for row in sheet.rows}


def _form_join(child: Sheet, parent: Sheet) -> tuple[str, str] | None:
    kobo, odk = FORM_JOINS
    if kobo[0] in child.columns and kobo[1] in parent.columns:
        return kobo
    if odk[0] in child.columns and odk[1] in parent.columns:
        return odk if _values(child, odk[0]) & _values(parent, odk[1]) else None
    return None


def _named_join(child: Sheet, parent: Sheet, join: str) -> tuple[str, str] | None:
    child_name, _, parent_name = join.partition("=")
    child_column = Headers.of(child).find(child_name)
    parent_column = Headers.of(parent).find(parent_name or child_name)
    return (child_column, parent_column) if child_column and parent_column else None


def _evident_join(child: Sheet, parent: Sheet) -> tuple[str, str] | None:
    """Small numbers match by chance, so only UUIDs or a shared tree column count."""
    for child_column in child.columns:
        keys = _values(child, child_column)
        are_uuids = all(len(key) >= _UUID_LENGTH for key in keys)
        for parent_column in parent.columns:
            both_name_trees = child_column.lower() == parent_column.lower() and (
                child_column.lower().startswith("tree")
            )
            if (are_uuids or both_name_trees) and keys <= _values(parent, parent_column):
                return child_column, parent_column
    return None
