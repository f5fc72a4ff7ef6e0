"""Which sheets and columns of a table hold photos, and which sheet's rows are trees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.options import TableOptions
from barkid.inventory.readers.headers import (
    CONFIRMED,
    LAST_RESORT_SPECIES_NAMES,
    SPECIES_NAMES,
    TREE_NAMES,
    Headers,
    diameter_header,
    group_alike,
    is_measure,
)
from barkid.inventory.readers.joins import FORM_JOINS, LinkedSheets, parent_key_column, read_linked
from barkid.inventory.readers.photo_columns import (
    PhotoSpan,
    file_columns,
    named_photo_columns,
    number_columns,
    photo_span,
)
from barkid.inventory.readers.photo_ranges import looks_like_a_range
from barkid.inventory.readers.sheets import Sheet, column_key, filled_cells
from barkid.inventory.readers.sources import (
    BARKID,
    KOBO,
    ODK,
    OTHER_TABLE,
    SURVEY123,
    Source,
    recognise,
)
from barkid.text import some

_EXPECTED = [
    *("path", "photo", "photos", "split", "_uuid", "instanceID", "uuid", "fid", "GlobalID"),
    *("image_url", CONFIRMED, *TREE_NAMES, *SPECIES_NAMES, *LAST_RESORT_SPECIES_NAMES),
    *("first photo", "plot", "dbh", "dbh cm", "dbh (cm)"),
]
_CELLS_ASKED = 500
_OF_ANOTHER_TABLE = re.compile(r"(tree|parent)(fk|fid|id|key|index|nr|code|ref|(uu|gu|global)id)")
_OF_TREES = re.compile(r"(?<![a-z])trees?(_\d+)?$", re.IGNORECASE)


class NoPhotoColumnError(DataError):
    """The table names no photos. `read_tally_sheet` can still read its trees."""


@dataclass(frozen=True)
class Layout:
    """How a table's sheets make up trees and photos."""

    source: Source
    linked: LinkedSheets
    tree_sheet: Sheet
    tree_columns: list[str]
    """Those that name a tree. If there are none, `rows_are_trees` says whether anything does."""
    rows_are_trees: bool
    photo_columns: dict[Sheet, list[str]]
    """Of the tree sheet and of the sheets of photos or stems below it. A sheet may have none."""
    span: PhotoSpan | None

    @property
    def is_written_by_hand(self) -> bool:
        """Whether it is one sheet that no program made, and so may have totals or gaps to fill."""
        is_alone = self.tree_sheet not in self.linked.links and len(self.photo_columns) == 1
        return is_alone and self.source is OTHER_TABLE

    @property
    def other_sheets(self) -> list[Sheet]:
        """Those of a workbook that nothing ties to the trees."""
        top = self.linked.lineage(self.tree_sheet)[0]
        return [it for it in self.linked.sheets if self.linked.lineage(it)[0] is not top]


def read_layout(table: PathLike, options: TableOptions, *, needs_photos: bool = True) -> Layout:
    """Read `table` with any that belong to it, and find its trees and photos."""

    def has_photos(sheet: Sheet) -> bool:
        return bool(file_columns(sheet, options) or number_columns(sheet, options))

    linked = read_linked(table, expected_headers(options), has_photos, options)
    photo_columns = _photo_sheets(table, linked, options, needs_photos=needs_photos)
    deepest = max(photo_columns, key=lambda sheet: (len(linked.lineage(sheet)), sheet.name))
    source = recognise(linked.lineage(deepest))
    span = photo_span(deepest, photo_columns[deepest], options)
    sheet, columns = _named_trees(linked, deepest, source, options) or (None, [])
    has_several_photos = bool(
        span or photo_columns[deepest][1:] or _has_ranges(deepest, photo_columns[deepest])
    )
    sheet = sheet or _unnamed_trees(linked, deepest, source, options, has_several_photos)
    tree_sheet = sheet or deepest
    # A plot's own photos say nothing about its trees.
    below = {it: own for it, own in photo_columns.items() if tree_sheet in linked.lineage(it)}
    of_stems = [
        it
        for it in linked.sheets
        if tree_sheet in linked.lineage(it) and _has_diameters(it, options)
    ]
    read: dict[Sheet, list[str]] = {it: [] for it in (tree_sheet, *of_stems)}
    return Layout(source, linked, tree_sheet, columns, bool(sheet), read | below, span)


def expected_headers(options: TableOptions) -> list[str]:
    """Those that tell a table's header from the titles above it."""
    return [*_EXPECTED, *options.named_columns]


def _has_diameters(sheet: Sheet, options: TableOptions) -> bool:
    named = Headers.of(sheet).matching([*options.diameter_columns, *options.girth_columns])
    return bool(named) or any(diameter_header(it).is_known for it in sheet.headers.values())


