"""Parent and child tables, as ODK, KoBoToolbox and QField export them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.frames import as_tables
from barkid.inventory.options import TableOptions
from barkid.inventory.readers.headers import Headers
from barkid.inventory.readers.sheets import Row, Sheet, read_sheets
from barkid.text import some

FORM_JOINS = {"_parent_index": "_index", "PARENT_KEY": "KEY", "ParentGlobalID": "GlobalID"}
"""A repeat group's column, and its parent's, in KoBoToolbox, ODK and Survey123."""
_UUID_LENGTH = 32
_LONGEST_SHEET_NAME = 31
_HEADER_WITHIN_BYTES = 100_000


@dataclass(frozen=True)
class Link:
    """How the rows of a child sheet belong to those of `parent`."""

    parent: Sheet
    child_column: str
    parent_column: str
    parent_rows: dict[str, Row]

    def parent_of(self, row: Row) -> Row:
        """The row that a row of the child comes under."""
        if (key := _key(row, self.child_column)) not in self.parent_rows:
            raise DataError(
                f"{row.where}: no row of {self.parent.where} has {self.parent_column} "
                f"'{row.raw(self.child_column)}'. Export both tables together."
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
        """Tie the sheets, unless the parent's column repeats a value or it would make a ring."""
        rows = {_key(row, parent_column): row for row in parent.rows}
        if len(rows) == len(parent.rows) and child not in self.lineage(parent):
            self.links[child] = Link(parent, child_column, parent_column, rows)


def read_linked(
    table: PathLike,
    expected: Iterable[str],
    has_photos: Callable[[Sheet], bool],
    options: TableOptions,
) -> LinkedSheets:
    """Read `table` and the files that belong to it, and tie each child sheet to its parent."""
    expected, join = [*expected, *FORM_JOINS, *FORM_JOINS.values()], options.join

    def read(paths: Iterable[PathLike]) -> list[Sheet]:
        return [it for path in paths for it in read_sheets(path, expected, options.encoding)]

    sheets = read([table])
    named_children = read(as_tables(options.child_table))
    linked = LinkedSheets(sheets + (named_children or read(odk_files(Path(table)))))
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
    _refuse_orphans(linked)
    if (named_children or join) and not linked.links:
        raise DataError(
            f"Could not tie the photos' table to {table}: give --join CHILD_COLUMN=PARENT_COLUMN, "
            "where the parent's column has a different value in every row."
        )
    return linked


def parent_key_column(sheet: Sheet) -> str | None:
    """The column that shows the sheet to be a form's repeat group."""
    return next((it for it in FORM_JOINS if it in sheet.headers), None)


def _refuse_orphans(linked: LinkedSheets) -> None:
    """A repeat group without its form would lose its plots, and keep its rejected rows."""
    forms = [it for it in linked.sheets if not parent_key_column(it)]
    for child in linked.sheets:
        if child.rows and child not in linked.links and (column := parent_key_column(child)):
            key = FORM_JOINS[column]
            if form := next((it for it in forms if key in it.headers), None):
                raise DataError(
                    f"{child.where} does not fit {form.where}: each {column} must be the {key} of "
                    "exactly one row. Export both tables together."
                )


def odk_files(table: Path) -> list[Path]:
    """The rest of an ODK export, which is form.csv and a form-group.csv for each repeat group."""

    def keys_in(path: Path) -> set[bytes]:
        with suppress(OSError), path.open("rb") as file:
            return set(re.findall(rb"\b(?:PARENT_)?KEY\b", file.read(_HEADER_WITHIN_BYTES)))
        return set()

    if table.suffix.lower() != ".csv" or not keys_in(table):
        return []
    keys = {path: keys_in(path) for path in sorted({table, *table.parent.glob("*.csv")})}
    forms = [path for path, own in keys.items() if own == {b"KEY"}]

    def form_of(path: Path) -> Path:
        """trees-2026-stem.csv belongs to trees-2026.csv, although trees.csv may be there too."""
        is_group = b"PARENT_KEY" in keys[path]
        above = [it for it in forms if is_group and path.stem.startswith(f"{it.stem}-")]
        return max(above, key=lambda it: len(it.stem), default=path)

    form = form_of(table)
    groups = [path for path in keys if path != form and form_of(path) == form]
    return [path for path in (form, *groups) if path != table]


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
    return {_key(row, column) for row in sheet.rows}


def _key(row: Row, column: str) -> str:
    """GIS programs write one UUID in either case, and with or without braces."""
    text = row.raw(column)
    return text.strip("{}").lower() if len(text) >= _UUID_LENGTH else text


def _form_join(child: Sheet, parent: Sheet) -> tuple[str, str] | None:
    column = parent_key_column(child)
    if not column or (key := FORM_JOINS[column]) not in parent.headers:
        return None
    # `_kobo_parent` has chosen the parent already. Other forms' keys are unique to one sheet.
    is_parent = key == "_index" or _values(child, column) & _values(parent, key)
    return (column, key) if is_parent else None


def _named_join(child: Sheet, parent: Sheet, join: str) -> tuple[str, str] | None:
    child_name, _, parent_name = join.partition("=")
    child_column = Headers.of(child).find(child_name)
    parent_column = Headers.of(parent).find(parent_name or child_name)
    return (child_column, parent_column) if child_column and parent_column else None


def _evident_join(child: Sheet, parent: Sheet) -> tuple[str, str] | None:
    """Small numbers match by chance, so only UUIDs or a shared tree column count."""
    for child_column in child.columns:
        are_uuids = all(len(_key(row, child_column)) >= _UUID_LENGTH for row in child.rows)
        for parent_column in parent.columns:
            both_name_trees = child_column.lower() == parent_column.lower() and (
                child_column.lower().startswith("tree")
            )
            is_key = are_uuids or both_name_trees
            if is_key and _values(child, child_column) <= _values(parent, parent_column):
                return child_column, parent_column
    return None
