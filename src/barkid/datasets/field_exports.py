"""The field app's exports, zipped or not, as one table. docs/field-app.md has the format."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from barkid.datasets.records import Record, Records
from barkid.datasets.tables import Row, Sheet, check_size, csv_sheet
from barkid.errors import DataError
from barkid.photos.archive import find_member, is_file, open_archive
from barkid.photos.finder import Photo, absolute, find_photos, is_hidden
from barkid.progress import Progress
from barkid.text import count

TABLE_START = "barkid-trees"
FORMAT = 1
_BOOKKEEPING = ("path", "format", "revision", "deleted")
_FIRST_NAME_IN_A_ZIP = 30


def find_exports(paths: Iterable[Path]) -> list[Path]:
    """The table of each export that is one of `paths`, or lies anywhere under one."""
    files = (file for path in paths for file in _zips_and_tables(path))
    return list({absolute(table): table for file in files for table in _tables_of(file)}.values())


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
        Record(sheet.at(row), _photos(row, [table, *tables]), tree, "", row.cells)
        for tree, (_, table, sheet, rows) in latest.items()
        for row in rows
        if not row.text("deleted")
    ]
    if not records:
        raise DataError(f"{tables[0].parent} holds no trees.")
    trees = len({record.tree for record in records})
    progress.status(f"Read {count(trees, 'tree')} from {count(len(tables), 'field export')}.")
    return Records(
        records, {Sheet(TABLE_START, str(tables[0]), list(columns), []): list(columns)}, ["tree"]
    )


def holders(tables: Sequence[Path]) -> set[Path]:
    """The zip or the folder that each table is in."""
    return {next(filter(os.path.exists, absolute(table).parents)) for table in tables}


def photos_beside(tables: Sequence[Path], roots: Sequence[Path]) -> list[Photo]:
    """Under `roots`, but part of no export."""
    taken = {absolute(it) for table in tables for it in (table, table.parent / "photos")}
    taken |= set(filter(Path.is_file, holders(tables)))
    found = ((photo, absolute(photo.path)) for photo in find_photos(roots))
    return [photo for photo, path in found if taken.isdisjoint([path, *path.parents])]


def _is_table(name: str) -> bool:
    return name.startswith(TABLE_START) and name.endswith(".csv")


def _zips_and_tables(path: Path) -> Iterator[Path]:
    def is_wanted(name: str) -> bool:
        return _is_table(name) or name.lower().endswith(".zip")

    if is_wanted(path.name) and path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        yield from (
            Path(folder, it) for it in sorted(filter(is_wanted, names)) if not is_hidden(it)
        )


def _tables_of(file: Path) -> list[Path]:
    if _is_table(file.name):
        return [file]
    try:
        names = open_archive(file).namelist() if file.is_file() else []
    except zipfile.BadZipFile as error:
        with file.open("rb") as opened:  # A messaging app may have renamed it.
            start = opened.read(200)[_FIRST_NAME_IN_A_ZIP:]
        if file.name.startswith("barkid-") or start.startswith(TABLE_START.encode()):
            raise DataError(f"{file} is damaged or cut short: copy or export it again.") from error
        return []
    return [file / name for name in names if _is_table(PurePosixPath(name).name)]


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


def _photos(row: Row, tables: Sequence[Path]) -> list[Photo]:
    """From the row's own export, which comes first, or else from any that still has the photo."""
    if not (name := row.text("path")):
        return []
    found = next(filter(is_file, (table.parent / name for table in tables)), None)
    return [
        Photo(str(found)) if found else Photo(str(tables[0].parent / name), "the photo is missing")
    ]
