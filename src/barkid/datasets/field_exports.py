"""The field app's exports, zipped or not, as one table. docs/field-app.md has the format."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from barkid.datasets.records import Record, Records
from barkid.datasets.tables import Row, Sheet, check_size, csv_sheet
from barkid.errors import DataError
from barkid.photos.archive import find_member, is_file, open_archive
from barkid.photos.finder import Found, absolute, find_photos, is_hidden
from barkid.progress import Progress
from barkid.text import count, natural_order

TABLE = "barkid-trees.csv"
FORMAT = 1
_BOOKKEEPING = ("path", "format", "revision", "deleted")


def find_exports(paths: Iterable[Path]) -> list[Path]:
    """The table of each export that is one of `paths`, or lies directly in one."""
    tables: dict[Path, Path] = {}
    for path in paths:
        candidates = [path]
        if os.path.isdir(path) and os.access(path, os.R_OK):  # noqa: PTH112
            with os.scandir(path) as entries:
                names = [
                    it.name for it in entries if it.name.lower().endswith(".zip") or it.is_dir()
                ]
            candidates += [
                path / it for it in sorted(names, key=natural_order) if not is_hidden(it)
            ]
        tables |= {absolute(table): table for it in candidates for table in _tables_of(it)}
    return list(tables.values())


def read_exports(tables: Sequence[Path], progress: Progress) -> Records:
    """Each tree as its latest revision has it."""
    latest: dict[str, tuple[int, Path, Sheet, list[Row]]] = {}
    columns: dict[str, None] = {}
    for table in tables:
        sheet = _read(table)
        columns |= dict.fromkeys(it for it in sheet.columns if it not in _BOOKKEEPING)
        for row in sheet.rows:
            tree, revision = row.text("tree"), _revision(sheet, row)
            if tree not in latest or revision > latest[tree][0]:
                latest[tree] = revision, table, sheet, []
            if latest[tree][2] is sheet:
                latest[tree][3].append(row)
    records = [
        Record(sheet.at(row), _photos(table, row), tree, "", row.cells)
        for tree, (_, table, sheet, rows) in latest.items()
        for row in rows
        if not row.text("deleted")
    ]
    if not records:
        raise DataError(f"{tables[0].parent} holds no trees.")
    trees = len({record.tree for record in records})
    progress.status(f"Read {count(trees, 'tree')} from {count(len(tables), 'field export')}.")
    return Records(
        records, {Sheet(TABLE, str(tables[0]), list(columns), []): list(columns)}, ["tree"]
    )


def holders(tables: Sequence[Path]) -> set[Path]:
    """The zip or the folder that each table is in."""
    return {next(filter(os.path.exists, absolute(table).parents)) for table in tables}


def photos_beside(tables: Sequence[Path], roots: Sequence[Path]) -> list[Found]:
    """Under `roots`, but part of no export."""
    taken = holders(tables) | set(map(absolute, tables))
    found = ((photo, absolute(photo.path)) for photo in find_photos(roots))
    return [photo for photo, path in found if taken.isdisjoint([path, *path.parents])]


def _tables_of(path: Path) -> list[Path]:
    if path.name == TABLE:
        return [path]
    if not path.name.lower().endswith(".zip") or not path.is_file():
        return [path / TABLE] if is_file(path / TABLE) else []
    try:
        names = open_archive(path).namelist()
    except (OSError, zipfile.BadZipFile) as error:
        if not path.name.startswith("barkid-"):
            return []
        raise DataError(f"{path} is damaged or cut short: copy or export it again.") from error
    return [path / name for name in names if PurePosixPath(name).name == TABLE]


def _read(table: Path) -> Sheet:
    try:
        member = find_member(table)
        check_size(table, member[1].file_size if member else table.stat().st_size)
        content = member[0].read(member[1]) if member else table.read_bytes()
    except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise DataError(f"Could not read {table} ({error}): copy or export it again.") from error
    return csv_sheet(table, content, ["tree", *_BOOKKEEPING])


def _revision(sheet: Sheet, row: Row) -> int:
    numbers = [row.text(name) for name in ("format", "revision")]
    if not (row.text("tree") and all(number.isdecimal() for number in numbers)):
        raise DataError(f"{sheet.at(row)}: the app's tree, format and revision must be filled in.")
    if int(numbers[0]) > FORMAT:
        raise DataError(f"{sheet.where} is from a newer app: upgrade barkid.")
    return int(numbers[1])


def _photos(table: Path, row: Row) -> list[Found]:
    if not row.text("path"):
        return []
    path = table.parent / row.text("path")
    return [Found(str(path), None if is_file(path) else "the photo is missing")]
