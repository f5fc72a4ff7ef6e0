"""The field app's exports, zipped or not, as one inventory. docs/field-app.md has the format."""

import os
import uuid
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from barkid.errors import DataError
from barkid.inventory.identity import TreeRows
from barkid.inventory.options import Purpose
from barkid.inventory.readers.assembly import Roles, assemble
from barkid.inventory.readers.coordinates import Coordinates
from barkid.inventory.readers.headers import ACCURACY, CONFIRMED, Headers
from barkid.inventory.readers.sheets import Row, Sheet, check_size, csv_sheet
from barkid.inventory.trees import Inventory
from barkid.photos.archive import find_member, is_file, open_archive
from barkid.photos.finder import MISSING, Listing, absolute
from barkid.photos.photo import Photo
from barkid.progress import Progress
from barkid.text import count, some

TABLE_START = "barkid-trees"
FORMAT = 1
_BOOKKEEPING = ("path", "format", "revision", "deleted")
_FIRST_NAME_IN_A_ZIP = 30


@dataclass
class _Record:
    """One tree as one export has it."""

    revision: int
    table: Path
    rows: list[Row]

    @property
    def is_deleted(self) -> bool:
        return bool(self.rows[0].text("deleted"))

    @property
    def photos(self) -> set[str]:
        return {row.text("path") for row in self.rows} - {""}


@dataclass(frozen=True, order=True)
class Revision:
    """How far the app has taken a tree. Each change raises the number."""

    number: int
    is_deleted: bool


def latest_revisions(tables: Iterable[Path]) -> dict[str, Revision]:
    """By tree, the deleted ones too. The studio needs them, since it takes exports one by one."""
    latest: dict[str, Revision] = {}
    for sheet in map(_read, tables):
        for row in sheet.rows:
            revision = Revision(_revision(sheet, row), bool(row.text("deleted")))
            latest[row.raw("tree")] = max(revision, latest.get(row.raw("tree"), revision))
    return latest


def find_exports(listing: Listing) -> list[Path]:
    """The table of each export among a listing's files."""
    named = (it.path for it in listing.photos if may_be_export(it.path))
    files = [*map(Path, named), *(it for it in listing.other_files if may_be_export(str(it)))]
    return [table for file in files if file.is_file() for table in _tables_of(file)]


def take_exports(
    listing: Listing, more: Sequence[Path], purpose: Purpose, progress: Progress
) -> tuple[Inventory, Listing]:
    """The trees of the listing's exports and of the tables in `more`, and the listing's rest."""
    tables = list({absolute(it): it for it in (*find_exports(listing), *more)}.values())
    if not tables:
        return Inventory([]), listing
    # The zip or the folder that each table is in.
    holders = {next(filter(os.path.exists, absolute(table).parents)) for table in tables}
    files = [*tables, *filter(Path.is_file, holders)]
    taken = {*map(absolute, files), *(absolute(table.parent / "photos") for table in tables)}

    def is_free(path: Path | str) -> bool:
        whole = absolute(path)
        return taken.isdisjoint([whole, *whole.parents])

    rest = Listing(
        [photo for photo in listing.photos if is_free(photo.path)],
        list(filter(is_free, listing.other_files)),
        list(filter(is_free, listing.empty_folders)),
        listing.repeated_links,
    )
    return replace(_read_exports(tables, purpose, progress), files=files), rest


def photos_in_zips(listing: Listing) -> list[Photo]:
    """Every file in the listing's zipped exports, for a table that names them."""
    members = filter(None, map(find_member, find_exports(listing)))
    archives = {str(archive.filename): archive for archive, _ in members}
    return [
        Photo(str(Path(file, it)))
        for file, archive in archives.items()
        for it in archive.namelist()
    ]