def _has_ranges(sheet: Sheet, columns: Sequence[str]) -> bool:
    cells = [cell for column in columns for cell in filled_cells(column, sheet.rows)]
    sample = cells[:: len(cells) // _CELLS_ASKED + 1]
    return sum(map(looks_like_a_range, sample)) > len(sample) / 2


def _headers(linked: LinkedSheets, sheets: Sequence[Sheet]) -> Headers:
    return Headers(sheets[0].where, list(map(linked.own_headers, sheets)))


def _photo_sheets(
    table: PathLike, linked: LinkedSheets, options: TableOptions, *, needs_photos: bool
) -> dict[Sheet, list[str]]:
    if options.sheet and options.sheet not in (names := [it.name for it in linked.sheets]):
        raise DataError(f"{table} has no sheet {options.sheet}. It has: {some(names, 20)}.")
    everything = _headers(linked, linked.sheets)
    for name in named_photo_columns(options):
        everything.require(name)
    allowed = [
        sheet
        for sheet in linked.sheets
        if options.sheet in (None, *(each.name for each in linked.lineage(sheet)))
    ]
    found = {it: own for it in allowed if (own := file_columns(it, options))}
    found = found or {it: own for it in allowed if (own := number_columns(it, options))}
    if not (found or needs_photos):
        found = {sheet: [] for sheet in _of_trees(allowed, options) or allowed}
    if not found:
        if blank := everything.matching(["photos"]):
            raise NoPhotoColumnError(f"{table} names no photo: its column {blank[0]} is empty.")
        raise NoPhotoColumnError(
            f"{table} has no column of photos: name one `photos`, or give --photo-column. "
            f"Its columns: {some(everything.columns, 20)}. If the photos are in a second table, "
            "give --child-table; from KoBoToolbox, export xlsx, since its CSV omits repeat groups."
        )
    if len(roots := {linked.lineage(sheet)[0].name for sheet in found}) > 1:
        raise DataError(
            f"{table} has {'photos' if needs_photos else 'trees'} in sheets {some(sorted(roots))}: "
            "choose with --sheet."
        )
    if not any(sheet.rows for sheet in found):
        raise DataError(f"{table} has a header but no rows.")
    return found


def _of_trees(sheets: Sequence[Sheet], options: TableOptions) -> list[Sheet]:
    """Those with a column of trees or, failing that, of diameters."""
    names = [*TREE_NAMES, *options.tree_columns[-1:]]
    numbered = [sheet for sheet in sheets if Headers.of(sheet).matching(names)]
    return numbered or [sheet for sheet in sheets if _has_diameters(sheet, options)]


def _named_trees(
    linked: LinkedSheets, deepest: Sheet, source: Source, options: TableOptions
) -> tuple[Sheet, list[str]] | None:
    """The lowest sheet with a column that names trees, and the columns."""
    upwards = linked.lineage(deepest)[::-1]
    if not options.tree_columns:
        for sheet in upwards:
            headers = _headers(linked, [sheet])
            # In barkid's results, `tree no` is only the part of `tree` that the user wrote.
            names = ["tree"] if source is BARKID and "tree" in sheet.headers else TREE_NAMES
            if column := headers.choose(names, sheet.rows, "tree", "--tree-column", group_alike):
                return sheet, [column]
        return None
    # A form's own keys name a row of the lowest sheet, or the row above it.
    keys = dict.fromkeys(FORM_JOINS.values(), 0) | dict.fromkeys(FORM_JOINS, 1)
    is_form = source in (ODK, KOBO, SURVEY123) and bool(upwards[1:])
    places = []
    for name in options.tree_columns:
        if is_form and name in keys and name in deepest.columns:
            places.append((upwards[keys[name]], name))
        else:
            column = _headers(linked, upwards).require(name)
            places.append((next(it for it in upwards if column in linked.own_headers(it)), column))
    sheet = min((sheet for sheet, _ in places), key=upwards.index)
    is_by_key = any(it is sheet and name in keys for it, name in places) and (
        is_form or (source in (ODK, KOBO) and not parent_key_column(sheet))
    )
    return sheet, [] if is_by_key else [column for _, column in places]


def _unnamed_trees(
    linked: LinkedSheets,
    deepest: Sheet,
    source: Source,
    options: TableOptions,
    has_several_photos: bool,
) -> Sheet | None:
    """The sheet whose rows are trees although no column names them, if that is plain."""
    species_names = [options.label_column] if options.label_column else SPECIES_NAMES

    def has_species(sheet: Sheet) -> bool:
        return bool(_headers(linked, [sheet]).matching(species_names))

    def has_measure(sheet: Sheet) -> bool:
        return any(map(is_measure, linked.own_headers(sheet).values()))

    if not (link := linked.links.get(deepest)):
        # A table of photos has an id on each row too, and beside it that of the row's tree.
        points_to_trees = any(_OF_ANOTHER_TABLE.fullmatch(column_key(it)) for it in deepest.columns)
        is_of_photos = points_to_trees and not (has_species(deepest) or has_measure(deepest))
        has_ids = Headers.of(deepest).find(*source.row_ids) and not is_of_photos
        return deepest if has_several_photos or has_ids else None
    if has_species(deepest):
        return deepest
    if has_measure(deepest):
        # Under a species, these may be the stems of one tree or the trees of a plantation.
        return None if has_species(link.parent) else deepest
    if has_species(link.parent) or has_measure(link.parent):
        return None if _OF_TREES.search(deepest.name) else link.parent
    if column_key(link.child_column).startswith("tree"):
        return link.parent
    return deepest if has_several_photos else None