def _read_exports(tables: Sequence[Path], purpose: Purpose, progress: Progress) -> Inventory:
    # An app of barkid 0.1 could give one UUID to two trees. Each was entered at its own time.
    versions: dict[str, dict[str, list[_Record]]] = defaultdict(lambda: defaultdict(list))
    columns: dict[str, None] = {}
    for table in tables:
        sheet, own = _read(table), dict[tuple[str, str, int], list[Row]]()
        columns |= dict.fromkeys(it for it in sheet.columns if it not in _BOOKKEEPING)
        for row in sheet.rows:
            own.setdefault(
                (row.raw("tree"), row.raw("entered_at"), _revision(sheet, row)), []
            ).append(row)
        for (tree, entered_at, revision), rows in own.items():
            versions[tree][entered_at].append(_Record(revision, table, rows))

    trees, shared, deleted = [], [], 0
    for tree, entries in versions.items():
        records = [it for each in _by_tree(entries) for it in _latest(each, progress)]
        deleted += sum(record.is_deleted for record in records)
        shared += [tree] * (len(records) > 1)
        for number, record in enumerate(records):
            name = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{tree} {number}")) if number else tree
            rows = [
                _with_photo(row, [record.table, *tables])
                for row in record.rows
                if not row.text("deleted")
            ]
            trees += [TreeRows(name, [], rows)] * bool(rows)
    if shared:
        progress.notice(
            f"The app gave one UUID to different trees: {some(shared)}. All are kept, and the "
            "later ones have new UUIDs."
        )
    if deleted:
        progress.notice(f"Left out {count(deleted, 'tree')} that someone deleted on the phone.")
    if not trees:
        raise DataError(f"{tables[0].parent} holds no trees.")
    progress.status(f"Read {count(len(trees), 'tree')} from {count(len(tables), 'field export')}.")
    position = Coordinates(("latitude", "longitude"), ACCURACY)
    roles = Roles(
        tree=["tree"],
        confirmed=CONFIRMED,
        position=position if purpose == Purpose.SURVEY else None,
        date="date",
    )
    return assemble(
        trees, Headers(str(tables[0]), [{it: it for it in columns}]), roles, None, progress
    )


def _by_tree(entries: dict[str, list[_Record]]) -> list[list[_Record]]:
    """The records of one UUID, by when they were entered. barkid 0.1 reset that on deleting."""
    trees: list[list[_Record]] = []
    for _, records in sorted(entries.items()):
        if trees and all(record.is_deleted for record in records):
            trees[-1] += records
        else:
            trees.append(records)
    return trees


def _latest(records: list[_Record], progress: Progress) -> list[_Record]:
    """The highest revision, or several if trees with no photo in common both claim it."""
    top = max(record.revision for record in records)
    rivals = sorted((it for it in records if it.revision == top), key=lambda it: sorted(it.photos))
    kept = rivals[:1]
    for record in rivals[1:]:
        if record.photos and all(it.photos and it.photos.isdisjoint(record.photos) for it in kept):
            kept.append(record)
        elif record.rows[0].text(CONFIRMED) != kept[-1].rows[0].text(CONFIRMED):
            progress.notice(
                f"{kept[-1].table} and {record.table} confirm tree {record.rows[0].raw('tree')} "
                "differently at one revision. The first is followed."
            )
    return kept


def may_be_export(path: str) -> bool:
    """By its name alone."""
    return path.lower().endswith(".zip") or (path.endswith(".csv") and _is_table(Path(path).name))


def _is_table(name: str) -> bool:
    return name.startswith(TABLE_START) and name.endswith(".csv")


def _tables_of(file: Path) -> list[Path]:
    if _is_table(file.name):
        return [file]
    try:
        names = open_archive(file).namelist()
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
    sheet = csv_sheet(table, content, ["tree", *_BOOKKEEPING])
    if missing := [it for it in ("tree", *_BOOKKEEPING, CONFIRMED) if it not in sheet.columns]:
        raise DataError(f"{table} lacks the app's columns {some(missing)}: export it again.")
    return sheet


def _revision(sheet: Sheet, row: Row) -> int:
    numbers = [row.text(name) for name in ("format", "revision")]
    if not (row.raw("tree") and all(number.isdecimal() for number in numbers)):
        raise DataError(f"{row.where}: the app's tree, format and revision must be filled in.")
    if int(numbers[0]) > FORMAT:
        raise DataError(f"{sheet.where} is from a newer app: upgrade barkid.")
    return int(numbers[1])


def _with_photo(row: Row, tables: Iterable[Path]) -> Row:
    """From the row's own export, which comes first, or else from any that still has the photo."""
    if not (name := row.raw("path")):
        return row
    places = (table.parent / name for table in tables)
    own = next(places)
    found = own if is_file(own) else next(filter(is_file, places), None)
    return replace(row, photos=(Photo(str(found or own), error=None if found else MISSING),))
